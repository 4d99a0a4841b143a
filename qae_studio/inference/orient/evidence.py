"""What a model makes of one shape by itself, before its file and its neighbours are heard."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from qae_studio.geometry.cube import INVERSE, PRODUCT, ROTATIONS, nearest_rotation
from qae_studio.geometry.frames import AXES, Frame, Stated

_FLOOR = 1e-9


@dataclass(frozen=True, eq=False)
class Evidence:
    """The poses are the 24 cube rotations of each set of axes, one set after the other."""

    frame: Frame  # the way that its file, or its user, says it stands
    odds: np.ndarray  # (24,) on the file's axes, or (48,) with `other_axes`; they sum to one
    other_axes: np.ndarray | None = None  # (3, 3), from the source, if it may be askew
    symmetries: tuple[tuple[int, ...], ...] = ((0,), (0,))  # cube rotations, on each set of axes
    has_front: bool = True
    category: str | None = None
    certainty: float = 1.0  # that the other axes are right, if the file's are not
    features: np.ndarray = field(default_factory=lambda: np.zeros(0))  # to find near copies by
    errors: np.ndarray | None = None  # each pose's, against a reconstruction
    stated: Stated = field(default_factory=Stated)
    # A factor on each pose, from a lesson. Kept out of `odds`, so that no neighbour hears of it.
    taught: np.ndarray | None = None
    support: np.ndarray | None = None  # odds from outside a user's model, which cap confidence
    unsupported: str = ""  # what to say if they do

    @classmethod
    def blank(cls, frame: Frame) -> "Evidence":
        return cls(frame, np.full(24, 1 / 24))

    @cached_property
    def rotations(self) -> np.ndarray:
        """From the source to the studio's frame. The first leaves it as `frame` says."""
        axes = [self.frame.matrix.T, *([] if self.other_axes is None else [self.other_axes])]
        return np.concatenate([ROTATIONS @ each for each in axes]) + 0.0

    @property
    def likelier_axes(self) -> int:
        return int(self.odds.reshape(-1, 24).sum(axis=1).argmax())

    def times(self, factors: np.ndarray) -> "Evidence":
        """With the odds among the poses on its likelier axes multiplied by these (24,)."""
        sets = self.odds.reshape(-1, 24).copy()
        chosen = sets[self.likelier_axes]
        chosen *= factors * chosen.sum() / (factors @ chosen)
        return replace(self, odds=sets.ravel())

    def on_file_axes(self) -> "Evidence":
        """For other axes that are the file's own, in another order."""
        assert self.other_axes is not None
        step = nearest_rotation(self.other_axes @ self.frame.matrix)
        poses = 24 + PRODUCT[:, INVERSE[step]]
        symmetries = PRODUCT[PRODUCT[INVERSE[step], list(self.symmetries[1])], step]
        return replace(
            self,
            odds=self.odds[poses],
            other_axes=None,
            symmetries=(tuple(symmetries.tolist()),),
            errors=None if self.errors is None else self.errors[poses],
        )

    def given(self, stated: Stated) -> "Evidence":
        """With only the poses that agree with the user."""
        if stated == Stated():
            return self
        allowed = np.arange(len(self.odds)) < 24
        for row, axis in ((1, stated.up), (2, stated.front)):
            if axis:
                allowed &= self.rotations[:, row] @ AXES[axis] > 0.5
        odds = (self.odds + _FLOOR) * allowed
        support = None if self.support is None else (self.support + _FLOOR) * allowed
        support = None if support is None else support / support.sum()
        return replace(self, odds=odds / odds.sum(), support=support, stated=stated)

    def as_json(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return {
            **{name: None if array is None else array.tolist() for name, array in arrays.items()},
            **{name: getattr(self, name) for name in _PLAIN},
            "frame": vars(self.frame),
            "stated": vars(self.stated),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Evidence":
        arrays = {name: np.array(stored[name]) for name in _ARRAYS if stored[name] is not None}
        fields: dict[str, Any] = {name: stored[name] for name in _PLAIN} | arrays
        return cls(Frame(**stored["frame"]), stated=Stated(**stored["stated"]), **fields)


_ARRAYS = ("odds", "other_axes", "features", "errors", "taught", "support")
_PLAIN = ("symmetries", "has_front", "category", "certainty", "unsupported")
