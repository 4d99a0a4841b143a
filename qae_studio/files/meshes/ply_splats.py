"""Gaussian splats in PLY: how their rotations and colours turn, and their compressed form."""

from collections.abc import Iterator
from math import factorial, isqrt

import numpy as np

from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.patching import Turn, transform
from qae_studio.files.meshes.ply_layout import PlyFile, batches
from qae_studio.files.meshes.ply_tables import Element, Table

Names = tuple[str, ...]

ROTATION = ("rot_0", "rot_1", "rot_2", "rot_3")  # a quaternion, w first
SCALES = ("scale_0", "scale_1", "scale_2")  # logarithms
_MAX_DEGREE = 8
_CHUNK = 256  # splats that share a box
_BOX = ("min_x", "min_y", "min_z", "max_x", "max_y", "max_z")
_SCALE_BOX = tuple(f"{end}_scale_{axis}" for end in ("min", "max") for axis in "xyz")
_COLOUR_BOX = ("min_r", "min_g", "min_b", "max_r", "max_g", "max_b")
_PACKED = {"packed_position", "packed_rotation", "packed_scale", "packed_color"}
_POSITION_BITS, _ROTATION_BITS = (11, 10, 11), (10, 10, 10)
_MIDDLE_BYTE = 127.5  # stands for a coefficient of zero
_OTHERS = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]])


def quaternion_product(matrix: np.ndarray) -> np.ndarray:
    """The 5×5 matrix that multiplies quaternions by this rotation's, from the left."""
    from scipy.spatial.transform import Rotation  # slow to import, and rarely needed

    x, y, z, w = Rotation.from_matrix(matrix[:3, :3]).as_quat()
    product = np.eye(5)
    product[:4, :4] = [[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]]
    return product


def growth(scale: float) -> np.ndarray:
    """The 2×2 matrix that scales a length which is stored as its logarithm."""
    return np.array([[1, np.log(scale)], [0, 1]])


def harmonics(element: Element, matrix: np.ndarray) -> dict[Names, np.ndarray]:
    """The properties of each degree of each colour channel, and the matrix that turns them."""
    count = sum(name.startswith("f_rest_") for name in element.properties)
    each, top = count // 3, isqrt(count // 3 + 1) - 1
    if count != 3 * top * (top + 2) or top > _MAX_DEGREE:
        raise Refusal(f"its splats' {count} colour coefficients are no whole set, so cannot turn")
    turns = {}
    for degree in range(1, top + 1):
        turn = _harmonic_turn(degree, matrix[:3, :3])
        for channel in range(3):
            first = channel * each + degree**2 - 1
            turns[tuple(f"f_rest_{first + index}" for index in range(2 * degree + 1))] = turn
    return turns


