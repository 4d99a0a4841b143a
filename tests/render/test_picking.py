import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.shape import Shape
from qae_studio.render.picking import pick
from qae_studio.render.scene import Camera, Item, Projection, Scene

CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0.0]]) / 2
SQUARE = Shape(CORNERS, np.array([[0, 1, 2], [0, 2, 3]]))
AHEAD = Camera(0, 0)


def pick_at(point, camera=AHEAD, **items):
    scene = Scene(items, camera)
    view = Projection(scene, 400, 300)
    return pick(scene, view, *view.pixels(np.array(point)))


@given(
    st.sampled_from(range(24)),
    st.sampled_from([0, 1]),
    st.tuples(*[st.floats(0.05, 1)] * 3),
    st.floats(0.4, 4),
)
def test_a_point_of_a_face_is_found_again_from_its_pixel(turn, face, weights, zoom):
    weights = np.array(weights) / sum(weights)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([0.7 * ROTATIONS[turn], (0.1, -0.2, 0.05)])
    local = weights @ CORNERS[SQUARE.faces[face]]
    point = matrix[:3] @ (*local, 1)
    camera = Camera(40, 35, zoom, (0.1, -0.1))
    hit = pick_at(point, camera, square=Item(SQUARE, matrix))
    assert (hit.name, hit.face) == ("square", face)
    assert np.allclose([hit.point, hit.local, hit.weights], [point, local, weights])
    assert np.isclose(abs(hit.normal @ ROTATIONS[turn][:, 2]), 1)
    assert hit.normal @ camera.rotation[2] > 0


def test_the_nearest_item_is_hit_even_on_an_edge_and_nothing_beside_it():
    nearer = Shape(CORNERS / 2 + (0, 0, 0.2), SQUARE.faces)
    items = {"far": Item(SQUARE), "near": Item(nearer), "none": Item(Shape(np.empty((0, 3))))}
    assert pick_at((0, 0, 0), **items).name == "near"
    corner = pick_at((0.4, 0.45, 0), **items)
    assert (corner.name, corner.vertex) == ("far", 2)
    assert pick_at((0.6, 0, 0), **items) is None
    assert pick_at((0, 0, 0), Camera(180, 0), **items).name == "far"


def test_a_cloud_gives_its_nearest_point():
    cloud = Item(Shape(np.array([(0, 0, -0.3), (0, 0, 0.3), (0.4, 0, 0)])), 0.5 * np.eye(3))
    hit = pick_at((0.01, 0, 0), cloud=cloud)
    assert (hit.vertex, hit.face) == (1, None)
    assert np.allclose([hit.local, hit.point], [(0, 0, 0.3), (0, 0, 0.15)])
    assert pick_at((0.1, 0, 0), cloud=cloud) is None


def test_a_grid_gives_the_cell_and_the_point_on_its_side():
    grid = Item(Shape(np.array([(0, 0, 0), (0, 1, 0.0)]), cell_size=1), 0.2 * np.eye(3))
    hit = pick_at((0.05, 0.3, 0.02), Camera(), grid=grid)
    assert hit.vertex == 1 and np.allclose([hit.local, hit.normal], [(0.25, 1.5, 0.1), (0, 1, 0)])
    assert pick_at((0.3, 0, 0), grid=grid) is None
