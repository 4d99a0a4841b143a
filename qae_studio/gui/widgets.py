"""Small building blocks in the studio's style. Text given to them is never read as markup."""

import html
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProxyStyle,
    QPushButton,
    QSlider,
    QStyle,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from qae_studio.files.places import stable_text
from qae_studio.gui.theme import theme

GAP = 8  # between panels
STRETCH = None  # in row() and column(): takes up the spare room


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as it is; Qt would otherwise guess whether it is HTML."""
    wrap = "pre-wrap" if len(text) > 70 else "pre"
    return f"<p style='white-space:{wrap}'>{html.escape(stable_text(text))}</p>" if text else ""


def plain_title(text: str) -> str:
    """For a button or a menu item, where & would mark a shortcut."""
    return text.replace("&", "&&")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def set_role(widget: QWidget, role: str) -> None:
    """Chooses among the looks in resources/style.qss."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """One line that gives up its middle, rather than widen the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, glyph: str = "", *, tip: str = "", role: str = "") -> QPushButton:
    widget = QPushButton(f" {text}" if glyph and text else text)
    widget.setToolTip(plain_tip(tip))
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if glyph:
        theme.set_icon(widget, glyph, "on_accent" if role == "primary" else "text")
    return widget


def action_button(action: QAction, text: str, *, role: str = "") -> QPushButton:
    """A button with a label that stands for an action."""
    widget = button(text, action.property("glyph") or "", role=role)

    def follow() -> None:
        widget.setEnabled(action.isEnabled())
        widget.setToolTip(action.toolTip())

    follow()
    action.changed.connect(follow)
    widget.clicked.connect(action.trigger)
    return widget


def tool_button(action: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setIconSize(QSize(18, 18))
    widget.setDefaultAction(action)
    return widget


def _filled(layout: QBoxLayout, parts: tuple, spacing: int, margin: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: QWidget | QLayout | int | None, spacing: int = GAP, margin: int = 0) -> QHBoxLayout:
    """Widgets and layouts side by side; a number is a space."""
    layout = QHBoxLayout()
    _filled(layout, parts, spacing, margin)
    return layout


def column(
    *parts: QWidget | QLayout | int | None, spacing: int = GAP, margin: int = 0
) -> QVBoxLayout:
    layout = QVBoxLayout()
    _filled(layout, parts, spacing, margin)
    return layout


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def panel(layout: QLayout) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "panel")
    frame.setLayout(layout)
    return frame


class _JumpingStyle(QProxyStyle):
    def styleHint(self, hint: QStyle.StyleHint, *about: Any) -> int:
        if hint == QStyle.StyleHint.SH_Slider_AbsoluteSetButtons:
            return Qt.MouseButton.LeftButton.value
        return super().styleHint(hint, *about)


class Slider(QSlider):
    """A click on its track jumps there, where Fusion would go one page towards it.

    The style is its own: as the application's, it would make every widget wait for Python's lock.
    """

    def __init__(self, **properties: Any) -> None:
        super().__init__(Qt.Orientation.Horizontal, **properties)
        self._style = _JumpingStyle("Fusion")
        self._style.setParent(self)
        self.setStyle(self._style)


class Segments(QFrame):
    """A switch between a few named choices."""

    chosen = Signal(str)

    def __init__(self, titles: Mapping[str, str], tips: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.buttons = {
            key: button(title, tip=(tips or {}).get(key, ""), role="segment")
            for key, title in titles.items()
        }
        group = QButtonGroup(self)
        for each in self.buttons.values():
            each.setCheckable(True)
            group.addButton(each)
        self.setLayout(row(*self.buttons.values(), spacing=2, margin=2))
        self.choose(next(iter(titles)))
        group.buttonToggled.connect(self._toggled)

    @property
    def current(self) -> str:
        return next(key for key, each in self.buttons.items() if each.isChecked())

    def choose(self, key: str) -> None:
        self.buttons[key].setChecked(True)

    def _toggled(self, _: QPushButton, checked: bool) -> None:
        if checked:
            self.chosen.emit(self.current)
