"""Asks whether files outside the added folders may go into the export."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from qae_studio.gui.widgets import STRETCH, button, column, counted, label, plain_tip, row
from qae_studio.printable import printable

_LINES = 6


class GatherQuestion(QWidget):
    """Every file is listed by its real path: a model from elsewhere can name a private one."""

    answered = Signal(object)  # the files to bring along, by shape

    def __init__(self) -> None:
        super().__init__()
        self._outside: Mapping[Path, Sequence[Path]] = {}
        self._files: list[Path] = []
        self.question = label(role="warning", wrap=True)
        self.list = QListWidget()
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.leave, self.bring = button("Leave them"), button("Bring them along")
        for each in (self.leave, self.bring):
            each.setAutoDefault(False)
        self.setLayout(column(self.question, self.list, row(STRETCH, self.leave, self.bring)))
        self.bring.clicked.connect(self._answer)
        self.list.itemChanged.connect(lambda: self.bring.setEnabled(bool(self._ticked())))
        self.hide()

    def ask(self, outside: Mapping[Path, Sequence[Path]]) -> None:
        """With no files, there is nothing to ask."""
        users: dict[Path, list[str]] = {}
        for shape, files in outside.items():
            for file in files:
                users.setdefault(file, []).append(shape.name)
        self._outside, self._files = outside, sorted(users)
        self.question.setText(
            f"Not copied: {counted(len(users), 'file')} outside the folders that you added. The "
            "copies point at them, and will lack them on another computer. Bring along the ticked "
            "ones? Whoever gets the export gets them too."
        )
        self.list.clear()
        for file in self._files:
            item = QListWidgetItem(printable(str(file)))
            item.setToolTip(plain_tip(printable(f"{file}, for {', '.join(users[file][:5])}")))
            item.setCheckState(Qt.CheckState.Checked)
            self.list.addItem(item)
        lines = min(len(users), _LINES) * self.list.sizeHintForRow(0)
        self.list.setFixedHeight(lines + 2 * self.list.frameWidth() + 4)
        self.bring.setEnabled(True)
        self.setVisible(bool(users))

    def _ticked(self) -> set[Path]:
        states = (self.list.item(index).checkState() for index in range(self.list.count()))
        pairs = zip(self._files, states, strict=True)
        return {file for file, state in pairs if state == Qt.CheckState.Checked}

    def _answer(self) -> None:
        ticked = self._ticked()
        self.answered.emit(
            {
                shape: wanted
                for shape, files in self._outside.items()
                if (wanted := tuple(file for file in files if file in ticked))
            }
        )
