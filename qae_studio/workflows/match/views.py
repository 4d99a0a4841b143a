"""What matching sees of a file: one depth map, and the ways to and from the file's coordinates."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.images import Picture, is_image, read_picture
from qae_studio.files.landmarks_project import Mark
from qae_studio.files.landmarks_space import Space, declared_space
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.depth import CENTRE, SIZE, Rendering, render_depth
from qae_studio.geometry.frames import declared_frame
from qae_studio.geometry.planar import turn_depth, turn_matrix, turn_of
from qae_studio.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class ImageView:
    picture: Picture
    degrees: float = 0.0  # the turn that stands it upright; marks are in the file as it lies

    @cached_property
    def depth(self) -> np.ndarray:
        return turn_depth(self.picture.depth, self.degrees) if self.degrees else self.picture.depth

    def pixel(self, mark: Mark) -> np.ndarray:
        return _turned(self.picture.from_file(np.array(mark[:2])), self.degrees)

    def mark(self, pixel: np.ndarray) -> Mark:
        return tuple(self.file_pixels(pixel).tolist())

    def file_pixels(self, pixels: np.ndarray) -> np.ndarray:
        in_file = self.picture.to_file(_turned(pixels, -self.degrees))
        return in_file.clip(-0.5, np.array(self.picture.size) - 0.5)

    def fault(self, mark: Mark) -> str | None:
        """Why this is no place on the picture."""
        if len(mark) == 3:
            return "has a z, but an image takes only x and y"
        return _outside(mark, *self.picture.size)


@dataclass(frozen=True, eq=False)
class MeshView:
    rendering: Rendering
    bounds: np.ndarray  # (2, 3), in the file's coordinates
    is_turned: bool = False  # so that this is not the picture that `render` draws
    space: Space = "LPS"

    @property
    def depth(self) -> np.ndarray:
        return self.rendering.depth

    def pixel(self, mark: Mark) -> np.ndarray:
        place = np.array(mark)
        return place if len(mark) == 2 else self.rendering.camera.project(place[None])[0, :2]

    def mark(self, pixel: np.ndarray) -> Mark:
        """On the surface, so that it stays in place if the mesh is turned."""
        return tuple(self.rendering.lift(pixel[None])[0].tolist())

    def file_pixels(self, pixels: np.ndarray) -> np.ndarray:
        return pixels

    def fault(self, mark: Mark) -> str | None:
        if len(mark) == 2:
            return _outside(mark, SIZE, SIZE)
        low, high = self.bounds
        slack = 0.1 * (high - low).max()
        if (mark < low - slack).any() or (mark > high + slack).any():
            return f"is outside the mesh, which runs from {spelled(low)} to {spelled(high)}"
        return None


View = ImageView | MeshView


def read_view(path: Path, rotation: np.ndarray | None = None) -> View:
    """`rotation` stands it upright. With none, it stands as its format declares."""
    view: View
    if is_image(path):
        view = ImageView(read_picture(path), 0.0 if rotation is None else turn_of(rotation))
    else:
        view = mesh_view(path, read_shape(path), rotation)
    if not view.depth.any():
        raise FileError(path, "its mask is empty, so there is nothing to match")
    return view


def mesh_view(path: Path, shape: Shape, rotation: np.ndarray | None) -> MeshView:
    declared = declared_frame(shape).matrix.T
    rotation = declared if rotation is None else rotation
    is_turned = not np.allclose(rotation, declared, atol=1e-6)
    return MeshView(render_depth(shape, rotation), shape.bounds(), is_turned, declared_space(path))


def spelled(place: Mark | np.ndarray) -> str:
    return f"({', '.join(f'{value:z.6g}' for value in place)})"


def _turned(pixels: np.ndarray, degrees: float) -> np.ndarray:
    """Where `turn_depth` takes them."""
    return (pixels - CENTRE) @ turn_matrix(degrees)[:2, :2] + CENTRE


def _outside(mark: Mark, width: int, height: int) -> str | None:
    if -0.5 <= mark[0] <= width - 0.5 and -0.5 <= mark[1] <= height - 0.5:
        return None
    return f"is outside the picture, whose pixels run from (0, 0) to ({width - 1}, {height - 1})"
