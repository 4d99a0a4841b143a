"""Posed shapes, grouped by the frame that they landed in (the paper's figure 6)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.cube import INVERSE, PRODUCT, ROTATIONS, YAWS
from qae_studio.learning.consensus import Consensus, landing_frames
from qae_studio.learning.sketches import grid_sketches

_MOST_ANCHORS = 128  # fewer than the warm start's, since somebody is waiting
_REACH = 0.1  # without it, two shapes would say nothing of each other
# How much better than its own pose a turn about the up axis must fit a shape, by the number of
# shapes: a few predict each other faintly, and among many there is more often an odd one.
_COUNTS, _YAW_GAINS = (2, 5, 25), (0.1, 0.16, 0.28)
# Any other turn may gain less, if the shapes are so symmetric that all their scores are low.
_TIP_SHARE, _LEAST_TIP_GAIN = 0.35, 0.02
_TIP_HOLD = 0.3  # in the search, of that gain: a large group gains little more than a small one
# A group's turn must shrink its distance from the main group to the first share; or, if it is then
# no farther than _ALIKE, as one saloon is from another, to the second.
_MUCH_NEARER, _NEARER, _ALIKE = 0.72, 0.92, 0.09


@dataclass(frozen=True, eq=False)
class Group:
    category: str
    members: tuple[int, ...]
    mean: np.ndarray  # (R, R, R)
    onto_main: np.ndarray  # (3, 3): turns this group onto the largest of its category


def find_groups(grids: Sequence[np.ndarray], categories: Sequence[str | None]) -> list[Group]:
    """Needs no true poses: shapes are in one frame if no turn makes them agree better."""
    groups = []
    for category in dict.fromkeys(name for name in categories if name is not None):
        indices = [index for index, name in enumerate(categories) if name == category]
        describe = grid_sketches().describe
        sketches = torch.cat([describe(torch.tensor(grids[i].copy())[None]) for i in indices])
        frames = _confirmed(_frames(sketches), sketches)
        found, counts = np.unique(frames, return_counts=True)
        found = found[np.argsort(-counts, kind="stable")]
        for frame in found:
            members = tuple(indices[i] for i in np.flatnonzero(frames == frame))
            mean = sum(grids[i].astype(np.float32) for i in members) / len(members)
            onto_main = ROTATIONS[found[0]].T @ ROTATIONS[frame]
            groups.append(Group(category, members, np.asarray(mean), onto_main))
    return groups


def _frames(sketches: Tensor) -> np.ndarray:
    """For each shape, the rotation that takes it to the common frame."""
    count, kind = len(sketches), grid_sketches()
    as_posed = np.zeros(count, int)
    if count == 1:
        return as_posed
    order = np.random.default_rng(0).permutation(count)  # the first are the anchors
    consensus = Consensus(sketches[order], kind, _MOST_ANCHORS, _REACH)
    unpinned = np.zeros(count, bool)
    usual = np.median(consensus.scores(consensus.poses(unpinned)).max(axis=1))
    yaw_gain = np.interp(count, _COUNTS, _YAW_GAINS)
    tip_gain = np.clip(_TIP_SHARE * usual, _LEAST_TIP_GAIN, yaw_gain)

    def leanings(tip: float) -> np.ndarray:
        prices = np.full((count, kind.group.order), tip, np.float32)
        prices[:, YAWS], prices[:, 0] = yaw_gain, 0
        return -prices

    poses = consensus.poses_leaning(leanings(_TIP_HOLD * tip_gain), unpinned)
    scores = consensus.scores(poses) + leanings(tip_gain)
    return landing_frames(scores[order.argsort()], as_posed, kind.group, tip_gain / 4)


def _confirmed(frames: np.ndarray, sketches: Tensor) -> np.ndarray:
    """A pickup fits saloons a little better reversed, but is still unlike them: it stays put."""
    main = np.bincount(frames).argmax()
    in_main = sketches[frames == main][:_MOST_ANCHORS]

    def distance(shapes: Tensor) -> float:
        return 1 - float((shapes @ in_main.T).topk(min(3, len(in_main))).values.mean())

    for frame in np.unique(frames[frames != main]):
        strays, turn = sketches[frames == frame], PRODUCT[INVERSE[main], frame]
        before, after = distance(strays), distance(strays[:, grid_sketches().sources[turn]])
        alike = after < _ALIKE and len(in_main) > 1
        if after > before * (_NEARER if alike else _MUCH_NEARER):
            frames[frames == frame] = main
    return frames
