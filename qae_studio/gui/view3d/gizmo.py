"""A rotation gizmo: three rings, each dragged to turn about its axis."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from qae_studio.gui.theme import Colours
from qae_studio.gui.view3d.overlay import AXIS_COLOURS, Line, paint_note
from qae_studio.gui.view3d.tools import Pointer, Tool
from qae_studio.gui.view3d.view import View3D
from qae_studio.render.scene import Projection

STEP = 15.0
_FREE_STEP = 0.1
_REACH, _BEHIND = 11.0, 4.0  # pixels: within which a ring is caught, and a far half's handicap
_EDGE_ON = 0.2  # a flatter ring is pulled along, since a circle can no longer be followed on it
_ROUND = np.linspace(0, 2 * np.pi, 361)


@dataclass
class _Drag:
    start: float  # where the ring was caught, in radians round it
    pressed_at: np.ndarray
    swept: float = 0.0
    degrees: float = 0.0  # as snapped


class Gizmo(Tool):
    """`turning` is told of each turn while a ring is held. `ended` gets the last, or None."""

    opacity = 1.0

    def __init__(
        self,
        view: View3D,
        turning: Callable[[np.ndarray], object],
        ended: Callable[[np.ndarray | None], object],
    ) -> None:
        self.centre, self.radius = np.zeros(3), 0.5
        self.axes = np.eye(3)  # X, Y and Z, as rows
        self.quarters_only = False
        self._view, self._turning, self._ended = view, turning, ended
        self._ring: int | None = None  # under the mouse, or held
        self._drag: _Drag | None = None
        self._mouse = QPointF()

    def on_ring(self, ring: int, angles: np.ndarray | float, share: float = 1.0) -> np.ndarray:
        across, along = np.roll(self.axes, -ring - 1, axis=0)[:2] * (share * self.radius)
        cosines, sines = (f(angles)[..., None] for f in (np.cos, np.sin))
        return self.centre + cosines * across + sines * along

    def hover(self, pointer: Pointer | None) -> None:
        caught = self._caught(pointer) if pointer else None
        if not self._drag and (ring := caught[0] if caught else None) != self._ring:
            self._ring = ring
            self._show(Qt.CursorShape.OpenHandCursor)

    def press(self, pointer: Pointer) -> bool:
        if caught := self._caught(pointer):
            self._ring, self._mouse = caught[0], pointer.position
            self._drag = _Drag(caught[1], np.array(pointer.position.toTuple()))
            self._show(Qt.CursorShape.ClosedHandCursor)
        return bool(caught)

    def drag(self, pointer: Pointer) -> None:
        ring, drag = self._ring, self._drag
        assert ring is not None and drag
        view, axis, self._mouse = pointer.view, self.axes[ring], pointer.position
        if abs(axis @ view.rotation[2]) < _EDGE_ON:
            way = view.rotation[:2] @ np.cross(axis, view.rotation[2]) * (1, -1)
            pull = (np.array(pointer.position.toTuple()) - drag.pressed_at) @ way
            is_near = (self.on_ring(ring, drag.start) - self.centre) @ view.rotation[2] > -0.1
            drag.swept = pull * view.distance / (view.focal * self.radius) * (1 if is_near else -1)
        elif (point := pointer.on_plane(self.centre, axis)) is not None:
            across, along = np.roll(self.axes, -ring - 1, axis=0)[:2] @ (point - self.centre)
            step = np.arctan2(along, across) - drag.start - drag.swept
            drag.swept += (step + np.pi) % (2 * np.pi) - np.pi
        is_free = pointer.modifiers & Qt.KeyboardModifier.ShiftModifier
        snap = 90.0 if self.quarters_only else _FREE_STEP if is_free else STEP
        degrees = round(np.degrees(drag.swept) / snap) * snap
        if degrees != drag.degrees:
            drag.degrees = degrees
            self._turning(self._turn(ring, degrees))
        self._view.update_overlays()

    def release(self, pointer: Pointer) -> None:
        assert self._ring is not None and self._drag
        self._end(self._turn(self._ring, self._drag.degrees))
        self.hover(pointer)

    def cancel(self) -> None:
        self._end(None)

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        for ring, colour in enumerate(AXIS_COLOURS):
            is_lit = ring == self._ring
            if self._drag and not is_lit:
                continue
            towards = np.roll(self.axes, -ring - 1, axis=0)[:2] @ view.rotation[2]
            near = np.arctan2(towards[1], towards[0]) + np.linspace(-0.55, 0.55, 60) * np.pi
            for arc, opacity in ((_ROUND[::3], 0.9 if is_lit else 0.4), (near, 1.0)):
                painter.setOpacity(opacity)
                Line(self.on_ring(ring, arc), colour, 5.5 if is_lit else 3).paint(
                    painter, view, colours
                )
        if self._drag and self._ring is not None:
            self._paint_sweep(painter, view, colours, self._ring, self._drag)

    def _paint_sweep(
        self, painter: QPainter, view: Projection, colours: Colours, ring: int, drag: _Drag
    ) -> None:
        colour = AXIS_COLOURS[ring]
        for degrees in range(0, 360, 90 if self.quarters_only else int(STEP)):
            angle, inner = drag.start + np.radians(degrees), 0.93 if degrees % 90 else 0.84
            tick = np.array([self.on_ring(ring, angle, share) for share in (inner, 1)])
            Line(tick, colour, 1.5).paint(painter, view, colours)
        arc = self.on_ring(ring, drag.start + np.radians(np.linspace(0, drag.degrees, 90)))
        Line(np.vstack([self.centre, arc]), colour, 1.5, fill=0.25).paint(painter, view, colours)
        text = f"{'XYZ'[ring]}  {drag.degrees + 0.0:+g}°".replace("-", "−")
        paint_note(painter, self._mouse, text, view, colours)

    def _caught(self, pointer: Pointer) -> tuple[int, float] | None:
        points = np.array([self.on_ring(ring, _ROUND) for ring in range(3)])
        gaps = pointer.distances(points)
        is_far = (points - self.centre) @ pointer.view.rotation[2] < 0
        ring, step = divmod(int((gaps + _BEHIND * is_far).argmin()), len(_ROUND))
        return (ring, _ROUND[step]) if gaps[ring, step] < _REACH else None

    def _turn(self, ring: int, degrees: float) -> np.ndarray:
        from scipy.spatial.transform import Rotation

        return Rotation.from_rotvec(degrees * self.axes[ring], degrees=True).as_matrix()

    def _end(self, turn: np.ndarray | None) -> None:
        self._ring = self._drag = None
        self._show(Qt.CursorShape.ArrowCursor)
        self._ended(turn)

    def _show(self, cursor: Qt.CursorShape) -> None:
        self._view.setCursor(Qt.CursorShape.ArrowCursor if self._ring is None else cursor)
        self._view.update_overlays()
