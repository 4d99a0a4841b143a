"""The map of the latent space, the decoded point, and sliders for the main directions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout

from qae_studio.gui.explore.decoded_view import DecodedView
from qae_studio.gui.explore.deviation_slider import DeviationSlider
from qae_studio.gui.explore.map_canvas import MapCanvas
from qae_studio.gui.explore.map_tables import ColourChoice
from qae_studio.gui.explore.neighbours import Neighbours
from qae_studio.gui.explore.page import SLOW_LANE, Exhibit, Page
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.widgets import (
    GAP,
    STRETCH,
    ElidedLabel,
    button,
    column,
    label,
    panel,
    plain_tip,
    row,
)
from qae_studio.gui.workspace import Studio
from qae_studio.inference.decoding import GridDecoder
from qae_studio.modalities import Modality
from qae_studio.session.derived import Latest
from qae_studio.session.library import Encoded, Library, codes_of, grids_of
from qae_studio.session.shelf import Shelf

if TYPE_CHECKING:
    from qae_studio.inference.latent_map import Directions, LatentMap
    from qae_studio.learning.model import Model

DIRECTIONS = 5
_DEVIATIONS = 2
_FEWEST_FOR_DIRECTIONS = 3  # a smaller category takes the directions of the whole map


@dataclass(frozen=True, eq=False)
class _Chart:
    entries: Sequence[Encoded]
    latent_map: LatentMap
    decoder: GridDecoder
    directions: Mapping[str | None, Directions]  # by category; None for all the shapes


def _prepare(modality: Modality, model: Model, entries: Sequence[Encoded]) -> _Chart:
    from qae_studio.inference.latent_map import build_map, main_directions

    codes = codes_of(entries)
    directions: dict[str | None, Directions] = {None: main_directions(codes, DIRECTIONS)}
    for category in {entry.category for entry in entries} - {None}:
        members = [entry.category == category for entry in entries]
        if sum(members) >= _FEWEST_FOR_DIRECTIONS:
            directions[category] = main_directions(codes[members], DIRECTIONS)
    some = entries[:: len(entries) // 16 + 1]
    decoder = modality.decoder(model, codes_of(some), grids_of(some))
    return _Chart(entries, build_map(codes), decoder, directions)


class MapPage(Page):
    def __init__(
        self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails, view: type[DecodedView]
    ) -> None:
        super().__init__(studio, shelf, thumbnails)
        self._library: Library | None = None
        self._charted = Latest(
            self.session.jobs, SLOW_LANE, _prepare, self._take_chart, keep_outdated=True
        )
        self._code: np.ndarray | None = None  # at the probe, before the sliders move it
        self._on_shape: Path | None = None
        self._followed: Path | None = None
        self._axes = np.empty((0, 0))

        self.canvas = MapCanvas(self.thumbnails)
        self.view = view(studio)
        self.neighbours = Neighbours(self.thumbnails)
        self.category = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.category.setToolTip("Which shapes the map shows")
        self.colours = ColourChoice(studio, shelf)
        self.sliders = [
            DeviationSlider(f"Direction {n + 1}", _DEVIATIONS) for n in range(DIRECTIONS)
        ]
        self.reset = button("Reset", role="link", tip="Put the sliders back in the middle")
        self._shares = [label(role="muted") for _ in self.sliders]
        self._heading = ElidedLabel("Main directions", "section")
        self._lay_out()

        self.canvas.probed.connect(self.probe)
        self.canvas.shape_clicked.connect(self.go_to)
        self.neighbours.picked.connect(self.go_to)
        self.category.activated.connect(self._chart_shapes)
        self.colours.chosen.connect(self.canvas.set_colouring)
        self.reset.clicked.connect(self._reset)
        for slider in self.sliders:
            slider.valueChanged.connect(self._decode)

    def _lay_out(self) -> None:
        hint = ElidedLabel("Click or drag to decode a point. Scroll to zoom.", "muted")
        hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        tools = row(hint, 4, self.colours, self.category)
        tools.setStretch(0, 1)
        self.tools.setLayout(tools)
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for number, (slider, share) in enumerate(zip(self.sliders, self._shares, strict=True)):
            share.setToolTip(plain_tip("Its share of the variation among these shapes"))
            share.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            share.setFixedWidth(32)
            for place, widget in enumerate((label(str(number + 1), "muted"), slider, share)):
                grid.addWidget(widget, number, place)
        self.reset.setStyleSheet("padding: 0; min-height: 0")  # else the panel grows for it
        heading = row(self._heading, STRETCH, self.reset)
        self.extras = [
            panel(row(self.neighbours, margin=12)),
            panel(column(heading, STRETCH, grid, spacing=4, margin=12)),
        ]
        layout = QGridLayout(self)
        layout.setSpacing(GAP)
        layout.setContentsMargins(0, 0, 0, 0)
        for place, widget in enumerate((self.canvas, self.view, *self.extras)):
            layout.addWidget(widget, *divmod(place, 2))
        layout.setColumnStretch(0, 3)
        layout.setColumnStretch(1, 2)
        layout.setRowStretch(0, 1)

    @property
    def _chart(self) -> _Chart | None:
        return self._charted.value

    def set_library(self, library: Library) -> None:
        self._library = library
        self.colours.set_library(library)
        choices = [(f"All shapes ({len(library.entries):,})", "")] + [
            (f"{name} ({library.counts[name]:,})", name)
            for name in library.model.categories
            if 1 < library.counts[name] < len(library.entries)
        ]
        if not self.category.view().isVisible():
            current = self.category.currentData()
            self.category.clear()
            for title, name in choices:
                self.category.addItem(title, name)
            self.category.setCurrentIndex(max(0, self.category.findData(current)))
        self._chart_shapes()
        selected = self.shelf.selected
        if selected and selected != self._followed and selected in library.entries:
            self.go_to(selected)

    def go_to(self, path: Path) -> None:
        """Decodes a shape's own point, showing all shapes if it is not among those shown."""
        self._followed = path
        self.shelf.select(path)
        paths = [entry.path for entry in self._chart.entries] if self._chart else []
        if self._chart and path in paths:
            self.probe(self._chart.latent_map.points[paths.index(path)], path)
        else:
            self.category.setCurrentIndex(0)
            self._chart_shapes()

    def probe(self, point: np.ndarray, on_shape: Path | None = None) -> None:
        if not (chart := self._chart):
            return
        indices, weights = chart.latent_map.blend_at(point)
        self._code, self._on_shape = chart.latent_map.code_at(point), on_shape
        self.canvas.set_probe(point, list(zip(indices.tolist(), weights.tolist(), strict=True)))
        parts = [
            f"{weight:.0%} {chart.entries[index].path.stem}"
            for index, weight in zip(indices, weights, strict=True)
            if weight >= 0.1
        ]
        self.view.set_caption(f"{on_shape.name}, decoded" if on_shape else " + ".join(parts))
        self._show_directions(chart, chart.entries[indices[0]].category)
        self._reset()

    def exhibit(self) -> Exhibit | None:
        name = f"{self._on_shape.stem}-decoded" if self._on_shape else "latent-point"
        surface = self.view.finest()
        return None if surface is None else Exhibit(name, [surface], self.view.camera)

    def _chart_shapes(self) -> None:
        if not (library := self._library):
            return
        category = self.category.currentData()
        entries = (category and library.of_category(category)) or list(library.entries.values())
        self._charted.want(library.modality, library.model, entries)

    def _take_chart(self) -> None:
        if not (chart := self._chart):
            return
        points = chart.latent_map.points
        self.canvas.set_shapes(chart.entries, points, chart.decoder.model.categories)
        paths = [entry.path for entry in chart.entries]
        showcase = [entry.path for entry in self._library.showcase()[:1]] if self._library else []
        path = next(p for p in (self.shelf.selected, *showcase, paths[0]) if p and p in paths)
        self.probe(points[paths.index(path)], path)

    def _show_directions(self, chart: _Chart, category: str | None) -> None:
        category = category if category in chart.directions else None
        directions = chart.directions[category]
        self._axes = directions.axes
        self._heading.setText(f"Main directions: {category or 'all shapes'}")
        for number, (slider, share) in enumerate(zip(self.sliders, self._shares, strict=True)):
            slider.setEnabled(number < len(self._axes))
            share.setText(f"{directions.shares[number]:.0%}" if slider.isEnabled() else "")

    def _reset(self) -> None:
        for slider in self.sliders:
            slider.blockSignals(True)
            slider.setValue(0)
            slider.blockSignals(False)
        self._decode()

    def _decode(self) -> None:
        chart, library = self._chart, self._library
        if (
            not (chart and library)
            or self._code is None
            or chart.decoder.model is not library.model
        ):
            return
        moves = np.array([slider.deviations for slider in self.sliders[: len(self._axes)]])
        code = self._code + moves @ self._axes
        self.reset.setVisible(bool(moves.any()))
        self.neighbours.show_nearest(library, code, but=None if moves.any() else self._on_shape)
        self.view.show_code(chart.decoder, code)
