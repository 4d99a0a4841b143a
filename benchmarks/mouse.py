"""The mouse at points of a 3D view's scene. Its events pass through the window, as real ones do."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.waiting import pause

Keys = Qt.KeyboardModifier
_Act = QTest.MouseAction


def at(view: View3D, point: np.ndarray | QPoint) -> QPoint:
    if isinstance(point, QPoint):
        return point
    return QPoint(*view.projection().pixels(point).round().astype(int).tolist())


def move_to(view: View3D, point: np.ndarray | QPoint, keys: Keys = Keys.NoModifier) -> None:
    _send(view, _Act.MouseMove, point, keys)


def click_at(view: View3D, point: np.ndarray | QPoint, keys: Keys = Keys.NoModifier) -> None:
    _send(view, _Act.MouseClick, point, keys)


def release_at(view: View3D, point: np.ndarray | QPoint, keys: Keys = Keys.NoModifier) -> None:
    _send(view, _Act.MouseRelease, point, keys)


def drag(
    view: View3D,
    points: np.ndarray | list[QPoint],
    keys: Keys = Keys.NoModifier,
    release: bool = True,
) -> None:
    first, *rest = (at(view, point) for point in points)
    _send(view, _Act.MousePress, first, keys)
    for pixel in rest:
        move_to(view, pixel, keys)
    if release:
        release_at(view, rest[-1], keys)


def _send(view: View3D, act: _Act, point: np.ndarray | QPoint, keys: Keys) -> None:
    top = view if view.windowHandle() else view.window()
    button = Qt.MouseButton.NoButton if act == _Act.MouseMove else Qt.MouseButton.LeftButton
    QTest.mouseEvent(act, top.windowHandle(), button, keys, view.mapTo(top, at(view, point)))
    pause(0)
