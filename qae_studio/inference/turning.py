"""The turn that stands one depth map upright, and how sure the model is of it."""

import numpy as np
from scipy.special import softmax

from qae_studio.geometry.edges import refined_turn
from qae_studio.geometry.planar import STEP_DEGREES, peak_of, signed, turn_matrix
from qae_studio.geometry.pose import SURE, Candidate, Pose, Rule
from qae_studio.inference.orient.known_kinds import reconstruction_evidence
from qae_studio.inference.posing import known_category
from qae_studio.learning.model import Model

_SQUARE_DEGREES = 2.5  # this near to a quarter turn it is taken for one, which loses nothing

UNKNOWN_MESSAGE = "Not a kind of picture that this model knows, so it was left as it was."


def find_turn(
    model: Model, depth: np.ndarray, *, category: str | None = None, rule: Rule = "scores"
) -> Pose:
    """Its rotations are `turn_matrix`es. The candidates are the 36 steps; the pose is finer."""
    (verdict,) = model.judge(depth[None])
    errors, by_error, known = reconstruction_evidence(model, depth, verdict)

    logits, chance = verdict.poses.astype(float), 1.0
    if category is not None:
        row, known = model.categories.index(known_category(model, category)), True
    else:
        row = int(np.exp(logits).sum(axis=1).argmax())
        chance = float(np.exp(logits).sum()) if model.settings.scores_poses else 1.0
    odds = softmax(logits[row]) if rule == "scores" and model.settings.scores_poses else by_error
    candidates = tuple(
        Candidate(turn_matrix(step * STEP_DEGREES), chance * odds[step], float(errors[step]))
        for step in np.argsort(-odds, kind="stable")
    )
    if not known or chance < 0.5:
        return Pose(np.eye(3), None, 0.0, "unsure", UNKNOWN_MESSAGE, candidates)

    degrees, share = peak_of(odds)
    if model.edges and rule == "scores":
        degrees = refined_turn(depth, degrees, np.array(model.edges))
    square = 90 * round(degrees / 90)
    degrees = square if abs(degrees - square) <= _SQUARE_DEGREES else round(degrees, 1)
    rotation, name = turn_matrix(signed(degrees)), model.categories[row]
    confidence = float(min(chance * share, 1))
    if confidence >= SURE:
        return Pose(rotation, name, confidence, "aligned", "", candidates)
    doubt = "Another turn fits it nearly as well."
    if chance < share:
        doubt = f"It may not be any kind of {name}."
    return Pose(rotation, name, confidence, "unsure", doubt, candidates)
