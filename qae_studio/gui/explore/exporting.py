"""The Export menu: meshes, pictures and movies of what a page shows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from qae_studio.gui.explore.interpolation import FILM_STEPS
from qae_studio.gui.explore.page import Exhibit
from qae_studio.gui.saving import ask_where
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.request import palette_of
from qae_studio.gui.workspace import Studio
from qae_studio.modalities import modality_of
from qae_studio.render.look import Palette

LANE = "export-explore"
_MESHES = {"PLY mesh": ".ply", "OBJ mesh": ".obj", "STL mesh": ".stl", "glTF binary": ".glb"}
_PICTURES = {"PNG image": ".png", "JPEG image": ".jpg"}
_TABLES = {"CSV table": ".csv", "NumPy arrays": ".npz"}
_MOVIES = {"MP4 video": ".mp4", "Animated GIF": ".gif"}


@dataclass(frozen=True)
class _Kind:
    title: str
    glyph: str
    formats: dict[str, str]
    size: int = 0  # pixels a shape
    needs_line: bool = False
    is_solid: bool | None = None  # only for surfaces, or only for pictures
    needs_writer: bool = False  # of the page's own

    def suits(self, key: str, exhibit: Exhibit | None) -> bool:
        if self.needs_writer:
            return bool(exhibit and key in exhibit.writers)
        is_solid = not (exhibit and any(isinstance(s, np.ndarray) for s in exhibit.surfaces))
        has_line = bool(exhibit and exhibit.lines)
        return self.is_solid in (None, is_solid) and (has_line or not self.needs_line)


KINDS = {
    "mean": _Kind("Mean mesh…", "cube", _MESHES, needs_writer=True),
    "points": _Kind("Corresponding points…", "table", _TABLES, needs_writer=True),
    "mesh": _Kind("Mesh…", "cube", _MESHES, is_solid=True),
    "image": _Kind("Depth map, 64×64…", "image-square", {"PNG image": ".png"}, is_solid=False),
    "still": _Kind("Still…", "image", _PICTURES, 1024),
    "turntable": _Kind("Turntable movie…", "arrows-clockwise", _MOVIES, 512, is_solid=True),
    "filmstrip": _Kind("Filmstrip…", "film-strip", _PICTURES, 320, needs_line=True),
    "movie": _Kind("Interpolation movie…", "video-camera", _MOVIES, 512, needs_line=True),
}


def _write(kind: str, exhibit: Exhibit, path: Path, palette: Palette) -> Iterator[float]:
    """Yields the share of a movie that is drawn, so that quitting need not wait for it."""
    from qae_studio.workflows import movie

    film = movie.Film(KINDS[kind].size, exhibit.camera, palette, exhibit.series, exhibit.captions)
    if kind in exhibit.writers:
        exhibit.writers[kind](path)
        return
    surfaces = exhibit.surfaces or [line.surface(exhibit.share) for line in exhibit.lines]
    if kind in ("mesh", "image"):
        modality_of([path]).save(path, surfaces[0])
    elif kind == "still":
        movie.save_picture(path, film.still(surfaces))
    elif kind == "filmstrip":
        movie.save_picture(path, film.filmstrip(exhibit.lines, FILM_STEPS))
    else:
        sweeps = kind == "movie"
        frames: list[np.ndarray] = []
        for frame in film.sweep(exhibit.lines) if sweeps else film.turntable(surfaces):
            frames.append(frame)
            yield len(frames) / (movie.SWEEP_FRAMES if sweeps else movie.TURNTABLE_FRAMES)
        movie.save_movie(path, movie.there_and_back(frames) if sweeps else frames)


class ExportMenu(QMenu):
    def __init__(
        self, parent: QWidget, studio: Studio, exhibit: Callable[[], Exhibit | None]
    ) -> None:
        super().__init__(parent)
        self._owner = parent
        self._studio = studio
        self._exhibit = exhibit
        self.choices: dict[str, QAction] = {}
        for key, kind in KINDS.items():
            self.choices[key] = action = self.addAction(kind.title, partial(self._export, key))
            theme.set_icon(action, kind.glyph)
        self.aboutToShow.connect(self._offer)

    def _offer(self) -> None:
        exhibit = self._exhibit()
        for key, action in self.choices.items():
            action.setEnabled(exhibit is not None)
            action.setVisible(KINDS[key].suits(key, exhibit))

    def _export(self, kind: str) -> None:
        if not (exhibit := self._exhibit()):
            return
        name = exhibit.name + ("" if kind in ("mesh", "image", "still", "movie") else f"-{kind}")
        path = ask_where(self._studio, self._owner, f"Export {kind}", name, KINDS[kind].formats)
        if path is None:
            return
        session = self._studio.session
        session.notify(f"Exporting {path.name}…")
        session.jobs.submit(
            LANE,
            partial(_write, kind, exhibit, path, palette_of(theme.colours)),
            on_item=lambda share: session.notify(f"Exporting {path.name}… {share:.0%}"),
            on_done=lambda _: session.notify(f"Saved {path}"),
        )
