import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, rotate_grid
from qae_studio.geometry.generated import generate
from qae_studio.gui.theme import theme
from qae_studio.inference.models import open_model
from qae_studio.learning.dataset import Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.modalities import MESH
from qae_studio.session import training_shapes
from qae_studio.session.runs import list_runs
from tests.gui.driving import click, drop, pause, pixels, press, settle, wait_until, write_shape
from tests.gui.explore.exploring import answer_save, is_blue, rest

TINY = TrainSettings(steps=30, batch_size=4, resolution=16, latent_size=16, distort=False)
ENDLESS = replace(TINY, steps=100_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train") / "my chairs"
    for seed in range(11):
        write_shape(folder / f"{seed:02}.ply", "chair", seed, ROTATIONS[2 * seed])
    (folder / "broken.obj").write_text("<html>")
    return folder


def prepare(window, folder, settings):
    train = window.show_workspace("train")
    train.setup.set_settings(settings)
    drop(window, [folder])
    wait_until(train.setup.start_button.isEnabled)
    return train


def share_in_colour(widget, colour):
    wanted = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
    return (np.abs(pixels(widget) - wanted).max(axis=2) < 12).mean()


def test_from_a_folder_to_a_model_in_explore(window, folder, tmp_path, monkeypatch):
    train = prepare(window, folder, TINY)
    setup, grid, page = train.setup, train.grid, train.progress
    assert not window.session.document.rows
    wait_until(lambda: "on the CPU" in setup.estimate.text() or "GPU" in setup.estimate.text())
    wait_until(lambda: grid.errors)
    for name in ("00.ply", "broken.obj"):
        click(grid.viewport(), grid.visualRect(grid.index_of(folder / name)).center())
    assert grid.marked == {folder / "00.ply"}
    assert (pixels(grid).min(axis=2) > 120).mean() > 0.01
    setup.category.setText("stool")
    click(setup.advanced_button)
    click(setup.start_button)
    wait_until(lambda: not train.trainer.active)
    settle(window)

    assert window.size().toTuple() == (1366, 768)
    assert page.status.text().startswith("Finished 30 steps on 11 shapes · validation error")
    assert page.unreadable_button.isVisible() and "broken.obj" in page.unreadable.toPlainText()
    assert share_in_colour(page.curves, theme.colours.series[0]) > 0.002
    assert is_blue(pixels(page.previews.mean_view)).mean() > 0.02
    assert is_blue(pixels(page.previews.crowd)).mean() > 0.005
    click(page.previews.switch.buttons["pairs"])
    settle(window)
    assert is_blue(np.array_split(pixels(page.previews.filmstrip), 2)[1]).any()
    assert train.trainer.run.plan.aligned == (folder / "00.ply",)

    answer_save(monkeypatch, tmp_path / "mine")
    click(page.save_button)
    saved = open_model(tmp_path / "mine.safetensors", "cpu")
    assert saved.settings == TINY and saved.categories == ("stool",)

    click(page.explore_button)
    wait_until(lambda: len(window.session.encodings) == 11)
    rest(window)
    assert window.session.model.fingerprint == saved.fingerprint
    interpolation = window.workspace.pages["voxels"]["interpolate"]
    assert is_blue(pixels(interpolation.view)).any()
    assert not interpolation.plain_view.isVisible() and interpolation.note.text()


def test_advice_and_terms_are_shown_and_from_scratch_inherits_none(window, folder, tmp_path, model):
    few = tmp_path / "few"
    few.mkdir()
    for name in ("00.ply", "01.ply"):
        shutil.copy(folder / name, few)
    train = prepare(window, few, replace(TINY, steps=2))
    page = train.progress
    click(train.setup.start_button)
    wait_until(lambda: not train.trainer.active)
    assert page.advice.isVisible() and "2 shapes are too few" in page.advice.text()
    assert page.terms.isVisible() and page.terms.text().endswith(model.orienter.terms)
    assert list_runs()[0][0].advice == train.trainer.run.advice

    click(train.setup.advanced_button)
    QTest.keyClick(train.setup.fields["from_scratch"], Qt.Key.Key_Space)
    click(train.setup.start_button)
    wait_until(lambda: not train.trainer.active)
    assert "from scratch" in page.runs.item(0).text() and not page.terms.isVisible()
    assert open_model(train.trainer.run.model_path, "cpu").terms == ""


def test_pause_cancel_compare_and_delete(window, folder, monkeypatch):
    train = prepare(window, folder, TINY)
    trainer, page = train.trainer, train.progress
    click(train.setup.start_button)
    wait_until(lambda: not trainer.active)
    first = trainer.run
    model = first.model_path.read_bytes()

    train.setup.set_settings(replace(ENDLESS, pooling="none"))
    click(train.setup.start_button)
    wait_until(lambda: trainer.step > 1)
    assert not train.setup.start_button.isEnabled() and train.quit_warning()
    click(page.pause_button)
    wait_until(lambda: stands_still(trainer))
    paused_at = trainer.step
    assert page.status.text().startswith("Paused")
    click(page.resume_button)
    wait_until(lambda: trainer.step > paused_at)
    click(page.cancel_button)
    wait_until(lambda: not trainer.active)

    assert [run.state for run in list_runs()[0]] == ["cancelled", "finished"]
    assert first.model_path.read_bytes() == model and train.quit_warning() is None
    assert "pooling none" in page.runs.item(0).text()
    assert all(share_in_colour(page.curves, colour) > 0 for colour in theme.colours.series[:2])
    page.runs.item(1).setCheckState(Qt.CheckState.Unchecked)
    assert share_in_colour(page.curves, theme.colours.series[0]) == 0

    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Yes)
    page.delete_action.trigger()
    assert [run.number for run in list_runs()[0]] == [1] and page.title.text() == first.name


