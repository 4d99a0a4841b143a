"""Tiles under headers. Places are worked out from the headers alone, so any number is smooth."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QAbstractItemView

from qae_studio.gui.names import name_lines
from qae_studio.gui.theme import theme
from qae_studio.gui.tiles import LINE, Index, Tile, TileModel, paint_tile

_Move = QAbstractItemView.CursorAction
_HEADER, _NARROWEST, _LINES = 28, 92, 3


class Section(NamedTuple):
    title: str  # a list whose first section has none has no headers
    keys: list[Any]
    glyph: str = "folder"


class SectionView(QAbstractItemView):
    """Subclasses say what each key's tile and tooltip are. The header in force stays in sight."""

    header_clicked = Signal(list)  # the keys under it

    def __init__(self) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self._firsts, self._tops = [0], [0]  # of each section, and then of the end
        self._columns, self._width, self._height, self._header = 1, _NARROWEST, _NARROWEST, 0
        self._painted: dict[int, Tile] = {}
        self.tiles = TileModel(lambda key: self.tile(key).title, self.tip)
        self.tiles.setParent(self)
        self.setModel(self.tiles)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setMouseTracking(True)

    def tile(self, key: Any) -> Tile:
        raise NotImplementedError

    def tip(self, key: Any) -> str:
        raise NotImplementedError

    def set_sections(self, sections: Sequence[Section]) -> None:
        self.sections, self._painted = sections, {}
        self._firsts = [0, *accumulate(len(each.keys) for each in sections)]
        self._header = _HEADER if sections and sections[0].title else 0
        self.tiles.set_keys([key for each in sections for key in each.keys])
        self.doItemsLayout()

    def repaint_tiles(self) -> None:
        """Those in sight whose content has changed."""
        for position in self._in_sight(self.viewport().rect()) if self.isVisible() else ():
            if self.tile(self.tiles.keys[position]) != self._painted.get(position):
                self.viewport().update(self._rect(position))

    def header_rect(self, number: int) -> QRect:
        top, end = (each - self.verticalOffset() for each in self._tops[number : number + 2])
        return QRect(0, min(max(top, 0), end - self._header), self._row_width(), self._header)

    def updateGeometries(self) -> None:
        room = self.width() - 11  # with or without a scroll bar, so that tiles keep their size
        self._columns = max(room // _NARROWEST, 1)
        self._width = max(room // self._columns, 1)
        self._height = min(self._width, 124) + LINE * _LINES - 6
        rows = (-(-len(each.keys) // self._columns) for each in self.sections)
        self._tops = [0, *accumulate(self._header + count * self._height for count in rows)]
        bar, seen = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(self._tops[-1] - seen, 0))
        bar.setPageStep(seen)
        bar.setSingleStep(24)
        super().updateGeometries()

    def visualRect(self, index: Index) -> QRect:
        return self._rect(index.row()) if 0 <= index.row() < self._firsts[-1] else QRect()

    def indexAt(self, point: QPoint) -> QModelIndex:
        if self._header_at(point) is None:
            for position in self._in_sight(QRect(point, point)):
                return self.tiles.index(position)
        return QModelIndex()

    def scrollTo(self, index: Index, hint: Any = None) -> None:
        if (rect := self.visualRect(index)).isValid():
            below, above = rect.bottom() + 1 - self.viewport().height(), rect.top() - self._header
            self.verticalScrollBar().setValue(self.verticalOffset() + min(max(below, 0), above))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()  # the header does not move with the rest

    def moveCursor(self, action: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        position, last = self.currentIndex().row(), self._firsts[-1] - 1
        page = max(self.viewport().height() // self._height, 1)
        rows = {_Move.MoveUp: -1, _Move.MoveDown: 1, _Move.MovePageUp: -page}
        if position >= 0 and (count := (rows | {_Move.MovePageDown: page}).get(action)):
            for _ in range(abs(count)):
                position = self._row_beside(position, 1 if count > 0 else -1)
        else:
            steps = {_Move.MoveLeft: -1, _Move.MovePrevious: -1, _Move.MoveHome: -last - 1}
            position += (steps | {_Move.MoveEnd: last + 1}).get(action, 1)
        return self.tiles.index(min(max(position, 0), last))

    def setSelection(self, rect: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        """All from the tile at one corner to that at the other, in reading order."""
        corners = rect.topLeft(), rect.bottomRight()
        ends = [each for corner in corners for each in self._in_sight(QRect(corner, corner))]
        selection = QItemSelection()
        if ends:
            selection.select(self.tiles.index(min(ends)), self.tiles.index(max(ends)))
        self.selectionModel().select(selection, command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def horizontalOffset(self) -> int:
        return 0

    def verticalOffset(self) -> int:
        return self.verticalScrollBar().value()

    def isIndexHidden(self, index: Index) -> bool:
        return False

    def keyboardSearch(self, search: str) -> None:
        """Letters are review keys here."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (number := self._header_at(event.position().toPoint())) is None:
            super().mousePressEvent(event)
        else:
            self.header_clicked.emit(self.sections[number].keys)

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport = self.viewport()
        pointer = viewport.mapFromGlobal(self.cursor().pos())
        hovered = self.indexAt(pointer).row() if viewport.underMouse() else None
        self._painted = {p: t for p, t in self._painted.items() if self._is_seen(p)}
        with QPainter(viewport) as painter:
            for position in self._in_sight(event.rect()):
                self._painted[position] = tile = self.tile(self.tiles.keys[position])
                chosen = self.selectionModel().isSelected(self.tiles.index(position))
                paint_tile(painter, self._rect(position), tile, _LINES, chosen, position == hovered)
            for number in self._sections_in(viewport.rect()) if self._header else ():
                self._paint_header(painter, self.sections[number], self.header_rect(number))

    def _paint_header(self, painter: QPainter, section: Section, rect: QRect) -> None:
        colours, inside = theme.colours, rect.adjusted(24, 2, -6, 0)
        painter.fillRect(rect, QColor(colours.panel))
        theme.icon(section.glyph, "muted").paint(painter, QRect(4, rect.top() + 7, 16, 16))
        painter.setPen(QColor(colours.muted))
        middle, count = Qt.AlignmentFlag.AlignVCenter, f"  {len(section.keys):,}"
        painter.drawText(inside, middle | Qt.AlignmentFlag.AlignRight, count)
        room = inside.width() - painter.fontMetrics().horizontalAdvance(count)
        painter.setPen(QColor(colours.text))
        painter.drawText(inside, middle, *name_lines(section.title, painter.fontMetrics(), room, 1))

    def _row_width(self) -> int:
        return self._columns * self._width

    def _is_seen(self, position: int) -> bool:
        return self._rect(position).intersects(self.viewport().rect())

    def _rect(self, position: int) -> QRect:
        number = bisect_right(self._firsts, position) - 1
        row, column = divmod(position - self._firsts[number], self._columns)
        top = self._tops[number] + self._header + row * self._height - self.verticalOffset()
        return QRect(column * self._width, top, self._width, self._height)

    def _sections_in(self, rect: QRect) -> range:
        first, end = (
            bisect_right(self._tops, y + self.verticalOffset()) for y in (rect.top(), rect.bottom())
        )
        return range(max(first - 1, 0), min(end, len(self.sections)))

    def _in_sight(self, rect: QRect) -> Iterator[int]:
        for number in self._sections_in(rect):
            first, end = self._firsts[number : number + 2]
            top = self._rect(first).top()
            above, reached = ((y - top) // self._height for y in (rect.top(), rect.bottom()))
            stop = min(first + (reached + 1) * self._columns, end)
            near = range(first + max(above, 0) * self._columns, stop)
            yield from (each for each in near if self._rect(each).intersects(rect))

    def _header_at(self, point: QPoint) -> int | None:
        numbers = self._sections_in(QRect(point, point)) if self._header else ()
        return next((each for each in numbers if self.header_rect(each).contains(point)), None)

    def _row_beside(self, position: int, step: int) -> int:
        """The tile above or below, in the same column if that row reaches it."""
        number = bisect_right(self._firsts, position) - 1
        row, column = divmod(position - self._firsts[number], self._columns)
        start = self._firsts[number] + (row + step) * self._columns
        if not self._firsts[number] <= start < self._firsts[number + 1]:
            number += step
            if not 0 <= number < len(self.sections):
                return position
            last_row = (len(self.sections[number].keys) - 1) // self._columns
            start = self._firsts[number] + (step < 0) * last_row * self._columns
        return min(start + column, self._firsts[number + 1] - 1)
