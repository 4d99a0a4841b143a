"""Small appliances and office machines."""

from dataclasses import replace
from itertools import product

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    GLASS,
    STEEL,
    WHITE,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Solid,
    Span,
    X,
    Y,
    Z,
    ball,
    bent,
    box,
    circle,
    disc,
    join,
    lathe,
    prism,
    span,
    spread,
    tube,
)
from scripts.objects.indoor.joinery import (
    case,
    choose_joinery,
)
from scripts.objects.indoor.parts import (
    CASINGS,
    block,
    bow,
    button,
    controls,
    divide,
    feet,
    hollow,
    inset,
    middle,
    slats,
)


def coffee_machine(dice: Dice) -> Pieces:
    colour, width, height, depth = (
        dice.pick(*CASINGS),
        dice(0.15, 0.42),
        dice(0.27, 0.45),
        dice(0.22, 0.42),
    )
    tray, head, nook, bevel = (
        dice(0.02, 0.06),
        height * dice(0.6, 0.78),
        depth * dice(0.35, 0.6),
        dice.pick(0, dice(0.005, 0.03)),
    )
    yield (
        colour,
        block(width, (0, tray), depth, bevel)
        + box(span(width), (0, height), (-depth, -nook), bevel),
    )
    yield colour, block(width, (head, height), depth, bevel)
    yield from controls(dice, span(width * 0.8), (head, height))
    if dice.chance(0.5):
        radius, brim = min(width, nook) * 0.46, head - 0.02
        yield (
            GLASS,
            lathe([(radius * 0.85, tray), (radius, (tray + brim) / 2), (radius * 0.65, brim)]).at(
                z=-nook / 2
            ),
        )
        yield (
            BLACK,
            bow((brim - tray) * 0.6, 0.06, 0.007)
            .turned(Z, 90)
            .at(0, middle((tray, brim)), radius * 0.7 - nook / 2),
        )
    else:
        yield (
            STEEL,
            disc(0.032, (head - 0.05, head), 10).at(z=-nook / 2)
            + tube([(width * 0.42, head, -0.03), (width * 0.5, tray + 0.04, 0)], 0.004, 4),
        )
        yield (
            BLACK,
            tube([(0, head - 0.035, -nook / 2), (0, head - 0.045, dice(0.02, 0.08))], 0.01, 6),
        )
        yield WHITE, hollow(circle(10), 0.07, 0.07, (tray, tray + 0.06), 0.004, 0.7).at(z=-nook / 2)
    if dice.chance(0.4):
        yield (
            GLASS,
            lathe([(0.035, height), (0.06, height + dice(0.02, 0.1))], 10).at(z=-depth * 0.7),
        )


