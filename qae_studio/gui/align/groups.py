"""The co-alignment view: shapes grouped by the frame that they landed in."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QMenu, QPushButton, QScrollArea, QWidget

from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.request import Request
from qae_studio.gui.widgets import (
    GAP,
    STRETCH,
    ElidedLabel,
    button,
    column,
    counted,
    holder,
    label,
    panel,
    plain_title,
    row,
)
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.render.scene import Item, Scene
from qae_studio.session import corrections
from qae_studio.session.corrections import FrameGroup
from qae_studio.session.derived import Latest

_COLUMNS = 3
_MEAN_SIDE = 150
_MEMBER_SIDE = 44
_MEMBERS_SHOWN = 3


class _Portrait(QWidget):
    """A group's mean shape, beside a few of its members."""

    def __init__(self, studio: Studio, group: FrameGroup, tone: str) -> None:
        super().__init__()
        self._thumbnails, self._members = studio.thumbnails, group.members[:_MEMBERS_SHOWN]
        self._mean = QImage()
        self.setMinimumSize(QSize(_MEAN_SIDE + _MEMBER_SIDE, _MEAN_SIDE))
        self._thumbnails.ready.connect(self._repaint)
        floor = group.mean.vertices[:, 1].min(initial=0)
        item = Item(group.mean, colour=tone, smooth=True)
        scene = Scene({"mean": item}, radius=0.74, floor=floor)
        scale = self.devicePixelRatioF()
        self.request = Request(scene, _MEAN_SIDE, _MEAN_SIDE, theme.colours, scale, backdrop=False)

    def set_mean(self, image: QImage) -> None:
        self._mean = image
        self.update()

    def _repaint(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            left = self.width() - _MEMBER_SIDE
            painter.drawImage((left - _MEAN_SIDE) // 2, 0, self._mean)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colours.raised))
            for index, path in enumerate(self._members):
                place = QRect(left, 4 + index * (_MEMBER_SIDE + 4), _MEMBER_SIDE, _MEMBER_SIDE)
                painter.drawRoundedRect(QRectF(place), 6, 6)
                if picture := self._thumbnails.get(path):
                    painter.drawPixmap(place, picture)


class GroupCard(QFrame):
    def __init__(self, studio: Studio, group: FrameGroup, kin: list[FrameGroup]) -> None:
        """`kin` are the groups of its category, itself among them, the largest first."""
        super().__init__()
        self.group = group
        self.setProperty("role", "panel")
        colours = theme.colours
        self.portrait = _Portrait(studio, group, colours.series[0 if group is kin[0] else 1])
        self.select = button(counted(len(group.members), "shape"), tip="Select them", role="link")
        title = ElidedLabel(_title(group, kin), "heading")
        self.turn: QPushButton | None = None
        footer: QWidget = label("All in one frame", "good")
        if others := [other for other in kin if other is not group]:
            tip = "Turn every shape of this group that is not locked"
            footer = self.turn = button("Turn onto…", "arrows-clockwise", tip=tip)
            turn = partial(corrections.turn_group, studio.session, group)
            if len(others) == 1:
                self.turn.setText(f" Turn onto frame {kin.index(others[0]) + 1}")
                self.turn.clicked.connect(lambda: turn(others[0]))
            else:
                menu = QMenu(self)
                for other in others:
                    name = f"{_title(other, kin)} ({counted(len(other.members), 'shape')})"
                    menu.addAction(plain_title(name), partial(turn, other))
                self.turn.setMenu(menu)
        footer.setFixedHeight(32)
        heading = row(title, self.select, spacing=0)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self.portrait, footer, margin=12, spacing=4))


class Groups(QWidget):
    members_chosen = Signal(list)

    def __init__(self, studio: Studio, save_corrections: Callable[[], object]) -> None:
        super().__init__()
        self._studio, self._session = studio, studio.session
        self.cards: list[GroupCard] = []
        self._groups = Latest(
            studio.session.jobs, "groups", corrections.find_frame_groups, self._show
        )
        self._asked: list = []
        self.summary = label(wrap=True)
        tip = "Keep the corrections in a new model file, so that new shapes follow them"
        self.save = button("Save in a model…", "floppy-disk", tip=tip)
        self.save.clicked.connect(lambda: save_corrections())
        self._grid = QGridLayout()
        self._grid.setSpacing(GAP)
        for position in range(_COLUMNS):
            self._grid.setColumnStretch(position, 1)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(holder(column(self._grid, STRETCH)))
        heading = row(self.summary, self.save, margin=12)
        heading.setStretch(0, 1)
        self.setLayout(column(panel(heading), self._scroll))
        self._session.document_changed.connect(self._hold_if_stale)
        refresher(self, self.refresh, self._session.encodings_changed).setInterval(120)
        theme.changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        session = self._session
        if not self.isVisible():
            return
        self.save.setEnabled(bool(session.model and corrections.examples(session)))
        self._asked = shapes = corrections.grouping_key(session)
        if any(encoding is None for _, encoding, _ in shapes):
            self.summary.setText(session.model_error or "Waiting for the model to see every shape…")
            self._groups.clear()
        else:
            self._groups.want(shapes)

    def _hold_if_stale(self) -> None:
        if self._asked and self._asked != corrections.grouping_key(self._session):
            self._asked = []
            self._groups.clear()

    def _show(self) -> None:
        if (groups := self._groups.value) is None:
            for card in self.cards:  # a second click would turn the same shapes twice
                card.setEnabled(False)
            return
        for card in self.cards:
            card.hide()
            card.deleteLater()
        sizes = Counter(category for _, _, category in self._asked)
        groups = [group for group in groups if sizes[group.category] > 1]
        kin: dict[str, list[FrameGroup]] = {}
        for group in groups:
            kin.setdefault(group.category, []).append(group)
        groups.sort(key=lambda group: len(kin[group.category]) == 1)
        self.cards = [GroupCard(self._studio, group, kin[group.category]) for group in groups]
        for position, card in reversed(list(enumerate(self.cards))):
            self._grid.addWidget(card, *divmod(position, _COLUMNS))
            members = list(card.group.members)
            card.select.clicked.connect(partial(self.members_chosen.emit, members))
            done = partial(self._set_mean, card)
            self._studio.renderer.picture(("group", position), card.portrait.request, done)
        if split := [category for category, frames in kin.items() if len(frames) > 1]:
            summary = (
                f"Some shapes landed in different frames: {', '.join(split)}. "
                "Compare the mean shapes, and turn a wrong group onto the right one."
            )
        elif groups:
            summary = "The shapes of each category agree on one frame. Each card shows their mean."
        else:
            summary = "No two shapes share a category. Give like shapes one, to compare them here."
        if groups and (rest := len(self._asked) - sum(len(group.members) for group in groups)):
            summary += f" Not compared: {counted(rest, 'shape')} whose category no other shares."
        self.summary.setText(summary)

    def _set_mean(self, card: GroupCard, image: QImage) -> None:
        if card in self.cards:
            card.portrait.set_mean(image)


def _title(group: FrameGroup, kin: list[FrameGroup]) -> str:
    name = group.category[:1].upper() + group.category[1:]
    return name if len(kin) == 1 else f"{name}, frame {kin.index(group) + 1}"
