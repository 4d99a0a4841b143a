"""Cycles, carts and boards."""

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    METALS,
    PAINTS,
    STEEL,
    WHITE,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Solid,
    X,
    Y,
    Z,
    arc,
    ball,
    bent,
    box,
    circle,
    disc,
    join,
    lathe,
    span,
    spread,
    squircle,
    stack,
    tube,
)
from scripts.objects.fixtures.parts import GLOW, PANE, hoop, rod, sheet, slab


def _wheel(radius: float, tyre: float, spokes: int, colour: int = STEEL) -> Pieces:
    """Standing on the origin, with its axle along X. One with no spokes is a plate."""
    yield BLACK, hoop(radius - tyre, tyre, X, 16).at(y=radius)
    hub = disc(
        radius * 0.14 if spokes else radius - tyre, span(tyre * (2.4 if spokes else 1)), 10, X
    )
    if spokes:
        hub += rod((0, 0, 0), (0, radius - tyre, 0), radius * 0.12 / spokes, 3).around(spokes, X)
    yield colour, hub.at(y=radius)


def _handlebar(dice: Dice, bar: float) -> Solid:
    half, rise, sweep = dice(0.2, 0.4), dice.low(0, 0.25), dice(0, 0.2)
    swept = [(0, 0, 0), (half * 0.3, 0, 0), (half * 0.6, rise, 0), (half, rise, -sweep)]
    dropped = [
        (0, 0, 0),
        (0.2, 0, 0),
        (0.21, -0.03, 0.11),
        (0.21, -0.14, 0.08),
        (0.21, -0.15, -0.05),
    ]
    return tube(dropped if bar < 0.015 and dice.chance(0.3) else swept, bar, 5).pair()


def _mudguard(radius: float, width: float, start: float, end: float) -> Solid:
    return tube(arc(radius * 1.1, start, end, X, 6), 0.008, 4, width / 0.008).at(y=radius)


def bicycle(dice: Dice) -> Pieces:
    radius, half, bar, paint = (
        dice(0.2, 0.38),
        dice(0.42, 0.62),
        dice.low(0.013, 0.035),
        dice.pick(*PAINTS),
    )
    wheel = list(_wheel(radius, dice.low(0.012, 0.055), dice.pick(0, 3, 6, 12, 18)))
    yield from ((colour, part.at(z=half).pair(Z)) for colour, part in wheel)
    crank, rear = np.array([0, radius * 0.85, -half * 0.15]), (0.05, radius, -half)
    seat, head = (
        np.array([0, 2 * radius + dice(0.02, 0.2), -half * 0.42]),
        np.array([0, 2 * radius + dice(0.12, 0.25), half * 0.7]),
    )
    saddle, stem = (
        seat + (seat - crank) * dice(0.15, 0.5),
        head + np.array([0, dice(0.05, 0.22), -0.03]),
    )
    yield (
        paint,
        tube([saddle, crank], bar, 6)
        + rod(crank, head, bar * 1.2)
        + rod(head, seat + (crank - seat) * dice.pick(0, 0, 0.6), bar),
    )
    yield (
        paint,
        (
            rod(rear, crank, bar * 0.7)
            + rod(rear, seat, bar * 0.7)
            + rod((0.05, radius, half), head, bar * 0.8)
        ).pair(),
    )
    yield STEEL, rod(head, stem, bar) + _handlebar(dice, 0.013).at(*stem)
    yield (
        BLACK,
        stack(
            Z,
            circle(6),
            [
                (-0.12, dice(0.06, 0.12), 0.03, 0, 0),
                (0, 0.06, 0.03, 0, 0),
                (0.15, 0.02, 0.015, 0, 0),
            ],
        ).at(*saddle),
    )
    pedal = rod((0.07, 0, 0), (0.07, 0.16, 0), 0.01) + box(
        (0.07, 0.17), span(0.02, 0.16), span(0.07)
    )
    yield (
        STEEL,
        (pedal.around(2, Z).turned(X, dice(0, 180)) + disc(0.09, (0.04, 0.05), 10, X)).at(*crank),
    )
    if dice.chance(0.35):
        yield paint, _mudguard(radius, 0.03, -100, 40).at(z=half).pair(Z)
    if dice.chance(0.25):
        yield WOODS[0], box(span(0.32), (-0.1, 0.12), (0.08, 0.33)).at(*head)
    if dice.chance(0.25):
        yield (
            STEEL,
            box(span(0.14), span(0.02, radius * 2.2), span(0.4, -half))
            + rod(rear, (0.06, radius * 2.2, -half), 0.008).pair(),
        )


