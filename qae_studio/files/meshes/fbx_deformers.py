"""Where an FBX mesh's blend shapes and bones put its vertices, at rest."""

from collections.abc import Iterator

import numpy as np

from qae_studio.files.meshes import scene
from qae_studio.files.meshes.fbx_document import FbxFile, Key
from qae_studio.files.meshes.fbx_records import Record


def _deformers(document: FbxFile, parent: Key, kind: bytes) -> list[Key]:
    found = dict.fromkeys(document.children(parent, b"Deformer"))
    return [key for key in found if document.objects[key].values[-1] == kind]


def blended(document: FbxFile, geometry: Key, model: Key, vertices: np.ndarray) -> np.ndarray:
    """The vertices with each blend shape at its default weight."""
    moved = vertices
    for shape, weight in _weighted_shapes(document, geometry, model):
        if np.any(weight):
            indices = shape.array_of(b"Indexes").astype(np.int64)
            offsets = shape.array_of(b"Vertices").reshape(-1, 3) * np.reshape(weight, (-1, 1))
            count = min(len(indices), len(offsets))
            known = np.flatnonzero((indices[:count] >= 0) & (indices[:count] < len(vertices)))
            moved = vertices.copy() if moved is vertices else moved
            moved[indices[known]] += offsets[known]
    return moved


def _weighted_shapes(
    document: FbxFile, geometry: Key, model: Key
) -> Iterator[tuple[Record, float | np.ndarray]]:
    # Up to version 7.1, shapes lie inside the mesh, and a property of the same name weighs each.
    if inner := document.objects[geometry].all(b"Shape"):
        own, above = (document.properties(document.objects[key]) for key in (geometry, model))
        for shape in inner:
            percent = above.values(shape.values[0]) or own.values(shape.values[0]) or [0]
            if isinstance(percent[0], int | float):
                yield shape, percent[0] / 100
    for deformer in _deformers(document, geometry, b"BlendShape"):
        for key in _deformers(document, deformer, b"BlendShapeChannel"):
            channel = document.objects[key]
            shapes = [document.objects[each] for each in document.children(key, b"Geometry")]
            stated = document.properties(channel, inherit=False).values(b"DeformPercent")
            percent = stated[0] if stated else channel.value_of(b"DeformPercent", 0)
            if percent and shapes:
                yield from zip(shapes, _shares(channel, shapes, percent), strict=True)


def _shares(channel: Record, shapes: list[Record], percent: float) -> np.ndarray:
    """A channel passes through its shapes in turn, each of them whole at its own percentage."""
    full = channel.array_of(b"FullWeights")
    if len(shapes) == 1 and len(full) == len(shapes[0].array_of(b"Indexes")) > 1:
        return full[None] * percent / 100**2  # Blender keeps a weight for each vertex there
    if len(full) != len(shapes) or not full.all():
        full = np.linspace(0, 100, len(shapes) + 1)[1:]
    stops, owners = np.unique(np.append(full, 0), return_index=True)  # at 0, no shape
    upper = np.clip(np.searchsorted(stops, percent), 1, len(stops) - 1)
    along = (percent - stops[upper - 1]) / (stops[upper] - stops[upper - 1])
    shares = np.zeros(len(shapes) + 1)
    shares[owners[upper - 1 : upper + 1]] = 1 - along, along
    return shares[:-1]


def skinned(
    document: FbxFile,
    geometry: Key,
    vertices: np.ndarray,
    worlds: dict[Key, np.ndarray],
    placement: np.ndarray,
) -> np.ndarray | None:
    """Where the bones put vertices that are in their model's space; None if no bone holds any.

    `placement` is the model's own matrix, which still places the vertices that no bone holds.
    """
    matrices, influences = [placement], []
    for skin in _deformers(document, geometry, b"Skin")[:1]:
        for key in _deformers(document, skin, b"Cluster"):
            cluster = document.objects[key]
            bones = [bone for bone in document.children(key, b"Model") if bone in worlds]
            indices, weights = cluster.array_of(b"Indexes"), cluster.array_of(b"Weights")
            count = min(len(indices), len(weights))
            known = np.flatnonzero((indices[:count] >= 0) & (indices[:count] < len(vertices)))
            if bones and len(known) and (bind := _into_bone(cluster, placement)) is not None:
                joints = np.full(len(known), len(matrices))
                influences.append((indices[known].astype(np.int64), joints, weights[known]))
                matrices.append(worlds[bones[0]][0] @ bind)
    if not influences:
        return None
    vertex, joint, weight = map(np.concatenate, zip(*influences, strict=True))
    return scene.skinned(vertices, [(vertex, joint, weight)], np.array(matrices))


def _into_bone(cluster: Record, placement: np.ndarray) -> np.ndarray | None:
    """From the model's space to the bone's, as they were when bound."""
    stored, link = cluster.array_of(b"Transform"), cluster.array_of(b"TransformLink")
    if len(stored) == 16 and stored.any():
        return stored.reshape(4, 4).T
    if len(link) == 16 and np.linalg.det(link.reshape(4, 4)):
        return np.linalg.solve(link.reshape(4, 4).T, placement)
    return None
