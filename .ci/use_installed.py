"""Run by check-install, far from the checkout: aligns the bundled samples, and opens them."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings

from qae_studio.bundled import SAMPLES
from qae_studio.gui.app import start_application


def check_align() -> int:
    with tempfile.TemporaryDirectory() as out:
        program = Path(sys.executable).with_name("qae-studio")
        subprocess.run([program, "align", SAMPLES, "--out", out], check=True)
        rows = json.loads(Path(out, "alignment.json").read_text())["shapes"]
        assert sum(row["status"] == "aligned" for row in rows) > len(rows) / 2
        assert all(Path(out, row["output"]).is_file() for row in rows)
    return len(rows)


def check_window(samples: int) -> None:
    start_application()
    from qae_studio.gui.main_window import MainWindow
    from qae_studio.gui.waiting import settle

    window = MainWindow(QSettings())
    try:
        window.show()
        window.align.welcome.samples.click()
        settle(window)
        view = window.align.stage.showroom
        assert len(view.scene.items) == len(window.session.encodings) == samples
        picture = view.screenshot()
        assert len(np.unique(np.array(picture.constBits()).view(np.uint32))) > 1000, "a blank view"
    finally:
        window.shut_down()


if __name__ == "__main__":
    assert SAMPLES.is_relative_to(sys.prefix), f"{SAMPLES} is not the installed copy"
    check_window(check_align())
