"""Boxes whose front and top show only in detail that is finer than a grid."""

from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from qae_studio.geometry.shape import Shape

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_FACES = ConvexHull(_CORNERS).simplices


def cabinet(seed):
    """Two thin drawer fronts, high on +Z."""
    width, depth = 0.7 + 0.01 * seed, 0.45
    boxes = [((width, 1, depth), (0, 0, 0))]
    boxes += [((0.8 * width, 0.15, 0.006), (0, y, depth / 2 + 0.003)) for y in (0.15, 0.35)]
    vertices = np.concatenate([_CORNERS * size + centre for size, centre in boxes])
    return Shape(vertices, np.concatenate([_FACES + 8 * index for index in range(len(boxes))]))
