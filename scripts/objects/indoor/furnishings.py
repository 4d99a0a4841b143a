"""Pianos, fireplaces, seats and other things about a home."""

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    FABRICS,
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
    pad,
    prism,
    span,
    spread,
    squircle,
    stack,
    tube,
)
from scripts.objects.indoor.parts import (
    block,
    divide,
    inset,
    slats,
)


def _piano_action(colour: int, width: float, level: float) -> Pieces:
    """The keys, which reach forwards from z = 0, and the pedals."""
    yield (
        colour,
        box(span(width), (level - 0.08, level), (0, 0.22))
        + box(span(0.06, width / 2 - 0.03), (level, level + 0.06), (0, 0.22)).pair(),
    )
    yield WHITE, box(span(width - 0.12), (level, level + 0.018), (0, 0.2))
    places = spread(*span(width - 0.14), 42)
    yield (
        BLACK,
        join(
            box(span(0.016, x), (level, level + 0.032), (0, 0.13))
            for index, x in enumerate(places)
            if index % 7 not in (2, 6)
        ),
    )
    yield (
        METALS[3],
        join(box(span(0.035, x), (0.04, 0.055), (-0.05, 0.1)) for x in (-0.09, 0, 0.09)),
    )


def upright_piano(dice: Dice) -> Pieces:
    colour, width, height, depth, level = (
        dice.pick(BLACK, WHITE, *WOODS),
        dice(1.3, 1.6),
        dice(0.85, 1.4),
        dice(0.22, 0.42),
        dice(0.64, 0.72),
    )
    yield (
        colour,
        block(width, (0.02, height), depth)
        + box(span(width + 0.03), (height, height + 0.025), (-depth, 0.02)),
    )
    yield from _piano_action(colour, width, level)
    yield colour, box(span(0.07, width / 2 - 0.035), (0, 0.06), (-depth, dice(0.1, 0.24))).pair()
    if dice.chance(0.65):
        yield (
            colour,
            lathe([(dice(0.018, 0.03), 0.05), (0.035, level - 0.08)], dice.pick(4, 8))
            .at(width / 2 - 0.04, 0, 0.17)
            .pair(),
        )
    if dice.chance(0.6):
        yield (
            colour,
            box(span(dice(0.5, 0.9)), (0, 0.2), span(0.014)).leaned(0.25).at(0, level + 0.12, 0.06),
        )


def grand_piano(dice: Dice) -> Pieces:
    colour, width, length, level = (
        dice.pick(BLACK, BLACK, WHITE, WOODS[5]),
        dice(1.4, 1.58),
        dice(1.2, 2.4),
        dice(0.66, 0.74),
    )
    # The long straight side, which carries the hinge, is at the player's left.
    unit = [
        (0, 0),
        (1, 0),
        (1, 0.25),
        (0.9, 0.38),
        (0.72, 0.5),
        (0.62, 0.68),
        (0.56, 0.87),
        (0.42, 0.98),
        (0.2, 1),
        (0.05, 0.93),
        (0, 0.8),
    ]
    outline, top, opened = (
        np.array(unit) * (width, -length),
        level + dice(0.18, 0.28),
        dice.pick(0, dice(20, 45), dice(20, 45)),
    )
    yield colour, prism(Y, outline, (level - 0.1, top)).at(-width / 2)
    yield colour, prism(Y, outline, (0, 0.025)).turned(Z, opened).at(-width / 2, top)
    if opened:
        tip = (
            width * 0.85 * np.cos(np.radians(opened)) - width / 2,
            top + width * 0.85 * np.sin(np.radians(opened)),
            -length * 0.22,
        )
        yield colour, tube([(width * 0.46, top, -length * 0.22), tip], 0.012, 4)
    yield from _piano_action(colour, width, level)
    leg = lathe([(dice(0.02, 0.04), 0), (dice(0.045, 0.07), level - 0.1)], dice.pick(4, 10))
    yield colour, leg.at(width * 0.44, 0, -0.05).pair() + leg.at(-width * 0.2, 0, -length * 0.85)
    yield (
        colour,
        box(span(0.28), (0.04, 0.11), (-0.12, -0.03))
        + box(span(0.03, 0.06), (0.1, level), (-0.1, -0.06)).pair(),
    )


