"""Cabinets, shelving and desks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    PAINTS,
    STEEL,
    WHITE,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    X,
    Y,
    Z,
    box,
    circle,
    prism,
    span,
    stack,
    tube,
)
from scripts.objects.indoor.joinery import (
    Joinery,
    base,
    bay,
    carcass,
    case,
    choose_joinery,
    front,
)
from scripts.objects.indoor.parts import (
    CASINGS,
    divide,
    feet,
    inset,
    moved,
    shelf_load,
    slats,
)


def _standing(
    dice: Dice,
    style: Joinery,
    kinds: Sequence[str],
    width: float,
    height: float,
    depth: float,
    legs: float = 0.25,
) -> Pieces:
    lift = dice.pick(0, dice(0.02, 0.1), dice(0.05, 0.13), dice(0.06, legs), dice(0.06, legs))
    if lift:
        yield from base(dice, style, width, depth, lift)
    top = lift + height
    yield from case(dice, style, kinds, width, (lift, top), depth)
    if dice.chance(0.55):
        out, colour = dice.low(0.008, 0.05), dice.pick(style.body, style.body, *WOODS[:2])
        flare = dice.pick(1, 0.1) if top > 1.4 else 1
        rings = [(top, out * flare), (top + dice(0.015, 0.04) + 0.05 * (1 - flare), out)]
        yield (
            colour,
            stack(
                Y,
                circle(4),
                [(at, width / 2 + by, (depth + by) / 2, 0, (by - depth) / 2) for at, by in rings],
            ),
        )
        if top < 1.2 and dice.chance(0.12):
            yield colour, box(span(width), (top, top + dice(0.06, 0.16)), (-depth, 0.02 - depth))


def _columns(dice: Dice, count: int, *options: str) -> list[str]:
    kinds = [dice.pick(*options) for _ in range(count)]
    return (
        [kinds[min(index, count - 1 - index)] for index in range(count)]
        if dice.chance(0.65)
        else kinds
    )


def cabinet(dice: Dice) -> Pieces:
    width = dice(0.35, 1.4)
    kinds = _columns(
        dice,
        dice.count(1, 1 + int(width / 0.6)),
        "door",
        "door",
        "door/drawer",
        "door/open",
        "drawers",
        "drawer/door",
    )
    yield from _standing(
        dice, choose_joinery(dice), kinds, width, dice(0.55, 1.6), dice(0.28, 0.6), 0.35
    )


def chest_of_drawers(dice: Dice) -> Pieces:
    width = dice(0.4, 1.7)
    yield from _standing(
        dice,
        choose_joinery(dice),
        ["drawers"] * dice.count(1, 1 + int(width / 0.8)),
        width,
        dice(0.5, 1.35),
        dice(0.35, 0.58),
    )


def wardrobe(dice: Dice) -> Pieces:
    width = dice(0.55, 2.6)
    kinds = _columns(
        dice,
        max(1, round(width / dice(0.55, 1.1))),
        "door",
        "door",
        "door",
        "drawer/door",
        "drawers/door",
        "door/drawer",
        "drawers/open",
    )
    yield from _standing(
        dice, choose_joinery(dice), kinds, width, dice(1.6, 2.35), dice(0.42, 0.68), 0.16
    )


def night_stand(dice: Dice) -> Pieces:
    kind = dice.pick(
        "drawers", "drawers", "drawer", "open/drawer", "door/drawer", "drawer/open", "door", "open"
    )
    style, width, depth = (
        replace(choose_joinery(dice), backed=True),
        dice(0.32, 0.7),
        dice(0.3, 0.5),
    )
    if kind == "drawer":
        lift = dice(0.25, 0.55)
        yield style.body, feet(dice, width, depth, lift)
        yield from case(dice, style, [kind], width, (lift, lift + dice(0.12, 0.25)), depth)
    else:
        yield from _standing(dice, style, [kind], width, dice(0.3, 0.62), depth, 0.3)


def sideboard(dice: Dice) -> Pieces:
    kinds = _columns(dice, dice.count(2, 4), "door", "door", "drawers", "door/drawer", "open")
    yield from _standing(
        dice, choose_joinery(dice), kinds, dice(1.1, 2.4), dice(0.45, 0.9), dice(0.33, 0.55), 0.32
    )


def tv_stand(dice: Dice) -> Pieces:
    kinds = _columns(dice, dice.count(2, 4), "door", "drawer", "drawer/open", "open", "open")
    yield from _standing(
        dice, choose_joinery(dice), kinds, dice(0.9, 2.4), dice(0.22, 0.55), dice(0.3, 0.55)
    )


def dresser_with_hutch(dice: Dice) -> Pieces:
    style, width, depth, top = (
        choose_joinery(dice),
        dice(0.8, 1.8),
        dice(0.42, 0.6),
        dice(0.7, 0.95),
    )
    count, shallow = dice.count(1, 3), depth * dice(0.45, 0.75)
    yield from base(dice, style, width, depth, 0.09)
    yield from case(
        dice,
        style,
        _columns(dice, count, "door", "door/drawer", "drawers"),
        width,
        (0.09, top),
        depth,
    )
    yield from moved(
        case(
            dice,
            style,
            _columns(dice, count, "open", "door", "open/door"),
            width,
            (top, top + dice(0.7, 1.3)),
            shallow,
        ),
        z=shallow - depth,
    )


def bookcase(dice: Dice) -> Pieces:
    width = dice.low(0.4, 2.2)
    kinds = [dice.pick("open", "open", "open", "door/open", "drawer/open")] * max(
        1, round(width / dice(0.6, 1))
    )
    yield from _standing(
        dice,
        replace(choose_joinery(dice), backed=True),
        kinds,
        width,
        dice(0.7, 2.3),
        dice(0.22, 0.42),
        0.12,
    )


def cube_shelving(dice: Dice) -> Pieces:
    style, cell, depth = (
        replace(choose_joinery(dice), backed=dice.chance(0.6), panel="flat"),
        dice(0.3, 0.42),
        dice(0.28, 0.42),
    )
    columns, rows, lift = dice.count(1, 4), dice.count(2, 4), dice.pick(0, dice(0.04, 0.16))
    x, y = span(columns * cell), (lift, lift + rows * cell)
    if lift:
        yield from base(dice, style, columns * cell, depth, lift)
    yield style.body, carcass(style, columns * cell, y, depth)
    across, up = divide(x, [1] * columns), divide(y, [1] * rows)
    for column in across[1:]:
        yield style.body, box(span(0.016, column[0]), inset(y, 0.002), (-depth, -0.002))
    for row in up[1:]:
        yield style.body, box(inset(x, 0.002), span(0.016, row[0]), (-depth, -0.002))
    for index, (row, column) in enumerate(product(up, across)):
        if dice.chance(0.5 if index < columns else 0.1):
            yield from front(style, column, row)
        elif dice.chance(style.load if style.backed else 0.7):
            yield from shelf_load(dice, inset(column, style.board), row, depth)


def filing_cabinet(dice: Dice) -> Pieces:
    colour = dice.pick(*CASINGS)
    style = replace(
        choose_joinery(dice),
        body=colour,
        face=colour,
        panel="flat",
        grip=dice.pick("bow", "tab", "lip"),
        grip_level=dice(0.55, 0.85),
    )
    width, depth, count, lift = (
        dice.low(0.36, 1.0),
        dice(0.42, 0.75),
        dice.count(2, 5),
        dice(0.03, 0.09),
    )
    y, labelled = (lift, lift + count * dice(0.2, 0.34)), dice.chance(0.5)
    yield from base(dice, style, width, depth, lift)
    yield colour, carcass(replace(style, backed=True), width, y, depth)
    for row in divide(inset(y, style.board), [1] * count):
        yield from front(style, inset(span(width), style.board), row)
        if labelled:
            yield WHITE, box(span(0.09), span(0.035, row[1] - 0.04), span(0.008, style.proud))


def lockers(dice: Dice) -> Pieces:
    colour, count, tiers = dice.pick(*PAINTS, STEEL), dice.count(1, 4), dice.pick(1, 1, 2, 3)
    style = replace(choose_joinery(dice), face=colour, panel="flat", grip="tab", backed=True)
    width, depth, lift, top = (
        count * dice(0.27, 0.45),
        dice(0.35, 0.55),
        dice(0.04, 0.2),
        dice(1.5, 2.05),
    )
    yield from base(dice, replace(style, body=STEEL), width, depth, lift)
    yield STEEL, carcass(style, width, (lift, top), depth)
    for x, y in product(
        divide(inset(span(width), 0.015), [1] * count), divide((lift, top - 0.015), [1] * tiers)
    ):
        yield from front(style, x, y, 1)
        yield BLACK, slats(inset(x, 0.08), (y[1] - 0.18, y[1] - 0.06), 3, span(0.012, style.proud))
    if dice.chance(0.2):
        yield STEEL, prism(X, [(top, 0), (top, -depth), (top + depth * 0.4, -depth)], span(width))


def office_desk(dice: Dice) -> Pieces:
    style, width, depth, top = (
        replace(choose_joinery(dice), backed=True),
        dice(1, 2),
        dice(0.5, 0.85),
        dice(0.68, 0.78),
    )
    out, pedestal, side = dice.low(0, 0.05), dice(0.3, min(0.5, width * 0.3)), dice.pick(-1, 1)
    surface = top, top + dice(0.02, 0.05)
    yield dice.pick(style.body, *WOODS), box(span(width + 2 * out), surface, (-depth - out, out))
    lift, kind, twin = (
        dice.pick(0, 0.06, dice(0.1, 0.5)),
        dice.pick("drawers", "drawers", "door/drawer", "open/drawer"),
        dice.chance(0.35),
    )
    for sign in (side, -side) if twin else (side,):
        x = sign * (width - pedestal) / 2
        yield from moved(case(dice, style, [kind], pedestal, (lift, top), depth), x)
        if lift:
            yield from moved(base(Dice(str(lift)), style, pedestal, depth, lift), x)
    end = span(0.035, -side * (width / 2 - 0.02))
    if not twin:
        legs = box(end, (0, top), span(0.04, depth / 2 - 0.02)).pair(Z).at(z=-depth / 2)
        yield style.body, dice.pick(legs, box(end, (0, top), (-depth, 0)))
    if dice.chance(0.65):
        yield (
            style.body,
            box(
                span(width - 0.02),
                (max(lift, dice(0, 0.5)), top),
                span(0.02, dice(0.012, 0.1) - depth),
            ),
        )
    if dice.chance(0.3):
        yield from bay(dice, style, "drawer", span(width - 2 * pedestal), (top - 0.11, top), depth)
    if not twin and dice.chance(0.3):
        wing, reach = span(0.5, -side * (width / 2 - 0.25)), dice(0.5, 1.1)
        yield (
            style.body,
            box(wing, surface, (out, reach)) + box(wing, (0, top), (reach - 0.03, reach)),
        )
    if dice.chance(0.25):
        y = top + dice.pick(0.02, dice(0.3, 0.5))
        yield style.body, box(span(0.02, width / 2 - 0.01), (top, y), (-depth, 0.25 - depth)).pair()
        yield from moved(
            case(
                dice,
                style,
                _columns(dice, 3, "open", "open", "door"),
                width,
                (y, y + dice(0.18, 0.5)),
                0.25,
            ),
            z=0.25 - depth,
        )


def warehouse_rack(dice: Dice) -> Pieces:
    width, depth, height, post = dice(0.7, 2.8), dice(0.35, 1), dice(1.3, 3), dice(0.025, 0.08)
    frame, beam, loaded = (
        dice.pick(STEEL, *PAINTS),
        dice.pick(STEEL, *PAINTS, *WOODS),
        dice.chance(0.5),
    )
    levels = np.linspace(dice(0.08, 0.3), height - dice.pick(0, dice(0.05, 0.3)), dice.count(3, 6))
    yield frame, box(span(post, width / 2), (0, height), span(post, depth / 2)).four()
    yield frame, box(span(2 * post, width / 2), (0, 0.012), span(2 * post, depth / 2)).four()
    for y in levels:
        yield (
            beam,
            box(span(width), (y - 0.015, y), span(depth))
            + box(span(width), (y - post * 1.3, y), span(0.02, depth / 2)).pair(Z),
        )
    for low, high in pairwise(levels):
        if depth > 0.65:
            yield (
                frame,
                tube(
                    [(width / 2, low, -depth / 2), (width / 2, high, depth / 2)], post / 4, 4
                ).pair(),
            )
        for x in divide(span(width - post), [1] * dice.count(2, 4)):
            if loaded and dice.chance(0.6):
                yield (
                    WOODS[0],
                    box(
                        inset(x, dice(0.02, 0.1)),
                        (low, low + (high - low) * dice(0.35, 0.75)),
                        span(depth * dice(0.6, 0.9)),
                    ),
                )


DESIGNS = (
    cabinet,
    chest_of_drawers,
    wardrobe,
    night_stand,
    sideboard,
    tv_stand,
    dresser_with_hutch,
    bookcase,
    cube_shelving,
    filing_cabinet,
    lockers,
    office_desk,
    warehouse_rack,
)
FRONTLESS = (warehouse_rack,)
