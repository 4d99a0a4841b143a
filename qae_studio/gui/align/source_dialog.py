"""Asks how some files stand, and shows a few of them as that would have them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QListView, QWidget

from qae_studio.geometry.frames import AXES, Frame, Stated
from qae_studio.gui.tiles import Tile, TileView
from qae_studio.gui.widgets import STRETCH, button, column, label, row, set_role
from qae_studio.gui.workspace import Studio
from qae_studio.session import review
from qae_studio.session.folders import shown_path

_SHOWN = 4
_SIDE = 112


class _Preview(TileView):
    def __init__(self, studio: Studio) -> None:
        super().__init__(narrowest=_SIDE, lines=1)
        self._session, self._thumbnails = studio.session, studio.thumbnails
        self.frame: Frame | None = None
        self.setAccessibleName("Preview")
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedSize(QSize(_SHOWN * _SIDE + 1, _SIDE + 18))
        self._thumbnails.ready.connect(self.repaint_tiles)

    def tile(self, path: Path) -> Tile:
        if not self._session.holds(path):
            return Tile(None, path.stem)
        pose = self.frame.matrix.T if self.frame else self._session.as_it_was(path)
        return Tile(self._thumbnails.get(path, pose), path.stem)

    def tip(self, path: Path) -> str:
        return str(shown_path(path))


class SourceDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        studio: Studio,
        scopes: Mapping[str, Sequence[Path]],
        stated: Stated,
    ) -> None:
        """`scopes` are the sets of files that the answer can be for, by their titles."""
        super().__init__(parent)
        self.setWindowTitle("Source stands")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._scopes = studio.session, list(scopes.values())
        self.scope, self.up, self.front = QComboBox(), QComboBox(), QComboBox()
        self.scope.addItems(list(scopes))
        self.scope.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for box, axis in ((self.up, stated.up), (self.front, stated.front)):
            box.addItem("Let the studio find it", None)
            for name in AXES:
                box.addItem(name, name)
            box.setCurrentText(axis or "")
        form = QGridLayout()
        form.setSpacing(10)
        form.setColumnStretch(1, 1)
        lines = {"Files": self.scope, "Up": self.up, "Front": self.front}
        for position, (name, box) in enumerate(lines.items()):
            form.addWidget(label(name), position, 0)
            form.addWidget(box, position, 1)
            box.setAccessibleName(name)
            box.currentIndexChanged.connect(self._changed)
        self.preview = _Preview(studio)
        self.remark = label()
        cancel, self.apply = button("Cancel"), button("Apply", role="primary")
        cancel.setAutoDefault(False)
        self.apply.setDefault(True)
        cancel.clicked.connect(self.reject)
        self.apply.clicked.connect(self._apply)
        self.setLayout(
            column(
                label("How do these files stand?", "heading"),
                label("In their own axes. No guess overrules what you say.", "muted"),
                8,
                form,
                6,
                self.preview,
                self.remark,
                4,
                row(STRETCH, cancel, self.apply),
                margin=20,
            )
        )
        self._changed()

    def _changed(self) -> None:
        up, front = self.up.currentData(), self.front.currentData()
        clash = bool(up and front and up[1] == front[1])
        self.apply.setEnabled(not clash)
        set_role(self.remark, "danger" if clash else "muted")
        if clash:
            self.remark.setText("Up and front must be different axes.")
            return
        self.preview.frame = Frame(up, front) if up and front else up and Frame.with_up(up)
        self.remark.setText(
            "As the files are now. Choose an up to see them stand on it."
            if not up
            else "They will stand like this."
            if front
            else "They will stand like this, and the studio finds each one's front."
        )
        readable = [p for p in self._scopes[self.scope.currentIndex()] if self._session.holds(p)]
        self.preview.tiles.set_keys(readable[:_SHOWN])

    def _apply(self) -> None:
        stated = Stated(self.up.currentData(), self.front.currentData())
        review.set_source_stands(self._session, self._scopes[self.scope.currentIndex()], stated)
        self.accept()
