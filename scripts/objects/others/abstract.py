"""Shapes that depict nothing."""

import numpy as np

from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.generated.heaps import assembly, primitive
from qae_studio.geometry.generated.primitives import (
    Solid,
    bent,
    tube,
)


def tangle(dice: Dice) -> Solid:
    """A bar that wanders."""
    path = np.cumsum([[dice(-1, 1) for _ in range(3)] for _ in range(dice.count(3, 9))], axis=0)
    return tube(bent(list(path), 0.4), dice(0.03, 0.25), dice.pick(4, 8))


DESIGNS = (primitive, assembly, tangle)
