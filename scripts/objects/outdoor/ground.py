"""Stones, and the open undersides of what game artists set on the ground."""

import numpy as np

from qae_studio.geometry.generated.design import (
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Solid,
    Y,
    Z,
    arc,
    box,
    loft,
    span,
)
from scripts.objects.fixtures.parts import STONES


def floorless(solid: Solid) -> Solid:
    """Without the faces at its lowest level, which nobody would see."""
    heights = solid.vertices[:, Y]
    return Solid(
        solid.vertices, solid.faces[heights[solid.faces].max(axis=1) > heights.min() + 1e-6]
    )


def mound(dice: Dice, radius: float, height: float, roughness: float, fullness: float) -> Solid:
    """A lumpy dome, open underneath; a `fullness` of 1 makes a cone, and less a boulder."""
    sides, levels = dice.count(5, 12), np.linspace(0, 0.96, dice.count(3, 6))
    rings = np.array(
        [
            arc(radius * (1 - at) ** fullness, 0, 360, Y, sides)[:-1]
            + np.array([0, at * height, 0])
            for at in levels
        ]
    )
    noise = np.reshape([dice(-roughness, roughness) for _ in range(rings.size)], rings.shape)
    return floorless(loft(rings * (1 + noise * (1, 0.5, 1))))


def rocks(dice: Dice) -> Pieces:
    size, colour, tall = dice(0.3, 3), dice.pick(*STONES), dice.low(0.4, 2.5)
    for index in range(dice.pick(1, 1, dice.count(2, 7))):
        radius = size * (dice(0.2, 0.7) if index else 1)
        stone = mound(
            dice, radius, radius * tall * dice(0.7, 1.3), dice(0.08, 0.25), dice(0.2, 0.55)
        )
        yield (
            colour,
            stone.scaled(z=dice(0.55, 1))
            .at(size * dice(0.7, 1.4) * (index > 0))
            .turned(Y, dice(0, 360)),
        )


def heap(dice: Dice) -> Pieces:
    radius, stretch, fullness = dice(0.5, 3), dice.low(1, 2.2), dice(0.7, 1.5)
    height = radius * dice(0.25, 0.9)
    yield (
        dice.pick(*STONES, *WOODS),
        mound(dice, radius, height, dice(0.03, 0.15), fullness).scaled(x=stretch),
    )
    for _ in range(dice.pick(0, dice.count(5, 30))):
        level, size = dice.low(0.05, 0.9), radius * dice(0.06, 0.16)
        rubble = (
            box(span(size * dice.low(1, 5)), span(size), span(size))
            .turned(Z, dice(-30, 30))
            .turned(Y, dice(0, 180))
        )
        yield (
            dice.pick(*STONES),
            rubble.at(radius * (1 - level) ** fullness, level * height)
            .turned(Y, dice(0, 360))
            .scaled(x=stretch),
        )
