"""The autoencoder: an encoder that sees a whole orbit at once, a pose head and a decoder."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.nn import orbit_pool
from qae_studio.transforms.cube import cell_sources
from qae_studio.transforms.family import Group

PATCH = 4
BLOCK = 2 * PATCH
_CACHED_VIEWS = 2
VIEW_SIDE = 32  # of the transformed pictures that the encoder sees


@dataclass(frozen=True)
class Architecture:
    resolution: int
    latent_size: int
    categories: int
    encoder_widths: tuple[int, ...]  # one a level, from patches down to a side of 2
    view_size: int
    decoder_widths: tuple[int, ...]  # one a level, from a side of 4 up to patches
    dimensions: int

    @property
    def input_shape(self) -> tuple[int, ...]:
        return (self.resolution,) * self.dimensions


class Scores(NamedTuple):
    poses: Tensor  # (B, categories, order) logits: this rotation makes it an upright that category
    unknown: Tensor  # (B,) logit, on the same scale: it is of no category
    square: Tensor  # (B,) logit: some cube rotation makes it upright
    tilt: Tensor  # (B, 3) rotation vector by which it is off square

    def log_probabilities(self, temperature: float = 1.0) -> tuple[Tensor, Tensor]:
        """Of the poses and of `unknown`, under one softmax."""
        logits = torch.cat([self.poses.flatten(1), self.unknown[:, None]], dim=1)
        joint = (logits / temperature).log_softmax(dim=1)
        return joint[:, :-1].view_as(self.poses), joint[:, -1]


class RotatedConvolution(nn.Module):
    """A convolution whose stride is its kernel, with the kernel turned instead of the data."""

    taps: Tensor

    def __init__(self, inputs: int, outputs: int, side: int) -> None:
        super().__init__()
        fan_in = inputs * side**3
        self.weight = nn.Parameter(torch.randn(outputs, inputs, side**3) * (2 / fan_in) ** 0.5)
        taps = cell_sources(side).argsort(axis=1)[:, None] + side**3 * np.arange(inputs)[:, None]
        self.register_buffer("taps", torch.tensor(taps).flatten(1), persistent=False)

    def kernels(self, members: Tensor) -> Tensor:
        """(G, inputs × cells, outputs)"""
        taps = self.taps.index_select(0, members)
        by_tap = self.weight.flatten(1).T.contiguous()
        return by_tap.index_select(0, taps.flatten()).view(*taps.shape, -1)


class OrbitEncoder(nn.Module):
    """Features of each rotation of a grid, equal to those of a plain Conv3d stack on that rotation.

    The first two layers work inside blocks of 8³ cells. They skip the empty blocks, which they
    would map to zero, and turn their kernels instead of the data. Only the few features of each
    block are then moved to where the rotation puts them.
    """

    block_sources: Tensor

    def __init__(self, resolution: int, widths: tuple[int, ...], view_size: int) -> None:
        super().__init__()
        self.patches = RotatedConvolution(1, widths[0], PATCH)
        self.blocks = RotatedConvolution(widths[0], widths[1], 2)
        self.levels = nn.ModuleList(nn.Linear(8 * a, b) for a, b in pairwise(widths[1:]))
        self.dense = nn.Sequential(
            nn.LayerNorm(8 * widths[-1], elementwise_affine=False),
            nn.Linear(8 * widths[-1], view_size),
            nn.GELU(),
        )
        side = resolution // BLOCK
        sources = cell_sources(side)[:, _octree_order(side)]
        self.register_buffer("block_sources", torch.tensor(sources), persistent=False)

    def forward(self, grids: Tensor, members: Tensor) -> Tensor:
        """(B, R, R, R) and (G,) to (G, B, view_size)."""
        views, batch = len(members), len(grids)
        cells, slots = _filled_blocks(grids)
        # A CPU is quicker with a few views at a time, whose features stay in its cache.
        at_once = _CACHED_VIEWS if grids.is_cpu and batch > 1 else views
        layers = (layer.kernels(members).split(at_once) for layer in (self.patches, self.blocks))
        features = torch.cat([_block_features(cells, *pair) for pair in zip(*layers, strict=True)])
        features = features.relu_()

        first_rows = torch.arange(views, device=grids.device) * features.shape[1]
        rows = slots[:, self.block_sources[members]].transpose(0, 1) + first_rows[:, None, None]
        features = features.flatten(0, 1).index_select(0, rows.flatten())
        for level in self.levels:
            features = level(features.view(-1, 8 * features.shape[1])).relu_()
        return self.dense(features.view(views, batch, -1))


def _block_features(cells: Tensor, patch_kernels: Tensor, block_kernels: Tensor) -> Tensor:
    """(G, N blocks, features)"""
    patches = (patch_kernels.mT.flatten(0, 1) @ cells).relu_()
    return block_kernels.mT.bmm(patches.view(*block_kernels.shape[:2], -1)).mT


def _octree_order(side: int) -> np.ndarray:
    """The cells of a grid in the order that keeps the eight children of every cube together."""
    halvings = side.bit_length() - 1
    bits = [axis * halvings + bit for bit in range(halvings) for axis in range(3)]
    return np.arange(side**3).reshape([2] * 3 * halvings).transpose(bits).ravel()


def _filled_blocks(grids: Tensor) -> tuple[Tensor, Tensor]:
    """The cells (64, 8 patches × N blocks), and which of the N stands at each place (B, places).

    Block 0 is empty, and stands for all the empty ones. A GPU keeps every block: it could only
    leave some out by waiting for their count.
    """
    side = grids.shape[1] // BLOCK
    split = grids.reshape(len(grids), *(side, BLOCK) * 3)
    blocks = split.permute(0, 1, 3, 5, 2, 4, 6).reshape(-1, BLOCK**3)
    filled = blocks.amax(dim=1) > (0 if grids.is_cpu else -1)
    kept = functional.pad(blocks[filled] if grids.is_cpu else blocks, (0, 0, 1, 0))
    patches = kept.T.contiguous().view(*(2, PATCH) * 3, -1).permute(1, 3, 5, 0, 2, 4, 6)
    return patches.reshape(PATCH**3, -1), (filled.cumsum(dim=0) * filled).view(len(grids), -1)


class PictureEncoder(nn.Module):
    """The same stack of strided convolutions in 2D, on every transformation of each picture."""

    def __init__(
        self, orbit: Callable[[Tensor, Tensor], Tensor], widths: tuple[int, ...], view_size: int
    ) -> None:
        """`orbit` takes pictures (B, S, S) and G members to (B, G, VIEW_SIDE, VIEW_SIDE)."""
        super().__init__()
        self._orbit = orbit
        inputs = PATCH**2, *(4 * width for width in widths)
        self.levels = nn.ModuleList(map(nn.Linear, inputs, widths))
        for level in self.levels:
            nn.init.kaiming_normal_(level.get_parameter("weight"))
        self.dense = nn.Sequential(
            nn.LayerNorm(inputs[-1], elementwise_affine=False),
            nn.Linear(inputs[-1], view_size),
            nn.GELU(),
        )

    def forward(self, pictures: Tensor, members: Tensor) -> Tensor:
        """(B, S, S) and G members to (G, B, view_size)."""
        views = self._orbit(pictures, members).reshape(-1, 2, 2, 2, PATCH, 2, 2, 2, PATCH)
        # In this order, the four children of every square lie together.
        features = views.permute(0, 1, 5, 2, 6, 3, 7, 4, 8).reshape(-1, PATCH**2)
        for level in self.levels:
            features = level(features).relu_()
            features = features.view(-1, 4 * features.shape[1])
        return self.dense(features).view(len(pictures), len(members), -1).transpose(0, 1)


class PoseHead(nn.Module):
    """Every view votes on every pose, and the votes are averaged in the input's own frame."""

    seen_as: Tensor
    rotations: Tensor

    def __init__(self, view_size: int, categories: int, group: Group) -> None:
        super().__init__()
        self.votes = nn.Linear(view_size, categories * group.order)
        self.others = nn.Linear(view_size, 5)
        # If h makes the input upright, h g⁻¹ makes its view g upright.
        seen_as = group.product[:, group.inverse].T
        self.register_buffer("seen_as", torch.tensor(seen_as), persistent=False)
        self.register_buffer("rotations", torch.tensor(group.rotations).float(), persistent=False)

    def forward(self, views: Tensor, members: Tensor) -> Scores:
        order = len(self.rotations)
        gain = np.sqrt(order) / len(members)  # a plain mean of fresh votes is too faint to learn
        votes = self.votes(views).unflatten(2, (-1, order))
        poses = votes.gather(3, self.seen_as[members][:, None, None].expand_as(votes))
        others = self.others(views)
        unknown, square = others[..., :2].mean(dim=0).unbind(dim=1)
        tilt = others[..., 2:].bmm(self.rotations[members]).mean(dim=0)
        return Scores(poses.sum(dim=0) * gain, unknown, square, tilt)


