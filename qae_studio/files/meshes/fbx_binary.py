"""The binary form of FBX, read and written back with changes."""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from qae_studio.files.meshes.fbx_records import MAX_NESTING, Id, Name, New, Record
from qae_studio.files.meshes.limits import Allowance, CutShort, Refusal, check_limit

BINARY_MAGIC = b"Kaydara FBX Binary  \0"
_VERSION = len(BINARY_MAGIC) + 2  # where it is stored; the byte before it gives the byte order
_WIDE_FROM_VERSION = 7500
_WORTH_PACKING = 1024
_FOOTER_ID, _FOOTER_END = 16, 140  # the bytes on either side of its padding
_SCALARS = dict(zip(b"BCZYILFD", "BBbhiqfd", strict=True))
_ARRAYS = dict(zip(b"bcilfd", ("u1", "u1", "i4", "i8", "f4", "f8"), strict=True))


class _Layout:
    """How values are stored in one byte order."""

    def __init__(self, order: str) -> None:
        self.scalars = {code: struct.Struct(order + kind) for code, kind in _SCALARS.items()}
        self.arrays = {code: np.dtype(order + kind) for code, kind in _ARRAYS.items()}
        self.length, self.array_header = struct.Struct(f"{order}I"), struct.Struct(f"{order}III")

    def packed(self, value: Any, old_code: int | None = None) -> bytes:
        if isinstance(value, Name):
            value = value.name + b"\0\1" + value.kind
        if isinstance(value, bytes):
            return b"S" + self.length.pack(len(value)) + value
        if isinstance(value, np.ndarray):
            stored = value.astype(self.arrays[ord("d")]).tobytes()
            is_packed = len(stored) > _WORTH_PACKING
            stored = zlib.compress(stored, 1) if is_packed else stored
            return b"d" + self.array_header.pack(value.size, is_packed, len(stored)) + stored
        code = ord("L" if isinstance(value, Id) else "I" if isinstance(value, int) else "D")
        if code == ord("I") and old_code is not None:
            code = old_code
        return bytes([code]) + self.scalars[code].pack(value)


class _BinaryRecord(Record):
    def __init__(self, name: bytes, data: bytes, layout: _Layout, allowance: Allowance) -> None:
        super().__init__(name, data)
        self.layout, self.allowance = layout, allowance
        self.count, self.start, self.end = 0, 0, 0  # of its values

    def spans(self) -> Iterator[tuple[int, int]]:
        start, layout = self.start, self.layout
        for _ in range(self.count):
            code = self.data[start]
            if code in _SCALARS:
                size = layout.scalars[code].size
            elif code in _ARRAYS:
                size = (
                    layout.array_header.size
                    + layout.array_header.unpack_from(self.data, start + 1)[2]
                )
            elif code in b"SR":
                size = layout.length.size + layout.length.unpack_from(self.data, start + 1)[0]
            else:
                raise Refusal("it holds a value of an unknown type")
            if start + 1 + size > self.end:
                raise Refusal("a value reaches past the end of its record")
            yield start, (start := start + 1 + size)

    def _values(self) -> list[Any]:
        return [self._value(start, end) for start, end in self.spans()]

    def _value(self, start: int, end: int) -> Any:
        code, layout = self.data[start], self.layout
        if code in _SCALARS:
            return layout.scalars[code].unpack_from(self.data, start + 1)[0]
        if code not in _ARRAYS:
            return self.data[start + 1 + layout.length.size : end]
        count, is_packed, _ = layout.array_header.unpack_from(self.data, start + 1)
        stored: bytes | memoryview = memoryview(self.data)[
            start + 1 + layout.array_header.size : end
        ]
        self.allowance.spend(size := count * layout.arrays[code].itemsize)
        if is_packed and size:
            stored = zlib.decompressobj().decompress(stored, size)
        return np.frombuffer(stored, layout.arrays[code], count)

    def _is_array(self) -> bool:
        return self.count == 1 and self.data[self.start] in _ARRAYS

    def array(self) -> np.ndarray:
        return self._value(*next(self.spans())) if self._is_array() else np.array(self._values())

    def set_array(self, values: np.ndarray) -> None:
        if self._is_array():
            self.changed[0] = values
        else:
            super().set_array(values)

    def stored_values(self) -> list[bytes | memoryview]:
        if not self.changed:
            return [memoryview(self.data)[self.start : self.end]]
        return [
            self.layout.packed(self.changed[index], self.data[start])
            if index in self.changed
            else self.data[start:end]
            for index, (start, end) in enumerate(self.spans())
        ]


class BinaryFile:
    def __init__(self, data: bytes) -> None:
        self.data, self._allowance = data, Allowance()
        self._start = _VERSION + 4
        if len(data) < self._start:
            raise CutShort
        order = ">" if data[_VERSION - 1] else "<"
        self._layout = _Layout(order)
        is_wide = self._layout.length.unpack_from(data, _VERSION)[0] >= _WIDE_FROM_VERSION
        self._header = struct.Struct(order + ("QQQB" if is_wide else "IIIB"))
        self.root: Record = _BinaryRecord(b"", data, self._layout, self._allowance)
        self._footer = self._read_children(self.root, self._start, len(data), 0)

    def _read_children(self, parent: Record, position: int, limit: int, depth: int) -> int:
        check_limit(depth, MAX_NESTING, "levels of records")
        while position < limit:
            if position + self._header.size > len(self.data):
                raise CutShort
            end, count, size, name_size = self._header.unpack_from(self.data, position)
            position += self._header.size
            if end == 0:
                parent.has_body = True
                break
            if end > len(self.data):
                raise CutShort
            record = _BinaryRecord(
                self.data[position : position + name_size], self.data, self._layout, self._allowance
            )
            record.count, record.start = count, position + name_size
            record.end = record.start + size
            if not record.end <= end <= limit:
                raise Refusal("its records overlap")
            self._read_children(record, record.end, end, depth + 1)
            parent.children.append(record)
            position = end
        return position

    def pieces(self) -> list[bytes | memoryview]:
        """Every record states where it ends, so all the headers are written anew."""
        pieces: list[bytes | memoryview] = [self.data[: self._start]]
        position = self._write_children(self.root, pieces, self._start)
        footer = self.data[self._footer :]
        padding = footer[_FOOTER_ID:-_FOOTER_END]
        if padding and not any(padding):
            length = 4 + (-(position + _FOOTER_ID + 4) % 16 or 16)
            footer = footer[:_FOOTER_ID] + bytes(length) + footer[-_FOOTER_END:]
        return [*pieces, footer]

    def _write_children(self, parent: Any, pieces: list[bytes | memoryview], position: int) -> int:
        is_new = isinstance(parent, New)
        children = parent.children
        if not is_new:
            children = [*(each for each in children if not each.is_removed), *parent.added]
        for record in children:
            if isinstance(record, New):
                count, values = len(record.values), list(map(self._layout.packed, record.values))
            else:
                count, values = record.count, record.stored_values()
            size, slot = sum(map(len, values)), len(pieces)
            pieces += [b"", record.name, *values]
            position += self._header.size + len(record.name) + size
            position = self._write_children(record, pieces, position)
            pieces[slot] = self._header.pack(position, count, size, len(record.name))
        if children or (not is_new and parent.has_body):
            pieces.append(bytes(self._header.size))
            position += self._header.size
        return position
