"""Asking where to save a new file."""

from collections.abc import Collection, Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from qae_studio.gui.workspace import Studio

_FOLDER = "explore/save_folder"


def ask_where(
    studio: Studio,
    parent: QWidget,
    title: str,
    stem: str,
    formats: Mapping[str, str],
    protected: Collection[Path] = (),
) -> Path | None:
    """`formats` has a suffix for each name. Open shapes and `protected` files are refused."""
    suffixes = {f"{name} (*{suffix})": suffix for name, suffix in formats.items()}
    folder = Path(str(studio.settings.value(_FOLDER, Path.home())))
    suggestion = folder / f"{stem}{next(iter(formats.values()))}"
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(suffixes))
    if not name:
        return None
    path, session = Path(name), studio.session
    if path.suffix.lower() not in formats.values():
        path = Path(name + suffixes.get(chosen, suggestion.suffix))
        if path.exists():  # the dialog asked about another name
            session.notify(
                f"{path} is already there. Choose it by that name to replace it.", "error"
            )
            return None
    sources = (*session.document.rows, *session.document.images, *protected)
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        session.notify(f"{path} is one of the sources, which are never changed.", "error")
        return None
    studio.settings.setValue(_FOLDER, str(path.parent))
    return path
