"""A trained model's errors and landing frames on misaligned shapes."""

from collections.abc import Sequence

import numpy as np

from qae_studio.learning.dataset import Dataset, Example
from qae_studio.learning.domains import PosedDomain
from qae_studio.learning.model import Model
from qae_studio.workflows.paper.frames import landing_frames
from qae_studio.workflows.paper.records import Scores
from qae_studio.workflows.paper.shapes import Sample

_CHUNK = 32


def score(model: Model, samples: Sequence[Sample]) -> Scores:
    names, turns = [sample.name for sample in samples], [sample.turn for sample in samples]
    scores = Scores(names, turns, [], [], [], [])
    for start in range(0, len(samples), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        inputs = inputs_of(model, samples[chunk])
        if isinstance(model.domain, PosedDomain):
            _add_posed(scores, model, inputs, turns[chunk])
        else:
            _add_warped(scores, model, inputs)
    return scores


def inputs_of(model: Model, samples: Sequence[Sample]) -> np.ndarray:
    data = Dataset([Example(sample.packed) for sample in samples], model.resolution, model.device)
    return model.domain.inputs(data, np.arange(len(samples))).cpu().numpy()


def _add_posed(scores: Scores, model: Model, inputs: np.ndarray, turns: list[int]) -> None:
    assert isinstance(model.domain, PosedDomain)
    group = model.domain.group
    if model.settings.scores_poses:
        verdicts = model.judge(inputs)
        codes = np.array([verdict.code for verdict in verdicts])
        chosen = np.array([verdict.poses[0].argmax() for verdict in verdicts])
        scores.scored_frames.extend(landing_frames(chosen, turns, group))
    else:
        # Trained on resampled pictures, a model is given them here too, or it would be at a loss.
        codes = model.encode(model.lay_on(inputs, None)[0] if model.settings.rotate else inputs)
    # Every member blurs a picture alike, the identity too, so neither error is favoured.
    errors = model.errors(inputs, model.decode(codes))
    scores.given.extend(errors[:, 0].tolist())
    scores.quotient.extend(errors.min(axis=1).tolist())
    scores.frames.extend(landing_frames(errors.argmin(axis=1), turns, group))


def _add_warped(scores: Scores, model: Model, inputs: np.ndarray) -> None:
    decoded = model.decode(model.encode(inputs))
    for errors, targets in ((scores.given, None), (scores.quotient, decoded)):
        laid = model.lay_on(inputs, targets)[0]
        errors.extend(np.square(laid - decoded).mean(axis=(1, 2)).tolist())
