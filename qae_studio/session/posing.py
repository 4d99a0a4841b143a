"""Keeps the document's poses and codes up to date.

Each shape is weighed once, and is given a first pose at once so that it turns on screen. When the
last has been weighed, all are settled together with their folders' priors.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import FileError
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.modalities import MESH
from qae_studio.runtime.jobs import describe
from qae_studio.session.document import Row
from qae_studio.session.encoding import Encoding
from qae_studio.session.samples import Samples
from qae_studio.session.settling import Decision, Inference, Weight, pose_of, settle

if TYPE_CHECKING:
    from qae_studio.geometry.survey import Survey
    from qae_studio.learning.model import Model
    from qae_studio.session.session import Session

LANE = "pose"
_AT_ONCE = 8  # shapes in a job: the selected one waits for no more than these
_SHOW_SECONDS = 0.15  # between deliveries, each of which has every view look at every row


@dataclass(frozen=True, eq=False)
class _Study:
    """One shape as a job takes it, and gives it back with what it lacked."""

    row: Row
    question: Hashable
    declared: Frame
    copy: Frame
    prior: np.ndarray | None
    weight: Weight | None
    encoding: Encoding | None
    weighs: bool
    pose: Pose | None = None
    error: FileError | str | None = None


class Posing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._weights: dict[Path, Weight] = {}
        self._inference = Inference()
        self._unchecked: deque[Path] = deque()  # so that a load never scans every row for each
        self._waiting: list[Callable[[], object]] = []

    def start_over(self) -> None:
        self._weights, self._inference, self._waiting = {}, Inference(), []

    def check(self, path: Path) -> None:
        self._unchecked.append(path)

    def check_all(self) -> None:
        self._unchecked = deque(self._session.document.rows)

    @property
    def is_final(self) -> bool:
        """Whether no pose is still to come, or to be changed by its neighbours."""
        session = self._session
        document, errors = session.document, session.errors
        if document.unsettled is None:
            return True
        rows = (row for path, row in document.rows.items() if path not in errors)
        return not any(row.pending or row.follows for row in rows)

    def when_final(self, call: Callable[[], object]) -> None:
        if self.is_final:
            call()
        else:
            self._waiting.append(call)

    def pose_with(self, row: Row) -> Callable[[Model], Pose]:
        """For a job: the row's pose by another model, with its folder's prior as it is now."""
        samples, copy = self._session.samples, self._session.frame(row.path)
        prior = self._inference.priors.get(row.path)

        def pose(model: Model) -> Pose:
            from qae_studio.inference.posing import weigh

            survey = samples.survey(row.path, model.resolution)
            return pose_of(row, weigh(model, survey, _category(model, row)), prior, copy)

        return pose

    def catch_up(self) -> None:
        """Call it only while the lane is idle, and once the model has been opened or has failed."""
        session = self._session
        model, document = session.model, session.document
        if model and (studies := self._next_studies(model)):
            session.jobs.submit(
                LANE,
                partial(_study_all, model, document.rule, session.samples, studies),
                on_item=partial(self._store_studies, model),
                on_finished=session.resume_posing,
            )
        elif document.unsettled and not session.is_reading:
            weights = dict(self._weights) if model else {}
            work = partial(settle, document, dict(session.shapes), weights, self._inference)
            session.jobs.submit(
                LANE,
                partial(_carrying, work, dict(session.encodings), model),
                on_done=partial(self._store_decisions, document.unsettled),
                on_error=partial(self._give_up, document.unsettled),
                on_finished=session.resume_posing,
            )
        elif not document.unsettled:
            waiting, self._waiting = self._waiting, []
            for call in waiting:
                call()

    def _question(self, model: Model, row: Row) -> Hashable:
        stamp, rule = self._session.shapes[row.path].stamp, self._session.document.rule
        return model.fingerprint, stamp, _category(model, row), rule

    def _next_studies(self, model: Model) -> list[_Study]:
        """The selected shape alone if it lacks anything, as its user is waiting for it."""
        if (selected := self._session.selected) and (study := self._lacking(model, selected)):
            return [study]
        studies: dict[Path, _Study] = {}
        while self._unchecked and len(studies) < _AT_ONCE:
            if study := self._lacking(model, path := self._unchecked.popleft()):
                studies[path] = study
        return list(studies.values())

    def _lacking(self, model: Model, path: Path) -> _Study | None:
        session = self._session
        row, loaded = session.document.rows.get(path), session.shapes.get(path)
        encoding = session.encodings.get(path)
        if not (row and loaded) or (encoding and not session.document.unsettled):
            return None
        question, weight = self._question(model, row), self._weights.get(path)
        weight = weight if weight and weight.question == question else None
        weighs = bool(session.document.unsettled) and weight is None
        # With nothing else to wait for, a weighed row goes straight to its final pose.
        asks = row.pending and session.is_reading
        if not (weighs or asks or encoding is None):
            return None
        copy, prior = session.frame(path), self._inference.priors.get(path)
        return _Study(row, question, loaded.declared, copy, prior, weight, encoding, weighs)

    def _store_studies(self, model: Model, studies: list[_Study]) -> None:
        session, rows = self._session, []
        for study in studies:
            path = study.row.path
            if session.model is not model or not session.holds(path):
                continue
            self.check(path)  # an edit may have come between
            row = session.document.rows[path]
            if study.question != self._question(model, row):
                continue
            if study.error:
                session.fail(path, study.error)
                continue
            if study.weight:
                self._weights[path] = study.weight
            if study.pose and row is study.row:
                rows.append(row.posed(study.pose, study.declared))
            if study.encoding:
                session.encodings[path] = study.encoding
        session.take_answers(session.document.with_rows(rows), (s.row.path for s in studies))

    def _store_decisions(
        self, token: object, result: tuple[Inference, list[Decision], dict[Path, Encoding]]
    ) -> None:
        session = self._session
        self._inference, decisions, carried = result
        document = session.document
        if document.unsettled is not token:
            return
        # A row that was edited meanwhile may have become the user's own.
        rows = [
            after
            if (row := document.rows[before.path]) is before
            else row.posed(pose, session.shapes[row.path].declared, after.basis)
            for before, after, pose in decisions
            if session.holds(before.path)
        ]
        session.encodings |= {path: e for path, e in carried.items() if path in session.encodings}
        moved = [r.path for r in rows if r.rotation is not document.rows[r.path].rotation]
        self._unchecked.extend(moved)
        conventions = self._inference.conventions
        settled = replace(document.with_rows(rows), unsettled=None, conventions=conventions)
        session.take_answers(settled, moved)

    def _give_up(self, token: object, message: str) -> None:
        """The first poses stand. To try again would only fail again."""
        self._session.notify(f"The folders could not be weighed. {message}", "error")
        if self._session.document.unsettled is token:
            self._session.take_answers(replace(self._session.document, unsettled=None), ())


def _category(model: Model, row: Row) -> str | None:
    return row.category if row.category_chosen and row.category in model.categories else None


def _study_all(
    model: Model, rule: Rule, samples: Samples, studies: list[_Study]
) -> Generator[list[_Study], None, None]:
    from qae_studio.runtime.device import keep_to_one_thread

    def attempt(study: _Study, survey: Survey | FileError | None) -> _Study:
        if isinstance(survey, FileError):
            return replace(study, error=survey)
        try:
            return _studied(model, rule, study, survey)
        except Exception as error:  # one odd shape must not cost the others their poses
            return replace(study, error=describe(error))

    unseen = {each.row.path: each for each in studies if each.weighs or not each.encoding}
    keep_to_one_thread()
    done = [attempt(study, None) for study in studies if study.row.path not in unseen]
    shown_at = time.monotonic()
    with closing(samples.each(list(unseen), model.resolution)) as surveys:
        for path, survey in surveys:
            done.append(attempt(unseen[path], survey))
            if time.monotonic() - shown_at > _SHOW_SECONDS:
                yield done
                done, shown_at = [], time.monotonic()
    if done:
        yield done


def _studied(model: Model, rule: Rule, study: _Study, survey: Survey | None) -> _Study:
    from qae_studio.inference.posing import weigh

    row, weight, pose = study.row, study.weight, None
    if survey and study.weighs:
        weight = Weight(study.question, weigh(model, survey, _category(model, row), rule))
    if weight and (row.pending or row.candidates is None):
        pose = pose_of(row, weight.evidence, study.prior, study.copy)
        row = row.posed(pose, study.declared)
    rotation = study.declared.matrix.T if row.rotation is None else row.rotation
    encoding = study.encoding and study.encoding.carried_to(rotation, model)
    if survey and not encoding:
        grid = MESH.grid(model, survey.cloud, rotation)
        encoding = Encoding(rotation, grid, model.encode(grid[None])[0])
    return replace(study, weight=weight, pose=pose, encoding=encoding)


def _carrying(
    work: Callable[[], Generator[None, None, tuple[Inference, list[Decision]]]],
    encodings: dict[Path, Encoding],
    model: Model | None,
) -> Generator[None, None, tuple[Inference, list[Decision], dict[Path, Encoding]]]:
    """Also turns the grids of the shapes that moved, which may be too many for the UI thread."""
    inference, decisions = yield from work()
    return inference, decisions, dict(_carried(decisions, encodings, model))


def _carried(
    decisions: list[Decision], encodings: dict[Path, Encoding], model: Model | None
) -> Iterable[tuple[Path, Encoding]]:
    for before, after, _ in decisions:
        old, rotation = encodings.get(after.path), after.rotation
        if old is None or rotation is None or rotation is before.rotation:
            continue
        if new := old.carried_to(rotation, model):
            yield after.path, new
