"""A glTF file's tree of nodes: their matrices, their parents, and the roots of its scenes."""

from collections.abc import Iterable

import numpy as np

from qae_studio.files.meshes import scene
from qae_studio.files.meshes.gltf_data import Json
from qae_studio.files.meshes.limits import Refusal

POSE_PARTS = ("translation", "rotation", "scale")


def local_matrix(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    parts = {name: np.array([node[name]], float) for name in POSE_PARTS if name in node}
    return composed(parts, 1)[0]


def set_matrix(node: Json, matrix: np.ndarray) -> None:
    for name in ("matrix", *POSE_PARTS):
        node.pop(name, None)
    if np.abs(matrix - np.eye(4)).max() > 1e-14:
        node["matrix"] = (matrix.T + 0.0).ravel().tolist()


def composed(parts: dict[str, np.ndarray], count: int) -> np.ndarray:
    """(count, 4, 4) from whichever of translation, rotation and scale are given."""
    matrices = np.tile(scene.ONCE, (count, 1, 1))
    if "rotation" in parts:
        x, y, z, w = parts["rotation"].astype(float).T
        twice = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-30)
        change = [
            [-y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, -x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, -x * x - y * y],
        ]
        matrices[:, :3, :3] += (twice * np.array(change)).transpose(2, 0, 1)
    if "scale" in parts:
        matrices[:, :3, :3] *= parts["scale"][:, None]
    if "translation" in parts:
        matrices[:, :3, 3] = parts["translation"]
    return matrices


class Tree:
    """A mere library of nodes or meshes is given a scene that shows them all."""

    def __init__(self, content: Json) -> None:
        if not content.get("nodes"):
            content["nodes"] = [{"mesh": index} for index in range(len(content.get("meshes", [])))]
        self._children = {
            index: node.get("children") or [] for index, node in enumerate(content["nodes"])
        }
        self.parents = {child: index for index, below in self._children.items() for child in below}
        if not content.get("scenes"):
            content["scenes"] = [{"nodes": [n for n in self._children if n not in self.parents]}]
        self.scenes: list[Json] = content["scenes"]

    def below(self, nodes: Iterable[int]) -> set[int]:
        """These nodes and all their descendants."""
        found = set(pending := list(nodes))
        while pending:
            new = set(self._children.get(pending.pop(), [])) - found
            found |= new
            pending += new
        return found

    def roots(self, described: Json) -> list[int]:
        """A scene's roots. Some exporters list descendants too, which are not drawn twice."""
        listed = list(dict.fromkeys(described.get("nodes") or []))
        if not any(node in self.parents for node in listed):
            return listed
        inner = self.below(child for node in listed for child in self._children.get(node, []))
        roots = [node for node in listed if node not in inner]
        if not self.below(roots).issuperset(listed):
            raise Refusal("a node contains itself")
        return roots

    def tops(self, nodes: Iterable[int]) -> list[int]:
        """The ancestors of these nodes that have no parent."""
        seen: set[int] = set()
        for node in nodes:
            while node not in seen:
                seen.add(node)
                node = self.parents.get(node, node)
        return sorted(node for node in seen - self.parents.keys() if node in self._children)
