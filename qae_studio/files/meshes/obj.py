"""Wavefront OBJ. A copy differs only in its `v` and `vn` lines."""

import io
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from qae_studio.files.meshes import detail, looks, mtl, obj_companions
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.decimals import print_rows
from qae_studio.files.meshes.limits import Refusal, check_counts, check_indices
from qae_studio.files.meshes.patching import Turn, Writer, open_source, ranges, splice
from qae_studio.files.meshes.polygons import owners, stroke_points, thin_corners, triangulate
from qae_studio.files.meshes.references import (
    Textures,
    locate_to_draw,
)
from qae_studio.files.meshes.text import (
    Words,
    blank,
    blocks,
    following,
    wide_codec,
    without_comments,
)
from qae_studio.geometry.shape import Part, Shape

# A group or a library named after a Windows folder ends in a backslash too, but no number follows.
_CONTINUATION = re.compile(rb"\\[ \t]*(?:\r\n|\n|\r)(?=[ \t]*[-+.\d\\])")
_REST_OF_LINE = re.compile(rb"[ \t]*([^\r\n]*)")


def _open(path: Path) -> tuple[BinaryIO, str | None]:
    """The file as 8-bit text, and its codec if it was stored wider."""
    stream = open_source(path)
    codec = wide_codec(stream.read(2))
    stream.seek(0)
    if codec is None:
        return stream, None
    with stream:
        return io.BytesIO(stream.read().decode(codec).encode()), codec


def _words(text: bytes) -> Words:
    clean = without_comments(text)
    return Words(blank(_CONTINUATION, clean) if b"\\" in clean else clean)


