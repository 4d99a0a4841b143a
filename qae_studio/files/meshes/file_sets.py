"""References that stand for several files: tiles, frames, and the parts of a point cache."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qae_studio.files.meshes.references import locate, matching_folders

# What Blender, Maya, Mari, Houdini and the renderers write in place of a tile's or frame's number.
_TOKENS = {
    r"<udim>|%\(udim\)d|\$\{?udim\}?|_mapid_": r"1\d{3}",
    r"<uvtile>": r"u\d+_v\d+",
    r"<tile>": r"_u\d+_v\d+",
    r"<[uv]>|<f>|<frame>|#{2,}|%0\dd|\$f\d": r"\d+",
}
_TOKEN = re.compile(f"(?i)({'|'.join(_TOKENS)})")
_FIRST_TILE = re.compile(r"(?<=\.)(1001)(?=\.\w+$)")  # not IMG_1001.jpg, which is a photograph
_LAST_NUMBER = re.compile(r"(?<!\d)(\d+)(?=\.\w+$)")
_MOST_TOKENS = 4
_CACHE_PARTS = r"\.xml|(Frame-?\d+(Tick\d+)?)?\.mcx?"


class FileSet(NamedTuple):
    """Files of one folder whose names start alike, and must go on doing so."""

    head: str  # that start, as the reference spells it
    members: dict[str, Path]  # by the rest of their names


def split_name(reference: str) -> tuple[str, str]:
    """The folder, with its last slash, and the name."""
    start = max(reference.rfind("/"), reference.rfind("\\")) + 1
    return reference[:start], reference[start:]


def numbered_files(reference: str, *folders: Path, is_sequence: bool = False) -> FileSet | None:
    """The tiles or frames, where the reference has a token for their number or names the first."""
    name = split_name(reference)[1]
    if named := locate(reference, *folders):
        head, *rest = (_LAST_NUMBER if is_sequence else _FIRST_TILE).split(name)
        number = r"\d+" if is_sequence else r"1\d{3}"
        return _found(head, [(number, rest[1])], named.parent) if rest else None
    head, *rest = _TOKEN.split(name)
    if not 0 < len(rest) <= 2 * _MOST_TOKENS:
        return None
    numbers = (
        next(digits for token, digits in _TOKENS.items() if re.fullmatch(token, each, re.I))
        for each in rest[::2]
    )
    pieces = list(zip(numbers, rest[1::2], strict=True))
    found = (_found(head, pieces, folder) for folder in matching_folders(reference, *folders))
    return next(filter(None, found), None)


def cache_files(reference: str, description: Path) -> FileSet:
    """Maya's cache: its description, and the data that is named after that."""
    head = split_name(reference)[1][: -len(description.suffix)]
    parts = re.compile(f"{re.escape(description.stem)}({_CACHE_PARTS})", re.I)
    found = filter(None, map(parts.fullmatch, _file_names(description.parent)))
    return FileSet(head, {each[1]: description.with_name(each[0]) for each in found})


def _found(head: str, pieces: list[tuple[str, str]], folder: Path) -> FileSet | None:
    """`pieces` follow the head: each is the pattern of a number, and the text after it."""
    pattern = "".join(f"({number}){re.escape(text)}" for number, text in pieces)
    start = re.sub(r"(?i)[._-]+u?$", "", head)  # so that a number can be added before the tile's
    members = {}
    for name in _file_names(folder):
        if match := re.fullmatch(re.escape(head) + pattern, name, re.I):
            rest = (n + text for n, (_, text) in zip(match.groups(), pieces, strict=True))
            members[head[len(start) :] + "".join(rest)] = folder / name
    return FileSet(start, members) if members else None


def _file_names(folder: Path) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if entry.is_file())
    return []
