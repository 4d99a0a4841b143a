"""The selected shape's dimensions, its unit, and the unit that it is likely in."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QMenu, QWidget

from qae_studio.geometry.units import UNITS, unit_name
from qae_studio.gui.marks import StateMark
from qae_studio.gui.widgets import ElidedLabel, button, column, holder, plain_tip, plain_title, row
from qae_studio.session import units
from qae_studio.session.folders import folder_of
from qae_studio.session.session import Session

_WORDS = dict(
    zip(UNITS.values(), ("millimetres", "centimetres", "metres", "inches", "feet"), strict=True)
)


def unit_words(unit: float) -> str:
    return _WORDS.get(unit) or f"units of {unit:g} m"


def number(value: float) -> str:
    """Three digits, and all those before the point."""
    if not 1e-4 <= value < 1e7:
        return f"{value:.3g}"
    return (
        f"{value:,.0f}"
        if value >= 999.5
        else np.format_float_positional(value, 3, fractional=False, trim="-")
    )


def length(metres: float) -> str:
    name = "m" if metres >= 0.9995 else "cm" if metres >= 0.01 else "mm"
    return f"{number(metres / UNITS[name])} {name}"


def size_mark(session: Session, path: Path) -> StateMark:
    """Of a shape in `session.sizes.likely`."""
    side, likely = session.shapes[path].side, session.sizes.likely[path]
    now = length(side * session.sizes.shown_unit(path))
    detail = (
        f"Its longest side is {now}. In {unit_words(likely)} it would be {length(side * likely)}."
    )
    return StateMark(f"likely in {unit_name(likely)}", "warning", detail=detail)


def accept_likely(session: Session, paths: Sequence[Path]) -> None:
    likely = session.sizes.likely
    units.set_units(session, {path: likely[path] for path in paths if path in likely})


class SizePanel(QWidget):
    def __init__(self, session: Session, chosen: Callable[[], list[Path]]) -> None:
        super().__init__()
        self._session, self._chosen = session, chosen
        self.sides = ElidedLabel(role="muted")
        self.unit = button("", role="link")
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.unit.clicked.connect(
            lambda: self.menu.popup(self.unit.mapToGlobal(self.unit.rect().bottomLeft()))
        )
        self.doubt = ElidedLabel(role="warning")
        self.accept = button("Use", role="link")
        self.keep = button("Keep", tip="This size is right", role="link")
        self.accept.clicked.connect(lambda: accept_likely(session, chosen()))
        self.keep.clicked.connect(self._keep)
        sides, doubt = (
            row(self.sides, self.unit, spacing=0),
            row(self.doubt, self.accept, self.keep, spacing=0),
        )
        for each in (sides, doubt):
            each.setStretch(0, 1)
        self._doubt = holder(doubt)
        self.setLayout(column(sides, self._doubt, spacing=0))

    def refresh(self) -> None:
        session, path = self._session, self._session.selected
        self.setVisible(path in session.shapes)
        if path is None or path not in session.shapes:
            return
        loaded, unit = session.shapes[path], units.unit_of(session, path)
        size = loaded.size(session.rotation(path))
        size[size < 1e-6 * loaded.side] = 0
        self.sides.setText(" × ".join(map(number, size[[0, 2, 1]])))
        true = " × ".join(map(length, size[[0, 2, 1]] * unit)) if unit else ""
        self.sides.setToolTip(plain_tip(f"Width, depth and height, as it stands\n{true}".strip()))
        self.unit.setText(unit_words(unit) if unit else "no unit")
        said = (
            "As you said"
            if session.rows[path].unit
            else "As the file says"
            if unit
            else "The file states none"
        )
        self.unit.setToolTip(plain_tip(f"{said}. Click to change it"))
        self._doubt.setVisible(path in session.sizes.likely)
        if likely := session.sizes.likely.get(path):
            self.doubt.setText(f"{length(loaded.side * session.sizes.shown_unit(path))} long?")
            self.accept.setText(f"Use {unit_name(likely)}")
            for each in (self.doubt, self.accept):
                each.setToolTip(plain_tip(size_mark(session, path).detail))

    def _keep(self) -> None:
        sizes = self._session.sizes
        kept = {path: sizes.shown_unit(path) for path in self._chosen() if path in sizes.likely}
        units.set_units(self._session, kept)

    def _fill_menu(self) -> None:
        self.menu.clear()
        for old in self.menu.findChildren(QMenu):
            old.deleteLater()
        chosen = self._chosen()
        self._offer(self.menu, chosen)
        folder = folder_of(self._session.selected or chosen[0])
        if set(all_in := [p for p in self._session.rows if folder_of(p) == folder]) != set(chosen):
            self.menu.addSeparator()
            title = f"All {len(all_in):,} in “{Path(folder).name or folder}”"
            self._offer(self.menu.addMenu(plain_title(title)), all_in)

    def _offer(self, menu: QMenu, paths: list[Path]) -> None:
        said = {self._session.rows[path].unit for path in paths}
        for unit in (None, *_WORDS):
            title = _WORDS[unit].capitalize() if unit else "As Each File Says"
            item = menu.addAction(title, partial(units.set_unit, self._session, paths, unit))
            item.setCheckable(True)
            item.setChecked(said == {unit})
