"""The statistics of a collection in any poses, and its corresponding points as a table."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qae_studio.errors import UsageError
from qae_studio.files.columns import write_columns
from qae_studio.geometry.pose import Pose
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond import Standing, Statistics, place, reference_for
from qae_studio.inference.correspond.facing import CERTAIN, has_leeway
from qae_studio.inference.correspond.standing import stood_like
from qae_studio.inference.correspond.statistics import statistics


@dataclass(frozen=True, eq=False)
class Study:
    names: Sequence[str]
    stood: Sequence[Standing]  # all facing the same way
    found: Statistics

    @property
    def points(self) -> np.ndarray:
        """(N, P, 3): on each shape's surface, in its own coordinates."""
        pairs = zip(self.stood, self.found.points, strict=True)
        return np.array([standing.own(points) for standing, points in pairs])

    def mean_shape(self) -> Shape:
        """+Y up and +Z front, in the unit cube about the origin."""
        mean = self.found.mean_shape()
        return Shape((mean.vertices - mean.bounds().mean(0)) / mean.extents().max(), mean.faces)

    def save_points(self, path: Path) -> None:
        """A CSV has a row for each point of each shape, and an NPZ one for each shape."""
        found, names, points = self.found, np.array(self.names), self.points
        if path.suffix.lower() == ".npz":
            kept = "aligned", "quality", "flagged", "shares", "scores", "distances"
            arrays = {name: getattr(found, name) for name in kept}
            write_columns(path, {"name": names, "points": points, **arrays})
            return
        shape, point = np.indices(found.quality.shape).reshape(2, -1)
        axes = "x", "y", "z", "aligned_x", "aligned_y", "aligned_z"
        places = np.dstack([points, found.aligned.round(6)]).reshape(-1, len(axes))
        columns = {"name": names[shape], "point": point, **dict(zip(axes, places.T, strict=True))}
        marks = {"quality": found.quality.round(3), "flagged": found.flagged.astype(int)}
        write_columns(path, columns | {name: each.ravel() for name, each in marks.items()})


def study_in_steps(
    names: Sequence[str],
    stood: Sequence[Standing],
    poses: Sequence[Pose] = (),
    category: str | None = None,
    points: int = 512,
    modes: int = 8,
    learnt: bool = False,
) -> Generator[float, None, Study]:
    """Yields the share that is done. A shape whose pose leaves leeway faces as the surest does."""
    if len(stood) < 2:
        raise UsageError("statistics need at least two shapes")
    stood, members = list(stood), []
    surest = max(range(len(poses)), key=lambda index: poses[index].confidence, default=0)
    for index in range(len(poses)):
        if index != surest and has_leeway(stood[index].odds):
            stood[index] = stood_like(replace(stood[surest], odds=CERTAIN), stood[index])
        yield 0.2 * (index + 1) / len(stood)
    reference = reference_for([each.surface for each in stood], category, learnt)
    for each in stood:
        members.append(place(each.surface, reference))
        yield 0.3 + 0.6 * len(members) / len(stood)
    return Study(names, stood, statistics(members, points, modes))


def finished(steps: Generator[float, None, Study]) -> Study:
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value
