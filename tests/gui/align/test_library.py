import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.session import review
from qae_studio.session.units import unit_of
from tests.gui.driving import click, drop, press, settle
from tests.session.shapes import write_shape


def heights(view):
    return {
        name: np.ptp(item.shape.vertices @ item.matrix[1, :3])
        for name, item in view.scene.items.items()
    }


def test_a_bed_in_centimetres_towers_over_the_person_until_its_unit_is_accepted(window, tmp_path):
    bed = write_shape(tmp_path / "in" / "a.obj", "bed", 0, 100 * np.eye(3))
    chair = write_shape(tmp_path / "in" / "b.glb")
    drop(window, [bed.parent])
    settle(window)
    session, align = window.session, window.align
    scale, panel = align.stage.true_scale, align.shape_panel.dimensions
    click(align.stage.views.buttons["scale"])
    settle(window)
    click(scale.view, scale.cards[bed].center())
    settle(window)
    assert session.selected == bed and session.sizes.likely == {bed: 0.01}
    assert align.gallery.shapes.tile(bed).remark == ("likely in cm", "warning")
    assert unit_of(session, bed) is None and not session.modified
    tall = session.shapes[bed].size(session.rotation(bed))[1]
    for button, metres in ((None, tall), (scale.accept, tall / 100)):
        if button:
            click(button)
            settle(window)
        drawn = heights(scale.view)
        assert drawn[str(bed)] / drawn["person"] == pytest.approx(metres / 1.75, rel=1e-3)
    assert panel.unit.text() == "centimetres" and not panel.accept.isVisible()

    width, depth, height = panel.sides.text().split(" × ")
    press(window, "X")
    assert panel.sides.text().split(" × ") == [width, height, depth]
    press(window, "Ctrl+Z", "Ctrl+Z")
    settle(window)
    click(panel.keep)
    assert unit_of(session, bed) == 1 and not session.sizes.likely

    click(panel.unit)
    folder = panel.menu.actions()[-1].menu()
    next(each for each in folder.actions() if each.text() == "Inches").trigger()
    panel.menu.close()
    assert unit_of(session, bed) == unit_of(session, chair) == 0.0254


def test_duplicates_are_left_out_similar_shapes_listed_and_tiles_dragged(window, tmp_path):
    chair, table, other = (
        write_shape(tmp_path / "in" / f"{n}.glb", kind, n)
        for n, kind in enumerate(("chair", "table", "chair"))
    )
    copy = write_shape(tmp_path / "in" / "copy.stl", "chair", 0, 3 * ROTATIONS[7])
    drop(window, [chair.parent])
    settle(window)
    session, gallery, tiles = window.session, window.align.gallery, window.align.gallery.shapes
    session.select(chair)
    press(window, "M")
    settle(window)
    assert gallery.listed == [chair, copy, other, table]

    review.turn(session, [copy], 0, 1)
    start, end = (tiles.visualRect(tiles.tiles.index(n)).center() for n in (1, 0))
    QTest.mousePress(tiles.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(tiles.viewport(), end)
    assert tiles.tile(chair).marked
    QTest.mouseRelease(tiles.viewport(), Qt.MouseButton.LeftButton, pos=end)
    settle(window)
    assert session.rotation(copy) @ ROTATIONS[7] == pytest.approx(session.rotation(chair), abs=0.01)

    press(window, "Shift+M")
    settle(window)
    assert gallery.listed == [chair, copy]
    review.set_locked(session, [copy], True)
    settle(window)
    click(gallery.offer)
    settle(window)
    assert set(session.rows) == {copy, table, other} and chair.exists()
    assert gallery.note.text() == "No duplicates"
    press(window, "Ctrl+Z")
    settle(window)
    assert gallery.listed == [copy, chair]
