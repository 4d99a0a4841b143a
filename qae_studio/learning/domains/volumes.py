"""Upright solids whose boxes are stretched to the cube, under smooth 3D warps."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.learning.batches import Arrays, Batch, Layout
from qae_studio.learning.dataset import Dataset
from qae_studio.learning.domains.domain import Domain
from qae_studio.learning.grids import as_points, fill, mark
from qae_studio.learning.network import Architecture, OrbitEncoder
from qae_studio.learning.settings import TrainSettings
from qae_studio.transforms.checks import require
from qae_studio.transforms.warps_family import VolumeWarps

SIDE = 32
POOLED_WARPS = 4

_FADING = 2.0  # cells, over which a halo falls by a factor of e


def with_halos(solids: Tensor) -> Tensor:
    """exp(-city-block distance), which gives the search for a warp a slope to follow."""
    for axis in (1, 2, 3):
        for step in (1, 2, 4):
            faded, solids = solids * np.exp(-step / _FADING), solids.clone()
            for start in (0, step):
                near = solids.narrow(axis, start, SIDE - step)
                near.clamp_(min=faded.narrow(axis, step - start, SIDE - step))
    return solids


class Volumes(Domain):
    """The autoencoder sees and reconstructs solids as `with_halos` makes them."""

    distance = "mse"
    family: VolumeWarps

    def __init__(self, settings: TrainSettings) -> None:
        super().__init__(settings)
        require({f"volumes have a resolution of {SIDE}": settings.resolution == SIDE})
        self.family = VolumeWarps(mirrored=True, iterations=(4, 0))

    def architecture(self, categories: int) -> Architecture:
        return Architecture(SIDE, self.settings.latent_size, categories, (24, 48), 96, (16, 16), 3)

    def encoder(self, architecture: Architecture) -> nn.Module:
        return _WarpedViews(architecture)

    def members(self, random: np.random.Generator | None = None) -> Tensor:
        if self.settings.pooling == "none":
            return self.family.identity(1)
        return self.family.sample(POOLED_WARPS, random or np.random.default_rng(0))

    def inputs(self, data: Dataset, indices: np.ndarray) -> Tensor:
        return with_halos(data.grids(indices))

    def distortions(self, layout: Layout, random: np.random.Generator) -> Arrays:
        if not self.settings.distort:
            return {}
        return {"warps": self.family.sample(layout.size, random).numpy()}

    def augment(self, batch: Batch) -> tuple[Tensor, Tensor]:
        grids = with_halos(fill(mark(as_points(batch["shapes"], SIDE), SIDE)))
        return self.family.transform(grids, batch["warps"]) if "warps" in batch else grids, grids


class _WarpedViews(nn.Module):
    """At half the side, which is enough to tell one structure from another."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.family = VolumeWarps()
        self.encoder = OrbitEncoder(SIDE // 2, sizes.encoder_widths, sizes.view_size)

    def forward(self, grids: Tensor, members: Tensor) -> Tensor:
        views = self.family.views(functional.avg_pool3d(grids, 2), members)
        unturned = members.new_zeros(1).long()  # of the encoder's own rotations
        return self.encoder(views.flatten(0, 1), unturned)[0].unflatten(0, views.shape[:2])
