import imageio.v3 as imageio
import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from qae_studio.files.meshes import read_shape
from qae_studio.workflows import movie
from tests.cli.batch_runs import run
from tests.gui.driving import click, pixels, press, settle, wait_until
from tests.gui.explore.exploring import (
    answer_save,
    is_blue,
    is_orange,
    open_explore,
    rest,
    same_surface,
    shown,
    shrink_stills,
)


def test_one_click_on_the_empty_workspace_plays_two_chairs(window):
    explore = window.show_workspace("explore")
    page = explore.pages["voxels"]["interpolate"]
    click(explore.invitations["voxels"].buttons[0])
    wait_until(page.play.isChecked)
    wait_until(lambda: not window.session.busy)
    rest(window)
    assert len(set(page.ends)) == 2
    assert {window.session.document.rows[path].category for path in page.ends} == {"chair"}
    assert is_blue(pixels(page.view)).mean() > 0.02
    assert is_orange(pixels(page.plain_view)).mean() > 0.01
    assert is_orange(pixels(page.morph_view)).mean() > 0.02  # wood, and a red cover
    assert page.morph_view.width() > page.view.width()
    assert window.size().toTuple() == (1366, 768)


def test_sliding_scrubbing_playing_and_choosing(window, tmp_path):
    explore, paths = open_explore(window, tmp_path)
    page = explore.pages["voxels"]["interpolate"]
    top, bottom = np.array_split(pixels(page.filmstrip), 2)
    assert all(is_blue(cell).any() for cell in np.array_split(top, 11, axis=1))
    assert all(is_orange(cell).any() for cell in np.array_split(bottom, 11, axis=1))

    click(page.filmstrip, QPoint(5, 20))
    settle(window)
    at_first = is_blue(pixels(page.view))
    assert same_surface(shown(page.view), page.filmstrip.rows[0][0])
    for notch in range(0, 1001, 5):  # faster than it can decode: only the last one counts
        page.slider.setValue(notch)
    assert same_surface(page.exhibit().surfaces[0], page.filmstrip.rows[0][-1])  # not a draft
    settle(window)
    assert same_surface(shown(page.view), page.filmstrip.rows[0][-1])
    assert (is_blue(pixels(page.view)) != at_first).mean() > 0.01

    press(window, "Space")
    wait_until(lambda: page.slider.value() < 900)
    press(window, "Left")
    assert not page.play.isChecked()

    click(page.tiles[1])
    QTest.keyClicks(page.popup.search, "VAN")
    assert page.popup.grid.paths == [paths["van"]]
    QTest.keyClick(page.popup.search, Qt.Key.Key_Return)
    settle(window)
    assert page.ends[1] == paths["van"] and not page.popup.isVisible()
    assert not page.plain_view.isVisible() and "chairs only" in page.note.text()
    assert not is_orange(pixels(page.filmstrip)).any()

    before = page.ends
    click(page.shuffle)
    settle(window)
    rows = window.session.document.rows
    assert page.ends != before and len({rows[path].category for path in page.ends}) == 1

    gone = page.ends[0]
    window.session.commit("Remove", window.session.document.without([gone]))
    rest(window)
    assert gone not in page.ends


def test_exports_match_the_screen_and_the_command_line(window, tmp_path, monkeypatch):
    monkeypatch.setattr(movie, "SWEEP_FRAMES", 3)
    shrink_stills(monkeypatch)
    explore, paths = open_explore(window, tmp_path / "in")
    page, choices = explore.pages["voxels"]["interpolate"], explore.export_menu.choices
    page.choose(paths["first"], paths["second"])
    page.slider.setValue(500)
    settle(window)
    for kind, name, chosen_filter in (
        ("mesh", "half.ply", ""),
        ("still", "half.png", ""),
        ("movie", "sweep", "Animated GIF (*.gif)"),
    ):
        answer_save(monkeypatch, tmp_path / name, chosen_filter)
        choices[kind].trigger()
    settle(window)

    run("interpolate", paths["first"], paths["second"], "--out", tmp_path / "cli", "--steps", 3)
    exported = read_shape(tmp_path / "half.ply")
    assert same_surface(exported, shown(page.view))
    assert same_surface(exported, read_shape(tmp_path / "cli" / "001.ply"))
    left, right = np.array_split(imageio.imread(tmp_path / "half.png"), 2, axis=1)
    assert is_blue(left).mean() > 0.05 and is_orange(right).mean() > 0.02
    assert len(imageio.imread(tmp_path / "sweep.gif", index=None)) == 4

    source = paths["second"].read_bytes()
    answer_save(monkeypatch, paths["second"])
    choices["mesh"].trigger()
    answer_save(monkeypatch, paths["second"].with_suffix(""))
    choices["mesh"].trigger()
    settle(window)
    assert paths["second"].read_bytes() == source
