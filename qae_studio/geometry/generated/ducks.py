"""Bath ducks, from ducklings to swans: a kind in none of the shipped models' categories."""

import numpy as np

from qae_studio.geometry.generated.design import BLACK, PAINTS, WHITE, Dice, Pieces
from qae_studio.geometry.generated.primitives import Solid, X, Y, ball, tube

_YELLOW, _ORANGE = 0xF6C930, 0xEE7B2B
_SIDES = 20


def duck(dice: Dice) -> Pieces:
    plumage = dice.pick(_YELLOW, _YELLOW, _YELLOW, WHITE, dice.pick(*PAINTS))
    wide, tall, long = dice(0.3, 0.46), dice(0.24, 0.38), dice(0.42, 0.66)
    skull, neck = dice(0.15, 0.27), dice.low(0.0, 0.6)
    head = 0, tall + 0.7 * skull + neck, long * dice(0.35, 0.8)
    tip = 0, tall * dice(0.5, 1.4), -long - dice(0.08, 0.25)
    throat = [(0, 0, 0.55 * long), (0, 0.6 * head[Y], 0.62 * long), head]
    yield plumage, _afloat(_egg(wide, tall, long), -tall * dice(0.6, 0.8))
    yield plumage, tube(throat, [0.6 * wide, 0.6 * skull, 0.6 * skull], _SIDES)
    yield plumage, tube([(0, 0, -0.5 * long), (0, 0.3 * tall, -long), tip], [0.2, 0.14, 0.02], 12)
    yield plumage, ball(skull, _SIDES).at(*head)
    wing = _egg(0.08, 0.5 * tall, 0.65 * long).turned(X, dice(5, 35))
    yield plumage, wing.at(0.9 * wide, 0.25 * tall, -0.1 * long).pair()
    bill = _egg(0.55 * skull, 0.22 * skull, dice(0.16, 0.26)).turned(X, dice(-10, 15))
    yield _ORANGE, bill.at(0, -0.2 * skull, skull).at(*head)
    eye = ball(0.13 * skull, 8).at(0.55 * skull, 0.35 * skull, 0.7 * skull)
    yield BLACK, eye.pair().at(*head)


def _egg(wide: float, tall: float, long: float) -> Solid:
    return ball(1, _SIDES).scaled(wide, tall, long)


def _afloat(body: Solid, waterline: float) -> Solid:
    return Solid(np.maximum(body.vertices, (-np.inf, waterline, -np.inf)), body.faces)
