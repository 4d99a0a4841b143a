import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.scenes import SCENES
from qae_studio.geometry.generated import generate
from qae_studio.geometry.generated.primitives import box, join
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.subject import subject_of
from qae_studio.geometry.topology import Topology
from scripts.objects import generate_object


def beside(mesh, vertices, faces):
    faces = np.vstack([mesh.faces, np.array(faces) + len(mesh.vertices)])
    return Shape(np.vstack([mesh.vertices, vertices]), faces)


def assert_subject(scene, mesh):
    assert np.allclose(subject_of(scene)[0].bounds(), mesh.bounds())


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("seed", range(6))
def test_scenery_is_left_out_however_the_scene_is_turned(scene, seed):
    chair, turn = generate("chair", seed), Rotation.random(random_state=seed).as_matrix()
    assert_subject(SCENES[scene](chair, np.random.default_rng(seed)).moved(turn), chair.moved(turn))


def test_a_curved_backdrop_a_corner_and_a_thick_floor_are_scenery():
    chair = generate("chair", 0)
    arc = np.radians(np.linspace(0, 90, 9))
    profile = [(0, 3), *zip(1 - np.cos(arc), -1 - np.sin(arc), strict=True), (3, -2)]
    sweep = [(x, y, z) for y, z in profile for x in (-3, 3)]
    assert_subject(beside(chair, sweep, [(i, i + 1, i + 2) for i in range(len(sweep) - 2)]), chair)
    corner = [(x, y, z) for x in (-2, 2) for y in (0, 3) for z in (-2, 2)]
    walls = [(0, 1, 3), (0, 3, 2), (0, 1, 5), (0, 5, 4), (0, 2, 6), (0, 6, 4)]
    assert_subject(beside(chair, corner, walls), chair)
    slab = box((-2, 2), (-0.1, 0), (-2, 2))
    assert_subject(beside(chair, slab.vertices, slab.faces), chair)


def test_far_points_are_left_out_of_a_cloud():
    points = generate("chair", 0).vertices
    assert_subject(Shape(np.vstack([points, [(9, 0, 0), (0, -1e9, 0)]])), Shape(points))


@pytest.mark.parametrize("kind", ["parasol", "road_sign", "rug", "flat_tv", "pendant_lamp"])
def test_a_things_own_sheets_stay(kind):
    for seed in range(8):
        assert_subject(generate_object(kind, seed), generate_object(kind, seed))


def test_a_tables_top_stays():
    for seed in range(30):
        assert_subject(generate("table", seed), generate("table", seed))


def test_a_soup_of_two_boxes_has_two_pieces_and_their_24_edges():
    boxes = join([box((0, 1), (0, 1), (0, 1)), box((2, 3), (0, 1), (0, 1))])
    corners = boxes.vertices[boxes.faces].reshape(-1, 3)
    topology = Topology(Shape(corners, np.arange(len(corners)).reshape(-1, 3)))
    assert len(set(topology.pieces[topology.areas > 0])) == 2
    assert np.linalg.norm(np.subtract(*topology.ends(topology.creases)), axis=1).sum() == 24


def test_a_dense_scan_is_coarsened_and_still_loses_its_floor_and_speck():
    u, v = np.meshgrid(*[np.linspace(0, 1, 700)] * 2)
    angle = 2 * np.pi * u
    points = np.stack([0.1 * np.cos(angle), v, 0.1 * np.sin(angle) * (1 + v)], -1).reshape(-1, 3)
    corners = np.arange(700 * 700).reshape(700, 700)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([corners + np.array(steps) for steps in ((0, 1, 701), (0, 701, 700))])
    scene = scan = Shape(points, faces)
    for stage in (SCENES["on a floor"], SCENES["with a far speck"]):
        scene = stage(scene, np.random.default_rng(0))
    subject = subject_of(scene)[0]
    assert len(subject.faces) < len(faces) / 2
    assert np.allclose(subject.bounds(), scan.bounds(), atol=0.01)
    assert subject.face_areas().sum() == pytest.approx(scan.face_areas().sum(), rel=0.05)
