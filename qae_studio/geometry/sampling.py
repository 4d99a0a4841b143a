"""Points spread evenly over a shape, closely enough to leave no hole in a grid.

Nothing here is random or tied to the axes, so sampling a turned shape gives the turned samples.
"""

from itertools import product

import numpy as np
import scipy

from qae_studio.geometry.shape import Shape

_GOLDEN = (5**0.5 - 1) / 2
_POINTS_PER_CELL = 6  # for each cell-sized square of surface
_NEIGHBOURS = 6


def sample_points(shape: Shape, resolution: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Points (N, 3) and, on a mesh, their normals. The first six touch the bounding box."""
    cell = shape.extents().max() / resolution
    fewest, most = 12 * resolution**2, 120 * resolution**2
    vertices = shape.used_vertices()
    extremes = vertices[[pick(axis) for axis in vertices.T for pick in (np.argmin, np.argmax)]]
    areas = shape.face_areas()
    if areas.sum() > 0:
        count = int(np.clip(_POINTS_PER_CELL * areas.sum() / cell**2, fewest, most))
        points, normals = on_triangles(shape, areas, count)
        return np.hstack([extremes.T, points]).T, np.pad(normals, ((0, 0), (6, 0))).T
    points = vertices[spread_indices(len(vertices), most)]
    return np.vstack([extremes, close_gaps(points, cell, most)]), None


def spread_indices(total: int, count: int) -> np.ndarray:
    """At most `count` of range(total), evenly spaced but in step with no pattern in the data."""
    if total <= count:
        return np.arange(total)
    steps = np.arange(count)
    return ((steps + steps * _GOLDEN % 1) * (total / count)).astype(int)


def spread_over(sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For even steps along things laid end to end: which each is on, and the share left of it."""
    reached = np.cumsum(sizes)
    places = (np.arange(count) + 0.5) * (reached[-1] / count)
    which = np.searchsorted(reached, places)
    return which, (reached[which] - places) / sizes[which]


def cell_points(shape: Shape, resolution: int) -> np.ndarray:
    """The centres of a voxel shape's cubes, split until they are no wider than a grid cell."""
    splits = int(np.ceil(shape.cell_size * resolution / shape.extents().max() - 1e-3))
    steps = ((np.arange(splits) + 0.5) / splits - 0.5) * shape.cell_size
    offsets = np.array(list(product(steps, repeat=3))).T[:, :, None]
    # Laid out axis by axis, which numpy works through several times as fast.
    return np.add(shape.vertices.T.copy()[:, None], offsets, order="C").reshape(3, -1).T


def on_triangles(shape: Shape, areas: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and normals (3, N) on a golden-ratio lattice, which stays even on thin triangles."""
    total = areas.sum()
    ends = np.cumsum(areas) * (count / total)
    counts = np.diff(np.rint(ends).astype(int), prepend=0)
    hit = np.flatnonzero(counts)
    counts, areas = counts[hit], areas[hit]
    steps = np.arange(count)
    shares = (np.repeat(ends[hit], counts) - (steps + 0.5)) / np.repeat(areas, counts)
    u = np.sqrt(np.clip(shares * (total / count), 0, 1))
    v = steps * _GOLDEN
    v -= np.floor(v)
    a, b, c = (shape.vertices[corner].T for corner in shape.faces[hit].T)
    points = np.repeat(c - b, counts, axis=1)
    points *= v
    points += np.repeat(b - a, counts, axis=1)
    points *= u
    points += np.repeat(a, counts, axis=1)
    normals = (np.cross(b - a, c - b, axis=0) / (2 * areas)).astype(np.float32)
    return points, np.repeat(normals, counts, axis=1)


def close_gaps(points: np.ndarray, cell: float, most: int) -> np.ndarray:
    """Join the points of a sparse cloud to their neighbours; a dense one is left as it is."""
    if len(points) <= _NEIGHBOURS or len(points) * _NEIGHBOURS > most:
        return points
    tree = scipy.spatial.KDTree(points, balanced_tree=False)
    probes = points[spread_indices(len(points), 200)]
    reach = np.median(tree.query(probes, _NEIGHBOURS + 1)[0][:, -1])
    if reach < 0.8 * cell:
        return points
    gaps, neighbours = tree.query(points, _NEIGHBOURS + 1)
    starts, ranks = np.nonzero((gaps > 0) & (gaps < 2 * reach))
    count = int(np.clip(np.ceil(reach / cell), 1, most // max(len(starts), 1)))
    # Each point goes halfway; its neighbour comes the other half.
    shares = np.linspace(0, 0.5, count + 1)[1:, None, None]
    joins = points[starts] + shares * (points[neighbours[starts, ranks]] - points[starts])
    return np.vstack([points, joins.reshape(-1, 3)])
