"""Where a shape's surface lies and which way it faces: what co-alignment compares.

Volume alone cannot tell a bonnet from a boot. Slopes can, and pooled coarsely they are alike in
shapes whose proportions are not.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from qae_studio.geometry.depth import RADIUS, SIZE
from qae_studio.geometry.planar import STEPS
from qae_studio.transforms.cube import CUBE, cell_sources
from qae_studio.transforms.family import Group
from qae_studio.transforms.planar import PLANAR

_SIDE = 16  # at which slopes are measured
_POOLS = (3, 5)  # sides of the grids that they are summed in
_DIRECTIONS = np.array([cell for cell in np.ndindex(3, 3, 3) if cell != (1, 1, 1)]) - 1
_RINGS = (0.0, 0.4, 0.8)  # of the radius: where a picture's slopes are summed
_REACH = 0.25  # of the radius: how far round those places


@dataclass(frozen=True, eq=False)
class Sketches:
    """Descriptors of shapes: unit vectors on the CPU, whose entries a group only shuffles."""

    group: Group
    describe: Callable[[Tensor], Tensor]
    sources: np.ndarray  # (order, entries): under each member, where each entry comes from
    sharpness: float  # of the warm start's kernel, at the usual distance between two shapes


def cropped(grid: Tensor) -> Tensor:
    for axis in range(3):
        filled = grid.movedim(axis, 0).flatten(1).amax(dim=1).nonzero()
        grid = grid.narrow(axis, int(filled[0]), int(filled[-1] - filled[0]) + 1)
    return grid


def _grid_slopes(grids: Tensor) -> Tensor:
    """Of each grid as it is, and stretched to a cube, so that a squat chair meets a tall one."""
    rows = []
    for grid in grids.float().cpu():
        solids = torch.stack([_padded_sample(grid), _padded_sample(cropped(grid))])
        slopes = torch.stack(torch.gradient(solids, dim=(1, 2, 3)), dim=1)[..., 1:-1, 1:-1, 1:-1]
        slopes = slopes.flatten(2)
        steepness = slopes.square().sum(dim=1, keepdim=True).sqrt()
        facing = (_unit_directions() @ (slopes / (steepness + 1e-6))).clamp_(min=0.2)
        votes = facing.square_().square_().square_().square_().mul_(steepness)
        pooled = (votes @ _pooling()).sqrt().split([side**3 for side in _POOLS], dim=2)
        rows.append(torch.cat([functional.normalize(part.flatten(1)) for part in pooled], dim=1))
    return functional.normalize(torch.stack(rows).flatten(1))


def _padded_sample(grid: Tensor) -> Tensor:
    """Blurred, on _SIDE cells an axis and one more at each end."""
    for _ in range(3):
        grid = (grid @ _bells(grid.shape[-1], _SIDE, margin=1)).permute(2, 0, 1)
    return grid


@cache
def _bells(given: int, side: int, margin: int = 0) -> Tensor:
    """(given, side + 2 margin): a Gaussian round the middle of each of `side` cells."""
    places = (torch.arange(given) + 0.5) * side / given
    gaps = places[:, None] - (torch.arange(-margin, side + margin) + 0.5)
    return (-gaps.square() / (2 * 0.57**2)).exp() * (gaps.abs() < 2.5)


@cache
def _pooling() -> Tensor:
    bells = [_bells(_SIDE, side) for side in _POOLS]
    return torch.cat([each.kron(each).kron(each) for each in bells], dim=1)


@cache
def _unit_directions() -> Tensor:
    return functional.normalize(torch.tensor(_DIRECTIONS).float())


@cache
def grid_sketches() -> Sketches:
    turned = _DIRECTIONS @ CUBE.rotations
    directions = np.abs(turned[:, :, None] - _DIRECTIONS).sum(axis=3).argmin(axis=2)
    parts: list[np.ndarray] = []
    for side in 2 * _POOLS:
        own = directions[:, :, None] * side**3 + cell_sources(side)[:, None]
        parts.append(own.reshape(CUBE.order, -1) + sum(part.shape[1] for part in parts))
    return Sketches(CUBE, _grid_slopes, np.hstack(parts), 0.5)


def _picture_slopes(pictures: Tensor) -> Tensor:
    """For each spoke and ring, the slopes near it, by their direction against the spoke's.

    Places are coarse and directions fine, so the edges' directions settle the last few degrees.
    """
    gaps = torch.arange(SIZE) - torch.arange(SIZE)[:, None]
    blur = (-(gaps**2) / (2 * 1.0**2)).exp() * (gaps.abs() < 5)
    pictures = pictures.float().cpu()
    right, up = blur @ pictures @ (blur * gaps).T, -(blur * gaps) @ pictures @ blur
    angles, steepness = (up.atan2(right) * STEPS / (2 * torch.pi)).flatten(1), up.hypot(right)
    votes = torch.zeros(len(pictures), STEPS, SIZE**2)
    for nearer in (angles.floor(), angles.floor() + 1):
        shares = steepness.flatten(1) * (1 - (angles - nearer).abs())
        votes.scatter_add_(1, (nearer.long() % STEPS)[:, None], shares[:, None])
    pooled = (votes @ _polar_pooling()).unflatten(2, (STEPS, -1))
    spokes = torch.arange(STEPS)[:, None]
    against_spoke = pooled[:, (spokes + spokes.T) % STEPS, spokes]
    return functional.normalize(against_spoke.flatten(1).sqrt())


@cache
def _polar_pooling() -> Tensor:
    """(pixels, spokes × rings)"""
    steps = (torch.arange(SIZE) - (SIZE - 1) / 2) / RADIUS
    pixels = torch.complex(*torch.meshgrid(steps, -steps, indexing="xy")).flatten()
    spokes = torch.polar(torch.ones(STEPS), torch.arange(STEPS) * 2 * torch.pi / STEPS)
    gaps = (pixels[:, None] - spokes.outer(torch.tensor(_RINGS)).flatten()).abs() / _REACH
    return (-gaps.square() / 2).exp() * (gaps < 4)


@cache
def picture_sketches() -> Sketches:
    entries = np.arange(STEPS * STEPS * len(_RINGS))
    sources = [np.roll(entries, step * len(entries) // STEPS) for step in range(STEPS)]
    return Sketches(PLANAR, _picture_slopes, np.stack(sources), 2.0)
