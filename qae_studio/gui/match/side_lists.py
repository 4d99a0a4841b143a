"""The side panel: the points or the regions by name, and a key to the marks."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QKeySequence, QPixmap
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from qae_studio.files.landmarks_project import REGION_COLOURS
from qae_studio.gui.actions import action
from qae_studio.gui.match.marks import Kind, mark_label, mark_pixmap, scale_pixmap
from qae_studio.gui.widgets import STRETCH, Slider, button, column, label, panel, row, tool_button
from qae_studio.session import landmarks, surface_edits
from qae_studio.session.session import Session

_KEY: dict[Kind, str] = {"corrected": "Set by hand", "poor": "Poor fit", "missing": "No such part"}


def side_panel(content: QWidget) -> QFrame:
    frame = panel(column(content, margin=10))
    frame.setFixedWidth(216)
    return frame


class NameList(QWidget):
    """Subclasses say what the entries are, and how one is renamed or deleted."""

    selection_changed = Signal()

    def __init__(self, session: Session, noun: str, hint: str) -> None:
        super().__init__()
        self.selected: str | None = None
        self._session = session
        self._names: list[str] = []
        self._pictures: list[QPixmap | None] = []
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setStyleSheet("QLineEdit { padding: 0 2px; border-radius: 4px; }")
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.rename = action(self, f"Rename the {noun}", self._edit, "F2", glyph="pencil-simple")
        keys = QKeySequence.StandardKey.Delete, "Backspace"
        self.delete = action(self, f"Delete the {noun}", self._delete, *keys, glyph="trash")
        self.addActions([self.rename, self.delete])
        self._hint = label(hint, "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._title = row(label(f"{noun.title()}s", "heading"), STRETCH, spacing=0)
        for each in (self.rename, self.delete):
            self._title.addWidget(tool_button(each))
        self._column = column(self._title, self._hint, self.list)
        self._column.setStretchFactor(self.list, 1)
        self.setLayout(self._column)

        self.list.currentRowChanged.connect(
            lambda at: self.select(self._names[at] if at >= 0 else None)
        )
        # Queued: renaming rebuilds the list, whose editor is still closing.
        self.list.itemChanged.connect(self._renamed, Qt.ConnectionType.QueuedConnection)

    def entries(self) -> dict[str, QPixmap]:
        raise NotImplementedError

    def rename_entry(self, old: str, typed: str) -> str:
        raise NotImplementedError

    def delete_entry(self, name: str) -> None:
        raise NotImplementedError

    @property
    def index(self) -> int | None:
        return self._names.index(self.selected) if self.selected in self._names else None

    def select(self, name: str | None) -> None:
        self.selected = name
        self.refresh()
        self.selection_changed.emit()

    def refresh(self) -> None:
        entries = self.entries()
        self.list.blockSignals(True)
        if list(entries) != self._names:
            self._names, self._pictures = list(entries), [None] * len(entries)
            self.list.clear()
            for name in entries:
                item = QListWidgetItem(name, self.list)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for index, picture in enumerate(entries.values()):
            if picture is not self._pictures[index]:
                self._pictures[index], icon = picture, QIcon(picture)
                icon.addPixmap(picture, QIcon.Mode.Selected)
                self.list.item(index).setIcon(icon)
        self.list.setCurrentRow(-1 if self.index is None else self.index)
        self.list.blockSignals(False)
        for each in (self.rename, self.delete):
            each.setEnabled(self.index is not None)
        self._hint.setVisible(not entries)

    def _edit(self) -> None:
        self.list.editItem(self.list.currentItem())

    def _renamed(self) -> None:
        for index, old in enumerate(self._names):
            if (typed := self.list.item(index).text()) != old:
                self._names = []
                self.select(self.rename_entry(old, typed))
                return

    def _delete(self) -> None:
        if (index := self.index) is not None:
            name, kept = self._names[index], self._names[:index] + self._names[index + 1 :]
            self.delete_entry(name)
            self.select(kept[min(index, len(kept) - 1)] if kept else None)


class PointList(NameList):
    def __init__(self, session: Session, hint: str, key: Sequence[Kind]) -> None:
        super().__init__(session, "point", hint)
        self.kinds: dict[str, Kind] = {}  # of their marks; by default, the source's
        self.examples = button("Place a few for me", "sparkle", role="primary")
        self._column.insertWidget(2, self.examples)
        cells = [
            row(mark_label(kind), label(_KEY[kind], "muted"), STRETCH, spacing=2) for kind in key
        ]
        self._column.addLayout(column(row(*cells[:2], spacing=2), *cells[2:], spacing=0))

    def entries(self) -> dict[str, QPixmap]:
        names = (point.name for point in self._session.document.landmarks.points)
        return {name: mark_pixmap(self.kinds.get(name, "source"), 4.5, 2) for name in names}

    def rename_entry(self, old: str, typed: str) -> str:
        return landmarks.rename(self._session, old, typed)

    def delete_entry(self, name: str) -> None:
        landmarks.delete(self._session, name)

    def refresh(self) -> None:
        super().refresh()
        self.examples.setVisible(not self._names)


class RegionList(NameList):
    def __init__(self, session: Session) -> None:
        hint = (
            "Paint on the source, and the same part is painted on every other shape. Drag beside "
            "it to turn the shapes."
        )
        super().__init__(session, "region", hint)
        self._swatches = [scale_pixmap({0: colour}, 12) for colour in REGION_COLOURS]
        self.add = action(self, "Begin another region", self._add, glyph="plus")
        self._title.insertWidget(2, tool_button(self.add))
        self.eraser = action(
            self, "Erase, as with Ctrl", lambda: None, glyph="eraser", checkable=True
        )
        self.brush_size = Slider()
        self.brush_size.setRange(3, 25)
        self.brush_size.setValue(9)
        self._column.addLayout(
            row(label("Brush", "muted"), self.brush_size, tool_button(self.eraser))
        )

    @property
    def radius(self) -> float:
        """Of the brush, as a share of the shape's size."""
        return self.brush_size.value() / 100

    @property
    def erasing(self) -> bool:
        return self.eraser.isChecked()

    def to_paint(self) -> str:
        """The selected region, or the last, or the name of a first."""
        self.refresh()
        return self._names[-1 if self.index is None else self.index] if self._names else "Region 1"

    def entries(self) -> dict[str, QPixmap]:
        regions = self._session.document.landmarks.regions
        return {name: self._swatches[number - 1] for name, number in regions.items()}

    def rename_entry(self, old: str, typed: str) -> str:
        return surface_edits.rename_region(self._session, old, typed)

    def delete_entry(self, name: str) -> None:
        surface_edits.delete_region(self._session, name)

    def _add(self) -> None:
        self.eraser.setChecked(False)
        self.select(surface_edits.add_region(self._session) or self.selected)
