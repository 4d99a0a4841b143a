"""The user's edits to points, each one step to undo, and their import and export."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from qae_studio.errors import FileError, StudioError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.landmarks import Landmark, encode_csv, read_csv
from qae_studio.files.landmarks_project import Mark, Point
from qae_studio.inference.match_fits import farthest_pixel
from qae_studio.session.matching import Matching
from qae_studio.workflows.match.pixels import from_either_picture, held_to_mesh
from qae_studio.workflows.match.points import (
    MOST_POINTS,
    Reference,
    Subject,
    check_landmarks,
    is_called,
    shape_labels,
    slicer_file,
)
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


def change(matching: Matching, label: str, *, is_work: bool = True, **changes: Any) -> None:
    session = matching.session
    landmarks = replace(matching.landmarks, **changes)
    if landmarks != matching.landmarks:
        session.commit(label, replace(session.document, landmarks=landmarks), is_work=is_work)


def choose_source(matching: Matching, path: Path) -> None:
    """The points stay anchored where they were placed, so no match drifts."""
    change(matching, "Choose the source", is_work=False, source=path)


def add_point(matching: Matching, on: Subject, pixel: np.ndarray) -> str:
    taken = {point.name for point in matching.landmarks.points}
    name = next(name for n in count(len(taken) + 1) if (name := f"Point {n}") not in taken)
    _merge(matching, "Add a point", [_anchored(name, on, on.view.mark(pixel))], on)
    return name


def add_examples(matching: Matching, on: Subject) -> None:
    """A few corners of the outline."""
    taken = {point.name for point in matching.landmarks.points}
    points = [
        _anchored(name, on, on.view.mark(farthest_pixel(on.fit.mask, direction)))
        for name, direction in _EXAMPLES.items()
        if name not in taken
    ]
    _merge(matching, "Add example points", points, on)


def moved(matching: Matching, name: str, on: Subject, pixel: np.ndarray) -> tuple[Point, ...]:
    """On the source this moves the point and its matches; elsewhere it corrects one match."""
    mark = on.view.mark(pixel)

    def move(point: Point) -> Point:
        if on is not matching.source:
            return replace(point, corrections={**point.corrections, on.path: mark})
        return replace(_anchored(name, on, mark), corrections=_without(point, on.path))

    return tuple(move(p) if p.name == name else p for p in matching.landmarks.points)


def drop_corrections(matching: Matching, path: Path) -> None:
    points = (replace(p, corrections=_without(p, path)) for p in matching.landmarks.points)
    change(matching, "Reset the matches", points=tuple(points))


def rename(matching: Matching, old: str, typed: str) -> str:
    """Gives the name that the point has now."""
    name, points = typed.strip(), matching.landmarks.points
    if name in ("", old):
        return old
    if any(point.name == name for point in points):
        matching.session.notify(f"There is a point called {name} already.", "error")
        return old
    renamed = (replace(point, name=name) if point.name == old else point for point in points)
    change(matching, "Rename a point", points=tuple(renamed))
    return name


def delete(matching: Matching, name: str) -> None:
    kept = (point for point in matching.landmarks.points if point.name != name)
    change(matching, "Delete a point", points=tuple(kept))


def import_csv(matching: Matching, file: Path) -> None:
    """A point replaces one of its name. Rows with no shape are on the source."""
    subjects, source = dict(matching.subjects), matching.source
    if source is None:
        matching.session.notify("Add the shapes first, and then their points.", "error")
        return

    def store(result: tuple[list[Point], list[str], str]) -> None:
        points, absent, remark = result
        _merge(matching, "Import points", points, source)
        skipped = f" These shapes are not here: {', '.join(absent[:5])}" + "…" * (len(absent) > 5)
        text = f"Imported {len(points)} from {file.name}.{remark}" + (skipped if absent else "")
        matching.session.notify(text, "error" if absent else "info")

    matching.session.jobs.submit(
        "export", lambda: _imported(file, read_csv(file), subjects, source), on_done=store
    )


def export(matching: Matching, kind: Export, target: Path) -> None:
    """`target` is a CSV file, or the folder for 3D Slicer's files, which replace no others."""
    reference, subjects = matching.reference, dict(matching.subjects)

    def work() -> str:
        find = reference.in_picture if kind == "2d" else reference.on_mesh
        labels = shape_labels(subjects)
        found = {each: find(each, labels[path]) for path, each in subjects.items()}
        rows = [row for own in found.values() for row in own]
        files: dict[Path, bytes] = {}
        if kind == "slicer":
            for each, own in found.items():
                if isinstance(each.view, MeshView):
                    files |= slicer_file(own, each.view.space, target)
            for path, data in files.items():
                if path.exists() and path.read_bytes() != data:
                    raise StudioError(f"{path} is already there. Choose another folder.")
        else:
            files = {target: encode_csv(rows, 2 if kind == "2d" else 3)}
        for path, data in files.items():
            write_atomic(path, data)
        return f"Saved {len(rows):,} landmarks in {target}."

    matching.session.jobs.submit("export", work, on_done=matching.session.notify)


def _anchored(name: str, on: Subject, mark: Mark) -> Point:
    reference = on.fit.warp.to_reference(on.view.pixel(mark)[None])[0]
    return Point(name, on.path, mark, reference=tuple(reference.tolist()))


def _without(point: Point, path: Path) -> dict[Path, Mark]:
    return {other: mark for other, mark in point.corrections.items() if other != path}


def _merge(matching: Matching, label: str, new: Iterable[Point], source: Subject) -> None:
    points = {point.name: point for point in (*matching.landmarks.points, *new)}
    change(matching, label, points=tuple(points.values()), source=source.path)


def _imported(
    file: Path, rows: Sequence[Landmark], subjects: dict[Path, Subject], source: Subject
) -> tuple[list[Point], list[str], str]:
    """The points, the shapes that the file names in vain, and how its pixels were read.

    Each point is anchored on the source if it can be. Its other rows become corrections, where
    they differ from what matching gives.
    """
    labels, by_shape = shape_labels(subjects), dict[str | None, list[Landmark]]()
    for row in rows:
        by_shape.setdefault(row.shape, []).append(row)
    marks, absent, remark = {source.path: dict[str, Mark]()}, [], ""
    for shape, own in by_shape.items():
        paths = [p for p in subjects if is_called(p, labels[p], shape)] if shape else [source.path]
        if len(paths) > 1:
            choices = " or ".join(labels[path] for path in paths)
            raise FileError(file, f"the shape {shape!r} could be {choices}; write one of those")
        if paths:
            on = subjects[paths[0]]
            check_landmarks(file, own, on.path, on.view)
            seen, reading = from_either_picture(own, on)
            if reading and (shape is None or seen != own):  # else it is a plain file of matches
                remark = f" {on.path.name}: {reading}."
            marks.setdefault(paths[0], {}).update(
                (row.name, row.position) for row in held_to_mesh(seen, on)
            )
        else:
            absent.append(str(shape))
    anchors = {name: path for path in reversed(marks) for name in marks[path]}
    if not anchors:
        raise FileError(file, f"none of its shapes, such as {absent[0]!r}, is here")
    if len(anchors) > MOST_POINTS:
        raise FileError(file, f"has more than {MOST_POINTS:,} points")
    names = [name for name in dict.fromkeys(row.name for row in rows) if name in anchors]
    points = [_anchored(n, subjects[anchors[n]], marks[anchors[n]][n]) for n in names]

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
