"""Match: points placed on one shape, carried through the reference space to all the others."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from qae_studio.gui.invitation import Invitation
from qae_studio.gui.widgets import button, column
from qae_studio.gui.workspace import REFRESH_MS, Studio, Workspace, refresher

if TYPE_CHECKING:
    from qae_studio.gui.match.board import Board

_HEAVY_MODULES = "session.landmarks", "render.depth_picture", "geometry.generated"
_ENOUGH = 24  # shapes to begin with, while more are loading
_LOADING_MS = 150


class MatchWorkspace(Workspace):
    """The board is built once a job has imported what it needs, which would stall the window."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.board: Board | None = None
        self._presenting = False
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
        session.jobs.submit(
            "match",
            lambda: [import_module(f"qae_studio.{name}") for name in _HEAVY_MODULES],
            on_done=lambda _: self._build(),
        )

    def set_presenting(self, presenting: bool) -> None:
        self._presenting = presenting
        if self.board:
            self.board.set_presenting(presenting)

    def take_drop(self, paths: list[Path]) -> bool:
        self._later.start()
        return self.board is not None and self.board.take_drop(paths)

    def showEvent(self, event: QShowEvent) -> None:
        if self.board:
            self.board.matching.check_images()
            self._catch_up()

    def _build(self) -> None:
        from qae_studio.gui.match.board import Board
        from qae_studio.session.matching import Matching

        session, matching = self.session, Matching(self.session)
        self.board = board = Board(self.studio, matching)
        board.set_presenting(self._presenting)
        self._stack.addWidget(board)
        matching.changed.connect(lambda: self._refresh(board))
        board.others.toggled.connect(self._catch_up)
        self.shipped_button.clicked.connect(lambda: board.choose_model(0))
        self.samples_button.clicked.connect(matching.lend_samples)
        has_work = session.project_path or session.jobs.busy("find")
        if self.isVisible() and session.document.is_empty and not has_work:
            matching.lend_samples()
        self._catch_up()

    def _catch_up(self) -> None:
        if self.board and self.isVisible():
            self.board.matching.all_kinds = self.board.others.isChecked()
            self.board.matching.catch_up()

    def _refresh(self, board: Board) -> None:
        matching = board.matching
        self._later.setInterval(_LOADING_MS if matching.busy else REFRESH_MS)
        if matching.busy:
            self._later.start()  # no event says that the session has gone idle
        # Else the first source would be chosen from too few.
        arriving = matching.busy and self._stack.currentWidget() is self.invitation
        if len(matching.subjects) >= (_ENOUGH if arriving else 1):
            if self._stack.currentWidget() is not board:
                self._stack.setCurrentWidget(board)
                board.gallery.setFocus()
            board.refresh()
        elif matching.left_out and not (matching.busy or board.others.isChecked()):
            board.others.setChecked(True)  # there is nothing else to show
        else:
            self._invite(board)

    def _invite(self, board: Board) -> None:
        matching, document, say = board.matching, self.session.document, self.invitation.say
        if matching.model_error:
            say("The model cannot be opened", matching.model_error, offer=False)
        elif matching.busy:
            total = len(document.rows) + len(document.images) - matching.left_out
            progress = f"{len(matching.subjects):,} of {total:,}" if total else ""
            say("Fitting the shapes…", progress, offer=False)
        elif errors := matching.errors or {
            path: cause for path, cause in self.session.errors.items() if path in document.rows
        }:
            path, cause = next(iter(errors.items()))
            say("Nothing here can be matched", f"{path.name}: {cause}")
        else:
            say(
                "Find the same point on every chair",
                "Click on one chair, and see the point on all the others. Drop meshes in any "
                "pose, or PNG images, or start with the samples.",
            )
        own_model = matching.landmarks.model_path or matching.landmarks.paper
        self.shipped_button.setVisible(bool(matching.model_error and own_model))
        self._stack.setCurrentWidget(self.invitation)
