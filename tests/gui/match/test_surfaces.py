import csv
import json

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from qae_studio.errors import FileError
from qae_studio.files.landmarks_project import REGION_COLOURS
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.gui.match.marks import COLOURS
from qae_studio.gui.match.pins import SHAPE
from qae_studio.render.scene import Camera
from qae_studio.session import opening
from qae_studio.session.surface_matching import PROBE
from tests.gui.driving import array_of, click, drop, pixels, press, settle
from tests.inference.correspond.test_correspond import chair

# Each file's seat, whether it has arms, and the matrix from the upright chair to its coordinates.
CHAIRS = {
    "armed": (0.4, True, ROTATIONS[5]),
    "high": (0.52, False, 1000 * ROTATIONS[16]),
    "low": (0.32, True, np.eye(3)),
}
LEFT = Qt.MouseButton.LeftButton
ARM, FOOT = (0.23, 0.76, 0.2), (0.23, 0.01, 0.25)


def seat(stem):
    return 0.05, CHAIRS[stem][0], 0.1


def path_of(board, stem):
    return next(path for path in board.matching.paths if path.stem == stem)


def found(board, stem, name):
    """On the upright chair."""
    return np.linalg.solve(CHAIRS[stem][2], board.matching.spots(path_of(board, stem))[name].place)


def on_screen(pane, place):
    figure, matrix = pane.matching.figures[pane.path], pane.view.scene.items[SHAPE].placement()
    drawn = (CHAIRS[pane.path.stem][2] @ place - figure.centre) / figure.size
    return QPointF(*pane.view.projection().pixels((matrix @ [*drawn, 1])[:3])).toPoint()


def colour_at(pane, place):
    at = on_screen(pane, place)
    return array_of(pane.view.screenshot())[at.y(), at.x()]


def choose(board, stem, how=QTest.mouseClick):
    how(board.gallery.viewport(), LEFT, pos=board.gallery.tile(path_of(board, stem)).center())
    settle(board.window())


def drag(pane, start, end, modifier=Qt.KeyboardModifier.NoModifier, release=True):
    QTest.mousePress(pane.view, LEFT, modifier, on_screen(pane, start))
    QTest.mouseMove(pane.view, on_screen(pane, end))
    if release:
        QTest.mouseRelease(pane.view, LEFT, modifier, on_screen(pane, end))
    settle(pane.window())


def export(board, monkeypatch, kind, target):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(target))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(target), ""))
    board.export_menu.kinds[kind].trigger()
    settle(board.window())


def rows_of(file):
    return list(csv.DictReader(file.read_text().splitlines()))


@pytest.fixture
def board(window, tmp_path):
    """With the armed chair as the source, and the high one beside it."""
    for stem, (height, arms, matrix) in CHAIRS.items():
        (tmp_path / f"{stem}.ply").write_bytes(
            encode_mesh(chair(height, arms).moved(matrix), ".ply")
        )
    drop(window, [tmp_path / f"{stem}.ply" for stem in CHAIRS])
    workspace = window.show_workspace("match")
    settle(window)
    board = workspace.surfaces
    assert board.isVisible() and not workspace.outlines.matching.subjects
    board.others.setChecked(True)
    settle(window)
    choose(board, "armed", QTest.mouseDClick)
    choose(board, "high")
    return board


