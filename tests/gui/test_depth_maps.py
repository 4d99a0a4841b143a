"""Depth maps, through Align, Explore and Train."""

import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog, QMessageBox

from qae_studio.geometry.planar import signed
from qae_studio.gui.depth import align_page
from qae_studio.learning.settings import TrainSettings
from qae_studio.session import opening
from tests.depth_images import iou, pixels_of, upright, write_depth
from tests.gui.driving import click, drop, pixels, press, settle, wait_until, write_shape
from tests.gui.explore.exploring import answer_save

NEW = 5000  # seeds from here on were not trained on
TURNS = (90, 180, -50)


@pytest.fixture
def pictures(tmp_path):
    return [write_depth(tmp_path / "in" / f"{n}.png", NEW + n, d) for n, d in enumerate(TURNS)]


def drawn_in(widget, square):
    """As 64×64, what differs from the background at the left edge of its row."""
    left, top, right, bottom = square.toRect().getCoords()
    area = pixels(widget)[top:bottom, left:right]
    drawn = np.abs(area - area[:, :1]).max(axis=2) > 30
    return np.asarray(Image.fromarray(drawn).resize((64, 64), Image.Resampling.NEAREST))


def at_rest(window):
    settle(window)
    wait_until(lambda: not window.align.modality_pages["depth"].figure.is_moving)
    return window.align.modality_pages["depth"]


def test_one_click_shows_the_sample_chairs_turned_and_turned_back(window):
    click(window.align.welcome.depth_maps)
    page, depth = at_rest(window), window.session.depth
    assert window.header.medium.current == "depth" and len(page.figure.shown) >= 4
    assert len(depth.results) >= 6
    given = [study.given for study in depth.results.values()]
    misses = [signed(study.given + depth.degrees(path)) for path, study in depth.results.items()]
    assert len(set(given)) > 3 and np.median(np.abs(misses)) < 2
    click(page.scramble)
    settle(window)
    assert [study.given for study in depth.results.values()] != given
    click(window.header.medium.buttons["voxels"])
    assert window.align.gallery.isVisible() and not page.isVisible()


def test_dropped_images_are_shown_as_in_figure_5_corrected_and_exported(
    window, pictures, tmp_path, monkeypatch
):
    (tmp_path / "in" / "broken.png").write_text("<html>")
    drop(window, [tmp_path / "in"])
    page, depth = at_rest(window), window.session.depth
    figure = page.figure
    for column, path in enumerate(pictures):
        given, decoded, aligned = (drawn_in(figure, figure.cell(row, column)) for row in range(3))
        assert iou(given, pixels_of(path)) > 0.65 > iou(given, upright(NEW + column))
        assert iou(aligned, upright(NEW + column)) > 0.65
        assert iou(decoded, upright(NEW + column)) > 0.5
    assert "not a PNG" in depth.errors[tmp_path / "in" / "broken.png"]

    click(figure, figure.cell(1, 1).center().toPoint())
    click(page.dial, page.dial.place(30, 0.8).toPoint())
    assert depth.degrees(pictures[1]) == 30
    press(window, "Ctrl+Z", "Z")
    assert depth.degrees(pictures[1]) == -90 and window.session.modified

    out = tmp_path / "out"
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    click(at_rest(window).export_button)
    settle(window)
    assert np.array_equal(pixels_of(out / "0.png"), np.rot90(pixels_of(pictures[0]), -1))
    assert np.array_equal(pixels_of(out / "1.png"), np.rot90(pixels_of(pictures[1]), -1))
    rows = json.loads((out / "alignment.json").read_text())["shapes"]
    assert [row["status"] for row in rows] == ["aligned"] * 3 + ["failed"]

    press(window, "R")
    for answer, quarters in (
        (QMessageBox.StandardButton.No, 3),
        (QMessageBox.StandardButton.Yes, 2),
    ):
        monkeypatch.setattr(align_page, "ask", lambda *_, answer=answer: answer)
        press(window, "Ctrl+E")
        settle(window)
        assert np.array_equal(pixels_of(out / "1.png"), np.rot90(pixels_of(pictures[1]), quarters))


