"""Tables into and out of Explore: the user's, to colour the map by, and ours, of the codes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFileDialog, QMenu, QWidget

from qae_studio.files.places import stable_path
from qae_studio.gui.explore.map_colours import Colouring, colouring_of
from qae_studio.gui.explore.page import SLOW_LANE
from qae_studio.gui.saving import ask_where
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import counted, plain_tip
from qae_studio.gui.workspace import Studio
from qae_studio.session.derived import Latest
from qae_studio.session.library import Library
from qae_studio.session.shelf import Shelf

if TYPE_CHECKING:
    from qae_studio.files.shape_table import ShapeTable

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

_FORMATS = {"CSV table": ".csv", "NumPy arrays": ".npz"}
_TIP = "What the colours show. Choose or drop a CSV file with a column of file names."
_MOST_COLUMNS = 200  # that the menu lists
_FIXED = 2  # items before the columns: the category, and choosing a file


def _names(shelf: Shelf, library: Library) -> dict[Path, Path]:
    """Each shape's path below the folder that was opened."""
    rows = shelf.rows
    return {p: rows[p].relative if p in rows else Path(p.name) for p in library.entries}


def _read(path: Path, _reading: int, names: Mapping[Path, Path]) -> tuple[list[Path], ShapeTable]:
    from qae_studio.files.shape_names import Named
    from qae_studio.files.shape_table import read_shape_table

    shapes = [Named(stable_path(shape), relative) for shape, relative in names.items()]
    return list(names), read_shape_table(path, shapes)


class ColourChoice(QComboBox):
    chosen = Signal(object)  # a Colouring, or None for the model's categories

    def __init__(self, studio: Studio, shelf: Shelf) -> None:
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._session, self._shelf = studio.session, shelf
        self.path: Path | None = None
        self._readable: Path | None = None  # to go back to, if the next cannot be read
        self._column: str | None = None
        self._names: dict[Path, Path] = {}
        self._readings, self._is_new = 0, False
        self._table = Latest(
            self._session.jobs,
            SLOW_LANE,
            _read,
            self._take,
            on_error=self._fail,
            keep_outdated=True,
        )
        self.addItems(["Colour by category", "Colour by a table…"])
        self.setMaximumWidth(220)
        self.setAccessibleName("Colours of the map")
        self.setToolTip(plain_tip(_TIP))
        self.activated.connect(self._activate)

    def set_library(self, library: Library) -> None:
        self._names = _names(self._shelf, library)
        self._ask()

    def open_table(self, path: Path) -> None:
        """Reads it afresh, since it may have been edited."""
        self.path, self._is_new = path, True
        self._readings += 1
        self._ask()

    def _ask(self) -> None:
        if self.path and self._names:
            self._table.want(self.path, self._readings, self._names)

    def _activate(self, index: int) -> None:
        if index != _FIXED - 1:
            self._column = self.itemData(index)
        self._show()
        if index == _FIXED - 1:
            patterns = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
            start = str(self.path or next(iter(self._names), Path()).parent)
            name, _ = QFileDialog.getOpenFileName(
                self, "Colour the map", start, f"Tables ({patterns})"
            )
            if name:
                self.open_table(Path(name))

    def _take(self) -> None:
        if self._table.lacking or self._table.error:
            return
        assert self._table.value and self.path
        paths, table = self._table.value
        headings = list(table.columns)[:_MOST_COLUMNS]
        if self._column not in headings and (self._is_new or self._column):
            self._column = headings[0]
        if headings != [self.itemData(index) for index in range(_FIXED, self.count())]:
            self._list(headings)
        found = (
            f"{self.path.name} has rows for {table.matched:,} of {counted(len(paths), 'shape')}."
        )
        self.setToolTip(plain_tip("\n".join([found, *table.remarks])))
        if self._is_new:
            self._session.notify(
                "\n".join([found, *table.remarks]), "error" if table.remarks else "info"
            )
        self._readable, self._is_new = self.path, False
        self._show()

    def _fail(self, message: str) -> None:
        self._session.notify(message, "error")
        self.path = self._readable if self._is_new else None
        self._readable, self._is_new = None, False
        self._readings += 1
        if self.path:
            self._ask()
        else:
            self._column = None
            self._list([])
            self.setToolTip(plain_tip(_TIP))
            self._show()

    def _list(self, headings: Sequence[str]) -> None:
        while self.count() > _FIXED:
            self.removeItem(_FIXED)
        for heading in headings:
            self.addItem(f"Colour by {' '.join(heading.split())}", heading)

    def _show(self) -> None:
        colouring: Colouring | None = None
        if self._column and (read := self._table.value) and self._column in read[1].columns:
            colouring = colouring_of(self._column, read[0], read[1].columns[self._column])
        self.setCurrentIndex(self.findData(self._column) if colouring else 0)
        self.chosen.emit(colouring)


def offer_codes(menu: QMenu, owner: QWidget, studio: Studio, lane: str) -> QAction:
    action = menu.addAction("Table of codes…", partial(_export, studio, owner, lane))
    theme.set_icon(action, "table")
    return action


def _export(studio: Studio, parent: QWidget, lane: str) -> None:
    """Of every shape that has a code, as `qae-studio encode` writes them."""
    session = studio.session
    library = session.shelf.library()
    tables = [choice.path for choice in parent.findChildren(ColourChoice) if choice.path]
    path = library and ask_where(studio, parent, "Export codes", "codes", _FORMATS, tables)
    if library and path:
        session.notify(f"Exporting {path.name}…")
        session.jobs.submit(
            lane,
            partial(_write, library, _names(session.shelf, library), path),
            on_item=lambda share: session.notify(f"Exporting {path.name}… {share:.0%}"),
            on_done=lambda _: session.notify(f"Saved {path}"),
        )


def _write(library: Library, names: Mapping[Path, Path], path: Path) -> Iterator[float]:
    from qae_studio.files.columns import write_columns
    from qae_studio.workflows import codes
    from qae_studio.workflows.inputs import Input

    rows = []
    for file, entry in library.entries.items():
        coded = codes.Coded(
            Input(names[file].as_posix(), file), entry.category, entry.grid, entry.code
        )
        rows.append(codes.measured(library.modality, library.model, coded))
        yield len(rows) / len(names)
    write_columns(path, codes.columns_of(rows))
