"""How near matches land to known points, beside simpler ways; and how fast they come."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from benchmarks.landmarks import chair_landmarks
from qae_studio.errors import UsageError
from qae_studio.files.landmarks_project import Point
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.depth import render_depth
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.inference.match_fits import Fit, farthest_pixel, fit_masks, match_on
from qae_studio.learning.model import Model
from qae_studio.transforms.splines_masks import bounding_box
from qae_studio.workflows.match.batch import open_matching_model
from qae_studio.workflows.match.points import Reference, Subject
from qae_studio.workflows.match.views import MeshView
from qae_studio.workflows.paper.report import table

FIRST_SEED = 2_000_000  # no model is trained or tuned on these

_DIAGONALS = (-1, -1), (1, -1), (-1, 1), (1, 1)
_DRAGGED_SHAPES = 50
_BOXES = "one bounding box stretched onto the other"
_SHIPPED = "**QAE, improved warps, moved onto the shape** (the default)"


@dataclass(frozen=True, eq=False)
class Chairs:
    views: list[MeshView]
    places: np.ndarray  # (chairs, points, 2); NaN where a chair lacks that point

    @property
    def masks(self) -> list[np.ndarray]:
        return [view.depth > 0 for view in self.views]


def generated_chairs(seeds: Sequence[int]) -> Chairs:
    """Feet, seat corners and the top of the back, whether or not the view hides them."""
    views = [_view(generate("chair", seed)) for seed in seeds]
    marks = [chair_landmarks(seed) for seed in seeds]
    names, absent = sorted(set().union(*marks)), np.full(3, np.nan)
    places = [
        view.rendering.camera.project(np.array([own.get(name, absent) for name in names]))[:, :2]
        for view, own in zip(views, marks, strict=True)
    ]
    return Chairs(views, np.array(places))


def outlined_chairs(files: Sequence[Path]) -> Chairs:
    """The four pixels of each mask that lie farthest along the picture's diagonals."""
    views = [_view(read_shape(file)) for file in files]
    places = [[farthest_pixel(view.depth > 0, way) for way in _DIAGONALS] for view in views]
    return Chairs(views, np.array(places))


