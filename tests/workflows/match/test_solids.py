import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.landmarks import chair_landmarks
from qae_studio.bundled import SAMPLES
from qae_studio.errors import StudioError, UsageError
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.sampling import on_triangles
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond import link, stand
from qae_studio.inference.correspond.facing import FRONTLESS, UNKNOWN
from qae_studio.workflows.match.solids import match_shapes

TILT = Rotation.from_euler("xyz", [20, 50, -70], degrees=True).as_matrix()
TALL, LOW = 900_001, 900_014


def points_on(shape, count=20):
    return on_triangles(shape, shape.face_areas(), count)[0].T


def placing(rotation, scale):
    return np.vstack([np.column_stack([scale * rotation, [5000, -200, 30]]), [0, 0, 0, 1]])


@pytest.mark.parametrize("name", ["dining-chair.obj", "bottle.glb", "plant.glb"])
def test_a_turned_and_rescaled_copy_matches_exactly(name):
    shape = read_shape(SAMPLES / name)
    points, moves = points_on(shape), [placing(TILT, 1000), placing(ROTATIONS[7], 0.01)]
    found = match_shapes(shape, [shape.moved(move) for move in moves], points)
    for matches, move in zip(found, moves, strict=True):
        back = Shape(matches.points).moved(np.linalg.inv(move)).vertices
        np.testing.assert_allclose(back, points, atol=2e-3 * shape.extents().max())
        assert matches.quality.min() > 0.95 and not matches.flagged.any()


def test_another_chair_in_any_pose_gets_its_own_landmarks():
    ours, theirs = chair_landmarks(TALL), chair_landmarks(LOW)
    names = sorted(ours.keys() & theirs.keys())
    source, target = generate("chair", TALL).moved(ROTATIONS[9]), generate("chair", LOW).moved(TILT)
    (found,) = match_shapes(source, [target], [ROTATIONS[9] @ ours[name] for name in names])
    missed = np.linalg.norm(found.points - [TILT @ theirs[name] for name in names], axis=1)
    assert np.median(missed) < 0.04


@pytest.mark.parametrize(
    ("turn", "odds"), [(ROTATIONS[7], UNKNOWN), (np.diag([-1, 1, -1]), FRONTLESS)]
)
def test_a_doubtful_pose_gives_way_to_the_sources(turn, odds):
    source, target = stand(generate("chair", TALL), np.eye(3)), generate("chair", LOW)
    np.testing.assert_allclose(link(source, stand(target, turn, odds)).target.rotation, np.eye(3))
    np.testing.assert_allclose(link(source, stand(target, turn)).target.rotation, turn)


def test_shapes_with_no_known_pose_may_be_left_as_their_files_have_them():
    source, target = (generate("chair", seed) for seed in (TALL, LOW))
    found = link(stand(source, np.eye(3), UNKNOWN), stand(target, TILT, UNKNOWN))
    np.testing.assert_allclose(found.target.rotation, np.eye(3), atol=1e-9)


def test_a_copy_with_its_faces_in_another_order_is_found_though_its_pose_is_wrong():
    shape = generate("chair", TALL)
    points, copy = points_on(shape), Shape(shape.vertices, shape.faces[::-1])
    found = link(stand(shape, np.eye(3)), stand(copy, ROTATIONS[7])).carry(points)
    np.testing.assert_allclose(found.points, points, atol=2e-3)


def test_bad_points_and_shapes_are_named():
    chair = generate("chair", TALL)
    points = points_on(chair, 2)
    for stray in (1000, 1e300):
        with pytest.raises(UsageError, match=r"point 1 at .* from the surface .* units"):
            match_shapes(chair, [chair], points * [[1], [stray]], upright=True)
    with pytest.raises(UsageError, match=r"\(P, 3\)"):
        match_shapes(chair, [chair], points[:, :2])
    with pytest.raises(StudioError, match=r"target 1: .* no size"):
        match_shapes(chair, [chair, Shape(np.zeros((3, 3)))], points)
