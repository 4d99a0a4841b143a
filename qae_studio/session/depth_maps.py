"""The document's depth maps, and what the depth model makes of each.

They are its PNG images. With none, they are its meshes: each is drawn upright and then turned at
random, as in the paper, for the model to turn back.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.seal import Seal
from qae_studio.geometry.depth import VIEW, render_depth
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.planar import STEP_DEGREES, STEPS, signed, turn_matrix, turn_of
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.modalities import DEPTH, modality_for
from qae_studio.session.derived import Derived, Key, Latest, attempt, in_workers
from qae_studio.session.document import Row
from qae_studio.session.events import Event
from qae_studio.session.library import Encoded, Library
from qae_studio.session.loaded import Loaded
from qae_studio.session.shelf import ShownPose
from qae_studio.session.state import SessionState, open_ready_model

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

LANE = "depth"


@dataclass(frozen=True, eq=False)
class DepthResult:
    depth: np.ndarray  # as it lies
    pose: Pose
    code: np.ndarray
    decoded: np.ndarray
    seal: Seal | None = None  # of an image, when it was read
    given: float | None = None  # the turn that a mesh's depth map was given


class DepthShelf:
    """Nothing is computed until it is shown."""

    modality = DEPTH

    def __init__(self, state: SessionState) -> None:
        self.changed = Event()
        self.selection_changed = Event()
        self.paths: list[Path] = []
        self.export_notes: dict[Path, str] = {}
        self.selected: Path | None = None
        self._state = state
        self._round = 0
        self._opened: Latest[Model] = Latest(
            state.jobs, LANE, open_ready_model, self._take_model, on_error=lambda _: None
        )
        self._results = Derived[Path, DepthResult](
            state.jobs, LANE, _examine_all, at_once=48, keep_outdated=True
        )
        self.results, self.errors = self._results.values, self._results.errors
        self._results.stored.connect(lambda _: self.changed.emit())
        self._results.finished.connect(self.changed.emit)
        for event in (state.document_changed, state.shapes_changed, state.shown_changed):
            event.connect(self._catch_up)

    @property
    def rows(self) -> Mapping[Path, Row]:
        return self._state.document.images

    @property
    def model(self) -> Model | None:
        return self._opened.value

    @property
    def model_error(self) -> str | None:
        return self._opened.error

    @property
    def model_path(self) -> Path | None:
        return self._state.document.depth_model_path

    @property
    def are_images(self) -> bool:
        return bool(self.rows)

    @property
    def busy(self) -> bool:
        return self._state.jobs.busy(LANE) or (self._state.busy and not self.are_images)

    def holds(self, path: Path) -> bool:
        return path in self.paths and path not in self.errors

    def select(self, path: Path | None) -> None:
        if path != self.selected:
            self.selected = path
            self.selection_changed.emit()

    def chosen_turn(self, path: Path) -> float | None:
        """The user's own, which stands in place of the model's."""
        row = self.rows.get(path)
        return None if row is None or row.rotation is None else turn_of(row.rotation)

    def degrees(self, path: Path) -> float:
        """The turn on screen and in the copy."""
        chosen = self.chosen_turn(path)
        return turn_of(self.results[path].pose.rotation) if chosen is None else chosen

    def is_doubtful(self, path: Path) -> bool:
        result = self.results.get(path)
        return bool(result and result.pose.status == "unsure" and self.chosen_turn(path) is None)

    def turn_to(self, path: Path, degrees: float | None) -> None:
        """None goes back to the model's turn."""
        degrees = None if degrees is None else signed(degrees)
        if degrees != self.chosen_turn(path):
            row = replace(
                self.rows[path], rotation=None if degrees is None else turn_matrix(degrees)
            )
            self._state.commit("Turn image", self._state.document.with_images([row]))

    def remove(self, paths: Iterable[Path]) -> None:
        state = self._state
        state.commit(
            "Remove images", state.document.without(paths), is_work=bool(state.project_path)
        )

    def scramble(self) -> None:
        """New random turns for the meshes' depth maps."""
        self._round += 1
        self._catch_up()

    def add(self, rows: list[Row], changed: set[Path]) -> None:
        state = self._state
        self._results.forget(row.path for row in rows)
        if new := [row for row in rows if row.path not in self.rows]:
            document = state.document.with_images(new)
            state.commit("Add images", document, is_work=bool(state.project_path))
        state.show("depth")
        self._catch_up()

    def adopt(self, path: Path | None, model: Model) -> None:
        state = self._state
        self._opened.put(model, path, state.device, "depth")
        state.commit("Change depth model", replace(state.document, depth_model_path=path))

    def start_over(self) -> None:
        self.export_notes = {}
        self._results.clear()
        if self.model_error:
            self._opened.clear()

    def library(self) -> Library | None:
        entries = {}
        for path in self.paths:
            if result := self.results.get(path):
                found = result.pose.category, result.pose.rotation, result.depth, result.code
                entries[path] = Encoded(path, *found, self.is_doubtful(path))
        return Library(DEPTH, self.model, entries) if self.model and entries else None

    def can_export(self) -> bool:
        is_idle = not (self.busy or self._state.jobs.busy("export"))
        is_answered = self.rows.keys() <= self.results.keys() | self.errors.keys()
        return self.are_images and is_idle and is_answered and bool(self.results)

    def shown_pose(self, path: Path) -> ShownPose:
        result, own = self.results[path], self.rows[path]
        row = Row(path, own.relative).posed(result.pose, Frame())
        if own.rotation is not None:
            row = row.turned_to(own.rotation)
        return ShownPose(row, turn_matrix(self.degrees(path)), result.seal)

    def _catch_up(self) -> None:
        if self._state.shown == "depth":
            self._opened.want(self.model_path, self._state.device, "depth")
            self._ask()

    def _take_model(self) -> None:
        self._results.clear()
        if self._state.shown == "depth":
            self._ask()

    def _ask(self) -> None:
        self.paths = self._list()
        if self.model:
            self._results.want({path: self._key(path) for path in self.paths})
        if self.selected not in self.paths:
            self.select(None)
        self.changed.emit()

    def _list(self) -> list[Path]:
        """Of meshes, only the kinds that the model knows, if there are any such."""
        state = self._state
        if self.are_images or not self.model:
            return list(self.rows)
        posed = state.posed_rows()
        known = [row for row in posed if row.category in self.model.categories]
        more_to_come = len(posed) + len(state.errors) < len(state.document.rows)
        return [row.path for row in (known if known or more_to_come else posed)]

    def _key(self, path: Path) -> Key:
        state = self._state
        mesh = None if self.are_images else (state.shapes[path], state.rotation(path), self._round)
        return self.model, state.document.rule, mesh


