"""A shape as the warps see it: samples of its outside, with its box stretched to the unit cube."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from qae_studio.errors import StudioError
from qae_studio.geometry.cubes import skin
from qae_studio.geometry.distance import Nearest, Solid
from qae_studio.geometry.sampling import spread_over
from qae_studio.geometry.shape import Shape
from qae_studio.transforms.warps_fit import Samples, affinities

SAMPLES = 3072

_THINNEST = 0.1  # of the longest side: a sheet's box is not stretched without end
_NORMAL_WEIGHT, _PATCH_WEIGHT = 4.5, 3.0
_PATCH_WIDTH, _PATCH_SHARPNESS, _PATCH_SAMPLES = 0.12, 3.0, 1500
_CROWD_CELLS, _FLAT_WEIGHT = 6.0, 0.05
_MIRROR_GAP, _MIRRORED_SHARE = 0.04, 0.9


@dataclass(frozen=True, eq=False)
class Surface:
    """Plain arrays: about 110 kB beside the shape's own."""

    shape: Shape  # without its colours; a voxel grid is the mesh of its cells' outer sides
    centre: np.ndarray
    extents: np.ndarray
    samples: Samples  # their traits are the normal, then the way to the middle of their face

    def to_cube(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) / self.extents

    def from_cube(self, points: np.ndarray) -> np.ndarray:
        return points * self.extents + self.centre

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(self.extents))

    @cached_property
    def nearest(self) -> Nearest:
        return Nearest(self.shape)


def prepare(shape: Shape, box: np.ndarray | None = None) -> Surface:
    """Of an upright mesh, cloud or voxel grid, in any units. What no view shows does not count.

    `box` (2, 3) stands in for its bounds, where it is already in a reference space.
    """
    bounds = box_of(shape)
    low, high = bounds if box is None else box
    centre, extents = (low + high) / 2, (high - low).clip(_THINNEST * (high - low).max())
    solid, outside = Solid.of(shape), skin(shape)
    walls = _walls(solid.cells)

    def described(cells: np.ndarray) -> Samples:
        places = solid.from_cells(cells)
        inward = solid.inward(places)
        normals = -inward / (np.linalg.norm(inward, axis=1, keepdims=True) + 0.02)
        return Samples((places - centre) / extents, normals)

    # A thin leg is sampled far beyond its share of the area, and so are rims and corners.
    tried = described(walls[spread_over(1 / _crowding(walls), 2 * SAMPLES)[0]])
    even = described(walls[spread_over(np.ones(len(walls)), _PATCH_SAMPLES)[0]])
    middles = _patch_middles(tried, even)
    chosen = _shuffled(spread_over(_FLAT_WEIGHT + np.linalg.norm(middles, axis=1), SAMPLES)[0])
    traits = np.hstack([_NORMAL_WEIGHT * tried.traits, _PATCH_WEIGHT * middles])[chosen]
    rough = tried.points[chosen]
    real = Shape(outside.vertices, outside.faces)
    points = (Nearest(real)(rough * extents + centre, 3).points - centre) / extents
    cube = (solid.from_cells(walls) - centre) / extents
    gaps = KDTree(cube, balanced_tree=False).query(rough[:500] * [-1, 1, 1])[0]
    symmetric = bool(np.mean(gaps < _MIRROR_GAP) > _MIRRORED_SHARE)
    samples = Samples(points.astype(np.float32), traits.astype(np.float32), symmetric)
    return Surface(real, centre, extents, samples)


def box_of(shape: Shape) -> np.ndarray:
    if not (len(shape.vertices) and 0 < shape.extents().max() < np.inf):
        raise StudioError("this shape has no size, so it has no points to match")
    return shape.bounds()


def _walls(cells: np.ndarray) -> np.ndarray:
    """(N, 3): the middle of each wall between a full cell and an empty one, block by block."""
    walls = np.vstack([np.argwhere(np.diff(cells, axis=a)) + np.eye(3)[a] / 2 for a in range(3)])
    return walls[np.lexsort((walls // 4).T)]


def _crowding(walls: np.ndarray) -> np.ndarray:
    blocks = tuple((walls // 2).astype(int).T)
    counts = np.zeros(np.max(blocks, axis=1) + 1)
    np.add.at(counts, blocks, 1)
    return ndimage.gaussian_filter(counts, _CROWD_CELLS / 2, mode="constant")[blocks]


def _shuffled(items: np.ndarray) -> np.ndarray:
    """So that any first few are evenly spaced along the original order."""
    return items[(np.arange(len(items)) * (5**0.5 - 1) / 2 % 1).argsort().argsort()]


def _patch_middles(samples: Samples, surface: Samples) -> np.ndarray:
    """The way along the surface to the middle of what faces alike: long at a corner of a seat."""
    ours, theirs = (Samples(s.points, _PATCH_SHARPNESS * s.traits) for s in (samples, surface))
    near = affinities(ours, theirs, _PATCH_WIDTH)
    middles = near @ surface.points.astype(np.float32) / near.sum(axis=1, keepdims=True)
    ways, normals = (middles - samples.points) / _PATCH_WIDTH, samples.traits
    return ways - normals * (ways * normals).sum(axis=1, keepdims=True)
