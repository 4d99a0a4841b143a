"""The unit that a file was likely drawn in: by its size, its category, and its folder's sizes.

Game packs are often five times too large or too small, and no unit explains that. So only a
shape that is off by far more is in doubt. Sizes here are decimal logarithms of metres.
"""

from collections import Counter
from collections.abc import Sequence
from math import log10
from statistics import median
from typing import NamedTuple

import numpy as np

from qae_studio.geometry.units import UNITS

_LONGEST_SIDES = {  # typical, in metres
    "chair": 0.95,
    "sofa": 2.0,
    "table": 1.4,
    "bed": 2.1,
    "toilet": 0.75,
    "monitor": 0.55,
    "car": 4.3,
    "airplane": 25.0,
}
_TYPICAL = {category: log10(side) for category, side in _LONGEST_SIDES.items()}
_RARITY = {UNITS["m"]: 0, UNITS["cm"]: 0, UNITS["mm"]: 0, UNITS["in"]: 1, UNITS["ft"]: 3}
_FAR, _GAP = log10(15), log10(12)  # from its category's size; between two sizes of a folder
_LARGE, _HUGE, _SMALL, _TINY = (log10(metres) for metres in (30, 500, 0.03, 0.001))
_AGREED = 0.8


class Sized(NamedTuple):
    folder: str
    side: float  # the longest, in the file's numbers
    unit: float | None
    category: str | None
    is_certain: bool = False  # the user has stated the unit

    def size(self, unit: float | None = None) -> float:
        return log10(self.side * (unit or self.unit or 1))


class Guess(NamedTuple):
    assumed: float  # for the files that state no unit
    likely: dict[int, float]  # for each shape whose unit, stated or assumed, seems wrong


def guess_units(shapes: Sequence[Sized]) -> Guess:
    """A library that states no unit and is all in one, such as millimetres, has nothing wrong."""
    folders: dict[str, list[int]] = {}
    for number, shape in enumerate(shapes):
        folders.setdefault(shape.folder, []).append(number)
    units, usual = [1.0] * len(shapes), _usual_size(shapes) or 0.0
    for numbers in folders.values():
        found = _folder_units([shapes[number] for number in numbers], usual)
        for number, unit in zip(numbers, found, strict=True):
            units[number] = unit
    votes = Counter(unit for shape, unit in zip(shapes, units, strict=True) if shape.unit is None)
    assumed = max(votes, key=votes.__getitem__, default=1.0)
    if sum(n for unit, n in votes.items() if _are_near(unit, assumed)) < _AGREED * len(shapes):
        assumed = 1.0
    pairs = enumerate(zip(shapes, units, strict=True))
    return Guess(assumed, {n: u for n, (s, u) in pairs if not _are_near(u, s.unit or assumed)})


def _are_near(unit: float, other: float) -> bool:
    """As inches and centimetres are: sizes alone cannot prove the one against the other."""
    return abs(log10(unit / other)) < log10(4)


def _folder_units(shapes: list[Sized], usual: float) -> list[float]:
    """Shapes of about one size, with one stated unit or none, share their unit."""
    if _is_normalised(shapes):
        shapes = [shape._replace(category=None) for shape in shapes]
    own = _usual_size(shapes)
    usual = usual if own is None else own
    sizes = np.array([shape.size() for shape in shapes])
    order = np.argsort(sizes)
    runs = np.split(order, np.flatnonzero(np.diff(sizes[order]) > _GAP) + 1)
    units = [shape.unit or 1.0 for shape in shapes]
    for run in runs:
        for stated in {shapes[n].unit for n in run}:
            numbers = [n for n in run if shapes[n].unit == stated and not shapes[n].is_certain]
            alike = [shapes[n] for n in numbers]
            is_odd = bool(alike) and _is_odd(alike, is_apart=own is not None and len(runs) > 1)
            shared = _best_unit(alike, usual) if is_odd else stated or 1.0
            for number, shape in zip(numbers, alike, strict=True):
                units[number] = shared
                if _misfit(shape, shared) > (log10(7) if is_odd else _FAR):
                    own_unit = _best_unit([shape], usual)
                    units[number] = own_unit if _misfit(shape, own_unit) < log10(3) else shared
    return units


def _is_normalised(shapes: list[Sized]) -> bool:
    """Data sets scale every shape to one size, which then says nothing of its kind."""
    middle = median(shape.side for shape in shapes)
    same = sum(abs(shape.side / middle - 1) < 0.01 for shape in shapes)
    return same >= max(_AGREED * len(shapes), 8)


def _misfit(shape: Sized, unit: float | None = None) -> float:
    return abs(shape.size(unit) - _TYPICAL[shape.category]) if shape.category in _TYPICAL else 0


def _usual_size(shapes: Sequence[Sized]) -> float | None:
    sizes = [size for s in shapes if _SMALL < (size := s.size()) < _LARGE and _misfit(s) < _FAR]
    return median(sizes) if sizes else None


def _is_odd(shapes: list[Sized], is_apart: bool) -> bool:
    """`is_apart` if their folder also has shapes of an everyday size, far from theirs."""
    misfits = [_misfit(shape) for shape in shapes if shape.category in _TYPICAL]
    if 5 * len(misfits) >= len(shapes):  # fewer may be the model's mistakes
        return median(misfits) > _FAR
    size, stated = median(shape.size() for shape in shapes), shapes[0].unit
    if size > 0:
        return size > (_LARGE if is_apart or stated is None else _HUGE)
    # FBX and USD are in centimetres unless they say otherwise, and are often filled with metres.
    return size < (_SMALL if stated == UNITS["cm"] else _TINY)


def _best_unit(shapes: list[Sized], usual: float) -> float:
    """The most likely, if sizes scatter about their category's, or more widely about `usual`."""
    offsets = np.array([s.size(1) - _TYPICAL.get(s.category or "", usual) for s in shapes])
    widths = np.array([0.25 if s.category in _TYPICAL else 0.6 for s in shapes])

    def cost(unit: float) -> float:
        squares = np.square((offsets + log10(unit)) / widths)
        # A mean, since one maker's shapes err together.
        return squares.mean() / 2 + _RARITY.get(unit, 0)

    return min([shapes[0].unit or 1.0, *_RARITY], key=cost)
