"""Making two shapes of a like kind face the same way, where their poses leave a doubt."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from qae_studio.geometry.cube import INVERSE, PRODUCT, ROTATIONS, nearest_rotation
from qae_studio.geometry.cubes import skin
from qae_studio.geometry.pose import SURE, Pose
from qae_studio.geometry.sampling import on_triangles, spread_indices
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond.surfaces import box_of

SAME_PLACE = 2e-3  # of a shape's size: a copy's coordinates may have been rounded

_POINTS, _PROBES = 4000, 400
_FIT_WEIGHT = 6.0  # half the misfit outweighs odds of 2 ** this
_FAINTEST = 1e-5
_KEPT = 1.5  # the odds for a pose as it was given, against one that is as likely
_COPY_TRIES = 200

# Odds are of each cube rotation after a pose's own.
CERTAIN = np.r_[1, np.full(len(ROTATIONS) - 1, _FAINTEST**4)]
UNKNOWN = np.r_[_KEPT, np.ones(len(ROTATIONS) - 1)]
FRONTLESS = np.maximum(UNKNOWN * (ROTATIONS[:, 1, 1] == 1), CERTAIN)


def face_alike(shapes: Sequence[Shape], poses: Sequence[Pose]) -> list[np.ndarray]:
    """A rotation for each of the two, by its pose's odds and by how well they then fit.

    A pose with no candidates is certain. A turned copy is laid exactly on the surer of the two.
    """
    first, second = (skin(shape) for shape in shapes)
    ours, theirs = (pose.rotation for pose in poses)
    if (turn := turn_of_copy(first, second, ours.T @ theirs)) is not None:
        keeps_first = poses[0].confidence >= poses[1].confidence
        return [ours, ours @ turn] if keeps_first else [theirs @ turn.T, theirs]
    own, other = likeliest_turns((first, second), (ours, theirs), [odds_of(p) for p in poses])
    return [own @ ours, other @ theirs]


def likeliest_turns(
    shapes: Sequence[Shape],
    rotations: Sequence[np.ndarray],
    odds: Sequence[np.ndarray],
    also: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the two, after its rotation. The second may `also` take a turn of any kind."""
    if not any(has_leeway(each, _FAINTEST**2) for each in odds):
        return np.eye(3), np.eye(3)
    (a, b), chances = map(_points, shapes, rotations), np.log(np.outer(*odds))
    scores = chances - _FIT_WEIGHT * np.log(_misfits(a, b)[PRODUCT[INVERSE]])
    if also is not None:
        misfit = _misfits(a, _boxed(b @ also.T), ROTATIONS[:1])[0]
        runner_up = np.sort(chances, axis=None)[-2]
        if runner_up - _FIT_WEIGHT * np.log(misfit) > scores.max():
            return np.eye(3), also
    own, other = np.unravel_index(scores.round(6).argmax(), scores.shape)
    return ROTATIONS[own], ROTATIONS[other]


def odds_of(pose: Pose) -> np.ndarray:
    if not pose.candidates:
        return CERTAIN
    odds = np.full(len(ROTATIONS), _FAINTEST)
    for candidate in pose.candidates:
        odds[nearest_rotation(candidate.rotation @ pose.rotation.T)] += candidate.probability
    odds[0] = _KEPT * odds.max()
    return odds


def steady_odds_of(pose: Pose) -> np.ndarray:
    """A sure pose's are rounded, so that a slight change of its confidence refits nothing."""
    odds = odds_of(pose)
    if pose.candidates and pose.confidence >= SURE:
        return np.maximum((odds / odds[0]).round(1), _FAINTEST)
    return odds


def has_leeway(odds: np.ndarray, least: float = _FAINTEST) -> bool:
    return bool(odds[1:].max() > least)


def turn_of_copy(first: Shape, second: Shape, guess: np.ndarray) -> np.ndarray | None:
    """What lays the second's vertices on the first's, at any size and in any order, if anything."""
    a, b = _centred(first), _centred(second)
    trees = KDTree(a, balanced_tree=False), KDTree(b, balanced_tree=False)
    probes = a[spread_indices(len(a), _PROBES)], b[spread_indices(len(b), _PROBES)]
    # Of a symmetric shape's turns, the vertices' order gives the one that keeps its colours too.
    in_order = [_best_turn(a, b)] if len(a) == len(b) else []
    tries = sorted(islice(_anchored(a, b), _COPY_TRIES), key=lambda turn: -(turn * guess).sum())
    for turn in (*in_order, *tries):
        gaps, partners = trees[0].query(probes[1] @ turn.T, distance_upper_bound=2 * SAME_PLACE)
        if np.isfinite(gaps).all() and trees[1].query(probes[0] @ turn)[0].max() < 2 * SAME_PLACE:
            return _best_turn(a[partners], probes[1])
    return None


def _centred(shape: Shape) -> np.ndarray:
    """Its vertices in the unit ball, about a middle that no way of storing it can move."""
    vertices, areas = shape.used_vertices(), shape.face_areas()
    middle = vertices.mean(axis=0)
    if areas.any():
        weights = np.bincount(shape.faces.ravel(), areas.repeat(3), len(shape.vertices))
        middle = weights @ shape.vertices / weights.sum()
    return (vertices - middle) / np.linalg.norm(vertices - middle, axis=1).max()


def _anchored(a: np.ndarray, b: np.ndarray) -> Iterator[np.ndarray]:
    """Turns that bring two of b's points onto two outlying ones of a's, which lie as they do."""
    tip = a[np.square(a).sum(axis=1).argmax()]
    side = a[np.square(np.cross(a, tip)).sum(axis=1).argmax()]
    radii = np.linalg.norm(b, axis=1)
    tips, sides = (
        np.unique(b[np.abs(radii - np.linalg.norm(own)) < SAME_PLACE], axis=0)
        for own in (tip, side)
    )
    for other in tips[:_COPY_TRIES]:
        for beside in sides[np.abs(sides @ other - side @ tip) < 2 * SAME_PLACE]:
            yield _best_turn(np.array([tip, side]), np.array([other, beside]))


def _best_turn(onto: np.ndarray, points: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(onto.T @ points)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def _points(shape: Shape, rotation: np.ndarray) -> np.ndarray:
    """Spread over its surface, about the middle of its box, with a longest side of 1."""
    low, high = box_of(shape)
    unit = Shape((shape.vertices - (low + high) / 2) / (high - low).max(), shape.faces)
    if (areas := unit.face_areas()).any():
        points = on_triangles(unit, areas, _POINTS)[0].T @ rotation.T
    else:
        points = unit.vertices[spread_indices(len(unit.vertices), _POINTS)] @ rotation.T
    return _boxed(points)


def _boxed(points: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    return (points - (low + high) / 2) / (high - low).max()


def _misfits(a: np.ndarray, b: np.ndarray, rotations: np.ndarray = ROTATIONS) -> np.ndarray:
    """How far apart they are under each turn of b, as they are and with their boxes alike."""
    total = np.full(len(rotations), SAME_PLACE)
    for ours, theirs in ((a, b), [each / np.ptp(each, axis=0).clip(0.1) for each in (a, b)]):
        for still, moved, turns in ((ours, theirs, rotations.mT), (theirs, ours, rotations)):
            probes = moved[spread_indices(len(moved), _PROBES)] @ turns
            total += KDTree(still).query(probes, eps=0.2)[0].mean(axis=1)
    return total