def _examine_all(keys: dict[Path, Key]) -> Generator[tuple[Path, Any], None, None]:
    images: dict[Path, Key] = {}
    for path, (model, rule, mesh) in keys.items():
        if mesh:
            depth, degrees = _drawn_and_turned(path, *mesh)
            yield path, attempt(_examine, model, rule, depth, None, degrees)
        else:
            images[path] = ()
    with closing(in_workers(modality_for("depth", images).read_sealed)(images)) as results:
        for path, read in results:
            failed = isinstance(read, FileError)
            yield path, read if failed else attempt(_examine, *keys[path][:2], read[1], read[0])


def _drawn_and_turned(
    path: Path, loaded: Loaded, rotation: np.ndarray, round_number: int
) -> tuple[np.ndarray, float]:
    random = np.random.default_rng([round_number, crc32(bytes(Path(path.name)))])
    degrees = signed(STEP_DEGREES * random.integers(2, STEPS - 1))
    roll = VIEW.T @ turn_matrix(degrees) @ VIEW  # cleaner than turning the pixels
    return render_depth(loaded.preview, roll @ rotation).depth, degrees


def _examine(
    model: Model, rule: Rule, depth: np.ndarray, seal: Seal | None, given: float | None = None
) -> DepthResult:
    codes, pose = model.encode(depth[None]), DEPTH.find_pose(model, depth, rule=rule)
    return DepthResult(depth, pose, codes[0], model.decode(codes)[0], seal, given)
