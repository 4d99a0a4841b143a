"""One shape beside its reconstruction. Each modality says how the two are shown."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from qae_studio.gui.explore.neighbours import Neighbours
from qae_studio.gui.explore.page import LANE, Page
from qae_studio.gui.shape_widgets import ShapeGrid
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.widgets import STRETCH, column, label, panel, row
from qae_studio.gui.workspace import Studio
from qae_studio.session.derived import Latest
from qae_studio.session.library import Encoded, Library
from qae_studio.session.shelf import Shelf

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


class ReconstructionPage(Page):
    def __init__(self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails) -> None:
        super().__init__(studio, shelf, thumbnails)
        self._library: Library | None = None
        self._entry: Encoded | None = None
        self._compared = Latest(
            self.session.jobs, LANE, self._compare, self._show, keep_outdated=True
        )
        self.grid = ShapeGrid(thumbnails.get)
        self.neighbours = Neighbours(thumbnails)
        self.overlap, self.error = label("–", "heading"), label("–", "heading")
        self.setFocusProxy(self.grid)
        thumbnails.ready.connect(self.grid.repaint_tiles)
        self.grid.reached.connect(self._select)
        self.neighbours.picked.connect(self._select)

    def show_comparison(self, name: str, found: Any) -> None:
        """`found` is what the modality's `compare` gives."""
        raise NotImplementedError

    def set_library(self, library: Library) -> None:
        self._library = library
        self.grid.set_paths(list(library.entries))
        selected = self.shelf.selected
        entry = (selected and library.entries.get(selected)) or library.showcase()[0]
        self.neighbours.show_nearest(library, entry.code, but=entry.path)
        if entry != self._entry:
            self._entry = entry
            self.grid.set_marked([entry.path])
            self.grid.setCurrentIndex(self.grid.index_of(entry.path))
        self._compared.want(library.model, entry)

    def _lay_out(self, error_title: str, *views: QWidget) -> None:
        overlap = label("Overlap (IoU)", "section"), self.overlap
        error = label(error_title, "section"), self.error
        shapes = panel(row(self.grid, margin=6))
        numbers = panel(column(*overlap, 10, *error, STRETCH, spacing=4, margin=12))
        shapes.setFixedWidth(232)
        numbers.setFixedWidth(150)
        self.extras = [shapes, numbers, panel(row(self.neighbours, margin=12))]
        main = column(row(*views), row(self.extras[2], numbers))
        main.setStretch(0, 1)
        self.setLayout(row(shapes, main))

    def _exhibit_name(self) -> str | None:
        return self._compared.value and f"{self._compared.value[0].stem}-reconstructed"

    def _select(self, path: Path) -> None:
        self.shelf.select(path)
        if self._library:
            self.set_library(self._library)

    def _compare(self, model: Model, entry: Encoded) -> tuple[Path, Any]:
        return entry.path, self.shelf.modality.compare(model, entry.grid)

    def _show(self) -> None:
        if self._compared.value:
            path, found = self._compared.value
            self.overlap.setText(f"{found.overlap:.2f}")
            self.show_comparison(path.name, found)
