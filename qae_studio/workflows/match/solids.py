"""Matching in 3D: points on one shape's real surface, found on others in any poses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qae_studio.errors import StudioError, UsageError
from qae_studio.geometry.cube import YAWS
from qae_studio.geometry.frames import declared_frame
from qae_studio.geometry.pose import SURE, Pose
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.inference.correspond import Matches, Standing, link, stand
from qae_studio.inference.correspond.facing import CERTAIN, steady_odds_of
from qae_studio.inference.correspond.surfaces import box_of
from qae_studio.inference.orient.conventions import infer
from qae_studio.inference.orient.deciding import decide
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.workflows.match.views import spelled

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

FAR = 0.1  # of the diagonal: a point farther from the surface is in other units, or of another file


class Stance(NamedTuple):
    rotation: np.ndarray | None = None  # that stands it upright; with none, as its format declares
    odds: np.ndarray = CERTAIN

    @classmethod
    def posed(cls, pose: Pose) -> "Stance":
        return cls(pose.rotation, steady_odds_of(pose))

    @property
    def is_up_in_doubt(self) -> bool:
        return bool(self.odds[YAWS].sum() < SURE * self.odds.sum())

    def of(self, shape: Shape) -> Standing:
        rotation = declared_frame(shape).matrix.T if self.rotation is None else self.rotation
        return stand(shape, rotation, self.odds)


def match_shapes(
    source: Shape,
    targets: Sequence[Shape],
    points: np.ndarray,
    *,
    model: "Model | None" = None,
    upright: bool = False,
    device: str = "auto",
) -> list[Matches]:
    """For each target: `.points` (P, 3), `.quality`, `.flagged` and `.missing` (P,).

    Points go in and come out in each shape's own coordinates. The shapes are first posed by
    `model`, or the shipped one, as one folder; with `upright`, they stand as they declare.
    """
    points = np.atleast_2d(np.asarray(points, float))
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise UsageError(f"the points must be finite numbers of shape (P, 3), not {points.shape}")
    shapes = [source, *targets]
    for index, shape in enumerate(shapes):
        try:
            box_of(shape)
        except StudioError as error:
            raise StudioError(f"{f'target {index - 1}' if index else 'source'}: {error}") from error
    stances = [Stance()] * len(shapes) if upright else _posed(shapes, model, device)
    start = stances[0].of(source)
    if stray := first_stray(start, points):
        raise UsageError(f"on the source, point {stray[0]} {stray[1]}")
    pairs = zip(stances[1:], targets, strict=True)
    return [link(start, stance.of(shape)).carry(points) for stance, shape in pairs]


def stances_of(evidence: Mapping[Path, Evidence]) -> dict[Path, Stance]:
    """As `align` decides them: the files of a folder have a say in each other's poses."""
    priors = infer(evidence)[0]
    poses = {path: decide(each, priors[path], each.frame) for path, each in evidence.items()}
    return {path: Stance.posed(pose) for path, pose in poses.items()}


def first_stray(on: Standing, points: np.ndarray) -> tuple[int, str] | None:
    """The first point that is no place on the shape, and why."""
    corners = Shape(on.own(on.surface.shape.used_vertices())).bounds()
    size = on.surface.diagonal
    near = points.clip(corners[0] - 1e3 * size, corners[1] + 1e3 * size)  # squares stay finite
    for index in np.flatnonzero(on.gaps(near) > FAR)[:1]:
        gap = np.hypot.reduce(points[index] - on.nearest(near[index])[0])
        return int(index), (
            f"at {spelled(points[index])} is {gap:.3g} from the surface of the mesh, which runs "
            f"from {spelled(corners[0])} to {spelled(corners[1])}; check its units and axes"
        )
    return None


def _posed(shapes: Sequence[Shape], model: "Model | None", device: str) -> list[Stance]:
    from qae_studio.inference.models import open_model  # the reader processes need no torch
    from qae_studio.inference.posing import grid_resolution, weigh

    model = model or open_model(None, device)
    side = grid_resolution(model, None, "scores")
    evidence = {Path(str(n)): weigh(model, Survey(shape, side)) for n, shape in enumerate(shapes)}
    return list(stances_of(evidence).values())
