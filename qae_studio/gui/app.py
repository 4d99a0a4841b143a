"""Opens the window. Nothing heavy is imported until it is on screen."""

import gc
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from qae_studio.bundled import RESOURCES
from qae_studio.geometry import SURVEY_MODULES
from qae_studio.gui.requirements import check_requirements
from qae_studio.runtime.workers import start_workers

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from qae_studio.session.events import Event

_LOADING = "is loading libraries"
_EARLY_READERS = 4  # at most; they get ready while the libraries load


def run(paths: list[Path]) -> int:
    """`paths` are meshes, folders, a manifest or a project. StudioError if no window can open."""
    application = start_application()

    from PySide6.QtCore import QSettings, QTimer

    from qae_studio.gui.main_window import MainWindow

    window = MainWindow(QSettings())
    window.ended.connect(application.exit)
    sys.excepthook = lambda _kind, error, _traceback: window.report_fault(error)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: QTimer.singleShot(0, window.shut_down))
    _spare_the_libraries(application, window.session.model_changed)
    window.show()
    start_workers(_EARLY_READERS, "qae_studio.session.loaded", *SURVEY_MODULES)
    window.documents.open_paths(paths)
    try:
        return application.exec()
    finally:
        window.shut_down()


def start_application() -> "QApplication":
    check_requirements()

    from PySide6.QtGui import QFont, QIcon
    from PySide6.QtWidgets import QApplication

    # A thread that computes hands the interpreter back to the window this often.
    sys.setswitchinterval(0.001)

    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    _collect_garbage_here(application)
    application.setOrganizationName("qae-studio")
    application.setApplicationName("qae-studio")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "studio.svg")))
    application.setStyle("Fusion")
    font = QFont(application.font())
    if sys.platform == "linux":
        font.setFamilies(["Inter", "Noto Sans", "Cantarell", "Ubuntu", *font.families()])
    font.setPixelSize(13)
    application.setFont(font)
    return application


def _spare_the_libraries(application: "QApplication", loaded: "Event") -> None:
    """What torch and VTK make as they load lives for good, so no collection need walk it."""

    def go_on() -> None:
        if application.property(_LOADING):
            gc.freeze()
            application.setProperty(_LOADING, False)

    application.setProperty(_LOADING, True)
    loaded.connect(go_on)


def _collect_garbage_here(application: "QApplication") -> None:
    """Left to itself, Python would destroy Qt objects in whichever thread happened to allocate.

    The timer also lets Python handle signals, which it cannot do inside an idle event loop.
    """
    from PySide6.QtCore import Qt, QTimer

    gc.disable()
    timer = QTimer(application, interval=250)
    timer.timeout.connect(lambda: application.property(_LOADING) or gc.collect(1))
    timer.start()
    # A full collection can be long, so it waits until the user looks away.
    away = Qt.ApplicationState.ApplicationInactive
    application.applicationStateChanged.connect(lambda state: state == away and gc.collect())
