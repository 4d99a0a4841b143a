"""The marks of points. Each kind has its own shape as well as its own colour."""

from collections.abc import Mapping
from functools import cache
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPainterPath, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QLabel

from qae_studio.gui.theme import theme
from qae_studio.workflows.match.points import Matches

Kind = Literal["source", "reference", "match", "corrected", "poor", "missing"]

# The same in both themes: a white rim and a dark one set them off from anything.
COLOURS: dict[Kind, str] = {
    "source": "#1fb85c",
    "reference": "#ee3d3d",
    "match": "#2583ff",
    "corrected": "#2583ff",
    "poor": "#f5a216",
    "missing": "#ee3d3d",
}
_CROSS = [(0.45, 1.25), (0.45, 0.45), (1.25, 0.45)]
_OUTLINES: dict[Kind, list[tuple[float, float]]] = {
    "reference": [(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
    "match": [(0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)],
    "poor": [(0, -1.3), (1.25, 0.9), (-1.25, 0.9)],
    "corrected": [
        corner
        for a, b in ((1, 0), (0, -1), (-1, 0), (0, 1))
        for corner in ((a * x - b * y, b * x + a * y) for x, y in _CROSS)
    ],
}
_OUTLINES["missing"] = [(0.8 * (x - y), 0.8 * (x + y)) for x, y in _OUTLINES["corrected"]]


def kinds_of(matches: Matches, is_source: bool) -> list[Kind]:
    if is_source:
        return ["source"] * len(matches.poor)
    return [
        "corrected" if index in matches.marks else "poor" if poor else "match"
        for index, poor in enumerate(matches.poor)
    ]


def draw_mark(painter: QPainter, kind: Kind, place: QPointF, radius: float) -> None:
    pixmap = mark_pixmap(kind, radius, painter.device().devicePixelRatioF())
    half = pixmap.deviceIndependentSize().width() / 2
    painter.drawPixmap(place - QPointF(half, half), pixmap)


def draw_name(
    painter: QPainter,
    area: QRectF,
    name: str,
    place: QPointF,
    taken: list[QRectF],
    remark: str = "",
    tone: str = "muted",
) -> None:
    """Away from the shape if there is room, and never over another name or a mark."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, 130)
    width = metrics.horizontalAdvance(f"{text}  {remark}".strip()) + 12
    height = metrics.height() + 3
    left, right = place.x() - 16 - width, place.x() + 16
    sides = (left, right) if place.x() < area.width() / 2 else (right, left)
    middle = min(max(place.x() - width / 2, 2), area.width() - width - 2)
    corners = [(x, place.y() - height / 2) for x in sides]
    corners[1:1] = [(middle, place.y() + 15), (middle, place.y() - 15 - height)]
    for box in (QRectF(x, y, width, height) for x, y in corners):
        if area.contains(box) and not any(map(box.intersects, taken)):
            taken.append(box)
            backing = QColor(theme.colours.panel)
            backing.setAlpha(215)
            pill = QPainterPath()
            pill.addRoundedRect(box, 5, 5)
            painter.fillPath(pill, backing)
            inks = theme.colours.text, getattr(theme.colours, tone)
            draw_remarked(painter, box.adjusted(6, 0, -6, 0), text, inks[0], remark, inks[1])
            return


def draw_remarked(
    painter: QPainter, box: QRectF, name: str, ink: str, remark: str, other_ink: str
) -> None:
    flag = Qt.AlignmentFlag
    for words, colour, side in ((name, ink, flag.AlignLeft), (remark, other_ink, flag.AlignRight)):
        painter.setPen(QColor(colour))
        painter.drawText(box, side | flag.AlignVCenter | Qt.TextFlag.TextDontClip, words)


def scale_pixmap(stops: Mapping[float, str], width: int) -> QPixmap:
    """A small bar in these colours, each at its share of the way along."""
    pixmap, ramp = QPixmap(2 * width, 24), QLinearGradient(0, 0, width, 0)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(Qt.GlobalColor.transparent)
    ramp.setStops([(at, QColor(colour)) for at, colour in stops.items()])
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ramp)
        painter.drawRoundedRect(QRectF(0, 0, width, 12), 3, 3)
    return pixmap


def mark_label(kind: Kind) -> QLabel:
    label = QLabel()
    label.setPixmap(mark_pixmap(kind, 5.5, 2))
    return label


@cache
def mark_pixmap(kind: Kind, radius: float, ratio: float) -> QPixmap:
    side = 2 * round(1.3 * radius + 2.5)
    pixmap = QPixmap(round(side * ratio), round(side * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.setBrush(QColor(COLOURS[kind]))
        rim = 0.5 + radius / 7
        for colour, width in ((QColor(0, 0, 0, 110), rim + 1.6), (QColor("white"), rim)):
            painter.setPen(QPen(colour, width, j=Qt.PenJoinStyle.RoundJoin))
            if kind == "source":
                painter.drawEllipse(QRectF(-radius, -radius, 2 * radius, 2 * radius))
            else:
                painter.drawPolygon(QPolygonF([QPointF(*p) * radius for p in _OUTLINES[kind]]))
    return pixmap
