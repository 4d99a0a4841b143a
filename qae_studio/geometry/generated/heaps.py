"""Heaps of primitives, which depict nothing: training's negatives."""

from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.primitives import (
    Solid,
    X,
    Y,
    Z,
    arc,
    ball,
    box,
    disc,
    lathe,
    prism,
    span,
    tube,
)


def primitive(dice: Dice) -> Solid:
    sides = dice.pick(3, 4, 5, 6, 16, 16)
    solid = dice.pick(
        lambda: box(span(2), span(2), span(2), dice.pick(0, 0, dice(0.1, 0.5))),
        lambda: box(span(2), span(2), span(2)),
        lambda: ball(1, 14),
        lambda: disc(1, span(2), sides),
        lambda: lathe([(1, -1), (dice.low(0.01, 0.7), 1)], sides),
        lambda: tube(arc(1, 0, dice.pick(360, 360, dice(120, 300)), Y, 16), dice(0.1, 0.5)),
        lambda: prism(X, [(-1, -1), (1, -1), (-1, 1)], span(2)),
    )()
    return solid.scaled(*(dice.pick(1, 1, dice(0.1, 1)) for _ in range(3)))


def assembly(dice: Dice) -> Solid:
    """Primitives stuck to each other at random, square to the axes or at any angle."""
    whole, square = primitive(dice), dice.chance(0.6)
    for _ in range(dice.count(1, 8)):
        size = dice(0.25, 1)
        piece = primitive(dice).scaled(size, size * dice(0.5, 2), size)
        for axis in (X, Y, Z):
            piece = piece.turned(axis, 90 * dice.count(0, 3) if square else dice(0, 360))
        whole += piece.at(*whole.vertices[dice.count(0, len(whole.vertices) - 1)] * 0.8)
    return whole.pair() if dice.chance(0.4) else whole
