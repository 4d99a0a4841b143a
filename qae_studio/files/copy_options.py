"""What is asked of a copy beside its pose: by the command, the window and Python alike."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from qae_studio.errors import UsageError
from qae_studio.geometry.units import UNITS, conversion, parse_unit

NO_UNIT = "it declares no unit, and none was given for it, so it cannot be converted"


class Rescaling(NamedTuple):
    """Units are in metres."""

    scale: float = 1.0
    unit: float | None = None  # of the copy; None leaves the file's alone
    source_unit: float | None = None  # only if that is the user's word, and not the file's


@dataclass(frozen=True)
class CopyOptions:
    """The default changes nothing but the pose. Names are taken as people type them."""

    source_units: str | None = None  # of the files that declare none
    units: str | None = None
    bake: bool = False
    convert: str | None = None
    thumbnails: bool = False

    def __post_init__(self) -> None:
        parsers = {"source_units": parse_unit, "units": parse_unit, "convert": parse_format}
        for name, parse in parsers.items():
            if (text := getattr(self, name)) is not None:
                object.__setattr__(self, name, parse(str(text)))

    def output(self, relative: Path) -> Path:
        """Where the copy goes, if a plain one would go to `relative`."""
        suffix = f".{self.convert}" if self.convert else relative.suffix
        return relative if relative.suffix.lower() == suffix else relative.with_suffix(suffix)

    def rescaling(self, declared: float | None, corrected: float | None = None) -> Rescaling:
        """For a file that declares this unit. ValueError if its unit is needed, and unknown."""
        stated = corrected or (None if declared else UNITS.get(self.source_units or ""))
        source = stated or declared
        if source is None and self.units:
            raise ValueError(NO_UNIT)
        unit = UNITS.get(self.units or "") or (UNITS["m"] if self.convert else stated)
        return Rescaling(conversion(source, unit), unit, stated) if source and unit else Rescaling()


def parse_format(text: str) -> str:
    if text.strip().lower().removeprefix(".") != "glb":
        raise UsageError(f"copies cannot be converted to {text!r}; only to glb")
    return "glb"
