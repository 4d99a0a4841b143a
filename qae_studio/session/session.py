"""One window's state: the document, and all that is read or computed for it in the background."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.images import is_image
from qae_studio.files.project import SavedImage
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame
from qae_studio.runtime.jobs import Jobs, Post, job_cancelled
from qae_studio.session.depth_maps import DepthMaps
from qae_studio.session.document import Document, Row
from qae_studio.session.encoding import Encoding
from qae_studio.session.events import Event
from qae_studio.session.finding import Found, find, is_missing
from qae_studio.session.history import History
from qae_studio.session.loaded import Loaded, load
from qae_studio.session.posing import Posing
from qae_studio.session.presets import chosen_frame
from qae_studio.session.samples import Samples

if TYPE_CHECKING:
    from qae_studio.learning.model import Model
    from qae_studio.learning.settings import Representation

MISSING = "The file is missing."
MOST_SHAPES = 10_000
TOO_MANY = f"The window holds up to {MOST_SHAPES:,} shapes. For more, use: qae-studio align"


class Session:
    """Edits change only the document. After each, the session works out what is out of date."""

    def __init__(self, post: Post, device: str = "auto") -> None:
        self.device = device
        self.document_changed = Event()
        self.shapes_changed = Event()  # `shapes`, `errors` or `export_notes`
        self.encodings_changed = Event()
        self.model_changed = Event()
        self.device_changed = Event()
        self.selection_changed = Event()
        self.notified = Event()  # with the text, and "info" or "error"

        self.jobs = Jobs(post, partial(self.notify, level="error"))
        self.history = History(Document())
        self.shapes: dict[Path, Loaded] = {}
        self.errors: dict[Path, str] = {}
        self.export_notes: dict[Path, str] = {}  # what went wrong with a shape's last copy
        self.encodings: dict[Path, Encoding] = {}
        self.samples = Samples()
        self.model: Model | None = None
        self.model_error: str | None = None
        self.selected: Path | None = None
        self.project_path: Path | None = None
        self.posing = Posing(self)
        self.depth = DepthMaps(self)

        self._revisions = count(1)
        self._saved_revision = 0
        self._reading: set[Path] = set()
        self._model_opened: tuple[Path | None] | None = None  # the path last tried, if any

    @property
    def document(self) -> Document:
        return self.history.present

    @property
    def busy(self) -> bool:
        return self.jobs.busy("find", "load", "pose", "teach")

    @property
    def is_reading(self) -> bool:
        return bool(self._reading)

    @property
    def modified(self) -> bool:
        return not self.document.is_empty and self.document.revision != self._saved_revision

    def frame(self, path: Path) -> Frame:
        """The frame of this shape's copy."""
        declared = self.shapes[path].declared
        return chosen_frame(self.document.rows[path], self.document.export, declared)

    def as_it_was(self, path: Path) -> np.ndarray:
        """The pose in which the shape stands as its file declares."""
        return self.shapes[path].declared.matrix.T

    def rotation(self, path: Path) -> np.ndarray:
        """The pose on screen and in the copy: from the source to the studio's frame."""
        rotation = self.document.rows[path].rotation
        return self.as_it_was(path) if rotation is None else rotation

    def holds(self, path: Path) -> bool:
        return path in self.shapes and path in self.document.rows

    def ready_rows(self) -> list[Row]:
        """The rows whose files have been read."""
        return [row for path, row in self.document.rows.items() if path in self.shapes]

    def notify(self, text: str, level: str = "info") -> None:
        self.notified.emit(text, level)

    def select(self, path: Path | None) -> None:
        if path != self.selected:
            self.selected = path
            self.catch_up()
            self.selection_changed.emit()

    def commit(self, label: str, document: Document, *, is_work: bool = True) -> None:
        """One step that can be undone. `is_work` if the user would mind losing it."""
        if is_work:
            document = replace(document, revision=next(self._revisions))
        self.history.commit(label, document)
        self._document_replaced()

    def undo(self) -> None:
        self.history.undo()
        self._document_replaced()

    def redo(self) -> None:
        self.history.redo()
        self._document_replaced()

    def start_over(self, document: Document, project_path: Path | None = None) -> None:
        for lane in ("find", "load", "pose", "teach"):
            self.jobs.cancel(lane)
        self.history = History(document)
        self.posing.start_over()
        self.depth.start_over()
        self.shapes, self.errors, self.export_notes, self._reading = {}, {}, {}, set()
        self.project_path, self._saved_revision = project_path, document.revision
        self._document_replaced()
        self.shapes_changed.emit()

    def mark_saved(self, project_path: Path) -> None:
        self.project_path, self._saved_revision = project_path, self.document.revision
        self.document_changed.emit()

    def add_paths(self, paths: Iterable[Path]) -> None:
        """Meshes or, if there is no mesh among them, PNG images."""
        seals = {path: loaded.stamp for path, loaded in self.shapes.items()}
        self.jobs.submit("find", partial(find, list(paths), seals), on_done=self._add_sources)

    def use_model(self, path: Path | None) -> None:
        """The document changes only once the file has proved to be a model."""
        path, device = path and path.absolute(), self.device

        def opened(model: Model) -> None:
            if device != self.device:
                self.use_model(path)
                return
            if model.representation == "depth":
                self.depth.use_model(path, model)
                return
            if model.representation == "mask":
                landmarks = replace(self.document.landmarks, model_path=path, paper=False)
                self.commit("Change model", replace(self.document, landmarks=landmarks))
                self.notify("That is a model of masks, and the Match workspace now uses it.")
                return
            self.depth.show(False)
            self._set_model(path, model)
            document = replace(self.document.to_pose_again(), model_path=path)
            self.commit("Change model", document)

        self.jobs.submit(
            "pose",
            partial(_open_model, path, device, "voxels", "depth", "mask"),
            on_done=opened,
            on_finished=self.catch_up,
        )

    def use_device(self, device: str) -> None:
        """Every model is opened again there. Poses and corrections stay."""
        if device == self.device:
            return
        self.device = device
        self._model_opened = self.model = self.model_error = None
        self.encodings = {}
        self.device_changed.emit()
        self.model_changed.emit()
        self._document_replaced()
        self.explain_device()

    def explain_device(self) -> None:
        """Says why, if there is a GPU that cannot be used."""

        def tell(note: str | None) -> None:
            if note:
                self.notify(note, "error")

        if self.device == "auto":
            self.jobs.submit("device", _fallback_note, on_done=tell)

    def close(self) -> None:
        self.jobs.close()

    def catch_up(self) -> None:
        """Starts whatever the document still needs: files to read, the model, poses and codes."""
        known = self.shapes.keys() | self.errors.keys() | self._reading
        if unread := {p: row.seal for p, row in self.document.rows.items() if p not in known}:
            self._reading.update(unread)
            self.jobs.submit("load", partial(self._read, unread), on_item=self._store_shape)
        self.resume_posing()

    def resume_posing(self) -> None:
        if self.jobs.busy("pose"):
            return
        if self._model_opened != (self.document.model_path,):
            self._open_document_model()
        else:
            self.posing.catch_up()

    def take_answers(self, document: Document, moved: Iterable[Path]) -> None:
        """The model's poses, which are no step of the history."""
        self.history.present = document
        self._carry_encodings(moved)
        self.document_changed.emit()
        self.encodings_changed.emit()

    def fail(self, path: Path, error: FileError | str) -> None:
        self._store_shape((path, error if isinstance(error, str) else _why_unread(path, error)))

    def _carry_encodings(self, paths: Iterable[Path]) -> None:
        for path in paths:
            old = self.encodings.get(path) if self.holds(path) else None
            if new := old and old.carried_to(self.rotation(path), self.model):
                self.encodings[path] = new
            else:
                self.encodings.pop(path, None)

    def _unsettle(self) -> None:
        if not self.document.unsettled:
            self.posing.check_all()
        self.history.present = self.document.to_settle()

    def _bind(self, paths: Iterable[Path]) -> bool:
        """Ties the rows to the bytes that were read. Returns whether one had a pose for others."""
        rows, bound, outdated = self.document.rows, [], False
        for path in paths:
            row, loaded = rows.get(path), self.shapes.get(path)
            if row and loaded and row.seal != loaded.stamp:
                if row.seal == loaded.earlier:
                    row = replace(row, seal=None)
                outdated |= row.seal is not None
                bound.append(row.bound_to(loaded.stamp))
        if bound:
            self.history.present = self.document.with_rows(bound)
        return outdated

    def _document_replaced(self) -> None:
        self._bind(self.shapes)
        rows = self.document.rows
        if self._model_opened != (self.document.model_path,) and self.model:
            self._model_opened = self.model = None
            self.encodings = {}
            self.model_changed.emit()
        self._carry_encodings(list(self.encodings))
        self.posing.check_all()
        selection_is_gone = self.selected is not None and self.selected not in rows
        if selection_is_gone:
            self.selected = None
        self.catch_up()
        self.document_changed.emit()
        self.encodings_changed.emit()
        if selection_is_gone:
            self.selection_changed.emit()

    def _add_sources(self, found: Found) -> None:
        """A file that is added again is read again, if it had failed or has changed."""
        if found.remarks:
            self.notify(" ".join(found.remarks), "info" if found.is_whole else "error")
        if images := [SavedImage(r.path, r.relative) for r in found.rows if is_image(r.path)]:
            if len(self.document.with_images(images).images) > MOST_SHAPES:
                self.notify(TOO_MANY, "error")
            else:
                self.depth.add(images)
            return
        self.depth.show(self.depth.shown and not self.document.images)
        rows = self.document.rows
        new = [row for row in found.rows if row.path not in rows]
        for row in found.rows:
            self.errors.pop(row.path, None)
            if row.path in found.changed:
                self.shapes.pop(row.path, None)
                self.export_notes.pop(row.path, None)
        if len(rows.keys() | {row.path for row in new}) > MOST_SHAPES:
            self.notify(TOO_MANY, "error")
            new = []
        if new:
            self.commit("Add shapes", self.document.with_rows(new), is_work=bool(self.project_path))
        else:
            self._document_replaced()
        self.shapes_changed.emit()

    def _read(self, seals: dict[Path, Seal | None]) -> Iterator[tuple[Path, Loaded | str]]:
        from qae_studio.runtime.workers import run_in_workers

        jobs = ((path, path, partial(load, path, seal)) for path, seal in seals.items())
        with closing(run_in_workers(jobs, job_cancelled)) as reader:
            for path, result in reader:
                if isinstance(result, FileError):
                    yield path, _why_unread(path, result)
                elif result:
                    self.samples.offer(path, result[1])
                    yield path, result[0]

    def _store_shape(self, item: tuple[Path, Loaded | str]) -> None:
        path, result = item
        self._reading.discard(path)
        self._unsettle()  # its folder has a voice more, or less
        if isinstance(result, str):
            self.errors[path] = result
            self.shapes.pop(path, None)
            self.encodings.pop(path, None)
        else:
            self.shapes[path] = result
            if self._bind([path]):
                self.document_changed.emit()
            self.posing.check(path)
        self.resume_posing()
        self.shapes_changed.emit()

    def _open_document_model(self) -> None:
        path, device = self.document.model_path, self.device

        def opened(model: Model | None, error: str | None = None) -> None:
            if device == self.device:
                self._set_model(path, model, error)
                if error:
                    self.notify(f"The model cannot be opened. {error}", "error")

        self.jobs.submit(
            "pose",
            partial(_open_model, path, device),
            on_done=opened,
            on_error=partial(opened, None),
            on_finished=self._document_replaced,
        )

    def _set_model(self, path: Path | None, model: Model | None, error: str | None = None) -> None:
        self._model_opened, self.model, self.model_error = (path,), model, error
        self.encodings = {}
        self.history.present = self.document.to_settle()
        self.posing.check_all()
        self.model_changed.emit()


def _why_unread(path: Path, error: FileError) -> str:
    return MISSING if is_missing(path) else sentence(error.cause)


def _open_model(path: Path | None, device: str, *wanted: Representation) -> Model:
    from qae_studio.inference.models import open_model

    model = open_model(path, device, *wanted)
    _ = model.fingerprint  # worked out here, and not on the UI thread
    return model


def _fallback_note() -> str | None:
    from qae_studio.runtime.device import fallback_note

    return fallback_note()


def sentence(cause: str) -> str:
    starts_with_a_word = cause.partition(" ")[0].isalpha()  # and not with a file's name
    return f"{cause[:1].upper() if starts_with_a_word else cause[:1]}{cause[1:].rstrip('.')}."
