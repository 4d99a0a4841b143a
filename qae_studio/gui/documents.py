"""Opening, saving and closing the document, with the questions that go with them."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from qae_studio.bundled import SAMPLES
from qae_studio.errors import StudioError
from qae_studio.files.project import SUFFIX
from qae_studio.gui.workspace import Studio
from qae_studio.session import corrections, opening
from qae_studio.session.document import Document

MODEL_SUFFIX = ".safetensors"
_MOST_RECENT = 8
_Button = QMessageBox.StandardButton


def ask(parent: QWidget, question: str, detail: str, *buttons: _Button) -> _Button:
    """The first button is the default, and Cancel is always offered."""
    box = QMessageBox(parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle("QAE Studio")
    box.setText(f"{question}\n\n{detail}")
    for button in dict.fromkeys((*buttons, _Button.Cancel)):
        box.addButton(button)
    box.setDefaultButton(buttons[0])
    answer = _Button(box.exec())
    box.deleteLater()
    return answer


class Documents(QObject):
    recent_changed = Signal()
    started_over = Signal()

    def __init__(self, window: QWidget, studio: Studio) -> None:
        super().__init__(window)
        self._window = window
        self._session = studio.session
        self._settings = studio.settings

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Any mix: a project or manifest replaces the document, and meshes are added to it."""
        models = [path for path in paths if path.suffix.lower() == MODEL_SUFFIX]
        documents = [path for path in paths if opening.is_document(path)]
        meshes = [path for path in paths if path not in (*models, *documents)]
        if meshes:  # a stray JSON file among meshes is no reason to close the document
            documents = [path for path in documents if path.suffix.lower() == SUFFIX]
        if not documents:
            self._add(models, meshes)
        elif self.may_close():
            self._open_document(documents[0], then=partial(self._add, models, meshes))

    def _add(self, models: list[Path], meshes: list[Path]) -> None:
        if models:
            self._session.use_model(models[0])
        if meshes:
            self._session.add_paths(meshes)
            if len(meshes) == 1 and meshes[0] != SAMPLES:
                self._remember(meshes[0])

    def open_samples(self) -> None:
        self.open_paths([SAMPLES])

    def choose_meshes(self) -> None:
        from qae_studio.files.meshes import SUFFIXES

        patterns = " ".join(f"*{suffix}" for suffix in sorted(SUFFIXES))
        filters = f"Meshes ({patterns});;All files (*)"
        names, _ = QFileDialog.getOpenFileNames(self._window, "Add meshes", self._start(), filters)
        self.open_paths([Path(name) for name in names])

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Add a folder", self._start()):
            self.open_paths([Path(name)])

    def choose_document(self) -> None:
        self._choose("Open a project", f"Projects and manifests (*{SUFFIX} *.json)")

    def choose_model(self) -> None:
        self._choose("Open a model", f"Models (*{MODEL_SUFFIX})")

    def locate_missing(self) -> None:
        title = "Choose the folder that holds the missing meshes"
        if name := QFileDialog.getExistingDirectory(self._window, title, self._start()):
            opening.locate_missing(self._session, Path(name))

    def new(self) -> None:
        if self.may_close():
            self._session.start_over(Document())
            self._session.show("voxels")
            self.started_over.emit()

    def save(self) -> bool:
        path = self._session.project_path
        return self._save_to(path) if path else self.save_as()

    def save_as(self) -> bool:
        suggestion = self._session.project_path or Path(self._start()) / f"Untitled{SUFFIX}"
        path = self._ask_where("Save the project", suggestion, "Projects")
        return path is not None and self._save_to(path)

    def save_corrections(self) -> None:
        suggestion = Path(self._start()) / f"corrected{MODEL_SUFFIX}"
        if path := self._ask_where("Save the corrections in a model", suggestion, "Models"):
            corrections.save_in_model(self._session, path)

    def may_close(self) -> bool:
        """Asks before unsaved work is lost."""
        if not self._session.modified:
            return True
        answer = ask(
            self._window,
            "Save your changes as a project?",
            "Poses, locks, reviews and points that are not saved will be lost.",
            _Button.Save,
            _Button.Discard,
        )
        return answer == _Button.Discard or (answer == _Button.Save and self.save())

    def recent(self) -> list[Path]:
        return [Path(name) for name in json.loads(str(self._settings.value("recent", "[]")))]

    def clear_recent(self) -> None:
        self._settings.remove("recent")
        self.recent_changed.emit()

    def _remember(self, path: Path) -> None:
        paths = list(dict.fromkeys([path.absolute(), *self.recent()]))[:_MOST_RECENT]
        self._settings.setValue("recent", json.dumps(list(map(str, paths))))
        self.recent_changed.emit()

    def _start(self) -> str:
        return str(next((path.parent for path in self.recent()), Path.home()))

    def _choose(self, title: str, filters: str) -> None:
        name, _ = QFileDialog.getOpenFileName(self._window, title, self._start(), filters)
        if name:
            self.open_paths([Path(name)])

    def _ask_where(self, title: str, suggestion: Path, kind: str) -> Path | None:
        suffix = suggestion.suffix
        name, _ = QFileDialog.getSaveFileName(
            self._window, title, str(suggestion), f"{kind} (*{suffix})"
        )
        if not name or name.lower().endswith(suffix.lower()):
            return Path(name) if name else None
        path = Path(name + suffix)  # the dialog has not asked about a file of this name
        if path.exists():
            answer = ask(
                self._window, f"Replace {path.name}?", "It exists.", _Button.No, _Button.Yes
            )
            return path if answer == _Button.Yes else None
        return path

    def _open_document(self, path: Path, then: Callable[[], object]) -> None:
        session, revision = self._session, self._session.document.revision

        def take(opened: opening.Opened) -> None:
            session.notify("")
            if session.document.revision == revision or self.may_close():  # edited meanwhile
                opening.take_document(session, opened)
                self._remember(path)
                then()

        session.notify(f"Opening {path.name}…")
        session.jobs.cancel("find")  # or an earlier choice would come first, and cancel this one
        session.jobs.submit("find", partial(opening.read_document, path), on_done=take)

    def _save_to(self, path: Path) -> bool:
        try:
            opening.save_project(self._session, path)
        except StudioError as error:
            self._session.notify(str(error), "error")
            return False
        self._remember(path)
        self._session.notify(f"Saved {path.name}.")
        return True
