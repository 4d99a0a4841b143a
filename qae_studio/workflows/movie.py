"""Pictures and movies of decoded and morphed shapes, drawn without a window or OpenGL."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import imageio.v3 as imageio
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from qae_studio.errors import UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.geometry.shape import Shape
from qae_studio.inference.decoding import Surface
from qae_studio.render.depth_picture import depth_picture
from qae_studio.render.look import PAPER, Palette, rgb
from qae_studio.render.raster import render_scene
from qae_studio.render.scene import Camera, Item, Scene

MOVIE_SUFFIXES = (".gif", ".mp4")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
FRAMES_PER_SECOND = 25  # a GIF counts in hundredths of a second
SWEEP_FRAMES = 50  # from one end to the other
TURNTABLE_FRAMES = 90


class Transition(Protocol):
    """The way from one shape to another: a decoder's, or the morph."""

    def surface(self, share: float) -> Surface: ...

    def surfaces(self, steps: int) -> Sequence[Surface]: ...


@dataclass(frozen=True)
class Film:
    """Draws each surface on a square of its own, as a view with this camera and palette would."""

    size: int = 512
    camera: Camera = Scene.camera
    palette: Palette = PAPER
    series: Sequence[int | None] = (0, 1)  # each surface's colour; None is a real shape's own
    captions: Sequence[str] = ()  # for surfaces side by side

    def picture(self, surface: Surface, series: int | None = 0) -> np.ndarray:
        """uint8 (size, size, 3). Every frame has the same framing, so that nothing jumps."""
        colour, size = self.palette.series[series or 0], self.size
        if isinstance(surface, Shape):
            item = Item(surface) if series is None else Item(surface, colour=colour, smooth=True)
            scene = Scene({"shape": item}, self.camera, floor=item.lowest())
            return render_scene(scene, size, size, self.palette)[..., :3]
        stage = Image.fromarray(render_scene(Scene(floor=None), size, size, self.palette))
        stage.alpha_composite(Image.fromarray(depth_picture(surface, size, tuple(rgb(colour)))))
        return np.asarray(stage)[..., :3]

    def still(self, surfaces: Sequence[Surface]) -> np.ndarray:
        """From left to right."""
        pairs = zip(surfaces, self.series, strict=False)
        return np.hstack(self._captioned([self.picture(*pair) for pair in pairs]))

    def filmstrip(self, lines: Sequence[Transition], steps: int) -> np.ndarray:
        """A row for each interpolation."""
        rows = [
            np.hstack([self.picture(surface, series) for surface in line.surfaces(steps)])
            for series, line in zip(self.series, lines, strict=False)
        ]
        return np.vstack(self._captioned(rows))

    def sweep(self, lines: Sequence[Transition]) -> Iterator[np.ndarray]:
        """Frames from one end to the other, slowing at both; `there_and_back` makes them loop."""
        for phase in np.linspace(0, 1, SWEEP_FRAMES):
            yield self.still([line.surface(eased(phase)) for line in lines])

    def turntable(self, surfaces: Sequence[Surface]) -> Iterator[np.ndarray]:
        for angle in np.linspace(0, 360, TURNTABLE_FRAMES, endpoint=False):
            yield replace(self, camera=self.camera.orbited(-angle, 0)).still(surfaces)

    def _captioned(self, pictures: list[np.ndarray]) -> list[np.ndarray]:
        if len(pictures) < 2 or not self.captions:
            return pictures
        images = [Image.fromarray(picture) for picture in pictures]
        font, margin = ImageFont.load_default(max(self.size / 24, 8)), self.size / 32
        for image, caption in zip(images, self.captions, strict=False):
            ImageDraw.Draw(image).text((margin, margin), caption, self.palette.grid, font)
        return [np.asarray(image) for image in images]


def eased(phase: float) -> float:
    """0 at phase 0, 1 at phase 1, and back to 0 at phase 2, at rest at each end."""
    return float(1 - np.cos(np.pi * phase)) / 2


def there_and_back(frames: Iterable[np.ndarray]) -> list[np.ndarray]:
    there = list(frames)
    return there + there[-2:0:-1]


def check_suffix(path: Path, suffixes: Sequence[str]) -> str:
    suffix = path.suffix.lower()
    if suffix not in suffixes:
        raise UsageError(f"{path}: the name must end in {' or '.join(suffixes)}")
    return suffix


def save_picture(path: Path, picture: np.ndarray) -> None:
    suffix = check_suffix(path, PICTURE_SUFFIXES)
    write_atomic(path, imageio.imwrite("<bytes>", picture, extension=suffix, plugin="pillow"))


def save_movie(path: Path, frames: Iterable[np.ndarray]) -> None:
    suffix = check_suffix(path, MOVIE_SUFFIXES)
    options: dict = (
        {"plugin": "pillow", "duration": 1000 / FRAMES_PER_SECOND, "loop": 0}
        if suffix == ".gif"
        else {"plugin": "FFMPEG", "fps": FRAMES_PER_SECOND, "quality": 8, "macro_block_size": 2}
    )
    write_atomic(path, imageio.imwrite("<bytes>", list(frames), extension=suffix, **options))