def _absolute(numbers: np.ndarray, defined: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Indices from 0, where a file counts from 1 or back from the last one `defined`."""
    indices = numbers - 1
    if (numbers < 0).any():
        indices = np.where(numbers < 0, np.repeat(defined, sizes) + numbers, indices)
    return np.clip(indices, -1, np.iinfo(np.int32).max).astype(np.int32)


class _Reader:
    def __init__(self, folder: Path, appearance: bool) -> None:
        self.folder, self.appearance = folder, appearance
        self.vertex_count = self.uv_count = self.normal_count = self.face_count = 0
        self.has_surfaces = False
        self.points: list[np.ndarray] = []
        self.sizes: list[np.ndarray] = []
        self.indices: list[np.ndarray] = []
        self.stroked: list[np.ndarray] = []
        self.colours: list[np.ndarray] = []
        self.uv: list[np.ndarray] = []
        self.uv_indices: list[np.ndarray] = []
        self.libraries: list[str] = []
        self.normals: list[np.ndarray] = []
        self.normal_indices: list[np.ndarray] = []
        # By statement: the first face of each run, and the name of its material, object or group.
        self.runs: dict[bytes, list[tuple[int, bytes]]] = defaultdict(list)

    def take(self, text: bytes) -> None:
        words = _words(text)
        heads, widths = words.heads, words.widths
        vertex_lines, face_lines = words.find(b"v", heads), words.find(b"f", heads)
        if (widths[vertex_lines] < 4).any():
            raise Refusal("a vertex has fewer than three coordinates")
        self.points.append(words.numbers(following(heads[vertex_lines] + 1)))
        self.has_surfaces |= len(words.find(b"surf", heads)) > 0

        sizes = widths[face_lines] - 1
        numbers, ends = words.integers_at(words.starts[ranges(heads[face_lines] + 1, sizes)])
        after = words.bytes[ends]
        if ((after > 32) & (after != ord("/"))).any():
            raise Refusal("a face has an index that is not a whole number")
        defined = self.vertex_count + np.searchsorted(vertex_lines, face_lines)
        self.sizes.append(sizes.astype(np.int32))
        self.indices.append(_absolute(numbers, defined, sizes))
        for lines in filter(len, (words.find(b"l", heads), words.find(b"p", heads))):
            sizes = widths[lines] - 1
            numbers, _ = words.integers_at(words.starts[ranges(heads[lines] + 1, sizes)])
            defined = self.vertex_count + np.searchsorted(vertex_lines, lines)
            self.stroked.append(_absolute(numbers, defined, sizes))
        if self.appearance:
            coloured = heads[vertex_lines[widths[vertex_lines] >= 7]]
            self.colours.append(words.numbers(following(coloured + 4)))
            self._take_uv(words, face_lines, ends)
            self._take_materials(text, words, face_lines)
        self.vertex_count += len(vertex_lines)
        self.face_count += len(face_lines)
        check_counts(vertices=self.vertex_count, triangles=self.face_count)

    def _take_uv(self, words: Words, face_lines: np.ndarray, index_ends: np.ndarray) -> None:
        lines = words.find(b"vt", words.heads)
        present = np.minimum([1, 2], words.widths[lines, None] - 1)
        self.uv.append(words.numbers(words.heads[lines, None] + present).astype(np.float32))
        numbers, ends = words.integers_at(index_ends + (words.bytes[index_ends] == ord("/")))
        defined = self.uv_count + np.searchsorted(lines, face_lines)
        self.uv_indices.append(_absolute(numbers, defined, self.sizes[-1]))
        self.uv_count += len(lines)
        if detail.is_wanted():
            self._take_normals(words, face_lines, ends)

    def _take_normals(self, words: Words, face_lines: np.ndarray, uv_ends: np.ndarray) -> None:
        lines = words.find(b"vn", words.heads)
        present = np.minimum([1, 2, 3], words.widths[lines, None] - 1)
        self.normals.append(words.numbers(words.heads[lines, None] + present))
        numbers, _ = words.integers_at(uv_ends + (words.bytes[uv_ends] == ord("/")))
        defined = self.normal_count + np.searchsorted(lines, face_lines)
        self.normal_indices.append(_absolute(numbers, defined, self.sizes[-1]))
        self.normal_count += len(lines)

    def _take_materials(self, text: bytes, words: Words, face_lines: np.ndarray) -> None:
        self.libraries += [name for *_, name in obj_companions.named(text, self.folder, b"mtllib")]
        for keyword in (b"usemtl", b"o", b"g", b"s") if detail.is_wanted() else (b"usemtl",):
            lines = words.find(keyword, words.heads)
            firsts = self.face_count + np.searchsorted(face_lines, lines)
            for first, end in zip(firsts, words.ends[words.heads[lines]], strict=True):
                rest = _REST_OF_LINE.match(text, end)
                self.runs[keyword].append((first, rest[1].strip() if rest else b""))

    def shape(self) -> Shape:
        vertices, sizes, indices = map(_drain, (self.points, self.sizes, self.indices))
        check_indices(indices, len(vertices))
        if self.has_surfaces and not len(sizes):
            raise Refusal("it holds only free-form surfaces; export it as polygons")
        if self.has_surfaces:
            detail.leave_out(["free-form surfaces"])
        corners = triangulate(vertices, indices, sizes)
        faces = indices[corners]
        parts = self._parts(vertices, faces, sizes, corners) if self.appearance else ()
        strokes = stroke_points(vertices, thin_corners(indices, sizes), *self.stroked)
        return Shape(vertices, faces, parts=parts, strokes=strokes)

    def _parts(
        self, vertices: np.ndarray, faces: np.ndarray, sizes: np.ndarray, corners: np.ndarray
    ) -> tuple[Part, ...]:
        colours = looks.colour_bytes(_drain(self.colours))
        is_coloured = len(colours) == len(vertices)
        defined = self._looks()
        if not len(faces) or not (defined or detail.is_wanted()):
            return (Part(vertices, faces, vertex_colours=colours),) if is_coloured else ()
        normals = None
        if self.normal_count:
            normals = looks.Attribute(_drain(self.normals), _drain(self.normal_indices)[corners])
        elif any(name not in (b"off", b"0") for _, name in self.runs[b"s"]):
            detail.leave_out(["smoothing groups"])
        materials, objects = dict(self.runs[b"usemtl"]), dict(self.runs[b"o"] or self.runs[b"g"])
        firsts, worn, material, name = sorted(materials | objects), [], None, b""
        for first in firsts:
            material, name = materials.get(first, material), objects.get(first, name)
            look = looks.Look() if material is None else defined.get(material, looks.Look())
            worn.append(look._replace(name=name.decode(errors="replace")))
        return looks.split_parts(
            vertices,
            faces,
            np.searchsorted(np.array(firsts, int), owners(sizes, corners), side="right") - 1,
            worn,
            looks.Attribute(_drain(self.uv), _drain(self.uv_indices)[corners]),
            looks.Attribute(colours, faces) if is_coloured else None,
            normals,
        )

    def _looks(self) -> dict[bytes, looks.Look]:
        defined: dict[bytes, looks.Look] = {}
        textures = Textures()
        for name in dict.fromkeys(self.libraries):
            with suppress(OSError):  # the shape is still worth drawing
                if (library := locate_to_draw(name, self.folder)) and mtl.is_library(library):
                    defined = mtl.read_looks(library, self.folder, textures) | defined
        return defined


def _drain(pieces: list[np.ndarray]) -> np.ndarray:
    whole = np.concatenate(pieces)
    pieces.clear()
    return whole


def read(path: Path, appearance: bool) -> Shape:
    reader = _Reader(path.parent, appearance)
    stream, _ = _open(path)
    with stream:
        for text in blocks(stream):
            reader.take(text)
    return reader.shape()


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    stream, codec = _open(path)
    with stream:
        renamed = obj_companions.bring(blocks(stream), companions)

    def write(out: BinaryIO) -> None:
        with _open(path)[0] as stream:
            for text in blocks(stream):
                if renamed:
                    text = obj_companions.with_names(text, path.parent, renamed)
                if turn.moves:
                    text = _turned(text, turn)
                out.write(text.decode().encode(codec) if codec else text)

    return write


def _turned(text: bytes, turn: Turn) -> bytes:
    if b"v" not in text and b"V" not in text:
        return text
    words, edits = _words(text), []
    for keyword, matrix in ((b"v", turn.placement), (b"vn", turn.directions)):
        heads = words.heads[words.widths >= 4]
        edits.append(words.turned(following(heads[words.find(keyword, heads)] + 1), matrix))
    return splice(text, edits)


def encode(shape: Shape) -> bytes:
    vertices, faces, colours = looks.coloured_mesh(shape)
    if colours is None:
        points = print_rows(b"v %.9g %.9g %.9g\n", vertices)
    else:
        rows = np.hstack([vertices, colours / 255])
        points = print_rows(b"v %.9g %.9g %.9g %.4f %.4f %.4f\n", rows)
    return b"# QAE Studio\n" + points + print_rows(b"f %d %d %d\n", faces + 1)
