"""Points, colours and painted regions on their way from one shape to another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from qae_studio.inference.correspond.spaces import Placed
from qae_studio.transforms.warps_fit import Samples, affinities

POOR = 0.5  # a match of lower quality is flagged

_OWN_WIDTH = 0.012  # of the diagonal: the samples that say what a point's surroundings are like
_WIDTH, _TRAITS = 0.04, 0.7  # of the search for the like place round a warped point
_FAINT = 0.01  # so little likeness that the search stays where it is
_FLAT = 0.2
_POOR_DETOUR, _POOR_UNLIKENESS = 0.0205, 5.4  # either alone halves the quality
_MISSING_GAP = 0.025  # of the diagonal, as is the detour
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


def carry(points: np.ndarray, source: Placed, target: Placed) -> Matches:
    """Points (N, 3) on the source, to the target."""
    return carry_to_all(points, source, [target])[0]


def carry_to_all(points: np.ndarray, source: Placed, targets: Sequence[Placed]) -> list[Matches]:
    points = np.asarray(points, float).reshape(-1, 3)
    surface = source.surface
    aspect = surface.extents / surface.diagonal
    here = Samples(surface.to_cube(points) * aspect, np.empty((len(points), 0)))
    around = Samples(surface.samples.points * aspect, surface.samples.traits[:, :0])
    traits = _weighted(surface.samples.traits, here, around, _OWN_WIDTH)[0]
    asked = Samples(source.to_reference(points), traits)
    own = _like_places(asked, source)
    off_source = surface.to_cube(surface.nearest(points).points) - surface.to_cube(points)
    results = []
    for target in targets:
        warped, aimed, unlikeness = _aimed(asked, own, target)
        landed = target.surface.nearest(aimed).points
        # A point that was given a little off the source is not held to be worse for it.
        slack = np.linalg.norm(off_source * target.surface.extents, axis=1)
        gaps, detours = (
            (np.linalg.norm(landed - start, axis=1) - slack).clip(0) / target.surface.diagonal
            for start in (aimed, warped)
        )
        results.append(Matches(landed, *_judged(gaps, detours, unlikeness)))
    return results


def vertex_map(source: Placed, target: Placed, vertices: np.ndarray | None = None) -> VertexMap:
    """Between the vertices of their `surface.shape`s, or from other `vertices` on the target."""
    samples, surface, onto = target.surface.samples, target.surface, source.surface
    *places, unlikeness = _aimed(target.samples, _like_places(target.samples, target), source)
    cube = surface.to_cube(surface.shape.vertices if vertices is None else vertices)
    apart, nearby = KDTree(samples.points * surface.extents).query(cube * surface.extents, _BLENDED)
    shares = 1 / (apart / surface.diagonal + 0.005) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    # The vertices, which may be millions, move as the samples round them do.
    moves = (onto.to_cube(each) - samples.points for each in places)
    warped, aimed = (
        onto.from_cube(cube + np.einsum("vk,vkx->vx", shares, each[nearby])) for each in moves
    )
    landed = onto.nearest(aimed, _BLENDED)
    gaps, detours = np.linalg.norm(landed.points - [aimed, warped], axis=2) / onto.diagonal
    judged = _judged(gaps, detours, (shares * unlikeness[nearby]).sum(axis=1))
    return VertexMap(landed.corners, landed.weights, *judged)


def _aimed(
    asked: Samples, own: tuple[np.ndarray, np.ndarray], target: Placed
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the warps lead on the target, the like place near that, and how unlike it still is.

    The search's bias is what it makes of the source itself, so taking that off keeps a copy exact.
    """
    ways, plenty = _like_places(asked, target)
    both = target.from_reference(np.vstack([asked.points, asked.points + ways - own[0]]))
    return both[: len(ways)], both[len(ways) :], np.abs(np.log(plenty / own[1]))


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
    gaps: np.ndarray, detours: np.ndarray, unlikeness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The quality of matches, and which have no counterpart."""
    doubt = detours / _POOR_DETOUR + unlikeness / _POOR_UNLIKENESS
    return 1 / (1 + doubt**2), gaps > _MISSING_GAP
