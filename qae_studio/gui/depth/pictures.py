"""Depth maps as Qt pictures."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QImage, QLinearGradient, QPainter, QPixmap

from qae_studio.geometry.planar import turn_of
from qae_studio.gui.theme import theme
from qae_studio.gui.thumbnails import SIZE, Thumbnails
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.render.depth_picture import depth_picture
from qae_studio.session.depth_maps import DepthResult
from qae_studio.session.session import Session


def depth_image(depth: np.ndarray, side: int, series: int | None = None) -> QImage:
    """In one of the theme's series of colours; None is clay."""
    colour = QColor(theme.colours.clay if series is None else theme.colours.series[series])
    pixels = depth_picture(depth, max(side, 1), (colour.redF(), colour.greenF(), colour.blueF()))
    image = QImage(pixels.data, len(pixels), len(pixels), QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def paint_turned(painter: QPainter, square: QRectF, image: QImage, degrees: float = 0.0) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.translate(square.center())
    painter.rotate(-degrees)
    painter.drawImage(square.translated(-square.center()), image)
    painter.restore()


def paint_stage(painter: QPainter, area: QRectF) -> None:
    shade = QLinearGradient(area.topLeft(), area.bottomLeft())
    shade.setColorAt(0, QColor(theme.colours.panel))
    shade.setColorAt(1, QColor(theme.colours.stage_top))
    painter.fillRect(area, QColor(theme.colours.window))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(shade)
    painter.drawRoundedRect(area, 10, 10)


class DepthThumbnails(Thumbnails):
    """These take no time to draw, so each is there when it is asked for."""

    def __init__(self, session: Session, renderer: Renderer) -> None:
        super().__init__(session, renderer)
        self._drawn = lru_cache(maxsize=600)(_thumbnail)

    def get(self, path: Path, rotation: np.ndarray | None = None) -> QPixmap | None:
        depth = self._session.depth
        if path not in depth.results:
            return None
        degrees = depth.degrees(path) if rotation is None else turn_of(rotation)
        return self._drawn(depth.results[path], degrees, theme.colours.name)


def _thumbnail(result: DepthResult, degrees: float, theme_name: str) -> QPixmap:
    side = round(SIZE * max(screen.devicePixelRatio() for screen in QGuiApplication.screens()))
    picture = QPixmap(side, side)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        square = QRectF(picture.rect()).adjusted(*np.array([1, 1, -1, -1]) * 0.06 * side)
        paint_turned(painter, square, depth_image(result.depth, side), degrees)
    return picture
