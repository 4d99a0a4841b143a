"""Posing with the mouse, from the first drag to the written file."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial.transform import Rotation

from benchmarks.mouse import at, click_at, drag, move_to, release_at
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.axes import degrees_off
from qae_studio.geometry.cube import turn_degrees
from qae_studio.geometry.generated import generate
from qae_studio.session import review
from tests.gui.driving import click, drop, pixels, press, settle, wait_until, write_shape
from tests.session.shapes import assert_same_geometry

SHIFT = Qt.KeyboardModifier.ShiftModifier
UP = np.array([0, 1, 0])


def turn(axes, degrees):
    return Rotation.from_euler(axes, degrees, degrees=True).as_matrix()


ASKEW = turn("xyz", [-115, 20, 30])


@pytest.fixture
def chairs(window, tmp_path):
    """One design, askew and upright, each left as it came. The askew one is selected."""
    turns = {"askew.obj": ASKEW, "upright.obj": None}
    paths = [write_shape(tmp_path / "in" / name, rotation=each) for name, each in turns.items()]
    drop(window, paths)
    settle(window)
    review.leave_as_it_was(window.session, paths)
    window.session.select(paths[0])
    settle(window)
    return paths


def arc(window, ring, start, degrees):
    gizmo = window.align.commands.hand.handling.gizmo
    return gizmo.on_ring(ring, np.radians(np.linspace(start, start + degrees, 6)))


def test_the_gizmo_and_two_clicks_stand_a_chair_up_in_its_exported_file(window, chairs, tmp_path):
    session, view, chair = window.session, window.align.stage.showroom, chairs[0]
    faces = window.align.commands.hand.handling.faces
    press(window, "G")
    settle(window)
    drag(view, arc(window, 1, 20, 49))
    assert np.allclose(session.rotation(chair), turn("y", 45))

    press(window, "U")
    settle(window)
    feet = min(faces.sides, key=lambda side: side.normal @ ASKEW[:, 1])
    click_at(view, faces.placed(feet.middle))
    settle(window)
    assert (session.rotation(chair) @ ASKEW)[1, 1] > np.cos(np.radians(0.1))

    press(window, "F")
    view.set_camera(view.camera.orbited(-35, -15))
    while (session.rotation(chair) @ ASKEW)[2, 2] > 0.5:
        press(window, "Y")
    front = session.rotation(chair) @ ASKEW[:, 2]
    view.set_camera(view.camera.orbited(np.degrees(np.arctan2(front[0], front[2])), 0))
    settle(window)
    middle = view.scene.items[str(chair)].matrix[:3, 3]
    hits = (view.pick(at(view, middle + y * UP)) for y in np.linspace(0.4, -0.4, 40))
    back = next(hit for hit in hits if hit and hit.normal @ front > 0.9)
    click_at(view, back.point, SHIFT)
    assert session.history.undo_label == "Choose the front"

    settle(window)
    press(window, "Ctrl+E")
    dialog = QApplication.activeModalWidget()
    dialog.folder.setText(str(tmp_path / "out"))
    click(dialog.start)
    wait_until(lambda: dialog.outcome)
    click(dialog.close_button)
    copy = tmp_path / "out" / chair.name
    assert_same_geometry(copy, read_shape(chair).moved(session.rotation(chair)))
    upright = generate("chair", 0)
    assert np.allclose(
        read_shape(copy).bounds(), upright.bounds(), atol=0.005 * upright.extents().max()
    )
    assert turn_degrees(session.rotation(chair) @ ASKEW) < 0.5


def test_a_drag_is_lit_free_with_shift_cancelled_by_escape_and_one_step(window, chairs):
    session, view = window.session, window.align.stage.showroom
    press(window, "G")
    settle(window)
    plain, camera, placed = pixels(view), view.camera, view.scene.items[str(chairs[0])].matrix
    move_to(view, arc(window, 0, 40, 0)[0])
    assert (pixels(view) != plain).any(axis=2).sum() > 500

    drag(view, arc(window, 0, 40, 60), release=False)
    held = view.scene.items[str(chairs[0])].matrix
    assert np.allclose(held[:3, :3], turn("x", 60) @ placed[:3, :3])
    press(window, "Esc")
    release_at(view, np.zeros(3))
    settle(window)
    assert np.allclose(view.scene.items[str(chairs[0])].matrix, placed)
    assert session.history.undo_label == "Leave as it was" and view.camera == camera

    press(window, "Ctrl+A")
    drag(view, arc(window, 2, 40, -22), SHIFT)
    assert all(turn_degrees(session.rotation(path) @ turn("z", 22)) < 1 for path in chairs)
    press(window, "Ctrl+Z", "L")
    assert all(np.array_equal(session.rotation(path), np.eye(3)) for path in chairs)
    settle(window)
    drag(view, arc(window, 2, 40, 30))
    assert session.history.undo_label == "Lock" and view.camera != camera
    press(window, "Esc")
    assert not window.align.commands.hand.tools["turn"].isChecked()


def test_typed_angles_turn_the_shape_and_q_squares_it_up(window, chairs):
    session, fields = window.session, window.align.shape_panel.angles.fields
    for field, text, end in zip(
        fields, ("100", "120", "33"), ("Return", "Tab", "Esc"), strict=True
    ):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        press(window, end)
    assert np.allclose(session.rotation(chairs[0]), turn("xy", [100, 120]))
    assert [field.value() for field in fields] == [100, 120, 0]
    assert session.rows[chairs[0]].review == "turned" and session.selected == chairs[0]

    press(window, "Q")
    settle(window)
    assert np.isclose(np.abs(session.rotation(chairs[0]) @ ASKEW).max(axis=0), 1, atol=1e-4).all()
    press(window, "Ctrl+Z", "Ctrl+Z")
    assert [field.value() for field in fields] == [100, 0, 0]


def test_the_all_view_follows_the_gallery_and_a_shape_is_dragged_onto_another(window, chairs):
    session, view, gallery = window.session, window.align.stage.showroom, window.align.gallery
    for first in chairs:
        rows = (replace(row, sure=path != first) for path, row in session.rows.items())
        session.take_answers(session.document.with_rows(rows), [])
        settle(window)
        across = {p: at(view, view.scene.items[str(p)].matrix[:3, 3]).x() for p in chairs}
        assert sorted(chairs, key=across.get) == gallery.listed and gallery.listed[0] == first
    assert [(tag.name, tag.mark.word) for tag in view.tags] == [
        (path.stem, "Turned by hand") for path in gallery.listed
    ]
    start, end = (view.scene.items[str(path)].matrix[:3, 3] for path in chairs)
    drag(view, np.linspace(start, start + 3 * UP, 3))
    settle(window)
    assert session.history.undo_label == "Leave as it was"
    start, end = (view.scene.items[str(path)].matrix[:3, 3] for path in chairs)
    drag(view, np.linspace(start, end, 4))
    settle(window)
    assert turn_degrees(session.rotation(chairs[0]) @ ASKEW) < 0.5 and not view.held


def test_escape_ends_a_tiles_drag_and_keys_reach_the_folder_and_the_selection(window, chairs):
    session, tiles, (askew, upright) = window.session, window.align.gallery.shapes, chairs
    press(window, "G")
    start, end = (tiles.visualRect(tiles.tiles.index(n)).center() for n in (0, 1))
    tiles.setFocus()
    QTest.mousePress(tiles.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(tiles.viewport(), end)
    press(window, "Esc")
    QTest.mouseRelease(tiles.viewport(), Qt.MouseButton.LeftButton, pos=end)
    settle(window)
    assert session.history.undo_label == "Leave as it was"
    assert window.align.commands.hand.tools["turn"].isChecked()

    session.select(upright)
    for keys, degrees in ((["Shift+Q"], degrees_off), (["Ctrl+A", "O"], turn_degrees)):
        press(window, *keys)
        settle(window)
        assert degrees(session.rotation(askew) @ ASKEW) < 0.5
    press(window, "P")
    assert all(np.array_equal(session.rotation(path), np.eye(3)) for path in chairs)
