"""Masks, under thin-plate warps."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.geometry.depth import SIZE
from qae_studio.learning.batches import Arrays, Batch, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.domains.domain import Domain
from qae_studio.learning.network import VIEW_SIDE, Architecture, PictureEncoder
from qae_studio.learning.settings import TrainSettings
from qae_studio.transforms.family import orbit_of
from qae_studio.transforms.splines import SplineWarps
from qae_studio.transforms.splines_masks import prepare_mask

POOLED_WARPS = 12


class _Views(SplineWarps):
    def forward(self, pictures: Tensor, members: Tensor) -> Tensor:
        small = functional.avg_pool2d(pictures, pictures.shape[-1] // self.side)
        return orbit_of(self, small, members)


class Masks(Domain):
    """The autoencoder sees and reconstructs masks as `prepare_mask` makes them."""

    distance = "mse"
    family: SplineWarps

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        self.family = SplineWarps(SIZE, settings.warps)

    def architecture(self, categories: int) -> Architecture:
        latent_size = self.settings.latent_size
        return Architecture(SIZE, latent_size, categories, (12, 24, 48), 128, (48, 32, 16), 2)

    def encoder(self, architecture: Architecture) -> nn.Module:
        views = _Views(VIEW_SIDE, self.settings.warps)
        return PictureEncoder(views, architecture.encoder_widths, architecture.view_size)

    def members(self, random: np.random.Generator | None = None) -> Tensor:
        """Warps cannot all be pooled over, so full and partial pooling are the same."""
        if self.settings.pooling == "none":
            return self.family.identity(1)
        return self.family.sample(POOLED_WARPS, random or np.random.default_rng(0))

    def inputs(self, data: Dataset, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(self.stored(data, indices)).to(data.device)

    def stored(self, data: Dataset, indices: np.ndarray) -> np.ndarray:
        return np.stack([prepare_mask(m, self.settings.warps) for m in data.stacked(indices) > 0])

    def distortions(self, layout: Layout, random: np.random.Generator) -> Arrays:
        if not self.settings.distort:
            return {}
        return {"warps": self.family.sample(layout.size, random).numpy()}

    def augment(self, batch: Batch) -> tuple[Tensor, Tensor]:
        masks = batch["shapes"]
        return self.family.transform(masks, batch["warps"]) if "warps" in batch else masks, masks
