"""What is painted behind and over the shapes: the floor, shadows, the front arrow and labels."""

from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QLinearGradient,
    QPainter,
    QPen,
    QPolygonF,
    QTransform,
)

from qae_studio.geometry.shape import Shape
from qae_studio.gui.theme import Colours
from qae_studio.render.scene import Camera, Item, Projection, Scene
from qae_studio.session.preview import surface_points

AXIS_COLOURS = ("#ef6461", "#5cc27a", "#5b9cf5")
_SHADOW_CELLS = 32
_SQUARE = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
_BLUR = np.exp(-((np.arange(_SHADOW_CELLS)[:, None] - np.arange(_SHADOW_CELLS)) ** 2) / 6) / 4.34
_SHADOW_POINTS = 1200
_points_of: WeakKeyDictionary[Shape, np.ndarray] = WeakKeyDictionary()


@lru_cache(maxsize=8)
def background(colours: Colours, width: int, height: int) -> QImage:
    image = QImage(width, height, QImage.Format.Format_RGB32)
    gradient = QLinearGradient(0, 0, 0, height)
    gradient.setColorAt(0, QColor(colours.stage_top))
    gradient.setColorAt(1, QColor(colours.stage_bottom))
    with QPainter(image) as painter:
        painter.fillRect(image.rect(), gradient)
    return image


def paint_floor(painter: QPainter, scene: Scene, view: Projection, colours: Colours) -> None:
    """A grid that fades with the distance from the middle."""
    reach = scene.floor_reach or 1.3 * scene.radius
    step = 0.25 * 2.0 ** np.floor(np.log2(reach) - 0.3)
    count = int(reach / step)
    across, along = np.meshgrid(
        np.arange(-count, count + 1) * step, np.linspace(-reach, reach, 25), indexing="ij"
    )
    level = np.zeros_like(across)
    lines = np.concatenate([np.dstack([across, level, along]), np.dstack([along, level, across])])
    segments = np.stack([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 2, 3)
    strength = np.ceil(8 * (1 - np.linalg.norm(segments.mean(axis=1), axis=1) / reach))
    segments = segments + np.array([scene.centre[0], scene.floor, scene.centre[2]])
    strength[view.depths(segments).min(axis=1) < 0.05 * view.distance] = 0
    for shade in range(1, 9):
        colour = QColor(colours.text)
        colour.setAlphaF(0.021 * shade)
        painter.setPen(QPen(colour, 1, c=Qt.PenCapStyle.FlatCap))
        ends = view.pixels(segments[strength == shade]).reshape(-1, 4)
        painter.drawLines([QLineF(*line) for line in ends.tolist()])


def paint_shadow(painter: QPainter, item: Item, floor: float, view: Projection) -> None:
    """A soft shadow straight below the shape, darkest where the shape is nearest to the floor."""
    if not len(item.shape.vertices) or view.eye[1] <= floor:
        return
    placement = item.placement()
    points = placement[:3, :3] @ _shadow_points(item) + placement[:3, 3:]
    low, high = points.min(axis=1), points.max(axis=1)
    size = max((high - low).max(), 1e-9)
    corners = (low + high) / 2 + 0.72 * size * _SQUARE
    corners[:, 1] = floor
    if view.depths(corners).min() < 0.05 * view.distance:
        return
    x, z = ((points[::2] - corners[0, ::2, None]) * (_SHADOW_CELLS / 1.44 / size)).astype(int)
    darkness = np.zeros(_SHADOW_CELLS**2)
    nearness = np.exp(np.minimum(floor - points[1], 0) * (1.6 / size))
    np.maximum.at(darkness, z * _SHADOW_CELLS + x, nearness)
    soft = _BLUR @ darkness.reshape(_SHADOW_CELLS, -1) @ _BLUR
    black = (140 * np.tanh(1.6 * soft)).astype(np.uint32) << 24
    image = QImage(black.data, len(black), len(black), QImage.Format.Format_ARGB32_Premultiplied)
    onto_floor = QTransform()
    if QTransform.squareToQuad(_polygon(view.pixels(corners)), onto_floor):
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setTransform(onto_floor, combine=True)
        painter.drawImage(QRectF(0, 0, 1, 1), image)
        painter.restore()


def _shadow_points(item: Item) -> np.ndarray:
    """(3, N), spread over the shape. A smooth surface's own vertices are spread well enough."""
    shape = item.shape
    if item.smooth:
        return shape.vertices[:: len(shape.vertices) // _SHADOW_POINTS + 1].T
    if shape not in _points_of:
        _points_of[shape] = surface_points(shape, _SHADOW_POINTS).T.astype(float, order="C")
    return _points_of[shape]


def paint_ring(painter: QPainter, scene: Scene, view: Projection, colours: Colours) -> None:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = 0.7 * np.column_stack([np.cos(angles), np.sin(angles)]) + scene.ring
    points = np.insert(circle, 1, scene.floor or 0.0, axis=1)
    if view.depths(points).min() > 0.05 * view.distance:
        colour = QColor(colours.accent)
        painter.setPen(QPen(colour, 1.5))
        colour.setAlphaF(0.15)
        painter.setBrush(colour)
        painter.drawPolygon(_polygon(view.pixels(points)))


def paint_front_arrow(painter: QPainter, scene: Scene, view: Projection, colours: Colours) -> None:
    outline = [(-1, 0), (1, 0), (1, 5), (3, 5), (0, 9), (-3, 5), (-1, 5), (0, 12.5)]
    flat = np.array(outline) * 0.02 * scene.radius**0.55 + scene.front_arrow
    points = np.insert(flat, 1, scene.floor or 0.0, axis=1)
    if view.depths(points).min() < 0.05 * view.distance:
        return
    *arrow, caption = view.pixels(points)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.accent))
    painter.drawPolygon(_polygon(np.array(arrow)))
    painter.setPen(QColor(colours.accent))
    _centred_text(painter, caption + np.array([0, 6]), "Front")


def paint_labels(painter: QPainter, scene: Scene, view: Projection, colours: Colours) -> None:
    painter.setPen(QColor(colours.muted))
    for label in scene.labels:
        if view.depths(np.array(label.position)) > 0:
            _centred_text(painter, view.pixels(np.array(label.position)), label.text)


def paint_axes(painter: QPainter, at: QPointF, camera: Camera, frame: np.ndarray) -> None:
    """The X, Y and Z of the frame to which `frame` takes the scene."""
    seen = frame @ camera.rotation.T
    font = painter.font()
    font.setPixelSize(10)
    font.setBold(True)
    painter.setFont(font)
    for axis in np.argsort(seen[:, 2]):
        tip = at + QPointF(seen[axis, 0], -seen[axis, 1]) * 27
        painter.setPen(QPen(QColor(AXIS_COLOURS[axis]), 2))
        painter.drawLine(at, tip)
        painter.setBrush(QColor(AXIS_COLOURS[axis]))
        painter.drawEllipse(tip, 7, 7)
        painter.setPen(QColor("#10131a"))
        _centred_text(painter, np.array([tip.x(), tip.y()]), "XYZ"[axis])


def _centred_text(painter: QPainter, at: np.ndarray, text: str) -> None:
    painter.drawText(QRectF(at[0] - 150, at[1] - 20, 300, 40), Qt.AlignmentFlag.AlignCenter, text)


def _polygon(pixels: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in pixels.tolist()])
