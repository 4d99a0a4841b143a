"""Export from the document: the same poses that the views draw, in a chosen frame."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.conventions import copy_matrix, needs_bounds
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.meshes import read_shape
from qae_studio.files.project import ExportChoices, Scope
from qae_studio.geometry.frames import Frame, Origin
from qae_studio.runtime.jobs import Job, job_cancelled
from qae_studio.runtime.workers import run_in_workers
from qae_studio.session.session import Session
from qae_studio.session.shelf import Shelf, ShownPose
from qae_studio.session.state import sentence
from qae_studio.workflows.export import ExportItem, export, exporter

NOT_EXPORTED = "Not exported"
CHANGED = "the file has changed since it was opened; add it again to see it as it is now"


@dataclass
class ExportTally:
    total: int
    written: int = 0
    failed: int = 0
    noted: set[Path] = field(default_factory=set)  # sources whose copies have a note
    blocked: list[Path] = field(default_factory=list)  # sources whose copies would replace a file
    # By source: the companions that its copy points at, as they lie outside the added folders.
    outside: dict[Path, tuple[Path, ...]] = field(default_factory=dict)

    @property
    def done(self) -> int:
        return self.written + self.failed + len(self.blocked)


def choose(session: Session, choices: ExportChoices) -> None:
    if choices != session.document.export:
        old, document = session.document.export, replace(session.document, export=choices)
        if (old.preset, old.frame) != (choices.preset, choices.frame):
            document = document.to_settle()  # of poses that look alike, the least turn is taken
        session.commit("Export settings", document, is_work=bool(session.project_path))


def scopes(
    session: Session, selected: Sequence[Path], listed: Sequence[Path]
) -> dict[Scope, Sequence[Path]]:
    """The sets of shapes that can be exported. Any but the first is there if it has a shape."""
    reviewed = [row.path for row in session.posed_rows() if row.sure or row.checked]
    sets = list(session.rows), selected, listed, reviewed
    return {
        scope: paths
        for scope, paths in zip(get_args(Scope), sets, strict=True)
        if scope == "all" or any(map(session.holds, paths))
    }


def gather(session: Session, outside: dict[Path, tuple[Path, ...]]) -> None:
    """Lets these very files be copied with these shapes, and nothing else from their folders."""
    rows = (row for path, row in session.document.rows.items() if path in outside)
    allowed = (replace(row, gather=(*row.gather, *outside[row.path])) for row in rows)
    document = session.document.with_rows(allowed)
    session.commit("Bring files along", document, is_work=bool(session.project_path))


def start_export(
    session: Session,
    *,
    overwrite: bool,
    on_progress: Callable[[ExportTally], object],
    on_done: Callable[[ExportTally], object],
    only: Collection[Path] | None = None,
    shelf: Shelf | None = None,
    folder: Path | None = None,
) -> Job:
    """Every file of the shelf, or `only` these. By default, the meshes to the chosen folder."""
    shelf, choices = shelf or session, session.document.export
    folder = folder or choices.folder
    assert folder is not None
    library, wanted = list(shelf.rows), set(shelf.rows if only is None else only)
    paths = [path for path in library if path in wanted]
    plans = [
        ExportItem(path, shelf.rows[path].relative, error=shelf.errors[path])
        if path in shelf.errors
        else shelf.shown_pose(path)
        for path in paths
    ]
    tally, notes = ExportTally(len(plans)), shelf.export_notes
    for path in paths:
        notes.pop(path, None)

    def record(entry: ManifestRow) -> None:
        path, note = paths[tally.done], " ".join(map(sentence, entry.notes))
        if entry.status != "failed":
            tally.written += 1
            if entry.notes:
                tally.noted.add(path)
            if entry.outside:
                tally.outside[path] = entry.outside
        else:
            cause = CHANGED if entry.error == exporter.CHANGED else entry.error
            note = f"{NOT_EXPORTED}: {cause}." * isinstance(plans[tally.done], ShownPose)
            if entry.blocked:
                tally.blocked.append(path)
            else:
                tally.failed += 1
        if note:
            notes[path] = note
        session.shapes_changed.emit()
        on_progress(tally)

    def work() -> Iterator[ManifestRow]:
        jobs = ((plan, p, _measuring(plan, choices)) for p, plan in zip(paths, plans, strict=True))
        with closing(run_in_workers(jobs, job_cancelled)) as measured:
            items = (_item(plan, matrix, choices) for plan, matrix in measured)
            yield from export(
                items,
                folder,
                overwrite=overwrite,
                sources=paths,
                others=library,
                cancelled=job_cancelled,
            )

    return session.jobs.submit("export", work, on_item=record, on_done=lambda _: on_done(tally))


def _measuring(plan: ShownPose | ExportItem, choices: ExportChoices) -> Callable | None:
    """For a worker: an exact origin needs the whole mesh, which the session does not keep."""
    if isinstance(plan, ExportItem) or not plan.frame:
        return None
    if not needs_bounds(plan.row.path.suffix, choices.origin, plan.is_far):
        return None
    return partial(_placement_of, plan.row.path, plan.rotation, plan.frame, choices.origin)


def _placement_of(path: Path, rotation: np.ndarray, frame: Frame, origin: Origin) -> np.ndarray:
    return copy_matrix(path.suffix, read_shape(path), rotation, frame, origin)


def _item(
    plan: ShownPose | ExportItem, matrix: np.ndarray | FileError | None, choices: ExportChoices
) -> ExportItem:
    if isinstance(plan, ExportItem):
        return plan
    row, frame = plan.row, plan.frame
    if isinstance(matrix, FileError):
        return ExportItem(row.path, row.relative, error=matrix.cause)
    if frame is None:
        matrix = np.eye(4)
        matrix[:3, :3] = plan.rotation
    elif matrix is None:
        matrix = copy_matrix(row.path.suffix, None, plan.rotation, frame, choices.origin)
    if choices.preset == "manifest" and choices.origin == "keep" and any(row.shift):
        matrix[:3, 3] = row.shift
    settled = row.sure or row.checked
    item = ExportItem(
        row.path,
        row.relative,
        matrix=matrix,
        status="aligned" if settled else "unsure",
        category=row.category,
        confidence=row.confidence,
        up_confidence=row.up_confidence,
        front_confidence=row.front_confidence,
        message="" if settled else row.message,
        corrected=row.decided,
        seal=plan.seal,
        gather=row.gather,
    )
    if frame is None:
        return item
    return replace(item, up=frame.up, front=frame.front, origin=choices.origin).with_options(
        choices.copies,
        is_frame_asked=choices.preset != "format",
        declared_unit=plan.declared_unit,
        corrected_unit=row.unit,
    )
