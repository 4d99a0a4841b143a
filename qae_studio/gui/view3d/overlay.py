"""What is painted over the shapes: markers, lines, text, the axes and the rounded corners."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from qae_studio.gui.theme import Colours
from qae_studio.render.floor import arrow_caption
from qae_studio.render.scene import Camera, Projection, Scene

AXIS_COLOURS = ("#ef6461", "#5cc27a", "#5b9cf5")
LIT = "#ffb224"  # what the mouse is on, in either theme
_CORNER = 10


class Figure(Protocol):
    @property
    def opacity(self) -> float: ...

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None: ...


@dataclass(frozen=True, eq=False)
class Marker:
    """A dot of a fixed size on screen, at a point of the scene."""

    position: np.ndarray
    colour: str
    radius: float = 5.0
    text: str = ""  # written beside it
    opacity: float = 1.0

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        if view.depths(self.position) > view.near:
            at = QPointF(*view.pixels(self.position))
            painter.setPen(QPen(QColor(colours.window), 1.5))
            painter.setBrush(QColor(self.colour))
            painter.drawEllipse(at, self.radius, self.radius)
            painter.setPen(QColor(colours.text))
            painter.drawText(at + QPointF(self.radius + 4, 4), self.text)


@dataclass(frozen=True, eq=False)
class Line:
    """A path through points of the scene. With `fill` above 0 it is closed, and tinted so much."""

    points: np.ndarray  # (N, 3)
    colour: str
    width: float = 2.0
    fill: float = 0.0
    opacity: float = 1.0

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        ahead = self.points[view.depths(self.points) > view.near]
        path = QPolygonF([QPointF(x, y) for x, y in view.pixels(ahead).tolist()])
        colour = QColor(self.colour)
        ends = Qt.PenCapStyle.RoundCap
        painter.setPen(QPen(colour, self.width, c=ends, j=Qt.PenJoinStyle.RoundJoin))
        if self.fill:
            colour.setAlphaF(self.fill)
            painter.setBrush(colour)
            painter.drawPolygon(path)
        else:
            painter.drawPolyline(path)


@dataclass(frozen=True)
class Hint:
    """A line or two of advice under the caption."""

    text: str
    opacity: float = 1.0

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        area = QRectF(0, 0, *(2 * view.middle)).adjusted(94, 38, -20, 0)
        painter.setPen(QColor(colours.muted))
        place = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft
        painter.drawText(area, place | Qt.TextFlag.TextWordWrap, self.text)


def paint_note(
    painter: QPainter, mouse: QPointF, text: str, view: Projection, colours: Colours
) -> None:
    """Words on a plate beside the mouse, kept within the view."""
    metrics, (width, height) = painter.fontMetrics(), 2 * view.middle
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(width) - 30)
    plate = QRectF(0, 0, metrics.horizontalAdvance(text) + 18, metrics.height() + 8)
    room = width - plate.width() - 4, height - plate.height() - 4
    plate.moveTo(*np.clip((mouse.x() + 16, mouse.y() + 16), 4, room))
    painter.setPen(QColor(colours.border))
    painter.setBrush(QColor(colours.panel))
    painter.drawRoundedRect(plate, 6, 6)
    painter.setPen(QColor(colours.text))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


def paint_labels(painter: QPainter, scene: Scene, view: Projection, colours: Colours) -> None:
    painter.setPen(QColor(colours.muted))
    for label in scene.labels:
        if view.depths(np.array(label.position)) > view.near:
            _centred_text(painter, QPointF(*view.pixels(np.array(label.position))), label.text)
    # From behind or below, the arrow may be hidden, and its name would lie on a shape.
    if scene.front_arrow and view.rotation[2, 2] > -0.2 and view.rotation[2, 1] > -0.05:
        painter.setPen(QColor(colours.accent))
        at = QPointF(*view.pixels(arrow_caption(scene)))
        _centred_text(painter, at + QPointF(0, 6), "Front")


def paint_text(
    painter: QPainter, area: QRectF, caption: str, message: str, colours: Colours
) -> None:
    painter.setPen(QColor(colours.muted))
    inside = area.adjusted(14, 11, -14, -11)
    fits = painter.fontMetrics().elidedText(
        caption, Qt.TextElideMode.ElideRight, int(inside.width())
    )
    painter.drawText(inside, Qt.AlignmentFlag.AlignTop, fits)
    painter.drawText(inside, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, message)


def paint_axes(painter: QPainter, at: QPointF, camera: Camera, frame: np.ndarray) -> None:
    """The X, Y and Z of the frame to which `frame` takes the scene."""
    seen = frame @ camera.rotation.T
    font = painter.font()
    font.setPixelSize(10)
    font.setBold(True)
    painter.setFont(font)
    for axis in np.argsort(seen[:, 2]):
        tip = at + QPointF(seen[axis, 0], -seen[axis, 1]) * 27
        painter.setPen(QPen(QColor(AXIS_COLOURS[axis]), 2))
        painter.drawLine(at, tip)
        painter.setBrush(QColor(AXIS_COLOURS[axis]))
        painter.drawEllipse(tip, 7, 7)
        painter.setPen(QColor("#10131a"))
        _centred_text(painter, tip, "XYZ"[axis])


def round_corners(painter: QPainter, area: QRectF, colours: Colours) -> None:
    for x, y in product((0, 1), repeat=2):
        corner = QPointF(x * area.width(), y * area.height())
        painter.fillPath(_notch(1 - 2 * x, 1 - 2 * y).translated(corner), QColor(colours.window))


@cache
def _notch(right: int, down: int) -> QPainterPath:
    """What rounding takes off a corner at the origin."""
    path = QPainterPath(QPointF(0, 0))
    path.lineTo(right * _CORNER, 0)
    path.cubicTo(0.45 * right * _CORNER, 0, 0, 0.45 * down * _CORNER, 0, down * _CORNER)
    return path


def _centred_text(painter: QPainter, at: QPointF, text: str) -> None:
    painter.drawText(QRectF(-150, -20, 300, 40).translated(at), Qt.AlignmentFlag.AlignCenter, text)
