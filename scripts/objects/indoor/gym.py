"""Exercise machines, whose front is the end that a person mounts."""

from qae_studio.geometry.generated.design import (
    BLACK,
    FABRICS,
    METALS,
    STEEL,
    WHITE,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    X,
    bent,
    box,
    disc,
    join,
    span,
    tube,
)
from scripts.objects.indoor.parts import (
    CASINGS,
    block,
    feet,
)


def treadmill(dice: Dice) -> Pieces:
    colour, width, length, deck, height = (
        dice.pick(*CASINGS),
        dice(0.6, 0.9),
        dice(1.4, 2.1),
        dice(0.1, 0.22),
        dice(1, 1.35),
    )
    x, console = width / 2, dice(0.05, 0.4) - length
    yield (
        colour,
        block(width, (0.03, deck), length, 0.015)
        + box(span(width), (0.03, deck + dice(0.04, 0.14)), (-length, 0.35 - length), 0.04),
    )
    yield (
        BLACK,
        box(span(width * 0.72), (deck, deck + 0.006), (0.35 - length, -0.03))
        + feet(dice, width, length, 0.03),
    )
    path = [
        (x, deck, 0.18 - length),
        (x, height, console),
        (x, height - dice(0.02, 0.15), console + dice(0.3, 0.7)),
    ]
    yield STEEL, tube(bent(path, 0.08), dice(0.018, 0.035), dice.pick(4, 8)).pair()
    tilt = dice(20, 60)
    yield (
        BLACK,
        (
            box(span(width), (-0.03, 0.08), span(0.06))
            + box(span(width * dice(0.5, 0.95)), (0, dice(0.2, 0.4)), span(0.05))
        )
        .turned(X, -tilt)
        .at(0, height, console),
    )


def weight_bench(dice: Dice) -> Pieces:
    frame, cover, height, length = (
        dice.pick(*METALS, WHITE),
        dice.pick(BLACK, *FABRICS),
        dice(0.36, 0.48),
        dice(1.05, 1.35),
    )
    width, racked = dice(0.25, 0.34), dice.chance(0.65)
    yield cover, box(span(width), (height, height + 0.07), (-0.35, 0), 0.02)
    yield (
        cover,
        box(span(width), (0, 0.07), (0.36 - length, 0), 0.02)
        .turned(X, dice.pick(0, dice(10, 35)) if racked else dice(20, 60))
        .at(0, height, -0.36),
    )
    yield frame, box(span(0.05), (height - 0.05, height), (-length, -0.03))
    for z in (-0.1, 0.05 - length):
        yield (
            frame,
            box(span(0.05), (0, height), span(0.05, z))
            + box(span(dice(0.35, 0.6)), (0, 0.05), span(0.05, z)),
        )
    if racked:
        x, top, z = dice(0.3, 0.58), dice(0.9, 1.3), 0.05 - length
        yield (
            frame,
            (
                box(span(0.05, x), (0, top + 0.08), span(0.05, z))
                + box(span(0.05, x), (0, 0.05), span(0.5, z))
            ).pair()
            + box(span(2 * x), span(0.05, 0.25), span(0.048, z)),
        )
        yield STEEL, disc(0.014, span(2 * x + 0.75), 6, X).at(0, top, z + 0.04)
        yield (
            BLACK,
            join(
                disc(dice(0.16, 0.23) - 0.03 * index, span(0.035, x + 0.14 + 0.045 * index), 14, X)
                for index in range(dice.count(1, 3))
            )
            .pair()
            .at(0, top, z + 0.04),
        )


DESIGNS = (treadmill, weight_bench)
