"""How a copy must stand for the programs that open its format, in the window and the commands."""

from typing import Literal

import numpy as np

from qae_studio.geometry.frames import Frame, Origin, placement
from qae_studio.geometry.shape import Shape

Program = Literal["gltf", "blender", "unreal", "unity", "cad"]

# Unreal and Unity are left-handed, but their importers do that mirroring.
PRESETS: dict[str, Frame] = {
    "gltf": Frame("+Y", "+Z"),
    "blender": Frame("+Z", "-Y"),
    "unreal": Frame("+Z", "+X"),
    "unity": Frame("+Y", "+Z"),
    "cad": Frame("+Z", "-Y"),
}
_FIXED_UP = {".gltf": "+Y", ".glb": "+Y", ".3mf": "+Z"}


def fixed_up(suffix: str) -> str | None:
    """The up that every program assumes in this format, whatever a file holds."""
    return _FIXED_UP.get(suffix.lower())


def copy_frame(suffix: str, declared: Frame, up: str | None, front: str | None) -> Frame:
    """The frame of a copy in this format. UsageError if `front` lies along the file's own up."""
    usual = Frame.with_up(up) if up else declared
    asked = Frame(usual.up, front or usual.front)
    return asked.as_stored_with(fixed_up(suffix) or asked.up)


def needs_bounds(suffix: str, origin: Origin, far: bool) -> bool:
    """Whether `copy_matrix` needs the whole shape."""
    return origin != "keep" or far or _has_plate(suffix)


def copy_matrix(
    suffix: str, shape: Shape | None, rotation: np.ndarray, frame: Frame, origin: Origin
) -> np.ndarray:
    """`placement`, for a copy in this format."""
    return placement(shape, rotation, frame, origin, on_plate=_has_plate(suffix))


def _has_plate(suffix: str) -> bool:
    return suffix.lower() == ".3mf"
