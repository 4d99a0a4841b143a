"""Seeded, varied shapes: the known categories, negatives, and a kind to practise on."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from qae_studio.geometry.generated import (
    airplanes,
    beds,
    cars,
    chairs,
    ducks,
    heaps,
    monitors,
    sofas,
    tables,
    toilets,
)
from qae_studio.geometry.generated.design import PAINTS, WOODS, Dice, Pieces
from qae_studio.geometry.generated.primitives import Solid, join
from qae_studio.geometry.shape import Part, Shape

_Design = Callable[[Dice], Pieces]


def painted(design: Callable[[Dice], Solid]) -> _Design:
    return lambda dice: iter([(dice.pick(*PAINTS, *WOODS), design(dice))])


_CATEGORIES: dict[str, _Design] = {
    "chair": chairs.chair,
    "sofa": sofas.sofa,
    "table": tables.table,
    "bed": beds.bed,
    "toilet": toilets.toilet,
    "monitor": monitors.monitor,
    "car": cars.car,
    "airplane": airplanes.airplane,
}
_DESIGNS = {
    **_CATEGORIES,
    "wide_chair": chairs.wide_chair,
    "duck": ducks.duck,
    "assembly": painted(heaps.assembly),
}

CATEGORIES = tuple(_CATEGORIES)


def generate(kind: str, seed: int) -> Shape:
    """A mesh upright in the studio's frame, standing on the origin; the categories in metres."""
    return built(_DESIGNS[kind], f"{kind} {seed}")


def built(design: _Design, seed: str) -> Shape:
    by_colour: dict[int, list[Solid]] = defaultdict(list)
    for colour, solid in design(Dice(seed)):
        by_colour[colour].append(solid)
    materials = {colour: join(solids) for colour, solids in by_colour.items()}
    whole = join(materials.values())
    origin = footing(whole)
    parts = tuple(
        Part(solid.vertices - origin, solid.faces.astype(np.int32), _srgb(colour))
        for colour, solid in materials.items()
    )
    return Shape(whole.vertices - origin, whole.faces.astype(np.int32), parts=parts)


def footing(whole: Solid) -> np.ndarray:
    low, high = whole.vertices.min(axis=0), whole.vertices.max(axis=0)
    return low + (high - low) * (0.5, 0, 0.5)


def _srgb(colour: int) -> tuple[float, float, float]:
    red, green, blue = colour.to_bytes(3, "big")
    return red / 255, green / 255, blue / 255
