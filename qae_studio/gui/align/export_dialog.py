"""Where the copies go, in which frame, and with which origin."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import get_args

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFileDialog,
    QGridLayout,
    QLineEdit,
    QProgressBar,
    QWidget,
)

from qae_studio.bundled import SAMPLES
from qae_studio.files.conventions import PRESETS, fixed_up
from qae_studio.files.project import ExportChoices, Preset
from qae_studio.geometry.frames import AXES, Frame, Origin
from qae_studio.gui.align.gather_question import GatherQuestion
from qae_studio.gui.widgets import STRETCH, button, column, counted, holder, label, row, set_role
from qae_studio.runtime.jobs import Job
from qae_studio.session import exporting, review
from qae_studio.session.exporting import ExportTally
from qae_studio.session.session import Session

_PRESETS: dict[Preset, tuple[str, str]] = {
    "manifest": ("As in the manifest", "Each copy keeps the frame that the manifest gave it."),
    "format": (
        "As each format sees it",
        "The up and front that each file declares: +Z up for STL and 3MF, and otherwise +Y.",
    ),
    "gltf": ("glTF", "The frame of glTF, and of most web viewers."),
    "blender": ("Blender", "Blender's own axes. Import an OBJ with Y forward and Z up."),
    "unreal": ("Unreal", "Facing Unreal's forward axis. Its importer changes the handedness."),
    "unity": ("Unity", "Facing Unity's forward axis. Its importer changes the handedness."),
    "cad": ("Z-up CAD", "Standing on the XY plane, and facing the Front view."),
    "custom": ("Custom", "Any two axes. A copy is turned, and never mirrored."),
}
_ORIGINS = ("Keep the file's origin", "Centre of the shape", "On the floor, below the centre")
_FIXED = {
    "+Y": " glTF files stay +Y up, and the importer turns them into this frame.",
    "+Z": " 3MF files stay +Z up, as slicers expect.",
}


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._is_open = True
        self._job: Job | None = None
        self.outcome: ExportTally | None = None
        choices = session.document.export
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)

        self.folder = QLineEdit(str(choices.folder or _suggested_folder(session)))
        browse = button("Choose…")
        self.preset = QComboBox()
        for key, (title, _) in _PRESETS.items():
            if key != "manifest" or any(row.frame for row in session.document.rows.values()):
                self.preset.addItem(title, key)
        self.preset.setCurrentIndex(max(self.preset.findData(choices.preset), 0))
        self.up, self.front, self.origin = QComboBox(), QComboBox(), QComboBox()
        for box, axis in zip(
            (self.up, self.front), vars(choices.frame or Frame()).values(), strict=True
        ):
            box.addItems(list(AXES))
            box.setCurrentText(axis)
        self._axes = holder(row(label("Up", "muted"), self.up, label("Front", "muted"), self.front))
        self.origin.addItems(_ORIGINS)
        self.origin.setCurrentIndex(get_args(Origin).index(choices.origin))
        self._about_frame = label(role="muted", wrap=True)
        self._about_frame.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._about_frame.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        frame = row(self.preset, self._axes)
        frame.setStretch(0, 1)
        form = QGridLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(10)
        lines = {"Folder": row(self.folder, browse), "Origin": row(self.origin), "Frame": frame}
        for position, (name, line) in enumerate(lines.items()):
            form.addWidget(label(name), position, 0)
            form.addLayout(line, position, 1)
        form.addWidget(self._about_frame, len(lines), 1)
        self._form = holder(form)

        self.report = label(wrap=True)
        self.outside = GatherQuestion()
        self._progress = QProgressBar()
        self._progress.hide()
        self._show_folder = button("Show the folder", role="link")
        self.replace = button("Replace them")
        self.close_button = button("Cancel")
        self.start = button("Export", role="primary")
        for each in (browse, self._show_folder, self.replace, self.close_button):
            each.setAutoDefault(False)
        self.start.setDefault(True)
        heading = label(f"Export {counted(len(session.ready_rows()), 'shape')}", "heading")
        promise = label(
            "Copies keep their formats and materials. The originals are not changed.", "muted"
        )
        buttons = row(self._show_folder, STRETCH, self.close_button, self.replace, self.start)
        parts = heading, promise, 8, self._form, self.report, self.outside, self._progress
        self.setLayout(column(*parts, 4, buttons, margin=20))

        browse.clicked.connect(self._browse)
        self._show_folder.clicked.connect(self._open_folder)
        self.start.clicked.connect(lambda: self._start(overwrite=False))
        self.replace.clicked.connect(lambda: self._start(overwrite=True))
        self.outside.answered.connect(self._gather)
        self.outside.leave.clicked.connect(lambda: self._ask({}))
        self.close_button.clicked.connect(self.reject)
        self.folder.textChanged.connect(self._changed)
        for box in (self.preset, self.up, self.front, self.origin):
            box.currentIndexChanged.connect(self._changed)
        self._changed()

    def done(self, result: int) -> None:
        self._is_open = False
        if self._job:
            self._job.on_finished = None
            self._job.cancel()
            self._session.notify("The export was stopped. The copies already written are whole.")
        super().done(result)

    def _changed(self) -> None:
        preset = self.preset.currentData()
        if frame := PRESETS.get(preset):
            self.up.setCurrentText(frame.up)
            self.front.setCurrentText(frame.front)
        self._axes.setVisible(preset not in ("format", "manifest"))
        self._axes.setEnabled(preset == "custom")
        about = _PRESETS[preset][1]
        if preset not in ("format", "manifest"):
            ups = {fixed_up(path.suffix) for path in self._session.document.rows}
            ups.discard(self.up.currentText())
            about += "".join(text for up, text in _FIXED.items() if up in ups)
        self._about_frame.setText(about)

        problem = ""
        if preset == "custom" and self.up.currentText()[1] == self.front.currentText()[1]:
            problem = "Up and front must be different axes."
        elif not self._folder().is_absolute():
            problem = "Choose a folder, or type its full path."
        doubtful = len(review.doubtful_rows(self._session))
        unreviewed = f"Not reviewed: {doubtful:,}. They are written as shown, and marked unsure."
        self._say(problem or unreviewed * bool(doubtful), "danger" if problem else "warning")
        self.start.setEnabled(not problem)
        self.start.show()
        self.replace.hide()
        self._ask({})
        self._show_folder.hide()

    def _folder(self) -> Path:
        return Path(os.path.expanduser(self.folder.text().strip().strip('"')))  # noqa: PTH111

    def _browse(self) -> None:
        start = str(self._folder().parent)
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder for the copies", start):
            self.folder.setText(name)

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder()))

    def _start(self, overwrite: bool) -> None:
        if not self._session.can_export():
            self._say("Some shapes are still being aligned. Try again in a moment.", "warning")
            return
        preset = self.preset.currentData()
        frame = None
        if preset == "custom":
            frame = Frame(self.up.currentText(), self.front.currentText())
        origin = get_args(Origin)[self.origin.currentIndex()]
        exporting.choose(self._session, ExportChoices(preset, frame, origin, self._folder()))
        self._set_running(True)
        self._say("Turning the shapes into that frame…", "muted")

        def run() -> None:
            if self._is_open:
                self._run(overwrite, self._finish)

        self._session.posing.when_final(run)

    def _gather(self, files: dict[Path, tuple[Path, ...]]) -> None:
        """Writes again just those copies. They are this export's own, so they may be replaced."""
        before = self.outcome
        assert before is not None

        def finish(again: ExportTally) -> None:
            self._finish(
                ExportTally(
                    before.total,
                    before.written - again.total + again.written,
                    before.failed + again.failed,
                    before.blocked + again.blocked,
                    {p: left for p, left in again.outside.items() if set(left) - asked},
                )
            )

        asked = {file for left in before.outside.values() for file in left}
        exporting.gather(self._session, files)
        self._run(True, finish, only=files.keys())

    def _run(
        self,
        overwrite: bool,
        on_done: Callable[[ExportTally], object],
        only: Collection[Path] | None = None,
    ) -> None:
        self.outcome = None
        self._ask({})
        self._job = exporting.start_export(
            self._session,
            overwrite=overwrite,
            on_progress=self._advance,
            on_done=on_done,
            only=only,
        )
        self._job.on_error = lambda message: self._say(message, "danger")
        self._job.on_finished = lambda: self._set_running(False)
        self._say("Writing…", "muted")
        self._set_running(True)

    def _set_running(self, running: bool) -> None:
        if not running:
            self._job = None
        for widget in (self._form, self.start, self.replace):
            widget.setEnabled(not running)
        self._progress.setVisible(running)
        self._progress.reset()
        self.close_button.setText("Stop" if running else "Close")

    def _advance(self, outcome: ExportTally) -> None:
        self._progress.setMaximum(outcome.total)
        self._progress.setValue(outcome.done)

    def _finish(self, outcome: ExportTally) -> None:
        self.outcome = outcome
        text = f"Exported {counted(outcome.written, 'shape')}."
        if outcome.failed:
            text += f" {outcome.failed:,} failed: see Problems in the gallery."
        self._session.notify(text, "error" if outcome.failed else "info")
        if blocked := outcome.blocked:
            names = ", ".join(path.name for path in blocked[:3]) + ", …" * (len(blocked) > 3)
            text += f" {len(blocked):,} would replace what is in that folder already: {names}"
            self.close_button.setFocus()
        self._say(text, "warning" if blocked or outcome.failed else "good")
        self.replace.setVisible(bool(blocked))
        self.start.hide()
        self._ask(outcome.outside)
        self._show_folder.setVisible(outcome.written > 0)

    def _ask(self, outside: dict[Path, tuple[Path, ...]]) -> None:
        if outside or self.outside.isVisible():
            self.outside.ask(outside)
            self.close_button.setFocus()  # so that no stray key brings a private file along
            QTimer.singleShot(0, self, self._fit)  # once the layout knows its new parts

    def _fit(self) -> None:
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _say(self, text: str, tone: str) -> None:
        self.report.setText(text)
        set_role(self.report, tone)


def _suggested_folder(session: Session) -> Path:
    """Beside the folder that the first shape came from."""
    first = next(iter(session.document.rows.values()))
    if first.path.is_relative_to(SAMPLES.resolve()):
        return Path.home() / "samples aligned"
    source = first.path.parents[min(len(first.relative.parts), len(first.path.parents)) - 1]
    if source in (Path.home(), source.parent):
        return source / "aligned"
    return source.with_name(f"{source.name} aligned")
