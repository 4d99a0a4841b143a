"""Points, colours and painted regions on their way from one shape to another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from qae_studio.inference.correspond.spaces import Placed, Route
from qae_studio.inference.correspond.surfaces import Surface
from qae_studio.transforms.warps_fit import Samples, affinities

POOR = 0.5  # a match of lower quality is flagged

_OWN_WIDTH = 0.01  # of the diagonal: the samples that say what a point's surroundings are like
_WIDTH = 0.04  # of the search for the like place round a warped point
_TRAITS = np.repeat(np.array([0.7, 0.5], np.float32), 3)
_FAINT = 0.001  # so little likeness that the search stays where it is
_FLAT = 0.2
_ROUTE_DETOUR = 0.02  # counts as much as an unlikeness of 1, in choosing a route
_POOR_DETOUR, _POOR_DISSENT, _POOR_UNLIKENESS = 0.095, 0.06, 2.95  # each alone halves the quality
_MISSING_GAP, _STRAY_GAP = 0.025, 0.04  # of the diagonal, as are the detour and the dissent
_CHUNK = 1024
_BLENDED = 4


class Matches(NamedTuple):
    points: np.ndarray  # (N, 3), on the target's real surface
    quality: np.ndarray  # (N,) in 0..1
    missing: np.ndarray  # (N,): the target has no such part, so this is only the nearest place

    @property
    def flagged(self) -> np.ndarray:
        return self.missing | (self.quality < POOR)


class VertexMap(NamedTuple):
    """For each vertex of a target, its place on the source."""

    corners: np.ndarray  # (V, 3): vertices of the source
    weights: np.ndarray  # (V, 3)
    quality: np.ndarray  # (V,)
    missing: np.ndarray  # (V,): the source has no such part

    def blend(self, values: np.ndarray) -> np.ndarray:
        """Colours or measures, one row a source vertex, as the target's vertices get them."""
        blended = np.einsum("vc,vc...->v...", self.weights, values[self.corners])
        return np.rint(blended).astype(values.dtype) if values.dtype.kind in "iu" else blended

    def labels(self, labels: np.ndarray, blank: int = 0) -> np.ndarray:
        """Painted regions (V,), which are not blended. A part that the source lacks is `blank`."""
        carried = labels[self.corners[np.arange(len(self.corners)), self.weights.argmax(axis=1)]]
        carried[self.missing] = blank
        return carried


class _Aim(NamedTuple):
    warped: np.ndarray  # (N, 3): where the warps lead on the target
    aimed: np.ndarray  # the like place near that
    unlikeness: np.ndarray  # (N,): the log of how much less is like it there than at home
    # (N, 2), in diagonals: how far from there another route leads, and how far off the surface.
    others: np.ndarray | None = None


def carry(points: np.ndarray, source: Placed, target: Placed, *others: Route) -> Matches:
    """Points (N, 3) on the source, to the target. With `others`, each takes its best route."""
    points, routes = np.asarray(points, float).reshape(-1, 3), ((source, target), *others)
    traits, off_source = _described(points, source.surface)
    aims = [_aimed(_asked(a.to_reference(points), traits, a), b) for a, b in routes]
    return _landed(_best(aims, target.surface), off_source, target.surface)


def carry_to_all(points: np.ndarray, source: Placed, targets: Sequence[Placed]) -> list[Matches]:
    points = np.asarray(points, float).reshape(-1, 3)
    traits, off_source = _described(points, source.surface)
    asked = _asked(source.to_reference(points), traits, source)
    return [_landed(_aimed(asked, target), off_source, target.surface) for target in targets]


def vertex_map(
    source: Placed, target: Placed, *others: Route, vertices: np.ndarray | None = None
) -> VertexMap:
    """Between the vertices of their `surface.shape`s, or from other `vertices` on the target."""
    samples, surface, onto = target.surface.samples, target.surface, source.surface
    routes = ((source, target), *others)
    aim = _best([_aimed(_asked(*b.samples[:2], b), a) for a, b in routes], onto)
    cube = surface.to_cube(surface.shape.vertices if vertices is None else vertices)
    apart, nearby = KDTree(samples.points * surface.extents).query(cube * surface.extents, _BLENDED)
    shares = 1 / (apart / surface.diagonal + 0.005) ** 2
    shares /= shares.sum(axis=1, keepdims=True)

    def spread(values: np.ndarray) -> np.ndarray:
        return np.einsum("vk,vk...->v...", shares, values[nearby])

    # The vertices, which may be millions, move as the samples round them do.
    moves = (onto.to_cube(each) - samples.points for each in (aim.aimed, aim.warped))
    places = [onto.from_cube(cube + spread(each)) for each in moves]
    landed = onto.nearest(places[0], _BLENDED)
    gaps, detours = np.linalg.norm(landed.points - places, axis=2) / onto.diagonal
    rivals = None if aim.others is None else spread(aim.others)
    judged = _judged(gaps, detours, spread(aim.unlikeness), rivals)
    return VertexMap(landed.corners, landed.weights, *judged)


