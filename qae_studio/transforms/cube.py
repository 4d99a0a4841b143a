"""The 24 cube rotations, acting on batches of grids."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.cube import PRODUCT, ROTATIONS, rotate_grid
from qae_studio.transforms.family import FiniteFamily, Group, check_size

ORDER = 24
CUBE = Group(ROTATIONS, PRODUCT)


@cache
def cell_sources(side: int) -> np.ndarray:
    """(24, side³): under each rotation, the flat index that each cell's value comes from."""
    cells = np.arange(side**3).reshape(side, side, side)
    return np.stack([rotate_grid(cells, rotation).ravel() for rotation in range(ORDER)])


class CubeRotations(FiniteFamily):
    """Members are indices into `geometry.cube.ROTATIONS`."""

    sources: Tensor
    orbits: Tensor
    orbit_weights: Tensor
    pairs: Tensor

    def __init__(self, side: int) -> None:
        sources = cell_sources(side)
        orbits = sources[:, sources.min(axis=0) == np.arange(side**3)]
        # A cell on a diagonal stands several times in its own orbit.
        weights = 1 / (orbits == orbits[0]).sum(axis=0)
        super().__init__(
            ORDER,
            sources=torch.tensor(sources),
            orbits=torch.tensor(orbits.ravel()),
            orbit_weights=torch.tensor(weights, dtype=torch.float32),
            pairs=torch.tensor(PRODUCT.T * ORDER + np.arange(ORDER)),
        )
        self.side = side

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        sources = self.sources.index_select(0, members)
        return self._cells(inputs).gather(1, sources).view(inputs.shape)

    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return self.correlations(inputs, targets).argmax(dim=1)

    def orbit(self, inputs: Tensor, members: Tensor | None = None) -> Tensor:
        sources = self.sources if members is None else self.sources[members]
        return self._cells(inputs)[:, sources].view(len(inputs), -1, *inputs.shape[1:])

    def correlations(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """(B, 24): each rotation of an input, dotted with its target.

        A rotation only shuffles the cells within their orbits, so one 24×24 product of the cells
        sorted by orbit holds all 24 answers, and no grid is ever rotated.
        """
        order = self.orbits.expand(len(inputs), -1)
        left, right = (
            self._cells(grids).gather(1, order).view(len(inputs), ORDER, -1)
            for grids in (inputs, targets)
        )
        products = (left * self.orbit_weights) @ right.transpose(1, 2)
        return products.flatten(1)[:, self.pairs].sum(dim=2)

    def squared_errors(self, inputs: Tensor, targets: Tensor) -> Tensor:
        norms = (inputs.square() + targets.square()).flatten(1).sum(dim=1, keepdim=True)
        return (norms - 2 * self.correlations(inputs, targets)).clamp(min=0) / inputs[0].numel()

    def _cells(self, grids: Tensor) -> Tensor:
        return check_size(grids, self.side, self.side, self.side).flatten(1)