class Decoder(nn.Module):
    """Logits of cells or pixels. Kernels are twice their stride, so that no seams show."""

    def __init__(self, latent_size: int, widths: tuple[int, ...], dimensions: int) -> None:
        super().__init__()
        self._seed_shape = (4,) * dimensions
        seed_size = widths[0] * 4**dimensions
        self.dense = nn.Sequential(
            nn.Linear(latent_size, 256), nn.GELU(), nn.Linear(256, seed_size), nn.GELU()
        )
        convolution = {2: nn.Conv2d, 3: nn.Conv3d}[dimensions]
        self.levels = nn.ModuleList(
            convolution(a, 2**dimensions * b, 2, padding=1) for a, b in pairwise(widths)
        )
        self.cells = convolution(widths[-1], PATCH**dimensions, 2, padding=1, bias=False)
        self.emptiness = nn.Parameter(torch.tensor(-2.0))

    def forward(self, codes: Tensor) -> Tensor:
        return enlarge(self.cells, self.features(codes), PATCH)[..., 0] + self.emptiness

    def features(self, codes: Tensor) -> Tensor:
        """(B, X, ..., C), one for each patch."""
        # A blend of two codes is shorter than either, and would decode faintly.
        codes = functional.layer_norm(codes, codes.shape[1:])
        features = self.dense(codes).view(len(codes), *self._seed_shape, -1)
        for level in self.levels:
            features = functional.gelu(enlarge(level, features, 2))
        return features


