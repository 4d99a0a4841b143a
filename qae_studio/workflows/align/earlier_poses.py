"""Which rows of an output folder a new run takes as they are."""

from dataclasses import asdict, astuple, replace
from typing import TYPE_CHECKING, NamedTuple

from qae_studio.files.copy_options import CopyOptions
from qae_studio.files.discover import Source
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.seal import short_digest
from qae_studio.workflows.align.options import AlignOptions
from qae_studio.workflows.export.ledger import Ledger

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

# Raise it when the same options come to give other copies, so that older ones are not kept as done.
_RULES = 3


class Earlier(NamedTuple):
    """What the output folder holds of a source."""

    row: ManifestRow | None = None  # whose pose stands
    has_changed: bool = False  # the source, since then
    is_for_other_copies: bool = False  # with other units, baking or format

    @property
    def is_done(self) -> bool:
        return self.row is not None and not (self.has_changed or self.is_for_other_copies)


def pose_settings(model: "Model", options: AlignOptions) -> str:
    """A digest of all that chooses a pose."""
    bearing = {key: value for key, value in asdict(options).items() if key != "copies"}
    return f"{short_digest([model.fingerprint, bearing])}-{_RULES}"


def settings_of(model: "Model", options: AlignOptions) -> str:
    """For a receipt: a digest of what else changes the copy, if anything does, and then that."""
    copies = replace(options.copies, thumbnails=False)
    form = "" if copies == CopyOptions() else f"{short_digest(astuple(copies))}/"
    return form + pose_settings(model, options)


def find_earlier(source: Source, ledger: Ledger, settings: str, options: AlignOptions) -> Earlier:
    """A pose that the user chose also serves a copy in other units, or in another format."""
    form, _, posing = settings.rpartition("/")
    suffixes = source.relative.suffix, source.path.suffix, ".glb"
    for name in dict.fromkeys(
        source.relative.with_name(source.relative.stem + s) for s in suffixes
    ):
        row = ledger.row_for(source.path, name.as_posix())
        if row and row.receipt:
            old_form, _, old_posing = row.receipt.settings.rpartition("/")
            if old_posing == posing or _outlives(row, old_posing, options):
                changed = ledger.digests.source_changed(row)
                earlier = Earlier(row, changed, old_form != form or name != source.relative)
                if earlier.is_done or row.corrected:
                    return earlier
    return Earlier()


def _outlives(row: ManifestRow, posing: str, options: AlignOptions) -> bool:
    """A pose that the user chose outlives a new release, with its new model and rules."""
    is_older = bool(posing) and not posing.endswith(f"-{_RULES}")
    asked = (options.up or row.up, options.front or row.front, options.origin)
    return is_older and row.corrected and asked == (row.up, row.front, row.origin or "keep")
