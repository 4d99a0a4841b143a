"""The fine decoder: a volume as a sum of drawings, each drawn out along one axis.

This is the vector-matrix decomposition of TensoRF (Chen et al., ECCV 2022). It costs three small
2D networks instead of a 3D one, and it favours what furniture is made of: flat faces and
straight legs.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.learning.network import PATCH, Architecture, Decoder, enlarge

SIDE = 64

_PATCHES = 8  # along a side of the first decoder's last features
_RANK = 8  # drawings for each axis
_HIDDEN, _SEED, _WIDE, _NARROW, _LINE = 256, 16, 96, 48, 64
_EMPTINESS = -4.0


class FineDecoder(nn.Module):
    """It reads a code, and what the model's own decoder has made of that code so far."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.dense = nn.Sequential(
            nn.Linear(sizes.latent_size, _HIDDEN),
            nn.GELU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.GELU(),
            nn.Linear(_HIDDEN, 3 * _PATCHES**2 * _SEED),
        )
        inputs = _PATCHES * sizes.decoder_widths[-1] + _SEED
        self.axes = nn.ModuleList(_Axis(inputs) for _ in range(3))

    def forward(self, codes: Tensor, features: Tensor) -> list[Tensor]:
        """For each axis, drawings (B, side, side, rank) across it and profiles (B, side, rank)."""
        codes = functional.layer_norm(codes, codes.shape[1:])
        seeds = self.dense(codes).view(len(codes), 3, _PATCHES, _PATCHES, _SEED).unbind(1)
        features = functional.layer_norm(features, features.shape[1:])
        return [
            factor
            for axis, network in enumerate(self.axes)
            for factor in network(features.movedim(1 + axis, 3), seeds[axis])
        ]

    @torch.inference_mode()
    def decode(self, first: Decoder, code: np.ndarray) -> np.ndarray:
        """One code to a grid of values from 0 to 1, in the frame of the `first` decoder."""
        codes = first.emptiness.new_tensor(code)[None]
        factors = self(codes, first.features(codes))
        return volume([each[0] for each in factors]).clamp_(min=-20).sigmoid_().cpu().numpy()


def volume(factors: Sequence[Tensor]) -> Tensor:
    """The logits (side, side, side) of one shape."""
    yz, x, xz, y, xy, z = factors
    logits = torch.baddbmm(y.new_tensor(_EMPTINESS), y.expand(SIDE, -1, -1), xz.mT)
    logits = logits.view(SIDE, -1).addmm(x, yz.flatten(0, 1).T)
    return logits.view(-1, SIDE).addmm(xy.flatten(0, 1), z.T).view(SIDE, SIDE, SIDE)


class _Axis(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.inlet = nn.Linear(inputs, _WIDE)
        self.wide = _Residual(_WIDE)
        self.level = nn.Conv2d(_WIDE, 4 * _NARROW, 2, padding=1)
        self.narrow = _Residual(_NARROW)
        self.cells = nn.Conv2d(_NARROW, _RANK * PATCH**2, 2, padding=1, bias=False)
        self.slices = nn.Linear(_PATCHES * (inputs - _SEED) // 2, _LINE)
        self.summary = nn.Linear(_WIDE, _LINE)
        self.line = nn.Conv1d(_LINE, _RANK * SIDE // _PATCHES, 2, padding=1, bias=False)
        # At first each drawing has a slab of its own, so that any shape can be roughly drawn.
        gaps = torch.linspace(0, _RANK - 1, SIDE)[:, None] - torch.arange(_RANK)
        self.slabs = nn.Parameter((-gaps.square()).exp().flatten())

    def forward(self, features: Tensor, seeds: Tensor) -> tuple[Tensor, Tensor]:
        """`features` are (B, across, across, along, C)."""
        wide = self.wide(self.inlet(torch.cat([features.flatten(3), seeds], dim=3)))
        narrow = self.narrow(enlarge(self.level, functional.gelu(wide), 2))
        drawings = enlarge(self.cells, functional.gelu(narrow), PATCH)

        slices = features.movedim(3, 1).unflatten(2, (-1, 2)).mean(dim=3).flatten(2)
        line = self.slices(slices) + self.summary(wide.mean(dim=(1, 2)))[:, None]
        profiles = enlarge(self.line, functional.gelu(line), SIDE // _PATCHES)
        return drawings, profiles + self.slabs.view(SIDE, _RANK)


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)
