"""An autoencoder's evidence on a shape of a kind that it was trained on."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from qae_studio.geometry.cube import PRODUCT, YAWS
from qae_studio.geometry.pose import Rule
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import voxelise, voxelise_turned
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.inference.orient.squaring import square_up, trimmed
from qae_studio.learning.model import Model, Verdict, overlap
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.orienter.symmetry import symmetries_among

_MOST_UNKNOWN = 0.5
_SYMMETRIC_MISMATCH = 0.02  # share of a shape's cells that a symmetry may move off it
_ERROR_SCALE = 0.05  # of the least error: how fast the paper's rule loses faith in a worse pose
_SLIP = 1e-4
_SECOND_SAY, _SECOND_SLIP = 0.8, 0.01
_ROUNDED = 0.05  # with fewer flat faces, as on an airplane, the autoencoder sees a tilt better
_OWN_SAY = 0.5  # beside the orienter's: a model of a few shapes is too sure of new ones


def weigh_known_kind(
    model: Model, orienter: Orienter, survey: Survey, category: str | None, rule: Rule
) -> Evidence | None:
    """On the axes that the model itself chooses. None if it does not know the shape."""
    squared = square_up(model, survey)
    errors, odds = _odds(model, squared.grid, squared.verdict, category, rule)
    if odds.sum() < 1 - _MOST_UNKNOWN:
        return None
    name, has_front, by_pose = _likeliest_kind(model, odds)
    symmetries = _symmetries(model, squared.grid)
    if len(symmetries) > 1:  # a cabinet's grid is a plain box, but its doors are on one side
        look = orienter.look(survey.scan, squared.axes.rotation)
        symmetries = symmetries_among(look.views, symmetries)
    found = Evidence(
        survey.frame,
        np.r_[np.zeros(24), by_pose],
        squared.axes.rotation,
        ((0,), symmetries),
        has_front,
        name,
        squared.certainty,
        errors=np.tile(errors, 2),
    )
    return found.on_file_axes() if squared.axes.cue == "file" else found


def with_known_kind(
    model: Model, survey: Survey, general: Evidence, category: str | None, rule: Rule
) -> Evidence | None:
    """The orienter's evidence, with the model's say among the poses on its likelier axes.

    None if the model does not know the shape.
    """
    rotation = general.rotations[general.likelier_axes * 24]
    grid = voxelise(survey.cloud.moved(rotation), model.resolution)
    errors, odds = _odds(model, grid, model.judge(grid[None])[0], category, rule)
    if odds.sum() < 1 - _MOST_UNKNOWN:
        return None
    name, has_front, by_pose = _likeliest_kind(model, odds)
    general = _retrimmed(model, survey, general)
    if rule == "scores":
        found = general.times(by_pose ** (1 if model.is_general else _OWN_SAY))
    else:
        found = general.times(by_pose / general.odds.reshape(-1, 24)[general.likelier_axes])
    errors = np.tile(errors, len(found.odds) // 24)
    return replace(found, has_front=has_front, category=name, errors=errors)


def seconded(model: Model, survey: Survey, general: Evidence) -> Evidence:
    """For a shape that the orienter has named. The two models err on different shapes.

    The name stays only if the autoencoder gives the same one.
    """
    rotation = general.rotations[general.likelier_axes * 24]
    grid = voxelise_turned(survey.scan.points, rotation, model.resolution)
    odds = np.exp(model.judge(grid[None])[0].poses.astype(float))
    name, _, by_pose = _likeliest_kind(model, odds)
    if name != general.category or odds.sum() < 1 - _MOST_UNKNOWN:
        return replace(general, category=None)
    return _retrimmed(model, survey, general).times((by_pose + _SECOND_SLIP) ** _SECOND_SAY)


def _retrimmed(model: Model, survey: Survey, general: Evidence) -> Evidence:
    axes = general.other_axes
    if not (model.is_general and general.likelier_axes) or axes is None:
        return general
    is_rounded = survey.finder.axes(axes, "").flatness < _ROUNDED
    return replace(general, other_axes=trimmed(model, survey, axes)) if is_rounded else general


def reconstruction_evidence(
    model: Model, grid: np.ndarray, verdict: Verdict
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each pose's error; its odds by the paper's rule; whether the shape looks familiar."""
    decoded = model.decode(verdict.code[None])
    errors = model.errors(grid[None], decoded)
    odds = softmax(-errors[0] / (_ERROR_SCALE * errors.min() + 1e-9))
    return errors[0], odds, bool(overlap(grid[None], decoded, errors)[0] >= model.least_overlap)


def _odds(
    model: Model, grid: np.ndarray, verdict: Verdict, category: str | None, rule: Rule
) -> tuple[np.ndarray, np.ndarray]:
    """Each pose's error, and (categories, 24) odds, which lack the chance of an unknown shape."""
    errors, by_error, familiar = reconstruction_evidence(model, grid, verdict)
    odds = np.zeros((len(model.categories), 24))
    trained = odds[: len(model.kinds)]
    trained[:] = np.exp(verdict.poses.astype(float))
    if not model.settings.scores_poses:
        trained[:] = 1 / trained.size
    if rule == "reconstruction" or not model.settings.scores_poses:
        trained[:] = trained.sum(axis=1, keepdims=True) * by_error
    if category is not None:
        odds = (odds + 1e-300) * (np.array(model.categories) == category)[:, None]
        odds /= odds.sum()
    elif not familiar or odds.sum() < 1 - _MOST_UNKNOWN:
        odds = odds * 1e-6
    return errors, odds


def _likeliest_kind(model: Model, odds: np.ndarray) -> tuple[str, bool, np.ndarray]:
    """Whether it is a wide chair or a small sofa may be open while its pose is not."""
    name = model.categories[odds.sum(axis=1).argmax()]
    has_front = all(kind.has_front for kind in model.kinds if kind.name == name)
    by_pose = odds.sum(axis=0)
    if not has_front:
        by_pose = by_pose[PRODUCT[YAWS]].mean(axis=0)
    return name, has_front, by_pose + (max(0, 1 - by_pose.sum()) + _SLIP) / 24


def _symmetries(model: Model, grid: np.ndarray) -> tuple[int, ...]:
    mismatch = model.errors(grid[None], grid[None])[0] / (2 * grid.mean())
    return tuple(np.flatnonzero(mismatch <= _SYMMETRIC_MISMATCH).tolist())
