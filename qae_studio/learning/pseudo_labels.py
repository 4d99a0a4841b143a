"""What training knows of each shape's pose, which is what the pose head is taught."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from qae_studio.learning.batches import Batch
from qae_studio.learning.consensus import MOST_ANCHORS, pose_scores
from qae_studio.learning.dataset import NEGATIVE, Category, Dataset
from qae_studio.learning.domains import PosedDomain
from qae_studio.learning.guidance import frame_odds, guided_scores
from qae_studio.learning.network import Scores
from qae_studio.runtime.distributed import ProcessGroup
from qae_studio.transforms.family import Group

_TRUSTED_SHARE = 0.9  # of the warm start's guesses, which are kept; training decides the others
_MOST_GUESSED = 800


class PseudoLabels:
    """For each shape, the rotation that takes it to the common frame, as far as that is known."""

    def __init__(
        self, domain: PosedDomain, data: Dataset, kinds: Sequence[Category], processes: ProcessGroup
    ) -> None:
        self._domain, group = domain, domain.group
        # Rounding differs between machines, and could lead each to a frame of its own.
        first = [part.tolist() for part in _first_frames(domain, data)] if processes.leads else None
        frames, guessed, self.trusted, odds = map(np.array, processes.exchange(first)[0])
        self.frame_odds = tuple(odds.round(6).tolist())  # for `Model.frames`
        tensor = partial(torch.tensor, device=data.device)
        self.frames, self._has_frame = tensor(frames), tensor(guessed)
        self._settled, self._guessed_well = (
            tensor(self.trusted),
            tensor(self.trusted & ~data.aligned),
        )
        self._categories = tensor(data.categories)
        self._equivalents = tensor(np.array([_equivalents(group, kind) for kind in kinds]))
        self._after_turn = tensor(group.product.T)
        self._rotations = tensor(group.rotations.astype(np.float32))

    def state(self) -> dict[str, Tensor]:
        return {"frames": self.frames, "has_frame": self._has_frame}

    def members_for(self, indices: Tensor, closest: Tensor) -> Tensor:
        """The poses to decode shapes in. Left to the quotient loss, good guesses drift apart."""
        return self.frames[indices].where(self._guessed_well[indices], closest)

    def record(self, indices: Tensor, closest: Tensor) -> None:
        """The quotient loss's own choice becomes the pose of each shape that has no trusted one."""
        self.frames[indices] = self.frames[indices].where(self._settled[indices], closest.long())
        self._has_frame.index_fill_(0, indices, True)

    def losses(self, scores: Scores, batch: Batch, closest: Tensor) -> Tensor:
        """(B,). The first shapes were decoded, and `closest` is newer than their labels."""
        indices, turns, count = batch["indices"], batch["turns"], len(closest)
        frames = self.frames[indices]
        frames = frames.where(self._settled[indices], torch.cat([closest, frames[count:]]))
        has_frame = self._has_frame[indices]
        has_frame[:count].fill_(True)
        categories = self._categories[indices]
        right = self._equivalents[categories, frames].gather(1, self._after_turn[turns])
        kinds = torch.arange(len(self._equivalents), device=indices.device)
        answers = (right * has_frame[:, None])[:, None] * (categories[:, None] == kinds)[..., None]
        tilts = (self._rotations[turns] @ batch["tilts"][..., None])[..., 0]
        return self._domain.pose_losses(scores, answers, categories == NEGATIVE, tilts)


def _equivalents(group: Group, kind: Category) -> np.ndarray:
    """(order, order): [a, b] is set if b is as right as a."""
    return np.isin(group.product[:, group.inverse].T, [0] if kind.has_front else group.yaws)


def _first_frames(domain: PosedDomain, data: Dataset) -> tuple[np.ndarray, ...]:
    """A first guess at each shape's rotation; which shapes have one; and which to pre-train on.

    Last, the odds of the common frame against the studio's, if any hints tell them.
    """
    settings = domain.settings
    frames = np.zeros(len(data), np.int64)
    known = data.categories != NEGATIVE
    trusted = data.aligned & known & settings.scores_poses
    guessed = trusted.copy()
    guessing = known & ~data.aligned & settings.scores_poses & settings.warm_start
    marks = [hint.odds for index, hint in data.hints.items() if data.aligned[index]]
    odds = frame_odds(np.array(marks)) if marks else np.zeros(0)
    for category in np.unique(data.categories[guessing]):
        guided = settings.is_guided and bool(data.hints)
        members = _some_of(data, category, settings.seed, guided)
        aligned, sketched = data.aligned[members], _described(domain, data, members)
        if guided:
            hints = [data.hints[member] for member in members]
            scores, odds = guided_scores(sketched, aligned, hints, domain.sketches())
        else:
            scores = pose_scores(sketched, aligned, domain.sketches())
        frames[members], guessed[members] = np.where(aligned, 0, scores.argmax(axis=1)), True
        second, best = np.sort(scores, axis=1)[:, -2:].T
        trusted[members] |= best - second >= np.quantile(best - second, 1 - _TRUSTED_SHARE)
    return frames, guessed, trusted, odds


def warm_start_poses(domain: PosedDomain, data: Dataset, unseen: Dataset) -> np.ndarray:
    """The poses that the warm start on `data` gives to other shapes, with no network."""
    anchors = _some_of(data, 0, domain.settings.seed)[:MOST_ANCHORS]
    parts = _described(domain, data, anchors), _described(domain, unseen, np.arange(len(unseen)))
    scores = pose_scores(torch.cat(parts), data.aligned[anchors], domain.sketches(), len(anchors))
    return scores[len(anchors) :].argmax(axis=1)


def _described(domain: PosedDomain, data: Dataset, members: np.ndarray) -> Tensor:
    chunks = np.array_split(members, len(members) // 32 + 1)
    return torch.cat([domain.sketches().describe(domain.inputs(data, part)) for part in chunks])


def _some_of(data: Dataset, category: int, seed: int, hinted: bool = False) -> np.ndarray:
    """A bounded sample, aligned shapes first. The others get their poses from training."""
    members = np.random.default_rng(seed).permutation(np.flatnonzero(data.categories == category))
    if hinted:
        members = members[np.isin(members, list(data.hints))]
    aligned = data.aligned[members]
    return np.append(members[aligned][: MOST_ANCHORS // 2], members[~aligned][:_MOST_GUESSED])