def enlarge(convolution: nn.Module, features: Tensor, factor: int) -> Tensor:
    """A transposed convolution on (B, X, ..., C), as a faster plain one that writes blocks."""
    axes = features.dim() - 2
    blocks = convolution(features.movedim(-1, 1)).movedim(1, -1)
    side = blocks.shape[1] * factor
    interleaved = [1 + axis + within for axis in range(axes) for within in (0, axes)]
    cells = blocks.unflatten(-1, (*[factor] * axes, -1)).permute(0, *interleaved, -1)
    margins = (0, 0, *[-factor // 2] * 2 * axes)  # one crop, where slices would be one an axis
    return functional.pad(cells.reshape(len(blocks), *[side] * axes, -1), margins)


class Autoencoder(nn.Module):
    def __init__(self, architecture: Architecture, encoder: nn.Module, group: Group | None) -> None:
        """Without a `group` of poses to choose from, it has no pose head."""
        super().__init__()
        self.architecture = sizes = architecture
        self.encoder = encoder
        self.to_code = nn.Linear(sizes.view_size, sizes.latent_size)
        self.head = PoseHead(sizes.view_size, sizes.categories, group) if group else None
        self.decoder = Decoder(sizes.latent_size, sizes.decoder_widths, sizes.dimensions)

    def forward(self, inputs: Tensor, members: Tensor) -> tuple[Tensor, Scores | None]:
        """The latent code, pooled over the given transformations, and the pose scores."""
        views = self.encoder(inputs, members)
        return self.pool(views), self.head(views, members) if self.head else None

    def pool(self, views: Tensor) -> Tensor:
        pooled = orbit_pool(self.to_code(views))
        return functional.layer_norm(pooled, pooled.shape[1:])