def toaster(dice: Dice) -> Pieces:
    width, height, depth, slots = (
        dice(0.15, 0.2),
        dice(0.15, 0.22),
        dice(0.22, 0.38),
        dice.pick(2, 2, 4),
    )
    width *= slots / 2
    colour, bevel = dice.pick(*CASINGS), dice(0.005, 0.04)
    yield colour, block(width, (0.01, height), depth, bevel)
    yield BLACK, feet(dice, width * 0.9, depth, 0.012) + block(width, (0.008, 0.025), depth)
    for x in spread(*span(width * 0.75), slots):
        yield (
            STEEL,
            hollow(circle(4), 0.045, depth * 0.7, (height - 0.01, height + 0.007), 0.006).at(
                x, 0, -depth / 2
            ),
        )
        yield BLACK, box(span(0.033, x), span(0.003, height), span(depth * 0.66, -depth / 2))
    for x in spread(*span(width), slots // 2):
        yield (
            BLACK,
            box(span(0.045, x), span(0.014, height * 0.7), (-0.005, 0.028))
            + button(0.016, x, height * 0.28, 0.012),
        )


def kettle(dice: Dice) -> Pieces:
    """The spout is the front."""
    colour, radius, height, taper = (
        dice.pick(*CASINGS),
        dice(0.07, 0.12),
        dice(0.12, 0.25),
        dice(0.5, 0.95),
    )
    neck = radius * taper
    profile = [
        (radius * dice(0.8, 1), 0),
        (radius, height * 0.25),
        (middle((radius, neck)) * dice(1, 1.12), height * 0.65),
        (neck, height),
        (neck * 0.5, height + 0.012),
    ]
    yield colour, lathe(profile)
    yield (
        BLACK,
        ball(0.013, 6).at(y=height + 0.022) + disc(radius * 0.95, (-dice(0.002, 0.025), 0.002)),
    )
    spout = [
        (0, height * dice(0.25, 0.7), neck * 0.8),
        (0, height * 0.8, radius * 1.2),
        (0, height, radius * dice(1.35, 1.8)),
    ]
    yield colour, tube(spout, [0.024, 0.016, 0.01])
    arch, out = height + dice(0.07, 0.12), radius + dice(0.04, 0.06)
    over = [
        (0, height * 0.9, neck * 0.9),
        (0, arch, neck),
        (0, arch, -neck),
        (0, height * 0.9, -neck * 0.9),
    ]
    behind = [
        (0, height * 0.92, -neck * 0.9),
        (0, height * 0.95, -out),
        (0, height * 0.3, -out),
        (0, height * 0.2, -radius * 0.9),
    ]
    yield BLACK, tube(bent(dice.pick(over, behind, behind), 0.04), 0.008, 6, 1.5)


def printer(dice: Dice) -> Pieces:
    colour, width, depth, height = (
        dice.pick(*CASINGS[:5]),
        dice(0.35, 0.6),
        dice(0.28, 0.55),
        dice(0.14, 0.4),
    )
    mouth, bevel, paper = (
        (height * dice(0.2, 0.4), height * dice(0.55, 0.72)),
        dice.pick(0, dice(0.004, 0.02)),
        span(width * dice(0.5, 0.7)),
    )
    yield (
        colour,
        block(width, (0, mouth[0]), depth, bevel) + block(width, (mouth[1], height), depth, bevel),
    )
    yield (
        colour,
        box((paper[1], width / 2), (0, height), (-depth, 0), bevel).pair()
        + box(paper, (0, height), (-depth, -depth / 2)),
    )
    yield (
        BLACK,
        box(paper, (0, 0.006), (-0.05, dice(0.02, 0.16))).turned(X, -dice(0, 12)).at(y=mouth[0]),
    )
    yield (
        GLASS,
        box(span(width * 0.3), (0, 0.05), (-0.02, 0.008))
        .turned(X, -dice(10, 60))
        .at(width * dice(-0.3, 0.3), height - 0.04, 0.015),
    )
    if dice.chance(0.5):
        yield (
            WHITE,
            box(paper, (0, dice(0.08, 0.2)), span(0.008))
            .leaned(dice(0.2, 0.7))
            .at(0, height, 0.04 - depth),
        )
    else:
        yield (
            BLACK,
            box(span(width * 0.96), (height, height + dice(0.01, 0.05)), (-depth, -0.06), bevel),
        )
    if dice.chance(0.25):
        style = replace(
            choose_joinery(dice), body=colour, face=colour, panel="flat", grip="tab", backed=True
        )
        yield from case(dice, style, ["drawers"], width, (-0.55, 0), depth)
        yield BLACK, feet(dice, width, depth, 0.06).at(y=-0.61)


def computer_case(dice: Dice) -> Pieces:
    colour, width, height, depth = (
        dice.pick(*CASINGS[:5]),
        dice(0.13, 0.26),
        dice(0.32, 0.58),
        dice(0.32, 0.55),
    )
    yield colour, block(width, (0.015, height), depth, dice.pick(0, dice(0.003, 0.015)))
    yield BLACK, feet(dice, width, depth, 0.016)
    for index in range(dice.count(1, 3)):
        yield BLACK, box(span(width * 0.8), span(0.036, height - 0.04 - 0.045 * index), (0, 0.006))
    yield (
        STEEL,
        button(0.013, dice.pick(0, width * 0.25), height * 0.5, 0.007)
        + slats(span(width * 0.7), (0.04, height * dice(0.25, 0.42)), dice.count(3, 8)),
    )
    sockets = (
        slats(span(width * 0.55), (0.05, 0.16), 5)
        + button(width * 0.26, -width * 0.12, height * 0.68, 0.005)
        + box(span(0.04, width * 0.3), (height * 0.5, height * 0.85), (0, 0.005))
    )
    yield BLACK, sockets.turned(Y, 180).at(z=-depth)
    if dice.chance(0.4):
        yield GLASS, box(span(0.006, -width / 2), (0.06, height - 0.04), (0.05 - depth, -0.08))


def loudspeaker(dice: Dice) -> Pieces:
    width, lift = dice(0.14, 0.42), dice.pick(0, dice(0.01, 0.04), dice(0.01, 0.04), dice(0.3, 0.7))
    height, depth = width * dice(1.3, 2 if lift > 0.1 else 4.5), width * dice(0.7, 1.5)
    yield (
        dice.pick(*WOODS, WHITE),
        block(width, (lift, lift + height), depth, dice.pick(0, dice(0.003, 0.025))),
    )
    if lift > 0.1:
        yield (
            BLACK,
            box(span(width * 1.2), (0, 0.02), (-depth, 0))
            + disc(0.025, (0, lift), 8).at(z=-depth / 2),
        )
    elif lift:
        yield BLACK, feet(dice, width * dice(1, 1.15), depth, lift)
    y, woofer = lift + height - width * 0.08, width * dice(0.28, 0.42)
    for radius in [width * dice(0.1, 0.17), *[woofer] * dice.count(1, 3)]:
        if y - 2 * radius > lift:
            cone = [
                (radius, 0),
                (radius, 0.014),
                (radius * 0.85, 0.016),
                (radius * 0.35, 0.002),
                (radius * 0.15, 0.012),
            ]
            yield BLACK, lathe(cone, 14, Z).at(y=y - radius)
        y -= 2 * radius + width * 0.07


def _keys(dice: Dice, x: Span, z: Span, y: Span) -> Solid:
    rows, columns = (
        divide(z, [dice.pick(0.6, 1), 1, 1, 1, 1, 1][: dice.count(5, 6)]),
        dice.count(11, 14),
    )
    bottom = [1.0, 1, 1, 6, 1, 1, 1]
    layouts = [[dice(1, 2), *[1] * (columns - 2), dice(1, 2.2)] for _ in rows[1:]]
    return join(
        box(inset(key, 0.0018), y, inset(row, 0.0018))
        for row, weights in zip(rows, [*layouts, bottom], strict=True)
        for key in divide(x, weights)
    )


def laptop(dice: Dice) -> Pieces:
    colour, width, thick = dice.pick(*CASINGS), dice(0.27, 0.42), dice(0.007, 0.028)
    depth, bevel = width * dice(0.6, 0.8), dice.pick(0, 0.003)
    yield colour, block(width, (0, thick), depth, bevel)
    x, z, y = span(width * 0.88), (-depth * 0.9, -depth * 0.4), (thick, thick + 0.002)
    yield BLACK, _keys(dice, x, z, y) if dice.chance(0.7) else box(x, y, z)
    yield STEEL, box(span(width * 0.3), (thick, thick + 0.001), (-depth * 0.33, -depth * 0.06))
    lid = box(span(width), (0, depth), (-dice(0.004, 0.01), 0), bevel)
    screen, tilt = box(span(width * 0.92), (depth * 0.08, depth * 0.95), (0, 0.001)), dice(-8, 42)
    for shade, solid in ((colour, lid), (GLASS, screen)):
        yield shade, solid.turned(X, -tilt).at(0, thick, -depth)


def keyboard(dice: Dice) -> Pieces:
    depth, thick, tilt, numbers = (
        dice(0.11, 0.17),
        dice(0.006, 0.02),
        dice(2, 8),
        dice.pick(0, 0.09, 0.13),
    )
    x, rest = span(0.3 + numbers), dice.pick(0, 0, dice(0.02, 0.06))
    rear = thick + depth * np.tan(np.radians(tilt))
    yield (
        dice.pick(*CASINGS),
        prism(
            X, [(0, rest), (thick * 0.6, rest + 0.001), (thick, 0), (rear, -depth), (0, -depth)], x
        ),
    )
    y, z = (0, dice(0.003, 0.011)), (0.008 - depth, -0.008)
    keys = _keys(dice, (x[0] + 0.008, x[0] + 0.292), z, y)
    if numbers:
        cells = product(
            divide((x[1] - numbers + 0.01, x[1] - 0.008), [1] * 4), divide(z, [1] * 6)[1:]
        )
        keys += join(box(inset(column, 0.002), y, inset(row, 0.002)) for column, row in cells)
    yield dice.pick(BLACK, WHITE), keys.turned(X, tilt).at(y=thick)


DESIGNS = (coffee_machine, toaster, kettle, printer, computer_case, loudspeaker, laptop, keyboard)
