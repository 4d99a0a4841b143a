"""A shape's pose, and how sure it is, from its evidence and a prior."""

import numpy as np

from qae_studio.geometry.cube import PRODUCT, turn_degrees
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import SURE, Candidate, Pose
from qae_studio.inference.orient.evidence import Evidence

TILTED = "It may still be tilted."
UP_IN_DOUBT = "Another way up fits it nearly as well."
UP_KEPT = "Which way is up is in doubt, so it stands as its file or folder does."
FRONT_IN_DOUBT = "It is upright, but its front is in doubt."
FRONT_KEPT = "It is upright, but its front is in doubt, so it faces as its file or folder does."

_SAME_COSINE = np.cos(np.radians(5))
_TIE = 0.9
_USUAL_UP, _USUAL_FRONT = 0.5, 0.7  # priors at which a way to stand is the expected one


class _Chances:
    """Each pose's chance: by itself, with all that look the same, and with all of its up."""

    def __init__(self, shape: Evidence, prior: np.ndarray) -> None:
        _, ups, fronts = shape.rotations.swapaxes(0, 1)
        twins = _twins(shape)
        self.same_up = ups @ ups.T > _SAME_COSINE
        self.like_up = self.same_up @ twins
        self.like_pose = (self.same_up & (fronts @ fronts.T > _SAME_COSINE)) @ twins
        own = shape.odds * prior * (1 if shape.taught is None else shape.taught)
        self.own = own / own.sum()
        self.ups, self.poses = self.like_up @ self.own, self.like_pose @ self.own


def decide(shape: Evidence, prior: np.ndarray, copy: Frame) -> Pose:
    """`copy` is the copy's frame: of poses that are as good, the smallest turn into it is taken."""
    chances, stated = _Chances(shape, prior), shape.stated
    best = _likeliest(shape, chances, copy)
    usual = prior[:24] / prior[:24].sum()
    file_yaws = np.flatnonzero(chances.same_up[best, :24])
    as_expected = bool(stated.up or usual[file_yaws].sum() > _USUAL_UP)
    in_doubt = shape.has_front and chances.poses[best] < SURE * chances.ups[best]
    keeps_front = in_doubt and as_expected and not stated.front and len(file_yaws) > 0
    if keeps_front:
        best = _kept_front(shape, chances, usual, file_yaws)

    certainty = 1.0 if best < 24 else shape.certainty
    up = min(1.0, float(chances.ups[best]) * certainty)
    front = min(1.0, float(chances.poses[best] / chances.ups[best])) if shape.has_front else 1.0
    doubt = ""
    if up < SURE:
        tilted = certainty < chances.ups[best]
        doubt = TILTED if tilted else UP_KEPT if as_expected else UP_IN_DOUBT
    elif front < SURE:
        doubt = FRONT_KEPT if keeps_front else FRONT_IN_DOUBT
    if shape.support is not None:
        backed_up = float(chances.like_up[best] @ shape.support)
        up = min(up, backed_up)
        if shape.has_front:
            front = min(front, float(chances.like_pose[best] @ shape.support) / backed_up)
        if backed_up < SURE or (front < SURE and not doubt):
            doubt = shape.unsupported
    return Pose(
        shape.rotations[best],
        shape.category,
        min(up, front),
        "unsure" if doubt else "aligned",
        doubt,
        _ranked(shape, chances.poses if shape.has_front else chances.ups, best),
        up_confidence=up,
        front_confidence=front if shape.has_front else None,
    )


def _likeliest(shape: Evidence, chances: _Chances, copy: Frame) -> int:
    """First the up, then the set of axes, then the front."""
    leading = int(np.argmax(chances.own * (chances.ups >= _TIE * chances.ups.max())))
    exact_ups = chances.same_up @ chances.own
    among = chances.like_up[leading] & (exact_ups >= _TIE * exact_ups[leading])
    axes = (chances.own * among).reshape(-1, 24).sum(axis=1).argmax()
    among &= np.arange(len(among)) // 24 == axes
    if shape.has_front or shape.stated.front:
        among &= chances.own >= _TIE * chances.own[among].max()
    ties = np.flatnonzero(among)
    return int(ties[turn_degrees(copy.matrix @ shape.rotations[ties]).round(3).argmin()])


def _kept_front(shape: Evidence, chances: _Chances, usual: np.ndarray, yaws: np.ndarray) -> int:
    """The file's own, unless that is unlikely and the folder's shapes agree on another."""
    own = yaws[turn_degrees(shape.frame.matrix @ shape.rotations[yaws]).argmin()]
    agreed = usual[yaws].max() > _USUAL_FRONT * usual[yaws].sum()
    unlikely = chances.poses[own] < chances.ups[own] / 2
    return int(yaws[usual[yaws].argmax()] if agreed and unlikely else own)


def _twins(shape: Evidence) -> np.ndarray:
    """[a, b] is set if a symmetry of the shape makes the two poses look the same."""
    twins = np.eye(len(shape.odds), dtype=bool)
    for start, symmetries in zip(range(0, len(twins), 24), shape.symmetries, strict=False):
        twins[start + np.arange(24)[:, None], start + PRODUCT[:, list(symmetries)]] = True
    return twins | twins.T


def _ranked(shape: Evidence, chances: np.ndarray, best: int) -> tuple[Candidate, ...]:
    """The 24 on the chosen axes."""
    poses = range(best // 24 * 24, best // 24 * 24 + 24)
    return tuple(
        Candidate(
            shape.rotations[pose],
            min(1.0, float(chances[pose])),
            None if shape.errors is None else float(shape.errors[pose]),
        )
        for pose in sorted(poses, key=lambda pose: (pose != best, -chances[pose]))
    )
