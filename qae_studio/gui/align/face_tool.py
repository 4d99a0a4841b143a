"""Choosing a face of the shape on the stage: a side that it can rest on, or any real one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from qae_studio.geometry.shape import Shape
from qae_studio.gui.align.showroom import Showroom
from qae_studio.gui.theme import Colours
from qae_studio.gui.view3d.overlay import LIT, Line, Marker, paint_note
from qae_studio.gui.view3d.tools import Pointer, Tool
from qae_studio.render.scene import Projection
from qae_studio.runtime.jobs import Jobs
from qae_studio.session.derived import Latest

if TYPE_CHECKING:
    from qae_studio.geometry.resting import Faces, Side

_PATCH = 0.62  # of a side: the rest leaves the real faces behind it free to click
_DOT_REACH = 10.0  # pixels
_DISC = 0.06 * np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 24)])


@dataclass(frozen=True, eq=False)
class _Face:
    """In the shape's coordinates."""

    point: np.ndarray
    normal: np.ndarray
    outline: np.ndarray


class FaceTool(Tool):
    """A click chooses, and a drag still orbits. `chosen` gets the face's outward normal."""

    opacity = 1.0

    def __init__(
        self, view: Showroom, jobs: Jobs, chosen: Callable[[Faces, np.ndarray], object]
    ) -> None:
        self.words = ""  # beside the mouse, over a face
        self._view, self._chosen = view, chosen
        self._faces = Latest(jobs, "faces", _faces_of, self._forget)
        self._under: _Face | None = None
        self._pressed: _Face | None = None
        self._mouse = QPointF()
        view.clicked.connect(self._click)
        view.camera_changed.connect(self._forget)

    @property
    def sides(self) -> list[Side]:
        return self._faces.value.sides if self._faces.value else []

    def look_at(self, light: Shape, shown: Shape) -> None:
        self._faces.want(light, shown)

    def placed(self, points: np.ndarray) -> np.ndarray:
        """From the shape to the scene."""
        matrix = self._matrix()
        return points @ matrix[:3, :3].T + matrix[:3, 3]

    def hover(self, pointer: Pointer | None) -> None:
        before, self._under = self._under, self._face_at(pointer) if pointer else None
        if pointer:
            self._mouse = pointer.position
        if before or self._under:
            shapes = Qt.CursorShape
            self._view.setCursor(shapes.PointingHandCursor if self._under else shapes.ArrowCursor)
            self._view.update_overlays()

    def press(self, pointer: Pointer) -> bool:
        """A shape that is still turning swallows it: it is the second half of a double click."""
        is_turning = self._view.motion.moving
        self.hover(None if is_turning else pointer)
        self._pressed = self._under  # a hand that slips a pixel has orbited, and still clicks
        return is_turning

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        for side in self.sides:
            is_seen = self._is_seen(side, view)
            painter.setOpacity(0.9 if is_seen else 0.55)
            if is_seen:
                patch = Line(self._patch(side), colours.accent, 1.2, fill=0.26)
                patch.paint(painter, view, colours)
            dot = Marker(self.placed(side.middle), colours.accent, 5.5 if is_seen else 4.5)
            dot.paint(painter, view, colours)
        if face := self._under:
            painter.setOpacity(1)
            stalk = self.placed(np.array([face.point, face.point + 0.14 * face.normal]))
            Line(self.placed(face.outline), LIT, fill=0.4).paint(painter, view, colours)
            Line(stalk, LIT, 2.5).paint(painter, view, colours)
            paint_note(painter, self._mouse, self.words, view, colours)

    def _matrix(self) -> np.ndarray:
        return next((item.placement() for item in self._view.scene.items.values()), np.eye(4))

    def _is_seen(self, side: Side, view: Projection) -> bool:
        towards = view.eye - self.placed(side.corners[0])
        return bool(towards @ self._matrix()[:3, :3] @ side.normal > 0)

    def _patch(self, side: Side) -> np.ndarray:
        return self.placed(side.middle + _PATCH * (side.corners - side.middle))

    def _side_at(self, pointer: Pointer) -> Side | None:
        """By its dot, which shows through the shape, or else by its patch."""
        gaps = [pointer.distances(self.placed(side.middle)) for side in self.sides]
        if min(gaps, default=np.inf) < _DOT_REACH:
            return self.sides[int(np.argmin(gaps))]
        for side in self.sides:
            corners = pointer.view.pixels(self._patch(side)).tolist()
            patch = QPolygonF([QPointF(x, y) for x, y in corners])
            is_inside = patch.containsPoint(pointer.position, Qt.FillRule.OddEvenFill)
            if is_inside and self._is_seen(side, pointer.view):
                return side
        return None

    def _face_at(self, pointer: Pointer) -> _Face | None:
        if not (faces := self._faces.value):
            return None
        is_real_only = pointer.modifiers & Qt.KeyboardModifier.ShiftModifier
        if not is_real_only and (side := self._side_at(pointer)):
            return _Face(side.middle, side.normal, side.corners)
        if not (hit := pointer.hit):
            return None
        seen = hit.normal @ self._matrix()[:3, :3]
        normal = faces.normal_at(hit.local, seen / np.linalg.norm(seen))
        return _Face(hit.local, normal, hit.local + _DISC @ np.linalg.svd(normal[None])[2][1:])

    def _click(self, position: QPointF) -> None:
        face, faces, self._pressed = self._pressed, self._faces.value, None
        if face and faces and self._view.tool is self:
            self._forget()
            self._chosen(faces, face.normal)

    def _forget(self) -> None:
        self.hover(None)
        self._view.update_overlays()


def _faces_of(light: Shape, whole: Shape) -> Faces:
    from qae_studio.geometry.resting import Faces

    return Faces(light, whole)
