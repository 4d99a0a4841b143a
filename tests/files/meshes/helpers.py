"""What the tests of every format share."""

import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from qae_studio.errors import FileError
from qae_studio.files.meshes import plan_copy, read_shape


def rigid(rotation, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, shift
    return matrix


QUARTER_TURNS = [rigid(np.round(each)) for each in Rotation.create_group("O").as_matrix()]
QUARTER = rigid([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # not its own inverse
ASKEW = rigid(Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix(), (1, -2, 0.5))
TRIANGLE = np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 0]])
ELL = np.array([[2.0, 0, 0], [2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0]])  # area 3

seeds = st.integers(0, 2**32 - 1)
turns = st.sampled_from(QUARTER_TURNS) | seeds.map(
    lambda seed: rigid(
        Rotation.from_quat(np.random.default_rng(seed).normal(size=4)).as_matrix(),
        np.random.default_rng(seed).normal(size=3),
    )
)


@st.composite
def meshes(draw, sizes=(3,)):
    """Vertices that single precision holds exactly, and faces with these numbers of corners."""
    random = np.random.default_rng(draw(seeds))
    count = draw(st.integers(5, 20) | st.just(400))
    vertices = random.integers(-4000, 4000, (count, 3)) / 16
    lengths = draw(st.lists(st.sampled_from(sizes), min_size=1, max_size=12))
    return vertices, [random.permutation(count)[:length].tolist() for length in lengths]


def spaced(values, separator=" "):
    return separator.join(map(str, np.ravel(values).tolist()))


def png(colour="red"):
    stream = io.BytesIO()
    Image.new("RGB", (2, 2), colour).save(stream, "png")
    return stream.getvalue()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_copy(source, matrix, out=None, plan=plan_copy, **options):
    """The path of the copy, and its plan."""
    out = out or source.parent / "out"
    copy = plan(source, matrix, **options)
    for file in copy.files:
        with save(out / file.path, b"").open("wb") as stream:
            file.write(stream)
    return out / copy.model.path, copy


def turned(source, matrix=ASKEW, out=None, **options):
    """The path of the copy, which is checked to read as the source under the matrix."""
    path, copy = write_copy(source, matrix, out, **options)
    matrix = np.diag([*[copy.turn.scale] * 3, 1]) @ matrix
    wanted, found = read_shape(source).moved(matrix), read_shape(path)
    tolerance = 1e-6 * wanted.extents().max() + 1e-7 * np.abs(matrix[:3, 3]).max()
    np.testing.assert_allclose(found.vertices, wanted.vertices, rtol=0, atol=tolerance)
    assert len(found.faces) == len(wanted.faces)
    return path


def area(source):
    return (read_shape(source) if isinstance(source, Path) else source).face_areas().sum()


def facing(shape):
    """The sum of the faces' normals, each as long as its face is large."""
    a, b, c = shape.vertices[shape.faces.T]
    return np.cross(b - a, c - a).sum(axis=0) / 2


def assert_holds(shape, vertices, faces):
    """Whatever way the polygons were split, their corners and their outlines are the same."""
    np.testing.assert_array_equal(shape.vertices, vertices)
    assert len(shape.faces) == sum(len(face) - 2 for face in faces)
    if all(len(face) == 3 for face in faces):
        assert shape.faces.tolist() == faces
    outline = sum(np.cross(vertices[f], np.roll(vertices[f], -1, 0)).sum(0) for f in faces) / 2
    np.testing.assert_allclose(facing(shape), outline, atol=1e-6)


def assert_refused(path, cause):
    with pytest.raises(FileError, match=cause) as caught:
        read_shape(path)
    assert caught.value.path == path
