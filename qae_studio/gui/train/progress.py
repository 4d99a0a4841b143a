"""One run as it trains or as it ended, and what can be done with it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
    QWidgetAction,
)

from qae_studio.errors import StudioError
from qae_studio.files.places import stable_path
from qae_studio.gui.documents import ask
from qae_studio.gui.saving import ask_where
from qae_studio.gui.theme import theme
from qae_studio.gui.train import wording
from qae_studio.gui.train.curves import Curves
from qae_studio.gui.train.previews import SIDE_WIDTH, Previews
from qae_studio.gui.train.run_list import RunList
from qae_studio.gui.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    counted,
    label,
    panel,
    plain_tip,
    row,
    set_role,
    tool_button,
)
from qae_studio.gui.workspace import Studio
from qae_studio.session import runs
from qae_studio.session.runs import Run
from qae_studio.session.training import TrainingRuns
from qae_studio.session.training_shapes import is_practice

_MOST_TO_EXPLORE = 300  # of the training shapes, opened when the document has none like them


class ProgressPage(QWidget):
    def __init__(self, studio: Studio, trainer: TrainingRuns) -> None:
        super().__init__()
        self._studio = studio
        self._session = studio.session
        self._trainer = trainer

        self.title = ElidedLabel(role="heading")
        self.status = ElidedLabel(role="muted")
        self.bar = QProgressBar()
        self.advice = label(role="warning", wrap=True)
        self.terms = ElidedLabel(role="muted")
        self.previews = Previews(studio)
        self.curves = Curves()
        self.runs = RunList(trainer)
        self.unreadable_button = button(
            "", role="link", tip="They are left out. See which, and why"
        )
        self.unreadable = QPlainTextEdit(readOnly=True)
        self.pause_button = button("Pause", "pause")
        self.resume_button = button("Resume", "play-fill", role="primary")
        self.cancel_button = button("Cancel", "stop", tip="Stop. The run can be resumed later")
        self.save_button = button("Save model…", "floppy-disk", tip="Save a copy of the model")
        self.use_button = button("Use this model", tip="In Align and Explore. It can be undone")
        self.explore_button = button(
            "Explore it", "compass", role="primary", tip="Use this model, and go to Explore"
        )
        self.delete_action = QAction("Delete this run", self)
        self._lay_out()

        trainer.changed.connect(self.refresh)
        self._session.model_changed.connect(self.refresh)
        self._session.document_changed.connect(self._show_use)
        theme.changed.connect(self.refresh)
        self.runs.choice_changed.connect(self.refresh)
        self.pause_button.clicked.connect(trainer.pause)
        self.cancel_button.clicked.connect(trainer.cancel)
        for signal, act in (
            (self.resume_button.clicked, self._resume),
            (self.save_button.clicked, self._save),
            (self.use_button.clicked, self._use),
            (self.explore_button.clicked, self._explore),
            (self.delete_action.triggered, self._delete),
        ):
            signal.connect(lambda _=False, act=act: self._on_current(act))

    def _lay_out(self) -> None:
        menu = QMenu(self.unreadable_button)
        content = QWidgetAction(menu)
        content.setDefaultWidget(self.unreadable)
        menu.addAction(content)
        self.unreadable.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.unreadable.setFixedSize(560, 180)
        self.unreadable_button.setMenu(menu)
        theme.set_icon(self.unreadable_button, "warning", "warning")
        theme.set_icon(self.delete_action, "trash", "muted")
        buttons = self.pause_button, self.resume_button, self.cancel_button
        results = self.save_button, self.use_button, self.explore_button
        heading = row(
            column(self.title, self.status, spacing=2), self.unreadable_button, *buttons, *results
        )
        heading.setStretch(0, 1)

        chart = QGridLayout()
        chart.setContentsMargins(12, 12, 12, 8)
        chart.addWidget(self.curves, 0, 0)
        corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft
        chart.addWidget(label("Squared error, by step", "section"), 0, 0, corner)
        caption = row(
            4, label("Runs · tick to compare", "section"), STRETCH, tool_button(self.delete_action)
        )
        self.run_panel = panel(column(caption, self.runs, spacing=0, margin=8))
        self.run_panel.setMinimumWidth(SIDE_WIDTH)
        lower = row(panel(chart), self.run_panel)
        lower.setStretch(0, 7)
        lower.setStretch(1, 3)
        layout = column(
            panel(column(heading, self.bar, self.advice, self.terms, margin=12)),
            self.previews,
            lower,
        )
        layout.setStretch(1, 2)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self.runs.refresh()
        if not (run := self.runs.current):
            return
        trainer = self._trainer
        trace, running = trainer.traces[run.number], trainer.is_running(run)
        finished = run.state == "finished" and not running
        self.title.setText(run.name)
        self.status.setText(wording.status(trainer, run))
        self.status.setToolTip(plain_tip(run.error))
        set_role(self.status, "danger" if run.error else "muted")
        report = trainer.report
        done, total = (
            (report.done, report.total) if running else (trace.step, run.plan.settings.steps)
        )
        self.bar.setRange(0, max(total, 1))
        self.bar.setValue(done)
        self.previews.show_trace(trace, run.plan.settings.representation != "voxels")
        others = [other for other in self.runs.ticked() if other is not run]
        self.curves.show_runs([(each, trainer.traces[each.number]) for each in (*others, run)])
        self._show_unreadable(run)
        self.advice.setText("\n".join(run.advice))
        # It is for those who will rely on the model, and mend its shapes.
        self.advice.setVisible(bool(run.advice) and not is_practice(run.plan))
        self.terms.setText(f"It starts from the shipped model, whose terms carry over: {run.terms}")
        self.terms.setToolTip(plain_tip(run.terms))
        self.terms.setVisible(bool(run.terms))

        self.pause_button.setVisible(running and not trainer.paused)
        self.pause_button.setEnabled(not trainer.stopping)
        self.cancel_button.setVisible(running)
        self.cancel_button.setEnabled(not trainer.stopping)
        self.resume_button.setVisible(trainer.paused if running else not finished)
        self.resume_button.setEnabled(running or not trainer.active)
        for each in (self.save_button, self.use_button, self.explore_button):
            each.setVisible(finished)
        self.delete_action.setEnabled(not running)
        self._show_use()

    def _show_use(self) -> None:
        in_use = bool((run := self.runs.current) and self._is_in_use(run))
        self.use_button.setText("In use" if in_use else "Use this model")
        self.use_button.setEnabled(not in_use)

    def _show_unreadable(self, run: Run) -> None:
        self.unreadable_button.setVisible(bool(run.unreadable))
        self.unreadable_button.setText(f" {counted(len(run.unreadable), 'file')} not read")
        text = "\n".join(f"{stable_path(path)}: {cause}" for path, cause in run.unreadable.items())
        if text != self.unreadable.toPlainText():
            self.unreadable.setPlainText(text)

    def _is_in_use(self, run: Run) -> bool:
        return run.model_path in self._session.document.model_paths

    def _on_current(self, act: Callable[[Run], None]) -> None:
        try:
            if run := self.runs.current:
                act(run)
        except StudioError as error:
            self._session.notify(str(error), "error")

    def _resume(self, run: Run) -> None:
        if self._trainer.is_running(run):
            self._trainer.resume()
        else:
            self._trainer.carry_on(run)

    def _save(self, run: Run) -> None:
        formats = {"QAE Studio model": runs.MODEL_SUFFIX}
        models = [other.model_path for other in self._trainer.runs.values()]
        stem = f"{run.plan.title}-{run.number}"
        if path := ask_where(self._studio, self, "Save the model", stem, formats, models):
            runs.copy_model(run, path)
            self._session.notify(f"Saved {path}")

    def _use(self, run: Run) -> None:
        if not self._is_in_use(run):
            self._session.use_model(run.model_path)

    def _explore(self, run: Run) -> None:
        self._use(run)
        document, representation = self._session.document, run.plan.settings.representation
        if has_shelf := representation in self._session.shelves:
            self._session.show(representation)
        has_shapes = document.rows or (document.images and representation != "voxels")
        if not has_shapes or (is_practice(run.plan) and representation == "voxels"):
            readable = [p for p in run.plan.paths if p not in run.unreadable]
            self._session.add_paths(filter(Path.exists, readable[:_MOST_TO_EXPLORE]))
        self._studio.workspace_requested.emit("explore" if has_shelf else "match")

    def _delete(self, run: Run) -> None:
        if self._is_in_use(run):
            raise StudioError("This run's model is in use. Change to another model first.")
        no, yes = QMessageBox.StandardButton.Cancel, QMessageBox.StandardButton.Yes
        if ask(self, f"Delete {run.name} and its model?", "This cannot be undone.", no, yes) == yes:
            self._trainer.delete(run)
