"""The evidence of a user's own model, and what there is besides its guesses to support it."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.cube import INVERSE, PRODUCT, ROTATIONS, YAWS
from qae_studio.geometry.pose import Rule
from qae_studio.geometry.survey import Survey
from qae_studio.inference.orient.any_kind import weigh_any_kind
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.inference.orient.known_kinds import weigh_known_kind, with_known_kind
from qae_studio.inference.teach import follow_lessons, picks_a_front
from qae_studio.learning.model import Model
from qae_studio.learning.orienter.model import Orienter

UNCONFIRMED = "Neither the shipped model nor a marked shape like it confirms this pose."
UNKNOWN = "It is of no kind that this model knows."

_SAME_COSINE = np.cos(np.radians(8))  # two searches for one shape's axes differ a little
_FLOOR = 1e-9


def weigh_with_own(
    model: Model, orienter: Orienter, survey: Survey, category: str | None, rule: Rule
) -> Evidence:
    general = weigh_any_kind(orienter, survey)
    frames = np.array(model.frames or np.eye(24)[0])
    if model.is_guided:
        framed = replace(general, odds=_in_frame(general.odds, frames))
        known = with_known_kind(model, survey, framed, category, rule)
    else:
        known = weigh_known_kind(model, orienter, survey, category, rule)

    if known:
        support = _in_frame(_seen_on(known, general), frames)
        found = replace(known, features=general.features, unsupported=UNCONFIRMED)
    elif model.is_guided and frames.argmax() == 0:
        support = _in_frame(general.odds, frames)
        found = replace(general, category=None, unsupported=UNKNOWN)
    else:
        # The orienter's pose might be in another frame than that of the shapes beside it.
        found = replace(Evidence.blank(survey.frame), unsupported=UNKNOWN)
        support = found.odds

    if rule == "scores":
        found = follow_lessons(model.lessons, survey, found, model.resolution)
    lesson = found.taught
    if lesson is None:
        lesson = follow_lessons(model.marks, survey, found, model.resolution).taught
        if model.is_guided and rule == "scores":
            found = replace(found, taught=lesson)
    if lesson is not None:
        support = _shares(support * lesson)
    if known:
        odds = _shares(found.odds * (1 if found.taught is None else found.taught))
        if not general.has_front:
            found, support = _without_front(found, odds, support, int(frames.argmax()))
        if rule == "scores":
            support = model.proven * odds + (1 - model.proven) * support
    return replace(found, support=support)


def _shares(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum()


def _in_frame(odds: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """From the odds of poses in the studio's frame, and those of the model's frame."""
    return (frames @ odds.reshape(-1, 24)[:, PRODUCT[INVERSE]]).ravel()


def _seen_on(own: Evidence, general: Evidence) -> np.ndarray:
    """The orienter's odds on the model's poses. What it gives to other axes is spread evenly."""
    rows = [1, 2] if general.has_front else [1]
    cosines = np.einsum("ari,bri->abr", general.rotations[:, rows], own.rotations[:, rows])
    near = cosines.min(axis=2) > _SAME_COSINE
    by_axes = own.odds.reshape(-1, 24).sum(axis=1)
    near &= np.arange(len(own.odds)) // 24 == by_axes.argmax()
    seen = (general.odds / near.sum(axis=1).clip(1)) @ near
    return seen + (max(0, 1 - seen.sum()) + _FLOOR) / len(seen)


def _without_front(
    found: Evidence, odds: np.ndarray, support: np.ndarray, frame: int
) -> tuple[Evidence, np.ndarray]:
    """Where the orienter sees no front, a yaw needs support only if the model insists on one."""
    ups = ROTATIONS[frame][:, 1] @ found.rotations
    same = ups @ ups.T > _SAME_COSINE
    odds = odds + _FLOOR
    has_front = frame not in YAWS or picks_a_front(found, odds)
    if has_front and len(found.symmetries[int(odds.argmax()) // 24]) == 1:
        return found, support
    return replace(found, has_front=has_front), _shares(same @ support * odds / (same @ odds))
