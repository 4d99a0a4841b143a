"""The search for the warp that lays each picture on its target, for a whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.transforms.splines_basis import ThinPlateBasis, pixel_centres

_MOST_STRAIN = 1.2  # past this, a warp could fold between the pixels at which it is checked
_LEAST_AREA = 0.2  # a warp that squeezes any spot to less is close to folding, and is refused
_LEAST_KEPT = 0.97  # of the shape, in the frame: pushing it out would make any error small
_GUARD_SIDE = 32


class Lattice(nn.Module):
    """A basis at the pixel centres of one size of picture."""

    points: Tensor  # (2, N)
    values: Tensor  # (K, N)
    products: Tensor  # (N, K²)
    slopes: Tensor  # (K, 2 N)

    def __init__(self, basis: ThinPlateBasis, side: int) -> None:
        super().__init__()
        self.side = side
        points = pixel_centres(side)
        values = basis.values(points)
        tables = {
            "points": points.T,
            "values": values.T,
            "products": (values[:, :, None] * values[:, None]).reshape(len(points), -1),
            "slopes": basis.slopes(points).T.reshape(len(basis), -1),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table).float().contiguous(), persistent=False)

    def look_up(self, pictures: Tensor, members: Tensor) -> Tensor:
        """(B, C, S, S) to (B, C, N): the pictures where the warps take the pixel centres."""
        places = (self.points + members @ self.values).mT[:, None]
        return functional.grid_sample(pictures, places, align_corners=False)[:, :, 0]

    def strains(self, members: Tensor) -> Tensor:
        """(B, 4, N): the derivatives of the x and the y displacement, along x and along y."""
        return (members @ self.slopes).view(len(members), 4, -1)


class Standing(NamedTuple):
    """How well some warps do."""

    members: Tensor  # (B, 2, K)
    cost: Tensor  # (B,)
    residuals: Tensor  # (B, 1, N)
    slopes: Tensor  # (B, 2, N) of the warped picture, by displacement along x and y


class Problem:
    """Least mean squared error plus the warp's price, on pictures shrunk to one lattice."""

    def __init__(
        self, pictures: Tensor, targets: Tensor, lattice: Lattice, guard: Lattice, price: Tensor
    ) -> None:
        self._lattice, self._guard, self._price = lattice, guard, price
        small = _shrunk(pictures[:, None], lattice.side)
        down, across = torch.gradient(small, spacing=2 / lattice.side, dim=(2, 3))
        self._layers = torch.cat([small, across, down], dim=1)
        self._targets = _shrunk(targets[:, None], lattice.side).flatten(2)
        self._shapes = _shrunk((pictures[:, None] - 0.5).relu(), guard.side)

    def standing(self, members: Tensor) -> Standing:
        warped, slopes = self._lattice.look_up(self._layers, members).split([1, 2], dim=1)
        residuals = warped - self._targets
        price = (self._priced(members) * members).sum(dim=(1, 2))
        return Standing(members, residuals.square().mean(dim=(1, 2)) + price, residuals, slopes)

    def jacobian(self, at: Standing) -> Tensor:
        """(B, N, 2, K). A warp is linear in its coefficients: picture slope times basis."""
        return at.slopes.mT[..., None] * self._lattice.values.T[:, None]

    def gradient(self, at: Standing) -> Tensor:
        """(B, 2, K): half that of the cost."""
        pulls = (at.residuals * at.slopes) @ self._lattice.values.T
        return pulls / at.residuals.shape[2] + self._priced(at.members)

    def normal_matrix(self, at: Standing) -> Tensor:
        """(B, 2 K, 2 K): JᵀJ and the price, as one matrix product that never builds J."""
        size = self._price.shape[1]
        x, y = at.slopes.unbind(dim=1)
        weights = torch.stack([x * x, x * y, y * y], dim=1) / x.shape[1]
        xx, xy, yy = (weights @ self._lattice.products).view(-1, 3, size, size).unbind(dim=1)
        rows = [xx + self._price[0], xy], [xy, yy + self._price[1]]
        return torch.cat([torch.cat(row, dim=2) for row in rows], dim=1)

    def advance(self, at: Standing, step: Tensor) -> tuple[Standing, Tensor]:
        """Takes the steps that lower the cost and keep the warp sound, and says which."""
        tried = self.standing(at.members + step)
        taken = (tried.cost < at.cost) & self._sound(tried.members)
        merged = (
            new.where(taken.view(-1, *[1] * (new.dim() - 1)), old)
            for new, old in zip(tried, at, strict=True)
        )
        return Standing(*merged), taken

    def _priced(self, members: Tensor) -> Tensor:
        return (members.transpose(0, 1) @ self._price).transpose(0, 1)

    def _sound(self, members: Tensor) -> Tensor:
        strains = self._guard.strains(members)
        xx, xy, yx, yy = strains.unbind(dim=1)
        areas = (1 + xx) * (1 + yy) - xy * yx
        unfolded = (areas.amin(dim=1) > _LEAST_AREA) & (
            strains.abs().amax(dim=(1, 2)) < _MOST_STRAIN
        )
        # By a change of variables, this is how much of the shape the warped frame still covers.
        kept = (self._guard.look_up(self._shapes, members)[:, 0] * areas).sum(dim=1)
        whole = self._shapes.sum(dim=(1, 2, 3))
        return unfolded & (kept >= _LEAST_KEPT * whole)


