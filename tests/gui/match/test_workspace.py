import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from benchmarks.landmarks import chair_landmarks
from qae_studio.bundled import PAPER_MATCH_MODEL, SAMPLES
from qae_studio.files.images import encode_png
from qae_studio.files.landmarks import read_csv
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.depth import depth_map, render_depth
from qae_studio.geometry.generated import generate
from qae_studio.gui.match.marks import COLOURS
from qae_studio.session import opening
from tests.gui.driving import click, drop, pause, pixels, press, settle, wait_until, write_shape

SEEDS = {"tall": 900_001, "low": 900_014, "plain": 900_012}
TURNS = {"tall": ROTATIONS[5], "low": ROTATIONS[16], "plain": ROTATIONS[9]}
FOOT, CORNER = "foot, front left", "seat, front right"
LEFT = Qt.MouseButton.LeftButton


def truth(stem, name):
    camera = render_depth(generate("chair", SEEDS[stem])).camera
    return camera.project(chair_landmarks(SEEDS[stem])[name][None])[0, :2]


def subject(match, stem):
    return next(each for path, each in match.matching.subjects.items() if path.stem == stem)


def found(match, stem):
    return match.matching.matches(subject(match, stem)).pixels


def on_screen(pane, place):
    return pane.canvas.to_screen(np.asarray(place, float)).toPoint()


def shows(pane, kind, place):
    point = on_screen(pane, place)
    return QColor(*map(int, pixels(pane.canvas)[point.y(), point.x()])).name() == COLOURS[kind]


def names(match):
    return [match.points.list.item(row).text() for row in range(match.points.list.count())]


def choose(match, stem, how=QTest.mouseClick):
    tile = match.gallery.tile(subject(match, stem).path)
    how(match.gallery.viewport(), LEFT, pos=tile.center())
    settle(match.window())


def place(match, *landmarks):
    for name in landmarks:
        click(match.source.canvas, on_screen(match.source, truth("tall", name)))
    settle(match.window())


def drag(pane, start, end, *, release=True):
    QTest.mousePress(pane.canvas, LEFT, pos=on_screen(pane, start))
    QTest.mouseMove(pane.canvas, on_screen(pane, end))
    if release:
        QTest.mouseRelease(pane.canvas, LEFT, pos=on_screen(pane, end))


def open_board(window):
    workspace = window.show_workspace("match")
    wait_until(lambda: window.session.document.rows)
    workspace.views.choose("2d")
    settle(window)
    return workspace.outlines


@pytest.fixture
def match(window, tmp_path):
    """Three chairs in odd poses, with the tall one as the source and the low one beside it."""
    files = [tmp_path / f"{stem}.ply" for stem in SEEDS]
    for file in files:
        write_shape(file, "chair", SEEDS[file.stem], TURNS[file.stem])
    drop(window, files)
    board = open_board(window)
    choose(board, "tall", QTest.mouseDClick)
    choose(board, "low")
    return board


