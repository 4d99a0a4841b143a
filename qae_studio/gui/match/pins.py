"""Points on a mesh as they are drawn over a view: with their names, and faint where hidden."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from qae_studio.geometry.shape import Shape
from qae_studio.geometry.zbuffer import ZBuffer
from qae_studio.gui.match.marks import Kind, draw_mark, draw_name
from qae_studio.gui.theme import Colours
from qae_studio.gui.view3d.overlay import Marker
from qae_studio.render.scene import Camera, Item, Projection, Scene
from qae_studio.session.surface_matching import PROBE, SurfaceMatching
from qae_studio.workflows.match.spots import Spot

SHAPE = "shape"  # the name of a scene's only item
TONES = {"": "muted", "poor": "warning", "missing": "danger"}  # by flag

_SIDE = 192  # of the depth map that tells what is hidden
_BEHIND = 0.03  # of the shape's size
_FAINT = 0.45
_MOST_LABELS = 12


def scene_of(matching: SurfaceMatching, path: Path, camera: Camera) -> Scene:
    """In its own look, until its colours have come."""
    if not matching.session.holds(path):
        return Scene(camera=camera)
    loaded = matching.session.shapes[path]
    matrix = loaded.fitted(matching.rotation(path))
    shape, colours = matching.coats.get(path, (loaded.preview, None))
    outline = loaded.placed(matrix)
    radius = 1.08 * float(np.linalg.norm(outline, axis=1).max())
    item = Item(shape, matrix, colours=colours)
    return Scene({SHAPE: item}, camera, radius=radius, floor=float(outline[:, 1].min()))


def kind_of(spot: Spot, on_source: bool) -> Kind:
    if spot.flag:
        return "missing" if spot.missing else "poor"
    return "source" if on_source else "corrected" if spot.by_hand else "match"


def verdict(spot: Spot) -> str:
    return (
        "set by hand" if spot.by_hand else "no such part" if spot.missing else f"{spot.quality:.0%}"
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Pins(Marker):
    """All of one shape's, so that their labels can keep clear of each other."""

    spots: Mapping[str, Spot]
    hidden: np.ndarray
    on_source: bool
    selected: str | None
    labelled: bool = True

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        pixels = zip(self.spots, view.pixels(self.position).tolist(), strict=True)
        places = {name: QPointF(*at) for name, at in pixels}
        hidden = dict(zip(self.spots, self.hidden.tolist(), strict=True))
        painter.save()
        for name in sorted(self.spots, key=lambda name: not hidden[name]):
            kind, at, radius = kind_of(self.spots[name], self.on_source), places[name], self.radius
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setOpacity(1)
            if name in (self.selected, PROBE):
                for colour, width in ((QColor(0, 0, 0, 130), 3.4), (QColor("white"), 1.8)):
                    painter.setPen(QPen(colour, width))
                    painter.drawEllipse(at, 2 * radius, 2 * radius)
            if hidden[name]:
                painter.setPen(QPen(QColor("white"), 1.2, Qt.PenStyle.DotLine))
                painter.drawEllipse(at, 1.45 * radius, 1.45 * radius)
                painter.setOpacity(_FAINT)
            draw_mark(painter, kind, at, 0.7 * radius if hidden[name] else radius)
        painter.restore()
        if self.labelled:
            area = QRectF(0, 0, *(2 * view.middle))
            everyone = places if len(places) <= _MOST_LABELS + 1 else {}
            taken = [QRectF(at.x() - 7, at.y() - 7, 14, 14) for at in everyone.values()]
            for name in dict.fromkeys([PROBE, self.selected or PROBE, *everyone]):
                if name in places and area.contains(places[name]):
                    self._label(painter, area, name, places[name], hidden[name], taken)

    def _label(
        self, painter: QPainter, area: QRectF, name: str, at: QPointF, hidden: bool, taken: list
    ) -> None:
        """Names are on the source. A match says how good it is, and more if it is selected."""
        spot, is_selected = self.spots[name], name in (self.selected, PROBE)
        is_judged = not spot.by_hand and (spot.flag or not self.on_source)
        remarks = [verdict(spot)] if is_judged or (is_selected and not self.on_source) else []
        remark = ", ".join(remarks + ["hidden"] * (hidden and is_selected))
        name = name if self.on_source or is_selected else ""
        if name or remark:
            draw_name(
                painter,
                area,
                name,
                at,
                taken,
                remark,
                TONES[spot.flag] if name or spot.flag else "text",
            )


def pins_of(
    matching: SurfaceMatching, path: Path, scene: Scene, selected: str | None, radius: float = 6.5
) -> Pins | None:
    """`scene` is one that `scene_of` gave, perhaps a moment ago."""
    figure, spots = matching.figures.get(path), matching.spots(path)
    if not (figure and spots and scene.items and (loaded := matching.session.shapes.get(path))):
        return None
    matrix = scene.items[SHAPE].placement()
    drawn = (np.array([spot.place for spot in spots.values()]) - figure.centre) / figure.size
    places = drawn @ matrix[:3, :3].T + matrix[:3, 3]
    camera = replace(scene.camera, zoom=1.0, pan=(0.0, 0.0))
    view, depths = _depths(loaded.preview, matrix.tobytes(), camera, scene.radius)
    # A point on an outline or a crease is seen if any pixel round it is no nearer than it is.
    x, y = (view.pixels(places) - 0.5).clip(0, _SIDE - 2).astype(int).T
    farthest = np.max([depths[y + down, x + right] for down in (0, 1) for right in (0, 1)], axis=0)
    hidden = view.depths(places) > farthest + _BEHIND
    on_source = path == matching.source
    return Pins(
        places, "", radius, spots=spots, hidden=hidden, on_source=on_source, selected=selected
    )


@lru_cache(maxsize=64)
def _depths(
    shape: Shape, matrix: bytes, camera: Camera, radius: float
) -> tuple[Projection, np.ndarray]:
    view = Projection(Scene(camera=camera, radius=radius), _SIDE, _SIDE)
    seen = view.seen(shape.vertices, np.frombuffer(matrix).reshape(4, 4))
    points = np.column_stack([view.pixels_of_seen(seen), -seen[:, 2]])
    buffer = ZBuffer(_SIDE, 0, 2 * view.distance)
    if shape.is_mesh:
        buffer.draw_triangles(points, shape.faces)
    else:
        buffer.draw_points(points, 2)
    return view, buffer.depth.astype(np.float32)
