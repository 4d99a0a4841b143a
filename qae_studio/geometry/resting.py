"""The sides that a shape can rest on, and the way that it faces at a point."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from qae_studio.geometry.axes import AxisFinder
from qae_studio.geometry.sampling import sample_points, spread_indices
from qae_studio.geometry.shape import Shape

# Lengths are for a shape that is centred on its box, with a longest side of one.
_MOST_SIDES, _TRIED = 12, 150
_FLUSH = np.cos(np.radians(1.5))
_APART = np.cos(np.radians(12))
_TOUCHING = 0.005  # a chair rests on four feet although one is this much shorter
_LEAST_AREA, _LEAST_SHARE = 0.002, 0.02  # a ball has no side, and a bevel is none
_MOST_CORNERS, _BINS = 20_000, 56
_NEIGHBOURS = 24


@dataclass(frozen=True, eq=False)
class Side:
    normal: np.ndarray  # outward
    corners: np.ndarray  # (N, 3), in order round it

    @property
    def middle(self) -> np.ndarray:
        """Its centre of area."""
        spokes = self.corners - self.corners[0]
        areas = np.cross(spokes[:-1], spokes[1:]) @ self.normal
        return self.corners[0] + areas @ (spokes[:-1] + spokes[1:]) / (3 * areas.sum())


class Faces:
    """Of a shape that is centred on its box, with a longest side of one."""

    def __init__(self, light: Shape, whole: Shape | None = None) -> None:
        """`light` has a bounded size. The `whole` shape, if there is more to it, is exact."""
        points, self._normals = sample_points(light, 32)
        self._points = np.ascontiguousarray(points, float)
        self._tree = KDTree(self._points, balanced_tree=False) if self._normals is None else None
        self.finder = AxisFinder(Shape(self._points, normals=self._normals))
        self.sides = resting_sides((whole or light).used_vertices(), self._points.mean(axis=0))

    def normal_at(self, point: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Of the flat around a point, since one triangle of a scan says little.

        `seen` is that triangle's normal or, in a cloud, any direction to the viewer's side.
        """
        offsets = self._points - point
        reach = np.square(offsets).sum(axis=1)
        near = np.flatnonzero(reach < 0.3**2)
        offsets, weights = offsets[near], np.exp(-reach[near] / 0.12**2)
        if self._normals is not None:
            normal, normals = seen, self._normals[near]
            for degrees in (15, 6, 3):
                cosines = normals @ normal
                pulls = weights * np.exp(-np.square(offsets @ normal / 0.02)) * np.sign(cosines)
                pulls *= np.exp((np.abs(cosines) - 1) / np.radians(degrees) ** 2)
                normal = pulls @ normals + 1e-3 * normal
                normal /= np.linalg.norm(normal)
            return normal
        assert self._tree is not None
        around = self._points[self._tree.query(point, min(_NEIGHBOURS, len(self._points)))[1]]
        normal, middle = _plane_through(around.reshape(-1, 3) - point, None)
        for width in (0.01, 0.005) if len(near) else ():
            pulls = weights * np.exp(-np.square((offsets - middle) @ normal / width))
            normal, middle = _plane_through(offsets, pulls + 1e-12)
        return normal if normal @ seen > 0 else -normal


def resting_sides(points: np.ndarray, weight_at: np.ndarray) -> list[Side]:
    """The flat sides of the convex hull that have the centre of mass above them, largest first."""
    points = _outermost(points).astype(float)
    if len(points) < 4:
        return []
    hull = ConvexHull(points, qhull_options="QJ")  # which takes a flat sheet too
    normals, corners = hull.equations[:, :3], points[hull.vertices]
    a, b, c = points[hull.simplices.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    # The largest facets, and others by area: a finely divided base has no large one.
    by_area = np.searchsorted(areas.cumsum(), np.linspace(0, areas.sum(), _TRIED, endpoint=False))
    seeds = normals[np.union1d(np.argsort(-areas)[:_TRIED], by_area)]
    flush = (seeds @ normals.T > _FLUSH) * areas
    sizes = flush.sum(axis=1)

    sides: list[Side] = []
    for seed in np.argsort(-sizes, kind="stable"):
        if len(sides) == _MOST_SIDES or sizes[seed] < max(_LEAST_AREA, _LEAST_SHARE * sizes.max()):
            break
        normal = normals[flush[seed].argmax()]  # and not their mean, which a bevel would tilt
        if all(normal @ side.normal < _APART for side in sides):
            sides += filter(None, [_stable_side(corners, normal, weight_at)])
    return sides


def _stable_side(corners: np.ndarray, normal: np.ndarray, weight_at: np.ndarray) -> Side | None:
    heights = corners @ normal
    touching = corners[heights > heights.max() - _TOUCHING]
    if len(touching) < 3:
        return None
    plane = np.linalg.svd(normal[None])[2][1:]
    outline = ConvexHull(touching @ plane.T, qhull_options="QJ")
    if outline.volume < _LEAST_AREA or (outline.equations @ [*plane @ weight_at, 1]).max() > 0:
        return None
    return Side(normal, touching[outline.vertices] @ plane.T @ plane + heights.max() * normal)


def _outermost(points: np.ndarray) -> np.ndarray:
    """Of many points, the farthest in each direction, so that the hull's cost is bounded."""
    if len(points) <= _MOST_CORNERS:
        return points
    spokes = (points - points[spread_indices(len(points), 2000)].mean(axis=0)).T.copy()
    radii = np.sqrt(np.square(spokes).sum(axis=0))
    x, y, z = ((spokes / np.maximum(radii, 1e-12) + 1) * (_BINS / 2 - 0.01)).astype(np.int32)
    bins, farthest = (x * _BINS + y) * _BINS + z, np.zeros(_BINS**3, radii.dtype)
    np.maximum.at(farthest, bins, radii)
    return points[radii == farthest[bins]]


def _plane_through(points: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Its normal, and a point of it."""
    middle = np.average(points, axis=0, weights=weights)
    spokes = points - middle
    return np.linalg.eigh((spokes.T * (1 if weights is None else weights)) @ spokes)[1][
        :, 0
    ], middle
