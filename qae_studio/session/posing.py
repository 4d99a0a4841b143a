"""Keeps the document's poses and codes up to date.

Each shape is weighed once, and is given a first pose at once so that it turns on screen. When the
last has been weighed, all are settled together with their folders' priors.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.seal import Seal
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.session.derived import Derived, Key, attempt, in_turn, same
from qae_studio.session.document import Row
from qae_studio.session.encoding import Encoding
from qae_studio.session.loaded import Loaded
from qae_studio.session.settling import Decision, Inference, Weight, pose_of, settle
from qae_studio.session.state import SessionState

if TYPE_CHECKING:
    from qae_studio.geometry.survey import Survey
    from qae_studio.learning.model import Model

LANE = "pose"
_AT_ONCE = 8  # shapes in a job: the selected one waits for no more than these


@dataclass(frozen=True)
class _Basis:
    """A model and a version of a file. The same weights on another device are the same model."""

    model: Model = field(compare=False)
    fingerprint: str
    stamp: Seal | None


class Posing:
    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._weights: Derived[Path, Weight] = self._from_surveys(_weigh)
        self.encodings: Derived[Path, Encoding] = self._from_surveys(_encode)
        self._first_poses = Derived[Path, Pose](state.jobs, "decide", in_turn(pose_of), at_once=200)
        self._inference = Inference()
        self._served: dict[Path, tuple[Row, Loaded]] = {}  # these lack nothing while they stay so
        self._served_by: tuple[Model | None, Rule] | None = None
        self.is_settling = False
        self._waiting: list[Callable[[], object]] = []

        state.outdated.connect(self._check)
        state.document_changed.connect(self._drop_the_removed)
        self._weights.stored.connect(lambda path: self._check([path]))
        self._weights.finished.connect(self._settle)
        self._first_poses.finished.connect(self._take_first_poses)
        self.encodings.stored.connect(lambda _: state.encodings_changed.emit())

    def start_over(self) -> None:
        for derived in (self._weights, self._first_poses, self.encodings):
            derived.clear()
        self._inference, self._waiting, self._served = Inference(), [], {}

    @property
    def is_final(self) -> bool:
        """Whether no pose is still to come, or to be changed by its neighbours."""
        document, errors = self._state.document, self._state.errors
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
        surveys, copy = self._state.surveys, self._state.frame(row.path)
        prior = self._inference.priors.get(row.path)

        def pose(model: Model) -> Pose:
            from qae_studio.inference.posing import weigh

            survey = surveys.survey(row.path, model.resolution)
            return pose_of(row, weigh(model, survey, _category(model, row)), prior, copy)

        return pose

    def _from_surveys(self, function: Callable[..., Any]) -> Derived[Path, Any]:
        """Of `function(survey, *key)`, for keys that start with a basis."""
        state = self._state

        def compute(keys: dict[Path, Key]) -> Generator[tuple[Path, Any], None, None]:
            from qae_studio.runtime.device import keep_to_one_thread

            keep_to_one_thread()
            resolution = next(iter(keys.values()))[0].model.resolution
            with closing(state.surveys.each(list(keys), resolution)) as surveys:
                for path, survey in surveys:
                    failed = isinstance(survey, FileError)
                    yield path, survey if failed else attempt(function, survey, *keys[path])

        def fail_the_file(path: Path) -> None:
            if path in derived.errors:
                state.fail(path, derived.errors[path])

        derived = Derived[Path, Any](
            state.jobs, LANE, compute, at_once=_AT_ONCE, urgent=lambda: state.selected
        )
        derived.stored.connect(fail_the_file)
        return derived

    def _drop_the_removed(self) -> None:
        """Their weights stay, as an undo may bring them back."""
        rows = self._state.document.rows
        self._weights.forget(self._weights.lacking.keys() - rows.keys())
        removed = self.encodings.keys.keys() - rows.keys()
        self.encodings.forget(removed)
        for path in removed:
            self._served.pop(path, None)

    def _unserved(self, paths: Iterable[Path]) -> list[Path]:
        """An edit names every shape, and most are as they were."""
        state, served = self._state, self._served
        if not same((state.model, state.document.rule), self._served_by):
            self._served_by = state.model, state.document.rule
            served.clear()
        rows, shapes = state.document.rows, state.shapes
        unserved = [
            path for path in paths if served.get(path) != (rows.get(path), shapes.get(path))
        ]
        for path in unserved:
            served.pop(path, None)
        return unserved

    def _note_the_served(self, model: Model, rows: list[Row]) -> None:
        weights = self._weights
        for row in rows:
            is_posed = not row.pending and row.candidates is not None and row.path in weights.values
            if is_posed and weights.keys[row.path] == self._question(model, row):
                self._served[row.path] = row, self._state.shapes[row.path]

    def _check(self, paths: Iterable[Path]) -> None:
        """Asks for what these shapes lack."""
        state, paths = self._state, self._unserved(paths)
        rows = [state.document.rows[path] for path in paths if state.holds(path)]
        self._weights.forget(path for path in paths if path not in state.shapes)
        self.encodings.forget(path for path in paths if path not in state.shapes)
        self._first_poses.forget(p for p in paths if not (state.model and state.holds(p)))
        if state.model:
            self._ask_for_poses(state.model, rows)
            self._ask_for_codes(state.model, rows)
            self._note_the_served(state.model, rows)
        else:
            self.encodings.clear()
        if not (state.model and state.document.unsettled):
            self._weights.forget(self._weights.lacking)
        self._settle()

    def _basis(self, model: Model, row: Row) -> _Basis:
        return _Basis(model, model.fingerprint, self._state.shapes[row.path].stamp)

    def _question(self, model: Model, row: Row) -> Key:
        return self._basis(model, row), _category(model, row), self._state.document.rule

    def _ask_for_poses(self, model: Model, rows: list[Row]) -> None:
        state = self._state
        if not state.document.unsettled:
            self._first_poses.clear()
            return
        self._weights.ask({row.path: self._question(model, row) for row in rows})
        # With nothing else to wait for, a weighed row goes straight to its final pose.
        must_wait, asked = state.is_reading or self._weights.busy, {}
        for row in rows:
            weight = self._weights.values.get(row.path)
            if weight and must_wait and (row.pending or row.candidates is None):
                prior = self._inference.priors.get(row.path)
                asked[row.path] = row, weight.evidence, prior, state.frame(row.path)
        self._first_poses.forget(row.path for row in rows if row.path not in asked)
        self._first_poses.ask(asked)

    def _ask_for_codes(self, model: Model, rows: list[Row]) -> None:
        state, asked = self._state, {}
        for row in rows:
            if row.pending and row.rotation is None and state.document.unsettled:
                self.encodings.forget([row.path])  # it is about to turn
                continue
            basis, rotation = self._basis(model, row), state.rotation(row.path)
            old = self.encodings.values.get(row.path)
            is_of_this = old and self.encodings.keys[row.path][0] == basis
            if not (new := old and is_of_this and old.carried_to(rotation, model)):
                asked[row.path] = basis, rotation
            elif new is not old:
                self.encodings.put(row.path, (basis, rotation), new)
        self.encodings.ask(asked)

    def _take_first_poses(self) -> None:
        state, poses = self._state, self._first_poses
        rows = [
            row.posed(pose, state.shapes[path].declared)
            for path, pose in poses.values.items()
            if (row := state.document.rows.get(path)) and row is poses.keys[path][0]
        ]
        poses.forget(poses.values)
        state.take_answers(state.document.with_rows(rows), [row.path for row in rows])

    def _settle(self) -> None:
        """Once the last file has been read and weighed."""
        state, document = self._state, self._state.document
        if not document.unsettled:
            waiting, self._waiting = self._waiting, []
            for call in waiting:
                call()
            return
        is_waiting = state.is_reading or not (state.model or state.model_error)
        if is_waiting or self._weights.busy or self._first_poses.busy or self.is_settling:
            return
        self.is_settling = True
        weights = dict(self._weights.values) if state.model else {}
        state.jobs.submit(
            LANE,
            partial(settle, document, dict(state.shapes), weights, self._inference),
            on_done=partial(self._take_decisions, document.unsettled),
            on_error=partial(self._give_up, document.unsettled),
            on_finished=self._end_settling,
        )

    def _end_settling(self) -> None:
        self.is_settling = False
        self._settle()

    def _take_decisions(self, token: object, result: tuple[Inference, list[Decision]]) -> None:
        state, document = self._state, self._state.document
        self._inference, decisions = result
        if document.unsettled is not token:
            return
        # A row that was edited meanwhile may have become the user's own.
        rows = [
            after
            if (row := document.rows[before.path]) is before
            else row.posed(pose, state.shapes[row.path].declared, after.basis)
            for before, after, pose in decisions
            if state.holds(before.path)
        ]
        conventions = self._inference.conventions
        settled = replace(document.with_rows(rows), unsettled=None, conventions=conventions)
        state.take_answers(settled, settled.rows)

    def _give_up(self, token: object, message: str) -> None:
        """The first poses stand. To try again would only fail again."""
        state = self._state
        state.notify(f"The folders could not be weighed. {message}", "error")
        if state.document.unsettled is token:
            state.take_answers(replace(state.document, unsettled=None), state.document.rows)


def _category(model: Model, row: Row) -> str | None:
    return row.category if row.category_chosen and row.category in model.categories else None


def _weigh(survey: Survey, basis: _Basis, category: str | None, rule: Rule) -> Weight:
    from qae_studio.inference.posing import weigh

    question = basis.fingerprint, basis.stamp, category, rule
    return Weight(question, weigh(basis.model, survey, category, rule))


def _encode(survey: Survey, basis: _Basis, rotation: np.ndarray) -> Encoding:
    return Encoding.of(basis.model, survey.cloud, rotation)
