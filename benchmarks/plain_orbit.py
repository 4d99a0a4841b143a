"""The orbit as one would first write it, which turns the grids and calls Conv3d on all 24."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.learning.network import BLOCK, PATCH, OrbitEncoder
from qae_studio.learning.optimiser import Optimiser
from qae_studio.learning.training import Trainer
from qae_studio.transforms.cube import CubeRotations

_WIDTHS = (1, 16, 32, 64)


class _OnTurnedGrids(nn.Module):
    def __init__(self, resolution: int) -> None:
        super().__init__()
        self.family = CubeRotations(resolution)

    def turned(self, grids: Tensor, members: Tensor) -> Tensor:
        """(G × B, 1, R, R, R)"""
        return self.family.orbit(grids)[:, members].transpose(0, 1).flatten(0, 1)[:, None]


class PlainOrbitEncoder(_OnTurnedGrids):
    """The same function as a fast encoder, with the same weights."""

    def __init__(self, fast: OrbitEncoder, resolution: int) -> None:
        super().__init__(resolution)
        self.fast = fast

    def forward(self, grids: Tensor, members: Tensor) -> Tensor:
        features = self.turned(grids, members)
        for layer, side in ((self.fast.patches, PATCH), (self.fast.blocks, BLOCK // PATCH)):
            kernel = layer.weight.unflatten(2, (side, side, side))
            features = functional.conv3d(features, kernel, stride=side).relu()
        for level in self.fast.levels:
            assert isinstance(level, nn.Linear)
            kernel = level.weight.unflatten(1, (2, 2, 2, -1)).permute(0, 4, 1, 2, 3)
            features = functional.conv3d(features, kernel, level.bias, stride=2).relu()
        return self.fast.dense(
            features.permute(0, 2, 3, 4, 1).reshape(len(members), len(grids), -1)
        )


class _TextbookEncoder(_OnTurnedGrids):
    def __init__(self, resolution: int, view_size: int) -> None:
        super().__init__(resolution)
        size = _WIDTHS[-1] * (resolution // 8) ** 3
        down = [(nn.Conv3d(a, b, 4, 2, 1), nn.ReLU()) for a, b in pairwise(_WIDTHS)]
        dense = nn.Flatten(), nn.LayerNorm(size), nn.Linear(size, view_size), nn.GELU()
        self.layers = nn.Sequential(*sum(down, ()), *dense)

    def forward(self, grids: Tensor, members: Tensor) -> Tensor:
        return self.layers(self.turned(grids, members)).unflatten(0, (len(members), -1))


def _textbook_decoder(resolution: int, latent_size: int) -> nn.Module:
    side = resolution // 8
    seed = nn.Linear(latent_size, _WIDTHS[-1] * side**3), nn.Unflatten(1, (-1, side, side, side))
    up = [(nn.ReLU(), nn.ConvTranspose3d(a, b, 4, 2, 1)) for a, b in pairwise(_WIDTHS[::-1])]
    return nn.Sequential(*seed, *sum(up, ()), nn.Flatten(1, 2))


def with_same_weights(trainer: Trainer) -> Trainer:
    encoder = trainer.model.network.encoder
    assert isinstance(encoder, OrbitEncoder)
    return _rebuilt(trainer, encoder=PlainOrbitEncoder(encoder, trainer.settings.resolution))


def with_textbook_network(trainer: Trainer) -> Trainer:
    """Three overlapping Conv3d layers each way. The batches, the loss and the loop stay ours."""
    sizes = trainer.model.network.architecture
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(trainer.settings.seed)
        encoder = _TextbookEncoder(sizes.resolution, sizes.view_size)
        decoder = _textbook_decoder(sizes.resolution, sizes.latent_size)
    return _rebuilt(trainer, encoder=encoder, decoder=decoder)


def _rebuilt(trainer: Trainer, **parts: nn.Module) -> Trainer:
    network = trainer.model.network
    for name, part in parts.items():
        network.add_module(name, part.to(trainer.data.device))
    trainer.optimiser = Optimiser(network, trainer.settings)
    return trainer
