"""Lets something other than the camera have the mouse: a gizmo, a landmark, a brush."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from qae_studio.render.picking import Hit, pick
from qae_studio.render.scene import Projection, Scene


@dataclass(frozen=True, eq=False)
class Pointer:
    """Where the mouse is, in the view and in its scene."""

    position: QPointF
    modifiers: Qt.KeyboardModifier
    scene: Scene
    view: Projection

    @cached_property
    def hit(self) -> Hit | None:
        return pick(self.scene, self.view, self.position.x(), self.position.y())

    def on_plane(self, point: np.ndarray, normal: np.ndarray) -> np.ndarray | None:
        """The point of this plane under the mouse. None beyond the plane's horizon."""
        ray = self.view.ray(self.position.x(), self.position.y())
        gap, rate = (point - self.view.eye) @ normal, ray @ normal
        return self.view.eye + ray * gap / rate if gap * rate > 0 else None

    def distances(self, points: np.ndarray) -> np.ndarray:
        """In pixels, to each of these points of the scene, such as a gizmo's handles."""
        return np.linalg.norm(self.view.pixels(points) - self.position.toTuple(), axis=-1)


class Tool:
    """Is offered each press of the left button. The other buttons and the wheel move the camera."""

    def hover(self, pointer: Pointer | None) -> None:
        """No button is down. None once the mouse has left the view, or the tool is put away."""

    def press(self, pointer: Pointer) -> bool:
        """True takes the mouse until `release` or `cancel`. False leaves it to the camera."""
        return False

    def drag(self, pointer: Pointer) -> None:
        pass

    def release(self, pointer: Pointer) -> None:
        pass

    def cancel(self) -> None:
        """Ends a drag in place of `release`: by Escape, or as the view or the tool is put away."""


class Hand:
    """Holds a view's tool. Each of the mouse's methods says whether the tool took the event."""

    def __init__(self, view: QWidget) -> None:
        self.tool: Tool | None = None
        self._has_mouse = False  # until the button comes up, even if the drag was cancelled
        self._dragging: Tool | None = None
        self._escape = QShortcut(Qt.Key.Key_Escape, view)
        self._escape.setEnabled(False)
        self._escape.activated.connect(self.cancel)
        self._escape.activatedAmbiguously.connect(self.cancel)

    def take(self, tool: Tool | None) -> None:
        self.cancel()
        self.leave()
        self.tool = tool

    def press(self, pointer: Pointer, button: Qt.MouseButton) -> bool:
        if button == Qt.MouseButton.LeftButton:
            tool = self.tool
            self._has_mouse = bool(tool and tool.press(pointer))
            self._dragging = tool if self._has_mouse else None
            self._escape.setEnabled(self._has_mouse)
        return self._has_mouse

    def move(self, pointer: Pointer, buttons: Qt.MouseButton) -> bool:
        if not buttons:
            self.cancel()  # its release went elsewhere, to a dialog perhaps
            self._has_mouse = False
            if self.tool:
                self.tool.hover(pointer)
        elif self._dragging:
            self._dragging.drag(pointer)
        return self._has_mouse

    def release(self, pointer: Pointer, button: Qt.MouseButton) -> bool:
        had_mouse = self._has_mouse
        if button == Qt.MouseButton.LeftButton:
            self._has_mouse = False
            if tool := self._let_go():
                tool.release(pointer)
        return had_mouse

    def leave(self) -> None:
        if self.tool:
            self.tool.hover(None)

    def cancel(self) -> bool:
        if tool := self._let_go():
            tool.cancel()
        return tool is not None

    def _let_go(self) -> Tool | None:
        self._escape.setEnabled(False)
        tool, self._dragging = self._dragging, None
        return tool
