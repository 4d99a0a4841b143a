import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from qae_studio.geometry.frames import Stated
from tests.gui.driving import click, drop, press, settle
from tests.session.scripted import Z_UP, Script


@pytest.fixture
def script(monkeypatch):
    return Script(monkeypatch)


def test_a_folders_convention_is_said_refused_and_changed_as_one(window, script, tmp_path):
    for n in range(3):
        script.write(tmp_path / "a" / f"{n}.obj", np.eye(3))
    *_, vague = folder = script.write_z_up(tmp_path / "<b>z")
    drop(window, [tmp_path])
    settle(window)
    session, bar = window.session, window.align.stage.folders
    assert bar.words.text() == "In “<b>z”, these 8 are Z-up."
    assert bar.words.textFormat() == Qt.TextFormat.PlainText and "<b>" not in bar.words.toolTip()
    click(bar.refuse)
    settle(window)
    assert np.allclose(session.rotation(vague), np.eye(3)) and "by itself" in bar.words.text()

    click(bar.change)
    dialog = QApplication.activeModalWidget()
    dialog.up.setCurrentText("-X")
    dialog.front.setCurrentText("+X")
    assert not dialog.apply.isEnabled()
    dialog.front.setCurrentIndex(0)
    click(dialog.apply)
    settle(window)
    assert all(np.allclose(session.rotation(path)[1], [-1, 0, 0]) for path in folder)
    assert bar.words.text() == "In “<b>z”, you said: up is -X."
    session.undo()
    session.undo()
    settle(window)
    assert np.allclose(session.rotation(vague), Z_UP.T)

    click(bar.next)
    click(bar.select)
    assert {path.parent.name for path in window.align.gallery.shapes.chosen()} == {"a"}
    assert not bar.refuse.isVisible()


@pytest.mark.parametrize(("scope", "told"), [(0, 1), (1, 2)])
def test_the_key_states_how_a_selection_or_its_folder_stands(window, script, tmp_path, scope, told):
    paths = [script.write(tmp_path / name, Z_UP) for name in ("a/0.obj", "a/b/1.obj", "ab/2.obj")]
    drop(window, [tmp_path])
    settle(window)
    window.session.select(paths[0])
    press(window, "S")
    dialog = QApplication.activeModalWidget()
    dialog.scope.setCurrentIndex(scope)
    dialog.up.setCurrentText("+Y")
    click(dialog.apply)
    settle(window)
    rows = window.session.document.rows
    assert [path for path in paths if rows[path].stated == Stated("+Y")] == paths[:told]
    assert window.align.shape_panel.confidences[0][1].text() == "given"


def test_a_shape_with_no_category_and_no_front_is_simply_aligned(window, script, tmp_path):
    path = script.write(tmp_path / "vase.obj", Z_UP, has_front=False)
    drop(window, [path])
    settle(window)
    press(window, "3")
    settle(window)
    panel, page = window.align.shape_panel, window.align.stage.inspection
    assert window.align.gallery.shapes.tile(path).subtitle == "turned"
    assert panel.state.text() == "Aligned" and panel.confidences[1][0].text() == "No front"
    assert [bool(panel.candidates.tile(n).title) for n in range(6)] == [True] + [False] * 5
    assert page.voxels.scene.items and not page.reconstruction.scene.items
    assert "error" not in page.heading.text() + page.candidates.tip(0)
