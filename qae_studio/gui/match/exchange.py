"""The dialogs for importing and exporting landmarks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from qae_studio.gui.actions import action, fill_menu
from qae_studio.gui.saving import ask_where
from qae_studio.gui.workspace import Studio

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_TITLES = {
    "2d": "CSV, in &Pixels…",
    "3d": "CSV, in Each &Mesh's Coordinates…",
    "slicer": "3D &Slicer Markups…",
    "regions": "Meshes with Their &Regions…",
    "colours": "Meshes in the Source's &Colours…",
}


class ExportMenu(QMenu):
    def __init__(
        self,
        parent: QWidget,
        studio: Studio,
        kinds: Sequence[str],
        export: Callable[[Any, Path], object],
    ) -> None:
        super().__init__(parent)
        self._parent, self._studio, self._export = parent, studio, export
        self.kinds = {kind: action(self, _TITLES[kind], partial(self._ask, kind)) for kind in kinds}
        fill_menu(self, *self.kinds.values())

    def allow(self, kinds: Mapping[str, object]) -> None:
        for kind, is_possible in kinds.items():
            self.kinds[kind].setEnabled(bool(is_possible))

    def _ask(self, kind: str) -> None:
        if kind in ("2d", "3d"):
            stem = f"landmarks-{kind}"
            target = ask_where(self._studio, self._parent, "Export", stem, {"CSV": ".csv"})
        else:
            name = QFileDialog.getExistingDirectory(self._parent, "A folder for one file a mesh")
            target = Path(name) if name else None
        if target:
            self._export(kind, target)


def choose_table(parent: QWidget, take: Callable[[Path], object]) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
    name, _ = QFileDialog.getOpenFileName(parent, "Import points", "", f"Tables ({patterns})")
    if name:
        take(Path(name))
