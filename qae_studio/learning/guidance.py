"""A common frame from three witnesses: the orienter, the shapes' likeness, and the marks.

A model's frame is the rotation from the studio's frame to the one that its marks stand in.
"""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn import functional

from qae_studio.geometry.cube import INVERSE, PRODUCT, YAWS
from qae_studio.learning.coalign import DESCRIPTOR_SIZE
from qae_studio.learning.consensus import Consensus
from qae_studio.learning.dataset import Hint
from qae_studio.learning.lessons import CREASE_SOURCES, fit, resemblance, trust
from qae_studio.learning.sketches import Sketches

# Before any mark is seen. Most stand as the studio's shapes do, and most others are upright.
_FRAME_PRIOR = np.where(np.isin(np.arange(24), YAWS), 0.03, 0.0055)
_FRAME_PRIOR[0] = 0.8
_SLIP = 0.005  # the chance that what is believed of a mark means nothing
_CONSENSUS_LOGITS = 5.0  # for a pose that the other shapes predict in full
_CREASE_LENGTH = 0.3  # beside a sketch's, which is one
_GOOD_FAITH = 5  # shapes on which the orienter is taken to be right before any is seen
_FLOOR = 1e-6


def frame_odds(beliefs: np.ndarray) -> np.ndarray:
    """(24,), from the odds (marks, 24) of the poses that take each mark to the studio's frame."""
    if not len(beliefs):
        return np.eye(24)[0]
    likelihoods = (1 - _SLIP) * beliefs[:, INVERSE] + _SLIP / 24
    return softmax(np.log(_FRAME_PRIOR) + np.log(likelihoods).sum(axis=0))


def guided_scores(
    sketched: Tensor, aligned: np.ndarray, hints: list[Hint], kind: Sketches
) -> tuple[np.ndarray, np.ndarray]:
    """Logits (N, 24) of each shape's pose in the marks' frame, and the odds of that frame.

    The odds are spread evenly by the share of the shapes on which the orienter was overruled.
    """
    odds = np.array([hint.odds for hint in hints]) + _FLOOR
    portraits = torch.stack([hint.portrait for hint in hints]).float()
    creases = _CREASE_LENGTH * portraits[:, DESCRIPTOR_SIZE:]
    kind = replace(kind, sources=np.hstack([kind.sources, sketched.shape[1] + CREASE_SOURCES]))
    consensus = Consensus(functional.normalize(torch.cat([sketched, creases], dim=1)), kind)

    def settled(logits: np.ndarray, pinned: np.ndarray) -> np.ndarray:
        poses = consensus.poses_leaning(logits / _CONSENSUS_LOGITS, pinned)
        return logits + _CONSENSUS_LOGITS * consensus.scores(poses)

    # First with the marks free, so that one on which the orienter errs cannot turn the whole set.
    logits = settled(np.log(odds), np.zeros_like(aligned))
    frames = frame_odds(softmax(logits[aligned], axis=1))
    if aligned.any():
        odds = odds[:, PRODUCT[INVERSE[frames.argmax()]]]
        alike = resemblance(portraits, portraits[torch.from_numpy(aligned)]).max(axis=2)
        logits = settled(np.log(odds) + [trust(row) * fit(row) for row in alike], aligned)
    poses = np.where(aligned, 0, logits.argmax(axis=1))
    right = _share_right(odds[np.arange(len(odds)), poses])
    return logits, right * frames + (1 - right) / 24


def _share_right(chances: np.ndarray) -> float:
    """The likeliest share of shapes whose poses were drawn from the orienter's odds."""
    shares = np.linspace(0.01, 1, 100)
    mixed = shares[:, None] * chances + (1 - shares[:, None]) / 24
    return float(shares[(np.log(mixed).sum(axis=1) + _GOOD_FAITH * np.log(shares)).argmax()])
