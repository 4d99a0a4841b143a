"""Which shape a person means by a name: a file's, with or without its folders and its suffix."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from qae_studio.files.images import IMAGE_SUFFIXES
from qae_studio.files.meshes import SUFFIXES
from qae_studio.files.table import from_text

Parts = tuple[str, ...]

_DEEPEST = 12  # folders of a name that are compared


class Named(NamedTuple):
    path: PurePath
    relative: PurePath  # below the folder that was opened


class Meant(NamedTuple):
    shapes: list[int]  # more than one if the name is ambiguous
    fit: tuple[int, int] = (0, 0)  # of two names for one shape, the greater says more


def folded(text: str) -> str:
    """The same in either case, and with any kind of spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _parts(name: object) -> Parts:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", str(name)))
    return tuple(part.strip() for part in parts if part.strip() not in ("", ".", ".."))[-_DEEPEST:]


def _folded(parts: Parts) -> Parts:
    return tuple(map(folded, parts))


def _bare(parts: Parts) -> Parts:
    """Without a suffix, which a conversion changes, or the zeros that a spreadsheet takes off."""
    bare = []
    for part in _folded(parts):
        stem, dot, suffix = part.rpartition(".")
        part = stem if stem and dot + suffix in SUFFIXES | IMAGE_SUFFIXES else part
        bare.append(re.sub(r"^0+(?=\d+$)", "", part))
    return tuple(bare)


_SPELLINGS: tuple[Callable[[Parts], Parts], ...] = (tuple, _folded, _bare)  # strictest first


class ShapeNames:
    def __init__(self, shapes: Sequence[Named]) -> None:
        self._depths = [len(_parts(shape.relative)) for shape in shapes]
        self._tails: dict[tuple[int, Parts], list[int]] = defaultdict(list)
        self._folders: dict[Parts, list[int]] = defaultdict(list)
        for index, shape in enumerate(shapes):
            parts = _parts(shape.path)
            for level, spelling in enumerate(_SPELLINGS):
                spelt = spelling(parts)
                for start in range(len(parts)):
                    self._tails[level, spelt[start:]].append(index)
            # Data sets often name a shape by its folder, as in 1a2b3c/models/model.obj.
            folders = _bare(_parts(shape.relative)[:-1])
            runs = {folders[start:end] for end in range(len(folders) + 1) for start in range(end)}
            for run in runs:
                self._folders[run].append(index)

    def meant_by(self, cell: str) -> Meant:
        """Folders at its start may be another machine's, but not those below the opened one."""
        parts = _parts(re.sub(r"""^(["'])(.*)\1$""", r"\2", from_text(cell)))
        spellings = [spelling(parts) for spelling in _SPELLINGS]
        for length in range(len(parts), 0, -1):
            for level, spelt in enumerate(spellings):
                found = self._tails.get((level, spelt[-length:]), [])
                if length < len(parts):
                    found = [index for index in found if self._depths[index] <= length]
                if found:
                    whole = [index for index in found if self._depths[index] == length]
                    return Meant(whole or found, (length, -level))
        return Meant(self._folders.get(spellings[-1], []))
