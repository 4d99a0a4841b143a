"""Distances as colours, and their legend."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

# Darker at every step, so that the order survives colour blindness and grey print.
_STOPS = (0.0, 0.2, 0.45, 0.7, 1.0)
_RAMP = np.array([(200, 207, 221), (205, 207, 205), (247, 190, 74), (232, 96, 44), (158, 14, 56)])


def heat_colours(shares: np.ndarray) -> np.ndarray:
    """uint8 (N, 3), for shares of the way up the scale."""
    channels = [np.interp(shares, _STOPS, channel) for channel in _RAMP.T]
    return np.stack(channels, axis=1).astype(np.uint8)


class HeatScale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(132, 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        ramp = QLinearGradient(0, 0, self.width(), 0)
        for stop, colour in zip(_STOPS, _RAMP.tolist(), strict=True):
            ramp.setColorAt(stop, QColor(*colour))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ramp)
            painter.drawRoundedRect(QRectF(self.rect()), 5, 5)
