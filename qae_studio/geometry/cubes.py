"""Voxels as the outer faces of their cubes."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.shape import Shape


def voxel_cubes(grid: np.ndarray) -> Shape:
    """Of a bool grid's cells. Its longest side spans the unit cube."""
    padded = np.pad(grid, 1)
    quads = []
    for axis in range(3):
        along, u, v = np.roll(np.eye(3), -axis, axis=0)
        for side, corners in ((1, [0 * u, u, u + v, v]), (-1, [0 * u, v, u + v, u])):
            cells = np.argwhere(padded & ~np.roll(padded, -side, axis)) - 1
            quads.append(cells[:, None] + np.array(corners) + along * (side > 0))
    vertices = (np.concatenate(quads).reshape(-1, 3) - np.array(grid.shape) / 2) / max(grid.shape)
    firsts = np.arange(0, len(vertices), 4, dtype=np.int32)[:, None, None]
    return Shape(vertices, (firsts + np.array([(0, 1, 2), (0, 2, 3)], np.int32)).reshape(-1, 3))


def solid(shape: Shape) -> Shape:
    """Of a shape's cells, where they are. A shape that has none is returned as it is."""
    if not shape.cell_size:
        return shape
    low, high = shape.bounds()
    cells = ((shape.vertices - low) / shape.cell_size).astype(int)
    grid = np.zeros(cells.max(axis=0) + 1, bool)
    grid[tuple(cells.T)] = True
    cubes = voxel_cubes(grid)
    vertices = (low + high) / 2 + cubes.vertices * (high - low).max()
    return replace(shape, vertices=vertices, faces=cubes.faces, cell_size=0.0, parts=())
