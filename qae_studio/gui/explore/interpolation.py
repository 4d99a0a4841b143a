"""The slider between two shapes, with the plain autoencoder beside it."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QElapsedTimer, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QHideEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QCheckBox

from qae_studio.errors import FileError
from qae_studio.gui.explore.decoded_view import DecodedView
from qae_studio.gui.explore.filmstrip import Filmstrip, framing_radius
from qae_studio.gui.explore.page import SLOW_LANE, Exhibit, Page
from qae_studio.gui.shape_widgets import ShapePopup, ShapeTile
from qae_studio.gui.theme import theme
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.view3d.view import link_cameras
from qae_studio.gui.widgets import (
    STRETCH,
    Slider,
    button,
    column,
    holder,
    label,
    panel,
    plain_tip,
    row,
    tool_button,
)
from qae_studio.gui.workspace import Studio
from qae_studio.inference.decoding import Interpolation, Surface, decoder_captions, why_no_baseline
from qae_studio.learning.settings import Representation
from qae_studio.modalities import Modality
from qae_studio.session.derived import Latest
from qae_studio.session.library import Encoded, Library, codes_of, grids_of
from qae_studio.session.shelf import Shelf

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

NOTCHES = 1000
FILM_STEPS = 11
_SWEEP_MS = 2200  # from one end to the other
_AUDITIONED = 24  # shapes from which the first pair is chosen
_TILE = QSize(132, 164)


@dataclass(frozen=True, eq=False)
class _Pair:
    ends: Sequence[Encoded]
    lines: Sequence[Interpolation]  # the model's, and the plain autoencoder's where it applies
    film: Sequence[Sequence[Surface]]
    why_not_plain: str


@lru_cache(maxsize=2)
def _baseline(device: str, representation: Representation) -> Model:
    from qae_studio.inference.models import open_baseline

    return open_baseline(device, representation)


def _prepare(modality: Modality, model: Model, shapes: Sequence[Encoded]) -> _Pair:
    """From more than two shapes, it chooses the two that will show the most."""
    if len(shapes) > 2:
        rotations = [entry.rotation for entry in shapes]
        chosen = modality.striking_pair(model, codes_of(shapes), grids_of(shapes), rotations)
        shapes = [shapes[index] for index in chosen]
    grids = [entry.grid for entry in shapes]
    lines = [modality.between(model, grids)]
    try:
        baseline = _baseline(model.device.type, model.representation)
        reason = why_no_baseline(model, baseline, [entry.category for entry in shapes])
    except FileError as error:
        reason = f"The plain autoencoder cannot be opened: {error.cause}"
    if not reason:
        lines.append(modality.plain_between(baseline, grids, [entry.rotation for entry in shapes]))
    return _Pair(shapes, lines, [line.surfaces(FILM_STEPS) for line in lines], reason)


class InterpolationPage(Page):
    def __init__(
        self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails, view: type[DecodedView]
    ) -> None:
        super().__init__(studio, shelf, thumbnails)
        self._library: Library | None = None
        self._chosen: tuple[Path, Path] | None = None  # by the user
        self._prepared = Latest(
            self.session.jobs, SLOW_LANE, _prepare, self._take_pair, keep_outdated=True
        )
        self._pair: _Pair | None = None
        self._choosing = 0  # the end that the pop-up is for
        self._phase = 0.0  # of the playback: 0 at A, 1 at B, 2 at A again
        self._last_phase = math.inf
        self._is_opening_due = True
        self._captions: Sequence[str] = ()
        self._clock = QElapsedTimer()
        self._ticker = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)

        self.view = view(studio)
        self.plain_view = view(studio, series=1, frame_ms=72 if shelf.modality.is_solid else 24)
        self.filmstrip = Filmstrip(studio.renderer, series=(0, 1))
        self.slider = Slider()
        self.slider.setAccessibleName("From the first shape to the second")
        self.slider.setMaximum(NOTCHES)
        self.slider.setSingleStep(NOTCHES // 100)
        self.slider.setPageStep(NOTCHES // (FILM_STEPS - 1))
        self.play = QAction("Play", self, checkable=True, toolTip="Play or pause (Space)")
        self.play.setShortcut(Qt.Key.Key_Space)
        self.addAction(self.play)
        self.tiles = [ShapeTile(self._as_it_came, _TILE, "caret-up") for _ in "AB"]
        self.popup = ShapePopup(self, self.thumbnails.get)
        self.compare = QCheckBox("Plain autoencoder")
        self.compare.setChecked(True)
        self.compare.setToolTip(
            plain_tip("The same interpolation without the quotient, on the shapes as they came")
        )
        self.note = label(role="muted", wrap=True)
        self.shuffle = button("Another pair", "shuffle", tip="Two shapes of one kind, at random")
        self._percent = label("0%", "muted")
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        theme.set_icon(self.play, "play-fill", "accent")
        self._percent.setFixedWidth(34)
        self._percent.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.note.setIndent(6)
        self.note.setMinimumWidth(1)  # a long name must not widen the window
        self.note.hide()
        self.filmstrip.setCursor(Qt.CursorShape.PointingHandCursor)
        self.plain_view.hide()
        self._tools = row(STRETCH, self.compare, self.shuffle, spacing=12)
        self.tools.setLayout(self._tools)
        self._transport = row(tool_button(self.play), self.slider, self._percent, spacing=4)
        middle = column(self.filmstrip, self._transport, spacing=2)
        self._strip = panel(row(self.tiles[0], middle, self.tiles[1], spacing=12, margin=10))
        self._decoders = row(self.view, self.plain_view)
        self._decoded = holder(column(self._decoders, self.note))
        self._stage = row()
        self._stage.addWidget(self._decoded, 2)
        self.setLayout(column(self._stage, self._strip))
        self.setFocusProxy(self.slider)

    def _connect(self) -> None:
        link_cameras(self.view, self.plain_view)
        self.view.camera_changed.connect(self.filmstrip.set_camera)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(partial(self.play.setChecked, False))
        self.filmstrip.scrubbed.connect(lambda share: self.slider.setValue(round(share * NOTCHES)))
        self.play.toggled.connect(self._set_playing)
        self._ticker.timeout.connect(self._tick)
        self.compare.toggled.connect(self._show_pair)
        self.shuffle.clicked.connect(self._shuffle)
        self.popup.grid.picked.connect(self._picked)
        self.thumbnails.ready.connect(self.popup.grid.repaint_tiles)
        for end, tile in enumerate(self.tiles):
            tile.clicked.connect(partial(self._open_popup, end))
            self.thumbnails.ready.connect(tile.picture_ready)

    @property
    def ready(self) -> bool:
        return self.view.surface is not None

    @property
    def ends(self) -> tuple[Path, ...]:
        return tuple(entry.path for entry in self._pair.ends) if self._pair else ()

    def set_library(self, library: Library) -> None:
        self._library = library
        if self._chosen and not all(map(self.shelf.holds, self._chosen)):
            self._chosen = None
        if self._chosen is None:
            shapes = self._opening(library)
        else:
            shapes = [library.entries[path] for path in self._chosen if path in library.entries]
        if len(shapes) > 1:
            self._prepared.want(library.modality, library.model, shapes)

    def choose(self, first: Path, second: Path) -> None:
        self._chosen = first, second
        if self._library:
            self.set_library(self._library)

    def exhibit(self) -> Exhibit | None:
        views = (self.view, self.plain_view)[: len(self._lines())]
        surfaces = [surface for view in views if (surface := view.finest()) is not None]
        return (
            Exhibit(self._name(), surfaces, self.view.camera, self._lines()) if surfaces else None
        )

    def _name(self) -> str:
        return "-to-".join(path.stem for path in self.ends)

    def _opening(self, library: Library) -> Sequence[Encoded]:
        """The shapes among which the first pair is chosen."""
        shapes = library.showcase()[:_AUDITIONED]
        return shapes * 2 if len(shapes) == 1 else shapes

    def _lines(self) -> Sequence[Interpolation]:
        return self._pair.lines[: 1 + self.compare.isChecked()] if self._pair else ()

    def _as_it_came(self, path: Path) -> QPixmap | None:
        return self.thumbnails.get(path, np.eye(3))

    def _take_pair(self) -> None:
        self._pair = self._prepared.value or self._pair
        self._show_pair()

    def _open_if_due(self) -> None:
        if self._is_opening_due and self._can_play:
            self._is_opening_due = False
            if self.isVisible() and self._chosen is None:
                self.play.setChecked(True)
                self._last_phase = 1.5  # to B, and back to the middle, where there is most to see

    @property
    def _can_play(self) -> bool:
        return self._pair is not None

    def _show_pair(self) -> None:
        if not (pair := self._pair):
            return
        for name, tile, entry in zip(("From", "To"), self.tiles, pair.ends, strict=True):
            tile.show_shape(entry.path, name)
            tile.setToolTip(plain_tip(f"{entry.path}\nAs it lies in its file. Click to change."))
        self.compare.setVisible(not pair.why_not_plain)
        self.note.setText(_remark(pair, self._library))
        self.note.setVisible(bool(self.note.text()))
        self._captions = own, plain = decoder_captions(pair.lines[0].decoder.model)
        self.view.set_caption(own)
        self.plain_view.set_caption(f"{plain}, from the poses as they came")
        self.plain_view.setVisible(len(self._lines()) > 1)
        radius = framing_radius(surface for surfaces in pair.film for surface in surfaces)
        for view in (self.view, self.plain_view):
            view.set_scene(radius=radius)
        self._show_films()
        self._decode()

    def _show_films(self) -> None:
        if self._pair:
            self.filmstrip.set_rows(self._pair.film[: len(self._lines())], (0, 1))
            self._open_if_due()

    def _slid(self) -> None:
        self.play.setChecked(False)
        if self._chosen is None and self._pair:  # more shapes may load, but this pair is in use
            self._chosen = self._pair.ends[0].path, self._pair.ends[1].path
            model = self._pair.lines[0].decoder.model
            self._prepared.put(self._pair, self.shelf.modality, model, self._pair.ends)
        self._decode()

    def _decode(self) -> None:
        share = self.slider.value() / NOTCHES
        self._percent.setText(f"{share:.0%}")
        self.filmstrip.set_mark(share)
        self._follow(share)

    def _follow(self, share: float) -> None:
        for view, line in zip((self.view, self.plain_view), self._lines(), strict=False):
            view.show_code(line.decoder, line.code(share))

    def _set_playing(self, playing: bool) -> None:
        theme.set_icon(self.play, "pause-fill" if playing else "play-fill", "accent")
        if playing:
            self._phase = math.acos(1 - 2 * self.slider.value() / NOTCHES) / math.pi
            self._last_phase = math.inf
            self._clock.start()
            self._ticker.start()
        else:
            self._ticker.stop()

    def _tick(self) -> None:
        self._phase = min(self._phase + self._clock.restart() / _SWEEP_MS, self._last_phase)
        self.slider.blockSignals(True)  # only the user's own moves stop the playback
        self.slider.setValue(round(NOTCHES * (1 - math.cos(math.pi * self._phase)) / 2))
        self.slider.blockSignals(False)
        self._decode()
        if self._phase == self._last_phase:
            self.play.setChecked(False)

    def _open_popup(self, end: int) -> None:
        if self._library and self._pair:
            self._choosing = end
            entries = self._library.entries.values()
            words = {entry.path: f"{entry.path.name} {entry.category or ''}" for entry in entries}
            self.popup.open_above(self.tiles[end], words, self.ends[end])

    def _picked(self, path: Path) -> None:
        ends = list(self.ends)
        ends[self._choosing] = path
        self.choose(*ends)

    def _shuffle(self) -> None:
        if not (library := self._library) or len(library.entries) < 2:
            return
        entries = list(library.entries.values())
        with_kin = [
            entry
            for entry in entries
            if library.knows(entry.category) and library.counts[entry.category] > 1
        ]
        pool = with_kin or entries
        first = random.choice(
            [entry for entry in pool if entry.path != self.ends[0]] if self.ends else pool
        )
        kin = library.of_category(first.category) if with_kin else entries
        self.choose(first.path, random.choice([e for e in kin if e is not first]).path)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._strip.setFixedHeight(max(_TILE.height() + 20, round(0.28 * self.height())))
        # So that the slider's handle passes under the middle of each picture.
        inset = max(0, round(self.filmstrip.width() / FILM_STEPS / 2) - 46)
        self._transport.setContentsMargins(inset + 4, 0, inset, 0)

    def hideEvent(self, event: QHideEvent) -> None:
        self.play.setChecked(False)


def _remark(pair: _Pair, library: Library | None) -> str:
    if pair.ends[0].path == pair.ends[1].path:
        return "Both ends are the same shape. Add or choose another."
    for entry in pair.ends:
        if library and not library.knows(entry.category):
            return f"The autoencoder does not know shapes like {entry.path.name}, and blurs them."
    return pair.why_not_plain
