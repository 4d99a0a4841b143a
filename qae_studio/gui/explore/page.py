"""What the pages of Explore have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.workspace import Studio
from qae_studio.inference.decoding import Surface
from qae_studio.render.scene import Camera
from qae_studio.session.library import Library
from qae_studio.session.shelf import Shelf

if TYPE_CHECKING:
    from qae_studio.workflows.movie import Transition

LANE = "explore"  # for what follows the pointer
SLOW_LANE = "explore-prepare"  # for what must not hold that up


@dataclass(frozen=True, eq=False)
class Exhibit:
    """What a page shows, for export."""

    name: str
    surfaces: Sequence[Surface]  # from left to right
    camera: Camera
    lines: Sequence[Transition] = ()
    share: float = 0.0  # with no surfaces, they are taken this far along the lines
    series: Sequence[int | None] = (0, 1)  # as a Film's
    captions: Sequence[str] = ()
    # By the export's name, those that the page writes itself.
    writers: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)


class Page(QWidget):
    def __init__(self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.studio, self.session = studio, studio.session
        self.shelf, self.thumbnails = shelf, thumbnails
        self.tools = QWidget()  # shown in the workspace's top row
        self.extras: list[QWidget] = []  # hidden while presenting

    def set_library(self, library: Library) -> None:
        raise NotImplementedError

    def exhibit(self) -> Exhibit | None:
        raise NotImplementedError
