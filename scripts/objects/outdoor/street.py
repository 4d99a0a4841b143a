"""What stands in streets, parks and camps."""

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
    lathe,
    prism,
    span,
    spread,
    tube,
)
from scripts.objects.fixtures.parts import STONES, rim, rod, sheet, slab, turning


def road_sign(dice: Dice) -> Pieces:
    height, size, bar, style = (
        dice(1, 3),
        dice(0.25, 0.6),
        dice.low(0.025, 0.08),
        dice.pick("plates", "plates", "board", "arrows"),
    )
    front, post = (bar, bar + dice.low(0.01, 0.06)), disc(bar, (0, height), dice.pick(4, 8))
    if dice.chance(0.4):
        post += disc(bar * dice(2, 6), (0, dice(0.03, 0.2)), dice.pick(4, 8))
    if style == "board":
        wide = size * dice(1, 3.5)
        yield dice.pick(STEEL, *WOODS), post.at(wide * 0.7).pair()
        yield (
            dice.pick(*PAINTS),
            slab(2 * wide, min(size * 2, height * 0.7), front, y=height - size * 0.6),
        )
        return
    yield dice.pick(STEEL, STEEL, *WOODS), post
    for index in range(dice.count(1, 2 + (style == "arrows")) if height > 4 * size else 1):
        if style == "arrows":
            arrow = (
                np.array([(-0.5, -0.25), (1.1, -0.25), (1.5, 0), (1.1, 0.25), (-0.5, 0.25)]) * size
            )
            yield (
                dice.pick(*WOODS),
                prism(Z, arrow, front)
                .scaled(x=dice.pick(-1, 1))
                .at(y=height - size * (0.4 + 0.65 * index)),
            )
        else:
            sides, turn = dice.pick((16, 0), (8, 0), (4, 0), (4, 45), (3, 30), (3, -30))
            outline, y = (
                circle(sides) * size * np.cos(np.pi / sides) * 0.75**index,
                height - size * 1.8 * index,
            )
            yield WHITE, prism(Z, outline, front).turned(Z, turn).at(y=y)
            yield (
                dice.pick(*PAINTS),
                rim(outline, size * 0.08, (bar, front[1] + 0.006)).turned(Z, turn).at(y=y),
            )


def traffic_light(dice: Dice) -> Pieces:
    height, lens, bar, metal = dice(1.8, 5), dice(0.09, 0.2), dice(0.04, 0.1), dice.pick(*METALS)
    colours, hood = dice.pick(PAINTS[0:1] + PAINTS[2:4], PAINTS[0:4:3]), lens * dice(0.8, 2)
    tall, heads = lens * 2.5 * len(colours), [(0.0, height)]
    if dice.chance(0.85):
        yield (
            metal,
            lathe([(bar * 2.2, 0), (bar * 1.8, dice(0.1, 0.8)), (bar, 0.85), (bar, height)], 8),
        )
        if height > 3.2:
            reach = dice(1.5, 5) * dice.pick(-1, 1)
            yield (
                metal,
                tube(
                    bent([(0, height - 0.8, 0), (reach * 0.2, height, 0), (reach, height, 0)], 0.5),
                    bar * 0.7,
                    6,
                ),
            )
            heads = [(reach, height), (reach * 0.5, height), (0, height * 0.55)][: dice.count(1, 3)]
    for x, y in heads:
        yield BLACK, slab(lens * 2.7, tall, (0, lens * 2.2), x, y)
        for colour, level in zip(
            colours, spread(y + tall / 2, y - tall / 2, len(colours)), strict=True
        ):
            yield colour, disc(lens * 0.9, (0, lens * 2.35), 8, Z).at(x, level)
            visor = arc(lens * 1.1, 0, 180, Z, 5)
            yield BLACK, sheet([visor, visor + np.array([0, 0, hood])]).at(x, level, lens * 2.2)


def hydrant(dice: Dice) -> Pieces:
    r, height, paint, sides = (
        dice(0.07, 0.16),
        dice(0.4, 0.85),
        dice.pick(PAINTS[0], *PAINTS),
        dice.pick(6, 8, 14),
    )
    flange, dome = r * dice(1.25, 1.7), r * dice(0.6, 1.4)
    profile = [
        (flange, 0),
        (flange, 0.04),
        (r, 0.05),
        (r, height),
        (flange * 0.9, height),
        (flange * 0.9, height + 0.03),
        (r, height + 0.03),
        (r * 0.7, height + dome * 0.8),
        (r * 0.22, height + dome * 1.1),
        (r * 0.2, height + dome * 1.5),
    ]
    yield paint, lathe(profile, sides)
    nozzle = lathe(
        [(0.4, 0), (0.4, 1.4), (0.5, 1.4), (0.5, 1.65), (0.15, 1.7), (0.15, 1.9)], 8, Z
    ).scaled(r, r, r)
    yield (
        dice.pick(paint, STEEL),
        nozzle.turned(Y, 90).pair().at(y=height * 0.78)
        + nozzle.scaled(1.5, 1.5).at(y=height * dice(0.55, 0.75)),
    )
    if dice.chance(0.5):
        yield STEEL, disc(0.012, (0, 0.06), 5).at(flange * 0.85).around(6)


