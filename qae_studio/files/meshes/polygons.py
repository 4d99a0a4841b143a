"""Triangles from polygons, strips and fans.

A file lists the corners of all its polygons end to end. Triangles come back as positions in that
list, so that whatever else a corner carries (a texture coordinate, a colour) can follow.
"""

import mapbox_earcut
import numpy as np

from qae_studio.files.meshes.limits import check_counts, check_indices
from qae_studio.files.meshes.patching import ranges

_BATCH = 1 << 16  # polygons at a time, which bounds the temporaries


def fans(sizes: np.ndarray) -> np.ndarray:
    """(F, 3) corners of fans with these numbers of corners."""
    firsts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    second = ranges(firsts + 1, counts)
    return np.column_stack([np.repeat(firsts, counts), second, second + 1])


def strips(sizes: np.ndarray) -> np.ndarray:
    """(F, 3) corners of strips, every triangle wound as the first of its strip."""
    firsts, second, third = fans(sizes).T
    odd = (second - 1 - firsts) % 2
    return np.column_stack([second - 1 + odd, second - odd, third])


def owners(sizes: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The polygon that each triangle came from."""
    return np.searchsorted(np.cumsum(sizes), corners[:, 0], side="right")


def thin_corners(indices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The vertices of polygons with one or two corners, which are points and lines."""
    thin = sizes < 3
    return indices[np.repeat(thin, sizes)] if thin.any() else indices[:0]


def stroke_points(vertices: np.ndarray, *indices: np.ndarray) -> np.ndarray | None:
    """The vertices that lines and points use. A broken line does not cost the shape."""
    used = np.unique(np.concatenate([np.empty(0), *indices]))
    points = vertices[used[(used >= 0) & (used < len(vertices))].astype(np.int64)]
    points = points[np.isfinite(points).all(axis=1)]
    return points if len(points) else None


def triangulate(vertices: np.ndarray, indices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(F, 3) corners that cover each polygon, concave or not, and keep its winding."""
    check_indices(indices, len(vertices))
    if (sizes == 3).all():
        check_counts(triangles=len(sizes))
        return np.arange(len(indices), dtype=np.int32).reshape(-1, 3)
    check_counts(triangles=int(np.maximum(sizes - 2, 0).sum()))
    pieces, start = [], 0
    for first in range(0, len(sizes), _BATCH):
        some = sizes[first : first + _BATCH].astype(np.int64)
        end = start + int(some.sum())
        pieces.append((start + _cover(vertices[indices[start:end]], some)).astype(np.int32))
        start = end
    return np.concatenate(pieces)


def _cover(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fans, except for the polygons whose fan folds back over itself."""
    corners = fans(sizes)
    if not len(corners):
        return corners
    counts = sizes[sizes > 2] - 2
    rows = np.cumsum(counts) - counts
    apex = points[corners[:, 0]]
    normals = np.cross(points[corners[:, 1]] - apex, points[corners[:, 2]] - apex)
    whole = np.add.reduceat(normals, rows)
    agreement = np.einsum("ij,ij->i", normals, np.repeat(whole, counts, axis=0))
    folded = np.minimum.reduceat(agreement, rows) < -1e-9 * np.einsum("ij,ij->i", whole, whole)

    quads = rows[folded & (counts == 2)]
    corners[quads, 2] += 1  # the other diagonal
    corners[quads + 1, 0] += 1
    for polygon in np.flatnonzero(folded & (counts > 2)):
        row, count = rows[polygon], counts[polygon]
        first = corners[row, 0]
        ears = clip_ears([points[first : first + count + 2]])
        corners[row : row + count] = first  # corners in a line give fewer ears
        corners[row : row + len(ears)] += ears[:count]
    return corners


def clip_ears(rings: list[np.ndarray]) -> np.ndarray:
    """(F, 3) corners for one outline and its holes, each (N, 3)."""
    points = np.concatenate(rings) - rings[0][0]
    outline = points[: len(rings[0])]
    normal = outline[:-1].T @ outline[1:]
    normal = (normal - normal.T)[(1, 2, 0), (2, 0, 1)]
    axis = np.abs(normal).argmax()
    flat = np.ascontiguousarray(points[:, [(axis + 1) % 3, (axis + 2) % 3]], float)
    if not np.isfinite(flat).all():
        return np.empty((0, 3), np.int64)
    ring_ends = np.cumsum([len(ring) for ring in rings]).astype(np.uint32)
    ears = mapbox_earcut.triangulate_float64(flat, ring_ends).reshape(-1, 3).astype(np.int64)
    along, across = (flat[ears[:, corner]] - flat[ears[:, 0]] for corner in (1, 2))
    area = (along[:, 0] * across[:, 1] - along[:, 1] * across[:, 0]).sum()
    return ears if area * normal[axis] >= 0 else ears[:, ::-1]
