"""Some of a run's shapes on a floor, each turning to the pose that the model prefers for it."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.shape import Shape
from qae_studio.gui.align import lineup
from qae_studio.gui.align.motion import Motion
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.derived import Latest

_MOST_SHAPES = 21
_MOST_FACES = 120_000  # of them all, which software still draws smoothly
_ROW_DEPTH, _SCALE = 2.3, 1.15


def _surfaces(grids: np.ndarray) -> list[Shape]:
    """Of as many of the first ones as can be drawn."""
    from qae_studio.geometry.smoothing import smooth_surface

    shapes: list[Shape] = []
    for grid in grids[:_MOST_SHAPES]:
        if sum(len(shape.faces) for shape in shapes) < _MOST_FACES:
            shapes.append(smooth_surface(grid.astype(np.float32), 0.5))
    return shapes


class Crowd(View3D):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.renderer)
        self._shapes = Latest(studio.session.jobs, "train-preview", _surfaces, self._refresh)
        self._grids: np.ndarray | None = None
        self._poses = self._agreeing = np.zeros(0, int)
        self._motion = Motion()
        self._next_frame = QTimer(self, singleShot=True, interval=30)
        self._next_frame.timeout.connect(self._refresh)
        self.setToolTip("As the model sees them. Those in the commonest frame are blue")
        self.home = lineup.CAMERA
        self.reset_camera()
        self.frame_shown.connect(lambda _: self._go_on())
        theme.changed.connect(self._refresh)

    def show_poses(self, grids: np.ndarray, poses: np.ndarray, agreeing: np.ndarray) -> None:
        """`poses` are numbers of cube rotations, one for each grid."""
        self._poses, self._agreeing = poses, agreeing
        if self._grids is None or not np.array_equal(grids, self._grids):
            self._grids, self._motion = grids, Motion()
            self._shapes.want(grids)
        self._refresh()

    def clear(self) -> None:
        self._grids = None
        self._shapes.clear()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()
        super().resizeEvent(event)

    def _go_on(self) -> None:
        if self._motion.moving and not self._next_frame.isActive():
            self._next_frame.start()

    def _refresh(self) -> None:
        shapes = self._shapes.value or []
        self.set_message("" if shapes else "The shapes appear with the first step.")
        targets = {Path(str(n)): ROTATIONS[self._poses[n]] for n in range(len(shapes))}
        turns = self._motion.poses(targets, targets)
        rows = lineup.line_up(max(len(shapes), 1), _ROW_DEPTH, self.width(), self.height())
        items = {}
        for number, (shape, turn) in enumerate(zip(shapes, turns.values(), strict=True)):
            matrix = np.eye(4)
            matrix[:3, :3] = _SCALE * turn
            lowest = (shape.vertices @ matrix[1, :3]).min(initial=0)
            matrix[:3, 3] = rows.places[number] - (0, lowest, 0)
            colour = theme.colours.series[0] if self._agreeing[number] else None
            items[str(number)] = Item(shape, matrix, colour=colour, smooth=True)
        if not self.set_scene(items=items, **rows.framing | {"front_arrow": None}):
            self._go_on()  # a turn is about to begin
