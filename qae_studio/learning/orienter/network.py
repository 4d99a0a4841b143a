"""A network on the orbit of a shape's views. Turning the shape permutes its answers exactly."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from qae_studio.geometry.cube import POSES_OF_UP, PRODUCT, ROTATIONS
from qae_studio.learning.orienter.views import CHANNELS, orbit_pixels

_PATCH = 4


@dataclass(frozen=True)
class Layout:
    side: int  # of the views, in pixels: one less than a multiple of the patch
    stride: int  # every so-manyth point of a scan is drawn
    widths: tuple[int, ...]  # of the convolutions; each stage halves the picture
    blocks: tuple[int, ...]  # residual convolutions in each stage
    features: int  # for each pose
    mixers: int
    categories: int


class Answers(NamedTuple):
    poses: Tensor  # (B, 24) logits
    ups: Tensor  # (B, 6, 3): the true up, if it is near each of `cube.UPS`
    level: Tensor  # (B,) logit that the true up lies along an axis
    square: Tensor  # (B,) logit that the front does too
    has_front: Tensor  # (B,) logit
    categories: Tensor  # (B, categories + 1) logits; the last is for none of them
    features: Tensor  # (B, features): near for shapes that are alike, in any poses


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.convolution(pictures).add_(pictures).relu_()


class Mixer(nn.Module):
    """A convolution over the group: each pose reads all 24, in the order that it sees them."""

    neighbours: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("neighbours", torch.tensor(PRODUCT.T.ravel()), persistent=False)
        self.norm = nn.LayerNorm(features)
        self.narrow = nn.Linear(features, features // 4)
        self.mix = nn.Linear(6 * features, features)
        self.out = nn.Linear(features, features)
        self.dropout = nn.Dropout(0.1)

    def forward(self, poses: Tensor) -> Tensor:
        around = self.narrow(self.norm(poses)).index_select(1, self.neighbours)
        mixed = self.mix(around.view(len(poses), 24, -1)).relu_()
        return poses + self.out(self.dropout(mixed))


class OrbitNetwork(nn.Module):
    patches: Tensor
    rotations: Tensor
    poses_of_up: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.register_buffer("patches", torch.tensor(_patch_pixels(layout.side)), persistent=False)
        self.register_buffer("rotations", torch.tensor(ROTATIONS).float(), persistent=False)
        self.register_buffer("poses_of_up", torch.tensor(POSES_OF_UP), persistent=False)
        self.embed = nn.Linear(_PATCH**2 * len(CHANNELS), layout.widths[0])
        layers: list[nn.Module] = [Residual(layout.widths[0]) for _ in range(layout.blocks[0])]
        cells = self._cells = (layout.side + 1) // _PATCH
        for (narrow, wide), blocks in zip(pairwise(layout.widths), layout.blocks[1:], strict=True):
            layers += [nn.Conv2d(narrow, wide, 3, 2, 1), nn.ReLU(inplace=True)]
            layers += [Residual(wide) for _ in range(blocks)]
            cells = (cells + 1) // 2
        self.convolutions = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.describe = nn.Linear(cells**2 * layout.widths[-1], layout.features)
        self.mixers = nn.Sequential(
            *(Mixer(layout.features) for _ in range(layout.mixers)), nn.LayerNorm(layout.features)
        )
        self.head = nn.Linear(layout.features, 6 + layout.categories + 1)

    def forward(self, views: Tensor) -> Answers:
        count = len(views)
        pixels = views.permute(0, 1, 3, 4, 2).reshape(count, -1, len(CHANNELS))
        pixels = nn.functional.pad(pixels, (0, 0, 0, 1)).index_select(1, self.patches)
        patches = self.embed(pixels.view(24 * count, self._cells, self._cells, -1)).relu_()
        pictures = self.convolutions(patches.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        poses = self.mixers(self.describe(pictures.reshape(count, 24, -1)))
        with torch.autocast(views.device.type, enabled=False):
            answers = self.head(poses.float())
            scores, right, front = answers[..., :3].unbind(2)
            leaning = torch.stack([right, torch.ones_like(right), front], 2)
            ups = torch.einsum("bgi,gij->bgj", leaning, self.rotations)[:, self.poses_of_up]
            # What holds of the whole shape is read where it stands best, which no turn changes.
            best = scores.detach().mul(0.5).softmax(1)[..., None]
            whole, features = ((best * each).sum(1) for each in (answers[..., 3:], poses))
        ups = nn.functional.normalize(ups.sum(2), dim=2)
        return Answers(scores, ups, whole[:, 0], whole[:, 1], whole[:, 2], whole[:, 3:], features)


def _patch_pixels(side: int) -> np.ndarray:
    """The orbit's pixels, patch by patch. The number past the last stands for the blank margin."""
    padded = np.pad(orbit_pixels(side), ((0, 0), (0, 1), (0, 1)), constant_values=6 * side**2)
    cells = (side + 1) // _PATCH
    return padded.reshape(24, cells, _PATCH, cells, _PATCH).swapaxes(2, 3).ravel()
