"""A run's latest reconstructions, and the mean shape that sharpens as the shapes gather."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from qae_studio.geometry.shape import Shape
from qae_studio.gui.depth.view import DepthView
from qae_studio.gui.explore.filmstrip import Filmstrip
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.widgets import ElidedLabel, column, label, panel, row
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.derived import Latest
from qae_studio.session.runs import Trace

SIDE_WIDTH = 320
_CORE, _HALO = 0.4, 0.15  # shares of the shapes that fill a cell

Surfaces = tuple[Sequence[Sequence[Shape]], Shape, Shape]


def _surfaces(inputs: np.ndarray, reconstructions: np.ndarray, mean: np.ndarray) -> Surfaces:
    from qae_studio.geometry.smoothing import smooth_surface
    from qae_studio.learning.model import Model

    def surface(grid: np.ndarray, level: float) -> Shape:
        return smooth_surface(grid.astype(np.float32), level)

    rows = [[surface(grid, 0.5) for grid in inputs]]
    rows.append([surface(grid, Model.surface_level) for grid in reconstructions])
    return rows, surface(mean, _CORE), surface(mean, _HALO)


def _caption(agreement: float | None) -> str:
    return "Mean shape" + ("" if agreement is None else f" · {agreement:.0%} in a common frame")


class Previews(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._drawn = Latest(
            studio.session.jobs, "train-preview", _surfaces, self._take, keep_outdated=True
        )
        self._agreement: float | None = None
        self._mean: np.ndarray | None = None
        self._shells: tuple[Shape, ...] = ()
        self.filmstrip = Filmstrip(studio.renderer, series=(None, 0))
        self.mean_view = View3D(studio.renderer)
        self.mean_view.setToolTip("Solid where most of the shapes lie, and faint where a few do")
        self.mean_view.camera_changed.connect(self.filmstrip.set_camera)
        theme.changed.connect(self._show_mean)

        above = ElidedLabel("Shapes, in the poses that the model now prefers", "section")
        below = label("Their reconstructions", "section")
        below.setAlignment(Qt.AlignmentFlag.AlignBottom)
        strip = panel(column(above, self.filmstrip, below, spacing=0, margin=12))
        self.mean_view.setMinimumWidth(SIDE_WIDTH)
        self.flat_mean_view = DepthView(0)
        self.flat_mean_view.setMinimumWidth(SIDE_WIDTH)
        layout = row(strip, self.mean_view, self.flat_mean_view)
        layout.setStretch(0, 7)
        layout.setStretch(1, 3)
        layout.setStretch(2, 3)
        self.flat_mean_view.hide()
        self.setLayout(layout)
        self._clear()

    def show_trace(self, trace: Trace, flat: bool = False) -> None:
        self.mean_view.setVisible(not flat)
        self.flat_mean_view.setVisible(flat)
        if trace.mean is self._mean:
            return
        self._mean = trace.mean
        if trace.inputs is None or trace.reconstructions is None or trace.mean is None:
            self._clear()
            return
        if flat:
            self._drawn.clear()
            self.filmstrip.set_rows([list(trace.inputs), list(trace.reconstructions)])
            self.flat_mean_view.show_depth(trace.mean, _caption(trace.agreement))
            return
        self._agreement = trace.agreement
        self._drawn.want(trace.inputs, trace.reconstructions, trace.mean)

    def _clear(self) -> None:
        self._drawn.clear()
        self._shells = ()
        self.filmstrip.set_rows(())
        self.mean_view.set_caption(_caption(None))
        self.flat_mean_view.show_depth(None, _caption(None))
        self._show_mean()

    def _take(self) -> None:
        if not (surfaces := self._drawn.value):
            return
        self._shells = surfaces[1:]
        self.filmstrip.set_rows(surfaces[0])
        self.mean_view.set_caption(_caption(self._agreement))
        self._show_mean()

    def _show_mean(self) -> None:
        colour = theme.colours.series[0]
        self.mean_view.set_items(
            {
                name: Item(shell, colour=colour, smooth=True, opacity=opacity, shadow=opacity == 1)
                for name, opacity, shell in zip(
                    ("core", "halo"), (1, 0.16), self._shells, strict=False
                )
                if shell.is_mesh
            }
        )
