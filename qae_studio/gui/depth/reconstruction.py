"""One depth map beside its reconstruction, and where the two differ."""

import numpy as np

from qae_studio.geometry.depth import FARTHEST
from qae_studio.gui.depth.view import DepthView
from qae_studio.gui.explore.page import Exhibit
from qae_studio.gui.explore.reconstruction import ReconstructionPage
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.workspace import Studio
from qae_studio.modalities.depth_map import DepthComparison
from qae_studio.render.scene import Camera
from qae_studio.session.shelf import Shelf

_ERROR_SERIES = 3


class DepthReconstructionPage(ReconstructionPage):
    def __init__(self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails) -> None:
        super().__init__(studio, shelf, thumbnails)
        self.input_view, self.view = DepthView(), DepthView(0)
        self.error_view = DepthView(_ERROR_SERIES)
        self._lay_out("Squared error", self.input_view, self.view, self.error_view)

    def exhibit(self) -> Exhibit | None:
        name, picture = self._exhibit_name(), self.view.picture
        return Exhibit(name, [picture], Camera()) if name and picture is not None else None

    def show_comparison(self, name: str, found: DepthComparison) -> None:
        self.error.setText(f"{found.squared_error:.4f}")
        self.input_view.show_depth(found.source, f"{name}, as the loss sees it")
        self.view.show_depth(found.decoded, "Reconstruction")
        differences = np.abs(found.source - found.decoded) / (1 - FARTHEST)
        self.error_view.show_depth(differences, "Where they differ")
