"""Finds the pose of each shape in a batch, and exports the turned copies."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.conventions import copy_frame, copy_matrix
from qae_studio.files.discover import (
    Source,
    file_place,
    gather_folders,
    real_path,
)
from qae_studio.files.manifest import ManifestRow
from qae_studio.geometry import SURVEY_MODULES
from qae_studio.inference.orient.conventions import Convention, infer
from qae_studio.inference.orient.deciding import decide
from qae_studio.modalities import Modality, find_inputs, modality_for
from qae_studio.runtime.distributed import ALONE, ProcessGroup
from qae_studio.runtime.workers import run_in_workers, start_workers
from qae_studio.workflows.align.earlier_copies import without_copies
from qae_studio.workflows.align.earlier_poses import (
    Earlier,
    find_earlier,
    pose_settings,
    settings_of,
)
from qae_studio.workflows.align.options import AlignOptions
from qae_studio.workflows.align.weighing import Scales, Weighed, weigh_files
from qae_studio.workflows.export import ExportItem, export
from qae_studio.workflows.export.drafts import drafted
from qae_studio.workflows.export.ledger import Ledger
from qae_studio.workflows.export.sharing import agree, gathered, share_of

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


class Listener(NamedTuple):
    """Hears what happens before the first row."""

    weighed: Callable[[], object] = lambda: None
    found: Callable[[list[Convention]], object] = lambda conventions: None


def find_batch(
    paths: Sequence[Path],
    out: Path,
    *,
    dry_run: bool = False,
    gather: Sequence[Path] = (),
    on_copies: Callable[[Path, int], object] = lambda folder, count: None,
) -> list[Source]:
    """The sources under `paths`, less the copies that earlier runs left among them.

    `on_copies` hears of those that are not in `out`. Companions may also come from `gather`.
    """
    more = gather_folders(gather)
    sources, copies = without_copies(find_inputs(paths), paths, out)
    sources = [replace(source, gather=source.gather + more) for source in sources]
    for folder, count in copies.items():
        if real_path(folder) != real_path(out):
            on_copies(folder, count)
    if not sources:
        raise UsageError(f"no shapes found but the copies in {next(iter(copies), out)}")
    if not dry_run and all(file_place(out / s.relative) == file_place(s.path) for s in sources):
        raise UsageError(f"the copies would replace their sources in {out}; choose another folder")
    return sources


def start_readers(sources: Sequence[Source]) -> None:
    """Before the model is opened, so that they get ready meanwhile."""
    start_workers(len(sources), weigh_files.__module__, drafted.__module__, *SURVEY_MODULES)


def align(
    model: "Model",
    sources: Sequence[Source],
    out: Path,
    options: AlignOptions,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
    processes: ProcessGroup = ALONE,
    listener: Listener | None = None,
) -> Generator[ManifestRow, None, None]:
    """A row for each source, in order. What `out` holds of this batch is not posed again.

    Each rank reads, poses and drafts its share. The leader alone holds `out`, moves the
    copies in and is given the rows; the others must still run this to its end.
    """
    from qae_studio.inference.posing import known_category
    from qae_studio.runtime.device import one_thread

    modality = modality_for(model.representation, (source.path for source in sources))
    if not modality.is_solid and options != AlignOptions(options.category, rule=options.rule):
        raise UsageError(
            "presets, axes, origins, units, baking, converting and thumbnails are for meshes; "
            "an image only turns in place"
        )
    if options.category is not None:
        options = replace(options, category=known_category(model, options.category))
    settings = settings_of(model, options)
    sources = [replace(each, relative=options.copies.output(each.relative)) for each in sources]

    def items(ledger: Ledger) -> Generator[ExportItem, None, None]:
        own = share_of(processes, sources)
        rows = {s.path: find_earlier(s, ledger, settings, options) for s in sources}
        made = (
            _mesh_items(model, sources, rows, options, processes, listener or Listener())
            if modality.is_solid
            else _lone_items(modality, model, own, rows, options)
        )
        with closing(made):
            for item, source in zip(made, own, strict=True):
                yield replace(item, settings=settings, gather=source.gather, name=source.name)

    def batch() -> Generator[ExportItem, None, None]:
        # The leader gets here once it holds `out`, and changes nothing there until it has heard
        # from every rank again. So they all read the same ledger.
        agree(processes, sources, out, [settings, options.copies.thumbnails, overwrite, dry_run])
        ledger = Ledger(out)
        posed = items(ledger)
        with closing(posed), closing(posed if dry_run else drafted(posed, out, overwrite)) as own:
            yield from own if processes == ALONE else gathered(processes, own, sources, ledger)

    with one_thread(), closing(batch()) as exported:
        if processes.leads:
            paths = [source.path for source in sources]
            yield from export(exported, out, overwrite=overwrite, dry_run=dry_run, sources=paths)
        else:
            next(exported, None)  # there is none: they go to the leader


def _mesh_items(
    model: "Model",
    sources: Sequence[Source],
    rows: dict[Path, Earlier],
    options: AlignOptions,
    processes: ProcessGroup,
    listener: Listener,
) -> Generator[ExportItem, None, None]:
    """A shape is posed only once all have been weighed, since its neighbours have a say."""
    from qae_studio.inference.posing import grid_resolution, weigh  # workers need no torch

    scales = Scales(
        None
        if options.stated.is_whole
        else partial(weigh, model, category=options.category, rule=options.rule),
        grid_resolution(model, options.category, options.rule),
        options.origin,
        f"evidence {pose_settings(model, options)}",
    )
    weighed: dict[Path, Weighed | FileError] = {}
    wanted = [source.path for source in sources if not rows[source.path].is_done]
    for paths in (wanted, [source.path for source in sources if rows[source.path].is_done]):
        for path, found in weigh_files(paths, scales, processes):
            weighed[path] = found
            listener.weighed()
        if not any(isinstance(each, Weighed) for each in weighed.values()):
            break  # nothing is left to pose
    evidence = {
        file_place(path): each.evidence.given(options.stated)
        for path, each in weighed.items()
        if isinstance(each, Weighed)
    }
    priors, conventions = infer(evidence)
    listener.found(conventions if options.stated.up is None else [])

    for source in share_of(processes, sources):
        earlier, result = rows[source.path], weighed.get(source.path)
        if isinstance(result, FileError) and not earlier.is_done:
            yield ExportItem(source.path, source.relative, error=result.cause)
        elif earlier.row and earlier.is_for_other_copies:
            assert isinstance(result, Weighed)
            yield _with_options(_carried_over(source, earlier, result, options), result, options)
        elif earlier.row:
            item = ExportItem.repeating(earlier.row, source.relative, earlier.has_changed)
            yield replace(item, has_thumbnail=item.has_thumbnail or options.copies.thumbnails)
        else:
            assert isinstance(result, Weighed)
            place = file_place(source.path)
            yield _posed(source, replace(result, evidence=evidence[place]), priors[place], options)


def _posed(source: Source, shape: Weighed, prior: np.ndarray, options: AlignOptions) -> ExportItem:
    suffix = source.path.suffix
    try:
        frame = copy_frame(suffix, shape.evidence.frame, options.up, options.front)
    except UsageError as error:
        return ExportItem(source.path, source.relative, error=f"{error}; give an up as well")
    pose = decide(shape.evidence, prior, frame)
    matrix = copy_matrix(suffix, shape.outline, pose.rotation, frame, options.origin)
    item = ExportItem.of_pose(source, pose, shape.seal)
    item = replace(item, matrix=matrix, up=frame.up, front=frame.front, origin=options.origin)
    return _with_options(item, shape, options)


def _carried_over(
    source: Source, earlier: Earlier, shape: Weighed, options: AlignOptions
) -> ExportItem:
    """The plain copy in the pose of a row that was made for other units, or another format."""
    row = earlier.row
    assert row is not None
    item = ExportItem.repeating(row, source.relative, earlier.has_changed)
    item = replace(item, row=None, scale=1.0 if row.unit else row.scale)
    if not row.convert:
        return item
    frame = copy_frame(source.path.suffix, shape.evidence.frame, options.up, options.front)
    return item.in_frame(row.frame, frame)


def _with_options(item: ExportItem, shape: Weighed, options: AlignOptions) -> ExportItem:
    is_asked = bool(options.up or options.front)
    return item.with_options(options.copies, is_frame_asked=is_asked, declared_unit=shape.unit)


def _lone_items(
    modality: Modality,
    model: "Model",
    sources: Sequence[Source],
    rows: dict[Path, Earlier],
    options: AlignOptions,
) -> Generator[ExportItem, None, None]:
    """Each is posed by itself, as soon as it is read."""
    read = modality.read_sealed
    jobs = ((s, s.path, None if rows[s.path].is_done else partial(read, s.path)) for s in sources)
    with closing(run_in_workers(jobs)) as results:
        for source, result in results:
            if isinstance(result, FileError):
                yield ExportItem(source.path, source.relative, error=result.cause)
            elif row := rows[source.path].row:
                yield ExportItem.repeating(row, source.relative, result is not None)
            else:
                assert result is not None
                seal, sample = result
                pose = modality.find_pose(model, sample, options.category, options.rule)
                yield ExportItem.of_pose(source, pose, seal)
