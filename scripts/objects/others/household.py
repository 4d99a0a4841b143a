"""Lamps, vessels and furniture of other kinds."""

import numpy as np

from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.primitives import (
    Solid,
    X,
    Y,
    Z,
    arc,
    ball,
    bent,
    box,
    disc,
    join,
    lathe,
    span,
    tube,
)


def _shade(dice: Dice, radius: float) -> Solid:
    height = radius * dice(0.9, 1.8)
    cone = lathe([(radius, -height / 2), (radius * dice(0.3, 1), height / 2)], dice.pick(4, 14, 14))
    return dice.pick(cone, cone, ball(radius))


def desk_lamp(dice: Dice) -> Solid:
    base, height = disc(dice(0.06, 0.11), (0, dice(0.015, 0.04))), dice(0.25, 0.45)
    if dice.chance(0.5):
        stem = lathe([(dice.low(0.01, 0.07), y) for y in np.linspace(0, height, 5)], 10)
        return base + stem + _shade(dice, dice(0.1, 0.2)).at(y=height)
    head = 0, height * dice(1, 1.3), dice(0.1, 0.3)
    arm = tube(
        bent([(0, 0, 0), (0, height * 0.8, -dice(0, 0.15)), head], dice(0.01, 0.2)),
        dice(0.007, 0.018),
    )
    return base + arm + _shade(dice, dice(0.05, 0.1)).turned(X, -dice(0, 60)).at(*head)


def floor_lamp(dice: Dice) -> Solid:
    height, reach, pole = dice(1.2, 1.8), dice.pick(0, 0, dice(0.3, 0.8)), dice(0.012, 0.04)
    tripod = tube([(0, height * dice(0.2, 0.8), 0), (dice(0.2, 0.35), 0, 0)], pole).around(3)
    path = [(0, 0.1, 0), (0, height, 0), (0, height + 0.02, reach)]
    stand = dice.pick(tripod, disc(dice(0.12, 0.24), (0, 0.1))) + tube(bent(path, 0.3), pole)
    return stand + _shade(dice, dice(0.14, 0.3)).at(0, height, reach)


def _vessel(profile: list[tuple[float, float]], wall: float, sides: int = 16) -> Solid:
    return lathe(profile + [(radius - wall, max(y, wall)) for radius, y in profile[::-1]], sides)


def bottle(dice: Dice) -> Solid:
    radius, shoulder, neck = dice(0.03, 0.07), dice(0.1, 0.2), dice(0.012, 0.022)
    throat = shoulder + dice(0.015, 0.08)
    profile = [(radius * dice(0.7, 1), 0), (radius, 0.02), (radius, shoulder), (neck, throat)]
    return lathe([*profile, (neck, throat + dice(0.015, 0.09))], dice.pick(4, 14, 14))


def vase(dice: Dice) -> Solid:
    height, belly, waves, phase = dice(0.2, 0.55), dice(0.06, 0.13), dice(3, 8), dice(-1, 1)
    swell = dice(0.2, 0.6)
    return _vessel(
        [
            (belly * (1 + swell * np.sin(waves * t + phase)), t * height)
            for t in np.linspace(0, 1, 9)
        ],
        0.008,
    )


def mug(dice: Dice) -> Solid:
    radius, height = dice(0.035, 0.05), dice(0.06, 0.13)
    handle = tube(arc(height * 0.32, -110, 110, Z, 8), dice(0.004, 0.009), 6).at(radius, height / 2)
    return (
        _vessel([(radius * dice(0.7, 1), 0), (radius, height / 2), (radius, height)], 0.006)
        + handle
    )


def bowl(dice: Dice) -> Solid:
    foot, height = dice(0.3, 0.7), dice(0.12, 1)
    return _vessel([(foot + (1 - foot) * t**0.5, height * t) for t in np.linspace(0, 1, 5)], 0.07)


def crate(dice: Dice) -> Solid:
    x, y, z, batten = dice(0.3, 0.6), dice(0.2, 0.5), dice(0.3, 0.5), dice(0.04, 0.1)
    body = (
        box((-x, x), (-y, y), (-z, z))
        if dice.chance(0.6)
        else _vessel([(1, -y), (1, y)], 0.1, 4).scaled(x, 1, z)
    )
    return (
        body
        + box(span(batten, x), (-y, y), span(batten, z)).four()
        + box((-x, x), span(batten, y), span(batten, z)).pair(Y).pair(Z)
    )


def barrel(dice: Dice) -> Solid:
    height, bulge = dice(0.6, 1.1), dice(0, 0.09)
    return lathe(
        [(0.3 + bulge * np.sin(t * np.pi), t * height) for t in np.linspace(0, 1, 7)],
        dice.count(8, 16),
    )


def shelf_unit(dice: Dice) -> Solid:
    width, height, depth, board = dice(0.5, 1.5), dice(1.1, 2.2), dice(0.25, 0.45), dice(0.02, 0.06)
    parts = [
        box(span(width), span(board, y), (0, depth))
        for y in np.linspace(0.05, height, dice.count(4, 7))
    ]
    parts += [
        box(span(board, x), (0, height), (0, depth))
        for x in np.linspace(-width / 2, width / 2, dice.count(2, 3))
    ]
    return join(parts + [box(span(width), (0, height), (0, 0.015))] * dice.chance(0.6))


def wardrobe(dice: Dice) -> Solid:
    width, height, depth, feet = (
        dice(0.55, 1.7),
        dice(1.1, 2.2),
        dice(0.4, 0.7),
        dice.pick(0.01, dice(0.04, 0.15)),
    )
    return join(
        [
            box(span(width), (feet, height), span(depth), dice.pick(0, 0.02)),
            box(span(width + dice(0, 0.1)), span(0.04, height), span(depth + 0.05)),
            box(span(0.06, width * 0.42), (0, feet), span(0.06, depth * 0.4)).four(),
            box(span(0.02, 0.05), span(0.2, height / 2), span(0.06, depth / 2)).pair(),
        ]
    )


def guitar(dice: Dice) -> Solid:
    depth, bout, nut = span(dice(0.04, 0.12)), dice(0.15, 0.21), dice(0.7, 0.9)
    body = disc(bout, depth, 16, Z) + disc(bout * dice(0.65, 0.85), depth, 16, Z).at(y=bout * 1.15)
    return (
        body
        + box(span(0.055), (0, nut), span(0.03, depth[1]))
        + box(span(0.085), (nut - 0.14, nut), span(0.03, depth[1]))
    )


DESIGNS = (
    desk_lamp,
    floor_lamp,
    bottle,
    vase,
    mug,
    bowl,
    crate,
    barrel,
    shelf_unit,
    wardrobe,
    guitar,
)
