"""A mesh's voxels beside their reconstruction, coloured by where they differ."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from qae_studio.geometry.shape import Part, Shape
from qae_studio.gui.explore.decoded_view import decoded_item
from qae_studio.gui.explore.filmstrip import framing_radius
from qae_studio.gui.explore.heat import HeatScale, heat_colours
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


class SurfaceReconstructionPage(ReconstructionPage):
    def __init__(self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails) -> None:
        super().__init__(studio, shelf, thumbnails)
        self.input_view, self.view = View3D(studio.renderer), View3D(studio.renderer)
        link_cameras(self.input_view, self.view)
        self.overlay = QCheckBox("Error overlay")
        self.overlay.setChecked(True)
        self.overlay.setToolTip(plain_tip("Colour each surface by its distance from the other"))
        scale = label("0", "muted"), HeatScale(), label(f"{WORST:.0%} of its length", "muted")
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
                Item(found.source, colours=heat_colours(found.missed / WORST), smooth=True),
                Item(found.decoded, colours=heat_colours(found.added / WORST), smooth=True),
            ]
        else:
            captions = f"{name}, as the model sees it", "Reconstruction"
            items = [Item(found.source, smooth=True), decoded_item(found.decoded)]
        for view, item, caption in zip((self.input_view, self.view), items, captions, strict=True):
            view.set_scene(radius=framing_radius([found.source, found.decoded]))
            view.show_item(item)
            view.set_caption(caption)
