"""Basins, baths and showers."""

import numpy as np

from qae_studio.geometry.generated.design import (
    METALS,
    STEEL,
    WHITE,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Y,
    Z,
    bent,
    box,
    circle,
    lathe,
    span,
    squircle,
    stack,
    tube,
)
from scripts.objects.indoor.joinery import (
    base,
    case,
    choose_joinery,
)
from scripts.objects.indoor.parts import (
    CASINGS,
    basin,
    bow,
    feet,
    hollow,
    tap,
)


def wash_basin(dice: Dice) -> Pieces:
    width, depth, top, fall = dice(0.4, 0.9), dice(0.35, 0.56), dice(0.78, 0.9), dice(0.11, 0.22)
    mount, outline = (
        dice.pick("pedestal", "pedestal", "wall", "vanity", "vanity"),
        squircle(dice(0, 1), 24),
    )
    # The side that meets the wall is straight.
    outer = np.where(outline[:, 1:] < 0, squircle(0.95, 24), outline)
    bowl = basin(
        outer, outline, (width, depth), (top - fall, top), dice(0.015, 0.05), 0.08, dice(0.5, 1)
    )
    yield WHITE, bowl.at(z=-depth / 2)
    yield STEEL, tap(dice).scaled(1, 0.75, 0.85).at(0, top, 0.05 - depth)
    under = top - fall + 0.01
    if mount == "pedestal":
        radii = [(0, dice(0.09, 0.16)), (under * 0.4, dice(0.06, 0.1)), (under, dice(0.08, 0.12))]
        yield WHITE, stack(Y, squircle(dice(0, 1)), [(y, r, r, 0, -depth * 0.6) for y, r in radii])
    elif mount == "wall":
        yield (
            STEEL,
            tube(
                bent(
                    [
                        (0, under, -depth / 2),
                        (0, under - 0.2, -depth / 2),
                        (0, under - 0.2, -depth),
                    ],
                    0.05,
                ),
                0.02,
            ),
        )
    else:
        style, wide, lift = choose_joinery(dice), width + dice.low(0, 0.7), dice(0.06, 0.25)
        yield from base(dice, style, wide, depth, lift)
        yield from case(
            dice, style, [dice.pick("door", "drawers", "door/drawer")], wide, (lift, under), depth
        )
        if dice.chance(0.3):
            yield style.body, box(span(wide), (under, top + dice(0.6, 1)), (-depth - 0.02, -depth))


def bathtub(dice: Dice) -> Pieces:
    """The front is the long side that a bather steps over."""
    length, width, height, built_in = (
        dice(1.3, 1.95),
        dice(0.65, 1.05),
        dice(0.4, 0.65),
        dice.chance(0.55),
    )
    inner, lift = squircle(dice(0.2, 0.8), 24), 0 if built_in else dice.pick(0, dice(0.08, 0.16))
    outer, taper = (squircle(1, 24), 1.0) if built_in else (inner, dice(0.65, 0.9))
    yield (
        WHITE,
        basin(outer, inner, (length, width), (lift, lift + height), dice(0.03, 0.09), 0.07, taper),
    )
    if lift:
        yield (
            METALS[3],
            feet(dice, length * taper * 0.8, width * taper * 0.75, lift + 0.03).at(
                z=width * taper * 0.375
            ),
        )
    yield (
        STEEL,
        tap(dice).at(
            dice.pick(0, length * dice(-0.35, 0.35)) if built_in else 0,
            lift + height,
            0.05 - width / 2,
        ),
    )
    if built_in and dice.chance(0.5):
        yield (
            dice.pick(WHITE, *WOODS),
            box(span(length * 0.94), (0.06, height - 0.06), span(0.03, width / 2)),
        )


def shower_stall(dice: Dice) -> Pieces:
    width, depth, height, tray = (
        dice(0.75, 1.5),
        dice(0.72, 1.05),
        dice(1.85, 2.25),
        dice(0.04, 0.18),
    )
    x, y, side, pane = width / 2, (tray, height), dice.pick(-1, 1), 0xBFDCE3
    yield WHITE, hollow(circle(4), width, depth, (0, tray), tray * 0.5).at(z=-depth / 2)
    yield (
        dice.pick(*CASINGS),
        box(span(width), y, (-depth, 0.03 - depth)) + box(span(0.03, side * x), y, (-depth, 0)),
    )
    yield (
        STEEL,
        box(span(0.03, x), y, span(0.03)).pair() + box(span(width), span(0.04, height), span(0.03)),
    )
    if dice.chance(0.7):
        yield pane, box(span(0.01, -side * x), y, (-depth, 0))
    door = dice.pick(0, 0, x)
    yield pane, box((-x, door), y, span(0.01))
    yield STEEL, bow(dice(0.15, 0.5), 0.05, 0.01).turned(Z, 90).at(door - 0.08, 1.05)
    wall, reach, head = 0.06 - depth, dice(0.2, 0.4), height - dice(0.03, 0.2)
    yield (
        STEEL,
        tube(bent([(0, 1, wall), (0, head, wall), (0, head, wall + reach)], 0.08), 0.013, 6)
        + box(span(0.25), span(0.06, 1), span(0.08, wall)),
    )
    yield STEEL, lathe([(dice(0.06, 0.14), head - 0.05), (0.02, head)], 12).at(z=wall + reach)


DESIGNS = (wash_basin, bathtub, shower_stall)
