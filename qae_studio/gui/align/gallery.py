"""The gallery: every shape of the document, with its state and any error on its own tile."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from qae_studio.gui.align.shape_tiles import ShapeTiles
from qae_studio.gui.align.size_panel import accept_likely, size_mark
from qae_studio.gui.marks import StateMark
from qae_studio.gui.sections import Section
from qae_studio.gui.widgets import (
    ElidedLabel,
    Segments,
    button,
    column,
    counted,
    holder,
    plain_tip,
    row,
)
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session import review
from qae_studio.session.document import Row
from qae_studio.session.folders import by_folder, folder_of, folder_titles

ODD_SIZE, DUPLICATES, SIMILAR = "Odd size", "Duplicates", "Similar"


class Gallery(QFrame):
    listed_changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session = session = studio.session
        self._order: list[Path] = []
        self._example: Path | None = None  # the shape that the similar ones are like
        self._scores: dict[Path, float] = {}
        self._copies: list[list[Path]] = []
        self._keepers: set[Path] = set()
        self._odd: dict[Path, float] = {}
        self.shapes = ShapeTiles(studio, self._remark)
        self.search = QLineEdit(placeholderText="Find", clearButtonEnabled=True)
        self.search.setAcceptDrops(False)
        self.search.setToolTip(plain_tip("Part of a name, a folder, a format or a category"))
        self.filter = QComboBox()
        self.filter.setToolTip(plain_tip("Which shapes to list"))
        self._filters: dict[str, Callable[[Row], bool]] = {
            "All": lambda row: True,
            "To review": lambda row: row.doubtful and row.path in session.shapes,
            "Turned": lambda row: row.moved or row.review in ("turned", "grouped"),
            "Locked": lambda row: row.locked,
            "Problems": lambda row: row.path in session.errors or row.path in session.export_notes,
            ODD_SIZE: lambda row: row.path in self._odd,
        }
        for title in (*self._filters, DUPLICATES, SIMILAR):
            self.filter.addItem(title, title)
        self.filter.setMinimumWidth(90)
        self.order = Segments(
            {"folder": "Folder", "doubt": "Doubt"},
            {"folder": "By folder, and by doubt within each", "doubt": "Most doubtful first"},
        )
        self.note, self.offer = ElidedLabel(role="muted"), button("", role="link")
        choices = row(2, self.filter, 6, self.order, 10, spacing=0)
        choices.setStretchFactor(self.filter, 1)
        notice = row(4, self.note, self.offer, 6, spacing=0)
        notice.setStretchFactor(self.note, 1)
        self._notice = holder(notice)
        self._notice.setFixedHeight(24)
        search = row(2, self.search, 10, spacing=0)
        layout = column(search, choices, self._notice, self.shapes, spacing=6)
        layout.setContentsMargins(8, 10, 0, 8)
        self.setLayout(layout)
        self.setProperty("role", "panel")
        self.setMinimumWidth(240)

        events = session.document_changed, session.shapes_changed, session.likeness.changed
        refresher(self, self.refresh, *events)
        self.search.textChanged.connect(self.refresh)
        self.filter.currentIndexChanged.connect(self._start_listing)
        self.order.chosen.connect(self.refresh)
        self.offer.clicked.connect(self._take_offer)

    @property
    def listed(self) -> list[Path]:
        """What the filter and the search let through, in the order of the tiles."""
        return self.shapes.tiles.keys

    def show_only(self, title: str) -> None:
        """One of the filter's choices, with no search. `SIMILAR` is to the selected shape."""
        self.search.clear()
        if title == self.filter.currentData():
            self._start_listing()
        self.filter.setCurrentIndex(self.filter.findData(title))

    def show_everything(self) -> None:
        self.show_only("All")

    def refresh(self) -> None:
        session, showing = self._session, self.filter.currentData()
        rows, self._odd = session.document.rows, session.sizes.likely
        # Tiles that moved with each new pose could not be clicked, so sorting waits for the last.
        if not (session.posing.is_final or session.model_error):
            self._order = list(dict.fromkeys([*(p for p in self._order if p in rows), *rows]))
        else:
            self._order = review.doubt_order(session)
        for position, (title, passes) in enumerate(self._filters.items()):
            self.filter.setItemText(position, f"{title} ({sum(map(passes, rows.values())):,})")
        self.order.setEnabled(showing in self._filters)
        own_way = {DUPLICATES: self._sets_of_copies, SIMILAR: self._similar_shapes}
        sections, before = own_way.get(showing, self._filtered)(), self.listed
        if self.search.text():
            sections = [each._replace(keys=self._found(each.keys)) for each in sections]
        self.shapes.show_sections([each for each in sections if each.keys])
        if self.listed != before:
            self.listed_changed.emit()

    def _found(self, paths: list[Path]) -> list[Path]:
        text, rows = (
            self.search.text().strip().casefold(),
            map(self._session.rows.__getitem__, paths),
        )
        return [r.path for r in rows if text in f"{r.relative} {r.category or ''}".casefold()]

    def _extra_copies(self) -> list[Path]:
        return self._found(self._session.likeness.extra_copies())

    def _start_listing(self) -> None:
        self._session.likeness.rest()
        self._example = self._session.selected
        self._scores, self._copies = {}, []
        self.refresh()
        if self.filter.currentData() not in self._filters:
            self.shapes.scrollToTop()
        elif self._example in self.listed:
            self.shapes.scrollTo(self.shapes.currentIndex())

    def _filtered(self) -> list[Section]:
        rows, showing = self._session.document.rows, self.filter.currentData()
        listed = [path for path in self._order if self._filters[showing](rows[path])]
        if showing == ODD_SIZE and listed:
            self._tell("Likely in other units", "Use them")
        else:
            self._tell("")
        if self.order.current == "doubt":
            return [Section("", listed)]
        titles = folder_titles(set(map(folder_of, self._order)))
        return [Section(titles[folder], paths) for folder, paths in by_folder(listed).items()]

    def _sets_of_copies(self) -> list[Section]:
        likeness, rows = self._session.likeness, self._session.document.rows
        if (copies := likeness.copies()) is None:
            self._tell("Comparing the shapes…")
            copies = [[path for path in each if path in rows] for each in self._copies]
        else:
            extra = len(self._extra_copies())
            words = f"{counted(len(copies), 'shape')} in several files"
            offer = f"Leave out {extra:,}" if extra else "Show all"
            self._tell(words if copies else "No duplicates", offer)
        self._copies = [each for each in copies if len(each) > 1]
        self._keepers = {each[0] for each in self._copies}
        return [Section(each[0].stem, each, "copy") for each in self._copies]

    def _similar_shapes(self) -> list[Section]:
        session, example = self._session, self._example
        if example is None or not session.holds(example):
            self._tell("Select a shape, and press M", "Show all")
            return [Section("", self._order)]
        # Tiles must not move while the user turns them, so the answer is asked for only once.
        scores = self._scores or session.likeness.similar_to(example)
        self._scores = scores or {}
        self._tell("Comparing the shapes…" if scores is None else "Most alike first", "Show all")
        paths = [path for path in (example, *self._scores) if path in session.document.rows]
        return [Section(f"Like {example.stem}", paths, "magnifying-glass")]

    def _tell(self, note: str, offer: str = "") -> None:
        self._notice.setVisible(bool(note))
        self.note.setText(note)
        self.offer.setText(offer)
        self.offer.setVisible(bool(offer))

    def _remark(self, path: Path) -> StateMark | None:
        session = self._session
        if not session.holds(path):
            return None
        if self._copies:
            if path in self._keepers or session.rows[path].locked:
                return StateMark("stays", "good")
            return StateMark("extra copy", "muted", detail="Lock it to keep this one instead.")
        if path in self._scores:
            return StateMark(f"{max(self._scores[path], 0):.0%} alike", "muted")
        return size_mark(session, path) if path in session.sizes.likely else None

    def _take_offer(self) -> None:
        session, showing = self._session, self.filter.currentData()
        if showing == ODD_SIZE:
            accept_likely(session, self.listed)
        elif showing == DUPLICATES and (extra := self._extra_copies()):
            review.remove(session, extra)
            session.notify(
                f"Left out of the project: {counted(len(extra), 'file')}. None was deleted."
            )
        else:
            self.show_everything()
