"""Living things and stones."""

import numpy as np

from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.primitives import (
    Solid,
    Y,
    Z,
    ball,
    box,
    join,
    lathe,
    span,
    tube,
)


def figure(dice: Dice) -> Solid:
    hip, chest, limb, head = (
        dice(0.5, 0.95),
        dice(0.45, 0.65),
        dice(0.05, 0.13),
        dice.low(0.11, 0.3),
    )
    sides, shoulder, broad = dice.pick(4, 8), hip + chest * 0.9, dice(0.17, 0.3)
    body = box(
        span(2 * broad), (hip - 0.05, hip + chest), span(broad * dice(1, 1.5)), dice.pick(0, 0.08)
    )
    stance, stride, droop = (
        dice(0.1, 0.25),
        dice.pick(0, dice(0, 0.35)),
        dice.pick(0, dice(30, 85), 80),
    )
    parts = [body, ball(head).at(y=hip + chest + head * 0.85)]
    for side in (-1, 1):
        foot = side * stance, 0, side * stride
        arm = tube(
            [(0, 0, 0), (0.33, 0, 0), (0.62, 0, dice(0, 0.3) * (droop > 0))], limb * 0.75, sides
        )
        parts += [
            tube([foot, (side * broad / 2, hip, 0)], [limb * 0.8, limb * 1.2], sides),
            box(span(2 * limb), (0, 0.08), (-limb, 0.2)).at(*foot),
            arm.turned(Z, -droop).at(broad, shoulder).scaled(x=side),
        ]
    return join(parts)


def quadruped(dice: Dice) -> Solid:
    leg, girth, reach = dice(0.25, 0.9), dice(0.15, 0.36), dice(0.35, 0.65)
    sides, y = dice.pick(4, 8, 8), leg + girth / 2
    trunk = np.array([(0.5, -1.3), (1, -0.8), (1.05, 0.7), (0.6, 1.25)]) * (girth, reach)
    poll, skull = (0, y + dice(0.05, 0.7), reach + dice(0.25, 0.45)), girth * dice(0.5, 0.8)
    thigh = 0.36 * girth * dice(0.8, 1.3)
    limb = [(girth * 0.65, 0, reach * 0.9), (girth * 0.6, y, reach * 0.8)]
    body = lathe(trunk, sides, Z).at(y=y) + tube(limb, [thigh * 0.55, thigh], sides).four()
    neck = tube([(0, y, reach * 0.8), poll], skull * 0.8, sides)
    muzzle = 0, -dice(0, 0.2), dice(0.2, 0.4)
    head = tube([(0, 0.03, -skull), muzzle], [skull, skull * 0.55], sides)
    ear = tube([(skull / 2, 0, 0), (skull, skull + dice(0.05, 0.25), 0)], [0.05, 0.015], 4)
    tip = 0, y + dice(-0.4, 0.4), -reach * 1.3 - dice(0.1, 0.5)
    tail = tube([(0, y, -reach), tip], dice(0.02, 0.06), 5)
    return body + neck + (head + ear.pair()).at(*poll) + tail


def _lump(dice: Dice, roughness: float, sides: int) -> Solid:
    sphere = ball(1, sides)
    waves = np.array([[dice(-3, 3) for _ in range(4)] for _ in range(5)])
    swell = 1 + roughness * np.sin(sphere.vertices @ waves[:, :3].T + waves[:, 3]).mean(axis=1)
    return Solid(sphere.vertices * swell[:, None], sphere.faces)


def tree(dice: Dice) -> Solid:
    clear, crown = dice(0.5, 2.5), dice(0.8, 1.8)
    trunk = lathe([(dice(0.15, 0.35), 0), (0.12, clear + 1)], 7)
    if dice.chance(0.45):
        tiers, step = dice.count(1, 5), dice(0.6, 1.1)
        cone = lathe([(crown, 0), (0.05, step * 2 + 2 / tiers)], 8)
        sizes = np.linspace(1, 0.4, tiers)
        return trunk + join(
            cone.scaled(s, s, s).at(y=clear / 2 + step * i) for i, s in enumerate(sizes)
        )
    places = [(0, 0, 0)] + [
        (dice(-1, 1), dice(-0.4, 0.9), dice(-1, 1)) for _ in range(dice.count(0, 5))
    ]
    leaves = join(_lump(dice, 0.5, 8).at(*place) for place in places)
    return trunk + leaves.scaled(crown, crown * dice(0.6, 1.3), crown).at(y=clear + crown / 2 + 0.4)


def potted_plant(dice: Dice) -> Solid:
    rim, height = dice(0.1, 0.2), dice(0.15, 0.35)
    parts = [lathe([(rim * dice(0.6, 1), 0), (rim, height)], dice.pick(4, 12))]
    for _ in range(dice.count(3, 12)):
        rise, reach = height + dice(0.15, 0.7), dice(0.05, 0.4)
        path = [(0, height * 0.9, 0), (0, rise, reach / 2), (0, rise + dice(-0.1, 0.15), reach)]
        parts.append(tube(path, [0.006, 0.018, 0.004], 4, dice(1, 4)).turned(Y, dice(0, 360)))
    return join(parts)


def rock(dice: Dice) -> Solid:
    return _lump(dice, dice(0.4, 0.9), dice.count(5, 8)).scaled(1, dice(0.35, 1.4), dice(0.5, 1))


def blob(dice: Dice) -> Solid:
    return join(
        _lump(dice, 0.9, 12).at(dice(-1, 1), dice(-1, 1), dice(-1, 1))
        for _ in range(dice.count(1, 4))
    )


DESIGNS = (figure, quadruped, tree, potted_plant, rock, blob)
