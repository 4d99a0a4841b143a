"""The real program, with a click on the samples so many seconds after its window shows.

It is for `benchmarks.start`, keeps its settings in the working folder, and prints its times.
"""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

from qae_studio.cli.app import main

_PATIENCE = 180  # seconds


def watch(window: Any, delay: float) -> None:
    session, stage = window.session, window.align.stage.showroom
    figures: dict[str, float] = {}
    ticks: list[float] = []
    timer = QTimer(window, interval=10, timerType=Qt.TimerType.PreciseTimer)

    def note(name: str) -> None:
        figures.setdefault(name, time.perf_counter() - ticks[0])

    def painted() -> None:
        figures["visible"] = time.time()
        QTimer.singleShot(round(1000 * delay), window, click)

    def click() -> None:
        ticks.append(time.perf_counter())
        window.align.welcome.samples.click()
        timer.start()

    def tick() -> None:
        ticks.append(time.perf_counter())
        problem = window.studio.renderer.failure or session.model_error
        if problem or ticks[-1] - ticks[0] > _PATIENCE:
            print(problem or "the samples never stood upright", file=sys.stderr)
            QApplication.exit(1)
        if session.shapes and not session.is_reading and session.posing.is_final:
            note("posed")
            if "seen" in figures and _shows_the_poses(stage, session):
                note("upright")
                print(json.dumps(figures | {"gap": max(b - a for a, b in pairwise(ticks))}))
                timer.stop()
                window.shut_down()

    timer.timeout.connect(tick)
    window.first_painted.connect(painted)
    stage.frame_shown.connect(lambda scene: note("seen") if scene.items else None)


def _shows_the_poses(stage: Any, session: Any) -> bool:
    def stands(path: Path) -> bool:
        turn = stage.scene.items[str(path)].matrix[:3, :3] / session.shapes[path].stage_scale
        return abs(turn - session.rotation(path)).max() < 0.01

    return all(str(path) in stage.scene.items and stands(path) for path in session.shapes)


def launch(delay: float, device: str) -> None:
    form = QSettings.Format.IniFormat
    QSettings.setDefaultFormat(form)
    QSettings.setPath(form, QSettings.Scope.UserScope, str(Path.cwd()))
    QSettings(form, QSettings.Scope.UserScope, "qae-studio", "qae-studio").setValue(
        "device", device
    )
    run_events = QApplication.exec

    def watched(_: QApplication) -> int:
        (window,) = (w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow))
        watch(window, delay)
        return run_events()

    with patch.object(QApplication, "exec", watched):
        main([])


if __name__ == "__main__":
    launch(float(sys.argv[1]), sys.argv[2])
