"""3MF, with the production and materials extensions. A copy differs in its build's transforms."""

import copy
import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from qae_studio.files.meshes import looks, markup, scene
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import (
    CutShort,
    Refusal,
    check_counts,
    check_indices,
)
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import BLOCK, Edit, Turn, Writer, edited, verbatim
from qae_studio.files.meshes.polygons import stroke_points
from qae_studio.files.meshes.references import is_drawable
from qae_studio.files.meshes.text import Words, blank
from qae_studio.files.meshes.threemf_package import Package, part_key
from qae_studio.files.meshes.threemf_slicers import Volumes, is_cura_helper
from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.units import UNITS

_UNITS = {
    "micron": 1e-6,
    "millimeter": UNITS["mm"],
    "centimeter": UNITS["cm"],
    "meter": UNITS["m"],
    "inch": UNITS["in"],
    "foot": UNITS["ft"],
}
_LIST = re.compile(rb"<((?:\w+:)?(?:vertices|triangles))\s*>")
_BUILD = re.compile(rb"<((?:\w+:)?)build[\s>]")
_OBJECT = re.compile(rb"<(?:\w+:)?object(?=\s)")
_SLICE_LINKS = (b"slicestackid", b"slicepath", b"meshresolution")
_ATTRIBUTE = re.compile(rb"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_PUNCTUATION = bytes.maketrans(b"\"'=/>", b"     ")


def _without_comments(data: bytes) -> bytes:
    return blank(markup.COMMENT, data) if b"<!--" in data else data


def _matrix(text: str) -> np.ndarray:
    matrix = np.eye(4)
    if text.strip():
        matrix[:3] = np.array(text.replace(",", ".").split(), float).reshape(4, 3).T
    return matrix


class _Model:
    """One model part. Its long lists are kept from the XML parser and read as columns."""

    def __init__(self, data: bytes) -> None:
        self.data = _without_comments(markup.as_utf8(data)[0])
        self.lists: list[tuple[int, int]] = []
        edits, position = [], 0
        while opening := _LIST.search(self.data, position):
            position = self.data.find(b"</" + opening[1], opening.end())
            if position < 0:
                raise CutShort
            edits.append((opening.end(), position, b"%d" % len(self.lists)))
            self.lists.append((opening.end(), position))
        self.root = markup.parse(b"".join(edited(self.data, edits)))
        self.resources = {each.get("id"): each for each in self.root.all("resources", "*")}
        self.objects = {each.get("id"): each for each in self.root.all("resources", "object")}

    def columns(self, element: Element | None, names: tuple[bytes, ...]) -> np.ndarray:
        """(N, len(names)) attributes of a list's entries; NaN where an entry lacks one."""
        start, end = self.lists[int(element.text)] if element and element.text else (0, 0)
        tables = [np.empty((0, len(names)))]
        while start < end:
            stop = self.data.find(b"<", start + BLOCK, end)
            stop = end if stop < 0 else stop
            words = Words(self.data[start:stop].translate(_PUNCTUATION))
            is_tag = (words.bytes[words.starts] == ord("<")) & (words.ends - words.starts > 1)
            entries = np.cumsum(is_tag) - 1
            table = np.full((np.count_nonzero(is_tag), len(names)), np.nan)
            for column, name in enumerate(names):
                found = words.find(name)
                read = words.numbers if name in (b"x", b"y", b"z") else words.integers
                table[entries[found], column] = read(found + 1)
            tables.append(table)
            start = stop
        return np.concatenate(tables)


class _Object(NamedTuple):
    part: str
    id: str | None  # None for the build


