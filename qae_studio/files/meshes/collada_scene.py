"""The shape that a COLLADA document's scene draws, at rest."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from qae_studio.files.meshes import detail, left_out, looks, scene
from qae_studio.files.meshes.collada_materials import Materials
from qae_studio.files.meshes.decimals import parse_numbers
from qae_studio.files.meshes.limits import Refusal, check_counts, check_indices
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import transform
from qae_studio.files.meshes.polygons import clip_ears, fans, strips, stroke_points, triangulate
from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.units import stated_unit

UP_AXES = {"X_UP": "+X", "Y_UP": "+Y", "Z_UP": "+Z"}
TRANSFORMS = ("matrix", "translate", "rotate", "scale", "lookat", "skew")
_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")
_MAX_CONTROLLERS = 16  # one on top of another


def declared_up(root: Element) -> str:
    axis = root.first("asset", "up_axis")
    return UP_AXES.get(axis.text.upper(), "+Y") if axis else "+Y"


def declared_unit(root: Element) -> float | None:
    unit = root.first("asset", "unit")
    metres = parse_numbers((unit.get("meter", "1") if unit else "1").encode())
    return stated_unit(float(metres[0])) if len(metres) == 1 else None


def local_matrix(node: Element) -> np.ndarray:
    matrix = np.eye(4)
    for step in node.children:
        if step.tag in TRANSFORMS and len(values := step.numbers()):
            matrix = matrix @ _step_matrix(step.tag, values)
    return matrix


def _step_matrix(tag: str, values: np.ndarray) -> np.ndarray:
    if tag == "matrix":
        return values.reshape(4, 4)
    if tag == "rotate":
        return scene.rotation(values[:3], values[3])
    if tag in ("translate", "scale"):
        return (scene.translation if tag == "translate" else scene.scaling)(values)
    matrix = np.eye(4)
    if tag == "lookat":
        eye, interest, up = values.reshape(3, 3)
        back = _unit(eye - interest)
        right = _unit(np.cross(up, back))
        matrix[:3] = np.column_stack([right, np.cross(back, right), back, eye])
    else:  # a skew slides points along one axis until the other has swung by the angle
        swung, along = _unit(values[1:4]), _unit(values[4:7])
        across = _unit(swung - along * (swung @ along))
        angle = np.arctan2(swung @ along, swung @ across)
        matrix[:3, :3] += (np.tan(angle + np.radians(values[0])) - np.tan(angle)) * np.outer(
            along, across
        )
    return matrix


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _joined_integers(elements: list[Element]) -> tuple[np.ndarray, np.ndarray]:
    """Their integers end to end, and how many each has."""
    lists = [element.integers() for element in elements]
    whole = lists[0] if len(lists) == 1 else np.concatenate([np.empty(0, np.int64), *lists])
    return whole, np.array([len(each) for each in lists], int)


def _stride(element: Element) -> int:
    return 1 + max((int(each.get("offset", "0")) for each in element.all("input")), default=0)


def _input(element: Element, semantic: str) -> Element | None:
    return next((each for each in element.all("input") if each.get("semantic") == semantic), None)


def _offset(element: Element, semantic: str) -> int:
    found = _input(element, semantic)
    return int(found.get("offset", "0")) if found else 0


def _triangles(surface: Element, vertices: np.ndarray) -> np.ndarray:
    """(F, 3, inputs): the indices of every input, at each corner of each triangle."""
    stride, column = _stride(surface), _offset(surface, "VERTEX")
    values, lengths = _joined_integers(surface.all("p"))
    if len(values) % stride:
        raise Refusal("a face's list of indices is incomplete")
    rows, sizes = values.reshape(-1, stride), lengths // stride
    check_indices(rows[:, column], len(vertices))
    if surface.tag == "triangles":
        return rows[: len(rows) // 3 * 3].reshape(-1, 3, stride)
    if surface.tag in ("tristrips", "trifans"):
        return rows[(strips if surface.tag == "tristrips" else fans)(sizes)]
    if surface.tag == "polylist":
        sizes, _ = _joined_integers(surface.all("vcount"))
        if sizes.sum() != len(rows) or (sizes < 0).any():
            raise Refusal("a face's list of indices is incomplete")
    triangles = [rows[triangulate(vertices, rows[:, column], sizes)]]
    for holed in surface.all("ph"):
        rings = [ring.integers().reshape(-1, stride) for ring in holed.all("*")]
        rows = np.concatenate(rings)
        check_indices(rows[:, column], len(vertices))
        triangles.append(rows[clip_ears([vertices[ring[:, column]] for ring in rings])])
    return triangles[0] if len(triangles) == 1 else np.concatenate(triangles)


class SceneReader:
    def __init__(self, root: Element, folder: Path, appearance: bool) -> None:
        self.root, self.folder, self.appearance = root, folder, appearance
        self.worlds: dict[Element, np.ndarray] = {}
        self._materials = Materials(self.find, folder)
        self._sources: dict[Element, np.ndarray] = {}
        self._named: dict[str, list[Element]] = defaultdict(list)
        for element in root.walk():
            if "id" in element.attributes:
                self._named[element.get("id")].append(element)

    def find(self, url: str, *tags: str, near: Element | None = None) -> Element | None:
        """Exporters give one id to several things, so the kind and the neighbours decide."""
        name = url.removeprefix("#")
        found = self._named.get(name) or self._named.get(unquote(name), [])
        if near and len(found) > 1:
            found = [each for each in near.walk() if each.get("id") == found[0].get("id")] or found
        return next((each for each in found if not tags or each.tag in tags), None)

    def _instanced(self, instance: Element, *tags: str) -> Element | None:
        url = instance.get("url") or instance.get("source")
        found = self.find(url, *tags)
        if found is None and (other := url.partition("#")[0]) and "#" in url:
            raise Refusal(f"part of its geometry is in another file, {unquote(other)}")
        return found

    def shape(self) -> Shape:
        chosen = self.root.first("scene", "instance_visual_scene")
        start = chosen and self._instanced(chosen, "visual_scene")
        start = start or self.root.first("library_visual_scenes", "visual_scene")
        if start is None:
            raise Refusal("it has no scene")
        detail.leave_out(left_out.of_collada(self.root))
        self.worlds = scene.world_matrices(start, self._links)
        return scene.assemble(self._placed(), declared_up(self.root), declared_unit(self.root))

    def _links(self, node: Element) -> Iterator[tuple[Element, np.ndarray]]:
        for child in node.children:
            target = self._instanced(child, "node") if child.tag == "instance_node" else child
            if target and target.tag == "node":
                yield target, local_matrix(target)

    def _placed(self) -> Iterator[scene.Placed]:
        uses: dict[tuple, list[Element]] = defaultdict(list)
        for node in self.worlds:
            for instance in node.all("instance_geometry") + node.all("instance_controller"):
                if target := self._instanced(instance, instance.tag.removeprefix("instance_")):
                    bound = instance.all("bind_material", "technique_common", "instance_material")
                    materials = tuple((each.get("symbol"), each.get("target")) for each in bound)
                    skeletons = tuple(each.text for each in instance.all("skeleton"))
                    uses[target, materials if self.appearance else (), skeletons].append(node)
        for (target, materials, skeletons), nodes in uses.items():
            mesh, vertices, is_in_world = self._deformed(target, skeletons, _MAX_CONTROLLERS)
            if mesh:
                stacks = [self.worlds[node] for node in nodes]
                if is_in_world:
                    stacks = [np.broadcast_to(scene.ONCE, each.shape) for each in stacks]
                names = [node.get("name") or node.get("id") for node in nodes]
                yield from scene.named(self._mesh(mesh, vertices, dict(materials)), names, stacks)

    def _source(self, holder: Element | None, semantic: str, near: Element) -> Element | None:
        named = holder and _input(holder, semantic)
        return self.find(named.get("source"), "source", near=near) if named else None

    def _table(self, source: Element | None) -> np.ndarray:
        """A source's rows, without the columns that its accessor leaves unnamed."""
        if source is None:
            raise Refusal("it refers to a source of data that does not exist")
        if source not in self._sources:
            accessor = source.first("technique_common", "accessor") or source
            array = source.first("float_array") or self.find(accessor.get("source"))
            values = array.numbers() if array else np.empty(0)
            stride, start = int(accessor.get("stride", "1")), int(accessor.get("offset", "0"))
            count = -(-(len(values) - start) // stride)
            values = np.append(values[start:], np.zeros(start + count * stride - len(values)))
            table, params = values.reshape(count, stride), accessor.all("param")
            named = [index for index, param in enumerate(params) if param.get("name")]
            self._sources[source] = table[:, named] if 1 < len(named) < len(params) else table
        return self._sources[source]

    def _positions(self, source: Element | None) -> np.ndarray:
        table = self._table(source)
        table = table.reshape(-1, 3) if table.shape[1] == 1 else table[:, :3]
        return table if table.shape[1] == 3 else np.pad(table, ((0, 0), (0, 3 - table.shape[1])))

    def _deformed(
        self, target: Element | None, skeletons: tuple[str, ...], depth: int
    ) -> tuple[Element | None, np.ndarray, bool]:
        """A mesh, its vertices under any controllers, and whether joints have placed them."""
        if depth < 0:
            raise Refusal("a controller contains itself")
        control = target and (target.first("skin") or target.first("morph"))
        if not control:
            mesh = target.first("mesh") if target else None
            if not (mesh and mesh.first("vertices")):
                return None, np.empty((0, 3)), False
            return (
                mesh,
                self._positions(self._source(mesh.first("vertices"), "POSITION", mesh)),
                False,
            )
        base = self._instanced(control, "geometry", "controller")
        mesh, vertices, is_in_world = self._deformed(base, skeletons, depth - 1)
        if mesh is None:
            return mesh, vertices, is_in_world
        if control.tag == "morph":
            return mesh, self._morphed(control, vertices), is_in_world
        if bind_shape := control.first("bind_shape_matrix"):
            vertices = transform(vertices, bind_shape.numbers().reshape(4, 4))
        posed = self._skinned(control, vertices, skeletons)
        return (mesh, vertices, False) if posed is None else (mesh, posed, True)

    def _names(self, source: Element | None) -> list[str]:
        arrays = [each for each in source.children if each.tag.endswith("_array")] if source else []
        return arrays[0].text.split() if arrays else []

    def _morphed(self, morph: Element, base: np.ndarray) -> np.ndarray:
        names = self._names(self._source(morph.first("targets"), "MORPH_TARGET", morph))
        if not names:
            return base
        weights = self._table(self._source(morph.first("targets"), "MORPH_WEIGHT", morph))
        origin, vertices = 0 if morph.get("method") == "RELATIVE" else base, base
        for name, weight in zip(names, weights.ravel(), strict=False):
            if weight:
                _, target, _ = self._deformed(self.find(name, "geometry"), (), 0)
                vertices = vertices + weight * (target - origin)
        return vertices

    @cached_property
    def _nodes_by_name(self) -> dict[str, Element]:
        keys = ("name", "id", "sid")
        return {node.get(key): node for key in keys for node in reversed(self.worlds)}

    def _skinned(
        self, skin: Element, vertices: np.ndarray, skeletons: tuple[str, ...]
    ) -> np.ndarray | None:
        """None if the scene does not hold the skin's joints."""
        roots = filter(None, (self.find(url, "node") for url in skeletons))
        own = {
            node.get("sid"): node for root in roots for node in root.walk() if node.tag == "node"
        }
        names = self._names(self._source(skin.first("joints"), "JOINT", skin))
        joints = [own.get(name) or self._nodes_by_name.get(name) for name in names]
        worlds = [self.worlds[joint][0] for joint in joints if joint and joint in self.worlds]
        table = skin.first("vertex_weights")
        if not (table and names and len(worlds) == len(names)):
            return None
        inverse_binds = self._table(self._source(skin.first("joints"), "INV_BIND_MATRIX", skin))
        matrices = np.array(worlds) @ inverse_binds.reshape(-1, 4, 4)[: len(worlds)]
        counts, _ = _joined_integers(table.all("vcount"))
        rows = _joined_integers(table.all("v"))[0].reshape(-1, _stride(table))
        if counts.sum() != len(rows) or len(counts) > len(vertices):
            return None
        joint = rows[:, _offset(table, "JOINT")]
        weights = self._table(self._source(table, "WEIGHT", skin))[:, 0]
        weight = weights[rows[:, _offset(table, "WEIGHT")]] * (joint >= 0)
        vertex = np.repeat(np.arange(len(counts)), counts)
        return scene.skinned(vertices, [(vertex, joint, weight)], matrices)

    def _mesh(self, mesh: Element, vertices: np.ndarray, materials: dict[str, str]) -> Shape:
        faces, parts, count = [scene.NO_FACES], [], 0
        for surface in mesh.children:
            if surface.tag in _SURFACES and len(triangles := _triangles(surface, vertices)):
                check_counts(triangles=(count := count + len(triangles)))
                faces.append(triangles[:, :, _offset(surface, "VERTEX")].astype(np.int32))
                if self.appearance:
                    symbol = surface.get("material")
                    look = self._materials.look(materials.get(symbol, symbol))
                    parts.append(self._part(mesh, surface, vertices, triangles, look))
        stroked = [
            _joined_integers(lines.all("p"))[0][_offset(lines, "VERTEX") :: _stride(lines)]
            for lines in mesh.all("lines") + mesh.all("linestrips")
        ]
        strokes = stroke_points(vertices, *stroked)
        return Shape(vertices, np.concatenate(faces), parts=tuple(parts), strokes=strokes)

    def _part(
        self,
        mesh: Element,
        surface: Element,
        vertices: np.ndarray,
        triangles: np.ndarray,
        look: looks.Look,
    ) -> Part:
        faces = triangles[:, :, _offset(surface, "VERTEX")]

        def attribute(semantic: str, width: int) -> looks.Attribute | None:
            rows = triangles[:, :, _offset(surface, semantic)]
            source = self._source(surface, semantic, mesh)
            if source is None:
                source, rows = self._source(mesh.first("vertices"), semantic, mesh), faces
            if source is None or self._table(source).shape[1] < width:
                return None
            return looks.Attribute(self._table(source)[:, :width], rows)

        if colours := attribute("COLOR", 3):
            colours = colours._replace(values=looks.colour_bytes(colours.values))
        normals = attribute("NORMAL", 3) if detail.is_wanted() else None
        if normals and (rest := self._source(mesh.first("vertices"), "POSITION", mesh)):
            normals = looks.posed_normals(normals, self._positions(rest), vertices)
        return looks.make_part(vertices, faces, look, attribute("TEXCOORD", 2), colours, normals)
