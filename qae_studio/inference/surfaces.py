"""Decoded voxels as surfaces, and how they compare with their sources."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, rotate_grid
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.smoothing import FINE_LEVEL, blended, smooth_surface
from qae_studio.geometry.voxels import iou
from qae_studio.inference.decoding import GridDecoder
from qae_studio.inference.models import fine_decoder

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

_FINALISTS = 8  # pairs, of which the one that stays most whole is shown first
_CLEARLY_BETTER = 1.25  # times the overlap beyond chance, before decoded shapes are turned


@dataclass(frozen=True, eq=False)
class SurfaceDecoder(GridDecoder):
    turn: int = 0  # which of the 24 rotations follows decoding

    @classmethod
    def facing(cls, model: Model, codes: np.ndarray, grids: np.ndarray) -> SurfaceDecoder:
        """The decoder whose shapes stand as `grids`, the posed grids of `codes`, do.

        A code holds no pose, so decoded shapes stand in the model's own frame. That is usually
        the posed grids' too, but not once the user has turned a whole group.
        """
        if model.settings.loss == "plain":
            return cls(model)  # its codes hold their poses
        decoded = model.decode(codes)
        overlaps = [rotate_grid(decoded, turn)[grids].sum() for turn in range(len(ROTATIONS))]
        gains = overlaps - np.mean(overlaps)
        return cls(model, int(gains.argmax()) if gains.max() > _CLEARLY_BETTER * gains[0] else 0)

    def surface(self, code: np.ndarray) -> Shape:
        grid, level = _drawn(self.model, code)
        return smooth_surface(rotate_grid(grid, self.turn), level)

    def draft(self, code: np.ndarray) -> Shape:
        return smooth_surface(rotate_grid(self.grid(code), self.turn), self.model.surface_level)


def _drawn(model: Model, code: np.ndarray) -> tuple[np.ndarray, float]:
    """The finest grid that there is of a code, and the level of its surface."""
    coarse, fine = GridDecoder(model).grid(code), fine_decoder(model)
    if fine is None:
        return coarse, model.surface_level
    return blended(coarse, fine.decode(model.network.decoder, code)), FINE_LEVEL


def reconstructed_surface(model: Model, grid: np.ndarray) -> Shape:
    """Turned to lie on the grid."""
    codes, turn = model.encode(grid[None]), 0
    if model.settings.loss == "quotient":
        turn = int(model.lay_on(model.decode(codes), grid[None])[1][0])
    return SurfaceDecoder(model, turn).surface(codes[0])


def striking_pair(
    model: Model, codes: np.ndarray, grids: np.ndarray, rotations: Sequence[np.ndarray]
) -> tuple[int, int]:
    fidelity = np.array(
        [_overlap(model, *pair) for pair in zip(grids, model.decode(codes), strict=True)]
    )
    lying = np.array([nearest_rotation(rotation) for rotation in rotations])
    # Halfway between a club chair and a stick chair is neither, so like bulks go first.
    bulk = grids.sum(axis=(1, 2, 3))
    scores = (
        np.linalg.norm(codes[:, None] - codes, axis=2)
        * np.minimum.outer(fidelity, fidelity)
        * np.minimum.outer(bulk, bulk)
        / np.maximum.outer(bulk, bulk)
        * np.where(lying[:, None] == lying, 0.5, 1)
    )
    pairs = sorted(combinations(range(len(codes)), 2), key=lambda pair: -scores[pair])
    finalists = [pair for pair in pairs[:_FINALISTS] if scores[pair] >= 0.6 * scores.max()]
    return min(finalists, key=lambda pair: _pieces(model, codes[list(pair)]))


def _pieces(model: Model, ends: np.ndarray) -> int:
    """How many separate pieces three steps between two codes have, in all."""
    steps = np.linspace(ends[0], ends[1], 5)[1:-1]
    drawn = (_drawn(model, code) for code in steps)
    return sum(ndimage.label(grid > level)[1] for grid, level in drawn)


@dataclass(frozen=True, eq=False)
class SurfaceComparison:
    """A grid and its finest reconstruction. Distances are shares of the shape's length."""

    source: Shape
    decoded: Shape
    missed: np.ndarray  # from each vertex of the source to the reconstruction
    added: np.ndarray  # from each vertex of the reconstruction to the source
    overlap: float  # intersection over union

    @property
    def mean_distance(self) -> float:
        return float(np.concatenate([self.missed, self.added]).mean())


def compare(model: Model, grid: np.ndarray) -> SurfaceComparison:
    reconstruction = model.reconstruct(grid[None])[0]
    source = smooth_surface(grid.astype(np.float32), 0.5)
    decoded = reconstructed_surface(model, grid)
    missed, added = _distances(source, decoded), _distances(decoded, source)
    return SurfaceComparison(source, decoded, missed, added, _overlap(model, grid, reconstruction))


def _distances(surface: Shape, other: Shape) -> np.ndarray:
    if not other.is_mesh:
        return np.ones(len(surface.vertices))
    return KDTree(other.vertices).query(surface.vertices)[0]


def _overlap(model: Model, grid: np.ndarray, decoded: np.ndarray) -> float:
    return iou(grid, decoded > model.surface_level)
