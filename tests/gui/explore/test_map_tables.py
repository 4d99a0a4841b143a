import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFileDialog

import qae_studio as qae
from qae_studio.gui.theme import theme
from tests.gui.driving import drop, pixels, press, settle
from tests.gui.explore.exploring import answer_save, open_explore, rest

TABLE = """My shapes
Model;Mass (kg);Wood
CAR;1200,5;
second.ply;4;<b>oak</b>
third;600;ash
gone.obj;1;elm
"""


def test_a_table_colours_the_map_and_the_codes_are_pythons(window, tmp_path, monkeypatch):
    explore, paths = open_explore(window, tmp_path / "in")
    page, told = explore.pages["voxels"]["map"], []
    window.session.notified.connect(lambda text, _: told.append(text))

    def is_drawn(path):
        place = page.canvas.places()[list(window.session.document.rows).index(path)]
        x, y = np.maximum(place.astype(int) - 48, 0)
        around = pixels(page.canvas)[y : y + 96, x : x + 96]
        colour = page.canvas.colouring.colour(path).getRgb()[:3]
        return (np.abs(around - colour).max(axis=2) < 4).sum() > 50

    (table := tmp_path / "mine.csv").write_text(TABLE)
    drop(window, [table])
    rest(window)
    assert explore.page is page and page.colours.currentText() == "Colour by Mass (kg)"
    assert "3 of 5 shapes" in told[-1] and "gone.obj (line 6)" in told[-1]
    ramp = page.canvas.colouring
    assert ramp.colour(paths["car"]).lightness() != ramp.colour(paths["second"]).lightness()
    assert ramp.colour(paths["van"]) == QColor(theme.colours.faint)
    assert all(is_drawn(paths[name]) for name in ("car", "second", "third"))

    page.colours.setFocus()
    press(window, "Down")
    assert page.canvas.colouring.order == ["<b>oak</b>", "ash"] and is_drawn(paths["third"])

    (bad := tmp_path / "bad.csv").write_text("file,size\nother.obj,1\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(bad), ""))
    page.colours.activated.emit(1)
    settle(window)
    assert "bad.csv: no column holds the names" in told[-1]
    assert page.canvas.colouring.title == "Wood"
    press(window, "Home")
    assert not page.canvas.colouring.title

    answer_save(monkeypatch, table)
    explore.export_codes.trigger()
    answer_save(monkeypatch, tmp_path / "codes.npz")
    explore.export_codes.trigger()
    settle(window)
    assert table.read_text() == TABLE
    with np.load(tmp_path / "codes.npz") as stored:
        python = qae.tabulate(tmp_path / "in")
        assert stored["name"].tolist() == python["name"].tolist()
        for name in ("code", "map_x", "map_y", "iou", "squared_error"):
            np.testing.assert_allclose(stored[name], python[name], atol=2e-3, err_msg=name)
