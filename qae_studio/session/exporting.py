"""Export from the document: the same poses that the views draw, in a chosen frame."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.conventions import copy_matrix, needs_bounds
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.project import ExportChoices
from qae_studio.geometry.frames import Frame, Origin
from qae_studio.runtime.jobs import Job, job_cancelled
from qae_studio.session.document import Row
from qae_studio.session.loaded import Loaded
from qae_studio.session.session import Session, sentence

if TYPE_CHECKING:
    from qae_studio.workflows.export import ExportItem

NOT_EXPORTED = "Not exported"
CHANGED = "the file has changed since it was opened; add it again to see it as it is now"


@dataclass
class Outcome:
    total: int
    written: int = 0
    failed: int = 0
    blocked: list[Path] = field(default_factory=list)  # sources whose copies would replace a file
    # By source: the companions that its copy points at, as they lie outside the added folders.
    outside: dict[Path, tuple[Path, ...]] = field(default_factory=dict)

    @property
    def done(self) -> int:
        return self.written + self.failed + len(self.blocked)


@dataclass(frozen=True, eq=False)
class _Plan:
    """One row as it stood on screen when the export began."""

    row: Row
    error: str | None = None
    frame: Frame = field(default_factory=Frame)
    loaded: Loaded | None = None

    @property
    def rotation(self) -> np.ndarray:
        """A shape with no pose stands as its file declares."""
        assert self.loaded is not None
        return self.loaded.declared.matrix.T if self.row.rotation is None else self.row.rotation


def choose(session: Session, choices: ExportChoices) -> None:
    if choices != session.document.export:
        old, document = session.document.export, replace(session.document, export=choices)
        if (old.preset, old.frame) != (choices.preset, choices.frame):
            document = document.to_settle()  # of poses that look alike, the least turn is taken
        session.commit("Export settings", document, is_work=bool(session.project_path))


def gather(session: Session, outside: dict[Path, tuple[Path, ...]]) -> None:
    """Lets these very files be copied with these shapes, and nothing else from their folders."""
    rows = (row for path, row in session.document.rows.items() if path in outside)
    allowed = (replace(row, gather=(*row.gather, *outside[row.path])) for row in rows)
    document = session.document.with_rows(allowed)
    session.commit("Bring files along", document, is_work=bool(session.project_path))


def can_export(session: Session) -> bool:
    """Not while any shape is still to be read, or to be posed by a model that works."""
    rows = [row for path, row in session.document.rows.items() if path not in session.errors]
    if not rows or any(row.path not in session.shapes for row in rows):
        return False
    return bool(session.model_error) or session.posing.is_final


def start_export(
    session: Session,
    *,
    overwrite: bool,
    on_progress: Callable[[Outcome], object],
    on_done: Callable[[Outcome], object],
    only: Collection[Path] | None = None,
) -> Job:
    """Every shape, or `only` these."""
    document = session.document
    plans = [
        _Plan(row, error=session.errors[path])
        if path in session.errors
        else _Plan(row, frame=session.frame(path), loaded=session.shapes[path])
        for path, row in document.rows.items()
        if only is None or path in only
    ]
    outcome = Outcome(len(plans))
    kept = () if only is None else session.export_notes.keys() - set(only)
    session.export_notes = {path: session.export_notes[path] for path in kept}

    def record(entry: ManifestRow) -> None:
        plan = plans[outcome.done]
        path, note = plan.row.path, " ".join(map(sentence, entry.notes))
        if entry.status != "failed":
            outcome.written += 1
            if entry.outside:
                outcome.outside[path] = entry.outside
        else:
            note = "" if plan.error else f"{NOT_EXPORTED}: {failure(entry)}."
            if entry.blocked:
                outcome.blocked.append(path)
            else:
                outcome.failed += 1
        if note:
            session.export_notes[path] = note
        session.shapes_changed.emit()
        on_progress(outcome)

    work = partial(_export, plans, document.export, overwrite)
    return session.jobs.submit("export", work, on_item=record, on_done=lambda _: on_done(outcome))


def failure(entry: ManifestRow) -> str | None:
    """Why a row failed, with the window's remedy for a source that was saved again."""
    from qae_studio.workflows.export import exporter

    return CHANGED if entry.error == exporter.CHANGED else entry.error


def _export(plans: list[_Plan], choices: ExportChoices, overwrite: bool) -> Iterator[ManifestRow]:
    from qae_studio.runtime.workers import run_in_workers
    from qae_studio.workflows.export import export

    assert choices.folder is not None

    def measuring(plan: _Plan) -> Callable[[], np.ndarray] | None:
        path, loaded = plan.row.path, plan.loaded
        if not (loaded and needs_bounds(path.suffix, choices.origin, loaded.is_far)):
            return None
        return partial(_placement_of, path, plan.rotation, plan.frame, choices.origin)

    jobs = ((plan, plan.row.path, measuring(plan)) for plan in plans)
    with closing(run_in_workers(jobs, job_cancelled)) as measured:
        yield from export(
            (_item(plan, matrix, choices) for plan, matrix in measured),
            choices.folder,
            overwrite=overwrite,
            sources=[plan.row.path for plan in plans],
            cancelled=job_cancelled,
        )


def _placement_of(path: Path, rotation: np.ndarray, frame: Frame, origin: Origin) -> np.ndarray:
    """Runs in a worker: an exact origin needs the whole mesh, which the session does not keep."""
    from qae_studio.files.meshes import read_shape

    return copy_matrix(path.suffix, read_shape(path), rotation, frame, origin)


def _item(plan: _Plan, matrix: np.ndarray | FileError | None, choices: ExportChoices) -> ExportItem:
    from qae_studio.workflows.export import ExportItem

    row = plan.row
    item = ExportItem(source=row.path, relative=row.relative)
    if plan.loaded is None:
        return replace(item, error=plan.error)
    if isinstance(matrix, FileError):
        return replace(item, error=matrix.cause)
    if matrix is None:
        matrix = copy_matrix(row.path.suffix, None, plan.rotation, plan.frame, choices.origin)
    if choices.preset == "manifest" and choices.origin == "keep" and any(row.shift):
        matrix[:3, 3] = row.shift
    settled = row.sure or row.checked
    return replace(
        item,
        matrix=matrix,
        status="aligned" if settled else "unsure",
        category=row.category,
        confidence=row.confidence,
        up_confidence=row.up_confidence,
        front_confidence=row.front_confidence,
        message="" if settled else row.message,
        corrected=row.decided,
        up=plan.frame.up,
        front=plan.frame.front,
        origin=choices.origin,
        seal=plan.loaded.stamp,
        gather=row.gather,
    )
