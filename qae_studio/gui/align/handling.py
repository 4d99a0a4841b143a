"""Posing by hand on the stage: which tool has the mouse, and what it does to the chosen shapes."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QShortcut

from qae_studio.gui.align.carrying import Carrying
from qae_studio.gui.align.face_tool import FaceTool
from qae_studio.gui.align.stage import Stage
from qae_studio.gui.view3d.gizmo import STEP, Gizmo
from qae_studio.gui.view3d.overlay import Hint
from qae_studio.session import hand_posing
from qae_studio.session.session import Session

if TYPE_CHECKING:
    from qae_studio.geometry.resting import Faces

ToolName = Literal["turn", "stand", "front"]

_HINTS: dict[ToolName, str] = {
    "turn": f"Drag a ring, in steps of {STEP:g}°. Shift turns freely, and Esc cancels.",
    "stand": "Click the side or the face to stand on. Faint dots are sides at the back.",
    "front": "Click the side or the face to be the front. Faint dots are sides at the back.",
}
_WORDS = {"stand": "Stand on this", "front": "Make this the front"}
_LOCKED = "This shape is locked. L unlocks it."


class Handling(QObject):
    changed = Signal()

    def __init__(self, session: Session, stage: Stage, chosen: Callable[[], list[Path]]) -> None:
        view = stage.showroom
        super().__init__(view)
        self.name: ToolName | None = None  # it stays in hand from shape to shape
        self._session, self._view, self._chosen = session, view, chosen
        self.gizmo = Gizmo(view, self._show_turn, self._end_turn)
        self.faces = FaceTool(view, session.jobs, self._use_face)
        self._carrying = Carrying(view, self._align)
        self._state: tuple = ()
        # The second is the stage's, since such work goes on under any view.
        self._escape, stop = (QShortcut(Qt.Key.Key_Escape, each) for each in (view, stage))
        for each in (self._escape, stop):
            each.activated.connect(self._put_down)
            each.activatedAmbiguously.connect(self._put_down)
        stop.setEnabled(False)
        session.hand_work_changed.connect(
            lambda: stop.setEnabled(session.jobs.busy(hand_posing.LANE))
        )
        view.refreshed.connect(self._follow)

    def take(self, name: ToolName | None) -> None:
        self.name = name
        self._view.refresh()
        self.changed.emit()

    def _put_down(self) -> None:
        if not (self._view.cancel_drag() or self._session.stop_hand_work()):
            self.take(None)

    def _follow(self) -> None:
        session, view, path = self._session, self._view, self._session.selected
        name = self.name if view.mode == "shape" and not view.before else None
        self._escape.setEnabled(bool(name))
        tool: Gizmo | FaceTool | Carrying | None = None
        hint = ""
        if view.mode == "all" and not view.before:
            tool, path = self._carrying, None
        elif name and path and (item := view.scene.items.get(str(path))):
            others = len(self._chosen()) - 1
            hint = _HINTS[name] + f" {others:,} more will turn with it." * (others > 0)
            if session.document.rows[path].locked:
                hint = _LOCKED
            elif name == "turn":
                tool = self.gizmo
                tool.centre, tool.axes = item.placement()[:3, 3], session.frame(path).matrix
                if session.shapes[path].is_grid:
                    hint = hand_posing.GRIDS
                tool.quarters_only = session.shapes[path].is_grid
            else:
                tool, self.faces.words = self.faces, _WORDS[name]
                tool.look_at(session.shapes[path].preview, item.shape)
            view.update_overlays()
        old, self._state = self._state, (tool, path, hint)
        if old != self._state:
            view.set_overlay("hand", [each for each in (tool, hint and Hint(hint)) if each])
            if old[:2] != (tool, path):
                view.set_tool(tool)

    def _show_turn(self, turn: np.ndarray) -> None:
        if path := self._session.selected:
            matrix, scale = np.eye(4), self._session.shapes[path].stage_scale
            matrix[:3, :3] = scale * turn @ self._session.rotation(path)
            matrix[:3, 3] = self.gizmo.centre
            self._view.hold({path: matrix})

    def _end_turn(self, turn: np.ndarray | None) -> None:
        if turn is not None:
            hand_posing.turn_by(self._session, self._chosen(), turn, "Turn")
        self._view.hold({})

    def _use_face(self, faces: Faces, outward: np.ndarray) -> None:
        from qae_studio.geometry.square import faced_front, stood_on

        assert self._session.selected
        pose = self._session.rotation(self._session.selected)
        if self.name == "stand":
            wanted, label = stood_on(faces.finder, pose, outward), "Stand on a face"
        else:
            wanted, label = faced_front(faces.finder, pose, outward), "Choose the front"
        hand_posing.turn_by(self._session, self._chosen(), wanted @ pose.T, label)
        self._view.refresh()

    def _align(self, carried: Path, target: Path) -> None:
        chosen = self._chosen()
        hand_posing.align_onto(self._session, chosen if carried in chosen else [carried], target)
