"""A flat map of latent codes, the way back from the map to a code, and the main directions."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

_NEIGHBOURS = 10  # in latent space, that the layout keeps together
_STRANGERS = 24  # drawn afresh each round, that the layout pushes apart
_ROUNDS = 200
_WIDE = np.array([1.8, 1.0])  # the map is shown about this wide and tall
_BLENDED = 4  # shapes that a point of the map is made of


def blend(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A weighted mean, as long as real codes are, so that its distances to them are fair."""
    mean = weights @ codes
    length = weights @ np.linalg.norm(codes, axis=1)
    return (mean * length / max(np.linalg.norm(mean), 1e-9)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Directions:
    """The principal components of a set of codes."""

    axes: np.ndarray  # (K, L), each as long as the codes' standard deviation along it
    shares: np.ndarray  # (K,) of the whole variance


def main_directions(codes: np.ndarray, count: int) -> Directions:
    """At most `count` directions: fewer where the codes do not vary in that many ways."""
    centred = codes.astype(float) - codes.mean(axis=0, dtype=float)
    _, spreads, axes = np.linalg.svd(centred / np.sqrt(len(codes)), full_matrices=False)
    kept = min(count, int((spreads > 1e-5 * np.abs(codes).max()).sum()))
    axes = axes[:kept]
    signs = np.sign(axes[np.arange(kept), np.abs(axes).argmax(axis=1)])  # else arbitrary
    shares = spreads[:kept] ** 2 / max((spreads**2).sum(), 1e-30)
    return Directions(axes * (signs * spreads[:kept])[:, None], shares)


@dataclass(frozen=True, eq=False)
class LatentMap:
    codes: np.ndarray  # (N, L)
    points: np.ndarray  # (N, 2) in 0..1

    def blend_at(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shapes that a point is made of, and their weights, which sum to one.

        Two coordinates cannot hold a code, so a point takes those of the shapes around it. The
        weights are Franke and Little's: all on a shape at its own point, and fading to nothing
        before a shape stops being among the nearest, so that dragging never jumps.
        """
        distances = np.linalg.norm((self.points - point) * _WIDE, axis=1)
        order = distances.argsort()[: _BLENDED + 1]
        distances = distances[order]
        fade = 1 / distances[-1] if len(order) > _BLENDED and distances[-1] > 0 else 0.0
        weights = (1 / np.maximum(distances[:_BLENDED], 1e-9) - fade) ** 2 + 1e-12
        return order[:_BLENDED], weights / weights.sum()

    def code_at(self, point: np.ndarray) -> np.ndarray:
        indices, weights = self.blend_at(point)
        return blend(self.codes[indices], weights)


def build_map(codes: np.ndarray) -> LatentMap:
    """Lays codes out so that neighbours on the map are neighbours in latent space.

    The two main directions alone would pile different categories on one another, so they are only
    the start: from there, true neighbours attract and all others repel.
    """
    random = np.random.default_rng(0)
    axes = main_directions(codes, 2).axes
    points = random.normal(0, 0.01, (len(codes), 2))  # parts equal codes
    points[:, : len(axes)] += (codes - codes.mean(axis=0)) @ axes.T / (axes**2).sum(axis=1)
    if len(codes) > 3:
        points = _relax(points * len(codes) ** 0.25, codes, random)
    low, high = points.min(axis=0), points.max(axis=0)
    points = 0.5 + (points - (low + high) / 2) / np.maximum(high - low, 1.0)
    # Gaps between clusters mean little, so half of each is given up to show the clusters larger.
    points = (points + (points.argsort(axis=0).argsort(axis=0) + 0.5) / len(points)) / 2
    return LatentMap(codes, _spaced(points))


def _neighbours(codes: np.ndarray, count: int) -> np.ndarray:
    """(N, count): each code's nearest others, nearest first."""
    rows, centred = [], codes - codes.mean(axis=0, dtype=float)
    squares = np.square(centred).sum(axis=1)
    for start in range(0, len(codes), 512):  # never all N × N distances at once
        distances = squares - 2 * centred[start : start + 512] @ centred.T  # less a row's constant
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = distances.argpartition(count, axis=1)[:, :count]
        order = np.take_along_axis(distances, nearest, 1).argsort(axis=1)
        rows.append(np.take_along_axis(nearest, order, 1))
    return np.concatenate(rows)


def _relax(start: np.ndarray, codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Moves points under t-SNE's two forces, with the repulsion sampled to stay linear in N."""
    count = len(codes)
    neighbours = _neighbours(codes, min(_NEIGHBOURS, max(2, count // 8)))
    affinity = 1 / np.arange(1, neighbours.shape[1] + 1)
    affinity /= affinity.sum()
    points = start[:, 0] + 1j * start[:, 1]
    velocity = np.zeros_like(points)
    for done in np.linspace(0, 1, _ROUNDS):
        towards = points[neighbours] - points[:, None]
        pull = (affinity * towards / (1 + np.abs(towards) ** 2)).ravel()
        pulled = neighbours.ravel()
        reaction = np.bincount(pulled, pull.real, count) + 1j * np.bincount(
            pulled, pull.imag, count
        )
        attraction = (pull.reshape(count, -1).sum(axis=1) - reaction) / 2
        away = points[:, None] - points[random.integers(count, size=(count, _STRANGERS))]
        closeness = 1 / (1 + np.abs(away) ** 2)
        repulsion = (closeness**2 * away).mean(axis=1) / closeness.mean()
        velocity = 0.7 * velocity + (1.02 - done) * (attraction + repulsion)
        points = points + velocity
    return np.column_stack([points.real, points.imag])


def _spaced(points: np.ndarray) -> np.ndarray:
    """Nudges points apart until each has room to be seen and clicked."""
    gap = min(0.3, (1.15 if len(points) <= 60 else 0.7) / np.sqrt(len(points)))
    for _ in range(60):
        first, second = KDTree(points * _WIDE).query_pairs(gap, output_type="ndarray").T
        apart = (points[first] - points[second]) * _WIDE
        lengths = np.maximum(np.linalg.norm(apart, axis=1, keepdims=True), 1e-9)
        push = 0.4 * (gap - lengths) * apart / lengths / _WIDE
        np.add.at(points, first, push)
        np.add.at(points, second, -push)
        points = 1 - np.abs(1 - np.abs(points))  # bounced: clipping would merge two in a corner
    return points
