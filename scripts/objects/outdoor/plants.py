"""Plants as game artists make them: bare stems, and foliage of flat cards."""

from itertools import product

import numpy as np

from qae_studio.geometry.generated.design import (
    FABRICS,
    PAINTS,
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
    ball,
    bent,
    join,
    lathe,
    span,
    tube,
)
from scripts.objects.fixtures.parts import rod, sheet
from scripts.objects.outdoor.ground import floorless

_GREENS = (0x4F8F45, 0x3A7346, 0x78A84B, 0x2F6650, 0x93B356)
_BARKS = (0x74492D, 0x8A6A4A, 0x5C4A3C)


def _card(width: float, length: float) -> Solid:
    return sheet([[(x, y, 0) for x in span(width)] for y in (0, length)])


def _frond(
    length: float, width: float, pitch: float, droop: float, fold: float, is_card: bool
) -> Solid:
    """A leaf that sets off toward +Z at `pitch` degrees and bends down by `droop`."""
    angles = np.radians(pitch - droop * np.linspace(0, 1, 4))
    steps = np.stack([np.zeros(4), np.sin(angles), np.cos(angles)], axis=1) * length / 4
    spine = np.vstack([np.zeros(3), steps.cumsum(axis=0)])
    edge = np.outer(
        [0.8, 1, 1, 1, 0.8] if is_card else [0.1, 0.7, 1, 0.75, 0.03],
        [width / 2, fold * width / 2, 0],
    )
    return sheet([spine + edge, spine, spine + edge * (-1, 1, 1)])


def _rosette(dice: Dice, length: float, pitch: Span, droop: float, width: float) -> Solid:
    fold, is_card = dice(-0.6, 0.5), dice.chance(0.35)
    return join(
        _frond(
            length * dice(0.7, 1.1),
            length * width,
            dice(*pitch),
            droop * dice(0.6, 1.2),
            fold,
            is_card,
        ).turned(Y, 137.5 * index)
        for index in range(dice.count(6, 24))
    )