def _described(points: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Their traits, and their ways to the surface in its cube."""
    aspect, cube = surface.extents / surface.diagonal, surface.to_cube(points)
    here = Samples(cube * aspect, np.empty((len(points), 0)))
    around = Samples(surface.samples.points * aspect, surface.samples.traits[:, :0])
    traits = _weighted(surface.samples.traits, here, around, _OWN_WIDTH)[0]
    return traits, surface.to_cube(surface.nearest(points).points) - cube


def _asked(
    places: np.ndarray, traits: np.ndarray, source: Placed
) -> tuple[Samples, np.ndarray, np.ndarray]:
    """Points of the reference space, and what the search makes of them on the source itself."""
    asked = Samples(places, traits)
    return asked, *_like_places(asked, source)


def _aimed(question: tuple[Samples, np.ndarray, np.ndarray], target: Placed) -> _Aim:
    """The search's bias is what it makes of the source, so taking that off keeps a copy exact."""
    asked, bias, at_home = question
    ways, plenty = _like_places(asked, target)
    both = target.from_reference(np.vstack([asked.points, asked.points + ways - bias]))
    return _Aim(both[: len(ways)], both[len(ways) :], np.log(at_home / plenty))


def _best(aims: Sequence[_Aim], target: Surface) -> _Aim:
    """For each point. Routes that disagree lead to different parts, and their mean to neither."""
    if len(aims) == 1:
        return aims[0]
    warped, aimed, unlikeness = (np.array([aim[field] for aim in aims]) for field in range(3))
    detours = np.linalg.norm(aimed - warped, axis=2) / target.diagonal
    best = (detours / _ROUTE_DETOUR + unlikeness).argmin(axis=0), np.arange(aimed.shape[1])
    landed = target.nearest(aimed.reshape(-1, 3), 1).points.reshape(aimed.shape)
    apart = (np.linalg.norm(aimed - other, axis=2).max(axis=0) for other in (aimed[best], landed))
    return _Aim(
        warped[best], aimed[best], unlikeness[best], np.column_stack([*apart]) / target.diagonal
    )


def _landed(aim: _Aim, off_source: np.ndarray, target: Surface) -> Matches:
    landed = target.nearest(aim.aimed).points
    # A point that was given a little off the source is not held to be worse for it.
    slack = np.linalg.norm(off_source * target.extents, axis=1)
    gaps, detours = (
        (np.linalg.norm(landed - start, axis=1) - slack).clip(0) / target.diagonal
        for start in (aim.aimed, aim.warped)
    )
    return Matches(landed, *_judged(gaps, detours, aim.unlikeness, aim.others))


def _like_places(asked: Samples, shape: Placed) -> tuple[np.ndarray, np.ndarray]:
    """From each point of the reference space, the way to what is like it; and how much that is."""
    ours, theirs = (Samples(s.points, _TRAITS * s.traits) for s in (asked, shape.samples))
    middles, plenty = _weighted(theirs.points, ours, theirs, _WIDTH)
    # In the middle of a face every place is alike, and a search would only follow the sampling.
    rim = np.square(asked.traits[:, 3:]).sum(axis=1)
    trust = plenty / (plenty + _FAINT) * rim / (rim + _FLAT)
    return (middles - asked.points) * trust[:, None], plenty


def _weighted(
    values: np.ndarray, asked: Samples, among: Samples, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the samples' values round each point, and their whole weight."""
    terms = np.column_stack([np.ones(len(values), np.float32), values])
    sums = np.empty((len(asked.points), terms.shape[1]))
    for start in range(0, len(sums), _CHUNK):
        rows = slice(start, start + _CHUNK)
        sums[rows] = (
            affinities(Samples(asked.points[rows], asked.traits[rows]), among, width) @ terms
        )
    return sums[:, 1:] / sums[:, :1], sums[:, 0]


def _judged(
    gaps: np.ndarray, detours: np.ndarray, unlikeness: np.ndarray, others: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The quality of matches, and which have no counterpart."""
    dissent, strays = (detours, gaps) if others is None else others.T
    doubt = detours / _POOR_DETOUR + dissent / _POOR_DISSENT + unlikeness.clip(0) / _POOR_UNLIKENESS
    # A lenient fit may press an arm onto a seat, where a firm one leaves it in the air.
    missing = (gaps > _MISSING_GAP) | ((doubt > 1) & (strays > _STRAY_GAP))
    return 1 / (1 + np.maximum(doubt, gaps / _MISSING_GAP) ** 2), missing
