"""A standing figure, to judge sizes by: rounded limbs that melt into one surface."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from qae_studio.geometry.shape import Shape
from qae_studio.geometry.surface import grid_surface

HEIGHT = 1.75  # metres

# The left half, in centimetres. A limb runs from one (x, y, z, radius) to another, has a width
# as a multiple of its depth, and melts into the earlier ones over a distance.
_LIMBS = (
    ((0, 132, 0.5, 11.6), (0, 110, 0.3, 9.6), 1.42, 0.1),  # chest
    ((0, 110, 0.3, 9.6), (0, 94, -0.5, 10.9), 1.42, 0.1),  # hips
    ((0, 143, -2, 4.6), (16.5, 139, -1, 5.0), 1, 2.5),  # shoulder
    ((0, 146, -1.5, 4.6), (0, 158, -0.5, 4.4), 1, 1.5),  # neck
    ((0, 165.2, 0.8, 9.8), (0, 158.4, 3.4, 6.6), 0.84, 0.4),  # head
    ((19.2, 138, -1, 5.7), (24.2, 110, -2.3, 4.2), 0.95, 0.8),  # upper arm
    ((24.2, 110, -2.3, 4.2), (27, 86, 2.5, 2.7), 0.95, 0.1),  # forearm
    ((27.3, 82, 3.4, 4.1), (26.4, 73, 4.6, 3.0), 0.56, 0.8),  # hand
    ((26, 84, 5, 1.9), (24.6, 78, 8.4, 1.4), 1, 0.6),  # thumb
    ((8.6, 87, 0, 9.2), (10, 50, 0.8, 5.6), 0.95, 1),  # thigh
    ((10, 50, 0.8, 5.6), (10.6, 36, -1.2, 5.8), 0.95, 0.1),  # knee
    ((10.6, 36, -1.2, 5.8), (11, 8, -2, 3.4), 0.95, 0.1),  # shin
    ((11, 3.4, -3, 4.4), (13.5, 1.8, 14.5, 3.1), 1.15, 1.5),  # foot
)


@cache
def person() -> Shape:
    """In metres, standing on the origin and facing the front."""
    cells = np.moveaxis(np.indices((33, 178, 35), np.float32), 0, -1)  # of a centimetre
    points, distances = cells + np.array([0.5, 0.5, -15]), np.full(cells.shape[:3], 99.0)
    for start, end, width, melt in _LIMBS:
        squeeze = np.array([1 / width, 1, 1], np.float32)
        offsets, along = (points - start[:3]) * squeeze, np.subtract(end, start)[:3] * squeeze
        shares = (offsets @ along / (along @ along)).clip(0, 1)
        limb = np.linalg.norm(offsets - shares[..., None] * along, axis=-1)
        limb -= start[3] + shares * (end[3] - start[3])
        overlap = (2 * melt - np.abs(limb - distances)).clip(min=0)
        distances = np.minimum(limb, distances) - overlap**2 / (8 * melt)
    whole = gaussian_filter(np.concatenate([distances[::-1], distances]), 1.0)
    body = grid_surface(0.5 - whole / 4)
    low, high = body.bounds()
    footing = low + (high - low) * (0.5, 0, 0.5)
    return Shape((body.vertices - footing) * HEIGHT / (high - low)[1], body.faces)
