"""Buildings as game artists make them: mostly shells with no underside."""

from itertools import product

import numpy as np

from qae_studio.geometry.generated.design import (
    FABRICS,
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
    arc,
    box,
    circle,
    disc,
    join,
    lathe,
    prism,
    span,
    spread,
    stack,
)
from scripts.objects.fixtures.parts import STONES, sheet, slab
from scripts.objects.outdoor.ground import floorless, mound

_ROOFS = (0xB5533C, 0x5B6470, 0x8A5A36, 0xC9A558, 0x4F7F6E)


def _block(x: float, z: float, y: Span) -> Solid:
    return floorless(box((-x, x), y, (-z, z)))


def _roof(dice: Dice, x: float, z: float, style: str) -> Solid:
    """Resting on y = 0, over walls at ±x and ±z."""
    if z > x:
        return _roof(dice, z, x, style).turned(Y, 90)
    eave, rise = z * dice.low(0.03, 0.35), z * dice(0.35, 1.4)
    x, z = x + eave, z + eave
    levels = {
        "gable": [(0, x, z), (rise, x, 0.01)],
        "hip": [(0, x, z), (rise, x - z * 0.95, 0.01)],
        "mansard": [(0, x, z), (rise * 0.7, x - z * 0.3, z * 0.7), (rise, x - z * 0.9, 0.01)],
        "swept": [
            (0, x + eave, z + eave),
            (rise * 0.3, x - z * 0.4, z * 0.55),
            (rise, x - z * 0.7, 0.01),
        ],
        "flat": [
            (0, x - eave, z - eave),
            (0.6, x - eave, z - eave),
            (0.6, x - eave - 0.25, z - eave - 0.25),
            (0.1, x - eave - 0.25, z - eave - 0.25),
        ],
    }[style]
    roof = stack(Y, circle(4), [(*level, 0, 0) for level in levels])
    return floorless(roof) if dice.chance(0.5) else roof


