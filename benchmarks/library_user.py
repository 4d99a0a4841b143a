"""A scripted user, who knows which way is up and has only the window's keys and mouse to say so."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider

from benchmarks import mouse
from qae_studio.gui.align.handling import ToolName
from qae_studio.gui.main_window import MainWindow
from qae_studio.gui.waiting import settle
from qae_studio.session import hand_posing, review

LEVEL_DEGREES = 3.0
_LEVEL = np.cos(np.radians(LEVEL_DEGREES))
_HEADER, _ENOUGH = 28, 40  # pixels: what a folder's header hides, and what shows enough of a tile
_MOST_ROUNDS = 3


class User:
    """Goes down the gallery, and mends each wrong shape by the first means that it can see to work.

    It never tries a tool in secret: a means that fails has been paid for.
    """

    def __init__(
        self,
        window: MainWindow,
        ups: Mapping[Path, np.ndarray],
        stands: Callable[[Path, np.ndarray], bool],
    ) -> None:
        """`ups` are in the files' own axes, and `stands` judges a pose."""
        self.actions = Counter[str]()
        self._window, self._session, self._ups, self._stands = window, window.session, ups, stands
        self._view, self._tiles = window.align.stage.showroom, window.align.gallery.shapes
        self._handling = window.align.commands.hand.handling

    def wrong(self) -> list[Path]:
        return [path for path in self._window.align.gallery.listed if not self._is_right(path)]

    def finish(self) -> None:
        bar, tried = self._tiles.verticalScrollBar(), Counter[Path]()
        while True:
            waiting = [path for path in self.wrong() if tried[path] < _MOST_ROUNDS]
            if path := next(filter(self._place_of, waiting), None):
                tried[path] += 1
                self._mend(path)
            elif bar.value() < bar.maximum():
                bar.triggerAction(QAbstractSlider.SliderAction.SliderPageStepAdd)
                self._count("scroll a screenful")
            elif waiting:
                bar.triggerAction(QAbstractSlider.SliderAction.SliderToMinimum)
                self._count("scroll a screenful")
            else:
                return

    def _is_right(self, path: Path) -> bool:
        return self._stands(path, self._session.rotation(path))

    def _place_of(self, path: Path) -> QPoint | None:
        tiles = self._tiles
        rect = tiles.visualRect(tiles.tiles.index(tiles.tiles.keys.index(path)))
        rect &= tiles.viewport().rect().adjusted(0, _HEADER, 0, 0)
        return rect.center() if rect.height() >= _ENOUGH else None

    def _mend(self, path: Path) -> None:
        if self._session.selected != path:
            place = self._place_of(path) or QPoint()
            QTest.mouseClick(self._tiles.viewport(), Qt.MouseButton.LeftButton, pos=place)
            self._count("select a tile")
        for means in (self._candidate, self._quarter_turns, self._side, self._face, self._rings):
            if not self._is_right(path):
                means(path)
        session = self._session
        turn = session.rotation(path) @ session.as_it_was(path).T
        others = set(self.wrong()).intersection(hand_posing.in_folder_of(session, path))
        if sum(self._stands(other, turn @ session.as_it_was(other)) for other in others) > 1:
            self._key("P", "turn the folder alike")

    def _candidate(self, path: Path) -> None:
        tiles = self._window.align.shape_panel.candidates
        for rank, each in zip(tiles.tiles.keys, review.choices(self._session, path), strict=False):
            if self._stands(path, each.rotation):
                place = tiles.visualRect(tiles.tiles.index(rank)).center()
                QTest.mouseClick(tiles.viewport(), Qt.MouseButton.LeftButton, pos=place)
                self._count("click one of the best poses")
                return

    def _quarter_turns(self, path: Path) -> None:
        frame, pose = self._session.frame(path).matrix, self._session.rotation(path)
        for count, way, axis in product((1, 2), (1, -1), range(3)):
            step = np.linalg.matrix_power(review.quarter_turn(axis, way), count)
            if self._stands(path, frame.T @ step @ frame @ pose):
                for _ in range(count):
                    self._key("Shift+" * (way < 0) + "XYZ"[axis], "a quarter turn")
                return

    def _side(self, path: Path) -> None:
        self._take("stand", "U")
        faces = self._handling.faces
        if side := next((s for s in faces.sides if -s.normal @ self._ups[path] > _LEVEL), None):
            mouse.click_at(self._view, faces.placed(side.middle))
            self._count("click a lit side")

    def _face(self, path: Path) -> None:
        """A real one that should be level, if the shape has any. It may take a look from below."""
        view, shape = self._view, self._session.shapes[path].preview
        a, b, c = shape.vertices[shape.faces.T]
        normals, down = np.cross(b - a, c - a), self._session.rotation(path) @ -self._ups[path]
        areas = np.linalg.norm(normals, axis=1)
        if areas[np.abs(normals @ self._ups[path]) > _LEVEL * areas].sum() < 0.02 * areas.sum():
            return
        if down @ view.camera.rotation[2] < 0.4:
            azimuth, elevation = np.degrees([np.arctan2(down[0], down[2]), np.arcsin(down[1])])
            across = (view.camera.azimuth - azimuth + 180) % 360 - 180
            step = QPointF(across, elevation - view.camera.elevation) / 0.4
            start = view.rect().center() - (step / 2).toPoint()
            mouse.drag(view, [start, start + step.toPoint()])
            self._count("orbit")
        pixels = product(range(100, view.width(), 12), range(60, view.height(), 12))
        hits = [hit for x, y in pixels if (hit := view.pick(QPointF(x, y)))]
        if level := [hit.point for hit in hits if hit.normal @ down > _LEVEL]:
            mouse.click_at(view, level[len(level) // 2], mouse.Keys.ShiftModifier)
            self._count("click a real face")

    def _rings(self, path: Path) -> None:
        """Freely about the scene's X and then its Z, by eye."""
        self._take("turn", "G")
        if self._view.camera != self._view.home:
            self._key("C", "reset the camera")
        gizmo = self._handling.gizmo
        for axis in (0, 2):
            x, y, z = self._session.rotation(path) @ self._ups[path]
            angle = np.arctan2(x, y) if axis else -np.arctan2(z, y)
            if abs(np.degrees(angle)) > LEVEL_DEGREES / 2:
                ring = int(np.abs(gizmo.axes[:, axis]).argmax())
                start = self._free_stretch(ring)
                arc = start + np.linspace(0, angle * gizmo.axes[ring, axis], 5)
                mouse.drag(self._view, gizmo.on_ring(ring, arc), mouse.Keys.ShiftModifier)
                self._count("drag a ring")

    def _free_stretch(self, ring: int) -> float:
        """Where on screen it is farthest from the other two."""
        angles, gizmo = np.linspace(0, 2 * np.pi, 180), self._handling.gizmo
        rings = [self._view.projection().pixels(gizmo.on_ring(each, angles)) for each in range(3)]
        own, others = rings.pop(ring), np.vstack(rings)
        return angles[np.linalg.norm(own[:, None] - others, axis=2).min(axis=1).argmax()]

    def _take(self, tool: ToolName, key: str) -> None:
        if self._handling.name != tool:
            self._key(key, "take a tool")

    def _key(self, key: str, kind: str) -> None:
        QTest.keySequence(self._window.windowHandle(), QKeySequence(key))
        self._count(kind)

    def _count(self, kind: str) -> None:
        self.actions[kind] += 1
        settle(self._window)
