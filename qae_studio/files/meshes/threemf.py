"""3MF, with the production and materials extensions. A copy differs in its build's transforms."""

import copy
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from qae_studio.files.meshes import markup
from qae_studio.files.meshes.baking import unless_impossible
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.patching import BLOCK, Edit, Turn, Writer, edited, verbatim
from qae_studio.files.meshes.threemf_baking import bake, with_transform
from qae_studio.files.meshes.threemf_package import Package, part_key
from qae_studio.files.meshes.threemf_scene import Model, SceneReader, parse_matrix, without_comments
from qae_studio.files.meshes.threemf_slicers import is_project
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.units import SPELLED_UNITS, UNITS

_MODEL = re.compile(rb"<(?:\w+:)?model(?=[\s>])")
_BUILD = re.compile(rb"<((?:\w+:)?)build[\s>]")
_OBJECT = re.compile(rb"<(?:\w+:)?object(?=\s)")
_SLICE_LINKS = (b"slicestackid", b"slicepath", b"meshresolution")


def read(path: Path, appearance: bool) -> Shape:
    package = Package(path)
    with package.archive:
        return SceneReader(package, appearance).shape()


def _declared_unit(package: Package) -> float | None:
    return Model(package.read(package.main_part())).unit


def unit_of_copy(path: Path, asked: float) -> float:
    """A slicer's plates and settings are measured in the unit that its project has."""
    package = Package(path)
    with package.archive:
        if asked in SPELLED_UNITS and not is_project(package):
            return asked
        return _declared_unit(package) or UNITS["mm"]


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    if turn.up not in (None, "+Z"):
        companions.note(f"3MF is always +Z up, so slicers will not show {turn.up} as up")
    package = Package(path)
    with package.archive:
        unit = turn.unit if turn.unit and turn.unit != _declared_unit(package) else None
        baked = None
        if turn.bake:
            with unless_impossible(companions.note if turn.moves else lambda _: None):
                baked = bake(package, turn.placement)
        if not (turn.moves or unit or baked):
            return verbatim(path)
        keeps_level = np.array_equal(turn.placement[2, :3], [0, 0, 1])
        sliced = set() if keeps_level else set(_sliced_parts(package))
        if sliced:
            companions.note("its slices no longer fit and were unlinked; slice it again")
        if any(name.lower().endswith(".gcode") for name in package.archive.namelist()):
            companions.note("the G-code in it is still for the old pose; slice it again")

    def changes(data: bytes, name: str, is_main: bool) -> Iterator[Edit]:
        if baked is not None:
            yield from baked.get(part_key(name), [])
        elif is_main and turn.moves:
            yield from _turned_items(data, turn.placement)
        if name in sliced:
            yield from _slice_links(data)
        if unit:
            yield from _declared(data, unit)

    def write(out: BinaryIO) -> None:
        package = Package(path)
        with package.archive, zipfile.ZipFile(out, "w") as archive:
            archive.comment = package.archive.comment
            main = package.member(package.main_part())
            for member in package.archive.infolist():
                entry, name = copy.copy(member), member.filename
                entry.extra = b""  # it may describe the old sizes
                differs = member is main or name in sliced or part_key(name) in (baked or {})
                with archive.open(entry, "w") as target:
                    if differs or (unit and name.lower().endswith(".model")):
                        data, codec = markup.as_utf8(package.read(name))
                        edits = changes(data, name, member is main)
                        target.writelines(markup.stored_as(codec, edited(data, edits)))
                    else:
                        with package.archive.open(member) as source:
                            shutil.copyfileobj(source, target, BLOCK)

    return write


def _sliced_parts(package: Package) -> Iterator[str]:
    """The model parts whose objects have slices, with which they may turn only about Z."""
    main = package.member(package.main_part())
    for member in package.archive.infolist():
        if member is main or member.filename.lower().endswith(".model"):
            with package.archive.open(member) as stream:
                declares_slices = b"/slice/20" in stream.read(BLOCK).replace(b"\0", b"")
            if declares_slices and any(
                _slice_links(markup.as_utf8(package.read(member.filename))[0])
            ):
                yield member.filename


def _slice_links(data: bytes) -> Iterator[Edit]:
    """The edits that part objects from their slices, which stay in the file."""
    data = without_comments(data)
    for opening in _OBJECT.finditer(data):
        for attribute in markup.attributes(data, opening.start()):
            if attribute[1].rpartition(b":")[2] in _SLICE_LINKS:
                yield *attribute.span(), b""


def _turned_items(data: bytes, matrix: np.ndarray) -> Iterator[Edit]:
    data = without_comments(data)
    build = _BUILD.search(data, data.rfind(b"triangles>") + 1) or _BUILD.search(data)
    if build is None:
        raise Refusal("it has no build")
    closing = data.find(b"</" + build[1] + b"build", build.end())
    for item in re.compile(b"<" + build[1] + rb"item(?=\s)").finditer(data, build.end(), closing):
        old = (each for each in markup.attributes(data, item.start()) if each[1] == b"transform")
        before = parse_matrix(next((each[each.lastindex or 0].decode() for each in old), ""))
        yield with_transform(data, item.start(), matrix @ before)


def _declared(data: bytes, unit: float) -> Iterator[Edit]:
    data = without_comments(data)
    if opening := _MODEL.search(data):
        yield markup.with_attribute(data, opening.start(), "unit", SPELLED_UNITS[unit])
