"""Shapes that a user has put right, and what they say of the poses of shapes like them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.creases import SIDE
from qae_studio.learning.coalign import DESCRIPTOR_SIZE, describe, likeness
from qae_studio.transforms.cube import cell_sources

PORTRAIT_SIZE = DESCRIPTOR_SIZE + SIDE**3
CREASE_SOURCES = cell_sources(SIDE)

# The constants here were fitted on pairs of validation shapes.
_CREASE_SHARE = 0.4
_WITHOUT_CREASES = 1.4  # silhouettes alone understate the distance between two shapes
_ALIKE = (0.85, 0.9)  # where a lesson starts to count, and where it counts in full
_NOISE = 0.004  # in the distance between two samplings of one shape
_SHARPNESS = 12.0
_MISFIT, _VETO = np.log(1.25), 60.0  # the right pose is seldom this much farther than the closest
_MOST_LOGITS = 40.0


@dataclass(frozen=True, eq=False)
class Lessons:
    portraits: Tensor  # (N, PORTRAIT_SIZE), on the CPU
    categories: tuple[str, ...]


def portrait(grid: np.ndarray, creases: np.ndarray) -> Tensor:
    """A blurred silhouette and then a crease grid, rounded as a model file keeps them."""
    silhouette = describe(torch.tensor(grid.copy())[None])[0]
    return torch.cat([silhouette, torch.tensor(creases.ravel())]).half().float()


def resemblance(portraits: Tensor, references: Tensor) -> np.ndarray:
    """(N, 24, M), at most one: each rotation of each portrait against each reference."""
    (own, own_creases), (theirs, their_creases) = (
        each.split([DESCRIPTOR_SIZE, SIDE**3], dim=1) for each in (portraits, references)
    )
    outlines, seams = likeness(own, theirs), likeness(own_creases, their_creases, CREASE_SOURCES)
    creased = own_creases.any(dim=1)[:, None, None] & their_creases.any(dim=1)
    alike = outlines.lerp(seams, _CREASE_SHARE).where(
        creased, 1 - _WITHOUT_CREASES * (1 - outlines)
    )
    return alike.clamp(max=1).double().numpy()


def fit(alike: np.ndarray) -> np.ndarray:
    """The log likelihood of each pose of one shape, from its resemblance in that pose.

    It goes by the ratio of distances: a handle counts between near copies, and not between cousins.
    """
    misfit = np.log((1 - alike + _NOISE) / (1 - alike.max() + _NOISE))
    return -(_SHARPNESS * misfit + _VETO * (misfit - _MISFIT).clip(0)).clip(max=_MOST_LOGITS)


def trust(alike: np.ndarray) -> float:
    """From zero, for a shape that a lesson must not touch, to one."""
    return float(np.interp(alike.max(), _ALIKE, (0, 1)))