def _windows(dice: Dice, x: float, z: float, levels: list[float]) -> Solid:
    wide, tall, proud, pitch = dice(0.3, 0.75), dice(0.45, 0.85), dice(0.03, 0.15), dice(2, 3.5)
    pane = floorless(box((-wide, wide), (0, proud), (-tall, tall))).turned(X, 90)
    # Big facades get fewer windows, to keep the triangles down.
    most = max(1, 30 // len(levels))

    def facade(half: float, out: float) -> Solid:
        places = spread(-half, half, min(most, max(1, int(2 * half / pitch))))
        return join(pane.at(at, y, out) for at, y in product(places, levels))

    panes = facade(x, z).pair(Z) if dice.chance(0.6) else facade(x, z)
    return panes + facade(z, x).turned(Y, 90).pair() if dice.chance(0.7) else panes


def _entrance(dice: Dice, x: float, z: float, roof: int) -> Pieces:
    half = dice(0.55, 1.1)
    yield dice.pick(*WOODS), slab(2 * half, 2.3, (z, z + 0.2), x, 1.15)
    if dice.chance(0.6):
        yield (
            STONES[1],
            join(
                _block(half + 0.4, 0.5 * step, (0, 0.6 - 0.18 * step)).at(x, 0, z)
                for step in (1, 2)
            ),
        )
    if dice.chance(0.5):
        reach, half = dice(0.8, 2.2), half + dice(0.3, 1.2)
        yield (
            roof,
            box(span(2 * half), span(0.12), (0, reach * 1.1)).turned(X, dice(0, 18)).at(x, 3, z),
        )
        yield WHITE, disc(0.09, (0, 2.7), 4).at(half - 0.1).pair().at(x, 0, z + reach * 0.85)


def _foundation(dice: Dice, x: float, z: float) -> Pieces:
    if dice.chance(0.3):
        yield STONES[2], _block(x + 0.1, z + 0.1, (-dice(0.5, 4), 0.1))
    elif dice.chance(0.25):
        yield STONES[3], sheet([[(a * x * 1.3, 0, b * z * 1.4) for a in (-1, 1)] for b in (1, -1)])


def house(dice: Dice) -> Pieces:
    x, z, storeys = dice(2, 8), dice(2, 5.5), dice.pick(1, 1, 2, 2, 3)
    wall, roof, height = dice.pick(WHITE, *STONES, *WOODS), dice.pick(*_ROOFS), storeys * 3
    style = dice.pick("gable", "gable", "gable", "hip", "mansard", "swept", "flat")
    top = _roof(dice, x, z, style).at(y=height)
    yield wall, _block(x, z, (0, height))
    yield roof, top
    yield GLASS, _windows(dice, x, z, spread(0.3, height, storeys))
    for _ in range(dice.pick(0, 0, 1, 2)):
        wing_x, wing_z, low = dice(1.3, 3), z * dice(0.5, 1.1), dice(2.3, height)
        place = dice.pick(-1, 1) * (x + wing_x * dice(0, 0.9)), 0, dice(-z, z) * 0.6
        yield wall, _block(wing_x, wing_z, (0, low)).at(*place)
        yield roof, _roof(dice, wing_x, wing_z, style).at(y=low).at(*place)
    if dice.chance(0.55):
        yield (
            STONES[4],
            _block(0.4, 0.35, (height, top.vertices[:, Y].max() + dice(0.2, 1.2))).at(
                dice(-x, x) * 0.7, 0, dice(-z, z) / 2
            ),
        )
    if dice.chance(0.3):
        yield (
            WOODS[5],
            join(_block(0.12, 0.12, (0, height)).at(at, 0, z) for at in np.linspace(-x, x, 4)).pair(
                Z
            ),
        )
    yield from _entrance(dice, dice.pick(0, dice(-x, x) / 2), z, roof)
    yield from _foundation(dice, x, z)


def apartment_block(dice: Dice) -> Pieces:
    x, z, wall, y = dice(5, 20), dice(4, 10), dice.pick(WHITE, *STONES), 0
    yield from _entrance(dice, 0, z, STEEL)
    yield from _foundation(dice, x, z)
    tiers = dice.pick(1, 1, 2)
    for _ in range(tiers):
        storeys = dice.count(2, 12)
        levels = spread(y + 1, y + 3 * storeys, storeys)
        yield (
            wall,
            _block(x, z, (y, y + 3 * storeys))
            + _roof(
                dice, x, z, dice.pick("flat", "flat", "flat", "hip") if tiers == 1 else "flat"
            ).at(y=y + 3 * storeys),
        )
        yield GLASS, _windows(dice, x, z, levels)
        if tiers == 1 and dice.chance(0.6):
            balcony = box(span(x * 0.4), (-1, -0.85), (0, 1.3)) + slab(
                x * 0.4, 0.9, (1.2, 1.3), y=-0.5
            )
            yield (
                dice.pick(*FABRICS),
                join(balcony.at(x / 2, level, z) for level in levels[1:]).pair(),
            )
        y, x, z = y + 3 * storeys, x * dice(0.5, 0.85), z * dice(0.6, 0.85)
    for _ in range(dice.count(1, 4)):
        yield (
            STEEL,
            _block(dice(0.5, 2), dice(0.5, 1.5), (y, y + dice(1, 3.5))).at(
                dice(-x, x) * 0.7, 0, dice(-z, z) * 0.7
            ),
        )


def temple(dice: Dice) -> Pieces:
    x, z, height, stone = dice(3, 8), dice(4, 12), dice(3.5, 8), dice.pick(WHITE, *STONES)
    steps, rise, roof = dice.count(1, 5), dice(0.25, 0.7), dice.pick(stone, *_ROOFS)
    yield (
        stone,
        join(
            _block(x + 0.5 * i, z + 0.5 * i, (-steps * rise, (1 - i) * rise))
            for i in range(1, steps + 1)
        ),
    )
    yield (
        stone,
        join(
            _block(x / 2, 0.45 * i, (-steps * rise, -i * rise / 2)).at(z=z + steps / 2)
            for i in range(1, 2 * steps)
        ),
    )
    shaft = dice(0.22, 0.5)
    pillar = floorless(lathe([(shaft, 0), (shaft * 0.8, height - 0.4), (shaft * 1.3, height)], 6))
    yield (
        stone,
        join(pillar.at(at, 0, z - 0.5) for at in np.linspace(0.5 - x, x - 0.5, dice.pick(4, 6, 8))),
    )
    if dice.chance(0.7):
        yield (
            stone,
            join(
                pillar.at(x - 0.5, 0, at)
                for at in np.linspace(0.5 - z, z - 0.5, dice.count(4, 10))[:-1]
            ).pair(),
        )
    yield (
        stone,
        _block(x * 0.7, z * 0.7, (0, height)).at(z=-z * 0.25)
        + box((-x, x), (height, height + 0.7), (-z, z)),
    )
    yield WOODS[5], slab(x * 0.4, height * 0.6, (0, z * 0.45 + 0.1), y=height * 0.3)
    style = dice.pick("pediment", "pediment", "dome", "pagoda")
    if style == "pagoda":
        for tier in range(dice.count(1, 4)):
            share, y = 0.75**tier, height + 0.7 + tier * 3
            yield stone, _block(x * share * 0.8, z * share * 0.8, (y - 3 * (tier > 0) - 0.1, y))
            yield roof, _roof(dice, x * share, z * share, "swept").at(y=y)
        return
    yield (
        roof,
        prism(Z, [(-x - 0.3, 0), (x + 0.3, 0), (0, x * dice(0.2, 0.45))], (-z - 0.3, z + 0.3)).at(
            y=height + 0.7
        ),
    )
    if style == "dome":
        yield (
            roof,
            lathe(np.vstack([[(1, -0.6)], arc(1, 0, 88, Z, 4)[:, :2]]) * min(x, z) * 0.7, 12).at(
                y=height + x * 0.45
            ),
        )


def _turret(dice: Dice, radius: float, height: float, stone: int) -> Pieces:
    sides, crown, taper = dice.pick(4, 4, 6, 8, 12), radius * dice(0.9, 1.3), dice(0.7, 1)
    profile = [
        (radius * dice(1, 1.3), 0),
        (radius, height * 0.15),
        (radius * taper, height * 0.82),
        (crown * taper, height * 0.87),
        (crown * taper, height),
    ]
    yield stone, floorless(lathe(profile, sides))
    crown *= taper
    if dice.chance(0.5):
        spire = crown * dice(0.7, 3)
        yield (
            dice.pick(*_ROOFS),
            lathe([(crown * 1.2, 0), (crown * dice(0.4, 0.9), spire / 2), (0.02, spire)], sides).at(
                y=height
            ),
        )
    else:
        merlon = _block(crown * 0.1, crown * min(0.4, 1.7 / sides), (height, height + crown * 0.35))
        yield stone, merlon.at(crown * 0.9).around(sides)


def tower(dice: Dice) -> Pieces:
    radius, height, stone = dice(1.5, 4), dice(6, 22), dice.pick(*STONES)
    yield from _turret(dice, radius, height, stone)
    yield WOODS[5], slab(radius * 0.6, 2.4, (0, radius * 1.35), y=1.2)
    yield (
        GLASS,
        join(
            slab(0.5, 1.1, (0, radius), y=y) for y in spread(3, height * 0.8, dice.count(1, 3))
        ).around(dice.pick(1, 4)),
    )
    yield from _foundation(dice, radius * 1.3, radius * 1.3)


def walled_compound(dice: Dice) -> Pieces:
    x, z, height, thick, stone = (
        dice(9, 22),
        dice(9, 20),
        dice(2, 7),
        dice(0.3, 1.2),
        dice.pick(*STONES, WOODS[1]),
    )
    gate, wall = dice(1.5, 3), (0, height)
    yield (
        stone,
        _block(thick, z, wall).at(x).pair()
        + _block(x, thick, wall).at(z=-z)
        + _block((x - gate) / 2, thick, wall).at((x + gate) / 2, 0, z).pair(),
    )
    yield (
        stone,
        _block(1, thick + 0.8, (0, height * 1.4)).at(gate + 1, 0, z).pair()
        + box(span(2 * gate), (height, height * 1.3), span(2 * thick, z)),
    )
    if dice.chance(0.5):
        merlon = _block(0.6, thick, (height, height + 0.8))
        yield (
            stone,
            join(merlon.at(at, 0, z) for at in spread(-x, x, 9)).pair(Z)
            + join(merlon.at(at, 0, x) for at in spread(-z, z, 9)).turned(Y, 90).pair(),
        )
    if dice.chance(0.7):
        yield from (
            (c, part.at(x, 0, z).four())
            for c, part in _turret(dice, dice(1.5, 3), height * dice(1.3, 2.2), stone)
        )
    roof, style = dice.pick(*_ROOFS), dice.pick("gable", "hip", "swept", "flat")
    for at in spread(-x * 0.8, x * 0.8, dice.count(1, 3)):
        hall_x, hall_z, tall, back = (
            x * dice(0.15, 0.4),
            z * dice(0.15, 0.4),
            dice(3, 12),
            -z * dice(0, 0.55),
        )
        yield WHITE, _block(hall_x, hall_z, (0, tall)).at(at, 0, back)
        yield roof, _roof(dice, hall_x, hall_z, style).at(at, tall, back)
    if dice.chance(0.4):
        yield STONES[3], _block(x * 1.1, z * 1.1, (-dice.low(0.05, 3), 0))


def ruin(dice: Dice) -> Pieces:
    x, z, height, stone, thick = (
        dice(2, 7),
        dice(2, 7),
        dice(2, 7),
        dice.pick(*STONES),
        dice(0.15, 0.5),
    )
    for side in range(dice.count(2, 4)):
        half, out = (z, x) if side % 2 else (x, z)
        count, level, is_colonnade = dice.count(4, 10), dice(0.3, 1), dice.chance(0.25)
        for at in spread(-half, half, count):
            level = min(1, max(0.08, level + dice(-0.3, 0.3)))
            wide = half / count
            stub = prism(
                Z,
                [
                    (-wide, 0),
                    (wide, 0),
                    (wide, height * level * dice(0.75, 1)),
                    (-wide, height * level),
                ],
                (-thick, thick),
            )
            if is_colonnade:
                stub = disc(wide / 2, (0, height * level), 6)
            if dice.chance(0.88) or at < wide * 2 - half:
                yield stone, floorless(stub).at(at, 0, out).turned(Y, 90 * side)
    for _ in range(dice.count(1, 8)):
        yield (
            STONES[1],
            mound(dice, dice(0.3, 1.2), dice(0.2, 0.8), 0.2, 0.6).at(dice(-x, x), 0, dice(-z, z)),
        )
    yield from _foundation(dice, x, z)
