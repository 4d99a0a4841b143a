"""Smooth, invertible warps of the unit cube about the origin.

A warp is the flow, for unit time, of a velocity field that is a quadratic B-spline. Its inverse is
the flow of the opposite field, and it cannot fold, whatever its coefficients.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import fft, sparse

REACH = 0.625  # of the lattice, each way from the origin; the field is constant past it

# A Runge-Kutta step changes no distance by more than the share exp(strain) - 1, so below ln 2 it is
# one to one.
_STEP_STRAIN = 0.69
_BENDING = 0.003
_LAYERS = 0.15  # of the price, for sliding whole layers along their axis, as in raising a seat
_CHUNK = 4096
_PIECES = np.array([[0.5, 0.5, 0], [-1, 1, 0], [0.5, -1, 0.5]], np.float32)  # by powers of t


@dataclass(frozen=True, eq=False)
class Warp:
    velocities: np.ndarray  # (K, K, K, 3), at the control points

    def __call__(self, points: np.ndarray, time: float = 1.0) -> np.ndarray:
        """Where points (N, 3) are after `time`: -1 is the inverse, and 0.5 is halfway."""
        steps = int(np.ceil(abs(time) * self._strain / _STEP_STRAIN))
        chunks = np.array_split(points, len(points) // _CHUNK + 1)
        return np.concatenate([self._flow(chunk, time, steps) for chunk in chunks])

    def partway(self, time: float) -> "Warp":
        return Warp(time * self.velocities)

    def velocity(self, points: np.ndarray) -> np.ndarray:
        side, table = len(self.velocities), self.velocities.reshape(-1, 3)
        controls, weights = _support(points, side)
        return (weights[:, None] @ table.take(controls, axis=0))[:, 0]

    def _flow(self, points: np.ndarray, time: float, steps: int) -> np.ndarray:
        for _ in range(steps):
            step = time / steps
            a = self.velocity(points)
            b = self.velocity(points + step / 2 * a)
            c = self.velocity(points + step / 2 * b)
            d = self.velocity(points + step * c)
            points = points + step / 6 * (a + 2 * (b + c) + d)
        return points

    @cached_property
    def _strain(self) -> float:
        """Bounds the field's slope, which is everywhere a blend of the controls' differences."""
        slopes = [np.abs(np.diff(self.velocities, axis=a)).max(axis=(0, 1, 2)) for a in range(3)]
        return float(np.linalg.norm(slopes, 2)) / spacing(len(self.velocities))


def identity(side: int = 3) -> Warp:
    return Warp(np.zeros((side, side, side, 3), np.float32))


def spacing(side: int) -> float:
    """Between the control points, of which there are `side` along each axis."""
    return 2 * REACH / (side - 2)


def along_axis(places: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """For each coordinate, the first of the three controls that bear on it, and their weights."""
    cells = ((places.astype(np.float32) + REACH) / spacing(side)).clip(0, side - 2.0001)
    first = np.floor(cells)
    t = (cells - first).ravel()
    weights = np.stack([np.ones_like(t), t, t * t], axis=1) @ _PIECES
    return first.astype(np.intp), weights.reshape(*places.shape, 3)


def basis(points: np.ndarray, side: int) -> sparse.csr_array:
    """(N, K³): takes the controls' velocities to the points'."""
    controls, weights = _support(points, side)
    starts = np.arange(0, weights.size + 1, weights.shape[1])
    return sparse.csr_array((weights.ravel(), controls.ravel(), starts), (len(points), side**3))


@cache
def waves(side: int) -> np.ndarray:
    """(K, K), orthonormal: the cosines along an axis, one a row. In them a price is diagonal."""
    return fft.dct(np.eye(side, dtype=np.float32), norm="ortho", axis=0)


@cache
def wave_prices(side: int) -> np.ndarray:
    """(K, K, K, 3): the mean squared size, slope and curvature of each wave, along each axis."""
    squares = np.square(np.pi * np.indices((side,) * 3) / (side * spacing(side)))
    total = squares.sum(axis=0)
    prices = (1 + total + _BENDING * total**2) * np.where(squares == total, _LAYERS, 1)
    return (np.moveaxis(prices, 0, -1) / side**3).astype(np.float32, order="C")


def mirrored_waves(side: int) -> np.ndarray:
    """bool (K, 1, 1, 3): the waves that treat left and right alike."""
    return (np.arange(side)[:, None] % 2 == [1, 0, 0])[:, None, None]


def _support(points: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """(N, 27) each: the controls that bear on each point, and their weights."""
    first, weights = along_axis(points.T, side)
    x, y, z = np.ascontiguousarray(weights.swapaxes(1, 2))  # the long axis last is far quicker
    products = (x[:, None, None] * y[:, None] * z).reshape(27, -1).T
    corner = (first[0] * side + first[1]) * side + first[2]
    return corner[:, None] + _neighbours(side), np.ascontiguousarray(products)


@cache
def _neighbours(side: int) -> np.ndarray:
    return np.arange(side**3).reshape((side,) * 3)[:3, :3, :3].ravel()
