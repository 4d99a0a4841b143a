"""A run's shapes as they gather in one frame, their reconstructions, and their mean."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from qae_studio.geometry.cube import rotate_grid
from qae_studio.geometry.shape import Shape
from qae_studio.gui.depth.view import DepthView
from qae_studio.gui.explore.filmstrip import Filmstrip
from qae_studio.gui.theme import theme
from qae_studio.gui.train.crowd import Crowd
from qae_studio.gui.train.timeline import Timeline
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.widgets import (
    STRETCH,
    ElidedLabel,
    Segments,
    column,
    holder,
    label,
    panel,
    row,
)
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.derived import Latest
from qae_studio.session.runs import Trace

SIDE_WIDTH = 320
_CORE, _HALO = 0.4, 0.15  # shares of the shapes that fill a cell
_LANE = "train-preview"


def _pairs(inputs: np.ndarray, reconstructions: np.ndarray) -> list[list[Shape]]:
    from qae_studio.geometry.smoothing import smooth_surface
    from qae_studio.learning.model import Model

    return [
        [smooth_surface(grid.astype(np.float32), level) for grid in grids]
        for grids, level in ((inputs, 0.5), (reconstructions, Model.surface_level))
    ]


def _mean_shells(grids: np.ndarray, poses: np.ndarray) -> list[Shape]:
    from qae_studio.geometry.smoothing import smooth_surface

    mean = np.array(list(map(rotate_grid, grids, poses)), np.float32).sum(axis=0) / len(grids)
    return [smooth_surface(mean, level) for level in (_CORE, _HALO)]


def _caption(agreement: float | None) -> str:
    return "Mean shape" + ("" if agreement is None else f" · {agreement:.0%} in a common frame")


class Previews(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        jobs = studio.session.jobs
        self._pairs = Latest(jobs, _LANE, _pairs, self._show_pairs, keep_outdated=True)
        self._shells = Latest(jobs, _LANE, _mean_shells, self._show_mean, keep_outdated=True)
        self._trace, self._is_flat = Trace(), False
        self.switch = Segments({"poses": "Poses", "pairs": "Reconstructions"})
        self.crowd = Crowd(studio)
        self.filmstrip = Filmstrip(studio.renderer, series=(None, 0))
        self.timeline = Timeline()
        self.mean_view = View3D(studio.renderer, _caption(None))
        self.mean_view.setToolTip("Solid where most of the shapes lie, and faint where a few do")
        self.flat_mean_view = DepthView(0)
        self._lay_out()

        self.mean_view.camera_changed.connect(self.filmstrip.set_camera)
        self.switch.chosen.connect(self._show)
        self.timeline.slider.valueChanged.connect(self._show)
        theme.changed.connect(self._show_mean)
        self._show()

    def _lay_out(self) -> None:
        above = ElidedLabel("Shapes, in the poses that the model now prefers", "section")
        below = label("Their reconstructions", "section")
        below.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.crowd)
        self._pages.addWidget(panel(column(above, self.filmstrip, below, spacing=0, margin=12)))
        tools = row(self.switch, self.timeline, STRETCH)
        tools.setStretchFactor(self.timeline, 100)
        self._tools = holder(tools)
        layout = row(column(self._pages, self._tools, spacing=6))
        layout.setStretch(0, 7)
        for view in (self.mean_view, self.flat_mean_view):
            view.setMinimumWidth(SIDE_WIDTH)
            layout.addWidget(view, 3)
        self.flat_mean_view.hide()
        self.setLayout(layout)

    def show_trace(self, trace: Trace, flat: bool = False) -> None:
        is_same = trace.mean is self._trace.mean and flat == self._is_flat
        self._trace, self._is_flat = trace, flat
        if not is_same:
            self.timeline.set_poses(trace.poses)
            self._show()

    def _show(self) -> None:
        trace, flat = self._trace, self._is_flat
        has_poses = not flat and (trace.shapes is not None or trace.mean is None)
        on_poses = has_poses and self.switch.current == "poses"
        self._pages.setCurrentIndex(0 if on_poses else 1)
        self._tools.setVisible(has_poses)
        self.timeline.setVisible(on_poses and len(trace.poses) > 0)
        self.mean_view.setVisible(not flat)
        self.flat_mean_view.setVisible(flat)

        if trace.inputs is None or trace.reconstructions is None or trace.mean is None:
            self._clear()
        elif flat:
            self._clear()
            self.filmstrip.set_rows([list(trace.inputs), list(trace.reconstructions)])
            self.flat_mean_view.show_depth(trace.mean, _caption(trace.agreement))
        elif on_poses and trace.shapes is not None:
            moment = self.timeline.slider.value()
            poses, agreeing = trace.poses[moment, 1:], trace.agreeing[moment]
            self.crowd.show_poses(trace.shapes, poses, agreeing)
            self._shells.want(trace.shapes, poses)
            self.mean_view.set_caption(_caption(agreeing.mean()))
        else:
            self._pairs.want(trace.inputs, trace.reconstructions)
            self._shells.want(trace.mean[None], np.zeros(1, int))
            self.mean_view.set_caption(_caption(trace.agreement))

    def _clear(self) -> None:
        for each in (self._pairs, self._shells, self.crowd):
            each.clear()
        self.mean_view.set_caption(_caption(None))
        if self._trace.mean is None:
            self.filmstrip.set_rows(())
            self.flat_mean_view.show_depth(None, _caption(None))

    def _show_pairs(self) -> None:
        self.filmstrip.set_rows(self._pairs.value or ())

    def _show_mean(self) -> None:
        colour, shells = theme.colours.series[0], self._shells.value or ()
        self.mean_view.set_items(
            {
                name: Item(shell, colour=colour, smooth=True, opacity=opacity, shadow=opacity == 1)
                for name, opacity, shell in zip(("core", "halo"), (1, 0.16), shells, strict=False)
                if shell.is_mesh
            }
        )
