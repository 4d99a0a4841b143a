"""The orienter's evidence on a shape of any kind."""

from functools import cache, partial

import numpy as np
from scipy.special import expit, log_expit, softmax

from qae_studio.geometry.axes import degrees_off, flattest
from qae_studio.geometry.cube import INVERSE, POSES_OF_UP, PRODUCT
from qae_studio.geometry.survey import Survey
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.inference.orient.levelling import Trial, best_other_axes, try_axes
from qae_studio.learning.orienter.model import Look, Orienter
from qae_studio.learning.orienter.symmetry import symmetries_among

# The constants in this file were fitted on the validation shapes.
_UP_TEMPERATURE, _FRONT_TEMPERATURE = 1.2, 1.0
_SLIP = 0.02  # the chance that the scores mean nothing
_PLAINLY_SQUARE = 0.06  # of the surface lies along the file's axes, the most-faced one aside
_SURELY_LEVEL, _HOPELESS = 1.5, 8.0  # logits
_SLIGHT_DEGREES = 5.0
_NAMED = 0.5  # the chance of being of some category, at which the likeliest is put forward
_TWIN_ODDS = 0.05  # of the best pose's: a symmetric twin scores about the same


def weigh_any_kind(orienter: Orienter, survey: Survey) -> Evidence:
    if not survey.has_form:
        return Evidence.blank(survey.frame)

    @cache
    def own() -> Look:
        return orienter.look(survey.scan, survey.frame.matrix.T)

    as_given = partial(_evidence, orienter, survey, shares=[1.0])
    if survey.is_voxels or survey.own_axes.flatness > _PLAINLY_SQUARE:
        return as_given([own()])
    (given,) = try_axes(orienter, survey, [survey.own_axes])
    is_rounded = all(axes.flatness < _PLAINLY_SQUARE for axes in survey.finder.faced)
    if is_rounded and given.look.level > _SURELY_LEVEL and _looks_square(own()):
        return as_given([own()])
    best = best_other_axes(orienter, survey)
    if best is None:
        return as_given([own()])

    askew = _askew_logit(given, best)
    other = orienter.look(survey.scan, best.axes.rotation)
    looks = [own() if askew < _HOPELESS else None, other]
    certainty = float(expit(1.7 + 10 * log_expit(other.level) + 6.7 * best.axes.flatness**0.5))
    shares = [expit(-askew), expit(askew)]
    return _evidence(orienter, survey, looks, shares, best.axes.rotation, certainty)


def _looks_square(look: Look) -> bool:
    return look.level > _SURELY_LEVEL and (look.square > 0 or look.has_front < 0)


def _askew_logit(given: Trial, best: Trial) -> float:
    """That the shape lies off its file's axes, and on the best of the others."""
    if degrees_off(best.axes.rotation) < _SLIGHT_DEGREES:
        # No network sees so small a tilt. Flat faces show it, unless they are a sloping seat's.
        is_real = flattest([given.axes, best.axes]) is best.axes and best.footing >= given.footing
        return 2 * _HOPELESS if is_real else -2 * _HOPELESS
    seen = 1.35 * log_expit(given.look.level) + 0.65 * log_expit(given.look.square)
    return float(6.8 * best.axes.flatness**0.5 - 13.3 * given.axes.flatness**0.5 - seen - 3.5)


def _evidence(
    orienter: Orienter,
    survey: Survey,
    looks: list[Look | None],
    shares: list[float],
    other_axes: np.ndarray | None = None,
    certainty: float = 1.0,
) -> Evidence:
    """A set of axes that was not worth a look gets even odds."""
    chief = looks[int(np.argmax(shares))]
    assert chief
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
