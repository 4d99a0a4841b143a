"""Actions, which menus, buttons and keys all share."""

from collections.abc import Callable
from functools import cache
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import plain_tip

Keys = str | QKeySequence.StandardKey
Condition = Callable[[], object]


def action(
    owner: QObject,
    title: str,
    call: Callable[[], object],
    *keys: Keys,
    glyph: str = "",
    tip: str = "",
    checkable: bool = False,
) -> QAction:
    """Its tooltip names its first key."""
    made = QAction(title, owner, checkable=checkable, iconVisibleInMenu=False)
    sequences: dict[str, QKeySequence] = {}  # one that is listed twice would never fire
    for key in keys:
        bound = [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        sequences |= {sequence.toString(): sequence for sequence in bound}
    made.setShortcuts(list(sequences.values()))
    native = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(plain_tip((tip or made.iconText()) + (f"  ({native})" if native else "")))
    if glyph:
        theme.set_icon(made, glyph)
    made.triggered.connect(lambda: call())
    return made


class Actions:
    """A workspace's actions, each declared with the condition that enables it."""

    def __init__(self, owner: QObject) -> None:
        self._owner = owner
        self._rules: list[tuple[Callable[[Any], object], Callable[[], Any], type]] = []

    def add(
        self,
        title: str | Callable[[], str],
        call: Callable[[], object],
        *keys: Keys,
        when: Condition | None = None,
        checked: Condition | None = None,
        **looks: Any,
    ) -> QAction:
        """`when`, `checked` and a title that is a function are asked again by each `refresh`."""
        first_title = title if isinstance(title, str) else title()
        looks.setdefault("checkable", checked is not None)
        made = action(self._owner, first_title, call, *keys, **looks)
        rules = (
            (made.setEnabled, when, bool),
            (made.setChecked, checked, bool),
            (made.setText, title, str),
        )
        self._rules += [(put, ask, kind) for put, ask, kind in rules if callable(ask)]
        return made

    def refresh(self) -> None:
        answer = cache(lambda ask: ask())  # many share a condition, which may look at every row
        for put, ask, kind in self._rules:
            put(kind(answer(ask)))


def fill_menu(menu: QMenu, *entries: QAction | QMenu | None) -> QMenu:
    """None is a separator."""
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)
    return menu