class _Reader:
    def __init__(self, package: Package, appearance: bool) -> None:
        self.package, self.appearance = package, appearance
        self._main, self._volumes = part_key(package.main_part()), Volumes(package)
        self._models: dict[str, _Model] = {}
        self._images: dict[str, bytes | None] = {}

    def shape(self) -> Shape:
        worlds = scene.world_matrices(_Object(self._main, None), self._links)
        meshes = (
            (self._mesh(key), matrices)
            for key, matrices in worlds.items()
            if key.id is not None and self._element(key).first("mesh")
        )
        unit = self._model(self._main).root.get("unit", "millimeter").strip().lower()
        placed = (each for each in meshes if len(each[0].vertices))
        return scene.assemble(placed, "+Z", _UNITS.get(unit))

    def _model(self, part: str) -> _Model:
        if part not in self._models:
            self._models[part] = _Model(self.package.read(part))
        return self._models[part]

    def _element(self, key: _Object) -> Element:
        model = self._model(key.part)
        if key.id is None:
            return model.root
        if key.id not in model.objects:
            raise Refusal(f"it refers to object {key.id}, which does not exist")
        return model.objects[key.id]

    def _links(self, key: _Object) -> Iterator[tuple[_Object, np.ndarray]]:
        for use in self._uses(key):
            parts = [
                value for name, value in use.attributes.items() if name.split(":")[-1] == "path"
            ]
            part = part_key(parts[0]) if parts and parts[0] else key.part
            used = _Object(part, use.get("objectid"))
            if not is_cura_helper(self._element(used)):
                yield used, _matrix(use.get("transform"))

    def _uses(self, key: _Object) -> list[Element]:
        """What an object is made of, without what is only cut from it."""
        element = self._element(key)
        if key.id is None:
            return element.all("build", "item")
        if base := element.first("booleanshape"):
            return [
                base,
                *(base.all("boolean") if base.get("operation", "union") == "union" else []),
            ]
        components = element.all("components", "component")
        is_main = key.part == self._main
        return self._volumes.printed_components(key.id, components) if is_main else components

    def _mesh(self, key: _Object) -> Shape:
        model, element = self._model(key.part), self._element(key)
        vertices = model.columns(element.first("mesh", "vertices"), (b"x", b"y", b"z"))
        names = (b"v1", b"v2", b"v3", b"pid", b"p1", b"p2", b"p3")[: 7 if self.appearance else 3]
        table = model.columns(element.first("mesh", "triangles"), names)
        check_counts(vertices=len(vertices), triangles=len(table))
        check_indices(table[:, :3], len(vertices))
        if key.id and key.part == self._main and len(table):
            table = table[self._volumes.printed_triangles(key.id, len(table))]
            if not len(table):
                return Shape(vertices[:0])
        faces = table[:, :3].astype(np.int32)
        beams = element.all("mesh", "beamlattice", "beams", "beam")
        ends = np.array([beam.get(end, "-1") for beam in beams for end in ("v1", "v2")], float)
        shape = Shape(vertices, faces, strokes=stroke_points(vertices, ends))
        if not self.appearance:
            return shape
        group, picks = table[:, 3], table[:, 4:]
        group[np.isnan(group)] = int(element.get("pid") or -1)
        picks[np.isnan(picks[:, 0]), 0] = int(element.get("pindex") or 0)
        picks = np.where(np.isnan(picks), picks[:, :1], picks).astype(int)
        parts = [
            part
            for identity, some in looks.groups(group.astype(int))
            for part in self._parts(model, str(identity), vertices, faces[some], picks[some])
        ]
        return replace(shape, parts=tuple(parts)) if (group >= 0).any() else shape

    def _parts(
        self,
        model: _Model,
        group_id: str,
        vertices: np.ndarray,
        faces: np.ndarray,
        picks: np.ndarray,
    ) -> tuple[Part, ...]:
        group = model.resources.get(group_id)
        plain = looks.Look()
        if group and (bases := group.all("base")):
            colours = [
                looks.Look(looks.as_colour(_rgb(b.get("displaycolor")) / 255)) for b in bases
            ]
            if parts := looks.split_parts(vertices, faces, picks[:, 0], colours):
                return parts
        elif group and (entries := group.all("color")):
            table = looks.Attribute(np.array([_rgb(each.get("color")) for each in entries]), picks)
            return (looks.make_part(vertices, faces, plain, colours=table),)
        elif group and (entries := group.all("tex2coord")):
            uv = np.array([[each.get("u"), each.get("v")] for each in entries], np.float32)
            look = looks.Look(texture=self._image(model.resources[group.get("texid")].get("path")))
            return (looks.make_part(vertices, faces, look, looks.Attribute(uv, picks)),)
        return (looks.make_part(vertices, faces, plain),)

    def _image(self, name: str) -> bytes | None:
        if name not in self._images:
            data = self.package.read(name)
            self._images[name] = data if is_drawable(data) else None
        return self._images[name]


def _rgb(text: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text.strip()[1:7]), np.uint8)


def read(path: Path, appearance: bool) -> Shape:
    package = Package(path)
    with package.archive:
        return _Reader(package, appearance).shape()


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    if turn.up not in (None, "+Z"):
        companions.note(f"3MF is always +Z up, so slicers will not show {turn.up} as up")
    if not turn.moves:
        return verbatim(path)
    package = Package(path)
    with package.archive:
        keeps_level = np.array_equal(turn.matrix[2, :3], [0, 0, 1])
        sliced = set() if keeps_level else set(_sliced_parts(package))
        if sliced:
            companions.note("its slices no longer fit and were unlinked; slice it again")
        if any(name.lower().endswith(".gcode") for name in package.archive.namelist()):
            companions.note("the G-code in it is still for the old pose; slice it again")

    def write(out: BinaryIO) -> None:
        package = Package(path)
        with package.archive, zipfile.ZipFile(out, "w") as archive:
            archive.comment = package.archive.comment
            main = package.member(package.main_part())
            for member in package.archive.infolist():
                entry = copy.copy(member)
                entry.extra = b""  # it may describe the old sizes
                with archive.open(entry, "w") as target:
                    if member is main or member.filename in sliced:
                        data, codec = markup.as_utf8(package.read(member.filename))
                        edits = list(_turned_items(data, turn.matrix)) if member is main else []
                        edits += _slice_links(data) if member.filename in sliced else []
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
    data = _without_comments(data)
    for opening in _OBJECT.finditer(data):
        for attribute in _attributes(data, opening):
            if attribute[1].rpartition(b":")[2] in _SLICE_LINKS:
                yield *attribute.span(), b""


def _attributes(data: bytes, opening: re.Match[bytes]) -> Iterator[re.Match[bytes]]:
    tag = markup.START_TAG.match(data, opening.start())
    return _ATTRIBUTE.finditer(data, opening.end(), tag.end() if tag else opening.end())


def _turned_items(data: bytes, matrix: np.ndarray) -> Iterator[Edit]:
    data = _without_comments(data)
    build = _BUILD.search(data, data.rfind(b"triangles>") + 1) or _BUILD.search(data)
    if build is None:
        raise Refusal("it has no build")
    closing = data.find(b"</" + build[1] + b"build", build.end())
    for item in re.compile(b"<" + build[1] + rb"item(?=\s)").finditer(data, build.end(), closing):
        old = next((each for each in _attributes(data, item) if each[1] == b"transform"), None)
        before = _matrix(old[old.lastindex or 0].decode() if old else "")
        text = f'transform="{markup.printed((matrix @ before)[:3].T)}"'.encode()
        yield (*old.span(), text) if old else (item.end(), item.end(), b" " + text)
