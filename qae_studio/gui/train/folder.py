"""The shapes to train on, where a click marks one as already aligned."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from qae_studio.errors import FileError
from qae_studio.gui.shape_widgets import ShapeGrid
from qae_studio.gui.tiles import Tile
from qae_studio.learning.settings import Representation
from qae_studio.modalities import modality_for
from qae_studio.runtime.jobs import Jobs, job_cancelled

_LANE = "train-pictures"
_SIZE = 96
_KEPT = 1000
_MOST_AT_ONCE = 24  # so that after a scroll, the shapes now in sight are soon next


class FolderGrid(ShapeGrid):
    """Each shape is drawn as it stands in its file."""

    marks_changed = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(self._picture)
        self.errors: dict[Path, str] = {}
        self._jobs = jobs
        self._representation: Representation = "voxels"
        self._pictures: OrderedDict[Path, QPixmap] = OrderedDict()
        self._wanted: dict[Path, None] = {}
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw_wanted)
        self.picked.connect(self._toggle)

    def show_files(self, paths: Sequence[Path]) -> None:
        self._jobs.cancel(_LANE)
        self._pictures.clear()
        self.errors.clear()
        self.set_paths(paths)
        self.set_marked(set(self.marked) & set(paths))
        self.marks_changed.emit()

    def show_as(self, representation: Representation) -> None:
        if representation != self._representation:
            self._representation = representation
            if representation == "mask":
                self.set_marked(set())
            self.show_files(self.paths)

    def tip(self, path: Path) -> str:
        return f"{path}: {self.errors[path]}" if path in self.errors else str(path)

    def tile(self, path: Path) -> Tile:
        tile = super().tile(path)
        if path in self.errors:
            return replace(tile, tone="danger", badge="x-bold", placeholder="file-x")
        return replace(tile, tone="accent", badge="check-bold") if path in self.marked else tile

    def _toggle(self, path: Path) -> None:
        if path not in self.errors and self._representation != "mask":
            self.set_marked(set(self.marked) ^ {path})
            self.marks_changed.emit()

    def _picture(self, path: Path) -> QPixmap | None:
        if path not in self._pictures and path not in self.errors:
            self._wanted[path] = None
            self._soon.start()
        return self._pictures.get(path)

    def _draw_wanted(self) -> None:
        wanted, self._wanted = list(self._wanted), {}
        if not self._jobs.busy(_LANE):  # when it ends, a repaint asks again for what is in sight
            modality = modality_for(self._representation, wanted)
            draw = partial(modality.draw, size=round(_SIZE * self.devicePixelRatioF()))
            work = partial(modality.read_all, wanted[:_MOST_AT_ONCE], job_cancelled, draw)
            self._jobs.submit(_LANE, work, on_item=self._store, on_finished=self.repaint_tiles)

    def _store(self, item: tuple[Path, np.ndarray | FileError]) -> None:
        path, result = item
        if isinstance(result, FileError):
            self.errors[path] = result.cause
        else:
            image = QImage(result.data, len(result), len(result), QImage.Format.Format_RGBA8888)
            self._pictures[path] = QPixmap.fromImage(image)
            if len(self._pictures) > _KEPT:
                self._pictures.popitem(last=False)
        self.repaint_tiles()
