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
    Placed,
    Surface,
    carry,
    carry_to_all,
    fit_pair,
    mean_reference,
    place,
    prepare,
)
from qae_studio.inference.match_fits import fit_masks, match_on
from qae_studio.workflows.match.batch import open_matching_model
from qae_studio.workflows.paper.report import table

KEYPOINTS = "chair-keypoints.csv"

_NEAR, _FAR = 0.05, 0.1  # of the diagonal
_DRAGGED_SHAPES = 20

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
    clock = [process_time()]
    surfaces = [prepare(shape) for shape in shapes]
    clock.append(process_time())
    mean = mean_reference(surfaces)
    clock.append(process_time())
    members = [place(surface, mean) for surface in surfaces]
    clock.append(process_time())

    errors, flagged = _errors(shapes, members, marks, device)
    yield (
        f"Each chair is paired with the next, both ways: {2 * len(shapes)} pairs and "
        f"{len(flagged):,} matches. Errors are shares of the diagonal of the chair's box.\n"
    )
    rows = [
        (method, *(f"{v:.1%}" for v in ((e < _NEAR).mean(), (e < _FAR).mean(), np.median(e))))
        for method, e in errors.items()
    ]
    yield table(("method", "within 5%", "within 10%", "median error"), rows)
    far = next(iter(errors.values())) > _FAR
    yield (
        f"Through the mean, {flagged.mean():.1%} of all matches are flagged, and "
        f"{flagged[far].sum()} of the {far.sum()} that are worse than 10%.\n"
    )

    prepared, averaged, placed = np.diff(clock)
    dragged = [members[index % len(members)] for index in range(_DRAGGED_SHAPES)]
    started = process_time()
    for point in marks[0].values():
        carry_to_all(point, members[0], dragged)
    drag = (process_time() - started) / len(marks[0])
    times = {
        "preparing a shape": prepared / len(shapes),
        "finding the collection's mean, once": averaged,
        "fitting a shape to it": placed / len(shapes),
        f"carrying a point to {_DRAGGED_SHAPES} shapes": drag,
    }
    yield table(("one core", "CPU ms"), [(job, f"{1000 * s:.0f}") for job, s in times.items()])


def _errors(
    shapes: Sequence[Shape], members: Sequence[Placed], marks: Sequence[Marks], device: str
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """By each method, the error of every match; and which of the first method's are flagged."""
    views = [render_depth(shape) for shape in shapes]
    fits = fit_masks(open_matching_model(None, device=device), [view.mask for view in views])

    def in_2d(points: np.ndarray, source: int, target: int) -> np.ndarray:
        fit, pixels = fits[source], views[source].camera.project(points)[:, :2]
        shared = fit.warp.to_reference(pixels)
        found = match_on([fits[target]], shared, fit.holds(pixels), fit.look(shared))[0]
        return views[target].lift(found[0])

    errors: dict[str, list[float]] = {}
    flagged: list[bool] = []
    for first in range(len(shapes)):
        second = (first + 1) % len(shapes)
        pair = fit_pair(members[first].surface, members[second].surface)
        for source, target, direct in ((first, second, pair), (second, first, pair[::-1])):
            names = sorted(marks[source].keys() & marks[target].keys())
            points, truth = (np.array([marks[i][name] for name in names]) for i in (source, target))
            surface = members[target].surface
            matches = carry(points, members[source], members[target])
            flagged.extend(matches.flagged)
            found = {
                "**3D warps, through the collection's mean**": matches.points,
                "3D warps, each pair fitted alone": carry(points, *direct).points,
                "the boxes, moved onto the surface": _boxed(
                    points, members[source].surface, surface
                ),
                "the 2D method, on one outline": in_2d(points, source, target),
            }
            for method, places in found.items():
                gaps = np.linalg.norm(places - truth, axis=1) / surface.diagonal
                errors.setdefault(method, []).extend(gaps)
    return {method: np.array(each) for method, each in errors.items()}, np.array(flagged)


def _boxed(points: np.ndarray, source: Surface, target: Surface) -> np.ndarray:
    return target.nearest(target.from_cube(source.to_cube(points))).points
