"""Tools and machine parts."""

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
    circle,
    disc,
    lathe,
    prism,
    span,
    stack,
    tube,
)


def _ring(inner: float, outer: float, y: tuple[float, float]) -> Solid:
    hoop = tube(arc((inner + outer) / 2, 0, 360, Y, 16), (outer - inner) / 2, 4)
    return hoop.scaled(y=(y[1] - y[0]) / (outer - inner)).at(y=sum(y) / 2)


def gear(dice: Dice) -> Solid:
    teeth, thickness, root, bore = (
        dice.count(7, 24),
        dice(0.08, 0.6),
        dice(0.72, 0.9),
        dice(0.1, 0.6),
    )
    tooth = box((root * 0.9, 1), (0, thickness), span(2.8 / teeth))
    rim = _ring(bore, root, (0, thickness))
    hub = _ring(0.08, 0.25, (0, thickness * dice(1, 2))) + box(
        (0.2, root), (0, thickness / 2), span(0.15)
    ).around(5)
    wheel = rim + tooth.around(teeth)
    return wheel + hub if dice.chance(0.5) else wheel


def sword(dice: Dice) -> Solid:
    length, edge, guard = dice(0.3, 1), dice(0.025, 0.08), dice(0.06, 0.2)
    blade = lathe([(edge, 0), (edge * dice(0.7, 1.2), length * 0.85), (0.003, length)], 6).scaled(
        z=0.25
    )
    return (
        blade
        + box(span(2 * guard), span(0.04), span(0.04))
        + disc(0.02, (-0.2, 0), 8)
        + ball(0.035, 6).at(y=-0.2)
    )


def hammer(dice: Dice) -> Solid:
    length, face = dice(0.25, 0.7), dice(0.02, 0.06)
    poll = [(x, face, face, 0, 0) for x in (-dice(0.05, 0.12), 0.02)]
    peen = dice(0.06, 0.2), face * dice(0.2, 2.2), face * dice(0.1, 1), -dice(0, 0.03), 0
    handle = disc(dice(0.012, 0.022), (0, length), 8)
    return handle + stack(X, circle(dice.pick(4, 8)), [*poll, peen]).at(y=length)


def bracket(dice: Dice) -> Solid:
    leg, width, plate = dice(0.6, 1), span(dice(0.15, 0.5)), dice(0.04, 0.15)
    angle = box(width, (0, plate), (0, 1)) + box(width, (0, leg), (0, plate))
    rib = prism(X, [(0, 0), (leg * 0.8, 0), (0, 0.8)], span(plate))
    return angle + dice.pick(rib, rib, box(width, (leg - plate, leg), dice.pick((0, 1), (-0.7, 0))))


def pipe_fitting(dice: Dice) -> Solid:
    radius, reach = dice(0.12, 0.35), dice(0.6, 1.4)
    flange = disc(radius * dice(1.15, 1.8), span(dice(0.06, 0.25)), 12)
    elbow = tube(bent([(0, 0, 0), (0, 1, 0), (reach, 1, 0)], 0.45), radius, 12)
    fitting = elbow + flange + flange.turned(Z, 90).at(reach, 1)
    return fitting.pair() if dice.chance(0.4) else fitting


def bolt(dice: Dice) -> Solid:
    shank, length = dice(0.35, 0.65), dice(1.5, 8)
    thread = [(shank * (1 - 0.15 * (step % 2)), length * step / 15) for step in range(16)]
    return disc(1, (-dice(0.3, 0.9), 0), dice.pick(6, 6, 14)) + lathe(thread, 10)


DESIGNS = (gear, sword, hammer, bracket, pipe_fitting, bolt)
