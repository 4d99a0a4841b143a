"""Setting a shape square to the axes: the geometry proposes, an autoencoder chooses."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from qae_studio.geometry.axes import Axes, degrees_off, flattest, footing, untilted
from qae_studio.geometry.cube import ROTATIONS, nearest_rotation
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import voxelise, voxelise_turned
from qae_studio.learning.model import Model, Verdict

# Evidence for a set of axes, in logits beside the model's own; set on the validation shapes.
_FLATNESS, _FOOTING = 10.0, 4.0
_FILE, _FILE_FLATNESS = 2.0, 14.0  # makers draw along the axes, even a screen that leans
_REFINED = -1.0  # the model's correction is rougher than an angle measured on the mesh
_BEYOND_DOUBT = 16.0
_NEAR_DEGREES = 4.0
_TRIM_DEGREES = 25.0


@dataclass(frozen=True, eq=False)
class Squared:
    axes: Axes
    grid: np.ndarray  # of the shape on those axes
    verdict: Verdict
    merit: float = 0.0
    certainty: float = 1.0  # that these are the shape's own axes


def square_up(model: Model, survey: Survey) -> Squared:
    grid = voxelise(survey.cloud, model.resolution)
    (verdict,) = model.judge(grid[None])
    if survey.is_voxels:  # they can only take quarter turns
        return Squared(Axes(np.eye(3), 1, "file"), grid, verdict)
    low, high = survey.cloud.bounds()
    centred = (survey.cloud.vertices - (low + high) / 2) / (high - low).max()
    points = np.ascontiguousarray(centred.T, np.float32)

    tried = partial(_tried, model, points)
    as_given = _weighed(points, survey.own_axes, grid, verdict)
    if not (model.settings.scores_poses and model.settings.distort):
        # This model has never seen a tilt, so only plain geometry can overrule the file.
        axes = flattest([survey.own_axes, *survey.other_guesses])
        return as_given if axes.cue == "file" else tried([axes])[0]
    if as_given.merit > _BEYOND_DOUBT:
        return as_given

    trials = [as_given, *tried(survey.other_guesses)]
    latest = max(trials, key=lambda trial: trial.merit)
    for _ in range(2):
        rotation = untilted(latest.axes.rotation, latest.verdict.tilt)
        correction = np.degrees(np.linalg.norm(latest.verdict.tilt))
        if min(correction, degrees_off(rotation)) < _NEAR_DEGREES:
            break
        axes = survey.finder.axes(rotation, "model")
        (latest,) = tried([axes])
        trials.append(latest)
    best = max(trials, key=lambda trial: trial.merit)
    # Only flat faces can show that a slight tilt is real, and not the roughness of a guess.
    slight = degrees_off(best.axes.rotation) < _NEAR_DEGREES
    if slight and flattest([as_given.axes, best.axes]) is as_given.axes:
        best = as_given
    return replace(best, certainty=_certainty(model, best, trials))


def trimmed(model: Model, survey: Survey, rotation: np.ndarray) -> np.ndarray:
    """Of the guesses near to these axes, the one that the model likes best, in the same order."""
    near = [a for a in survey.other_guesses if degrees_off(a.rotation @ rotation.T) < _TRIM_DEGREES]
    if len(near) < 2:
        return rotation
    best = max(_tried(model, survey.scan.points, near), key=lambda trial: trial.merit).axes.rotation
    return ROTATIONS[nearest_rotation(rotation @ best.T)] @ best


def _tried(model: Model, points: np.ndarray, guesses: list[Axes]) -> list[Squared]:
    grids = [voxelise_turned(points, axes.rotation, model.resolution) for axes in guesses]
    rows = zip(guesses, grids, model.judge(np.array(grids)), strict=True)
    return [_weighed(points, *row) for row in rows]


def _weighed(points: np.ndarray, axes: Axes, grid: np.ndarray, verdict: Verdict) -> Squared:
    flatness = axes.flatness**0.5
    merit = verdict.square + _FLATNESS * flatness
    merit += _FOOTING * footing(points, _upright(axes, verdict))
    merit += {"file": _FILE + _FILE_FLATNESS * flatness, "model": _REFINED}.get(axes.cue, 0)
    return Squared(axes, grid, verdict, float(merit))


def _upright(axes: Axes, verdict: Verdict) -> np.ndarray:
    return ROTATIONS[verdict.poses.max(axis=0).argmax()] @ axes.rotation


def _certainty(model: Model, best: Squared, trials: list[Squared]) -> float:
    """The share of the evidence that is for the best axes, or for others that are as good."""
    has_front = model.kinds[best.verdict.poses.max(axis=1).argmax()].has_front
    up = _upright(best.axes, best.verdict)[1]

    def agrees(trial: Squared) -> bool:
        if has_front:
            return degrees_off(trial.axes.rotation @ best.axes.rotation.T) < _NEAR_DEGREES + 1
        return np.abs(trial.axes.rotation @ up).max() > np.cos(np.radians(_NEAR_DEGREES + 1))

    shares = softmax([trial.merit for trial in trials])
    return float(shares @ [agrees(trial) for trial in trials] * expit(best.merit))
