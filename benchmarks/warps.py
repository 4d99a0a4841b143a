"""How near 3D matches land to people's keypoints, and how true morphs are, beside simpler ways."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import process_time

import numpy as np
import torch

from benchmarks import warps_morphs
from benchmarks.cases import UNSEEN_SEEDS, modelnet
from benchmarks.landmarks import chair_landmarks
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.depth import render_depth
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond import (
    Link,
    Placed,
    Surface,
    carry,
    link,
    mean_reference,
    place,
    reference_for,
    stand,
)
from qae_studio.inference.match_fits import fit_masks, match_on
from qae_studio.workflows.match.batch import open_matching_model
from qae_studio.workflows.paper.report import table

KEYPOINTS = "chair-keypoints.csv"

_NEAR, _FAR = 0.05, 0.1  # of the diagonal
_DRAGGED_SHAPES = 20
_PAIRS = "**3D warps, each pair alone, as Match does it**"
_MEAN = "3D warps, through the collection's mean"
_LEARNT = "3D warps, through a QAE's reconstruction"

Marks = dict[str, np.ndarray]


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    torch.set_num_threads(1)
    yield "## Warps in 3D\n"
    if data and (data / KEYPOINTS).is_file():
        shapes, marks = keypoint_chairs(data, ("val", "test"), 8 if quick else None)
        yield f"### People's keypoints on {len(shapes)} ShapeNet chairs\n"
    else:
        seeds = range(UNSEEN_SEEDS, UNSEEN_SEEDS + (4 if quick else 40))
        shapes, marks = [generate("chair", s) for s in seeds], [chair_landmarks(s) for s in seeds]
        yield f"### Landmarks of {len(shapes)} generated chairs, for want of {KEYPOINTS}\n"
    yield from matching(shapes, marks, device)

    count = 2 if quick else 32
    if data:
        kind, chairs = (
            "ModelNet test",
            [c.upright for c in modelnet(data, ["chair"], "test", count)],
        )
    else:
        kind, chairs = "generated", [generate("chair", UNSEEN_SEEDS + i) for i in range(count)]
    yield f"### Morphs between {len(chairs)} {kind} chairs, in random pairs\n"
    yield from warps_morphs.report(chairs, device)


def keypoint_chairs(
    data: Path, splits: Sequence[str], most: int | None
) -> tuple[list[Shape], list[Marks]]:
    """In a seeded order."""
    marks: dict[Path, Marks] = {}
    with (data / KEYPOINTS).open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["split"] in splits:
                path = data / "shapenet32" / "chair" / row["split"] / f"{row['shape']}.binvox"
                marks.setdefault(path, {})[row["name"]] = np.array([float(row[a]) for a in "xyz"])
    files = sorted(marks)
    files = [files[index] for index in np.random.default_rng(0).permutation(len(files))[:most]]
    return [read_shape(file) for file in files], [marks[file] for file in files]


def matching(shapes: Sequence[Shape], marks: Sequence[Marks], device: str) -> Iterator[str]:
    count, clock = len(shapes), [process_time()]
    standings = [stand(shape, np.eye(3)) for shape in shapes]
    clock.append(process_time())
    links = [link(standings[index], standings[(index + 1) % count]) for index in range(count)]
    clock.append(process_time())
    mean = mean_reference([each.surface for each in standings])
    clock.append(process_time())
    members = [place(each.surface, mean) for each in standings]
    clock.append(process_time())

    errors, flags = _errors(shapes, links, members, marks, device)
    yield (
        f"Each chair is paired with the next, both ways: {2 * count} pairs and "
        f"{len(errors[_PAIRS]):,} matches. Errors are shares of the diagonal of the chair's box.\n"
    )
    rows = [
        (method, *(f"{v:.1%}" for v in ((e < _NEAR).mean(), (e < _FAR).mean(), np.median(e))))
        for method, e in errors.items()
    ]
    yield table(("method", "within 5%", "within 10%", "median error"), rows)
    rows = []
    for method, flagged in flags.items():
        far = errors[method] > _FAR
        rows.append((method, f"{flagged.mean():.1%}", f"{flagged[far].sum()} of {far.sum()}"))
    yield table(("method", "flagged, of all", "flagged, of those worse than 10%"), rows)

    prepared, linked, averaged, placed = np.diff(clock)
    started = process_time()
    for index in range(_DRAGGED_SHAPES):
        links[index % count].carry(next(iter(marks[index % count].values())))
    times = {
        "preparing a shape": prepared / count,
        "fitting a pair": linked / count,
        f"carrying a point to {_DRAGGED_SHAPES} shapes": process_time() - started,
        "finding the collection's mean, once": averaged,
        "fitting a shape to it": placed / count,
    }
    yield table(("one core", "CPU ms"), [(job, f"{1000 * s:.0f}") for job, s in times.items()])


def _errors(
    shapes: Sequence[Shape],
    links: Sequence[Link],
    members: Sequence[Placed],
    marks: Sequence[Marks],
    device: str,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """By each method, the error of every match; and by the warps, which are flagged."""
    views = [render_depth(shape) for shape in shapes]
    fits = fit_masks(open_matching_model(None, device=device), [view.mask for view in views])

    def in_2d(points: np.ndarray, source: int, target: int) -> np.ndarray:
        fit, pixels = fits[source], views[source].camera.project(points)[:, :2]
        shared = fit.warp.to_reference(pixels)
        found = match_on([fits[target]], shared, fit.holds(pixels), fit.look(shared))[0]
        return views[target].lift(found[0])

    learnt = reference_for([each.surface for each in members], "chair", learnt=True)
    on_learnt = [place(each.surface, learnt) for each in members]
    errors: dict[str, list[float]] = {}
    flags: dict[str, list[bool]] = {}
    for first, there in enumerate(links):
        second = (first + 1) % len(shapes)
        (a, b), (c, d) = there.routes  # fitting them the other way round gives just these
        back = Link(there.target, there.source, ((b, a), (d, c)))
        for source, target, way in ((first, second, there), (second, first, back)):
            names = sorted(marks[source].keys() & marks[target].keys())
            points, truth = (np.array([marks[i][name] for name in names]) for i in (source, target))
            start, end = members[source], members[target]
            warped = {_PAIRS: way.carry(points), _MEAN: carry(points, start, end)}
            warped[_LEARNT] = carry(points, on_learnt[source], on_learnt[target])
            for method, matches in warped.items():
                flags.setdefault(method, []).extend(matches.flagged)
            found = {method: matches.points for method, matches in warped.items()} | {
                "the boxes, moved onto the surface": _boxed(points, start.surface, end.surface),
                "the 2D method, on one outline": in_2d(points, source, target),
            }
            for method, places in found.items():
                gaps = np.linalg.norm(places - truth, axis=1) / end.surface.diagonal
                errors.setdefault(method, []).extend(gaps)
    return _arrays(errors), _arrays(flags)


def _arrays(lists: dict[str, list]) -> dict[str, np.ndarray]:
    return {method: np.array(each) for method, each in lists.items()}


def _boxed(points: np.ndarray, source: Surface, target: Surface) -> np.ndarray:
    return target.nearest(target.from_cube(source.to_cube(points))).points
