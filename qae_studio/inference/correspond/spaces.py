"""Reference spaces, in which like parts of different shapes have the same coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qae_studio.geometry.sampling import spread_indices
from qae_studio.inference.correspond.surfaces import SAMPLES, Surface
from qae_studio.transforms.warps import Warp, identity
from qae_studio.transforms.warps_fit import MATCHING, Level, Samples, fit_warp

_MOST_AVERAGED = 32
_FIRM = replace(
    MATCHING,
    levels=tuple(each._replace(stiffness=2.5 * each.stiffness) for each in MATCHING.levels),
)
_LENIENT = 0.6  # of the traits' weight


@dataclass(frozen=True, eq=False)
class Placed:
    """A surface in a reference space. Points can be carried between any two in the same one."""

    surface: Surface
    warp: Warp  # from the surface's cube to the reference space

    def to_reference(self, points: np.ndarray) -> np.ndarray:
        return self.warp(self.surface.to_cube(points))

    def from_reference(self, points: np.ndarray) -> np.ndarray:
        """The exact inverse, which need not land on the surface."""
        return self.surface.from_cube(self.warp(points, -1))

    @cached_property
    def samples(self) -> Samples:
        """The surface's, in the reference space."""
        return self.surface.samples.at(self.warp(self.surface.samples.points))


Route = tuple[Placed, Placed]  # a source and a target, in one reference space


def fit_pair(first: Surface, second: Surface) -> Route:
    """Both, in the space halfway between them."""
    return _halfway(first, second, fit_warp(first.samples, second.samples))


def fit_routes(first: Surface, second: Surface) -> tuple[Route, Route]:
    """Two fits that err in different ways: a lenient one, and a firm one on other samples."""
    ours, theirs = (
        Samples(points[::-1], _LENIENT * traits[::-1], symmetric)
        for points, traits, symmetric in (first.samples, second.samples)
    )
    lenient, firm = fit_warp(ours, theirs), fit_warp(first.samples, second.samples, _FIRM)
    return _halfway(first, second, lenient), _halfway(first, second, firm)


def _halfway(first: Surface, second: Surface, warp: Warp) -> Route:
    return Placed(first, warp.partway(0.5)), Placed(second, warp.partway(-0.5))


def place(surface: Surface, reference: Samples) -> Placed:
    """`reference` is a collection's mean, or the samples of any shape, such as a reconstruction."""
    return Placed(surface, fit_warp(surface.samples, reference))


def reference_for(
    surfaces: Sequence[Surface], category: str | None = None, learnt: bool = False
) -> Samples:
    """What the shapes of one kind are placed on. Shapes of several kinds have no useful mean."""
    if not learnt:
        return mean_reference(surfaces)
    from qae_studio.inference.correspond.learnt import learnt_reference  # it loads torch

    return learnt_reference(surfaces, category)


def mean_reference(surfaces: Sequence[Surface]) -> Samples:
    """The mean of up to 32 of them: some samples of each, all warped onto one another.

    A part that only some have is in it, as faint as it is rare.
    """
    shapes = [surfaces[index].samples for index in spread_indices(len(surfaces), _MOST_AVERAGED)]
    warps = [identity(MATCHING.side)] * len(shapes)
    for width, count, stiffness, _ in MATCHING.levels:
        mean = _pooled(shapes, warps)
        stage = replace(MATCHING, levels=(Level(width, 2 * count // 3, stiffness, 2),))
        warps = [fit_warp(own, mean, stage, warp) for own, warp in zip(shapes, warps, strict=True)]
        drift = np.mean([warp.velocities for warp in warps], axis=0)
        warps = [Warp(warp.velocities - drift) for warp in warps]
    return _pooled(shapes, warps)


def _pooled(shapes: Sequence[Samples], warps: Sequence[Warp]) -> Samples:
    points, traits = (np.empty_like(array) for array in (shapes[0].points, shapes[0].traits))
    each = -(-SAMPLES // len(shapes))
    for index, (own, warp) in enumerate(zip(shapes, warps, strict=True)):
        slots = np.arange(index, SAMPLES, len(shapes))
        taken = (index * each + np.arange(len(slots))) % SAMPLES
        points[slots], traits[slots] = warp(own.points[taken]), own.traits[taken]
    return Samples(points, traits, 2 * sum(own.symmetric for own in shapes) > len(shapes))
