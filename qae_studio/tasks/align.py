"""Finds the pose of each shape in a batch, and exports the turned copies."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qae_studio.errors import FileError, UsageError
from qae_studio.files.conventions import copy_frame, copy_matrix, needs_bounds
from qae_studio.files.images import Picture, read_picture
from qae_studio.files.manifest import Entry
from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.buffers import seal_of
from qae_studio.files.seal import Seal, short_digest
from qae_studio.geometry.frames import Frame, Origin, declared_frame, is_far
from qae_studio.geometry.pose import Rule
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.learning.team import ALONE, Team
from qae_studio.tasks.discover import (
    Source,
    file_place,
    gather_folders,
    real_path,
    require_meshes_or_images,
)
from qae_studio.tasks.earlier_copies import without_copies
from qae_studio.tasks.export import ExportItem, export
from qae_studio.tasks.export.drafts import drafted
from qae_studio.tasks.export.ledger import Ledger
from qae_studio.tasks.export.sharing import agree, gathered, share_of
from qae_studio.tasks.workers import run_in_workers

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

# Raise it when the same options come to give other copies, so that older ones are not kept as done.
_RULES = 2


@dataclass(frozen=True)
class AlignOptions:
    category: str | None = None
    up: str | None = None  # None: what each file declares
    front: str | None = None  # None: the usual one for `up`, else what each file declares
    origin: Origin = "keep"
    rule: Rule = "scores"

    def __post_init__(self) -> None:
        if self.up and self.front:
            Frame(self.up, self.front)  # refuses two axes that are the same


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
    sources, copies = without_copies(require_meshes_or_images(paths), paths, out)
    sources = [replace(source, gather=source.gather + more) for source in sources]
    for folder, count in copies.items():
        if real_path(folder) != real_path(out):
            on_copies(folder, count)
    if not sources:
        raise UsageError(f"no shapes found but the copies in {next(iter(copies), out)}")
    if not dry_run and all(file_place(out / s.relative) == file_place(s.path) for s in sources):
        raise UsageError(f"the copies would replace their sources in {out}; choose another folder")
    return sources


def align(
    model: "Model",
    sources: Sequence[Source],
    out: Path,
    options: AlignOptions,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
    team: Team = ALONE,
) -> Generator[Entry, None, None]:
    """A row for each source, in order. What `out` holds of this batch is not posed again.

    In a team, each rank reads, poses and drafts its share. The leader alone holds `out`, moves the
    copies in and is given the rows; the others must still run this to its end.
    """
    from qae_studio.learning.device import one_thread
    from qae_studio.tasks.posing import known_category

    if model.representation == "depth" and (
        options.up or options.front or options.origin != "keep"
    ):
        raise UsageError(
            "--preset, --up, --front and --origin are for meshes; an image only turns in place"
        )
    if options.category is not None:
        options = replace(options, category=known_category(model, options.category))
    settings = f"{short_digest([model.fingerprint, vars(options)])}-{_RULES}"

    def batch() -> Generator[ExportItem, None, None]:
        # The leader gets here once it holds `out`, and changes nothing there until it has heard
        # from every rank again. So they all read the same ledger.
        agree(team, sources, out, [settings, overwrite, dry_run])
        ledger = Ledger(out)
        posed = _items(model, share_of(team, sources), ledger, options, settings)
        with closing(posed), closing(posed if dry_run else drafted(posed, out, overwrite)) as own:
            yield from own if team == ALONE else gathered(team, own, sources, ledger)

    with one_thread(), closing(batch()) as items:
        if team.leads:
            paths = [source.path for source in sources]
            yield from export(items, out, overwrite=overwrite, dry_run=dry_run, sources=paths)
        else:
            next(items, None)  # there is none: they go to the leader


def _items(
    model: "Model", sources: Sequence[Source], ledger: Ledger, options: AlignOptions, settings: str
) -> Generator[ExportItem, None, None]:
    read_file: Callable[[Path], Any] = read_picture
    if model.representation == "voxels":
        read_file = partial(_read, resolution=model.resolution, origin=options.origin)

    def jobs() -> Iterator[tuple[tuple[Source, Entry | None], Path, partial | None]]:
        for source in sources:
            row = ledger.row_for(source.path, source.relative.as_posix())
            read = partial(_sealed, read_file, source.path)
            if not (row and _made_with(row, settings)):
                yield (source, None), source.path, read
            elif ledger.digests.source_changed(row):
                yield (source, row if row.corrected else None), source.path, read
            else:
                yield (source, row), source.path, None

    with closing(run_in_workers(jobs())) as results:
        for (source, row), result in results:
            if isinstance(result, FileError):
                yield ExportItem(source.path, source.relative, error=result.cause)
                continue
            if row:
                item = ExportItem.repeating(row, source.relative, source_changed=result is not None)
            else:
                assert result is not None
                seal, read = result
                if isinstance(read, Picture):
                    item = _turn(model, source, read, seal, options)
                else:
                    item = _pose(model, source, read[0], read[1], seal, options)
            yield replace(item, settings=settings, gather=source.gather)


def _made_with(row: Entry, settings: str) -> bool:
    """A pose that the user chose outlives a change of our rules."""
    before = row.receipt.settings if row.receipt else ""
    return before == settings or (row.corrected and before.split("-")[0] == settings.split("-")[0])


def _sealed(read: Callable[[Path], Any], path: Path) -> tuple[Seal, Any]:
    return seal_of(path), read(path)


def _read(path: Path, resolution: int, origin: Origin) -> tuple[Survey, Shape | None]:
    """What posing needs and, if placing needs one, a stand-in with the shape's bounds."""
    shape = read_shape(path)
    survey = Survey(shape, resolution)
    survey.work_ahead()
    if needs_bounds(path.suffix, origin, is_far(shape)):
        return survey, Shape(shape.used_vertices(), cell_size=shape.cell_size)
    return survey, None


def _turn(
    model: "Model", source: Source, picture: Picture, seal: Seal, options: AlignOptions
) -> ExportItem:
    from qae_studio.tasks.turning import find_turn

    pose = find_turn(model, picture.depth, category=options.category, rule=options.rule)
    return ExportItem.of_image(source, pose, seal)


def _pose(
    model: "Model",
    source: Source,
    survey: Survey,
    outline: Shape | None,
    seal: Seal,
    options: AlignOptions,
) -> ExportItem:
    from qae_studio.tasks.posing import find_pose  # workers import this module, and need no torch

    suffix, declared = source.path.suffix, declared_frame(survey.cloud)
    try:
        frame = copy_frame(suffix, declared, options.up, options.front)
    except UsageError as error:
        return ExportItem(source.path, source.relative, error=f"{error}; give --up as well")
    pose = find_pose(model, survey, category=options.category, rule=options.rule, frame=frame)
    # An unknown shape is taken to stand as its file declares, so one output has one convention.
    rotation = declared.matrix.T if pose.category is None else pose.rotation
    return ExportItem(
        source.path,
        source.relative,
        matrix=copy_matrix(suffix, outline, rotation, frame, options.origin),
        up=frame.up,
        front=frame.front,
        origin=options.origin,
        status=pose.status,
        category=pose.category,
        confidence=pose.confidence,
        message=pose.message,
        seal=seal,
    )