def test_points_are_placed_dragged_judged_exported_and_read_back(board, tmp_path, monkeypatch):
    window, source, match = board.window(), board.source, board.match
    QTest.mouseMove(source.view, on_screen(source, seat("armed")))
    settle(window)
    np.testing.assert_allclose(found(board, "low", PROBE), seat("low"), atol=0.04)
    assert not board.matching.landmarks.points
    assert np.abs(colour_at(source, seat("armed")) - colour_at(match, seat("high"))).max() < 25
    assert np.abs(colour_at(source, seat("armed")) - colour_at(match, FOOT)).max() > 60

    for place in (ARM, FOOT):
        click(source.view, on_screen(source, place))
    settle(window)
    np.testing.assert_allclose(found(board, "low", "Point 1"), ARM, atol=0.04)
    assert board.points.kinds == {"Point 1": "missing", "Point 2": "match"}
    at = on_screen(match, found(board, "high", "Point 1"))
    assert QColor(*pixels(match.view)[at.y(), at.x()].tolist()).name() == COLOURS["missing"]

    drag(source, FOOT, seat("armed"), release=False)
    press(window, "Esc")
    QTest.mouseRelease(source.view, LEFT)
    np.testing.assert_allclose(found(board, "armed", "Point 2"), FOOT, atol=0.01)
    drag(source, FOOT, seat("armed"), release=False)
    np.testing.assert_allclose(found(board, "low", "Point 2"), seat("low"), atol=0.04)
    assert window.session.history.undo_label == "Add a point"
    QTest.mouseRelease(source.view, LEFT)
    assert window.session.history.undo_label == "Move a point"
    assert not match.pins.hidden[1]
    source.view.set_camera(Camera(35, -60))
    assert match.pins.hidden[1]
    source.view.reset_camera()

    drag(match, found(board, "high", "Point 2"), FOOT)
    assert board.points.kinds["Point 2"] == "corrected"
    before = board.matching.landmarks.points
    export(board, monkeypatch, "3d", tmp_path / "3d.csv")
    rows = {(row["shape"], row["name"]): row for row in rows_of(tmp_path / "3d.csv")}
    assert [key for key, row in rows.items() if row["flag"] == "missing"] == [("high", "Point 1")]
    for (stem, name), row in rows.items():
        place = np.linalg.solve(CHAIRS[stem][2], [float(row[axis]) for axis in "xyz"])
        np.testing.assert_allclose(place, found(board, stem, name), atol=1e-4)

    while board.matching.landmarks.points:
        window.session.undo()
    choose(board, "armed", QTest.mouseDClick)
    drop(window, [tmp_path / "3d.csv"])
    settle(window)
    after = board.matching.landmarks.points
    assert [list(p.corrections) for p in after] == [list(p.corrections) for p in before]
    (tmp_path / "far.csv").write_text("name;x;y;z\nstray;80,5;3;0\n")
    drop(window, [tmp_path / "far.csv"])
    settle(window)
    assert "'stray' at (80.5, 3, 0) is" in window.status.message.text()

    # They outlive the shape that holds them, in both views.
    start, session = found(board, "low", "Point 2"), window.session
    session.commit("Remove", session.document.without([path_of(board, "armed")]))
    settle(window)
    np.testing.assert_allclose(found(board, "low", "Point 2"), start, atol=1e-4)
    (tmp_path / "pixels.csv").write_text("name,x,y\nflat,32,32\n")
    drop(window, [tmp_path / "pixels.csv"])
    settle(window)
    flat = window.show_workspace("match").outlines.matching
    assert [point.name for point in flat.landmarks.points] == ["Point 1", "Point 2", "flat"]
    low = flat.subjects[tmp_path / "low.ply"]
    assert np.hypot(*flat.matches(low).pixels[1] - low.view.pixel(tuple(start))) < 8


def test_regions_are_painted_carried_exported_and_saved(board, tmp_path, monkeypatch):
    window, source, match = board.window(), board.source, board.match

    def is_red(pane, place):
        red, green, _ = colour_at(pane, place)
        return red > green + 60

    click(board.looks.buttons["regions"])
    drag(source, (-0.1, 0.4, 0.1), (0.1, 0.4, 0.1))
    assert is_red(match, seat("high")) and not is_red(match, FOOT)
    drag(source, seat("armed"), seat("armed"), Qt.KeyboardModifier.ControlModifier)
    assert not is_red(match, seat("high"))
    press(window, "Ctrl+Z")
    board.regions.add.trigger()
    board.regions.brush_size.setValue(4)
    click(source.view, on_screen(source, ARM))
    settle(window)
    press(window, "F2")
    QTest.keyClicks(window.focusWidget(), "=arm")
    press(window, "Return")
    settle(window)
    QTest.mousePress(source.view, LEFT, pos=QPoint(5, 5))
    QTest.mouseMove(source.view, QPoint(40, 5))
    QTest.mouseRelease(source.view, LEFT, pos=QPoint(40, 5))
    assert match.view.camera != Camera() and len(board.matching.landmarks.strokes) == 2

    export(board, monkeypatch, "regions", tmp_path / "out")
    rows = {(r["shape"], r["region"]): r for r in rows_of(tmp_path / "out" / "regions.csv")}
    assert [key for key, row in rows.items() if row["flag"] == "missing"] == [("high", "'=arm")]
    (part,) = read_shape(tmp_path / "out" / "high.regions.ply", appearance=True).parts
    red = (part.vertex_colours == QColor(REGION_COLOURS[0]).getRgb()[:3]).all(axis=1)
    middle = np.linalg.solve(CHAIRS["high"][2], part.vertices[red].mean(axis=0))
    np.testing.assert_allclose(middle, (0, 0.5, 0.1), atol=0.05)

    saved, project = board.matching.landmarks, tmp_path / "chairs.qaeproj"
    opening.save_project(window.session, project)
    press(window, "Del")
    assert list(board.matching.landmarks.regions) == ["Region 1"]
    opening.open_document(window.session, project)
    settle(window)
    assert board.matching.landmarks == saved
    stored = json.loads(project.read_text())
    stored["match"]["strokes"][0]["region"] = 7
    project.write_text(json.dumps(stored))
    with pytest.raises(FileError, match="regions and their strokes"):
        opening.open_document(window.session, project)