def motorcycle(dice: Dice) -> Pieces:
    is_moped, half, paint, tyre = (
        dice.chance(0.3),
        dice(0.6, 0.9),
        dice.pick(*PAINTS),
        dice(0.045, 0.1),
    )
    radius = dice(0.2, 0.27) if is_moped else dice(0.28, 0.38)
    for colour, part in _wheel(radius, tyre, dice.pick(0, 3, 5, 10)):
        yield colour, part.at(z=half) + part.scaled(x=dice(1, 1.6)).at(z=-half)
    head, seat, broad = (
        (0, dice(0.9, 1.1), half - dice(0.2, 0.45)),
        dice(0.62, 0.85),
        dice(0.12, 0.22),
    )
    yield (
        STEEL,
        rod((tyre + 0.03, radius, half), (0.08, *head[1:]), 0.025).pair()
        + _handlebar(dice, 0.018).at(*head),
    )
    yield (
        GLOW,
        lathe([(0.04, 0), (0.09, 0.1), (0.08, 0.17)], 8, Z).at(0, head[1] - 0.1, head[2] + 0.05),
    )
    yield paint, _mudguard(radius, tyre * 1.2, -70, 45).at(z=half).pair(Z)
    yield (
        BLACK,
        stack(
            Z,
            squircle(0.5, 8),
            [
                (-half * dice(0.8, 1.3), broad * 0.6, 0.04, 0, seat + dice(0, 0.18)),
                (-half * 0.45, broad, 0.07, 0, seat),
                (0, broad * 0.7, 0.05, 0, seat),
            ],
        ),
    )
    if is_moped:
        yield paint, box(span(broad * 2.4), (radius, seat), (-half - 0.2, -0.05), 0.13)
        yield (
            paint,
            tube(
                bent([(0, 0.2, -0.2), (0, 0.2, half - radius - 0.05), head], 0.15),
                0.035,
                4,
                broad / 0.028,
            ),
        )
    else:
        yield (
            paint,
            ball(1, 8)
            .scaled(broad, dice(0.1, 0.18), (head[2] + 0.15) / 2)
            .at(0, seat + 0.08, head[2] / 2),
        )
        yield (
            METALS[2],
            box(span(broad * 1.8), (radius * 0.6, seat - 0.08), (-half * 0.35, half * 0.35), 0.04),
        )
        yield BLACK, tube([(0.12, radius, -half), (0.1, 0.35, half * 0.3), head], 0.025, 4).pair()
        yield (
            STEEL,
            tube(
                [
                    (0.1, 0.55, half * 0.4),
                    (broad, 0.22, half * 0.3),
                    (broad + 0.04, dice(0.25, 0.55), -half * 1.15),
                ],
                [0.02, 0.03, 0.055],
                6,
            ),
        )
        if dice.chance(0.35):
            yield (
                paint,
                stack(
                    Z,
                    circle(8),
                    [
                        (0, broad * 1.2, 0.3, 0, 0.55),
                        (head[2] + 0.1, broad * 1.3, 0.3, 0, 0.8),
                        (half + 0.05, 0.07, 0.05, 0, 0.85),
                    ],
                ),
            )
    if dice.chance(0.3):
        yield (
            PANE,
            slab(0.35, 0.35, span(0.01), y=0.15).turned(X, -25).at(0, head[1], head[2] + 0.15),
        )
    if dice.chance(0.5):
        yield (
            STEEL,
            (rod((0.15, 0, 0), (0.28, 0.22, 0), 0.007) + slab(0.11, 0.07, span(0.02), 0.3, 0.24))
            .pair()
            .at(*head),
        )
    if dice.chance(0.25):
        yield BLACK, box((0.14, 0.38), (seat - 0.35, seat), span(0.45, -half), 0.04).pair()


def kick_scooter(dice: Dice) -> Pieces:
    radius, half, height, paint = (
        dice(0.05, 0.15),
        dice(0.3, 0.5),
        dice(0.65, 1.2),
        dice.pick(*PAINTS),
    )
    yield from (
        (colour, part.at(z=half).pair(Z))
        for colour, part in _wheel(radius, radius * 0.25, dice.pick(0, 5))
    )
    top, nose = (0, height, half - height * dice(0.08, 0.28)), half - radius - 0.1
    yield paint, box(span(dice(0.1, 0.2)), span(dice(0.02, 0.06), radius), (radius - half, nose))
    yield (
        paint,
        rod((0, radius, nose), (0, radius * 2.6, half - 0.03), 0.022)
        + _mudguard(radius, 0.03, -50, 70).at(z=-half),
    )
    yield (
        STEEL,
        rod((0, radius, half), top, 0.018) + _handlebar(dice, 0.016).scaled(0.7, 0.4, 0.3).at(*top),
    )


