"""Boats under sail or oar."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from qae_studio.geometry.generated.design import (
    BLACK,
    FABRICS,
    PAINTS,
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
    box,
    join,
    span,
    spread,
    stack,
    tube,
)
from scripts.objects.fixtures.parts import rod, sheet, slab


def _hull(dice: Dice, half: float, beam: float, depth: float, floor: float) -> Solid:
    """The gunwale is at y = 0 amidships. `floor` is how far down the deck lies, as a share."""
    transom, sheer, full, bilge = dice(0.1, 0.8), dice(0.1, 0.9), dice(0.55, 0.85), dice(0.5, 0.9)
    stern = dice(0.1, 0.9)
    side = np.array(
        [
            (0, -floor),
            (0.9 - 0.35 * floor, -floor),
            (0.92, 0),
            (1, 0),
            (0.93, -0.5),
            (bilge * 0.85, -0.9),
            (0, -1.1),
        ]
    )
    section = np.vstack([side, side[-2:0:-1] * (-1, 1)])
    stations = [
        (-1, transom, stern),
        (-0.65, 0.9, stern * 0.4),
        (-0.1, 1, 0),
        (0.4, 0.93, 0.15),
        (0.72, full * 0.85, 0.5),
        (1, 0.02, 1),
    ]
    hull = stack(
        Z,
        section,
        [
            (z * half, w * beam, depth * (1 + 0.5 * up * sheer), 0, up * sheer * depth * 0.7)
            for z, w, up in stations
        ],
    )
    # The stem and the stern overhang the keel.
    hull.vertices[:, Z] *= 1 + dice(0.04, 0.2) * hull.vertices[:, Y] / depth
    return hull


def _oars(dice: Dice, beam: float, reach: float, places: list[float]) -> Solid:
    oar = rod((-reach * 0.25, 0, 0), (reach, 0, 0), reach * 0.015, 4) + slab(
        reach * 0.28, reach * 0.08, span(0.02), reach * 0.9
    )
    oar = oar.turned(Z, -dice(5, 30)).turned(Y, dice(-20, 50))
    return join(oar.at(beam, 0.03, z) for z in places).pair()


def rowing_boat(dice: Dice) -> Pieces:
    half, beam, depth, wood = dice(1.3, 3.2), dice(0.4, 0.9), dice(0.3, 0.6), dice.pick(*WOODS)
    yield dice.pick(*WOODS, *PAINTS), _hull(dice, half, beam, depth, 0.75)
    thwarts = spread(-half * 0.7, half * 0.5, dice.count(1, 4))
    yield (
        wood,
        join(box(span(beam * 1.75), span(0.04, -depth * 0.2), span(0.25, z)) for z in thwarts),
    )
    if dice.chance(0.55):
        yield wood, _oars(dice, beam, dice(1.2, 2), thwarts[: dice.count(1, 3)])


def _square_sail(width: float, y: Span, belly: float, taper: float) -> Solid:
    across, up = np.meshgrid(np.linspace(-1, 1, 5), np.linspace(0, 1, 5))
    bulge = belly * np.sin((0.15 + 0.85 * up) * np.pi) * (1 - 0.4 * across**2)
    return sheet(
        np.dstack([across * width * (1 - taper * up), y[0] + up * (y[1] - y[0]), bulge + 0.15])
    )


def _fore_and_aft_sail(
    tack: ArrayLike, clew: ArrayLike, head: ArrayLike, peak: ArrayLike, belly: float
) -> Solid:
    grid = np.linspace(
        np.linspace(np.array(tack), np.array(clew), 4),
        np.linspace(np.array(head), np.array(peak), 4),
        4,
    )
    grid[..., X] += belly * np.outer([0.6, 1, 0.7, 0], [0, 1, 0.9, 0])
    return sheet(grid)


def sailing_ship(dice: Dice) -> Pieces:
    half, masts, wood, cloth = (
        dice(4, 15),
        dice.pick(1, 1, 2, 3, 3),
        dice.pick(*WOODS),
        dice.pick(WHITE, WHITE, *FABRICS),
    )
    beam, depth, tall, spar = (
        half * dice(0.18, 0.38),
        half * dice(0.14, 0.32),
        half * dice(1, 2.2 if masts == 1 else 1.6),
        half * dice(0.009, 0.02),
    )
    yield dice.pick(*WOODS, *PAINTS), _hull(dice, half, beam, depth, dice(0.05, 0.3))
    is_square, is_furled, belly = dice.chance(0.55), dice.chance(0.15), half * dice(0.03, 0.15)
    bowsprit = 0, depth * dice(0.7, 1.3), half * dice(1.05, 1.5)
    yield wood, rod((0, 0, half * 0.75), bowsprit, spar)
    tiers, brace, has_shrouds = dice.count(1, 3), dice.pick(0, dice(-30, 30)), dice.chance(0.5)
    for z in spread(-half * 0.7, half * 0.9, masts):
        top = tall * dice(0.8, 1)
        yield wood, tube([(0, -depth / 2, z), (0, top, z)], [spar * 1.4, spar * 0.6], 5)
        if has_shrouds:
            yield (
                BLACK,
                join(
                    rod((beam * 0.85, 0, z - half * back), (0, top * 0.75, z), spar / 4, 3)
                    for back in (0.03, 0.1, 0.17)
                ).pair(),
            )
        if is_square:
            for tier, (low, high) in enumerate(
                pairwise(np.linspace(top * 0.2, top * 0.92, tiers + 1))
            ):
                width = beam * 1.7 * 0.78**tier
                yield (
                    wood,
                    rod((-width, high, 0), (width, high, 0), spar * 0.7, 4)
                    .turned(Y, brace)
                    .at(z=z),
                )
                if not is_furled:
                    yield (
                        cloth,
                        _square_sail(width * 1.1, (low + spar * 3, high), belly, 0.15)
                        .turned(Y, brace)
                        .at(z=z),
                    )
        else:
            tack, clew = (0, top * 0.14, z), (0, top * 0.15, z - half * 1.1 / masts**0.8)
            head, peak = dice.pick(
                ((0, top * 0.95, z), (0, top * 0.95, z - spar)),
                ((0, top * 0.7, z), (0, top * 0.9, (z + 2 * clew[2]) / 3)),
            )
            yield wood, rod(tack, clew, spar * 0.7)
            if not is_furled:
                yield cloth, _fore_and_aft_sail(tack, clew, head, peak, belly * 0.6)
    if dice.chance(0.7):
        yield (
            cloth,
            _fore_and_aft_sail(
                bowsprit,
                (0, depth, z + half * 0.12),
                (0, top * 0.85, z + spar),
                (0, top * 0.85, z),
                belly / 2,
            ),
        )
    if dice.chance(0.5):
        yield dice.pick(*PAINTS), box(span(0.02), (top * 0.93, top), (z - half * 0.2, z))
    if dice.chance(0.6):
        yield (
            wood,
            box(
                span(beam * 1.35),
                (-depth * 0.3, depth * dice(0.4, 1.2)),
                (-half * 0.95, -half * dice(0.4, 0.7)),
            ),
        )
    yield wood, box(span(spar), (-depth * 1.15, 0), (-half * 1.03, -half * 0.85))
    if is_square and dice.chance(0.3):
        yield (
            wood,
            _oars(
                dice, beam * 0.95, half * 0.45, spread(-half * 0.55, half * 0.45, dice.count(4, 10))
            ),
        )
    elif not is_square and dice.chance(0.5):
        yield (
            wood,
            box(span(spar * 2), (-depth * dice(1.5, 2.4), -depth), span(half * 0.3)).leaned(-0.4),
        )
