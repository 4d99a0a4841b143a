"""OFF, with its prefixes for normals (N), colours (C) and texture coordinates (ST)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from qae_studio.files.meshes import detail, looks
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import CutShort, Refusal, check_counts
from qae_studio.files.meshes.patching import Turn, Writer, open_source, ranges, splice, verbatim
from qae_studio.files.meshes.polygons import owners, stroke_points, thin_corners, triangulate
from qae_studio.files.meshes.text import Words, blocks, following, without_comments
from qae_studio.geometry.shape import Part, Shape

_KEYWORD = re.compile(rb"\s*(?:((?i:ST|C|N|4)*)OFF|(?=\d))", re.IGNORECASE)
_COUNTS = re.compile(rb"\s*(\d+)\s+(\d+)[^\r\n]*(?:\s+\d+[ \t]*(?=[\r\n]))?")


class _Block(NamedTuple):
    text: bytes
    words: Words
    vertex_lines: slice
    face_lines: slice
    has_normals: bool


def _parse(stream: BinaryIO) -> Iterator[_Block]:
    vertices = faces = -1  # how many are still to come
    has_normals = False
    for text in blocks(stream):
        clean = without_comments(text)
        if vertices < 0:
            vertices, faces, has_normals, end = _header(clean)
            clean = b" " * end + clean[end:]
        words = Words(clean)
        split = min(vertices, len(words.heads))
        end = min(split + faces, len(words.heads))
        vertices, faces = vertices - split, faces - (end - split)
        if (words.widths[:split] < (6 if has_normals else 3)).any():
            raise _short_line(words, "a vertex has too few coordinates")
        yield _Block(text, words, slice(split), slice(split, end), has_normals)
    if vertices or faces:
        raise CutShort


def _short_line(words: Words, cause: str) -> Refusal:
    return CutShort() if words.ends[-1] == len(words.bytes) - 1 else Refusal(cause)


def _header(text: bytes) -> tuple[int, int, bool, int]:
    keyword = _KEYWORD.match(text)
    if keyword is None:
        raise Refusal("not an OFF file: it does not begin with OFF")
    prefix, start = keyword[1] or b"", keyword.end()
    dimension = re.match(rb"\s*(\d+)", text[start : start + 64])
    if prefix.endswith(b"n") and b"OFF" in keyword[0] and dimension:
        if int(dimension[1]) != 3:
            raise Refusal("its vertices are not three-dimensional")
        prefix, start = prefix[:-1], start + dimension.end()
    if b"4" in prefix:
        raise Refusal("its vertices are not three-dimensional")
    if text[start : start + 64].split()[:1] == [b"BINARY"]:
        raise Refusal("binary OFF is not read; save it as text")
    counts = _COUNTS.match(text, start)
    if counts is None:
        raise Refusal("the numbers of vertices and faces are missing from its header")
    vertices, faces = int(counts[1]), int(counts[2])
    check_counts(vertices=vertices, triangles=faces)
    kinds = {b"N": "normals", b"ST": "texture coordinates"}
    detail.leave_out(name for letters, name in kinds.items() if letters in prefix.upper())
    return vertices, faces, b"N" in prefix.upper(), counts.end()


def read(path: Path, appearance: bool) -> Shape:
    points, sizes, indices, vertex_colours, face_colours = [], [], [], [], []
    with open_source(path) as stream:
        for _, words, vertex_lines, face_lines, has_normals in _parse(stream):
            vertex_heads, face_heads = words.heads[vertex_lines], words.heads[face_lines]
            points.append(words.numbers(following(vertex_heads)))
            size = words.integers(face_heads)
            spare = words.widths[face_lines] - 1 - size
            if (spare < 0).any() or (size < 0).any():
                raise _short_line(words, "a face lists fewer vertices than it declares")
            sizes.append(size)
            indices.append(words.integers(ranges(face_heads + 1, size)))
            if appearance:
                skip = 6 if has_normals else 3
                coloured = vertex_heads[words.widths[vertex_lines] >= skip + 3]
                vertex_colours.append(words.numbers(following(coloured + skip)))
                face_colours.append(words.numbers(following((face_heads + 1 + size)[spare >= 3])))
    vertices, size, index = np.concatenate(points), np.concatenate(sizes), np.concatenate(indices)
    del points, indices
    corners = triangulate(vertices, index, size)
    faces = index.astype(np.int32)[corners]
    parts: tuple[Part, ...] = ()
    if appearance:
        by_vertex, by_face = np.concatenate(vertex_colours), np.concatenate(face_colours)
        if len(faces) and len(by_face) == len(size):
            colours = looks.per_face(looks.colour_bytes(by_face), owners(size, corners))
            parts = (looks.make_part(vertices, faces, looks.Look(), colours=colours),)
        elif len(by_vertex) == len(vertices):
            parts = (Part(vertices, faces, vertex_colours=looks.colour_bytes(by_vertex)),)
    strokes = stroke_points(vertices, thin_corners(index, size))
    return Shape(vertices, faces, parts=parts, strokes=strokes)


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    def write(out: BinaryIO) -> None:
        with open_source(path) as stream:
            written = 0
            for text, words, vertex_lines, face_lines, has_normals in _parse(stream):
                heads = words.heads[vertex_lines]
                edits = [words.turned(following(heads), turn.placement)]
                if has_normals:
                    edits.append(words.turned(following(heads + 3), turn.directions))
                out.write(splice(text, edits))
                written += len(text)
                if face_lines.stop > face_lines.start:
                    verbatim(path, start=written)(out)
                    break

    return write if turn.moves else verbatim(path)
