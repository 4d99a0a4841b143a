"""Which cube rotations leave a shape's views as they are, down to its handles and seams."""

from collections.abc import Iterable
from functools import cache

import torch
from torch import Tensor

from qae_studio.geometry.cube import POSES_OF_UP, PRODUCT, ROTATIONS
from qae_studio.learning.orienter.views import CREASES, DEPTH, orbit_pixels, widest

_DEPTH_STEP, _CREASE_STEP = 0.015, 0.5
_MISMATCH = 0.001  # share of the shape's pixels that may differ


def symmetries_among(views: Tensor, rotations: Iterable[int]) -> tuple[int, ...]:
    """Of views (6, channels, side, side). Always with the identity."""
    tried = [rotation for rotation in rotations if rotation]
    if not tried:
        return (0,)
    pictures = views[:, [DEPTH, CREASES]].cpu()
    pixels = _six_sides(views.shape[-1])
    steps = torch.tensor([[_DEPTH_STEP], [_CREASE_STEP]])
    ceiling = widest(pictures).transpose(0, 1).flatten(1)[:, pixels[0]] + steps
    flat = pictures.transpose(0, 1).flatten(1)
    allowed = _MISMATCH * (pictures[:, 0] > 0).sum()
    return 0, *(turn for turn in tried if (flat[:, pixels[turn]] > ceiling).sum() <= allowed)


@cache
def _six_sides(side: int) -> Tensor:
    """(24, pixels): where the six views of each turned shape lie in those of the shape."""
    facing = [int((ROTATIONS[:, 2] @ ROTATIONS[poses[0], 1]).argmax()) for poses in POSES_OF_UP]
    return torch.tensor(orbit_pixels(side)[PRODUCT[facing].T].reshape(24, -1))
