"""The 36 planar rotations, acting on batches of square pictures.

Plain interpolation copies a picture at quarter turns and blurs it at all others, and a loss would
come to prefer one or the other. Here every angle, zero too, gets the same slight round blur.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from qae_studio.geometry.planar import STEP_DEGREES, STEPS, turn_matrix
from qae_studio.transforms.family import FiniteFamily, Group, check_size

PLANAR = Group(
    np.array([turn_matrix(step * STEP_DEGREES) for step in range(STEPS)]),
    np.add.outer(np.arange(STEPS), np.arange(STEPS)) % STEPS,
)

_BLUR = 0.5  # the Gaussian's deviation, in pixels of the result
# A sample that lies this far between two fine pixels is blurred as much as one at a random place
# is on average: t (1 - t) = 1/6. That is where all the samples of a quarter turn lie.
_BETWEEN = 0.5 - 12**-0.5
_QUARTER = STEPS // 4


class PlanarRotations(FiniteFamily):
    """Members are indices into PLANAR. Results may be smaller than the inputs, of side `source`."""

    smoothing: Tensor
    places: Tensor

    def __init__(self, side: int, source: int | None = None) -> None:
        # Everything is in pixels of the result, from its middle. Fine pixels are half as wide.
        source = source or side
        given = (np.arange(source) + 0.5) * side / source - side / 2
        fine = (np.arange(2 * side) + 1 - _BETWEEN) / 2 - side / 2
        beyond = np.concatenate([given - side, given, given + side])
        weights = np.exp(-np.square(fine[:, None] - beyond) / (2 * _BLUR**2))
        smoothing = (weights / weights.sum(axis=1, keepdims=True))[:, source : 2 * source]
        smoothing[smoothing < 1e-6] = 0  # denormal numbers are very slow

        steps = np.arange(side) + 0.5 - side / 2
        centres = np.stack(np.meshgrid(steps, steps), axis=-1)
        # With y down, the matrix of a turn takes each pixel to where it came from.
        places = centres @ PLANAR.rotations[:, None, :2, :2].swapaxes(-1, -2)
        places = (places - fine.mean()) / (side / 2)
        super().__init__(
            STEPS, smoothing=torch.tensor(smoothing).float(), places=torch.tensor(places).float()
        )

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        fine = self._fine(inputs)[:, None]
        return functional.grid_sample(fine, self.places[members], align_corners=False)[:, 0]

    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return self._correlations(self._first_quarter(inputs), targets).argmax(dim=1)

    def orbit(self, inputs: Tensor, members: Tensor | None = None) -> Tensor:
        places = self.places if members is None else self.places[members]
        # As channels, the inputs share the work of finding each sample's pixels.
        turned = functional.grid_sample(
            self._fine(inputs)[None], places.flatten(0, 1)[None], align_corners=False
        )
        return turned.view(len(inputs), *places.shape[:3])

    def squared_errors(self, inputs: Tensor, targets: Tensor) -> Tensor:
        turned = self._first_quarter(inputs)
        norms = turned.square().sum(dim=2).repeat(1, 4) + targets.square().sum(dim=(1, 2))[:, None]
        return (norms - 2 * self._correlations(turned, targets)).clamp(min=0) / turned.shape[2]

    def _fine(self, inputs: Tensor) -> Tensor:
        source = self.smoothing.shape[1]
        return self.smoothing @ check_size(inputs, source, source) @ self.smoothing.T

    def _first_quarter(self, inputs: Tensor) -> Tensor:
        return self.orbit(inputs, self.members[:_QUARTER]).flatten(2)

    @staticmethod
    def _correlations(first_quarter: Tensor, targets: Tensor) -> Tensor:
        """(B, 36). For the other three quarters, the target is turned back instead."""
        back = torch.stack([targets.rot90(-quarter, (1, 2)) for quarter in range(4)], dim=1)
        return (back.flatten(2) @ first_quarter.mT).flatten(1)
