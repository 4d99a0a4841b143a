"""Keeps a search from taking the copies that an earlier export left beside their sources."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from qae_studio.errors import FileError
from qae_studio.files.discover import Source, file_place, real_path
from qae_studio.files.images import is_image
from qae_studio.files.manifest import MANIFEST_NAME, ManifestRow
from qae_studio.files.places import stable_path
from qae_studio.workflows.align.contact_sheet import is_sheet
from qae_studio.workflows.export.ledger import WORK_FOLDER, Ledger


def without_copies(
    sources: Sequence[Source], paths: Sequence[Path], out: Path | None = None
) -> tuple[list[Source], Counter[Path]]:
    """The sources that are left, and how many copies each folder held.

    A copy counts if a search came upon its folder, and its source is, or was, under `paths` too.
    In `out` every copy counts. To name a folder of copies, or one of them, is to ask for it.
    """
    named = {real_path(path) for path in paths} | {file_place(path) for path in paths}
    real_folder = cache(real_path)
    batch = {real_folder(source.path.parent) / source.path.name for source in sources}
    namesakes = defaultdict(list)
    for place in batch:
        namesakes[place.name].append(place)

    def repeats_a_source(row: ManifestRow, folder: Path) -> bool:
        source = file_place(row.source_path)
        if source in batch or not named.isdisjoint(stable_path(source).parents):
            return True
        # The library may have been moved since, with the copies in it.
        parts = PurePosixPath((row.receipt and row.receipt.wanted) or row.output or "").parts
        return not os.path.lexists(source) and any(
            place.parts[-len(parts) :] == parts and not place.is_relative_to(folder)
            for place in namesakes[source.name]
        )

    @cache
    def copies_in(folder: Path) -> set[Path] | None:
        """None unless it is the output of an export."""
        is_out = out is not None and folder == real_folder(out)
        if not (is_out or any(os.path.lexists(folder / n) for n in (MANIFEST_NAME, WORK_FOLDER))):
            return None
        try:
            rows = Ledger(folder).rows
        except FileError:
            return None  # some other program's file of that name
        return {
            file_place(folder / name)
            for row in rows
            if row.output and not row.planned and (is_out or repeats_a_source(row, folder))
            for name in (row.output, *(row.receipt.companions if row.receipt else ()))
        }

    kept, skipped = [], Counter[Path]()
    for source in sources:
        place = real_folder(source.path.parent) / source.path.name
        if is_image(place) and copies_in(place.parent) is not None and is_sheet(place):
            continue
        holders = [
            folder
            for folder in source.path.parents[: len(source.relative.parts) - 1]
            if place in (copies_in(real_folder(folder)) or ())
        ]
        if holders and not any(
            each.is_relative_to(real_folder(holders[0]))
            for each in named.intersection([place, *place.parents])
        ):
            skipped[holders[0]] += 1
        else:
            kept.append(source)
    return kept, skipped


def name_copies(folder: Path, count: int) -> str:
    copies = "1 copy" if count == 1 else f"{count:,} copies"
    return f"Left out {copies} from an earlier run, in {folder}. Name that folder to use it."
