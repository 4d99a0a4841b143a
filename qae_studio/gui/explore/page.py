"""What the pages of Explore have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from qae_studio.gui.depth.pictures import DepthThumbnails
from qae_studio.gui.explore.library import Library
from qae_studio.gui.workspace import Studio
from qae_studio.inference.decoding import Interpolation, Surface
from qae_studio.render.scene import Camera

LANE = "explore"  # for what follows the pointer
SLOW_LANE = "explore-prepare"  # for what must not hold that up


@dataclass(frozen=True, eq=False)
class Subject:
    """What a page shows, for export."""

    name: str
    surfaces: Sequence[Surface]  # the first is the model's
    camera: Camera
    lines: Sequence[Interpolation] = ()


class Page(QWidget):
    def __init__(self, studio: Studio, flat: bool = False) -> None:
        """A `flat` page explores the depth maps."""
        super().__init__()
        self.studio = studio
        self.session = session = studio.session
        self.selection = session.depth if flat else session
        self.thumbnails = DepthThumbnails(session, studio.renderer) if flat else studio.thumbnails
        self.tools = QWidget()  # shown in the workspace's top row
        self.extras: list[QWidget] = []  # hidden while presenting

    def set_library(self, library: Library) -> None:
        raise NotImplementedError

    def subject(self) -> Subject | None:
        raise NotImplementedError
