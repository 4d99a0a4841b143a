"""A PLY file's header, and where each value of its elements lies.

Text and binary bodies are walked alike: a position counts words in one and bytes in the other.
"""

import io
import re
import struct
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from qae_studio.files.meshes.decimals import parse_numbers
from qae_studio.files.meshes.limits import CutShort, Refusal, check_counts
from qae_studio.files.meshes.patching import ranges
from qae_studio.files.meshes.ply_tables import Column, Element, Property, Table, tables_by_line
from qae_studio.files.meshes.text import blocks

_TYPES = {
    **dict(zip(["char", "short", "int"], "bhi", strict=True)),
    **dict(zip(["uchar", "ushort", "uint"], "BHI", strict=True)),
    **dict(zip(["int8", "int16", "int32", "int64"], "bhiq", strict=True)),
    **dict(zip(["uint8", "uint16", "uint32", "uint64"], "BHIQ", strict=True)),
    **{"half": "e", "float": "f", "double": "d", "float16": "e", "float32": "f", "float64": "d"},
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_MAGIC = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)")
_END = re.compile(rb"(?i)[\r\n][ \t]*end_header[ \t]*")
_BATCH = 1 << 14
_SHORT_LIST = 16


class PlyFile:
    def __init__(self, data: bytes) -> None:
        self.data = data
        magic = _MAGIC.match(data)
        if magic is None:
            raise Refusal('not a PLY file: it does not begin with "ply"')
        end = _END.search(data)
        if end is None:
            raise CutShort
        # A binary body may begin with a line feed, so a lone CR is taken only if "ply" had one.
        two = data.startswith(b"\r\n", end.end()) and magic[1] != b"\r"
        self.body_start = min(end.end() + 1 + two, len(data))
        self.byte_order = ""
        self.elements: list[Element] = []
        for line in re.finditer(rb"[^\r\n]+", data[: end.start()]):
            self._declare(line)

    def _declare(self, line: re.Match[bytes]) -> None:
        spans = list(re.finditer(rb"\S+", line[0]))
        words = [word[0].decode("latin-1").lower() for word in spans]
        match words:
            case ["format", name, *_]:
                if name not in _BYTE_ORDERS:
                    raise Refusal(f"its format, {name}, is not one of PLY's three")
                self.byte_order = _BYTE_ORDERS[name]
            case ["element", name, count, *_] if count.isdigit():
                check_counts(vertices=int(count), triangles=int(count) if name == "face" else 0)
                self.elements.append(Element(name, int(count)))
            case ["property", "list", length, kind, *name] if self.elements:
                self._add(" ".join(name), Property(_code(kind), _code(length), (0, 0)))
            case ["property", kind, *name] if self.elements:
                span = line.start() + spans[1].start(), line.start() + spans[1].end()
                self._add(" ".join(name), Property(_code(kind), None, span))
            case ["element" | "property", *_]:
                raise Refusal(f"its header has a line that makes no sense: {' '.join(words)}")

    def _add(self, name: str, described: Property) -> None:
        properties = self.elements[-1].properties
        properties[f"{name} {len(properties)}" if name in properties else name] = described

    @property
    def is_text(self) -> bool:
        return not self.byte_order

    def text_blocks(self) -> Iterator[bytes]:
        stream = io.BytesIO(self.data)
        stream.seek(self.body_start)
        return blocks(stream)

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.concatenate([np.empty(0), *map(parse_numbers, self.text_blocks())])

    def width(self, code: str) -> int:
        return 1 if self.is_text else struct.calcsize(f"<{code}")

    def _everywhere(self, code: str) -> np.ndarray:
        """The value of this type that begins at each position."""
        if self.is_text:
            return self._numbers
        count = max(len(self.data) - self.width(code) + 1, 0)
        return np.ndarray(count, self.byte_order + code, self.data, strides=(1,))

    def tables(self) -> Iterator[Table]:
        if self.is_text:
            yield from self._text_tables
        else:
            yield from self._end_to_end(self.body_start)

    def _end_to_end(self, position: int) -> Iterator[Table]:
        for element in self.elements:
            table = self._even_table(element, position) or self._uneven_table(element, position)
            position = table.end
            yield table

    @cached_property
    def _text_tables(self) -> list[Table]:
        """Writers put a record on each line, but some add to it, or leave off its end."""
        tables, position = [], 0
        with suppress(Refusal):  # the usual case needs no search for the lines
            for element in self.elements:
                if not (table := self._even_table(element, position)):
                    break
                tables.append(table)
                position = table.end
        if len(tables) == len(self.elements) and position == len(self._numbers):
            return tables
        if by_line := tables_by_line(self.elements, self.text_blocks(), self._numbers):
            return by_line
        tables = list(self._end_to_end(0))
        if not np.isnan(self._numbers[tables[-1].end if tables else 0 :]).all():
            raise Refusal("it holds more values than its header declares")
        return tables

    def check_length(self, end: int) -> None:
        if end > (len(self._numbers) if self.is_text else len(self.data)):
            raise CutShort

    def _even_table(self, element: Element, start: int) -> Table | None:
        """The layout, if every list is as long as in the first record."""
        offsets, lengths, stride = {}, {}, 0
        for name, (code, length_code, _) in element.properties.items():
            if length_code:
                first = self._everywhere(length_code)[start + stride :][: min(element.count, 1)]
                lengths[name] = _length(first[0]) if len(first) else 0
                stride += self.width(length_code)
            offsets[name] = start + stride
            stride += self.width(code) * lengths.get(name, 1)
        span, columns = stride * element.count, {}
        for name, (_, length_code, _) in element.properties.items():
            found = None
            if length_code:
                first_length = offsets[name] - self.width(length_code)
                found = self._everywhere(length_code)[first_length : first_length + span : stride]
                if len(found) < element.count or (found != lengths[name]).any():
                    return None
                found = np.broadcast_to(lengths[name], element.count)
            columns[name] = Column(range(offsets[name], offsets[name] + span, stride), found)
        return Table(element, columns, start + span)

    def _uneven_table(self, element: Element, start: int) -> Table:
        steps, gap = [], 0  # for each list: what comes before it, and how to read its length
        for code, length_code, _ in element.properties.values():
            if length_code:
                read = self._everywhere(length_code).item
                steps.append((gap, read, self.width(length_code), self.width(code)))
                gap = 0
            else:
                gap += self.width(code)
        starts, position = array("q"), start
        try:
            for _ in range(element.count):
                starts.append(position)
                for before, read, length_width, width in steps:
                    position += before
                    position += length_width + width * _length(read(position))
                position += gap
        except (IndexError, OverflowError):
            raise CutShort from None
        self.check_length(position)

        columns, positions = {}, np.frombuffer(starts, np.int64)
        for name, (code, length_code, _) in element.properties.items():
            lengths = None
            if length_code:
                lengths = self._everywhere(length_code)[positions].astype(np.int64)
                positions = positions + self.width(length_code)
            columns[name] = Column(positions, lengths)
            positions = positions + self.width(code) * (1 if lengths is None else lengths)
        return Table(element, columns, position)

    def scalars(self, table: Table, names: tuple[str, ...], rows: slice) -> np.ndarray:
        """(N, len(names)) in double precision."""
        self.check_length(table.end)
        values = np.empty((len(range(table.element.count)[rows]), len(names)))
        for index, name in enumerate(names):
            source = self._everywhere(table.element.properties[name].code)
            where = table.columns[name].positions[rows]
            if isinstance(where, range):
                values[:, index] = source[where.start : where.stop : where.step]
            else:
                values[:, index] = source[where]
        return values

    def store(
        self, data: bytearray, start: int, table: Table, rows: slice, values: dict[str, np.ndarray]
    ) -> None:
        """Overwrites these scalars in `data`, a copy of a binary file's bytes from `start` on."""
        for name, column in values.items():
            code = table.element.properties[name].code
            count = len(data) - self.width(code) + 1
            target = np.ndarray(count, self.byte_order + code, data, strides=(1,))
            target[table.columns[name].at(rows) - start] = column

    def lists(self, table: Table, name: str, dtype: type) -> tuple[np.ndarray, np.ndarray]:
        """Each record's length, and all the values end to end."""
        self.check_length(table.end)
        column, code = table.columns[name], table.element.properties[name].code
        if column.lengths is None:
            raise Refusal(f"its property {name} is not a list")
        source, width = self._everywhere(code), self.width(code)
        pieces: list[np.ndarray] = [np.empty(0, dtype)]
        for rows in batches(table.element.count):
            lengths = column.lengths[rows]
            if isinstance(where := column.positions[rows], range) and lengths[0] < _SHORT_LIST:
                values = np.empty((len(where), lengths[0]), source.dtype)
                for item, target in enumerate(values.T):
                    target[:] = source[where.start + item * width :: where.step][: len(where)]
            else:
                within = ranges(np.zeros_like(lengths), lengths) * width
                values = source[np.repeat(column.at(rows), lengths) + within]
            values = values.ravel()
            pieces.append(values.astype(dtype, copy=False))
            if dtype is np.int32 and values.dtype.itemsize > 4 and (pieces[-1] != values).any():
                raise Refusal("a face uses a vertex that does not exist")
        return column.lengths, np.concatenate(pieces)


def batches(count: int, multiple: int = 1) -> Iterator[slice]:
    size = -(-_BATCH // multiple) * multiple
    return (slice(first, first + size) for first in range(0, count, size))


def _code(kind: str) -> str:
    if kind not in _TYPES:
        raise Refusal(f"its header names an unknown type, {kind}")
    return _TYPES[kind]


def _length(value: float) -> int:
    if not 0 <= value < 1 << 31:
        raise Refusal("a list has an impossible length")
    return int(value)