def test_images_and_their_turns_are_kept_in_the_project(window, pictures, tmp_path):
    drop(window, pictures)
    at_rest(window).degrees.setValue(12.5)
    press(window, "J", "Del")
    session = window.session
    opening.save_project(session, tmp_path / "p.qaeproj")
    window.documents.new()
    session.show("voxels")
    drop(window, [tmp_path / "p.qaeproj"])
    assert at_rest(window).figure.shown == [pictures[0], pictures[2]]
    assert (session.depth.degrees(pictures[0]), session.depth.chosen_turn(pictures[2])) == (
        12.5,
        None,
    )


@pytest.mark.parametrize("dropped", ["the folder", "all that is in it"])
def test_textures_are_never_taken_for_depth_maps(window, tmp_path, dropped):
    mesh = write_shape(tmp_path / "chair.obj")
    for name in ("wood.png", "textures/cloth.png"):
        write_depth(tmp_path / name, 0)
    paths = [tmp_path] if dropped == "the folder" else sorted(tmp_path.iterdir())
    window.session.show("depth")
    drop(window, paths)
    assert at_rest(window).figure.shown == [mesh] and not window.session.document.images
    train = window.show_workspace("train")
    drop(window, paths)
    wait_until(lambda: train.grid.paths)
    assert train.grid.paths == [mesh] and train.setup.settings().representation == "depth"


def test_explore_sets_the_plain_autoencoder_beside_the_quotient_one(
    window, pictures, tmp_path, monkeypatch
):
    explore = window.show_workspace("explore")
    drop(window, pictures)
    page = explore.pages["depth"]["interpolate"]
    wait_until(lambda: page.ready)
    assert window.width() == 1366
    page.choose(*pictures[:2])
    settle(window)
    for end in (1, 0):
        page.slider.setValue(1000 * end)
        settle(window)
        assert iou(page.view.surface > 0.3, upright(NEW + end)) > 0.6
        assert iou(page.plain_view.surface > 0.3, pixels_of(pictures[end])) > 0.55
    red, _, blue = pixels(page.plain_view).transpose(2, 0, 1)
    assert (red > blue + 40).mean() > 0.05

    answer_save(monkeypatch, tmp_path / "decoded.png")
    explore.export_menu.choices["image"].trigger()
    settle(window)
    assert np.abs(pixels_of(tmp_path / "decoded.png") / 255 - page.view.surface).max() < 0.01

    explore.show_page("map")
    settle(window)
    canvas = explore.page.canvas
    click(canvas, QPointF(*canvas.places()[2]).toPoint())
    settle(window)
    assert iou(explore.page.view.surface > 0.3, upright(NEW + 2)) > 0.6
    explore.show_page("reconstruction")
    settle(window)
    assert explore.page.input_view.caption.startswith("2.png")
    assert float(explore.page.overlap.text()) > 0.6


def test_a_model_is_trained_on_dropped_images_with_live_pictures_and_used(window, pictures):
    train = window.show_workspace("train")
    drop(window, [pictures[0].parent])
    wait_until(train.setup.start_button.isEnabled)
    assert train.setup.settings() == TrainSettings.usual("depth")
    train.setup.set_settings(TrainSettings.usual("depth", steps=12, batch_size=3))
    click(train.setup.start_button)
    wait_until(lambda: not train.trainer.active)
    settle(window)
    previews = train.progress.previews
    assert previews.flat_mean_view.isVisible() and not previews.mean_view.isVisible()
    assert [np.shape(row) for row in previews.filmstrip.rows] == [(3, 64, 64)] * 2
    assert pixels(previews.filmstrip).std() > 10

    click(train.progress.explore_button)
    wait_until(lambda: window.workspace.pages["depth"]["interpolate"].ready)
    session = window.session
    assert session.depth.model.settings.steps == 12 and session.document.model_path is None
    assert list(session.document.images) == pictures
