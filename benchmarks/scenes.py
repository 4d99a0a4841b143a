"""An upright mesh among the things that come with it in a scene."""

from collections.abc import Callable

import numpy as np

from qae_studio.geometry.shape import Shape

_QUAD = np.array([[0, 1, 2], [0, 2, 3]])
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def on_a_floor(mesh: Shape, random: np.random.Generator) -> Shape:
    (_, bottom, _), size = mesh.bounds()[0], mesh.extents().max()
    centre = mesh.bounds().mean(axis=0)[::2] + size * random.uniform(-0.2, 0.2, 2)
    corners = centre + _CORNERS * size * random.uniform(0.75, 4)
    return _with(mesh, np.insert(corners, 1, bottom, axis=1), _QUAD)


def before_a_wall(mesh: Shape, random: np.random.Generator) -> Shape:
    """Half have a floor as well."""
    (low, high), size = mesh.bounds(), mesh.extents().max()
    half = size * random.uniform(0.75, 3, 2)
    corners = _CORNERS * half + ((low[0] + high[0]) / 2, low[1] + half[1])
    wall = np.insert(corners, 2, low[2] - size * random.uniform(0, 0.5), axis=1)
    return _with(on_a_floor(mesh, random) if random.random() < 0.5 else mesh, wall, _QUAD)


def with_a_speck(mesh: Shape, random: np.random.Generator) -> Shape:
    size, direction = mesh.extents().max(), random.normal(size=3)
    offset = direction / np.linalg.norm(direction) * size * 10 ** random.uniform(0.2, 2)
    speck = mesh.bounds().mean(axis=0) + offset + 0.01 * size * np.eye(3)
    return _with(mesh, speck, _QUAD[:1])


def _with(mesh: Shape, vertices: np.ndarray, faces: np.ndarray) -> Shape:
    faces = np.vstack([mesh.faces, faces + len(mesh.vertices)])
    return Shape(np.vstack([mesh.vertices, vertices]), faces)


SCENES: dict[str, Callable[[Shape, np.random.Generator], Shape]] = {
    "on a floor": on_a_floor,
    "before a wall": before_a_wall,
    "with a far speck": with_a_speck,
}
