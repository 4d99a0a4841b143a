"""The 3D view widget. It draws only when something changes, and costs nothing while idle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHideEvent,
    QImage,
    QLinearGradient,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from qae_studio.gui.theme import theme
from qae_studio.gui.view3d import overlay
from qae_studio.gui.view3d.overlay import Figure
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.gui.view3d.request import palette_of
from qae_studio.gui.view3d.tools import Hand, Pointer, Tool
from qae_studio.render.picking import Hit, pick
from qae_studio.render.scene import Camera, Item, Projection, Scene

if TYPE_CHECKING:
    from qae_studio.gui.view3d.canvas import Canvas

_REFINE_MS = 160


class _Glass(QWidget):
    """A clear sheet over the canvas. Painting on it does not draw the shapes again."""

    def __init__(self, parent: QWidget, paint: Callable[[QPainter], None]) -> None:
        super().__init__(parent)
        self._paint = paint
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter)


class View3D(QWidget):
    """Drag to orbit, drag with Shift or another button to pan, scroll to zoom."""

    camera_changed = Signal(object)
    clicked = Signal(QPointF)  # not for a click that the tool took
    frame_shown = Signal(object)  # the Scene that has just reached the screen

    def __init__(self, renderer: Renderer, caption: str = "", *, axes: bool = False) -> None:
        super().__init__()
        self.scene = Scene()
        self.home = Camera()
        self._renderer = renderer
        self._caption = caption
        self._message = ""
        self._axes: np.ndarray | None = np.eye(3) if axes else None
        self._overlays: dict[str, Sequence[Figure]] = {}
        self._canvas: Canvas | None = None
        self._glass = _Glass(self, self._paint_over)
        self._glass.hide()
        self._hand = Hand(self)
        self._pressed_at = self._dragged_to = QPointF()
        self._is_moving = False
        self._refine = QTimer(self, singleShot=True, interval=_REFINE_MS)
        self._refine.timeout.connect(self._come_to_rest)
        renderer.make_room(self)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(80, 80)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.changed.connect(self._redraw)
        theme.changed.connect(self._glass.update)
        renderer.failed.connect(lambda _: self.update())

    def set_scene(self, **changes: Any) -> bool:
        """Changes these fields of the Scene, and says whether that makes a new frame."""
        scene = replace(self.scene, **changes)
        if scene.same_as(self.scene):
            return False
        if scene.setting() != self.scene.setting():
            self._glass.update()
        self.scene = scene
        self._redraw()
        return True

    def set_items(self, items: Mapping[str, Item]) -> None:
        self.set_scene(items=dict(items))

    def show_item(self, item: Item | None) -> None:
        """One shape alone, on a floor at its lowest point."""
        if item is None or not len(item.shape.vertices):
            self.set_items({})
        else:
            # In steps, so that the grid is not laid again for every frame of a morph.
            self.set_scene(items={"shape": item}, floor=round(item.lowest() * 48) / 48)

    @property
    def camera(self) -> Camera:
        return self.scene.camera

    def set_camera(self, camera: Camera) -> None:
        if camera != self.camera:
            self.set_scene(camera=camera)
            self.camera_changed.emit(camera)

    def reset_camera(self) -> None:
        self.set_camera(self.home)

    def set_caption(self, caption: str) -> None:
        if caption != self._caption:
            self._caption = caption
            self.update()

    def set_message(self, message: str) -> None:
        """Text in the middle of the view, for when there is nothing to show."""
        if message != self._message:
            self._message = message
            self.update()

    def set_axes(self, frame: np.ndarray) -> None:
        """Shows the axes of the frame to which this matrix takes the scene."""
        if self._axes is None or (frame != self._axes).any():
            self._axes = frame
            self.update()

    def set_overlay(self, name: str, figures: Sequence[Figure]) -> None:
        """Replaces the figures of this name. They lie over every shape, and follow the camera."""
        self._overlays[name] = tuple(figures)
        self._glass.update()

    def update_overlays(self) -> None:
        """For a figure that has changed in place, as a tool that paints itself does."""
        self._glass.update()

    def cancel_drag(self) -> bool:
        """Says whether the tool had one."""
        return self._hand.cancel()

    @property
    def tool(self) -> Tool | None:
        return self._hand.tool

    def set_tool(self, tool: Tool | None) -> None:
        self._hand.take(tool)
        self.setMouseTracking(tool is not None)

    def projection(self) -> Projection:
        return Projection(self.scene, self.width(), self.height())

    def pick(self, position: QPointF) -> Hit | None:
        return pick(self.scene, self.projection(), position.x(), position.y())

    def screenshot(self) -> QImage:
        """The scene, without text or overlays. It is null until the view has drawn."""
        return self._canvas.grabFramebuffer() if self._canvas else QImage()

    @property
    def is_settled(self) -> bool:
        """Whether the screen shows the scene in its final quality."""
        if self._renderer.failure or not self.isVisible():
            return True
        behind = self._canvas is None or self._canvas.is_behind
        return not (behind or self._is_moving or self._renderer.busy)

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        if self._canvas is None:
            self._renderer.canvas_for(self, self._take_canvas)
            return
        self._is_moving = True
        self._refine.start()
        self._canvas.show_scene(self.scene, palette_of(theme.colours), moving=True)

    def _come_to_rest(self) -> None:
        if self._canvas:
            self._is_moving = False
            self._canvas.show_scene(self.scene, palette_of(theme.colours), moving=False)

    def _take_canvas(self, canvas: "Canvas") -> None:
        self._canvas = canvas
        canvas.drawn.connect(self._show_frame)
        self._lay_out()
        for layer in (self._glass, canvas):  # under any widgets that the view has been given
            layer.lower()
            layer.show()

    def _show_frame(self, scene: Scene) -> None:
        if self._is_moving:  # counted from the end of a frame, which may have taken longer
            self._refine.start()
        self.frame_shown.emit(scene)

    def _lay_out(self) -> None:
        self._redraw()
        for layer in (self._canvas, self._glass):
            if layer is not None:
                layer.setGeometry(self.rect())

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._refine.stop()
        self._hand.cancel()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._canvas is None:
            gradient = QLinearGradient(0, 0, 0, self.height())
            gradient.setColorAt(0, QColor(theme.colours.stage_top))
            gradient.setColorAt(1, QColor(theme.colours.stage_bottom))
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), gradient)
                self._paint_over(painter)

    def _paint_over(self, painter: QPainter) -> None:
        colours, area, view = theme.colours, QRectF(self.rect()), self.projection()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._canvas:
            overlay.paint_labels(painter, self.scene, view, colours)
            for figure in (each for figures in self._overlays.values() for each in figures):
                painter.setOpacity(figure.opacity)
                figure.paint(painter, view, colours)
            painter.setOpacity(1)
        overlay.round_corners(painter, area, colours)
        message = self._renderer.failure or self._message
        overlay.paint_text(painter, area, self._caption, message, colours)
        if self._canvas and self._axes is not None:
            corner = area.bottomLeft() + QPointF(46, -46)
            overlay.paint_axes(painter, corner, self.camera, self._axes)

    def _pointer(self, event: QMouseEvent) -> Pointer:
        return Pointer(event.position(), event.modifiers(), self.scene, self.projection())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()
        self._hand.press(self._pointer(event), event.button())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._dragged_to = event.position() - self._dragged_to, event.position()
        if self._hand.move(self._pointer(event), event.buttons()):
            return
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.buttons() == Qt.MouseButton.LeftButton and not shifted:
            self.set_camera(self.camera.orbited(-0.4 * step.x(), 0.4 * step.y()))
        elif event.buttons():
            x, y = self.camera.pan
            pan = x + step.x() / self.height(), y - step.y() / self.height()
            self.set_camera(replace(self.camera, pan=pan))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_still = (event.position() - self._pressed_at).manhattanLength() < 4
        is_click = is_still and event.button() == Qt.MouseButton.LeftButton
        if not self._hand.release(self._pointer(event), event.button()) and is_click:
            self.clicked.emit(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._hand.press(self._pointer(event), event.button()):
            self.reset_camera()

    def leaveEvent(self, event: QEvent) -> None:
        self._hand.leave()

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = self.camera.zoom * 1.0012 ** event.angleDelta().y()
        self.set_camera(replace(self.camera, zoom=min(max(zoom, 0.4), 4.0)))


def link_cameras(*views: View3D) -> None:
    for view in views:
        for other in views:
            if other is not view:
                view.camera_changed.connect(other.set_camera)
