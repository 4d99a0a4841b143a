"""A mesh's voxels beside their reconstruction, coloured by where they differ."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from qae_studio.geometry.shape import Part, Shape
from qae_studio.gui.explore.decoded_view import decoded_item
from qae_studio.gui.explore.filmstrip import framing_radius
from qae_studio.gui.explore.page import Exhibit
from qae_studio.gui.explore.reconstruction import ReconstructionPage
from qae_studio.gui.theme import theme
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.view3d.view import View3D, link_cameras
from qae_studio.gui.widgets import STRETCH, label, plain_tip, row
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.shelf import Shelf

if TYPE_CHECKING:
    from qae_studio.inference.surfaces import SurfaceComparison

WORST = 0.08  # of the shape's length: the top of the colour scale
# Darker at every step, so that the order survives colour blindness and grey print.
_STOPS = (0.0, 0.2, 0.45, 0.7, 1.0)
_RAMP = np.array([(200, 207, 221), (205, 207, 205), (247, 190, 74), (232, 96, 44), (158, 14, 56)])


def error_colours(errors: np.ndarray) -> np.ndarray:
    channels = [np.interp(errors / WORST, _STOPS, channel) for channel in _RAMP.T]
    return np.stack(channels, axis=1).astype(np.uint8)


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


class SurfaceReconstructionPage(ReconstructionPage):
    def __init__(self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails) -> None:
        super().__init__(studio, shelf, thumbnails)
        self.input_view, self.view = View3D(studio.renderer), View3D(studio.renderer)
        link_cameras(self.input_view, self.view)
        self.overlay = QCheckBox("Error overlay")
        self.overlay.setChecked(True)
        self.overlay.setToolTip(plain_tip("Colour each surface by its distance from the other"))
        scale = label("0", "muted"), _Scale(), label(f"{WORST:.0%} of its length", "muted")
        for part in scale:
            self.overlay.toggled.connect(part.setVisible)
        self.tools.setLayout(row(STRETCH, *scale, 12, self.overlay, 4, spacing=6))
        self._lay_out("Mean distance", self.input_view, self.view)
        self.overlay.toggled.connect(self._show)
        theme.changed.connect(self._show)

    def exhibit(self) -> Exhibit | None:
        name, item = self._exhibit_name(), self.view.scene.items.get("shape")
        if not (name and item):
            return None
        surface: Shape = item.shape
        if item.colours is not None:
            part = Part(surface.vertices, surface.faces, vertex_colours=item.colours)
            surface = replace(surface, parts=(part,))
        return Exhibit(name, [surface], self.view.camera)

    def show_comparison(self, name: str, found: SurfaceComparison) -> None:
        self.error.setText(f"{found.mean_distance:.1%} of length")
        if self.overlay.isChecked():
            captions = f"{name}: what is missed", "Reconstruction: what is added"
            items = [
                Item(found.source, colours=error_colours(found.missed), smooth=True),
                Item(found.decoded, colours=error_colours(found.added), smooth=True),
            ]
        else:
            captions = f"{name}, as the model sees it", "Reconstruction"
            items = [Item(found.source, smooth=True), decoded_item(found.decoded)]
        for view, item, caption in zip((self.input_view, self.view), items, captions, strict=True):
            view.set_scene(radius=framing_radius([found.source, found.decoded]))
            view.show_item(item)
            view.set_caption(caption)
