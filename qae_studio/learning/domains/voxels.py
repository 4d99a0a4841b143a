"""Voxel grids, under the 24 rotations of the cube."""

import numpy as np
import scipy
from torch import Tensor, nn

from qae_studio.learning.batches import Arrays, Batch, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.domains.domain import PosedDomain
from qae_studio.learning.grids import as_points, fill, mark
from qae_studio.learning.network import Architecture, OrbitEncoder, Scores
from qae_studio.learning.pose_losses import pose_losses
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.sketches import Sketches, grid_sketches
from qae_studio.transforms.cube import CUBE, CubeRotations

_HOLLOW_SHARE = 0.1  # a mesh with no underside cannot be filled, and must still be recognised
_VIEW_SIZE = 256
_WIDTHS = {  # of the encoder and of the decoder, by resolution
    16: ((32, 96), (64,)),
    32: ((24, 48, 128), (64, 24)),
    64: ((12, 32, 64, 128), (96, 48, 16)),
}


class Voxels(PosedDomain):
    distance = "cross-entropy"
    tilted_share = 3 / 16
    group = CUBE

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        self.family = CubeRotations(settings.resolution)

    def architecture(self, categories: int) -> Architecture:
        resolution, latent_size = self.settings.resolution, self.settings.latent_size
        encoder, decoder = _WIDTHS[resolution]
        return Architecture(resolution, latent_size, categories, encoder, _VIEW_SIZE, decoder, 3)

    def encoder(self, architecture: Architecture) -> nn.Module:
        return OrbitEncoder(
            architecture.resolution, architecture.encoder_widths, architecture.view_size
        )

    def inputs(self, data: Dataset, indices: np.ndarray) -> Tensor:
        return data.grids(indices).bool()

    def distortions(self, layout: Layout, random: np.random.Generator) -> Arrays:
        """A tilted shape has no target: it is there for the pose head to tell from a square one."""
        size = layout.size
        if not self.settings.distort:
            return {"tilts": np.zeros((size, 3))}
        tilts = _random_tilts(size, random)
        tilts[: layout.targets] = 0
        tilts[layout.known :] *= random.random((size - layout.known, 1)) < 0.3
        strength = random.choice([0.0, 0.5, 1.0], (size, 1), p=[0.1, 0.3, 0.6])
        # Past a ratio of two, a shell's cells would part and leave holes.
        stretch = np.exp(strength * random.uniform(-0.28, 0.28, (size, 3)))
        turns = scipy.spatial.transform.Rotation.from_rotvec(tilts)
        return {
            "tilts": tilts,
            "linear": turns.as_matrix() * stretch[:, None],
            "bend": strength[..., None] * random.uniform(-0.14, 0.14, (size, 3, 1)),
            "hollow": 1.0 * (random.random((size, 1, 1, 1)) < _HOLLOW_SHARE),
        }

    def augment(self, batch: Batch) -> tuple[Tensor, Tensor]:
        resolution, distort = self.settings.resolution, self.settings.distort
        points = as_points(batch["shapes"], resolution)
        if distort:
            points = _distort(points, batch["linear"], batch["bend"], resolution)
        surfaces = mark(points, resolution)
        solids = fill(surfaces)
        return solids.lerp(surfaces, batch["hollow"]) if distort else solids, solids

    def sketches(self) -> Sketches:
        return grid_sketches()

    def pose_losses(
        self, scores: Scores, right: Tensor, negatives: Tensor, tilts: Tensor
    ) -> Tensor:
        return pose_losses(scores, right, negatives, tilts)


def _random_tilts(count: int, random: np.random.Generator) -> np.ndarray:
    """Mostly about one axis, which is how a frame found from the geometry goes wrong."""
    axes = random.normal(size=(count, 3))
    single = random.random(count) < 0.7
    axes[single] *= np.eye(3)[random.integers(3, size=single.sum())]
    degrees = 2 + 42 * random.random((count, 1)) ** 1.6
    return axes / np.linalg.norm(axes, axis=1, keepdims=True) * np.radians(degrees)


def _distort(points: Tensor, linear: Tensor, bend: Tensor, resolution: int) -> Tensor:
    """Bend and stretch along each axis, tilt, and fit the result to the grid again."""
    reach = points.amax(dim=2, keepdim=True) + 1 / resolution
    moved = linear @ points.addcmul(points, points * (bend / reach))
    low, high = moved.amin(dim=2, keepdim=True), moved.amax(dim=2, keepdim=True)
    # A shell's outermost points lie half a fine cell inside the grid.
    scale = (2 - 1 / resolution) / (high - low).amax(dim=1, keepdim=True).clamp(min=1e-6)
    # Off the middle by a hair, so that a layer exactly there does not scatter to both sides.
    return moved.sub_((low + high) / 2 + 1e-4).mul_(scale)
