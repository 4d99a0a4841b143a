"""One depth map beside its reconstruction, and where the two differ."""

from functools import partial
from pathlib import Path

import numpy as np

from qae_studio.geometry.depth import FARTHEST
from qae_studio.gui.depth.view import DepthView
from qae_studio.gui.explore.library import Encoded, Library
from qae_studio.gui.explore.neighbours import Neighbours
from qae_studio.gui.explore.page import LANE, Page, Subject
from qae_studio.gui.explore.shape_widgets import ShapeGrid
from qae_studio.gui.widgets import STRETCH, column, label, panel, row
from qae_studio.gui.workspace import Studio
from qae_studio.modalities import DEPTH
from qae_studio.modalities.depth_map import DepthComparison
from qae_studio.render.scene import Camera

_ERROR_SERIES = 3


class DepthReconstructionPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio, flat=True)
        self._library: Library | None = None
        self._entry: Encoded | None = None
        self.grid = ShapeGrid(self.thumbnails.get)
        self.input_view, self.view = DepthView(), DepthView(0)
        self.error_view = DepthView(_ERROR_SERIES)
        self.neighbours = Neighbours(self.thumbnails)
        self.overlap, self.error = label("–", "heading"), label("–", "heading")

        overlap = label("Overlap (IoU)", "section"), self.overlap
        error = label("Squared error", "section"), self.error
        shapes = panel(row(self.grid, margin=6))
        numbers = panel(column(*overlap, 10, *error, STRETCH, spacing=4, margin=12))
        shapes.setFixedWidth(232)
        numbers.setFixedWidth(150)
        self.extras = [shapes, numbers, panel(row(self.neighbours, margin=12))]
        views = row(self.input_view, self.view, self.error_view)
        main = column(views, row(self.extras[2], numbers))
        main.setStretch(0, 1)
        self.setLayout(row(shapes, main))
        self.setFocusProxy(self.grid)
        self.grid.reached.connect(self._select)
        self.neighbours.picked.connect(self._select)

    def set_library(self, library: Library) -> None:
        self._library = library
        self.grid.set_paths(list(library.entries))
        selected = self.selection.selected
        entry = (selected and library.entries.get(selected)) or library.showcase()[0]
        self.neighbours.show_nearest(library, entry.code, but=entry.path)
        if not (self._entry and entry.same_as(self._entry)):
            self._entry = entry
            self.grid.set_marked([entry.path])
            self.grid.setCurrentIndex(self.grid.index_of(entry.path))
            work = partial(DEPTH.compare, library.model, entry.grid)
            self.session.jobs.submit(LANE, work, key="compare", on_done=partial(self._show, entry))

    def subject(self) -> Subject | None:
        if not self._entry or self.view.picture is None:
            return None
        return Subject(f"{self._entry.path.stem}-reconstructed", [self.view.picture], Camera())

    def _select(self, path: Path) -> None:
        self.selection.select(path)
        if self._library:
            self.set_library(self._library)

    def _show(self, entry: Encoded, found: DepthComparison) -> None:
        self.overlap.setText(f"{found.overlap:.2f}")
        self.error.setText(f"{found.squared_error:.4f}")
        self.input_view.show_depth(found.source, f"{entry.path.name}, as the loss sees it")
        self.view.show_depth(found.decoded, "Reconstruction")
        differences = np.abs(found.source - found.decoded) / (1 - FARTHEST)
        self.error_view.show_depth(differences, "Where they differ")
