"""Buildings, their parts, and boats."""

import numpy as np

from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.primitives import (
    Solid,
    X,
    Y,
    Z,
    ball,
    bent,
    box,
    disc,
    join,
    lathe,
    prism,
    span,
    spread,
    stack,
    tube,
)


def house(dice: Dice) -> Solid:
    def wing(width: float, length: float, eaves: float) -> Solid:
        x = width / 2 + dice(0, 0.6)
        roof = prism(
            Z, [(-x, eaves), (x, eaves), (0, eaves + width * dice(0.15, 0.7))], span(length + 0.5)
        )
        return box(span(width), (0, eaves), span(length)) + roof

    width, eaves = dice(4, 8), dice(2.5, 7)
    main = wing(width, dice(4, 12), eaves) + box(
        span(0.7, 1), (eaves, eaves + width * 0.6), span(0.7, 1)
    )
    annex = (
        wing(dice(3, 4), dice(4, 7), eaves * dice(0.5, 1))
        .turned(Y, 90)
        .at(width / 2, 0, dice(-1, 1))
    )
    return main + annex if dice.chance(0.5) else main


def tower(dice: Dice) -> Solid:
    radius, y, profile = dice(1.5, 4), 0.0, []
    for _ in range(dice.count(1, 4)):
        profile += [(radius, y), (radius * dice(0.85, 1), y := y + dice(2, 7))]
        radius *= dice(0.6, 1.15)
    return lathe([*profile, (radius * 1.2, y), (0.05, y + dice(0.2, 5))], dice.pick(4, 4, 8, 14))


def stairs(dice: Dice) -> Solid:
    steps, width, going, closed = (
        dice.count(4, 13),
        span(dice(0.7, 1.8)),
        dice(0.22, 0.32),
        dice.chance(0.6),
    )
    if dice.chance(0.2):
        treads = (
            box((0, 0.9), span(0.06, 0.2 * i), span(0.35)).turned(Y, 28 * i)
            for i in range(steps + 4)
        )
        return join(treads) + disc(0.1, (0, 0.2 * (steps + 5)), 8)
    return join(
        box(
            width,
            (0 if closed else 0.18 * i - 0.04, 0.18 * (i + 1)),
            span(going + 0.02, -going * i),
        )
        for i in range(steps)
    )


def fence(dice: Dice) -> Solid:
    length, height, count, fill = dice(1, 3), dice(0.7, 1.4), dice.count(2, 12), dice(0.05, 0.16)
    pales = [box(span(fill, x), (0, height), span(0.06)) for x in np.linspace(0, length, count)]
    return join(
        pales
        + [
            box((0, length), span(0.09, y), (0, 0.07))
            for y in spread(0.1, height, dice.count(2, 3))
        ]
    )


def door(dice: Dice) -> Solid:
    width, height, jamb = dice(0.7, 1.5), dice(1.9, 2.3), span(dice(0.08, 0.25))
    frame = box((width / 2, width / 2 + 0.09), (0, height), jamb).pair() + box(
        span(width + 0.18), span(0.1, height), jamb
    )
    leaf = box((0, width), (0, height), span(0.05)) + ball(0.04, 6).at(width - 0.08, 1, 0.05).pair(
        Z
    )
    return frame + leaf.turned(Y, dice.pick(0, 0, dice(10, 90))).at(-width / 2)


def street_lamp(dice: Dice) -> Solid:
    height, reach = dice(3, 6), dice(0.4, 1.5)
    arm = tube(bent([(0, 0, 0), (0, height, 0), (reach, height, 0)], 0.5), dice(0.05, 0.12))
    lamp = arm + ball(dice(0.15, 0.35)).scaled(y=dice(0.5, 1.2)).at(reach, height - 0.15)
    return disc(dice(0.15, 0.3), (0, dice(0.2, 0.9)), 8) + lamp.around(dice.count(1, 2))


def boat(dice: Dice) -> Solid:
    beam, draught, length = dice(0.6, 1.2), dice(0.5, 1), dice(2, 4)
    section = [(-1, 0), (-0.8, -0.65), (0, -1), (0.8, -0.65), (1, 0)]
    rows = [
        (-1, dice(0.1, 0.9), 0.7),
        (-0.4, 1, 1),
        (0.3, 0.95, 1),
        (0.75, 0.5, 0.9),
        (1, 0.03, 0.4),
    ]
    hull = stack(Z, section, [(z * length, x * beam, y * draught, 0, 0) for z, x, y in rows])
    mast = length * dice(1.3, 2.4)
    sail = disc(0.06, (-0.1, mast), 6) + prism(
        X, [(0.4, 0), (mast, 0), (0.4, -length * 0.9)], span(0.05)
    )
    funnel = box(span(beam * 1.1), (-0.1, dice(0.3, 0.9)), span(length * 0.6)) + disc(
        0.2, (0, dice(1.2, 1.8)), 8
    )
    return hull + dice.pick(sail, sail, funnel).at(z=dice(-0.2, 0.2) * length)


DESIGNS = (house, tower, stairs, fence, door, street_lamp, boat)
