"""The user's edits to points, each one step to undo, and their import and export."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from qae_studio.errors import StudioError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.landmarks import Landmark, encode_csv, read_csv
from qae_studio.files.landmarks_project import Mark, Point
from qae_studio.inference.match_fits import farthest_pixel
from qae_studio.session.matching import Matching
from qae_studio.session.session import Session
from qae_studio.workflows.match.pixels import from_either_picture, held_to_mesh
from qae_studio.workflows.match.points import (
    Reference,
    Subject,
    check_landmarks,
    shape_labels,
    slicer_file,
)
from qae_studio.workflows.match.tables import homes_of, rows_by_shape
from qae_studio.workflows.match.views import MeshView

Export = Literal["2d", "3d", "slicer"]

_EXAMPLES = {
    "Back, left": (-1, -2),
    "Back, right": (1, -1),
    "Seat": (-1, -0.4),
    "Foot, left": (-1, 0.8),
    "Foot, front": (0, 1),
    "Foot, right": (1, 0.6),
}
_SAME_PLACE = 0.3  # pixels: lifting a point onto a mesh and back moves it by less


def change(session: Session, label: str, *, is_work: bool = True, **changes: Any) -> None:
    landmarks = replace(session.document.landmarks, **changes)
    if landmarks != session.document.landmarks:
        session.commit(label, replace(session.document, landmarks=landmarks), is_work=is_work)


def merge(session: Session, label: str, new: Iterable[Point], source: Path) -> None:
    points = {point.name: point for point in (*session.document.landmarks.points, *new)}
    change(session, label, points=tuple(points.values()), source=source)


def choose_source(session: Session, path: Path) -> None:
    """The points stay anchored where they were placed, so no match drifts."""
    change(session, "Choose the source", is_work=False, source=path)


def unused_name(noun: str, taken: Collection[str]) -> str:
    return next(name for n in count(len(taken) + 1) if (name := f"{noun} {n}") not in taken)


def new_name(session: Session, noun: str, old: str, typed: str, taken: Collection[str]) -> str:
    """What was typed, if that will do."""
    name = typed.strip() or old
    if name != old and name in taken:
        session.notify(f"There is a {noun} called {name} already.", "error")
        return old
    return name


def add_point(matching: Matching, on: Subject, pixel: np.ndarray) -> str:
    name = unused_name("Point", {point.name for point in matching.landmarks.points})
    merge(matching.session, "Add a point", [_anchored(name, on, on.view.mark(pixel))], on.path)
    return name


def add_examples(matching: Matching, on: Subject) -> None:
    """A few corners of the outline."""
    taken = {point.name for point in matching.landmarks.points}
    points = [
        _anchored(name, on, on.view.mark(farthest_pixel(on.fit.mask, direction)))
        for name, direction in _EXAMPLES.items()
        if name not in taken
    ]
    merge(matching.session, "Add example points", points, on.path)


def moved(matching: Matching, name: str, on: Subject, pixel: np.ndarray) -> tuple[Point, ...]:
    """On the source this moves the point and its matches; elsewhere it corrects one match."""
    mark = on.view.mark(pixel)

    def move(point: Point) -> Point:
        if on is not matching.source:
            return replace(point, corrections={**point.corrections, on.path: mark})
        return replace(_anchored(name, on, mark), corrections=without(point, on.path))

    return tuple(move(p) if p.name == name else p for p in matching.landmarks.points)


def drop_corrections(session: Session, path: Path) -> None:
    points = (replace(p, corrections=without(p, path)) for p in session.document.landmarks.points)
    change(session, "Reset the matches", points=tuple(points))


def rename(session: Session, old: str, typed: str) -> str:
    """Gives the name that the point has now."""
    points = session.document.landmarks.points
    name = new_name(session, "point", old, typed, {point.name for point in points})
    renamed = (replace(point, name=name) if point.name == old else point for point in points)
    change(session, "Rename a point", points=tuple(renamed))
    return name


def delete(session: Session, name: str) -> None:
    kept = (point for point in session.document.landmarks.points if point.name != name)
    change(session, "Delete a point", points=tuple(kept))


def import_csv(matching: Matching, file: Path) -> None:
    """A point replaces one of its name. Rows with no shape are on the source."""
    subjects, source = dict(matching.subjects), matching.source
    if source is None:
        matching.session.notify("Add the shapes first, and then their points.", "error")
        return

    matching.session.jobs.submit(
        "export",
        lambda: _imported(file, read_csv(file), subjects, source),
        on_done=lambda result: keep_imported(matching.session, file, source.path, *result),
    )


def keep_imported(
    session: Session,
    file: Path,
    source: Path,
    points: Sequence[Point],
    absent: Sequence[str],
    remark: str = "",
) -> None:
    merge(session, "Import points", points, source)
    skipped = f" These shapes are not here: {', '.join(absent[:5])}" + "…" * (len(absent) > 5)
    text = f"Imported {len(points)} from {file.name}.{remark}" + (skipped if absent else "")
    session.notify(text, "error" if absent else "info")


def export(matching: Matching, kind: Export, target: Path) -> None:
    """`target` is a CSV file, or the folder for 3D Slicer's files, which replace no others."""
    reference, subjects = matching.reference, dict(matching.subjects)

    def work() -> str:
        find = reference.in_picture if kind == "2d" else reference.on_mesh
        labels = shape_labels(subjects)
        found = {each: find(each, labels[path]) for path, each in subjects.items()}
        rows = [row for own in found.values() for row in own]
        if kind == "slicer":
            files: dict[Path, bytes] = {}
            for each, own in found.items():
                if isinstance(each.view, MeshView):
                    files |= slicer_file(own, each.view.space, target)
            write_new(files)
        else:
            write_atomic(target, encode_csv(rows, 2 if kind == "2d" else 3))
        return f"Saved {len(rows):,} landmarks in {target}."

    matching.session.jobs.submit("export", work, on_done=matching.session.notify)


