"""The paper's figure 5: inputs, their reconstructions, and the inputs as the model turns them."""

from pathlib import Path

from PySide6.QtCore import QEasingCurve, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from qae_studio.gui.depth.pictures import depth_image, paint_stage, paint_turned
from qae_studio.gui.depth.wording import turn_words
from qae_studio.gui.theme import theme
from qae_studio.session.depth_maps import DepthResult, DepthShelf

ROWS = ("Input", "Reconstruction", "Input, aligned")
_MARGIN, _TITLE, _CAPTION = 12, 22, 40
_NARROWEST = 0.72  # a column, as a share of a row's height
_TURN_MS = 900


class Figure(QWidget):
    """It shows the page of depth maps on which the selected one is."""

    def __init__(self, depth: DepthShelf) -> None:
        super().__init__()
        self.shown: list[Path] = []
        self._depth = depth
        self._images: dict[tuple[DepthResult, int], QImage] = {}
        self._turns: dict[DepthResult, tuple[float, float]] = {}  # from and to
        self._motion = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_TURN_MS)
        self._motion.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._motion.valueChanged.connect(self.update)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 320)
        self.setAccessibleName("Inputs, reconstructions and aligned inputs")
        theme.changed.connect(self._draw_again)

    @property
    def columns(self) -> int:
        return max(1, int((self.width() - 2 * _MARGIN) / (_NARROWEST * self._row_height())))

    @property
    def is_moving(self) -> bool:
        return self._motion.state() == QVariantAnimation.State.Running

    def refresh(self) -> None:
        depth, columns = self._depth, self.columns
        paths = [path for path in depth.paths if path not in depth.errors]
        first = paths.index(depth.selected) // columns * columns if depth.selected in paths else 0
        first = max(0, min(first, len(paths) - columns))
        if not (depth.selected in self.shown and self._is_run_of(paths, columns)):
            self.shown = paths[first : first + columns]
        wanted = {depth.results[p]: depth.degrees(p) for p in self.shown if p in depth.results}
        if wanted != {result: end for result, (_, end) in self._turns.items()}:
            turns = {}
            for result, end in wanted.items():
                now = self._angle(result) if result in self._turns else 0.0
                turns[result] = now + 360 * round((end - now) / 360), end
            self._turns = turns
            self._images = {key: image for key, image in self._images.items() if key[0] in wanted}
            self._motion.stop()
            self._motion.start()
        self.update()

    def cell(self, row: int, column: int) -> QRectF:
        """The square in which a picture lies."""
        width, height = (self.width() - 2 * _MARGIN) / self.columns, self._row_height()
        side = min(width - 8, height - _TITLE - 6)
        left = (self.width() - width * len(self.shown)) / 2 + width * (column + 0.5)
        top = _MARGIN + height * (row + 0.5) + _TITLE / 2
        return QRectF(left - side / 2, top - side / 2, side, side)

    def _is_run_of(self, paths: list[Path], columns: int) -> bool:
        start = paths.index(self.shown[0]) if self.shown[0] in paths else 0
        return self.shown == paths[start : start + columns]

    def _row_height(self) -> float:
        return (self.height() - 2 * _MARGIN - _CAPTION) / len(ROWS)

    def _angle(self, result: DepthResult) -> float:
        start, end = self._turns[result]
        return start + (end - start) * self._motion.currentValue()

    def _image(self, result: DepthResult, row: int) -> QImage:
        key = result, row % 2
        if key not in self._images:
            side = round(self.cell(0, 0).width() * self.devicePixelRatioF())
            picture = (result.decoded, side, 0) if row == 1 else (result.depth, side, None)
            self._images[key] = depth_image(*picture)
        return self._images[key]

    def _column_area(self, column: int) -> QRectF:
        square = self.cell(0, column)
        return QRectF(square.left() - 4, 6, square.width() + 8, self.height() - 12)

    def _draw_again(self) -> None:
        self._images.clear()
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw_again()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for column, path in enumerate(self.shown):
            if self._column_area(column).contains(event.position()):
                self._depth.select(path)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, depth = theme.colours, self._depth
        with QPainter(self) as painter:
            paint_stage(painter, QRectF(self.rect()))
            if depth.selected in self.shown:
                painter.setBrush(QColor(colours.accent_soft))
                painter.setOpacity(0.55)
                painter.drawRoundedRect(self._column_area(self.shown.index(depth.selected)), 8, 8)
                painter.setOpacity(1)
            for row, title in enumerate(ROWS):
                top = _MARGIN + row * self._row_height()
                if row:
                    painter.fillRect(
                        QRectF(_MARGIN, top - 3, self.width() - 2 * _MARGIN, 1), colours.border
                    )
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(_MARGIN + 6, top + 3, self.width(), _TITLE), title)
            for column, path in enumerate(self.shown):
                if (result := depth.results.get(path)) in self._turns:
                    self._paint_column(painter, column, path, result)

    def _paint_column(
        self, painter: QPainter, column: int, path: Path, result: DepthResult
    ) -> None:
        for row, degrees in enumerate((0, 0, self._angle(result))):
            paint_turned(painter, self.cell(row, column), self._image(result, row), degrees)
        square = self.cell(0, column)
        line = QRectF(square.left(), self.height() - _MARGIN - _CAPTION + 4, square.width(), 18)
        words, tone = turn_words(self._depth, path)
        for text, colour in ((path.stem, "text"), (words, tone)):
            painter.setPen(QColor(getattr(theme.colours, colour)))
            fits = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideMiddle, int(line.width())
            )
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, fits)
            line.translate(0, line.height())
