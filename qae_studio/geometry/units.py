"""Units of length. In code, a unit is the number of metres in it."""

from math import isclose

from qae_studio.errors import UsageError

UNITS = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}
SPELLED_UNITS = {  # as 3MF and COLLADA write them
    1e-6: "micron",
    UNITS["mm"]: "millimeter",
    UNITS["cm"]: "centimeter",
    UNITS["m"]: "meter",
    UNITS["in"]: "inch",
    UNITS["ft"]: "foot",
}


def parse_unit(text: str) -> str:
    """The key in UNITS of a unit as people type it: `MM`, `metres`, `inches`."""
    typed = text.strip().lower().replace("metre", "meter").replace("feet", "foot")
    for name, unit in UNITS.items():
        if typed in (name, *(SPELLED_UNITS[unit] + plural for plural in ("", "s", "es"))):
            return name
    raise UsageError(f"{text!r} is not a unit; use one of {', '.join(UNITS)}")


def same_unit(first: float, second: float) -> bool:
    """Files store theirs in single precision, or to a few digits."""
    return isclose(first, second, rel_tol=1e-6)


def unit_name(unit: float) -> str:
    """Its key in UNITS, or else its length."""
    return next((name for name, each in UNITS.items() if same_unit(unit, each)), f"{unit:g} m")


def stated_unit(metres: float) -> float | None:
    """What a file's number stands for, without its rounding; None if that is no length."""
    if not 1e-30 < metres < 1e30:
        return None
    return next((each for each in UNITS.values() if same_unit(metres, each)), metres)


def conversion(source: float, target: float) -> float:
    """The factor that takes a length in the unit `source` to the same length in `target`."""
    factor = source / target
    short = float(f"{factor:.10g}")  # a foot is 12 inches, not 12.000000000000002
    return short if isclose(short, factor, rel_tol=1e-14) else factor
