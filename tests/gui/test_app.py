"""The real program, in a process of its own."""

import os
import subprocess
import sys

import pytest

from qae_studio.bundled import SAMPLES

linux = pytest.mark.skipif(sys.platform != "linux", reason="about X11 and XDG folders")

# Reports at the first paint; once a shape has loaded, it is sent the signal that a logout sends.
WATCHED = """
import os, signal, sys
from qae_studio.gui import main_window
from qae_studio.cli.app import main

class Watched(main_window.MainWindow):
    def __init__(self, settings):
        super().__init__(settings)
        heavy = {"torch", "vtkmodules", "scipy", "pyqtgraph"}
        self.first_painted.connect(lambda: print("heavy:", *heavy & sys.modules.keys()))
        self.session.shapes_changed.connect(self.stop)

    def stop(self):
        if self.session.shapes:
            print("loaded")
            os.kill(os.getpid(), signal.SIGTERM)

main_window.MainWindow = Watched
main(sys.argv[1:])
"""


def launch(tmp_path, *arguments, **variables):
    homes = dict.fromkeys(("XDG_CONFIG_HOME", "QAE_STUDIO_RUNS"), str(tmp_path))
    environment = {k: v for k, v in (os.environ | homes | variables).items() if v is not None}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


@linux
def test_the_window_paints_before_anything_heavy_and_ends_cleanly_while_loading(tmp_path):
    result = launch(tmp_path, "-c", WATCHED, str(SAMPLES))
    assert result.stdout.splitlines()[:2] == ["heavy:", "loaded"]
    assert result.returncode == 0 and "Traceback" not in result.stderr


@linux
def test_on_a_display_without_opengl_shapes_load_and_nothing_crashes(tmp_path):
    result = launch(tmp_path, "-c", WATCHED, str(SAMPLES), QT_XCB_GL_INTEGRATION="none")
    assert "loaded" in result.stdout.splitlines()
    assert result.returncode == 0 and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"QT_QPA_PLATFORM": "offscreen"}, "no window can be seen"),
        pytest.param(
            dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")),
            "There is no display",
            marks=linux,
        ),
        pytest.param(
            {"DISPLAY": "nonsense", "QT_QPA_PLATFORM": "xcb"}, "cannot be reached", marks=linux
        ),
    ],
)
def test_where_no_window_can_open_it_says_why(tmp_path, variables, message):
    result = launch(tmp_path, "-m", "qae_studio", **variables)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert message in " ".join(result.stderr.split())


@linux
def test_a_system_library_that_does_not_load_is_named_with_the_way_to_get_it(tmp_path):
    (tmp_path / "libxcb-cursor.so.0").touch()
    result = launch(
        tmp_path, "-m", "qae_studio", LD_LIBRARY_PATH=str(tmp_path), QT_QPA_PLATFORM="xcb"
    )
    assert result.returncode == 1
    assert "libxcb-cursor.so.0" in result.stderr and "apt-get" in result.stderr
