"""A shape's pose, and how sure it is, from its evidence and a prior."""

import numpy as np

from qae_studio.geometry.cube import PRODUCT, turn_degrees
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import SURE, Candidate, Pose
from qae_studio.tasks.orient.evidence import Evidence

TILTED = "It may still be tilted."
UP_IN_DOUBT = "Another way up fits it nearly as well."
UP_KEPT = "Which way is up is in doubt, so it stands as its file or folder does."
FRONT_IN_DOUBT = "It is upright, but its front is in doubt."
FRONT_KEPT = "It is upright, but its front is in doubt, so it faces as its file or folder does."

_SAME_COSINE = np.cos(np.radians(5))
_TIE = 0.9
_USUAL_UP, _USUAL_FRONT = 0.5, 0.7  # priors at which a way to stand is the expected one


def decide(shape: Evidence, prior: np.ndarray, copy: Frame) -> Pose:
    """`copy` is the copy's frame: of poses that are as good, the smallest turn into it is taken."""
    rotations = shape.rotations
    chances = shape.odds * prior * (1 if shape.taught is None else shape.taught)
    chances /= chances.sum()
    twins = _twins(shape)
    same_up = rotations[:, 1] @ rotations[:, 1].T > _SAME_COSINE
    same_pose = same_up & (rotations[:, 2] @ rotations[:, 2].T > _SAME_COSINE)
    ups, poses = (same_up @ twins) @ chances, (same_pose @ twins) @ chances
    turns = turn_degrees(copy.matrix @ rotations).round(3)

    def least_turned(among: np.ndarray, merits: np.ndarray) -> int:
        ties = np.flatnonzero(among & (merits >= _TIE * merits[among].max()))
        return int(ties[turns[ties].argmin()])

    likeliest = ups >= _TIE * ups.max()
    leading = int(np.argmax(chances * likeliest))
    upright = (same_up @ twins)[leading] & (
        same_up @ chances >= _TIE * (same_up @ chances)[leading]
    )
    on_its_axes = np.arange(len(chances)) // 24 == _better_axes(chances * upright)
    if shape.has_front:
        best = least_turned(upright & on_its_axes, chances)
    else:
        best = least_turned(upright & on_its_axes, np.ones(len(chances)))

    usual = prior[:24] / prior[:24].sum()
    as_expected = bool(usual @ same_up[best, :24] > _USUAL_UP)
    stated = shape.stated
    keeps_front = shape.has_front and poses[best] < SURE * ups[best] and not stated.front
    keeps_front = keeps_front and same_up[best, :24].any() and (as_expected or bool(stated.up))
    if keeps_front:
        files = np.flatnonzero(same_up[best, :24])
        best = int(files[turn_degrees(shape.frame.matrix @ rotations[files]).argmin()])
        if usual[files].max() > _USUAL_FRONT * usual[files].sum() and poses[best] < ups[best] / 2:
            best = int(files[usual[files].argmax()])

    certainty = 1.0 if same_up[best, :24].any() and best < 24 else shape.certainty
    up = min(1.0, float(ups[best]) * certainty)
    front = min(1.0, float(poses[best] / ups[best])) if shape.has_front else None
    if up < SURE:
        doubt = TILTED if certainty < ups[best] else UP_KEPT if as_expected else UP_IN_DOUBT
    elif front is not None and front < SURE:
        doubt = FRONT_KEPT if keeps_front else FRONT_IN_DOUBT
    else:
        doubt = ""
    if shape.support is not None:
        backed_up, backed = ((same[best] @ twins) @ shape.support for same in (same_up, same_pose))
        up = min(up, float(backed_up))
        front = None if front is None else min(front, float(backed / backed_up))
        if min(up, 1 if front is None else front) < SURE and (backed_up < SURE or not doubt):
            doubt = shape.unsupported
    confidence = up if front is None else min(up, front)
    return Pose(
        rotations[best],
        shape.category,
        confidence,
        "unsure" if doubt else "aligned",
        doubt,
        _ranked(shape, poses if shape.has_front else ups, best),
        up_confidence=up,
        front_confidence=front,
    )


def _better_axes(chances: np.ndarray) -> int:
    return int(chances.reshape(-1, 24).sum(axis=1).argmax())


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
