"""The window's speed and memory, measured on the real window."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qae_studio.errors import StudioError
from qae_studio.gui.app import start_application
from qae_studio.workflows.paper.report import table

if TYPE_CHECKING:
    from qae_studio.gui.main_window import MainWindow

_SIZE = 1366, 768
_MATCHED = 50

Figure = tuple[str, str]  # what, and as measured


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    """The shapes are generated, unless `data` names a folder of them."""
    start_application()

    from PySide6.QtCore import QSettings

    from qae_studio.gui.main_window import MainWindow

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["QAE_STUDIO_RUNS"] = str(folder / "runs")
        settings = str(folder / "settings.ini")
        count = 60 if quick else 1000
        library = _library(data, folder / "library", count)
        figures: list[Figure] = []
        window = MainWindow(QSettings(settings, QSettings.Format.IniFormat), device)
        try:
            window.resize(*_SIZE)
            window.show()
            figures += _samples(window)
            figures += _slider(window, 2 if quick else 5)
            figures += _statistics(window, 2 if quick else 5)
            figures += _training(window, library[:40], 10 if quick else 60)
            figures += _many(window, library)
            figures += _dragging(window, folder / "chairs", 2 if quick else 5)
        finally:
            started = time.perf_counter()
            window.shut_down()
        figures.append(("Quitting", f"{time.perf_counter() - started:.2f} s"))
    drawing = "software" if window.studio.renderer.is_software else "hardware"
    yield f"## The window\n\n{_SIZE[0]}×{_SIZE[1]}, {drawing} rendering, {os.cpu_count()} cores.\n"
    yield table(("", "measured"), figures)


def _library(data: Path | None, folder: Path, count: int) -> list[Path]:
    from qae_studio.files.discover import require_sources
    from qae_studio.files.meshes import encode_mesh
    from qae_studio.geometry.cube import ROTATIONS
    from qae_studio.geometry.generated import CATEGORIES, generate

    if data:
        paths = [source.path for source in require_sources([data])]
        return paths[:: max(len(paths) // count, 1)][:count]
    folder.mkdir()
    paths = [folder / f"{seed:04}.glb" for seed in range(count)]
    for seed, path in enumerate(paths):
        shape = generate(CATEGORIES[seed % len(CATEGORIES)], seed)
        path.write_bytes(encode_mesh(shape.moved(ROTATIONS[seed * 7 % 24]), path.suffix))
    return paths


@contextmanager
def _longest_gap(figures: list[Figure], title: str) -> Iterator[None]:
    """The longest that a 5 ms timer has to wait for its turn."""
    from PySide6.QtCore import Qt, QTimer

    ticks = [time.perf_counter()]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    gap = np.diff([*ticks, time.perf_counter()]).max()
    figures.append((f"Longest gap: {title}", f"{1000 * gap:.0f} ms"))


def _idle(window: "MainWindow", title: str) -> Figure:
    from qae_studio.gui.waiting import pause, settle

    settle(window)
    started, used = time.perf_counter(), time.process_time()
    pause(3)
    share = (time.process_time() - used) / (time.perf_counter() - started)
    return f"Idle, {title}", f"{share:.1%} of a core"


def _samples(window: "MainWindow") -> list[Figure]:
    """Clicked the moment that the window shows, so torch and VTK load meanwhile."""
    from qae_studio.gui.waiting import pause, settle

    figures: list[Figure] = []
    pause(0.04)
    started = time.perf_counter()
    with _longest_gap(figures, "start-up, with the samples, torch and VTK loading"):
        window.align.welcome.samples.click()
        settle(window)
    seconds = time.perf_counter() - started
    if problem := window.studio.renderer.failure or window.session.model_error:
        raise StudioError(problem)
    figures.append(("Samples read, posed and turned, from cold", f"{seconds:.1f} s"))
    return [*figures, _idle(window, "with the samples")]


def _slider(window: "MainWindow", seconds: float) -> list[Figure]:
    from qae_studio.gui.waiting import wait_until

    figures: list[Figure] = []
    started = time.perf_counter()
    with _longest_gap(figures, "the first visit to Explore"):
        explore: Any = window.show_workspace("explore")
        page = explore.pages["voxels"]["interpolate"]
        wait_until(lambda: page.ready)
    figures.append(("The opening morph, from cold", f"{time.perf_counter() - started:.1f} s"))
    for shown, compare, view, title in (
        ("both", True, page.morph_view, "the morph, beside both decoders"),
        ("morph", False, page.morph_view, "the morph alone"),
        ("decoders", False, page.view, "the decoder alone"),
        ("decoders", True, page.view, "the decoder, beside the plain autoencoder"),
    ):
        page.compare.setChecked(compare)
        page.shown.choose(shown)
        is_there = page.plain_view.isVisible() == compare
        rate = _sliding(window, page.slider, view, seconds) if is_there else "not available"
        figures.append((f"Slider: {title}", rate))
    return figures


def _statistics(window: "MainWindow", seconds: float) -> list[Figure]:
    from qae_studio.gui.waiting import wait_until

    explore: Any = window.show_workspace("explore")
    started = time.perf_counter()
    explore.show_page("statistics")
    page = explore.page
    wait_until(lambda: page.ready)
    ready = f"Statistics of {len(page.grid.paths)} shapes", f"{time.perf_counter() - started:.1f} s"
    rate = _sliding(window, page.sliders[0], page.view, seconds)
    explore.show_page("interpolate")
    return [ready, ("Slider: a mode of the statistics", rate)]


def _sliding(window: "MainWindow", slider: Any, view: Any, seconds: float) -> str:
    """From end to end. Only frames with a new surface count."""
    from qae_studio.gui.waiting import pause, settle

    surfaces: list[object] = [None]

    def note(scene: Any) -> None:
        item = scene.items.get("shape")
        if item and item.shape is not surfaces[-1]:
            surfaces.append(item.shape)

    low, high = slider.minimum() + 1, slider.maximum()
    slider.setValue(low)
    settle(window)
    view.frame_shown.connect(note)
    started, used = time.perf_counter(), time.process_time()
    while (elapsed := time.perf_counter() - started) < seconds:
        slider.setValue(round(low + (high - low) * elapsed / seconds))
        pause(0.008)
    view.frame_shown.disconnect(note)
    frames = len(surfaces) - 1
    cost = 1000 * (time.process_time() - used) / max(frames, 1)
    return f"{frames / elapsed:.0f} frames a second, at {cost:.0f} ms of CPU each"


def _training(window: "MainWindow", paths: list[Path], steps: int) -> list[Figure]:
    from qae_studio.gui.waiting import wait_until

    figures: list[Figure] = []
    train: Any = window.show_workspace("train")
    train.set_sources(paths)
    wait_until(train.setup.start_button.isEnabled)
    with _longest_gap(figures, f"training, from the click to step {steps}"):
        train.setup.start_button.click()
        wait_until(lambda: train.trainer.step >= steps or not train.trainer.active, 600)
    if train.trainer.step < steps:
        raise StudioError("the training stopped early")
    train.trainer.cancel()
    wait_until(lambda: not window.session.jobs.busy("train"))
    return figures


def _many(window: "MainWindow", paths: list[Path]) -> list[Figure]:
    from qae_studio.gui.waiting import pause, settle

    figures: list[Figure] = []
    shapes = f"{len(paths):,} shapes"
    window.show_workspace("align")
    window.documents.new()
    started = time.perf_counter()
    with _longest_gap(figures, f"loading {shapes}"):
        window.documents.open_paths(paths)
        settle(window, 1800)
    figures.append((f"{shapes} read and posed", f"{time.perf_counter() - started:.0f} s"))
    bar = window.align.gallery.shapes.verticalScrollBar()
    with _longest_gap(figures, f"scrolling through {shapes}"):
        for position in np.linspace(0, bar.maximum(), 240):
            bar.setValue(round(position))
            pause(0.016)
        settle(window)
    with _longest_gap(figures, f"each view of {shapes}"):
        for view in ("shape", "inspect", "overlay", "groups", "all"):
            window.align.stage.views.choose(view)
            settle(window)
    return [*figures, _idle(window, f"with {shapes}"), _peak_memory()]


def _dragging(window: "MainWindow", folder: Path, seconds: float) -> list[Figure]:
    """A frame is a move of the mouse, and the painting that it causes."""
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from qae_studio.files.meshes import encode_mesh
    from qae_studio.geometry.generated import generate
    from qae_studio.gui.waiting import settle, wait_until

    folder.mkdir()
    for seed in range(_MATCHED):
        (folder / f"{seed}.ply").write_bytes(encode_mesh(generate("chair", seed), ".ply"))
    figures: list[Figure] = []
    window.documents.new()
    with _longest_gap(figures, f"fitting {_MATCHED} chairs in Match"):
        window.documents.open_paths([folder])
        workspace: Any = window.show_workspace("match")
        wait_until(lambda: workspace.board)
        workspace.views.choose("2d")
        match = workspace.outlines
        match.others.setChecked(True)
        match.reconstructions.setChecked(False)
        settle(window)
    match.points.examples.click()
    settle(window)
    canvas, frames = match.source.canvas, 0
    start = canvas.to_screen(canvas.drawing.places[0]).toPoint()
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        frames += 1
        QTest.mouseMove(canvas, start + QPoint(10, 10 + 3 * (frames % 50)))
        QApplication.processEvents()
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton)
    chairs = f"{len(match.matching.subjects)} chairs, {len(list(match.gallery.shown()))} in view"
    rate = f"{frames / elapsed:.0f} frames a second"
    return [*figures, (f"Dragging a point over {chairs}", rate)]


def _peak_memory() -> Figure:
    title = "Peak memory of the window's process"
    if sys.platform == "win32":
        return title, "not measured on Windows"
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return title, f"{peak / 1e9:.2f} GB"
