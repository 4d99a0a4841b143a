"""The search for the warp that lays each picture on its target, for a whole batch at once.

A sound warp neither folds nor pushes the shape out of the frame. Near each such limit the cost has
a penalty, so a solver slides along the limit: one that only refused steps would stall there.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.transforms.splines_basis import ThinPlateBasis, pixel_centres

_MOST_STRAIN = 1.5  # past this, a warp could fold between the pixels at which it is checked
_LEAST_AREA = 0.2  # a warp that squeezes any spot to less is close to folding
_LEAST_KEPT = 0.97  # of the shape, in the frame: pushing it out would make any error small
_SAFE = (1.1, 0.4, 0.995)  # the same three, where their penalties start
_PENALTY = 0.05  # at a limit, as a share of the error with no warp: that is how hard a fit pulls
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
    risks: Tensor  # (B, 3): the penalties' residuals, from 0 where it is safe to 1 at the limit
    risk_slopes: Tensor  # (B, 3, 2 K)


class Problem:
    """Least mean squared error plus the warp's price and penalties, on one lattice."""

    def __init__(
        self, pictures: Tensor, targets: Tensor, lattice: Lattice, guard: Lattice, price: Tensor
    ) -> None:
        self._lattice, self._guard, self._price = lattice, guard, price
        self._layers = _with_slopes(_shrunk(pictures[:, None], lattice.side))
        self._targets = _shrunk(targets[:, None], lattice.side).flatten(2)
        unwarped = self._layers[:, :1].flatten(2) - self._targets
        self._penalty = _PENALTY * unwarped.square().mean(dim=2, keepdim=True)  # (B, 1, 1)
        shapes = _shrunk((pictures[:, None] - 0.5).relu(), guard.side)
        self._shapes = _with_slopes(shapes / (shapes.sum(dim=(2, 3), keepdim=True) + 1e-12))
        self._whole = self._shapes[:, 0].sum(dim=(1, 2))

    def standing(self, members: Tensor) -> Standing:
        warped, slopes = self._lattice.look_up(self._layers, members).split([1, 2], dim=1)
        residuals = warped - self._targets
        price = (self._priced(members) * members).sum(dim=(1, 2))
        risks, risk_slopes = self._risks(members)
        penalty = self._penalty[:, 0, 0] * risks.square().sum(dim=1)
        cost = residuals.square().mean(dim=(1, 2)) + price + penalty
        return Standing(members, cost, residuals, slopes, risks, risk_slopes)

    def jacobian(self, at: Standing) -> Tensor:
        """(B, N, 2, K). A warp is linear in its coefficients: picture slope times basis."""
        return at.slopes.mT[..., None] * self._lattice.values.T[:, None]

    def gradient(self, at: Standing) -> Tensor:
        """(B, 2, K): half that of the cost."""
        pulls = (at.residuals * at.slopes) @ self._lattice.values.T
        pushes = self._penalty * (at.risks[:, None] @ at.risk_slopes).view_as(pulls)
        return pulls / at.residuals.shape[2] + self._priced(at.members) + pushes

    def normal_matrix(self, at: Standing) -> Tensor:
        """(B, 2 K, 2 K): JᵀJ and the price, as one matrix product that never builds J."""
        size = self._price.shape[1]
        x, y = at.slopes.unbind(dim=1)
        weights = torch.stack([x * x, x * y, y * y], dim=1) / x.shape[1]
        xx, xy, yy = (weights @ self._lattice.products).view(-1, 3, size, size).unbind(dim=1)
        rows = [xx + self._price[0], xy], [xy, yy + self._price[1]]
        matrix = torch.cat([torch.cat(row, dim=2) for row in rows], dim=1)
        return matrix.baddbmm(at.risk_slopes.mT, self._penalty * at.risk_slopes)

    def advance(self, at: Standing, step: Tensor, blind: bool = False) -> tuple[Standing, Tensor]:
        """Takes the steps that keep the warp sound and, unless `blind`, lower the cost."""
        tried = self.standing(at.members + step)
        taken = (tried.risks.amax(dim=1) < 1) & ((tried.cost < at.cost) | blind)
        merged = (
            new.where(taken.view(-1, *[1] * (new.dim() - 1)), old)
            for new, old in zip(tried, at, strict=True)
        )
        return Standing(*merged), taken

    def _priced(self, members: Tensor) -> Tensor:
        return (members.transpose(0, 1) @ self._price).transpose(0, 1)

    def _risks(self, members: Tensor) -> tuple[Tensor, Tensor]:
        """Of too much strain, of a fold, and of a lost shape; and their gradients."""
        guard, strains = self._guard, self._guard.strains(members)
        xx, xy, yx, yy = strains.unbind(dim=1)
        areas = (1 + xx) * (1 + yy) - xy * yx
        cofactors = torch.stack([1 + yy, -yx, -xy, 1 + xx], dim=1)  # of areas, by strains
        # By a change of variables, this is how much of the shape the warped frame still covers.
        shape, shape_slopes = guard.look_up(self._shapes, members).split([1, 2], dim=1)
        kept = (shape[:, 0] * areas).sum(dim=1) + 1 - self._whole

        strained = ((strains.abs() - _SAFE[0]) / (_MOST_STRAIN - _SAFE[0])).relu()
        squeezed = ((_SAFE[1] - areas[:, None]) / (_SAFE[1] - _LEAST_AREA)).relu()
        lost = ((_SAFE[2] - kept) / (_SAFE[2] - _LEAST_KEPT)).relu()
        (strain, by_strained), (fold, by_squeezed) = (
            _soft_maximum(strained),
            _soft_maximum(squeezed),
        )
        by_kept = (lost > 0)[:, None, None] / (_LEAST_KEPT - _SAFE[2])
        by_strains = [
            by_strained * strains.sign() / (_MOST_STRAIN - _SAFE[0]),
            by_squeezed * cofactors / (_LEAST_AREA - _SAFE[1]),
            by_kept * shape * cofactors,
        ]
        slopes = torch.stack(by_strains, dim=1).view(len(members), 3, 2, -1) @ guard.slopes.T
        slopes[:, 2] += (by_kept * shape_slopes * areas[:, None]) @ guard.values.T
        return torch.stack([strain, fold, lost], dim=1), slopes.flatten(2)


def _soft_maximum(values: Tensor) -> tuple[Tensor, Tensor]:
    """The 4-norm of each row of (B, C, N), which is at least its maximum; and its gradient."""
    squares = values.square()
    norms = squares.square().sum(dim=(1, 2)).sqrt().sqrt()
    return norms, squares * values / (norms**3 + 1e-12)[:, None, None]


def _with_slopes(pictures: Tensor) -> Tensor:
    """(B, 1, S, S) to (B, 3, S, S), with the derivatives along x and y."""
    down, across = torch.gradient(pictures, spacing=2 / pictures.shape[-1], dim=(2, 3))
    return torch.cat([pictures, across, down], dim=1)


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


def fixed_descent(problem: Problem, start: Tensor, iterations: int) -> Tensor:
    """The paper's basic gradient descent, at the textbook's fixed rate: one over the curvature.

    It never looks at the cost. Only a step that would pass a limit halves the rate.
    """
    at = problem.standing(start)
    rates = 1 / (problem.normal_matrix(at).norm(dim=(1, 2)) + 1e-12)
    for _ in range(iterations):
        at, taken = problem.advance(at, -rates[:, None, None] * problem.gradient(at), blind=True)
        rates = rates.where(taken, rates / 2)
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
