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
_SAME_COSINE = np.cos(np.radians(8))
# Logits for each of `Trial.signs`, fitted on turned training and validation shapes.
_WEIGHTS = np.array([1.0, 1.0, 1.0, 4.0, 1.0, -0.5])


@dataclass(frozen=True, eq=False)
class Trial:
    axes: Axes
    look: Look
    signs: np.ndarray  # that these are the shape's own axes

    @property
    def merit(self) -> float:
        return float(self.signs @ _WEIGHTS)


def likeliest_up(look: Look) -> int:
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
        signs = [log_expit(look.level), log_expit(look.square), np.log(ups.max())]
        signs += [axes.flatness**0.5, footing(points, upright), axes.cue == "model"]
        trials.append(Trial(axes, look, np.array(signs)))
    return trials


def search(orienter: Orienter, survey: Survey) -> list[Trial]:
    """Axes other than the file's, best first."""
    trials = sorted(try_axes(orienter, survey, survey.other_guesses), key=lambda t: -t.merit)
    corrected: list[Axes] = []
    for trial in trials[:_CORRECTED]:
        up = trial.look.ups[likeliest_up(trial.look)] @ trial.axes.rotation
        others = [*(each.axes for each in trials[:_CORRECTED]), *corrected]
        if all(np.abs(axes.rotation @ up).max() < _NEAR_COSINE for axes in others):
            corrected.append(survey.finder.about(up, "model"))
    return sorted(trials + try_axes(orienter, survey, corrected), key=lambda trial: -trial.merit)
