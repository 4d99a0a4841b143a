"""What Explore shows while no mesh has been encoded."""

from qae_studio.bundled import SAMPLES
from qae_studio.gui.invitation import Invitation
from qae_studio.gui.widgets import button
from qae_studio.gui.workspace import Studio


class MeshInvitation(Invitation):
    def __init__(self, studio: Studio) -> None:
        samples = button("Load the samples", "sparkle", role="primary")
        super().__init__("compass", samples)
        self._session = studio.session
        samples.clicked.connect(lambda: studio.session.add_paths([SAMPLES]))

    def refresh(self) -> None:
        session = self._session
        if session.model_error:
            self.say("The model cannot be opened", session.model_error, offer=False)
        elif session.rows and session.busy:
            text = f"{len(session.encodings):,} of {len(session.rows):,}"
            self.say("Encoding the shapes…", text, offer=False)
        else:
            self.say(
                "Explore the space between shapes",
                "Slide from one shape to another, whatever their poses, and wander over a map of "
                "them all. Drop meshes here, or start with the samples.",
            )