def errors(chairs: Chairs, improved: Model, paper: Model) -> dict[str, np.ndarray]:
    """By each method, the distance in pixels for every point of every ordered pair of chairs."""
    placed = np.nan_to_num(chairs.places)
    count = len(placed)
    known = ~np.isnan(chairs.places[..., 0])
    scored = known[:, None] & known & ~np.eye(count, dtype=bool)[..., None]  # target, source, point
    fits, paper_fits = (fit_masks(model, chairs.masks) for model in (improved, paper))
    on_shape = np.concatenate([fit.holds(own) for fit, own in zip(fits, placed, strict=True)])

    def missed(found: ArrayLike) -> np.ndarray:
        """From, for each target, the matches of every chair's points."""
        gaps = np.reshape(found, (*scored.shape, 2)) - placed[:, None]
        return np.linalg.norm(gaps, axis=-1)[scored]

    def through_reference(each: Sequence[Fit]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The errors of the warps alone and of the matches, and which of those are flagged."""
        own = [fit.warp.to_reference(points) for fit, points in zip(each, placed, strict=True)]
        looks = np.concatenate([fit.look(points) for fit, points in zip(each, own, strict=True)])
        found, poor = match_on(each, np.vstack(own), on_shape, looks)
        warped = [fit.warp.from_reference(np.vstack(own)) for fit in each]
        return missed(warped), missed(found), poor.reshape(scored.shape)[scored]

    boxes = np.array([bounding_box(mask) for mask in chairs.masks])
    lows, sizes = boxes[:, :1], np.diff(boxes, axis=1)
    boxed = lows + sizes * ((placed - lows) / sizes).reshape(-1, 2)
    moved = [fit.onto_shape(points) for fit, points in zip(fits, boxed, strict=True)]
    paper_warped, paper_found, _ = through_reference(paper_fits)
    warped, found, flagged = through_reference(fits)
    return {
        "coordinates copied": missed([placed] * count),
        _BOXES: missed(boxed),
        "the boxes, then moved onto the shape": missed(np.where(on_shape[:, None], moved, boxed)),
        "QAE, the paper's warps alone": paper_warped,
        "QAE, the paper's warps, moved onto the shape": paper_found,
        "QAE, improved warps alone": warped,
        _SHIPPED: found,
        f"of those, the {flagged.mean():.0%} that are flagged as poor": found[flagged],
    }


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    torch.set_num_threads(1)
    files = sorted(data.glob("modelnet/chair/test/*.off")) if data else []
    if data and len(files) < 2:
        raise UsageError(f"{data} has no chairs in modelnet/chair/test")
    improved, paper = (open_matching_model(None, each, device) for each in (False, True))
    generated = generated_chairs(range(FIRST_SEED, FIRST_SEED + (20 if quick else 200)))
    yield "## Matching\n\nErrors in pixels of 64, over every ordered pair of chairs.\n"
    yield f"### Known landmarks of {len(generated.views)} generated chairs\n"
    yield _accuracy(errors(generated, improved, paper))
    if files:
        outlined = outlined_chairs(files[::6] if quick else files)
        yield f"### Outline corners of {len(outlined.views)} ModelNet test chairs\n"
        yield _accuracy(errors(outlined, improved, paper))
    yield "### Solvers\n\nEach fits the same generated chairs to their reconstructions.\n"
    yield _solvers(generated.masks[:48], {"improved": improved, "the paper's": paper})
    yield f"### Speed\n\nOne thread; the network runs on {improved.device.type}.\n"
    yield _speed(generated, improved)


def _view(shape: Shape) -> MeshView:
    return MeshView(render_depth(shape), shape.bounds())


def _accuracy(by_method: dict[str, np.ndarray]) -> str:
    boxes = np.median(by_method[_BOXES])
    rows = [
        (
            method,
            *(f"{value:.2f}" for value in (np.median(each), each.mean(), np.median(each) / boxes)),
        )
        for method, each in by_method.items()
        if len(each)
    ]
    return table(("method", "median", "mean", "median ÷ the boxes'"), rows)


def _solvers(masks: list[np.ndarray], models: dict[str, Model]) -> str:
    rows = []
    for name, model in models.items():
        own = model.settings.warps
        for warps in (own, replace(own, solver="gradient-descent", iterations=25)):
            solver = replace(model, settings=replace(model.settings, warps=warps))
            fit_masks(solver, masks[:1])
            started = time.perf_counter()
            fits = fit_masks(solver, masks)
            each = 1000 * (time.perf_counter() - started) / len(masks)
            error = np.mean([np.square(fit.warped - fit.reconstruction) for fit in fits])
            rows.append((name, warps.solver, warps.iterations, f"{100 * error:.3f}", f"{each:.1f}"))
    return table(("warps", "solver", "iterations", "squared error × 100", "ms a chair"), rows)


def _speed(chairs: Chairs, model: Model) -> str:
    subjects, fitting = {}, []
    for index in range(_DRAGGED_SHAPES):
        path, view = Path(str(index)), chairs.views[index % len(chairs.views)]
        started = time.perf_counter()
        subjects[path] = Subject(path, view, fit_masks(model, [view.depth > 0])[0])
        fitting.append(time.perf_counter() - started)
    source = subjects[Path("0")]
    points = [Point(str(n), source.path, (32.0, 6.0 * n)) for n in range(10)]
    dragging = []
    for x in np.linspace(20, 44, 60):
        started = time.perf_counter()
        points[0] = replace(points[0], mark=source.view.mark(np.array([x, 32])))
        Reference(points, subjects).all_matches(list(subjects.values()))
        dragging.append(time.perf_counter() - started)
    rows = (
        ("Fitting one new chair (median)", f"{1000 * np.median(fitting):.0f} ms"),
        (
            f"Dragging one of {len(points)} points over {len(subjects)} chairs, before drawing",
            f"{1 / np.median(dragging):.0f} updates a second",
        ),
    )
    return table(("", "measured"), rows)