def _foliage(dice: Dice, centres: list[np.ndarray], radius: float) -> Solid:
    style = dice.pick("cards", "cards", "sprays", "hanging", "lumps")
    if style == "lumps":
        lump = ball(radius, dice.pick(5, 6)).scaled(y=dice(0.55, 1))
        return join(
            lump.scaled(*[dice(0.7, 1.3)] * 3).turned(Y, dice(0, 90)).at(*at) for at in centres
        )
    size, cards = radius * dice(0.5, 1.7), []
    tilt = {"cards": (0, 180), "sprays": (40, 110), "hanging": (140, 180)}[style]
    card = _card(size * dice(0.5, 1), size).at(y=-size * 0.3)
    for centre, _ in product(centres, range(max(3, dice.count(30, 130) // len(centres)))):
        leaf = (
            card.turned(Y, dice(-40, 40))
            .turned(X, dice(*tilt))
            .at(0, radius * dice(-0.4, 0.7), radius * dice(0, 0.8))
        )
        cards.append(leaf.turned(Y, dice(0, 360)).at(*centre))
    return join(cards)


def tree(dice: Dice) -> Pieces:
    height, bark, sides = dice(3, 12), dice.pick(*_BARKS), dice.count(4, 7)
    girth, fork, reach, lean = (
        height * dice.low(0.012, 0.07),
        dice(0.2, 0.65),
        height * dice(0.15, 0.55),
        height * dice(0, 0.08),
    )
    levels = np.array([0, 0.06, fork, (1 + fork) / 2, 1])
    spine = np.array(
        [(dice(-lean, lean) * at, height * at, dice(-lean, lean) * at) for at in levels]
    )
    wood, tips = (
        [floorless(tube(spine, girth * np.array([dice(1.1, 2), 1, 0.8, 0.5, 0.1]), sides))],
        [spine[-1]],
    )
    for index in range(dice.count(3, 9)):
        level, turn = dice(fork, 0.85), 2.4 * index
        start = np.array([np.interp(level, levels, along) for along in spine.T])
        out = (
            np.array([np.cos(turn), 0, np.sin(turn)])
            * reach
            * dice(0.6, 1)
            * (1.3 - level + fork)
            / 1.3
        )
        up = np.array([0, reach * dice(0.2, 0.9), 0])
        elbow = start + out * 0.6 + up * 0.4
        twig = elbow + up * 0.6 + out[::-1] * dice(-0.5, 0.5)
        wood += [
            tube([start, elbow, start + out + up], girth * np.array([0.45, 0.3, 0.08]), 4),
            tube([elbow, twig], [girth * 0.25, girth * 0.05], 3),
        ]
        tips += [start + out + up, twig]
    if dice.chance(0.25):
        wood.append(
            tube(
                [(0, girth * 2, 0), (girth * 2, 0, 0), (girth * 4, -girth, 0)],
                girth * np.array([0.6, 0.4, 0.1]),
                4,
            ).around(dice.count(3, 6))
        )
    has_trunk = dice.chance(0.9)
    if has_trunk:
        yield bark, join(wood)
    if not has_trunk or dice.chance(0.85):
        yield dice.pick(*_GREENS, 0xD98A36), _foliage(dice, tips, reach * dice(0.35, 0.6))


def conifer(dice: Dice) -> Pieces:
    height, green, tiers = dice(3, 15), dice.pick(*_GREENS[:4]), dice.count(3, 11)
    reach, clear, style = (
        height * dice(0.13, 0.38),
        dice.low(0.06, 0.55),
        dice.pick("boughs", "boughs", "skirts", "planes"),
    )
    if dice.chance(0.9):
        yield (
            dice.pick(*_BARKS),
            floorless(lathe([(height * dice(0.012, 0.035), 0), (0.01, height)], 5)),
        )
    if style == "planes":
        yield (
            green,
            sheet(
                [
                    [(0, y * height, 0), (r * reach, y * height, 0)]
                    for y, r in ((clear, 1), (0.7, dice(0.4, 0.7)), (1, 0.05))
                ]
            ).around(dice.pick(4, 6, 8)),
        )
        return
    pitch, droop, count, width, is_card = (
        dice(-30, 20),
        dice(-15, 45),
        dice.count(4, 8),
        dice(0.35, 0.9),
        dice.chance(0.5),
    )
    gap = height * (1 - clear) / tiers
    for tier in range(tiers):
        radius, y = (
            reach * (1 - tier / (tiers + 0.5)) * dice(0.85, 1.1),
            height * clear + gap * tier,
        )
        if style == "skirts":
            whorl = floorless(lathe([(radius, 0), (radius * 0.05, gap * 1.8)], count + 2))
        else:
            whorl = (
                _frond(radius, radius * width, pitch, droop, -0.4, is_card)
                .around(count)
                .at(y=gap * 0.7)
            )
        yield green, whorl.turned(Y, dice(0, 90)).at(y=y)


def palm(dice: Dice) -> Pieces:
    green, along = dice.pick(*_GREENS), np.linspace(0, 1, 7)
    for _ in range(dice.pick(1, 1, 1, 2, 3)):
        height, girth, turn = dice(1.5, 11), dice(0.1, 0.3), dice(0, 360)
        spine = np.stack(
            [dice.low(0, 0.45) * height * along ** dice(0.8, 2.2), height * along, 0 * along],
            axis=1,
        )
        yield _BARKS[1], tube(spine, girth * (0.7 + 0.7 * (1 - along) ** 3), 6).turned(Y, turn)
        yield (
            green,
            _rosette(dice, dice(2, 4.5), (-10, 80), dice(40, 110), dice(0.12, 0.4))
            .at(*spine[-1])
            .turned(Y, turn),
        )


def bush(dice: Dice) -> Pieces:
    radius, green = dice(0.4, 1.5), dice.pick(*_GREENS)
    if dice.chance(0.3):
        yield green, _rosette(dice, radius * 1.5, (35, 85), dice(20, 100), dice(0.1, 0.4))
        return
    height = radius * dice(0.6, 1.8)
    if dice.chance(0.3):
        card = _card(radius, height)
        yield (
            green,
            join(
                card.turned(X, dice(5, 65)).turned(Y, 137.5 * index)
                for index in range(dice.count(6, 24))
            ),
        )
        return
    tips = [
        np.array([dice(-radius, radius), height * dice(0.4, 1), dice(-radius, radius)])
        for _ in range(dice.count(4, 10))
    ]
    yield (
        _BARKS[0],
        join(
            tube(tip * np.array([(0, 0, 0), (0.35, 0.5, 0.35), (1, 1, 1)]), [0.03, 0.02, 0.008], 3)
            for tip in tips
        ),
    )
    yield green, _foliage(dice, tips, radius * 0.45)


def grass_tuft(dice: Dice) -> Pieces:
    height, green, patch = dice(0.2, 1.2), dice.pick(*_GREENS, 0xC9B458), dice.low(0.03, 0.7)
    is_crossed, splay, bloom = dice.chance(0.2), dice(5, 40), dice.pick(0, 0, *PAINTS[:3])
    for index in range(dice.count(3, 8) if is_crossed else dice.count(8, 50)):
        length = height * dice(0.5, 1)
        if is_crossed:
            blade = _card(height, length).turned(X, dice(5, splay))
        else:
            blade = _frond(
                length,
                height * dice(0.02, 0.07),
                90 - dice(0, splay),
                dice(5, 2 * splay),
                0.3,
                False,
            )
        yield green, blade.at(z=dice(0, patch)).turned(Y, 137.5 * index)
        if bloom and not is_crossed and index % 8 == 0:
            yield (
                bloom,
                lathe([(0.004, 0), (0.004, length), (height * 0.07, length * 1.08)], 5)
                .turned(X, dice(0, 15))
                .at(z=patch / 2)
                .turned(Y, 50 * index),
            )


def potted_plant(dice: Dice) -> Pieces:
    radius, green = dice(0.08, 0.25), dice.pick(*_GREENS)
    tall, size, sides = radius * dice(1, 3.2), radius * dice(2, 6), dice.pick(4, 8, 14, 14)
    profile = [
        (radius * dice(0.55, 1), 0),
        (radius * dice(0.85, 1.2), tall * 0.55),
        (radius, tall),
        (radius * 0.88, tall),
        (radius * 0.86, tall * 0.88),
    ]
    yield dice.pick(WHITE, 0xB8683F, *FABRICS), lathe(profile, sides)
    style, soil = dice.pick("rosette", "rosette", "standard", "stalks", "cactus"), tall * 0.88
    if style == "rosette":
        yield green, _rosette(dice, size, (45, 88), dice(10, 150), dice(0.06, 0.35)).at(y=soil)
    elif style == "cactus":
        yield green, ball(1, 8).scaled(radius * 0.5, size / 3, radius * 0.5).at(y=soil + size / 4)
        arm = tube(
            bent([(0, 0, 0), (radius, 0, 0), (radius, size / 4, 0)], radius / 2), radius * 0.2, 6
        )
        yield green, arm.at(y=soil + size / 4).around(dice.count(1, 3))
    else:
        tips = [
            np.array([dice(-0.3, 0.3), dice(0.5, 1.2), dice(-0.3, 0.3)]) * size
            for _ in range(dice.count(1, 3) if style == "standard" else dice.count(5, 12))
        ]
        yield (
            _BARKS[1],
            join(rod((0, 0, 0), tip, radius * 0.08 / len(tips) ** 0.5, 4) for tip in tips).at(
                y=soil
            ),
        )
        leaves = [
            _frond(size * 0.45, size * 0.28, dice(0, 40), 60, 0.2, False)
            .turned(Y, np.degrees(np.arctan2(tip[X], tip[Z])))
            .at(*tip)
            for tip in tips
        ]
        yield (
            green,
            (_foliage(dice, tips, size * 0.3) if style == "standard" else join(leaves)).at(y=soil),
        )
