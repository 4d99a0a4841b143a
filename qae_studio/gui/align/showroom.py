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
from qae_studio.gui.align.name_tags import NameTag
from qae_studio.gui.align.verdict import verdict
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
    refreshed = Signal()

    def __init__(self, studio: Studio, listed: Callable[[], list[Path]]) -> None:
        super().__init__(studio.renderer, axes=True)
        self.mode = "all"
        self.before = False
        self._session = session = studio.session
        self._listed = listed
        self.motion = Motion()
        self.held: dict[Path, np.ndarray] = {}  # placements that the mouse dictates
        self.chosen: Callable[[], list[Path]] = list
        self.tags: list[NameTag] = []
        self._first = 0  # of the page on the floor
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
        self._first = (-(-self._first // PAGE) + step) % pages * PAGE
        if (path := self._lined_up[self._first]) in self._session.document.rows:
            self._session.select(path)
        self.refresh()

    def _page(self) -> list[Path]:
        """One that holds the selected shape. The last is full too, and overlaps another."""
        paths, selected = self._lined_up, self._session.selected
        if selected not in paths[self._first : self._first + PAGE]:
            self._first = paths.index(selected) // PAGE * PAGE if selected in paths else 0
        self._first = max(min(self._first, len(paths) - PAGE), 0)
        return paths[self._first : self._first + PAGE]

    def hold(self, placements: dict[Path, np.ndarray]) -> None:
        """These shapes lie so until they are let go, by a call with none."""
        if placements or self.held:
            for path in self.held.keys() & self._session.shapes.keys():
                self.motion.put(
                    path, self.held[path][:3, :3] / self._session.shapes[path].stage_scale
                )
            self.held = placements
            self.refresh()

    def refresh_soon(self) -> None:
        self._soon.start()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        session = self._session
        listed = [p for p in self._listed() if p in session.document.rows]
        if self.mode != "shape" or session.selected in session.shapes:
            self.set_message("")
        tags, self.tags = self.tags, []
        scene = {"all": self._all, "shape": self._alone, "overlay": self._overlay}[self.mode](
            listed
        )
        changed = self.set_scene(**{"labels": (), "ring": None, "floor_reach": None} | scene)
        if tags != self.tags:
            self.set_overlay("names", self.tags)
        if self.motion.moving and not changed:  # a turn is about to begin
            self._next_frame.start()
        self.paged.emit(self.mode == "all" and len(self._lined_up) > PAGE)
        shown = session.selected if session.selected in session.shapes else None
        shown = shown or next(iter(self._on_stage), None)
        self.set_axes((session.frame(shown) if shown else Frame()).matrix)
        self.refreshed.emit()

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

    def _standing(self, path: Path, pose: np.ndarray, place: np.ndarray) -> np.ndarray:
        held = self.held.get(path)
        return lineup.standing(self._session.shapes[path], pose, place) if held is None else held

    def _line_up(self, count: int, depth: float) -> lineup.Lineup:
        return lineup.line_up(max(count, 1), depth, self.width(), self.height())

    def _all(self, listed: list[Path]) -> dict[str, Any]:
        session, chosen = self._session, set(self.chosen())
        self._lined_up = paths = [path for path in listed if path not in session.errors]
        page, first = self._page(), self._first
        rows = self._line_up(len(page), depth=4.4)
        poses = self._poses([path for path in page if path in session.shapes])
        places = self.motion.places(dict(zip(page, rows.places, strict=False)))
        items = {}
        for path, pose in poses.items():
            matrix = self._standing(path, pose, places[path])
            items[str(path)] = Item(session.shapes[path].preview, matrix)
            mark = verdict(session, session.document.rows[path])
            self.tags.append(NameTag(tuple(places[path]), path.stem, mark, path in chosen))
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
        matrix = self._standing(path, self._poses([path])[path], np.zeros(3))
        item = Item(self._whole(path) or session.shapes[path].preview, matrix)
        top = float(session.shapes[path].placed(matrix)[:, 1].max())
        centre = 0.0, min(max(0.4, round(top / 2, 3)), 0.52), 0.0  # or a bottle would lose its cap
        framing = {**_ALONE, "centre": self.scene.centre if self.held else centre}
        return {"items": {str(path): item}, "front_arrow": (0.0, 0.62), **framing}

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

    def shape_at(self, position: QPointF, within: float = 0.7) -> Path | None:
        """In the All view, the nearest shape that is not held, if its middle is so near."""
        items = {Path(n): item for n, item in self.scene.items.items() if Path(n) not in self.held}
        if self.mode != "all" or not items:
            return None
        middles = np.array([item.placement()[:3, 3] for item in items.values()])
        view = self.projection()
        pixels = view.pixels(middles)
        reach = np.linalg.norm(view.pixels(middles + within * view.rotation[0]) - pixels, axis=1)
        distances = np.linalg.norm(pixels - position.toTuple(), axis=1) / reach
        return list(items)[distances.argmin()] if distances.min() < 1 else None

    def _pick(self, position: QPointF) -> None:
        if (path := self.shape_at(position)) in self._session.document.rows:
            self._session.select(path)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.shape_at(event.position()):
            self.opened.emit()
        else:
            super().mouseDoubleClickEvent(event)
