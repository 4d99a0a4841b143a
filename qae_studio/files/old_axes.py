"""A checkpoint holds a pose for each shape, so its run must go on seeing them as it began."""

from dataclasses import replace
from pathlib import Path

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.shape import Shape


def read_with_old_axes(path: Path) -> Shape:
    """Version 0.1.0 took an STL for +Y up, and read no file's front."""
    shape = replace(read_shape(path), declared_front=None)
    return replace(shape, declared_up=None) if path.suffix.lower() == ".stl" else shape
