"""Match in 3D: the source and one match on their real surfaces, over the tiles of all of them."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLabel, QSizePolicy, QStackedWidget, QWidget

from qae_studio.gui.actions import Actions
from qae_studio.gui.match.exchange import ExportMenu, choose_table
from qae_studio.gui.match.marks import scale_pixmap
from qae_studio.gui.match.pins import kind_of
from qae_studio.gui.match.side_lists import PointList, RegionList, side_panel
from qae_studio.gui.match.surface_gallery import SurfaceGallery
from qae_studio.gui.match.surface_panes import Brush, PointTool, SurfacePane
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import link_cameras
from qae_studio.gui.widgets import (
    ElidedLabel,
    Segments,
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
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session import landmarks, surface_edits, surface_exchange
from qae_studio.session.surface_matching import SurfaceMatching
from qae_studio.workflows.match.colouring import NO_COUNTERPART, QUALITY_SCALE

_LOOKS = {"colours": "Colours", "regions": "Regions", "quality": "Quality", "original": "Original"}
_TIPS = {
    "colours": "Each place has the colour of its counterpart on the source",
    "regions": "Paint parts of the source, and see them on every shape",
    "quality": "How well each place matches. On the source, it is against the shape beside it",
    "original": "Each shape in its own colours",
}
_FRAME_MS = 8


class SurfaceBoard(QWidget):
    table_in_pixels = Signal(object)  # a file that only the outlines can take

    def __init__(self, studio: Studio, matching: SurfaceMatching) -> None:
        super().__init__()
        self.studio, self.session, self.matching = studio, studio.session, matching
        self.points = PointList(
            self.session,
            "Move over the source, and the same place shows on every other shape. Click to keep "
            "it as a point, and drag to turn the shapes.",
            ("corrected", "poor", "missing"),
        )
        self.regions = RegionList(self.session)
        self._lists = QStackedWidget()
        for each in (self.points, self.regions):
            self._lists.addWidget(each)
        self.side = side_panel(self._lists)
        self._actions = Actions(self)
        self.reset = self._actions.add(
            "Undo this shape's corrections",
            self._reset,
            glyph="arrow-counter-clockwise",
            when=lambda: any(matching.target in p.corrections for p in matching.landmarks.points),
        )
        self.promote = self._actions.add(
            "Make this the source",
            lambda: self._make_source(matching.target),
            glyph="swap",
            when=lambda: matching.target,
        )
        tools = map(tool_button, (self.reset, self.promote))
        self.source = SurfacePane(studio.renderer, matching, "source", "Source")
        self.match = SurfacePane(studio.renderer, matching, "match", "Match", *tools)
        self.gallery = SurfaceGallery(studio.renderer, matching)

        stage = row(self.side, self.source, self.match)
        for pane in (self.source, self.match):
            stage.setStretchFactor(pane, 1)
        above = holder(stage)
        above.setMinimumHeight(260)
        above.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        below = panel(column(self._build_tools(), self.gallery, spacing=4, margin=8))
        page = column(above, below)
        page.setStretchFactor(above, 63)
        page.setStretchFactor(below, 37)
        self.setLayout(page)
        self._connect()
        self._set_look(self.looks.current)

    def _build_tools(self) -> QWidget:
        self.looks = Segments(_LOOKS, _TIPS)
        self._scale = _swatch(QUALITY_SCALE, 70, "Poor", "Good")
        self._grey = _swatch({0: NO_COUNTERPART}, 12, "", "No counterpart")
        self.summary = ElidedLabel(role="muted")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.others = QCheckBox()
        self.others.setToolTip(plain_tip("Shapes of another kind than the source"))
        self.import_button = button("Import", "download-simple", tip="Points from a CSV file")
        self.export_button = button("Export", "export", tip="What was carried to every shape")
        self.export_menu = ExportMenu(
            self,
            self.studio,
            ("3d", "slicer", "regions", "colours"),
            lambda kind, target: surface_exchange.export(self.matching, kind, target),
        )
        self.export_button.setMenu(self.export_menu)
        self._extras = holder(row(self.others, 4, self.import_button, self.export_button))
        tools = row(self.looks, 8, self._scale, self._grey, self.summary, 4, self._extras)
        tools.setStretchFactor(self.summary, 1)
        return holder(tools)

    def _connect(self) -> None:
        self._later = refresher(self, self.refresh, self.matching.changed)
        self._later.setInterval(_FRAME_MS)
        link_cameras(self.source.view, self.match.view)
        self.source.view.camera_changed.connect(self.gallery.follow)
        for signal in (
            self.source.view.camera_changed,
            self.points.selection_changed,
            theme.changed,
        ):
            signal.connect(self._redraw)
        self.looks.chosen.connect(self._set_look)
        self.source.view.clicked.connect(self._add_point)
        self.match.view.clicked.connect(lambda: self.points.select(None))
        self.points.examples.clicked.connect(self._add_examples)
        self.gallery.chosen.connect(self.matching.choose)
        self.gallery.activated.connect(self._make_source)
        self.import_button.clicked.connect(lambda: choose_table(self, self.take_table))

    def set_presenting(self, presenting: bool) -> None:
        self._extras.setVisible(not presenting)

    def take_table(self, file: Path) -> None:
        surface_exchange.import_csv(self.matching, file, self.table_in_pixels.emit)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        matching, marks = self.matching, self.matching.landmarks
        self.others.setText(f"{counted(matching.left_out, 'other shape')} too")
        self.others.setVisible(matching.left_out > 0)
        summary = counted(len(matching.paths), "shape") + " so far…" * self.session.busy
        lost = matching.lost
        if elsewhere := sum(len(point.mark) == 2 or point.anchor in lost for point in marks.points):
            summary += f"; {counted(elsewhere, 'point')} on a picture or a missing file"
        self.summary.setText(summary)
        for each in (self.import_button, self.export_button):
            each.setEnabled(not self.session.busy)
        has_points = len(marks.points) > elsewhere
        self.export_menu.allow({"3d": has_points, "slicer": has_points, "regions": marks.strokes})
        spots = matching.spots(matching.target) if matching.target else {}
        self.points.kinds = {name: kind_of(spot, False) for name, spot in spots.items()}
        self.points.refresh()
        self.regions.refresh()
        self._actions.refresh()
        self._redraw()

    def _redraw(self) -> None:
        matching, selected = self.matching, self.points.selected
        for pane, path in ((self.source, matching.source), (self.match, matching.target)):
            pane.display(path, selected, with_points=matching.look != "regions")
            error = matching.error(path) if path else "Drop more shapes here to match them."
            pane.view.set_message(error or "")
            trace = matching.trace(path) if path and pane is self.match else None
            quality = f" · quality {trace.mean_quality:.0%}" if trace else ""
            pane.name.setText((path.stem if path else "") + quality)
            set_role(pane.name, "warning" if trace and trace.is_poor else "muted")
        self.gallery.selected = selected
        self.gallery.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._later.start()

    def _set_look(self, look: Any) -> None:
        paints = look == "regions"
        self._lists.setCurrentWidget(self.regions if paints else self.points)
        self._scale.setVisible(look == "quality")
        self._grey.setVisible(look in ("colours", "quality"))
        source, match = (PointTool(pane, self.points) for pane in (self.source, self.match))
        self.source.view.set_tool(Brush(self.source, self.regions) if paints else source)
        self.match.view.set_tool(None if paints else match)
        self.matching.set_look(look)

    def _make_source(self, path: Path | None) -> None:
        if path and (source := self.matching.source) and source != path:
            landmarks.choose_source(self.session, path)
            self.matching.catch_up()
            self.matching.choose(source)

    def _reset(self) -> None:
        if target := self.matching.target:
            landmarks.drop_corrections(self.session, target)

    def _add_point(self, position: QPointF) -> None:
        source, mark = self.matching.source, self.source.mark(self.source.view.pick(position))
        if self.matching.look != "regions":
            added = surface_edits.add_point(self.session, source, mark) if source and mark else None
            self.points.select(added)

    def _add_examples(self) -> None:
        if source := self.matching.source:
            surface_edits.add_examples(self.session, source)


def _swatch(stops: dict[float, str], width: int, before: str, after: str) -> QWidget:
    picture = QLabel()
    picture.setPixmap(scale_pixmap(stops, width))
    return holder(row(label(before, "muted"), picture, label(after, "muted"), spacing=5))
