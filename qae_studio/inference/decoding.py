"""From latent codes back to shapes: one code, or the way between two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from qae_studio.geometry.shape import Shape

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

Surface = Shape | np.ndarray  # decoded from voxels, or a decoded picture
S = TypeVar("S")

MORPH_CAPTION = "Morph of the real meshes"


@dataclass(frozen=True, eq=False)
class GridDecoder:
    model: Model

    def grid(self, code: np.ndarray) -> np.ndarray:
        return self.model.decode(np.asarray(code, np.float32)[None])[0]

    def surface(self, code: np.ndarray) -> Any:
        """What there is to look at. Of a picture, that is the grid itself."""
        return self.grid(code)

    def draft(self, code: np.ndarray) -> Any:
        """Quick enough to follow a slider."""
        return self.surface(code)


@dataclass(frozen=True, eq=False)
class Interpolation(Generic[S]):
    decoder: GridDecoder
    codes: np.ndarray  # (2, L)

    def surface(self, share: float) -> S:
        """The shape `share` of the way from the first to the second."""
        return self.decoder.surface(self.code(share))

    def code(self, share: float) -> np.ndarray:
        return (1 - share) * self.codes[0] + share * self.codes[1]

    def surfaces(self, steps: int) -> list[S]:
        return [self.surface(share) for share in np.linspace(0, 1, steps)]


def decoder_captions(model: Model) -> tuple[str, str]:
    """For the model's surfaces, and for the plain autoencoder's."""
    own = "the quotient" if model.settings.loss == "quotient" else "your plain"
    return f"Decoded by {own} autoencoder", "Decoded by a plain autoencoder"


def why_no_baseline(model: Model, baseline: Model, categories: Sequence[str | None]) -> str:
    """Why the plain autoencoder cannot be set beside `model` on these shapes; empty if it can."""
    if model.resolution != baseline.resolution or baseline.categories[0] not in model.categories:
        return f"The plain autoencoder is only for models of chairs at {baseline.resolution}³."
    if any(category not in baseline.categories for category in categories):
        return "The plain autoencoder was trained on chairs only. Choose two chairs to compare."
    return ""
