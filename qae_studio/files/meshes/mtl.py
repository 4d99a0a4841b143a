"""The material libraries of OBJ files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from qae_studio.files.meshes import detail, left_out
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.decimals import parse_numbers
from qae_studio.files.meshes.looks import Look, as_colour, finish
from qae_studio.files.meshes.patching import edited
from qae_studio.files.meshes.references import Textures, file_name, locate, name_bytes

_MAX_BYTES = 1 << 28
_STATEMENT = re.compile(rb"(?:\xef\xbb\xbf)?(\S+)[ \t]*([^\r\n]*)")
_MAP = re.compile(rb"map_\w+|bump|disp|decal|refl|norm")
_SPECTRUM = re.compile(rb"(?im)(?:^|\r)[ \t]*(?:k[adse]|tf)[ \t]+spectral[ \t]+([^\r\n]+?\.rfl)\b")
_NUMBER = rb"[ \t]+[-+]?[\d.]+(?:[eE][-+]?\d+)?(?=[ \t])"
_OPTIONS = re.compile(
    rb"(?i)(?:(?:-[ost](?:%s){1,3}|-mm(?:%s){1,2}" % (_NUMBER, _NUMBER)
    + rb"|-(?:blend[uv]|bm|boost|cc|clamp|imfchan|texres|type|colorspace)[ \t]+\S+)[ \t]+)*"
)
_AFTER_NAME = re.compile(rb"[ \t]+(?:#|-(?:bm|[ost]|mm|clamp|imfchan)[ \t])")


def is_library(path: Path) -> bool:
    """It defines a material, or it is named as a library and defines nothing at all."""
    if path.stat().st_size > _MAX_BYTES:
        return False
    keywords = {line[1].lower() for line in _STATEMENT.finditer(path.read_bytes())}
    is_blank = all(keyword.startswith(b"#") for keyword in keywords)
    return b"newmtl" in keywords or (is_blank and path.resolve().suffix.lower() == ".mtl")


def _maps(data: bytes, *folders: Path) -> Iterator[tuple[int, int, str]]:
    """Where each statement's image is named, and the name."""
    for line in _STATEMENT.finditer(data):
        keyword = line[1].lower()
        if _MAP.fullmatch(keyword) and keyword != b"map_aat" and line[2].strip():
            yield _image_name(line, *folders)


def _image_name(line: re.Match[bytes], *folders: Path) -> tuple[int, int, str]:
    options = _OPTIONS.match(line[2])
    skipped = options.end() if options else 0
    start, name = line.start(2) + skipped, line[2][skipped:].rstrip()
    if (extra := _AFTER_NAME.search(name)) and not locate(file_name(name), *folders):
        name = name[: extra.start()]
    if len(name) > 1 and name[0] == name[-1] == ord('"'):
        start, name = start + 1, name[1:-1]
    return start, start + len(name), file_name(name)


def read_looks(path: Path, model_folder: Path, textures: Textures) -> dict[bytes, Look]:
    stated: dict[bytes, dict[bytes, re.Match[bytes]]] = defaultdict(dict)
    name = b""
    for line in _STATEMENT.finditer(path.read_bytes()):
        keyword = line[1].lower()
        name = line[2].strip() if keyword == b"newmtl" else name
        stated[name][keyword] = line
        detail.leave_out(left_out.of_mtl_statement(keyword, line[2]))
    return {
        name: _look(name, lines, textures, path.parent, model_folder)
        for name, lines in stated.items()
    }


def _look(
    name: bytes, lines: dict[bytes, re.Match[bytes]], textures: Textures, *folders: Path
) -> Look:
    def numbers(keyword: bytes) -> np.ndarray:
        return parse_numbers(lines[keyword][2].split(b"#")[0] if keyword in lines else b"")

    image, mask = (
        _image_name(lines[key], *folders)[2] if key in lines else ""
        for key in (b"map_kd", b"map_d")
    )
    if mask and mask != image:
        detail.leave_out([left_out.OTHER_MAPS])
    colour, opacities = numbers(b"kd"), [*numbers(b"d")[-1:], *(1 - numbers(b"tr")), 1]
    return Look(
        as_colour(colour.repeat(3) if len(colour) == 1 else colour),
        textures.load(image, *folders) if image else None,
        finish(name.decode(errors="replace"), opacities[0], bool(mask) and mask == image),
    )


def bring(reference: str, companions: Companions) -> str:
    """Plans the copy of a library and of its images; returns the reference to the copy."""
    path = companions.find(reference, is_library, "a material library")
    if path is None:
        return reference
    data = path.read_bytes()

    def rewrite(base: PurePosixPath) -> bytes:
        edits = [
            (start, end, name_bytes(companions.bring_image(image, path.parent, base)))
            for start, end, image in _maps(data, path.parent, companions.folder)
        ]
        for line in _SPECTRUM.finditer(data):
            spectrum = companions.bring_side_file(file_name(line[1]), path.parent, base)
            edits.append((*line.span(1), name_bytes(spectrum)))
        return b"".join(edited(data, edits))

    return companions.bring_library(reference, path, rewrite)
