"""STL, binary and ASCII."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import CutShort, Refusal, check_counts
from qae_studio.files.meshes.patching import (
    Turn,
    Writer,
    open_source,
    splice,
    transform,
    verbatim,
)
from qae_studio.files.meshes.polygons import triangulate
from qae_studio.files.meshes.text import Words, blank, blocks, following
from qae_studio.geometry.shape import Part, Shape

UP = "+Z"  # no file says so, but slicers, CAD programs and Blender all take it so
_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_BATCH = 1 << 14
_NAME = re.compile(rb"solid(?![^\r\n]*endfacet)[^\r\n]*")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")


def _binary_count(path: Path) -> int | None:
    """The number of facets, or None for text. Binary headers may begin with "solid" too."""
    with open_source(path) as stream:
        head = stream.read(512)
    declared = int.from_bytes(head[80:_HEADER], "little")
    room, over = divmod(path.stat().st_size - _HEADER, _FACET.itemsize)
    if (declared, 0) != (room, over) and not _CONTROL.search(head.rstrip(b"\0")):
        if re.search(rb"(?i)solid|facet", head):
            return None
        raise Refusal("not an STL file: it is text with no solid in it")
    if declared > room:
        raise CutShort
    # Some writers leave the count at zero, or too low; others pad the file.
    count = room if declared < room and over == 0 and _ends_in_a_facet(path) else declared
    check_counts(triangles=count)
    return count


def _ends_in_a_facet(path: Path) -> bool:
    (last,) = np.fromfile(path, _FACET, offset=path.stat().st_size - _FACET.itemsize)
    length = np.linalg.norm(last["normal"].astype(float))
    return bool((length == 0 or abs(length - 1) < 0.01) and last["corners"].any())


def _facets(stream: BinaryIO, count: int) -> Iterator[tuple[slice, np.ndarray]]:
    for first in range(0, count, _BATCH):
        facets = np.empty(min(_BATCH, count - first), _FACET)
        if stream.readinto(facets.view(np.uint8)) < facets.nbytes:  # type: ignore[attr-defined]
            raise CutShort
        yield slice(first, first + len(facets)), facets


def _words(text: bytes) -> Words:
    """Without the solids' names, which may be any word at all."""
    has_name = b"s" in text or b"S" in text  # no other keyword has an s
    return Words(blank(_NAME, text.lower()) if has_name else text)


def _vectors(words: Words, keywords: np.ndarray) -> np.ndarray:
    if len(keywords) and keywords[-1] + 3 >= len(words):
        raise CutShort
    return following(keywords + 1)


def read(path: Path, appearance: bool) -> Shape:
    count = _binary_count(path)
    with open_source(path) as stream:
        return _read_text(stream) if count is None else _read_binary(stream, count, appearance)


def _read_binary(stream: BinaryIO, count: int, appearance: bool) -> Shape:
    header = stream.read(_HEADER)
    corners, attributes = np.empty((count, 3, 3)), np.empty(count, np.uint16)
    for rows, facets in _facets(stream, count):
        corners[rows], attributes[rows] = facets["corners"], facets["attribute"]
    vertices, faces = corners.reshape(-1, 3), np.arange(3 * count, dtype=np.int32).reshape(-1, 3)
    colours = _facet_colours(header, attributes) if appearance else None
    if colours is None:
        return Shape(vertices, faces, UP)
    part = Part(vertices, faces, vertex_colours=np.repeat(colours, 3, axis=0))
    return Shape(vertices, faces, UP, parts=(part,))


def _facet_colours(header: bytes, attributes: np.ndarray) -> np.ndarray | None:
    """Five bits a channel, by Magics' convention if the header says so, else by VisCAM's."""
    flagged = attributes >> 15 > 0
    channels = ((attributes[:, None] >> np.array([0, 5, 10], np.uint16) & 31) * 255 // 31).astype(
        np.uint8
    )
    if default := re.search(rb"(?s)COLOR=(...)", header):
        channels[flagged | (not attributes.any())] = list(default[1])
        return channels
    return np.ascontiguousarray(channels[:, ::-1]) if flagged.all() else None


def _read_text(stream: BinaryIO) -> Shape:
    points, loop_ends, seen, unfinished = [], [], 0, False
    for text in blocks(stream):
        words = _words(text)
        keywords = words.find(b"vertex")
        points.append(words.numbers(_vectors(words, keywords)))
        loop_ends.append(seen + np.searchsorted(keywords, words.find(b"endloop")))
        seen += len(keywords)
        check_counts(vertices=seen)
        opened, closed = (words.find(word).max(initial=-1) for word in (b"facet", b"endfacet"))
        unfinished = opened > closed or (unfinished and closed < 0)
    sizes = np.diff(np.concatenate(loop_ends), prepend=0)
    if unfinished:
        raise CutShort
    if sizes.sum() != seen or ((sizes > 0) & (sizes < 3)).any():
        raise Refusal("a facet does not have three vertices between its loop and its endloop")
    vertices = np.concatenate(points)
    del points
    return Shape(vertices, triangulate(vertices, np.arange(seen, dtype=np.int32), sizes), UP)


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    if not turn.moves:
        return verbatim(path)
    count = _binary_count(path)

    def write_text(out: BinaryIO) -> None:
        with open_source(path) as stream:
            for text in blocks(stream):
                words = _words(text)
                edits = [
                    words.turned(_vectors(words, words.find(b"vertex")), turn.placement),
                    words.turned(_vectors(words, words.find(b"normal")), turn.directions),
                ]
                out.write(splice(text, edits))

    def write_binary(out: BinaryIO) -> None:
        with open_source(path) as stream:
            out.write(stream.read(_HEADER))
            for _, facets in _facets(stream, count or 0):
                corners = transform(facets["corners"].reshape(-1, 3), turn.placement)
                facets["corners"] = corners.reshape(-1, 3, 3)
                facets["normal"] = transform(facets["normal"], turn.directions)
                out.write(facets.tobytes())
            verbatim(path, start=stream.tell())(out)

    return write_text if count is None else write_binary


def encode(shape: Shape) -> bytes:
    facets = np.zeros(len(shape.faces), _FACET)
    corners = shape.vertices[shape.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    facets["corners"], facets["normal"] = corners, normals / np.where(lengths > 0, lengths, 1)
    return b"QAE Studio".ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()
