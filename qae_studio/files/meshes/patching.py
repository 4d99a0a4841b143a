"""Changing some bytes of a file and leaving all the others alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from qae_studio.files.meshes.limits import Refusal

Writer = Callable[[BinaryIO], None]
Edit = tuple[int, int, bytes]  # start, end, and what takes their place

BLOCK = 1 << 18
WRAPPER_NAME = "QAE_Studio_pose"  # the root node that carries the turn in a scene


@dataclass(frozen=True, eq=False)
class Turn:
    """What is asked of a copy. Read back, it is its source's shape under `placement`."""

    matrix: np.ndarray  # rigid, 4×4, in the source's units
    up: str | None = None  # the axes to declare, where the format can; None keeps the file's
    front: str | None = None
    # Multiplies every length, about the origin and after `matrix`. Directions keep their length.
    scale: float = 1.0
    # The metres in one unit of the copy, to be declared where the format can; None keeps the
    # file's. Declaring it moves nothing: `scale` alone does, and the caller makes the two agree.
    # So with a scale of 1, it corrects a wrong declaration. A format that cannot take
    # every unit has `unit_of_copy(path, asked)`, and is handed the same true size in that one.
    unit: float | None = None
    # Put `placement` into the vertices: add no node, take out one that an earlier copy gained,
    # and give no object a rotation or scale that it lacked. If anything would be lost by that,
    # the format does all as without `bake`, and notes `not_baked(why)`.
    bake: bool = False

    @cached_property
    def placement(self) -> np.ndarray:
        """The matrix for points."""
        return np.diag([self.scale, self.scale, self.scale, 1.0]) @ self.matrix + 0.0

    @cached_property
    def moves(self) -> bool:
        return not np.array_equal(self.placement, np.eye(4))

    @cached_property
    def directions(self) -> np.ndarray:
        """The matrix for normals."""
        matrix = self.matrix.copy()
        matrix[:3, 3] = 0
        return matrix


def not_baked(why: str) -> str:
    return f"the turn was not baked into the vertices: {why}"


def is_quarter_turn(matrix: np.ndarray) -> bool:
    """Whether it only swaps and negates coordinates."""
    return bool(np.count_nonzero(matrix[:3]) == 3 and np.abs(matrix[:3]).max() == 1)


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(N, D) points under a matrix of side D + 1, in double precision."""
    moved = points.astype(float, copy=False) @ np.ascontiguousarray(matrix[:-1, :-1].T)
    if matrix[:-1, -1].any():
        moved += matrix[:-1, -1]
    return moved


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """All of `arange(start, start + length)`, end to end."""
    ends = np.cumsum(lengths)
    indices = np.repeat(starts - ends + lengths, lengths)
    indices += np.arange(len(indices))
    return indices


class Edits(NamedTuple):
    """Many edits at once. The new bytes lie end to end in `pool`."""

    starts: np.ndarray
    ends: np.ndarray
    pool: np.ndarray
    lengths: np.ndarray


def splice(data: bytes, edits: list[Edits]) -> bytes:
    """`data` with the edits made; they must not overlap."""
    if not any(len(some.starts) for some in edits):
        return data
    starts, ends, pool, lengths = (np.concatenate(column) for column in zip(*edits, strict=True))
    if np.array_equal(ends - starts, lengths):  # nothing has to move
        patched = np.frombuffer(data, np.uint8).copy()
        patched[ranges(starts, lengths)] = pool
        return patched.tobytes()
    order = np.argsort(starts, kind="stable")
    sources = np.empty(2 * len(order) + 1, np.int64)
    sizes = np.empty_like(sources)
    sources[0::2] = np.append(0, ends[order])
    sizes[0::2] = np.append(starts[order], len(data)) - sources[0::2]
    sources[1::2] = (len(data) + np.cumsum(lengths) - lengths)[order]
    sizes[1::2] = lengths[order]
    return np.append(np.frombuffer(data, np.uint8), pool).take(ranges(sources, sizes)).tobytes()


def edited(data: bytes, edits: Iterable[Edit]) -> list[bytes | memoryview]:
    """The pieces of `data` with a few edits made; those at one place keep their order."""
    pieces: list[bytes | memoryview] = []
    position, view = 0, memoryview(data)
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [view[position:start], new]
        position = end
    return [*pieces, view[position:]]


def open_source(path: Path) -> BinaryIO:
    """Opens a file so that a failure is not taken for one of the output."""
    try:
        return path.open("rb")
    except OSError as error:
        raise Refusal(f"cannot be read: {error.strerror or error}") from error


def verbatim(path: Path, *, start: int = 0, head: bytes = b"") -> Writer:
    """Writes `head`, then the file from `start` on."""

    def write(out: BinaryIO) -> None:
        with open_source(path) as source:
            out.write(head)
            source.seek(start)
            while block := source.read(BLOCK):
                out.write(block)

    return write


def writing(pieces: Iterable[bytes | memoryview]) -> Writer:
    held = list(pieces)
    return lambda out: out.writelines(held)
