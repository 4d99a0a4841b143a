"""One shape's category and upright pose, and how sure the model is of them."""

import numpy as np
from scipy.special import softmax

from qae_studio.errors import UsageError
from qae_studio.geometry.cube import PRODUCT, ROTATIONS, YAWS, turn_degrees
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import Candidate, Pose, Rule
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import simplify, voxelise
from qae_studio.learning.model import Model, Verdict, overlap
from qae_studio.tasks.squaring import square_up
from qae_studio.tasks.teach import follow_lessons

SURE = 0.9
_MOST_UNKNOWN = 0.5
_SYMMETRIC_MISMATCH = 0.02  # share of a shape's cells that a symmetry may move off it
_ERROR_SCALE = 0.05  # of the least error: how fast the paper's rule loses faith in a worse pose

UNKNOWN_MESSAGE = (
    "Not a kind of shape that this model knows, so it was left as it was. To align such shapes, "
    "train a model on a folder of them, in the Train workspace or with: "
    "qae-studio train FOLDER --out FILE"
)


def posed_grid(model: Model, shape: Shape, rotation: np.ndarray) -> np.ndarray:
    """The grid of a shape in a pose."""
    return voxelise(simplify(shape, model.resolution).moved(rotation), model.resolution)


def known_category(model: Model, name: str) -> str:
    """The model's own spelling of a category as the user typed it."""
    wanted = name.strip().casefold()
    for category in model.categories:
        if wanted in (category.casefold(), f"{category}s".casefold()):
            return category
    raise UsageError(f"this model has no category {name!r}; it has {', '.join(model.categories)}")


def find_pose(
    model: Model,
    shape: Shape | Survey,
    *,
    category: str | None = None,
    rule: Rule = "scores",
    frame: Frame | None = None,
) -> Pose:
    """`frame` is the copy's: of equivalent poses, the smallest turn into it is taken."""
    category = None if category is None else known_category(model, category)
    survey = shape if isinstance(shape, Survey) else Survey(shape, model.resolution)
    into_copy = (frame or Frame.with_up(survey.cloud.declared_up)).matrix
    squared = square_up(model, survey)
    rotations = ROTATIONS @ squared.axes.rotation + 0.0
    errors, by_error, familiar = reconstruction_evidence(model, squared.grid, squared.verdict)

    odds = _odds(model, squared.verdict, by_error, rule)
    if category is not None:
        odds = _given(model, odds, category)
    elif not familiar or odds.sum() < 1 - _MOST_UNKNOWN:
        odds = odds * 1e-6
    if rule == "scores":
        odds = follow_lessons(model, squared.grid, odds, category)

    equivalent = _equivalent_poses(model, squared.grid)
    # Whether it is a wide chair or a small sofa may be open while its pose is not.
    by_category = np.einsum("cab,cb->ca", equivalent, odds)
    chances = by_category.sum(axis=0)
    found = int(by_category[:, chances.argmax()].argmax())
    ties = np.flatnonzero(equivalent[found, chances.argmax()] & (chances >= SURE * chances.max()))
    best = int(ties[turn_degrees(into_copy @ rotations[ties]).round(3).argmin()])
    chances = chances.clip(max=min(chances[best], 1))
    ranking = sorted(range(24), key=lambda pose: (pose != best, -chances[pose], errors[pose]))
    candidates = tuple(
        Candidate(rotations[pose], float(chances[pose]), float(errors[pose])) for pose in ranking
    )

    if odds.sum() < 1 - _MOST_UNKNOWN:
        return Pose(into_copy.T, None, 0.0, "unsure", UNKNOWN_MESSAGE, candidates)
    name = model.categories[found]
    confidence = candidates[0].probability * squared.certainty
    if confidence >= SURE:
        return Pose(rotations[best], name, confidence, "aligned", "", candidates)
    if squared.certainty < candidates[0].probability:
        doubt = "It may still be tilted."
    elif odds.sum() < SURE:
        doubt = f"It may not be any kind of {name}."
    else:
        doubt = "Another pose fits it nearly as well."
    return Pose(rotations[best], name, confidence, "unsure", doubt, candidates)


def reconstruction_evidence(
    model: Model, grid: np.ndarray, verdict: Verdict
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each pose's error; its odds by the paper's rule; whether the shape looks familiar."""
    decoded = model.decode(verdict.code[None])
    errors = model.errors(grid[None], decoded)
    odds = softmax(-errors[0] / (_ERROR_SCALE * errors.min() + 1e-9))
    return errors[0], odds, bool(overlap(grid[None], decoded, errors)[0] >= model.least_overlap)


def _odds(model: Model, verdict: Verdict, by_error: np.ndarray, rule: Rule) -> np.ndarray:
    """(categories, 24) probabilities. What they lack of one is the chance of an unknown shape."""
    odds = np.zeros((len(model.categories), 24))
    trained = odds[: len(model.kinds)]
    trained[:] = np.exp(verdict.poses.astype(float))
    if not model.settings.scores_poses:
        trained[:] = 1 / trained.size
    if rule == "reconstruction" or not model.settings.scores_poses:
        trained[:] = trained.sum(axis=1, keepdims=True) * by_error
    return odds


def _given(model: Model, odds: np.ndarray, category: str) -> np.ndarray:
    given = np.zeros_like(odds)
    row = model.categories.index(category)
    given[row] = odds[row] + 1e-300
    return given / given.sum()


def _equivalent_poses(model: Model, grid: np.ndarray) -> np.ndarray:
    """(categories, 24, 24): [c, a, b] is set if a is right whenever b is."""
    mismatch = model.errors(grid[None], grid[None])[0] / (2 * grid.mean())
    symmetries = np.flatnonzero(mismatch <= _SYMMETRIC_MISMATCH)
    frontless = {kind.name for kind in model.kinds if not kind.has_front}
    equivalent = np.zeros((len(model.categories), 24, 24), bool)
    for row, name in enumerate(model.categories):
        turns = YAWS if name in frontless else [0]
        equivalent[row, PRODUCT[turns][:, PRODUCT[:, symmetries]], np.arange(24)[:, None]] = True
    return equivalent
