"""The whole job, as a designer does it: drop, look, export."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from qae_studio.bundled import SAMPLES
from qae_studio.files.discover import find_sources
from qae_studio.files.manifest import read_manifest
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from tests.gui.driving import click, drop, pixels, press, settle, wait_until
from tests.session.shapes import assert_same_geometry, write_chairs, write_shape

pytestmark = pytest.mark.usefixtures("full_effects")


def difference(a, b):
    """The share of pixels that differ to the eye."""
    return (np.abs(a - b).max(axis=2) > 24).mean()


def test_dropped_chairs_stand_up_on_screen_and_in_the_exported_files(window, tmp_path):
    chairs = write_chairs(tmp_path / "in" / "oak", 3, ".obj")
    loose = write_chairs(tmp_path, 1, ".stl")
    (tmp_path / "in" / "broken.ply").write_text("ply\nformat ascii")
    drop(window, [tmp_path / "in", *loose])
    settle(window)
    align, view = window.align, window.align.stage.showroom
    assert len(align.gallery.listed) == 5 and len(view.scene.items) == 4
    assert align.gallery.shapes.tile(tmp_path / "in" / "broken.ply").subtitle == "Unreadable"
    assert QApplication.activeModalWidget() is None

    def picture_of(path):
        window.session.select(path)
        align.stage.views.choose("shape")
        settle(window)
        return pixels(view)[40:]  # below the caption

    first = next(iter(chairs))
    after = picture_of(first)
    press(window, "B")
    before = picture_of(first)
    upright = write_shape(tmp_path / "reference" / "upright.obj", "chair", 0)
    drop(window, [upright])
    settle(window)
    assert difference(after, picture_of(upright)) < 0.002  # the reference, as it is in its file
    assert difference(after, before) > 0.03
    press(window, "Del", "Ctrl+E")

    dialog = QApplication.activeModalWidget()
    dialog.folder.setText(str(tmp_path / "out"))
    click(dialog.start)
    wait_until(lambda: dialog.outcome)
    assert dialog.report.text().startswith("Exported 4 shapes. 1 failed")
    click(dialog.close_button)
    for seed, path in enumerate(chairs):
        assert_same_geometry(tmp_path / "out" / "oak" / path.name, generate("chair", seed))
    z_up = generate("chair", 0).moved(Frame.with_up("+Z").matrix)
    assert_same_geometry(tmp_path / "out" / "0.stl", z_up)
    entries = read_manifest(tmp_path / "out" / "alignment.json")
    assert [entry.status == "failed" for entry in entries].count(True) == 1


def test_one_click_shows_the_samples_as_they_came_and_then_turning(window, tmp_path):
    view, frames = window.align.stage.showroom, []
    view.frame_shown.connect(frames.append)
    click(window.align.welcome.samples)
    settle(window)
    session = window.session
    assert len(view.scene.items) == len(find_sources([SAMPLES])) and not session.errors

    def poses(path):
        matrices = (f.items[str(path)].matrix[:3, :3] for f in frames if str(path) in f.items)
        return [matrix / np.linalg.norm(matrix[0]) for matrix in matrices]

    for path in session.shapes:
        assert np.allclose(poses(path)[0], session.as_it_was(path))
        assert np.allclose(poses(path)[-1], session.rotation(path))
    assert max(len({pose.round(3).tobytes() for pose in poses(p)}) for p in session.shapes) > 2
    gallery = pixels(window.align.gallery.shapes)
    assert (np.ptp(gallery, axis=2) > 60).mean() > 0.03  # the samples' own colours

    drop(view, [write_shape(tmp_path / "new.obj", "chair", 0)])  # the view lets files through
    settle(window)
    assert tmp_path / "new.obj" in session.shapes

    shown = len(frames)
    session.shapes_changed.emit()
    settle(window)
    assert len(frames) == shown  # nothing is drawn while nothing changes
