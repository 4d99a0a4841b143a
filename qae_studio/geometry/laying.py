"""The rotation that best lays one shape on another, whatever their sizes. It is never a mirror."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from qae_studio.geometry.axes import degrees_off
from qae_studio.geometry.cube import ROTATIONS, turn_degrees
from qae_studio.geometry.pose import Candidate
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.square import ranked_axes
from qae_studio.geometry.survey import Survey

_POINTS, _PROBES = 1500, 160
_MOST_AXES, _PLAUSIBLE = 3, 3.0  # guesses at a shape's axes, and the logits that they may lag by
_REFINED, _STEPS = 3, 15
# These are on the scale of a misfit, which is the logarithm of a distance.
_HINT, _HINT_FLOOR = 0.05, 0.02  # set on pairs of validation shapes
_A_DEGREE = 0.0002  # of poses that fit alike, the least turn is taken
_AS_IT_STANDS = 0.05  # for the axes that the other shape stands on, over any guess at its own
_FAR_CLOSER = 0.35  # two chairs fit a little better with one tilted, and two copies far better
_ALIKE = np.log(0.14)  # two samplings of one shape are about half as far apart
_NOISE = 1e-4
_THINNEST = 0.1  # of the longest side: a flatter box is stretched no further


class _Cloud:
    def __init__(self, points: np.ndarray) -> None:
        self.points, self.tree = points, KDTree(points)
        self.probes = points[spread_indices(len(points), _PROBES)]

    def boxed(self, axes: np.ndarray) -> "_Cloud":
        """Stretched to fill a cube on these axes: a tall chair is then like a low one."""
        turned = self.points @ axes.T
        low, high = turned.min(axis=0), turned.max(axis=0)
        sides = np.maximum(high - low, _THINNEST * (high - low).max() or 1)
        return _Cloud(3 * (turned - (low + high) / 2) / sides)

    def misfits(self, other: "_Cloud", turns: np.ndarray) -> np.ndarray:
        """The logarithm of the chamfer distance to the other, under each turn."""
        there = other.tree.query(self.probes @ turns.mT)[0]
        back = self.tree.query(other.probes @ turns)[0]
        return np.log(np.square(there).mean(axis=1) + np.square(back).mean(axis=1) + _NOISE) / 2

    def refined(self, other: "_Cloud", turn: np.ndarray) -> np.ndarray:
        """By iterative closest points, both ways."""
        for _ in range(_STEPS):
            theirs = other.points[other.tree.query(self.probes @ turn.T)[1]]
            ours = self.points[self.tree.query(other.probes @ turn)[1]]
            pairs = np.vstack([theirs, other.probes]), np.vstack([self.probes, ours])
            turn = Rotation.align_vectors(*pairs)[0].as_matrix()
        return turn


class Outline:
    """Points on a shape, centred and of one size, and the guesses at its own axes."""

    def __init__(self, survey: Survey) -> None:
        points = survey.finder.points[spread_indices(len(survey.finder.points), _POINTS)]
        points = points - points.mean(axis=0)
        self.cloud = _Cloud(points / (np.sqrt(np.square(points).sum(axis=1).mean()) or 1))
        self.is_voxels = survey.is_voxels
        self.axes = [np.eye(3)]
        if survey.has_form and not survey.is_voxels:
            ranked = ranked_axes(survey)[:_MOST_AXES]
            self.axes = [a.rotation for merit, a in ranked if merit > ranked[0][0] - _PLAUSIBLE]
        spreads = np.linalg.eigh(points.T @ points)[1].T
        self.principal = spreads * np.sign(np.linalg.det(spreads))


def laid_on(
    shape: Outline,
    pose: np.ndarray,
    other: Outline,
    other_pose: np.ndarray,
    hints: Sequence[Candidate] = (),
) -> np.ndarray:
    """The pose in which `shape`, now in `pose`, lies best on `other` in `other_pose`.

    Its own axes go onto the other's, unless a free turn fits far better, as for a copy. `hints` are
    poses that a model finds likely, which decide between fits that are close.
    """
    ours, theirs = shape.cloud, other.cloud

    def leanings(turns: np.ndarray) -> np.ndarray:
        poses = other_pose @ turns
        chances = sum(h.probability * (turn_degrees(poses @ h.rotation.T) < 20) for h in hints)
        return _A_DEGREE * turn_degrees(poses @ pose.T) - _HINT * np.log(_HINT_FLOOR + chances)

    frames = [other_pose, *(each for each in other.axes if degrees_off(each @ other_pose.T) > 0.5)]
    pairs = list(product(frames[: 1 if shape.is_voxels else None], shape.axes))
    turns = np.concatenate([frame.T @ ROTATIONS @ axes for frame, axes in pairs])
    boxed = [ours.boxed(axes).misfits(theirs.boxed(frame), ROTATIONS) for frame, axes in pairs]
    misfits = ours.misfits(theirs, turns)
    costs = (misfits + np.concatenate(boxed)) / 2 + leanings(turns)
    costs[: len(ROTATIONS) * len(shape.axes)] -= _AS_IT_STANDS
    best = costs.argmin()
    if shape.is_voxels:
        return ROTATIONS[best]

    by_spread = other.principal.T @ ROTATIONS @ shape.principal
    by_spread = by_spread[ours.misfits(theirs, by_spread).argsort()]
    starts = *turns[costs.argsort()[:_REFINED]], *by_spread[:_REFINED]
    free = np.array([ours.refined(theirs, start) for start in starts])
    closer = ours.misfits(theirs, free)
    is_copy = closer.min() < min(misfits[best] - _FAR_CLOSER, _ALIKE)
    return other_pose @ (free[(closer + leanings(free)).argmin()] if is_copy else turns[best])
