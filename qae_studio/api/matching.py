"""The same points on many shapes, and how a collection varies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from qae_studio.api.calling import flags, numbers, own_torch_state, public, whole
from qae_studio.api.meshes import Mesh
from qae_studio.api.models import Device, ModelLike, model_for
from qae_studio.api.shapes import ShapeLike, Shapes, all_inputs, mesh_of, one_input
from qae_studio.errors import ArgumentError, FileError
from qae_studio.geometry.pose import Pose
from qae_studio.inference.correspond.statistics import Bending
from qae_studio.learning.model import Model
from qae_studio.modalities import MESH
from qae_studio.workflows.align.options import AlignOptions
from qae_studio.workflows.inputs import Input
from qae_studio.workflows.match.solids import Stance, match_shapes
from qae_studio.workflows.orient import pose_all
from qae_studio.workflows.statistics import finished, study_in_steps

_MOST_POINTS, _MOST_MODES = 2048, 100  # a surface has only so many samples


@dataclass(frozen=True, eq=False)
class Found:
    """P points on each of N shapes."""

    names: list[str]
    points: np.ndarray  # (N, P, 3): on each shape's surface, in its own coordinates
    quality: np.ndarray  # (N, P), from 0 to 1
    flagged: np.ndarray  # (N, P): the quality is poor, or the shape has no such part

    def __repr__(self) -> str:
        count, points = self.quality.shape
        return f"<{points:,} points on each of {count:,} shapes, {self.flagged.sum():,} flagged>"


@dataclass(frozen=True, eq=False, repr=False)
class Statistics(Found):
    """The principal components of corresponding points, with each shape's size set aside."""

    shares: np.ndarray  # (M,): each mode's share of the variance, largest first
    scores: np.ndarray  # (N, M): where each shape is along each mode, in standard deviations
    distances: np.ndarray  # (N,): from the mean shape, as shares of the diagonal
    typical: int  # the shape whose mesh is bent to show the mean and the modes
    _bending: Bending = field(kw_only=True)

    def shape(self, deviations: ArrayLike = ()) -> Mesh:
        """The mean shape, +Y up, moved by so many standard deviations along the first modes."""
        amounts = np.atleast_1d(numbers("deviations", deviations))
        if amounts.ndim != 1 or len(amounts) > len(self.shares):
            raise ArgumentError(f"deviations must be a list of at most {len(self.shares)} numbers")
        bent = self._bending.bent(amounts.tolist(), from_mean=True)
        return Mesh.of(bent, declared_up="+Y", declared_front=None)

    def _repr_png_(self) -> bytes:
        return self.shape()._repr_png_()


@public
@own_torch_state()
def match(
    source: ShapeLike,
    targets: Shapes,
    points: ArrayLike,
    *,
    upright: bool = False,
    model: ModelLike = None,
    device: Device = "auto",
) -> Found:
    """Where points (P, 3) on the source lie on each target. The shapes may be in any poses.

    With `upright`, they are taken to stand as their files declare, or +Y up, and no model runs.
    """
    asked = np.atleast_2d(numbers("points", points))
    if asked.ndim != 2 or asked.shape[1] != 3 or not len(asked):
        raise ArgumentError(f"points must have the shape (P, 3), not {np.shape(points)}")
    first, others = one_input("source", source), all_inputs("targets", targets)
    if not others:
        raise ArgumentError("targets is empty, so there is nothing to find the points on")
    opened = _posing_model(model, device, upright)
    start, *shapes = (mesh_of(each, appearance=False) for each in (first, *others))
    found = match_shapes(start, shapes, asked, model=opened, upright=upright)
    return Found(
        [each.name for each in others],
        np.array([each.points for each in found]),
        np.array([each.quality for each in found]),
        np.array([each.flagged for each in found]),
    )


@public
@own_torch_state()
def statistics(
    shapes: Shapes,
    *,
    points: int = 512,
    modes: int = 8,
    learnt: str | None = None,
    upright: bool = False,
    model: ModelLike = None,
    device: Device = "auto",
) -> Statistics:
    """Corresponding points, the mean shape and the modes of variation of shapes of one kind.

    With `learnt`, their category, they are fitted to a QAE's reconstruction and not to their mean.
    """
    points, modes = whole("points", points, 1, _MOST_POINTS), whole("modes", modes, 1, _MOST_MODES)
    inputs = all_inputs("shapes", shapes)
    if len(inputs) < 2:
        raise ArgumentError(f"shapes must hold two or more for statistics, not {len(inputs)}")
    opened = _posing_model(model, device, upright)
    poses = _poses(opened, inputs) if opened else []
    stances = [Stance.posed(pose) for pose in poses]
    stances = stances or [Stance()] * len(inputs)
    stood = [s.of(mesh_of(each, appearance=False)) for s, each in zip(stances, inputs, strict=True)]
    names = [each.name for each in inputs]
    study = finished(study_in_steps(names, stood, poses, learnt, points, modes, learnt is not None))
    found = study.found
    return Statistics(
        names,
        study.points,
        *(found.quality, found.flagged, found.shares, found.scores, found.distances),
        found.typical,
        _bending=found.bending(found.typical),
    )


def _posing_model(model: ModelLike, device: Device, upright: bool) -> Model | None:
    flags(upright=upright)
    opened = None if upright else model_for(model, device)
    if opened and opened.representation != MESH.representation:
        raise ArgumentError("model is one of depth maps, which cannot stand meshes upright")
    return opened


def _poses(model: Model, inputs: Sequence[Input]) -> list[Pose]:
    poses = []
    for each in pose_all(model, inputs, AlignOptions()):
        if isinstance(each, FileError):
            raise each
        poses.append(each.pose)
    return poses
