"""Depth maps, under the 36 planar rotations."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.geometry.depth import FARTHEST, RADIUS, SIZE
from qae_studio.geometry.edges import usual_directions
from qae_studio.geometry.planar import STEP_DEGREES, peak_of, turn_matrix
from qae_studio.learning.batches import Arrays, Batch, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.domains.domain import PosedDomain
from qae_studio.learning.network import VIEW_SIDE, Architecture, PictureEncoder, Scores
from qae_studio.learning.pose_losses import class_losses
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.sketches import Sketches, picture_sketches
from qae_studio.transforms.planar import PLANAR, PlanarRotations

_STRETCH = 0.1  # the most, as a logarithm
_FLAT_SHARE, _REVERSED_SHARE = 0.1, 0.06


class _Views(PlanarRotations):
    def forward(self, pictures: Tensor, members: Tensor) -> Tensor:
        return self.orbit(pictures, members)


class DepthMaps(PosedDomain):
    distance = "cross-entropy"
    reconstruction_weight = 20.0
    group = PLANAR

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        self.family = PlanarRotations(SIZE)

    def architecture(self, categories: int) -> Architecture:
        latent_size = self.settings.latent_size
        return Architecture(SIZE, latent_size, categories, (16, 40, 96), 256, (96, 64, 32), 2)

    def encoder(self, architecture: Architecture) -> nn.Module:
        views = _Views(VIEW_SIDE, source=SIZE)
        return PictureEncoder(views, architecture.encoder_widths, architecture.view_size)

    def inputs(self, data: Dataset, indices: np.ndarray) -> Tensor:
        return data.pictures(indices)

    def distortions(self, layout: Layout, random: np.random.Generator) -> Arrays:
        size = layout.size
        tilts = np.zeros((size, 3))
        if not self.settings.distort:
            return {"tilts": tilts}
        if self.settings.scores_poses:  # a picture may lie at any angle between two steps
            tilts[:, 2] = np.radians(STEP_DEGREES) * random.uniform(-0.5, 0.5, size)
        return {
            "tilts": tilts,
            "linear": np.array([turn_matrix(tilt)[:2, :2] for tilt in np.degrees(tilts[:, 2])]),
            "wider": np.exp(random.uniform(-_STRETCH, _STRETCH, (size, 1)) * [1, -1]),
            "shifts": random.normal(0, 0.5, (size, 2, 1)) / (SIZE / 2),
            "style": random.random((size, 1, 1)),
        }

    def augment(self, batch: Batch) -> tuple[Tensor, Tensor]:
        depths = batch["shapes"] / 255
        if not self.settings.distort:
            return depths, depths
        stretches, shifts = _stretches(depths, batch["wider"]), batch["shifts"]
        inputs = _resampled(_restyled(depths, batch["style"]), stretches @ batch["linear"], shifts)
        return inputs, _resampled(depths, stretches, 0 * shifts)

    def sketches(self) -> Sketches:
        return picture_sketches()

    def pose_losses(
        self, scores: Scores, right: Tensor, negatives: Tensor, tilts: Tensor
    ) -> Tensor:
        """The two steps on either side of the true angle share the answer, so their mean is it."""
        past = tilts[:, 2, None, None].rad2deg() / STEP_DEGREES
        shared = (
            right * (1 - past.abs())
            + right.roll(-1, dims=2) * past.relu()
            + right.roll(1, dims=2) * (-past).relu()
        )
        return class_losses(scores, shared, negatives)

    def usual_edges(self, posed: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[float, ...]:
        depths, odds = map(np.stack, zip(*posed, strict=True))
        turns = np.array([peak_of(each)[0] for each in odds])
        return tuple(usual_directions(depths, turns).round(4).tolist())


def _restyled(depths: Tensor, draws: Tensor) -> Tensor:
    """A few become silhouettes, or get darker where they are nearer, as some users' images are."""
    reversed_or_not = depths.where(draws > _FLAT_SHARE + _REVERSED_SHARE, 1 + FARTHEST - depths)
    return reversed_or_not.masked_fill(draws <= _FLAT_SHARE, 1.0) * (depths > 0)


def _stretches(depths: Tensor, wider: Tensor) -> Tensor:
    """(B, 2, 2), from each new pixel to its old place. The shape still just fills its circle."""
    squares = (torch.arange(SIZE, device=depths.device) - (SIZE - 1) / 2).square()
    across, down = wider.square().T[:, :, None, None]
    reach = (across * squares + down * squares[:, None]) * (depths > 0)
    shrink = reach.amax(dim=(1, 2)).sqrt().clamp(min=1) / RADIUS
    return (shrink[:, None] / wider).diag_embed()


def _resampled(pictures: Tensor, linear: Tensor, shifts: Tensor) -> Tensor:
    steps = (torch.arange(SIZE, device=pictures.device) * 2 + 1) / SIZE - 1
    centres = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
    places = (linear @ centres + shifts).mT.view(-1, SIZE, SIZE, 2)
    return functional.grid_sample(pictures[:, None], places, align_corners=False)[:, 0]
