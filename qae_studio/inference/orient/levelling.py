"""Finding an askew shape's own axes: the geometry proposes, and the scout chooses and corrects."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, softmax

from qae_studio.geometry.axes import Axes, footing
from qae_studio.geometry.cube import POSES_OF_UP, ROTATIONS
from qae_studio.geometry.survey import Survey
from qae_studio.learning.orienter.model import Look, Orienter

_CORRECTED = 2
_NEAR_COSINE = np.cos(np.radians(4))
# Logits for each of `Trial.signs`, fitted on turned validation shapes.
_WEIGHTS = np.array([1.4, 1.0, 8.2, 2.8])


@dataclass(frozen=True, eq=False)
class Trial:
    axes: Axes
    look: Look
    signs: np.ndarray  # that these are the shape's own axes

    @property
    def footing(self) -> float:
        return float(self.signs[-1])

    @property
    def merit(self) -> float:
        return float(self.signs @ _WEIGHTS)


def _likeliest_up(look: Look) -> int:
    return int(softmax(look.poses)[POSES_OF_UP].sum(axis=1).argmax())


def try_axes(orienter: Orienter, survey: Survey, guesses: list[Axes]) -> list[Trial]:
    if not guesses:
        return []
    looks = orienter.glance(survey.scan, np.array([axes.rotation for axes in guesses]))
    points = survey.finder.points.T
    trials = []
    for axes, look in zip(guesses, looks, strict=True):
        ups = softmax(look.poses)[POSES_OF_UP].sum(axis=1)
        upright = ROTATIONS[POSES_OF_UP[ups.argmax(), 0]] @ axes.rotation
        signs = (
            log_expit(look.square),
            np.log(ups.max()),
            axes.flatness**0.5,
            footing(points, upright),
        )
        trials.append(Trial(axes, look, np.array(signs)))
    return trials


def best_other_axes(orienter: Orienter, survey: Survey) -> Trial | None:
    """None if every guess is the file's own axes."""
    trials = sorted(try_axes(orienter, survey, survey.other_guesses), key=lambda t: -t.merit)
    corrected: list[Axes] = []
    for trial in trials[:_CORRECTED]:
        up = trial.look.ups[_likeliest_up(trial.look)] @ trial.axes.rotation
        others = [*(each.axes for each in trials[:_CORRECTED]), *corrected]
        if all(np.abs(axes.rotation @ up).max() < _NEAR_COSINE for axes in others):
            corrected.append(survey.finder.about(up, "model"))
    trials += try_axes(orienter, survey, corrected)
    return max(trials, key=lambda trial: trial.merit, default=None)
