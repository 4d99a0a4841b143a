"""A user's own table about their shapes: which row is which shape's, and what its columns hold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.columns import Columns
from qae_studio.files.shape_names import Meant, Named, ShapeNames, folded
from qae_studio.files.table import Line, Table, from_text, read_table
from qae_studio.files.table_numbers import Numbers

_NAMING = re.compile(r"((file|path|name|id|shape|mesh|model|object|asset|image|source)s?[ _-]?)+")
_BLANK = re.compile(r"(?i)[-–—?]?|na|#?n/a|nan|null|#[a-z/0]+[!?]")  # the last is a formula's error
_SIGN = re.compile(r"[$€£¥]\s*|\s*[%$€£¥]$")
_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")
_MOSTLY = 0.75  # of a column's cells must be numbers, for the others to count as slips
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class ShapeTable:
    columns: Columns  # by heading, in the shapes' order. What is missing is NaN, or empty text
    matched: int  # shapes
    remarks: tuple[str, ...]  # what was left out, and why


def read_shape_table(path: Path, shapes: Sequence[Named]) -> ShapeTable:
    """The shapes are looked for in the column that names the most of them."""
    table = read_table(path, ["file"], signs=[_has_naming_title, _has_two_titles])
    meant_by = cache(ShapeNames(shapes).meant_by)

    def naming(title: str) -> tuple[int, int]:
        found = [meant_by(cell).shapes for cell in {line.cells[title] for line in table.lines}]
        # A column of counts may pass for names such as 1.obj, so a fitting title wins a tie.
        return len({each[0] for each in found if len(each) == 1}), any(found) * (
            1 + _has_naming_title([title])
        )

    if not table.lines:
        raise FileError(path, "has no rows below its header")
    key = max(table.lines[0].cells, key=naming)
    if not any(naming(key)):
        example = shapes[0].relative.as_posix()
        raise FileError(path, f"no column holds the names of these shapes, such as {example}")
    if meant_by(heading := table.headings.get(key, "")).fit[0] and not _NAMING.fullmatch(key):
        raise FileError(path, f"begins with the shape {heading}; add a header row above it")

    rows, remarks = _rows(table, key, [meant_by(line.cells[key]) for line in table.lines])
    if lacking := [each.relative.as_posix() for i, each in enumerate(shapes) if i not in rows]:
        remarks.append(_listed("Shapes with no row", lacking))
    if table.repeated:
        remarks.append(
            _listed("Of columns with one title, only the last is read", sorted(table.repeated))
        )
    cells = (_SIGN.sub("", cell) for line in table.lines for cell in line.cells.values())
    numbers = Numbers(filter(_DECIMAL.fullmatch, cells), table.delimiter)
    columns = {}
    for title, heading in table.headings.items():
        if title != key:
            values, slips = _column(rows, title, len(shapes), numbers)
            columns[from_text(heading)] = values
            remarks += [_listed(f"Left out of {heading}", slips)] if slips else []
    if not columns:
        raise FileError(path, "has no titled column beside the shapes' names")
    return ShapeTable(columns, len(rows), tuple(remarks))


def _has_naming_title(titles: list[str]) -> bool:
    return sum(map(bool, titles)) > 1 and any(map(_NAMING.fullmatch, titles))


def _has_two_titles(titles: list[str]) -> bool:
    """Or a blank and one, as pandas writes a series."""
    return sum(map(bool, titles)) > 1 or (not titles[0] and bool(titles[1]))


def _rows(table: Table, key: str, meanings: Sequence[Meant]) -> tuple[dict[int, Line], list[str]]:
    """Each shape's line, and remarks on the other lines."""
    claims: dict[int, list[tuple[tuple[int, int], Line]]] = defaultdict(list)
    unmatched, ambiguous, clashing = (list[Line]() for _ in range(3))
    rows = {}
    for line, meant in zip(table.lines, meanings, strict=True):
        if len(meant.shapes) == 1:
            claims[meant.shapes[0]].append((meant.fit, line))
        else:
            (ambiguous if meant.shapes else unmatched).append(line)
    for shape, lines in claims.items():
        best = max(fit for fit, _ in lines)
        unmatched += [line for fit, line in lines if fit < best]
        first, *others = (line for fit, line in lines if fit == best)
        if all({**line.cells, key: ""} == {**first.cells, key: ""} for line in others):
            rows[shape] = first
        else:
            clashing += [first, *others]
    problems = {
        "Rows that name no shape": sorted(unmatched),
        "Rows that fit several shapes, and need a folder or a suffix": ambiguous,
        "Rows that differ about one shape": clashing,
    }
    return rows, [
        _listed(
            problem, [f"{line.cells[key][:60] or 'a blank'} (line {line.number})" for line in lines]
        )
        for problem, lines in problems.items()
        if lines
    ]


def _column(
    rows: dict[int, Line], title: str, count: int, numbers: Numbers
) -> tuple[np.ndarray, list[str]]:
    """Numbers if it is mostly those, with why each other cell is not; else categories."""
    cells = {shape: line.cells[title] for shape, line in rows.items()}
    cells = {shape: cell for shape, cell in cells.items() if not _BLANK.fullmatch(cell)}
    values, slips, words = np.full(count, np.nan), [], 0
    for shape, cell in cells.items():
        plain = _SIGN.sub("", cell)
        try:
            values[shape] = numbers.read(plain, f"line {rows[shape].number}")
        except ValueError as error:
            slips.append(str(error))
            words += not _DECIMAL.fullmatch(plain)
    if len(cells) - words >= _MOSTLY * len(cells):
        return values, slips
    spellings: dict[str, str] = {}
    texts = (from_text(cells.get(shape, "")) for shape in range(count))
    return np.array([spellings.setdefault(folded(text), text) for text in texts]), []


def _listed(what: str, items: Sequence[str]) -> str:
    more = f"; and {len(items) - _MOST_NAMED:,} more" * (len(items) > _MOST_NAMED)
    return f"{what}: {'; '.join(items[:_MOST_NAMED])}{more}."
