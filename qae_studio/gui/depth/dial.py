"""The 36 turns of one depth map, as bars round its picture: a longer bar is a closer fit."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from qae_studio.geometry.planar import STEP_DEGREES, signed, turn_of
from qae_studio.gui.depth.pictures import depth_image, paint_turned
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import plain_tip
from qae_studio.session.depth_maps import DepthResult

_HUB = 0.64  # of the radius


class Dial(QWidget):
    """The picture is as it lies, and each bar points to where one turn takes its top to be."""

    chosen = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._result: DepthResult | None = None
        self._degrees = 0.0
        self.setMinimumSize(110, 110)
        self.setMaximumHeight(248)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("The fit of each turn")

    def show_result(self, result: DepthResult, degrees: float, can_choose: bool) -> None:
        self._result, self._degrees = result, degrees
        tip = "Each bar is one way up. The longer it is, the closer to the reconstruction."
        self.setToolTip(plain_tip(tip + " Click one to choose it." * can_choose))
        hand = Qt.CursorShape.PointingHandCursor
        self.setCursor(hand if can_choose else Qt.CursorShape.ArrowCursor)
        self.update()

    def place(self, degrees: float, share: float) -> QPointF:
        """What a turn brings to the top lies that far clockwise from it."""
        reach, turn = share * (min(self.width(), self.height()) / 2 - 4), math.radians(degrees)
        return QRectF(self.rect()).center() + QPointF(math.sin(turn), -math.cos(turn)) * reach

    def mousePressEvent(self, event: QMouseEvent) -> None:
        away = event.position() - self.place(0, 0)
        inside = math.hypot(*away.toTuple()) < math.dist(
            self.place(0, 0).toTuple(), self.place(0, 0.9 * _HUB).toTuple()
        )
        if not inside:
            steps = round(math.degrees(math.atan2(away.x(), -away.y())) / STEP_DEGREES)
            self.chosen.emit(signed(steps * STEP_DEGREES))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._result:
            return
        colours, candidates = theme.colours, self._result.pose.candidates
        errors = np.array([candidate.error for candidate in candidates])
        fits = (errors.max() - errors) / (np.ptp(errors) or 1)
        square = QRectF(self.place(-45, 1.32 * _HUB), self.place(135, 1.32 * _HUB))
        image = depth_image(self._result.depth, round(square.width() * self.devicePixelRatioF()))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_turned(painter, square, image)
            for candidate, fit in zip(candidates, fits, strict=True):
                turn = turn_of(candidate.rotation)
                taken = -STEP_DEGREES / 2 < signed(turn - self._degrees) <= STEP_DEGREES / 2
                colour = QColor(colours.accent if taken else colours.faint)
                painter.setPen(QPen(colour, square.width() / 32, c=Qt.PenCapStyle.RoundCap))
                tip = self.place(turn, _HUB + 0.01 + (0.99 - _HUB) * fit)
                painter.drawLine(self.place(turn, _HUB), tip)
