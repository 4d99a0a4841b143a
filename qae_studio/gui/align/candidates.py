"""The selected shape's candidate poses, best first. A click takes one."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListView, QSizePolicy

from qae_studio.geometry.pose import Candidate
from qae_studio.gui.marks import percent
from qae_studio.gui.tiles import Tile, TileView
from qae_studio.gui.workspace import Studio
from qae_studio.session import review

_HEIGHT = 84


class Candidates(TileView):
    def __init__(self, studio: Studio, columns: int, rows: int | None = None) -> None:
        """With `rows`, all 24. Without, the distinct ones that there is room for."""
        super().__init__(narrowest=1, lines=1)
        self._session, self._thumbnails = studio.session, studio.thumbnails
        self._columns, self._rows = columns, rows
        self.error_of: Callable[[Candidate], float | None] = lambda candidate: candidate.error
        self.setAccessibleName("Candidate poses")
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.clicked.connect(self._take)
        self._thumbnails.ready.connect(self.repaint_tiles)
        self._session.document_changed.connect(self._refresh)
        self._session.selection_changed.connect(self._refresh)

    def tile_size(self) -> QSize:
        height = min(self.height() // self._rows, 140) if self._rows else _HEIGHT
        return QSize((self.width() - 1) // self._columns, height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()
        super().resizeEvent(event)

    def _refresh(self) -> None:
        rows = self._rows or self.height() // _HEIGHT
        ranks = list(range(min(rows * self._columns, len(self._listed()))))
        if ranks != self.tiles.keys:
            self.tiles.set_keys(ranks)
        self.repaint_tiles()

    def tile(self, rank: int) -> Tile:
        path, candidate = self._session.selected, self._candidate(rank)
        if path is None or candidate is None:
            return Tile(None, "")
        error = self.error_of(candidate) if self._rows else None
        figures = percent(candidate.probability), "" if error is None else f"{error:.3f}"
        return Tile(
            self._thumbnails.get(path, candidate.rotation),
            " · ".join(filter(None, figures)),
            marked=review.stands_in(self._session, path, candidate),
        )

    def tip(self, rank: int) -> str:
        if (candidate := self._candidate(rank)) is None:
            return ""
        chance, error = percent(candidate.probability), self.error_of(candidate)
        lines = ["Click to take this pose", f"Probability {chance}" if chance else "Very unlikely"]
        return "\n".join(lines if error is None else [*lines, f"Reconstruction error {error:.4f}"])

    def _listed(self) -> Sequence[Candidate]:
        session, path = self._session, self._session.selected
        if path is None or not session.holds(path):
            return ()
        everything = session.document.rows[path].candidates or ()
        return everything if self._rows else review.choices(session, path)

    def _candidate(self, rank: int) -> Candidate | None:
        candidates = self._listed()
        return candidates[rank] if rank < len(candidates) else None

    def _take(self, index: QModelIndex) -> None:
        if self._session.selected and (candidate := self._candidate(index.row())):
            review.take_pose(self._session, self._session.selected, candidate.rotation)
