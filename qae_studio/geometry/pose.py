"""A model's verdict on one shape."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

SURE = 0.9

Status = Literal["aligned", "unsure"]
Rule = Literal["scores", "reconstruction"]  # ours, and the paper's least reconstruction error


@dataclass(frozen=True, eq=False)
class Candidate:
    rotation: np.ndarray  # (3, 3), from the source to the studio's frame
    probability: float
    error: float | None = None  # mean squared difference from a reconstruction, if one was made


@dataclass(frozen=True, eq=False)
class Pose:
    rotation: np.ndarray  # (3, 3), from the source to the studio's frame
    category: str | None  # a remark: a shape needs none to be posed
    confidence: float  # the lesser of those in its up and its front
    status: Status
    message: str = ""  # why it is unsure
    candidates: tuple[Candidate, ...] = ()  # all 24, best first
    up_confidence: float | None = None  # None for a picture
    front_confidence: float | None = None  # None if it has no front


def review_rank(
    in_doubt: bool, turned: bool, up_confidence: float, confidence: float
) -> tuple[int, float]:
    """Sorts what is most worth a look first: a doubtful turn can have made a file worse."""
    if not in_doubt:
        return (4 if turned else 5), confidence
    if up_confidence < SURE:
        return (0 if turned else 2), up_confidence
    return (1 if turned else 3), confidence
