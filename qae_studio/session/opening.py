"""Documents from projects and manifests, and back into projects."""

import operator
import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qae_studio.errors import StudioError
from qae_studio.files.copy_options import CopyOptions
from qae_studio.files.discover import file_place, find_sources, real_path
from qae_studio.files.images import is_image
from qae_studio.files.manifest import ManifestRow, read_manifest
from qae_studio.files.project import (
    SUFFIX,
    ExportChoices,
    Project,
    SavedImage,
    read_project,
    write_project,
)
from qae_studio.geometry.frames import Origin
from qae_studio.geometry.planar import turn_matrix, turn_of
from qae_studio.geometry.units import UNITS, unit_name
from qae_studio.session.document import Document, Row, same_rotation
from qae_studio.session.session import MOST_SHAPES, TOO_MANY, Session
from qae_studio.session.state import MISSING


class Opened(NamedTuple):
    document: Document
    project_path: Path | None  # None for a manifest
    odd_rows: int  # of a manifest, which Export would not repeat


def is_document(path: Path) -> bool:
    """A project or a manifest, which replaces the document; anything else is added to it."""
    return path.suffix.lower() in (SUFFIX, ".json") and not os.path.isdir(path)  # noqa: PTH112


def open_document(session: Session, path: Path) -> None:
    """Raises StudioError, and then leaves the session as it was."""
    take_document(session, read_document(path))


def read_document(path: Path) -> Opened:
    """For a job, since it unpacks any archive that has left the cache."""
    path, entries = path.absolute(), []
    if path.suffix.lower() == SUFFIX:
        project = read_project(path)
        rows = (
            replace(Row(**vars(row)), path=file_place(row.path), held=True) for row in project.rows
        )
        landmarks = project.landmarks.relinked(file_place)
        document = Document(
            {}, project.model_path, project.rule, project.export, landmarks=landmarks
        )
        document = replace(document, depth_model_path=project.depth_model_path).with_images(
            _image(file_place(each.path), each.relative, each.degrees) for each in project.images
        )
        document, project_path = document.with_rows(rows), path
    else:
        entries, project_path = read_manifest(path), None
        document = _from_manifest(entries, path)
    if max(len(document.rows), len(document.images)) > MOST_SHAPES:
        raise StudioError(TOO_MANY)
    odd = sum(_is_odd(entry.as_asked, document.export.copies) for entry in entries)
    return Opened(document, project_path, odd)


def take_document(session: Session, opened: Opened) -> None:
    document, project_path, odd = opened
    if project_path is None:  # a manifest names no model
        document = replace(document, model_path=session.document.model_path)
    session.start_over(document, project_path)
    if odd:
        session.notify(
            f"Rows with a scale or options of their own: {odd:,}. "
            "Export treats all shapes alike; qae-studio apply repeats each row as it is."
        )
    if missing := [path.name for path in session.document.rows if not os.path.lexists(path)]:
        names = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" * (len(missing) > 3))
        session.notify(f"Missing: {names}. Use File › Locate Missing Meshes.", "error")


def save_project(session: Session, path: Path) -> None:
    document = session.document
    # A pose that its folder has yet to have a say in is asked for again when the project opens.
    rows = tuple(
        replace(row, pending=True) if row.follows and row.basis is None else row
        for row in document.rows.values()
    )
    project = Project(
        rows, document.model_path, document.rule, document.export, landmarks=document.landmarks
    )
    images = tuple(
        SavedImage(row.path, row.relative, session.depth.chosen_turn(row.path))
        for row in document.images.values()
    )
    write_project(path, replace(project, images=images, depth_model_path=document.depth_model_path))
    session.mark_saved(path.absolute())


def missing_rows(session: Session) -> list[Row]:
    rows = session.document.rows
    return [row for path, row in rows.items() if session.errors.get(path) == MISSING]


def locate_missing(session: Session, folder: Path) -> None:
    """Points each missing row at the file below `folder` whose path ends most like its own."""

    def search() -> list[Path]:
        return [file_place(source.path) for source in find_sources([folder])]

    def relink(found: list[Path]) -> None:
        rows, missing = session.document.rows, missing_rows(session)
        moved = _matches([row.path for row in missing], (p for p in found if p not in rows))
        if moved:
            relinked = (
                replace(row, path=moved[path], gather=(real_path(folder),))
                if path in moved
                else row
                for path, row in rows.items()
            )
            landmarks = session.document.landmarks.relinked(lambda path: moved.get(path, path))
            document = replace(session.document, rows={}, landmarks=landmarks)
            session.commit("Locate meshes", document.with_rows(relinked))
        session.notify(f"Found {len(moved)} of {len(missing)} missing.")

    session.jobs.submit("find", search, on_done=relink)