def skateboard(dice: Dice) -> Pieces:
    half, broad, kick, radius = (
        dice(0.28, 0.55),
        dice(0.08, 0.14),
        dice(0.005, 0.07),
        dice(0.024, 0.04),
    )
    plan = [
        (-1, 0.4, 1),
        (-0.9, 0.85, 0.6),
        (-0.7, 1, 0),
        (0.7, 1, 0),
        (0.9, 0.85, 0.6),
        (1, 0.4, 1),
    ]
    yield (
        dice.pick(*PAINTS, *WOODS),
        stack(
            Z,
            circle(4),
            [(z * half, w * broad, 0.007, 0, 2 * radius + 0.035 + up * kick) for z, w, up in plan],
        ),
    )
    yield WHITE, disc(radius, (broad * 0.65, broad), 10, X).at(0, radius, half * 0.6).four()
    yield (
        STEEL,
        rod((broad * 0.7, radius, half * 0.6), (0, radius + 0.005, half * 0.6), 0.009).four(),
    )
    yield STEEL, box(span(0.05), (radius, 2 * radius + 0.03), span(0.05, half * 0.58)).pair(Z)


def _tray(x: float, z: float, height: float, flare: float, squareness: float = 1) -> Solid:
    levels = [(0, 1), (height, flare), (height, flare - 0.06), (0.03, 0.94)]
    return stack(Y, squircle(squareness), [(y, x * by, z * by, 0, 0) for y, by in levels])


def cart(dice: Dice) -> Pieces:
    x, z, radius, wood = dice(0.35, 0.9), dice(0.6, 1.7), dice(0.2, 0.7), dice.pick(*WOODS)
    bed, side, axles = radius * dice(1.1, 1.5), dice.low(0.1, 0.8), dice.pick([0.0], [-0.65, 0.65])
    yield wood, _tray(x, z, side, dice(1, 1.12)).at(y=bed)
    for colour, part in _wheel(radius, 0.035, dice.pick(0, 6, 8), wood):
        yield colour, join(part.at(x * 1.12 + 0.05, 0, at * z) for at in axles).pair()
    yield wood, join(box(span(2.3 * x), (radius - 0.04, bed), span(0.08, at * z)) for at in axles)
    gap = x * dice.pick(0, 0.7)
    yield (
        wood,
        rod(
            (gap, bed, z * 0.5), (gap * 0.8, bed * dice(0.1, 1.4), z + dice(0.6, 1.8)), 0.035
        ).pair(),
    )
    if dice.chance(0.3):
        bow = arc(x, 0, 180, Z, 8) * (1, dice(1, 1.8), 1)
        yield WHITE, sheet([bow + np.array([0, bed + side, end]) for end in (-z, z)])
    elif dice.chance(0.5):
        yield (
            WOODS[3],
            join(
                disc(x * 0.4, (0, dice(0.4, 0.9)), 8).at(dice(-x, x) / 2, bed, at)
                for at in spread(-z, z, 2)
            ),
        )


def wheelbarrow(dice: Dice) -> Pieces:
    x, z, radius, bed, grip = (
        dice(0.18, 0.3),
        dice(0.25, 0.4),
        dice(0.13, 0.26),
        dice(0.32, 0.45),
        dice(0.5, 0.7),
    )
    yield (
        dice.pick(*PAINTS, *WOODS),
        _tray(x, z, dice(0.15, 0.35), dice(1.1, 1.6), dice(0.5, 1)).leaned(-dice(0, 0.4)).at(y=bed),
    )
    yield from (
        (c, part.at(z=z + radius)) for c, part in _wheel(radius, dice(0.02, 0.05), dice.pick(0, 6))
    )
    shaft = [(0.06, radius, z + radius), (x, bed, -z * 0.5), (x * 1.3, grip, -z - dice(0.4, 0.7))]
    leg = [(x, bed, -z * 0.9), (x * 1.1, 0, -z), (x * 0.8, bed, dice(-0.2, 0.1))]
    yield dice.pick(*METALS, *WOODS), (tube(shaft, 0.02, 5) + tube(leg, 0.016, 4)).pair()
