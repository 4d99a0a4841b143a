"""The table of formats."""

import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from qae_studio.errors import FileError
from qae_studio.files.meshes import formats, read_shape
from qae_studio.files.meshes.formats import Extra, Format
from tests.files.meshes.helpers import TRIANGLE, assert_refused, save, spaced, turned

ROOT = Path(__file__).resolve().parents[3]
POINT_LIST = """
import numpy as np
from qae_studio.files.meshes.patching import transform
from qae_studio.geometry.shape import Shape

def read(path, appearance):
    return Shape(np.loadtxt(path))

def plan(path, turn, companions):
    return lambda out: np.savetxt(out, transform(np.loadtxt(path), turn.placement))
"""


@pytest.fixture
def add_format(tmp_path, monkeypatch, request):
    """Adds a module and its row, and returns a file of that format."""

    def add(source, extra=None):
        module = save(tmp_path / f"{request.node.name}.py", source).stem
        monkeypatch.syspath_prepend(tmp_path)
        row = Format("Point list", (".points",), module, extra)
        monkeypatch.setattr(formats, "FORMATS", [*formats.FORMATS, row])
        return save(tmp_path / "a.POINTS", "\n".join(map(spaced, TRIANGLE)))

    return add


def test_a_new_format_is_one_file_and_one_row(add_format):
    path = add_format(POINT_LIST)
    assert read_shape(path).vertices.tolist() == TRIANGLE.tolist()
    assert turned(path).read_bytes() != path.read_bytes()
    assert_refused(save(path, "no numbers"), "does not follow the rules of .points files")


@pytest.mark.skipif(sys.platform == "win32", reason="splits the line as a POSIX shell does")
def test_a_missing_library_is_named_with_the_line_that_installs_it(add_format, monkeypatch):
    path = add_format("import not_there", Extra("points", "not_there", "point-lists"))

    def line():
        with pytest.raises(FileError, match="Point list files need point-lists") as caught:
            read_shape(path)
        return shlex.split(caught.value.cause.split("run: ")[1])

    assert line() == [sys.executable, "-m", "pip", "install", "-e", f"{ROOT}[points]"]
    monkeypatch.setattr(formats, "__file__", str(path.parent / "qae_studio/files/meshes/a.py"))
    assert line() == [sys.executable, "-m", "pip", "install", "point-lists"]


def test_a_library_that_does_not_load_says_why(add_format):
    path = add_format("raise ImportError('libGL is missing')", Extra("points", "json", "lists"))
    assert_refused(path, "installed but does not load: libGL is missing")


def test_each_row_is_sound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert sum(len(each.suffixes) for each in formats.FORMATS) == len(formats.SUFFIXES)
    for each in formats.FORMATS:
        if each.extra:
            (requirement,) = project["optional-dependencies"][each.extra.name]
            assert requirement.startswith(each.extra.requirement)
        else:
            assert callable(each.load().read) and callable(each.load().plan)


def test_a_format_is_loaded_only_when_a_file_needs_it():
    check = (
        "import sys; from qae_studio.files.meshes.formats import FORMATS; "
        "print([f.name for f in FORMATS if 'qae_studio.files.meshes' + f.module in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
