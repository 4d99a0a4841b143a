"""The slider between two meshes: their morph, with what the autoencoders decode beside it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QBoxLayout

from qae_studio.bundled import SAMPLES
from qae_studio.gui.explore.decoded_view import DecodedView
from qae_studio.gui.explore.filmstrip import framing_radius
from qae_studio.gui.explore.interpolation import FILM_STEPS, InterpolationPage
from qae_studio.gui.explore.morph_view import MorphView
from qae_studio.gui.explore.page import Exhibit
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.view3d.view import link_cameras
from qae_studio.gui.widgets import Segments
from qae_studio.gui.workspace import Studio
from qae_studio.inference.decoding import MORPH_CAPTION, Interpolation, Surface
from qae_studio.session.library import Encoded, Library
from qae_studio.session.shelf import Shelf

_OPENING_SAMPLES = SAMPLES / "windsor-chair.glb", SAMPLES / "shell-chair.glb"
_LAYOUTS = {"morph": "Morph", "both": "Both", "decoders": "Decoders"}
_TIPS = {
    "morph": "The real meshes, warped onto each other. No network draws them",
    "both": "The morph, with what the autoencoders decode beside it",
    "decoders": "Only what the autoencoders decode, as in the paper",
}
_ASIDE_MS = 300  # between a decoder's frames, while software draws the morph too


def _same(surface: Surface) -> Surface:
    return surface


class MorphPage(InterpolationPage):
    def __init__(
        self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails, view: type[DecodedView]
    ) -> None:
        super().__init__(studio, shelf, thumbnails, view)
        self.morph_view = MorphView(studio, FILM_STEPS)
        self.morph_view.set_message("Choosing two shapes…")
        self.shown = Segments(_LAYOUTS, _TIPS)
        self.shown.choose("both")
        self._tools.insertWidget(1, self.shown)
        self._stage.insertWidget(0, self.morph_view, 3)
        link_cameras(self.view, self.morph_view)
        link_cameras(self.plain_view, self.morph_view)
        self.shown.chosen.connect(self._show_pair)
        self.morph_view.fitted.connect(self._show_films)
        self.morph_view.rested.connect(self._decode)
        self._arrange()

    @property
    def ready(self) -> bool:
        if not self._morphs:
            return super().ready
        return bool(self.morph_view.morphs or self.morph_view.error)

    @property
    def _can_play(self) -> bool:
        return bool(self.morph_view.morphs) if self._morphs else super()._can_play

    @property
    def _morphs(self) -> bool:
        return self.shown.current != "decoders"

    def exhibit(self) -> Exhibit | None:
        from qae_studio.workflows.morph import SERIES, save_mesh

        if not self._morphs:
            return super().exhibit()
        if not (morphs := self.morph_view.morphs):
            return None
        share, whole = self.morph_view.share, morphs.whole
        return Exhibit(
            self._name(),
            (),
            self.morph_view.camera,
            [whole, *self._lines()],
            share,
            SERIES,
            (MORPH_CAPTION, *self._captions),
            {"mesh": lambda path: save_mesh(path, whole.for_files().surface(share))},
        )

    def _opening(self, library: Library) -> Sequence[Encoded]:
        """Whoever has loaded nothing but the samples sees the two that show the most."""
        pair = [library.entries[path] for path in _OPENING_SAMPLES if path in library.entries]
        if len(pair) == 2 and all(path.parent == SAMPLES for path in library.entries):
            return pair
        return super()._opening(library)

    def _lines(self) -> Sequence[Interpolation]:
        return () if self.shown.current == "morph" else super()._lines()

    def _arrange(self) -> None:
        down, across = QBoxLayout.Direction.TopToBottom, QBoxLayout.Direction.LeftToRight
        self._decoders.setDirection(down if self._morphs else across)
        self.morph_view.setVisible(self._morphs)
        self._decoded.setVisible(self.shown.current != "morph")
        self.compare.setEnabled(self.shown.current != "morph")

    def _show_pair(self) -> None:
        self._arrange()
        if self._pair and self._morphs and all(map(self.shelf.holds, self.ends)):
            self.morph_view.set_ends(self._pair.ends)
        super()._show_pair()
        if self._morphs and self._pair:  # the small views leave room for their captions
            for view in (self.view, self.plain_view):
                view.set_scene(radius=1.15 * view.scene.radius)

    def _show_films(self) -> None:
        view = self.morph_view
        if not (self._morphs and view.film):
            super()._show_films()
            return
        if view.morphs:
            view.set_caption(f"{MORPH_CAPTION}: no decoder is involved")
        else:
            view.set_caption("The real mesh" + ("" if view.error else ". Fitting the morph…"))
        view.set_message(f"They cannot be morphed. {view.error}" if view.error else "")
        view.set_scene(radius=framing_radius(view.film))
        self.filmstrip.set_rows([view.film], [None])
        self._open_if_due()

    def _follow(self, share: float) -> None:
        if self._morphs:
            self.morph_view.slide_to(share)
        aside = self._morphs and self.morph_view.is_sliding and self.studio.renderer.is_software
        if not (aside and self._pair):
            super()._follow(share)
            return
        # Decoding would take the morph's time, so the decoders show their nearest steps.
        views, step = (self.view, self.plain_view), round(share * (FILM_STEPS - 1))
        for view, film, _ in zip(views, self._pair.film, self._lines(), strict=False):
            view.follow(partial(_same, film[step]), _ASIDE_MS)
