"""A shape's name and status mark, on the floor in front of it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QPainter

from qae_studio.gui.align import lineup
from qae_studio.gui.marks import StateMark
from qae_studio.gui.names import paint_name
from qae_studio.gui.theme import Colours, theme
from qae_studio.render.scene import Projection

_NARROWEST, _WIDEST = 44, 180  # pixels. Seen along a row, names would lie on each other
_BADGE, _LINE = 16, 14


@dataclass(frozen=True)
class NameTag:
    place: tuple[float, ...]
    name: str
    mark: StateMark
    is_chosen: bool
    opacity: float = 1.0

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        front = np.array(self.place) + 0.62 * lineup.TOWARDS
        if view.depths(front) < view.near:
            return
        (x, y), (beside, _) = view.pixels(np.array([front, front + lineup.ACROSS * lineup.RIGHT]))
        width, middle = min(int(abs(beside - x)) - 4, _WIDEST), QPoint(int(x), int(y))
        painter.save()
        if self.mark.glyph:
            corner = view.pixels(front + 0.52 * lineup.RIGHT).astype(int).tolist()
            badge = QRect(corner[0] - _BADGE // 2, corner[1] - _BADGE, _BADGE, _BADGE)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(getattr(colours, self.mark.tone)))
            painter.drawEllipse(badge)
            theme.icon(self.mark.glyph, "on_accent").paint(painter, badge.adjusted(3, 3, -3, -3))
        if width >= _NARROWEST:
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            painter.setPen(QColor(colours.accent if self.is_chosen else colours.muted))
            lines = 1 + (painter.fontMetrics().horizontalAdvance(self.name) > width)
            area = QRect(-width // 2, 1, width, lines * _LINE).translated(middle)
            paint_name(painter, area, self.name, lines)
        painter.restore()
