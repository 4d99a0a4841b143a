"""Match: points placed on one shape and found on all the others, in 3D or on their outlines."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QStackedWidget

from qae_studio.gui.invitation import Invitation
from qae_studio.gui.match.exchange import TABLE_SUFFIXES
from qae_studio.gui.widgets import Segments, button, column
from qae_studio.gui.workspace import REFRESH_MS, Studio, Workspace, refresher

if TYPE_CHECKING:
    from qae_studio.gui.match.board import Board
    from qae_studio.gui.match.surface_board import SurfaceBoard

_HEAVY_MODULES = "session.surface_exchange", "render.depth_picture", "geometry.generated"
_ENOUGH = 24  # shapes to begin with, while more are loading
_LOADING_MS = 150
_VIEWS = {"3d": "Surfaces", "2d": "Outlines"}
_TIPS = {
    "3d": "Match meshes in 3D, on their real surfaces",
    "2d": "The paper's method and its figure 10: one outline of each mesh or image",
}


class MatchWorkspace(Workspace):
    """The boards are built once a job has imported what they need, which would stall the window."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.surfaces: SurfaceBoard | None = None
        self.outlines: Board | None = None
        self.views = Segments(_VIEWS, _TIPS)
        self.views.setParent(self)
        self.views.hide()
        self._needs: tuple = ()
        self._presenting = False
        self._tables: list[Path] = []  # of pixels, which wait for the outlines to be fitted
        self.samples_button = button("Load the samples", "sparkle", role="primary")
        self.shipped_button = button("Use the shipped model")
        self.invitation = Invitation("crosshair", self.samples_button, self.shipped_button)
        self.invitation.say("Fitting the shapes…", "", offer=False)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.invitation)
        self.setLayout(column(self._stack))
        session = self.session
        events = session.document_changed, session.shapes_changed, session.encodings_changed
        self._later = refresher(self, self._catch_up, *events)
        self.views.chosen.connect(lambda _: self._later.start())
        session.jobs.submit(
            "match",
            lambda: [import_module(f"qae_studio.{name}") for name in _HEAVY_MODULES],
            on_done=lambda _: self._build(),
        )

    @property
    def board(self) -> SurfaceBoard | Board | None:
        return self.surfaces if self.views.current == "3d" else self.outlines

    def set_presenting(self, presenting: bool) -> None:
        self._presenting = presenting
        if self.surfaces and self.outlines:
            self.surfaces.set_presenting(presenting)
            self.outlines.set_presenting(presenting)

    def take_drop(self, paths: list[Path]) -> bool:
        """Tables alone are points; among shapes they are left to the document."""
        self._later.start()
        if self.outlines:
            self.outlines.matching.check_images()
        if not (self.board and all(path.suffix.lower() in TABLE_SUFFIXES for path in paths)):
            return False
        for path in paths:
            self.board.take_table(path)
        return True

    def showEvent(self, event: QShowEvent) -> None:
        if self.outlines:
            self.outlines.matching.check_images()
            self._catch_up()

    def _build(self) -> None:
        from qae_studio.gui.match.board import Board
        from qae_studio.gui.match.surface_board import SurfaceBoard
        from qae_studio.session.matching import Matching
        from qae_studio.session.surface_matching import SurfaceMatching

        session, matching = self.session, Matching(self.session)
        self.outlines = outlines = Board(self.studio, matching)
        self.surfaces = SurfaceBoard(self.studio, SurfaceMatching(session))
        self.set_presenting(self._presenting)
        for board in (self.surfaces, outlines):
            self._stack.addWidget(board)
            board.others.toggled.connect(self._catch_up)
        matching.changed.connect(lambda: self._show_outlines(outlines))
        self.surfaces.table_in_pixels.connect(self._take_pixels)
        self.shipped_button.clicked.connect(lambda: outlines.choose_model(0))
        self.samples_button.clicked.connect(matching.lend_samples)
        has_work = session.project_path or session.jobs.busy("find")
        if self.isVisible() and session.document.is_empty and not has_work:
            matching.lend_samples()
        self._catch_up()

    def _take_pixels(self, table: Path) -> None:
        self._tables.append(table)
        self.views.choose("2d")

    def _catch_up(self) -> None:
        if not (self.board and self.isVisible()):
            return
        self._suit_the_document()
        board = self.board
        board.matching.all_kinds = board.others.isChecked()
        board.matching.catch_up()
        if self.surfaces and board is self.surfaces:
            self._keep_looking(self.session.busy)
            if self.surfaces.matching.source:
                self._show(self.surfaces)
            else:
                self._invite(len(self.session.posed_rows()), self.session.busy)

    def _suit_the_document(self) -> None:
        """The user's choice lasts until the document comes to need the other view."""
        document, marks = self.session.document, self.session.document.landmarks
        has_only_images = bool(document.images and not document.rows)
        needs = has_only_images, marks.source in document.images, marks.model_path, marks.paper
        if document.is_empty:
            self.views.choose("3d")
        elif needs != self._needs and any(needs):
            self.views.choose("2d")
        self._needs = needs
        self.views.buttons["3d"].setEnabled(not has_only_images)

    def _keep_looking(self, busy: bool) -> None:
        self._later.setInterval(_LOADING_MS if busy else REFRESH_MS)
        if busy:
            self._later.start()  # no event says that the session has gone idle

    def _show(self, board: SurfaceBoard | Board) -> None:
        if self._stack.currentWidget() is not board:
            side = board.side.layout()
            assert isinstance(side, QBoxLayout)
            side.insertWidget(0, self.views)
            self.views.show()
            self._stack.setCurrentWidget(board)
            board.gallery.setFocus()

    def _show_outlines(self, board: Board) -> None:
        if board is not self.board:
            return
        matching = board.matching
        self._keep_looking(matching.busy)
        # Else the first source would be chosen from too few.
        arriving = matching.busy and self._stack.currentWidget() is not board
        if len(matching.subjects) >= (_ENOUGH if arriving else 1):
            self._show(board)
            board.refresh()
            while self._tables and not matching.busy:
                board.take_table(self._tables.pop(0))
        elif matching.left_out and not (matching.busy or board.others.isChecked()):
            board.others.setChecked(True)  # there is nothing else to show
        elif matching.model_error:
            self._invite(0, busy=False)
            self.invitation.say("The model cannot be opened", matching.model_error, offer=False)
            marks = matching.landmarks
            self.shipped_button.setVisible(bool(marks.model_path or marks.paper))
        else:
            self._invite(len(matching.subjects), matching.busy, matching.left_out, matching.errors)

    def _invite(
        self, ready: int, busy: bool, left_out: int = 0, errors: dict[Path, str] | None = None
    ) -> None:
        document, say = self.session.document, self.invitation.say
        if busy:
            total = len(document.rows) + len(document.images) - left_out
            say("Fitting the shapes…", f"{ready:,} of {total:,}" if total else "", offer=False)
        elif errors := errors or {
            path: cause for path, cause in self.session.errors.items() if path in document.rows
        }:
            path, cause = next(iter(errors.items()))
            say("Nothing here can be matched", f"{path.name}: {cause}")
        else:
            say(
                "Find the same point on every shape",
                "Click on one shape, and see the point on all the others. Drop meshes in any "
                "pose, or PNG images, or start with the samples.",
            )
        self.shipped_button.hide()
        self._stack.setCurrentWidget(self.invitation)
