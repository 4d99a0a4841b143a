"""Shapes as things to click: one tile, a grid of them, and a pop-up to choose from."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QListView, QMenu, QWidget, QWidgetAction

from qae_studio.gui.names import paint_name
from qae_studio.gui.theme import theme
from qae_studio.gui.tiles import LINE, Tile, TileView
from qae_studio.gui.widgets import column, holder, plain_tip
from qae_studio.session.folders import shown_path

Picture = Callable[[Path], QPixmap | None]  # None until it has been drawn


class ShapeTile(QAbstractButton):
    def __init__(self, picture: Picture, size: QSize, glyph: str = "") -> None:
        super().__init__()
        self._glyph = glyph
        self.path: Path | None = None
        self._picture = picture
        self._remark = ""
        self.setFixedSize(size)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_shape(self, path: Path, remark: str) -> None:
        self.path, self._remark = path, remark
        self.setToolTip(plain_tip(str(shown_path(path))))
        self.setAccessibleName(f"{path.name}, {remark}")
        self.update()

    def picture_ready(self, path: Path) -> None:
        if path == self.path:
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            fill = QColor(colours.hover if self.underMouse() else colours.raised)
            painter.setPen(QPen(QColor(colours.accent) if self.hasFocus() else fill, 1.5))
            painter.setBrush(fill)
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 8, 8)
            if self.path:
                self._paint_shape(painter, self.path)
            if self._glyph:
                corner = QRect(self.width() - 22, self.height() - 19, 12, 12)
                theme.icon(self._glyph, "muted").paint(painter, corner)

    def _paint_shape(self, painter: QPainter, path: Path) -> None:
        stage = self.rect().adjusted(2, 2, -2, -5 - 2 * LINE)
        if picture := self._picture(path):
            square = QRect(QPoint(), QSize(1, 1) * min(stage.width(), stage.height()))
            square.moveCenter(stage.center())
            painter.drawPixmap(square, picture)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        line = QRect(6, stage.bottom(), self.width() - 12, LINE)
        for text, colour in ((path.stem, theme.colours.text), (self._remark, theme.colours.muted)):
            painter.setPen(QColor(colour))
            paint_name(painter, line, text)
            line.translate(0, LINE)


class ShapeGrid(TileView):
    picked = Signal(object)  # by a click, Enter or Space
    reached = Signal(object)  # by those, or by the arrow keys

    def __init__(self, picture: Picture) -> None:
        super().__init__(narrowest=100, lines=1)
        self.picture = picture
        self.marked: Collection[Path] = ()
        self._by_keyboard = False
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.clicked.connect(self._pick)

    @property
    def paths(self) -> list[Path]:
        return self.tiles.keys

    def tile(self, path: Path) -> Tile:
        has_cursor = self._by_keyboard and self.paths[self.currentIndex().row()] == path
        return Tile(self.picture(path), path.stem, marked=has_cursor or path in self.marked)

    def tip(self, path: Path) -> str:
        return str(shown_path(path))

    def set_paths(self, paths: Sequence[Path]) -> None:
        if list(paths) != self.paths:
            scrolled, self._by_keyboard = self.verticalScrollBar().value(), False
            self.tiles.set_keys(list(paths))
            self.verticalScrollBar().setValue(scrolled)

    def set_marked(self, paths: Collection[Path]) -> None:
        self.marked = paths
        self.repaint_tiles()

    def index_of(self, path: Path) -> QModelIndex:
        return self.tiles.index(self.paths.index(path)) if path in self.paths else QModelIndex()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._by_keyboard = False
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._pick(before)
            return
        super().keyPressEvent(event)
        if self.currentIndex() != before:
            self._by_keyboard = True
            self.reached.emit(self.paths[self.currentIndex().row()])

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            path = self.paths[index.row()]
            self.reached.emit(path)
            self.picked.emit(path)


class ShapePopup(QMenu):
    """A grid with a search box."""

    def __init__(self, parent: QWidget, picture: Picture) -> None:
        super().__init__(parent)
        self.grid = ShapeGrid(picture)
        self.search = QLineEdit(placeholderText="Search by name or category")
        self._words: dict[Path, str] = {}
        content = QWidgetAction(self)
        content.setDefaultWidget(holder(column(self.search, self.grid, margin=4)))
        self.addAction(content)
        self.grid.setFixedSize(516, 350)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._pick_first)
        self.grid.picked.connect(self.close)

    def open_above(self, anchor: QWidget, words: dict[Path, str], current: Path | None) -> None:
        """`words` has what each shape can be found by."""
        self._words = words
        self.search.clear()
        self._filter("")
        self.grid.set_marked([current] if current else [])
        size, window = self.sizeHint(), anchor.window()
        corner = anchor.mapTo(window, QPoint(0, -size.height() - 4))
        corner.setX(max(0, min(corner.x(), window.width() - size.width() - 12)))
        self.popup(window.mapToGlobal(corner))
        self.search.setFocus()
        if current:
            self.grid.scrollTo(self.grid.index_of(current))

    def _filter(self, text: str) -> None:
        wanted = text.casefold().split()
        self.grid.set_paths(
            [p for p, words in self._words.items() if all(w in words.casefold() for w in wanted)]
        )

    def _pick_first(self) -> None:
        if self.grid.paths:
            self.grid.picked.emit(self.grid.paths[0])
