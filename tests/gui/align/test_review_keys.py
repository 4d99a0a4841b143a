from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog

from qae_studio.session import review
from tests.gui.driving import click, drop, pixels, press, settle, wait_until
from tests.session.shapes import make_doubtful, write_chairs, write_variants


@pytest.fixture
def chairs(window, tmp_path):
    """Three chairs: the first sure, the second doubtful, and the third most doubtful."""
    paths = list(write_chairs(tmp_path / "in"))
    drop(window, paths)
    settle(window)
    session = window.session
    rows = [
        replace(session.document.rows[path], confidence=confidence, sure=confidence > 0.9)
        for path, confidence in zip(paths, (0.99, 0.6, 0.3), strict=True)
    ]
    session.commit("Doubt", session.document.with_rows(rows), is_work=False)
    settle(window)
    return paths


def click_tile(view, position):
    click(view.viewport(), view.visualRect(view.tiles.index(position)).center())


def test_review_goes_from_the_most_doubtful_shape_to_the_last(window, chairs):
    session, align = window.session, window.align
    sure, doubtful, most_doubtful = chairs
    assert align.gallery.listed == [most_doubtful, doubtful, sure]
    press(window, "D")
    assert session.selected == most_doubtful and align.stage.views.current == "shape"

    start = session.rotation(most_doubtful)
    press(window, "X", "Shift+Y")
    turned = review.quarter_turn(1, -1) @ review.quarter_turn(0, 1) @ start
    assert np.allclose(session.rotation(most_doubtful), turned)
    press(window, "L", "Z", "N")
    assert np.allclose(session.rotation(most_doubtful), turned)

    press(window, "Return", "N")
    assert session.selected == doubtful
    assert review.stands_in(session, doubtful, session.document.rows[doubtful].candidates[1])
    press(window, "Return")
    assert window.status.message.text() == "Nothing is left to review."

    press(window, *["Ctrl+Z"] * 6)
    assert np.allclose(session.rotation(most_doubtful), start)
    assert len(review.doubtful_rows(session)) == 2
    press(window, "Ctrl+Shift+Z")
    assert np.allclose(session.rotation(most_doubtful), review.quarter_turn(0, 1) @ start)


def test_review_keys_do_nothing_in_the_search_box_or_in_another_workspace(window, chairs):
    session, gallery = window.session, window.align.gallery
    press(window, "D")
    revision = session.document.revision
    click(gallery.search)
    press(window, "X", "Backspace", "1", "Return")
    assert gallery.listed == [chairs[1]]
    window.show_workspace("train")
    press(window, "X", "L", "Del")
    assert session.document.revision == revision


def test_a_key_applies_to_every_selected_shape(window, chairs):
    press(window, "Ctrl+A", "L")
    assert all(row.locked for row in window.session.document.rows.values())
    press(window, "Del")
    settle(window)
    assert window.align.welcome.isVisible()


def test_a_shape_is_picked_on_the_stage_and_in_the_gallery(window, chairs):
    align, view = window.align, window.align.stage.showroom
    middle = view.scene.items[str(chairs[1])].matrix[:3, 3]
    click(view, QPoint(*view.projection().pixels(middle).astype(int).tolist()))
    assert align.gallery.shapes.chosen() == [chairs[1]] and align.stage.views.current == "all"
    click_tile(align.gallery.shapes, 2)
    assert window.session.selected == chairs[0] and align.stage.views.current == "shape"
    assert align.shape_panel.name.text() == chairs[0].name


def test_inspect_shows_three_linked_views_and_a_click_takes_a_candidate(window, chairs):
    session, page = window.session, window.align.stage.inspection
    review.set_category(session, chairs, "chair")
    settle(window)
    press(window, "3")
    settle(window)
    for view in (page.input, page.voxels, page.reconstruction):
        assert (pixels(view)[40:].max(axis=2) > 130).mean() > 0.01
    errors = [
        page.candidates.error_of(c) for c in session.document.rows[session.selected].candidates
    ]
    assert np.argmin(errors) == 0 and f"{errors[5]:.3f}" in page.candidates.tile(5).title
    page.voxels.set_camera(page.voxels.camera.orbited(40, 10))
    assert page.input.camera == page.reconstruction.camera == page.voxels.camera

    voxels = page.voxels.scene.items["shape"].shape
    assert len(page.candidates.tiles.keys) == 24
    click_tile(page.candidates, 23)
    settle(window)
    last = session.document.rows[session.selected].candidates[23]
    assert np.array_equal(session.rotation(session.selected), last.rotation)
    assert page.voxels.scene.items["shape"].shape is not voxels


