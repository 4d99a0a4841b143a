"""Measurements of a model in training: validation error, previews, and the final calibration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy.special import betaincinv, log_softmax, logsumexp, softmax

from qae_studio.errors import StudioError
from qae_studio.geometry.pose import SURE
from qae_studio.geometry.sampling import spread_indices
from qae_studio.learning.consensus import landing_frames, pose_scores
from qae_studio.learning.dataset import NEGATIVE, Dataset
from qae_studio.learning.domains import PosedDomain
from qae_studio.learning.model import HistoryRow, Model, overlap

_PREVIEWED = 32
_MOST_VALIDATED = 96  # for the curve, which must cost little beside the steps
_MOST_CALIBRATED = 512
_LUCK = 0.05  # the chance that held-out marks flatter a model beyond what it is credited with
_TIE = 0.25  # of the warm start's scores


@dataclass(frozen=True, eq=False)
class Preview:
    inputs: np.ndarray  # N grids or pictures, each in its current best pose
    reconstructions: np.ndarray
    mean: np.ndarray  # of the inputs
    shapes: np.ndarray  # the inputs as they lie
    poses: np.ndarray  # the member that takes each to its pose
    agreeing: np.ndarray | None  # which are in the commonest frame, if there are frames

    @property
    def agreement(self) -> float | None:
        return None if self.agreeing is None else float(self.agreeing.mean())


class Monitor:
    def __init__(self, model: Model, data: Dataset, validation: Dataset | None) -> None:
        self._model, self._data, self._validation = model, data, validation
        self._frame_scores: np.ndarray | None = None

    @cached_property
    def _previewed(self) -> np.ndarray:
        return self._some(self._data, _PREVIEWED)[1]

    @cached_property
    def _validated(self) -> np.ndarray:
        return self._some(self._validation or self._data, _MOST_VALIDATED)[1]

    def validation_error(self) -> float | None:
        if self._validation is None:
            return None
        grids = self._validated
        errors = []
        for start in range(0, len(grids), _PREVIEWED):
            decoded, posed, _ = self._reconstruct(grids[start : start + _PREVIEWED])
            errors += list(np.square(posed - decoded).reshape(len(posed), -1).mean(axis=1))
        return float(np.mean(errors))

    def preview(self) -> Preview:
        decoded, posed, members = self._reconstruct(self._previewed)
        inputs = posed.astype(self._previewed.dtype)
        agreeing = self._agreeing(members)
        return Preview(inputs, decoded, posed.mean(axis=0), self._previewed, members, agreeing)

    def calibrated(self, history: tuple[HistoryRow, ...]) -> Model:
        """The model with its confidence and its idea of a known shape set on held-out shapes."""
        model = replace(self._model, history=history)
        domain = self._model.domain
        if not isinstance(domain, PosedDomain):
            return model
        indices, grids = self._some(self._validation or self._data, _MOST_CALIBRATED)
        decoded = self._decoded(grids)
        errors = model.errors(grids, decoded)
        overlaps = overlap(grids, decoded, errors)
        # A few shapes, or ones that were trained on, understate how badly a new one may come out.
        share = 0.55 if self._validation and len(grids) >= 50 else 0.35
        least = min(share * np.median(overlaps), 0.9 * overlaps.min())
        model = replace(model, least_overlap=float(least))
        if model.settings.scores_poses:
            model = replace(model, edges=domain.usual_edges(self._posed(domain)))
        if self._validation is None or not model.settings.scores_poses:
            return model

        verdicts = model.judge(grids)
        logits = np.array([[*verdict.poses.ravel(), verdict.unknown] for verdict in verdicts])
        right = np.zeros(logits.shape, bool)
        for row, index in enumerate(indices):
            category = self._validation.categories[index]
            if self._validation.aligned[index]:
                poses = [0] if model.kinds[category].has_front else domain.group.yaws
            else:  # the best witness to an unknown pose is the reconstruction
                poses = np.flatnonzero(errors[row] <= 1.05 * errors[row].min())
            right[row, category * domain.group.order + np.array(poses)] = True

        def surprise(temperature: float) -> float:
            return -logsumexp(log_softmax(logits / temperature, axis=1), b=right, axis=1).mean()

        # Never below one: a few held-out shapes that are all right are no reason to be surer.
        temperature = float(min(np.linspace(1, 3, 21), key=surprise))
        marked = self._validation.aligned[indices]
        proven = _proven(softmax(logits[marked] / temperature, axis=1), right[marked])
        return replace(model, temperature=temperature, proven=proven)

    def _decoded(self, grids: np.ndarray) -> np.ndarray:
        codes = self._model.encode(grids)
        if np.isfinite(codes).all() and np.isfinite(decoded := self._model.decode(codes)).all():
            return decoded
        raise StudioError("training diverged; try a lower learning rate")

    def _reconstruct(self, grids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The decodings; the grids as the loss compares them with those; and by which members."""
        model = self._model
        decoded = self._decoded(grids)
        return decoded, *model.lay_on(grids, decoded if model.settings.loss == "quotient" else None)

    def _posed(self, domain: PosedDomain) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Training shapes, each with the odds of its poses, computed only if they are taken."""
        for index, grid in zip(*self._some(self._data, _MOST_CALIBRATED), strict=True):
            if self._data.aligned[index]:
                yield grid, np.eye(domain.group.order)[0]
            else:
                yield grid, softmax(self._model.judge(grid[None])[0].poses).sum(axis=0)

    def _agreeing(self, poses: np.ndarray) -> np.ndarray | None:
        domain = self._model.domain
        if not isinstance(domain, PosedDomain):
            return None
        if self._frame_scores is None:
            sketches, unmarked = domain.sketches(), np.zeros(len(poses), bool)
            descriptors = sketches.describe(torch.from_numpy(self._previewed))
            self._frame_scores = pose_scores(descriptors, unmarked, sketches)
        frames = landing_frames(self._frame_scores, poses, domain.group, _TIE)
        return frames == np.bincount(frames).argmax()

    def _some(self, data: Dataset, most: int) -> tuple[np.ndarray, np.ndarray]:
        known = np.flatnonzero(data.categories != NEGATIVE)
        indices = known[spread_indices(len(known), most)]
        chunks = np.array_split(indices, len(indices) // 32 + 1)
        inputs = [self._model.domain.inputs(data, chunk).cpu().numpy() for chunk in chunks]
        return indices, np.concatenate(inputs)


def _proven(odds: np.ndarray, right: np.ndarray) -> float:
    """A lower bound on the share of sure poses that are right, if it is high enough to rely on."""
    hits = right[np.arange(len(odds)), odds.argmax(axis=1)][odds.max(axis=1) >= SURE]
    least = float(betaincinv(hits.sum() + 1, (~hits).sum() + 1, _LUCK))
    return least if least >= SURE else 0.0