def _harmonic_turn(degree: int, rotation: np.ndarray) -> np.ndarray:
    """Solves for coefficients that show, along each turned direction, what the old ones did."""
    directions = np.random.default_rng(0).normal(size=(16 * degree, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    before, after = _basis(degree, directions), _basis(degree, directions @ rotation.T)
    turn = np.eye(2 * degree + 2)
    turn[:-1, :-1] = np.linalg.lstsq(after, before)[0].round(13) + 0.0
    return turn


def _basis(degree: int, directions: np.ndarray) -> np.ndarray:
    """Real spherical harmonics with the Condon-Shortley sign, to a factor that they all share."""
    from scipy.special import lpmv

    x, y, z = directions.T
    columns = []
    for order in range(-degree, degree + 1):
        size = abs(order)
        norm = np.sqrt((2 if order else 1) * factorial(degree - size) / factorial(degree + size))
        wave = (np.sin if order < 0 else np.cos)(size * np.arctan2(y, x))
        columns.append(norm * lpmv(size, degree, z) * wave)
    return np.column_stack(columns)


def is_compressed(ply: PlyFile) -> bool:
    return any(
        "packed_position" in each.properties or each.name == "codebook_centers"
        for each in ply.elements
    )


def _unpacked(words: np.ndarray, bits: tuple[int, ...]) -> np.ndarray:
    """Fractions from the low bits of each word, the highest field first."""
    shifts, tops = sum(bits) - np.cumsum(bits), (1 << np.array(bits)) - 1
    return (words[:, None] >> shifts & tops) / tops


def _packed(fractions: np.ndarray, bits: tuple[int, ...]) -> np.ndarray:
    shifts, tops = sum(bits) - np.cumsum(bits), (1 << np.array(bits)) - 1
    return (np.rint(fractions.clip(0, 1) * tops).astype(np.int64) << shifts).sum(axis=1)


class Compressed:
    """PlayCanvas's form: each splat is a few words of fractions of its chunk's ranges."""

    def __init__(self, ply: PlyFile) -> None:
        self.ply = ply
        self.tables = {table.element.name: table for table in ply.tables()}
        chunks, splats = self.tables.get("chunk"), self.tables.get("vertex")
        if not (
            chunks
            and splats
            and not ply.is_text
            and chunks.has(_BOX)
            and splats.has(tuple(_PACKED))
            and _PACKED.issuperset(splats.columns)
            and all(each.code in "iI" for each in splats.element.properties.values())
        ):
            raise Refusal("it holds compressed splats of an unknown kind; save them uncompressed")
        if chunks.element.count * _CHUNK < splats.element.count:
            raise Refusal("its compressed splats have too few chunks")
        ply.check_length(splats.end)
        self.chunks, self.splats = chunks, splats

    def _words(self, name: str, rows: slice) -> np.ndarray:
        return self.ply.scalars(self.splats, (name,), rows)[:, 0].astype(np.int64) & 0xFFFFFFFF

    def _within(self, box: Names, fractions: np.ndarray, rows: slice) -> np.ndarray:
        chunk = (rows.start + np.arange(len(fractions))) // _CHUNK
        boxes = self.ply.scalars(self.chunks, box, slice(chunk[0], chunk[-1] + 1))
        low, high = np.hsplit(boxes[chunk - chunk[0]], 2)
        return low + fractions * (high - low)

    def _positions(self, rows: slice) -> np.ndarray:
        fractions = _unpacked(self._words("packed_position", rows), _POSITION_BITS)
        return self._within(_BOX, fractions, rows)

    def positions(self) -> np.ndarray:
        rows = batches(self.splats.element.count)
        return np.concatenate([np.empty((0, 3)), *map(self._positions, rows)])

    def colours(self) -> np.ndarray:
        """From 0 to 1."""
        rows = slice(0, None)
        colours = _unpacked(self._words("packed_color", rows) >> 8, (8, 8, 8))
        return self._within(_COLOUR_BOX, colours, rows) if self.chunks.has(_COLOUR_BOX) else colours

    def turned(self, turn: Turn) -> bytearray:
        """The whole file. It keeps its size, so values are rounded to the same number of bits."""
        data = bytearray(self.ply.data)
        for table, names, rows, values in self._changes(turn):
            self.ply.store(data, 0, table, rows, dict(zip(names, values.T, strict=True)))
        return data

    def _changes(self, turn: Turn) -> Iterator[tuple[Table, Names, slice, np.ndarray]]:
        product = quaternion_product(turn.matrix)
        if turn.scale != 1:
            if not self.chunks.has(_SCALE_BOX):
                raise Refusal("its compressed splats store their sizes in an unknown way")
            for rows in batches(self.chunks.element.count):
                sizes = self.ply.scalars(self.chunks, _SCALE_BOX, rows)
                yield self.chunks, _SCALE_BOX, rows, sizes + np.log(turn.scale)
        for rows in batches(self.splats.element.count, _CHUNK):
            moved = transform(self._positions(rows), turn.placement)
            firsts = np.arange(0, len(moved), _CHUNK)
            boxes = np.hstack([pick.reduceat(moved, firsts) for pick in (np.minimum, np.maximum)])
            first = rows.start // _CHUNK
            yield self.chunks, _BOX, slice(first, first + len(boxes)), boxes
            low, high = np.hsplit(boxes[np.arange(len(moved)) // _CHUNK], 2)
            places = _packed((moved - low) / np.where(high > low, high - low, 1), _POSITION_BITS)
            spins = _turned_rotations(self._words("packed_rotation", rows), product)
            words = np.column_stack([places, spins])
            yield self.splats, ("packed_position", "packed_rotation"), rows, words
        if table := self.tables.get("sh"):
            if any(each.code != "B" for each in table.element.properties.values()):
                raise Refusal("its compressed splats store their colours in an unknown way")
            for names, mix in harmonics(table.element, turn.matrix).items():
                for rows in batches(table.element.count):
                    moved = transform(self.ply.scalars(table, names, rows) - _MIDDLE_BYTE, mix)
                    yield table, names, rows, np.rint(moved + _MIDDLE_BYTE).clip(0, 255)


def _turned_rotations(words: np.ndarray, product: np.ndarray) -> np.ndarray:
    """Two bits say which part of the quaternion is largest. The other three parts follow."""
    rows, largest = np.arange(len(words)), words >> 30
    small = (_unpacked(words, _ROTATION_BITS) - 0.5) * np.sqrt(2)
    quaternions = np.empty((len(words), 4))
    quaternions[rows[:, None], _OTHERS[largest]] = small
    quaternions[rows, largest] = np.sqrt(np.maximum(1 - np.square(small).sum(axis=1), 0))
    quaternions = transform(quaternions, product)
    largest = np.abs(quaternions).argmax(axis=1)
    quaternions /= np.copysign(np.linalg.norm(quaternions, axis=1), quaternions[rows, largest])[
        :, None
    ]
    small = quaternions[rows[:, None], _OTHERS[largest]]
    return largest << 30 | _packed(small / np.sqrt(2) + 0.5, _ROTATION_BITS)
