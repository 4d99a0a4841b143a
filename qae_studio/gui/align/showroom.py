"""The large view: all shapes in rows, one shape alone, or each category's shapes overlaid."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent, QShowEvent

from qae_studio.geometry.frames import Frame
from qae_studio.geometry.shape import Shape
from qae_studio.gui.align import lineup, overlay
from qae_studio.gui.align.motion import Motion
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.widgets import counted
from qae_studio.gui.workspace import REFRESH_MS, Studio, refresher
from qae_studio.render.scene import Camera, Item, Label, Scene
from qae_studio.session.derived import Derived, in_workers
from qae_studio.session.loaded import read_whole

PAGE = 24  # shapes on the floor at once
_KEPT_IN_FULL = 3
_ALONE = {"centre": (0.0, 0.4, 0.0), "radius": 0.84, "flatness": 1.0, "floor": 0.0}


class Showroom(View3D):
    opened = Signal()  # a shape was double-clicked
    paged = Signal(bool)  # whether there are more shapes than the floor shows

    def __init__(self, studio: Studio, listed: Callable[[], list[Path]]) -> None:
        super().__init__(studio.renderer, axes=True)
        self.mode = "all"
        self.before = False
        self._session = session = studio.session
        self._listed = listed
        self.motion = Motion()
        self._known: set[Path] = set()
        self._on_stage: list[Path] = []
        self._lined_up: list[Path] = []
        self._in_full: Derived[Path, Shape] = Derived(
            session.jobs, "detail", in_workers(read_whole)
        )
        self._in_full.stored.connect(lambda _: self.refresh())
        self._next_frame = QTimer(self, singleShot=True, interval=12)
        self._next_frame.timeout.connect(self.refresh)
        self.home = lineup.CAMERA
        self.reset_camera()

        session.document_changed.connect(self._note_arrivals)
        events = session.document_changed, session.shapes_changed, session.selection_changed
        self._soon = refresher(self, self.refresh, *events)
        theme.changed.connect(self.refresh)
        self.frame_shown.connect(self._advance)
        self.clicked.connect(self._pick)

    def set_mode(self, mode: str) -> None:
        if mode != self.mode:
            self.mode = mode
            # The overlay goes through every shape, so it follows a load at a slower pace.
            self._soon.setInterval(REFRESH_MS * (6 if mode == "overlay" else 1))
            self.home = Camera() if mode == "shape" else lineup.CAMERA
            self.reset_camera()
            self.refresh()

    def set_before(self, before: bool) -> None:
        self.before = before
        self.refresh()

    def turn_page(self, step: int) -> None:
        pages = -(-len(self._lined_up) // PAGE)
        path = self._lined_up[(self._page() + step) % pages * PAGE]
        if path in self._session.document.rows:
            self._session.select(path)

    def _page(self) -> int:
        """The floor shows the page that holds the selected shape."""
        selected = self._session.selected
        return self._lined_up.index(selected) // PAGE if selected in self._lined_up else 0

    def refresh(self) -> None:
        if not self.isVisible():
            return
        session = self._session
        listed = [p for p in self._listed() if p in session.document.rows]
        if self.mode != "shape" or session.selected in session.shapes:
            self.set_message("")
        scene = {"all": self._all, "shape": self._alone, "overlay": self._overlay}[self.mode](
            listed
        )
        changed = self.set_scene(**{"labels": (), "ring": None, "floor_reach": None} | scene)
        if self.motion.moving and not changed:  # a turn is about to begin
            self._next_frame.start()
        self.paged.emit(self.mode == "all" and len(self._lined_up) > PAGE)
        shown = session.selected if session.selected in session.shapes else None
        shown = shown or next(iter(self._on_stage), None)
        self.set_axes((session.frame(shown) if shown else Frame()).matrix)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()
        super().resizeEvent(event)

    def _poses(self, paths: list[Path]) -> dict[Path, np.ndarray]:
        self._on_stage = paths
        originals = {path: self._session.as_it_was(path) for path in paths}
        return self.motion.poses({path: self._target(path) for path in paths}, originals)

    def _target(self, path: Path) -> np.ndarray:
        return self._session.as_it_was(path) if self.before else self._session.rotation(path)

    def _line_up(self, count: int, depth: float) -> lineup.Lineup:
        return lineup.line_up(max(count, 1), depth, self.width(), self.height())

    def _all(self, listed: list[Path]) -> dict[str, Any]:
        """Shapes keep the places that they were added in, however the gallery is sorted."""
        session, wanted = self._session, set(listed)
        paths = [p for p in session.document.rows if p in wanted and p not in session.errors]
        self._lined_up = paths
        first = max(min(self._page() * PAGE, len(paths) - PAGE), 0)
        page = paths[first : first + PAGE]
        rows = self._line_up(len(page), depth=2.9)
        places = dict(zip(page, rows.places, strict=False))
        items = {}
        for path, pose in self._poses([path for path in page if path in session.shapes]).items():
            loaded = session.shapes[path]
            items[str(path)] = Item(loaded.preview, lineup.standing(loaded, pose, places[path]))
        part = f"{first + 1}–{first + len(page)} of " if len(paths) > PAGE else ""
        self.set_caption(part + counted(len(paths), "shape"))
        ring = tuple(places[session.selected][::2]) if session.selected in places else None
        return {"items": items, "ring": ring, **rows.framing}

    def _alone(self, _: list[Path]) -> dict[str, Any]:
        session, path = self._session, self._session.selected
        self.set_caption(path.name if path else "")
        if path not in session.shapes:
            self._poses([])
            idle = "Reading…" if path else "Select a shape."
            self.set_message(session.errors.get(path or Path(), idle))
            return {"items": {}, "front_arrow": None, **_ALONE, "floor": None}
        self.motion.seen([path])
        matrix = lineup.standing(session.shapes[path], self._poses([path])[path], np.zeros(3))
        item = Item(self._whole(path) or session.shapes[path].preview, matrix)
        top = float(session.shapes[path].placed(matrix)[:, 1].max())
        centre = 0.0, max(0.4, round(top / 2, 3)), 0.0  # or a bottle would lose its cap
        return {"items": {str(path): item}, "front_arrow": (0.0, 0.62), **_ALONE, "centre": centre}

    def _whole(self, path: Path) -> Shape | None:
        """The mesh with all its triangles and textures, once it has been read again."""
        loaded, kept = self._session.shapes[path], self._in_full
        if loaded.is_lightened:
            others = [other for other in kept.values if other != path][1 - _KEPT_IN_FULL :]
            kept.want({**{other: kept.keys[other] for other in others}, path: (loaded.stamp,)})
        return kept.values.get(path) if loaded.is_lightened else None

    def _overlay(self, listed: list[Path]) -> dict[str, Any]:
        session = self._session
        stacks = overlay.stacks(session, listed)
        paths = [path for stack in stacks.values() for path in stack]
        self.motion.seen(paths)
        few = [stack for stack in stacks.values() if overlay.is_few(session, stack)]
        poses = self._poses([path for stack in few for path in stack])
        rows = self._line_up(len(stacks), depth=3.7)
        items: dict[str, Item] = {}
        labels = []
        for (category, stack), place in zip(stacks.items(), rows.places, strict=False):
            caption = f"{category} · {len(stack):,}"
            labels.append(Label(tuple(place + 0.85 * lineup.TOWARDS), caption))
            if stack in few:
                items |= overlay.ghosts(session, {path: poses[path] for path in stack}, place)
            else:
                targets = {path: self._target(path) for path in stack}
                items[category] = overlay.haze(session, targets, place)
        self.set_caption(f"{counted(len(paths), 'shape')}, overlaid by category")
        return {"items": items, "labels": tuple(labels), **rows.framing, "front_arrow": None}

    def _note_arrivals(self) -> None:
        rows = self._session.document.rows
        if rows.keys() != self._known:
            new = (path for path in rows.keys() - self._known if rows[path].pending)
            self.motion.arriving = self.motion.arriving.intersection(rows).union(new)
            self._known = set(rows)

    def _advance(self, scene: Scene) -> None:
        """Each frame asks for the next, so an animation runs as fast as the machine can draw."""
        shown = [path for path in self._on_stage if str(path) in scene.items]
        arrived = self.motion.arriving.intersection(shown)
        self.motion.seen(shown)
        if (arrived or self.motion.moving) and not self._next_frame.isActive():
            self._next_frame.start()

    def _shape_at(self, position: QPointF) -> Path | None:
        if self.mode != "all" or not self.scene.items:
            return None
        middles = np.array([item.placement()[:3, 3] for item in self.scene.items.values()])
        view = self.projection()
        pixels = view.pixels(middles)
        reach = np.linalg.norm(view.pixels(middles + 0.7 * view.rotation[0]) - pixels, axis=1)
        distances = np.linalg.norm(pixels - position.toTuple(), axis=1) / reach
        return Path(list(self.scene.items)[distances.argmin()]) if distances.min() < 1 else None

    def _pick(self, position: QPointF) -> None:
        if (path := self._shape_at(position)) in self._session.document.rows:
            self._session.select(path)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._shape_at(event.position()):
            self.opened.emit()
        else:
            self.reset_camera()
