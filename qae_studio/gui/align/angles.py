"""The selected shape's turn as three angles, to read and to type."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSizePolicy, QWidget

from qae_studio.gui.view3d.gizmo import STEP
from qae_studio.gui.widgets import plain_tip, row
from qae_studio.session import hand_posing
from qae_studio.session.document import same_rotation
from qae_studio.session.session import Session

_ENDS = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape


class _Degrees(QDoubleSpinBox):
    """Enter and Escape end the typing, and give the keys back to the window."""

    def __init__(self, axis: str) -> None:
        super().__init__(suffix="°", decimals=1, minimum=-360, maximum=360, singleStep=STEP)
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(f"Turn about {axis}")
        self.setToolTip(
            plain_tip(f"Turn about {axis} from how the file came, in the order X, Y, Z")
        )

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QKeyEvent) and event.key() in _ENDS:
            if kind == QEvent.Type.KeyPress:
                if event.key() == Qt.Key.Key_Escape:
                    self.setValue(self.value())
                self.clearFocus()
            event.accept()
            return True
        return super().event(event)


class Angles(QWidget):
    def __init__(self, session: Session, chosen: Callable[[], list[Path]]) -> None:
        super().__init__()
        self._session, self._chosen = session, chosen
        self._angles = np.zeros(3)
        self.fields = [_Degrees(axis) for axis in "XYZ"]
        for axis, field in enumerate(self.fields):
            field.valueChanged.connect(partial(self._take, axis))
        self.setLayout(row(*self.fields, spacing=6))

    def refresh(self) -> None:
        session, path = self._session, self._session.selected
        if not (path and session.holds(path)):
            return
        self.setEnabled(not session.document.rows[path].locked)
        # One pose has several sets of angles, and the typed set must not jump to another.
        typed = self._angles.any() and hand_posing.pose_at(session, path, self._angles)
        if not (isinstance(typed, np.ndarray) and same_rotation(typed, session.rotation(path))):
            self._angles = hand_posing.angles_of(session, path)
        for field, degrees in zip(self.fields, self._angles.round(1) + 0.0, strict=True):
            if field.value() != degrees:
                field.blockSignals(True)
                field.setValue(degrees)
                field.blockSignals(False)

    def _take(self, axis: int, degrees: float) -> None:
        self._angles[axis] = degrees
        hand_posing.set_angles(self._session, self._chosen(), self._angles)
        self.refresh()
