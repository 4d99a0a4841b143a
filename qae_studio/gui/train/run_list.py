"""This run and the earlier ones. A click shows a run, and a tick overlays its curves."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from qae_studio.gui.train import wording
from qae_studio.gui.train.curves import run_colour
from qae_studio.gui.widgets import counted, plain_tip
from qae_studio.session.runs import Run
from qae_studio.session.training import TrainingRuns

_NUMBER = Qt.ItemDataRole.UserRole
_COLOUR = Qt.ItemDataRole.UserRole + 1


class RunList(QListWidget):
    choice_changed = Signal()

    def __init__(self, trainer: TrainingRuns) -> None:
        super().__init__()
        self.setIconSize(QSize(10, 10))
        self._trainer = trainer
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self.choice_changed)
        self.itemChanged.connect(self.choice_changed)

    @property
    def current(self) -> Run | None:
        item = self.currentItem()
        return self._trainer.runs.get(item.data(_NUMBER)) if item else None

    def ticked(self) -> list[Run]:
        items = (self.item(row) for row in range(self.count()))
        numbers = [i.data(_NUMBER) for i in items if i.checkState() == Qt.CheckState.Checked]
        return [self._trainer.runs[number] for number in numbers if number in self._trainer.runs]

    def choose(self, run: Run) -> None:
        """Shows the run, and ticks it, so that it is there to compare the next one with."""
        self.refresh()
        self.setCurrentRow(sorted(self._trainer.runs, reverse=True).index(run.number))
        self.currentItem().setCheckState(Qt.CheckState.Checked)

    def refresh(self) -> None:
        runs = self._trainer.runs
        self.blockSignals(True)
        for row in reversed(range(self.count())):
            if self.item(row).data(_NUMBER) not in runs:
                self.takeItem(row)
        for row, number in enumerate(sorted(runs, reverse=True)):
            if row == self.count() or self.item(row).data(_NUMBER) != number:
                self.insertItem(row, QListWidgetItem())
                self.item(row).setData(_NUMBER, number)
                self.item(row).setCheckState(Qt.CheckState.Unchecked)
            self._describe(self.item(row), runs[number])
        if self.currentRow() < 0:
            self.setCurrentRow(0)
        self.blockSignals(False)

    def _describe(self, item: QListWidgetItem, run: Run) -> None:
        plan, state = run.plan, wording.state_word(self._trainer, run)
        item.setText(f"{run.name}\n{state} · {wording.changes(plan.settings)}")
        facts = (
            f"Started {run.started:%Y-%m-%d %H:%M}",
            f"{counted(len(plan.paths), 'file')}, {len(plan.aligned)} marked as aligned",
            f"{counted(plan.settings.steps, 'step')}, {wording.changes(plan.settings)}",
            str(run.folder),
        )
        item.setToolTip(plain_tip("\n".join(facts)))
        if item.data(_COLOUR) != run_colour(run).name():
            item.setData(_COLOUR, run_colour(run).name())
            item.setIcon(_dot(run))


def _dot(run: Run) -> QIcon:
    dot = QPixmap(40, 40)
    dot.fill(Qt.GlobalColor.transparent)
    with QPainter(dot) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(run_colour(run))
        painter.drawEllipse(dot.rect())
    icon = QIcon(dot)
    icon.addPixmap(dot, QIcon.Mode.Selected)  # else the style tints it
    return icon
