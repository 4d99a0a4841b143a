"""Whether two shapes are one surface, up to a rotation, a shift and a scale. Never a mirror."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from trimesh import triangles

from qae_studio.geometry.distance import Nearest
from qae_studio.geometry.moments import moments_of
from qae_studio.geometry.sampling import on_triangles, spread_indices
from qae_studio.geometry.shape import Shape

# Both are shares of the distance from the centre to the farthest corner.
CORNER_GAP = 0.005
FACE_GAP = 0.02  # wider, since a bent quad moves when it is cut the other way

_BREADTH_GAP = 0.02  # of its own: a thicker pencil would lie within the gaps above
_CORNERS, _SAMPLES = 6000, 1000
_MOST_ANCHORS, _MOST_TURNS, _ROUNDS = 256, 768, 16
_FLIPS = np.array([np.diag(signs) for signs in ((1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1))])


class Form:
    """A mesh or a cloud about its centre, and scaled to a spread of 1."""

    def __init__(self, shape: Shape) -> None:
        centre, spread, self.axes, key = moments_of(shape)
        self.breadth = key[1]
        self.shape = Shape((shape.vertices - centre) / spread, shape.faces)
        self.corners = np.unique(self.shape.used_vertices(), axis=0)
        self.radii = np.linalg.norm(self.corners, axis=1)
        self._tree = KDTree(self.corners, balanced_tree=False)
        some = self.corners[spread_indices(len(self.corners), _CORNERS)]
        areas = self.shape.face_areas()
        inner = on_triangles(self.shape, areas, _SAMPLES)[0].T if areas.any() else some[:0]
        self.probes = np.vstack([some, inner])
        self.gaps = np.repeat([CORNER_GAP, FACE_GAP], [len(some), len(inner)]) * self.radii.max()

    def stray(self, points: np.ndarray, gaps: np.ndarray) -> int | None:
        """One of the points that lies farther from the surface than its gap, if any does."""
        excess = self._excess(points, gaps)
        suspects = np.argsort(-excess)[: np.count_nonzero(excess > 0)]
        return next((int(n) for n in suspects if not self._touches(points[n], gaps[n])), None)

    def holds(self, points: np.ndarray, gap: float) -> np.ndarray:
        """Which of the points lie within `gap` of the surface."""
        excess = self._excess(points, np.full(len(points), gap))
        pairs = zip(points, excess, strict=True)
        return np.array([over <= 0 or self._touches(point, gap) for point, over in pairs], bool)

    def _excess(self, points: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Quick, and never too small."""
        excess = self._tree.query(points)[0] - gaps
        if self.shape.is_mesh and (far := excess > 0).any():
            landed = self._nearest(points[far], 3).points
            excess[far] = np.linalg.norm(landed - points[far], axis=1) - gaps[far]
        return excess

    def _touches(self, point: np.ndarray, gap: float) -> bool:
        low, high = self._boxes
        near = ((low < point[:, None] + gap) & (high > point[:, None] - gap)).all(axis=0)
        if not near.any():
            return False
        corners = (self.shape.vertices[self.shape.faces[near]] - point) / gap
        with np.errstate(all="ignore"):  # a sliver's answer may be NaN
            closest = triangles.closest_point(corners, np.zeros((len(corners), 3)))
            return bool((np.linalg.norm(closest, axis=1) <= 1).any())

    @cached_property
    def _nearest(self) -> Nearest:
        return Nearest(self.shape)

    @cached_property
    def _boxes(self) -> tuple[np.ndarray, np.ndarray]:
        corners = self.shape.vertices.T[:, self.shape.faces.T]
        return corners.min(axis=1), corners.max(axis=1)


def are_congruent(a: Form, b: Form) -> bool:
    """Tries one rotation in full. A point that it fails on then rules out most of the others."""
    if a.shape.is_mesh != b.shape.is_mesh or abs(a.radii.max() / b.radii.max() - 1) > FACE_GAP:
        return False
    if abs(a.breadth - b.breadth) > _BREADTH_GAP * a.breadth + 1e-3:
        return False
    turns = _likely_turns(a, b)
    for _ in range(_ROUNDS):
        for source, target, ways in ((a, b, turns), (b, a, turns.transpose(0, 2, 1))):
            stray = target.stray(source.probes @ ways[0].T, source.gaps)
            if stray is not None:
                turns = turns[1:][target.holds(ways[1:] @ source.probes[stray], source.gaps[stray])]
                break
        else:
            return True
        if not len(turns):
            break
    return False


def _likely_turns(a: Form, b: Form) -> np.ndarray:
    """From a to b. Principal axes are arbitrary on a round or square shape, so two outermost
    corners, which every triangulation has, are also laid on each pair that could be theirs.
    """
    first = a.corners[a.radii.argmax()]
    second = a.corners[np.linalg.norm(np.cross(a.corners, first), axis=1).argmax()]
    slack = 2 * CORNER_GAP * a.radii.max()

    def as_far_as(corner: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        errors = np.abs(b.radii - np.linalg.norm(corner))
        best = np.argsort(errors)[: min(most, np.count_nonzero(errors < slack))]
        return b.corners[best], errors[best]

    firsts, first_errors = as_far_as(first, _MOST_ANCHORS)
    seconds, second_errors = as_far_as(second, 8 * _MOST_ANCHORS)
    apart = np.linalg.norm(firsts[:, None] - seconds, axis=2) - np.linalg.norm(first - second)
    errors = np.abs(apart) + first_errors[:, None] + second_errors
    best = np.argsort(errors, axis=None)[: min(_MOST_TURNS, np.count_nonzero(errors < 2 * slack))]
    i, j = np.unravel_index(best, errors.shape)
    left, _, right = np.linalg.svd(firsts[i, :, None] * first + seconds[j, :, None] * second)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    by_corners = left @ right
    return np.concatenate([by_corners[:1], b.axes @ _FLIPS @ a.axes.T, by_corners[1:]])
