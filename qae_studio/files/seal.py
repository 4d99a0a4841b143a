"""The bytes that a pose was found from, so that it is never applied to others."""

import hashlib
import json
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

DIGEST_LENGTH = 16


def short_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:DIGEST_LENGTH]


def digest_if_readable(path: Path) -> str | None:
    with suppress(OSError):
        if stat.S_ISREG(path.stat().st_mode):  # a pipe would never end
            return file_digest(path)
    return None


Digester = Callable[[Path], str | None]


class Seal(NamedTuple):
    digest: str  # of the source and its inputs
    inputs: tuple[str, ...] = ()  # other files that it is read from, named from its folder

    @classmethod
    def over(
        cls, source: Path, inputs: Iterable[str], digester: Digester = digest_if_readable
    ) -> "Seal":
        inputs = tuple(inputs)
        paths = [source, *(source.parent / name for name in inputs)]
        return cls(short_digest([digester(path) for path in paths]), inputs)

    def holds(self, source: Path, digester: Digester = digest_if_readable) -> bool:
        return Seal.over(source, self.inputs, digester).digest == self.digest
