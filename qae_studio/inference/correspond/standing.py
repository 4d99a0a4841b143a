"""A shape stood upright, and the turn that makes a second one stand as it does."""

from dataclasses import dataclass, replace

import numpy as np

from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond.facing import CERTAIN, likeliest_turns, turn_of_copy
from qae_studio.inference.correspond.surfaces import Surface, prepare


@dataclass(frozen=True, eq=False)
class Standing:
    surface: Surface
    rotation: np.ndarray  # (3, 3): from the shape's own coordinates to its surface's
    odds: np.ndarray  # (24,): that a further cube rotation would be the right pose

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


def stand(shape: Shape, rotation: np.ndarray, odds: np.ndarray = CERTAIN) -> Standing:
    return Standing(prepare(replace(shape, parts=()).moved(rotation)), rotation, odds)


def stood_like(source: Standing, target: Standing) -> Standing:
    """The target, turned to face as the source does. A copy gets its samples."""
    ours, theirs = source.surface, target.surface
    turn = exact = turn_of_copy(ours.shape, theirs.shape, np.eye(3))
    if turn is None:
        as_filed = source.rotation @ target.rotation.T  # as a scanner leaves them all
        own, other = likeliest_turns(
            (ours.shape, theirs.shape), [np.eye(3)] * 2, (source.odds, target.odds), as_filed
        )
        turn = own.T @ other
    if not np.allclose(turn, np.eye(3), atol=1e-9):
        theirs = prepare(theirs.shape.moved(turn))
    if exact is not None:
        theirs = replace(theirs, samples=ours.samples)
    return Standing(theirs, turn @ target.rotation, CERTAIN)