def guard_side(side: int) -> int:
    return min(side, _GUARD_SIDE)


def gauss_newton(problem: Problem, start: Tensor, iterations: int, conjugate_steps: int) -> Tensor:
    """Damped as Levenberg did: a refused step makes the next one shorter."""
    at = problem.standing(start)
    damping = torch.full_like(at.cost, 0.03)
    for _ in range(iterations):
        matrix = problem.normal_matrix(at)
        diagonal = matrix.diagonal(dim1=1, dim2=2)
        diagonal += damping[:, None] * diagonal.mean(dim=1, keepdim=True) + 1e-12
        step = conjugate_gradients(matrix, -problem.gradient(at).flatten(1), conjugate_steps)
        at, taken = problem.advance(at, step.view_as(start))
        damping = damping * torch.where(taken, 0.3, 10.0)
    return at.members


def gradient_descent(problem: Problem, start: Tensor, iterations: int) -> Tensor:
    """Each warp has its own rate, which grows until a step is refused."""
    at = problem.standing(start)
    rates = 1 / (problem.normal_matrix(at).diagonal(dim1=1, dim2=2).sum(dim=1) + 1e-12)
    for _ in range(iterations):
        at, taken = problem.advance(at, -rates[:, None, None] * problem.gradient(at))
        rates = rates * torch.where(taken, 1.5, 0.3)
    return at.members


def conjugate_gradients(matrices: Tensor, right: Tensor, steps: int) -> Tensor:
    """Solves (B, M, M) x = (B, M) for positive definite matrices, scaled by their diagonals."""
    scales = matrices.diagonal(dim1=1, dim2=2).rsqrt()[:, None]
    matrices = matrices * scales * scales.mT
    residual = right[:, None] * scales
    solution, direction = torch.zeros_like(residual), residual
    size = residual @ residual.mT
    for _ in range(steps):
        product = direction @ matrices
        length = size / (product @ direction.mT).clamp(min=1e-30)
        solution = solution.addcmul(length, direction)
        residual = residual.addcmul(length, product, value=-1)
        previous, size = size, residual @ residual.mT
        direction = residual.addcmul(size / previous.clamp(min=1e-30), direction)
    return (solution * scales)[:, 0]


def _shrunk(pictures: Tensor, side: int) -> Tensor:
    return functional.avg_pool2d(pictures, pictures.shape[-1] // side)
