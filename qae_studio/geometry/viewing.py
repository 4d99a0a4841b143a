"""A direction to look from, and the sides of a grid's cells that show from there."""

from itertools import product

import numpy as np

from qae_studio.geometry.shape import Part, Shape


def view_from(azimuth: float, elevation: float) -> np.ndarray:
    """(3, 3), rows right, up and toward the viewer, who is `azimuth` degrees from +Z toward +X."""
    around, above = np.radians([azimuth, elevation])
    toward = np.array([np.sin(around), np.tan(above), np.cos(around)]) * np.cos(above)
    right = np.array([np.cos(around), 0, -np.sin(around)])
    return np.array([right, np.cross(toward, right), toward])


def cell_faces(shape: Shape, view: np.ndarray) -> Part:
    """The sides of the cells that face the viewer and that no neighbour hides."""
    if not len(shape.vertices):
        return Part(shape.vertices, shape.faces)
    places = (shape.vertices - shape.vertices.min(axis=0)) / shape.cell_size + 1
    cells = np.rint(places).astype(np.int64)
    on_lattice = np.abs(places - cells).max() < 0.01
    strides = (cells.max() + 2) ** np.arange(3)
    keys = cells @ strides
    squares = []
    for axis in range(3):
        sign = 1 if view[2, axis] > 0 else -1
        hidden = np.isin(keys + sign * strides[axis], keys) & on_lattice
        corners = np.roll([(sign, u, v) for u, v in product((-1, 1), repeat=2)], axis, axis=1)
        squares.append(shape.vertices[~hidden, None] + corners * shape.cell_size / 2)
    vertices = np.concatenate(squares).reshape(-1, 3)
    faces = np.arange(0, len(vertices), 4)[:, None] + [0, 1, 2, 1, 3, 2]
    return Part(vertices, faces.reshape(-1, 3))