def mailbox(dice: Dice) -> Pieces:
    paint, style = dice.pick(*PAINTS), dice.pick("post", "post", "bin", "pillar")
    if style == "pillar":
        r, height, sides = dice(0.2, 0.33), dice(1, 1.5), dice.pick(4, 8, 16)
        yield (
            paint,
            lathe(
                [
                    (r * 1.12, 0),
                    (r * 1.12, 0.2),
                    (r, 0.22),
                    (r, height),
                    (r * 1.2, height),
                    (r * 1.1, height + 0.08),
                    (r * 0.3, height + 0.2),
                ],
                sides,
            ),
        )
        yield (
            BLACK,
            slab(r, 0.05, (0, r + 0.04), y=height * 0.86)
            + slab(r * 0.8, 0.25, (0, r + 0.02), y=height * 0.6),
        )
        return
    x, z, wall, foot = (
        (dice(0.09, 0.18), dice(0.15, 0.3), dice(0.1, 0.2), dice(0.4, 1.1))
        if style == "post"
        else (dice(0.22, 0.35), dice(0.2, 0.3), dice(0.6, 0.9), dice(0.1, 0.3))
    )
    gable = np.vstack([[(-x, -wall), (x, -wall)], arc(x, 0, 180, Z, dice.pick(2, 8, 8))[:, :2]])
    if style == "post":
        yield (
            paint,
            (prism(Z, gable, (-z, z)) + rim(gable, 0.008, (z - 0.01, z + 0.015))).at(y=foot + wall),
        )
        yield (
            dice.pick(*WOODS),
            disc(dice(0.025, 0.05), (0, foot), dice.pick(4, 8)).at(z=-z * dice(0, 0.7)),
        )
        yield (
            PAINTS[0],
            (box(span(0.01), (0, 0.25), span(0.02)) + box(span(0.01), (0.18, 0.25), (-0.09, 0))).at(
                x + 0.01, foot + wall * 0.6, z / 2
            ),
        )
        yield STEEL, ball(0.018, 6).at(0, foot + wall + x * 0.6, z + 0.02)
    else:
        yield (
            paint,
            prism(Z, gable, (-z, z)).turned(Y, 90).at(y=foot + wall)
            + disc(0.025, (0, foot), 4).at(z - 0.03, 0, x - 0.03).four(),
        )
        yield STEEL, slab(z * 1.5, 0.15, (0, x + 0.04), y=foot + wall)


def parasol(dice: Dice) -> Pieces:
    radius, height, ribs = dice(0.8, 2), dice(1.8, 2.7), dice.pick(4, 6, 8, 8, 12)
    drop, curve, skirt = radius * dice(0.15, 0.55), dice(1, 2.2), dice.pick(0.01, dice(0.08, 0.2))
    stripes, tilt = (
        (dice.pick(*PAINTS), dice.pick(WHITE, WHITE, *PAINTS)),
        dice(5, 22) * dice.chance(0.2),
    )
    edge = arc(radius, 0, 360 / ribs, Y, 1)
    rows = [edge * at - (0, drop * at**curve, 0) for at in (0.01, 0.35, 0.7, 1)]
    gore = sheet([*rows, rows[-1] - (0, skirt, 0)])
    for index in range(ribs):
        yield stripes[index % 2], gore.turned(Y, 360 * index / ribs).at(y=height).turned(X, tilt)
    struts = rod(
        (0, height - drop - 0.2, 0),
        (radius * 0.35, height - drop * 0.35**curve - 0.02, 0),
        0.008,
        3,
    ).around(ribs)
    yield STEEL, (disc(dice(0.015, 0.04), (0, height + 0.1), 6) + struts).turned(X, tilt)
    if dice.chance(0.65):
        yield STONES[2], lathe([(0.3, 0), (0.3, 0.05), (0.05, dice(0.06, 0.2))], dice.pick(4, 12))


