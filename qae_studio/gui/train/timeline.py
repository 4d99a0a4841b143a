"""Goes back to the poses of an earlier step: a frame can form faster than the eye follows."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from qae_studio.gui.widgets import Slider, button, label, row

_REPLAY_MS = 800  # for each step at which a shape turned


class Timeline(QWidget):
    """The slider's value is a row of `Trace.poses`. At its end it follows the run."""

    def __init__(self) -> None:
        super().__init__()
        self._poses = np.empty((0, 2))
        self.replay = button("Replay", "play", tip="Show the steps so far again, slowly")
        self.slider = Slider(maximum=0)
        self.step = label(role="muted")
        self.step.setMinimumWidth(self.fontMetrics().horizontalAdvance("Step 0,000"))
        self._timer = QTimer(self, interval=_REPLAY_MS)
        self.setLayout(row(self.replay, self.slider, self.step))

        self.replay.clicked.connect(self._start_replay)
        self.slider.actionTriggered.connect(self._timer.stop)
        self.slider.valueChanged.connect(self._name_step)
        self._timer.timeout.connect(self._advance)

    def set_poses(self, poses: np.ndarray) -> None:
        slider, known = self.slider, len(self._poses)
        is_another_run = not np.array_equal(poses[:known], self._poses)
        follows = is_another_run or slider.value() == slider.maximum()
        self._poses = poses
        with QSignalBlocker(slider):
            slider.setMaximum(max(len(poses) - 1, 0))
            slider.setValue(slider.maximum() if follows else slider.value())
        self._name_step()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _name_step(self) -> None:
        if len(self._poses):
            self.step.setText(f"Step {self._poses[self.slider.value(), 0]:,}")

    def _start_replay(self) -> None:
        self.slider.setValue(0)
        self._timer.start(2 * _REPLAY_MS)  # the shapes first have to turn back

    def _advance(self) -> None:
        now, poses = self.slider.value(), self._poses[:, 1:]
        later = np.flatnonzero((poses[now:] != poses[now : now + 1]).any(axis=1))
        self.slider.setValue(now + int(later[0]) if len(later) else self.slider.maximum())
        self._timer.setInterval(_REPLAY_MS)
        if not len(later):
            self._timer.stop()
