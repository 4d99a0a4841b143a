"""Import and export in 3D. Each mesh is read again, whole, and matched as the command does it."""

import math
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from qae_studio.errors import FileError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.landmarks import Landmark, encode_csv, read_csv
from qae_studio.files.landmarks_project import Landmarks, Mark, Point
from qae_studio.runtime.workers import run_in_workers
from qae_studio.session import landmarks
from qae_studio.session.surface_matching import SurfaceMatching
from qae_studio.workflows.match.coloured_files import REGIONS_TABLE, coloured_file, encode_regions
from qae_studio.workflows.match.points import check_on_surface, shape_labels, slicer_file
from qae_studio.workflows.match.solids import Stance
from qae_studio.workflows.match.spots import anchors_of, read_standings, spot_files
from qae_studio.workflows.match.tables import homes_of, rows_by_shape

Export = Literal["3d", "slicer", "regions", "colours"]

_SAME_PLACE = 1e-3  # of the diagonal


def export(matching: SurfaceMatching, kind: Export, target: Path) -> None:
    """Of every listed shape. `target` is a CSV file, or a folder, where no file is replaced."""
    session, marks, stance = matching.session, matching.landmarks, matching.session.surfaces.stance
    holders = anchors_of(marks.points)
    if kind == "regions":
        holders = [stroke.anchor for stroke in marks.strokes]
    elif kind == "colours" and matching.source:
        holders = [matching.source]
    stances, lost = {path: stance(path) for path in matching.paths}, matching.lost
    anchors = {path: stance(path) for path in holders if path not in lost}
    write = _write_points if kind in ("3d", "slicer") else _write_meshes

    def work() -> Generator[int, None, list[FileError]]:
        failures = []
        with closing(write(kind, target, marks, stances, anchors)) as results:
            for count, result in enumerate(results, 1):
                failures += [result] if isinstance(result, FileError) else []
                yield count
        return failures

    def tell(failures: list[FileError]) -> None:
        text = f"Saved {len(stances) - len(failures):,} of {len(stances):,} shapes in {target}."
        session.notify(" ".join([text, *map(str, failures[:3])]), "error" if failures else "info")

    def count(done: int) -> None:
        session.notify(f"Matching: {done:,} of {len(stances):,} shapes…")

    session.jobs.submit("export", work, on_item=count, on_done=tell)


def import_csv(matching: SurfaceMatching, file: Path, in_pixels: Callable[[Path], object]) -> None:
    """A point replaces one of its name. A table with no z is left to `in_pixels`."""
    session, source = matching.session, matching.source
    if source is None:
        session.notify("Add the shapes first, and then their points.", "error")
        return
    stances = {row.path: session.surfaces.stance(row.path) for row in session.posed_rows()}

    def store(result: tuple[list[Point], list[str]] | None) -> None:
        if result:
            landmarks.keep_imported(session, file, source, *result)
        else:
            landmarks.choose_source(session, source)
            in_pixels(file)

    session.jobs.submit("export", partial(_imported, file, source, stances), on_done=store)


def _write_points(
    kind: Export,
    target: Path,
    marks: Landmarks,
    stances: Mapping[Path, Stance],
    anchors: Mapping[Path, Stance],
) -> Generator[object, None, None]:
    labels, rows, files = shape_labels(stances), list[Landmark](), dict[Path, bytes]()
    with closing(spot_files(stances, read_standings(anchors), marks.points)) as results:
        for path, found in results:
            if not isinstance(found, FileError):
                rows += (own := found.on_mesh(labels[path]))
                files |= slicer_file(own, found.space, target) if kind == "slicer" else {}
            yield found
    if kind == "slicer":
        landmarks.write_new(files)
    elif rows:
        write_atomic(target, encode_csv(rows, 3))


def _write_meshes(
    kind: Export,
    folder: Path,
    marks: Landmarks,
    stances: Mapping[Path, Stance],
    anchors: Mapping[Path, Stance],
) -> Generator[object, None, None]:
    labels, regions = shape_labels(stances), {}
    strokes = marks.strokes if kind == "regions" else None
    work = partial(coloured_file, anchors=read_standings(anchors), strokes=strokes)
    jobs = ((path, path, partial(work, path, stance)) for path, stance in stances.items())
    with closing(run_in_workers(jobs)) as results:
        for path, found in results:
            if found and not isinstance(found, FileError):
                landmarks.write_new({folder / f"{labels[path]}.{kind}.ply": found.ply})
                regions[labels[path]] = found.regions
            yield found
    if kind == "regions":
        landmarks.write_new({folder / REGIONS_TABLE: encode_regions(marks.regions, regions)})


def _imported(
    file: Path, source: Path, stances: Mapping[Path, Stance]
) -> Generator[None, None, tuple[list[Point], list[str]] | None]:
    """The points, and the shapes that the file names in vain. It can be cancelled between shapes.

    Rows on other shapes than a point's anchor become corrections, if they differ from its matches.
    """
    rows = read_csv(file)
    if len(rows[0].position) == 2:
        return None
    by_path, absent = rows_by_shape(file, rows, stances, source)
    marks = {path: {row.name: row.position for row in own} for path, own in by_path.items()}
    homes = homes_of(file, rows, marks, absent)
    anchors = read_standings({path: stances[path] for path in homes.values()})
    points = [Point(name, path, marks[path][name]) for name, path in homes.items()]
    for path, standing in anchors.items():
        check_on_surface(file, by_path[path], path, standing)

    corrections: dict[str, dict[Path, Mark]] = {name: {} for name in homes}
    others = {p: stances[p] for p, own in marks.items() if any(homes[name] != p for name in own)}
    with closing(spot_files(others, anchors, points)) as results:
        for path, found in results:
            if isinstance(found, FileError):
                raise found
            moved = [
                row
                for row in by_path[path]
                if math.dist(row.position, found.spots[row.name].place)
                > _SAME_PLACE * found.diagonal
            ]
            if moved:
                check_on_surface(file, moved, path, read_standings({path: stances[path]})[path])
            for row in moved:
                corrections[row.name][path] = row.position
            yield
    return [replace(point, corrections=corrections[point.name]) for point in points], absent
