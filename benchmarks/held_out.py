"""Further things in no category. They only measure a model, and must never train one."""

import numpy as np

from qae_studio.geometry.generated import built, painted
from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.primitives import (
    Solid,
    X,
    Y,
    Z,
    arc,
    ball,
    bent,
    box,
    disc,
    join,
    lathe,
    prism,
    span,
    spread,
    tube,
)
from qae_studio.geometry.shape import Shape


def teapot(dice: Dice) -> Solid:
    squat = dice(0.65, 1.1)
    spout = tube(
        bent([(0.7, -0.3, 0), (1.3, -0.2, 0), (dice(1.5, 1.9), 0.6, 0)], 0.3),
        np.linspace(0.25, 0.1, 5),
    )
    handle = tube(arc(dice(0.4, 0.6), 60, 300, Z), dice(0.06, 0.12)).at(-1.05)
    return (ball(1, 14) + spout + handle + ball(0.16, 6).at(y=1.08)).scaled(y=squat)


def snowman(dice: Dice) -> Solid:
    shrink, radius, y, parts = dice(0.62, 0.8), 0.5, 0.0, [ball(0.5, 12)]
    for _ in range(dice.count(1, 2)):
        y, radius = y + radius * (1 + shrink) * 0.8, radius * shrink
        parts.append(ball(radius, 12).at(y=y))
    hat = lathe(
        [(radius, 0), (radius, 0.03), (radius * 0.6, 0.03), (radius * 0.6, dice(0.15, 0.3))], 10
    )
    arms = tube([(0, 0.5, 0), (dice(0.6, 0.9), dice(0.6, 1), 0)], 0.025, 5).pair()
    nose = lathe([(0.05, 0), (0.005, radius + 0.2)], 6, Z)
    return join([*parts, hat.at(y=y + radius * 0.8), arms, nose.at(y=y)])


def key(dice: Dice) -> Solid:
    bow, length, bar = dice(0.15, 0.3), dice(0.7, 1.2), dice(0.03, 0.06)
    teeth = [
        box(span(0.07, x), (-dice(0.1, 0.25), 0), span(bar))
        for x in spread(length - 0.3, length, 3)
    ]
    return join([tube(arc(bow, 0, 360, Z), bar).at(-bow), disc(bar, (0, length), 8, X), *teeth])


def rocket(dice: Dice) -> Solid:
    radius, height, reach = dice(0.3, 0.7), dice(3, 6), dice(0.3, 0.9)
    body = lathe(
        [
            (radius * 0.7, 0),
            (radius, height * 0.2),
            (radius, height * 0.65),
            (radius * 0.6, height * 0.85),
            (0.02, height),
        ]
    )
    fin = prism(
        X, [(0.1, 0), (-0.3, radius + reach), (0.4, radius + reach), (height * 0.35, 0)], span(0.08)
    )
    return body + fin.around(dice.count(3, 4))


def fish(dice: Dice) -> Solid:
    depth, fin = dice(0.25, 0.6), dice(0.25, 0.5)
    body = ball(1, 12).turned(X, 90).scaled(dice(0.12, 0.3), depth, 1)
    tail = prism(X, [(0, -0.75), (fin, -1.45), (-fin, -1.45)], span(0.04))
    dorsal = prism(X, [(0, 0.6), (depth + dice(0.1, 0.3), -0.3), (0, -0.6)], span(0.04))
    return (
        body + tail + dorsal + tube([(0, -0.1, 0.45), (0.4, -0.25, 0.15)], [0.08, 0.02], 4).pair()
    )


def ladder(dice: Dice) -> Solid:
    height, x, bar = dice(1.4, 3), dice(0.2, 0.3), dice(0.04, 0.08)
    rungs = [
        box((-x, x), span(bar * 0.8, -y), span(bar * 0.8))
        for y in spread(0, height, int(height / 0.3))
    ]
    flight = join([box(span(bar, x), (-height, 0), span(bar)).pair(), *rungs])
    return flight.turned(X, dice(10, 20)).pair(Z) if dice.chance(0.4) else flight


def mushroom(dice: Dice) -> Solid:
    stem, height, dome = dice(0.18, 0.45), dice(0.7, 2), dice(0.4, 1.1)
    cap = [(np.cos(angle), height + dome * np.sin(angle)) for angle in np.linspace(0, 1.5, 5)]
    return lathe([(stem * dice(1, 1.4), 0), (stem, height * 0.6), (stem, height), *cap])


def chess_piece(dice: Dice) -> Solid:
    height, waist = dice(1.8, 4), dice(0.25, 0.5)
    body = lathe(
        [
            (1, 0),
            (1, 0.3),
            (0.7, 0.6),
            (waist, height * 0.6),
            (waist, height - 0.2),
            (0.7, height),
            (waist, height + 0.1),
        ]
    )
    battlements = disc(0.7, (0, 0.4)) + box(span(0.3, 0.55), (0.3, 0.7), span(0.35)).around(5)
    cross = box(span(0.22), (0, 1.2), span(0.22)) + box(span(0.8), span(0.22, 0.8), span(0.22))
    return body + dice.pick(ball(0.6).at(y=0.5), battlements, cross).at(y=height)


def wrench(dice: Dice) -> Solid:
    length, jaw = dice(0.8, 1.4), dice(0.15, 0.24)
    ends = [
        tube(arc(jaw, gap, 360 - gap, Y), 0.075, 4).at(length / 2 + jaw)
        for gap in (45, dice.pick(0, 45))
    ]
    handle = box(span(length), span(0.1), span(dice(0.12, 0.2)))
    return (handle + ends[0] + ends[1].scaled(x=-1)).scaled(y=dice(0.4, 0.8))


def traffic_light(dice: Dice) -> Solid:
    height, size, reach = dice(1.5, 3.5), dice(0.3, 0.5), dice.pick(0.0, 0.0, dice(1, 2.5))
    lights = [disc(size * 0.35, (0, size * 0.85), 8, Z).at(y=size * row) for row in (-0.9, 0, 0.9)]
    head = join([box(span(size), span(size * 3), span(size), 0.03), *lights]).at(reach, height)
    pole = disc(dice(0.05, 0.1), (0, height + 0.1), 8) + disc(0.2, (0, 0.2), 8)
    return pole + head + box((-0.05, reach + 0.05), span(0.1, height), span(0.1))


DESIGNS = (
    teapot,
    snowman,
    key,
    rocket,
    fish,
    ladder,
    mushroom,
    chess_piece,
    wrench,
    traffic_light,
)
_BY_KIND = {design.__name__: painted(design) for design in DESIGNS}
HELD_OUT_KINDS = tuple(_BY_KIND)


def generate_held_out(kind: str, seed: int) -> Shape:
    return built(_BY_KIND[kind], f"{kind} {seed}")
