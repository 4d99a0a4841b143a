"""What Align and Explore show while there is no depth map to show."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from qae_studio.bundled import SAMPLES
from qae_studio.gui.invitation import Invitation
from qae_studio.gui.widgets import button
from qae_studio.gui.workspace import Studio


class DepthInvitation(Invitation):
    def __init__(self, studio: Studio) -> None:
        samples = button("Try the sample chairs", "play-fill", role="primary")
        images = button("Add PNG images…", "image")
        super().__init__("image", samples, images)
        self.samples, self._session = samples, studio.session
        samples.clicked.connect(lambda: studio.session.add_paths([SAMPLES]))
        images.clicked.connect(self._choose_images)

    def refresh(self) -> None:
        depth, document = self._session.depth, self._session.document
        if depth.model_error:
            self.say("The depth model cannot be used", depth.model_error, offer=False)
        elif (document.rows or document.images) and depth.busy:
            self.say("Drawing the depth maps…", "This takes a moment.", offer=False)
        else:
            self.say(
                "The same method, on depth maps",
                "Drop PNG depth maps or silhouettes of chairs, lying at any angle, and get them "
                "back upright. Or see it on meshes, each drawn from one view and turned at random.",
            )

    def _choose_images(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Add images", "", "PNG images (*.png)")
        if names:
            self._session.add_paths(map(Path, names))
