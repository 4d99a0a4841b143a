"""Named points in CSV files, as spreadsheets save them, and in 3D Slicer's markups."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from qae_studio.errors import FileError
from qae_studio.files.landmarks_space import Space
from qae_studio.files.table import Table, as_text, from_text, read_table
from qae_studio.files.table_numbers import Numbers

SLICER_SUFFIX = ".mrk.json"

_SLICER_SCHEMA = (
    "https://raw.githubusercontent.com/Slicer/Slicer/main/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.0.json#"
)
_ALIASES = {"label": "name", "landmark": "name", "point": "name"}
_TOTALS = ("total", "sum", "grand total")


@dataclass(frozen=True)
class Landmark:
    name: str
    position: tuple[float, ...]  # x and y in pixels, or x, y and z in a mesh's own coordinates
    shape: str | None = None
    quality: float | None = None  # of a match that was found in 3D, from 0 to 1
    flag: str = ""  # why it should be checked


def encode_csv(landmarks: Sequence[Landmark], dimensions: int) -> bytes:
    text, is_judged = io.StringIO(), any(each.quality is not None for each in landmarks)
    writer = csv.writer(text)
    writer.writerow(["shape", "name", *"xyz"[:dimensions], *("quality", "flag") * is_judged])
    for landmark in landmarks:
        cells = [f"{v:z.2f}" if dimensions == 2 else f"{v:z.12g}" for v in landmark.position]
        if landmark.quality is not None:
            cells += [f"{landmark.quality:.3f}", landmark.flag]
        writer.writerow([as_text(landmark.shape or ""), as_text(landmark.name), *cells])
    return text.getvalue().encode(errors="backslashreplace")


def encode_slicer(landmarks: Iterable[Landmark], space: Space) -> bytes:
    """`space` is the mesh's, so that the points land on it."""
    points = [
        {"label": landmark.name, "position": landmark.position, "positionStatus": "defined"}
        | ({"description": landmark.flag} if landmark.flag else {})
        for landmark in landmarks
    ]
    markup = {"type": "Fiducial", "coordinateSystem": space, "controlPoints": points}
    return json.dumps({"@schema": _SLICER_SCHEMA, "markups": [markup]}, indent=1).encode()


def read_csv(path: Path) -> list[Landmark]:
    """The columns are name, x and y, and may include shape and z. Others are passed over."""
    table = read_table(path, ("name", "x", "y"), _ALIASES)
    try:
        return _landmarks(table)
    except ValueError as error:
        raise FileError(path, str(error)) from error


def _landmarks(table: Table) -> list[Landmark]:
    if twice := [title for title in ("shape", "name", *"xyz") if title in table.repeated]:
        raise ValueError(f"the header on line {table.start} has two columns for {twice[0]}")
    axes, rows = [axis for axis in "xyz" if axis in table.headings], table.lines
    if "z" in axes and not any(row["z"] for _, row in rows):
        axes.remove("z")
    numbers = Numbers((row[axis] for _, row in rows for axis in axes), table.delimiter)
    landmarks, lines = [], dict[tuple[str | None, str], int]()
    for line, row in rows:
        name = from_text(normalize("NFC", row["name"]).replace("\xa0", " "))
        shape = from_text(row.get("shape", "")) or None
        if not (name or any(re.search(r"\d", row[axis]) for axis in axes)):
            continue  # units under the header, or a note beside the table
        if not name and line == rows[-1][0] and _is_total(shape or ""):
            continue
        if not name:
            raise ValueError(f"the point on line {line} has no name")
        if (first := lines.setdefault((shape, name), line)) != line:
            raise ValueError(f"lines {first} and {line} both name the point {name!r}")
        position = tuple(numbers.read(row[axis], f"{axis} on line {line}") for axis in axes)
        landmarks.append(Landmark(name, position, shape))
    if not landmarks:
        raise ValueError("it has a header, but no points")
    return landmarks[:-1] if _ends_in_total(landmarks) else landmarks


def _is_total(name: str) -> bool:
    return name.casefold().rstrip(":") in _TOTALS


def _ends_in_total(landmarks: Sequence[Landmark]) -> bool:
    *others, last = landmarks
    sums = map(sum, zip(*(each.position for each in others), strict=True))
    return (
        len(others) > 1
        and _is_total(last.name)
        and all(
            abs(a - b) < 0.01 * len(landmarks) for a, b in zip(sums, last.position, strict=True)
        )
    )
