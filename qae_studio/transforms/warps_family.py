"""The warps of `warps.py`, acting on batches of grids: a continuous family."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.transforms.warps import along_axis, mirrored_waves, wave_prices, waves

_COARSE = 16  # cells a side at which flows are followed, and at which a search begins
_SQUARINGS = 4
_CONJUGATE_STEPS = 8
_DAMPING = 0.05


class VolumeWarps(nn.Module):
    """Members are a Warp's velocities (K, K, K, 3). A warped grid shows at p what was at warp(p).

    Grids (B, S, S, S) fill the unit cube, and are best smooth, as exp(-distance) is.
    """

    prices: Tensor
    cosines: Tensor
    free: Tensor

    def __init__(
        self,
        side: int = 8,
        mirrored: bool = False,
        stiffness: float = 2e-3,
        spread: float = 0.03,
        iterations: tuple[int, int] = (4, 1),
    ) -> None:
        """`spread` is how far a random warp moves a point; `iterations` are coarse, then full."""
        super().__init__()
        self.side, self.spread, self.iterations = side, spread, iterations
        tables = {
            "prices": stiffness * wave_prices(side),
            "cosines": waves(side),
            "free": mirrored_waves(side) | (not mirrored),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table).float(), persistent=False)

    def identity(self, count: int) -> Tensor:
        return self.prices.new_zeros(count, *self.prices.shape)

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        return _looked_up(inputs[:, None], self._moves(members, inputs.shape[1]))[:, 0]

    def views(self, inputs: Tensor, members: Tensor) -> Tensor:
        """(G, B, S, S, S): each input under each member, whose flow is followed only once."""
        moves = self._moves(members, inputs.shape[1])
        return _looked_up(inputs.expand(len(members), *inputs.shape), moves)

    def sample(self, count: int, random: np.random.Generator) -> Tensor:
        """Mostly cheap ones: the very changes that the code should not hold."""
        amounts = self.prices.new_tensor(random.normal(size=(count, *self.prices.shape)))
        members = self._members((amounts * self.free / self.prices).movedim(-1, 1))
        sizes = members.square().sum(dim=-1, keepdim=True).mean(dim=(1, 2, 3), keepdim=True)
        return members * self.spread / sizes.sqrt()

    @torch.no_grad()
    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """By Gauss-Newton on the squared error plus the warp's price, coarse to fine."""
        amounts = self.identity(len(inputs)).movedim(-1, 1)
        sides = min(_COARSE, inputs.shape[1]), inputs.shape[1]
        for side, iterations in zip(sides, self.iterations, strict=True):
            ours, theirs = (
                functional.interpolate(grids[:, None], side, mode="area")[:, 0]
                for grids in (inputs, targets)
            )
            for _ in range(iterations):
                warped = self.transform(ours, self._members(amounts))
                amounts = amounts + self._step(warped, theirs, amounts)
        return self._members(amounts)

    def _step(self, warped: Tensor, targets: Tensor, amounts: Tensor) -> Tensor:
        """Solves the damped normal equations by conjugate gradients, without building them."""
        side = warped.shape[1]
        # The mean of both pictures' slopes foresees a long step better than either's.
        slopes = torch.stack(torch.gradient(side * (warped + targets) / 2, dim=(1, 2, 3)), dim=1)
        basis = self._splines(side) @ self.cosines.T
        prices, free = self.prices.movedim(-1, 0), self.free.movedim(-1, 0)
        typical = slopes.square().mean(dim=(1, 2, 3, 4), keepdim=True) / self.side**3

        def gathered(errors: Tensor) -> Tensor:
            return _along_axes(basis.T, slopes * errors[:, None]) * free / side**3

        def dot(a: Tensor, b: Tensor) -> Tensor:
            return (a * b).sum(dim=(1, 2, 3, 4), keepdim=True)

        left = gathered(targets - warped) - prices * amounts
        step, way, before = torch.zeros_like(left), torch.zeros_like(left), torch.ones_like(typical)
        for _ in range(_CONJUGATE_STEPS):
            scaled = left / (prices + typical)
            size = dot(left, scaled)
            way, before = scaled + size / before * way, size.clamp(min=1e-30)
            pushed = gathered((slopes * _along_axes(basis, way)).sum(dim=1))
            pushed += (prices + _DAMPING * typical) * way
            length = size / dot(way, pushed).clamp(min=1e-30)
            step, left = step + length * way, left - length * pushed
        return step

    def _moves(self, members: Tensor, side: int) -> Tensor:
        moves = _along_axes(self._splines(_COARSE), members.movedim(-1, 1)) / 2**_SQUARINGS
        for _ in range(_SQUARINGS):
            moves = moves + _looked_up(moves, moves)
        return functional.interpolate(moves, side, mode="trilinear")

    def _members(self, amounts: Tensor) -> Tensor:
        return _along_axes(self.cosines.T, amounts).movedim(1, -1)

    def _splines(self, cells: int) -> Tensor:
        """(S, K): each control's weight at each cell along an axis."""
        first, weights = along_axis((np.arange(cells) + 0.5) / cells - 0.5, self.side)
        table = np.zeros((cells, self.side), np.float32)
        np.put_along_axis(table, first[:, None] + np.arange(3), weights, axis=1)
        return self.prices.new_tensor(table)


def _along_axes(matrix: Tensor, grids: Tensor) -> Tensor:
    """A matrix applied along each of the last three axes."""
    planes = matrix @ (grids @ matrix.T)
    return (matrix @ planes.flatten(-2)).unflatten(-1, planes.shape[-2:])


def _looked_up(grids: Tensor, moves: Tensor) -> Tensor:
    """Grids (B, C, S, S, S), where `moves` (B, 3, S, S, S) take the centres of their cells."""
    side = moves.shape[-1]
    steps = (torch.arange(side, device=moves.device) + 0.5) / side - 0.5
    places = 2 * (moves + torch.stack(torch.meshgrid(steps, steps, steps, indexing="ij")))
    return functional.grid_sample(
        grids, places.flip(1).movedim(1, -1), padding_mode="border", align_corners=False
    )
