"""The colours of the latent map: by category, or by a column of the user's own table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from qae_studio.gui.theme import theme

_GAP = 24  # between the entries of a legend
_WIDEST_NAME = 170
_RAMP_WIDTH = 140
_OUTLYING = 2  # percent at each end, which would leave the rest in one colour
# From cool to warm and ever lighter, but never so dark or so light as a theme's panel.
_RAMP = ("#5b4fd6", "#2f8fd0", "#2fb89a", "#a5c93c", "#f5c518")


class _Legend:
    """Lays out words and dots from the left."""

    def __init__(self, painter: QPainter, area: QRectF) -> None:
        self.painter, self.area, self.x = painter, area, area.left()

    def shortened(self, text: str) -> str:
        metrics = self.painter.fontMetrics()
        return metrics.elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideMiddle, _WIDEST_NAME
        )

    def width(self, text: str) -> float:
        return self.painter.fontMetrics().horizontalAdvance(self.shortened(text))

    def write(self, text: str, colour: str = "", gap: float = 8) -> None:
        self.painter.setPen(QColor(colour or theme.colours.muted))
        box = QRectF(self.x, self.area.top(), _WIDEST_NAME + _GAP, self.area.height())
        self.painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, self.shortened(text))
        self.x += self.width(text) + gap

    def dots(self, entries: Sequence[tuple[str, QColor]]) -> None:
        for number, (name, colour) in enumerate(entries):
            left = len(entries) - number
            spare = self.width(f"+{left} more") * (left > 1)
            if self.x + self.width(name) + _GAP + spare > self.area.right():
                self.write(f"+{left} more")
                return
            self.painter.setPen(Qt.PenStyle.NoPen)
            self.painter.setBrush(colour)
            self.painter.drawEllipse(QPointF(self.x + 4, self.area.center().y()), 4, 4)
            self.x += 12
            self.write(name, gap=_GAP - 12)


@dataclass(frozen=True)
class Categories:
    """`order` gives each its lasting colour. With no title, they are the model's own."""

    values: Mapping[Path, str]
    order: Sequence[str]
    title: str = ""

    def colour(self, path: Path) -> QColor:
        return self._colour_of(self.values.get(path))

    def words(self, path: Path) -> str:
        return self.values.get(path, "")

    def paint_legend(self, painter: QPainter, area: QRectF, shown: Sequence[Path]) -> None:
        legend, present = _Legend(painter, area), {self.values.get(path) for path in shown}
        if self.title:
            legend.write(self.title, theme.colours.text, 14)
        legend.dots(list(self._entries(present)))

    def _entries(self, present: set[str | None]) -> Iterator[tuple[str, QColor]]:
        yield from ((name, self._colour_of(name)) for name in self.order if name in present)
        others = sorted(filter(None, present.difference(self.order)))
        if others and self.title:
            words = others[0] if len(others) == 1 else f"{len(others):,} others"
            yield words, self._colour_of(others[0])
        if None in present or (others and not self.title):
            yield "no value" if self.title else "no category", self._colour_of(None)

    def _colour_of(self, value: str | None) -> QColor:
        colours = theme.colours
        if value in self.order:
            return QColor(colours.series[self.order.index(value) % len(colours.series)])
        return QColor(colours.text if value and self.title else colours.faint)


@dataclass(frozen=True)
class Ramp:
    values: Mapping[Path, float]
    low: float
    high: float
    title: str

    def colour(self, path: Path) -> QColor:
        if path not in self.values:
            return QColor(theme.colours.faint)
        share = (
            (self.values[path] - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        )
        stops = np.array([QColor(stop).getRgbF()[:3] for stop in _RAMP])  # type: ignore[index]
        places = np.linspace(0, 1, len(stops))
        return QColor.fromRgbF(*(np.interp(share, places, channel) for channel in stops.T))

    def words(self, path: Path) -> str:
        return f"{self.values[path]:,.10g}" if path in self.values else ""

    def paint_legend(self, painter: QPainter, area: QRectF, shown: Sequence[Path]) -> None:
        legend, values = _Legend(painter, area), self.values.values()
        legend.write(self.title, theme.colours.text, 14)
        if values:
            legend.write("≤ " * (min(values) < self.low) + _short(self.low))
            bar = QRectF(legend.x, area.center().y() - 4, min(_RAMP_WIDTH, area.width() / 4), 8)
            gradient = QLinearGradient(bar.topLeft(), bar.topRight())
            for place, stop in zip(np.linspace(0, 1, len(_RAMP)), _RAMP, strict=True):
                gradient.setColorAt(place, QColor(stop))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(gradient)
            painter.drawRoundedRect(bar, 4, 4)
            legend.x = bar.right() + 8
            legend.write("≥ " * (max(values) > self.high) + _short(self.high), gap=_GAP)
        if any(path not in self.values for path in shown):
            legend.dots([("no value", QColor(theme.colours.faint))])


Colouring = Categories | Ramp


def colouring_of(title: str, paths: Sequence[Path], column: np.ndarray) -> Colouring:
    """Of text, the commonest get a colour each, and the rest share one."""
    pairs = zip(paths, column.tolist(), strict=True)
    if column.dtype.kind == "U":
        texts = {path: text for path, text in pairs if text}
        commonest = Counter(sorted(texts.values())).most_common(len(theme.colours.series))
        return Categories(texts, sorted((text for text, _ in commonest), key=str.casefold), title)
    numbers = {path: number for path, number in pairs if np.isfinite(number)}
    known = np.array(list(numbers.values()) or [0.0])
    low, high = np.percentile(known, [_OUTLYING, 100 - _OUTLYING], method="nearest")
    if low == high:
        low, high = known.min(), known.max()
    return Ramp(numbers, float(low), float(high), title)


def _short(number: float) -> str:
    """A year gets no comma."""
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
