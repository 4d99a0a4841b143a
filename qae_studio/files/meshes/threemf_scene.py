"""The shape that a 3MF package's build draws."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qae_studio.files.meshes import detail, left_out, looks, markup, scene
from qae_studio.files.meshes.limits import (
    CutShort,
    Refusal,
    check_counts,
    check_indices,
)
from qae_studio.files.meshes.markup import Element
from qae_studio.files.meshes.patching import BLOCK, edited
from qae_studio.files.meshes.polygons import stroke_points
from qae_studio.files.meshes.references import is_drawable
from qae_studio.files.meshes.text import Words, blank
from qae_studio.files.meshes.threemf_package import Package, part_key
from qae_studio.files.meshes.threemf_slicers import Volumes, is_cura_helper, is_project
from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.units import SPELLED_UNITS

_LIST = re.compile(rb"<((?:\w+:)?(?:vertices|triangles))\s*>")
_PUNCTUATION = bytes.maketrans(b"\"'=/>", b"     ")


def without_comments(data: bytes) -> bytes:
    return blank(markup.COMMENT, data) if b"<!--" in data else data


def parse_matrix(text: str) -> np.ndarray:
    matrix = np.eye(4)
    if text.strip():
        matrix[:3] = np.array(text.replace(",", ".").split(), float).reshape(4, 3).T
    return matrix


class Model:
    """One model part. Its long lists are kept from the XML parser and read as columns."""

    def __init__(self, data: bytes) -> None:
        self.source = markup.as_utf8(data)[0]
        self.data = without_comments(self.source)
        self.lists: list[tuple[int, int]] = []
        edits, position = [], 0
        while opening := _LIST.search(self.data, position):
            position = self.data.find(b"</" + opening[1], opening.end())
            if position < 0:
                raise CutShort
            edits.append((opening.end(), position, b"%d" % len(self.lists)))
            self.lists.append((opening.end(), position))
        self._shifts = [(0, 0)]  # from each place in the tree on, how much was left out
        for start, end, number in edits:
            shift = self._shifts[-1][1] + end - start - len(number)
            self._shifts.append((end - shift, shift))
        self.root = markup.parse(b"".join(edited(self.data, edits)))
        self.resources = {each.get("id"): each for each in self.root.all("resources", "*")}
        self.objects = {each.get("id"): each for each in self.root.all("resources", "object")}

    @property
    def unit(self) -> float | None:
        name = self.root.get("unit", "millimeter").strip().lower()
        return next((unit for unit, each in SPELLED_UNITS.items() if each == name), None)

    def start_of(self, element: Element) -> int:
        """In `data`: the tree was parsed with a number in place of each long list."""
        number = bisect_right(self._shifts, element.start, key=lambda shift: shift[0]) - 1
        return element.start + self._shifts[number][1]

    def blocks(self, element: Element | None) -> Iterator[tuple[int, int, Words]]:
        """A list's entries, some at a time: where they start and end, and their words."""
        start, end = self.lists[int(element.text)] if element and element.text else (0, 0)
        while start < end:
            stop = self.data.find(b"<", start + BLOCK, end)
            stop = end if stop < 0 else stop
            yield start, stop, Words(self.data[start:stop].translate(_PUNCTUATION))
            start = stop

    def columns(self, element: Element | None, names: tuple[bytes, ...]) -> np.ndarray:
        """(N, len(names)) attributes of a list's entries; NaN where an entry lacks one."""
        tables = [np.empty((0, len(names)))]
        for _, _, words in self.blocks(element):
            is_tag = (words.bytes[words.starts] == ord("<")) & (words.ends - words.starts > 1)
            entries = np.cumsum(is_tag) - 1
            table = np.full((np.count_nonzero(is_tag), len(names)), np.nan)
            for column, name in enumerate(names):
                found = words.find(name)
                read = words.numbers if name in (b"x", b"y", b"z") else words.integers
                table[entries[found], column] = read(found + 1)
            tables.append(table)
        return np.concatenate(tables)


class Object(NamedTuple):
    part: str
    id: str | None  # None for the build

    def used_by(self, use: Element) -> "Object":
        """The object that one of this one's items or components names."""
        parts = [value for name, value in use.attributes.items() if name.split(":")[-1] == "path"]
        return Object(part_key(parts[0]) if parts and parts[0] else self.part, use.get("objectid"))


class SceneReader:
    def __init__(self, package: Package, appearance: bool) -> None:
        self.package, self.appearance = package, appearance
        self.main, self._volumes = part_key(package.main_part()), Volumes(package)
        self._models: dict[str, Model] = {}
        self._images: dict[str, bytes | None] = {}

    def shape(self) -> Shape:
        worlds = scene.world_matrices(Object(self.main, None), self._links)
        if is_project(self.package):
            detail.leave_out(["the slicer's settings"])
        for model in self._models.values():
            detail.leave_out(left_out.of_threemf(model.root))
        meshes = (
            placed
            for key, matrices in worlds.items()
            if key.id is not None and self.element(key).first("mesh")
            for placed in scene.named(self._mesh(key), [self.element(key).get("name")], [matrices])
        )
        placed = (each for each in meshes if len(each[0].vertices))
        return scene.assemble(placed, "+Z", self.model(self.main).unit)

    def model(self, part: str) -> Model:
        if part not in self._models:
            self._models[part] = Model(self.package.read(part))
        return self._models[part]

    def element(self, key: Object) -> Element:
        model = self.model(key.part)
        if key.id is None:
            return model.root
        if key.id not in model.objects:
            raise Refusal(f"it refers to object {key.id}, which does not exist")
        return model.objects[key.id]

    def _links(self, key: Object) -> Iterator[tuple[Object, np.ndarray]]:
        for use in self._uses(key):
            used = key.used_by(use)
            if not is_cura_helper(self.element(used)):
                yield used, parse_matrix(use.get("transform"))

    def _uses(self, key: Object) -> list[Element]:
        """What an object is made of, without what is only cut from it."""
        element = self.element(key)
        if key.id is None:
            return element.all("build", "item")
        if base := element.first("booleanshape"):
            return [
                base,
                *(base.all("boolean") if base.get("operation", "union") == "union" else []),
            ]
        components = element.all("components", "component")
        is_main = key.part == self.main
        return self._volumes.printed_components(key.id, components) if is_main else components

    def _mesh(self, key: Object) -> Shape:
        model, element = self.model(key.part), self.element(key)
        vertices = model.columns(element.first("mesh", "vertices"), (b"x", b"y", b"z"))
        names = (b"v1", b"v2", b"v3", b"pid", b"p1", b"p2", b"p3")[: 7 if self.appearance else 3]
        table = model.columns(element.first("mesh", "triangles"), names)
        check_counts(vertices=len(vertices), triangles=len(table))
        check_indices(table[:, :3], len(vertices))
        if key.id and key.part == self.main and len(table):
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
        model: Model,
        group_id: str,
        vertices: np.ndarray,
        faces: np.ndarray,
        picks: np.ndarray,
    ) -> tuple[Part, ...]:
        group = model.resources.get(group_id)
        plain = looks.Look()
        if group and (bases := group.all("base")):
            if parts := looks.split_parts(vertices, faces, picks[:, 0], list(map(_look, bases))):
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


def _look(base: Element) -> looks.Look:
    text = base.get("displaycolor").strip()
    finish = looks.finish(base.get("name"), int(text[7:9] or "ff", 16) / 255)
    return looks.Look(looks.as_colour(_rgb(text) / 255), None, finish)


def _rgb(text: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text.strip()[1:7]), np.uint8)
