"""One large picture with its points, to zoom into, click on and drag in."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QLinearGradient,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from qae_studio.geometry.depth import CENTRE, SIZE
from qae_studio.gui.match.drawings import Drawing
from qae_studio.gui.match.marks import COLOURS, draw_mark, draw_name
from qae_studio.gui.theme import theme

_MOST_ZOOM = 8.0
_MARGIN = 12
_RADIUS = 6.5
_GRIP = 11  # how near to a mark a press must be, on screen
_MOST_LABELS = 12
_LEFT = Qt.MouseButton.LeftButton


class Canvas(QWidget):
    """Signals give places in the pixels of the shape's own depth map."""

    clicked = Signal(object)  # away from every mark
    point_pressed = Signal(int)
    dragged = Signal(int, object)
    dropped = Signal()

    def __init__(self, *, editable: bool, named: bool = False) -> None:
        super().__init__()
        self.drawing: Drawing | None = None
        self.zoom = 1.0
        self._editable, self._named = editable, named
        self._names: Sequence[str] = ()
        self._selected: int | None = None
        self._message = ""
        self._centre = np.full(2, CENTRE)
        self._held: int | None = None
        self._pressed_at: QPointF | None = None
        self._last_at = self._grip = QPointF()
        self._moving = False
        self._kept: tuple[tuple, QPixmap] = (), QPixmap()
        self.setMouseTracking(True)
        self.setMinimumSize(160, 160)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def display(
        self, drawing: Drawing | None, names: Sequence[str], selected: int | None, message: str = ""
    ) -> None:
        self.drawing, self._names, self._selected, self._message = drawing, names, selected, message
        self.update()

    def to_screen(self, place: np.ndarray) -> QPointF:
        return QRectF(self.rect()).center() + QPointF(*(place - self._centre) * self._scale)

    def from_screen(self, position: QPointF) -> np.ndarray:
        offset = position - QRectF(self.rect()).center()
        return np.array([offset.x(), offset.y()]) / self._scale + self._centre

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """By default about the selected point, or the middle."""
        if about is None:
            about = QRectF(self.rect()).center()
            if self.drawing and self._selected is not None:
                self._centre = self.drawing.places[self._selected]
        held = self.from_screen(about)
        self.zoom = min(max(self.zoom * factor, 1.0), _MOST_ZOOM)
        self._pan(held - self.from_screen(about))

    @property
    def _scale(self) -> float:
        return self.zoom * (min(self.width(), self.height()) - 2 * _MARGIN) / SIZE

    def _pan(self, shift: np.ndarray) -> None:
        room = SIZE / 2 * (1 - 1 / self.zoom)
        self._centre = (self._centre + shift).clip(CENTRE - room, CENTRE + room)
        self.update()

    def _mark_at(self, position: QPointF) -> int | None:
        if self.drawing is None or not len(self.drawing.places):
            return None
        gaps = np.hypot(*(self.drawing.places - self.from_screen(position)).T) * self._scale
        if self._selected is not None and gaps[self._selected] < _RADIUS:
            return self._selected
        return int(gaps.argmin()) if gaps.min() < _GRIP else None

    def _on_shape(self, position: QPointF) -> np.ndarray:
        assert self.drawing is not None
        return self.drawing.to_shape(self.from_screen(position)[None])[0]

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.2 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is not None:
            return
        self._pressed_at = self._last_at = event.position()
        self._held = self._mark_at(event.position()) if event.button() == _LEFT else None
        if self.drawing and self._held is not None:
            self._grip = self.to_screen(self.drawing.places[self._held]) - event.position()
            self.point_pressed.emit(self._held)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._pressed_at is None:
            over = self._editable and self._mark_at(position) is not None
            usual = Qt.CursorShape.CrossCursor if self._named else Qt.CursorShape.ArrowCursor
            self.setCursor(Qt.CursorShape.SizeAllCursor if over else usual)
            return
        slack = 2 if self._held is not None else QApplication.startDragDistance()
        self._moving |= (position - self._pressed_at).manhattanLength() > slack
        if self._moving and self._held is not None and self._editable and self.drawing:
            self.dragged.emit(self._held, self._on_shape(position + self._grip).clip(0, SIZE - 1))
        elif self._moving:
            self._pan(self.from_screen(self._last_at) - self.from_screen(position))
        self._last_at = position

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None or event.buttons():
            return
        moving, self._moving, self._pressed_at = self._moving, False, None
        if moving and self._held is not None:
            self.dropped.emit()
        elif not moving and self._held is None and self.drawing and event.button() == _LEFT:
            self.clicked.emit(self._on_shape(event.position()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawPixmap(0, 0, self._backdrop())
            if self.drawing:
                self._paint_marks(painter, self.drawing)
            if self._message:
                painter.setPen(QColor(theme.colours.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 0, -24, 0), flags, self._message)

    def _backdrop(self) -> QPixmap:
        """All but the marks. It is kept, as it stays the same while a point is dragged."""
        colours, ratio, drawing = theme.colours, self.devicePixelRatioF(), self.drawing
        frame = QRectF(*(self.to_screen(np.full(2, edge)) for edge in (-0.5, SIZE - 0.5)))
        picture = drawing and drawing.picture(32 * round(frame.width() * ratio / 32))
        grid = drawing.grid if drawing else None
        key = colours, ratio, self.size(), frame, picture and picture.cacheKey(), grid is None
        if key == self._kept[0]:
            return self._kept[1]
        backdrop = QPixmap(self.size() * ratio)
        backdrop.setDevicePixelRatio(ratio)
        backdrop.fill(QColor(colours.window))
        with QPainter(backdrop) as painter:
            hint = QPainter.RenderHint
            painter.setRenderHints(hint.Antialiasing | hint.SmoothPixmapTransform)
            stage, rounded = QLinearGradient(0, 0, 0, self.height()), QPainterPath()
            stage.setStops([(0, QColor(colours.stage_top)), (1, QColor(colours.stage_bottom))])
            rounded.addRoundedRect(QRectF(self.rect()), 10, 10)
            painter.fillPath(rounded, stage)
            painter.setClipPath(rounded)
            if picture:
                painter.drawPixmap(frame, picture, QRectF(picture.rect()))
            if grid is not None:
                painter.setOpacity(0.5)
                painter.setPen(QPen(QColor(colours.accent), 1))
                for line in ((grid + 0.5) * self._scale + (frame.left(), frame.top())).tolist():
                    painter.drawPolyline(QPolygonF([QPointF(*point) for point in line]))
        self._kept = key, backdrop
        return backdrop

    def _paint_marks(self, painter: QPainter, drawing: Drawing) -> None:
        marks = [self.to_screen(place) for place in drawing.places]
        for index, (place, kind) in enumerate(zip(marks, drawing.kinds, strict=True)):
            if index == self._selected:
                painter.setPen(QPen(QColor(COLOURS[kind]), 2))
                painter.drawEllipse(place, 2 * _RADIUS, 2 * _RADIUS)
            draw_mark(painter, kind, place, _RADIUS)
        taken = [QRectF(place.x() - 7, place.y() - 7, 14, 14) for place in marks[:_MOST_LABELS]]
        everyone = range(len(marks)) if self._named and len(marks) <= _MOST_LABELS else ()
        for each in dict.fromkeys([self._selected, *everyone]):
            if each is not None and self.rect().contains(marks[each].toPoint()):
                draw_name(painter, QRectF(self.rect()), self._names[each], marks[each], taken)
