"""Writes the copies that a manifest describes, with no model."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from qae_studio.errors import FileError, UsageError
from qae_studio.files.discover import gather_folders, real_path
from qae_studio.files.manifest import MANIFEST_NAME, ManifestRow, read_manifest
from qae_studio.modalities import Modality, modality_of
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.export import ExportItem, export
from qae_studio.workflows.export.digests import Digests
from qae_studio.workflows.export.drafts import drafted


def find_manifest(path: Path) -> Path:
    """The manifest itself, or the one in a folder."""
    manifest = path / MANIFEST_NAME if path.is_dir() else path
    if not manifest.exists():
        raise UsageError(f"{manifest}: there is no such file")
    return manifest


def rows_to_apply(manifest: Path) -> list[ManifestRow]:
    """Every row, but for past failures of sources that have a row with a pose too."""
    rows = read_manifest(manifest)
    posed = {row.source_path for row in rows if row.output}
    return [row for row in rows if row.output or row.source_path not in posed]


def apply_rows(
    rows: Sequence[ManifestRow], out: Path, *, overwrite: bool = False, gather: Sequence[Path] = ()
) -> Generator[ManifestRow, None, None]:
    """Companions are copied from the folders that each row names, and from `gather`."""
    sources, more = [row.source_path for row in rows], gather_folders(gather)
    with closing(_items(rows, more)) as items, closing(drafted(items, out, overwrite)) as ready:
        yield from export(ready, out, overwrite=overwrite, sources=sources)


def _items(
    rows: Sequence[ManifestRow], gather: tuple[Path, ...]
) -> Generator[ExportItem, None, None]:
    digests = Digests()

    def job(row: ManifestRow) -> tuple[ManifestRow, Path, partial | None]:
        sound = row.status == "failed" or (row.receipt and not digests.source_changed(row))
        path = row.source_path
        return row, path, None if sound else partial(_check, modality_of([path]), path)

    with closing(run_in_workers(map(job, rows))) as results:
        for row, problem in results:
            relative = Path(row.output or row.source_path.name)
            if isinstance(problem, FileError):
                yield ExportItem(row.source_path, relative, error=problem.cause, row=row)
            else:
                item = ExportItem.repeating(row, relative, digests.source_changed(row))
                own = item.gather or (real_path(row.source_path.parent),)
                yield replace(item, gather=(*own, *gather))


def _check(modality: Modality, path: Path) -> None:
    """Only a file that reads as a shape may be copied."""
    modality.read(path)
