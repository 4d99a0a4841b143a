"""A scrolling grid of shapes, which paints only the tiles in sight."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from qae_studio.gui.match.marks import COLOURS, draw_remarked
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import plain_tip

_LARGEST_SIDE = 220
_PAD = 4
_CAPTION = 18


class TileGrid(QAbstractScrollArea):
    chosen = Signal(object)
    activated = Signal(object)
    least_side, scrolling_side = 51, 96  # of a picture: the largest at which all fit is taken

    def __init__(self) -> None:
        super().__init__()
        self.paths: list[Path] = []
        self.source: Path | None = None
        self.target: Path | None = None
        self.side, self._columns = self.scrolling_side, 1
        self.pictures = 1  # in a tile, one over the other
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(120)

    def error(self, path: Path) -> str | None:
        raise NotImplementedError

    def remark(self, path: Path) -> tuple[str, str]:
        """A word after its name, and the theme's colour for that, or else for its name."""
        raise NotImplementedError

    def paint_pictures(self, painter: QPainter, path: Path, area: QRectF) -> None:
        """`area` is that of the first."""
        raise NotImplementedError

    def arrange(self) -> None:
        width = self.width() - self.verticalScrollBar().sizeHint().width()
        for side in (*range(_LARGEST_SIDE, self.least_side, -2), self.scrolling_side):
            self.side, self._columns = side, max(1, width // (side + 2 * _PAD))
            height = ceil(len(self.paths) / self._columns) * self._tile_height
            if height <= self.height():
                break
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, height - self.height()))
        bar.setPageStep(self.height())
        bar.setSingleStep(24)
        self.viewport().update()

    def tile(self, path: Path) -> QRect:
        return self._tile(self.paths.index(path))

    def shown(self) -> Iterator[tuple[Path, QRect]]:
        first = self.verticalScrollBar().value() // self._tile_height * self._columns
        for index in range(first, len(self.paths)):
            if (tile := self._tile(index)).top() > self.height():
                return
            yield self.paths[index], tile

    @property
    def _tile_height(self) -> int:
        return self.side * self.pictures + _CAPTION + 2 * _PAD

    def _tile(self, index: int) -> QRect:
        row, column = divmod(index, self._columns)
        width, height = self.side + 2 * _PAD, self._tile_height
        left = (self.viewport().width() - width * min(self._columns, len(self.paths))) // 2
        spare = self.height() - height * ceil(len(self.paths) / self._columns)
        top = max(spare, 0) // 2 - self.verticalScrollBar().value()
        return QRect(left + column * width, top + row * height, width, height)

    def _path_at(self, position: QPoint) -> Path | None:
        return next((path for path, tile in self.shown() if tile.contains(position)), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (path := self._path_at(event.position().toPoint())) and not self.error(path):
            self.chosen.emit(path)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (path := self._path_at(event.position().toPoint())) and not self.error(path):
            self.activated.emit(path)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: -1, key.Key_Down: 1}
        others = [path for path in self.paths if path != self.source and not self.error(path)]
        if event.key() in steps and self.target in others:
            path = others[(others.index(self.target) + steps[key(event.key())]) % len(others)]
            tile, bar = self.tile(path), self.verticalScrollBar()
            bar.setValue(bar.value() + min(tile.top(), max(tile.bottom() - self.height(), 0)))
            self.chosen.emit(path)
        elif event.key() in (key.Key_Return, key.Key_Enter) and self.target:
            self.activated.emit(self.target)
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (path := self._path_at(event.pos())):
            about = self.error(path) or "Double-click to make it the source."
            QToolTip.showText(event.globalPos(), plain_tip(f"{path}\n{about}"), self)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            hint = QPainter.RenderHint
            painter.setRenderHints(hint.Antialiasing | hint.SmoothPixmapTransform)
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for path, tile in self.shown():
                self._paint_tile(painter, path, tile)

    def _paint_tile(self, painter: QPainter, path: Path, tile: QRect) -> None:
        colours, side, ink = theme.colours, self.side, theme.colours.muted
        if path in (self.source, self.target):
            painter.setPen(QPen(QColor(COLOURS["source" if path == self.source else "match"]), 1.5))
            painter.setBrush(QColor(colours.raised))
            painter.drawRoundedRect(QRectF(tile).adjusted(1, 1, -1, -1), 8, 8)
            ink = colours.text
        area = QRectF(tile.left() + _PAD, tile.top() + _PAD, side, side)
        remark, tone = ("", "danger") if self.error(path) else self.remark(path)
        if self.error(path):
            theme.icon("warning", "danger").paint(painter, area.toRect().adjusted(20, 20, -20, -20))
        else:
            self.paint_pictures(painter, path, area)
        if tone != "muted" and not remark:
            ink = getattr(colours, tone)
        metrics, remark = painter.fontMetrics(), f"  {remark}" * bool(remark)
        room = side - metrics.horizontalAdvance(remark)
        name = metrics.elidedText(path.stem, Qt.TextElideMode.ElideMiddle, room)
        spare = (room - metrics.horizontalAdvance(name)) / 2
        caption = QRectF(
            area.left() + spare, area.top() + self.pictures * side, side - 2 * spare, _CAPTION
        )
        draw_remarked(painter, caption, name, ink, remark, getattr(colours, tone))
