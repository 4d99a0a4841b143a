import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.errors import FileError
from qae_studio.files.meshes import ply_layout, read_shape
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    TRIANGLE,
    assert_refused,
    save,
    turned,
    turns,
    write_copy,
)
from tests.files.meshes.test_ply import FORMS, XYZ, ply

BINARY = "binary_little_endian"
PACKED = [f"uint packed_{name}" for name in ("position", "rotation", "scale", "color")]
BOX = [f"float {end}_{axis}" for end in ("min", "max") for axis in "xyz"]


def seen(coefficients, direction):
    """The colour that a splat renderer adds along a direction, from (..., 3, K) coefficients."""
    x, y, z = direction
    basis = [-0.48860251 * y, 0.48860251 * z, -0.48860251 * x]
    basis += [1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (3 * z * z - 1)]
    basis += [-1.09254843 * x * z, 0.54627422 * (x * x - y * y)]
    basis += [-0.59004359 * y * (3 * x * x - y * y), 2.89061144 * x * y * z]
    basis += [-0.45704580 * y * (5 * z * z - 1), 0.37317633 * z * (5 * z * z - 3)]
    basis += [-0.45704580 * x * (5 * z * z - 1), 1.44530572 * z * (x * x - y * y)]
    basis += [-0.59004359 * x * (x * x - 3 * y * y)]
    return coefficients @ basis[: coefficients.shape[-1]]


def assert_looks_alike(before, after, turn, tolerance):
    for direction in Rotation.random(5, 0).apply([0, 0, 1]):
        found = seen(after, turn[:3, :3] @ direction)
        np.testing.assert_allclose(found, seen(before, direction), atol=tolerance)


def rest(count, kind="float"):
    return [f"{kind} f_rest_{index}" for index in range(count)]


def body_of(path):
    return path.read_bytes().split(b"end_header\n")[1]


@given(turns, st.sampled_from([0, 3, 8, 15]), st.sampled_from(list(FORMS)))
def test_rotations_and_colours_turn_with_the_centres(scratch, turn, count, form):
    spins, colours = Rotation.random(3, 0), np.random.default_rng(0).normal(size=(3, 3, count))
    properties = [*XYZ, *(f"float rot_{index}" for index in range(4)), *rest(3 * count)]
    records = np.hstack([TRIANGLE, np.roll(spins.as_quat(), 1, 1), colours.reshape(3, -1)])
    source = save(scratch / "a.ply", ply(form, ("vertex", properties, records.tolist())))
    body = body_of(turned(source, turn))
    values = np.frombuffer(body, FORMS[form] + "f4") if FORMS[form] else body.split()
    values = np.array(values, float).reshape(3, -1)
    after = Rotation.from_quat(np.roll(values[:, 3:7], -1, 1))
    np.testing.assert_allclose(after.as_matrix(), turn[:3, :3] @ spins.as_matrix(), atol=1e-6)
    assert_looks_alike(colours, values[:, 7:].reshape(3, 3, count), turn, 1e-5)


def test_part_of_a_degree_cannot_turn(tmp_path):
    records = [[*row, 1, 2] for row in TRIANGLE.tolist()]
    source = save(tmp_path / "a.ply", ply(BINARY, ("vertex", XYZ + rest(2), records)))
    with pytest.raises(FileError, match="2 colour coefficients"):
        write_copy(source, ASKEW)


def rotation_of(word):
    parts = [((word >> shift & 1023) / 1023 - 0.5) * 2**0.5 for shift in (20, 10, 0)]
    parts.insert(word >> 30, (1 - sum(part**2 for part in parts)) ** 0.5)
    return Rotation.from_quat([*parts[1:], parts[0]])


@pytest.mark.parametrize("turn", [QUARTER, ASKEW])
def test_compressed_splats_are_read_and_turn_in_their_own_form(tmp_path, monkeypatch, turn):
    monkeypatch.setattr(ply_layout, "_BATCH", 300)
    random, count = np.random.default_rng(0), 600
    steps = random.integers(0, [2048, 1024, 2048], (count, 3))
    spins = random.integers([0, 200, 200, 200], [4, 800, 800, 800], (count, 4))
    words = np.column_stack(
        [steps @ [1 << 21, 1 << 11, 1], spins @ [1 << 30, 1 << 20, 1 << 10, 1], steps[:, :2]]
    )
    words[:, 3] = 0xFF8000FF
    boxes = np.array([[0, 0, 0, 1, 2, 3], [5, 5, 5, 6, 6, 6], [-2, 0, 1, -1, 0, 2]])
    colours = random.integers(90, 166, (count, 45))
    elements = [
        ("chunk", BOX, boxes),
        ("vertex", PACKED, words),
        ("sh", rest(45, "uchar"), colours),
    ]
    source = save(tmp_path / "a.ply", ply(BINARY, *((n, p, r.tolist()) for n, p, r in elements)))

    shape = read_shape(source, appearance=True)
    low, high = np.hsplit(boxes[np.arange(count) // 256], 2)
    np.testing.assert_allclose(shape.vertices, low + steps / [2047, 1023, 2047] * (high - low))
    assert shape.parts[0].vertex_colours[-1].tolist() == [255, 128, 0]

    copy, plan = write_copy(source, turn)
    assert not plan.notes and copy.stat().st_size == source.stat().st_size
    np.testing.assert_allclose(read_shape(copy).vertices, shape.moved(turn).vertices, atol=2e-3)
    new = np.array(struct.unpack_from(f"<{4 * count}I", body_of(copy), 72)).reshape(-1, 4)
    np.testing.assert_array_equal(new[:, 2:], words[:, 2:])
    for before, after in zip(words[::7, 1].tolist(), new[::7, 1].tolist(), strict=True):
        wanted = turn[:3, :3] @ rotation_of(before).as_matrix()
        np.testing.assert_allclose(rotation_of(after).as_matrix(), wanted, atol=5e-3)
    stored = np.frombuffer(body_of(copy)[-45 * count :], np.uint8)
    assert_looks_alike(*(each.reshape(-1, 3, 15) - 127.5 for each in (colours, stored)), turn, 1.5)


@pytest.mark.parametrize(
    "elements",
    [
        [("vertex", PACKED, [[0] * 4])],
        [("chunk", BOX, []), ("vertex", PACKED, [[0] * 4])],
        [("chunk", BOX, [[0] * 6]), ("vertex", [*PACKED, "uint packed_motion"], [[0] * 5])],
        [("vertex_0", XYZ, [[0] * 3]), ("codebook_centers", ["float opacity"], [[0]])],
    ],
)
def test_other_compressed_splats_are_refused_by_name(tmp_path, elements):
    assert_refused(save(tmp_path / "a.ply", ply(BINARY, *elements)), "compressed splats")
