"""Copies that are staged ahead of their turn, on any core or machine.

Names are given out in order, by the one process that holds the folder. A draft guesses that its
copy and companions get the names that they ask for. Where that is wrong, it is staged again.
"""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from qae_studio.modalities import Modality, modality_of
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.export.item import ExportItem
from qae_studio.workflows.export.ledger import DRAFT_SUFFIX, WORK_FOLDER
from qae_studio.workflows.export.staging import Staged, stage


def drafted(
    items: Iterable[ExportItem], out: Path, overwrite: bool
) -> Generator[ExportItem, None, None]:
    """The items, in order, with drafts. Take them only while an export holds `out`."""

    def job(item: ExportItem) -> tuple[ExportItem, Path, partial | None]:
        output = (item.row and item.row.output) or item.relative.as_posix()
        stays = os.path.lexists(out / output) and (item.row or not overwrite)
        work = partial(_draft, modality_of([item.source]), item, out, output)
        return item, item.source, None if item.error or stays else work

    with closing(run_in_workers(map(job, items))) as results:
        for item, draft in results:
            # What went wrong goes wrong again in the item's turn, and is reported then.
            yield replace(item, draft=draft) if isinstance(draft, Staged) else item


def _draft(modality: Modality, item: ExportItem, out: Path, output: str) -> Staged | OSError:
    def guess(path: str, digest: str) -> str:
        return "present" if os.path.lexists(out / path) else "write"

    row = replace(item.entry(), source=str(item.source), output=output)
    return stage(modality, row, out, out / WORK_FOLDER, None, guess, suffix=DRAFT_SUFFIX)


def accepted(draft: Staged, output: str, ask: Callable[[str, str], str]) -> Staged | None:
    """What staging now would give, if the draft has it all."""
    verdicts = {path: ask(path, digest) for path, digest in draft.companions.items()}
    needed = [*(path for path, verdict in verdicts.items() if verdict == "write"), output]
    if "taken" in verdicts.values() or output in verdicts:
        return None
    if not all(path in draft.files and os.path.lexists(draft.files[path]) for path in needed):
        return None
    return replace(draft, files={path: draft.files[path] for path in needed})
