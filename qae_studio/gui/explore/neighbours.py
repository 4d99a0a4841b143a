"""The shapes nearest to a point of latent space."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from qae_studio.gui.shape_widgets import ShapeTile
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.widgets import STRETCH, column, label, row
from qae_studio.session.library import Library

_MOST = 12
_TILE = QSize(100, 118)
_SPACING = 4


class Neighbours(QWidget):
    picked = Signal(object)

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.tiles = [ShapeTile(thumbnails.get, _TILE) for _ in range(_MOST)]
        self._found = 0
        for tile in self.tiles:
            tile.hide()
            thumbnails.ready.connect(tile.picture_ready)
            tile.clicked.connect(partial(self._pick, tile))
        heading = label("Nearest shapes, by latent distance", "section")
        self.setLayout(column(heading, row(*self.tiles, STRETCH, spacing=_SPACING), STRETCH))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(_TILE.height() + 26)

    def show_nearest(self, library: Library, code: np.ndarray, but: Path | None = None) -> None:
        paths = list(library.entries)
        distances = np.linalg.norm(library.codes - code, axis=1)
        order = [index for index in distances.argsort()[: _MOST + 1] if paths[index] != but]
        self._found = len(order)
        for tile, index in zip(self.tiles, order, strict=False):
            tile.show_shape(paths[index], f"{distances[index]:.2f}")
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """As many tiles as there is room for, widened to fill it."""
        room = min(_MOST, max(1, (self.width() + _SPACING) // (_TILE.width() + _SPACING)))
        for number, tile in enumerate(self.tiles):
            tile.setFixedWidth((self.width() + _SPACING) // room - _SPACING)
            tile.setVisible(number < min(room, self._found))

    def _pick(self, tile: ShapeTile) -> None:
        self.picked.emit(tile.path)
