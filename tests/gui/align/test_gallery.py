import zipfile
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtTest import QTest

from qae_studio.gui.names import name_lines
from qae_studio.gui.sections import Section, SectionView
from qae_studio.gui.tiles import Tile
from qae_studio.session.folders import folder_titles
from tests.gui.driving import click, drop, settle
from tests.session.shapes import make_doubtful, write_shape


class Numbers(SectionView):
    asked = 0

    def tile(self, key):
        self.asked += 1
        return Tile(None, str(key))


@pytest.fixture
def numbers(qtbot):
    """Three columns, in sections of 4, 2 and 9,994."""
    view = Numbers()
    view.setSelectionMode(view.SelectionMode.ExtendedSelection)
    view.resize(300, 700)
    runs = range(4), range(4, 6), range(6, 10_000)
    view.set_sections([Section(str(run), list(run)) for run in runs])
    with qtbot.waitExposed(view):
        view.show()
    yield view
    view.close()


def middle(view, position):
    return view.visualRect(view.tiles.index(position)).center()


def test_keys_and_shift_clicks_cross_the_headers(numbers):
    click(numbers.viewport(), middle(numbers, 2))
    reached = []
    for key in ("Down", "Down", "Down", "Up", "Left", "Up", "Up", "End", "Right", "Home"):
        QTest.keyClick(numbers, getattr(Qt.Key, f"Key_{key}"))
        reached.append(numbers.currentIndex().row())
    assert reached == [3, 4, 6, 4, 3, 0, 0, 9999, 9999, 0]
    for start, end in ((2, 4), (5, 1)):
        click(numbers.viewport(), middle(numbers, start))
        shift = Qt.KeyboardModifier.ShiftModifier
        QTest.mouseClick(numbers.viewport(), Qt.MouseButton.LeftButton, shift, middle(numbers, end))
        rows = sorted(index.row() for index in numbers.selectedIndexes())
        assert rows == list(range(min(start, end), max(start, end) + 1))


def test_only_tiles_in_sight_are_asked_for_and_the_header_stays(numbers, qtbot):
    numbers.scrollTo(numbers.tiles.index(5000))
    numbers.asked = 0
    numbers.grab()
    assert 0 < numbers.asked < 30 and numbers.indexAt(middle(numbers, 5000)).row() == 5000
    with qtbot.waitSignal(numbers.header_clicked) as clicked:
        click(numbers.viewport(), QPoint(50, 10))
    assert len(clicked.args[0]) == 9994


@pytest.mark.parametrize(
    ("name", "lines", "expected"),
    [
        ("kenney_loungeDesignChair", 2, ["kenney_lounge", "DesignChair"]),
        ("kenney_loungeDesignChair", 1, ["kenney…Chair"]),
        ("chair", 2, ["chair"]),
        ("", 1, [""]),
    ],
)
def test_names_break_between_words(application, name, lines, expected):
    metrics = QFontMetrics(application.font())
    width = max(map(metrics.horizontalAdvance, ("kenney_lounge", "kenney…Chair"))) + 2
    assert name_lines(name, metrics, width, lines) == expected


def test_folders_are_titled_by_what_tells_them_apart():
    folders = [str(Path("/lib", each)) for each in ("", "a/models", "b/models")]
    assert list(folder_titles(folders).values()) == ["lib", "a/models", "b/models"]


def test_shapes_are_listed_by_folder_or_by_doubt_and_a_header_selects(window, tmp_path):
    loose = [write_shape(tmp_path / "in" / "a" / name) for name in ("1.obj", "2.stl")]
    with zipfile.ZipFile(tmp_path / "in" / "pack.zip", "w") as archive:
        archive.write(write_shape(tmp_path / "3.glb"), "3.glb")
    drop(window, [tmp_path / "in"])
    settle(window)
    gallery, tiles = window.align.gallery, window.align.gallery.shapes
    (member,) = window.session.rows.keys() - loose
    make_doubtful(window.session, [member])
    settle(window)
    assert [(each.title, len(each.keys)) for each in tiles.sections] == [("a", 2), ("pack.zip", 1)]
    assert tiles.tile(member).tag == "GLB"
    assert tiles.tip(member).startswith(str(tmp_path / "in" / "pack.zip" / "3.glb"))
    click(tiles.viewport(), tiles.header_rect(0).center())
    assert set(tiles.chosen()) == set(loose)
    click(gallery.order.buttons["doubt"])
    assert gallery.listed[0] == member and set(tiles.chosen()) == set(loose)
