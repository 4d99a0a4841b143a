"""The shipped model, on generated shapes that it was not trained on."""

from copy import deepcopy

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.scenes import SCENES
from qae_studio.bundled import SAMPLES
from qae_studio.errors import UsageError
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import ROTATIONS, YAWS, turn_degrees
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import CATEGORIES, generate
from qae_studio.geometry.generated.primitives import ball, box, join, tube
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import simplify, voxelise
from qae_studio.inference.posing import find_pose
from qae_studio.workflows.evaluate import degrees_wrong
from scripts import make_samples
from scripts.objects import generate_object

UNSEEN = 4_000_000


def tilt(seed):
    return Rotation.random(random_state=seed).as_matrix()


@pytest.mark.parametrize("rule", ["scores", "reconstruction"])
def test_each_of_the_24_rotations_is_undone_exactly(model, rule):
    chair = generate("chair", UNSEEN)
    for turn in ROTATIONS:
        pose = find_pose(model, chair.moved(turn), rule=rule)
        assert np.array_equal(pose.rotation, turn.T)
        assert (pose.category, pose.status) == ("chair", "aligned")


@pytest.mark.parametrize("kind", CATEGORIES)
def test_every_category_is_recognised_and_set_upright_from_any_rotation(model, kind):
    right = 0
    for seed in range(5):
        pose = find_pose(model, generate(kind, UNSEEN + seed).moved(tilt(seed)))
        assert np.allclose(pose.rotation @ pose.rotation.T, np.eye(3))
        assert np.linalg.det(pose.rotation) > 0
        upright = degrees_wrong(pose.rotation @ tilt(seed), kind != "table") < 5
        right += upright and pose.category == kind
    assert right >= 4


@pytest.mark.parametrize("sample", make_samples.SAMPLES, ids=lambda sample: sample.name)
def test_every_sample_comes_upright_and_then_stays_as_it_is(model, sample):
    shape = read_shape(SAMPLES / sample.name)
    pose = find_pose(model, shape, trust_file=False)  # as in their folder, which is a jumble
    assert degrees_wrong(pose.rotation @ sample.rotation, sample.has_front) < 5
    assert np.array_equal(find_pose(model, shape.moved(pose.rotation)).rotation, np.eye(3))


def test_a_slight_tilt_is_taken_out_only_where_flat_faces_show_it(model):
    slight = Rotation.from_rotvec([2.5, 0, 0], degrees=True).as_matrix()
    pose = find_pose(model, generate("bed", UNSEEN).moved(slight))
    assert turn_degrees(pose.rotation @ slight) < 0.2
    for seed in range(5):
        cloud = Shape(simplify(generate("airplane", UNSEEN + seed)).vertices).moved(tilt(seed))
        upright = cloud.moved(find_pose(model, cloud).rotation)
        assert np.array_equal(find_pose(model, upright).rotation, np.eye(3))


def test_a_sloping_seat_does_not_tilt_a_thing_that_stands_on_its_feet(model):
    legs = [tube([(x, 0, z), (x, 0.5, z / 2)], 0.02, 5) for x in (-0.4, 0.4) for z in (-0.5, 0.5)]
    feet = [ball(0.03).at(x, 0, z) for x in (-0.4, 0.4) for z in (-0.5, 0.5)]
    slope = Rotation.from_rotvec([3, 0, 0], degrees=True).as_matrix()
    seat, rest = box((-0.4, 0.4), (0.45, 0.6), (-0.3, 0.3)), join(legs + feet)
    vertices = np.vstack([seat.vertices @ slope.T, rest.vertices])
    stool = Shape(vertices, np.vstack([seat.faces, rest.faces + len(seat.vertices)]))
    assert np.array_equal(find_pose(model, stool).rotation, np.eye(3))


def test_chairs_that_are_wider_than_tall_come_upright(model):
    turns = ROTATIONS[np.random.default_rng(0).integers(24, size=10)]
    chairs = [generate("wide_chair", UNSEEN + i).moved(turn) for i, turn in enumerate(turns)]
    poses = [find_pose(model, chair, category="chair") for chair in chairs]
    assert sum(np.array_equal(p.rotation, t.T) for p, t in zip(poses, turns, strict=True)) >= 9


