"""Plates, cups, pans, jars and bottles."""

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
    Y,
    Z,
    ball,
    bent,
    box,
    disc,
    lathe,
    span,
    tube,
)
from scripts.objects.indoor.parts import (
    bow,
    middle,
)


def _turned_vessel(
    dice: Dice, profile: list[tuple[float, float]], wall: float, floor: float = 0
) -> Solid:
    inside = [
        (max(radius - wall, 0.001), max(y, floor + wall)) for radius, y in profile if y >= floor
    ]
    return lathe(profile + inside[::-1], dice.pick(10, 16, 24))


def _glaze(dice: Dice) -> int:
    return dice.pick(WHITE, WHITE, *PAINTS)


def plate(dice: Dice) -> Pieces:
    radius, height, well = dice(0.08, 0.17), dice.low(0.014, 0.09), dice(0.35, 0.65)
    profile = [
        (radius * well, 0),
        (radius * well, 0.004),
        (radius * dice(well + 0.1, 0.88), height * dice(0.45, 0.8)),
        (radius, height),
    ]
    yield _glaze(dice), _turned_vessel(dice, profile, 0.004).scaled(dice.pick(1, 1, dice(1, 1.5)))


def cup(dice: Dice) -> Pieces:
    colour, radius, height, foot = (
        _glaze(dice),
        dice(0.033, 0.055),
        dice(0.05, 0.13),
        dice.pick(1, dice(0.45, 0.95)),
    )
    waist = radius * foot**0.3
    yield (
        colour,
        _turned_vessel(
            dice, [(radius * foot, 0), (waist, height * 0.35), (radius, height)], dice(0.002, 0.006)
        ),
    )
    out = radius + dice(0.022, 0.04)
    path = [
        (radius * 0.95, height * 0.85, 0),
        (out, height * 0.9, 0),
        (out * 0.95, height * 0.4, 0),
        (waist * 0.93, height * 0.28, 0),
    ]
    yield colour, tube(bent(path, 0.02), dice(0.003, 0.006), 6)
    if dice.chance(0.3):
        yield (
            colour,
            _turned_vessel(
                dice, [(radius * 0.8, 0), (radius * 1.4, 0.006), (radius * 1.8, 0.016)], 0.003
            ).at(y=-0.003),
        )


def drinking_glass(dice: Dice) -> Pieces:
    radius, stem, bowl = (
        dice(0.026, 0.055),
        dice.pick(0, dice(0.03, 0.11), dice(0.03, 0.11)),
        dice(0.055, 0.14),
    )
    if stem:
        foot = radius * dice(0.7, 1)
        profile = [
            (foot, 0),
            (foot, 0.002),
            (0.004, 0.009),
            (0.004, stem),
            (radius * dice(0.4, 0.9), stem + bowl * 0.2),
            (radius * dice(0.8, 1), stem + bowl * 0.5),
        ]
    else:
        profile = [(radius * dice(0.6, 1), 0)]
    yield (
        0xBFDCE3,
        _turned_vessel(dice, [*profile, (radius * dice(0.75, 1.15), stem + bowl)], 0.002, stem),
    )


def pan(dice: Dice) -> Pieces:
    colour, radius, height = dice.pick(*METALS, *PAINTS), dice(0.08, 0.17), dice.low(0.03, 0.22)
    yield (
        colour,
        _turned_vessel(
            dice,
            [(radius * dice(0.7, 0.97), 0), (radius * 0.97, height * 0.4), (radius, height)],
            0.004,
        ),
    )
    if height < 0.11 and dice.chance(0.8):
        yield (
            BLACK,
            tube(
                [
                    (radius * 0.97, height * 0.8, 0),
                    (radius + dice(0.13, 0.24), height + dice(0, 0.05), 0),
                ],
                [0.008, 0.013],
                6,
                0.6,
            ),
        )
    else:
        yield (
            BLACK,
            bow(radius * 0.6, 0.045, 0.005)
            .at(0, height * 0.85, radius * 0.94)
            .pair(Z)
            .turned(Y, 90),
        )
    if dice.chance(0.35):
        lid = [
            (radius * 1.02, 0),
            (radius * 0.7, 0.016),
            (0.01, 0.026),
            (0.01, 0.036),
            (0.022, 0.05),
        ]
        yield STEEL, lathe(lid).at(y=height)


def jar(dice: Dice) -> Pieces:
    radius, height, neck = dice(0.03, 0.08), dice(0.05, 0.2), dice(0.55, 0.92)
    mouth, top = radius * neck, height + dice(0.015, 0.03)
    yield (
        _glaze(dice),
        lathe(
            [
                (radius * 0.85, 0),
                (radius, height * 0.08),
                (radius * dice(0.95, 1.1), height * 0.8),
                (mouth, height),
                (mouth, top - 0.005),
            ]
        ),
    )
    yield dice.pick(*METALS, *WOODS), disc(mouth * 1.08, (height + 0.005, top))
    if dice.chance(0.3):
        yield WOODS[0], ball(0.013, 8).at(y=top + 0.01)


def drink_can(dice: Dice) -> Pieces:
    radius, height = dice(0.026, 0.042), dice(0.085, 0.17)
    neck = radius * dice(0.78, 0.9)
    profile = [
        (radius * 0.3, 0.009),
        (radius * 0.72, 0),
        (radius, 0.008),
        (radius, height - 0.016),
        (neck, height - 0.003),
        (neck, height),
        (neck - 0.002, height),
        (neck - 0.003, height - 0.005),
    ]
    yield dice.pick(*PAINTS), lathe(profile)
    yield STEEL, box(span(0.012), span(0.003, height - 0.003), (-0.004, 0.018))


def capped_bottle(dice: Dice) -> Pieces:
    radius, body, neck = dice(0.026, 0.06), dice(0.09, 0.22), dice(0.01, 0.019)
    throat = body + dice(0.015, 0.09)
    top = throat + dice.low(0.012, 0.1)
    profile = [
        (radius * 0.85, 0),
        (radius, 0.01),
        (radius * dice.pick(1, dice(0.8, 1.1)), body * 0.55),
        (radius, body),
        (radius * dice(0.6, 0.88), middle((body, throat))),
        (neck, throat),
        (neck, top),
    ]
    yield (
        dice.pick(*FABRICS, *PAINTS),
        lathe(profile, dice.pick(8, 16)).scaled(z=dice.pick(1, 1, 1, dice(0.6, 0.9))),
    )
    yield dice.pick(WHITE, *METALS), disc(neck * 1.2, (top - 0.008, top + dice(0.002, 0.02)), 10)


DESIGNS = FRONTLESS = (plate, cup, drinking_glass, pan, jar, drink_can, capped_bottle)
