"""The middle of the Align workspace: a switch between its views, and the view itself."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from qae_studio.gui.actions import action
from qae_studio.gui.align.folder_bar import FolderBar
from qae_studio.gui.align.groups import Groups
from qae_studio.gui.align.inspection import Inspection
from qae_studio.gui.align.showroom import Showroom
from qae_studio.gui.align.true_scale import TrueScale
from qae_studio.gui.widgets import STRETCH, Segments, column, holder, row, tool_button
from qae_studio.gui.workspace import Studio

VIEWS = {
    "all": ("All", "The shapes side by side"),
    "shape": ("Shape", "The selected shape, in full detail"),
    "inspect": ("Inspect", "Its voxels, its reconstruction and its 24 poses"),
    "overlay": ("Overlay", "The shapes of each category, on top of each other"),
    "groups": ("Groups", "The shapes, grouped by the frame that they landed in"),
    "scale": ("Scale", "The shapes at their true sizes, beside a person"),
}


class Stage(QWidget):
    def __init__(
        self,
        studio: Studio,
        listed: Callable[[], list[Path]],
        save_corrections: Callable[[], object],
    ) -> None:
        super().__init__()
        self._session, self._listed = studio.session, listed
        self._is_presenting = False
        self.views = Segments(
            {key: title for key, (title, _) in VIEWS.items()},
            {key: f"{tip}  ({n})" for n, (key, (_, tip)) in enumerate(VIEWS.items(), 1)},
        )
        self.moment = Segments(
            {"before": "Before", "after": "After"},
            {"before": "As the files are now  (B)", "after": "As the copies will be  (B)"},
        )
        self.moment.choose("after")
        self.showroom = Showroom(studio, listed)
        self.inspection = Inspection(studio)
        self.groups = Groups(studio, save_corrections)
        self.true_scale = TrueScale(studio, listed)
        self.folders = FolderBar(studio)
        self._pages = QStackedWidget()
        for page in (self.showroom, self.inspection, self.groups, self.true_scale):
            self._pages.addWidget(page)
        previous_page, self.next_page = (
            tool_button(action(self, title, partial(self.showroom.turn_page, step), glyph=glyph))
            for title, step, glyph in (
                ("Previous page", -1, "caret-left"),
                ("Next page", 1, "caret-right"),
            )
        )
        self._pager = holder(row(previous_page, self.next_page, spacing=0))
        self.showroom.paged.connect(self._pager.setVisible)
        switches = row(self.views, STRETCH, self._pager, self.moment)
        self.setLayout(column(switches, self._pages, self.folders))
        self.views.chosen.connect(self._show_view)
        self.moment.chosen.connect(lambda key: self.showroom.set_before(key == "before"))
        self.showroom.opened.connect(lambda: self.views.choose("shape"))

    def set_presenting(self, presenting: bool) -> None:
        self._is_presenting = presenting
        has_own_bar = self._pages.currentWidget() is self.true_scale
        self.folders.setVisible(not (presenting or has_own_bar))

    def flip_moment(self) -> None:
        if self.moment.isEnabled():
            self.moment.choose("after" if self.showroom.before else "before")

    def look_at_selection(self) -> None:
        if self.views.current not in ("inspect", "scale"):
            self.views.choose("shape")

    def _show_view(self, key: str) -> None:
        if key in ("shape", "inspect") and self._session.selected is None:
            rows = self._session.document.rows
            self._session.select(next((path for path in self._listed() if path in rows), None))
        own = {"inspect": self.inspection, "groups": self.groups, "scale": self.true_scale}
        page = own.get(key, self.showroom)
        if page is self.showroom:
            self.showroom.set_mode(key)
        else:
            self.moment.choose("after")
            self._pager.hide()
        self.moment.setEnabled(page is self.showroom)
        self._pages.setCurrentWidget(page)
        self.set_presenting(self._is_presenting)
