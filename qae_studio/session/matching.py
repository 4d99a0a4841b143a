"""The document's shapes, fitted to the reference space in the background, with their points."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.bundled import SAMPLES
from qae_studio.files.discover import real_path
from qae_studio.files.landmarks_project import NOWHERE, Landmarks, Point
from qae_studio.inference.match_fits import fit_masks
from qae_studio.session.derived import Derived, Key, Latest, in_turn, in_workers
from qae_studio.session.events import Event
from qae_studio.session.session import Session
from qae_studio.session.state import sentence
from qae_studio.workflows.match.points import Matches, Reference, Subject
from qae_studio.workflows.match.views import View, read_view

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

LANE = "match"
_AT_ONCE = 24  # so that a change of model or pose is not long in taking effect


class Matching:
    """Works only when asked to `catch_up`, so a window that never shows it pays nothing."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.changed = Event()  # the shapes, or the model
        self.moved = Event()  # a point that is being dragged
        self.subjects: dict[Path, Subject] = {}
        self.errors: dict[Path, str] = {}
        self.all_kinds = False  # shapes that the aligner puts in another category too
        self.left_out = 0  # how many those are
        jobs = session.jobs
        self._opened: Latest[Model] = Latest(
            jobs, LANE, _open_model, self._catch_up_with_model, on_error=lambda _: None
        )
        self._views = Derived[Path, View](jobs, LANE, _read_views, at_once=_AT_ONCE)
        self._fits = Derived[Path, Subject](jobs, LANE, in_turn(_fit), at_once=_AT_ONCE)
        self._fitted: dict[Path, Subject] = {}  # those, and anchors that have left the document
        self._fitted_by: Model | None = None  # `subjects` were
        self._typical: Path | None = None
        self._dragged: tuple[Point, ...] | None = None
        self._dragged_from: tuple[Point, ...] = ()
        self._reference: Reference | None = None
        self._matches: dict[Path, Matches] = {}
        self._lent_at: int | None = None  # the document's revision when the samples were lent
        self._stamps: dict[Path, object] = {}  # of the images
        for derived in (self._views, self._fits):
            derived.stored.connect(partial(self._tell_failure, derived))
            derived.finished.connect(self.catch_up)
        session.document_changed.connect(self._take_samples_back)

    @property
    def landmarks(self) -> Landmarks:
        return self.session.document.landmarks

    @property
    def model(self) -> Model | None:
        return self._opened.value

    @property
    def model_error(self) -> str | None:
        return self._opened.error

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
            self._reference, self._matches = Reference(points, self._fitted), {}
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
        self._opened.want(self.landmarks.model_path, self.landmarks.paper, self.session.device)
        self._catch_up_with_model()

    def _catch_up_with_model(self) -> None:
        views, fits, model = self._views, self._fits, self.model
        wanted = self._wanted_views() if model else {}
        if model:
            views.want(wanted)
        fits.want({p: (p, views.values[p], model) for p in wanted if p in views.values})
        # The points of two models lie in two reference spaces, so all shapes change over at once.
        is_refitting = self.subjects and model is not self._fitted_by and fits.lacking
        if not (self._opened.lacking or is_refitting):
            fitted = {path: fits.values[path] for path in wanted if path in fits.values}
            gone, errors = self._gone_anchors(), views.errors | fits.errors
            if fitted != self._fitted:
                self._fitted, self._reference = fitted, None
            self.subjects = {path: each for path, each in fitted.items() if path not in gone}
            self.errors = {p: sentence(errors[p]) for p in wanted if p in errors and p not in gone}
            self._fitted_by = model
        self.changed.emit()

    def _wanted_views(self) -> dict[Path, Key]:
        """Each file's pose and version."""
        session, landmarks = self.session, self.landmarks
        posed = session.posed_rows()
        # A user's own model may be of a kind that the aligner has never heard of.
        known = set(session.model.categories) if session.model else set()
        kinds = known & set(self.model.categories if self.model else ())
        needed = {landmarks.source, *(point.anchor for point in landmarks.points)}
        # A shape with no category is tried only if none turns out to be of the model's kind.
        is_choosy = not session.posing.is_final or any(r.category in kinds for r in posed)
        tried = kinds if is_choosy else {None, *kinds}
        others = {r.path for r in posed if kinds and r.category not in tried} - needed
        self.left_out = len(others)
        meshes: dict[Path, Key] = {
            row.path: (session.rotation(row.path), session.shapes[row.path].stamp)
            for row in posed
            if self.all_kinds or row.path not in others
        }
        meshes |= {
            path: (session.surfaces.stance(path).rotation, None) for path in self._gone_anchors()
        }
        images = session.document.images
        self._stamps |= {path: _stamp(path) for path in images.keys() - self._stamps.keys()}
        return meshes | {path: (row.rotation, self._stamps[path]) for path, row in images.items()}

    def _gone_anchors(self) -> set[Path]:
        """Of points that were placed in 3D, and so have no place in this space to fall back on."""
        points = (p for p in self.landmarks.points if len(p.mark) == 3 and p.reference == NOWHERE)
        return {point.anchor for point in points} - self.session.document.rows.keys()

    def _tell_failure(self, derived: Derived, path: Path) -> None:
        if cause := derived.errors.get(path):
            self.session.notify(f"{path.name} cannot be matched. {sentence(cause)}", "error")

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


def _open_model(path: Path | None, paper: bool, device: str) -> Model:
    from qae_studio.workflows.match.batch import open_matching_model

    return open_matching_model(path, paper, device)


def _stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _fit(path: Path, view: View, model: Model) -> Subject:
    return Subject(path, view, fit_masks(model, [view.depth > 0])[0])


def _read_views(keys: dict[Path, Key]) -> Generator[tuple[Path, object], None, None]:
    return in_workers(read_view)({path: (rotation,) for path, (rotation, _) in keys.items()})
