"""A chair's landmarks, measured on its named pieces. Left and right are the sitter's."""

from collections.abc import Sequence

import numpy as np

from qae_studio.geometry.generated import chairs, footing
from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.primitives import Solid, X, Y, Z, join

_SIDES = {"left": 1, "right": -1}
_ENDS = {"front": 1, "rear": -1}
_SOLE = 0.04  # metres; the end of a slanted leg is not level


def chair_landmarks(seed: int) -> dict[str, np.ndarray]:
    """Named points on `generate("chair", seed)`. Only a chair on four legs has feet."""
    solids = [solid for _, solid in chairs.chair(Dice(f"chair {seed}"))]
    origin = footing(join(solids))
    return {name: point - origin for name, point in _measure(solids).items()}


def _measure(solids: Sequence[Solid]) -> dict[str, np.ndarray]:
    def vertices(role: str) -> np.ndarray:
        return join(solid for solid in solids if solid.role == role).vertices

    found = {}
    back, seat = vertices("back"), vertices("seat")
    for side, x in _SIDES.items():
        found[f"top of the back, {side}"] = back[np.argmax(back @ (x, 2, 0))]
        for end, z in _ENDS.items():
            found[f"seat, {end} {side}"] = seat[np.argmax(seat @ (x, 1, z))]
    if any(solid.role == "legs" for solid in solids):
        legs = vertices("legs")
        soles = legs[legs[:, Y] < legs[:, Y].min() + _SOLE]
        middle = (soles.min(axis=0) + soles.max(axis=0)) / 2
        for side, x in _SIDES.items():
            for end, z in _ENDS.items():
                sole = soles[((soles - middle)[:, [X, Z]] * (x, z) > 0).all(axis=1)]
                found[f"foot, {end} {side}"] = sole.mean(axis=0)
    return found
