"""Dragging one shape of the All view onto another."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication

from qae_studio.gui.align.showroom import Showroom
from qae_studio.gui.theme import Colours
from qae_studio.gui.view3d.overlay import LIT, Line, paint_note
from qae_studio.gui.view3d.tools import Pointer, Tool
from qae_studio.render.scene import Projection

_UP = np.array([0.0, 1.0, 0.0])
_GRIP = 0.3  # a thin shape is caught this near to its middle too; farther out, a drag orbits
_RING = 0.7 * np.array([(np.cos(a), 0, np.sin(a)) for a in np.linspace(0, 2 * np.pi, 48)])


class Carrying(Tool):
    """`dropped` gets the shape that was carried, and the one that it fell on."""

    opacity = 1.0

    def __init__(self, view: Showroom, dropped: Callable[[Path, Path], object]) -> None:
        self._view, self._dropped = view, dropped
        self._grip: tuple[Path, Pointer] | None = None
        self._target: Path | None = None
        self._mouse = QPointF()

    def press(self, pointer: Pointer) -> bool:
        hit = pointer.hit
        path = Path(hit.name) if hit else self._view.shape_at(pointer.position, _GRIP)
        self._grip = (path, pointer) if path else None
        return bool(path)

    def drag(self, pointer: Pointer) -> None:
        assert self._grip
        (path, start), view, self._mouse = self._grip, self._view, pointer.position
        moved = (pointer.position - start.position).manhattanLength()
        if not view.held and moved < QApplication.startDragDistance():
            return
        matrix = start.scene.items[str(path)].placement()
        was, now = (each.on_plane(matrix[:3, 3], _UP) for each in (start, pointer))
        if was is not None and now is not None:
            matrix[:3, 3] += now - was
        view.setCursor(Qt.CursorShape.ClosedHandCursor)
        view.hold({path: matrix})
        self._target = view.shape_at(pointer.position)
        view.update_overlays()

    def release(self, pointer: Pointer) -> None:
        assert self._grip
        path, target, is_click = self._grip[0], self._target, not self._view.held
        self.cancel()
        if is_click:
            self._view.clicked.emit(pointer.position)
        elif target:
            self._dropped(path, target)

    def cancel(self) -> None:
        self._grip = self._target = None
        self._view.unsetCursor()
        self._view.hold({})
        self._view.update_overlays()

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        if self._target and (item := self._view.scene.items.get(str(self._target))):
            ring = _RING + item.placement()[:3, 3] * (1 - _UP)
            Line(ring, LIT, fill=0.15).paint(painter, view, colours)
            paint_note(painter, self._mouse, f"Align to {self._target.stem}", view, colours)
        elif self._grip and self._view.held:
            paint_note(painter, self._mouse, "Drop it on a shape that stands right", view, colours)
