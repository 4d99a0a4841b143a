"""One window's session: its state, the poses that follow from it, and a shelf for each modality."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from qae_studio.learning.settings import NOUNS, Representation
from qae_studio.modalities import MESH, modality_of
from qae_studio.runtime.jobs import Post
from qae_studio.session.depth_maps import DepthShelf
from qae_studio.session.document import Document, Row
from qae_studio.session.events import Event
from qae_studio.session.finding import Additions, find, with_new_archives
from qae_studio.session.library import Encoded, Library
from qae_studio.session.likeness import Likeness
from qae_studio.session.posing import Posing
from qae_studio.session.shelf import Shelf, ShownPose
from qae_studio.session.sizes import Sizes
from qae_studio.session.state import SessionState, open_ready_model

if TYPE_CHECKING:
    from qae_studio.learning.model import Model
    from qae_studio.session.surfaces import Surfaces

MOST_SHAPES = 10_000
TOO_MANY = f"The window holds up to {MOST_SHAPES:,} shapes. For more, use: qae-studio align"


class Session(SessionState):
    """It is the shelf of meshes too."""

    modality = MESH

    def __init__(self, post: Post, device: str = "auto") -> None:
        super().__init__(post, device)
        self.export_notes: dict[Path, str] = {}
        self.hand_work_changed = Event()  # squaring up or aligning has begun or ended
        self.posing = Posing(self)
        self.encodings = self.posing.encodings.values
        self.sizes, self.likeness = Sizes(self), Likeness(self)
        self.depth = DepthShelf(self)
        self.shelves: dict[Representation, Shelf] = {"voxels": self, "depth": self.depth}

    @property
    def shelf(self) -> Shelf:
        """The one that is shown."""
        return self.shelves[self.shown]

    @cached_property
    def surfaces(self) -> Surfaces:
        """For Match and the statistics. It loads SciPy, so a job imports its module first."""
        from qae_studio.session.surfaces import Surfaces

        return Surfaces(self)

    @property
    def rows(self) -> Mapping[Path, Row]:
        return self.document.rows

    @property
    def model_path(self) -> Path | None:
        return self.document.model_path

    def start_over(self, document: Document, project_path: Path | None = None) -> None:
        """With another document, which is shown as whichever kind it alone holds."""
        for lane in ("find", "pose", "teach", "hand"):
            self.jobs.cancel(lane)
        self._replace_history(document, project_path)
        self.export_notes = {}
        self.posing.start_over()
        self.depth.start_over()
        self.catch_up()
        if len(filled := [name for name, shelf in self.shelves.items() if shelf.rows]) == 1:
            self.show(filled[0])
        self.shapes_changed.emit()

    def stop_hand_work(self) -> bool:
        """Whether shapes were being squared up or aligned. None of them has moved yet."""
        if is_working := self.jobs.busy("hand"):
            self.jobs.cancel("hand")
            self.notify("Stopped. No shape was turned.")
        return is_working

    def undo(self) -> None:
        """The user's last step may be one that is still being worked out."""
        if not self.stop_hand_work():
            super().undo()

    def add_paths(self, paths: Iterable[Path]) -> None:
        """Meshes or, if there is no mesh among them, PNG images."""
        seals = {path: loaded.stamp for path, loaded in self.shapes.items()}
        self.jobs.submit("find", partial(find, list(paths), seals), on_done=self._add_found)

    def add(self, rows: list[Row], changed: set[Path]) -> None:
        if self.shelf.rows:  # else they are shown as what was chosen, such as their depth maps
            self.show("voxels")
        self.files.forget(changed | {row.path for row in rows if row.path in self.errors})
        for path in changed:
            self.export_notes.pop(path, None)
        if new := [row for row in rows if row.path not in self.rows]:
            self.commit("Add shapes", self.document.with_rows(new), is_work=bool(self.project_path))
        else:
            self.catch_up()
        self.shapes_changed.emit()

    def use_model(self, path: Path | None, shipped: Representation = "voxels") -> None:
        """With no path, the `shipped` one. Nothing changes until the file proves to be a model."""
        path, device = path and path.absolute(), self.device

        def opened(model: Model) -> None:
            if device != self.device:
                self.use_model(path, shipped)
            elif model.representation in self.shelves:
                self.shelves[model.representation].adopt(path, model)
                self.show(model.representation)
            else:
                landmarks = replace(self.document.landmarks, model_path=path, paper=False)
                self.commit("Change model", replace(self.document, landmarks=landmarks))
                self.notify("That is a model of masks, and the Match workspace now uses it.")

        wanted = NOUNS if path else [shipped]
        self.jobs.submit("pose", partial(open_ready_model, path, device, *wanted), on_done=opened)

    def adopt(self, path: Path | None, model: Model) -> None:
        self.opened.put(model, path, self.device)
        self.commit("Change model", replace(self.document.to_pose_again(), model_path=path))

    def use_device(self, device: str) -> None:
        """Every model is opened again there. Poses and corrections stay."""
        if device != self.device:
            self.device = device
            self.device_changed.emit()
            self.catch_up()
            self.explain_device()

    def explain_device(self) -> None:
        """Says why, if there is a GPU that cannot be used."""

        def tell(note: str | None) -> None:
            if note:
                self.notify(note, "error")

        if self.device == "auto":
            self.jobs.submit("pose", _fallback_note, on_done=tell)

    def library(self) -> Library | None:
        entries = {
            path: Encoded(
                path, row.category, found.rotation, found.grid, found.code, row.doubtful, row
            )
            for path, row in self.rows.items()
            if (found := self.encodings.get(path))
        }
        return Library(MESH, self.model, entries) if self.model and entries else None

    def can_export(self) -> bool:
        """Not while any shape is still to be read, or to be posed by a model that works."""
        paths = self.rows.keys() - self.errors.keys()
        is_posed = bool(self.model_error) or self.posing.is_final
        return bool(paths) and paths <= self.shapes.keys() and is_posed

    def shown_pose(self, path: Path) -> ShownPose:
        loaded, rotation = self.shapes[path], self.rotation(path)
        row, frame = self.rows[path], self.frame(path)
        return ShownPose(row, rotation, loaded.stamp, frame, loaded.is_far, loaded.unit)

    def _add_found(self, found: Additions) -> None:
        if found.remarks:
            self.notify(" ".join(found.remarks), "info" if found.is_whole else "error")
        if renewed := with_new_archives(self.document, found.rows):
            self.commit("Update archive", renewed, is_work=bool(self.project_path))
        paths = [row.path for row in found.rows]
        shelf = self.shelves[modality_of(paths).representation]
        if len(shelf.rows.keys() | set(paths)) > MOST_SHAPES:
            self.notify(TOO_MANY, "error")
        else:
            shelf.add(found.rows, found.changed)


def _fallback_note() -> str | None:
    from qae_studio.runtime.device import fallback_note

    return fallback_note()