@pytest.mark.parametrize("frame", [Frame(), Frame("+Z", "-Y")])
def test_a_table_takes_the_smallest_turn_and_is_sure(model, frame):
    table = generate("table", UNSEEN)
    for turn in ROTATIONS:
        pose = find_pose(model, table.moved(turn), frame=frame)
        least = turn_degrees(frame.matrix @ ROTATIONS[YAWS] @ turn.T).min()
        assert (pose.rotation @ turn)[1, 1] == 1
        assert turn_degrees(frame.matrix @ pose.rotation) == pytest.approx(least)
        assert pose.status == "aligned"


def test_things_of_any_kind_come_upright_and_get_no_made_up_category(model):
    kinds = [
        "bookcase",
        "table_lamp",
        "capped_bottle",
        "potted_plant",
        "house",
        "bicycle",
        "cooker",
    ]
    turns = np.random.default_rng(0).permutation(ROTATIONS)[: 3 * len(kinds)]
    right = 0
    for seed, (kind, turn) in enumerate(zip(3 * kinds, turns, strict=True)):
        pose = find_pose(model, generate_object(kind, UNSEEN + seed).moved(turn), trust_file=False)
        right += degrees_wrong(pose.rotation @ turn, has_front=False) < 1
        assert pose.category is None
    assert right >= 19


def test_a_bottle_has_no_front_and_is_not_doubtful_for_that(model):
    pose = find_pose(model, generate_object("capped_bottle", UNSEEN))
    assert (pose.status, pose.front_confidence) == ("aligned", None)
    assert np.array_equal(pose.rotation, np.eye(3))


@pytest.mark.parametrize("scene", SCENES)
def test_scenery_does_not_mislead_the_pose(model, scene):
    staged = SCENES[scene](generate("chair", UNSEEN), np.random.default_rng(0))
    for turn in ROTATIONS[::8]:
        pose = find_pose(model, staged.moved(turn))
        assert np.array_equal(pose.rotation, turn.T) and pose.category == "chair"


def test_a_given_category_is_taken_as_typed_or_refused(model):
    assert find_pose(model, generate("chair", UNSEEN), category=" Sofas").category == "sofa"
    with pytest.raises(UsageError, match="chair, sofa"):
        find_pose(model, generate("chair", UNSEEN), category="lamp")


def test_candidates_are_the_24_poses_best_first(model):
    pose = find_pose(model, generate("car", UNSEEN).moved(tilt(1)))
    chances = [candidate.probability for candidate in pose.candidates]
    assert chances == sorted(chances, reverse=True)
    assert np.array_equal(pose.candidates[0].rotation, pose.rotation)
    others = [candidate.rotation @ pose.rotation.T for candidate in pose.candidates]
    assert {str(np.rint(m) + 0.0) for m in others} == {str(m + 0.0) for m in ROTATIONS}


def test_points_and_voxels_are_posed_as_their_mesh_is(model):
    chair = generate("chair", UNSEEN).moved(ROTATIONS[9])
    points = Shape(np.random.default_rng(0).permutation(simplify(chair).vertices)[:2000])
    cells = Shape(np.argwhere(voxelise(chair, 32)) * 1.0, cell_size=1.0)
    for shape in (points, cells):
        assert np.array_equal(find_pose(model, shape).rotation, ROTATIONS[9].T)


@pytest.mark.parametrize(
    "shape",
    [
        Shape(np.array([[0.0, 0, 0], [1, 2, 3]])),
        Shape(np.eye(3), np.array([[0, 1, 2]])),
        Shape(np.outer(range(3), [1.0, 0, 0]), np.array([[0, 1, 2]])),
        Shape(np.outer(range(500), [1.0, 1, 0])),
        Shape(np.repeat(np.eye(3), 200, axis=0)),
    ],
    ids=["two points", "a triangle", "a triangle with no area", "a line", "repeated points"],
)
def test_a_degenerate_shape_is_unsure_and_no_crash(model, shape):
    assert find_pose(model, shape).status == "unsure"


@pytest.mark.parametrize("turn", [ROTATIONS[5], tilt(1)], ids=["square", "askew"])
def test_a_reader_searches_only_an_askew_shapes_axes_and_the_pose_is_the_same(model, turn):
    chair = generate("chair", UNSEEN).moved(turn)
    survey = Survey(chair, model.resolution)
    survey.work_ahead()
    assert ("other_guesses" in vars(survey)) == (not np.array_equal(turn, ROTATIONS[5]))
    ahead, at_once = find_pose(model, deepcopy(survey)), find_pose(model, chair)
    assert np.array_equal(ahead.rotation, at_once.rotation)
    assert ahead.confidence == at_once.confidence
