"""Birds in flight, and fish."""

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
    Solid,
    X,
    Y,
    Z,
    ball,
    box,
    circle,
    join,
    pad,
    prism,
    span,
    stack,
    tube,
)
from scripts.objects.fixtures.parts import rod


def bird(dice: Dice) -> Pieces:
    girth, neck, head, plumage = (
        dice(0.04, 0.09),
        dice.low(0.03, 0.25),
        dice(0.025, 0.05),
        dice.pick(WHITE, BLACK, *PAINTS, *WOODS),
    )
    sides, poll = dice.pick(5, 8), np.array([0, girth * dice(0.3, 1.2), 0.14 + neck])
    trunk = [(-0.2, 0.2, 0.3), (-0.08, 0.8, -0.1), (0.04, 1, -0.25), (0.14, 0.5, 0.1)]
    yield (
        plumage,
        stack(Z, circle(sides), [(z, girth * r, girth * r, 0, girth * y) for z, r, y in trunk]),
    )
    yield plumage, rod((0, 0, 0.1), poll, head * 0.7, sides) + ball(head, 8).at(*poll)
    yield (
        PAINTS[2],
        tube(
            [(0, 0, 0), (0, -dice(0, 0.03), head + dice.low(0.02, 0.14))], [head * 0.55, 0.002], 4
        ).at(*poll),
    )
    yield BLACK, ball(head * 0.18, 4).at(head * 0.85, head * 0.3, head * 0.35).pair().at(*poll)
    reach, chord, lift, sweep = dice(0.25, 0.75), dice(0.05, 0.12), dice(-0.1, 0.9), dice(0, 0.22)
    tip = lift * 0.5 + dice(-0.25, 0.35)
    stations = [
        (0, 0, 1, 0),
        (0.45, lift * 0.45, 1.1, 0.04),
        (0.8, lift * 0.2 + tip * 0.6, 0.8, -sweep / 2),
        (1, tip, dice(0.1, 0.6), -sweep),
    ]
    # A wing is cambered, and thickest near its leading edge.
    aerofoil = [(0, 1), (1.6, 0.5), (-0.8, -1), (0.2, 0.4)]
    wing = stack(
        X,
        aerofoil,
        [
            (x * reach, 0.012, chord * wide, y * reach + girth * 0.4, z)
            for x, y, wide, z in stations
        ],
    )
    if dice.chance(0.5):
        quill = pad(circle(6), chord * 1.8, chord * 0.35, span(0.004)).at(chord * 0.7)
        wing += join(
            quill.turned(Y, 20 * i).at(
                reach * (0.95 - 0.05 * i),
                tip * reach * (1 - 0.06 * i) + girth * 0.4,
                -sweep * (1 - 0.12 * i),
            )
            for i in range(5)
        )
    yield dice.pick(plumage, plumage, *WOODS), wing.pair()
    fan, tail = dice(0.02, 0.12), dice(0.08, 0.25)
    yield (
        plumage,
        prism(
            Y,
            [(-0.02, 0), (0.02, 0), (fan, -tail), (0, -tail * dice(0.7, 1.2)), (-fan, -tail)],
            span(0.008),
        ).at(0, girth * 0.3, -0.16),
    )
    if dice.chance(0.7):
        foot = (girth * 0.4, -girth - dice(0.02, 0.1), -dice(0.03, 0.25))
        yield (
            PAINTS[2],
            (
                rod((girth * 0.4, -girth / 2, -0.04), foot, 0.006, 4)
                + box(span(0.025), span(0.006), span(0.04)).at(*foot)
            ).pair(),
        )


def fish(dice: Dice) -> Pieces:
    deep, broad, blunt, skin = (
        dice.low(0.08, 0.32),
        dice(0.035, 0.1),
        dice(0.45, 0.8),
        dice.pick(*PAINTS, STEEL),
    )
    fin, wag = dice.pick(skin, *PAINTS), dice(-0.4, 0.4) * dice.chance(0.3)
    girths = [
        (-0.42, 0.2, 0),
        (-0.25, 0.55, 0),
        (-0.05, 0.92, 0),
        (0.15, 1, 0),
        (0.38, blunt, -0.08),
        (0.5, 0.12, -0.22),
    ]
    # The back is narrower than the belly.
    section = circle(8) * np.stack([1 - 0.2 * circle(8)[:, 1], np.ones(8)], axis=1)
    body = stack(Z, section, [(z, broad * r, deep * r, 0, deep * y) for z, r, y in girths])
    lobe, dorsal, root, thin = dice(0.1, 0.25), dice(0.06, 0.2), dice(0.15, 0.45), span(0.008)
    tail = [
        (0.02, -0.38),
        (lobe * dice(1, 1.4), -0.65),
        (0, -dice(0.54, 0.7)),
        (-lobe, -0.62),
        (-0.02, -0.38),
    ]
    fins = prism(X, tail, thin) + prism(
        X,
        [
            (deep * 0.8, 0.22),
            (deep + dorsal, dice(-0.05, 0.1)),
            (deep + dorsal * dice(0, 0.5), 0.18 - root),
            (deep * 0.4, 0.2 - root),
        ],
        thin,
    )
    fins += prism(
        X, [(-deep * 0.6, -0.13), (-deep * 0.7 - dorsal * 0.4, -0.28), (-deep * 0.3, -0.28)], thin
    )
    pectoral = prism(Y, [(0, 0.04), (dice(0.08, 0.22), -0.12), (0, -0.05)], thin).turned(
        Z, -dice(15, 55)
    )
    fins += pectoral.at(broad * 0.8, -deep * 0.35, 0.22).pair()
    if dice.chance(0.6):
        fins += (
            pectoral.scaled(0.6, 0.6, 0.6).turned(Z, -25).at(broad * 0.3, -deep * 0.85, 0.05).pair()
        )
    eyes = ball(dice(0.012, 0.03), 6).at(broad * blunt * 0.85, deep * 0.15, 0.37).pair()
    for colour, part in ((skin, body), (fin, fins), (BLACK, eyes)):
        yield colour, Solid(part.vertices + part.vertices[:, [Z]] ** 2 * (wag, 0, 0), part.faces)
