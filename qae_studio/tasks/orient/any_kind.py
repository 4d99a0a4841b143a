"""The orienter's evidence on a shape of any kind."""

import numpy as np
from scipy.special import expit, log_expit, softmax

from qae_studio.geometry.axes import untilted
from qae_studio.geometry.cube import INVERSE, POSES_OF_UP, PRODUCT, UPS
from qae_studio.geometry.survey import Survey
from qae_studio.learning.orienter.model import Look, Orienter
from qae_studio.learning.orienter.symmetry import symmetries_among
from qae_studio.tasks.orient.evidence import Evidence
from qae_studio.tasks.orient.levelling import Trial, likeliest_up, search, try_axes

# The constants here were fitted on the validation shapes.
_UP_TEMPERATURE, _FRONT_TEMPERATURE = 1.1, 0.9
_SLIP = 0.02  # the chance that the scores mean nothing
_PLAINLY_SQUARE = 0.06  # of the surface lies along the file's axes, the most-faced one aside
_SURELY_LEVEL, _HOPELESS = 1.0, -6.0  # logits
_ASKEW_WEIGHTS = np.array([0.0, -1.0, -0.5, -8.0, 8.0, 0.5, -0.5])
_LEAST_TILT = np.cos(np.radians(4))
_NAMED = 0.4  # the chance of being of some category, at which the likeliest is put forward
_TWIN_ODDS = 0.05  # of the best pose's: a symmetric twin scores about the same


def weigh_any_kind(orienter: Orienter, survey: Survey) -> Evidence:
    if not survey.has_form:
        return Evidence.blank(survey.frame)
    declared = survey.frame.matrix.T
    if survey.is_voxels or survey.own_axes.flatness > _PLAINLY_SQUARE:
        return _evidence(orienter, survey, [orienter.look(survey.scan, declared)], [1.0])
    (given,) = try_axes(orienter, survey, [survey.own_axes])
    faces_agree = max((axes.flatness for axes in survey.finder.faced), default=0) < _PLAINLY_SQUARE
    own = None
    if given.look.level > (_SURELY_LEVEL if faces_agree else np.inf):
        own = orienter.look(survey.scan, declared)
        if own.level > _SURELY_LEVEL and given.look.square > -_SURELY_LEVEL:
            return _evidence(orienter, survey, [own], [1.0])
    trials = search(orienter, survey)
    if not trials:
        return _evidence(orienter, survey, [own or orienter.look(survey.scan, declared)], [1.0])

    best = trials[0]
    other = orienter.look(survey.scan, best.axes.rotation)
    askew = float(askew_signs(given, best, other) @ _ASKEW_WEIGHTS)
    if own is None and askew < -_HOPELESS:
        own = orienter.look(survey.scan, declared)
    axes = best.axes.rotation
    up = likeliest_up(other)
    if other.level < 0 and other.ups[up] @ UPS[up] < _LEAST_TILT:
        axes = untilted(axes, np.cross(UPS[up], other.ups[up]))
    shares = [expit(-askew), expit(askew)]
    return _evidence(orienter, survey, [own, other], shares, axes, _certainty(trials, other))


def askew_signs(given: Trial, best: Trial, other: Look) -> np.ndarray:
    """What tells whether a shape lies off its file's axes, and on the best of the others."""
    level, square = (log_expit(logit) for logit in (given.look.level, given.look.square))
    flatness = given.axes.flatness**0.5, best.axes.flatness**0.5
    return np.array([1, level, square, *flatness, log_expit(other.level), given.look.level])


def _certainty(trials: list[Trial], look: Look) -> float:
    return float(expit(look.level + 1))


def _evidence(
    orienter: Orienter,
    survey: Survey,
    looks: list[Look | None],
    shares: list[float],
    other_axes: np.ndarray | None = None,
    certainty: float = 1.0,
) -> Evidence:
    """A set of axes that was not worth a look gets even odds."""
    chief = max(
        ((s, look) for s, look in zip(shares, looks, strict=True) if look), key=lambda p: p[0]
    )[1]
    has_front = bool(chief.has_front > 0)
    odds = [_odds(look, has_front) if look else np.full(24, 1 / 24) for look in looks]
    categories = softmax(chief.categories)
    named = categories[:-1].sum() > _NAMED
    features = chief.features
    return Evidence(
        survey.frame,
        np.concatenate([share * each for share, each in zip(shares, odds, strict=True)]),
        other_axes,
        tuple(_symmetries(look, each) for look, each in zip(looks, odds, strict=True)),
        has_front,
        orienter.categories[categories[:-1].argmax()] if named else None,
        certainty,
        (features / (np.linalg.norm(features) or 1)).round(3),
    )


def _odds(look: Look, has_front: bool) -> np.ndarray:
    by_up = look.poses[POSES_OF_UP]
    ups = softmax(np.logaddexp.reduce(by_up, axis=1) / _UP_TEMPERATURE)
    yaws = softmax(by_up / _FRONT_TEMPERATURE * has_front, axis=1)
    odds = np.empty(24)
    odds[POSES_OF_UP] = ((1 - _SLIP) * ups + _SLIP / 6)[:, None] * ((1 - _SLIP) * yaws + _SLIP / 4)
    return odds


def _symmetries(look: Look | None, odds: np.ndarray) -> tuple[int, ...]:
    """Only those that matter: they take the best pose to another likely one."""
    if look is None:
        return (0,)
    likely = np.flatnonzero(odds > _TWIN_ODDS * odds.max())
    return symmetries_among(look.views, PRODUCT[INVERSE[odds.argmax()], likely].tolist())
