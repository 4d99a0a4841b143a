import numpy as np
import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QSlider

from qae_studio.bundled import BASELINE_MODEL
from qae_studio.gui.main_window import WORKSPACES
from qae_studio.gui.widgets import Slider
from tests.gui.driving import click, drop, pixels, press, settle, wait_until
from tests.session.shapes import write_chairs

Button = QMessageBox.StandardButton


def answer(button):
    QTimer.singleShot(0, lambda: click(QApplication.activeModalWidget().button(button)))


@pytest.fixture
def edited(window, tmp_path):
    (path,) = write_chairs(tmp_path, 1)
    drop(window, [path])
    settle(window)
    assert not window.isWindowModified()
    press(window, "J", "X")
    assert window.isWindowModified()
    return path


def test_unsaved_work_is_not_lost_without_a_question(window, edited, monkeypatch):
    answer(Button.Cancel)
    assert not window.close()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: ("", ""))
    answer(Button.Save)
    window.documents.new()
    assert edited in window.session.document.rows
    answer(Button.Discard)
    window.documents.new()
    assert not window.session.document.rows


def test_a_project_is_saved_on_quitting_and_reopened_from_the_welcome_view(
    window, open_window, edited, tmp_path, monkeypatch
):
    turned = window.session.rotation(edited)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "R&D"), ""))
    answer(Button.Save)
    assert window.close()

    again = open_window()
    (link,) = (
        b
        for b in again.align.welcome.findChildren(type(again.align.welcome.samples))
        if b.text() == "R&&D.qaeproj"
    )
    click(link)
    settle(again)
    assert np.array_equal(again.session.rotation(edited), turned)
    assert again.windowTitle().startswith("R&D") and not again.isWindowModified()


def test_a_file_that_is_no_project_is_reported_in_the_status_bar(window, tmp_path):
    (tmp_path / "notes.json").write_text("[1]")
    drop(window, [tmp_path / "notes.json"])
    settle(window)
    assert "notes.json: is not a manifest" in window.status.message.text()
    assert window.align.welcome.isVisible() and not window.documents.recent()


def test_the_theme_reaches_the_stage_and_is_remembered(window, open_window, edited):
    settle(window)
    assert np.median(pixels(window.align.stage.showroom)) < 100
    press(window, "Ctrl+Shift+D")
    settle(window)
    assert np.median(pixels(window.align.stage.showroom)) > 200
    assert np.median(pixels(open_window())) > 200


def test_presentation_mode_shows_the_stage_alone_and_keeps_the_keys(window, edited):
    press(window, "F11")
    assert window.isFullScreen()
    assert not (window.menuBar().isVisible() or window.align.gallery.isVisible())
    press(window, "B")
    assert window.align.stage.showroom.before
    press(window, "Esc")
    assert window.align.gallery.isVisible() and not window.isFullScreen()


def test_every_workspace_fits_a_small_laptop_and_no_key_has_two_meanings(window, edited):
    for key in WORKSPACES:
        window.show_workspace(key)
    sliders = window.findChildren(QSlider)
    assert sliders and all(isinstance(each, Slider) for each in sliders)
    least = window.minimumSizeHint()
    assert least.width() <= 1366 and least.height() <= 690  # the rest is the desktop's own bars
    actions = [action for action in window.findChildren(QAction) if action in window.actions()]
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) > 30


def test_a_click_on_a_sliders_track_jumps_there(window, qtbot):
    slider = Slider(maximum=1000)
    qtbot.addWidget(slider)
    slider.resize(400, 20)
    slider.show()
    click(slider, QPoint(300, 10))
    assert slider.value() == pytest.approx(750, abs=20)
    slider.close()


def test_new_project_brings_back_the_welcome_view_and_the_shipped_model(window):
    window.session.use_model(BASELINE_MODEL)
    wait_until(lambda: window.session.model_path)
    window.session.show("depth")
    press(window, "Ctrl+2", "Ctrl+N")
    assert window.align.welcome.isVisible() and window.session.model_path is None


def test_quitting_in_the_middle_of_loading_is_clean(window):
    click(window.align.welcome.samples)
    wait_until(lambda: window.session.shapes)
    assert window.session.busy and window.close()
