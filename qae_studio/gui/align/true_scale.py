"""Shapes at their true sizes, in a row beside a person."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from qae_studio.geometry.shape import Shape
from qae_studio.gui.actions import action
from qae_studio.gui.align.size_panel import accept_likely, length, size_mark, unit_words
from qae_studio.gui.names import paint_name
from qae_studio.gui.theme import Colours, theme
from qae_studio.gui.view3d.overlay import Marker
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.widgets import (
    ElidedLabel,
    button,
    column,
    counted,
    panel,
    row,
    set_role,
    tool_button,
)
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.render.scene import Camera, Item, Projection
from qae_studio.session import units
from qae_studio.session.derived import Latest

_CAMERA = Camera(azimuth=22, elevation=12, pan=(0.0, 0.06))
_PERSON = np.array([0.62, 1.75, 0.25])  # the room that it takes
_CARD_WIDTH, _CARD_HEIGHT, _MOST_CARDS = 100, 70, 8


@dataclass(frozen=True, eq=False)
class _Card(Marker):
    """A caption at the foot of the view, tied to its shape: that may be a speck beside a giant."""

    rect: QRect | None = None
    size: str = ""
    remark: str = ""
    is_selected: bool = False

    def paint(self, painter: QPainter, view: Projection, colours: Colours) -> None:
        assert self.rect
        painter.save()
        painter.setPen(QPen(QColor(self.colour), 1))
        if view.depths(self.position) > view.near:
            foot = QPointF(*view.pixels(self.position)) + QPointF(0, 3)
            painter.drawLine(foot, QPointF(self.rect.center().x(), self.rect.top()))
        painter.setBrush(QColor(colours.accent_soft if self.is_selected else colours.panel))
        painter.drawRoundedRect(self.rect, 8, 8)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colours.text))
        paint_name(painter, self.rect.adjusted(4, 4, -4, -36), self.text, 2)
        painter.setPen(QColor(colours.warning if self.remark else colours.muted))
        figures = f"{self.size}\n{self.remark}".strip()
        painter.drawText(self.rect.adjusted(0, 34, 0, -4), Qt.AlignmentFlag.AlignCenter, figures)
        painter.restore()


class TrueScale(QWidget):
    """In the order of their likely sizes, so that one in a wrong unit stands among its like."""

    odd_ones_wanted = Signal()

    def __init__(self, studio: Studio, listed: Callable[[], list[Path]]) -> None:
        super().__init__()
        self._session, self._listed = studio.session, listed
        session = self._session
        self._order: list[Path] = []
        self._starts, self._page = [0, 0], 0  # of each page, and then the end
        self.cards: dict[Path, QRect] = {}
        self._person = Latest(session.jobs, "person", _person, self.refresh)
        self.view = View3D(studio.renderer)
        self.view.home = _CAMERA
        self.view.reset_camera()
        self.words = ElidedLabel()
        self.accept = button("", role="link")
        self.show_odd = button("List", tip="List only the shapes of an odd size", role="link")
        self.previous, self.next = (
            tool_button(action(self, title, partial(self._turn_page, step), glyph=glyph))
            for title, step, glyph in (("Smaller", -1, "caret-left"), ("Larger", 1, "caret-right"))
        )
        bar = row(
            12, self.words, self.accept, self.show_odd, self.previous, self.next, 6, spacing=0
        )
        bar.setStretchFactor(self.words, 1)
        (strip := panel(bar)).setFixedHeight(36)
        self.setLayout(column(self.view, strip))
        self.accept.clicked.connect(self._accept)
        self.show_odd.clicked.connect(self.odd_ones_wanted)
        self.view.clicked.connect(self._pick)
        events = session.document_changed, session.shapes_changed, session.selection_changed
        refresher(self, self.refresh, *events)
        theme.changed.connect(self.refresh)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        session, likely = self._session, self._session.sizes.likely
        self._person.want()

        def likely_size(path: Path) -> tuple[float, str]:
            unit = likely.get(path) or session.sizes.shown_unit(path)
            return session.shapes[path].side * unit, path.name

        self._order = order = sorted(filter(session.holds, self._listed()), key=likely_size)
        pages = max(-(-len(order) // self._room()), 1)
        self._starts = [-(-number * len(order) // pages) for number in range(pages + 1)]
        odd = next((path for path in order if path in likely), None)
        if shown := session.selected if session.selected in order else odd:
            self._page = bisect_right(self._starts, order.index(shown)) - 1
        self._page = min(self._page, pages - 1)
        first, end = self._starts[self._page : self._page + 2]
        page = order[first:end]
        self._show_row(page)
        part = f"{first + 1:,}–{first + len(page):,} of " if len(page) < len(order) else ""
        self.view.set_caption(f"{part}{counted(len(order), 'shape')} at true scale, smallest first")
        for each in (self.previous, self.next):
            each.setVisible(bool(part))
        self._explain()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def _room(self) -> int:
        return min(max((self.width() - 12) // _CARD_WIDTH, 2), _MOST_CARDS) - 1

    def _show_row(self, page: list[Path]) -> None:
        session, colours, view = self._session, theme.colours, self.view
        turns = [
            session.rotation(p) * session.shapes[p].side * session.sizes.shown_unit(p) for p in page
        ]
        outlines = [session.shapes[p].outline @ turn.T for p, turn in zip(page, turns, strict=True)]
        sizes = np.array([_PERSON, *(np.ptp(each, axis=0) for each in outlines)])
        # The row faces the camera, so that perspective favours none.
        across, towards = (sizes @ np.abs(_CAMERA.rotation[axis]) for axis in (0, 2))
        widths = across + 0.12 * sizes.max(axis=1)
        feet = np.outer(widths.cumsum() - widths / 2 - widths.sum() / 2, _CAMERA.rotation[0])
        tallest = sizes[:, 1].max()
        half_height = (tallest + 0.25 * towards.max()) / 2
        radius = 1.04 * max(widths.sum() / 2, 1.45 * half_height * view.width() / view.height())
        scale = 2.0 ** np.round(
            np.log2(4 / radius)
        )  # so that the floor's squares are round lengths

        def placed(turn: np.ndarray, shift: np.ndarray) -> np.ndarray:
            return np.vstack([scale * np.column_stack([turn, shift]), (0, 0, 0, 1)])

        items = {}
        if self._person.value:
            place = placed(np.eye(3), feet[0])
            items["person"] = Item(self._person.value, place, colours.series[0], smooth=True)
        step = min((view.width() - 12) // len(sizes), 132)
        left, top = (view.width() - step * len(sizes)) // 2 + 3, view.height() - _CARD_HEIGHT - 10
        rects = [QRect(left + n * step, top, step - 6, _CARD_HEIGHT) for n in range(len(sizes))]
        fronts = scale * (feet + sizes * (0, 0, 0.5))
        cards = [_Card(fronts[0], colours.faint, text="Person", rect=rects[0], size="1.75 m tall")]
        for n, (path, turn, outline) in enumerate(zip(page, turns, outlines, strict=True), 1):
            footing = outline.min(axis=0) + sizes[n] * (0.5, 0, 0.5)
            items[str(path)] = Item(session.shapes[path].preview, placed(turn, feet[n] - footing))
            size = session.shapes[path].size(session.rotation(path)) * session.sizes.shown_unit(
                path
            )
            is_odd, is_selected = path in session.sizes.likely, path == session.selected
            cards.append(
                _Card(
                    fronts[n],
                    colours.warning if is_odd else colours.accent if is_selected else colours.faint,
                    text=path.stem,
                    rect=rects[n],
                    size=f"{length(size.max())} {('wide', 'tall', 'long')[size.argmax()]}",
                    remark=size_mark(session, path).word if is_odd else "",
                    is_selected=is_selected,
                )
            )
        self.cards = dict(zip(page, rects[1:], strict=True))
        centre = 0.0, scale * tallest / 2, 0.0
        view.set_scene(items=items, centre=centre, radius=scale * radius, flatness=0.0, floor=0.0)
        view.set_overlay("cards", cards)

    def _odd(self) -> list[Path]:
        return [path for path in self._order if path in self._session.sizes.likely]

    def _unstated(self) -> list[Path]:
        return [
            p
            for p in filter(self._session.holds, self._order)
            if not units.unit_of(self._session, p)
        ]

    def _explain(self) -> None:
        session, odd, unstated = self._session, self._odd(), self._unstated()
        if odd:
            likely = {session.sizes.likely[path] for path in odd}
            unit = likely.pop() if len(likely) == 1 else None
            who = f"“{odd[0].name}” is" if len(odd) == 1 else f"{len(odd):,} shapes are"
            words = f"{who} likely in {unit_words(unit) if unit else 'other units'}."
        elif unstated:
            unit = session.sizes.assumed
            words = f"{counted(len(unstated), 'file')} with no unit, shown in {unit_words(unit)}."
        else:
            unit, words = None, "No size stands out."
        self.words.setText(words)
        set_role(self.words, "warning" if odd else "muted")
        self.accept.setText(f"Use {unit_words(unit) if unit else 'the likely units'}")
        self.accept.setVisible(bool(odd or unstated))
        self.show_odd.setVisible(1 < len(odd) < len(self._order))

    def _accept(self) -> None:
        if odd := self._odd():
            accept_likely(self._session, odd)
        else:
            units.set_unit(self._session, self._unstated(), self._session.sizes.assumed)

    def _turn_page(self, step: int) -> None:
        self.refresh()
        if self._order:
            page = (self._page + step) % (len(self._starts) - 1)
            self._session.select(self._order[self._starts[page]])

    def _pick(self, position: QPointF) -> None:
        carded = (path for path, rect in self.cards.items() if rect.contains(position.toPoint()))
        if (path := next(carded, None)) is None and (hit := self.view.pick(position)):
            path = Path(hit.name)
        if path in self._session.rows:
            self._session.select(path)


def _person() -> Shape:
    from qae_studio.geometry.person import person

    return person()
