"""A fixed number of points on a shape and along its creases: all that the orienter is shown."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from qae_studio.geometry.sampling import close_gaps, on_triangles, spread_indices, spread_over
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.topology import Topology

SURFACE_POINTS, CREASE_POINTS = 42_000, 7_000
_FINEST = 63  # steps along the longest side, at which the points of a sparse cloud are joined


@dataclass(frozen=True, eq=False)
class Scan:
    """Centred on its box, with a longest side of one. Turning the shape turns its scan."""

    points: np.ndarray  # (3, SURFACE_POINTS) float32
    normals: np.ndarray  # the same; zero where the shape has no faces
    creases: np.ndarray  # (3, CREASE_POINTS) float32, evenly spaced
    crease_length: float  # of them all

    @classmethod
    def of(cls, shape: Shape, topology: Topology | None = None) -> "Scan":
        if shape.is_mesh:
            topology = topology or Topology(shape)
        if topology and topology.areas.any():
            points, normals = on_triangles(shape, topology.areas, SURFACE_POINTS)
            creases, length = _along(*topology.ends(topology.creases), points)
        else:
            points = _cloud(shape)
            normals, creases, length = np.zeros_like(points), points[:, :CREASE_POINTS], 0.0
        low = np.minimum(points.min(axis=1), creases.min(axis=1))[:, None]
        high = np.maximum(points.max(axis=1), creases.max(axis=1))[:, None]
        centre, size = (low + high) / 2, float((high - low).max()) or 1.0
        points, creases = (((p - centre) / size).astype(np.float32) for p in (points, creases))
        return cls(points, normals.astype(np.float32, copy=False), creases, length / size)


def _along(starts: np.ndarray, ends: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, float]:
    """Points (3, N) on segments, and their whole length. With none, any points will do."""
    lengths = np.linalg.norm(ends - starts, axis=1)
    if not lengths.any():
        return surface[:, :CREASE_POINTS], 0.0
    which, left = spread_over(lengths, CREASE_POINTS)
    return ends.T[:, which] + left * (starts - ends).T[:, which], float(lengths.sum())


def _cloud(shape: Shape) -> np.ndarray:
    points = shape.used_vertices()
    if shape.cell_size:
        corners = np.array(list(product((-0.25, 0.25), repeat=3))) * shape.cell_size
        points = (_outer_cells(shape)[:, None] + corners).reshape(-1, 3)
    elif size := shape.extents().max():
        points = points[spread_indices(len(points), SURFACE_POINTS)]
        points = close_gaps(points, size / _FINEST, 2 * SURFACE_POINTS)
    return np.resize(points[spread_indices(len(points), SURFACE_POINTS)], (SURFACE_POINTS, 3)).T


def _outer_cells(voxels: Shape) -> np.ndarray:
    """The centres of the cells that have an empty neighbour."""
    cells = np.rint((voxels.vertices - voxels.vertices.min(axis=0)) / voxels.cell_size).astype(int)
    solid = np.zeros(cells.max(axis=0) + 3, bool)
    solid[tuple(cells.T + 1)] = True
    steps = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    inner = np.all([solid[tuple((cells + 1 + step).T)] for step in steps], axis=0)
    return voxels.vertices[~inner]
