"""Bins, boxes, baskets and luggage."""

from itertools import product

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    FABRICS,
    METALS,
    PAINTS,
    STEEL,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    X,
    Y,
    Z,
    arc,
    box,
    circle,
    disc,
    join,
    pad,
    span,
    squircle,
    stack,
    tube,
)
from scripts.objects.indoor.parts import (
    CASINGS,
    block,
    bow,
    divide,
    hollow,
    inset,
    slats,
)


def pedal_bin(dice: Dice) -> Pieces:
    colour, outline, width, height = (
        dice.pick(*CASINGS),
        squircle(dice.pick(0, dice(0.4, 1))),
        dice(0.22, 0.45),
        dice(0.28, 0.75),
    )
    u, v, taper, dome = (
        width / 2,
        width * dice(0.36, 0.5),
        dice.pick(1, dice(0.8, 1)),
        dice(0.015, 0.08),
    )
    yield colour, stack(Y, outline, [(0, u * taper, v * taper, 0, 0), (height, u, v, 0, 0)])
    yield (
        dice.pick(colour, BLACK),
        stack(
            Y,
            outline,
            [
                (height + y, u * k, v * k, 0, 0)
                for y, k in ((0, 1.04), (0.02, 1.04), (0.02 + dome * 0.7, 0.75), (0.02 + dome, 0.3))
            ],
        ),
    )
    yield (
        BLACK,
        box(span(width * dice(0.2, 0.6)), (0.015, 0.03), (0, v * taper + 0.05))
        + box(span(width * 0.3), span(0.06, height - 0.01), span(0.05, -v)),
    )


def wheelie_bin(dice: Dice) -> Pieces:
    colour, outline, height = dice.pick(*PAINTS), squircle(dice(0.75, 1)), dice(0.85, 1.15)
    u, v, taper, wheel = dice.low(0.22, 0.55), dice(0.25, 0.38), dice(0.7, 0.9), dice(0.08, 0.14)
    yield colour, stack(Y, outline, [(0.01, u * taper, v * taper, 0, 0), (height, u, v, 0, 0)])
    yield (
        dice.pick(colour, BLACK),
        pad(outline, 2 * u + 0.05, 2 * v + 0.06, (height - 0.02, height + dice(0.03, 0.08)), 0.02),
    )
    yield (
        BLACK,
        disc(wheel, span(0.05, u * taper + 0.03), 12, X).pair().at(0, wheel, -v * taper)
        + bow(u * 1.4, 0.08, 0.014).turned(Y, 180).at(0, height, -v),
    )


def open_box(dice: Dice) -> Pieces:
    width, depth, height = dice(0.2, 0.7), dice(0.18, 0.45), dice.low(0.03, 0.5)
    colour, outline = (
        dice.pick(*PAINTS, *WOODS),
        dice.pick(circle(4), circle(4), squircle(dice(0, 0.9))),
    )
    yield (
        colour,
        hollow(outline, width, depth, (0, height), dice(0.004, 0.018), dice.pick(1, dice(0.7, 1))),
    )
    if dice.chance(0.5):
        yield (
            colour,
            bow(depth * 0.4, 0.035, 0.006)
            .turned(Y, 90)
            .at(width / 2 - 0.015, height * 0.88)
            .pair(),
        )
    elif dice.chance(0.4):
        yield colour, box(span(0.008), (0.002, height * 0.9), span(depth * 0.8))


def basket(dice: Dice) -> Pieces:
    colour, outline, height, taper = (
        dice.pick(*WOODS, *PAINTS),
        squircle(dice(0, 0.9)),
        dice(0.1, 0.45),
        dice(0.6, 0.92),
    )
    u, v, bar = dice(0.14, 0.3), dice(0.12, 0.2), dice(0.004, 0.01)
    rim = np.insert(outline * (u, v), 1, height, axis=1)
    if dice.chance(0.5):
        yield colour, hollow(outline, 2 * u, 2 * v, (0, height), 0.008, taper)
    else:
        yield (
            colour,
            pad(outline, 2 * u * taper, 2 * v * taper, (0, 0.01))
            + join(tube([point * (taper, 0, taper), point], bar, 4) for point in rim),
        )
    for level in np.linspace(1, 0.2, dice.count(1, 5)):
        swell = taper + (1 - taper) * level
        yield colour, tube(np.vstack([rim, rim[:1]]) * (swell, level, swell), bar, 4)
    if dice.chance(0.6):
        yield (
            colour,
            tube(arc(v, 0, 180, Z) * (1, dice(0.8, 1.7), 1), 0.008, 4).turned(Y, 90).at(y=height),
        )


