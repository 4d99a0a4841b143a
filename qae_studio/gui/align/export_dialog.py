"""Runs an export, and says how it went."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from qae_studio.gui.align.export_form import ExportForm
from qae_studio.gui.align.gather_question import GatherQuestion
from qae_studio.gui.widgets import STRETCH, button, column, counted, label, row, set_role
from qae_studio.runtime.jobs import Job
from qae_studio.session import exporting
from qae_studio.session.exporting import ExportTally
from qae_studio.session.session import Session


class ExportDialog(QDialog):
    def __init__(
        self, parent: QWidget, session: Session, selected: Sequence[Path], listed: Sequence[Path]
    ) -> None:
        super().__init__(parent)
        self._session = session
        self._is_open = True
        self._job: Job | None = None
        self.outcome: ExportTally | None = None
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)

        self.form = ExportForm(session, exporting.scopes(session, selected, listed))
        self.folder = self.form.folder
        self.report = label(wrap=True)
        self.outside = GatherQuestion()
        self._progress = QProgressBar()
        self._progress.hide()
        self._show_folder = button("Show the folder", role="link")
        self.replace = button("Replace them")
        self.close_button = button("Cancel")
        self.start = button("Export", role="primary")
        for each in (self._show_folder, self.replace, self.close_button):
            each.setAutoDefault(False)
        self.start.setDefault(True)
        self._heading, self._promise = label(role="heading"), label(role="muted")
        buttons = row(self._show_folder, STRETCH, self.close_button, self.replace, self.start)
        parts = (
            self._heading,
            self._promise,
            8,
            self.form,
            self.report,
            self.outside,
            self._progress,
        )
        self.setLayout(column(*parts, 4, buttons, margin=20))

        self._show_folder.clicked.connect(self._open_folder)
        self.start.clicked.connect(lambda: self._start(overwrite=False))
        self.replace.clicked.connect(lambda: self._start(overwrite=True))
        self.outside.answered.connect(self._gather)
        self.outside.leave.clicked.connect(lambda: self._ask({}))
        self.close_button.clicked.connect(self.reject)
        self.form.changed.connect(self._changed)
        self._changed()

    def done(self, result: int) -> None:
        self._is_open = False
        if self._job:
            self._job.on_finished = None
            self._job.cancel()
            self._session.notify("The export was stopped. The copies already written are whole.")
        super().done(result)

    def _changed(self) -> None:
        session, form, copies = self._session, self.form, self.form.copies
        rows = [session.rows[path] for path in form.paths if session.holds(path)]
        self._heading.setText(f"Export {counted(len(rows), 'shape')}")
        kept = (
            "Whatever a GLB cannot carry is noted"
            if copies.convert
            else "Copies keep their formats and materials"
        )
        promise = f"{kept}. The originals are not changed."
        remarks = []
        if doubtful := sum(each.doubtful for each in rows):
            remarks.append(
                f"Not reviewed: {doubtful:,}. They are written as shown, and marked unsure."
            )
        if copies.convert and not copies.source_units and (unitless := form.count_unitless()):
            remarks.append(f"With no known unit: {unitless:,}. Their numbers are taken as metres.")
        if corrected := sum(each.unit is not None for each in rows):
            promise += f"\nThe units that you set hold for {counted(corrected, 'shape')}."
        self._promise.setText(promise)
        problem = form.problem()
        self._say(problem or "\n".join(remarks), "danger" if problem else "warning")
        self.start.setEnabled(not problem)
        self.start.show()
        self.replace.hide()
        self._ask({})
        self._show_folder.hide()
        QTimer.singleShot(0, self, self._fit)

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.form.destination))

    def _start(self, overwrite: bool) -> None:
        if not self._session.can_export():
            self._say("Some shapes are still being aligned. Try again in a moment.", "warning")
            return
        exporting.choose(self._session, self.form.choices())
        self._set_running(True)
        self._say("Turning the shapes into that frame…", "muted")

        def run() -> None:
            if self._is_open:
                self._run(overwrite, self._finish, self.form.paths)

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
                    before.noted - files.keys() | again.noted,
                    before.blocked + again.blocked,
                    {p: left for p, left in again.outside.items() if set(left) - asked},
                )
            )

        asked = {file for left in before.outside.values() for file in left}
        exporting.gather(self._session, files)
        self._run(True, finish, files.keys())

    def _run(
        self,
        overwrite: bool,
        on_done: Callable[[ExportTally], object],
        only: Collection[Path],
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
        for widget in (self.form, self.start, self.replace):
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
        problems = [f"{outcome.failed:,} failed"] * bool(outcome.failed)
        if noted := len(outcome.noted - outcome.outside.keys()):
            problems.append(f"{noted:,} {'has a note' if noted == 1 else 'have notes'}")
        if problems:
            text += f" {', and '.join(problems)}: see Problems in the gallery."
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
        QTimer.singleShot(0, self, self._fit)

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
