"""The 24 cube rotations, acting on batches of grids."""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from qae_studio.geometry.cube import PRODUCT, ROTATIONS, rotate_grid
from qae_studio.transforms.family import Group

ORDER = 24
CUBE = Group(ROTATIONS, PRODUCT)


@cache
def cell_sources(side: int) -> np.ndarray:
    """(24, side³): under each rotation, the flat index that each cell's value comes from."""
    cells = np.arange(side**3).reshape(side, side, side)
    return np.stack([rotate_grid(cells, rotation).ravel() for rotation in range(ORDER)])


class CubeRotations(nn.Module):
    """Members are indices into `geometry.cube.ROTATIONS`. A module, so its tables follow `.to`."""

    sources: Tensor
    orbits: Tensor
    orbit_weights: Tensor
    pairs: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        sources = cell_sources(side)
        orbits = sources[:, sources.min(axis=0) == np.arange(side**3)]
        # A cell on a diagonal stands several times in its own orbit.
        weights = 1 / (orbits == orbits[0]).sum(axis=0)
        tables = {
            "sources": torch.tensor(sources),
            "orbits": torch.tensor(orbits.ravel()),
            "orbit_weights": torch.tensor(weights, dtype=torch.float32),
            "pairs": torch.tensor(PRODUCT.T * ORDER + np.arange(ORDER)),
        }
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    def identity(self, count: int) -> Tensor:
        return self.sources.new_zeros(count)

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        return inputs.flatten(1).gather(1, self.sources.index_select(0, members)).view(inputs.shape)

    def sample(self, count: int, random: np.random.Generator) -> Tensor:
        return torch.tensor(random.permutation(ORDER)[:count], device=self.sources.device)

    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return self.correlations(inputs, targets).argmax(dim=1)

    def orbit(self, inputs: Tensor) -> Tensor:
        """(B, 24, X, Y, Z): every rotation of every input."""
        return inputs.flatten(1)[:, self.sources].view(len(inputs), ORDER, *inputs.shape[1:])

    def correlations(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """(B, 24): each rotation of an input, dotted with its target.

        A rotation only shuffles the cells within their orbits, so one 24×24 product of the cells
        sorted by orbit holds all 24 answers, and no grid is ever rotated.
        """
        order = self.orbits.expand(len(inputs), -1)
        left, right = (
            grids.flatten(1).gather(1, order).view(len(inputs), ORDER, -1)
            for grids in (inputs, targets)
        )
        products = (left * self.orbit_weights) @ right.transpose(1, 2)
        return products.flatten(1)[:, self.pairs].sum(dim=2)

    def squared_errors(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """(B, 24): the mean squared difference between each rotation and the target."""
        norms = (inputs.square() + targets.square()).flatten(1).sum(dim=1, keepdim=True)
        return (norms - 2 * self.correlations(inputs, targets)).clamp(min=0) / inputs[0].numel()
