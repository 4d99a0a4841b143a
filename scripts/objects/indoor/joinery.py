"""Carcasses, doors, drawers and handles, in one maker's manner at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qae_studio.geometry.generated.design import (
    FABRICS,
    METALS,
    WHITE,
    WOODS,
    Dice,
    Pieces,
)
from qae_studio.geometry.generated.primitives import (
    Solid,
    Span,
    Z,
    box,
    circle,
    join,
    lathe,
    span,
    stack,
    tube,
)
from scripts.objects.indoor.parts import (
    divide,
    feet,
    inset,
    middle,
    shelf_load,
)


@dataclass(frozen=True)
class Joinery:
    body: int
    face: int
    metal: int
    board: float
    gap: float
    proud: float  # how far doors stand before the carcass
    panel: str
    grip: str
    grip_size: float
    grip_level: float  # share of a drawer's height
    backed: bool
    load: float  # share of open shelves that hold something


def choose_joinery(dice: Dice) -> Joinery:
    body = dice.pick(*WOODS, WHITE, WHITE, 0x7D9B8E, 0x4F6D8C)
    return Joinery(
        body=body,
        face=dice.pick(body, body, WHITE, dice.pick(*WOODS, *FABRICS)),
        metal=dice.pick(*METALS),
        board=dice.low(0.014, 0.05),
        gap=dice.low(0.002, 0.022),
        proud=dice.pick(0.018, dice(0.004, 0.03), 0.001, -dice(0.003, 0.015)),
        panel=dice.pick("flat", "flat", "flat", "framed", "framed", "raised"),
        grip=dice.pick("knob", "knob", "bow", "bow", "bar", "bar", "tab", "lip", "none"),
        grip_size=dice(0.7, 1.7),
        grip_level=dice.pick(0.5, 0.5, dice(0.6, 0.85)),
        backed=dice.chance(0.92),
        load=dice.pick(0, 0, dice(0.3, 0.9)),
    )


def handle(style: Joinery, room: float) -> Solid:
    """A level handle on the plane z = 0, no longer than `room`."""
    size = style.grip_size
    length = min(0.11 * size**2, room * 0.75)
    if style.grip == "knob":
        return lathe([(0.007 * size, 0), (0.015 * size, 0.022 * size)], 6, Z)
    if style.grip == "bow":
        x = length / 2
        return tube(
            [(-x, 0, 0), (-x * 0.7, 0, 0.03), (x * 0.7, 0, 0.03), (x, 0, 0)], 0.005 * size, 4
        )
    if style.grip == "bar":
        return (
            box(span(length), span(0.012), (0.022, 0.034))
            + box(span(0.01, length * 0.38), span(0.01), (0, 0.022)).pair()
        )
    return box(
        span(room * 0.92 if style.grip == "lip" else length * 0.7), span(0.014 * size), (0, 0.018)
    )


def front(style: Joinery, x: Span, y: Span, opens: int = 0) -> Pieces:
    """A drawer front, or a door with its handle on the side `opens` (±1)."""
    x, y, z = inset(x, style.gap), inset(y, style.gap), style.proud
    width, height = x[1] - x[0], y[1] - y[0]
    rail = min(0.05 * style.grip_size, 0.2 * width, 0.2 * height)
    if style.panel == "framed":
        rings = [(z - 0.02, 0), (z, 0), (z, rail), (z - 0.01, rail * 1.1)]
    elif style.panel == "raised":
        rings = [(z - 0.02, 0), (z, 0), (z, rail), (z + 0.008, rail * 1.4)]
    else:
        rings = [(z - 0.02, 0), (z, 0)]
    sections = [(at, width / 2 - by, height / 2 - by, middle(x), middle(y)) for at, by in rings]
    yield style.face, stack(Z, circle(4), sections)
    if style.grip == "none":
        return
    if opens:
        # Handles sit as near to the height of a hand as the door allows.
        level = float(np.clip(1.05, *inset(y, height * (0.55 - style.grip_level * 0.5))))
        room = 2 * min(level - y[0], y[1] - level)
        grip = (
            handle(style, room)
            .turned(Z, 90)
            .at(middle(x) + opens * (width / 2 - rail * 0.7), level, z)
        )
    elif width > 0.75 and style.grip_size < 1.2:
        grip = (
            handle(style, width / 2)
            .at(width * 0.27)
            .pair()
            .at(middle(x), y[0] + height * style.grip_level, z)
        )
    else:
        grip = handle(style, width).at(middle(x), y[0] + height * style.grip_level, rings[-1][0])
    yield style.metal, grip


def bay(dice: Dice, style: Joinery, kind: str, x: Span, y: Span, depth: float) -> Pieces:
    """One column of a carcass. Kinds joined by "/" are stacked from the floor upwards."""
    width, height = x[1] - x[0], y[1] - y[0]
    if "/" in kind:
        lower, upper = kind.split("/")
        share = (
            dice(0.65, 0.85)
            if upper == "drawer"
            else dice(0.15, 0.35)
            if lower == "drawer"
            else dice(0.25, 0.5)
            if height > 1.2
            else dice(0.4, 0.7)
        )
        below, above = divide(y, [share, 1 - share])
        yield from bay(dice, style, lower, x, below, depth)
        yield from bay(dice, style, upper, x, above, depth)
        yield style.body, box(x, span(style.board, below[1]), (-depth, -0.002))
    elif kind == "door":
        leaves = divide(x, [1, 1] if width > dice(0.5, 0.75) else [1])
        for leaf, opens in zip(
            leaves,
            (1, -1) if len(leaves) > 1 else (1 if middle(x) < dice(-0.01, 0.01) else -1,),
            strict=True,
        ):
            yield from front(style, leaf, y, opens)
    elif kind == "drawer":
        yield from front(style, x, y)
    elif kind == "drawers":
        count, growth = (
            min(6, max(2, round(height / (0.17 * style.grip_size)))),
            dice.pick(1, 1, dice(0.72, 0.95)),
        )
        for row in divide(y, [growth**index for index in range(count)]):
            yield from front(style, x, row)
    else:
        count, growth = (
            min(7, max(1, round(height / (0.2 + 0.12 * style.grip_size)))),
            dice.pick(1, 1, dice(0.86, 1)),
        )
        for index, row in enumerate(divide(y, [growth**index for index in range(count)])):
            if index:
                yield style.body, box(x, span(style.board * 0.8, row[0]), (-depth, -style.gap))
            if dice.chance(style.load * min(1, 0.4 + width / 2)):
                yield from shelf_load(dice, inset(x, style.board), row, depth)


def base(dice: Dice, style: Joinery, width: float, depth: float, height: float) -> Pieces:
    kind = dice.pick("legs", "legs", "kick", "plinth", "sides") if height < 0.15 else "legs"
    if kind == "legs":
        yield dice.pick(style.body, style.body, style.metal), feet(dice, width, depth, height)
    elif kind == "plinth":
        out = dice(-0.03, 0.025)
        yield style.body, box(span(width + 2 * out), (0, height), (-depth, out))
    else:
        back = dice(0.02, 0.07)
        yield style.body, box(span(width), (0, height), (dice.pick(-depth, -back - 0.02), -back))
        yield (
            style.body,
            box(
                span(style.board, (width - style.board) / 2),
                (0, height),
                (-depth, -back if kind == "kick" else 0),
            ).pair(),
        )


def carcass(style: Joinery, width: float, y: Span, depth: float, topped: bool = True) -> Solid:
    board, z = style.board, (-depth, 0)
    boards = [
        box((width / 2 - board, width / 2), y, z).pair(),
        box(span(width - board), (y[0], y[0] + board), z),
    ]
    if topped:
        boards.append(box(span(width - board), (y[1] - board, y[1]), z))
    if style.backed:
        rebate = -depth + (0.012 if style.grip_size > 1.35 else 0)
        boards.append(box(span(width - board), inset(y, 0.002), (rebate, rebate + 0.008)))
    return join(boards)


def case(
    dice: Dice,
    style: Joinery,
    kinds: Sequence[str],
    width: float,
    y: Span,
    depth: float,
    topped: bool = True,
) -> Pieces:
    """A carcass filled with columns."""
    yield style.body, carcass(style, width, y, depth, topped)
    margin = style.board * (dice.pick(0, 1) if style.proud > 0.01 else 1)
    weights = [dice.pick(1, 1, 1.5) for _ in kinds]
    weights = [a + b for a, b in zip(weights, weights[::-1], strict=True)]
    for index, (kind, x) in enumerate(
        zip(kinds, divide(inset(span(width), margin), weights), strict=True)
    ):
        if index:
            yield (
                style.body,
                box(
                    span(style.board, x[0]),
                    inset(y, 0.002 if topped else 0.2),
                    (-depth + 0.002, -0.001),
                ),
            )
        yield from bay(dice, style, kind, x, inset(y, margin), depth - 0.015)
