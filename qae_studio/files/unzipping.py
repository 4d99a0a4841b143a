"""Unpacks a stranger's zip archive: within limits, under names that every system can hold."""

import re
import stat
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from qae_studio.files.meshes.limits import Refusal, check_limit
from qae_studio.files.meshes.patching import BLOCK, open_source

# Each counts the archives inside the archive too.
MAX_MEMBERS = 100_000
MAX_BYTES = 8 << 30
MAX_NESTING = 4

_MAX_FOLDER_DEPTH = 64
_MAX_STEM_BYTES = 200
_ENCRYPTED, _UTF8 = 0x1, 0x800
# Western names pass for Shift JIS, Big5 or GBK's extension, so the first of those is ranked last.
_CODE_PAGES = ["utf_8", "cp437", "cp866", "gb2312", "euc_kr", "cp932"]
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\._[^/]*$|\.DS_Store$)|/$")
_NOT_IN_NAMES = re.compile(r'[<>:"|?*\0-\x1f]|[. ]$')
_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


class Member(NamedTuple):
    name: str
    date: tuple[int, int, int, int, int, int]
    file: Path  # where it was written


@contextmanager
def open_archive(path: Path) -> Iterator[ZipFile]:
    with open_source(path) as stream:
        try:
            archive = ZipFile(stream)
        except _DAMAGE as error:
            raise Refusal("not a zip archive, or one that is damaged or cut short") from error
        with archive:
            yield archive


def members(archive: ZipFile) -> list[tuple[str, ZipInfo]]:
    """The files, by their names as their maker saw them, without what macOS adds."""
    infos = archive.infolist()
    check_limit(len(infos), MAX_MEMBERS, "files in an archive")
    spelled = [each.orig_filename for each in infos]
    unmarked = {
        index: name.encode("cp437")
        for index, name in enumerate(spelled)
        if not (name.isascii() or infos[index].flag_bits & _UTF8)
    }
    if unmarked:  # they are in the code page of the machine that packed them
        from charset_normalizer import from_bytes

        fitting = from_bytes(b"\n".join(unmarked.values()), cp_isolation=_CODE_PAGES)
        found = min(fitting, key=lambda each: each.encoding == "cp932", default=None)
        for index, name in unmarked.items():
            spelled[index] = name.decode(found.encoding if found else "cp437", "replace")
    names = (name.replace("\\", "/") for name in spelled)
    return [each for each in zip(names, infos, strict=True) if not _CLUTTER.search(each[0])]


class Unpacker:
    """Fills an empty folder. It makes no link, and no name can lead out of the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0  # as written, whatever the archive declares
        self.problems: list[str] = []  # each names a member that was left out, and why
        self._count = 0
        self._folders: dict[str, PurePosixPath] = {}
        self._taken: set[str] = set()

    def unpack(self, path: Path, below: str = "") -> list[Member]:
        """Returns the members that were written."""
        written = []
        with open_archive(path) as archive:
            found = members(archive)
            self._count += len(found)
            check_limit(self._count, MAX_MEMBERS, "files in an archive")
            declared = sum(info.file_size for _, info in found)
            check_limit(self.size + declared, MAX_BYTES, "bytes when unpacked")
            for name, info in found:
                file = self.folder / self._place(below, name)
                if cause := _why_unreadable(info) or self._write(archive, info, file):
                    self.problems.append(f"{below}{name} {cause}")
                else:
                    written.append(Member(name, info.date_time, file))
        return written

    def unpack_nested(self, path: Path, below: str = "", depth: int = 1) -> None:
        """As `unpack`, and each inner archive becomes a folder of its name."""
        check_limit(depth, MAX_NESTING, "archives within one another")
        for _, _, file in self.unpack(path, below):
            if file.suffix.lower() == ".zip":
                name = file.relative_to(self.folder).as_posix()
                try:
                    self.unpack_nested(file, f"{name[: -len('.zip')]}/", depth + 1)
                except Refusal as refusal:
                    self.problems.append(f"{name}: {refusal}")
                file.unlink()

    def _write(self, archive: ZipFile, info: ZipInfo, file: Path) -> str | None:
        """Returns why it could not be done."""
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(info) as packed, file.open("xb") as out:
                while block := packed.read(BLOCK):
                    self.size += len(block)
                    check_limit(self.size, MAX_BYTES, "bytes when unpacked")
                    out.write(block)
        except _DAMAGE:
            file.unlink(missing_ok=True)
            return "is damaged"
        return None

    def _place(self, below: str, name: str) -> PurePosixPath:
        """Folders that differ only by case are one. Files that do so get a number."""
        steps = re.sub(r"^[A-Za-z]:/", "", name).split("/")
        parts = [_portable(each) for each in [*below.split("/"), *steps] if each.strip(". ")]
        *folders, last = parts[-_MAX_FOLDER_DEPTH:] or ["_"]
        place = PurePosixPath()
        for folder in folders:
            key = str(place / folder).casefold()
            if key not in self._folders:
                self._folders[key] = self._free(place / folder)
            place = self._folders[key]
        return self._free(place / last)

    def _free(self, wanted: PurePosixPath) -> PurePosixPath:
        numbers = count(2)
        place = wanted
        while str(place).casefold() in self._taken:
            number = next(numbers)
            check_limit(number, 100, "files of one name")
            place = wanted.with_stem(f"{wanted.stem}-{number}")
        self._taken.add(str(place).casefold())
        return place


def _portable(part: str) -> str:
    name = PurePosixPath(_DEVICE.sub("_", _NOT_IN_NAMES.sub("_", part)))
    stem = unicodedata.normalize("NFC", name.stem).encode()[:_MAX_STEM_BYTES]
    return stem.decode(errors="ignore") + name.suffix[:12]


def _why_unreadable(info: ZipInfo) -> str | None:
    if stat.S_ISLNK(info.external_attr >> 16):
        return "is a link, which is not followed"
    if info.flag_bits & _ENCRYPTED:
        return "is encrypted; unpack the archive with its password"
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others can fill the memory at once
        return "is packed by an unusual method; unpack the archive with another program"
    return "is damaged" if info.header_offset < 0 else None
