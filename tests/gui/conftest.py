import gc
import threading
from itertools import count

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from qae_studio.gui.app import start_application
from qae_studio.gui.main_window import MainWindow
from qae_studio.gui.view3d import canvas, view


@pytest.fixture(scope="session")
def application(qapp):
    return start_application()


@pytest.fixture(autouse=True)
def no_leaks(application, screen):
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
def full_effects():
    """For a test of the animations or of the finished picture. Others do without them."""


@pytest.fixture
def open_window(qtbot, tmp_path_factory, monkeypatch, request):
    """Opens windows that share temporary settings, and closes them after the test."""
    is_plain = "full_effects" not in request.fixturenames
    if is_plain:  # in software, a frame with smooth edges costs three plain ones
        monkeypatch.setattr(canvas, "_SAMPLES", 0)
        monkeypatch.setattr(view, "_REFINE_MS", 60)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("QAE_STUDIO_RUNS", str(home / "runs"))
    windows = []

    def opener():
        window = MainWindow(QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat))
        windows.append(window)
        if is_plain:  # a turn is over at the next look at the clock
            window.align.stage.showroom.motion.clock = count(step=100).__next__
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
