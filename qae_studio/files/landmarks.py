"""Named points in CSV files, as spreadsheets save them, and in 3D Slicer's markups."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from bs4 import UnicodeDammit

from qae_studio.errors import FileError
from qae_studio.files.landmarks_space import Space

MOST_BYTES = 50_000_000
SLICER_SUFFIX = ".mrk.json"

_SLICER_SCHEMA = (
    "https://raw.githubusercontent.com/Slicer/Slicer/main/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.0.json#"
)
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_ALIASES = {"label": "name", "landmark": "name", "point": "name"}
# Where a spreadsheet would see a formula begin. Those of many countries also split at ; or a tab.
_FORMULA = r"""(?=['"\s]{0,200}[=+\-@])"""
_CELL_START = r"(^|[;\t\r\n])"
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_FENCE = re.compile(r"\s*(```|~~~)")
_RULE = re.compile(r":?-{2,}:?|:-:?|-:")  # under a Markdown table's header
_TOTALS = ("total", "sum", "grand total")
# Full-width forms, as East Asian keyboards type them, and the minus signs of typesetters.
_AS_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "−–"), ord("-")
)


@dataclass(frozen=True)
class Landmark:
    name: str
    position: tuple[float, ...]  # x and y in pixels, or x, y and z in a mesh's own coordinates
    shape: str | None = None


def encode_csv(landmarks: Iterable[Landmark], dimensions: int) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["shape", "name", *"xyz"[:dimensions]])
    for landmark in landmarks:
        numbers = (f"{v:z.2f}" if dimensions == 2 else f"{v:z.12g}" for v in landmark.position)
        writer.writerow([_as_text(landmark.shape or ""), _as_text(landmark.name), *numbers])
    return text.getvalue().encode(errors="backslashreplace")


def encode_slicer(landmarks: Iterable[Landmark], space: Space) -> bytes:
    """`space` is the mesh's, so that the points land on it."""
    points = [
        {"label": landmark.name, "position": landmark.position, "positionStatus": "defined"}
        for landmark in landmarks
    ]
    markup = {"type": "Fiducial", "coordinateSystem": space, "controlPoints": points}
    return json.dumps({"@schema": _SLICER_SCHEMA, "markups": [markup]}, indent=1).encode()


def read_csv(path: Path) -> list[Landmark]:
    """The columns are name, x and y, and may include shape and z. Others are passed over."""
    try:
        return _landmarks(_read_text(path))
    except (ValueError, csv.Error) as error:
        raise FileError(path, str(error)) from error


def _as_text(name: str) -> str:
    return re.sub(_CELL_START + _FORMULA, r"\1'", name)


