"""Six orthographic views of scans. A cube rotation only swaps and turns them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.scan import Scan

CHANNELS = DEPTH, FACING, FLUSH, LAYERS, CREASES = range(5)

# An axis gets pixels by this power of its length, so that a door's side view shows its handle.
_POWER = 0.6
_THINNEST = 0.02
_DEPTH_STEPS, _ANGLE_STEPS = 1024, 1024
_FLUSH_SINE = 0.06
_HIDDEN_CELLS = 1.5  # how far behind the surface a crease still shows


class Scans(NamedTuple):
    """A batch: (B, 3, N) each, and the creases' lengths (B,)."""

    points: Tensor
    normals: Tensor
    creases: Tensor
    crease_length: Tensor

    @classmethod
    def of(cls, scans: Sequence[Scan], device: torch.device, stride: int = 1) -> "Scans":
        def stacked(name: str) -> Tensor:
            arrays = [getattr(scan, name)[:, ::stride] for scan in scans]
            return torch.from_numpy(np.stack(arrays)).to(device)

        lengths = torch.tensor([scan.crease_length for scan in scans], device=device)
        return cls(stacked("points"), stacked("normals"), stacked("creases"), lengths)

    def turned(self, rotations: Tensor) -> "Scans":
        """By (B, 3, 3). One scan may take many rotations."""
        points, normals, creases = (rotations @ part for part in self[:3])
        return Scans(points, normals, creases, self.crease_length.expand(len(rotations)))


def draw_views(scans: Scans, side: int) -> Tensor:
    """(B, 6, channels, side, side): from +X, +Y, +Z, -X, -Y and -Z.

    A view along one axis has the next two as its rows and columns. `side` is odd, so that rounding
    to a pixel treats both directions of an axis alike.
    """
    low = torch.minimum(scans.points.amin(2, True), scans.creases.amin(2, True))
    high = torch.maximum(scans.points.amax(2, True), scans.creases.amax(2, True))
    longest = (high - low).amax(1, True).clamp(min=1e-9)
    shares = ((high - low) / longest).clamp(min=_THINNEST)
    spans = (side - 1.02) * shares**_POWER  # in pixels

    def placed(points: Tensor) -> tuple[Tensor, Tensor]:
        """Each point's pixel in the views along each axis, and its height toward them."""
        within = (points - (low + high) / 2).div_(shares * longest)
        x, y, z = (within * spans).round_().add_(side // 2).unbind(1)
        pixels = torch.stack([z.add(y, alpha=side), x.add(z, alpha=side), y.add(x, alpha=side)], 1)
        return pixels.long(), within.mul_(_DEPTH_STEPS - 2).round_()

    pixels, heights = placed(scans.points)
    blank = heights.new_zeros(len(pixels), 3, side * side)
    # Depth in the high digits and the angle in the low ones, so one maximum settles both.
    angles = (
        scans.normals.abs().mul_(_ANGLE_STEPS - 1).round_().add_(_DEPTH_STEPS / 2 * _ANGLE_STEPS)
    )
    keys = [angles.add(heights, alpha=sign * _ANGLE_STEPS).int() for sign in (1, -1)]
    nearest = torch.cat([blank.int().scatter_reduce_(2, pixels, k, "amax") for k in keys], 1)
    nearest = _closed(nearest.float().unflatten(2, (side, side))).flatten(2)
    depth = (nearest / _ANGLE_STEPS).floor_()
    facing = (nearest - depth * _ANGLE_STEPS) / (_ANGLE_STEPS - 1)
    flush = ((facing.square() - 1) / _FLUSH_SINE**2).clamp_(min=-20).exp_()

    counts = blank.scatter_add(2, pixels, blank.new_ones(()).expand_as(pixels))
    usual = pixels.shape[2] / (counts > 0).sum(2, True)
    layers = (counts / usual).log1p_().repeat(1, 2, 1)

    pixels, heights = placed(scans.creases)
    slack = _HIDDEN_CELLS * _DEPTH_STEPS / spans + _DEPTH_STEPS / 2
    seen = [
        blank.scatter_add(2, pixels, (sign * heights + slack >= front.gather(2, pixels)).float())
        for sign, front in zip((1, -1), depth.chunk(2, 1), strict=True)
    ]
    apiece = scans.crease_length[:, None, None] * side / (longest * pixels.shape[2])
    creases = (torch.cat(seen, 1) * apiece).tanh_()

    depth = (0.25 + 0.75 * depth / _DEPTH_STEPS) * (nearest > 0)
    return torch.stack([depth, facing, flush, layers, creases], 2).unflatten(3, (side, side))


def orbit_pixels(side: int) -> np.ndarray:
    """(24, side, side): where in the six views each pixel of each pose's front view lies."""
    steps = np.arange(side) - side // 2
    index = np.empty((24, side, side), np.int64)
    for pose, (right, up, front) in enumerate(ROTATIONS.astype(int)):
        axis = int(np.abs(front).argmax())
        cells = steps[None, :, None] * right - steps[:, None, None] * up + side // 2
        view = axis + 3 * (front[axis] < 0)
        index[pose] = (view * side + cells[..., (axis + 1) % 3]) * side + cells[..., (axis + 2) % 3]
    return index


def widest(pictures: Tensor) -> Tensor:
    """The maximum over each pixel's 3×3 neighbourhood, of (B, C, H, W)."""
    if pictures.is_cuda:
        return max_pool2d(pictures, 3, 1, 1)
    for axis in (2, 3):  # several times as fast on a CPU
        length, spread = pictures.shape[axis] - 1, pictures.clone()
        for start in (0, 1):
            spread.narrow(axis, start, length).clamp_(min=pictures.narrow(axis, 1 - start, length))
        pictures = spread
    return pictures


def _closed(pictures: Tensor) -> Tensor:
    """Without the pinholes that points leave, through which the far side would show."""
    padded = torch.nn.functional.pad(pictures, (1, 1, 1, 1))
    return -widest(-widest(padded))[:, :, 1:-1, 1:-1]
