"""The document's shapes, fitted to the reference space in the background, with their points."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.bundled import SAMPLES
from qae_studio.errors import FileError
from qae_studio.files.discover import real_path
from qae_studio.files.landmarks_project import Landmarks, Point
from qae_studio.geometry.planar import turn_matrix
from qae_studio.inference.match_fits import fit_masks
from qae_studio.runtime.jobs import job_cancelled
from qae_studio.runtime.workers import run_in_workers
from qae_studio.session.document import same_rotation
from qae_studio.session.events import Event
from qae_studio.session.loaded import Stamp, file_stamp
from qae_studio.session.session import Session, sentence
from qae_studio.workflows.match.points import Matches, Reference, Subject
from qae_studio.workflows.match.views import read_view

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

_ModelChoice = tuple[Path | None, bool, str]  # the file, the paper's warps, the device

LANE = "match"
_AT_ONCE = 24  # so that a change of model or pose is not long in taking effect


@dataclass(frozen=True, eq=False)
class _Wish:
    """Which version of a file is wanted, and in which pose."""

    rotation: np.ndarray
    stamp: Stamp

    def same_as(self, other: _Wish) -> bool:
        return self.stamp == other.stamp and same_rotation(self.rotation, other.rotation)


class Matching:
    """Works only when asked to `catch_up`, so a window that never shows it pays nothing."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.changed = Event()  # the shapes, or the model
        self.moved = Event()  # a point that is being dragged
        self.subjects: dict[Path, Subject] = {}
        self.errors: dict[Path, str] = {}
        self.model: Model | None = None
        self.model_error: str | None = None
        self.all_kinds = False  # shapes that the aligner puts in another category too
        self.left_out = 0  # how many those are
        self._model_choice: _ModelChoice | None = None
        self._done: dict[Path, tuple[_Wish, Subject | str]] = {}
        self._typical: Path | None = None
        self._dragged: tuple[Point, ...] | None = None
        self._dragged_from: tuple[Point, ...] = ()
        self._reference: Reference | None = None
        self._matches: dict[Path, Matches] = {}
        self._lent_at: int | None = None  # the document's revision when the samples were lent
        self._stamps: dict[Path, Stamp] = {}
        session.document_changed.connect(self._take_samples_back)

    @property
    def landmarks(self) -> Landmarks:
        return self.session.document.landmarks

    @property
    def busy(self) -> bool:
        return self.session.busy or self.session.jobs.busy(LANE)

    @property
    def source(self) -> Subject | None:
        """The user's choice, or else the most ordinary shape."""
        if self.landmarks.source in self.subjects:
            return self.subjects[self.landmarks.source]
        if self._typical not in self.subjects and self.subjects:
            pictures = np.array([each.fit.warped for each in self.subjects.values()])
            oddness = np.abs(pictures - np.median(pictures, axis=0)).sum(axis=(1, 2))
            self._typical = list(self.subjects)[oddness.argmin()]
        return self.subjects.get(self._typical) if self._typical else None

    @property
    def reference(self) -> Reference:
        points = self.landmarks.points
        if self._dragged and self._dragged_from is points:  # a key may undo in mid-drag
            points = self._dragged
        if self._reference is None or self._reference.points is not points:
            self._reference, self._matches = Reference(points, self.subjects), {}
        return self._reference

    def matches(self, subject: Subject) -> Matches:
        self.prepare([subject.path])
        return self._matches[subject.path]

    def prepare(self, paths: Iterable[Path]) -> None:
        """Finds the matches on these shapes together, which is far faster than one by one."""
        reference = self.reference
        if wanted := [p for p in paths if p not in self._matches and p in self.subjects]:
            found = reference.all_matches([self.subjects[path] for path in wanted])
            self._matches.update(zip(wanted, found, strict=True))

    def show_dragged(self, points: tuple[Point, ...] | None) -> None:
        """Shows these instead of the document's, with no step to undo."""
        self._dragged, self._dragged_from = points, self.landmarks.points
        self.moved.emit()

    def lend_samples(self) -> None:
        """They leave again when the user's own shapes come, unless there are points by then."""
        self._lent_at = self.session.document.revision
        self.session.add_paths([SAMPLES])

    def check_images(self) -> None:
        """The next `catch_up` reads again those that have changed."""
        self._stamps.clear()

    def catch_up(self) -> None:
        choice = self.landmarks.model_path, self.landmarks.paper, self.session.device
        wishes = self._wishes()
        self._done = {
            path: done
            for path, done in self._done.items()
            if path in wishes and done[0].same_as(wishes[path])
        }
        results = {path: self._done[path][1] for path in wishes if path in self._done}
        subjects = {path: each for path, each in results.items() if isinstance(each, Subject)}
        if subjects != self.subjects:
            self.subjects, self._reference = subjects, None
        self.errors = {path: each for path, each in results.items() if isinstance(each, str)}
        if not self.session.jobs.busy(LANE):
            missing = [(path, wish) for path, wish in wishes.items() if path not in self._done]
            if choice != self._model_choice:
                self._open_model(choice)
            elif self.model and missing:
                self.session.jobs.submit(
                    LANE,
                    partial(_fit_files, self.model, dict(missing[:_AT_ONCE])),
                    on_item=self._done_with,
                    on_error=partial(self._fail, dict(missing[:_AT_ONCE])),
                    on_finished=self.catch_up,
                )
        self.changed.emit()

    def _wishes(self) -> dict[Path, _Wish]:
        session, landmarks = self.session, self.landmarks
        posed = [row for row in session.ready_rows() if session.model_error or not row.pending]
        # A user's own model may be of a kind that the aligner has never heard of.
        known = set(session.model.categories) if session.model else set()
        kinds = known & set(self.model.categories if self.model else ())
        needed = {landmarks.source, *(point.anchor for point in landmarks.points)}
        # A shape with no category is tried only if none turns out to be of the model's kind.
        is_choosy = not session.posing.is_final or any(r.category in kinds for r in posed)
        tried = kinds if is_choosy else {None, *kinds}
        others = {r.path for r in posed if kinds and r.category not in tried} - needed
        self.left_out = len(others)
        wishes = {
            row.path: _Wish(session.rotation(row.path), session.shapes[row.path].stamp)
            for row in posed
            if self.all_kinds or row.path not in others
        }
        images = session.document.images
        self._stamps |= {path: file_stamp(path) for path in images.keys() - self._stamps.keys()}
        return wishes | {
            path: _Wish(turn_matrix(image.degrees or 0), self._stamps[path])
            for path, image in images.items()
        }

    def _done_with(self, item: tuple[Path, _Wish, Subject | str]) -> None:
        self._done[item[0]] = item[1:]
        if isinstance(item[2], str):
            self.session.notify(f"{item[0].name} cannot be matched. {item[2]}", "error")

    def _fail(self, wishes: dict[Path, _Wish], message: str) -> None:
        for path in wishes.keys() - self._done.keys():
            self._done_with((path, wishes[path], message))

    def _open_model(self, choice: _ModelChoice) -> None:
        views = dict(self._done)

        def work() -> tuple[Model, dict[Path, tuple[_Wish, Subject | str]]]:
            from qae_studio.workflows.match.batch import open_matching_model

            model = open_matching_model(*choice)
            for path, (wish, old) in views.items():
                if isinstance(old, Subject) and not job_cancelled():
                    views[path] = wish, replace(old, fit=fit_masks(model, [old.fit.mask])[0])
            return model, views

        def store(model: Model | None, done: dict, error: str | None = None) -> None:
            self._model_choice, self.model, self.model_error = choice, model, error
            self._done = done

        self.session.jobs.submit(
            LANE,
            work,
            on_done=lambda result: store(*result),
            on_error=partial(store, None, {}),
            on_finished=self.catch_up,
        )

    def _take_samples_back(self) -> None:
        document = self.session.document
        if self._lent_at is None:
            return
        folder = real_path(SAMPLES)
        samples = [path for path in document.rows if path.parent == folder]
        if document.revision != self._lent_at or self.session.project_path:
            self._lent_at = None
        elif samples and (len(samples) < len(document.rows) or document.images):
            self._lent_at = None
            self.session.commit("Put the samples away", document.without(samples), is_work=False)


def _fit_files(
    model: Model, wishes: dict[Path, _Wish]
) -> Iterator[tuple[Path, _Wish, Subject | str]]:
    jobs = ((path, path, partial(read_view, path, wish.rotation)) for path, wish in wishes.items())
    with closing(run_in_workers(jobs, job_cancelled)) as results:
        for path, view in results:
            if isinstance(view, FileError):
                yield path, wishes[path], sentence(view.cause)
            elif view:
                yield path, wishes[path], Subject(path, view, fit_masks(model, [view.depth > 0])[0])