def _from_text(cell: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", cell).strip()


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    if len(data) > MOST_BYTES:
        raise FileError(path, f"is larger than {MOST_BYTES // 1_000_000} MB")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FileError(path, "is a workbook or an archive; save the sheet as CSV")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.replace("\0", "")  # fixed-width exports pad with it


def _landmarks(text: str) -> list[Landmark]:
    delimiter, start, titles = _find_header(text)
    axes = [axis for axis in "xyz" if axis in titles]
    rows = list(_rows(text, delimiter, start, titles))
    if "z" in axes and not any(row["z"] for _, row in rows):
        axes.remove("z")
    numbers = _Numbers((row[axis] for _, row in rows for axis in axes), delimiter)
    landmarks, lines = [], dict[tuple[str | None, str], int]()
    for line, row in rows:
        name = _from_text(normalize("NFC", row["name"]).replace("\xa0", " "))
        shape = _from_text(row.get("shape", "")) or None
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


def _titles(cells: Sequence[str]) -> list[str]:
    """In lower case, and without a unit such as (px)."""
    titles = [re.split(r"[(\[]", cell)[0].strip(" \t\xa0#*:\"'").casefold() for cell in cells]
    if "name" in titles:
        return titles
    return [_ALIASES.get(title, title) for title in titles]


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, the header's line and its titles. Whatever stands above it is a caption."""
    lines = zip(range(1, _HEADER_WITHIN + 1), io.StringIO(text, newline=""), strict=False)
    for number, line in lines:
        for delimiter in _DELIMITERS:
            titles = _titles(next(csv.reader([line], delimiter=delimiter), []))
            if {"name", "x", "y"} <= set(titles):
                if twice := [t for t in ("shape", "name", *"xyz") if titles.count(t) > 1]:
                    raise ValueError(f"the header on line {number} has two columns for {twice[0]}")
                return delimiter, number, titles
    if not text.strip():
        raise ValueError("the file is empty")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise ValueError("it is JSON, and points are read from CSV with the columns name, x and y")
    raise ValueError("it needs a header row with the columns name, x and y")


def _rows(
    text: str, delimiter: str, start: int, titles: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text.rstrip("\x1a"), newline="").readlines()
    is_fenced = sum(bool(_FENCE.match(line)) for line in lines[:start]) % 2
    rest = _inside_fences(lines[start:]) if is_fenced else lines[start:]
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    width = max(index for index, title in enumerate(titles) if title) + 1
    for raw in reader:
        line, cells = start + reader.line_num, [cell.strip() for cell in raw]
        is_remark = not any(cells[1:]) and (not any(cells) or cells[0].startswith("#"))
        is_rule = all(_RULE.fullmatch(cell) for cell in cells if cell)
        if is_remark or is_rule or _titles(cells) == titles:
            continue
        if any(cells[width:]):
            raise ValueError(
                f"line {line} has more cells than the header; "
                f"put quotes round a name or a number that holds {delimiter!r}"
            )
        yield line, dict(zip(titles, cells + [""] * width, strict=False))


def _inside_fences(lines: Iterable[str]) -> Iterator[str]:
    """From within a Markdown code block. The prose is blanked, so that lines keep their numbers."""
    inside = True
    for line in lines:
        is_fence = bool(_FENCE.match(line))
        inside ^= is_fence
        yield line if inside and not is_fence else "\n"


def _plain(cell: str) -> str:
    """In ASCII, with no spaces between thousands, and an accountant's minus put in front."""
    plain = re.sub(r"['’\s](?=\d{3}(?!\d))|^'", "", cell.translate(_AS_ASCII))
    negative = re.fullmatch(r"\(\s*([\d.,]+)\s*\)|([\d.,]+)\s*-", plain)
    return f"-{negative[1] or negative[2]}" if negative else plain


class _Numbers:
    """Reads decimal points and decimal commas. What 1,234 means, the other numbers must say."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        self._delimiter = delimiter
        self._decimal_marks = {
            marks[-1]
            for cell in map(_plain, cells)
            if not _MAYBE_THOUSANDS.fullmatch(cell) and (marks := re.findall("[.,]", cell))
        }

    def read(self, cell: str, place: str) -> float:
        if not cell:
            raise ValueError(f"{place} is missing")
        plain = _plain(cell)
        if doubt := _MAYBE_THOUSANDS.fullmatch(plain):
            if self._decimal_marks and doubt[1] not in self._decimal_marks:
                plain = plain.replace(doubt[1], "")
            elif not self._decimal_marks and doubt[1] == "," and self._delimiter != ";":
                raise ValueError(
                    f"{place} is {cell}, which can be read in two ways; "
                    f"write {plain.replace(',', '.')} or {plain.replace(',', '')}"
                )
        elif grouped := re.fullmatch(
            r"[+-]?\d{1,3}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+|\1\d{3})", plain
        ):
            plain = plain.replace(grouped[1], "")
        plain = plain.replace(",", ".")
        if not (_NUMBER.fullmatch(plain) and math.isfinite(float(plain))):
            raise ValueError(f"{place} is {cell[:40]!r}, which is not a number")
        return float(plain)
