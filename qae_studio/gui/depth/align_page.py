"""Align, for depth maps: a gallery, the paper's figure 5, and the selected one's turn."""

from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFileDialog,
    QMessageBox,
    QSizePolicy,
    QStackedLayout,
    QWidget,
)

from qae_studio.gui.actions import Actions
from qae_studio.gui.depth.dial import Dial
from qae_studio.gui.depth.figure import Figure
from qae_studio.gui.depth.invitation import DepthInvitation
from qae_studio.gui.depth.pictures import DepthThumbnails
from qae_studio.gui.depth.wording import turn_words, verdict
from qae_studio.gui.documents import ask
from qae_studio.gui.marks import Counts, percent
from qae_studio.gui.shape_widgets import ShapeGrid
from qae_studio.gui.tiles import Tile
from qae_studio.gui.widgets import (
    STRETCH,
    ElidedLabel,
    action_button,
    button,
    column,
    counted,
    holder,
    label,
    panel,
    plain_tip,
    row,
    set_role,
    tool_button,
)
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session import exporting
from qae_studio.session.depth_maps import DepthShelf
from qae_studio.session.exporting import ExportTally

_GALLERY_WIDTH, _PANEL_WIDTH = 232, 272
_COUNTS = {
    "aligned": ("good", "aligned"),
    "unsure": ("warning", "unsure"),
    "error": ("danger", "not read"),
}
_FROM_MESHES = (
    "Your meshes, each drawn from one view and turned at random. Drop PNG files to align your own."
)


class _Gallery(ShapeGrid):
    def __init__(self, studio: Studio) -> None:
        super().__init__(DepthThumbnails(studio.session, studio.renderer).get)
        self._depth: DepthShelf = studio.session.depth

    def tile(self, path: Path) -> Tile:
        state, marked = verdict(self._depth, path), path == self._depth.selected
        return Tile(self.picture(path), path.stem, "", state.tone, state.glyph, "image", marked)

    def tip(self, path: Path) -> str:
        return f"{path}\n{turn_words(self._depth, path)[0]}"


