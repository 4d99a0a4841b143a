"""An output folder's manifest, kept true to its files at every instant.

Each row goes into a journal just before its copy is moved into place, and the manifest is written
once, at the end. After a kill, the journal's rows count where the copy that they describe is there.
"""

import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from qae_studio.errors import FileError
from qae_studio.files.atomic import PARTIAL_SUFFIX
from qae_studio.files.discover import file_place
from qae_studio.files.manifest import (
    MANIFEST_NAME,
    ManifestRow,
    decode_manifest,
    encode_manifest,
    read_manifest,
    write_manifest,
)
from qae_studio.workflows.export.digests import Digests

WORK_FOLDER = ".qae-unfinished"
DRAFT_SUFFIX = ".qae-draft"


def fold(name: str) -> str:
    """Names that fold alike are one file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def discard(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()


class Ledger:
    """What a folder holds. Making one only reads; `open_ledger` gives one that may write."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.work = out / WORK_FOLDER
        self.digests = Digests()
        self._manifest = out / MANIFEST_NAME
        self._journal = self.work / "journal"
        self._rows: dict[str | tuple[Path, str], ManifestRow] = {}  # by output, else by source
        self._outputs: dict[tuple[Path, str], str] = {}  # by source and wanted output
        self._in_doubt: set[str] = set()
        self._changed = os.path.lexists(self._journal)
        if os.path.lexists(self._manifest):
            for row in read_manifest(self._manifest):
                self._add(row)
        self._mistakes = {repr(row) for row in self.rows if row.unreadable is not None}
        self._replay()

    @property
    def rows(self) -> list[ManifestRow]:
        return list(self._rows.values())

    def row_at(self, output: str) -> ManifestRow | None:
        return self._rows.get(fold(output))

    def row_for(self, source: Path, wanted: str) -> ManifestRow | None:
        place = file_place(source)
        for output in (self._outputs.get((place, wanted), wanted), wanted):
            if (row := self.row_at(output)) and file_place(row.source_path) == place:
                return row
        return None

    def record(self, row: ManifestRow) -> None:
        place = file_place(row.source_path)
        self._rows.pop((place, ""), None)
        if row.output:
            self._rows.pop(fold(row.output), None)
            self._rows.pop((place, row.receipt.wanted if row.receipt else row.output), None)
        self._add(row)
        self._changed = True

    def keep(self, row: ManifestRow) -> None:
        """Leaves a row as it is, in its turn: the manifest lists a batch in order."""
        if row.output and self.row_at(row.output) == row:
            self._rows[fold(row.output)] = self._rows.pop(fold(row.output))

    def keeps_mistake(self, row: ManifestRow | None) -> bool:
        """Whether `row` is one of ours with a mistake in it, which is then saved with its error."""
        kept = row is not None and row.unreadable is not None and repr(row) in self._mistakes
        if row and kept:
            self.keep(row)
            self._changed = True
        return kept

    def announce(self, row: ManifestRow) -> None:
        """Call before the row's copy is moved into place. Raises OSError."""
        # The leading break ends any line that a kill or a full disk cut short.
        line = b"\n" + encode_manifest([row], self._manifest).replace(b"\n", b"")
        self._changed = True
        with self._journal.open("ab") as journal:
            journal.write(line)

    def doubt(self, output: str, others: Iterable[str]) -> None:
        """Call before replacing a copy, so that the manifest stops vouching for it.

        It stops vouching for the `others` that may follow too, and so is rewritten only once.
        """
        if output not in self._in_doubt:
            doubted = {*self._in_doubt, output, *others}
            self._changed = True
            write_manifest(self._manifest, self.rows, doubted)
            self._in_doubt = doubted

    def save(self) -> None:
        if self._changed:
            self._replay()  # Ctrl+C may have come between moving a copy and recording its row
            write_manifest(self._manifest, self.rows)
            self._journal.unlink(missing_ok=True)

    def _add(self, row: ManifestRow) -> None:
        place = file_place(row.source_path)
        if row.unreadable is not None and not row.output:
            self._rows[place, repr(row.unreadable)] = row
        elif row.output and fold(row.output) not in self._rows:
            self._rows[fold(row.output)] = row
            wanted = row.receipt.wanted if row.receipt else ""
            self._outputs[place, wanted or row.output] = row.output
        else:
            self._rows[place, row.output or ""] = row

    def _replay(self) -> None:
        latest: dict[str | None, ManifestRow] = {}
        with suppress(OSError):
            for line in self._journal.read_bytes().splitlines():
                with suppress(FileError):
                    latest |= {r.output: r for r in decode_manifest(line, self._manifest)}
        for output, row in latest.items():
            old = self.row_at(output or "")
            if old and old.receipt == row.receipt:
                continue  # known already, and perhaps corrected since
            if row.planned or self.digests.copy_intact(row, self.out):
                self.record(row)


@contextmanager
def open_ledger(out: Path) -> Iterator[Ledger]:
    """Holds the folder against other exports, and saves the manifest however the block ends."""
    work = out / WORK_FOLDER
    existed = os.path.lexists(out)
    lock = FileLock(work / "lock", timeout=0, thread_local=False)
    if os.path.isfile(out):  # noqa: PTH113  (Path.is_file raises where access is denied)
        raise FileError(out, "is a file, and the output needs a folder")
    try:
        if work.is_symlink():
            work.unlink()
        work.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise FileError(out, "is in use by another export") from error
    except OSError as error:
        raise FileError(out, f"cannot be written: {error.strerror}") from error
    try:
        discard([*work.glob(f"*{PARTIAL_SUFFIX}"), *out.glob(f".*{PARTIAL_SUFFIX}")])
        discard(work.glob(f"*{DRAFT_SUFFIX}"))
        ledger = Ledger(out)
        try:
            yield ledger
        finally:
            discard(work.glob(f"*{DRAFT_SUFFIX}"))  # first, in case they have filled the disk
            ledger.save()
    finally:
        lock.release()
        if not os.path.lexists(work / "journal"):
            shutil.rmtree(work, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                out.rmdir()  # only if nothing at all was written
