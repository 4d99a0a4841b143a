"""What the model makes of the selected shape: its voxels, its reconstruction and its 24 poses."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from qae_studio.geometry.cube import ROTATIONS, nearest_rotation
from qae_studio.geometry.cubes import voxel_cubes
from qae_studio.geometry.pose import Candidate
from qae_studio.geometry.shape import Shape
from qae_studio.gui.align.candidates import Candidates
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import View3D, link_cameras
from qae_studio.gui.widgets import column, label, panel, row
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.render.scene import Item
from qae_studio.session.derived import Latest
from qae_studio.session.document import same_rotation
from qae_studio.session.encoding import Encoding

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


_HEADING = "The 24 poses, best first{}. Click one to take it."


class _Findings(NamedTuple):
    cubes: Shape
    surface: Shape | None = None  # None if the autoencoder cannot reconstruct it
    errors: np.ndarray | None = None  # of the grid's 24 rotations


class Inspection(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session = session = studio.session
        self._encoding: Encoding | None = None
        self._category: str | None = None
        self._findings = Latest(session.jobs, "infer", _examine, self._show_surfaces)
        self.input = View3D(studio.renderer, "Input")
        self.voxels = View3D(studio.renderer, "Voxels")
        self.reconstruction = View3D(studio.renderer, "Reconstruction")
        link_cameras(self.input, self.voxels, self.reconstruction)
        self.candidates = Candidates(studio, columns=8, rows=3)
        self.candidates.error_of = self._error_of
        self.heading = label(_HEADING.format(""), "section")
        heading = row(4, self.heading)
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
        self._encoding = encoding = session.encodings.get(path) if path else None
        self._category = session.document.rows[path].category if path else None
        if encoding and session.model:
            self.voxels.set_caption(f"Voxels, {len(encoding.grid)}³")
            self._findings.want(session.model, encoding.grid, self._category)
        else:
            self._findings.clear()

    def _error_of(self, candidate: Candidate) -> float | None:
        findings = self._findings.value
        if self._encoding is None or findings is None or findings.errors is None:
            return None
        turn = candidate.rotation @ self._encoding.rotation.T
        step = nearest_rotation(turn)
        return float(findings.errors[step]) if same_rotation(turn, ROTATIONS[step]) else None

    def _show_surfaces(self) -> None:
        cubes, surface, _ = self._findings.value or (None, None, None)
        self.voxels.show_item(Item(cubes) if cubes else None)
        self.reconstruction.show_item(
            Item(surface, colour=theme.colours.series[0], smooth=True) if surface else None
        )
        model, is_lacking = self._session.model, cubes and not surface
        self.reconstruction.set_message(
            _excuse(model, self._category) if model and is_lacking else ""
        )
        self.heading.setText(_HEADING.format(", with their reconstruction errors" * bool(surface)))
        self.candidates.repaint_tiles()


def _excuse(model: "Model", category: str | None) -> str:
    kinds = [kind.name for kind in model.kinds]
    if category in kinds or not model.is_general:
        return "The autoencoder cannot reconstruct this shape: it is unlike those it learnt from."
    return f"The autoencoder needs a shape to have one of these categories: {', '.join(kinds)}."


def _examine(model: "Model", grid: np.ndarray, category: str | None) -> _Findings:
    """It decodes any grid to one of its own kinds, which would pass for this shape's."""
    from qae_studio.inference.surfaces import reconstructed_surface
    from qae_studio.learning.model import overlap

    cubes, grids = voxel_cubes(grid), grid[None]
    if model.is_general and all(kind.name != category for kind in model.kinds):
        return _Findings(cubes)
    decoded = model.decode(model.encode(grids))
    errors = model.errors(grids, decoded)
    if overlap(grids, decoded, errors)[0] < model.least_overlap:
        return _Findings(cubes)
    return _Findings(cubes, reconstructed_surface(model, grid), errors[0])
