"""The two large 3D views, and what the mouse does in them: place, drag and paint."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QWidget

from qae_studio.files.landmarks_project import Mark
from qae_studio.gui.match.marks import Kind, mark_label
from qae_studio.gui.match.pins import Pins, pins_of, scene_of
from qae_studio.gui.match.side_lists import PointList, RegionList
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.overlay import Line
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.gui.view3d.tools import Pointer, Tool
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.widgets import ElidedLabel, column, holder, label, row
from qae_studio.render.picking import Hit
from qae_studio.session import surface_edits
from qae_studio.session.surface_matching import PROBE, SurfaceMatching

_GRIP = 11  # how near to a mark a press must be, in pixels
_DABS = 3  # in a brush's radius
_RING = np.exp(2j * np.pi * np.linspace(0, 1, 41))


class SurfacePane(QWidget):
    def __init__(
        self, renderer: Renderer, matching: SurfaceMatching, kind: Kind, title: str, *tools: QWidget
    ) -> None:
        super().__init__()
        self.matching = matching
        self.path: Path | None = None
        self.pins: Pins | None = None
        self.view = View3D(renderer)
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.name = ElidedLabel(role="muted")
        heading = row(mark_label(kind), label(title, "heading"), 2, self.name, *tools, spacing=3)
        heading.setStretchFactor(self.name, 1)
        bar = holder(heading)
        bar.setFixedHeight(32)
        self.setLayout(column(bar, self.view, spacing=2))

    def display(self, path: Path | None, selected: str | None, with_points: bool) -> None:
        self.path, self.pins = path, None
        if path:
            scene = scene_of(self.matching, path, self.view.camera)
            self.view.set_scene(items=scene.items, radius=scene.radius, floor=scene.floor)
            self.pins = pins_of(self.matching, path, scene, selected) if with_points else None
        else:
            self.view.set_items({})
        self.view.set_overlay("points", [self.pins] if self.pins else [])

    def mark(self, hit: Hit | None) -> Mark | None:
        figure = self.matching.figures.get(self.path) if self.path else None
        return figure.mark(hit.local) if hit and figure else None


class PointTool(Tool):
    """Drags a point over the surface. On the source, the place under the mouse is matched too."""

    def __init__(self, pane: SurfacePane, points: PointList) -> None:
        self._pane, self._matching, self._points = pane, pane.matching, points
        self._held = ""
        self._pressed_at = self._grip = QPointF()

    def hover(self, pointer: Pointer | None) -> None:
        pane, shapes = self._pane, Qt.CursorShape
        is_on_point = bool(pointer and self._point_at(pointer))
        mark = None
        if pane.path == self._matching.source:
            mark = pane.mark(pointer.hit) if pointer and not is_on_point else None
            self._matching.probe(mark)
        usual = shapes.CrossCursor if mark else shapes.ArrowCursor
        pane.view.setCursor(shapes.SizeAllCursor if is_on_point else usual)

    def press(self, pointer: Pointer) -> bool:
        self._matching.probe(None)
        if found := self._point_at(pointer):
            self._held, self._pressed_at = found[0], pointer.position
            self._grip = found[1] - pointer.position
            self._points.select(self._held)
        return bool(found)

    def drag(self, pointer: Pointer) -> None:
        pane, matching = self._pane, self._matching
        has_moved = (pointer.position - self._pressed_at).manhattanLength() > 2
        mark = pane.mark(pane.view.pick(pointer.position + self._grip) or pointer.hit)
        if pane.path and mark and (has_moved or matching.is_drafting):
            matching.show_draft(surface_edits.moved(matching, self._held, pane.path, mark))

    def release(self, pointer: Pointer) -> None:
        on_source = self._pane.path == self._matching.source
        surface_edits.keep_draft(self._matching, "Move a point" if on_source else "Correct a match")

    def cancel(self) -> None:
        self._matching.show_draft(None)

    def _point_at(self, pointer: Pointer) -> tuple[str, QPointF] | None:
        """A hidden one is taken only by its very middle, so that a point can go in front of it."""
        if not (pins := self._pane.pins):
            return None
        gaps = pointer.distances(pins.position) + pins.hidden * _GRIP / 2
        gaps[[name == PROBE for name in pins.spots]] = np.inf
        if gaps.min() > _GRIP:
            return None
        index = int(gaps.argmin())
        return list(pins.spots)[index], QPointF(*pointer.view.pixels(pins.position[index]))


class Brush(Tool):
    """Paints the selected region. With Ctrl it erases."""

    def __init__(self, pane: SurfacePane, regions: RegionList) -> None:
        self._pane, self._matching, self._regions = pane, pane.matching, regions
        self._region: str | None = None
        self._centres: list[Mark] = []
        self._last = QPointF()

    def hover(self, pointer: Pointer | None) -> None:
        rings = []
        if pointer and (hit := pointer.hit):
            across = np.linalg.svd(hit.normal[None])[2][1:]
            ring = self._regions.radius * np.column_stack([_RING.real, _RING.imag]) @ across
            rings = [Line(hit.point + ring, theme.colours.text, 1.5, fill=0.18)]
        self._pane.view.set_overlay("brush", rings)

    def press(self, pointer: Pointer) -> bool:
        if not self._pane.mark(pointer.hit):
            return False
        erases = self._regions.erasing or pointer.modifiers & Qt.KeyboardModifier.ControlModifier
        self._region = None if erases else self._regions.to_paint()
        self._centres, self._last = [], pointer.position
        self._dab([pointer.position])
        return True

    def drag(self, pointer: Pointer) -> None:
        self.hover(pointer)
        step = self._regions.radius / _DABS * pointer.view.focal / pointer.view.distance
        start, way = self._last, pointer.position - self._last
        if count := int(np.hypot(way.x(), way.y()) / step):
            self._last = pointer.position
            self._dab([start + way * (n + 1) / count for n in range(count)])

    def release(self, pointer: Pointer) -> None:
        surface_edits.keep_draft(self._matching, "Erase" if self._region is None else "Paint")
        self._regions.select(self._regions.selected if self._region is None else self._region)

    def cancel(self) -> None:
        self._matching.show_draft(None)

    def _dab(self, positions: list[QPointF]) -> None:
        pane, matching = self._pane, self._matching
        self._centres += filter(None, (pane.mark(pane.view.pick(at)) for at in positions))
        if pane.path and self._centres and (figure := matching.figures.get(pane.path)):
            saved, radius = matching.session.document.landmarks, self._regions.radius * figure.size
            matching.show_draft(
                surface_edits.painted(saved, self._region, pane.path, radius, self._centres)
            )
