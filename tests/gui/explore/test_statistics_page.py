import numpy as np
from PySide6.QtCore import QPoint

from qae_studio.files.meshes import read_shape
from tests.gui.driving import click, pixels, settle, wait_until
from tests.gui.explore.exploring import answer_save, is_orange, open_explore, rest, shown


def test_the_statistics_of_a_kind_and_of_a_selection(window, tmp_path, monkeypatch):
    explore, paths = open_explore(window, tmp_path / "in", "statistics")
    page, choices = explore.page, explore.export_menu.choices
    wait_until(lambda: page.ready)
    settle(window)
    assert page.group.currentText() == "Kind: chair (3)"
    assert set(page.grid.paths) == {paths["first"], paths["second"], paths["third"]}
    assert [slider.isEnabled() for slider in page.sliders] == [True] * 2 + [False] * 4
    assert sum(int(share.text()[:-1]) for share in page.shares[:2]) == 100
    assert is_orange(pixels(page.heat_view)).mean() > 0.01

    mean = shown(page.view)
    click(page.sliders[0], QPoint(page.sliders[0].width() - 2, 10))
    assert np.abs(shown(page.view).vertices - mean.vertices).max() > 0.05
    click(page.reset)
    assert np.allclose(shown(page.view).vertices, mean.vertices)

    farthest = shown(page.heat_view)
    click(page.grid.viewport(), page.grid.visualRect(page.grid.tiles.index(1)).center())
    page.bend_own.setChecked(True)
    settle(window)
    assert shown(page.heat_view) is not farthest
    assert np.allclose(shown(page.view).vertices, shown(page.heat_view).vertices)

    for kind, name in (("mean", "mean.obj"), ("points", "points.npz")):
        answer_save(monkeypatch, tmp_path / name)
        choices[kind].trigger()
    settle(window)
    proportions = mean.extents() / mean.extents().max()
    assert np.allclose(read_shape(tmp_path / "mean.obj").extents(), proportions, atol=0.02)
    assert np.load(tmp_path / "points.npz")["points"].shape == (3, 512, 3)

    window.show_workspace("align")
    window.align.gallery.shapes.choose([paths["car"], paths["van"]])
    window.show_workspace("explore")
    rest(window)
    assert page.group.currentText() == "Selected in Align (2)"
    assert page.ready and set(page.grid.paths) == {paths["car"], paths["van"]}

    page.bend_own.setChecked(False)
    rest(window)
    on_mean = shown(page.view)
    page.learnt.setChecked(True)
    rest(window)
    assert page.ready and not np.array_equal(shown(page.view).vertices, on_mean.vertices)

    window.session.commit("Remove", window.session.document.without(list(paths.values())[1:]))
    rest(window)
    assert not page.ready and not page.view.scene.items and page.exhibit() is None
