"""Smooth surfaces of decoded grids."""

import numpy as np
from scipy import ndimage, sparse

from qae_studio.geometry.morphology import thin_parts
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.surface import grid_surface

FINE_LEVEL = 0.5

_COARSE_SHARE = 0.2
_RIPPLE_FILTER = np.array([1, 2, 2, 2, 1], np.float32) / 8  # cancels a period of four cells
_THIN_GAIN = 2.0
_CRUMB = 40  # cells
_TAUBIN_STEPS = (0.5, -0.53) * 6  # the second of each pair undoes the first one's shrinking
_SPREADING_STEPS = 6


def blended(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Two decodings of one code, the second of twice the side, as one grid to cut at FINE_LEVEL.

    A leg whose place is uncertain is faint, and a level low enough for it would fatten all else,
    so thin parts alone are strengthened.
    """
    doubled = coarse.repeat(2, 2).repeat(2, 1).repeat(2, 0)
    grid = fine + _COARSE_SHARE * (doubled - fine)
    blur = ndimage.convolve1d(np.eye(len(grid), dtype=np.float32), _RIPPLE_FILTER, mode="constant")
    grid = np.tensordot(blur, blur @ grid @ blur, 1)  # as matrices, which is quicker than a filter
    grid = (grid + _THIN_GAIN * thin_parts(grid, 2)).clip(max=1)
    pieces = ndimage.label(grid > FINE_LEVEL)[0].ravel()
    inside = np.flatnonzero(pieces)
    grid.flat[inside[np.bincount(pieces[inside])[pieces[inside]] < _CRUMB]] = 0
    return grid


def smooth_surface(grid: np.ndarray, level: float) -> Shape:
    """The surface of a grid in 0..1, in the unit cube about the origin, without its staircase.

    A faint grid, as a barely trained model gives, is cut below its peak rather than lost.
    """
    surface = grid_surface(grid, min(level, float(grid.min() + 0.75 * np.ptp(grid))))
    if not surface.is_mesh:
        return surface
    neighbour_mean = _neighbour_mean(surface)
    vertices = surface.vertices
    for step in _TAUBIN_STEPS:
        vertices = vertices + step * (neighbour_mean @ vertices - vertices)

    # Even so, a leg one cell thick wastes away. Its vertices have all moved inward, whereas a
    # staircase's have moved both ways, so giving back the local mean restores only the leg.
    normals = _normals(vertices, surface.faces)
    lost = np.einsum("vx,vx->v", surface.vertices - vertices, normals)
    for _ in range(_SPREADING_STEPS):
        lost = neighbour_mean @ lost
    return Shape(vertices + lost[:, None] * normals, surface.faces)


def _neighbour_mean(closed: Shape) -> sparse.csr_array:
    """(V, V). The directed edges of a closed surface list each neighbour of a vertex once."""
    count = len(closed.vertices)
    starts, ends = closed.faces.ravel(), closed.faces[:, [1, 2, 0]].ravel()
    degrees = np.bincount(starts, minlength=count)
    return sparse.csr_array((1 / degrees[starts], (starts, ends)), (count, count))


def _normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = (vertices.take(corner, axis=0) for corner in faces.T)
    by_face = np.cross(b - a, c - a)
    sums = np.array([np.bincount(faces.ravel(), n.repeat(3), len(vertices)) for n in by_face.T]).T
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-30)
