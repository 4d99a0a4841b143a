import io

import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.cubes import voxel_cubes
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Part, Shape
from qae_studio.session import preview
from qae_studio.session.loaded import prepare


def sheet(side):
    u, v = np.mgrid[:side, :side].reshape(2, -1) / (side - 1)
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    faces = corner[:, None, None] + np.array([(0, 1, side), (1, side + 1, side)])
    return np.column_stack([u, 0.2 * np.sin(4 * u), v]), faces.reshape(-1, 3), np.c_[u, v]


@given(arrays(bool, (3, 4, 2)))
def test_cubes_enclose_exactly_the_filled_cells(grid):
    cubes = voxel_cubes(grid)
    volume = np.linalg.det(cubes.vertices[cubes.faces]).sum() / 6
    assert np.isclose(volume, grid.sum() / 4**3)


def test_a_large_textured_mesh_is_kept_small_with_its_outline_and_colours():
    vertices, faces, uv = sheet(200)
    stream = io.BytesIO()
    Image.new("RGB", (1024, 512), (200, 30, 30)).save(stream, "PNG")
    part = Part(vertices + 1e7, faces, uv=uv, texture=stream.getvalue())
    loaded = prepare(Shape(part.vertices, faces, parts=(part,)))

    assert loaded.is_lightened and loaded.triangles == len(faces)
    assert 1000 < len(loaded.preview.faces) <= preview.MOST_FACES
    assert np.allclose(loaded.preview.extents(), np.ptp(vertices, axis=0), atol=0.03)
    (small,) = loaded.preview.parts
    assert np.allclose(small.uv, small.vertices[:, ::2] + 0.5, atol=1e-4)
    texture = np.asarray(Image.open(io.BytesIO(small.texture)), int)
    assert texture.shape[1] < 256 and np.abs(texture - (200, 30, 30)).max() < 4


def test_a_texture_that_is_no_image_leaves_the_part_plain():
    vertices, faces, uv = sheet(3)
    loaded = prepare(Shape(vertices, faces, parts=(Part(vertices, faces, uv=uv, texture=b"?"),)))
    assert loaded.preview.parts[0].texture is None and len(loaded.preview.faces) == len(faces)


def test_a_large_cloud_is_thinned():
    loaded = prepare(Shape(np.random.default_rng(0).random((50_000, 3))))
    assert preview.MOST_POINTS / 2 < len(loaded.preview.vertices) <= preview.MOST_POINTS


def test_a_fitted_preview_fills_the_unit_cube_in_every_pose():
    loaded = prepare(generate("chair", 0))
    for rotation in ROTATIONS:
        low, high = loaded.preview.moved(loaded.fitted(rotation)).bounds()
        assert np.allclose(low, -high, atol=1e-6) and np.isclose(high.max(), 0.5)
