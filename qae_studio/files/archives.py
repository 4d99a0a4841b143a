"""Zip archives as folders in the user's cache, so that their members are files like any other.

The cache may be cleared at any time. So whatever is stored or shown names a member by
`places.stable_path`, as in `library/pack.zip/models/chair.obj`, and `usable_path` leads back.
"""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.places import MEMBERS, RECORD, ArchiveRecord, archive_record, archives_folder
from qae_studio.files.seal import file_digest, short_digest
from qae_studio.files.unzipping import Unpacker, members, open_archive

MOST_BYTES = 32 << 30

_IN_USE_SECONDS = 3600  # another process may be reading what was asked for this lately
_used_here: set[Path] = set()


class Unpacked(NamedTuple):
    folder: Path
    problems: list[str]  # each names a member that was left out, and why


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and os.path.isfile(path)  # noqa: PTH113 (never raises)


def member_names(archive: Path) -> list[Path]:
    """Without unpacking it. They are for looking at, and need not be the names in the cache."""
    with open_archive(archive) as opened:
        return [Path(name.lstrip("/")) for name, _ in members(opened)]


def unpacked(archive: Path) -> Unpacked:
    """Unpacks it, unless that was done before. Raises a Refusal if nothing of it can be had."""
    try:
        archive = archive.parent.resolve() / archive.name
        status = archive.stat()
        entry = archives_folder() / _key(
            archive, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        )
        record = archive_record(entry)
        if not (record and _is_whole(entry, record)):
            record = _fill(entry, archive)
        os.utime(entry)
    except OSError as error:
        raise Refusal(f"it cannot be unpacked: {error.strerror or error}") from error
    _used_here.add(entry)
    return Unpacked(entry / MEMBERS, record.problems)


def usable_path(path: Path) -> Path:
    """The file of a member, unpacked if need be. Where that fails, the path leads to no file."""
    if ".zip" in str(path).lower():
        for archive in filter(is_archive, path.parents):
            with suppress(Refusal):
                member = path.relative_to(archive)
                return path if ".." in member.parts else unpacked(archive).folder / member
    return path


def usable_folder(path: Path) -> Path:
    """As `usable_path`, where an archive stands for the folder of its members."""
    return usable_path(path / "member").parent


@lru_cache(maxsize=4096)
def _key(archive: Path, *version: int) -> str:
    """With its place, since each of two equal archives has copies of its own."""
    return short_digest([str(archive), file_digest(archive)])


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _is_whole(entry: Path, record: ArchiveRecord) -> bool:
    """Cleaning programs take some files and leave others. Looked at once in each process."""
    return entry in _used_here or _size(entry / MEMBERS) == record.size


def _fill(entry: Path, archive: Path) -> ArchiveRecord:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
        new = Path(scratch, "new")
        (new / MEMBERS).mkdir(parents=True)
        unpacker = Unpacker(new / MEMBERS)
        unpacker.unpack_nested(archive)
        record = ArchiveRecord(str(archive), _size(unpacker.folder), unpacker.problems)
        (new / RECORD).write_text(json.dumps(record), "ascii")
        if archive_record(entry) != record or _size(entry / MEMBERS) != record.size:
            shutil.rmtree(entry, ignore_errors=True)
            _make_room(record.size)
        try:
            new.rename(entry)
        except OSError:
            if archive_record(entry) != record:  # else another process was quicker
                raise
    return archive_record(entry) or record


def _make_room(size: int) -> None:
    """Removes what was used longest ago, and what a process that was killed left behind."""
    entries = []
    for entry in archives_folder().iterdir():
        with suppress(OSError):
            entries.append((entry.stat().st_mtime, entry, archive_record(entry)))
    size += sum(record.size for _, _, record in entries if record)
    for used, entry, record in sorted(entries):
        is_idle = entry not in _used_here and time.time() - used > _IN_USE_SECONDS
        if is_idle and (size > MOST_BYTES or not record):
            shutil.rmtree(entry, ignore_errors=True)
            size -= record.size if record else 0
    if size > MOST_BYTES:
        raise Refusal(
            f"the archives in use unpack to more than the limit of {MOST_BYTES:,} bytes; "
            f"unpack it yourself, or clear {archives_folder()} and take fewer at a time"
        )
