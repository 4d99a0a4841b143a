"""Small parts that many kinds share. A body's front face is at z = 0, its back at -depth."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    FABRICS,
    GLASS,
    PAINTS,
    STEEL,
    WHITE,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Solid,
    Span,
    X,
    Y,
    Z,
    bent,
    box,
    circle,
    disc,
    join,
    lathe,
    loft,
    span,
    spread,
    stack,
    tube,
)

CASINGS = (WHITE, WHITE, STEEL, 0x565B64, 0xE8DCC0, 0x9CC5BC, 0xC4593C)


def middle(extent: Span) -> float:
    return (extent[0] + extent[1]) / 2


def inset(extent: Span, by: float) -> Span:
    by = min(by, 0.4 * (extent[1] - extent[0]))
    return extent[0] + by, extent[1] - by


def divide(extent: Span, weights: Sequence[float]) -> list[Span]:
    step = (extent[1] - extent[0]) / sum(weights)
    return list(pairwise(extent[0] + step * share for share in [0, *accumulate(weights)]))


def moved(pieces: Pieces, x: float = 0, y: float = 0, z: float = 0) -> Pieces:
    return ((colour, solid.at(x, y, z)) for colour, solid in pieces)


def yawed(pieces: Pieces, degrees: float) -> Pieces:
    return ((colour, solid.turned(Y, degrees)) for colour, solid in pieces)


def block(width: float, y: Span, depth: float, bevel: float = 0) -> Solid:
    return box(span(width), y, (-depth, 0), bevel)


def button(radius: float, x: float, y: float, reach: float = 0.02) -> Solid:
    return disc(radius, (0, reach), 8, Z).at(x, y)


def bow(length: float, reach: float, bar: float, rounding: float = 0.015) -> Solid:
    """A level handle that stands out of the plane z = 0."""
    x = length / 2
    return tube(bent([(-x, 0, 0), (-x, 0, reach), (x, 0, reach), (x, 0, 0)], rounding), bar, 4)


def slats(x: Span, y: Span, count: int, z: Span = (0, 0.006)) -> Solid:
    return join(box(x, span((y[1] - y[0]) / count / 2, at), z) for at in spread(*y, count))


def hollow(
    outline: np.ndarray, width: float, depth: float, y: Span, wall: float, taper: float = 1
) -> Solid:
    """A vessel open at the top, whose floor is `taper` times as wide as its rim."""
    u, v = width / 2, depth / 2
    floor = y[0] + min(wall, (y[1] - y[0]) / 2)
    rings = [
        (y[0], u * taper, v * taper),
        (y[1], u, v),
        (y[1], u - wall, v - wall),
        (floor, (u - wall) * taper, (v - wall) * taper),
    ]
    return stack(Y, outline, [(*ring, 0, 0) for ring in rings])


def basin(
    outer: np.ndarray,
    inner: np.ndarray,
    size: Span,
    y: Span,
    rim: float,
    ledge: float,
    taper: float,
) -> Solid:
    """A body with a bowl sunk into it, which leaves a ledge for the tap at the back."""
    u, v, fall = size[0] / 2, size[1] / 2, y[1] - y[0]
    a, b = u - rim, v - rim - ledge / 2
    outside = [(outer, y[0], taper), (outer, y[0] + fall * 0.35, taper**0.3), (outer, y[1], 1)]
    inside = [(y[1], 1), (y[0] + fall * 0.4, 0.85 * taper**0.3), (y[0] + fall * 0.15, 0.65 * taper)]
    rings = [np.insert(line * (u * k, v * k), 1, at, axis=1) for line, at, k in outside]
    rings += [np.insert(inner * (a * k, b * k) + (0, ledge / 2), 1, at, axis=1) for at, k in inside]
    return loft(rings)


def tap(dice: Dice) -> Solid:
    height, reach, bar = dice(0.08, 0.32), dice(0.1, 0.22), dice(0.009, 0.018)
    path = [(0, 0, 0), (0, height, 0), (0, height, reach), (0, height * dice(0.6, 0.9), reach)]
    valve = lathe([(0.014, 0), (0.014, 0.04), (0.028, 0.045), (0.024, 0.065)], 6).at(
        dice(0.06, 0.11)
    )
    return tube(bent(path, dice(0.01, 0.1)), bar, 6) + dice.pick(
        valve.pair(), tube([(0, 0.04, 0), (0.08, 0.08, 0)], 0.007, 4)
    )


def feet(dice: Dice, width: float, depth: float, height: float) -> Solid:
    """Four legs, buns or castors under a body that begins at `height`."""
    bar = min(dice(0.012, 0.035), width / 10, depth / 10)
    margin = bar * dice.pick(1, dice(1, 2.5))
    style = dice.pick(
        "post", "taper", "splay", "turned", "castor" if 0.03 < height < 0.11 else "post"
    )
    if style == "castor":
        foot = disc(height * 0.4, span(bar), 8, X).at(y=height * 0.4) + disc(
            bar / 2, (height / 2, height), 4
        )
    elif style == "turned":
        foot = lathe([(bar * dice(0.5, 1.3), height * step / 3) for step in range(4)], 8)
    else:
        out = height * dice(0.1, 0.3) if style == "splay" else 0
        tip = bar * (1 if style == "post" else dice(0.4, 0.75))
        foot = stack(
            Y,
            circle(dice.pick(4, 4, 8)),
            [(0, tip, tip, 0, 0), (height, bar, bar, -out, -out * 0.4)],
        )
    return foot.at(width / 2 - margin, 0, depth / 2 - margin).four().at(z=-depth / 2)


def controls(dice: Dice, x: Span, y: Span) -> Pieces:
    """A row of knobs and displays."""
    count = dice.count(2, 7)
    radius, screen = (
        min((y[1] - y[0]) * dice(0.2, 0.35), (x[1] - x[0]) / count * 0.35),
        dice.count(0, count + 1),
    )
    reach = radius * dice(0.6, 1.6)
    for index, cell in enumerate(divide(x, [1] * count)):
        if index == screen:
            yield GLASS, box(inset(cell, 0.004), span(2 * radius, middle(y)), (0, 0.004))
        else:
            yield BLACK, button(radius, middle(cell), middle(y), reach)


def shelf_load(dice: Dice, x: Span, y: Span, depth: float) -> Pieces:
    """A few books, upright or in a pile, or a pot."""
    room, width = min(y[1] - y[0], 0.36), x[1] - x[0]
    style, z = (
        dice.pick("row", "row", "row", "pile", "pot"),
        (-depth * 0.9, -depth * dice(0.1, 0.35)),
    )
    at = x[0] + dice.pick(0, dice(0, width * 0.4))
    if style == "pot":
        radius = min(width, depth, room) * 0.25
        profile = [(radius * dice(0.4, 1.2), y[0] + room * 0.2 * step) for step in range(4)]
        yield dice.pick(*PAINTS), lathe(profile, 8).at(middle(x), 0, -depth / 2)
        return
    for index in range(dice.count(2, 6)):
        if style == "pile":
            limits = (
                (at, at + min(width * 0.55, dice(0.16, 0.26))),
                span(room * 0.12, y[0] + room * (0.06 + 0.13 * index)),
            )
        else:
            limits = (at, min(x[1], at + dice(0.025, 0.08))), (y[0], y[0] + room * dice(0.55, 0.92))
            at = limits[0][1] + 0.002
        yield dice.pick(*FABRICS), box(*limits, z)
        if at > x[1] - 0.02:
            return
