"""A shell's cells or a picture in about a kilobyte, so that a large training set stays in memory.

After the header comes a zlib stream. A picture's holds its rows. A shell's holds, for each cell,
how far x·65536 + y·256 + z is from that of the cell before: in a sorted shell these steps repeat.
"""

import struct
import zlib

import numpy as np

_HEADER = struct.Struct("<HII")  # rows, columns, and the CRC-32 of what was deflated
_AXES = 3


def pack(array: np.ndarray) -> bytes:
    """Of uint8 shell cells (3, N), or a uint8 picture (S, S)."""
    rows, columns = array.shape
    if rows == _AXES:
        x, y, z = array.astype(np.int32)
        array = np.diff(x << 16 | y << 8 | z, prepend=0).astype("<i4")
    plain = array.tobytes()
    return _HEADER.pack(rows, columns, zlib.crc32(plain)) + zlib.compress(plain)


def unpack(packed: bytes) -> np.ndarray:
    rows, columns, _ = _HEADER.unpack_from(packed)
    plain = zlib.decompress(packed[_HEADER.size :])
    if rows != _AXES:
        return np.frombuffer(plain, np.uint8).reshape(rows, columns).copy()
    numbers = np.frombuffer(plain, "<i4").cumsum(dtype="<i4")
    return numbers.view(np.uint8).reshape(columns, 4).T[2::-1].copy()


def columns_of(packed: bytes) -> int:
    """A shell's cells or a picture's width, without unpacking."""
    return _HEADER.unpack_from(packed)[1]


def signature_of(packed: bytes) -> bytes:
    """Stands for the contents. The stream cannot: two builds of zlib may deflate differently."""
    return packed[: _HEADER.size]