def fireplace(dice: Dice) -> Pieces:
    colour, width, height, depth = (
        dice.pick(WHITE, 0xB5654A, 0xCDBFA6, STEEL),
        dice(0.9, 1.9),
        dice(0.85, 1.4),
        dice(0.25, 0.6),
    )
    mouth, lintel, hearth, out = (
        width * dice(0.22, 0.37),
        height * dice(0.55, 0.8),
        dice(0.02, 0.2),
        dice(0.02, 0.1),
    )
    yield (
        colour,
        box((mouth, width / 2), (0, height), (-depth, 0)).pair()
        + block(width - 0.002, (lintel, height), depth),
    )
    yield BLACK, box(span(2 * mouth), (0, lintel), (-depth, 0.03 - depth))
    yield colour, box(span(width + 2 * out), (0, hearth), (-depth, dice(0.02, 0.4)))
    yield (
        dice.pick(colour, *WOODS),
        box(span(width + 2 * out), (height, height + dice(0.03, 0.1)), (-depth, out)),
    )
    if dice.chance(0.5):
        yield colour, box(inset((mouth, width / 2), 0.03), (0, height), (0, out * 0.5)).pair()
    if dice.chance(0.3):
        yield (
            colour,
            stack(
                Y,
                circle(4),
                [
                    (y, width * k, depth * 0.4, 0, -depth * 0.6)
                    for y, k in ((height, 0.42), (height + dice(0.5, 1.3), dice(0.2, 0.42)))
                ],
            ),
        )
    if dice.chance(0.7):
        yield (
            WOODS[5],
            join(
                disc(0.04, span(mouth * 1.3), 6, X).at(0, hearth + y, z - depth / 2)
                for y, z in ((0.04, 0.045), (0.04, -0.045), (0.11, 0))
            ),
        )


def stool(dice: Dice) -> Pieces:
    colour, radius, height, bar = (
        dice.pick(*WOODS, *METALS),
        dice(0.14, 0.22),
        dice(0.28, 0.85),
        dice(0.009, 0.024),
    )
    count = dice.pick(1, 3, 4, 4, 4)
    yield (
        dice.pick(colour, *FABRICS),
        pad(
            squircle(dice.pick(0, dice(0.6, 1)) if count != 3 else 0),
            2 * radius,
            2 * radius,
            (height, height + dice.low(0.02, 0.11)),
            dice(0, 0.025),
        ),
    )
    if count == 1:
        yield (
            colour,
            lathe(
                [
                    (radius * dice(1, 1.3), 0),
                    (radius, 0.012),
                    (0.03, dice(0.03, 0.1)),
                    (0.022, height),
                ]
            ),
        )
        yield (
            colour,
            tube(arc(radius * 0.8, 0, 360), 0.009, 4).at(y=height * 0.35)
            + tube([(-radius * 0.8, height * 0.35, 0), (radius * 0.8, height * 0.35, 0)], 0.008, 4),
        )
        return
    hip, toe, level = radius * 0.72, radius * 0.72 + height * dice(0, 0.22), dice(0.2, 0.5)
    frame = tube([(toe, 0, 0), (hip, height, 0)], [bar * dice(0.6, 1), bar], dice.pick(4, 8))
    if dice.chance(0.7):
        frame += tube(
            arc(toe + (hip - toe) * level, 0, 360 / count, steps=dice.pick(1, 1, 4)), bar * 0.6, 4
        ).at(y=height * level)
    yield colour, frame.around(count).turned(Y, 45 if count == 4 else 90)


def _bench_seat(dice: Dice, width: float, depth: float, height: float) -> Pieces:
    wood, frame, bar = dice.pick(*WOODS), dice.pick(*WOODS, BLACK), dice(0.03, 0.08)
    yield (
        wood,
        join(
            box(span(width), (height, height + 0.035), inset(z, 0.006))
            for z in divide(span(depth), [1] * dice.count(1, 5))
        ),
    )
    x = span(bar, width / 2 - dice(0.04, 0.2))
    legs = (
        box(x, (0, height), span(bar, (depth - bar) / 2)).four()
        + box(x, (height - 0.06, height), span(depth - 0.002)).pair()
    )
    yield frame, dice.pick(legs, legs, box(x, (0, height), span(depth * 0.9)).pair())
    if dice.chance(0.35):
        yield (
            frame,
            box(span(2 * x[0]), span(0.04, height * 0.4), span(0.04))
            + box(x, span(0.04, height * 0.4), span(depth - bar)).pair(),
        )


