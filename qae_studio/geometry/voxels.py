"""Shapes as solid occupancy grids, centred on their box, with the longest side filling the grid."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.sampling import cell_points, sample_points
from qae_studio.geometry.shape import Shape

_TIE = 1e-3  # of a cell: a flat face that lies on a cell wall must not scatter to both sides


def simplify(shape: Shape, resolution: int = 32) -> Shape:
    """A point cloud of bounded size that voxelises and poses as `shape` does."""
    if shape.normals is not None or shape.cell_size:
        return replace(shape, parts=())
    points, normals = sample_points(shape, resolution)
    normals = np.zeros_like(points) if normals is None else normals
    return Shape(
        points,
        declared_up=shape.declared_up,
        normals=normals,
        declared_front=shape.declared_front,
        unit=shape.unit,
    )


def voxelise(shape: Shape, resolution: int) -> np.ndarray:
    """bool (R, R, R). Voxelising a shape turned by a cube rotation gives the turned grid."""
    if shape.cell_size:
        points = cell_points(shape, resolution)
    else:
        points = simplify(shape, resolution).vertices
    low, high = shape.bounds()
    centred = (points - (low + high) / 2).T * (resolution / (high - low).max())
    return fill(_mark(centred.astype(np.float32), resolution))


def voxelise_turned(points: np.ndarray, rotation: np.ndarray, resolution: int) -> np.ndarray:
    """The grid of points (3, N) near the origin, once turned: quick to call for many rotations."""
    turned = rotation.astype(points.dtype) @ points
    low, high = turned.min(axis=1, keepdims=True), turned.max(axis=1, keepdims=True)
    return fill(_mark((turned - (low + high) / 2) * (resolution / (high - low).max()), resolution))


def _mark(centred: np.ndarray, resolution: int) -> np.ndarray:
    """The cells of points (3, N), given in cells from the centre.

    A point on a cell wall goes to the inner cell, and one on a middle plane to both sides, because
    plain rounding down would favour one direction of each axis.
    """
    half = resolution // 2
    x, y, z = np.copysign(np.ceil(np.abs(centred) - _TIE).clip(max=half), centred) + half
    side = resolution + 1  # one more layer an axis, for the points on the middle plane
    grid = np.zeros((side,) * 3, bool)
    grid.ravel()[((x * side + y) * side + z).astype(np.intp)] = True
    for axis in range(3):
        layers = np.moveaxis(grid, axis, 0)
        layers[half - 1 : half + 2] |= layers[half].copy()
        grid = np.delete(grid, half, axis)
    return grid


def fill(surface: np.ndarray) -> np.ndarray:
    """Add the cells that are hidden from all six sides. Unlike a flood, it survives holes."""
    solid = np.ones_like(surface)
    rising = np.arange(1, len(surface) + 1, dtype=np.uint8)
    for axis in range(3):
        for steps in (rising, rising[::-1].copy()):
            depth = steps.reshape(-1, *[1] * (2 - axis))
            solid &= depth <= (surface * depth).max(axis=axis, keepdims=True)
    return solid


def iou(a: np.ndarray, b: np.ndarray) -> float:
    """Intersection over union of two boolean arrays."""
    return float((a & b).sum() / max((a | b).sum(), 1))


def shell_cells(shape: Shape, resolution: int) -> np.ndarray:
    """uint8 (3, N): the outer cells of a grid twice as fine, for training to bend and stretch."""
    solid = np.pad(voxelise(shape, 2 * resolution), 1)
    side, cells = len(solid), solid.ravel()
    outer = np.zeros_like(cells)
    for stride in (1, side, side**2):
        outer[stride:-stride] |= ~(cells[: -2 * stride] & cells[2 * stride :])
    rows, z = np.divmod(np.flatnonzero(cells & outer).astype(np.int32), side)
    return (np.array([*np.divmod(rows, side), z]) - 1).astype(np.uint8)