def write_new(files: Mapping[Path, bytes]) -> None:
    """None is written if one would replace a different file."""
    for path, data in files.items():
        if path.exists() and path.read_bytes() != data:
            raise StudioError(f"{path} is already there. Choose another folder.")
    for path, data in files.items():
        write_atomic(path, data)


def _anchored(name: str, on: Subject, mark: Mark) -> Point:
    reference = on.fit.warp.to_reference(on.view.pixel(mark)[None])[0]
    return Point(name, on.path, mark, reference=tuple(reference.tolist()))


def without(point: Point, path: Path) -> dict[Path, Mark]:
    return {other: mark for other, mark in point.corrections.items() if other != path}


def _imported(
    file: Path, rows: Sequence[Landmark], subjects: dict[Path, Subject], source: Subject
) -> tuple[list[Point], list[str], str]:
    """The points, the shapes that the file names in vain, and how its pixels were read.

    Each point is anchored on the source if it can be. Its other rows become corrections, where
    they differ from what matching gives.
    """
    by_path, absent = rows_by_shape(file, rows, subjects, source.path)
    marks, remark = {}, ""
    for path, own in by_path.items():
        on = subjects[path]
        check_landmarks(file, own, path, on.view)
        seen, reading = from_either_picture(own, on)
        if reading and (own[0].shape is None or seen != own):  # else it is a plain file of matches
            remark = f" {path.name}: {reading}."
        marks[path] = {row.name: row.position for row in held_to_mesh(seen, on)}
    homes = homes_of(file, rows, marks, absent)
    names = list(homes)
    points = [_anchored(name, subjects[path], marks[path][name]) for name, path in homes.items()]

    reference, corrections = Reference(points, subjects), [dict[Path, Mark]() for _ in points]
    for path, given in marks.items():
        found = reference.matches(subjects[path]).pixels
        for name, pixel, kept in zip(names, found, corrections, strict=True):
            if (
                name in given
                and np.hypot(*subjects[path].view.pixel(given[name]) - pixel) > _SAME_PLACE
            ):
                kept[path] = given[name]
    return (
        [replace(p, corrections=c) for p, c in zip(points, corrections, strict=True)],
        absent,
        remark,
    )
