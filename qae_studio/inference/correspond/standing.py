"""A shape stood upright, and the turn that makes a second one stand as it does."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from qae_studio.geometry.cube import ROTATIONS, YAWS
from qae_studio.geometry.pose import SURE
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond.facing import turn_of_copy
from qae_studio.inference.correspond.surfaces import Surface, prepare

Leeway = Literal["none", "front", "up"]  # what is in doubt, or undefined, in a pose

_PROBES = 200
# A turn must shrink the distance between the shapes to this share, if the poses leave room for it.
_NEARER = 0.8
_MUCH_NEARER, _ALIKE = 0.5, 0.012  # else to this share, and to this much of the diagonal


@dataclass(frozen=True, eq=False)
class Standing:
    surface: Surface
    rotation: np.ndarray  # (3, 3): from the shape's own coordinates to its surface's
    leeway: Leeway = "none"

    def upright(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points, float).reshape(-1, 3) @ self.rotation.T

    def own(self, points: np.ndarray) -> np.ndarray:
        return points @ np.linalg.inv(self.rotation).T  # a stored pose is rounded

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """On the real surface. Both are in the shape's own coordinates."""
        return self.own(self.surface.nearest(self.upright(points)).points)

    def gaps(self, points: np.ndarray) -> np.ndarray:
        """From each point to the surface, in diagonals."""
        return np.linalg.norm(self.nearest(points) - points, axis=1) / self.surface.diagonal


def stand(shape: Shape, rotation: np.ndarray, leeway: Leeway = "none") -> Standing:
    return Standing(prepare(replace(shape, parts=()).moved(rotation)), rotation, leeway)


def leeway_of(up_confidence: float | None, front_confidence: float | None) -> Leeway:
    if (up_confidence or 0) < SURE:
        return "up"
    return "front" if (front_confidence or 0) < SURE else "none"


def stood_like(source: Standing, target: Standing) -> Standing:
    """The target, turned if it then is plainly more like the source. A copy gets its samples."""
    ours, theirs = source.surface, target.surface
    exact = turn_of_copy(ours.shape, theirs.shape, np.eye(3))
    turn = _likest_turn(source, target) if exact is None else exact
    if not np.allclose(turn, np.eye(3), atol=1e-9):
        theirs = prepare(theirs.shape.moved(turn))
    if exact is not None:
        theirs = replace(theirs, samples=ours.samples)
    return replace(target, surface=theirs, rotation=turn @ target.rotation)


def _likest_turn(source: Standing, target: Standing) -> np.ndarray:
    as_filed = source.rotation @ target.rotation.T  # as a scanner leaves them all
    turns = np.concatenate([ROTATIONS, [as_filed]])
    ours, theirs = _unit(source.surface), _unit(target.surface)
    our_tree, their_tree = KDTree(ours), KDTree(theirs)

    def apart(turn: np.ndarray) -> float:
        turned = theirs @ turn.T
        middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
        there = our_tree.query(turned[:_PROBES] - middle, eps=0.2)[0]
        back = their_tree.query((ours[:_PROBES] + middle) @ turn, eps=0.2)[0]
        return float(np.mean([there, back]))

    distances, leeways = np.array([apart(turn) for turn in turns]), {source.leeway, target.leeway}
    allowed = np.full(len(turns), "up" in leeways)
    allowed[[*YAWS, -1]] |= "front" in leeways
    allowed[-1] &= "up" in leeways or as_filed[1, 1] > 0.99
    most = np.where(allowed, _NEARER * distances[0], min(_MUCH_NEARER * distances[0], _ALIKE))
    return turns[np.where(distances < most, distances, np.inf).argmin()]


def _unit(surface: Surface) -> np.ndarray:
    return surface.samples.points * surface.extents / surface.diagonal
