"""Decides where each copy and companion goes, so that none lands on another or on a source."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal

from qae_studio.errors import FileError
from qae_studio.files.discover import file_place, real_path
from qae_studio.files.manifest import MANIFEST_NAME
from qae_studio.files.places import stable_path
from qae_studio.workflows.export.ledger import WORK_FOLDER, Ledger, fold

Verdict = Literal["taken", "present", "write"]


class Names:
    def __init__(
        self, ledger: Ledger, sources: Iterable[Path], overwrite: bool, others: Iterable[Path] = ()
    ) -> None:
        self._ledger = ledger
        self._root = real_path(ledger.out)
        self.batch = {file_place(source) for source in sources}
        self._library = self.batch | {file_place(source) for source in others}
        earlier = {file_place(row.source_path) for row in ledger.rows if row.status != "failed"}
        self._protected = {_identity(source) for source in self._library | earlier}
        # Any file here might belong to a source that lives here, so then none is replaced.
        self._replace_companions = overwrite and not any(
            real_path(source).is_relative_to(self._root) or source.is_relative_to(self._root)
            for source in self._library | earlier
        )
        self._models: dict[str, Path] = {}  # this batch's, with their sources
        self._companions: dict[str, tuple[str, str]] = {}  # this batch's: path and digest
        self._earlier: dict[str, tuple[str, str]] = {}
        self._users: dict[str, set[Path]] = defaultdict(set)
        for row in ledger.rows:
            if row.receipt and not row.planned:
                for path, digest in row.receipt.companions.items():
                    self._earlier[fold(path)] = (path, digest)
                    self._users[fold(path)].add(file_place(row.source_path))

    def for_model(self, source: Path, wanted: str) -> str:
        """The name that an earlier run gave it, else the first that is free."""
        place = file_place(source)
        row = self._ledger.row_for(source, wanted)
        if row and row.output and fold(row.output) not in self._models:
            name = row.output
        else:
            name = next(n for n in self._choices(place, wanted) if not self._holder(n, place))
        self._models[fold(name)] = place
        return name

    def for_companion(self, source: Path, path: str, digest: str) -> Verdict:
        key, target = fold(path), self._ledger.out / path
        if key in self._companions:
            return "present" if self._companions[key] == (path, digest) else "taken"
        earlier_path, earlier_digest = self._earlier.get(key, (path, ""))
        reserved = key.split("/")[0] in (MANIFEST_NAME, WORK_FOLDER)
        if reserved or key in self._models or self._ledger.row_at(path) or earlier_path != path:
            return "taken"
        users = self._users.get(key, set())
        if not os.path.lexists(target):
            ours = not users or earlier_digest == digest or file_place(source) in users
            return "write" if ours else "taken"
        found = self._ledger.digests.of_file(target)
        if found == digest:
            return "present"
        # Only what we wrote, for this model and for none that is not being written again.
        ours = found == earlier_digest and file_place(source) in users and users <= self.batch
        return "write" if ours and self._replace_companions else "taken"

    def settle(self, companions: dict[str, str]) -> None:
        self._companions |= {fold(path): (path, digest) for path, digest in companions.items()}

    def protect(self, sources: Iterable[Path]) -> None:
        self._protected |= {_identity(source) for source in sources}

    def check_inside(self, name: str) -> None:
        target = self._ledger.out / name
        inside = real_path(target.parent).is_relative_to(self._root)
        if not inside or Path(name).anchor or ".." in Path(name).parts:
            raise FileError(target, "lies outside the output folder")
        if fold(name).split("/")[0] == WORK_FOLDER:
            raise FileError(target, "lies in the folder for unfinished work")

    def check_writable(self, name: str) -> None:
        self.check_inside(name)
        target = self._ledger.out / name
        if os.path.lexists(target) and _identity(target) in self._protected:
            raise FileError(target, "is a source, and is never replaced; choose another folder")

    def _choices(self, source: Path, wanted: str) -> Iterator[str]:
        """A second `chair.obj` goes under its own folders' names, or else gets a number.

        Of `chair.obj` and `chair.glb`, the one that is converted becomes `chair-obj.glb`.
        """
        path = PurePosixPath(wanted)
        is_converted = fold(path.suffix) != fold(source.suffix)
        if not (is_converted and source.with_name(path.name) in self._library):
            yield wanted
        holder = self._holder(wanted, source)
        if holder and holder.parent != source.parent:
            parts = stable_path(source).parts
            for depth in range(len(path.parts) + 1, len(parts)):
                yield str(PurePosixPath(*parts[-depth : -len(path.parts)], path))
        if is_converted:
            yield str(path.with_stem(f"{path.stem}-{fold(source.suffix[1:])}"))
        for number in count(2):
            yield str(path.with_stem(f"{path.stem}-{number}"))

    def _holder(self, name: str, source: Path) -> Path | None:
        """The other source that keeps this name. Another batch's copy may be overwritten."""
        if fold(name) in self._models:
            return self._models[fold(name)]
        if fold(name) in self._companions:
            return source
        row = self._ledger.row_at(name)
        if row is None or (holder := file_place(row.source_path)) == source:
            return None
        replaceable = row.output == name and not row.planned and holder not in self._library
        return None if replaceable and fold(holder.suffix) == fold(source.suffix) else holder


def _identity(path: Path) -> tuple[int, int] | Path:
    """The same for a file by any name or link. Some network drives number no files."""
    try:
        status = path.stat()
    except OSError:
        return real_path(path)
    return (status.st_dev, status.st_ino) if status.st_ino else real_path(path)
