"""From the cells of shells to solid grids, for a batch on the device."""

import torch
from torch import Tensor


def as_points(cells: Tensor, resolution: int) -> Tensor:
    """Cells (B, 3, N) of a grid twice as fine, as points of the cube from -1 to 1."""
    return cells.float().add_(0.5 - resolution).div_(resolution)


def mark(points: Tensor, resolution: int) -> Tensor:
    """The cells that hold points (B, 3, N) of the cube from -1 to 1. Overwrites the points."""
    cells = points.add_(1).mul_(resolution / 2).clamp_(0, resolution - 1).floor_()
    flat = cells[:, 2].add_(cells[:, 1], alpha=resolution).add_(cells[:, 0], alpha=resolution**2)
    grids = points.new_zeros(len(points), resolution**3).scatter_(1, flat.long(), 1.0)
    return grids.view(len(points), resolution, resolution, resolution)


def fill(surfaces: Tensor) -> Tensor:
    """`geometry.voxels.fill` for a batch on the device."""
    side = surfaces.shape[1]
    marked = surfaces.to(torch.uint8)
    rising = torch.arange(1, side + 1, dtype=torch.uint8, device=surfaces.device)
    solid = torch.ones_like(marked)
    for _ in range(3):
        for depth in (rising.view(side, 1, 1), rising.flip(0).view(side, 1, 1)):
            farthest = (marked * depth).amax(dim=1, keepdim=True)
            solid *= (farthest + 1).maximum(depth).sub_(depth).clamp_(max=1)  # depth <= farthest
        marked, solid = (grid.permute(0, 2, 3, 1).contiguous() for grid in (marked, solid))
    return solid.float()
