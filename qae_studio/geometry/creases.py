"""Where a shape's creases lie: the seams and handles that tell one side of a box from another."""

import numpy as np

from qae_studio.geometry.scan import Scan

SIDE = 12
_WIDTH = 0.7  # of the blur, in cells
_THINNEST = 0.1  # of the longest side: a flatter box is stretched no further


def crease_grid(scan: Scan, rotation: np.ndarray) -> np.ndarray:
    """(SIDE, SIDE, SIDE) over the turned shape's box, of length one; zero if it has no creases."""
    if not scan.crease_length:
        return np.zeros((SIDE,) * 3, np.float32)
    turn = rotation.astype(np.float32)
    points, creases = turn @ scan.points, turn @ scan.creases
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    places = (creases - (low + high) / 2) / np.maximum(high - low, _THINNEST) * (SIDE - 1)
    gaps = places[:, None] - np.linspace(-1, 1, SIDE, dtype=np.float32)[:, None] * (SIDE - 1) / 2
    x, y, z = np.exp(-np.minimum(gaps**2 / (2 * _WIDTH**2), 20))
    # The root keeps one finely modelled knob from drowning out the seams.
    grid = np.sqrt((x[:, None] * y).reshape(SIDE**2, -1) @ z.T)
    return (grid / np.linalg.norm(grid)).reshape((SIDE,) * 3)
