"""A 3D view that follows a slider or the pointer, decoding only the newest request."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer

from qae_studio.geometry.shape import Shape
from qae_studio.gui.explore.page import LANE
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.workspace import Studio
from qae_studio.inference.decoding import GridDecoder, Surface
from qae_studio.render.scene import Item

_GPU_FRAME_MS = 15
_REST_MS = 150  # codes that come faster than this are drafted


def decoded_item(surface: Shape, series: int = 0) -> Item:
    """Blue is the model, and orange the plain autoencoder, wherever they are drawn."""
    return Item(surface, colour=theme.colours.series[series], smooth=True)


class DecodedView(View3D):
    """Without a GPU, drawing and decoding share the cores: `frame_ms` is the fastest it goes."""

    def __init__(
        self, studio: Studio, caption: str = "", *, series: int = 0, frame_ms: int = 24
    ) -> None:
        super().__init__(studio.renderer, caption)
        self.surface: Surface | None = None
        self._studio = studio
        self._series = series
        self._frame_ms = self._next_ms = frame_ms
        self._wanted: Callable[[], Surface] | None = None
        self._decoding = False
        self._pace = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._pace.timeout.connect(self._start)
        self._finely: Callable[[], Surface] | None = None  # what a draft stands in for
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(lambda: self._finely and self.follow(self._finely))
        theme.changed.connect(self._show_surface)

    def show_code(self, decoder: GridDecoder, code: np.ndarray) -> None:
        is_moving = self._rest.isActive()
        self.follow(partial(decoder.draft if is_moving else decoder.surface, code))
        self._finely = partial(decoder.surface, code) if is_moving else None
        self._rest.start()

    def finest(self) -> Surface | None:
        """What it shows, but never a draft."""
        return self._finely() if self._finely else self.surface

    def follow(self, decode: Callable[[], Surface], frame_ms: int | None = None) -> None:
        """Shows what `decode` returns, in the background, unless a newer call comes first."""
        self._wanted, self._next_ms = decode, frame_ms or self._frame_ms
        self._finely = None
        if self._pace.remainingTime() > self._next_ms:
            self._pace.start(self._next_ms)
        if self._refine.isActive():  # more is coming, so no frame is worth drawing finely
            self._refine.start()
        self._start()

    def _start(self) -> None:
        if self._wanted and not self._decoding and not self._pace.isActive():
            work, self._wanted, self._decoding = self._wanted, None, True
            self._pace.start(self._next_ms if self._studio.renderer.is_software else _GPU_FRAME_MS)
            jobs = self._studio.session.jobs
            jobs.submit(LANE, work, on_done=self._take, on_finished=self._finished)

    def _take(self, surface: Surface) -> None:
        self.surface = surface
        self._show_surface()

    def _finished(self) -> None:
        self._decoding = False
        self._start()

    def _show_surface(self) -> None:
        if isinstance(self.surface, Shape):
            self.show_item(decoded_item(self.surface, self._series))
            self.set_message("" if self.surface.is_mesh else "The model decodes nothing here.")
        else:
            self.update()
