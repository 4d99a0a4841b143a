"""Grids of pictures with captions. Only the tiles in sight are painted, so any number is smooth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from qae_studio.gui.names import paint_name
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import plain_tip

Index = QModelIndex | QPersistentModelIndex
LINE = 15


@dataclass(frozen=True)
class Tile:
    picture: QPixmap | None
    title: str
    subtitle: str = ""
    tone: str = "muted"  # of the subtitle and the badge
    badge: str = ""
    placeholder: str = "cube"  # the icon that stands for a missing picture
    marked: bool = False
    excuse: str = ""  # shown in place of a picture
    tag: str = ""  # small, in the corner
    remark: tuple[str, str] | None = None  # words and their tone, in place of the subtitle


class TileModel(QAbstractListModel):
    def __init__(self, title: Callable[[Any], str], tip: Callable[[Any], str]) -> None:
        super().__init__()
        self.keys: list[Any] = []
        self._title, self._tip = title, tip

    def set_keys(self, keys: list[Any]) -> None:
        self.beginResetModel()
        self.keys = keys
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self._tip(self.keys[index.row()]))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return self._title(self.keys[index.row()])
        return None


class TileView(QListView):
    """Subclasses say what each key's tile and tooltip are. The columns share the width."""

    def __init__(self, narrowest: int, lines: int) -> None:
        super().__init__()
        self.narrowest, self.lines = narrowest, lines
        self.painted: dict[int, Tile] = {}
        self.tiles = TileModel(lambda key: self.tile(key).title, self.tip)
        self.tiles.setParent(self)
        self.setModel(self.tiles)
        self.setItemDelegate(_TilePainter(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMouseTracking(True)

    def tile(self, key: Any) -> Tile:
        raise NotImplementedError

    def tip(self, key: Any) -> str:
        raise NotImplementedError

    def tile_size(self) -> QSize:
        scrolls = self.verticalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        room = self.width() - 1 - 10 * scrolls
        width = room // max(room // self.narrowest, 1)
        return QSize(width, min(width, 124) - 6 + LINE * self.lines + 6)

    def repaint_tiles(self) -> None:
        """Those in sight whose content has changed."""
        for position, painted in tuple(self.painted.items()):
            index = self.tiles.index(position)
            if not (index.isValid() and self.visualRect(index).intersects(self.viewport().rect())):
                del self.painted[position]
            elif self.isVisible() and self.tile(self.tiles.keys[position]) != painted:
                self.update(index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setGridSize(self.tile_size())
        self.verticalScrollBar().setSingleStep(24)
        super().resizeEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Letters are review keys here."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if step is None or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().keyPressEvent(event)
        elif (index := self.tiles.index(self.currentIndex().row() + step)).isValid():
            self.setCurrentIndex(index)  # on to the next row, where Qt would stop at the edge


class _TilePainter(QStyledItemDelegate):
    def __init__(self, view: TileView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.tile_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, flags = self._view, QStyle.StateFlag
        view.painted[index.row()] = tile = view.tile(view.tiles.keys[index.row()])
        chosen, hovered = (f in option.state for f in (flags.State_Selected, flags.State_MouseOver))
        paint_tile(painter, option.rect, tile, view.lines, chosen, hovered)


def paint_tile(
    painter: QPainter, rect: QRect, tile: Tile, lines: int, chosen: bool, hovered: bool
) -> None:
    """Of several `lines` of text, the last is the subtitle's."""
    colours, card, chosen = theme.colours, rect.adjusted(2, 2, -2, -2), chosen or tile.marked
    painter.save()
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    fill = colours.accent_soft if chosen else colours.hover if hovered else colours.raised
    painter.setBrush(QColor(fill))
    painter.setPen(QPen(QColor(colours.accent if chosen else fill), 1.5))
    painter.drawRoundedRect(QRectF(card).adjusted(0.75, 0.75, -0.75, -0.75), 8, 8)

    text_top = card.bottom() - LINE * lines - 3
    side = min(card.width() - 4, text_top - card.top())
    picture = QRect(card.center().x() - side // 2 + 1, card.top() + 1, side, side)
    font = painter.font()
    font.setPixelSize(11)
    painter.setFont(font)
    if tile.picture:
        painter.drawPixmap(picture, tile.picture)
    elif tile.excuse:
        painter.setPen(QColor(colours.muted))
        room = QRect(card.left() + 6, card.top() + 24, card.width() - 12, 4 * (LINE - 1))
        words = painter.fontMetrics().elidedText(
            tile.excuse, Qt.TextElideMode.ElideRight, 3 * room.width()
        )
        painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, words)
    else:
        icon = QRect(0, 0, 28, 28)
        icon.moveCenter(picture.center())
        theme.icon(tile.placeholder, "faint").paint(painter, icon)

    title_lines = max(lines - 1, 1)
    title = QRect(card.left() + 3, text_top, card.width() - 6, LINE * title_lines)
    painter.setPen(QColor(colours.text))
    paint_name(painter, title, tile.title, title_lines)
    if lines > 1:
        subtitle, tone = tile.remark or (tile.subtitle, tile.tone)
        painter.setPen(QColor(getattr(colours, tone)))
        paint_name(painter, QRect(title.left(), title.bottom() + 1, title.width(), LINE), subtitle)
    if tile.tag:
        font.setPixelSize(9)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted))
        painter.drawText(card.adjusted(7, 5, -24, 0), Qt.AlignmentFlag.AlignTop, tile.tag)
    if tile.badge:
        badge = QRect(card.right() - 22, card.top() + 5, 18, 18)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(getattr(colours, tile.tone)))
        painter.drawEllipse(badge)
        theme.icon(tile.badge, "on_accent").paint(painter, badge.adjusted(3, 3, -3, -3))
    painter.restore()
