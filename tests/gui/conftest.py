import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from qae_studio.gui.app import start_application
from qae_studio.gui.main_window import MainWindow


@pytest.fixture(scope="session")
def application(qapp):
    return start_application()


@pytest.fixture(autouse=True)
def no_leaks(application):
    """Fails a test that leaves a thread running or a window open."""
    threads, windows = set(threading.enumerate()), set(QApplication.topLevelWidgets())
    gc.disable()  # as in the application, which collects on a timer
    yield
    gc.enable()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # Python keeps a dummy for every Qt thread that has run; those are checked where they are made.
    left = [t for t in set(threading.enumerate()) - threads if not t.name.startswith("Dummy")]
    assert not left, "threads were left running"
    left = [
        widget for widget in set(QApplication.topLevelWidgets()) - windows if widget.isVisible()
    ]
    assert not left, "windows were left open"


@pytest.fixture
def open_window(qtbot, tmp_path_factory, monkeypatch):
    """Opens windows that share temporary settings, and closes them after the test."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("QAE_STUDIO_RUNS", str(home / "runs"))
    windows = []

    def opener():
        window = MainWindow(QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat))
        windows.append(window)
        window.resize(1366, 768)
        with qtbot.waitActive(window, timeout=30_000):
            window.show()
            window.activateWindow()
        return window

    yield opener
    for window in windows:
        window.shut_down()
        window.deleteLater()


@pytest.fixture
def window(open_window):
    return open_window()
