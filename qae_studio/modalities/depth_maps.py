"""Depth maps from files: a PNG image as it is, and a mesh as the 2D models' view shows it."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.images import is_image, read_picture
from qae_studio.files.meshes import SUFFIXES, read_shape
from qae_studio.geometry.depth import as_bytes, depth_map
from qae_studio.geometry.packing import pack
from qae_studio.runtime.workers import run_in_workers


def has_meshes(paths: Iterable[Path]) -> bool:
    return any(path.suffix.lower() in SUFFIXES for path in paths)


def read_depth_map(path: Path, among_meshes: bool = False) -> np.ndarray:
    if not is_image(path):
        return depth_map(read_shape(path))
    if among_meshes:
        raise FileError(path, "an image among meshes may be a texture, so it is left out")
    return read_picture(path).depth


def read_packed_depth_map(path: Path, among_meshes: bool) -> bytes:
    return pack(as_bytes(read_depth_map(path, among_meshes)))


def read_depth_maps(
    paths: Iterable[Path], cancelled: Callable[[], bool] | None = None
) -> Generator[tuple[Path, Any], None, None]:
    """Yields each path, in order, with its depth map or a FileError."""
    paths = list(paths)
    among_meshes = has_meshes(paths)
    jobs = ((path, path, partial(read_depth_map, path, among_meshes)) for path in paths)
    return run_in_workers(jobs, cancelled)
