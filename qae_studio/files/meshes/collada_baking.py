"""Bakes a turn into a COLLADA document that has no rig and no animation."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from qae_studio.files.meshes import baking, markup
from qae_studio.files.meshes.baking import CannotBake, Changes
from qae_studio.files.meshes.collada_scene import TRANSFORMS, SceneReader, local_matrix
from qae_studio.files.meshes.decimals import print_rows
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import WRAPPER_NAME, Edit, Turn, transform

_OBSTACLES = {
    "channel": "it is animated",
    "skin": "it has a skin",
    "morph": "it has morph targets",
    **dict.fromkeys(("brep", "spline", "convex_mesh"), "it has geometry other than meshes"),
    **dict.fromkeys(("rigid_body", "kinematics_model"), "it has physics or kinematics"),
}
_TANGENTS = ("TANGENT", "BINORMAL", "TEXTANGENT", "TEXBINORMAL")
_LENGTHS = ("znear", "zfar", "xmag", "ymag")


def is_pose_node(node: Element) -> bool:
    parts = ("node", "extra", *TRANSFORMS)
    return node.get("name") == WRAPPER_NAME and all(each.tag in parts for each in node.children)


def with_matrix(node: Element, matrix: np.ndarray) -> Iterator[Edit]:
    """One matrix in place of the node's transforms, since Blender reads nothing beside a matrix."""
    tag = f"{node.prefix}matrix"
    text = f'<{tag} sid="transform">{markup.printed(matrix)}</{tag}>'
    if node.is_empty_tag:
        yield node.with_content(text)
        return
    position = next((each.start for each in node.children if each.tag != "asset"), node.closing)
    yield position, position, text.encode()
    yield from ((each.start, each.end, b"") for each in node.children if each.tag in TRANSFORMS)


def bake(root: Element, turn: Turn) -> list[Edit]:
    for element in root.walk():
        if element.tag in _OBSTACLES:
            raise CannotBake(_OBSTACLES[element.tag])
    baker = _Baker(root)
    edits = list(baker.nodes(turn.placement))
    for geometry in root.all("library_geometries", "geometry"):
        baker.take(geometry, baker.changes.of_held.get(geometry, turn.placement))
    for array, values in baker.arrays.items():
        edits.append(array.with_content(print_rows(b"%.15g ", values + 0.0)[:-1].decode()))
    if turn.scale != 1:
        optics = root.all("library_cameras", "camera", "optics", "technique_common", "*", "*")
        for each in (each for each in optics if each.tag in _LENGTHS):
            edits.append(each.with_content(markup.printed(each.numbers() * turn.scale)))
    return edits


class _Baker:
    def __init__(self, root: Element) -> None:
        self.root, self.find = root, SceneReader(root, Path(), False).find
        self.held = {each: self._held(each) for each in root.walk() if each.tag == "node"}
        self.changes = Changes(each for held in self.held.values() for each in held)
        self.arrays: dict[Element, np.ndarray] = {}
        self._done: dict[Element, list[tuple[np.ndarray, str, np.ndarray]]] = {}

    def _held(self, node: Element) -> list[Element]:
        instances = node.all("instance_geometry") + node.all("instance_node")
        found = (
            self.find(each.get("url"), each.tag.removeprefix("instance_")) for each in instances
        )
        return list(filter(None, found))

    def nodes(self, placement: np.ndarray) -> Iterator[Edit]:
        roots = self.root.all("library_visual_scenes", "visual_scene", "node")
        outers: dict[Element, np.ndarray] = {}
        tops, library = set(roots), self.root.all("library_nodes", "node")
        shown = {each for held in self.held.values() for each in held}
        unshown = [(node, baking.affine(placement)) for node in library if node not in shown]
        pending = unshown + [(node, placement) for node in roots[::-1]]
        while pending:
            node, outer = pending.pop()
            if node in outers:
                if not baking.is_same_change(outer, outers[node]):
                    raise CannotBake("a node that is shown twice would have to turn in two ways")
                continue
            outers[node], local, held = outer, local_matrix(node), self.held[node]
            if node in shown:  # an instance of it must then agree
                self.changes.of_held[node] = outer
            if is_pose_node(node) and node in tops:
                change = outer @ local
                yield from _unwrapped(node)
            else:
                is_aimed = bool(node.first("instance_camera") or node.first("instance_light"))
                is_aimed |= node.get("type") == "JOINT"
                change, new = self.changes.choose(outer, local, held, is_aimed=is_aimed)
                if not np.array_equal(new, local):
                    yield from with_matrix(node, new)
            below = node.all("node") + [each for each in held if each.tag == "node"]
            pending += [(child, change) for child in below[::-1]]

    def take(self, geometry: Element, change: np.ndarray) -> None:
        for each in (each for each in geometry.walk() if each.tag == "input"):
            semantic = each.get("semantic")
            source = self.find(each.get("source"), "source", near=geometry)
            if source and semantic in ("POSITION", "NORMAL", *_TANGENTS):
                self._rewrite(source, "TANGENT" if semantic in _TANGENTS else semantic, change)

    def _rewrite(self, source: Element, semantic: str, change: np.ndarray) -> None:
        accessor = source.first("technique_common", "accessor") or source
        array = source.first("float_array") or self.find(accessor.get("source"))
        if array is None or not array.text:
            return
        if array not in self.arrays:
            self.arrays[array], self._done[array] = array.numbers(), []
        values, params = self.arrays[array], accessor.all("param")
        stride, start = int(accessor.get("stride", "1")), int(accessor.get("offset", "0"))
        named = [index for index, param in enumerate(params) if param.get("name")]
        columns = (named if 1 < len(named) < len(params) else list(range(stride)))[:3]
        if len(columns) < 3 or not np.isfinite(values).all():
            raise CannotBake("not all its vectors are three numbers")
        places = np.arange(start, len(values) - columns[-1], stride)[:, None] + columns
        if array not in source.children:  # several sources may divide one array
            places = places[: int(accessor.get("count", str(len(places))))]
        for earlier, its_semantic, its_change in self._done[array]:
            is_alike = its_semantic == semantic and baking.is_same_change(its_change, change)
            if is_alike and np.array_equal(earlier, places):
                return
            if np.isin(places, earlier).any():
                raise CannotBake("one list of numbers would have to turn in two ways")
        self._done[array].append((places, semantic, change))
        if semantic == "POSITION":
            values[places] = transform(values[places], change)
        else:
            values[places] = baking.directions(
                values[places], change, are_normals=semantic == "NORMAL"
            )


def _unwrapped(node: Element) -> Iterator[Edit]:
    """Leaves only the nodes inside it."""
    position = node.start
    for child in node.all("node"):
        yield position, child.start, b""
        position = child.end
    yield position, node.end, b""
