"""The gallery: every shape of the document, with its state and any error on its own tile."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from qae_studio.gui.align.shape_tiles import ShapeTiles
from qae_studio.gui.sections import Section
from qae_studio.gui.widgets import Segments, column, plain_tip, row
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session import review
from qae_studio.session.document import Row
from qae_studio.session.folders import by_folder, folder_of, folder_titles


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
        self.filter.setMinimumWidth(90)
        self.order = Segments(
            {"folder": "Folder", "doubt": "Doubt"},
            {"folder": "By folder, and by doubt within each", "doubt": "Most doubtful first"},
        )
        self.setProperty("role", "panel")
        choices = row(2, self.filter, 6, self.order, 10, spacing=0)
        choices.setStretchFactor(self.filter, 1)
        layout = column(row(2, self.search, 10, spacing=0), choices, self.shapes, spacing=6)
        layout.setContentsMargins(8, 10, 0, 8)
        self.setLayout(layout)
        self.setMinimumWidth(220)

        refresher(self, self.refresh, session.document_changed, session.shapes_changed)
        self.search.textChanged.connect(self.refresh)
        self.filter.currentIndexChanged.connect(self.refresh)
        self.order.chosen.connect(self.refresh)

    @property
    def listed(self) -> list[Path]:
        """What the filter and the search let through, in the order of the tiles."""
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
        before = self.listed
        self.shapes.show_sections([each for each in self._sections(listed) if each.keys])
        if self.listed != before:
            self.listed_changed.emit()

    def _sections(self, listed: list[Path]) -> list[Section]:
        if self.order.current == "doubt":
            return [Section("", listed)]
        titles = folder_titles(set(map(folder_of, self._order)))
        return [Section(titles[folder], paths) for folder, paths in by_folder(listed).items()]

    def show_everything(self) -> None:
        self.search.clear()
        self.filter.setCurrentIndex(0)
