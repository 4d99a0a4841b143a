import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from qae_studio.files.meshes import read_shape
from qae_studio.inference.surfaces import SurfaceDecoder
from tests.gui.driving import click, pixels, press, settle
from tests.gui.explore.exploring import (
    answer_save,
    is_blue,
    is_orange,
    open_explore,
    same_surface,
    shown,
)


def test_the_map_decodes_a_click_a_drag_and_a_direction(window, tmp_path):
    explore, paths = open_explore(window, tmp_path, "map")
    page, session = explore.pages["voxels"]["map"], window.session
    places = {
        path: QPoint(*point.round().astype(int).tolist())
        for path, point in zip(session.document.rows, page.canvas.places(), strict=True)
    }
    car, chair = paths["car"], paths["first"]
    decoded = SurfaceDecoder(session.model).surface(session.encodings[car].code)

    click(page.canvas, places[car] + QPoint(4, -3))
    settle(window)
    assert session.selected == car and same_surface(shown(page.view), decoded)
    assert page.neighbours.tiles[0].path == paths["van"]
    as_car = is_blue(pixels(page.view))
    assert as_car.mean() > 0.02

    QTest.mousePress(page.canvas, Qt.MouseButton.LeftButton, pos=places[car])
    QTest.mouseMove(page.canvas, places[chair] + QPoint(6, 6))
    QTest.mouseRelease(page.canvas, Qt.MouseButton.LeftButton, pos=places[chair] + QPoint(6, 6))
    settle(window)
    assert page.neighbours.tiles[0].path == chair
    assert (is_blue(pixels(page.view)) != as_car).mean() > 0.02

    near_chair = shown(page.view)
    assert [slider.isEnabled() for slider in page.sliders] == [True, True, False, False, False]
    page.sliders[0].setValue(150)
    settle(window)
    assert not same_surface(shown(page.view), near_chair)
    click(page.reset)
    settle(window)
    assert same_surface(shown(page.view), near_chair)

    page.category.setFocus()
    press(window, "Down")
    settle(window)
    assert len(page.canvas.places()) == 3
    page.go_to(car)
    settle(window)
    assert len(page.canvas.places()) == 5 and same_surface(shown(page.view), decoded)


def test_the_overlay_colours_the_error_and_is_exported(window, tmp_path, monkeypatch):
    explore, paths = open_explore(window, tmp_path / "in", "reconstruction")
    page = explore.pages["voxels"]["reconstruction"]
    click(page.grid.viewport(), page.grid.visualRect(page.grid.index_of(paths["third"])).center())
    settle(window)
    assert window.session.selected == paths["third"]
    codes = {path: encoding.code for path, encoding in window.session.encodings.items()}
    own = codes.pop(paths["third"])
    by_distance = sorted(codes, key=lambda path: np.linalg.norm(codes[path] - own))
    assert [tile.path for tile in page.neighbours.tiles if tile.isVisible()] == by_distance
    assert 0.2 < float(page.overlap.text()) < 1
    assert is_orange(np.hstack([pixels(page.input_view), pixels(page.view)])).any()

    answer_save(monkeypatch, tmp_path / "error.ply")
    explore.export_menu.choices["mesh"].trigger()
    settle(window)
    (part,) = read_shape(tmp_path / "error.ply", appearance=True).parts
    np.testing.assert_array_equal(part.vertex_colours, page.view.scene.items["shape"].colours)

    click(page.overlay, QPoint(8, page.overlay.height() // 2))
    settle(window)
    assert not is_orange(pixels(page.input_view)).any()
    assert is_blue(pixels(page.view)).mean() > 0.02
