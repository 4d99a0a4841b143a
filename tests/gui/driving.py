"""Helpers that use the window as a person would."""

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qae_studio.gui.waiting import pause, settle, wait_until
from tests.session.shapes import write_shape

__all__ = ["click", "drop", "pause", "pixels", "press", "settle", "wait_until", "write_shape"]


def drop(widget, paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window = widget if widget.windowHandle() else widget.window()
    middle = widget.mapTo(window, QPointF(widget.rect().center()))
    # Sent to the native window, so that Qt itself finds the widget that takes it.
    QApplication.sendEvent(window.windowHandle(), QDragEnterEvent(middle, *how))
    QApplication.sendEvent(window.windowHandle(), QDropEvent(middle, *how))
    pause(0.01)


def click(widget, position=None):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center())


def press(window, *keys):
    for key in keys:
        QTest.keySequence(window.windowHandle(), QKeySequence(key))
        pause(0.05)


def pixels(widget):
    return array_of(widget.grab().toImage())


def array_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return (
        np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
    )
