"""Which way is up and front in a copy, and where its origin lies."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from qae_studio.errors import UsageError
from qae_studio.geometry.shape import Shape

Origin = Literal["keep", "centre", "floor"]

AXES = {
    "+X": (1, 0, 0),
    "-X": (-1, 0, 0),
    "+Y": (0, 1, 0),
    "-Y": (0, -1, 0),
    "+Z": (0, 0, 1),
    "-Z": (0, 0, -1),
}
_FAR = 5  # diagonals of a shape's box, from the origin to the nearest point of that box
_USUAL_FRONT = {"+X": "+Z", "-X": "+Z", "+Y": "+Z", "-Y": "+Z", "+Z": "-Y", "-Z": "+Y"}


def parse_axis(text: str) -> str:
    """Accepts an axis as people type it: `z`, `+Z`, `-y`."""
    name = text.strip().upper()
    name = f"+{name}" if len(name) == 1 else name
    if name not in AXES:
        raise UsageError(f"{text!r} is not an axis; use one of {', '.join(AXES)}")
    return name


def axis_name(direction: np.ndarray) -> str:
    return max(AXES, key=lambda name: direction @ AXES[name])


@cache
def _matrix(up: str, front: str) -> np.ndarray:
    """The window asks for one for each shape in each frame, and np.cross is slow."""
    return np.column_stack([np.cross(AXES[up], AXES[front]), AXES[up], AXES[front]]).astype(float)


@dataclass(frozen=True)
class Frame:
    """The default is the studio's own frame, in which models see and show every shape."""

    up: str = "+Y"
    front: str = "+Z"

    def __post_init__(self) -> None:
        if self.up not in AXES or self.front not in AXES or self.up[1] == self.front[1]:
            raise UsageError(f"up {self.up} and front {self.front} must be two different axes")

    @classmethod
    def with_up(cls, up: str | None, front: str | None = None) -> "Frame":
        """The frame of a file that declares these axes. The usual ones stand in for the rest."""
        up = up or "+Y"
        return cls(up, front if front and front[1] != up[1] else _USUAL_FRONT[up])

    @property
    def matrix(self) -> np.ndarray:
        """(3, 3): from the studio's frame to this one."""
        return _matrix(self.up, self.front).copy()

    def as_stored_with(self, up: str) -> "Frame":
        """For a format whose up is fixed: the frame that an importer turns into this one."""
        importing = Frame.with_up(self.up).matrix @ Frame.with_up(up).matrix.T
        return Frame(up, axis_name(importing.T @ AXES[self.front]))


@dataclass(frozen=True)
class Stated:
    """What a user knows of how a source stands, in its own axes. No guess overrules it."""

    up: str | None = None
    front: str | None = None

    def __post_init__(self) -> None:
        if self.up and self.front:
            Frame(self.up, self.front)  # refuses two axes that are the same

    @property
    def is_whole(self) -> bool:
        return bool(self.up and self.front)


def declared_frame(shape: Shape) -> Frame:
    """The way that the shape's file says it stands. What it does not say is the usual."""
    usual = Frame.with_up(shape.declared_up)
    return Frame(usual.up, shape.declared_front or usual.front)


def is_far(shape: Shape) -> bool:
    """Whether the origin is a map's or a site's, and so no point to turn the shape about."""
    low, high = shape.bounds()
    return bool(np.linalg.norm(np.clip(0, low, high)) > _FAR * np.linalg.norm(high - low))


def placement(
    shape: Shape | None,
    rotation: np.ndarray,
    frame: Frame,
    origin: Origin,
    *,
    on_plate: bool = False,
) -> np.ndarray:
    """The rigid 4×4 matrix from a source to its copy.

    `rotation` takes the source to the studio's frame. With no shape, it turns about the origin.
    Where the origin is kept, a turned shape that is far from it keeps its centre, and one that is
    `on_plate` keeps its place on the floor.
    """
    matrix = np.eye(4)
    matrix[:3, :3] = frame.matrix @ rotation
    if np.abs(matrix - np.eye(4)).max() < 1e-9:
        matrix = np.eye(4)
        if origin == "keep":
            return matrix
    if shape is None or (origin == "keep" and not (on_plate or is_far(shape))):
        return matrix + 0.0
    low, high = shape.moved(rotation).bounds()
    anchor, goal = (low + high) / 2, np.zeros(3)
    if origin == "keep":
        goal = frame.matrix.T @ shape.bounds().mean(axis=0)
    if origin == "floor" or (origin == "keep" and on_plate):
        anchor[1], goal[1] = low[1], 0
    shift = goal - anchor
    # What single precision leaves over must not move a copy that is already placed.
    shift[np.abs(shift) < 1e-6 * (high - low).max()] = 0
    matrix[:3, 3] = frame.matrix @ shift
    return matrix + 0.0  # no negative zeros
