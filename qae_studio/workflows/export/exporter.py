"""Writes each copy whole or not at all: stage it, check that it may go in, and move it there."""

import errno
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from qae_studio.errors import FileError
from qae_studio.files.atomic import PARTIAL_SUFFIX
from qae_studio.files.discover import file_place, real_path
from qae_studio.files.manifest import ManifestRow, Receipt, rigid_matrix
from qae_studio.files.meshes.buffers import input_name
from qae_studio.files.places import stable_path
from qae_studio.files.seal import Seal
from qae_studio.modalities import modality_of
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.export.drafts import accepted
from qae_studio.workflows.export.item import ExportItem
from qae_studio.workflows.export.ledger import Ledger, discard, fold, open_ledger
from qae_studio.workflows.export.names import Names
from qae_studio.workflows.export.staging import Staged, stage

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
CHANGED = "the file has changed since its pose was found"


class _Blocked(FileError):
    """Something is in the way that only overwriting may replace."""


def export(
    items: Iterable[ExportItem],
    out: Path,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
    sources: Iterable[Path] | None = None,
    others: Iterable[Path] = (),
    cancelled: Callable[[], bool] | None = None,
) -> Generator[ManifestRow, None, None]:
    """Yields a row for each item, in order, and saves the manifest when it ends or is closed.

    A file that fails is a failed row. FileError is raised only when `out` itself cannot be used,
    or its disk is full. To have `items` taken one at a time, name all their `sources` up front.
    `others` are the rest of their library, whose earlier copies keep their names.
    """
    if sources is None:
        items = list(items)
        sources = [item.source for item in items]
    with open_ledger(out) as ledger:
        overwrite = overwrite and not dry_run
        names = Names(ledger, sources, overwrite, others)
        exporter = _Exporter(ledger, names, overwrite, dry_run, cancelled)
        for item in items:
            row = exporter.export(item)
            if row is None:
                return
            yield row
            if exporter.disk_full:
                raise FileError(out, "the disk is full; make room and run this again to go on")


