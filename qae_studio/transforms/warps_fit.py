"""The warp that lays one surface on another, by Gauss-Newton on their distance fields.

A surface is a set of samples, each with traits that say what the shape is like round it. Its field
is a soft minimum of the squared distance to them, in place and in traits, so that the top of a seat
is drawn to a top and a foot to a foot. Both surfaces flow to meet halfway: swapping them gives the
inverse warp.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from qae_studio.transforms.warps import (
    Warp,
    basis,
    identity,
    mirrored_waves,
    wave_prices,
    waves,
)


class Samples(NamedTuple):
    """In an order such that any first few are spread over the whole surface."""

    points: np.ndarray  # (N, 3), in the unit cube
    traits: np.ndarray  # (N, T), scaled so that a difference of 1 matters
    symmetric: bool = False  # its left side mirrors its right

    def first(self, count: int) -> "Samples":
        return Samples(self.points[:count], self.traits[:count], self.symmetric)

    def at(self, points: np.ndarray) -> "Samples":
        return self._replace(points=points)


class Level(NamedTuple):
    width: float  # over which the minimum is soft
    samples: int
    stiffness: float
    iterations: int


@dataclass(frozen=True)
class Schedule:
    levels: tuple[Level, ...] = (
        Level(0.16, 500, 0.02, 3),
        Level(0.10, 700, 0.012, 3),
        Level(0.06, 1000, 0.007, 3),
        Level(0.04, 1400, 0.0045, 3),
    )
    side: int = 12  # control points along each axis
    lonely: float = 0.03  # a sample with fewer partners than this is a part that the other lacks


MATCHING = Schedule()

_CONJUGATE_STEPS = 10
_SLIDE = 2.5


def fit_warp(
    source: Samples, target: Samples, schedule: Schedule = MATCHING, start: Warp | None = None
) -> Warp:
    """Coarse to fine. Between two symmetric surfaces, the warp is symmetric."""
    warp = start or identity(schedule.side)
    free = mirrored_waves(schedule.side) | (not (source.symmetric and target.symmetric))
    for width, count, stiffness, iterations in schedule.levels:
        ours, theirs = source.first(count), target.first(count)
        for _ in range(iterations):
            here, there = _halfway(warp, ours.points, 1), _halfway(warp, theirs.points, -1)
            near = affinities(ours.at(here), theirs.at(there), width)
            pulls, curvatures = _pulls(near, here, there, width, schedule.lonely)
            pushes, others = _pulls(near.T, there, here, width, schedule.lonely)
            warp = _step(
                warp,
                np.vstack([here, there]),
                np.vstack([pulls, -pushes]),
                np.vstack([curvatures, others]),
                stiffness * wave_prices(schedule.side),
                free,
            )
    return warp


def affinities(ours: Samples, theirs: Samples, width: float) -> np.ndarray:
    """(N, M): exp(-d²/2), where d is the distance in `width`s and in traits."""
    a, b = (np.hstack([s.points / width, s.traits], dtype=np.float32) for s in (ours, theirs))
    a = np.column_stack([a, -np.square(a).sum(axis=1) / 2, np.ones_like(a[:, 0])])
    b = np.column_stack([b, np.ones_like(b[:, 0]), -np.square(b).sum(axis=1) / 2])
    exponents = a @ b.T
    return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)  # no denormals


def _halfway(warp: Warp, points: np.ndarray, sign: int) -> np.ndarray:
    """Two midpoint steps: close enough to search with."""
    for _ in range(2):
        points = points + sign / 4 * warp.velocity(points + sign / 8 * warp.velocity(points))
    return points


def _pulls(
    near: np.ndarray, here: np.ndarray, there: np.ndarray, width: float, lonely: float
) -> tuple[np.ndarray, np.ndarray]:
    """The downhill slope (N, 3) and the curvature (N, 3, 3) of the other's field at each sample."""
    squares = (there[:, :, None] * there[:, None]).reshape(-1, 9)
    terms = np.column_stack([np.ones(len(there)), there, squares])
    sums = near @ terms.astype(np.float32)
    mass = sums[:, :1]
    means = sums[:, 1:4] / mass
    spread = (sums[:, 4:] / mass).reshape(-1, 3, 3) - means[:, :, None] * means[:, None]
    # The field is flat along the ways that the partners spread: a sample slides on a face or a leg.
    curvatures = np.linalg.inv(np.eye(3, dtype=np.float32) + _SLIDE / width**2 * spread)
    weights = mass / (mass + lonely * len(there) * width**2) / (2 * len(here))
    return weights * (means - here), weights[:, :, None] * curvatures


def _step(
    warp: Warp,
    points: np.ndarray,
    pulls: np.ndarray,
    curvatures: np.ndarray,
    prices: np.ndarray,
    free: np.ndarray,
) -> Warp:
    """Solves the normal equations, among the `free` waves, by conjugate gradients."""
    shape, side = warp.velocities.shape, len(warp.velocities)
    jacobian, cosines = basis(points, side), waves(side)
    transposed = jacobian.T

    def gathered(forces: np.ndarray) -> np.ndarray:
        return _along_axes(cosines, transposed @ forces.astype(np.float32)) * free

    def normal(amounts: np.ndarray) -> np.ndarray:
        moves = jacobian @ _along_axes(cosines.T, amounts).reshape(-1, 3)
        forces = np.einsum("nij,nj->ni", curvatures, moves)
        return gathered(forces).ravel() + prices.ravel() * amounts

    amounts = _along_axes(cosines, warp.velocities) * free
    scales = 1 / (prices.ravel() + 0.3 / side**3)
    square = (amounts.size,) * 2
    step, _ = cg(
        LinearOperator(square, normal, dtype=np.float32),
        (gathered(pulls) - prices * amounts).ravel(),
        M=LinearOperator(square, scales.__mul__, dtype=np.float32),
        maxiter=_CONJUGATE_STEPS,
        atol=1e-7,  # rounding errors alone must not move a shape off its own copy
    )
    return Warp(_along_axes(cosines.T, amounts + step.reshape(shape)))


def _along_axes(matrix: np.ndarray, lattice: np.ndarray) -> np.ndarray:
    """(K, K, K, 3): a matrix (K, K) applied along each of the three axes."""
    side = len(matrix)
    for before in (1, side, side**2):
        lattice = matrix @ lattice.reshape(before, side, -1)
    return lattice.reshape(side, side, side, 3)