def stands_still(trainer):
    before = trainer.step
    pause(0.5)
    return trainer.step == before


def test_a_run_that_was_quit_goes_on_at_the_next_launch(open_window, folder, tmp_path):
    window, folder = open_window(), shutil.copytree(folder, tmp_path / "chairs")
    train = prepare(window, folder, ENDLESS)
    click(train.setup.start_button)
    wait_until(lambda: train.trainer.step > 5)
    reached = train.trainer.step
    window.shut_down()
    for name in ("broken.obj", "new.obj"):  # neither was in the run, so neither may upset it
        write_shape(folder / name)

    train = open_window().show_workspace("train")
    wait_until(train.progress.resume_button.isVisible)
    assert train.progress.status.text().startswith("Interrupted")
    click(train.progress.resume_button)
    wait_until(lambda: train.trainer.step or not train.trainer.active)
    assert train.trainer.step > reached


def test_running_out_of_memory_stops_the_run_and_it_can_be_resumed(window, folder, monkeypatch):
    train = prepare(window, folder, replace(TINY, steps=8))
    step = Trainer.train_step

    def starved(trainer):
        if trainer.step == 5:
            raise MemoryError
        return step(trainer)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train_step", starved)
        click(train.setup.start_button)
        wait_until(lambda: not train.trainer.active)
    assert "not enough memory" in train.progress.status.text()
    click(train.progress.resume_button)
    wait_until(lambda: not train.trainer.active)
    assert train.trainer.run.model_path.exists()
    assert train.trainer.traces[1].training[:, 0].tolist() == list(range(1, 9))


def test_ducks_are_seen_to_gather_and_leave_no_settings_behind(window, folder, monkeypatch):
    monkeypatch.setattr(training_shapes, "COUNT", 16)
    train = window.show_workspace("train")
    trainer, previews = train.trainer, train.progress.previews
    click(train.practice_button)
    wait_until(train.setup.start_button.isEnabled)
    assert len(train.grid.paths) == 16 and train.grid.marked == {train.grid.paths[0]}
    click(train.setup.start_button)
    wait_until(lambda: trainer.step >= 14 or not trainer.active)
    click(train.progress.cancel_button)
    wait_until(lambda: not trainer.active)
    trace, settings = trainer.traces[1], trainer.run.plan.settings
    assert settings.from_scratch and not (settings.warm_start or train.progress.advice.isVisible())

    def standing():
        """The share on the floor whose grids, as they are turned, are ducks that stand upright."""
        settle(window)
        turns = (item.matrix[:3, :3] for item in previews.crowd.scene.items.values())
        grids = map(rotate_grid, trace.shapes, map(nearest_rotation, turns))
        return np.mean([grid.tobytes() in upright for grid in grids])

    ducks = [MESH.packed_mesh(generate("duck", seed)) for seed in range(16)]
    upright = Dataset(list(map(Example, ducks)), 32, torch.device("cpu")).grids(np.arange(16))
    upright = {grid.tobytes() for grid in upright.bool().numpy()}
    assert standing() > 0.8
    slider = previews.timeline.slider
    click(slider, QPoint(1, slider.height() // 2))
    assert previews.timeline.step.text() == "Step 1" and standing() < 0.6
    click(previews.timeline.replay)
    wait_until(lambda: slider.value() > 0)

    press(window, "Ctrl+N")
    assert window.align.welcome.isVisible()
    press(window, "Ctrl+4")
    assert train.practice_button.isVisible() and train.setup.settings() == TrainSettings()
    click(train.practice_button)
    wait_until(train.setup.start_button.isEnabled)
    train.setup.steps.setValue(700)
    drop(window, [folder])
    wait_until(lambda: len(train.grid.paths) == 12)
    assert train.setup.settings() == TrainSettings(steps=700) and not train.setup.category.text()
