"""Corrections that teach: shapes that a user has put upright guide the shapes like them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.creases import crease_grid
from qae_studio.geometry.cube import PRODUCT
from qae_studio.geometry.pose import SURE
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.learning.lessons import Lessons, fit, portrait, resemblance, trust
from qae_studio.learning.model import Model

TAUGHT_CATEGORY = "taught"  # for examples of a kind that has no name

_SAME_SHAPE = 0.998
_SAME_COSINE = np.cos(np.radians(5))


def portrait_of(survey: Survey, rotation: np.ndarray, resolution: int) -> Tensor:
    """Of a shape in a pose."""
    grid = voxelise(survey.cloud.moved(rotation), resolution)
    return portrait(grid, crease_grid(survey.scan, rotation))


def teach(model: Model, portraits: Sequence[Tensor], categories: Sequence[str | None]) -> Model:
    """A model that also follows these upright shapes. A new lesson on a shape replaces the old."""
    if not len(portraits):
        return model
    new = torch.stack(list(portraits))
    names = tuple(category or TAUGHT_CATEGORY for category in categories)
    if old := model.lessons:
        kept = resemblance(old.portraits, new).max(axis=(1, 2)) < _SAME_SHAPE
        new = torch.cat([old.portraits[torch.from_numpy(kept)], new])
        names = (*(name for name, keep in zip(old.categories, kept, strict=True) if keep), *names)
    return replace(model, lessons=Lessons(new, names))


def follow_lessons(
    lessons: Lessons | None, survey: Survey, found: Evidence, resolution: int
) -> Evidence:
    """`found` itself, unless the shape resembles a lesson."""
    if lessons is None:
        return found
    axes = found.rotations[::24]
    portraits = torch.stack([portrait_of(survey, each, resolution) for each in axes])
    alike = resemblance(portraits, lessons.portraits).reshape(len(found.odds), -1)
    if not (share := trust(alike)):
        return found
    taught = np.exp(share * fit(alike.max(axis=1)))
    name = lessons.categories[alike.max(axis=0).argmax()]
    return replace(
        found,
        taught=taught,
        has_front=found.has_front or picks_a_front(found, found.odds * taught),
        category=name if share == 1 and name != TAUGHT_CATEGORY else found.category,
    )


def resembles(portraits: Sequence[Tensor], shape: Tensor) -> bool:
    """Whether lessons on those shapes have any bearing on this one."""
    return bool(len(portraits) and trust(resemblance(shape[None], torch.stack(list(portraits)))))


def picks_a_front(shape: Evidence, odds: np.ndarray) -> bool:
    """Whether the best pose, with its symmetric twins, stands out among those with its up."""
    axes, best = divmod(int(odds.argmax()), 24)
    twins = 24 * axes + PRODUCT[best, list(shape.symmetries[axes])]
    ups = shape.rotations[:, 1]
    return bool(odds[twins].sum() >= SURE * odds[ups @ ups[odds.argmax()] > _SAME_COSINE].sum())
