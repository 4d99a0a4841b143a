"""The latent map as a picture to click and drag on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from qae_studio.gui.explore.map_colours import Categories, Colouring
from qae_studio.gui.theme import theme
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.widgets import plain_tip
from qae_studio.session.library import Encoded

_MARGIN = 44
_LEGEND = 30  # the height kept for it
_MOST_PICTURES = 60
_DOT_REACH = 5
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class MapCanvas(QWidget):
    """Every shape is a dot, and a picture too where there is room."""

    probed = Signal(object)  # a point of the map
    shape_clicked = Signal(object)  # a path

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._thumbnails = thumbnails
        self._entries: Sequence[Encoded] = ()
        self._points = np.empty((0, 2))
        self._categories = Categories({}, ())
        self._chosen: Colouring | None = None
        self._pictured: list[int] = []
        self._picture_side = 0.0
        self._zoom = 1.0
        self._centre = np.full(2, 0.5)
        self._probe: np.ndarray | None = None
        self._blend: Sequence[tuple[int, float]] = ()
        self._pressed_at = self._dragged_to = QPointF()
        self._layer: QPixmap | None = None  # all that stays put while the probe moves
        self._refresh = QTimer(self, singleShot=True, interval=60)
        self._refresh.timeout.connect(self._invalidate)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 200)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Latent map")
        thumbnails.ready.connect(self._picture_ready)
        theme.changed.connect(self._invalidate)

    def set_shapes(
        self, entries: Sequence[Encoded], points: np.ndarray, categories: Sequence[str]
    ) -> None:
        """`categories` is the model's own list, which gives each its lasting colour."""
        self._entries, self._points = entries, points
        self._categories = Categories(
            {e.path: e.category for e in entries if e.category}, categories
        )
        self._zoom, self._centre, self._blend = 1.0, np.full(2, 0.5), ()
        self._invalidate()

    @property
    def colouring(self) -> Colouring:
        return self._chosen or self._categories

    def set_colouring(self, colouring: Colouring | None) -> None:
        """None is by category."""
        self._chosen = colouring
        self._invalidate()

    def set_probe(self, point: np.ndarray, blend: Sequence[tuple[int, float]]) -> None:
        self._probe, self._blend = point, blend
        self.update()

    def places(self) -> np.ndarray:
        """(N, 2): where the shapes are on the widget."""
        return self._to_pixels(self._points)

    def _to_pixels(self, points: np.ndarray) -> np.ndarray:
        middle, span = self._frame()
        return middle + (points - self._centre) * span

    def _to_map(self, position: QPointF) -> np.ndarray:
        middle, span = self._frame()
        return self._centre + (position.toTuple() - middle) / span

    def _frame(self) -> tuple[np.ndarray, np.ndarray]:
        size = np.array([self.width(), self.height() - _LEGEND], float)
        return size / 2, (size - 2 * _MARGIN) * self._zoom

    def _shape_at(self, position: QPointF) -> int | None:
        if not self._entries:
            return None
        distances = np.linalg.norm(self.places() - position.toTuple(), axis=1)
        reach = np.full(len(distances), float(_DOT_REACH))
        reach[self._pictured] = 0.4 * self._picture_side
        index = int((distances / reach).argmin())
        return index if distances[index] <= reach[index] else None

    def _picture_ready(self, _: Path) -> None:
        if self.isVisible() and not self._refresh.isActive():
            self._refresh.start()

    def _invalidate(self) -> None:
        self._layer = None
        self.update()

    def _choose_pictures(self, pixels: np.ndarray, visible: np.ndarray) -> None:
        room = np.sqrt(self.width() * self.height() / max(len(visible), 1))
        self._picture_side = side = float(np.clip(0.62 * room, 48, 96))
        gap = side * np.interp(len(visible), (_MOST_PICTURES, 150, 500), (0.6, 1.0, 1.5))
        self._pictured = []
        while len(visible) and len(self._pictured) < _MOST_PICTURES:
            self._pictured.append(int(visible[0]))
            visible = visible[np.linalg.norm(pixels[visible] - pixels[visible[0]], axis=1) > gap]

    def _paint_layer(self) -> QPixmap:
        scale = self.devicePixelRatioF()
        layer = QPixmap(self.size() * scale)
        layer.setDevicePixelRatio(scale)
        layer.fill(Qt.GlobalColor.transparent)
        pixels = self.places()
        inside = (pixels > 0) & (pixels < (self.width(), self.height() - _LEGEND))
        visible = np.flatnonzero(inside.all(axis=1))
        self._choose_pictures(pixels, visible)
        with QPainter(layer) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colours.panel))
            painter.drawRoundedRect(self.rect(), 10, 10)
            for index in set(visible.tolist()) - set(self._pictured):
                painter.setBrush(self.colouring.colour(self._entries[index].path))
                painter.drawEllipse(QPointF(*pixels[index]), 3, 3)
            for index in self._pictured:
                self._paint_picture(painter, self._entries[index], QPointF(*pixels[index]))
            painter.setFont(self.font())
            legend = QRectF(14, self.height() - _LEGEND / 2 - 13, self.width() - 28, 20)
            self.colouring.paint_legend(painter, legend, [entry.path for entry in self._entries])
        return layer

    def _paint_picture(self, painter: QPainter, entry: Encoded, centre: QPointF) -> None:
        radius = 0.44 * self._picture_side
        tint = self.colouring.colour(entry.path)
        tint.setAlphaF(0.22)
        for colour in (QColor(theme.colours.panel), tint):
            painter.setBrush(colour)
            painter.drawEllipse(centre, radius, radius)
        if self._chosen:  # a tint is too faint to read a ramp from
            painter.setPen(QPen(self._chosen.colour(entry.path), 3))
            painter.drawEllipse(centre, radius - 1.5, radius - 1.5)
            painter.setPen(Qt.PenStyle.NoPen)
        if picture := self._thumbnails.get(entry.path):
            square = QRectF(0, 0, 2 * radius, 2 * radius)
            square.moveCenter(centre)
            painter.drawPixmap(square, picture, QRectF(picture.rect()))

    def paintEvent(self, event: QPaintEvent) -> None:
        self._layer = self._layer or self._paint_layer()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._layer)
            if self._probe is not None and self._blend:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_probe(painter, QPointF(*self._to_pixels(self._probe)))

    def _paint_probe(self, painter: QPainter, probe: QPointF) -> None:
        """A ring around a shape; elsewhere a dot, tied to the shapes that it is made of."""
        colours = theme.colours
        index, weight = self._blend[0]
        if weight > 0.999 and index in self._pictured:
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.drawEllipse(probe, 0.46 * self._picture_side, 0.46 * self._picture_side)
            return
        for index, weight in self._blend:
            tie = QColor(colours.text)
            tie.setAlphaF(min(0.8, 1.2 * weight**0.5))
            painter.setPen(QPen(tie, 0.6 + 2.4 * weight, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(probe, QPointF(*self._to_pixels(self._points[index])))
        painter.setPen(QPen(QColor(colours.text), 2))
        painter.setBrush(QColor(colours.accent))
        painter.drawEllipse(probe, 7, 7)

    def _tip(self, path: Path) -> str:
        chosen = self._chosen
        return path.name + (
            f"\n{chosen.title}: {chosen.words(path) or 'no value'}" if chosen else ""
        )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            index = self._shape_at(QPointF(event.pos()))
            tip = "" if index is None else self._tip(self._entries[index].path)
            QToolTip.showText(event.globalPos(), plain_tip(tip), self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._invalidate()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()
        if event.button() != Qt.MouseButton.LeftButton or not self._entries:
            return
        if (index := self._shape_at(event.position())) is None:
            self.probed.emit(self._to_map(event.position()))
        else:
            self.shape_clicked.emit(self._entries[index].path)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before, self._dragged_to = self._dragged_to, event.position()
        if event.buttons() != Qt.MouseButton.LeftButton:
            self._look_at(self._centre + self._to_map(before) - self._to_map(event.position()))
        elif (event.position() - self._pressed_at).manhattanLength() > 3 and self._entries:
            self._pressed_at = QPointF(-1e6, -1e6)  # a drag now, even if it comes back
            self.probed.emit(self._to_map(event.position()).clip(-0.08, 1.08))

    def wheelEvent(self, event: QWheelEvent) -> None:
        held = self._to_map(event.position())
        self._zoom = float(np.clip(self._zoom * 1.0015 ** event.angleDelta().y(), 1, 30))
        self._look_at(self._centre + held - self._to_map(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _ARROWS.get(Qt.Key(event.key()))
        if step and self._probe is not None:
            self.probed.emit((self._probe + np.array(step) * 0.015 / self._zoom).clip(0, 1))
        else:
            super().keyPressEvent(event)

    def _look_at(self, centre: np.ndarray) -> None:
        self._centre = centre.clip(0.5 / self._zoom, 1 - 0.5 / self._zoom)
        self._invalidate()
