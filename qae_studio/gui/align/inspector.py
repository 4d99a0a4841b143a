"""The panels on the right: the selected shape with its review controls, and the whole library."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QInputDialog, QLayout, QSizePolicy, QStackedWidget

from qae_studio.gui.align.angles import Angles
from qae_studio.gui.align.candidates import Candidates
from qae_studio.gui.align.commands import Commands
from qae_studio.gui.align.size_panel import SizePanel
from qae_studio.gui.align.verdict import confidences, verdict
from qae_studio.gui.marks import Counts
from qae_studio.gui.widgets import (
    STRETCH,
    ElidedLabel,
    action_button,
    column,
    counted,
    holder,
    label,
    plain_tip,
    row,
    set_role,
    tool_button,
)
from qae_studio.gui.workspace import Studio
from qae_studio.session import review
from qae_studio.session.document import Row
from qae_studio.session.folders import folder_of, shown_path
from qae_studio.session.session import Session

_KEYS = (
    ("D", "Next doubtful shape"),
    ("Enter", "Accept its pose"),
    ("N", "Next candidate"),
    ("X Y Z", "Quarter turns"),
    ("G", "Turn with the gizmo"),
    ("U", "Stand on a face"),
    ("F", "Make a face the front"),
    ("Q", "Square up"),
    ("L", "Lock"),
    ("S", "Say how a source stands"),
    ("B", "Before or after"),
)
_COUNTS = {
    "aligned": ("good", "aligned"),
    "up": ("warning", "with the up in doubt"),
    "front": ("warning", "upright, with the front in doubt"),
    "pose": ("warning", "to review"),
    "error": ("danger", "not read"),
}
_LONGEST_DETAIL = 230


class ShapePanel(QFrame):
    def __init__(
        self, studio: Studio, commands: Commands, chosen: Callable[[], list[Path]]
    ) -> None:
        super().__init__()
        self._session, self._chosen, self._commands = studio.session, chosen, commands
        self.setProperty("role", "panel")
        self.name = ElidedLabel(role="heading")
        self._size = ElidedLabel(role="muted")
        self.dimensions = SizePanel(studio.session, chosen)
        self.state = label()
        self.confidences = [(label(role="muted"), label()) for _ in range(2)]
        self.detail = label(role="muted", wrap=True)
        self.detail.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.category = QComboBox()
        self.category.setToolTip(plain_tip("A shape needs none. Choose one to pose it as such"))
        self.category.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.category.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.category.setMaxVisibleItems(16)
        self.category.activated.connect(self._choose_category)
        self._categories: list[str] = []
        self.candidates = Candidates(studio, columns=3)
        self.angles = Angles(studio.session, chosen)
        self._lock = action_button(commands.lock, "Lock")

        turns = row(spacing=6)
        for name in "XYZ":
            pair = QFrame()
            pair.setProperty("role", "segments")
            one_way, back = (tool_button(commands.turns[name, way]) for way in (1, -1))
            pair.setLayout(row(one_way, STRETCH, label(name, "section"), STRETCH, back, spacing=0))
            turns.addWidget(pair)
        category = row(label("Category", "section"), self.category)
        category.setStretch(1, 1)
        decisions = row(action_button(commands.accept, "Accept"), self._lock, spacing=6)
        self._controls = holder(column(2, category, turns, self.angles, decisions, 2, spacing=6))
        poses = column(label("Best poses", "section"), self.candidates, spacing=4)
        poses.setStretch(1, 1)
        self._poses = holder(poses)
        up, front = self.confidences
        self._figures = holder(row(*up, STRETCH, *front, spacing=6))
        verdicts = self.state, self._figures, self.detail
        shape = column(
            self.name, self._size, self.dimensions, self._controls, 6, *verdicts, 8, spacing=2
        )
        shape.addWidget(self._poses, 1000)
        shape.addStretch(1)
        self._pages = QStackedWidget()
        self._pages.addWidget(holder(_help()))
        self._pages.addWidget(holder(shape))
        self.setLayout(column(self._pages, margin=12))

    def refresh(self) -> None:
        session, path = self._session, self._session.selected
        self._pages.setCurrentIndex(path is not None)
        if path is None:
            return
        shape, loaded = session.document.rows[path], session.shapes.get(path)
        state, others = verdict(session, shape), len(self._chosen()) - 1
        self.name.setText(shape.name)
        self.name.setToolTip(plain_tip(str(shown_path(path))))
        if others > 0:
            self._size.setText(f"and {others:,} more selected")
        elif loaded:
            count = (loaded.triangles, "triangle") if loaded.triangles else (loaded.points, "point")
            self._size.setText(counted(*count))
        else:
            self._size.setText(folder_of(path))
        self.dimensions.refresh()
        self.state.setText(state.word)
        set_role(self.state, state.tone)
        parts = confidences(shape) if loaded else []
        self._figures.setVisible(bool(parts))
        blanks = [("", "", "muted")] * 2
        for (title, figure), (name, text, tone) in zip(
            self.confidences, parts + blanks, strict=False
        ):
            title.setText(name)
            figure.setText(text)
            set_role(figure, tone)
        cut = len(state.detail) > _LONGEST_DETAIL
        self.detail.setText(state.detail[:_LONGEST_DETAIL] + "…" * cut)
        self.detail.setToolTip(plain_tip(state.detail))
        self.detail.setVisible(bool(state.detail))
        self._controls.setVisible(loaded is not None)
        self._poses.setVisible(loaded is not None)
        self._lock.setText(f" {self._commands.lock.iconText()}")
        self._list_categories(shape)
        self.angles.refresh()

    def _list_categories(self, shape: Row) -> None:
        session = self._session
        typed = (row.category for row in session.document.rows.values() if row.category_chosen)
        known = session.model.categories if session.model else ()
        categories = [name for name in dict.fromkeys([*known, *typed]) if name]
        if categories != self._categories or not self.category.count():
            self._categories = categories
            self.category.clear()
            self.category.addItems(["", *categories, "Another…"])
        found = f"{shape.category or 'none'} (automatic)"
        self.category.setItemText(
            0, "Automatic" if shape.category_chosen or shape.pending else found
        )
        if not self.category.view().isVisible():
            chosen = shape.category if shape.category_chosen else None
            self.category.setCurrentIndex(categories.index(chosen) + 1 if chosen else 0)

    def _choose_category(self, position: int) -> None:
        if position <= len(self._categories):
            name = self._categories[position - 1] if position else None
            review.set_category(self._session, self._chosen(), name)
            return
        prompt = "Name this kind of shape. Lock a few upright, and teach to pose the rest."
        typed, agreed = QInputDialog.getText(self, "Another category", prompt)
        if agreed and (typed := typed.strip()):
            same = (name for name in self._categories if name.casefold() == typed.casefold())
            review.set_category(self._session, self._chosen(), next(same, typed))
        self.refresh()


def _help() -> QLayout:
    keys = [row(label(text, "muted"), STRETCH, label(key, "key")) for key, text in _KEYS]
    intro = label(
        "Select a shape to check its pose. Those that were turned in doubt come first. "
        "Drag one onto another to align it.",
        "muted",
        wrap=True,
    )
    return column(label("Review", "heading"), intro, 6, *keys, STRETCH)


class LibraryPanel(QFrame):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")
        self.counts = Counts(_COUNTS)
        self.export = action_button(commands.export, "Export…", role="primary")
        tools = row(
            action_button(commands.next_doubtful, "Review"),
            action_button(commands.teach, "Teach"),
            spacing=6,
        )
        self.setLayout(column(self.counts, 2, tools, self.export, margin=12, spacing=6))

    def refresh(self) -> None:
        session = self._session
        counts = Counter(
            "error" if path in session.errors else shape.doubt if shape.doubtful else "aligned"
            for path, shape in session.document.rows.items()
            if path in session.errors or not shape.pending
        )
        self.counts.show_counts(counts)
