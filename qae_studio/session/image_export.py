"""Export of the document's images, turned as they are on screen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from qae_studio.files.manifest import ManifestRow
from qae_studio.files.project import SavedImage
from qae_studio.geometry.planar import turn_matrix
from qae_studio.runtime.jobs import job_cancelled
from qae_studio.session.depth_maps import Study
from qae_studio.session.exporting import CHANGED, NOT_EXPORTED, Outcome, failure
from qae_studio.session.loaded import file_stamp
from qae_studio.session.session import Session, sentence

_Plan = tuple[SavedImage, Study | str]  # as it stood when the export began, or why it has no turn


def can_export(session: Session) -> bool:
    depth = session.depth
    answered = all(
        path in depth.studies or path in depth.errors for path in session.document.images
    )
    idle = not (depth.busy or session.jobs.busy("export"))
    return depth.are_images and answered and idle and bool(depth.studies)


def start_export(
    session: Session, folder: Path, *, overwrite: bool, on_done: Callable[[Outcome], object]
) -> None:
    depth, document = session.depth, session.document
    plans: list[_Plan] = [
        (image, depth.errors.get(path) or depth.studies[path])
        for path, image in document.images.items()
    ]
    outcome = Outcome(len(plans))
    depth.export_notes = {}

    def record(entry: ManifestRow) -> None:
        image, study = plans[outcome.done]
        if entry.blocked:
            outcome.blocked.append(image.path)
        elif entry.status == "failed":
            outcome.failed += 1
        else:
            outcome.written += 1
        if entry.status == "failed" and isinstance(study, Study):
            depth.export_notes[image.path] = f"{NOT_EXPORTED}: {failure(entry)}."
        elif entry.notes:
            depth.export_notes[image.path] = " ".join(map(sentence, entry.notes))
        session.notify(f"Exporting… {outcome.done:,} of {outcome.total:,}")

    work = partial(_export, plans, folder, overwrite)
    session.jobs.submit(
        "export",
        work,
        on_item=record,
        on_done=lambda _: on_done(outcome),
        on_finished=depth.changed.emit,
    )
    depth.changed.emit()


def _export(plans: list[_Plan], folder: Path, overwrite: bool) -> Iterator[ManifestRow]:
    from qae_studio.files.discover import Source
    from qae_studio.files.seal import Seal
    from qae_studio.workflows.export import ExportItem, export

    def item(image: SavedImage, study: Study | str) -> ExportItem:
        seal = Seal.over(image.path, ())  # first, so that the stamp vouches for it
        if isinstance(study, str) or file_stamp(image.path) != study.stamp:
            error = study if isinstance(study, str) else CHANGED
            return ExportItem(image.path, image.relative, error=error)
        pose = study.pose
        if image.degrees is not None:
            pose = replace(pose, rotation=turn_matrix(image.degrees), status="aligned", message="")
        made = ExportItem.of_pose(Source(image.path, image.relative), pose, seal)
        return replace(made, corrected=image.degrees is not None)

    items = [item(*plan) for plan in plans]
    yield from export(items, folder, overwrite=overwrite, cancelled=job_cancelled)
