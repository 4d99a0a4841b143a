"""The paper's measure of co-alignment: how many shapes land in one frame."""

from collections.abc import Sequence

import numpy as np

from qae_studio.geometry.planar import STEPS
from qae_studio.transforms.family import Group


def landing_frames(chosen: np.ndarray, turns: Sequence[int], group: Group) -> list[int]:
    """Each shape was misaligned by its turn, and is now turned by the chosen member."""
    return group.product[chosen, np.array(turns)].tolist()


def share_in(frames: Sequence[int], frame: int, slack: int = 0) -> float:
    """`slack` is for planar frames: so many steps to either side count as well."""
    gaps = (np.array(frames) - frame) % STEPS
    return float(np.mean(np.minimum(gaps, STEPS - gaps) <= slack))


def commonest(frames: Sequence[int], slack: int = 0) -> int:
    """The cube's 24 frames are among the 36 numbers too."""
    return max(range(STEPS), key=lambda frame: share_in(frames, frame, slack))


def alignment_error(frames: Sequence[int], slack: int = 0) -> float:
    return 1 - share_in(frames, commonest(frames, slack), slack)
