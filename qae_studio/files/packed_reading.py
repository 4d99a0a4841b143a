"""Reads files as packed shapes: from the cache where it has them, and shared among ranks."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from qae_studio.errors import FileError
from qae_studio.files.shape_cache import ShapeCache, read_entry
from qae_studio.runtime.distributed import ALONE, ProcessGroup
from qae_studio.runtime.workers import run_in_workers

Results = Generator[tuple[Path, bytes | FileError], None, None]

_ROUND = 500  # files that a rank looks up at once, and reads before it hears from the others
_MAKERS = (
    "files/images.py",
    "files/meshes/*.py",
    "geometry/**/*.py",
    "learning/**/*.py",
    "modalities/*.py",
    "inference/**/*.py",
    "workflows/train/*.py",
)


def open_cache(recipe: str) -> closing[ShapeCache]:
    return closing(ShapeCache(f"{recipe}, by {_code_digest()}"))


def read_packed(
    paths: Sequence[Path],
    read: Callable[[Path], bytes],
    recipe: str,
    processes: ProcessGroup = ALONE,
) -> Results:
    """Yields each path, in order and on every rank, with `read(path)` or a FileError.

    `read` runs in a worker, so it is a module-level function or a partial of one. `recipe` names it
    and its settings, in the cache.
    """
    with open_cache(recipe) as kept:
        yield from in_rounds(paths, partial(_read, read=read, kept=kept), processes)


def in_rounds(
    paths: Sequence[Path], work: Callable[[Sequence[Path]], Results], processes: ProcessGroup
) -> Results:
    """Each rank does its share of the work, and hears the others' results."""
    for start in range(0, len(paths), _ROUND * processes.size):
        some = paths[start : start + _ROUND * processes.size]
        with closing(work(some[processes.rank :: processes.size])) as own:
            yield from own if processes.size == 1 else _with_the_others(own, some, processes)


def _read(paths: Sequence[Path], read: Callable[[Path], bytes], kept: ShapeCache) -> Results:
    known = list(zip(paths, kept.get(paths), strict=True))
    jobs = ((path, path, partial(read_entry, path, read)) for path, packed in known if not packed)
    with closing(run_in_workers(jobs)) as entries:
        for path, packed in known:
            if packed:
                yield path, packed
                continue
            _, entry = next(entries)
            assert entry is not None
            if isinstance(entry, FileError):
                yield path, entry
            else:
                kept.put(path, entry)
                yield path, entry.packed


def _with_the_others(own: Results, paths: Sequence[Path], processes: ProcessGroup) -> Results:
    shares = processes.exchange([_as_json(result) for _, result in own])
    for index, path in enumerate(paths):
        was_read, text = shares[index % processes.size][index // processes.size]
        yield path, b64decode(text) if was_read else FileError(path, text)


def _as_json(result: bytes | FileError) -> tuple[bool, str]:
    if isinstance(result, FileError):
        return False, result.cause
    return True, b64encode(result).decode()


@cache
def _code_digest() -> str:
    """Of all that makes a packed shape, so that no change to it can leave stale ones in use."""
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in _MAKERS for file in package.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