def crate(dice: Dice) -> Pieces:
    colour, width, depth, height = (
        dice.pick(*WOODS, PAINTS[3]),
        dice(0.35, 0.8),
        dice(0.25, 0.5),
        dice(0.15, 0.5),
    )
    count = dice.count(2, 5)
    yield (
        colour,
        box(span(width), (0, 0.015), span(depth))
        + box(span(0.035, width / 2 - 0.02), (0, height), span(0.035, depth / 2 - 0.02)).four(),
    )
    yield (
        colour,
        slats(span(width), (0, height), count, span(0.012, depth / 2)).pair(Z)
        + slats(span(0.012, width / 2), (0, height), count, span(depth)).pair(),
    )


def carton(dice: Dice) -> Pieces:
    colour, width, depth, height = (
        dice.pick(*WOODS[:2], WOODS[3]),
        dice(0.25, 0.7),
        dice(0.2, 0.5),
        dice(0.12, 0.55),
    )
    yield colour, hollow(circle(4), width, depth, (0, height), 0.005)
    if dice.chance(0.2):
        yield (
            dice.pick(*PAINTS),
            box(
                span(width + 0.016), (height * dice(0.7, 0.88), height + 0.005), span(depth + 0.016)
            ),
        )
        return
    for turn, (length, out) in enumerate([(width, depth), (depth, width)] * 2):
        flap = box(span(length), span(0.004), (0, min(width, depth) / 2)).turned(
            X, -dice(-50, 150 if turn % 2 else 110)
        )
        yield colour, flap.at(0, height, out / 2).turned(Y, 90 * turn)


def suitcase(dice: Dice) -> Pieces:
    colour, width, height, depth, lift = (
        dice.pick(*PAINTS, *FABRICS),
        dice(0.33, 0.55),
        dice(0.45, 0.8),
        dice(0.18, 0.34),
        0.05,
    )
    top, reach = lift + height, dice.pick(0.03, dice(0.2, 0.5), dice(0.2, 0.5))
    yield colour, block(width, (lift, top), depth, dice(0.02, 0.07))
    yield (
        BLACK,
        disc(0.03, span(0.03, width * 0.38), 8, X)
        .at(0, 0.03, depth * 0.33)
        .four()
        .at(z=-depth / 2),
    )
    yield (
        STEEL,
        bow(width * dice(0.3, 0.5), reach + 0.1, 0.009)
        .turned(X, -90)
        .at(0, top - 0.1, 0.015 - depth),
    )
    yield BLACK, bow(0.13, 0.03, 0.007).turned(X, -90).at(0, top, -depth / 2)
    if dice.chance(0.5):
        yield (
            colour,
            slats(span(width * 0.75), inset((lift, top), 0.07), dice.count(3, 8), (0, 0.008)),
        )
    else:
        yield (
            colour,
            box(
                span(width * 0.78),
                (lift + 0.06, lift + height * dice(0.5, 0.85)),
                (-0.02, 0.03),
                0.018,
            ),
        )


def briefcase(dice: Dice) -> Pieces:
    width, height, depth = dice(0.38, 0.8), dice(0.28, 0.52), dice(0.08, 0.24)
    yield (
        dice.pick(*WOODS, *FABRICS),
        box(span(width), (0, height), (0.001, depth / 2), dice(0.003, 0.02)).pair(Z),
    )
    yield BLACK, bow(dice(0.11, 0.18), dice(0.035, 0.07), 0.009, 0.03).turned(X, -90).at(y=height)
    yield METALS[3], box(span(0.035, width * 0.32), span(0.014, height), span(0.04)).pair()


def pallet(dice: Dice) -> Pieces:
    colour, width, depth, rise, board = (
        dice.pick(*WOODS),
        dice(0.8, 1.3),
        dice(0.6, 1.2),
        dice(0.07, 0.11),
        dice(0.016, 0.028),
    )
    count, runners = dice.count(5, 9), (0.05 - depth / 2, 0, depth / 2 - 0.05)
    deck = rise + 2 * board
    plank = depth / count * dice(0.6, 0.9)
    yield (
        colour,
        join(
            box(span(width), (deck - board, deck), span(plank, z))
            for z in np.linspace(*span(depth - plank), count)
        ),
    )
    yield colour, join(box(span(width), (0, board), span(0.1, z)) for z in runners)
    beam = rise * dice.pick(1, 0.25)
    for x in (0.05 - width / 2, 0, width / 2 - 0.05):
        yield colour, box(span(0.1, x), (deck - board - beam, deck - board), span(depth))
        yield (
            colour,
            join(box(span(0.098, x), (board, board + rise), span(0.098, z)) for z in runners),
        )
    if dice.chance(0.3):
        for across, along in product(divide(span(width), [1, 1]), divide(span(depth), [1, 1])):
            yield (
                WOODS[3],
                box(
                    inset(across, 0.015), (deck, deck + 0.3 * dice.count(1, 3)), inset(along, 0.015)
                ),
            )


FRONTLESS = (open_box, basket, crate, carton, briefcase, pallet)
DESIGNS = (pedal_bin, wheelie_bin, suitcase, *FRONTLESS)
