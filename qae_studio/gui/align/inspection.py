"""What the model makes of the selected shape: its voxels, its reconstruction and its 24 poses."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from qae_studio.geometry.shape import Shape
from qae_studio.gui.align.candidates import Candidates
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.scene import Item
from qae_studio.gui.view3d.view import View3D, link_cameras
from qae_studio.gui.widgets import column, label, panel, row
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session.encoding import Encoding
from qae_studio.session.preview import voxel_cubes

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


class Inspection(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session = session = studio.session
        self._encoding: Encoding | None = None
        self._surfaces: tuple[Shape, Shape] | None = None
        self.input = View3D(studio.renderer, "Input")
        self.voxels = View3D(studio.renderer, "Voxels")
        self.reconstruction = View3D(studio.renderer, "Reconstruction")
        link_cameras(self.input, self.voxels, self.reconstruction)
        self.candidates = Candidates(studio, columns=8, rows=3)
        heading = row(4, label("The 24 poses, best first. Click one to take it.", "section"))
        layout = column(row(self.input, self.voxels, self.reconstruction))
        poses = column(heading, self.candidates, margin=8, spacing=6)
        poses.setStretch(1, 1)
        layout.addWidget(panel(poses), 1)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        events = session.encodings_changed, session.selection_changed, session.shapes_changed
        refresher(self, self.refresh, *events)
        theme.changed.connect(self._show_surfaces)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        session, path = self._session, self._session.selected
        if path in session.shapes:
            loaded = session.shapes[path]
            matrix = loaded.fitted(session.rotation(path))
            self.input.show_item(Item(loaded.preview, matrix))
            for view in (self.input, self.voxels, self.reconstruction):
                view.set_scene(radius=1.05 * np.linalg.norm(loaded.placed(matrix), axis=1).max())
        else:
            self.input.show_item(None)
        encoding = session.encodings.get(path) if path else None
        if encoding is self._encoding:
            return
        self._encoding, self._surfaces = encoding, None
        self._show_surfaces()
        if encoding and session.model:
            self.voxels.set_caption(f"Voxels, {len(encoding.grid)}³")
            work = partial(_surfaces, session.model, encoding.grid)
            session.jobs.submit(
                "infer", work, key="inspect", on_done=partial(self._store, encoding)
            )

    def _store(self, encoding: Encoding, surfaces: tuple[Shape, Shape]) -> None:
        if encoding is self._encoding:
            self._surfaces = surfaces
            self._show_surfaces()

    def _show_surfaces(self) -> None:
        cubes, surface = self._surfaces or (None, None)
        self.voxels.show_item(Item(cubes) if cubes else None)
        self.reconstruction.show_item(
            Item(surface, colour=theme.colours.series[0], smooth=True) if surface else None
        )


def _surfaces(model: "Model", grid: np.ndarray) -> tuple[Shape, Shape]:
    from qae_studio.geometry.smoothing import smooth_surface

    return voxel_cubes(grid), smooth_surface(model.reconstruct(grid[None])[0], model.surface_level)
