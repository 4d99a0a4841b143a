"""Lays out the Align workspace: the welcome view, or the gallery, the stage and the panels."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedLayout

from qae_studio.gui.actions import fill_menu
from qae_studio.gui.align.commands import Commands
from qae_studio.gui.align.export_dialog import ExportDialog
from qae_studio.gui.align.gallery import ODD_SIZE, Gallery
from qae_studio.gui.align.inspector import LibraryPanel, ShapePanel
from qae_studio.gui.align.stage import Stage
from qae_studio.gui.align.welcome import Welcome
from qae_studio.gui.documents import Documents
from qae_studio.gui.modality_views import VIEWS
from qae_studio.gui.widgets import GAP, column, holder, row
from qae_studio.gui.workspace import Studio, Workspace, refresher
from qae_studio.session.hand_posing import align_onto

_GALLERY_WIDTH, _PANEL_WIDTH = 312, 272


class AlignWorkspace(Workspace):
    def __init__(self, studio: Studio, documents: Documents) -> None:
        super().__init__(studio)
        session = self.session
        self.welcome = Welcome(documents)
        self.welcome.depth_maps.clicked.connect(lambda: session.show("depth"))
        self.gallery = gallery = Gallery(studio)
        self.stage = stage = Stage(studio, lambda: gallery.listed, documents.save_corrections)
        self.commands = Commands(self, session, gallery, stage, self._export)
        self.shape_panel = ShapePanel(studio, self.commands, gallery.shapes.chosen)
        self.library_panel = LibraryPanel(session, self.commands)

        panels = column(self.shape_panel, self.library_panel)
        panels.setStretch(0, 1)
        self._panels = holder(panels)
        self._panels.setFixedWidth(_PANEL_WIDTH)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=GAP)
        splitter.addWidget(gallery)
        splitter.addWidget(stage)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([_GALLERY_WIDTH, 1])
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(holder(row(splitter, self._panels)))
        self.modality_pages = {
            name: views.align_page(studio, self.commands.export)
            for name, views in VIEWS.items()
            if views.align_page
        }
        for page in self.modality_pages.values():
            self._pages.addWidget(page)
        menu = self.commands.shape_menu
        self._menu = fill_menu(QMenu(self), *menu, None, self.commands.remove)

        refresher(
            self,
            self._refresh,
            session.document_changed,
            session.shapes_changed,
            session.depth.changed,
        )
        session.shown_changed.connect(self._refresh)
        session.selection_changed.connect(self._refresh)
        gallery.listed_changed.connect(stage.showroom.refresh)
        gallery.shapes.picked.connect(self._picked)
        gallery.shapes.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        gallery.shapes.customContextMenuRequested.connect(self._show_menu)
        gallery.listed_changed.connect(stage.true_scale.refresh)
        gallery.shapes.dropped.connect(partial(align_onto, session))
        stage.true_scale.odd_ones_wanted.connect(partial(gallery.show_only, ODD_SIZE))
        stage.moment.chosen.connect(self._show_moment)
        stage.groups.members_chosen.connect(self._choose)
        stage.folders.members_chosen.connect(self._choose)

    def open_export(self) -> ExportDialog:
        dialog = ExportDialog(self, self.session, self.gallery.shapes.chosen(), self.gallery.listed)
        dialog.open()
        return dialog

    def set_presenting(self, presenting: bool) -> None:
        self.gallery.setVisible(not presenting)
        self._panels.setVisible(not presenting)
        self.stage.set_presenting(presenting)
        self.commands.hand.set_presenting(presenting)
        for page in self.modality_pages.values():
            page.set_presenting(presenting)

    def quit_warning(self) -> str | None:
        return "An export is still being written." if self.session.jobs.busy("export") else None

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.commands.refresh()

    def _export(self) -> None:
        page = self.modality_pages.get(self.session.shown)
        (page.ask_to_export if page else self.open_export)()

    def _refresh(self) -> None:
        page = int(bool(self.session.document.rows))
        if own := self.modality_pages.get(self.session.shown):
            self._pages.setCurrentWidget(own)
        elif page != self._pages.currentIndex():
            self.gallery.show_everything()
            self.gallery.shapes.scrollToTop()
            self.stage.views.choose("all")
            self.stage.moment.choose("after")
            self._pages.setCurrentIndex(page)
            self.gallery.shapes.setFocus()
        self.commands.refresh()
        self.shape_panel.refresh()
        self.library_panel.refresh()

    def _picked(self) -> None:
        if self.stage.views.current == "all" and len(self.gallery.shapes.chosen()) == 1:
            self.stage.look_at_selection()
        self._refresh()

    def _choose(self, paths: list) -> None:
        self.gallery.show_everything()
        self.session.select(paths[0])
        self.gallery.shapes.choose(paths)
        self._refresh()

    def _show_moment(self, moment: str) -> None:
        self.gallery.shapes.before = moment == "before"
        self.gallery.shapes.repaint_tiles()

    def _show_menu(self, position: QPoint) -> None:
        self._menu.popup(self.gallery.shapes.mapToGlobal(position))
