"""A shape as the autoencoder sees it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, rotate_grid
from qae_studio.session.document import same_rotation

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


@dataclass(frozen=True, eq=False)
class Encoding:
    rotation: np.ndarray
    grid: np.ndarray  # bool (R, R, R), in that pose
    code: np.ndarray

    def carried_to(self, rotation: np.ndarray, model: Model | None) -> Encoding | None:
        """In another pose, if that takes neither the network nor the file."""
        if same_rotation(rotation, self.rotation):
            return self
        step = nearest_rotation(rotation @ self.rotation.T)
        code_is_invariant = model and model.settings.pooling != "none"
        if code_is_invariant and same_rotation(rotation, ROTATIONS[step] @ self.rotation):
            return Encoding(rotation, rotate_grid(self.grid, step).copy(), self.code)
        return None
