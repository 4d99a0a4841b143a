"""The thing that a file is about, without the floor, the backdrop or the specks round it."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.shape import Shape
from qae_studio.geometry.topology import Topology, coarsened

_BULK = 0.95  # of the area or the points: specks are sought among the rest
_GAP = 0.4  # an empty shell this thick, for its radius, parts a speck from the shape
_LARGE_SHARE = 0.08  # of the area: a smaller piece is no scenery
_MOST_SCENERY = 6
# How much longer than the subject scenery must be. A slab could be a table's top, or a plinth.
_SHEET_REACH, _SLAB_REACH = 1.15, 2.6
_SLAB_THICKNESS = 0.04
_ONE_SIDED = 0.55  # the length of the mean normal: 1 on a floor, 0.58 in a corner, 0.2 in a box
_SLENDER = 0.12  # a thinner subject is a pole or a frame, and the sheet is its sail or its pane
_BROAD = 0.25


def subject_of(shape: Shape) -> tuple[Shape, Topology | None]:
    """The shape itself, unless it is dense or something is left out; and a mesh's topology."""
    shape = coarsened(shape)
    if shape.is_mesh and (topology := Topology(shape)).areas.any():
        kept = np.flatnonzero(_near(shape.vertices, shape.faces, topology.areas))
        kept = _without_scenery(shape, topology, kept)
        if topology.areas[kept].sum() >= topology.areas.sum():
            return shape, topology
        subject = replace(shape, faces=shape.faces[kept], parts=())
        return subject, Topology(subject)
    points = shape.used_vertices()
    near = _near(points, np.arange(len(points))[:, None], np.ones(len(points)))
    normals = None if shape.normals is None else shape.normals[near]
    return replace(shape, vertices=points[near], faces=shape.faces[:0], normals=normals), None


def _near(vertices: np.ndarray, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which faces or points no wide gap parts from the bulk."""
    pulls = np.bincount(cells.ravel(), np.repeat(weights, cells.shape[1]), len(vertices))
    for _ in range(3):  # far points pull ever less, so that none can move the centre
        radii = np.sqrt(np.square(vertices - pulls @ vertices / pulls.sum()).sum(axis=1))
        if reach := 2 * np.average(radii, weights=pulls):
            pulls = pulls * np.square(reach / np.maximum(radii, reach))
    corners = radii[cells.T]
    inner, outer = corners.min(axis=0), corners.max(axis=0)
    order = np.argsort(inner)
    reached = np.maximum.accumulate((outer * (weights > 0))[order])[:-1]
    held = np.cumsum(weights[order])[:-1] >= _BULK * weights.sum()
    gaps = np.flatnonzero(held & (reached > 0) & (inner[order][1:] > (1 + _GAP) * reached))
    return inner <= (reached[gaps[0]] if len(gaps) else np.inf)


def _without_scenery(mesh: Shape, topology: Topology, faces: np.ndarray) -> np.ndarray:
    pieces, areas = topology.pieces[faces], topology.areas[faces]
    sizes = np.bincount(pieces, areas)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SCENERY]
    thin = {}
    for piece in largest[sizes[largest] > _LARGE_SHARE * sizes.sum()]:
        if reach := _least_reach(mesh, topology, faces[pieces == piece]):
            thin[piece] = reach
    # The subject may have thin pieces of its own, so the smallest are given back one by one.
    while thin:
        rest = faces[~np.isin(pieces, list(thin))]
        if topology.areas[rest].any() and all(
            _is_backdrop(mesh, topology, faces[pieces == piece], rest, reach)
            for piece, reach in thin.items()
        ):
            near = _near(mesh.vertices, mesh.faces[rest], topology.areas[rest])
            return rest[near]
        thin.popitem()
    return faces


def _least_reach(mesh: Shape, topology: Topology, faces: np.ndarray) -> float | None:
    """How long a piece must be to count as scenery. None unless it is a sheet or a slab."""
    normals, areas = topology.normals[faces], topology.areas[faces]
    facing, directions = np.linalg.eigh((normals.T * areas) @ normals / areas.sum())
    if facing[2] > 0.85:
        corners = _corners(mesh, faces)
        thickness = np.ptp(corners @ directions[:, 2]) / _length(corners)
        if thickness < _SLAB_THICKNESS:
            return _SHEET_REACH if thickness < 0.004 else _SLAB_REACH
    folded = facing[0] < 1e-3 or len(faces) <= 12  # a floor that rises into a wall, or a corner
    return _SHEET_REACH if folded else None


def _is_backdrop(
    mesh: Shape, topology: Topology, faces: np.ndarray, rest: np.ndarray, reach: float
) -> bool:
    """It is longer than the rest, which stands to one side of it."""
    subject, areas = _corners(mesh, rest), topology.areas[faces]
    length = _length(subject)
    scenery = _corners(mesh, faces)
    if (
        _length(scenery) < reach * length
        or _breadth(subject) < _SLENDER
        or _breadth(scenery) < _BROAD
    ):
        return False
    starts, normals = mesh.vertices[mesh.faces[faces, 0]], topology.normals[faces]
    inward = normals * np.sign(((subject.mean(axis=0) - starts) * normals).sum(axis=1))[:, None]
    if np.linalg.norm(areas @ inward) < _ONE_SIDED * areas.sum():
        return False
    widest = areas.argmax()
    return bool(((subject - starts[widest]) @ inward[widest]).min() > -0.1 * length)


def _corners(mesh: Shape, faces: np.ndarray) -> np.ndarray:
    return Shape(mesh.vertices, mesh.faces[faces]).used_vertices()


def _length(points: np.ndarray) -> float:
    """Nearly the greatest distance between two of them, whichever way they are turned."""
    end = points[np.square(points - points.mean(axis=0)).sum(axis=1).argmax()]
    return float(np.sqrt(np.square(points - end).sum(axis=1).max()))


def _breadth(points: np.ndarray) -> float:
    """Their spread across their length, as a share of that along it."""
    spreads = np.linalg.eigvalsh(np.cov(points.T)).clip(min=0)
    return float(np.sqrt(spreads[1] / spreads[2]))
