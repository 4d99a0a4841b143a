"""The table from a modality to its views. The header, Align and Explore are built from it."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QAction

from qae_studio.gui.depth.align_page import DepthAlignPage
from qae_studio.gui.depth.invitation import DepthInvitation
from qae_studio.gui.depth.pictures import DepthThumbnails
from qae_studio.gui.depth.reconstruction import DepthReconstructionPage
from qae_studio.gui.depth.view import DecodedDepthView
from qae_studio.gui.explore.decoded_view import DecodedView
from qae_studio.gui.explore.interpolation import InterpolationPage
from qae_studio.gui.explore.mesh_invitation import MeshInvitation
from qae_studio.gui.explore.morph_page import MorphPage
from qae_studio.gui.explore.reconstruction import ReconstructionPage
from qae_studio.gui.explore.statistics_page import StatisticsPage
from qae_studio.gui.explore.surface_reconstruction import SurfaceReconstructionPage
from qae_studio.gui.invitation import Invitation
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.workspace import Studio
from qae_studio.learning.settings import Representation


@dataclass(frozen=True)
class ModalityViews:
    title: str
    tip: str
    shipped_model: str
    thumbnails: Callable[[Studio], Thumbnails]
    decoded: type[DecodedView]
    interpolation: type[InterpolationPage]
    reconstruction: type[ReconstructionPage]
    invitation: Callable[[Studio], Invitation]  # for Explore, while the shelf is empty
    # In place of Align's own gallery and stage. It is given the Export action.
    align_page: Callable[[Studio, QAction], DepthAlignPage] | None = None
    statistics: type[StatisticsPage] | None = None


VIEWS: dict[Representation, ModalityViews] = {
    "voxels": ModalityViews(
        "Meshes",
        "Poses in space",
        "Shipped model",
        lambda studio: studio.thumbnails,
        DecodedView,
        MorphPage,
        SurfaceReconstructionPage,
        MeshInvitation,
        statistics=StatisticsPage,
    ),
    "depth": ModalityViews(
        "Depth maps",
        "The same method on pictures, and their turns",
        "Shipped depth model",
        lambda studio: DepthThumbnails(studio.session, studio.renderer),
        DecodedDepthView,
        InterpolationPage,
        DepthReconstructionPage,
        DepthInvitation,
        DepthAlignPage,
    ),
}
