"""The document's depth maps, and what the depth model makes of each.

They are its PNG images. With none, they are its meshes: each is drawn upright and then turned at
random, as in the paper, for the model to turn back.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.project import SavedImage
from qae_studio.geometry.planar import STEP_DEGREES, STEPS, signed, turn_matrix, turn_of
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.shape import Shape
from qae_studio.modalities import DEPTH
from qae_studio.runtime.jobs import job_cancelled
from qae_studio.session.events import Event
from qae_studio.session.loaded import Stamp, file_stamp

if TYPE_CHECKING:
    from qae_studio.learning.model import Model
    from qae_studio.session.session import Session

LANE = "depth"
_AT_ONCE = 48


@dataclass(frozen=True, eq=False)
class Study:
    depth: np.ndarray  # as it lies
    pose: Pose
    code: np.ndarray
    decoded: np.ndarray
    stamp: Stamp = None  # of an image, when it was read
    given: float | None = None  # the turn that a mesh's depth map was given


@dataclass(frozen=True, eq=False)
class _Drawing:
    preview: Shape
    rotation: np.ndarray
    degrees: float


class DepthMaps:
    """For the UI thread. Nothing is computed until they are `shown`."""

    def __init__(self, session: Session) -> None:
        self.changed = Event()
        self.shown_changed = Event()
        self.selection_changed = Event()
        self.shown = False  # Align and Explore show depth maps, not meshes
        self.model: Model | None = None
        self.model_error: str | None = None
        self.paths: list[Path] = []
        self.studies: dict[Path, Study] = {}
        self.errors: dict[Path, str] = {}
        self.export_notes: dict[Path, str] = {}
        self.selected: Path | None = None
        self._session = session
        self._model_opened: tuple[Path | None] | None = None
        self._round = 0
        self._asked: dict[Path, tuple] = {}  # what each study or error is the answer to
        session.document_changed.connect(self.catch_up)
        session.shapes_changed.connect(self.catch_up)
        session.device_changed.connect(self._forget_model)

    @property
    def are_images(self) -> bool:
        return bool(self._session.document.images)

    @property
    def busy(self) -> bool:
        return self._session.jobs.busy(LANE) or (self._session.busy and not self.are_images)

    def holds(self, path: Path) -> bool:
        return path in self.paths and path not in self.errors

    def show(self, shown: bool = True) -> None:
        if shown != self.shown:
            self.shown = shown
            self.catch_up()
            self.shown_changed.emit()

    def select(self, path: Path | None) -> None:
        if path != self.selected:
            self.selected = path
            self.selection_changed.emit()

    def chosen_turn(self, path: Path) -> float | None:
        """The user's own, which stands in place of the model's."""
        image = self._session.document.images.get(path)
        return image.degrees if image else None

    def degrees(self, path: Path) -> float:
        """The turn on screen and in the copy."""
        chosen = self.chosen_turn(path)
        return turn_of(self.studies[path].pose.rotation) if chosen is None else chosen

    def is_doubtful(self, path: Path) -> bool:
        study = self.studies.get(path)
        return bool(study and study.pose.status == "unsure" and self.chosen_turn(path) is None)

    def turn_to(self, path: Path, degrees: float | None) -> None:
        """None goes back to the model's turn."""
        document = self._session.document
        degrees = None if degrees is None else signed(degrees)
        if degrees != document.images[path].degrees:
            image = replace(document.images[path], degrees=degrees)
            self._session.commit("Turn image", document.with_images([image]))

    def remove(self, paths: Iterable[Path]) -> None:
        session = self._session
        document = session.document.without(paths)
        session.commit("Remove images", document, is_work=bool(session.project_path))

    def scramble(self) -> None:
        """New random turns for the meshes' depth maps."""
        self._round += 1
        self.catch_up()

    def add(self, images: Sequence[SavedImage]) -> None:
        """An image that is added again is read again."""
        session = self._session
        for image in images:
            self._asked.pop(image.path, None)
        if new := [image for image in images if image.path not in session.document.images]:
            document = session.document.with_images(new)
            session.commit("Add images", document, is_work=bool(session.project_path))
        self.show()
        self.catch_up()

    def use_model(self, path: Path | None, model: Model | None = None) -> None:
        """With `model`, which was just read from that path. None is the shipped one."""
        if model:
            self._adopt(path, model)
        session = self._session
        session.commit("Change depth model", replace(session.document, depth_model_path=path))
        self.show()

    def start_over(self) -> None:
        """For another document, which is shown as whichever kind it alone holds."""
        document = self._session.document
        self._session.jobs.cancel(LANE)
        self._asked, self.studies, self.errors, self.export_notes = {}, {}, {}, {}
        self._model_opened = self._model_opened if self.model else None
        if bool(document.images) != bool(document.rows):
            self.show(bool(document.images))

    def catch_up(self) -> None:
        """Drops what is out of date, and starts on whatever is missing."""
        if not self.shown:
            return
        session = self._session
        path = session.document.depth_model_path
        if self._model_opened != (path,):
            self._adopt(path, None)
            session.jobs.submit(
                LANE,
                partial(_open_model, path, session.device),
                on_done=partial(self._opened, path),
                on_error=partial(self._opened, path, None),
                on_finished=self.catch_up,
            )
        self.paths = self._list()
        wanted = {path: self._question(path) for path in self.paths}
        self._asked = {p: asked for p, asked in self._asked.items() if wanted.get(p) == asked}
        self.studies = {p: study for p, study in self.studies.items() if p in wanted}
        self.errors = {p: error for p, error in self.errors.items() if p in self._asked}
        missing = [path for path in self.paths if path not in self._asked][:_AT_ONCE]
        if self.model and missing and not session.jobs.busy(LANE):
            drawings = {} if self.are_images else {path: self._drawing(path) for path in missing}
            session.jobs.submit(
                LANE,
                partial(_study, self.model, session.document.rule, missing, drawings),
                on_item=partial(self._store, self.model, wanted),
                on_error=partial(self._opened, path, None),
                on_finished=self.catch_up,
            )
        if self.selected not in wanted:
            self.select(None)
        self.changed.emit()

    def _adopt(self, path: Path | None, model: Model | None, error: str | None = None) -> None:
        self._model_opened, self.model, self.model_error = (path,), model, error
        self._asked, self.studies, self.errors = {}, {}, {}

    def _forget_model(self) -> None:
        self._session.jobs.cancel(LANE)
        self._model_opened = self.model = None

    def _opened(self, path: Path | None, model: Model | None, error: str | None = None) -> None:
        if self._model_opened == (path,):
            self._adopt(path, model, error)

    def _list(self) -> list[Path]:
        """Of meshes, only the kinds that the model knows, if there are any such."""
        session = self._session
        if self.are_images or not self.model:
            return list(session.document.images)
        posed = [row for row in session.ready_rows() if not row.pending or session.model_error]
        known = [row for row in posed if row.category in self.model.categories]
        more_to_come = len(posed) + len(session.errors) < len(session.document.rows)
        return [row.path for row in (known if known or more_to_come else posed)]

    def _question(self, path: Path) -> tuple:
        session = self._session
        if self.are_images:
            return (session.document.rule,)
        pose = session.rotation(path).tobytes()
        return session.document.rule, session.shapes[path].stamp, pose, self._round

    def _drawing(self, path: Path) -> _Drawing:
        random = np.random.default_rng([self._round, crc32(bytes(Path(path.name)))])
        degrees = signed(STEP_DEGREES * random.integers(2, STEPS - 1))
        return _Drawing(self._session.shapes[path].preview, self._session.rotation(path), degrees)

    def _store(
        self, model: Model, asked: dict[Path, tuple], item: tuple[Path, Study | str]
    ) -> None:
        path, result = item
        if model is self.model and path in self.paths:
            self._asked[path] = asked[path]
            if isinstance(result, str):
                self.errors[path] = result
                self.studies.pop(path, None)
            else:
                self.studies[path] = result
            self.changed.emit()


def _open_model(path: Path | None, device: str) -> Model:
    from qae_studio.inference.models import open_model

    return open_model(path, device, "depth")


def _study(
    model: Model, rule: Rule, paths: Sequence[Path], drawings: dict[Path, _Drawing]
) -> Iterator[tuple[Path, Study | str]]:
    from qae_studio.geometry.depth import VIEW, render_depth

    def study(depth: np.ndarray, **origin: Any) -> Study:
        codes = model.encode(depth[None])
        pose = DEPTH.find_pose(model, depth, rule=rule)
        return Study(depth, pose, codes[0], model.decode(codes)[0], **origin)

    for path, drawing in drawings.items():
        roll = VIEW.T @ turn_matrix(drawing.degrees) @ VIEW  # cleaner than turning the pixels
        depth = render_depth(drawing.preview, roll @ drawing.rotation).depth
        yield path, study(depth, given=drawing.degrees)
    stamps = {path: file_stamp(path) for path in paths if path not in drawings}
    with closing(DEPTH.read_all(stamps, job_cancelled)) as images:
        for path, read in images:
            failed = isinstance(read, FileError)
            yield path, read.cause if failed else study(read, stamp=stamps[path])
