"""The marks of points. Each kind has its own shape as well as its own colour."""

from functools import cache
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QLabel

from qae_studio.workflows.match.points import Matches

Kind = Literal["source", "reference", "match", "corrected", "poor"]

# The same in both themes: a white rim and a dark one set them off from anything.
COLOURS: dict[Kind, str] = {
    "source": "#1fb85c",
    "reference": "#ee3d3d",
    "match": "#2583ff",
    "corrected": "#2583ff",
    "poor": "#f5a216",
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
