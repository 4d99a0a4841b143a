"""Finding the file that a model refers to, however it spells the name, and knowing an image."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from qae_studio.files.meshes import detail

ROOTED = re.compile(r"/|[A-Za-z][A-Za-z0-9+.-]*:")  # a root, a drive or a URL's scheme
_FILE_SCHEME = re.compile(r"(?i)^file:(//(localhost(?=/))?)?(/(?=[a-z]:))?")
UNDECODED = re.compile("[\udc80-\udcff]")
_FOREIGN = re.compile(r"[^\0-\x7f]+")
_TEXTURE_FOLDERS = ("textures", "../textures", "images", "maps")
_DRAWABLE = re.compile(
    rb"(?s)\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|BM.{4}\0\0\0\0|RIFF.{4}WEBP|II\*\0|MM\0\*"
)
_OTHER_IMAGES = re.compile(
    rb"(?s)\xabKTX |DDS \x7c|\x76\x2f\x31\x01|#\?(RADIANCE|RGBE)|8BPS\0"
    rb"|.{4}ftyp(avif|heic)|sB\x13\0"
    rb"|\0\0\0\x0cjP  |\xff\x0a|\x01\xda[\0\1][\1\2]|\x0a[\0-\5]\x01|P[1-7Ff]\s+[\d#]|II\+\0|FOR4"
)
_TARGA = re.compile(rb"(?s).[\0\1][\1\2\3\x09\x0a\x0b].{13}[\x08\x0f\x10\x18\x20]")
_DRAWN_FROM = ContextVar[frozenset[Path] | None]("drawn_from", default=None)


def is_drawable(head: bytes) -> bool:
    return bool(_DRAWABLE.match(head) or _TARGA.match(head))


def is_image(path: Path) -> bool:
    """By content, since a name proves nothing."""
    with path.open("rb") as stream:
        head = stream.read(32)
    if _TARGA.match(head) and path.suffix.lower() == ".tga":  # the format has no signature
        return True
    return bool(_DRAWABLE.match(head) or _OTHER_IMAGES.match(head))


def file_name(name: bytes) -> str:
    """A name as a model spells it. Bytes that are not UTF-8 survive the way back."""
    return name.decode(errors="surrogateescape")


def name_bytes(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def as_japanese(name: str) -> str:
    """Of one that is not UTF-8. In Shift JIS a letter may end in ASCII, even in a backslash."""
    return name_bytes(name).decode("cp932", "replace")


def referenced_name(uri: str, folder: Path) -> str:
    """The path in a URI, which some exporters do not escape."""
    name = unquote(_FILE_SCHEME.sub("", uri), errors="surrogateescape")
    return uri if name != uri and not locate(name, folder) and locate(uri, folder) else name


def uri_of_path(path: str) -> str:
    return quote(path, errors="surrogateescape")


def locate(reference: str, *folders: Path) -> Path | None:
    """The file that a reference means, in any letter case and with either kind of slash."""
    return next(matches(reference, *folders), None)


def matches(reference: str, *folders: Path) -> Iterator[Path]:
    """The files that it may mean, best first."""
    return filter(_is_file, _candidates(reference, folders, keep_name=True))


def matching_folders(reference: str, *folders: Path) -> Iterator[Path]:
    """Where that file may lie, best first."""
    return _candidates(reference, folders, keep_name=False)


def _candidates(reference: str, folders: Collection[Path], keep_name: bool) -> Iterator[Path]:
    """A path from another machine is matched by its last parts, as modelling programs do."""
    if UNDECODED.search(reference):
        yield from _candidates(as_japanese(reference), folders, keep_name)
    name = reference.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or "\0" in name:
        return
    trials = [] if ROOTED.match(name) else [parts]
    trials += [parts[-count:] for count in (3, 2, 1)]
    trials += [[*usual.split("/"), parts[-1]] for usual in _TEXTURE_FOLDERS]
    # Two slashes name another host, which Windows would contact.
    if Path(name).is_absolute() and not name.startswith("//"):
        yield Path(name) if keep_name else Path(name).parent
    for trial in trials:
        for folder in folders:
            if found := _descend(folder, trial if keep_name else trial[:-1]):
                yield found


def lies_in(path: Path, places: Collection[Path]) -> bool:
    """Whether the file, once links are resolved, is one of these real places or below one."""
    real = path.resolve()
    return any(place in places for place in (real, *real.parents))


@contextmanager
def drawing_only_from(places: Iterable[Path]) -> Iterator[None]:
    """For a picture that is handed on: shapes read meanwhile take no looks from elsewhere."""
    token = _DRAWN_FROM.set(frozenset(places))
    try:
        yield
    finally:
        _DRAWN_FROM.reset(token)


def locate_to_draw(reference: str, *folders: Path) -> Path | None:
    places = _DRAWN_FROM.get()
    allowed = (
        path for path in matches(reference, *folders) if places is None or lies_in(path, places)
    )
    found = next(allowed, None)
    detail.searched(detail.Search(reference, folders, found))
    return found


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)


def _descend(folder: Path, parts: list[str]) -> Path | None:
    if os.name == "nt" and any(":" in part for part in parts):
        return None
    for part in parts:
        if not os.path.lexists(folder / part):
            try:
                names = _listing(folder, folder.stat().st_mtime_ns).get(_folded(part), [])
            except OSError:
                return None
            is_guess = UNDECODED.search(part)
            if not names or (is_guess and len(names) > 1):
                return None
            part = min(names)
        folder /= part
    return folder


def _folded(name: str) -> str:
    """What is left of a name without letter case, Unicode form, or an unknown code page."""
    folded = unicodedata.normalize("NFC", name).casefold()
    return _FOREIGN.sub("/", folded) if UNDECODED.search(name) else folded


@lru_cache(maxsize=16)
def _listing(folder: Path, modified: int) -> dict[str, list[str]]:
    """Kept, or a library of thousands would be listed again for each missing texture."""
    names = defaultdict(list)
    for entry in folder.iterdir():
        folded = _folded(entry.name)
        for key in {folded, _FOREIGN.sub("/", folded)}:
            names[key].append(entry.name)
    return dict(names)


class Textures:
    """Loads each image of a model once, for drawing. One that cannot be had is left out."""

    def __init__(self) -> None:
        self._loaded: dict[Path, bytes | None] = {}

    def load(self, reference: str, *folders: Path) -> bytes | None:
        path = locate_to_draw(reference, *folders)
        if path is None:
            return None
        if path not in self._loaded:
            try:
                data = path.read_bytes() if is_image(path) else b""
            except OSError:
                data = b""
            self._loaded[path] = data if is_drawable(data) else None
            if self._loaded[path] is None:
                detail.leave_out([f"the texture {path.name}, which could not be decoded"])
        return self._loaded[path]
