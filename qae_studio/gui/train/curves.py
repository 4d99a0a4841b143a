"""Training and validation error against the step, for one run or several."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen

from qae_studio.gui.theme import theme
from qae_studio.session.runs import Run, Trace

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_FLOOR = 0.002
_ROUND = np.outer(10.0 ** np.arange(-3, 7), (1, 2, 5)).ravel()
_FINE = np.outer(10.0 ** np.arange(-3, 1), (1, 1.5, 2, 3, 4, 5, 7)).ravel()


def run_colour(run: Run) -> QColor:
    series = theme.colours.series
    return QColor(series[(run.number - 1) % len(series)])


class _StepAxis(pg.AxisItem):
    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        return [(max(1, _ROUND[_ROUND.searchsorted((high - low) * 70 / max(size, 70))]), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{step:,.0f}" for step in values]


class Curves(pg.PlotWidget):
    """Steps across, and the error upward on a logarithmic scale."""

    def __init__(self) -> None:
        super().__init__(axisItems={"bottom": _StepAxis("bottom")}, enableMenu=False)
        self.shown: Sequence[tuple[Run, Trace]] = ()
        self.setMinimumSize(200, 120)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setInteractive(False)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)  # for the key
        self.plotItem.hideButtons()
        self.plotItem.setLogMode(y=True)
        self.plotItem.showGrid(y=True, alpha=1.0)
        self.plotItem.layout.setContentsMargins(0, 32, 20, 0)
        self.plotItem.getAxis("left").setWidth(46)
        for name in ("left", "bottom"):
            axis = self.plotItem.getAxis(name)
            axis.setStyle(tickLength=0, tickTextOffset=7, hideOverlappingLabels=False)
            axis.setPen(None)
            axis.setTickPen(pg.mkPen(None))
            axis.setZValue(-1000)
        theme.changed.connect(self._plot)
        self._plot()

    def show_runs(self, shown: Sequence[tuple[Run, Trace]]) -> None:
        """The last is drawn on top."""
        self.shown = shown
        self._plot()

    def _plot(self) -> None:
        colours, plot = theme.colours, self.plotItem
        self.setBackground(colours.panel)
        plot.clear()
        curves = [curve for _, t in self.shown for curve in (t.training, t.validation)]
        errors = np.concatenate([np.empty(0), *(curve[:, 1] for curve in curves)])
        errors = errors[np.isfinite(errors)]
        plot.setVisible(len(errors) > 0)
        if not len(errors):
            return
        # A few shapes learnt by heart take the error to nothing, which would flatten the rest.
        low, high = max(errors.min(), _FLOOR) / 1.25, max(errors.max(), _FLOOR) * 1.25
        steps = max(run.plan.settings.steps for run, _ in self.shown)
        plot.setRange(xRange=(0, 1.005 * steps), yRange=np.log10([low, high]), padding=0)
        levels = _ROUND if high / low > 6 else _FINE
        levels = levels[(levels >= low) & (levels <= high)]
        plot.getAxis("left").setTicks([[(np.log10(level), f"{level:g}") for level in levels]])
        plot.getAxis("left").setTickPen(colours.border)
        for name in ("left", "bottom"):
            plot.getAxis(name).setTextPen(colours.muted)
        for run, trace in self.shown:
            colour = run_colour(run)
            for curve, bold in ((trace.training, False), (trace.validation, True)):
                x, y = curve[:, 0], curve[:, 1].clip(low)
                plot.plot(x, y, pen=_pen(colour, bold=bold), antialias=True)
                if bold:
                    dot = {"symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
                    plot.plot(x[-1:], y[-1:], antialias=True, **dot)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.plotItem.isVisible():
                self._paint_key(painter)
            else:
                painter.setPen(QColor(theme.colours.muted))
                text = "The curves appear with the first step."
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)

    def _paint_key(self, painter: QPainter) -> None:
        right, muted = self.width() - 4.0, QColor(theme.colours.muted)
        held_out = any(len(trace.validation) for _, trace in self.shown)
        validation = "validation" if held_out else "too few shapes for validation"
        for name, bold in ((validation, True), ("training", False)):
            painter.setPen(muted)
            painter.drawText(QRectF(0, 0, right, 16), _RIGHT, name)
            right -= self.fontMetrics().horizontalAdvance(name) + 7
            if held_out or not bold:
                painter.setPen(_pen(muted, bold=bold))
                painter.drawLine(QPointF(right - 18, 8.5), QPointF(right, 8.5))
                right -= 18
            right -= 16


def _pen(colour: QColor, *, bold: bool) -> QPen:
    colour = QColor(colour)
    colour.setAlphaF(1 if bold else 0.7)
    return pg.mkPen(colour, width=2.2 if bold else 1)
