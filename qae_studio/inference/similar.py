"""How alike two shapes of any kind look: where their surfaces lie in their boxes."""

import numpy as np

from qae_studio.geometry.cube import ROTATIONS

_CELLS = 8
_BLUR = 0.6  # cells
_THINNEST = 0.15  # of the longest side: a sheet's box is not stretched without end
_PROPORTION = 0.1  # what a side that is e times as long costs
_TIPPED = 0.06  # and a match with another side up


def describe(points: np.ndarray) -> np.ndarray:
    """Of points spread over an upright shape: a blurred grid of its box, then the box's sides."""
    low, high = points.min(axis=0), points.max(axis=0)
    sides = (high - low).clip(_THINNEST * ((high - low).max() or 1))
    cells = (points - (low + high) / 2) / sides * (_CELLS - 1) + (_CELLS - 1) / 2
    x, y, z = np.exp(-0.5 * ((cells.T[:, None] - np.arange(_CELLS)[:, None]) / _BLUR) ** 2)
    grid = np.sqrt((x[:, None] * y).reshape(-1, len(points)) @ z.T).ravel()
    logs = np.log(sides) - np.log(sides).mean()
    return np.concatenate([grid / np.linalg.norm(grid), logs]).astype(np.float32)


def likeness(shape: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(N,), at most 1: in the best of the 24 poses, since a shape may stand wrongly."""
    middles = np.indices((_CELLS,) * 3).reshape(3, -1) - (_CELLS - 1) / 2
    cells = np.rint(ROTATIONS.transpose(0, 2, 1) @ middles + (_CELLS - 1) / 2).astype(int)
    grids = shape[:-3].reshape((_CELLS,) * 3)[tuple(cells.transpose(1, 0, 2))]
    stretch = np.abs(others[:, None, -3:] - np.abs(ROTATIONS) @ shape[-3:]).sum(axis=2)
    costs = _PROPORTION * stretch + _TIPPED * (ROTATIONS[:, 1, 1] < 1)
    return (others[:, :-3] @ grids.T - costs).max(axis=1)
