"""A shape as the autoencoder sees it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, rotate_grid
from qae_studio.geometry.shape import Shape
from qae_studio.modalities import MESH
from qae_studio.session.document import same_rotation

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


@dataclass(frozen=True, eq=False)
class Encoding:
    rotation: np.ndarray
    code: np.ndarray
    encoded_grid: np.ndarray
    encoded_rotation: np.ndarray  # differs from `rotation` by one of the cube's

    @classmethod
    def of(cls, model: Model, shape: Shape, rotation: np.ndarray) -> Encoding:
        grid = MESH.grid(model, shape, rotation)
        return cls(rotation, model.encode(grid[None])[0], grid, rotation)

    @cached_property
    def grid(self) -> np.ndarray:
        """bool (R, R, R), in its pose. Turned when asked for: a folder's shapes move together."""
        step = nearest_rotation(self.rotation @ self.encoded_rotation.T)
        return rotate_grid(self.encoded_grid, step).copy() if step else self.encoded_grid

    def carried_to(self, rotation: np.ndarray, model: Model) -> Encoding | None:
        """In another pose, if that takes neither the network nor the file."""
        if same_rotation(rotation, self.rotation):
            return self
        step = ROTATIONS[nearest_rotation(rotation @ self.rotation.T)]
        is_invariant = model.settings.pooling != "none"
        if is_invariant and same_rotation(rotation, step @ self.rotation):
            return replace(self, rotation=rotation)
        return None