def backless_bench(dice: Dice) -> Pieces:
    width, depth, height = dice(0.8, 2.2), dice(0.28, 0.5), dice(0.33, 0.48)
    yield from _bench_seat(dice, width, depth, height)
    if dice.chance(0.35):
        yield (
            dice.pick(*FABRICS),
            box(span(width), (height + 0.02, height + dice(0.08, 0.15)), span(depth), 0.025),
        )


def park_bench(dice: Dice) -> Pieces:
    width, depth, height = dice(1.1, 2.2), dice(0.38, 0.55), dice(0.38, 0.46)
    seat = list(_bench_seat(dice, width, depth, height))
    yield from seat
    (wood, _), (frame, _) = seat[:2]
    rise, lean, x = dice(0.32, 0.55), dice(0, 0.35), width / 2 - 0.04
    yield (
        wood,
        slats(span(width), (0.1, rise + 0.04), dice.count(2, 5), (0, 0.025))
        .leaned(lean)
        .at(0, height, -depth / 2),
    )
    yield (
        frame,
        box(span(0.05, x), (0, rise), (-0.03, 0.005)).pair().leaned(lean).at(0, height, -depth / 2),
    )
    if dice.chance(0.6):
        path = [
            (x, height, depth / 2 - 0.03),
            (x, height + 0.23, depth / 2),
            (x, height + 0.23, -depth / 2 - lean * 0.23),
        ]
        yield frame, tube(bent(path, dice(0.01, 0.12)), 0.018, 4).pair()


def bunk_bed(dice: Dice) -> Pieces:
    """The front is the foot end, as on other beds."""
    colour, width, length, post = (
        dice.pick(*WOODS, WHITE, *METALS),
        dice(0.85, 1.3),
        dice(1.85, 2.1),
        dice(0.035, 0.09),
    )
    upper, guard, cover, side, rails = (
        dice(1.1, 1.55),
        dice(0.3, 0.45),
        dice.pick(*FABRICS),
        dice.pick(-1, 1),
        dice.count(1, 3),
    )
    yield colour, box(span(post, width / 2), (0, upper + guard), span(post, length / 2)).four()
    for y in (dice(0.2, 0.38), upper):
        yield (
            colour,
            box(span(width), (y - 0.09, y), span(length))
            + slats(span(width), (y + 0.1, y + guard), rails, span(0.025, length / 2)).pair(Z),
        )
        yield cover, box(span(width - post), (y, y + dice(0.1, 0.17)), span(length - post), 0.03)
        yield (
            WHITE,
            box(span(width * 0.6), (y + 0.12, y + 0.26), span(0.36, 0.28 - length / 2), 0.05),
        )
    for sign in (-1, 1):
        yield (
            colour,
            slats(
                span(0.025, sign * width / 2),
                (upper + 0.1, upper + guard),
                rails,
                (-length / 2, length / 2 - (0.5 if sign == side else 0)),
            ),
        )
    ladder = box(span(0.04, 0.2), (0, upper + guard), span(0.04)).pair() + slats(
        span(0.4), (0.15, upper), 5, span(0.03)
    )
    slope = dice.pick(0, dice(0.1, 0.25))
    yield (
        colour,
        ladder.leaned(slope)
        .at(z=width / 2 + 0.03 + slope * upper)
        .turned(Y, 90 * side)
        .at(z=length / 2 - 0.3),
    )


