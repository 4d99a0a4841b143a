"""binvox: a run-length coded grid, stored in x, z, y order."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import (
    MAX_GRID_SIDE,
    CutShort,
    Refusal,
    check_counts,
    check_limit,
)
from qae_studio.files.meshes.patching import (
    Turn,
    Writer,
    is_quarter_turn,
    ranges,
    transform,
    verbatim,
    writing,
)
from qae_studio.geometry.shape import Shape

_LONGEST_RUN = 255


class _Grid(NamedTuple):
    header: bytes  # up to the line that says "data"
    data_line: bytes
    stored_sides: tuple[int, ...]
    corner: np.ndarray
    cell_size: float
    values: np.ndarray
    runs: np.ndarray


def _field(name: bytes) -> re.Pattern[bytes]:
    """Finds the name and its numbers anywhere in a line, but for a comment."""
    before = rb"(?m)^((?:[^#\r\n]*#binvox)?[^#\r\n]*?)\b"
    return re.compile(before + name + rb"((?:[ \t]+[-+.\d]\S*)+)")


def _parse(data: bytes) -> _Grid:
    if not re.match(rb"(?:\xef\xbb\xbf)?\s*#binvox", data):
        raise Refusal("not a binvox file: it does not begin with #binvox")
    data_line = re.search(rb"(?m)^[ \t]*data[ \t]*\r?\n", data)
    if data_line is None:
        raise CutShort
    header = data[: data_line.start()]

    def numbers(name: bytes, default: list[float]) -> list[float]:
        lines = _field(name).findall(header)
        return [float(word) for word in lines[-1][1].split()] if lines else default

    sides = tuple(int(side) for side in numbers(b"dim", []))
    if len(sides) != 3 or min(sides) < 1:
        raise Refusal("its header does not give the three sides of the grid")
    check_limit(max(sides), MAX_GRID_SIDE, "cells along a side")
    cell_size = numbers(b"scale", [1])[0] / max(sides)
    if not cell_size > 0:
        raise Refusal("its scale is not above zero")
    pairs = np.frombuffer(data, np.uint8, offset=data_line.end())
    runs = pairs[1::2].astype(np.int64)
    cells, ends = np.prod(sides), np.cumsum(runs)
    used = int(np.searchsorted(ends, cells)) + 1
    if used > len(runs):
        raise CutShort
    if ends[used - 1] != cells:
        raise Refusal("it holds more cells than its header declares")
    corner = np.array(numbers(b"translate", [0, 0, 0]), float).reshape(3)
    return _Grid(header, data_line[0], sides, corner, cell_size, pairs[0::2][:used], runs[:used])


def read(path: Path, appearance: bool) -> Shape:
    grid = _parse(path.read_bytes())
    filled = grid.values > 0
    check_counts(vertices=int(grid.runs[filled].sum()))
    cells = ranges((np.cumsum(grid.runs) - grid.runs)[filled], grid.runs[filled])
    x, z, y = np.unravel_index(cells, grid.stored_sides)
    centres = grid.corner + (np.column_stack([x, y, z]) + 0.5) * grid.cell_size
    return Shape(centres, cell_size=grid.cell_size)


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    if not turn.moves:
        return verbatim(path)
    if not is_quarter_turn(turn.directions):
        raise Refusal("a voxel grid can only be given quarter turns")
    grid = _parse(path.read_bytes())
    cells = np.repeat(grid.values, grid.runs).reshape(grid.stored_sides).swapaxes(1, 2)
    box = grid.corner + np.outer([0, grid.cell_size], cells.shape)
    corner = transform(box, turn.placement).min(axis=0) + 0.0
    rotation = turn.matrix[:3, :3]
    cells = cells.transpose(np.abs(rotation).argmax(axis=1))
    stored = np.flip(cells, tuple(np.flatnonzero(rotation.sum(axis=1) < 0))).swapaxes(1, 2)

    header = _field(b"dim").sub(rb"\1dim %d %d %d" % stored.shape, grid.header)
    fields = {b"translate": b" %.15g %.15g %.15g" % tuple(corner)}
    if turn.scale != 1:
        fields[b"scale"] = b" %.15g" % (grid.cell_size * max(cells.shape) * turn.scale)
    for name, numbers in fields.items():
        header, found = _field(name).subn(rb"\1" + name + numbers, header)
        if not found:
            header += name + numbers + b"\n"
    return writing([header, grid.data_line, run_lengths(stored.ravel())])


def run_lengths(cells: np.ndarray) -> bytes:
    starts = np.append(0, np.flatnonzero(cells[1:] != cells[:-1]) + 1)
    lengths = np.diff(starts, append=len(cells))
    pieces = -(-lengths // _LONGEST_RUN)
    pairs = np.full((pieces.sum(), 2), _LONGEST_RUN, np.uint8)
    pairs[:, 0] = np.repeat(cells[starts], pieces)
    pairs[np.cumsum(pieces) - 1, 1] = lengths - (pieces - 1) * _LONGEST_RUN
    return pairs.tobytes()
