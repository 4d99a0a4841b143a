"""Rows of small pictures: depth maps, or surfaces seen from the same side as a 3D view."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from qae_studio.geometry.shape import Shape
from qae_studio.gui.depth.pictures import depth_image
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.gui.view3d.request import Request
from qae_studio.inference.decoding import Surface
from qae_studio.render.scene import Camera, Item, Scene

_LARGEST_CELL = 260


def framing_radius(surfaces: Iterable[Surface]) -> float:
    """One for them all, so that a slim shape fills its picture and nothing jumps between them."""
    shapes = (each for each in surfaces if isinstance(each, Shape))
    reach = (np.linalg.norm(each.vertices, axis=1).max(initial=0.5) for each in shapes)
    return min(1.1 * float(max(reach, default=0.5)), Scene.radius)


class Filmstrip(QWidget):
    scrubbed = Signal(float)  # 0 at the first column, 1 at the last

    def __init__(self, renderer: Renderer, series: Sequence[int | None]) -> None:
        """`series` has each row's colour, as an index into the theme's; None is their own."""
        super().__init__()
        self.rows: Sequence[Sequence[Surface]] = ()
        self._renderer = renderer
        self._series = series
        self._camera = Camera()
        self._mark: float | None = None
        self._pictures: dict[tuple[int, int], QImage] = {}
        self._later = QTimer(self, singleShot=True, interval=200)
        self._later.timeout.connect(self._draw)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.changed.connect(self._draw)

    @property
    def columns(self) -> int:
        return len(self.rows[0]) if self.rows else 0

    def set_rows(
        self, rows: Sequence[Sequence[Surface]], series: Sequence[int | None] = ()
    ) -> None:
        self._series = series or self._series
        if [len(row) for row in rows] != [len(row) for row in self.rows]:
            self._pictures.clear()
        self.rows = rows
        self._draw()

    def set_camera(self, camera: Camera) -> None:
        camera = replace(camera, zoom=1.0, pan=(0.0, 0.0))
        if camera != self._camera:
            self._camera = camera
            self._later.start()

    def set_mark(self, share: float) -> None:
        """Highlights the column nearest to this share of the way."""
        before, self._mark = self._marked_column(), share
        if self._marked_column() != before:
            self.update()

    def _marked_column(self) -> int | None:
        return None if self._mark is None else round(self._mark * (self.columns - 1))

    def _cell(self, row: int, column: int) -> QRectF:
        width, height = self.width() / self.columns, self.height() / len(self.rows)
        return QRectF(column * width, row * height, width, height)

    def _side(self) -> float:
        cell = self._cell(0, 0)
        share = 1.08 if isinstance(self.rows[0][0], Shape) else 0.9  # those have clear margins
        return min(cell.width(), cell.height(), _LARGEST_CELL) * share

    def _draw(self) -> None:
        self.update()
        colours, scale = theme.colours, self.devicePixelRatioF()
        radius = framing_radius(surface for surfaces in self.rows for surface in surfaces)
        for row, (surfaces, series) in enumerate(zip(self.rows, self._series, strict=False)):
            colour = None if series is None else colours.series[series]
            for column, surface in enumerate(surfaces):
                if not isinstance(surface, Shape):
                    image = depth_image(surface, round(self._side() * scale), series)
                    self._store((row, column), image)
                    continue
                scene = Scene(camera=self._camera, radius=radius, floor=None)
                if len(surface.vertices):
                    item = Item(surface, colour=colour, smooth=True)
                    scene = replace(scene, items={"shape": item}, floor=surface.bounds()[0, 1])
                side = round(self._side())
                request = Request(scene, side, side, colours, scale, backdrop=False)
                done = partial(self._store, (row, column))
                self._renderer.picture((id(self), row, column), request, done)

    def _store(self, place: tuple[int, int], image: QImage) -> None:
        if place[0] < len(self.rows):
            self._pictures[place] = image
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._later.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.columns:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if (marked := self._marked_column()) is not None:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.colours.raised))
                column = self._cell(0, marked).united(self._cell(len(self.rows) - 1, marked))
                painter.drawRoundedRect(column, 8, 8)
            side = round(self._side())
            for place, picture in self._pictures.items():
                square = QRectF(0, 0, side, side)
                square.moveCenter(self._cell(*place).center())
                painter.drawImage(square.toRect(), picture)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.columns > 1:
            column = int(event.position().x() / self.width() * self.columns)
            self.scrubbed.emit(column / (self.columns - 1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.columns > 1:
            column = event.position().x() / self.width() * self.columns - 0.5
            self.scrubbed.emit(min(max(column / (self.columns - 1), 0), 1))
