"""From latent codes to depth maps: one code, or the straight line between two.

Its functions take what those of the same names in `decoding` take.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.geometry.depth import FARTHEST
from qae_studio.geometry.planar import turn_of
from qae_studio.geometry.voxels import iou

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

_EDGE = 0.75 * FARTHEST  # the level at which a blurred outline is cut


@dataclass(frozen=True, eq=False)
class DepthDecoder:
    model: Model

    def surface(self, code: np.ndarray) -> np.ndarray:
        return self.model.decode(code[None])[0]


@dataclass(frozen=True, eq=False)
class DepthInterpolation:
    decoder: DepthDecoder
    codes: np.ndarray  # (2, L)

    def surface(self, share: float) -> np.ndarray:
        """The depth map `share` of the way from the first to the second."""
        return self.decoder.surface([1 - share, share] @ self.codes)

    def surfaces(self, steps: int) -> list[np.ndarray]:
        return [self.surface(share) for share in np.linspace(0, 1, steps)]


def between(model: Model, depths: Sequence[np.ndarray]) -> DepthInterpolation:
    """Each as it lies: a QAE's code holds no turn."""
    return DepthInterpolation(DepthDecoder(model), model.encode(np.stack(depths)))


def plain_between(
    baseline: Model, depths: Sequence[np.ndarray], rotations: Sequence[np.ndarray]
) -> DepthInterpolation:
    """The paper's figure 8. The `rotations` that were found are kept from a plain autoencoder."""
    return between(baseline, depths)


@dataclass(frozen=True, eq=False)
class DepthComparison:
    """A depth map as the loss compares it with its reconstruction: turned to lie on it."""

    posed: np.ndarray
    decoded: np.ndarray

    @classmethod
    def of(cls, model: Model, depth: np.ndarray) -> DepthComparison:
        decoded = model.decode(model.encode(depth[None]))
        posed = model.lay_on(depth[None], decoded if model.settings.loss == "quotient" else None)[0]
        return cls(posed[0], decoded[0])

    @property
    def squared_error(self) -> float:
        return float(np.square(self.posed - self.decoded).mean())

    @property
    def overlap(self) -> float:
        """Intersection over union of what the two cover."""
        return iou(self.posed > _EDGE, self.decoded > _EDGE)


def striking_pair(
    model: Model, codes: np.ndarray, depths: np.ndarray, rotations: Sequence[np.ndarray]
) -> tuple[int, int]:
    """Two to show first: unlike each other, both well decoded, and lying far apart."""
    fidelity = np.array([DepthComparison.of(model, depth).overlap for depth in depths])
    angles = np.radians([turn_of(rotation) for rotation in rotations])
    scores = (
        (np.linalg.norm(codes[:, None] - codes, axis=2) + 1e-6)
        * np.minimum.outer(fidelity, fidelity) ** 2
        * (2 - np.cos(angles[:, None] - angles))
    )
    np.fill_diagonal(scores, -1)
    first, second = divmod(int(scores.argmax()), len(codes))
    return first, second
