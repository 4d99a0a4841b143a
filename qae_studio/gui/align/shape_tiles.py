"""The gallery's tiles: what each says, which are chosen, and dragging some onto another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QPoint,
    QRect,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication

from qae_studio.gui.align.verdict import verdict
from qae_studio.gui.marks import StateMark
from qae_studio.gui.sections import Section, SectionView
from qae_studio.gui.tiles import Tile
from qae_studio.gui.workspace import Studio
from qae_studio.session.document import same_rotation
from qae_studio.session.folders import shown_path

_Select = QItemSelectionModel.SelectionFlag
_EDGE, _GHOST = 36, 64


class ShapeTiles(SectionView):
    picked = Signal()  # by the user, here
    dropped = Signal(list, object)  # the paths that were dragged, and the one they fell on

    def __init__(self, studio: Studio, remark: Callable[[Path], StateMark | None]) -> None:
        """A shape's `remark`, if it has one, takes the place of its tile's last line."""
        super().__init__()
        self._session, self._thumbnails = studio.session, studio.thumbnails
        self._following = False
        self.before = False
        self._remark = remark
        self._grabbed: tuple[Path, QPoint] | None = None
        self._dragged: list[Path] = []
        self._pointer = QPoint()
        self._scrolling = QTimer(self, interval=30)
        self._scrolling.timeout.connect(self._scroll_at_the_edge)
        self.setAccessibleName("Shapes")
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        # Not by overriding the slots of these names, which makes PySide free them too early.
        self.selectionModel().selectionChanged.connect(self._lead_session)
        self.selectionModel().currentChanged.connect(self._lead_session)
        self.header_clicked.connect(self._choose_section)
        self._thumbnails.ready.connect(self.repaint_tiles)
        self._session.selection_changed.connect(self._follow_session)

    def tile(self, path: Path) -> Tile:
        tile = replace(self._plain_tile(path), tag=path.suffix[1:].upper())
        if self._dragged and path == self._target():
            return replace(tile, marked=True, remark=("Align to this", "accent"))
        mark = self._remark(path)
        return replace(tile, remark=(mark.word, mark.tone)) if mark else tile

    def _plain_tile(self, path: Path) -> Tile:
        session = self._session
        if (shape := session.document.rows.get(path)) is None:
            return Tile(None, path.stem)
        state = verdict(session, shape)
        if path not in session.shapes:
            return Tile(None, path.stem, state.word, state.tone, state.glyph, excuse=state.detail)
        picture = self._thumbnails.get(path, session.as_it_was(path) if self.before else None)
        if shape.pending:
            subtitle = state.word
        elif shape.doubtful:
            subtitle = "unsure" if shape.doubt == "pose" else f"{shape.doubt} in doubt"
        else:
            stays = same_rotation(session.rotation(path), session.as_it_was(path))
            subtitle = " · ".join(filter(None, [shape.category, "kept" if stays else "turned"]))
        tone = state.tone if state.glyph else "muted"
        return Tile(picture, path.stem, subtitle, tone, state.glyph)

    def tip(self, path: Path) -> str:
        if (shape := self._session.document.rows.get(path)) is None:
            return ""
        state, mark = verdict(self._session, shape), self._remark(path)
        problem = state.detail if state.glyph in ("x-bold", "export-bold") else ""
        lines = str(shown_path(path)), state.word, problem, mark.detail if mark else ""
        return "\n".join(filter(None, lines))

    def chosen(self) -> list[Path]:
        """What an action applies to: the selected tiles, or else the shape on the stage."""
        session = self._session
        paths = self._selected() or filter(None, [session.selected])
        return [path for path in paths if path in session.document.rows]

    def choose(self, paths: list[Path]) -> None:
        self._following = True
        keys, wanted, selection, first = self.tiles.keys, set(paths), QItemSelection(), 0
        for is_wanted, run in groupby(keys, wanted.__contains__):
            end = first + len(list(run))
            if is_wanted:
                selection.select(self.tiles.index(first), self.tiles.index(end - 1))
            first = end
        if self._session.selected in keys:
            current = self.tiles.index(keys.index(self._session.selected))
            self.selectionModel().setCurrentIndex(current, _Select.NoUpdate)
        self.selectionModel().select(selection, _Select.ClearAndSelect)
        self._following = False

    def show_sections(self, sections: Sequence[Section]) -> None:
        if sections != self.sections:
            chosen, scrolled = self.chosen(), self.verticalScrollBar().value()
            self.set_sections(sections)
            self.choose(chosen)
            self.verticalScrollBar().setValue(scrolled)
        self.repaint_tiles()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        path = self._path_at(point) if event.button() == Qt.MouseButton.LeftButton else None
        self._end_drag()
        self._grabbed = (path, point) if path else None
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().toPoint()
        if not event.buttons():
            super().mouseMoveEvent(event)
        elif self._dragged:
            self.viewport().update()
        elif self._grabbed:
            path, start = self._grabbed
            if (self._pointer - start).manhattanLength() > QApplication.startDragDistance():
                self._dragged = chosen if path in (chosen := self.chosen()) else [path]
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
                self._scrolling.start()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().toPoint()
        dragged, target, was_grabbed = self._dragged, self._target(), bool(self._grabbed)
        self._end_drag()
        if dragged and target:
            self.dropped.emit(dragged, target)
        elif was_grabbed and not dragged:
            super().mouseReleaseEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._dragged:
            event.accept()  # Escape ends the drag, and does not put the stage's tool away
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._dragged and event.key() == Qt.Key.Key_Escape:
            self._end_drag()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._dragged and self._grabbed and (ghost := self._thumbnails.get(self._grabbed[0])):
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.setOpacity(0.8)
                painter.drawPixmap(
                    QRect(0, -_GHOST, _GHOST, _GHOST).translated(self._pointer), ghost
                )

    def _path_at(self, point: QPoint) -> Path | None:
        index = self.indexAt(point) if self.viewport().rect().contains(point) else None
        path = self.tiles.keys[index.row()] if index and index.isValid() else None
        return path if path and self._session.holds(path) else None

    def _target(self) -> Path | None:
        path = self._path_at(self._pointer)
        return None if self._grabbed and path == self._grabbed[0] else path

    def _end_drag(self) -> None:
        self._grabbed, self._dragged = None, []
        self._scrolling.stop()
        self.viewport().unsetCursor()
        self.viewport().update()

    def _scroll_at_the_edge(self) -> None:
        y = self._pointer.y()
        past = min(y - _EDGE, 0) + max(y + _EDGE - self.viewport().height(), 0)
        self.verticalScrollBar().setValue(self.verticalOffset() + past)

    def _selected(self) -> list[Path]:
        runs = self.selectionModel().selection().toList()
        return [path for run in runs for path in self.tiles.keys[run.top() : run.bottom() + 1]]

    def _choose_section(self, paths: list[Path]) -> None:
        adds = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        chosen, scrolled = [*self.chosen(), *paths] if adds else paths, self.verticalOffset()
        if paths[0] in self._session.document.rows:
            self._session.select(paths[0])
            self.choose(chosen)
            self.verticalScrollBar().setValue(scrolled)
            self.picked.emit()

    def _lead_session(self) -> None:
        self._session.selection = paths = self._selected()
        if self._following or not paths:
            return
        current = self.currentIndex()
        is_current = current.isValid() and self.selectionModel().isSelected(current)
        path = self.tiles.keys[current.row()] if is_current else paths[0]
        if path in self._session.document.rows:
            self._following = True
            self._session.select(path)
            self._following = False
            self.picked.emit()

    def _follow_session(self) -> None:
        if not self._following:
            self.choose([self._session.selected] if self._session.selected else [])
