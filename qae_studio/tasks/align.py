"""Finds the pose of each shape in a batch, and exports the turned copies."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.images import Picture, read_picture
from qae_studio.files.manifest import Entry, short_digest
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.frames import Frame, Origin, placement
from qae_studio.geometry.pose import Rule
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.learning.team import ALONE, Team
from qae_studio.tasks.contact_sheet import is_sheet
from qae_studio.tasks.discover import Source, file_place, real_path, require_meshes_or_images
from qae_studio.tasks.export import ExportItem, export
from qae_studio.tasks.export.drafts import drafted
from qae_studio.tasks.export.ledger import Ledger
from qae_studio.tasks.export.sharing import agree, gathered, share_of
from qae_studio.tasks.workers import run_in_workers

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


@dataclass(frozen=True)
class AlignOptions:
    category: str | None = None
    up: str | None = None  # None: what each file declares
    front: str | None = None  # None: the usual one for that up
    origin: Origin = "keep"
    rule: Rule = "scores"

    def __post_init__(self) -> None:
        if self.up:
            self.frame(None)  # refuses two axes that are the same

    def frame(self, declared_up: str | None) -> Frame:
        usual = Frame.with_up(self.up or declared_up)
        return Frame(usual.up, self.front or usual.front)


def find_batch(paths: Sequence[Path], out: Path, *, dry_run: bool = False) -> list[Source]:
    """The sources under `paths`, less our own copies where `out` lies inside one of them."""
    sources = require_meshes_or_images(paths)
    root = real_path(out)
    copies = {
        file_place(out / row.output) for row in Ledger(out).rows if row.output and not row.planned
    }

    def is_copy(source: Source) -> bool:
        if real_path(source.path.parent) == root and is_sheet(source.path):
            return True
        named = source.path.parents[len(source.relative.parts) - 1]
        return file_place(source.path) in copies and not real_path(named).is_relative_to(root)

    sources = [source for source in sources if not is_copy(source)]
    if not sources:
        raise UsageError(f"no shapes found but the copies in {out}")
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
        raise UsageError("--up, --front and --origin are for meshes; an image only turns in place")
    if options.category is not None:
        options = replace(options, category=known_category(model, options.category))
    settings = short_digest([model.fingerprint, vars(options)])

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
        read_file = partial(
            _read, resolution=model.resolution, with_bounds=options.origin != "keep"
        )

    def jobs() -> Iterator[tuple[tuple[Source, Entry | None], Path, partial | None]]:
        for source in sources:
            row = ledger.row_for(source.path, source.relative.as_posix())
            read = partial(read_file, source.path)
            if not (row and row.receipt and row.receipt.settings == settings):
                yield (source, None), source.path, read
            elif ledger.digests.source_changed(row):
                yield (source, row if row.corrected else None), source.path, read
            else:
                yield (source, row), source.path, None

    with closing(run_in_workers(jobs())) as results:
        for (source, row), result in results:
            if isinstance(result, FileError):
                yield ExportItem(source.path, source.relative, error=result.cause)
            elif row:
                yield ExportItem.repeating(row, source.relative, source_changed=result is not None)
            elif isinstance(result, Picture):
                yield _turn(model, source, result, options, settings)
            elif result:
                survey, outline = result
                yield _pose(model, source, survey, outline, options, settings)


def _read(path: Path, resolution: int, with_bounds: bool) -> tuple[Survey, Shape]:
    """What posing needs, and a stand-in whose bounds are the shape's under any rotation."""
    shape = read_shape(path)
    survey = Survey(shape, resolution)
    survey.work_ahead()
    if with_bounds:
        return survey, Shape(shape.used_vertices(), cell_size=shape.cell_size)
    return survey, survey.cloud


def _turn(
    model: "Model", source: Source, picture: Picture, options: AlignOptions, settings: str
) -> ExportItem:
    from qae_studio.tasks.turning import find_turn

    pose = find_turn(model, picture.depth, category=options.category, rule=options.rule)
    return replace(ExportItem.of_image(source, pose), settings=settings)


def _pose(
    model: "Model",
    source: Source,
    survey: Survey,
    outline: Shape,
    options: AlignOptions,
    settings: str,
) -> ExportItem:
    from qae_studio.tasks.posing import find_pose  # workers import this module, and need no torch

    try:
        frame = options.frame(survey.cloud.declared_up)
    except UsageError as error:
        return ExportItem(source.path, source.relative, error=f"{error}; give --up as well")
    pose = find_pose(model, survey, category=options.category, rule=options.rule, frame=frame)
    known = pose.category is not None
    return ExportItem(
        source.path,
        source.relative,
        matrix=placement(outline, pose.rotation, frame, options.origin) if known else np.eye(4),
        up=frame.up if known else None,
        front=frame.front if known else None,
        origin=options.origin if known else None,
        status=pose.status,
        category=pose.category,
        confidence=pose.confidence,
        message=pose.message,
        settings=settings,
    )
