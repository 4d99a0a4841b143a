"""Packed shapes on disk, so that a second training run need not read the files again.

An entry's seal is a hash of its bytes and of how its files looked when they were read, so an entry
that is stale and one that is damaged are both just a miss. Nothing that goes wrong here is an
error: the file is read instead.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from qae_studio.files.meshes.buffers import buffer_uris
from qae_studio.files.meshes.references import locate, referenced_name
from qae_studio.files.places import cache_folder

FORMAT = 1  # in the file's name, so that two versions of the studio never open one file
MOST_BYTES = 2 << 30

_SAVE_SECONDS = 1
_WAIT_SECONDS = 5  # for another process to finish its write
_TOUCH_SECONDS = 3600  # noting every use would have each run rewrite the whole file
_KEYS_AT_ONCE = 500
_NO_BUFFERS = b"[]"
_TABLE = """CREATE TABLE IF NOT EXISTS shapes
    (key BLOB PRIMARY KEY, used INTEGER, seal BLOB, buffers BLOB, packed BLOB)"""


class CacheEntry(NamedTuple):
    seal: bytes  # empty if it must not be kept
    buffers: bytes  # JSON: the URIs of the other files that hold its geometry
    packed: bytes


def cache_file() -> Path:
    return cache_folder() / f"shapes-{FORMAT}.sqlite"


def read_entry(path: Path, read: Callable[[Path], bytes]) -> CacheEntry:
    """Reads the file with `read`, and seals the result. For a reader process."""
    return sealed_entry(path, time.time_ns(), read(path))


def sealed_entry(
    path: Path, started: int, packed: bytes, uris: list[str] | None = None
) -> CacheEntry:
    """For what was made of the file, whose reading began at `started`, in nanoseconds."""
    buffers = json.dumps(buffer_uris(path) if uris is None else uris).encode()
    with suppress(OSError):
        statuses = _statuses(path, buffers)
        if all(_was_at_rest(status, started) for status in statuses):
            return CacheEntry(_seal(statuses, packed), buffers, packed)
    return CacheEntry(b"", buffers, packed)


class ShapeCache:
    """What one recipe makes of files. `recipe` names all else that the result depends on."""

    def __init__(self, recipe: str) -> None:
        self._recipe = recipe
        self._file = cache_file()
        self._folder = Path.cwd()
        self._wait: float = _WAIT_SECONDS
        self._new: list[tuple[bytes, CacheEntry]] = []
        self._touched: list[bytes] = []
        self._saved = time.monotonic()

    def get(self, paths: Sequence[Path]) -> list[bytes | None]:
        entries = self._entries([self._file_key(path) for path in paths])
        return [_unsealed(entry, path) for entry, path in zip(entries, paths, strict=True)]

    def put(self, path: Path, entry: CacheEntry) -> None:
        if entry.seal:
            self._keep(self._file_key(path), entry)

    def made(self, name: str, make: Callable[[], bytes]) -> bytes:
        """For a shape that comes from no file, and is always the same under this name."""
        key = self._key(f"made {name}")
        packed = _unsealed(self._entries([key])[0], None)
        if packed is None:
            packed = make()
            self._keep(key, CacheEntry(_seal([], packed), _NO_BUFFERS, packed))
        return packed

    def close(self) -> None:
        self._save()

    def _file_key(self, path: Path) -> bytes:
        return self._key(os.path.join(self._folder, path))  # noqa: PTH118  (five times as quick)

    def _key(self, name: str) -> bytes:
        return hashlib.sha256(os.fsencode(f"{self._recipe}\0{name}")).digest()[:16]

    def _entries(self, keys: list[bytes]) -> list[CacheEntry | None]:
        found: dict[bytes, CacheEntry] = {}
        lately = time.time() - _TOUCH_SECONDS
        with suppress(sqlite3.Error, OSError), self._database() as database:
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                query = "SELECT key, used < ?, seal, buffers, packed FROM shapes WHERE key IN "
                query += f"({','.join('?' * len(some))})"
                for key, is_old, *entry in database.execute(query, (lately, *some)):
                    found[key] = CacheEntry(*entry)
                    if is_old:
                        self._touched.append(key)
        return [found.get(key) for key in keys]

    def _keep(self, key: bytes, entry: CacheEntry) -> None:
        self._new.append((key, entry))
        if time.monotonic() - self._saved > _SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        """In one short transaction, so that no other process waits while a file is being read."""
        now = int(time.time())
        new, self._new = [(key, now, *entry) for key, entry in self._new], []
        touched, self._touched = [(now, key) for key in self._touched], []
        if new or touched:
            with suppress(sqlite3.Error, OSError), self._database() as database, database:
                database.executemany("UPDATE shapes SET used = ? WHERE key = ?", touched)
                database.executemany("REPLACE INTO shapes VALUES (?, ?, ?, ?, ?)", new)
                _drop_oldest(database)
        self._saved = time.monotonic()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Opened for each use: it may be cleared at any time. No WAL, which NFS cannot share."""
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._file, timeout=self._wait)) as database:
                database.execute(_TABLE)
                yield database
        except sqlite3.Error as error:
            cause = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if cause in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                self._file.unlink()
            elif cause == sqlite3.SQLITE_BUSY:
                self._wait = 0  # whoever holds it may be suspended for good
            raise


def _drop_oldest(database: sqlite3.Connection) -> None:
    def number(query: str) -> int:
        return database.execute(query).fetchone()[0]

    most_pages = MOST_BYTES // number("PRAGMA page_size")
    oldest = "SELECT rowid FROM shapes ORDER BY used, rowid LIMIT ?"
    while number("PRAGMA page_count") - number("PRAGMA freelist_count") > most_pages:
        tenth = number("SELECT count(*) FROM shapes") // 10 + 1
        if not database.execute(f"DELETE FROM shapes WHERE rowid IN ({oldest})", [tenth]).rowcount:
            return


def _unsealed(entry: CacheEntry | None, path: Path | None) -> bytes | None:
    if entry:
        with suppress(OSError, ValueError, TypeError):  # a damaged row may hold anything
            if entry.seal == _seal(_statuses(path, entry.buffers) if path else [], entry.packed):
                return entry.packed
    return None


def _seal(statuses: list[os.stat_result], packed: bytes) -> bytes:
    """With the inode and its time, since a copy can keep a file's size and date."""
    looks = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns, each.st_ino) for each in statuses]
    return hashlib.sha256(repr(looks).encode() + packed).digest()[:16]


def _statuses(path: Path, buffers: bytes) -> list[os.stat_result]:
    """References are followed afresh: a new file may have become the better match for one."""
    uris = [] if buffers == _NO_BUFFERS else json.loads(buffers)
    found = (locate(referenced_name(uri, path.parent), path.parent) for uri in uris)
    return [file.stat() for file in (path, *found) if file]


def _was_at_rest(status: os.stat_result, since: int) -> bool:
    """Not if it changed while being read, or so lately that a next change might not show."""
    tick = 2_000_000_000 if status.st_mtime_ns % 1_000_000_000 == 0 else 20_000_000
    now = time.time_ns()
    return not any(since - tick < t < now + tick for t in (status.st_mtime_ns, status.st_ctime_ns))
