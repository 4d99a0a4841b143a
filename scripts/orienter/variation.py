"""Other shapes that stand the same way up: pieces left out, stretched, paired, put on a floor.

A batch is in random order, so each change is made to a fixed stretch of its rows.
"""

import torch
from torch import Tensor

from qae_studio.learning.orienter.views import Scans
from scripts.orienter.pool import Lots

PAIRED = (0.0, 0.07)
MIRRORED = slice(1, None, 2)
_ON_A_FLOOR, _BEFORE_A_WALL, _WITH_A_SPECK = (0.07, 0.1), (0.09, 0.11), (0.11, 0.125)
_CLOUDS, _VOXELS = slice(5, None, 12), slice(5, None, 36)
_NO_CREASES = slice(2, None, 17)


def rows_of(stretch: tuple[float, float], count: int) -> slice:
    return slice(round(stretch[0] * count), round(stretch[1] * count))


def varied(scans: Scans, lots: Lots) -> Scans:
    count = len(scans.points)
    scans = _stretched(_thinned(scans, lots))
    _pair(scans, rows_of(PAIRED, count))
    _add_plate(scans, rows_of(_ON_A_FLOOR, count), axis=1)
    _add_plate(scans, rows_of(_BEFORE_A_WALL, count), axis=2)
    specks = scans.points[rows_of(_WITH_A_SPECK, count), :, :1]
    specks.copy_(_uniform(specks, -0.9, 0.9, 3))
    for part in scans[:3]:
        part[MIRRORED, 0] *= -1
    return scans


def coarsen(scans: Scans) -> None:
    """As point clouds, voxels and smooth scans are seen: with no normals, or no creases."""
    scans.normals[_CLOUDS] = 0
    scans.crease_length[_CLOUDS] = 0
    scans.crease_length[_NO_CREASES] = 0
    for points in (scans.points[_VOXELS], scans.creases[_VOXELS]):
        within = torch.randint_like(points, 2) / 2 + 0.25
        points.copy_(((points * 32).floor() + within) / 32)


def _uniform(like: Tensor, low: float, high: float, rows: int = 1) -> Tensor:
    return like.new_empty(len(like), rows, 1).uniform_(low, high)


def _thinned(scans: Scans, lots: Lots) -> Scans:
    """Without some small pieces, and some without their undersides."""
    points = scans.points
    share = _uniform(points, -0.5, 0.35)
    start = _uniform(points, 0, 0.65)

    def kept(lot: Tensor) -> Tensor:
        return (lot < start) | (lot >= start + share)

    heights = points[:, 1:2]
    low, high = heights.amin(2, True), heights.amax(2, True)
    open_below = (_uniform(points, 0, 1) < 0.15) & (high - low > 0.1)
    underside = open_below & (heights < low + 0.01) & (scans.normals[:, 1:2].abs() > 0.99)
    on_surface = _resampled(kept(lots.points) & ~underside)
    staying = kept(lots.creases)
    return Scans(
        points.gather(2, on_surface),
        scans.normals.gather(2, on_surface),
        scans.creases.gather(2, _resampled(staying)),
        scans.crease_length * staying.float().mean((1, 2)),
    )


def _resampled(kept: Tensor) -> Tensor:
    """(B, 3, N): as many indices as before, spread over the kept ones."""
    reached = kept[:, 0].cumsum(1, dtype=torch.float32)
    count = reached.shape[1]
    places = (torch.arange(count, device=kept.device) + 0.5) * (reached[:, -1:] / count)
    return torch.searchsorted(reached, places)[:, None].expand(-1, 3, -1)


def _stretched(scans: Scans) -> Scans:
    """Along each axis, and more at one end or in the middle. Faces along the axes stay so."""
    like = scans.points
    scale = (_uniform(like, -0.33, 0.33, 3) * _uniform(like, 0.2, 1)).exp()
    half = like.abs().amax(2, True).clamp(min=1e-3)
    lean, waist = (_uniform(like, -most, most, 3) for most in (0.16, 0.1))

    def moved(points: Tensor) -> Tensor:
        along = (points / half).clamp_(-1.1, 1.1)
        return (along.square() - 1).mul_(along.mul_(waist).add_(lean).mul_(half)).add_(
            points
        ) * scale

    normals = torch.nn.functional.normalize(scans.normals / scale, dim=1)
    return Scans(moved(scans.points), normals, moved(scans.creases), scans.crease_length)


def _pair(scans: Scans, rows: slice) -> None:
    """Every other point goes to a smaller shape, which stands beside the first or on it."""
    first = scans.points[rows]
    others = slice(len(scans.points) - len(first), None)
    size, on_top = _uniform(first, 0.25, 1), _uniform(first, 0, 1) < 0.25
    size = torch.where(on_top, size * 0.5, size)
    second = scans.points[others] * size
    angle = _uniform(first, 0, 2 * torch.pi)
    reach = (first.abs().amax(2, True) + second.abs().amax(2, True)) * _uniform(first, 0.8, 1.4)
    shift = torch.cat([angle.cos(), angle, angle.sin()], 1) * reach * ~on_top
    base = torch.where(on_top, first[:, 1:2].amax(2, True), first[:, 1:2].amin(2, True))
    shift[:, 1:2] = base - second[:, 1:2].amin(2, True)
    for part in (scans.points, scans.creases):
        part[rows, :, ::2] = part[others, :, ::2] * size + shift
    scans.normals[rows, :, ::2] = scans.normals[others, :, ::2]
    scans.crease_length[rows] += scans.crease_length[others] * size.flatten()


def _add_plate(scans: Scans, rows: slice, axis: int) -> None:
    """Every third point goes to a rectangle that lies under the shape, or stands behind it."""
    points = scans.points[rows]
    low, high = points.amin(2, True), points.amax(2, True)
    half = (high - low) / 2 * _uniform(points, 1.05, 1.6, 3) + _uniform(points, 0, 0.5)
    centre = (low + high) / 2
    if axis != 1:
        centre[:, 1] = low[:, 1] + half[:, 1]
    centre[:, axis], half[:, axis] = low[:, axis], 0
    surface, border = points[:, :, ::3], scans.creases[rows, :, ::8]
    steps = torch.arange(surface.shape[2], device=points.device, dtype=torch.float64)
    lattice = (steps * steps.new_tensor([[0.8191725], [0.6710436], [0.5497005]])).frac().float()
    surface.copy_(centre + half * (2 * lattice - 1))
    outline = torch.randn_like(border) * (half > 0)
    border.copy_(centre + half * outline / outline.abs().amax(1, True).clamp(min=1e-9))
    scans.normals[rows, :, ::3] = 0
    scans.normals[rows, axis, ::3] = 1
