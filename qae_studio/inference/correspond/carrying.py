"""Points, colours and painted regions on their way from one shape to another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import softmax

from qae_studio.inference.correspond.spaces import Placed, Route
from qae_studio.inference.correspond.surfaces import Surface
from qae_studio.transforms.warps_fit import Samples, affinities

POOR = 0.5  # a match of lower quality is flagged

_OWN_WIDTH = 0.01  # of the diagonal: the samples that say what a point's surroundings are like
_WIDTH = 0.028  # of the search for the like place round a warped point
_TRAITS = np.repeat(np.array([0.35, 0.45], np.float32), 3)
_FAINT = 0.001  # so little likeness that the search stays where it is
_FLAT = 0.2
_CHOOSINESS = 2.5  # a route's say goes with its likeness to this power
_POOR_DETOUR, _POOR_DISSENT, _POOR_UNLIKENESS = 0.07, 0.06, 2.9  # each alone halves the quality
_MISSING_GAP, _STRAY_GAP = 0.025, 0.04  # of the diagonal, as are the detour and the dissent
_CHUNK = 1024
_BLENDED = 4


class Matches(NamedTuple):
    points: np.ndarray  # (N, 3), on the target's real surface, or no farther off it than given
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


class _Asked(NamedTuple):
    """Points of a source, and what the search for a like place makes of them there."""

    points: np.ndarray  # (N, 3)
    traits: np.ndarray
    bias: np.ndarray  # (N, 3), in diagonals; taking it off keeps a copy exact
    plenty: np.ndarray  # (N,)

    @classmethod
    def on(cls, source: Surface, points: np.ndarray, traits: np.ndarray) -> "_Asked":
        return cls(points, traits, *_like_places(points, traits, source))


class _Aim(NamedTuple):
    places: np.ndarray  # (N, 3), near the target
    doubt: np.ndarray  # (N,)
    strays: np.ndarray  # (N,), in diagonals: how far off the surface the worst route ends


def carry(points: np.ndarray, source: Placed, target: Placed, *others: Route) -> Matches:
    """Points (N, 3) on the source, to the target. With `others`, the best routes count most."""
    asked, off_source = _described(points, source.surface)
    return _landed(_aimed(asked, ((source, target), *others)), off_source, target.surface)


def carry_to_all(points: np.ndarray, source: Placed, targets: Sequence[Placed]) -> list[Matches]:
    asked, off_source = _described(points, source.surface)
    return [_landed(_aimed(asked, [(source, each)]), off_source, each.surface) for each in targets]


def vertex_map(
    source: Placed, target: Placed, *others: Route, vertices: np.ndarray | None = None
) -> VertexMap:
    """Between the vertices of their `surface.shape`s, or from other `vertices` on the target."""
    samples, surface, onto = target.surface.samples, target.surface, source.surface
    asked = _Asked.on(surface, surface.from_cube(samples.points), samples.traits)
    aim = _aimed(asked, [(b, a) for a, b in ((source, target), *others)])
    cube = surface.to_cube(surface.shape.vertices if vertices is None else vertices)
    apart, nearby = KDTree(samples.points * surface.extents).query(cube * surface.extents, _BLENDED)
    shares = 1 / (apart / surface.diagonal + 0.005) ** 2
    shares /= shares.sum(axis=1, keepdims=True)

    def spread(values: np.ndarray) -> np.ndarray:
        return np.einsum("vk,vk...->v...", shares, values[nearby])

    # The vertices, which may be millions, move as the samples round them do.
    places = onto.from_cube(cube + spread(onto.to_cube(aim.places) - samples.points))
    landed = onto.nearest(places, _BLENDED)
    gaps = np.linalg.norm(landed.points - places, axis=1) / onto.diagonal
    judged = _judged(gaps, spread(aim.doubt), spread(aim.strays))
    return VertexMap(landed.corners, landed.weights, *judged)


def _described(points: np.ndarray, surface: Surface) -> tuple[_Asked, np.ndarray]:
    """Also their ways to the surface, in its cube."""
    points = np.asarray(points, float).reshape(-1, 3)
    aspect, cube = surface.extents / surface.diagonal, surface.to_cube(points)
    here = Samples(cube * aspect, np.empty((len(points), 0)))
    around = Samples(surface.samples.points * aspect, surface.samples.traits[:, :0])
    traits = _weighted(surface.samples.traits, here, around, _OWN_WIDTH)[0]
    off = surface.to_cube(surface.nearest(points).points) - cube
    return _Asked.on(surface, points, traits), off


def _aimed(asked: _Asked, routes: Sequence[Route]) -> _Aim:
    """Along each route, and on to the like place near its end."""
    target = routes[0][1].surface
    warped = np.array([b.from_reference(a.to_reference(asked.points)) for a, b in routes])
    found = [_like_places(each, asked.traits, target) for each in warped]
    ends = warped + target.diagonal * np.array([ways - asked.bias for ways, _ in found])
    unlikeness = np.log([asked.plenty / plenty for _, plenty in found])
    places = np.einsum("rn,rnc->nc", softmax(-_CHOOSINESS * unlikeness, axis=0), ends)

    def apart(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.linalg.norm(a - b, axis=-1) / target.diagonal

    detours = apart(warped, places).mean(axis=0)
    dissent, strays = detours, np.zeros(len(places))
    if len(routes) > 1:
        dissent = apart(ends, ends[0]).max(axis=0)
        landed = target.nearest(ends.reshape(-1, 3), 1).points.reshape(ends.shape)
        strays = apart(ends, landed).max(axis=0)
    doubt = detours / _POOR_DETOUR + dissent / _POOR_DISSENT
    return _Aim(places, doubt + unlikeness.clip(0).mean(axis=0) / _POOR_UNLIKENESS, strays)


def _landed(aim: _Aim, off_source: np.ndarray, target: Surface) -> Matches:
    """A point that was given off the source, as a joint's centre is, may stay as far off."""
    ways = target.nearest(aim.places).points - aim.places
    lengths, slack = (np.linalg.norm(each, axis=1) for each in (ways, off_source * target.extents))
    gaps = (lengths - slack).clip(0)
    landed = aim.places + ways * (gaps / np.where(gaps > 0, lengths, 1))[:, None]
    return Matches(landed, *_judged(gaps / target.diagonal, aim.doubt, aim.strays))


def _like_places(
    points: np.ndarray, traits: np.ndarray, surface: Surface
) -> tuple[np.ndarray, np.ndarray]:
    """From each point, the way in diagonals to what has its traits; and how much that is."""
    samples, aspect = surface.samples, surface.extents / surface.diagonal
    ours = Samples(surface.to_cube(points) * aspect, _TRAITS * traits)
    theirs = Samples(samples.points * aspect, _TRAITS * samples.traits)
    middles, plenty = _weighted(theirs.points, ours, theirs, _WIDTH)
    # In the middle of a face every place is alike, and a search would only follow the sampling.
    rim = np.square(traits[:, 3:]).sum(axis=1)
    trust = plenty / (plenty + _FAINT) * rim / (rim + _FLAT)
    return (middles - ours.points) * trust[:, None], plenty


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
    gaps: np.ndarray, doubt: np.ndarray, strays: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The quality of matches that had to cross `gaps` to land, and which have no counterpart."""
    doubt = doubt + gaps / _POOR_DETOUR
    # A lenient fit may press an arm onto a seat, where a firm one leaves it in the air.
    missing = (gaps > _MISSING_GAP) | ((doubt > 1) & (strays > _STRAY_GAP))
    return 1 / (1 + np.maximum(doubt, gaps / _MISSING_GAP) ** 2), missing