def test_clicked_points_land_on_the_same_landmarks_of_the_other_chairs(match):
    place(match, FOOT, CORNER)
    assert names(match) == ["Point 1", "Point 2"]
    for stem, tolerance in (("tall", 0.6), ("low", 3), ("plain", 3)):
        wanted = [truth(stem, FOOT), truth(stem, CORNER)]
        assert np.hypot(*(found(match, stem) - wanted).T).max() < tolerance
    assert shows(match.source, "source", truth("tall", FOOT))
    assert shows(match.reference, "reference", match.matching.reference.pixels[0])
    assert shows(match.match, "match", found(match, "low")[0])

    match.slider.setValue(100)
    assert shows(match.source, "source", match.matching.reference.pixels[1])
    match.slider.setValue(0)
    before = pixels(match.source.canvas)
    click(match.grid, QPoint(6, match.grid.height() // 2))
    assert (pixels(match.source.canvas) != before).any(axis=2).mean() > 0.03

    click(match.source.canvas, QPoint(2, 2))
    assert "outside the picture" in match.window().status.message.text()
    assert len(names(match)) == 2


def test_dragging_moves_every_match_live_and_is_one_step_to_undo(match):
    place(match, FOOT)
    start = found(match, "plain").copy()
    match.source.canvas.zoom_by(1.3, QPointF(match.source.canvas.rect().center()))
    gallery = pixels(match.gallery)
    drag(match.source, found(match, "tall")[0], truth("tall", CORNER), release=False)
    assert np.hypot(*found(match, "plain")[0] - truth("plain", CORNER)) < 3
    assert (pixels(match.gallery) != gallery).any()
    assert match.session.history.undo_label == "Add a point"
    QTest.mouseRelease(match.source.canvas, LEFT)
    assert match.session.history.undo_label == "Move a point"
    press(match.window(), "Ctrl+Z")
    np.testing.assert_array_equal(found(match, "plain"), start)


def test_points_are_named_corrected_saved_and_deleted(match, tmp_path, open_window):
    window = match.window()
    place(match, FOOT, CORNER)
    press(window, "F2")
    QTest.keyClicks(QApplication.focusWidget(), "<b>=3+-</b>")
    press(window, "Return")
    settle(window)
    assert names(match) == ["Point 1", "<b>=3+-</b>"]

    others = found(match, "plain").copy()
    drag(match.match, found(match, "low")[0], truth("low", "foot, rear left"))
    assert shows(match.match, "corrected", truth("low", "foot, rear left"))
    corrected = found(match, "low").copy()
    choose(match, "plain", QTest.mouseDClick)
    assert match.source.name.text() == "plain"
    np.testing.assert_array_equal(found(match, "plain"), others)

    opening.save_project(window.session, tmp_path / "chairs.qaeproj")
    press(window, "Del")
    settle(window)
    assert names(match) == ["<b>=3+-</b>"] and len(window.session.document.rows) == 3

    second = open_window()
    second.documents.open_paths([tmp_path / "chairs.qaeproj"])
    reopened = open_board(second)
    assert names(reopened) == ["Point 1", "<b>=3+-</b>"]
    assert reopened.source.name.text() == "plain"
    np.testing.assert_allclose(found(reopened, "low"), corrected, atol=0.01)


def test_exported_landmarks_are_in_the_files_coordinates_and_come_back(
    match, tmp_path, monkeypatch
):
    window = match.window()
    place(match, FOOT, CORNER)
    drag(match.match, found(match, "low")[1], truth("low", "top of the back, left"))
    settle(window)
    before = {stem: found(match, stem).copy() for stem in SEEDS}
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "marks"))
    for kind, export in match.export_menu.kinds.items():
        answer = str(tmp_path / f"{kind}.csv"), ""
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, answer=answer: answer)
        export.trigger()
    settle(window)
    feet = [row for row in read_csv(tmp_path / "3d.csv") if row.name == "Point 1"]
    assert {row.shape for row in feet} == set(SEEDS)
    for row in feet:
        wanted = TURNS[row.shape] @ chair_landmarks(SEEDS[row.shape])[FOOT]
        assert np.linalg.norm(row.position - wanted) < 0.08
    markups = json.loads((tmp_path / "marks" / "low.mrk.json").read_text())["markups"]
    assert len(markups[0]["controlPoints"]) == 2

    for kind in ("2d", "3d"):
        while match.matching.landmarks.points:
            window.session.undo()
        drop(window, [tmp_path / f"{kind}.csv"])
        settle(window)
        for stem in SEEDS:
            np.testing.assert_allclose(found(match, stem), before[stem], atol=0.8)
        assert subject(match, "low").path in match.matching.landmarks.points[1].corrections

    (tmp_path / "far.csv").write_text("name;x;y\nstray;80,5;3\n")
    drop(window, [tmp_path / "far.csv"])
    settle(window)
    assert "'stray' at (80.5, 3) is outside the picture" in window.status.message.text()


def test_points_outlive_a_change_of_model_and_the_removal_of_their_chair(match):
    window, session = match.window(), match.session
    place(match, FOOT)
    start = found(match, "low").copy()
    drop(window, [PAPER_MATCH_MODEL])
    settle(window)
    assert match.models.currentText() == PAPER_MATCH_MODEL.stem
    assert subject(match, "low").fit.warp.coefficients.size == 10
    session.undo()
    session.commit("Remove", session.document.without([subject(match, "tall").path]))
    settle(window)
    assert len(match.matching.subjects) == 2
    np.testing.assert_allclose(found(match, "low"), start, atol=0.01)


def test_it_opens_on_the_samples_which_give_way_to_the_users_own_images(window, tmp_path):
    match = open_board(window)
    assert len(match.matching.subjects) >= 6
    assert all("chair" in path.stem for path in match.matching.subjects)
    assert all(path.parent.samefile(SAMPLES) for path in match.matching.subjects)
    assert (window.width(), window.height()) == (1366, 768)

    for stem, seed in SEEDS.items():
        (tmp_path / f"{stem}.png").write_bytes(encode_png(depth_map(generate("chair", seed))))
    (tmp_path / "plane.png").write_bytes(encode_png(depth_map(generate("airplane", 1))))
    Image.new("L", (64, 64)).save(tmp_path / "empty.png")
    drop(window, [tmp_path])
    pause(0.1)
    settle(window)
    assert {path.stem for path in match.matching.subjects} == {*SEEDS, "plane"}
    assert ["is empty" in cause for cause in match.matching.errors.values()] == [True]
    click(match.points.examples)
    choose(match, "plane")
    assert len(names(match)) == 6
    assert "poor fit" in match.match.name.text()
    assert shows(match.match, "poor", found(match, "plane")[-1])
