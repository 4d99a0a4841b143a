import numpy as np
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from qae_studio.geometry.cubes import skin
from qae_studio.geometry.distance import Nearest, Solid, signed_distances
from qae_studio.geometry.shape import Shape

BOX = trimesh.creation.box((2, 1, 0.5))


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([1e-6, 1, 1e6]))
def test_the_nearest_point_of_a_box_is_found_in_any_units(seed, unit):
    points = np.random.default_rng(seed).uniform(-2, 2, (50, 3))
    points = points[(np.abs(points) > BOX.bounds[1]).any(axis=1)]
    vertices = unit * np.asarray(BOX.vertices)
    landed = Nearest(Shape(vertices, np.vstack([BOX.faces, [0, 0, 1]])))(unit * points)
    assert np.allclose(landed.points / unit, points.clip(*BOX.bounds), atol=0.02)
    blended = np.einsum("nc,ncx->nx", landed.weights, vertices[landed.corners])
    assert np.allclose(blended / unit, landed.points / unit)


def test_a_grids_skin_leaves_out_its_inside():
    cube = skin(Shape(np.argwhere(np.ones((4, 4, 4))).astype(float), cell_size=1.0))
    assert cube.face_areas().sum() == 6 * 16
    assert np.allclose(Nearest(cube)(np.array([[1.4, 1.6, 2.5]])).points, [1.4, 1.6, 3.5])


def test_a_solids_field_is_negative_inside_and_its_slope_leads_in():
    solid = Solid.of(Shape(np.asarray(BOX.vertices) + 5, np.asarray(BOX.faces)))
    points = 5 + np.array([[0, 0, 0], [0, 0, 0.25], [1.03, 0, 0]])
    distances = solid.cell_size * solid.read(signed_distances(solid.cells), points)
    assert np.allclose(distances, [-0.25, 0, 0.03], atol=0.02)
    assert solid.inward(points)[1, 2] < -0.1
