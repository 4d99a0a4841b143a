"""One picture: the painted floor and shadows, with VTK's shapes laid over them."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPainter

from qae_studio.gui.theme import Colours
from qae_studio.gui.view3d import backdrop
from qae_studio.gui.view3d.rasteriser import Rasteriser
from qae_studio.gui.view3d.request import Request
from qae_studio.render.scene import Projection, Scene

_MOST_PIXELS_TO_DOUBLE = 2_200_000


def compose(rasteriser: Rasteriser, view: Hashable, request: Request, rough: bool) -> QImage:
    scene, colours, scale = request.scene, request.colours, request.scale
    width, height = (max(1, round(side * scale)) for side in (request.width, request.height))
    samples = 1 if rough or width * height > _MOST_PIXELS_TO_DOUBLE else 2
    region = rasteriser.start(view, scene, width * samples, height * samples, colours.clay)

    if request.backdrop:
        image = _ground(colours, width, height, scale, **scene.setting()).copy()
    else:
        image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        image.setDevicePixelRatio(scale)
    projection = Projection(scene, width / scale, height / scale)
    with _painter(image) as painter:
        painter.setOpacity(colours.shadow)
        for item in scene.items.values():
            if item.shadow and scene.floor is not None:
                backdrop.paint_shadow(painter, item, scene.floor, projection)
        painter.setOpacity(1)
        if region:
            pixels = rasteriser.finish()
            layer = QImage(pixels.data, *region[2:], QImage.Format.Format_RGBA8888_Premultiplied)
            # Halving with bilinear weights averages each block of four samples.
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, samples > 1)
            painter.drawImage(QRectF(*(side / samples / scale for side in region)), layer)
        backdrop.paint_labels(painter, scene, projection, colours)
    return image


@lru_cache(maxsize=6)
def _ground(colours: Colours, width: int, height: int, scale: float, **setting: Any) -> QImage:
    """All that lies behind the shapes, which stays the same while they move or morph."""
    scene = Scene(**setting)
    image = backdrop.background(colours, width, height).copy()
    image.setDevicePixelRatio(scale)
    projection = Projection(scene, width / scale, height / scale)
    with _painter(image) as painter:
        if scene.floor is not None:
            backdrop.paint_floor(painter, scene, projection, colours)
        if scene.ring:
            backdrop.paint_ring(painter, scene, projection, colours)
        if scene.front_arrow:
            backdrop.paint_front_arrow(painter, scene, projection, colours)
    return image


def _painter(image: QImage) -> QPainter:
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setFont(QGuiApplication.font())
    return painter
