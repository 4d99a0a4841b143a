"""The gallery: every shape of the document, with its state and any error on its own tile."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QListView

from qae_studio.gui.align.verdict import verdict
from qae_studio.gui.tiles import Tile, TileView
from qae_studio.gui.widgets import column, plain_tip, row
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session import review
from qae_studio.session.document import Row, same_rotation

_Select = QItemSelectionModel.SelectionFlag


class ShapeTiles(TileView):
    picked = Signal()  # by the user, here

    def __init__(self, studio: Studio) -> None:
        super().__init__(narrowest=92, lines=2)
        self._session, self._thumbnails = studio.session, studio.thumbnails
        self._following = False
        self.before = False
        self.setAccessibleName("Shapes")
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        # Not by overriding the slots of these names, which makes PySide free them too early.
        self.selectionModel().selectionChanged.connect(self._lead_session)
        self.selectionModel().currentChanged.connect(self._lead_session)
        self._thumbnails.ready.connect(self.repaint_tiles)
        self._session.selection_changed.connect(self._follow_session)

    def tile(self, path: Path) -> Tile:
        session = self._session
        if (shape := session.document.rows.get(path)) is None:
            return Tile(None, path.name)
        state = verdict(session, shape)
        if path not in session.shapes:
            return Tile(None, path.name, state.word, state.tone, state.glyph, excuse=state.detail)
        picture = self._thumbnails.get(path, session.as_it_was(path) if self.before else None)
        if shape.pending:
            subtitle = state.word
        elif shape.doubtful:
            subtitle = "unsure" if shape.doubt == "pose" else f"{shape.doubt} in doubt"
        else:
            stays = same_rotation(session.rotation(path), session.as_it_was(path))
            subtitle = " · ".join(filter(None, [shape.category, "kept" if stays else "turned"]))
        tone = state.tone if state.glyph else "muted"
        return Tile(picture, path.stem, subtitle, tone, state.glyph)

    def tip(self, path: Path) -> str:
        if (shape := self._session.document.rows.get(path)) is None:
            return ""
        state = verdict(self._session, shape)
        problem = state.detail if state.glyph in ("x-bold", "export-bold") else ""
        return f"{path}\n{state.word}\n{problem}".strip()

    def chosen(self) -> list[Path]:
        """What an action applies to: the selected tiles, or else the shape on the stage."""
        session = self._session
        paths = [self.tiles.keys[index.row()] for index in self.selectedIndexes()]
        return [path for path in paths or [session.selected] if path in session.document.rows]

    def choose(self, paths: list[Path]) -> None:
        self._following = True
        wanted, selection = set(paths), QItemSelection()
        for position, path in enumerate(self.tiles.keys):
            index = self.tiles.index(position)
            if path in wanted:
                selection.select(index, index)
            if path == self._session.selected:
                self.selectionModel().setCurrentIndex(index, _Select.NoUpdate)
        self.selectionModel().select(selection, _Select.ClearAndSelect)
        self._following = False

    def show_paths(self, paths: list[Path]) -> None:
        if paths != self.tiles.keys:
            chosen, scrolled = self.chosen(), self.verticalScrollBar().value()
            self.tiles.set_keys(paths)
            self.choose(chosen)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self.repaint_tiles()

    def _lead_session(self) -> None:
        if self._following or not (indexes := self.selectedIndexes()):
            return
        index: QModelIndex = self.currentIndex() if self.currentIndex() in indexes else indexes[0]
        if (path := self.tiles.keys[index.row()]) in self._session.document.rows:
            self._following = True
            self._session.select(path)
            self._following = False
            self.picked.emit()

    def _follow_session(self) -> None:
        if not self._following:
            self.choose([self._session.selected] if self._session.selected else [])


class Gallery(QFrame):
    listed_changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session = session = studio.session
        self._order: list[Path] = []
        self.shapes = ShapeTiles(studio)
        self.search = QLineEdit(placeholderText="Find", clearButtonEnabled=True)
        self.search.setAcceptDrops(False)
        self.search.setToolTip(plain_tip("Part of a name or of a category"))
        self.filter = QComboBox()
        self.filter.setToolTip(plain_tip("Which shapes to list"))
        self._filters: dict[str, Callable[[Row], bool]] = {
            "All": lambda row: True,
            "To review": lambda row: row.doubtful and row.path in session.shapes,
            "Turned": lambda row: row.moved or row.review in ("turned", "grouped"),
            "Locked": lambda row: row.locked,
            "Problems": lambda row: row.path in session.errors or row.path in session.export_notes,
        }
        self.filter.addItems(list(self._filters))
        self.filter.setMinimumWidth(140)
        self.setProperty("role", "panel")
        layout = column(row(2, self.filter, 6, self.search, 10, spacing=0), self.shapes)
        layout.setContentsMargins(8, 10, 0, 8)
        self.setLayout(layout)
        self.setMinimumWidth(220)

        refresher(self, self.refresh, session.document_changed, session.shapes_changed)
        self.search.textChanged.connect(self.refresh)
        self.filter.currentIndexChanged.connect(self.refresh)

    @property
    def listed(self) -> list[Path]:
        return self.shapes.tiles.keys

    def refresh(self) -> None:
        session = self._session
        rows = session.document.rows
        # Tiles that moved with each new pose could not be clicked, so sorting waits for the last.
        if not (session.posing.is_final or session.model_error):
            self._order = list(dict.fromkeys([*(p for p in self._order if p in rows), *rows]))
        else:
            self._order = review.doubt_order(session)
        for position, (title, passes) in enumerate(self._filters.items()):
            self.filter.setItemText(position, f"{title} ({sum(map(passes, rows.values())):,})")
        passes = list(self._filters.values())[self.filter.currentIndex()]
        text = self.search.text().strip().casefold()
        listed = [
            shape.path
            for shape in map(rows.__getitem__, self._order)
            if passes(shape)
            and (not text or text in f"{shape.relative} {shape.category or ''}".casefold())
        ]
        changed = listed != self.listed
        self.shapes.show_paths(listed)
        if changed:
            self.listed_changed.emit()

    def show_everything(self) -> None:
        self.search.clear()
        self.filter.setCurrentIndex(0)
