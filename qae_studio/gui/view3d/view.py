"""The 3D view widget. It draws only when something changes, and costs nothing while idle."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHideEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from qae_studio.gui.theme import theme
from qae_studio.gui.view3d import backdrop
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.gui.view3d.request import Request
from qae_studio.render.scene import Camera, Item, Projection, Scene

_REFINE_MS = 160
_CORNER = 10


class View3D(QWidget):
    """Drag to orbit, drag with Shift or another button to pan, scroll to zoom."""

    camera_changed = Signal(object)
    clicked = Signal(QPointF)
    frame_shown = Signal(object)  # the Scene that has just reached the screen

    def __init__(self, renderer: Renderer, caption: str = "", *, axes: bool = False) -> None:
        super().__init__()
        self.scene = Scene()
        self.home = Camera()
        self._renderer = renderer
        self._caption = caption
        self._message = ""
        self._axes: np.ndarray | None = np.eye(3) if axes else None
        self._image = QImage()
        self._pressed_at = self._dragged_to = QPointF()
        self._refine = QTimer(self, singleShot=True, interval=_REFINE_MS)
        self._refine.timeout.connect(partial(self._request, draft=False))
        self.setMinimumSize(80, 80)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.changed.connect(self._redraw)
        renderer.failed.connect(lambda _: self.update())

    def set_scene(self, **changes: Any) -> bool:
        """Changes these fields of the Scene, and says whether that makes a new frame."""
        scene = replace(self.scene, **changes)
        if scene.same_as(self.scene):
            return False
        self.scene = scene
        self._redraw()
        return True

    def set_items(self, items: Mapping[str, Item]) -> None:
        self.set_scene(items=dict(items))

    def show_item(self, item: Item | None) -> None:
        """One shape alone, on a floor at its lowest point."""
        if item is None or not len(item.shape.vertices):
            self.set_items({})
            return
        up = item.placement()[1]
        floor = float((item.shape.vertices @ up[:3]).min() + up[3])
        # In steps, so that the floor is not painted again for every frame of a morph.
        self.set_scene(items={"shape": item}, floor=round(floor * 48) / 48)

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

    def projection(self) -> Projection:
        return Projection(self.scene, self.width(), self.height())

    def screenshot(self) -> QImage:
        """The newest frame, without the caption and the axes."""
        return self._image

    @property
    def is_settled(self) -> bool:
        """Whether the screen shows the scene in its final quality."""
        return not (self._refine.isActive() or self._renderer.busy)

    def _redraw(self) -> None:
        if self.isVisible():
            self._request(draft=True)
            if self._renderer.is_software:
                self._refine.start()

    def _request(self, draft: bool) -> None:
        size, scale = self.size(), self.devicePixelRatioF()
        request = Request(self.scene, *size.toTuple(), theme.colours, scale, draft=draft)
        self._renderer.frame(id(self), request, partial(self._show_frame, self.scene))

    def _show_frame(self, scene: Scene, image: QImage) -> None:
        self._image = image
        self.update()
        self.frame_shown.emit(scene)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._refine.stop()
        self._renderer.forget(id(self))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area = theme.colours, QRectF(self.rect())
        with QPainter(self) as painter:
            if self._image.isNull():
                painter.fillRect(area, QColor(colours.stage_bottom))
            else:
                painter.drawImage(area, self._image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for x, y in product((0, 1), repeat=2):
                corner = QPointF(x * area.width(), y * area.height())
                painter.fillPath(
                    _notch(1 - 2 * x, 1 - 2 * y).translated(corner), QColor(colours.window)
                )
            painter.setPen(QColor(colours.muted))
            inside = area.adjusted(14, 11, -14, -11)
            caption = self.fontMetrics().elidedText(
                self._caption, Qt.TextElideMode.ElideRight, int(inside.width())
            )
            painter.drawText(inside, Qt.AlignmentFlag.AlignTop, caption)
            centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(inside, centred, self._renderer.failure or self._message)
            if self._axes is not None and not self._renderer.failure:
                corner = area.bottomLeft() + QPointF(46, -46)
                backdrop.paint_axes(painter, corner, self.camera, self._axes)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._dragged_to = event.position() - self._dragged_to, event.position()
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.buttons() == Qt.MouseButton.LeftButton and not shifted:
            self.set_camera(self.camera.orbited(-0.4 * step.x(), 0.4 * step.y()))
        elif event.buttons():
            x, y = self.camera.pan
            pan = x + step.x() / self.height(), y - step.y() / self.height()
            self.set_camera(replace(self.camera, pan=pan))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (event.position() - self._pressed_at).manhattanLength() < 4:
            self.clicked.emit(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_camera()

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = self.camera.zoom * 1.0012 ** event.angleDelta().y()
        self.set_camera(replace(self.camera, zoom=min(max(zoom, 0.4), 4.0)))


@cache
def _notch(right: int, down: int) -> QPainterPath:
    """What rounding takes off a corner at the origin."""
    path = QPainterPath(QPointF(0, 0))
    path.lineTo(right * _CORNER, 0)
    path.cubicTo(0.45 * right * _CORNER, 0, 0, 0.45 * down * _CORNER, 0, down * _CORNER)
    return path


def link_cameras(*views: View3D) -> None:
    for view in views:
        for other in views:
            if other is not view:
                view.camera_changed.connect(other.set_camera)
