"""Deciding every pose with its folder's say, as `qae-studio align` does. For a job."""

from __future__ import annotations

from collections.abc import Generator, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import Pose
from qae_studio.session.document import Document, Row
from qae_studio.session.loaded import Loaded
from qae_studio.session.presets import chosen_frame

if TYPE_CHECKING:
    from qae_studio.inference.orient.conventions import Convention
    from qae_studio.inference.orient.evidence import Evidence

_BETWEEN_PAUSES = 200  # rows, after which the job can be cancelled


class Weight(NamedTuple):
    """A model's evidence on a shape, and all that it depends on."""

    question: Hashable
    evidence: Evidence


@dataclass(frozen=True, eq=False)
class Inference:
    """What the shapes say of each other. It is kept, as most edits leave it true."""

    heard: Mapping[Path, Hashable] = field(default_factory=dict)
    priors: Mapping[Path, np.ndarray] = field(default_factory=dict)
    conventions: tuple[Convention, ...] = ()


class Decision(NamedTuple):
    before: Row
    after: Row
    pose: Pose


def as_stated(row: Row, evidence: Evidence) -> Evidence:
    """Where the user has said both up and front, only the model's remark is left."""
    if row.stated.is_whole:
        evidence = replace(evidence.blank(evidence.frame), category=evidence.category)
    return evidence.given(row.stated)


def pose_of(row: Row, evidence: Evidence, prior: np.ndarray | None, copy: Frame) -> Pose:
    """`prior` is the folder's for this row, as last inferred, perhaps from other evidence."""
    from qae_studio.inference.orient.conventions import prior_alone
    from qae_studio.inference.orient.deciding import decide

    evidence = as_stated(row, evidence)
    if row.alone or prior is None:
        prior = prior_alone(evidence)
    elif len(prior) != len(evidence.odds):
        prior = np.r_[prior[:24], prior_alone(evidence)[24:]]
    return decide(evidence, prior, copy)


def settle(
    document: Document,
    shapes: Mapping[Path, Loaded],
    weights: Mapping[Path, Weight],
    earlier: Inference,
) -> Generator[None, None, tuple[Inference, list[Decision]]]:
    """Only rows whose evidence, prior or frame has changed are decided again."""
    from qae_studio.inference.orient.conventions import infer
    from qae_studio.inference.orient.evidence import Evidence

    rows = {path: row for path, row in document.rows.items() if path in shapes}
    weights = {
        path: weights.get(path) or Weight(None, Evidence.blank(shapes[path].declared))
        for path, row in rows.items()
        if path in weights or row.stated.is_whole  # which needs no model
    }
    heard = {path: (weight.question, rows[path].stated) for path, weight in weights.items()}
    inference = earlier
    if heard != earlier.heard:
        evidence = {path: as_stated(rows[path], each.evidence) for path, each in weights.items()}
        priors, conventions = infer(evidence)
        inference = Inference(heard, priors, tuple(conventions))

    decisions = []
    for number, (path, weight) in enumerate(weights.items()):
        row, prior = rows[path], inference.priors[path]
        copy = chosen_frame(row, document.export, shapes[path].declared)
        basis = hash((heard[path], row.alone or prior.tobytes(), copy))
        if row.pending or row.basis != basis:
            pose = pose_of(row, weight.evidence, prior, copy)
            decisions.append(Decision(row, row.posed(pose, weight.evidence.frame, basis), pose))
        if number % _BETWEEN_PAUSES == 0:
            yield None
    return inference, decisions
