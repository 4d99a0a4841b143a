"""A file's state in words and colours: what is the same for every modality."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtWidgets import QVBoxLayout

from qae_studio.gui.widgets import label
from qae_studio.session.exporting import NOT_EXPORTED


@dataclass(frozen=True)
class StateMark:
    word: str
    tone: str  # a field of Colours, and a role of a label
    glyph: str = ""  # for a badge; a shape that is simply aligned has none
    detail: str = ""


def export_mark(note: str) -> StateMark:
    if note.startswith(NOT_EXPORTED):
        return StateMark(NOT_EXPORTED, "danger", "export-bold", note)
    return StateMark("Exported, with a note", "warning", "export-bold", note)


def percent(share: float) -> str:
    """Never rounded up to a certainty, and nothing for a chance that is not worth a figure."""
    return "" if share < 0.025 else ">99%" if share >= 0.995 else f"{min(share, 0.99):.0%}"


class Counts(QVBoxLayout):
    """How many files are in each state. `states` has each one's tone and words."""

    def __init__(self, states: Mapping[str, tuple[str, str]]) -> None:
        super().__init__()
        self._states = states
        self.lines = {key: label(role=tone) for key, (tone, _) in states.items()}
        self.setSpacing(2)
        for line in self.lines.values():
            self.addWidget(line)

    def show_counts(self, counts: Mapping[str, int]) -> None:
        for key, (tone, words) in self._states.items():
            self.lines[key].setText(f"●  {counts[key]:,} {words}")
            self.lines[key].setVisible(tone == "good" or counts[key] > 0)