class DepthAlignPage(QWidget):
    def __init__(self, studio: Studio, export: QAction) -> None:
        super().__init__()
        self.export = export
        self._session = studio.session
        self._depth = depth = studio.session.depth
        self.invitation = DepthInvitation(studio)
        self.gallery = _Gallery(studio)
        self.figure = Figure(depth)
        self.dial = Dial()
        self.name = ElidedLabel(role="heading")
        self.state, self._confidence = label(), label(role="muted")
        self.detail = label(role="muted", wrap=True)
        self.degrees = QDoubleSpinBox(minimum=-180, maximum=180, decimals=1, suffix="°")
        self.degrees.setWrapping(True)
        self.degrees.setKeyboardTracking(False)
        self.degrees.setToolTip("The turn, anticlockwise")
        self.counts = Counts(_COUNTS)
        self._origin = label(_FROM_MESHES, "muted", wrap=True)
        self.scramble = button("Turn them again", "shuffle", tip="Give each a new random turn")
        self._make_actions()
        self._lay_out()

        refresher(self, self.refresh, depth.changed)
        depth.selection_changed.connect(self.refresh)
        self.gallery.reached.connect(depth.select)
        self.degrees.valueChanged.connect(self._turn_to)
        self.dial.chosen.connect(self._turn_to)
        self.scramble.clicked.connect(depth.scramble)

    def _make_actions(self) -> None:
        depth, self._actions = self._depth, Actions(self)
        make = self._actions.add
        edit = partial(make, when=self._is_editable)
        left, right = partial(self._turn_by, 90), partial(self._turn_by, -90)
        self.turn_left = edit("Quarter Turn", left, "Z", glyph="arrow-counter-clockwise")
        self.turn_right = edit("Quarter Turn, Back", right, "Shift+Z", glyph="arrow-clockwise")
        self.accept = edit("Accept This Turn", self._accept, "A", glyph="check")
        self.reset = make(
            "Reset to the Model's Turn",
            partial(self._turn_to, None),
            "R",
            when=lambda: depth.selected and depth.chosen_turn(depth.selected) is not None,
        )
        self.remove = make(
            "Remove from the Project",
            self._remove,
            QKeySequence.StandardKey.Delete,
            glyph="trash",
            when=lambda: depth.are_images,
        )
        self.next_doubtful = make(
            "Go to the Next Doubtful",
            self._go_to_doubtful,
            "D",
            glyph="eye",
            when=lambda: any(map(depth.is_doubtful, depth.results)),
        )
        steps = (
            make("Next", partial(self._step, 1), "J"),
            make("Previous", partial(self._step, -1), "K"),
        )
        edits = self.turn_left, self.turn_right, self.accept, self.reset, self.remove
        self.addActions([*edits, *steps, self.next_doubtful])

    def _is_editable(self) -> bool:
        return self._depth.are_images and self._depth.selected in self._depth.results

    def _lay_out(self) -> None:
        for text in (self.detail, self._origin):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        turns = row(tool_button(self.turn_left), self.degrees, tool_button(self.turn_right))
        turns.setStretch(1, 1)
        decisions = row(
            action_button(self.accept, "Accept"), action_button(self.reset, "Reset"), spacing=6
        )
        self._controls = holder(column(turns, decisions, spacing=6))
        self._remove_button = tool_button(self.remove)
        heading = row(self.name, self._remove_button)
        heading.setStretch(0, 1)
        state = row(self.state, STRETCH, self._confidence)
        selected = column(heading, state, self.dial, self._controls, self.detail, margin=12)
        selected.setStretchFactor(self.dial, 1000)
        selected.addStretch(1)

        self.export_button = action_button(self.export, "Export…", role="primary")
        self._review = action_button(self.next_doubtful, "Review")
        tools = self._origin, 2, self.scramble, self._review, self.export_button
        panels = column(
            panel(selected), panel(column(self.counts, 2, *tools, margin=12, spacing=6))
        )
        panels.setStretch(0, 1)
        self._sides = panel(row(self.gallery, margin=6)), holder(panels)
        self._sides[0].setFixedWidth(_GALLERY_WIDTH)
        self._sides[1].setFixedWidth(_PANEL_WIDTH)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.invitation)
        self._pages.addWidget(holder(row(self._sides[0], self.figure, self._sides[1])))

    def set_presenting(self, presenting: bool) -> None:
        for side in self._sides:
            side.setVisible(not presenting)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        depth = self._depth
        if not self.isVisible():
            return
        has_any = bool(depth.model and depth.paths)
        if has_any != self._pages.currentIndex():
            self._pages.setCurrentIndex(has_any)
            self.gallery.setFocus()
        if not has_any:
            self.invitation.refresh()
        elif depth.selected is None:
            depth.select(depth.paths[0])
        else:
            self.gallery.set_paths(depth.paths)
            if (index := self.gallery.index_of(depth.selected)) != self.gallery.currentIndex():
                self.gallery.setCurrentIndex(index)
            self.gallery.repaint_tiles()
            self.figure.refresh()
            self._show_selected(depth.selected)
            self._show_totals()
            self._actions.refresh()

    def _show_selected(self, path: Path) -> None:
        depth = self._depth
        result, state = depth.results.get(path), verdict(depth, path)
        self.name.setText(path.name)
        self.name.setToolTip(plain_tip(str(path)))
        self.state.setText(state.word)
        set_role(self.state, state.tone)
        self.detail.setText(state.detail)
        confidence = result and depth.chosen_turn(path) is None and result.pose.confidence
        figure = percent(confidence or 0)
        self._confidence.setText(figure and f"{figure} sure")
        editable = self._is_editable()
        self._remove_button.setVisible(depth.are_images)
        self._controls.setVisible(editable)
        self.dial.setVisible(result is not None)
        if result:
            self.dial.show_result(result, depth.degrees(path), editable)
            if self.degrees.value() != depth.degrees(path):
                self.degrees.blockSignals(True)
                self.degrees.setValue(depth.degrees(path))
                self.degrees.blockSignals(False)

    def _show_totals(self) -> None:
        depth = self._depth
        counts = Counter("unsure" if depth.is_doubtful(p) else "aligned" for p in depth.results)
        counts["error"] = len(depth.errors)
        self.counts.show_counts(counts)
        for widget in (self._origin, self.scramble):
            widget.setVisible(not depth.are_images)
        for widget in (self._review, self.export_button):
            widget.setVisible(depth.are_images)

    def _turn_to(self, degrees: float | None) -> None:
        depth = self._depth
        if depth.are_images and depth.selected in depth.results:
            depth.turn_to(depth.selected, degrees)

    def _turn_by(self, degrees: float) -> None:
        if self._depth.selected in self._depth.results:
            self._turn_to(self._depth.degrees(self._depth.selected) + degrees)

    def _accept(self) -> None:
        self._turn_by(0)
        self._go_to_doubtful()

    def _following(self) -> list[Path]:
        """All of them, from the one after the selected round to it."""
        paths, selected = self._depth.paths, self._depth.selected
        start = paths.index(selected) + 1 if selected in paths else 0
        return paths[start:] + paths[:start]

    def _step(self, step: int) -> None:
        if len(paths := self._following()) > 1:
            self._depth.select(paths[0 if step > 0 else -2])

    def _go_to_doubtful(self) -> None:
        if path := next(filter(self._depth.is_doubtful, self._following()), None):
            self._depth.select(path)
        else:
            self._session.notify("Nothing is left to review.")

    def _remove(self) -> None:
        if self._depth.are_images and (path := self._depth.selected):
            self._step(-1 if path == self._depth.paths[-1] else 1)
            self._depth.remove([path])

    def ask_to_export(self) -> None:
        start = str(self._depth.paths[0].parent.parent)
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder for the copies", start):
            self._export(Path(name), overwrite=False)

    def _export(self, folder: Path, overwrite: bool) -> None:
        session = self._session
        job = exporting.start_export(
            session,
            shelf=self._depth,
            folder=folder,
            overwrite=overwrite,
            on_progress=lambda tally: session.notify(
                f"Exporting… {tally.done:,} of {tally.total:,}"
            ),
            on_done=partial(self._exported, folder, overwrite),
        )
        job.on_finished = self._depth.changed.emit
        self._depth.changed.emit()

    def _exported(self, folder: Path, overwrite: bool, tally: ExportTally) -> None:
        text = f"Exported {counted(tally.written, 'image')} to {folder}."
        left = tally.total - tally.written
        failures = f" {left:,} not exported: see the red marks." * bool(left)
        self._session.notify(text + failures, "error" if left else "info")
        if tally.blocked and not overwrite:
            no, yes = QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes
            question = f"Replace {counted(len(tally.blocked), 'file')} in {folder.name}?"
            if ask(self, question, "They differ from the new copies.", no, yes) == yes:
                self._export(folder, overwrite=True)
