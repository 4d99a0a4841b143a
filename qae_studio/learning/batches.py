"""Which shapes make up a training batch, and in what order."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from qae_studio.learning.dataset import NEGATIVE, Dataset
from qae_studio.learning.settings import TrainSettings

Draw = dict[str, np.ndarray]  # all that is random in one step, made on the host
Drawn = dict[str, Tensor]  # the same as tensors, which go to the device

_NEGATIVE_SHARE = 2 / 16


@dataclass(frozen=True)
class Layout:
    """Shapes with targets come first. Then any that only teach poses, and last the negatives."""

    targets: int
    known: int
    size: int

    @classmethod
    def of(cls, data: Dataset, settings: TrainSettings, tilted_share: float) -> "Layout":
        size = settings.batch_size
        if not (settings.distort and settings.scores_poses):
            return cls(size, size, size)
        known = size - (int(size * _NEGATIVE_SHARE) if (data.categories == NEGATIVE).any() else 0)
        return cls(known - int(size * tilted_share), known, size)


class Sampler:
    """Draws shapes by weight, at a cost that does not grow with their number."""

    def __init__(self, weights: np.ndarray) -> None:
        self._ends = np.cumsum(weights)

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self._ends.searchsorted(random.random(count) * self._ends[-1], side="right")
