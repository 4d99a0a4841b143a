"""What a workspace is given, and what the window asks of it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.session.events import Event
from qae_studio.session.session import Session

REFRESH_MS = 30


def refresher(owner: QObject, refresh: Callable[[], object], *events: Event) -> QTimer:
    """Calls `refresh` soon after any of these events, and once for a whole burst of them."""
    timer = QTimer(owner, singleShot=True, interval=REFRESH_MS)
    timer.timeout.connect(refresh)
    for event in events:
        event.connect(lambda: timer.isActive() or timer.start())
    return timer


class Studio(QObject):
    """What the workspaces of one window share."""

    workspace_requested = Signal(str)
    _posted = Signal(object)

    def __init__(self, settings: QSettings, device: str = "auto") -> None:
        super().__init__()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.settings = settings
        self.session = Session(self._posted.emit, device)
        self.renderer = Renderer(self._posted.emit)
        self.thumbnails = Thumbnails(self.session, self.renderer)

    def close(self) -> None:
        self.session.close()
        self.renderer.close()

    def _call(self, function: Callable[[], None]) -> None:
        function()


class Workspace(QWidget):
    """Built on the first visit, and kept until the window closes."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio = studio
        self.session = studio.session

    def set_presenting(self, presenting: bool) -> None:
        """In presentation mode a workspace hides all but its views."""

    def start_over(self) -> None:
        """At New Project: forgets what it holds apart from the document."""

    def take_drop(self, paths: list[Path]) -> bool:
        """True if the workspace has used the drop, which otherwise goes to the document."""
        return False

    def quit_warning(self) -> str | None:
        """What quitting now would interrupt, for the user to confirm."""
        return None

    def shut_down(self) -> None:
        """Called once, before every job is cancelled and joined."""
