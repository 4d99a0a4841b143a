"""What a training batch is made of."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from qae_studio.learning.dataset import NEGATIVE, Dataset
from qae_studio.learning.settings import TrainSettings

Arrays = dict[str, np.ndarray]  # all that is random in one step, made on the host
Batch = dict[str, Tensor]  # the same as tensors, which go to the device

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
