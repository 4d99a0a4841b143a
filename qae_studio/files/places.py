"""Paths as they are stored and shown. A member of an archive is never named by its cached file."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

FOLDER_VARIABLE = "QAE_STUDIO_CACHE"
ARCHIVES = "archives-1"  # with its format, so that two versions of the studio never share one
RECORD, MEMBERS = "record.json", "members"

_ENTRY = re.compile(rf"{ARCHIVES}[/\\]([0-9a-f]+)[/\\]{MEMBERS}")
_known: dict[str, str] = {}  # archives by key: the cache may be cleared while their rows are open


class ArchiveRecord(NamedTuple):
    archive: str
    size: int
    problems: list[str]


def cache_folder() -> Path:
    folder = os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("QAE Studio", False)
    return Path(folder).expanduser().absolute()


def archives_folder() -> Path:
    return cache_folder().resolve() / ARCHIVES


def archive_record(entry: Path) -> ArchiveRecord | None:
    with suppress(OSError, ValueError, TypeError):
        record = ArchiveRecord(*json.loads((entry / RECORD).read_bytes()))
        _known[entry.name] = record.archive
        return record
    return None


def stable_text(text: str) -> str:
    """With each member in the cache named by its archive, as in `pack.zip/models/chair.obj`."""
    for key in set(_ENTRY.findall(text)):
        entry = archives_folder() / key
        if key in _known or archive_record(entry):
            text = text.replace(str(entry / MEMBERS), _known[key])
    return text


def stable_path(path: Path) -> Path:
    """As `stable_text`. `archives.usable_path` leads back."""
    return Path(stable_text(str(path))) if ARCHIVES in path.parts else path


def relative_path(path: Path, start: Path) -> str:
    """The way from `start` to `path`; on Windows there is none between two drives."""
    same_drive = path.absolute().anchor == start.absolute().anchor
    return Path(os.path.relpath(path, start) if same_drive else path.absolute()).as_posix()