class _Exporter:
    def __init__(
        self,
        ledger: Ledger,
        names: Names,
        overwrite: bool,
        dry_run: bool,
        cancelled: Callable[[], bool] | None,
    ) -> None:
        self.ledger, self.names = ledger, names
        self.overwrite, self.dry_run, self.cancelled = overwrite, dry_run, cancelled
        self.disk_full = False

    def export(self, item: ExportItem) -> ManifestRow | None:
        """None if it was cancelled."""
        row: ManifestRow | None
        try:
            row = item.failure(item.error) if item.error else self._write(item)
        except _Blocked as error:
            row = item.failure(f"{error.path} {error.cause}", blocked=True)
            if old := self.ledger.row_for(item.source, item.relative.as_posix()):
                self.ledger.keep(old)  # it still describes the copy that is there
                return row
        except FileError as error:
            about_source = file_place(error.path) == file_place(item.source)
            other = f"{stable_path(error.path)} {error.cause}"
            row = item.failure(error.cause if about_source else other)
        except OSError as error:
            self.disk_full = error.errno in _NO_SPACE
            row = item.failure(f"the copy cannot be written: {error.strerror}")
        except ValueError as error:
            row = item.failure(str(error))
        finally:
            discard(item.draft.files.values() if item.draft else ())
            discard(self.ledger.work.glob(f"*{PARTIAL_SUFFIX}"))
        if row and not self.ledger.keeps_mistake(item.row):
            self.ledger.record(row)
        return row

    def _write(self, item: ExportItem) -> ManifestRow | None:
        row, wanted = item.entry(), item.relative.as_posix()
        self.names.check_inside(wanted)
        if file_place(row.source_path) != file_place(item.source):  # its archive is another now
            raise FileError(item.source, CHANGED)
        suffix = f".{item.convert}" if item.convert else item.source.suffix
        if item.relative.suffix.lower() != suffix.lower():
            how = "this copy is converted" if item.convert else "a copy keeps its format"
            raise ValueError(f"{how}, so {wanted} must end in {suffix}")
        output = self.names.for_model(item.source, wanted)
        row = replace(row, output=output, planned=self.dry_run)
        old = self.ledger.row_at(output)
        if old and old.corrected and self.dry_run and old.as_asked.decision == row.decision:
            return replace(old, thumbnail=row.thumbnail) if old.planned and row.thumbnail else old
        if old and self._has_thumbnail(old, item):  # it is kept, and kept true
            row = replace(row, thumbnail=old.thumbnail)
        finished = old.receipt if old and self._is_finished(old, row) else None
        if old and not self.overwrite:
            self._check_row_replaceable(old, item, finished is not None)
        if not self.dry_run:
            self.names.check_writable(output)

        staged = self._stage(item, row, finished)
        if staged is None:
            return None

        seal, asked = self._seal(item, staged), (row.scale, row.unit)
        row = replace(row, **staged.changes, thumbnail=staged.thumbnail)
        row = replace(row, matrix=rigid_matrix(row.matrix))
        if old and finished and self.dry_run:  # the row vouches for what is there
            row = replace(row, thumbnail=old.thumbnail)
        receipt = Receipt(
            source=seal.digest,
            decision=row.decision,
            settings=item.settings,
            copy=staged.digest or (finished.copy if finished else ""),
            companions=finished.companions if finished and self.dry_run else staged.companions,
            inputs=list(seal.inputs),
            wanted=wanted if wanted != output else self._wanted_before(item, output),
            asked=None if asked == (row.scale, row.unit) else asked,
        )
        row = replace(row, notes=staged.notes, receipt=receipt, planned=not receipt.copy)
        row = replace(row, gather=_in_use(row.gather, staged.inputs), outside=staged.outside)
        self._move_in(row, staged)
        self.names.settle(staged.companions)
        return row

    def _seal(self, item: ExportItem, staged: Staged) -> Seal:
        """For the receipt. FileError unless the copy was made from the bytes that were posed."""
        digester = self.ledger.digests.of_file
        inputs = {input_name(path, item.source) for path in staged.inputs}
        inputs.update(item.seal.inputs if item.seal else ())
        seal = Seal.over(item.source, sorted(inputs), digester)
        # Last, so that a change at any time before this is caught here, and a later one by `seal`.
        if item.seal and not item.seal.holds(item.source, digester):
            raise FileError(item.source, CHANGED)
        return seal

    def _stage(self, item: ExportItem, row: ManifestRow, finished: Receipt | None) -> Staged | None:
        answer = partial(self.names.for_companion, item.source)
        is_as_drafted = bool(row.thumbnail) == item.has_thumbnail
        draft = item.draft if is_as_drafted and not (finished or self.dry_run) else None
        if draft and (ready := accepted(draft, row.output or "", answer)):
            return ready
        folder = None if self.dry_run else self.ledger.work
        companions = finished.companions if finished else None
        modality = modality_of([item.source])
        work = partial(stage, modality, row.for_worker(), self.ledger.out, folder, companions)
        results = list(run_in_workers([(None, item.source, work)], self.cancelled, answer))
        staged = results[0][1] if results else None
        if isinstance(staged, Exception):
            raise staged
        return staged

    @staticmethod
    def _wanted_before(item: ExportItem, output: str) -> str:
        row = item.row
        return row.receipt.wanted if row and row.receipt and row.output == output else ""

    def _has_thumbnail(self, old: ManifestRow, item: ExportItem) -> bool:
        is_own = file_place(old.source_path) == file_place(item.source)
        return bool(is_own and old.thumbnail and os.path.lexists(self.ledger.out / old.thumbnail))

    def _is_finished(self, old: ManifestRow, row: ManifestRow) -> bool:
        """Whether the copy that is there was made from this source, in this pose."""
        digests = self.ledger.digests
        return (
            old.receipt is not None
            and row.decision in (old.receipt.decision, _asked(old))
            and old.front == row.front
            and file_place(old.source_path) == file_place(row.source_path)
            and digests.copy_intact(old, self.ledger.out)
            and not digests.source_changed(old)
        )

    def _check_row_replaceable(self, old: ManifestRow, item: ExportItem, finished: bool) -> None:
        target = self.ledger.out / (old.output or "")
        applying_correction = item.row is not None and item.corrected
        differs = old.as_asked.decision != item.entry().decision
        if old.corrected and not applying_correction and differs:
            raise _Blocked(target, "has a row that was corrected by hand, which is kept")
        if old.planned or not os.path.lexists(target):
            return
        other = file_place(old.source_path) != file_place(item.source)
        if other and os.path.lexists(old.source_path):
            raise _Blocked(target, f"exists already, as the copy of {old.source}")
        if self.dry_run and not finished:
            raise _Blocked(target, "exists already, and a dry run leaves its row as it is")

    def _move_in(self, row: ManifestRow, staged: Staged) -> None:
        out, output = self.ledger.out, row.output or ""
        files = dict(staged.files)
        if output in files and os.path.lexists(out / output):
            if self.ledger.digests.of_file(out / output) == staged.digest:
                del files[output]
            elif not self.overwrite:
                raise _Blocked(out / output, "exists already, and differs from this copy")
        self.names.protect(staged.inputs)
        for name in files:
            self.names.check_writable(name)
        old = self.ledger.row_at(output)
        if files and old and not old.planned:
            self.ledger.doubt(old.output or "", self._outputs_at_risk())
        if row != old:
            self.ledger.announce(row)
        for name, waiting in files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            waiting.replace(out / name)

    def _outputs_at_risk(self) -> Iterator[str]:
        """Those of this batch's sources, and of others that have the name of one."""
        names = {fold(source.name) for source in self.names.batch}
        for row in self.ledger.rows:
            if row.output and {fold(Path(row.output).name), fold(row.source_path.name)} & names:
                yield row.output


def _asked(old: ManifestRow) -> str | None:
    return old.as_asked.decision if old.receipt and old.receipt.decision == old.decision else None


def _in_use(gather: tuple[Path, ...], inputs: Iterable[Path]) -> tuple[Path, ...]:
    """The source's own folder, and only the others that it needs: a call may name hundreds."""
    files = [path for path in map(real_path, inputs) if not path.is_relative_to(gather[0])]
    used = {place for path in files for place in (path, *path.parents)}
    return (gather[0], *(place for place in dict.fromkeys(gather) if place in used))
