"""Pictures and movies of decoded shapes, drawn without a window or OpenGL."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
from scipy.spatial.transform import Rotation

from qae_studio.errors import UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.inference.decoding import Interpolation, Surface
from qae_studio.render.depth_picture import depth_picture
from qae_studio.render.raster import THREE_QUARTER, Colour, render_picture

MOVIE_SUFFIXES = (".gif", ".mp4")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
FRAMES_PER_SECOND = 25  # a GIF counts in hundredths of a second
SWEEP_FRAMES = 50  # from one end to the other
TURNTABLE_FRAMES = 90
COLOURS: tuple[Colour, Colour] = (
    (0.36, 0.6, 0.96),
    (0.93, 0.6, 0.33),
)  # the QAE's, the plain one's
_RADIUS = 0.78  # the same for every frame, so that nothing jumps; grids' corners are mostly empty


@dataclass(frozen=True, eq=False)
class Camera:
    size: int = 512
    view: np.ndarray = field(default_factory=lambda: THREE_QUARTER)  # (3, 3), studio to camera
    background: Colour = (1.0, 1.0, 1.0)

    def sprite(self, surface: Surface, colour: Colour) -> np.ndarray:
        """(size, size, 4), clear where the surface is not."""
        if isinstance(surface, np.ndarray):
            return depth_picture(surface, self.size, colour)
        return render_picture(
            surface, size=self.size, view=self.view, colour=colour, radius=_RADIUS, smooth=True
        )

    def picture(self, surface: Surface, colour: Colour) -> np.ndarray:
        sprite = self.sprite(surface, colour).astype(np.float32)
        cover = sprite[..., 3:] / 255
        blended = sprite[..., :3] * cover + 255 * np.array(self.background, np.float32) * (
            1 - cover
        )
        return blended.round().astype(np.uint8)

    def still(self, surfaces: Sequence[Surface]) -> np.ndarray:
        """The QAE's surface, and to its right the plain autoencoder's if there is one."""
        return np.hstack([self.picture(*pair) for pair in zip(surfaces, COLOURS, strict=False)])

    def filmstrip(self, lines: Sequence[Interpolation], steps: int) -> np.ndarray:
        """A row for each interpolation."""
        rows = [
            np.hstack([self.picture(surface, colour) for surface in line.surfaces(steps)])
            for line, colour in zip(lines, COLOURS, strict=False)
        ]
        return np.vstack(rows)

    def sweep(self, lines: Sequence[Interpolation]) -> Iterator[np.ndarray]:
        """Frames from one end to the other, slowing at both; `there_and_back` makes them loop."""
        for phase in np.linspace(0, 1, SWEEP_FRAMES):
            yield self.still([line.surface(eased(phase)) for line in lines])

    def turntable(self, surfaces: Sequence[Surface]) -> Iterator[np.ndarray]:
        for angle in np.linspace(0, 360, TURNTABLE_FRAMES, endpoint=False):
            spin = Rotation.from_euler("y", angle, degrees=True).as_matrix()
            yield replace(self, view=self.view @ spin).still(surfaces)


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
