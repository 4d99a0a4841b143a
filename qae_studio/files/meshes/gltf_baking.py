"""Bakes a turn into a glTF file: its meshes, morph targets, instances, skins and animations."""

import copy
from collections import defaultdict

import numpy as np

from qae_studio.files.meshes import baking
from qae_studio.files.meshes.baking import CannotBake, Changes, affine, axes, keeps_angles
from qae_studio.files.meshes.gltf_accessors import Accessors, Rewrite
from qae_studio.files.meshes.gltf_data import GltfFile, Json, extension
from qae_studio.files.meshes.gltf_nodes import POSE_PARTS, Tree, local_matrix, set_matrix
from qae_studio.files.meshes.patching import WRAPPER_NAME, transform
from qae_studio.files.meshes.ply_splats import quaternion_product

# The starts of the names of extensions that hold no position or direction, or that are seen to.
_UNDERSTOOD = (
    *("KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_", "KHR_xmp"),
    *("KHR_lights_punctual", "KHR_mesh_quantization", "KHR_node_visibility"),
    *("KHR_animation_pointer", "EXT_mesh_gpu_instancing", "GODOT_single_root"),
)
_AT_REST = {"translation": [0.0] * 3, "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [1.0] * 3}
_LENGTHS = ("znear", "zfar", "xmag", "ymag", "range")
_W_LAST = [1, 2, 3, 0]


def pose_nodes(content: Json) -> set[int]:
    """Those that earlier copies gained, if they still do nothing else."""
    plain = {"name", "children", "matrix", *POSE_PARTS}
    joints = {joint for skin in content.get("skins", []) for joint in skin["joints"]}
    channels = (each for item in content.get("animations", []) for each in item["channels"])
    busy = joints | {channel["target"].get("node") for channel in channels}
    return {
        index
        for index, node in enumerate(content.get("nodes", []))
        if node.get("name") == WRAPPER_NAME and plain.issuperset(node) and index not in busy
    }


def bake(document: GltfFile, placement: np.ndarray) -> tuple[Json, dict[int, bytearray]]:
    """The copy's JSON, and those of its buffers that change."""
    for name in document.json.get("extensionsUsed", []):
        if name.endswith(("draco_mesh_compression", "meshopt_compression")):
            raise CannotBake(f"its geometry is compressed ({name})")
        if not name.startswith(_UNDERSTOOD):
            raise CannotBake(f"what {name} holds might not turn with them")
    baker = _Baker(document, placement)
    baker.nodes_and_animations()
    baker.meshes()
    baker.skins()
    baker.accessors.write()
    _remove_nodes(baker.content, baker.removed)
    return baker.content, baker.accessors.buffers


def _by(matrix: np.ndarray) -> Rewrite | None:
    """For a matrix of side width + 1."""
    if np.allclose(matrix, np.eye(len(matrix)), rtol=0, atol=1e-14):
        return None
    return Rewrite(_key(matrix), lambda values: transform(values, matrix))


def _key(matrix: np.ndarray) -> bytes:
    return (matrix.astype(np.float32) + 0).tobytes()


def _along(change: np.ndarray, *, are_normals: bool) -> Rewrite | None:
    """A tangent's fourth number, its handedness, stays."""

    def apply(values: np.ndarray) -> np.ndarray:
        moved = baking.directions(values[:, :3], change, are_normals=are_normals)
        return np.hstack([moved, values[:, 3:]])

    is_still = keeps_angles(change) and _by(affine(axes(change))) is None
    return None if is_still else Rewrite((are_normals, _key(affine(change))), apply)


def _pose_matrices(outer: np.ndarray, change: np.ndarray, scales: np.ndarray) -> dict | None:
    """What takes translations, quaternions and these scales to the new; None if nothing does."""
    if not (keeps_angles(outer) and keeps_angles(change) and np.linalg.det(outer) > 0):
        return None
    swap = baking.swap_of(axes(change))
    if swap is None and not baking.is_close(scales, scales[:, [1, 2, 0]]):
        return None
    left, right = (quaternion_product(axes(each))[:4, :4] for each in (outer, change))
    conjugate = np.diag([1.0, -1, -1, -1])  # q r* is (r q*)*
    spin = np.eye(5)
    spin[:4, :4] = (left @ conjugate @ right @ conjugate)[np.ix_(_W_LAST, _W_LAST)]
    size = round(float(baking.scales(outer).mean() / baking.scales(change).mean()), 12)
    scale = affine(size * (np.eye(3) if swap is None else swap))
    return {"translation": outer, "rotation": spin, "scale": scale}


class _Baker:
    def __init__(self, document: GltfFile, placement: np.ndarray) -> None:
        self.document, self.placement = document, placement
        self.content = copy.deepcopy(document.json)
        self.tree = Tree(self.content)
        self.nodes: list[Json] = self.content["nodes"]
        self.accessors = Accessors(document, self.content)
        self.removed = pose_nodes(self.content)
        self.joints = {j for skin in self.content.get("skins", []) for j in skin["joints"]}
        self.changes = Changes(node["mesh"] for node in self.nodes if "mesh" in node)
        self.of_node: dict[int, np.ndarray] = {}
        self.samplers: dict[int, list[tuple[str, Json]]] = defaultdict(list)
        for animation in self.content.get("animations", []):
            self._take_samplers(animation)

    def _take_samplers(self, animation: Json) -> None:
        """One that drives several nodes is given a twin for each further one."""
        samplers, taken = animation["samplers"], set()
        for channel in animation["channels"]:
            target = channel["target"]
            pointer = extension(target, "KHR_animation_pointer").get("pointer", "/materials/")
            if not pointer.startswith("/materials/"):
                raise CannotBake(f"it animates {pointer}")
            if channel["sampler"] in taken:
                samplers.append(dict(samplers[channel["sampler"]]))
                channel["sampler"] = len(samplers) - 1
            taken.add(channel["sampler"])
            sampler = samplers[channel["sampler"]]
            if target["path"] in POSE_PARTS and "node" in target:
                self.samplers[target["node"]].append((target["path"], sampler))
            else:
                self.accessors.use(sampler, "output", None)

    def nodes_and_animations(self) -> None:
        parents = self.tree.parents
        children = [child for node in self.nodes for child in node.get("children", [])]
        listed = {root for scene in self.tree.scenes for root in scene.get("nodes", [])}
        if len(children) > len(parents) or listed & parents.keys():
            raise CannotBake("its nodes do not form the trees that glTF asks for")
        pending = [(i, self.placement) for i in range(len(self.nodes)) if i not in parents]
        for index, outer in pending:
            node = self.nodes[index]
            is_ours = index in self.removed
            change = outer @ local_matrix(node) if is_ours else self._node(index, outer)
            self.of_node[index] = change
            pending += [(child, change) for child in node.get("children", [])]
        self._scale_lengths()

    def _is_skinned(self, node: Json) -> bool:
        if not ("skin" in node and "mesh" in node):
            return False
        primitives = self.content["meshes"][node["mesh"]]["primitives"]
        if not all("JOINTS_0" in each["attributes"] for each in primitives):
            raise CannotBake("only part of a skinned mesh has joints")
        return True

    def _node(self, index: int, outer: np.ndarray) -> np.ndarray:
        node, samplers = self.nodes[index], self.samplers.get(index, [])
        instances = extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        local = local_matrix(node)
        change, new = self.changes.choose(
            outer,
            local,
            [node["mesh"]] if "mesh" in node and not self._is_skinned(node) else [],
            is_aimed=index in self.joints
            or "camera" in node
            or bool(extension(node, "KHR_lights_punctual")),
            is_pivot=bool(samplers or instances),
        )
        if instances:
            self._instances(instances, change)
        if not samplers and "matrix" not in node and np.allclose(axes(new), axes(local), 0, 1e-10):
            _set_pose(node, "translation", new[:3, 3])
            scale = np.array(node.get("scale", _AT_REST["scale"]))
            _set_pose(node, "scale", np.sign(scale) * baking.scales(new))
            return change
        keyed = [self.document.real(each["output"]) for path, each in samplers if path == "scale"]
        scales = np.vstack([node.get("scale", _AT_REST["scale"]), *keyed])
        matrices = None if "matrix" in node else _pose_matrices(outer, change, scales)
        if matrices is None:
            if samplers:
                raise CannotBake("an animated object is stretched along axes that would not follow")
            if not np.array_equal(new, local):
                set_matrix(node, new)
            return change
        for name, matrix in matrices.items():
            _set_pose(node, name, transform(np.array([node.get(name, _AT_REST[name])]), matrix)[0])
        for path, sampler in samplers:
            self._animate(sampler, matrices[path])
        return change

    def _animate(self, sampler: Json, matrix: np.ndarray) -> None:
        rewrite = _by(matrix)
        if rewrite and sampler.get("interpolation") == "CUBICSPLINE":

            def apply(values: np.ndarray) -> np.ndarray:
                moved = values @ matrix[:-1, :-1].T
                moved[1::3] += matrix[:-1, -1]  # between its two tangents
                return moved

            rewrite = Rewrite(("spline", rewrite.key), apply)
        self.accessors.use(sampler, "output", rewrite)

    def _instances(self, attributes: Json, change: np.ndarray) -> None:
        scales = (
            self.document.real(attributes["SCALE"]) if "SCALE" in attributes else np.ones((1, 3))
        )
        if (matrices := _pose_matrices(change, change, scales)) is None:
            raise CannotBake("its instances are stretched along axes that would not follow")
        for name in attributes:
            matrix = matrices.get(name.lower())
            self.accessors.use(attributes, name, None if matrix is None else _by(matrix))

    def _scale_lengths(self) -> None:
        size = float(np.cbrt(np.linalg.det(self.placement)))
        if abs(size - 1) < 1e-9:
            return
        lenses = [each.get(each["type"], {}) for each in self.content.get("cameras", [])]
        for item in lenses + extension(self.content, "KHR_lights_punctual").get("lights", []):
            item.update({name: item[name] * size for name in _LENGTHS if name in item})
        for material in self.content.get("materials", []):
            volume = extension(material, "KHR_materials_volume")
            lengths = ("thicknessFactor", "attenuationDistance")
            volume.update({name: volume[name] * size for name in lengths if name in volume})

    @property
    def _of_skinned(self) -> np.ndarray:
        """Only joints place a skinned mesh, so it takes the whole turn, earlier ones included."""
        earlier = self.removed & set(self.tree.tops(self.joints))
        return self.of_node[min(earlier)] if earlier else self.placement

    def meshes(self) -> None:
        skinned = {node["mesh"] for node in self.nodes if self._is_skinned(node)}
        if skinned & self.changes.of_held.keys():
            raise CannotBake("one of its meshes is shown both with and without a skin")
        changes = self.changes.of_held | dict.fromkeys(skinned, self._of_skinned)
        for index, mesh in enumerate(self.content.get("meshes", [])):
            change = changes.get(index, self.placement)
            for primitive in mesh.get("primitives", []):
                self._attributes(primitive["attributes"], change)
                for target in primitive.get("targets", []):
                    if not keeps_angles(change) and target.keys() & {"NORMAL", "TANGENT"}:
                        raise CannotBake("a stretched object has morph targets with normals")
                    self._attributes(target, affine(change))

    def _attributes(self, attributes: Json, change: np.ndarray) -> None:
        for name, accessor in attributes.items():
            rewrite = None
            if name == "POSITION":
                rewrite = _by(change)
            elif name in ("NORMAL", "TANGENT"):
                rewrite = _along(change, are_normals=name == "NORMAL")
            elif name[0] == "_" and self.document.get("accessors", accessor)["type"] == "VEC3":
                raise CannotBake(f"its own attribute {name} may or may not be a direction")
            self.accessors.use(attributes, name, rewrite)

    def skins(self) -> None:
        back = np.linalg.inv(self._of_skinned)
        for skin in self.content.get("skins", []):
            changes = np.array([self.of_node[joint] for joint in skin["joints"]])

            def apply(values: np.ndarray, changes: np.ndarray = changes) -> np.ndarray:
                binds = values.reshape(-1, 4, 4).swapaxes(1, 2).copy()
                binds[: len(changes)] = changes @ binds[: len(changes)] @ back
                return binds.swapaxes(1, 2).reshape(-1, 16)

            if "inverseBindMatrices" in skin:
                key = ("skin", len(changes), _key(changes))
                self.accessors.use(skin, "inverseBindMatrices", Rewrite(key, apply))
            else:
                described = {"componentType": 5126, "count": len(changes), "type": "MAT4"}
                binds = apply(np.tile(np.eye(4).ravel(), (len(changes), 1)))
                skin["inverseBindMatrices"] = self.accessors.add(described, binds)


def _set_pose(node: Json, name: str, values: np.ndarray) -> None:
    old = np.array(node.get(name, _AT_REST[name]), float)
    if np.abs(values - old).max() > 1e-10 * np.abs(old).max():
        node[name] = (values + 0.0).tolist()


def _remove_nodes(content: Json, removed: set[int]) -> None:
    """Their children take their places."""
    if not removed:
        return
    nodes = content["nodes"]
    new = {old: index for index, old in enumerate(sorted(set(range(len(nodes))) - removed))}

    def renumbered(listed: list[int]) -> list[int]:
        found = ([new[i]] if i in new else renumbered(nodes[i].get("children", [])) for i in listed)
        return [index for some in found for index in some]

    content["nodes"], skins = [nodes[index] for index in new], content.get("skins", [])
    for items, key in (
        (content["nodes"], "children"),
        (content["scenes"], "nodes"),
        (skins, "joints"),
    ):
        for item in (each for each in items if key in each):
            item[key] = renumbered(item[key])
    targets = [c["target"] for each in content.get("animations", []) for c in each["channels"]]
    for items, key in ((targets, "node"), (skins, "skeleton")):
        for item in (each for each in items if key in each):
            if (old := item.pop(key)) in new:
                item[key] = new[old]
