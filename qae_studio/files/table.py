"""A table in a CSV file, as spreadsheets save it and as people type it."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from qae_studio.errors import FileError

MOST_BYTES = 50_000_000

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
# Where a spreadsheet would see a formula begin. Those of many countries also split at ; or a tab.
_FORMULA = r"""(?=['"\s]{0,200}[=+\-@])"""
_CELL_START = r"(^|[;\t\r\n])"
_FENCE = re.compile(r"\s*(```|~~~)")
_RULE = re.compile(r":?-{2,}:?|:-:?|-:")  # under a Markdown table's header


class Line(NamedTuple):
    number: int  # in the file
    cells: dict[str, str]  # by title


@dataclass(frozen=True)
class Table:
    headings: dict[str, str]  # as they were typed, by title: in lower case, and without a unit
    lines: list[Line]
    delimiter: str
    start: int  # the header's line
    repeated: set[str]  # titles of several columns, of which only the last is kept


def read_table(
    path: Path,
    needed: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    signs: Sequence[Callable[[list[str]], bool]] = (),
) -> Table:
    """The header is the first line with the `needed` titles. Whatever stands above is a caption.

    `aliases` maps other titles to those, for a header that lacks them. With `signs`, a header is
    known by the first of them that holds for any line's titles, and `needed` only words the error.
    """
    text = _read_text(path)
    try:
        delimiter, start, header = _find_header(text, needed, aliases or {}, signs)
        titles = _titles(header, aliases or {})
        lines = [
            Line(number, dict(zip(titles, cells + [""] * len(titles), strict=False)))
            for number, cells in _rows(text, delimiter, start, header)
        ]
    except (ValueError, csv.Error) as error:
        raise FileError(path, str(error)) from error
    headings = {title: cell.strip() for title, cell in zip(titles, header, strict=True) if title}
    repeated = {title for title, count in Counter(titles).items() if title and count > 1}
    return Table(headings, lines, delimiter, start, repeated)


def as_text(name: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    return re.sub(_CELL_START + _FORMULA, r"\1'", name)


def from_text(cell: str) -> str:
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
    # A table is not prose, so an encoding is judged by whether it fits, not by how the text reads.
    decoded = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if decoded is None:
        raise FileError(path, "is in an encoding that is not read; save it as CSV UTF-8")
    return str(decoded).replace("\0", "")  # fixed-width exports pad with it


def _titles(cells: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    titles = [re.split(r"[(\[]", cell)[0].strip(" \t\xa0#*:\"'").casefold() for cell in cells]
    wanted = {alias: title for alias, title in aliases.items() if title not in titles}
    return [wanted.get(title, title) for title in titles]


def _find_header(
    text: str,
    needed: Sequence[str],
    aliases: Mapping[str, str],
    signs: Sequence[Callable[[list[str]], bool]],
) -> tuple[str, int, list[str]]:
    """The delimiter, the header's line and its cells."""
    lines = zip(range(1, _HEADER_WITHIN + 1), io.StringIO(text, newline=""), strict=False)
    tries = product(signs or [set(needed).issubset], lines, _DELIMITERS)
    for is_header, (number, line), delimiter in tries:
        cells = next(csv.reader([line], delimiter=delimiter), [])
        if len(cells) > 1 and is_header(_titles(cells, aliases)):
            return delimiter, number, cells
    if not text.strip():
        raise ValueError("the file is empty")
    columns = " and ".join(filter(None, (", ".join(needed[:-1]), needed[-1])))
    columns = f"the columns {columns}" if len(needed) > 1 else f"the column {columns} and others"
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise ValueError(f"it is JSON, and must be CSV with {columns}")
    raise ValueError(f"it needs a header row with {columns}")


def _rows(
    text: str, delimiter: str, start: int, header: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text.rstrip("\x1a"), newline="").readlines()
    is_fenced = sum(bool(_FENCE.match(line)) for line in lines[:start]) % 2
    rest = _inside_fences(lines[start:]) if is_fenced else lines[start:]
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    titles = _titles(header, {})
    width = max(index for index, title in enumerate(titles) if title) + 1
    for raw in reader:
        line, cells = start + reader.line_num, [cell.strip() for cell in raw]
        is_remark = not any(cells[1:]) and (not any(cells) or cells[0].startswith("#"))
        is_rule = all(_RULE.fullmatch(cell) for cell in cells if cell)
        if is_remark or is_rule or _titles(cells, {}) == titles:
            continue
        if any(cells[width:]):
            raise ValueError(
                f"line {line} has more cells than the header; "
                f"put quotes round a name or a number that holds {delimiter!r}"
            )
        yield line, cells


def _inside_fences(lines: Iterable[str]) -> Iterator[str]:
    """From within a Markdown code block. The prose is blanked, so that lines keep their numbers."""
    inside = True
    for line in lines:
        is_fence = bool(_FENCE.match(line))
        inside ^= is_fence
        yield line if inside and not is_fence else "\n"
