"""Explore: the latent space of the document's shapes."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from qae_studio.gui.explore import exporting
from qae_studio.gui.explore.latent_map import MapPage
from qae_studio.gui.explore.map_tables import TABLE_SUFFIXES, offer_codes
from qae_studio.gui.explore.page import Page
from qae_studio.gui.modality_views import VIEWS
from qae_studio.gui.widgets import Segments, button, column, holder, row
from qae_studio.gui.workspace import Studio, Workspace
from qae_studio.learning.settings import Representation

_TITLES = {
    "interpolate": "Interpolate",
    "map": "Latent map",
    "reconstruction": "Reconstruction",
    "statistics": "Statistics",
}
_TIPS = {
    "interpolate": "Slide from one shape to another",
    "map": "Decode any point among the shapes",
    "reconstruction": "See where the model gets a shape wrong",
    "statistics": "The mean of a collection, and the ways in which it varies",
}
_ENOUGH = 48  # shapes to begin with, while more are loading
_LOADING_MS = 700  # between refreshes, while shapes still arrive


class ExploreWorkspace(Workspace):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.pages = {name: self._make_pages(name) for name in VIEWS}
        self.invitations = {name: views.invitation(studio) for name, views in VIEWS.items()}
        self._all_pages = [page for pages in self.pages.values() for page in pages.values()]
        self.switch = Segments(_TITLES, _TIPS)
        self.export_menu = exporting.ExportMenu(self, studio, lambda: self.page.exhibit())
        self.export_codes = offer_codes(self.export_menu, self, studio, exporting.LANE)
        self._stack = QStackedWidget()
        self._later = QTimer(self, singleShot=True)

        self._export = export = button(
            "Export", "export", tip="Save a mesh, a picture or a movie of this"
        )
        export.setMenu(self.export_menu)
        tools = row(self.switch, 8, *(page.tools for page in self._all_pages), export)
        for page in self._all_pages:
            tools.setStretchFactor(page.tools, 1)
            page.tools.hide()  # all together, they would widen the window
            self._stack.addWidget(page)
        for invitation in self.invitations.values():
            self._stack.addWidget(invitation)
        self._stack.setCurrentWidget(self.invitations[self.session.shown])
        self._tools = holder(tools)
        self.setLayout(column(self._tools, self._stack))

        self.switch.chosen.connect(self._refresh)
        self._later.timeout.connect(self._refresh)
        session = self.session
        for event in (session.encodings_changed, session.model_changed, session.shapes_changed):
            event.connect(self._refresh_soon)
        session.depth.changed.connect(self._refresh_soon)
        session.shown_changed.connect(self._show_other_kind)

    def _make_pages(self, name: Representation) -> dict[str, Page]:
        views = VIEWS[name]
        given = self.studio, self.session.shelves[name], views.thumbnails(self.studio)
        pages: dict[str, Page] = {
            "interpolate": views.interpolation(*given, views.decoded),
            "map": MapPage(*given, views.decoded),
            "reconstruction": views.reconstruction(*given),
        }
        return pages | ({"statistics": views.statistics(*given)} if views.statistics else {})

    @property
    def page(self) -> Page:
        pages = self.pages[self.session.shown]
        return pages.get(self.switch.current, pages["interpolate"])

    @property
    def refreshing(self) -> bool:
        return self._later.isActive()

    def show_page(self, key: str) -> None:
        self.switch.choose(key)

    def set_presenting(self, presenting: bool) -> None:
        self._export.setVisible(not presenting)
        for page in self._all_pages:
            for extra in page.extras:
                extra.setVisible(not presenting)

    def take_drop(self, paths: list[Path]) -> bool:
        """A table colours the map."""
        page = self.pages[self.session.shown]["map"]
        is_table = len(paths) == 1 and paths[0].suffix.lower() in TABLE_SUFFIXES
        if is_table and isinstance(page, MapPage):
            self.show_page("map")
            page.colours.open_table(paths[0])
        return is_table

    def quit_warning(self) -> str | None:
        busy = self.session.jobs.busy(exporting.LANE)
        return "A picture or a movie is still being exported." if busy else None

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _show_other_kind(self) -> None:
        if self.isVisible():
            self._refresh()

    def _refresh_soon(self) -> None:
        if self.isVisible() and not self._later.isActive():
            waiting = self._stack.currentWidget() is not self.page
            self._later.start(_LOADING_MS if self.session.busy and not waiting else 30)

    def _refresh(self) -> None:
        self._later.stop()
        for key, choice in self.switch.buttons.items():
            choice.setVisible(key in self.pages[self.session.shown])
        if self.switch.current not in self.pages[self.session.shown]:
            self.switch.choose("interpolate")
        shelf, shown = self.session.shelf, self.pages[self.session.shown].values()
        library, arriving = shelf.library(), shelf.busy and self._stack.currentWidget() not in shown
        if library and arriving and len(library.entries) < _ENOUGH:
            library = None  # else the opening pair would keep changing under the user's eyes
        self._tools.setVisible(library is not None)
        for page in self._all_pages:
            page.tools.setVisible(page is self.page)
        if library is None:
            self._invite()
            return
        if self._stack.currentWidget() is not self.page:
            self._stack.setCurrentWidget(self.page)
            self.page.setFocus()
        self.page.set_library(library)

    def _invite(self) -> None:
        invitation = self.invitations[self.session.shown]
        invitation.refresh()
        self._stack.setCurrentWidget(invitation)
        if self.session.shelf.busy:
            self._later.start(100)  # no event says that the session has gone idle