def tent(dice: Dice) -> Pieces:
    x, z, height, cloth = dice(0.8, 2), dice(1, 2.5), dice(1, 2.6), dice.pick(*FABRICS, *PAINTS)
    style, wood = dice.pick("ridge", "ridge", "tunnel", "dome", "cone"), dice.pick(*WOODS)
    if style in ("ridge", "tunnel"):
        eave = dice.pick((0.5, 0.45), (0.9, dice(0.3, 0.65)))
        gable = (
            np.array([(1, 0, 0), (*eave, 0), (0, 1, 0)])
            if style == "ridge"
            else arc(1, 0, 90, Z, 4)
        )
        gable = gable * (x, height, 1)
        back, front = gable - (0, 0, z), gable + np.array([0, 0, z])
        flap = front * np.stack(
            [0.7 - 0.7 * front[:, Y] / height, *np.ones((2, len(front)))], axis=1
        )
        yield (
            cloth,
            sheet(
                [
                    back * (0, 1, 1),
                    back,
                    gable * (0.97, dice(0.88, 1), 1),
                    front,
                    flap * (0.7, 1, 1),
                ]
            ).pair(),
        )
        yield wood, disc(0.025, (0, height * 1.08), 4).at(z=z).pair(Z)
        if dice.chance(0.5):
            yield (
                WHITE,
                rod(front[1], (x * 1.5, 0, z * 1.2), 0.01, 3).four()
                + rod(front[-1], (0, 0, z + height * 0.6), 0.01, 3).pair(Z),
            )
    else:
        wall = dice.pick((0.62, 0.38), (1, 0.5))
        profile = (
            arc(1, 0, 88, Z, 4)[:, :2]
            if style == "dome"
            else np.array([(1, 0), wall, (0.3, 0.75), (0.02, 1)])
        )
        sides = dice.pick(5, 8, 12)
        # The lower rings stop short of the front, which leaves a doorway.
        rings = [
            arc(x * r, 90 + gap, 450 - gap, Y, sides) + np.array([0, y * height, 0])
            for (r, y), gap in zip(profile, (24, 16, 0, 0, 0), strict=False)
        ]
        yield cloth, sheet(rings)
        if style == "cone":
            yield (
                wood,
                rod((x * 0.2, height * 0.75, 0), (-x * 0.15, height * 1.2, 0), 0.02, 4).around(
                    dice.count(3, 6)
                ),
            )
    if style != "cone" and dice.chance(0.4):
        yield BLACK, box(span(2 * x), (0, 0.01), span(2 * (x if style == "dome" else z)))


def swing(dice: Dice) -> Pieces:
    seats, height, splay, bar = (
        dice.count(1, 3),
        dice(1.8, 3),
        dice.pick(0, 0.6, dice(0.6, 1.2)),
        dice(0.03, 0.08),
    )
    half, sides, broad, low = (
        seats * dice(0.45, 0.7) + 0.2,
        dice.pick(4, 8),
        dice(0.2, 0.33),
        dice(0.35, 0.6),
    )
    frame = rod((half + dice(0, 0.3), 0, splay), (half, height, 0), bar, sides).four() + rod(
        (-half, height, 0), (half, height, 0), bar, sides
    )
    if splay and dice.chance(0.6):
        frame += rod(
            (half, height / 2, -splay / 2), (half, height / 2, splay / 2), bar * 0.7
        ).pair()
    yield dice.pick(*PAINTS, *WOODS), frame
    for x in spread(0.1 - half, half - 0.1, seats):
        yield STEEL, disc(0.01, (low, height), 4).at(broad).pair().at(x)
        yield dice.pick(*PAINTS), slab(broad * 2.2, 0.04, span(dice(0.18, 0.4)), x, low)


def _basin(radius: float, height: float, foot: float, sides: int) -> Solid:
    return lathe(
        [
            (radius * foot, 0),
            (radius, height * 0.8),
            (radius, height),
            (radius * 0.85, height),
            (radius * 0.8 * foot, height * 0.3),
        ],
        sides,
    )


def well(dice: Dice) -> Pieces:
    radius, wall, eave, wood = dice(0.5, 1), dice(0.5, 1), dice(1.6, 2.3), dice.pick(*WOODS)
    yield dice.pick(*STONES), _basin(radius, wall, 1, dice.pick(4, 8, 14))
    yield (
        wood,
        disc(0.06, (wall, eave), 4).at(radius * 0.92).pair()
        + disc(0.06, span(radius * 2.4), 6, X).at(y=eave - 0.3),
    )
    yield (
        wood,
        disc(0.01, (wall + 0.2, eave - 0.3), 4) + lathe([(0.1, wall), (0.14, wall + 0.22)], 8),
    )
    if dice.chance(0.75):
        pitch = box(span(radius * 2.5), span(0.05), (0, radius * dice(0.9, 1.4))).turned(
            X, dice(20, 45)
        )
        yield dice.pick(*WOODS, PAINTS[0]), pitch.pair(Z).at(y=eave + 0.15)


def fountain(dice: Dice) -> Pieces:
    radius, stone, sides, y = dice(0.8, 3), dice.pick(*STONES), dice.pick(4, 6, 8, 16, 16), 0.0
    for tier in range(dice.count(1, 4)):
        deep, rise = radius * dice(0.15, 0.35), radius**0.5 * dice(0.5, 1)
        yield (
            stone,
            (
                _basin(radius, deep, 0.3 if tier else 1, sides)
                + turning(dice, radius * 0.15, (0, rise + deep))
            ).at(y=y),
        )
        yield PAINTS[6], disc(radius * 0.8, span(0.01, y + deep * 0.8), sides)
        radius, y = radius * dice(0.4, 0.65), y + rise + deep
    yield stone, ball(radius * 0.3, 8).at(y=y)
