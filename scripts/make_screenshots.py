"""Takes the pictures in docs/images/ from the real window, with the shipped models and samples.

Usage: python scripts/make_screenshots.py [FOLDER]
On a server, put xvfb-run -s "-screen 0 1600x1000x24" before it.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QWidget

from qae_studio.gui.app import start_application
from qae_studio.gui.main_window import MainWindow
from qae_studio.gui.waiting import settle, wait_until

SIZE = 1366, 768
BUDGET = 2_500_000  # bytes, for all the pictures together
ANIMATION_WIDTH = 900
FRAME_SECONDS = 0.07
TRAINING_STEP = 3  # at which the picture is taken: some shapes have found the common frame


def grab(widget: QWidget) -> Image.Image:
    return Image.fromqpixmap(widget.grab()).convert("RGB").resize(SIZE, Image.Resampling.LANCZOS)


def still(window: MainWindow, path: Path) -> None:
    settle(window)
    grab(window).save(path, optimize=True)


def record_straightening(window: MainWindow) -> list[Image.Image]:
    """The stage's own animation, on a clock that waits for each frame to be drawn in full."""
    stage, frames = window.align.stage, []
    stage.moment.choose("before")
    settle(window)
    frames.append(grab(window))
    now = time.monotonic()
    stage.showroom.motion.clock = lambda: now
    stage.moment.choose("after")
    while stage.showroom.motion.moving:
        now += FRAME_SECONDS
        stage.showroom.refresh()
        wait_until(lambda: stage.showroom.is_settled)
        frames.append(grab(window))
    stage.showroom.motion.clock = time.monotonic
    return frames


def save_animation(frames: list[Image.Image], path: Path) -> None:
    """One palette and no dithering, so that what stands still is stored only once."""
    size = ANIMATION_WIDTH, round(ANIMATION_WIDTH * SIZE[1] / SIZE[0])
    frames = [frame.resize(size, Image.Resampling.LANCZOS) for frame in frames]
    ends = Image.fromarray(np.vstack([np.asarray(frames[0]), np.asarray(frames[-1])]))
    # The first method serves the shapes' colours, and the second the backdrop's soft gradient.
    shares = {Image.Quantize.MAXCOVERAGE: 175, Image.Quantize.MEDIANCUT: 80}
    parts = (ends.quantize(count, method).getpalette() or [] for method, count in shares.items())
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for part in parts for level in part])
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [1100, *[round(1000 * FRAME_SECONDS)] * (len(rest) - 1), 2200]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def take_pictures(window: MainWindow, folder: Path) -> None:
    session, stage = window.session, window.align.stage
    window.align.welcome.samples.click()
    settle(window)
    save_animation(record_straightening(window), folder / "straighten.gif")

    explore: Any = window.show_workspace("explore")
    wait_until(
        lambda: (
            explore.pages["voxels"]["interpolate"].ready
            and not explore.pages["voxels"]["interpolate"].play.isChecked()
        )
    )
    still(window, folder / "explore.png")

    window.show_workspace("align")
    window.switch_theme()
    session.select(next(row.path for row in session.ready_rows() if row.category == "chair"))
    stage.views.choose("shape")
    window.align.commands.hand.handling.take("stand")
    still(window, folder / "stand.png")
    window.align.commands.hand.handling.take(None)
    window.switch_theme()
    stage.views.choose("all")
    session.select(window.align.gallery.listed[0])
    still(window, folder / "align.png")

    match: Any = window.show_workspace("match")
    settle(window)
    match.board.points.examples.click()
    still(window, folder / "match.png")

    train: Any = window.show_workspace("train")
    train.use_practice_set()
    wait_until(train.setup.start_button.isEnabled)
    train.setup.start_button.click()
    wait_until(lambda: not train.trainer.active, 1800)
    steps = train.trainer.traces[train.trainer.run.number].poses[:, 0]
    train.progress.previews.timeline.slider.setValue(int(steps.searchsorted(TRAINING_STEP)))
    still(window, folder / "train.png")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "images"
    folder.mkdir(parents=True, exist_ok=True)
    start_application()
    with tempfile.TemporaryDirectory() as home:
        os.environ["QAE_STUDIO_RUNS"] = home
        window = MainWindow(QSettings(f"{home}/settings.ini", QSettings.Format.IniFormat))
        try:
            window.resize(*SIZE)
            window.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)  # no hovering
            window.show()
            take_pictures(window, folder)
        finally:
            window.shut_down()
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}
    print("\n".join(f"{size:>10,}  {name}" for name, size in sizes.items()))
    if sum(sizes.values()) > BUDGET:
        sys.exit(f"Together they are over {BUDGET:,} bytes.")


if __name__ == "__main__":
    main()
