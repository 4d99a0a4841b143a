"""Every shape with its matches, each under its reconstruction, as in the paper's figure 10."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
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

from qae_studio.geometry.depth import SIZE
from qae_studio.gui.match.drawings import Drawing, reference_drawing, shape_drawing
from qae_studio.gui.match.marks import COLOURS, draw_mark
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import plain_tip
from qae_studio.session.matching import Matching

_SIDES = range(220, 51, -2)  # of a picture: the largest at which all fit is taken
_SCROLLING_SIDE = 96
_PAD = 4
_CAPTION = 18


class MatchGallery(QAbstractScrollArea):
    chosen = Signal(object)
    activated = Signal(object)

    def __init__(self, matching: Matching) -> None:
        super().__init__()
        self.paths: list[Path] = []
        self.target: Path | None = None
        self.selected: int | None = None
        self.share = 0.0
        self.reconstructions = True
        self._matching = matching
        self._side, self._columns = _SCROLLING_SIDE, 1
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(120)

    def arrange(self) -> None:
        self.paths = [*self._matching.subjects, *self._matching.errors]
        width = self.width() - self.verticalScrollBar().sizeHint().width()
        for self._side in (*_SIDES, _SCROLLING_SIDE):
            self._columns = max(1, width // (self._side + 2 * _PAD))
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
        return self._side * (1 + self.reconstructions) + _CAPTION + 2 * _PAD

    def _tile(self, index: int) -> QRect:
        row, column = divmod(index, self._columns)
        width, height = self._side + 2 * _PAD, self._tile_height
        left = (self.viewport().width() - width * min(self._columns, len(self.paths))) // 2
        spare = self.height() - height * ceil(len(self.paths) / self._columns)
        top = max(spare, 0) // 2 - self.verticalScrollBar().value()
        return QRect(left + column * width, top + row * height, width, height)

    def _path_at(self, position: QPoint) -> Path | None:
        return next((path for path, tile in self.shown() if tile.contains(position)), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (path := self._path_at(event.position().toPoint())) in self._matching.subjects:
            self.chosen.emit(path)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (path := self._path_at(event.position().toPoint())) in self._matching.subjects:
            self.activated.emit(path)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, source = Qt.Key, self._matching.source
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: -1, key.Key_Down: 1}
        others = [path for path, each in self._matching.subjects.items() if each is not source]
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
            about = self._matching.errors.get(path, "Double-click to make it the source.")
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
            tiles = dict(self.shown())
            self._matching.prepare(tiles)
            for path, tile in tiles.items():
                self._paint_tile(painter, path, tile)

    def _paint_tile(self, painter: QPainter, path: Path, tile: QRect) -> None:
        matching, colours, side = self._matching, theme.colours, self._side
        subject, ink = matching.subjects.get(path), colours.muted
        is_source = subject is not None and subject is matching.source
        if is_source or path == self.target:
            painter.setPen(QPen(QColor(COLOURS["source" if is_source else "match"]), 1.5))
            painter.setBrush(QColor(colours.raised))
            painter.drawRoundedRect(QRectF(tile).adjusted(1, 1, -1, -1), 8, 8)
            ink = colours.text
        area = QRectF(tile.left() + _PAD, tile.top() + _PAD, side, side)
        if self.reconstructions:
            if subject:
                self._paint_drawing(painter, reference_drawing(matching, subject), area)
            area.translate(0, side)
        if subject:
            self._paint_drawing(painter, shape_drawing(matching, subject, self.share), area)
            ink = colours.warning if subject.fit.poor else ink
        elif path in matching.errors:
            theme.icon("warning", "danger").paint(painter, area.toRect().adjusted(20, 20, -20, -20))
            ink = colours.danger
        painter.setPen(QColor(ink))
        name = painter.fontMetrics().elidedText(path.stem, Qt.TextElideMode.ElideMiddle, side)
        caption = QRectF(area.left(), area.bottom(), side, _CAPTION)
        painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, name)

    def _paint_drawing(self, painter: QPainter, drawing: Drawing, area: QRectF) -> None:
        picture = drawing.picture(round(self._side * self.devicePixelRatioF()))
        painter.drawPixmap(area, picture, QRectF(picture.rect()))
        radius = min(max(self._side / 30, 2.8), 5.0)
        places = ((drawing.places + 0.5) * self._side / SIZE + (area.left(), area.top())).tolist()
        for index, (place, kind) in enumerate(zip(places, drawing.kinds, strict=True)):
            draw_mark(
                painter, kind, QPointF(*place), radius * (1.5 if index == self.selected else 1)
            )
