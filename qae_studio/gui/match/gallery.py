"""Every shape with its matches, each under its reconstruction, as in the paper's figure 10."""

from pathlib import Path

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent

from qae_studio.geometry.depth import SIZE
from qae_studio.gui.match.drawings import Drawing, reference_drawing, shape_drawing
from qae_studio.gui.match.marks import draw_mark
from qae_studio.gui.match.tile_grid import TileGrid
from qae_studio.session.matching import Matching


class MatchGallery(TileGrid):
    def __init__(self, matching: Matching) -> None:
        super().__init__()
        self.selected: int | None = None
        self.share = 0.0
        self._matching = matching

    def arrange(self) -> None:
        self.paths = [*self._matching.subjects, *self._matching.errors]
        super().arrange()

    def error(self, path: Path) -> str | None:
        return self._matching.errors.get(path)

    def remark(self, path: Path) -> tuple[str, str]:
        subject = self._matching.subjects.get(path)
        return "", "warning" if subject and subject.fit.poor else "muted"

    def paintEvent(self, event: QPaintEvent) -> None:
        self._matching.prepare(path for path, _ in self.shown())
        super().paintEvent(event)

    def paint_pictures(self, painter: QPainter, path: Path, area: QRectF) -> None:
        if subject := self._matching.subjects.get(path):
            if self.pictures == 2:
                self._paint_drawing(painter, reference_drawing(self._matching, subject), area)
                area = area.translated(0, self.side)
            self._paint_drawing(painter, shape_drawing(self._matching, subject, self.share), area)

    def _paint_drawing(self, painter: QPainter, drawing: Drawing, area: QRectF) -> None:
        picture = drawing.picture(round(self.side * self.devicePixelRatioF()))
        painter.drawPixmap(area, picture, QRectF(picture.rect()))
        radius = min(max(self.side / 30, 2.8), 5.0)
        places = ((drawing.places + 0.5) * self.side / SIZE + (area.left(), area.top())).tolist()
        for index, (place, kind) in enumerate(zip(places, drawing.kinds, strict=True)):
            draw_mark(
                painter, kind, QPointF(*place), radius * (1.5 if index == self.selected else 1)
            )
