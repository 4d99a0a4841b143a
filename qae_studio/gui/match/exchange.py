"""The dialogs for importing and exporting landmarks."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from qae_studio.gui.actions import action, fill_menu
from qae_studio.gui.saving import ask_where
from qae_studio.gui.workspace import Studio
from qae_studio.session import landmarks
from qae_studio.session.matching import Matching
from qae_studio.workflows.match.views import MeshView

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_TITLES: dict[landmarks.Export, str] = {
    "2d": "CSV, in &Pixels…",
    "3d": "CSV, in Each &Mesh's Coordinates…",
    "slicer": "3D &Slicer Markups…",
}


class LandmarksMenu(QMenu):
    def __init__(self, parent: QWidget, studio: Studio, matching: Matching) -> None:
        super().__init__(parent)
        self._parent, self._studio, self._matching = parent, studio, matching
        self.kinds = {
            k: action(self, title, partial(self._export, k)) for k, title in _TITLES.items()
        }
        fill_menu(self, *self.kinds.values())

    def refresh(self) -> None:
        views = (subject.view for subject in self._matching.subjects.values())
        has_meshes = any(isinstance(view, MeshView) for view in views)
        for kind, each in self.kinds.items():
            each.setEnabled(kind == "2d" or has_meshes)

    def _export(self, kind: landmarks.Export) -> None:
        if kind == "slicer":
            name = QFileDialog.getExistingDirectory(self._parent, "A folder for one file a mesh")
            target = Path(name) if name else None
        else:
            stem = f"landmarks-{kind}"
            target = ask_where(self._studio, self._parent, "Export", stem, {"CSV": ".csv"})
        if target:
            landmarks.export(self._matching, kind, target)


def choose_import(parent: QWidget, matching: Matching) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
    name, _ = QFileDialog.getOpenFileName(parent, "Import points", "", f"Tables ({patterns})")
    if name:
        landmarks.import_csv(matching, Path(name))
