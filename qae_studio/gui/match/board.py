"""The views of the shapes and their points, and what the mouse does in them."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QWidget

from qae_studio.geometry.depth import SIZE
from qae_studio.gui.actions import Actions
from qae_studio.gui.match.drawings import reference_drawing, shape_drawing
from qae_studio.gui.match.exchange import ExportMenu, choose_table
from qae_studio.gui.match.gallery import MatchGallery
from qae_studio.gui.match.panes import MeshPoints, Pane
from qae_studio.gui.match.side_lists import PointList, side_panel
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import (
    ElidedLabel,
    Slider,
    button,
    column,
    counted,
    holder,
    label,
    panel,
    plain_tip,
    row,
    set_role,
    tool_button,
)
from qae_studio.gui.workspace import Studio
from qae_studio.session import landmarks
from qae_studio.session.matching import Matching
from qae_studio.workflows.match.points import Subject
from qae_studio.workflows.match.views import MeshView

_MOST_SLIDING = 16  # tiles; more would make the slider lag, so they wait for its release
_MODELS = "Improved warps", "The paper's warps"


class Board(QWidget):
    def __init__(self, studio: Studio, matching: Matching) -> None:
        super().__init__()
        self.studio, self.session, self.matching = studio, studio.session, matching
        self._chosen: Path | None = None

        self.points = PointList(
            self.session,
            "Click on the source to place a point. It appears on every other shape at once, "
            "and follows as you drag.",
            ("corrected", "poor"),
        )
        self.side = side_panel(self.points)
        self.gallery = MatchGallery(matching)
        self._actions = Actions(self)
        self.reset = self._actions.add(
            "Undo this shape's corrections",
            self._reset,
            glyph="arrow-counter-clockwise",
            when=self._has_corrections,
        )
        self.promote = self._actions.add(
            "Make this the source", self._promote, glyph="swap", when=lambda: self.target
        )
        self.in_3d = self._actions.add(
            "Show the points on the mesh",
            self.refresh,
            "3",
            glyph="cube",
            checkable=True,
            when=lambda: self.target and isinstance(self.target.view, MeshView),
        )
        self.source = Pane("source", "Source")
        self.reference = Pane("reference", "Reference space")
        self.match = Pane(
            "match", "Match", *map(tool_button, (self.reset, self.promote, self.in_3d))
        )
        self.mesh = MeshPoints(studio)
        self.match.stack.addWidget(self.mesh)
        self._build_tools()

        stage = row(self.side, self.source, self.reference, self.match)
        for pane in (self.source, self.reference, self.match):
            stage.setStretchFactor(pane, 1)
        below = panel(column(self._tools, self.gallery, spacing=4, margin=8))
        above = holder(stage)
        above.setMinimumHeight(220)
        # Else the views would jump when the list of points takes the place of its hint.
        above.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        page = column(above, below)
        page.setStretchFactor(above, 56)
        page.setStretchFactor(below, 44)
        self.setLayout(page)
        self._connect()

    def _build_tools(self) -> None:
        self.slider = Slider()
        self.slider.setMaximum(100)
        self.slider.setSingleStep(5)
        self.slider.setFixedWidth(170)
        self.slider.setToolTip(plain_tip("Warp every shape onto its reconstruction"))
        self.grid = QCheckBox("Grid")
        self.grid.setToolTip(plain_tip("Show how each shape is deformed"))
        self.reconstructions = QCheckBox("Reconstructions")
        self.reconstructions.setChecked(True)
        self.others = QCheckBox()
        self.others.setToolTip(plain_tip("Shapes of another kind than the model knows"))
        self.summary = ElidedLabel(role="muted")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.models = QComboBox(minimumContentsLength=14)
        self.models.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.models.addItems(_MODELS)
        self.import_button = button("Import", "download-simple", tip="Points from a CSV file")
        self.export_button = button("Export", "export", tip="The points on every shape")
        self.export_menu = ExportMenu(
            self, self.studio, ("2d", "3d", "slicer"), partial(landmarks.export, self.matching)
        )
        self.export_button.setMenu(self.export_menu)
        self._extras = holder(
            row(self.others, 4, self.models, self.import_button, self.export_button)
        )
        morph = label("Shape", "muted"), self.slider, label("Reference", "muted")
        self._tools = row(6, *morph, 12, self.grid, 4, self.reconstructions, self.summary, 4)
        self._tools.setStretchFactor(self.summary, 1)
        self._tools.addWidget(self._extras)

    def _connect(self) -> None:
        matching = self.matching
        matching.moved.connect(self._redraw)
        theme.changed.connect(self._redraw)
        for signal in (self.slider.valueChanged, self.grid.toggled, self.points.selection_changed):
            signal.connect(self._redraw)
        self.slider.sliderReleased.connect(self._redraw)
        self.reconstructions.toggled.connect(self.refresh)
        self.models.activated.connect(self.choose_model)
        self.import_button.clicked.connect(lambda: choose_table(self, self.take_table))
        self.points.examples.clicked.connect(self._add_examples)
        self.gallery.chosen.connect(self._choose)
        self.gallery.activated.connect(self._make_source)
        self.source.canvas.clicked.connect(self._add_point)
        self.match.canvas.clicked.connect(lambda _: self.points.select(None))
        for pane in (self.source, self.reference, self.match):
            pane.canvas.point_pressed.connect(self._select_point)
            pane.canvas.dragged.connect(partial(self._drag, pane))
            pane.canvas.dropped.connect(partial(self._drop, pane))

    @property
    def target(self) -> Subject | None:
        subjects, source = self.matching.subjects, self.matching.source
        if self._chosen in subjects and subjects[self._chosen] is not source:
            return subjects[self._chosen]
        return next((each for each in subjects.values() if each is not source), None)

    def _has_corrections(self) -> bool:
        target, points = self.target, self.matching.reference.points
        return bool(target and any(target.path in point.corrections for point in points))

    def set_presenting(self, presenting: bool) -> None:
        self._extras.setVisible(not presenting)

    def take_table(self, file: Path) -> None:
        landmarks.import_csv(self.matching, file)

    def refresh(self) -> None:
        matching = self.matching
        self.others.setText(f"{counted(matching.left_out, 'other shape')} too")
        self.others.setVisible(matching.left_out > 0)
        chosen = matching.landmarks
        self.models.removeItem(len(_MODELS))
        if chosen.model_path:
            self.models.addItem(chosen.model_path.stem)
        self.models.setCurrentIndex(len(_MODELS) if chosen.model_path else int(chosen.paper))
        self.import_button.setEnabled(not matching.busy)
        self.export_button.setEnabled(bool(chosen.points) and not matching.busy)
        has_meshes = any(isinstance(each.view, MeshView) for each in matching.subjects.values())
        self.export_menu.allow({"3d": has_meshes, "slicer": has_meshes})
        self.points.refresh()
        self.gallery.pictures = 1 + self.reconstructions.isChecked()
        self.gallery.arrange()
        poor = sum(subject.fit.poor for subject in matching.subjects.values())
        summary = counted(len(matching.subjects), "shape") + f", {poor} fitted poorly" * bool(poor)
        self.summary.setText(summary + " so far…" * matching.busy)
        self._redraw()

    def _redraw(self) -> None:
        matching = self.matching
        if not self.isVisible() or not (source := matching.source):
            return
        target = self.target
        self._chosen = target.path if target else None
        self.points.refresh()
        share, grid, selected = self.slider.value() / 100, self.grid.isChecked(), self.points.index
        names = [point.name for point in matching.reference.points]
        self.reference.canvas.display(
            reference_drawing(matching, source, grid=grid), names, selected
        )
        for pane, subject in ((self.source, source), (self.match, target)):
            drawing = shape_drawing(matching, subject, share, grid=grid) if subject else None
            message = "" if subject else "Drop more shapes here to see the points on them."
            pane.canvas.display(drawing, names, selected, message)
            poor = subject is not None and subject.fit.poor
            pane.name.setText((subject.path.stem if subject else "") + " · poor fit" * poor)
            set_role(pane.name, "warning" if poor else "muted")

        self._actions.refresh()
        solid = self.in_3d.isEnabled() and self.in_3d.isChecked()
        self.match.stack.setCurrentWidget(self.mesh if solid else self.match.canvas)
        if solid and target:
            self.mesh.display(matching, target)
        gallery = self.gallery
        gallery.source, gallery.target, gallery.selected = source.path, self._chosen, selected
        if not self.slider.isSliderDown() or len(list(gallery.shown())) <= _MOST_SLIDING:
            gallery.share = share
        gallery.viewport().update()

    def _choose(self, path: Path) -> None:
        self._chosen = path
        self._redraw()

    def _make_source(self, path: Path) -> None:
        if (source := self.matching.source) and source.path != path:
            landmarks.choose_source(self.session, path)
            self._choose(source.path)

    def _promote(self) -> None:
        if target := self.target:
            self._make_source(target.path)

    def _reset(self) -> None:
        if target := self.target:
            landmarks.drop_corrections(self.session, target.path)

    def choose_model(self, index: int) -> None:
        if index < len(_MODELS):
            landmarks.change(self.session, "Change the warps", model_path=None, paper=bool(index))

    def _select_point(self, index: int) -> None:
        self.points.select(self.matching.reference.points[index].name)

    def _add_examples(self) -> None:
        if source := self.matching.source:
            landmarks.add_examples(self.matching, source)

    def _add_point(self, pixel: np.ndarray) -> None:
        source = self.matching.source
        if not ((pixel >= -0.5) & (pixel <= SIZE - 0.5)).all():
            self.session.notify("That is outside the picture. Click on the shape.", "error")
        elif source and np.hypot(*source.fit.onto_shape(pixel[None])[0] - pixel) > 3:
            self.points.select(None)
            self.session.notify("Click on the shape itself to place a point.")
        elif source:
            self.points.select(landmarks.add_point(self.matching, source, pixel))

    def _drag(self, pane: Pane, _: int, pixel: np.ndarray) -> None:
        on = self.matching.source if pane is self.source else self.target
        if on and self.points.selected:
            self.matching.show_dragged(
                landmarks.moved(self.matching, self.points.selected, on, pixel)
            )

    def _drop(self, pane: Pane) -> None:
        step = "Move a point" if pane is self.source else "Correct a match"
        landmarks.change(self.session, step, points=self.matching.reference.points)
        self.matching.show_dragged(None)
