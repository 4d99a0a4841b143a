import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from qae_studio.inference import models
from tests.gui.driving import drop, press, settle, wait_until
from tests.machines import NO_KERNELS, machine_with
from tests.session.shapes import write_chairs


def choose(window, device):
    action = window.menus.devices[device]
    (menu,) = (each for each in window.findChildren(QMenu) if action in each.actions())
    menu.popup(window.geometry().center())
    menu.setActiveAction(action)  # a menu ignores a click where an earlier test left the pointer
    QTest.keyClick(menu, Qt.Key.Key_Return)
    settle(window)


def test_a_chosen_device_takes_every_model_keeps_the_poses_and_is_remembered(
    open_window, tmp_path, monkeypatch
):
    asked, choose_device = [], models.choose_device
    monkeypatch.setattr(models, "choose_device", lambda n: asked.append(n) or choose_device("cpu"))
    window = open_window()
    session, (path,) = window.session, write_chairs(tmp_path, 1)
    drop(window, [path])
    settle(window)
    press(window, "J", "X")
    session.show("depth")
    match = window.show_workspace("match")
    match.views.choose("2d")
    settle(window)
    turned = session.rotation(path)
    assert asked == ["auto"] * 3 and window.menus.devices["auto"].isChecked()

    choose(window, "cpu")
    assert asked[3:] == ["cpu"] * 3
    assert np.array_equal(session.rotation(path), turned)
    assert path in session.encodings and path in match.board.matching.subjects
    assert session.model and session.depth.model

    again = open_window()
    assert again.session.device == "cpu" and again.menus.devices["cpu"].isChecked()


def test_the_window_says_why_it_leaves_a_card_alone(open_window):
    with machine_with(cuda="broken"):
        window = open_window()
        wait_until(lambda: window.session.model)
        settle(window)
        assert NO_KERNELS in window.status.message.toolTip()
        assert window.session.model.device.type == "cpu"


def test_train_offers_every_device_and_starts_on_the_windows(open_window):
    with machine_with(cuda="working", mps=True):
        window = open_window()
        window.choose_device("cpu")
        box = window.show_workspace("train").setup.device
        wait_until(box.count)
        assert [box.itemData(index) for index in range(box.count())] == ["cuda", "cpu", "mps"]
        assert box.currentData() == "cpu"
        window.shut_down()
