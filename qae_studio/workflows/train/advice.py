"""What a user should know of a training set before relying on its model."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax

from qae_studio.geometry.cube import PRODUCT, ROTATIONS
from qae_studio.geometry.pose import SURE
from qae_studio.geometry.sampling import spread_indices
from qae_studio.learning.coalign import describe, likeness
from qae_studio.learning.dataset import NEGATIVE, Dataset, Hint
from qae_studio.learning.lessons import fit, resemblance
from qae_studio.learning.training import Trainer

FEWEST = 10  # shapes, for any to be held out

# The constants here were fitted on the validation shapes.
_SYMMETRIC = 0.96
_MANY_BOXES = 1 / 3
_CONTRADICTED = 1e-4  # the chance, with no good faith, that two marks stand alike
_NEIGHBOURS = 5
_SAMPLED = 64
_MOST_NAMED = 5


def advise(trainer: Trainer, count: int, marks: Mapping[Path, Hint]) -> Iterator[str]:
    """`count` includes the shapes that are held out."""
    settings = trainer.settings
    if count < FEWEST:
        shapes = "1 shape is" if count == 1 else f"{count} shapes are"
        yield (
            f"{shapes} too few to learn a kind from, and none is held out to check the model. "
            f"Add more: {FEWEST} at the least, and better 50."
        )
    if settings.representation != "voxels" or not settings.scores_poses:
        return
    if (boxes := _share_of_boxes(trainer.data)) >= _MANY_BOXES:
        outcome = (
            "Their poses will come from the shipped model, and from marked shapes like them."
            if settings.is_guided
            else "From scratch their poses are guesses; start from the shipped model instead."
        )
        yield (
            f"There is too little shape to learn from: at {settings.resolution}³, {boxes:.0%} of "
            f"these look the same another way up, as a box does. {outcome}"
        )
    frames = trainer.poses.frame_odds if trainer.poses else ()
    if pairs := contradictions(marks):
        repeats = len({path.name for path in marks}) < len(marks)
        names = {path: path if repeats else path.name for path in marks}
        named = "; ".join(f"{names[a]} stands unlike {names[b]}" for a, b in pairs[:_MOST_NAMED])
        more = f"; and {len(pairs) - _MOST_NAMED} more" if len(pairs) > _MOST_NAMED else ""
        yield f"Some marked shapes seem to contradict each other: {named}{more}. Check their poses."
    elif frames and max(frames) < SURE:
        yield (
            "The shipped model cannot confirm how these shapes stand, so only those that closely "
            "resemble a marked one will count as aligned. Mark more of them, of each family."
        )
    elif frames and frames[0] < SURE:
        yield (
            "To the shipped model, the marked shapes do not stand upright and facing the front. "
            "Every shape will be turned to match them, so check that they stand as you want."
        )


def contradictions(marks: Mapping[Path, Hint]) -> list[tuple[Path, Path]]:
    """Marks that stand unlike most of the marks nearest to them, each with one of those."""
    if len(marks) < 2:
        return []
    paths, odds = list(marks), np.array([hint.odds for hint in marks.values()])
    portraits = torch.stack([hint.portrait for hint in marks.values()]).float()
    alike, pairs = resemblance(portraits, portraits), []

    def clash(one: int, other: int) -> bool:
        # The orienter's odds of each turn that would lay the one on the other.
        turns = odds[other] @ odds[one][PRODUCT]
        return softmax(np.log(turns) + fit(alike[one, :, other]))[0] < _CONTRADICTED

    for one, path in enumerate(paths):
        nearest = [i for i in np.argsort(-alike[one].max(axis=0)) if i != one][:_NEIGHBOURS]
        against = [paths[other] for other in nearest if clash(one, other)]
        if 2 * len(against) > len(nearest) and (against[0], path) not in pairs:
            pairs.append((path, against[0]))
    return pairs


def _share_of_boxes(data: Dataset) -> float:
    """Shapes with no axis that all of their near symmetries leave alone: no up can be told."""
    known = np.flatnonzero(data.categories != NEGATIVE)
    some = known[spread_indices(len(known), _SAMPLED)]
    silhouettes = torch.cat([describe(data.grids(index)) for index in some[:, None]])
    symmetric = likeness(silhouettes, silhouettes).diagonal(dim1=0, dim2=2).T.numpy() > _SYMMETRIC
    moves = ROTATIONS.diagonal(axis1=1, axis2=2) < 1
    return float((symmetric @ moves).all(axis=1).mean())
