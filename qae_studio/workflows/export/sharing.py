"""Brings the items that the ranks have made together, in the order of their sources."""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.errors import UsageError
from qae_studio.files.discover import Source
from qae_studio.files.seal import Seal, short_digest
from qae_studio.runtime.distributed import ProcessGroup
from qae_studio.workflows.export.item import ExportItem
from qae_studio.workflows.export.ledger import Ledger
from qae_studio.workflows.export.staging import Staged

_ROUND = 8  # items a rank: enough to even out their costs, and little to lose to an interruption
_DRAFT_PATHS = ("inputs", "outside")


def share_of(processes: ProcessGroup, sources: Sequence[Source]) -> Sequence[Source]:
    return sources[processes.rank :: processes.size]


def agree(processes: ProcessGroup, sources: Sequence[Source], out: Path, options: object) -> None:
    """Waits for every rank, and refuses a process group whose members were given different jobs."""
    places: list[object] = [(str(s.path.absolute()), str(s.relative)) for s in sources]
    places += sorted(map(str, {place for source in sources for place in source.gather}))
    if len(set(processes.exchange(short_digest([places, str(out.absolute()), options])))) > 1:
        raise UsageError(
            "the processes do not see the same files, model and options; run one command "
            "on every machine, with the folders shared under the same paths"
        )


def gathered(
    processes: ProcessGroup, own: Iterator[ExportItem], sources: Sequence[Source], ledger: Ledger
) -> Generator[ExportItem, None, None]:
    """`own` are the items of this rank's share. Only the leader is given any back."""
    step = _ROUND * processes.size
    for start in range(0, len(sources), step):
        shares = processes.exchange([_encoded(item) for item in islice(own, _ROUND)])
        if processes.leads:
            in_order = filter(None, chain.from_iterable(zip_longest(*shares)))
            for source, fields in zip(sources[start : start + step], in_order, strict=True):
                yield _decoded(fields, source, ledger)


def _encoded(item: ExportItem) -> dict[str, Any]:
    fields = {key: value for key, value in vars(item).items() if key not in ("source", "relative")}
    fields["row"] = item.row is not None
    fields["gather"] = list(map(str, item.gather))
    if item.matrix is not None:
        fields["matrix"] = item.matrix.tolist()
    if item.confidence is not None:
        fields["confidence"] = float(item.confidence)
    if draft := item.draft:
        files = {path: waiting.name for path, waiting in draft.files.items()}
        paths = {key: list(map(str, getattr(draft, key))) for key in _DRAFT_PATHS}
        fields["draft"] = vars(draft) | paths | {"files": files}
    return fields


def _decoded(fields: dict[str, Any], source: Source, ledger: Ledger) -> ExportItem:
    row = ledger.row_for(source.path, source.relative.as_posix()) if fields["row"] else None
    if fields["matrix"] is not None:
        fields["matrix"] = np.array(fields["matrix"])
    if draft := fields["draft"]:
        draft["files"] = {path: ledger.work / Path(n).name for path, n in draft["files"].items()}
        draft |= {key: tuple(map(Path, draft[key])) for key in _DRAFT_PATHS}
        fields["draft"] = Staged(**draft | {"notes": tuple(draft["notes"])})
    if seal := fields["seal"]:
        fields["seal"] = Seal(seal[0], tuple(seal[1]))
    fields["gather"] = tuple(map(Path, fields["gather"]))
    fields["row"] = row
    return ExportItem(row.source_path if row else source.path, source.relative, **fields)
