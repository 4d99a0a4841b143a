"""Posed shapes, grouped by the frame that they landed in (the paper's figure 6)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.cube import INVERSE, PRODUCT, ROTATIONS
from qae_studio.learning import coalign

_LEAST_GAIN = 0.04  # in likeness to the main group, for a turn to count as another frame
_LONE_GAIN = 0.06  # more, shared among the members: one odd shape proves little
_USUAL_LIKENESS = 0.85
_STILL_UNLIKE = 0.08  # this far below the main group's own likeness, a turn is a mere guess


@dataclass(frozen=True, eq=False)
class Group:
    category: str
    members: tuple[int, ...]
    mean: np.ndarray  # (R, R, R)
    onto_main: np.ndarray  # (3, 3): turns this group onto the largest of its category


def find_groups(grids: Sequence[np.ndarray], categories: Sequence[str | None]) -> list[Group]:
    """Needs no true poses: shapes are in one frame if no turn makes them more alike."""
    groups = []
    for category in dict.fromkeys(name for name in categories if name is not None):
        indices = [index for index, name in enumerate(categories) if name == category]
        descriptors = [coalign.describe(torch.tensor(grids[i].copy())[None]) for i in indices]
        frames = _frames(torch.cat(descriptors))
        found, counts = np.unique(frames, return_counts=True)
        found = found[np.argsort(-counts, kind="stable")]
        for frame in found:
            members = tuple(indices[i] for i in np.flatnonzero(frames == frame))
            mean = sum(grids[i].astype(np.float32) for i in members) / len(members)
            onto_main = ROTATIONS[found[0]].T @ ROTATIONS[frame]
            groups.append(Group(category, members, np.asarray(mean), onto_main))
    return groups


def _frames(descriptors: Tensor) -> np.ndarray:
    scores = coalign.frame_scores(descriptors)
    frames = coalign.landing_frames(scores, np.zeros(len(descriptors), int))
    main = np.bincount(frames).argmax()
    in_main = descriptors[frames == main][:64]
    neighbours = min(3, len(in_main))
    among_main = (in_main @ in_main.T).topk(min(4, len(in_main))).values
    usual = among_main[:, 1:].mean() if len(in_main) > 1 else _USUAL_LIKENESS
    # Odd shapes can agree on a turn among themselves that brings them no closer to the others.
    for frame in np.unique(frames[frames != main]):
        alike = coalign.likeness(descriptors[frames == frame][:32], in_main)
        by_turn = alike.topk(neighbours, dim=2).values.mean(dim=(0, 2))
        turned = by_turn[PRODUCT[INVERSE[main], frame]]
        gains = turned - by_turn[0] >= _LEAST_GAIN + _LONE_GAIN / len(alike)
        if not gains or turned < usual - _STILL_UNLIKE:
            frames[frames == frame] = main
    return frames
