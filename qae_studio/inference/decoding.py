"""From latent codes to surfaces: one code, or the way between two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from qae_studio.errors import StudioError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.meshes import encode_mesh, stl
from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, rotate_grid
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.smoothing import smooth_surface
from qae_studio.geometry.voxels import iou

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

_FINALISTS = 8  # pairs, of which the one that stays most whole is shown first
_CLEARLY_BETTER = 1.25  # times the overlap beyond chance, before decoded shapes are turned


@dataclass(frozen=True, eq=False)
class Decoder:
    """Turns codes into surfaces."""

    model: Model
    turn: int = 0  # which of the 24 rotations follows decoding

    @classmethod
    def facing(cls, model: Model, codes: np.ndarray, grids: np.ndarray) -> Decoder:
        """The decoder whose shapes stand as `grids`, the posed grids of `codes`, do.

        A code holds no pose, so decoded shapes stand in the model's own frame. That is usually
        the posed grids' too, but not once the user has turned a whole group.
        """
        decoded = model.decode(codes)
        overlaps = [rotate_grid(decoded, turn)[grids].sum() for turn in range(len(ROTATIONS))]
        gains = overlaps - np.mean(overlaps)
        return cls(model, int(gains.argmax()) if gains.max() > _CLEARLY_BETTER * gains[0] else 0)

    def surface(self, code: np.ndarray) -> Shape:
        grid = self.model.decode(np.asarray(code, np.float32)[None])[0]
        return smooth_surface(rotate_grid(grid, self.turn), self.model.surface_level)


@dataclass(frozen=True, eq=False)
class Interpolation:
    decoder: Decoder
    codes: np.ndarray  # (2, L)

    def surface(self, share: float) -> Shape:
        """The shape `share` of the way from the first to the second."""
        return self.decoder.surface((1 - share) * self.codes[0] + share * self.codes[1])

    def surfaces(self, steps: int) -> list[Shape]:
        return [self.surface(share) for share in np.linspace(0, 1, steps)]


def between(model: Model, posed_grids: Sequence[np.ndarray]) -> Interpolation:
    grids = np.stack(posed_grids)
    codes = model.encode(grids)
    return Interpolation(Decoder.facing(model, codes, grids), codes)


def plain_between(
    baseline: Model, posed_grids: Sequence[np.ndarray], rotations: Sequence[np.ndarray]
) -> Interpolation:
    """The paper's figure 8: a plain autoencoder, given each shape as it lay in its file.

    A tilted shape is squared up to the nearest of the 24 poses, which are all that it has seen.
    """
    grids = [
        rotate_grid(grid, nearest_rotation(rotation.T))
        for grid, rotation in zip(posed_grids, rotations, strict=True)
    ]
    return Interpolation(Decoder(baseline), baseline.encode(np.stack(grids)))


def why_no_baseline(model: Model, baseline: Model, categories: Sequence[str | None]) -> str:
    """Why the plain autoencoder cannot be set beside `model` on these shapes; empty if it can."""
    if model.resolution != baseline.resolution or baseline.categories[0] not in model.categories:
        return f"The plain autoencoder is only for models of chairs at {baseline.resolution}³."
    if any(category not in baseline.categories for category in categories):
        return "The plain autoencoder was trained on chairs only. Choose two chairs to compare."
    return ""


def striking_pair(
    model: Model, codes: np.ndarray, grids: np.ndarray, rotations: Sequence[np.ndarray]
) -> tuple[int, int]:
    """Two shapes to show first: unlike each other, both well decoded, and lying differently."""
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
    return sum(ndimage.label(grid > model.surface_level)[1] for grid in model.decode(steps))


@dataclass(frozen=True, eq=False)
class Comparison:
    """A grid and its reconstruction. Distances are shares of the shape's length."""

    source: Shape
    decoded: Shape
    missed: np.ndarray  # from each vertex of the source to the reconstruction
    added: np.ndarray  # from each vertex of the reconstruction to the source
    overlap: float  # intersection over union

    @property
    def mean_distance(self) -> float:
        return float(np.concatenate([self.missed, self.added]).mean())


def compare(model: Model, grid: np.ndarray) -> Comparison:
    reconstruction = model.reconstruct(grid[None])[0]
    source = smooth_surface(grid.astype(np.float32), 0.5)
    decoded = smooth_surface(reconstruction, model.surface_level)
    missed, added = _distances(source, decoded), _distances(decoded, source)
    return Comparison(source, decoded, missed, added, _overlap(model, grid, reconstruction))


def _distances(surface: Shape, other: Shape) -> np.ndarray:
    if not other.is_mesh:
        return np.ones(len(surface.vertices))
    return KDTree(other.vertices).query(surface.vertices)[0]


def _overlap(model: Model, grid: np.ndarray, decoded: np.ndarray) -> float:
    return iou(grid, decoded > model.surface_level)


def save_mesh(path: Path, surface: Shape) -> None:
    if not surface.is_mesh:
        raise StudioError("The model decodes nothing here, so there is no mesh to save.")
    if path.suffix.lower() == ".stl":
        surface = surface.moved(Frame.with_up(stl.UP).matrix)
    write_atomic(path, encode_mesh(surface, path.suffix.lower()))