def _matches(missing: list[Path], found: Iterable[Path]) -> dict[Path, Path]:
    """Only where each is the other's one best match: a wrong mesh is worse than none."""
    by_name: dict[str, list[Path]] = {}
    for path in found:
        by_name.setdefault(path.name, []).append(path)

    def best(path: Path, among: list[Path]) -> Path | None:
        shared = [_shared_ending(path, other) for other in among]
        top = max(shared, default=0)
        return among[shared.index(top)] if shared.count(top) == 1 else None

    return {
        path: match
        for path in missing
        if (match := best(path, by_name.get(path.name, [])))
        and best(match, [other for other in missing if other.name == path.name]) == path
    }


def _shared_ending(a: Path, b: Path) -> int:
    return sum(takewhile(bool, map(operator.eq, a.parts[::-1], b.parts[::-1])))


def _from_manifest(entries: list[ManifestRow], path: Path) -> Document:
    origins = {entry.origin or "keep" for entry in entries if entry.origin or _moves(entry)}
    origin: Origin = origins.pop() if len(origins) == 1 else "keep"
    export = ExportChoices("manifest", None, origin, path.parent, _copy_options(entries))
    # A source can have a failed row beside a good one, and the good one counts.
    entries.sort(key=lambda entry: entry.matrix is not None)
    meshes = (entry for entry in entries if not is_image(entry.source_path))
    rows = {row.path: row for row in (_row(entry, origin) for entry in meshes)}
    images = [_listed_image(e) for e in entries if is_image(e.source_path) and e.matrix]
    document = Document(dict(sorted(rows.items())), export=export)
    return document.with_images(images).to_settle()


def _copy_options(entries: list[ManifestRow]) -> CopyOptions:
    """What all the rows agree on. A source's unit is kept with its own row."""
    posed = [entry.as_asked for entry in entries if entry.matrix]
    if not posed:
        return CopyOptions()
    convert = posed[0].convert if all(entry.convert for entry in posed) else None
    names = {unit_name(entry.unit) if entry.unit else None for entry in posed}
    units = names.pop() if len(names) == 1 and names <= UNITS.keys() and not convert else None
    bake, thumbnails = all(each.bake for each in posed), all(each.thumbnail for each in posed)
    return CopyOptions(None, units, bake, convert, thumbnails)


def _is_odd(entry: ManifestRow, copies: CopyOptions) -> bool:
    is_resized = entry.scale != 1 and not (entry.unit and (copies.units or copies.convert))
    has_own_form = (entry.bake, entry.convert) != (copies.bake, copies.convert)
    return entry.matrix is not None and (is_resized or has_own_form)


def _image(path: Path, relative: Path, degrees: float | None) -> Row:
    return Row(path, relative, rotation=None if degrees is None else turn_matrix(degrees))


def _listed_image(entry: ManifestRow) -> Row:
    """A turn that was settled is kept, whichever model is in use now."""
    source, settled = file_place(entry.source_path), entry.corrected or entry.status == "aligned"
    degrees = turn_of(np.array(entry.matrix)) if settled else None
    return _image(source, Path(entry.output or source.name), degrees)


def _moves(entry: ManifestRow) -> bool:
    return entry.matrix is not None and not np.array_equal(entry.matrix, np.eye(4))


def _row(entry: ManifestRow, origin: Origin) -> Row:
    source = file_place(entry.source_path)
    relative = Path(entry.output or source.name)
    if entry.convert:  # the document names a plain copy
        wanted = Path((entry.receipt and entry.receipt.wanted) or relative)
        relative = wanted.with_name(wanted.stem + source.suffix)
    row = Row(source, relative, gather=entry.gather, unit=entry.source_unit)
    if entry.matrix is None:
        return row  # tried again: it shows its own error if it still has one
    row = replace(
        row,
        category=entry.category,
        confidence=min(max(entry.confidence or 0.0, 0.0), 1.0),
        up_confidence=entry.up_confidence,
        front_confidence=entry.front_confidence,
        sure=entry.status == "aligned",
        moved=not same_rotation(np.array(entry.matrix)[:3, :3], np.eye(3)),
        review="turned" if entry.corrected else "open",
        held=True,
        message=entry.message,
        pending=False,
        seal=entry.receipt.seal if entry.receipt else None,
    )
    if not (entry.up or _moves(entry)):
        return row  # it stands as its file declares
    matrix, frame = np.array(entry.matrix), entry.frame
    return replace(
        row,
        rotation=frame.matrix.T @ matrix[:3, :3] + 0.0,
        frame=frame,
        shift=tuple(matrix[:3, 3].tolist()) if origin == "keep" else row.shift,
    )
