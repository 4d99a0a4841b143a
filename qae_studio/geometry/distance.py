"""How far points are from a shape: from its real surface, or as a field on a grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from trimesh import triangles

from qae_studio.geometry.sampling import on_triangles, spread_indices, spread_over
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import voxelise

_SIDE, _MARGIN = 64, 2  # cells
_PROBES = 20_000
_MOST_CENTRES = 60_000
_CANDIDATES = 12
_CHUNK = 20_000


def signed_distances(solid: np.ndarray) -> np.ndarray:
    """In cells, from each centre to the surface of a boolean grid: negative inside."""
    outside, inside = (ndimage.distance_transform_edt(part) for part in (~solid, solid))
    return np.where(solid, 0.5 - inside, outside - 0.5).astype(np.float32)


def interpolated(grid: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """A grid (X, Y, Z) or (X, Y, Z, C), between the centres of its cells."""
    if grid.ndim == 4:
        return np.column_stack([interpolated(each, cells) for each in np.moveaxis(grid, 3, 0)])
    return ndimage.map_coordinates(grid, cells.T, order=1, mode="nearest")


@dataclass(frozen=True, eq=False)
class Solid:
    """A shape as filled cells, 64 along its longest side, with a few empty ones all round."""

    cells: np.ndarray
    origin: np.ndarray  # the centre of the first cell
    cell_size: float

    @classmethod
    def of(cls, shape: Shape) -> "Solid":
        cells, (low, high) = voxelise(shape, _SIDE), shape.bounds()
        box = ndimage.find_objects(cells.view(np.uint8))[0]
        size = (high - low).max() / _SIDE
        first = np.array([each.start for each in box]) - _MARGIN - (_SIDE - 1) / 2
        return cls(np.pad(cells[box], _MARGIN), (low + high) / 2 + first * size, size)

    def from_cells(self, cells: np.ndarray) -> np.ndarray:
        return self.origin + cells * self.cell_size

    def read(self, grid: np.ndarray, points: np.ndarray) -> np.ndarray:
        """A grid like `cells`, at some points of the shape."""
        return interpolated(grid, (points - self.origin) / self.cell_size)

    def inward(self, points: np.ndarray) -> np.ndarray:
        """The slope of the blurred solid, by the cell: a soup's winding cannot tell in from out."""
        return self.read(self._slopes, points)

    @cached_property
    def _slopes(self) -> np.ndarray:
        blurred = ndimage.gaussian_filter(self.cells.astype(np.float32), 1.5, mode="constant")
        return np.stack(np.gradient(blurred), axis=-1)


class Landing(NamedTuple):
    points: np.ndarray  # (N, 3)
    corners: np.ndarray  # (N, 3): the vertices round each point; on a cloud, one of them thrice
    weights: np.ndarray  # (N, 3): of those vertices


class Nearest:
    """Finds the closest point of a mesh or a cloud, among the faces of the nearest probes."""

    def __init__(self, shape: Shape) -> None:
        low, high = shape.bounds()
        self._centre, self._size = (low + high) / 2, (high - low).max() or 1.0
        # trimesh's tolerances are absolute.
        unit = Shape((shape.vertices - self._centre) / self._size, shape.faces)
        areas = unit.face_areas()
        faces, areas = unit.faces[areas > 1e-14], areas[areas > 1e-14]
        self._vertices, self._is_mesh = unit.vertices, len(faces) > 0
        if self._is_mesh:
            spread = on_triangles(Shape(unit.vertices, faces), areas, _PROBES)[0].T
            small = faces[spread_indices(len(faces), _MOST_CENTRES)]
            self._corners = np.vstack([faces[spread_over(areas, _PROBES)[0]], small])
            probes = np.vstack([spread, unit.vertices[small].mean(axis=1)])
        else:
            used = np.unique(shape.faces) if shape.is_mesh else np.arange(len(shape.vertices))
            self._corners, probes = used[:, None].repeat(3, axis=1), unit.vertices[used]
        self._tree = KDTree(probes, balanced_tree=False, compact_nodes=False)

    def __call__(self, points: np.ndarray, candidates: int = _CANDIDATES) -> Landing:
        """Fewer `candidates` are quicker, and may land on a face beside the closest."""
        unit = (points - self._centre) / self._size
        chunks = np.array_split(unit, len(unit) // _CHUNK + 1)
        found = zip(*(self._land(chunk, candidates) for chunk in chunks), strict=True)
        places, corners, weights = map(np.concatenate, found)
        return Landing(places * self._size + self._centre, corners, weights)

    def _land(self, points: np.ndarray, candidates: int) -> Landing:
        if not (self._is_mesh and len(points)):
            corners = self._corners[self._tree.query(points)[1]]
            return Landing(self._vertices[corners[:, 0]], corners, np.full(points.shape, 1 / 3))
        corners = self._corners[self._tree.query(points, candidates)[1].ravel()]
        asked = points.repeat(candidates, axis=0)
        with np.errstate(all="ignore"):  # a sliver's answer may be NaN
            places = triangles.closest_point(self._vertices[corners], asked)
            places = np.where(np.isfinite(places), places, self._vertices[corners[:, 0]])
            gaps = np.square(places - asked).sum(axis=1).reshape(-1, candidates)
            best = gaps.argmin(axis=1) + candidates * np.arange(len(points))
            places, corners = places[best], corners[best]
            weights = triangles.points_to_barycentric(self._vertices[corners], places)
        weights = np.nan_to_num(weights).clip(1e-12, 1)
        return Landing(places, corners, weights / weights.sum(axis=1, keepdims=True))
