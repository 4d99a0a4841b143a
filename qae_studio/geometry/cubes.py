"""Voxels as the outer faces of their cubes."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.shape import Shape
from qae_studio.geometry.viewing import cell_faces


def skin(shape: Shape) -> Shape:
    """A voxel grid as the sides of its cells that no neighbour hides; any other shape as it is."""
    if not shape.cell_size:
        return shape
    front, back = (cell_faces(shape, np.full((3, 3), sign)) for sign in (1, -1))
    vertices = np.vstack([front.vertices, back.vertices])
    faces = np.vstack([front.faces[:, ::-1], back.faces + len(front.vertices)]).astype(np.int32)
    return replace(shape, vertices=vertices, faces=faces, cell_size=0.0, parts=(), normals=None)


def voxel_cubes(grid: np.ndarray) -> Shape:
    """Of a bool grid's cells. Its longest side spans the unit cube."""
    side = max(grid.shape)
    centres = (np.argwhere(grid) + 0.5 - np.array(grid.shape) / 2) / side
    return skin(Shape(centres, cell_size=1 / side))
