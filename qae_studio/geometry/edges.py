"""The directions of a depth map's edges, which fix its angle more finely than its outline does."""

import numpy as np
import scipy
from scipy.special import softmax

DIRECTIONS = 180

_GUESS_DEGREES = 2.5  # how far off the angle to be refined typically is
_WEIGHT = 12.0  # of a perfect likeness, in logits


def edge_directions(depth: np.ndarray) -> np.ndarray:
    """(180,): how much edge lies at each degree. Turning the picture rolls it by as many."""
    right, down = (
        scipy.ndimage.gaussian_filter(depth, 1.2, order=order, mode="constant")
        for order in ((0, 1), (1, 0))
    )
    # Squared, the two sides of a thin leg add up instead of cancelling.
    doubled = scipy.ndimage.gaussian_filter((right - 1j * down) ** 2, 1.5).ravel()
    degrees = np.rint(np.angle(doubled, deg=True) / 2).astype(int) % DIRECTIONS
    amounts = np.bincount(degrees, np.sqrt(np.abs(doubled)), DIRECTIONS)
    amounts = scipy.ndimage.gaussian_filter1d(amounts, 1.5, mode="wrap")
    return (amounts - amounts.mean()) / (np.linalg.norm(amounts) or 1)


def usual_directions(depths: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """A unit vector: the mean, once each depth map is turned by its number of degrees."""
    pairs = zip(depths, np.rint(turns).astype(int), strict=True)
    total = np.sum([np.roll(edge_directions(depth), turn) for depth, turn in pairs], axis=0)
    return total / (np.linalg.norm(total) or 1)


def refined_turn(depth: np.ndarray, degrees: float, usual: np.ndarray) -> float:
    """Moved a little, toward the turn that lays the edges along the usual directions."""
    directions = edge_directions(depth)
    turns = round(degrees) + np.arange(-10, 11)
    likeness = np.array([np.roll(directions, turn) @ usual for turn in turns])
    return float(
        softmax(_WEIGHT * likeness - ((turns - degrees) / _GUESS_DEGREES) ** 2 / 2) @ turns
    )
