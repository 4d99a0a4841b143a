"""Each shape's warp onto its reconstruction, and points on their way through the reference space.

Points here are in pixels of the 64×64 depth maps, and so are those of the reference space.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from qae_studio.geometry.depth import SIZE
from qae_studio.transforms.splines_basis import ThinPlateBasis, to_pixels, to_unit
from qae_studio.transforms.splines_masks import Stretch, prepare_mask

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

_POOR_ERROR = 3.5  # times the model's usual one
_USUAL_ENERGY = 0.22  # the mean square of a chair's picture; a thinner shape may err less
_POOR_DIFFERENCE = 0.28  # between two warped pictures, round a point
_POOR_MISS = 4.5  # pixels from a warped point to the shape
_ROUND_A_POINT = 2.5  # pixels
_ON_THE_SHAPE = 1.0  # pixels from the mask
_INSIDE_A_PIXEL = 0.45


@dataclass(frozen=True, eq=False)
class Warp:
    """Between the reference space and one depth map."""

    basis: ThinPlateBasis
    coefficients: np.ndarray
    stretch: Stretch

    def to_reference(self, pixels: np.ndarray) -> np.ndarray:
        points = self.stretch.from_mask(to_unit(pixels, SIZE))
        return to_pixels(self.basis.unwarp(self.coefficients, points), SIZE)

    def from_reference(self, pixels: np.ndarray) -> np.ndarray:
        points = self.basis.warp(self.coefficients, to_unit(pixels, SIZE))
        return to_pixels(self.stretch.to_mask(points), SIZE)

    def partway(self, share: float) -> Warp:
        """The warp that moves every point by this share of its whole way."""
        scale = 1 + share * (self.stretch.scale - 1)
        coefficients = self.coefficients * (share * self.stretch.scale / scale)[:, None]
        return Warp(self.basis, coefficients, Stretch(scale, share * self.stretch.shift))


@dataclass(frozen=True, eq=False)
class Fit:
    mask: np.ndarray
    reconstruction: np.ndarray  # the decoder's output
    warped: np.ndarray  # the prepared mask, laid on that
    warp: Warp
    usual_error: float  # the model's own, on shapes that it was not trained on

    def onto_shape(self, pixels: np.ndarray) -> np.ndarray:
        """Each point, or the nearest place on the mask."""
        return _onto_shapes([self], pixels[None])[0]

    def holds(self, pixels: np.ndarray) -> np.ndarray:
        return np.hypot(*(self.onto_shape(pixels) - pixels).T) <= _ON_THE_SHAPE

    def look(self, reference: np.ndarray) -> np.ndarray:
        """How full the warped picture is round these points."""
        return self.blurred[_cells(reference)]

    @cached_property
    def poor(self) -> bool:
        error, energy = (
            np.square(a).mean() for a in (self.warped - self.reconstruction, self.warped)
        )
        return bool(error > _POOR_ERROR * self.usual_error * energy / _USUAL_ENERGY)

    @cached_property
    def nearest(self) -> np.ndarray:
        """(S, S, 2): x and y of the mask's pixel that is nearest to each pixel."""
        indices = ndimage.distance_transform_edt(~self.mask, None, False, return_indices=True)
        return np.dstack(indices[::-1]).astype(np.int8)

    @cached_property
    def blurred(self) -> np.ndarray:
        return ndimage.gaussian_filter(self.warped, _ROUND_A_POINT)


def fit_masks(model: Model, masks: Sequence[np.ndarray]) -> list[Fit]:
    """Bool masks (64, 64), none of them empty."""
    warps = model.settings.warps
    pictures = np.stack([prepare_mask(mask, warps) for mask in masks])
    reconstructions = model.decode(model.encode(pictures))
    warped, members = model.lay_on(pictures, reconstructions)
    basis = ThinPlateBasis(warps.lattice)
    errors = (row.validation or row.training for row in reversed(model.history))
    usual = next(errors, np.inf)
    return [
        Fit(mask, reconstruction, laid, Warp(basis, member, Stretch.of(mask, warps)), usual)
        for mask, reconstruction, laid, member in zip(
            masks, reconstructions, warped, members, strict=True
        )
    ]


def match_on(
    fits: Sequence[Fit], reference: np.ndarray, on_shape: np.ndarray, looks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matches (fits, P, 2), and which are poor, given how the source `looks` round each point.

    A point that was `on_shape` never lands in the air beside a thin leg.
    """
    warps = [fit.warp for fit in fits]
    scales = np.array([warp.stretch.scale for warp in warps])[:, None]
    shifts = np.array([warp.stretch.shift for warp in warps])[:, None]
    coefficients = np.array([warp.coefficients for warp in warps])
    warped = Warp(warps[0].basis, coefficients, Stretch(scales, shifts)).from_reference(reference)
    in_frame = warped.clip(-0.5, SIZE - 0.5)
    pixels = np.where(on_shape[:, None], _onto_shapes(fits, warped), in_frame)
    cells = _cells(reference)
    unlike = np.abs(np.array([fit.blurred[cells] for fit in fits]) - looks) > _POOR_DIFFERENCE
    missed = np.linalg.norm(pixels - warped, axis=2) > _POOR_MISS
    return pixels, unlike | missed | np.array([[fit.poor] for fit in fits])


def farthest_pixel(mask: np.ndarray, direction: tuple[float, float]) -> np.ndarray:
    """The point of a mask's outline that lies farthest along x and y; the middle of any tie."""
    pixels = np.argwhere(mask)[:, ::-1]
    reach = pixels @ direction
    return pixels[reach == reach.max()].mean(axis=0)


def _onto_shapes(fits: Sequence[Fit], pixels: np.ndarray) -> np.ndarray:
    """(fits, P, 2)"""
    places = zip(fits, *_cells(pixels), strict=True)
    nearest = np.array([fit.nearest[rows, columns] for fit, rows, columns in places])
    on_it = (nearest == np.rint(pixels)).all(axis=2, keepdims=True)
    moved = pixels.clip(nearest - _INSIDE_A_PIXEL, nearest + _INSIDE_A_PIXEL)
    return np.where(on_it, pixels, moved)


def _cells(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns."""
    cells = np.rint(pixels).clip(0, SIZE - 1).astype(int)
    return cells[..., 1], cells[..., 0]
