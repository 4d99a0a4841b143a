"""Kitchen units and large appliances."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.generated.design import (
    BLACK,
    FABRICS,
    GLASS,
    PAINTS,
    STEEL,
    WHITE,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Y,
    Z,
    box,
    disc,
    join,
    lathe,
    span,
    spread,
    squircle,
    tube,
)
from scripts.objects.indoor.joinery import (
    case,
    choose_joinery,
    front,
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
    moved,
    slats,
    tap,
)


def _hob(dice: Dice, width: float, depth: float, y: float) -> Pieces:
    radius, rise = min(width, depth) * dice(0.1, 0.17), dice(0.004, 0.025)
    burner = disc(radius, (y, y + rise), 10)
    if dice.chance(0.5):
        burner += box(span(radius * 2.6), (y, y + rise + 0.012), span(0.012)).turned(Y, 90) + box(
            span(radius * 2.6), (y, y + rise + 0.012), span(0.012)
        )
    yield BLACK, burner.at(width * 0.24, 0, depth * 0.21).four().at(z=-depth / 2)


def _counter(dice: Dice, count: int, sink: bool) -> Pieces:
    style, unit, depth, top = (
        choose_joinery(dice),
        dice(0.4, 0.8),
        dice(0.5, 0.66),
        dice(0.78, 0.92),
    )
    style = replace(style, backed=dice.chance(0.8))
    width, kick, out, stone = (
        unit * count,
        dice(0.07, 0.16),
        dice(0.01, 0.05),
        dice.pick(0x565B64, WHITE, WOODS[0]),
    )
    kinds = [dice.pick("door", "door/drawer", "door/drawer", "drawers") for _ in range(count)]
    yield from case(dice, style, kinds, width, (kick, top), depth, topped=False)
    yield (
        style.body,
        box(span(width), (0, kick), (dice.pick(-depth, -0.1), -dice(0.04, 0.08)))
        + feet(dice, width, depth * 0.8, kick).at(z=-depth * 0.15),
    )
    x, y = span(width + dice.pick(0, 2 * out)), (top, top + dice(0.02, 0.06))
    places = spread(-width / 2, width / 2, count)
    if sink:
        at = places.pop(dice.count(0, count - 1))
        hole = span(unit * 0.76, at)
        yield (
            stone,
            join(
                [
                    box((x[0], hole[0]), y, (-depth, out)),
                    box((hole[1], x[1]), y, (-depth, out)),
                    box(hole, y, (-depth, 0.12 - depth)),
                    box(hole, y, (-0.06, out)),
                ]
            ),
        )
        yield (
            STEEL,
            hollow(
                squircle(0.9), unit * 0.82, depth - 0.14, (top - 0.15, y[1] + 0.005), 0.025, 0.85
            ).at(at, 0, 0.03 - depth / 2),
        )
        yield STEEL, tap(dice).at(at, y[1], 0.06 - depth)
    else:
        yield stone, box(x, y, (-depth, out))
    if places and dice.chance(0.25):
        yield from moved(_hob(dice, unit * 0.9, depth * 0.9, y[1]), dice.pick(*places))
    if dice.chance(0.35):
        yield stone, box(x, (top, y[1] + dice(0.03, 0.15)), (-depth, 0.02 - depth))
    if count > 1 and dice.chance(0.3):
        yield WHITE, box(span(width), (top, 1.45), (-depth, 0.01 - depth))
        yield from moved(
            case(dice, style, ["door"] * count, width, (1.45, dice(1.95, 2.3)), 0.33),
            z=0.33 - depth,
        )


def kitchen_base_unit(dice: Dice) -> Pieces:
    yield from _counter(dice, 1, dice.chance(0.3))


def kitchen_counter(dice: Dice) -> Pieces:
    yield from _counter(dice, dice.count(2, 5), dice.chance(0.7))


def kitchen_wall_unit(dice: Dice) -> Pieces:
    style, count = (
        replace(
            choose_joinery(dice), backed=True, grip_level=0.8, grip=dice.pick("knob", "bow", "bar")
        ),
        dice.pick(1, 1, 2, 3),
    )
    kinds = [dice.pick("door", "door", "door", "open/door") for _ in range(count)]
    yield from case(
        dice, style, kinds, count * dice(0.35, 0.85), (1.4, dice(1.85, 2.35)), dice(0.25, 0.4)
    )


def _body(dice: Dice, colour: int, width: float, height: float, depth: float) -> Pieces:
    lift = dice.pick(0, dice(0.01, 0.04), dice(0.01, 0.04))
    yield colour, block(width, (lift, height), depth, dice.pick(0, 0, dice(0.005, 0.025)))
    if lift:
        yield BLACK, feet(dice, width, depth, lift)
    if dice.chance(0.25):
        yield (
            BLACK,
            slats(
                span(width * 0.7),
                (0.08, height * dice(0.25, 0.8)),
                dice.count(3, 9),
                (-depth - 0.008, -depth),
            ),
        )


def fridge(dice: Dice) -> Pieces:
    colour, layout = (
        dice.pick(*CASINGS),
        dice.pick("one", "freezer above", "freezer above", "freezer below", "twin", "french"),
    )
    wide = layout in ("twin", "french")
    width, depth = dice(0.8, 1.1) if wide else dice(0.48, 0.8), dice(0.5, 0.75)
    height = dice(0.6, 1.8) if layout == "one" else dice(1.4, 2.05)
    yield from _body(dice, colour, width, height, depth)
    thick, gap, bevel, side = (
        dice(0.03, 0.08),
        dice(0.003, 0.012),
        dice.pick(0, 0.012, 0.03),
        dice.pick(-1, 1),
    )
    share = dice(0.62, 0.75) if layout == "freezer above" else dice(0.28, 0.42)
    rows = divide(
        (dice(0.04, 0.12), height), [1] if layout in ("one", "twin") else [share, 1 - share]
    )
    length, reach, bar = dice(0.15, 0.7), dice(0.02, 0.06), dice(0.007, 0.014)
    for y in rows:
        drawer = layout == "french" and y == rows[0]
        for x in divide(span(width), [1, 1] if wide and not drawer else [1]):
            yield colour, box(inset(x, gap), inset(y, gap), (0.004, thick), bevel)
            if drawer:
                yield STEEL, bow(width * 0.75, reach, bar).at(0, y[1] - 0.08, thick)
                continue
            grip = min(length, (y[1] - y[0]) * 0.6)
            at = np.sign(middle(x)) * 0.05 if wide else side * (width / 2 - 0.06)
            yield (
                STEEL,
                bow(grip, reach, bar)
                .turned(Z, 90)
                .at(at, float(np.clip(1.1, y[0] + grip / 2 + 0.05, y[1] - grip / 2 - 0.05)), thick),
            )
    if wide and dice.chance(0.6):
        yield BLACK, box(span(0.18, -width * 0.28), (1, 1.3), (0, thick + 0.008))


def cooker(dice: Dice) -> Pieces:
    colour, width, depth, height = (
        dice.pick(*CASINGS),
        dice.low(0.5, 1.2),
        dice(0.52, 0.68),
        dice(0.8, 0.95),
    )
    yield from _body(dice, colour, width, height, depth)
    yield from _hob(dice, width, depth, height)
    panel, drawer = height - dice(0.09, 0.16), dice.pick(0.06, dice(0.16, 0.28))
    for x in divide(span(width - 0.03), [1, dice(0.6, 1)] if width > 0.85 else [1]):
        yield colour, box(inset(x, 0.006), (drawer, panel), (0, 0.025))
        yield GLASS, box(inset(x, dice(0.05, 0.1)), (drawer + 0.08, panel - 0.13), (0, 0.03))
        yield (
            STEEL,
            bow((x[1] - x[0]) * dice(0.5, 0.85), dice(0.05, 0.08), 0.009).at(
                middle(x), panel - 0.055
            ),
        )
    if drawer > 0.1:
        yield colour, box(span(width - 0.04), (0.05, drawer - 0.015), (0, 0.022))
    yield from controls(dice, span(width * 0.9), (panel, height))
    if dice.chance(0.5):
        guard = height, height + dice(0.04, 0.22)
        yield colour, box(span(width), guard, (-depth, 0.05 - depth))
        yield from moved(controls(dice, span(width * 0.8), inset(guard, 0.03)), z=0.05 - depth)


def washing_machine(dice: Dice) -> Pieces:
    colour, width, depth, height = (
        dice.pick(*CASINGS[:5]),
        dice(0.52, 0.72),
        dice(0.42, 0.72),
        dice(0.78, 1),
    )
    yield from _body(dice, colour, width, height, depth)
    if dice.chance(0.2):
        yield STEEL, box(span(width * 0.8), (height, height + 0.018), (0.16 - depth, -0.03), 0.008)
        yield colour, box(span(width), (height, height + 0.14), (-depth, 0.12 - depth), 0.01)
        yield from moved(controls(dice, span(width * 0.9), (height, height + 0.14)), z=0.12 - depth)
        return
    radius, reach, y, panel = (
        width * dice(0.28, 0.42),
        dice(0.02, 0.07),
        height * dice(0.44, 0.54),
        height - dice(0.1, 0.15),
    )
    yield (
        dice.pick(STEEL, BLACK, colour),
        lathe(
            [(radius, 0), (radius * 0.95, reach), (radius * 0.78, reach), (radius * 0.68, 0.002)],
            20,
            Z,
        ).at(y=y),
    )
    yield GLASS, lathe([(radius * 0.72, 0), (radius * 0.4, reach * dice(0.2, 1.2))], 16, Z).at(y=y)
    yield colour, box((-width * 0.46, -width * 0.16), inset((panel, height), 0.02), (0, 0.012))
    yield from controls(dice, (-width * 0.12, width * 0.46), (panel, height))
    if dice.chance(0.5):
        yield (
            colour,
            box(span(width + 0.006), (height, height + 0.025), (-depth - 0.015, 0.01))
            + box(span(0.11, width * 0.32), (0.05, 0.13), (0, 0.006)),
        )


def dishwasher(dice: Dice) -> Pieces:
    colour, width, depth, height, kick = (
        dice.pick(*CASINGS),
        dice(0.44, 0.66),
        dice(0.52, 0.64),
        dice(0.78, 0.9),
        dice(0.06, 0.13),
    )
    panel = height - dice(0.08, 0.15)
    yield (
        colour,
        block(width, (kick, height), depth)
        + box(span(width), (0, kick), (-depth, -dice(0.02, 0.06))),
    )
    yield colour, box(span(width - 0.01), (kick, panel - 0.01), (0, 0.025), dice.pick(0, 0.008))
    yield (
        STEEL,
        box(span(width - 0.01), (panel, height), (0, 0.025))
        + bow(width * dice(0.3, 0.85), dice(0.04, 0.075), 0.01).at(y=panel - 0.05),
    )
    yield from moved(
        controls(dice, span(width * dice(0.5, 0.9)), inset((panel, height), 0.02)), z=0.025
    )


def microwave(dice: Dice) -> Pieces:
    colour, width, height, depth = (
        dice.pick(*CASINGS),
        dice(0.42, 0.7),
        dice(0.24, 0.4),
        dice(0.3, 0.46),
    )
    yield colour, block(width, (0.012, height), depth, dice.pick(0, dice(0.004, 0.02)))
    yield BLACK, feet(dice, width, depth, 0.012)
    door, panel = divide(span(width - 0.015), [dice(2.5, 4.5), 1])
    style = replace(
        choose_joinery(dice),
        face=colour,
        panel="framed",
        gap=0.004,
        proud=0.018,
        grip_level=0.3,
        grip=dice.pick("lip", "bar", "bow", "none"),
    )
    yield from front(style, door, (0.018, height - 0.004), 1)
    yield (
        GLASS,
        box(inset(door, 0.05), (0.06, height - 0.045), (0, 0.012))
        + box(inset(panel, 0.015), (height * 0.76, height * 0.9), (0, 0.005)),
    )
    if dice.chance(0.5):
        yield (
            STEEL,
            join(button(dice(0.016, 0.026), middle(panel), height * at) for at in (0.25, 0.53)),
        )
    else:
        yield (
            STEEL,
            join(
                slats(inset(x, 0.003), (height * 0.15, height * 0.7), 5)
                for x in divide(inset(panel, 0.012), [1] * 3)
            ),
        )


def vending_machine(dice: Dice) -> Pieces:
    colour, width, height, depth = (
        dice.pick(*PAINTS),
        dice(0.65, 1.25),
        dice(1.6, 2),
        dice(0.6, 0.9),
    )
    yield from _body(dice, colour, width, height, depth)
    window, panel = divide(span(width), [dice(2.5, 4), 1])
    y, z = (dice(0.5, 0.75), height - dice(0.08, 0.3)), (0, dice(0.06, 0.16))
    yield (
        colour,
        join(
            [
                box(panel, (0.06, height), z),
                box(window, (0.06, y[0]), z),
                box(window, (y[1], height), z),
                box((window[0], window[0] + 0.05), y, z),
            ]
        ),
    )
    yield (
        BLACK,
        box(inset(window, 0.1), (0.2, dice(0.33, 0.45)), (0, z[1] + 0.02))
        + slats(inset(panel, 0.05), (0.9, 1.45), dice.count(3, 7), (0, z[1] + 0.015)),
    )
    if dice.chance(0.35):
        yield WHITE, box(window, y, (0, z[1] - 0.015))
        return
    for row in divide(y, [1] * dice.count(3, 5)):
        yield STEEL, box(window, span(0.02, row[0]), inset(z, 0.005))
        yield (
            dice.pick(*FABRICS),
            join(
                box(span(0.07, x), (row[0], middle(row) + 0.02), inset(z, 0.015))
                for x in spread(*inset(window, 0.05), 5)
            ),
        )


def safe(dice: Dice) -> Pieces:
    colour, width, depth = dice.pick(0x565B64, 0x3F5F5A, STEEL), dice(0.4, 0.8), dice(0.35, 0.7)
    height, lift = width * dice(0.7, 2), dice(0.015, 0.08)
    y = lift + height * dice(0.5, 0.65)
    yield (
        colour,
        block(width, (lift, lift + height), depth, dice.pick(0, dice(0.01, 0.04)))
        + feet(dice, width, depth, lift + 0.01),
    )
    yield (
        colour,
        box(
            span(width * 0.82),
            inset((lift, lift + height), width * 0.09),
            (0, dice(0.008, 0.04)),
            0.004,
        ),
    )
    spokes = (
        tube([(0, 0, 0.07), (0, width * 0.15, 0.07)], 0.009, 4)
        .around(dice.pick(1, 3, 4, 5), Z)
        .turned(Z, 180)
    )
    yield (
        STEEL,
        (spokes + button(0.025, 0, 0, 0.08)).at(-width * 0.17, y - height * 0.08)
        + button(width * 0.09, width * 0.1, y + height * 0.1, 0.06),
    )
    yield (
        STEEL,
        join(
            disc(0.015, span(height * 0.13, lift + height * at), 6).at(width * 0.42, 0, 0.02)
            for at in (0.25, 0.75)
        ),
    )


DESIGNS = (
    kitchen_base_unit,
    kitchen_counter,
    kitchen_wall_unit,
    fridge,
    cooker,
    washing_machine,
    dishwasher,
    microwave,
    vending_machine,
    safe,
)
