"""Blurred silhouettes, and how alike two descriptors are under each rotation."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from qae_studio.learning.sketches import cropped
from qae_studio.transforms.cube import cell_sources

_SIDE = 16
DESCRIPTOR_SIZE = 2 * _SIDE**3


def describe(grids: Tensor) -> Tensor:
    """Unit vectors on the CPU, whose dot products measure likeness.

    One half is the grid as it is. The other is the grid stretched to a cube, without which a
    squat chair would sooner lie on a tall one's back than stand beside it.
    """
    whole = grids.float().cpu()
    views = [view for grid in whole for view in (grid, cropped(grid))]
    small = torch.cat([functional.adaptive_avg_pool3d(view[None], _SIDE) for view in views])
    steps = torch.arange(_SIDE).float()
    gaps = steps - steps[:, None]
    blur = (-(gaps**2) / (2 * 0.8**2)).exp() * (gaps.abs() < 4)
    for _ in range(3):
        small = (small @ blur).permute(0, 3, 1, 2)
    # The root keeps a solid seat from drowning out the legs.
    return functional.normalize(small.flatten(1).sqrt()).view(len(grids), -1) / 2**0.5


_SOURCES = np.hstack([cell_sources(_SIDE), cell_sources(_SIDE) + _SIDE**3])


def likeness(descriptors: Tensor, references: Tensor, sources: np.ndarray = _SOURCES) -> Tensor:
    """(N, order, M): each rotation of each descriptor against each reference."""
    entries, order = descriptors.T.contiguous(), torch.from_numpy(sources)
    return torch.stack([entries.index_select(0, turn).T @ references.T for turn in order], dim=1)