def coat_stand(dice: Dice) -> Pieces:
    colour, height, pole, reach = (
        dice.pick(*WOODS, *METALS),
        dice(1.5, 1.95),
        dice(0.012, 0.03),
        dice(0.17, 0.32),
    )
    hub = dice(0.08, 0.45)
    legs = tube(
        bent([(0, hub, 0), (reach * 0.6, hub * dice(0.4, 1), 0), (reach, 0, 0)], 0.1),
        pole * 0.75,
        6,
    ).around(dice.count(3, 4))
    yield (
        colour,
        dice.pick(legs, lathe([(reach * 0.8, 0), (reach * 0.8, 0.025), (pole, 0.05), (pole, hub)]))
        + disc(pole, (hub - 0.03, height), 8),
    )
    for tier in range(dice.count(1, 3)):
        out, y = dice(0.09, 0.22), height - 0.1 - 0.22 * tier
        hook = tube(
            [(0, y, 0), (out * 0.7, y + dice(-0.03, 0.05), 0), (out, y + 0.1, 0)], 0.008, 4
        ) + ball(0.016, 4).at(out, y + 0.1)
        yield colour, hook.around(dice.count(3, 6)).turned(Y, 45 * tier)


def ironing_board(dice: Dice) -> Pieces:
    length, width, height, reach = (
        dice(0.5, 0.7),
        dice(0.15, 0.22),
        dice(0.7, 0.95),
        dice(0.3, 0.48),
    )
    half = np.array([(-1, 1), (0.3, 1), (0.75, 0.65), (1, 0.2)]) * (length, width)
    yield (
        dice.pick(*FABRICS),
        prism(Y, np.vstack([half, half[::-1] * (1, -1)]), (height, height + dice(0.015, 0.04))),
    )
    for sign in (-1, 1):
        yield (
            STEEL,
            tube(
                [(sign * reach, 0.012, dice(0.02, width)), (-sign * reach * 0.8, height, 0.05)],
                0.011,
                6,
            ).pair(Z)
            + disc(0.013, span(width * 2.3), 6, Z).at(sign * reach, 0.013),
        )
    if dice.chance(0.5):
        yield STEEL, box((-length - 0.2, -length), span(0.012, height), span(width * 1.5))


def table_lamp(dice: Dice) -> Pieces:
    height, belly, radius = dice(0.16, 0.45), dice.low(0.012, 0.11), dice(0.1, 0.22)
    foot, sides, rise, crown = (
        dice(0.05, 0.1),
        dice.pick(4, 16, 16, 16),
        radius * dice(0.9, 1.8),
        radius * dice.pick(1, dice(0.35, 0.9)),
    )
    body = [(belly * dice(0.4, 1.1), height * at) for at in (0.12, 0.3, 0.5, 0.7)]
    yield (
        dice.pick(*PAINTS, *METALS, *WOODS),
        lathe(
            [(foot, 0), (foot, 0.015), *body, (0.008, height * 0.85), (0.008, height + rise * 0.4)],
            sides,
        ),
    )
    yield WHITE, ball(0.03, 8).at(y=height + rise * 0.45)
    # A closed ring of profile leaves the shade open at both ends, once its end fans are dropped.
    shade = lathe(
        [(radius, 0), (crown, rise), (crown - 0.003, rise), (radius - 0.003, 0), (radius, 0)], sides
    )
    walls = shade.faces[(shade.faces < len(shade.vertices) - 2).all(axis=1)]
    yield dice.pick(WHITE, 0xF0DDB0, *FABRICS), Solid(shade.vertices[:-2], walls).at(y=height)
    yield STEEL, box(span(2 * crown), span(0.004, height + rise * 0.97), span(0.004))


def row_of_books(dice: Dice) -> Pieces:
    """Spines to the front, and feet on one level."""
    at = 0.0
    for _ in range(dice.count(3, 12)):
        thick, height, depth = dice(0.015, 0.06), dice(0.17, 0.32), dice(0.12, 0.22)
        covers = box((thick / 2 - 0.003, thick / 2), (0, height), (-depth, 0)).pair() + box(
            span(thick), (0, height), (-0.002, 0.004)
        )
        yield dice.pick(*FABRICS, *PAINTS), covers.at(at + thick / 2)
        yield (
            WHITE,
            box(
                span(thick - 0.005, at + thick / 2),
                (0.004, height - 0.004),
                (0.005 - depth, -0.001),
            ),
        )
        at += thick + 0.001


FRONTLESS = (stool, backless_bench, coat_stand, ironing_board, table_lamp)
DESIGNS = (upright_piano, grand_piano, fireplace, park_bench, bunk_bed, row_of_books, *FRONTLESS)
