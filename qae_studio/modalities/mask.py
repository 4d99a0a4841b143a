"""Masks: what depth maps cover. They are read and kept as those are, and warped, not turned."""

from dataclasses import dataclass

import numpy as np

from qae_studio.geometry.depth import mask_of
from qae_studio.modalities.depth_map import DepthModality


@dataclass(frozen=True)
class MaskModality(DepthModality):
    representation = "mask"

    def draw(self, sample: np.ndarray, size: int) -> np.ndarray:
        return super().draw(0.8 * mask_of(sample), size)