def test_the_category_is_overridden_or_named(window, chairs, monkeypatch):
    box = window.align.shape_panel.category
    press(window, "D")
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: (" <b>pew ", True))
    for title, expected in (("sofa", "sofa"), ("Another…", "<b>pew")):
        box.activated.emit(box.findText(title))
        settle(window)
        assert window.session.document.rows[chairs[2]].category == box.currentText() == expected
    assert "<b>" not in window.align.gallery.shapes.tiles.index(0).data(3)  # the tooltip


def test_the_groups_view_turns_one_group_onto_the_other(window, tmp_path):
    chairs, session = write_variants(tmp_path, "chair", 5), window.session
    drop(window, [tmp_path])
    settle(window)
    review.set_category(session, list(chairs), "chair")
    settle(window)
    for index, (path, turn) in enumerate(chairs.items()):
        review.take_pose(session, path, review.quarter_turn(0, 1) @ turn.T if index > 2 else turn.T)
    press(window, "5")
    settle(window)
    groups = window.align.stage.groups
    assert [card.select.text() for card in groups.cards] == ["3 shapes", "2 shapes"]
    assert (pixels(groups.cards[0].portrait)[..., 2] > 150).mean() > 0.03
    stray = groups.cards[1]
    click(stray.select)
    assert set(window.align.gallery.shapes.chosen()) == set(list(chairs)[3:])

    click(stray.turn)
    assert not stray.turn.isEnabled()
    settle(window)
    assert len(groups.cards) == 1 and groups.save.isEnabled()
    assert all(np.allclose(session.rotation(path), turn.T) for path, turn in chairs.items())


def test_teach_is_offered_once_a_shape_is_locked(window, tmp_path):
    chairs = list(write_variants(tmp_path / "in", "chair", 3))
    drop(window, chairs)
    settle(window)
    make_doubtful(window.session, chairs[1:])
    window.session.select(chairs[0])
    assert not window.align.commands.teach.isEnabled()
    press(window, "L", "T")
    settle(window)
    assert window.session.history.undo_label == "Teach"
    assert all(window.session.document.rows[path].category for path in chairs)


def test_the_floor_shows_a_page_of_shapes_at_a_time(window, chairs, monkeypatch):
    monkeypatch.setattr("qae_studio.gui.align.showroom.PAGE", 2)
    stage = window.align.stage
    stage.showroom.refresh()
    listed = window.align.gallery.listed
    for shown in (listed[1:], listed[:2]):
        click(stage.next_page)
        settle(window)
        assert list(stage.showroom.scene.items) == list(map(str, shown))


@pytest.mark.parametrize("most_ghosts", [20, 1])
def test_the_overlay_spreads_out_before_and_gathers_after(
    window, tmp_path, monkeypatch, most_ghosts
):
    monkeypatch.setattr("qae_studio.gui.align.overlay._MOST_GHOSTS", most_ghosts)
    drop(window, list(write_variants(tmp_path, "chair", 3)))
    settle(window)
    covered = []
    for key in "4B":
        press(window, key)
        settle(window)
        picture = pixels(window.align.stage.showroom).max(axis=2)
        covered.append((picture > picture[:, 20:21] + 20).mean())  # lighter than the backdrop
    assert 0.01 < covered[0] < covered[1]


def test_export_asks_before_it_replaces_and_refuses_a_frame_of_one_axis(window, chairs, tmp_path):
    theirs = tmp_path / "in aligned" / chairs[0].name
    theirs.parent.mkdir()
    theirs.write_text("mine")
    click(window.align.library_panel.export)
    dialog = QApplication.activeModalWidget()
    dialog.form.preset.setCurrentText("Custom")
    dialog.form.front.setCurrentText("-Y")
    assert not dialog.start.isEnabled()
    dialog.form.preset.setCurrentText("Blender")
    QTest.keyClick(dialog, "\r")
    wait_until(lambda: dialog.outcome)
    assert theirs.read_text() == "mine" and chairs[0].name in dialog.report.text()

    click(dialog.replace)
    wait_until(lambda: dialog.outcome)
    assert dialog.outcome.written == 3 and theirs.read_text() != "mine"
    click(dialog.close_button)
