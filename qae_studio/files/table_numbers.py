"""Numbers in the cells of a table, as the spreadsheets of any country write them."""

import math
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
# Full-width forms, as East Asian keyboards type them, and the minus signs of typesetters.
_AS_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "−–"), ord("-")
)


def _plain(cell: str) -> str:
    """In ASCII, with no spaces between thousands, and an accountant's minus put in front."""
    plain = re.sub(r"['’\s](?=\d{3}(?!\d))|^'", "", cell.translate(_AS_ASCII))
    negative = re.fullmatch(r"\(\s*([\d.,]+)\s*\)|([\d.,]+)\s*-", plain)
    return f"-{negative[1] or negative[2]}" if negative else plain


class Numbers:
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
