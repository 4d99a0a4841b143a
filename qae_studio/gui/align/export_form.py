"""The choices of an export: which shapes, where to, in which frame, and what else changes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QGridLayout, QLineEdit, QWidget

from qae_studio.bundled import SAMPLES
from qae_studio.files.conventions import PRESETS, fixed_up
from qae_studio.files.copy_options import CopyOptions
from qae_studio.files.project import ExportChoices, Preset, Scope
from qae_studio.geometry.frames import AXES, Frame
from qae_studio.gui.widgets import STRETCH, button, column, counted, holder, label, plain_tip, row
from qae_studio.session.folders import shown_path
from qae_studio.session.session import Session
from qae_studio.session.units import unit_of

_SCOPES: dict[Scope, str] = {
    "all": "All",
    "selected": "Selected",
    "filtered": "Listed in the gallery",
    "reviewed": "Reviewed, or in no doubt",
}
_PRESETS: dict[Preset, tuple[str, str]] = {
    "manifest": ("As in the manifest", "Each copy keeps the frame that the manifest gave it."),
    "format": (
        "As each format sees it",
        "The up and front that each file declares: +Z up for STL and 3MF, and otherwise +Y.",
    ),
    "gltf": ("glTF", "The frame of glTF, and of most web viewers."),
    "blender": ("Blender", "Blender's own axes. Import an OBJ with Y forward and Z up."),
    "unreal": ("Unreal", "Facing Unreal's forward axis. Its importer changes the handedness."),
    "unity": ("Unity", "Facing Unity's forward axis. Its importer changes the handedness."),
    "cad": ("Z-up CAD", "Standing on the XY plane, and facing the Front view."),
    "custom": ("Custom", "Any two axes. A copy is turned, and never mirrored."),
}
_ORIGINS = {
    "keep": "Keep the file's origin",
    "centre": "Centre of the shape",
    "floor": "On the floor, below the centre",
}
_UNITS = {"mm": "Millimetres", "cm": "Centimetres", "m": "Metres", "in": "Inches", "ft": "Feet"}
_FIXED = {
    "+Y": " glTF files stay +Y up, and the importer turns them into this frame.",
    "+Z": " 3MF files stay +Z up, as slicers expect.",
}
_AS_GLB = "A GLB is +Y up, and an importer turns it into its own frame."


class ExportForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session, scopes: Mapping[Scope, Sequence[Path]]) -> None:
        super().__init__()
        self._session, self._scopes = session, scopes
        choices, copies = session.document.export, session.document.export.copies
        ready = {key: sum(path in session.shapes for path in scopes[key]) for key in scopes}
        titles = {key: f"{_SCOPES[key]} ({ready[key]:,})" for key in scopes}
        self.scope = _choice(titles, choices.scope)
        self.folder = QLineEdit(str(choices.folder or _suggested_folder(session)))
        browse = button("Choose…")
        browse.setAutoDefault(False)
        has_frames = any(each.frame for each in session.rows.values())
        presets = {
            key: text[0] for key, text in _PRESETS.items() if key != "manifest" or has_frames
        }
        self.preset = _choice(presets, choices.preset)
        frame, axes = choices.frame or Frame(), {name: name for name in AXES}
        self.up, self.front = _choice(axes, frame.up), _choice(axes, frame.front)
        self._axes = holder(row(label("Up", "muted"), self.up, label("Front", "muted"), self.front))
        self._about_frame = label(role="muted", wrap=True)
        self.origin = _choice(_ORIGINS, choices.origin)
        formats = {None: "Each file's own", "glb": "GLB, with the textures inside"}
        self.format = _choice(formats, copies.convert)
        self.units = _choice({None: "Each file's own", **_UNITS}, copies.units)
        self._in_metres = _choice({None: "Metres, as in any GLB"}, None)
        self._in_metres.setEnabled(False)
        self.source_units = _choice({None: "Not known", **_UNITS}, copies.source_units)
        self._unitless = label(role="muted")
        self._source = holder(row(self._unitless, self.source_units, STRETCH))
        self.bake = QCheckBox("Bake the turn into the vertices")
        self.bake.setChecked(copies.bake)
        self.bake.setToolTip(plain_tip("No node is added, so Blender shows no extra empty."))
        self.thumbnails = QCheckBox("Thumbnails")
        self.thumbnails.setChecked(copies.thumbnails)
        self.thumbnails.setToolTip(plain_tip("A PNG of each shape, in the folder thumbnails."))

        lines = {
            "Shapes": row(self.scope),
            "Folder": row(self.folder, browse),
            "Origin": row(self.origin),
            "Frame": row(self.preset, self._axes),
            "": row(self._about_frame),
            "Format": row(self.format),
            "Units": column(self.units, self._in_metres, self._source, spacing=10),
            "Also": row(self.bake, 12, self.thumbnails, STRETCH),
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(10)
        for position, (name, line) in enumerate(lines.items()):
            title = label(name)
            title.setFixedHeight(self.scope.sizeHint().height() if name else 0)
            grid.addWidget(title, position, 0, Qt.AlignmentFlag.AlignTop)
            grid.addLayout(line, position, 1)
        lines["Frame"].setStretch(0, 1)

        browse.clicked.connect(self._browse)
        self.folder.textChanged.connect(self._refresh)
        for box in self.findChildren(QComboBox):
            box.currentIndexChanged.connect(self._refresh)
        for check in (self.bake, self.thumbnails):
            check.toggled.connect(self._refresh)
        self._refresh()

    @property
    def paths(self) -> Sequence[Path]:
        scope = self.scope.currentData()  # more may have been found since the form was made
        return list(self._session.rows) if scope == "all" else self._scopes[scope]

    @property
    def destination(self) -> Path:
        return Path(os.path.expanduser(self.folder.text().strip().strip('"')))  # noqa: PTH111

    @property
    def copies(self) -> CopyOptions:
        convert = self.format.currentData()
        units = None if convert else self.units.currentData()
        source_units = self.source_units.currentData() if convert or units else None
        return CopyOptions(
            source_units, units, self.bake.isChecked(), convert, self.thumbnails.isChecked()
        )

    def choices(self) -> ExportChoices:
        """Only while there is no `problem`."""
        preset = self.preset.currentData()
        frame = (
            Frame(self.up.currentData(), self.front.currentData()) if preset == "custom" else None
        )
        origin, scope = self.origin.currentData(), self.scope.currentData()
        return ExportChoices(preset, frame, origin, self.destination, self.copies, scope)

    def problem(self) -> str:
        is_custom, copies = self.preset.currentData() == "custom", self.copies
        if is_custom and self.up.currentText()[1] == self.front.currentText()[1]:
            return "Up and front must be different axes."
        if not self.destination.is_absolute():
            return "Choose a folder, or type its full path."
        if copies.units and not copies.source_units and (count := self.count_unitless()):
            return f"No unit is known for {counted(count, 'file')}. Choose one above."
        return ""

    def count_unitless(self) -> int:
        session = self._session
        return sum(session.holds(path) and not unit_of(session, path) for path in self.paths)

    def _refresh(self) -> None:
        preset, copies = self.preset.currentData(), self.copies
        if frame := PRESETS.get(preset):
            self.up.setCurrentText(frame.up)
            self.front.setCurrentText(frame.front)
        has_axes = preset not in ("format", "manifest")
        self._axes.setVisible(has_axes)
        self._axes.setEnabled(preset == "custom")
        about = _PRESETS[preset][1]
        if copies.convert:
            about = _AS_GLB
        elif has_axes:
            ups = {fixed_up(path.suffix) for path in self.paths} - {self.up.currentText()}
            about += "".join(text for up, text in _FIXED.items() if up in ups)
        self._about_frame.setText(about)
        self.units.setVisible(not copies.convert)
        self._in_metres.setVisible(bool(copies.convert))
        unitless = self.count_unitless() if copies.units or copies.convert else 0
        self._unitless.setText(f"Unit of the {counted(unitless, 'file')} with none stated")
        self._source.setVisible(bool(unitless))
        self.changed.emit()

    def _browse(self) -> None:
        start = str(self.destination.parent)
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder for the copies", start):
            self.folder.setText(name)


def _choice(titles: Mapping[Any, str], chosen: object) -> QComboBox:
    box = QComboBox()
    for key, title in titles.items():
        box.addItem(title, key)
    box.setCurrentIndex(list(titles).index(chosen) if chosen in titles else 0)
    return box


def _suggested_folder(session: Session) -> Path:
    """Beside the folder that the first shape came from, or its archive if all came in archives."""
    rows = session.rows.values()
    first = min(rows, key=lambda row: shown_path(row.path) != row.path)
    path = shown_path(first.path)
    if path.is_relative_to(SAMPLES.resolve()):
        return Path.home() / "samples aligned"
    source = path.parents[min(len(first.relative.parts), len(path.parents)) - 1]
    if path != first.path and path.relative_to(source).parts[0].lower().endswith(".zip"):
        return source / f"{first.relative.parts[0]} aligned"
    if source in (Path.home(), source.parent):
        return source / "aligned"
    return source.with_name(f"{source.name} aligned")
