"""One shape beside its reconstruction, coloured by where they differ."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from qae_studio.geometry.shape import Part, Shape
from qae_studio.gui.explore.decoded_view import decoded_item
from qae_studio.gui.explore.filmstrip import framing_radius
from qae_studio.gui.explore.library import Encoded, Library
from qae_studio.gui.explore.neighbours import Neighbours
from qae_studio.gui.explore.page import LANE, Page, Subject
from qae_studio.gui.explore.shape_widgets import ShapeGrid
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import View3D, link_cameras
from qae_studio.gui.widgets import STRETCH, column, label, panel, plain_tip, row
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item

if TYPE_CHECKING:
    from qae_studio.inference.surfaces import SurfaceComparison
    from qae_studio.learning.model import Model

WORST = 0.08  # of the shape's length: the top of the colour scale
# Darker at every step, so that the order survives colour blindness and grey print.
_STOPS = (0.0, 0.2, 0.45, 0.7, 1.0)
_RAMP = np.array([(200, 207, 221), (205, 207, 205), (247, 190, 74), (232, 96, 44), (158, 14, 56)])


def error_colours(errors: np.ndarray) -> np.ndarray:
    channels = [np.interp(errors / WORST, _STOPS, channel) for channel in _RAMP.T]
    return np.stack(channels, axis=1).astype(np.uint8)


def _compare(model: Model, entry: Encoded) -> tuple[Encoded, SurfaceComparison]:
    from qae_studio.inference.surfaces import compare

    return entry, compare(model, entry.grid)


class _Scale(QWidget):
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


class ReconstructionPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._library: Library | None = None
        self._asked: Encoded | None = None
        self._shown: tuple[Encoded, SurfaceComparison] | None = None

        self.grid = ShapeGrid(studio.thumbnails.get)
        self.input_view = View3D(studio.renderer)
        self.view = View3D(studio.renderer)
        self.neighbours = Neighbours(studio.thumbnails)
        self.overlay = QCheckBox("Error overlay")
        self.overlay.setChecked(True)
        self.overlay.setToolTip(plain_tip("Colour each surface by its distance from the other"))
        self.overlap, self.distance = label("–", "heading"), label("–", "heading")
        self._lay_out()

        link_cameras(self.input_view, self.view)
        studio.thumbnails.ready.connect(self.grid.repaint_tiles)
        self.grid.reached.connect(self._select)
        self.neighbours.picked.connect(self._select)
        self.overlay.toggled.connect(self._show)
        theme.changed.connect(self._show)

    def _lay_out(self) -> None:
        scale = label("0", "muted"), _Scale(), label(f"{WORST:.0%} of its length", "muted")
        for part in scale:
            self.overlay.toggled.connect(part.setVisible)
        self.tools.setLayout(row(STRETCH, *scale, 12, self.overlay, 4, spacing=6))
        figures = column(
            label("Overlap (IoU)", "section"),
            self.overlap,
            10,
            label("Mean distance", "section"),
            self.distance,
            STRETCH,
            spacing=4,
            margin=12,
        )
        shapes, numbers = panel(row(self.grid, margin=6)), panel(figures)
        shapes.setFixedWidth(232)
        numbers.setFixedWidth(150)
        self.extras = [shapes, numbers, panel(row(self.neighbours, margin=12))]
        main = column(row(self.input_view, self.view), row(self.extras[2], numbers))
        main.setStretch(0, 1)
        self.setLayout(row(shapes, main))
        self.setFocusProxy(self.grid)

    def set_library(self, library: Library) -> None:
        self._library = library
        self.grid.set_paths(list(library.entries))
        selected = self.session.selected
        entry = (selected and library.entries.get(selected)) or library.showcase()[0]
        self.neighbours.show_nearest(library, entry.code, but=entry.path)
        if not (self._asked and entry.same_as(self._asked)):
            self._asked = entry
            self.grid.set_marked([entry.path])
            self.grid.setCurrentIndex(self.grid.index_of(entry.path))
            work = partial(_compare, library.model, entry)
            self.session.jobs.submit(LANE, work, key="compare", on_done=self._take)

    def subject(self) -> Subject | None:
        item = self.view.scene.items.get("shape")
        if not (self._shown and item):
            return None
        surface: Shape = item.shape
        if item.colours is not None:
            part = Part(surface.vertices, surface.faces, vertex_colours=item.colours)
            surface = replace(surface, parts=(part,))
        return Subject(f"{self._shown[0].path.stem}-reconstructed", [surface], self.view.camera)

    def _select(self, path: Path) -> None:
        self.session.select(path)
        if self._library:
            self.set_library(self._library)

    def _take(self, result: tuple[Encoded, SurfaceComparison]) -> None:
        self._shown = result
        self._show()

    def _show(self) -> None:
        if not self._shown:
            return
        entry, found = self._shown
        self.overlap.setText(f"{found.overlap:.2f}")
        self.distance.setText(f"{found.mean_distance:.1%} of length")
        if self.overlay.isChecked():
            captions = f"{entry.path.name}: what is missed", "Reconstruction: what is added"
            items = [
                Item(found.source, colours=error_colours(found.missed), smooth=True),
                Item(found.decoded, colours=error_colours(found.added), smooth=True),
            ]
        else:
            captions = f"{entry.path.name}, as the model sees it", "Reconstruction"
            items = [Item(found.source, smooth=True), decoded_item(found.decoded)]
        for view, item, caption in zip((self.input_view, self.view), items, captions, strict=True):
            view.set_scene(radius=framing_radius([found.source, found.decoded]))
            view.show_item(item)
            view.set_caption(caption)
