"""The formats that are read and copied. A new one is a module, and a row here.

The module has `read(path, appearance)` and `plan(path, turn, companions)`, and `encode(shape)` if
new meshes can be saved in it. It is imported when a file first needs it. `Turn` says what `plan`
must do, and `detail.py` what `read` can add for a conversion.
"""

import os
import shlex
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from qae_studio.files.meshes.limits import Refusal


class Extra(NamedTuple):
    """An optional part of the package."""

    name: str  # in pyproject.toml
    library: str  # the module that it installs
    requirement: str  # and where that comes from

    def install_line(self) -> str:
        """For the Python that is running, from any folder."""
        checkout = Path(__file__).resolve().parents[3]
        # The project is not on PyPI, so only a checkout can be asked for its extra.
        is_checkout = (checkout / "pyproject.toml").is_file()
        wanted = ["-e", f"{checkout}[{self.name}]"] if is_checkout else [self.requirement]
        if os.name == "nt":
            return subprocess.list2cmdline([sys.executable, "-m", "pip", "install", *wanted])
        return shlex.join([sys.executable, "-m", "pip", "install", *wanted])


class Format(NamedTuple):
    name: str  # as people call it
    suffixes: tuple[str, ...]
    module: str  # to import; with a leading dot, from this package
    extra: Extra | None = None

    def load(self) -> ModuleType:
        """Raises a Refusal, with the cure, if the format's library cannot be had."""
        try:
            return import_module(self.module, __package__)
        except ImportError as error:
            if self.extra is None:
                raise
            cause = f"{self.name} files need {self.extra.requirement}, which"
            if find_spec(self.extra.library):
                raise Refusal(f"{cause} is installed but does not load: {error}") from error
            raise Refusal(f"{cause} is not installed; run: {self.extra.install_line()}") from error


FORMATS = [
    Format("3MF", (".3mf",), ".threemf"),
    Format("binvox", (".binvox",), ".binvox"),
    Format("COLLADA", (".dae",), ".collada"),
    Format("FBX", (".fbx",), ".fbx"),
    Format("glTF", (".gltf", ".glb"), ".gltf"),
    Format("OBJ", (".obj",), ".obj"),
    Format("OFF", (".off",), ".off"),
    Format("PLY", (".ply",), ".ply"),
    Format("STEP", (".step", ".stp"), ".step", Extra("step", "OCP", "cadquery-ocp-novtk")),
    Format("STL", (".stl",), ".stl"),
    Format("USD", (".usd", ".usda", ".usdc", ".usdz"), ".usd", Extra("usd", "pxr", "usd-core")),
    Format("Zip", (".zip",), ".zipped"),  # a search finds its members instead
]
SUFFIXES = frozenset(suffix for each in FORMATS for suffix in each.suffixes)


def format_for(suffix: str) -> Format:
    for each in FORMATS:
        if suffix.lower() in each.suffixes:
            return each
    raise Refusal(f"not a format that can be read; these are: {' '.join(sorted(SUFFIXES))}")
