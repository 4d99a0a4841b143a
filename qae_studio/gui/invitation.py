"""What a workspace shows before it has anything to work on."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import STRETCH, column, label, row


class Invitation(QFrame):
    def __init__(self, glyph: str, *buttons: QPushButton) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.buttons = buttons
        self._glyph = glyph
        self._icon = QLabel()
        self.title = label(role="heading")
        self.text = label(role="muted", wrap=True)
        self.title.setStyleSheet("font-size: 20px")
        self.text.setFixedSize(520, 56)
        for part in (self._icon, self.title, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        for each in buttons:
            each.setProperty("large", True)
        centred = row(STRETCH, self.text, STRETCH), row(STRETCH, *buttons, STRETCH)
        self.setLayout(column(STRETCH, self._icon, 4, self.title, *centred, STRETCH, margin=12))
        self._paint_icon()
        theme.changed.connect(self._paint_icon)

    def refresh(self) -> None:
        """For one that knows what to say: it is about to be shown."""

    def say(self, title: str, text: str, *, offer: bool = True) -> None:
        self.title.setText(title)
        self.text.setText(text)
        for each in self.buttons:
            each.setVisible(offer)

    def _paint_icon(self) -> None:
        self._icon.setPixmap(theme.icon(self._glyph, "accent").pixmap(56, 56))
