"""Shapes turning from one pose to the next, and gliding from place to place."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qae_studio.session.document import same_rotation

_QUARTER_SECONDS = 0.3
_FIRST_LOOK_SECONDS = 0.8  # how long a new shape is seen as it came, before it turns
_GLIDE_SECONDS = 0.6
_CASCADE_SECONDS = 0.035  # between the starts of shapes that turn together


def between(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """The rotation this share of the shortest way from one to the other."""
    step = end @ start.T
    axis = np.linalg.svd(step - np.eye(3))[2][-1]
    cross = np.cross(np.eye(3), axis)
    angle = share * np.arctan2((cross * step).sum() / 2, (np.trace(step) - 1) / 2)
    return (np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross) @ start


@dataclass(frozen=True, eq=False)
class _Turn:
    start: np.ndarray
    end: np.ndarray
    begins: float
    seconds: float

    def at(self, now: float) -> np.ndarray:
        share = (now - self.begins) / self.seconds
        if 0 < share < 1:
            return between(self.start, self.end, _eased(share))
        return self.start if share <= 0 else self.end


@dataclass(frozen=True, eq=False)
class _Glide:
    start: np.ndarray
    end: np.ndarray
    begins: float

    def at(self, now: float) -> np.ndarray:
        share = (now - self.begins) / _GLIDE_SECONDS
        return self.end if share >= 1 else self.start + _eased(share) * (self.end - self.start)


def _eased(share: float) -> float:
    return share**3 * (10 - 15 * share + 6 * share**2)


class Motion:
    """Remembers how each shape on the stage stands, and eases it to wherever it should."""

    def __init__(self) -> None:
        self.arriving: set[Path] = set()  # not yet seen as they came
        self.moving = False
        self.clock: Callable[[], float] = time.monotonic
        self._turns: dict[Path, _Turn] = {}
        self._glides: dict[Path, _Glide] = {}
        self._seen_at: dict[Path, float] = {}

    def seen(self, paths: list[Path]) -> None:
        for path in self.arriving.intersection(paths):
            self._seen_at[path] = self.clock()
        self.arriving.difference_update(paths)

    def put(self, path: Path, pose: np.ndarray) -> None:
        """The user's hand has it in this pose, from which it will ease on."""
        self._turns[path] = _Turn(pose, pose, -np.inf, 1)

    def places(self, targets: dict[Path, np.ndarray]) -> dict[Path, np.ndarray]:
        """After `poses`. Shapes glide only to swap places: in a new line-up they are just there."""
        now, glides = self.clock(), {}
        ends = {glide.end.tobytes() for glide in self._glides.values()}
        is_swap = ends == {target.tobytes() for target in targets.values()}
        for path, target in targets.items():
            glide = is_swap and self._glides.get(path)
            if glide and not np.array_equal(glide.end, target):
                glide = _Glide(glide.at(now), target, now)
            glides[path] = glide or _Glide(target, target, -np.inf)
        self._glides = glides
        self.moving |= any(now < glide.begins + _GLIDE_SECONDS for glide in glides.values())
        return {path: glide.at(now) for path, glide in glides.items()}

    def poses(
        self, targets: dict[Path, np.ndarray], originals: dict[Path, np.ndarray]
    ) -> dict[Path, np.ndarray]:
        """How these shapes stand at this instant. Any other shape is forgotten."""
        now, started = self.clock(), 0
        turns = {}
        for path, target in targets.items():
            if path in self.arriving:
                target = originals[path]
            turn = self._turns.get(path) or _Turn(target, target, now - 1, 1)
            if not same_rotation(turn.end, target):
                start = turn.at(now)
                ready = max(now, self._seen_at.get(path, -np.inf) + _FIRST_LOOK_SECONDS)
                pace = 1 if len(targets) == 1 else 2.4
                seconds = pace * _QUARTER_SECONDS * (1.3 - 0.3 * np.trace(target @ start.T))
                turn = _Turn(start, target, ready + started * _CASCADE_SECONDS, seconds)
                started += 1
            turns[path] = turn
        self._turns = turns
        self.moving = any(now < turn.begins + turn.seconds for turn in turns.values())
        return {path: turn.at(now) for path, turn in turns.items()}
