"""Thin-plate warps, acting on batches of pictures: a continuous family."""

import numpy as np
import torch
from torch import Tensor, nn

from qae_studio.transforms.family import check_size
from qae_studio.transforms.splines_basis import ThinPlateBasis, pixel_centres
from qae_studio.transforms.splines_fit import (
    Lattice,
    Problem,
    fixed_descent,
    gauss_newton,
    gradient_descent,
    guard_side,
)
from qae_studio.transforms.splines_masks import COMMON_BOX
from qae_studio.transforms.splines_settings import WarpSettings

_SMALLEST_SIDE = 16
_RANDOM_REACH = 2.5  # times the spread: no random warp moves any pixel farther
_RANDOM_STRAIN = 0.45  # below a half, the determinant is sure to be positive


class SplineWarps(nn.Module):
    """Members are coefficients (2, K). A warped picture shows at p what was at warp(p)."""

    price: Tensor

    def __init__(self, side: int, settings: WarpSettings) -> None:
        super().__init__()
        self.side, self.settings = side, settings
        self.basis = ThinPlateBasis(settings.lattice)
        sides = sorted({max(side // shrink, min(side, _SMALLEST_SIDE)) for shrink in (4, 2, 1)})
        self._lattices = [Lattice(self.basis, each) for each in sides]
        self._modules_to_move = nn.ModuleList(self._lattices)
        self._guard = self._lattices[sides.index(guard_side(side))]

        motion = _mean_square(self.basis, pixel_centres(_SMALLEST_SIDE))
        edges = np.stack([_mean_square(self.basis, _box_edges(axis)) for axis in range(2)])
        price = settings.bending * self.basis.bending + settings.anchoring * motion
        price = price + settings.pinning * edges
        self.register_buffer("price", torch.tensor(price).float(), persistent=False)
        # Random warps are mostly cheap ones: the very changes that the code should not hold.
        covariance = np.linalg.inv(price + 1e-4 * motion)
        covariance *= (settings.spread / 32) ** 2 / (covariance * motion).sum()
        self._draws = np.linalg.cholesky(covariance + 1e-15 * np.eye(len(motion)))

    def identity(self, count: int) -> Tensor:
        return self.price.new_zeros(count, 2, len(self.basis))

    def transform(self, inputs: Tensor, members: Tensor) -> Tensor:
        check_size(inputs, self.side, self.side)
        return self._lattices[-1].look_up(inputs[:, None], members).view(inputs.shape)

    def sample(self, count: int, random: np.random.Generator) -> Tensor:
        draws = self._draws @ random.normal(size=(count, 2, len(self.basis), 1))
        members = self.price.new_tensor(draws[..., 0])
        reach = (members @ self._guard.values).abs().amax(dim=(1, 2))
        strain = self._guard.strains(members).abs().amax(dim=(1, 2))
        limit = max(_RANDOM_REACH * self.settings.spread / 32, 1e-9)
        excess = torch.maximum(reach / limit, strain / _RANDOM_STRAIN).clamp(min=1)
        return members / excess[:, None, None]

    @torch.no_grad()
    def closest(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Coarse to fine. No gradient flows through it: at a minimum, none is needed."""
        check_size(inputs, self.side, self.side)
        settings = self.settings
        members = self.identity(len(inputs))
        for level, iterations in enumerate(_shares(settings.iterations, len(self._lattices))):
            problem = self.problem(inputs, targets, level)
            if settings.solver == "gauss-newton":
                members = gauss_newton(problem, members, iterations, settings.conjugate_steps)
            else:
                descent = fixed_descent if settings.solver == "fixed-descent" else gradient_descent
                members = descent(problem, members, iterations)
        return members

    def problem(self, inputs: Tensor, targets: Tensor, level: int = -1) -> Problem:
        return Problem(inputs, targets, self._lattices[level], self._guard, self.price)


def _mean_square(basis: ThinPlateBasis, points: np.ndarray) -> np.ndarray:
    """The quadratic form of the mean squared displacement of some points."""
    values = basis.values(points)
    return values.T @ values / len(values)


def _box_edges(axis: int) -> np.ndarray:
    """Points along the two edges of the common box that face along an axis."""
    points = np.array([(end, along) for end in (-1, 1) for along in np.linspace(-1, 1, 9)])
    return (points[:, ::-1] if axis else points) * COMMON_BOX


def _shares(iterations: int, levels: int) -> list[int]:
    """The full-size level costs the most, and has the least left to do."""
    if levels == 1:
        return [iterations]
    last = max(1, iterations // 6)
    return [*(len(part) for part in np.array_split(range(iterations - last), levels - 1)), last]
