"""The shape that a glTF file's default scene draws, at rest."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from qae_studio.files.meshes import detail, looks, scene
from qae_studio.files.meshes.gltf_data import (
    GltfFile,
    Json,
    embedded_bytes,
    extension,
    is_embedded,
)
from qae_studio.files.meshes.gltf_nodes import POSE_PARTS, Tree, composed, local_matrix
from qae_studio.files.meshes.limits import (
    MAX_PLACEMENTS,
    Refusal,
    check_counts,
    check_indices,
    check_limit,
)
from qae_studio.files.meshes.polygons import fans, strips
from qae_studio.files.meshes.references import Textures, is_drawable, referenced_name
from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.units import UNITS

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_SCENE, _OUTSIDE = "scene", "outside"


class _Primitive:
    """Its faces, and the attributes of the vertices that it uses."""

    def __init__(self, document: GltfFile, primitive: Json) -> None:
        self.document, self.json = document, primitive
        self.attributes: dict[str, int] = primitive["attributes"]
        self._draco: dict[int, np.ndarray] = {}
        self._used: np.ndarray | slice = slice(None)
        if packed := extension(primitive, "KHR_draco_mesh_compression"):
            self.faces = self._unpack(packed)
            return
        count = len(document.accessor(self.attributes["POSITION"]))
        if "indices" in primitive:
            indices = document.accessor(primitive["indices"])[:, 0]
            check_indices(indices, count)
            if len(indices) < count:  # many primitives may share one large accessor
                self._used, indices = np.unique(indices, return_inverse=True)
        else:
            indices = np.arange(count, dtype=np.int32)
        mode = primitive.get("mode", _TRIANGLES)
        if mode == _TRIANGLES:
            self.faces = indices[: len(indices) // 3 * 3].reshape(-1, 3)
        elif mode in (_STRIP, _FAN):
            check_counts(triangles=len(indices) - 2)
            self.faces = indices[(strips if mode == _STRIP else fans)(np.array([len(indices)]))]
        else:
            self.faces = scene.NO_FACES

    def _unpack(self, packed: Json) -> np.ndarray:
        import DracoPy  # a native library: loaded only for the files that need it

        declared = self.document.get("accessors", self.attributes["POSITION"])["count"]
        check_counts(vertices=declared)
        try:
            mesh = DracoPy.decode(self.document.view(packed["bufferView"]).tobytes())
        except (DracoPy.FileTypeException, ValueError):
            raise Refusal("its Draco-compressed geometry is damaged") from None
        for name, identity in packed["attributes"].items():
            if name in self.attributes:
                values = np.asarray(mesh.get_attribute_by_unique_id(identity)["data"])
                self._draco[self.attributes[name]] = values.reshape(len(values), -1)
        faces = np.asarray(getattr(mesh, "faces", ()), np.int32).reshape(-1, 3)
        check_indices(faces, len(self._draco[self.attributes["POSITION"]]))
        return faces

    def values(self, accessor: int) -> np.ndarray:
        stored = self._draco.get(accessor)
        stored = self.document.accessor(accessor) if stored is None else stored
        return self.document.real(accessor, stored[self._used])

    def positions(self, weights: tuple[float, ...]) -> np.ndarray:
        positions = self.values(self.attributes["POSITION"])
        if positions.shape[1] != 3:
            raise Refusal("its positions are not three-dimensional")
        for weight, target in zip(weights, self.json.get("targets", []), strict=False):
            if weight and "POSITION" in target:
                positions = positions + weight * self.values(target["POSITION"]).astype(float)
        return positions

    def influences(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for name, accessor in self.attributes.items():
            if name.startswith("JOINTS_"):
                joints = self.values(accessor).astype(int)
                weights = self.values(self.attributes[name.replace("JOINTS", "WEIGHTS")])
                for joint, weight in zip(joints.T, weights.T, strict=True):
                    yield np.arange(len(joint)), joint, weight


class SceneReader:
    def __init__(self, document: GltfFile, appearance: bool) -> None:
        self.document, self.appearance = document, appearance
        self._tree = Tree(document.json)
        self._textures = Textures()
        self._images: dict[int, bytes | None] = {}

    def shape(self) -> Shape:
        return scene.assemble(self._placed(), "+Y", UNITS["m"])

    def _links(self, node: Any) -> Iterator[tuple[Any, np.ndarray]]:
        if node == _SCENE:
            shown = self.document.get("scenes", self.document.json.get("scene", 0))
            children: list[int] | None = self._tree.roots(shown)
        elif node == _OUTSIDE:
            skins = self.document.json["skins"]
            children = self._tree.tops(joint for skin in skins for joint in skin["joints"])
        else:
            children = self.document.get("nodes", node).get("children")
        for child in dict.fromkeys(children or []):
            yield child, local_matrix(self.document.get("nodes", child))

    def _placed(self) -> Iterator[scene.Placed]:
        worlds: dict[Any, np.ndarray] = scene.world_matrices(_SCENE, self._links)
        uses, placements = defaultdict(list), 0
        for index, matrices in worlds.items():
            node = {} if index == _SCENE else self.document.get("nodes", index)
            if "mesh" in node:
                mesh = self.document.get("meshes", node["mesh"])
                weights = tuple(node.get("weights") or mesh.get("weights") or ())
                instances = self._instances(node)
                placements += len(matrices) * len(instances)
                check_limit(placements, MAX_PLACEMENTS, "nodes, counting every instance")
                matrices = (matrices[:, None] @ instances).reshape(-1, 4, 4)
                uses[node["mesh"], weights, node.get("skin")].append(matrices)
        for (mesh, weights, skin), stacks in uses.items():
            joints = (
                None if skin is None else self._joints(self.document.get("skins", skin), worlds)
            )
            for described in self.document.get("meshes", mesh).get("primitives", []):
                if "POSITION" not in described.get("attributes", {}):
                    continue
                primitive, matrices = _Primitive(self.document, described), np.concatenate(stacks)
                vertices = primitive.positions(weights)
                if joints is not None and "JOINTS_0" in primitive.attributes:
                    vertices = scene.skinned(vertices.astype(float), primitive.influences(), joints)
                    matrices = np.broadcast_to(scene.ONCE, matrices.shape)  # only joints place it
                parts = self._parts(primitive, vertices) if self.appearance else ()
                if detail.is_wanted() and joints is None and "NORMAL" in primitive.attributes:
                    normals = primitive.values(primitive.attributes["NORMAL"])
                    name = self.document.get("meshes", mesh).get("name", "")
                    plain = parts or (Part(vertices, primitive.faces),)
                    parts = tuple(replace(each, normals=normals, name=name) for each in plain)
                is_surface = described.get("mode", _TRIANGLES) >= _TRIANGLES
                strokes = None if is_surface else vertices[np.isfinite(vertices).all(axis=1)]
                yield Shape(vertices, primitive.faces, parts=parts, strokes=strokes), matrices

    def _instances(self, node: Json) -> np.ndarray:
        attributes = extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        given = {
            name: attributes[name.upper()] for name in POSE_PARTS if name.upper() in attributes
        }
        if not given:
            return scene.ONCE
        count = max(len(self.document.accessor(accessor)) for accessor in given.values())
        check_limit(count, MAX_PLACEMENTS, "nodes, counting every instance")
        return composed({name: self.document.real(each) for name, each in given.items()}, count)

    @cached_property
    def _skeletons(self) -> dict[Any, np.ndarray]:
        """For joints that an exporter has left out of the scene."""
        return scene.world_matrices(_OUTSIDE, self._links)

    def _joints(self, skin: Json, worlds: dict[Any, np.ndarray]) -> np.ndarray | None:
        if not skin["joints"]:
            return None
        matrices = np.array(
            [(worlds if joint in worlds else self._skeletons)[joint][0] for joint in skin["joints"]]
        )
        if "inverseBindMatrices" not in skin:
            return matrices
        inverse_binds = self.document.accessor(skin["inverseBindMatrices"])[: len(matrices)]
        return matrices @ inverse_binds.reshape(-1, 4, 4).swapaxes(1, 2)

    def _parts(self, primitive: _Primitive, vertices: np.ndarray) -> tuple[Part, ...]:
        index = primitive.json.get("material")
        material = {} if index is None else self.document.get("materials", index)
        glossy = extension(material, "KHR_materials_pbrSpecularGlossiness")
        metallic = material.get("pbrMetallicRoughness", {})
        factor = glossy.get("diffuseFactor") or metallic.get("baseColorFactor")
        mapping = glossy.get("diffuseTexture") or metallic.get("baseColorTexture")
        linear = np.array(factor[:3] if factor else (1, 1, 1), float)
        if mapping and (uv := self._uv(primitive, mapping)) is not None:
            texture = self._texture(self.document.get("textures", mapping["index"]))
            if texture and len(uv) == len(vertices):
                return (Part(vertices, primitive.faces, uv=uv, texture=texture),)
        if "COLOR_0" in primitive.attributes:
            tints = primitive.values(primitive.attributes["COLOR_0"])[:, :3]
            colours = looks.colour_bytes(looks.to_srgb(tints * linear), 1)
            return (
                Part(vertices, primitive.faces, vertex_colours=colours.reshape(vertices.shape)),
            )
        if not factor:
            return ()
        return (Part(vertices, primitive.faces, colour=looks.as_colour(looks.to_srgb(linear))),)

    def _uv(self, primitive: _Primitive, mapping: Json) -> np.ndarray | None:
        change = extension(mapping, "KHR_texture_transform")
        name = f"TEXCOORD_{change.get('texCoord', mapping.get('texCoord', 0))}"
        if name not in primitive.attributes:
            return None
        uv = primitive.values(primitive.attributes[name]) * np.array(change.get("scale", (1, 1.0)))
        sine, cosine = np.sin(change.get("rotation", 0)), np.cos(change.get("rotation", 0))
        uv = uv @ np.array([[cosine, -sine], [sine, cosine]]) + change.get("offset", (0, 0))
        uv[:, 1] = 1 - uv[:, 1]  # glTF counts down from the top of the image
        return np.nan_to_num(uv.astype(np.float32))

    def _texture(self, texture: Json) -> bytes | None:
        index = texture.get("source", extension(texture, "EXT_texture_webp").get("source"))
        if index is None:
            return None
        if index not in self._images:
            data = self._image(self.document.get("images", index))
            self._images[index] = data if data and is_drawable(data) else None
        return self._images[index]

    def _image(self, image: Json) -> bytes | None:
        if "bufferView" in image:
            return self.document.view(image["bufferView"]).tobytes()
        if is_embedded(image["uri"]):
            return embedded_bytes(image["uri"])
        folder = self.document.path.parent
        return self._textures.load(referenced_name(image["uri"], folder), folder)
