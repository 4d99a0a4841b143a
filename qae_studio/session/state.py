"""What a window holds: the document with its history, the meshes that were read, and the model."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import FileError
from qae_studio.geometry.frames import Frame
from qae_studio.learning.settings import Representation
from qae_studio.runtime.jobs import Jobs, Post
from qae_studio.session.derived import Derived, Key, Latest, in_workers
from qae_studio.session.document import Document, Row
from qae_studio.session.events import Event
from qae_studio.session.finding import is_missing
from qae_studio.session.history import History
from qae_studio.session.loaded import Loaded, load
from qae_studio.session.presets import chosen_frame
from qae_studio.session.surveys import Surveys

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

MISSING = "The file is missing."
LANES = "find", "load", "pose", "decide", "teach", "hand"  # of the work that the meshes wait for


class SessionState:
    """Edits change only the document. What follows from it listens to `outdated`."""

    def __init__(self, post: Post, device: str = "auto") -> None:
        self.device = device
        self.outdated = Event()  # with the paths of the meshes to look at again; before the views
        self.document_changed = Event()
        self.shapes_changed = Event()  # `shapes`, `errors` or export notes
        self.encodings_changed = Event()
        self.model_changed = Event()
        self.device_changed = Event()
        self.selection_changed = Event()
        self.shown_changed = Event()
        self.notified = Event()  # with the text, and "info" or "error"

        self.jobs = Jobs(post, partial(self.notify, level="error"))
        self.history = History(Document())
        self.surveys = Surveys()
        self.selected: Path | None = None
        self.selection: list[Path] = []  # every shape that is selected in the gallery
        self.shown: Representation = "voxels"  # which shelf Align and Explore show
        self.project_path: Path | None = None
        # A file stays here when its row goes, so that an undo need not read it again.
        self.files = Derived[Path, Loaded](self.jobs, "load", self._read)
        self.shapes, self.errors = self.files.values, self.files.errors
        self.files.stored.connect(self._take_file)
        self.opened: Latest[Model] = Latest(
            self.jobs, "pose", open_ready_model, self._take_model, on_error=self._tell_unusable
        )
        self._revisions = count(1)
        self._saved_revision = 0

    @property
    def document(self) -> Document:
        return self.history.present

    @property
    def model(self) -> Model | None:
        return self.opened.value

    @property
    def model_error(self) -> str | None:
        return self.opened.error

    @property
    def busy(self) -> bool:
        return self.jobs.busy(*LANES)

    @property
    def is_reading(self) -> bool:
        return bool(self.files.lacking)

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

    def posed_rows(self) -> list[Row]:
        """Those that wait for no first pose."""
        return [row for row in self.ready_rows() if not row.pending or self.model_error]

    def notify(self, text: str, level: str = "info") -> None:
        self.notified.emit(text, level)

    def select(self, path: Path | None) -> None:
        if path != self.selected:
            self.selected = path
            self.selection_changed.emit()

    def show(self, shown: Representation) -> None:
        if shown != self.shown:
            self.shown = shown
            self.shown_changed.emit()

    def commit(self, label: str, document: Document, *, is_work: bool = True) -> None:
        """One step that can be undone. `is_work` if the user would mind losing it."""
        if is_work:
            document = replace(document, revision=next(self._revisions))
        self.history.commit(label, document)
        self.catch_up()

    def undo(self) -> None:
        self.history.undo()
        self.catch_up()

    def redo(self) -> None:
        self.history.redo()
        self.catch_up()

    def take_answers(self, document: Document, paths: Iterable[Path]) -> None:
        """The model's poses for these shapes, which are no step of the history."""
        self.history.present = document
        self.outdated.emit(paths)
        self.document_changed.emit()
        self.encodings_changed.emit()

    def mark_saved(self, project_path: Path) -> None:
        self.project_path, self._saved_revision = project_path, self.document.revision
        self.document_changed.emit()

    def fail(self, path: Path, cause: str) -> None:
        """Of a file that was read once, and cannot be used after all."""
        self.files.fail(path, _why_unread(path, cause))

    def catch_up(self) -> None:
        """Starts whatever the document needs, and tells the views of it."""
        self._bind(self.shapes)
        rows = self.document.rows
        selection_is_gone = self.selected is not None and self.selected not in rows
        if selection_is_gone:
            self.selected = None
        self.files.ask({p: (row.seal,) for p, row in rows.items() if p not in self.files.keys})
        self.opened.want(self.document.model_path, self.device)
        self.take_answers(self.document, rows)
        if selection_is_gone:
            self.selection_changed.emit()

    def close(self) -> None:
        self.jobs.close()

    def _replace_history(self, document: Document, project_path: Path | None) -> None:
        self.history = History(document)
        self.project_path, self._saved_revision = project_path, document.revision
        self.files.clear()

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

    def _read(self, seals: dict[Path, Key]) -> Generator[tuple[Path, object], None, None]:
        with closing(in_workers(load)(seals)) as results:
            for path, result in results:
                if isinstance(result, FileError):
                    yield path, FileError(path, _why_unread(path, result.cause))
                else:
                    self.surveys.offer(path, result[1])
                    yield path, result[0]

    def _take_file(self, path: Path) -> None:
        affected = [path] if self.document.unsettled else [*self.document.rows, path]
        self.history.present = self.document.to_settle()  # its folder has a voice more, or less
        has_changed = self._bind([path])
        self.outdated.emit(affected)
        if has_changed:
            self.document_changed.emit()
        self.shapes_changed.emit()

    def _take_model(self) -> None:
        self.take_answers(self.document.to_settle(), self.document.rows)
        self.model_changed.emit()

    def _tell_unusable(self, error: str) -> None:
        self.notify(f"The model cannot be opened. {error}", "error")


def open_ready_model(path: Path | None, device: str, *wanted: Representation) -> Model:
    """For a job."""
    from qae_studio.inference.models import open_model

    model = open_model(path, device, *wanted)
    _ = model.fingerprint  # worked out here, and not on the UI thread
    return model


def _why_unread(path: Path, cause: str) -> str:
    return MISSING if is_missing(path) else sentence(cause)


def sentence(cause: str) -> str:
    starts_with_a_word = cause.partition(" ")[0].isalpha()  # and not with a file's name
    return f"{cause[:1].upper() if starts_with_a_word else cause[:1]}{cause[1:].rstrip('.')}."
