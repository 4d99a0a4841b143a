"""The morph of two real meshes: light while it moves, and in full detail once it rests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal

from qae_studio.geometry.shape import Shape
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.derived import Latest
from qae_studio.session.library import Encoded

if TYPE_CHECKING:
    from qae_studio.session.morphing import Morphs

LANE = "morph"

_SOFTWARE_FACES, _GPU_FACES = 7_000, 30_000  # of each shape, while it moves
_REST_MS = 150


def _fit(ends: Sequence[Encoded], draft_faces: int, steps: int) -> Morphs | None:
    from qae_studio.session.morphing import fit_morphs

    return fit_morphs(ends, draft_faces, steps)


def _frame(morphs: Morphs, share: float) -> Shape:
    return morphs.whole.surface(share)


class MorphView(View3D):
    fitted = Signal()  # `morphs` has come or gone, or cannot come
    rested = Signal()

    def __init__(self, studio: Studio, film_steps: int) -> None:
        super().__init__(studio.renderer)
        self.share = 0.0
        self._session, self._film_steps = studio.session, film_steps
        self._stand_ins: list[Shape] = []
        jobs = studio.session.jobs
        self._morphs = Latest(jobs, LANE, _fit, self._take_morphs, on_error=lambda _: None)
        self._detail = Latest(jobs, LANE, _frame, self._show_detail)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._come_to_detail)
        # From the end of a frame, which on a slow machine may take longer than the wait.
        self.frame_shown.connect(lambda _: self.is_sliding and self._rest.start())

    @property
    def morphs(self) -> Morphs | None:
        return self._morphs.value

    @property
    def error(self) -> str | None:
        return self._morphs.error

    @property
    def is_sliding(self) -> bool:
        return self._rest.isActive()

    @property
    def film(self) -> Sequence[Shape]:
        """Until the morph is fitted, only its ends."""
        if self.morphs or not self._stand_ins:
            return self.morphs.film if self.morphs else ()
        first, second = self._stand_ins
        return [first, *[Shape(first.vertices[:0])] * (self._film_steps - 2), second]

    def set_ends(self, ends: Sequence[Encoded]) -> None:
        loaded = [self._session.shapes[end.path] for end in ends]
        pairs = zip(loaded, ends, strict=True)
        self._stand_ins = [each.preview.moved(each.fitted(end.rotation)) for each, end in pairs]
        faces = _SOFTWARE_FACES if self._renderer.is_software else _GPU_FACES
        self._morphs.want(tuple(ends), faces, self._film_steps)
        if not self.morphs:
            self._show_draft()

    def slide_to(self, share: float) -> None:
        if share != self.share:
            self.share = share
            self._show_draft()

    def _take_morphs(self) -> None:
        self._show_draft()
        self.fitted.emit()

    def _show_draft(self) -> None:
        self._detail.clear()
        self._rest.start()
        if self.morphs:
            draft = self.morphs.draft.surface(self.share)
            self.show_item(Item(draft, smooth=True, is_open=True))
        elif self._stand_ins:
            self.show_item(Item(self._stand_ins[self.share > 0.5]))

    def _come_to_detail(self) -> None:
        if self.morphs:
            self._detail.want(self.morphs, self.share)
        self.rested.emit()

    def _show_detail(self) -> None:
        if self._detail.value:
            self.show_item(Item(self._detail.value))
