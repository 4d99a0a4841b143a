from itertools import product

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from qae_studio.bundled import DEFAULT_MODEL
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.cube import ROTATIONS, rotate_grid
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.groups import find_groups
from qae_studio.inference.models import open_model
from qae_studio.inference.posing import find_pose, weigh
from qae_studio.inference.teach import portrait_of, teach
from qae_studio.learning.coalign import describe
from scripts.objects.others import generate_any
from tests.cabinets import cabinet

UNSEEN = 4_000_000
THIRD_TURN = 12  # not its own inverse, so a mixed-up direction shows


def shapes(kind, seeds):
    return [generate_any(kind, UNSEEN + seed) for seed in seeds]


def grids(kind, seeds, turn=0):
    return [rotate_grid(voxelise(shape, 32), turn) for shape in shapes(kind, seeds)]


def test_two_frames_make_two_groups_and_one_turns_onto_the_other():
    assert not np.array_equal(ROTATIONS[THIRD_TURN], ROTATIONS[THIRD_TURN].T)
    mixed = grids("chair", range(4), THIRD_TURN) + grids("chair", range(4, 14)) + grids("gear", [0])
    main, other = find_groups(mixed, ["chair"] * 14 + [None])
    assert (main.members, other.members) == (tuple(range(4, 14)), (0, 1, 2, 3))
    assert np.array_equal(main.onto_main, np.eye(3))
    assert np.array_equal(other.onto_main, ROTATIONS[THIRD_TURN].T)
    assert np.allclose(other.mean, np.mean(mixed[:4], axis=0))


def test_shapes_in_one_frame_make_one_group_a_category():
    names = ["chair"] * 8 + ["car"] * 6 + ["bed"]
    groups = find_groups(
        grids("chair", range(8)) + grids("car", range(6)) + grids("bed", [0]), names
    )
    assert [(group.category, len(group.members)) for group in groups] == [
        ("chair", 8),
        ("car", 6),
        ("bed", 1),
    ]


def taught_with(model, upright, category=None):
    portraits = [portrait_of(Survey(shape, 32), np.eye(3), 32) for shape in upright]
    return teach(model, portraits, [category] * len(portraits))


def test_shapes_like_a_lesson_follow_it_however_sure_the_orienter_is(model):
    lying = ROTATIONS[THIRD_TURN]
    taught = taught_with(model, [mug.moved(lying) for mug in shapes("mug", range(4))], "cup")
    for mug, turn in zip(shapes("mug", range(4, 10)), ROTATIONS[::3], strict=False):
        pose = find_pose(taught, mug.moved(turn))
        assert np.allclose(pose.rotation @ turn, lying)
        assert (pose.category, pose.status) == ("cup", "aligned")


def test_a_lesson_tells_the_sides_of_a_box_apart_by_its_seams(model):
    lying = ROTATIONS[THIRD_TURN]
    taught = taught_with(model, [cabinet(0).moved(lying)])
    for turn in ROTATIONS[::5]:
        assert np.allclose(find_pose(taught, cabinet(1).moved(turn)).rotation @ turn, lying)


def test_a_lesson_changes_nothing_of_a_shape_unlike_it(model):
    taught = taught_with(model, [shapes("mug", [0])[0].moved(ROTATIONS[THIRD_TURN])])
    askew = Rotation.from_rotvec([0.3, 0.2, 0.5]).as_matrix()
    for kind, turn in product(("bottle", "chair"), (np.eye(3), askew)):
        survey = Survey(shapes(kind, [0])[0].moved(turn), 32)
        assert weigh(taught, survey).as_json() == weigh(model, survey).as_json()


def test_a_lesson_does_not_sway_the_folder_of_the_shapes_that_follow_it(model):
    (chair,) = shapes("chair", [0])
    taught, survey = taught_with(model, [chair.moved(ROTATIONS[THIRD_TURN])]), Survey(chair, 32)
    assert weigh(taught, survey).taught is not None
    assert np.array_equal(weigh(taught, survey).odds, weigh(model, survey).odds)


def test_a_later_correction_replaces_an_earlier_one(model):
    (chair,) = shapes("chair", [0])
    taught = taught_with(model, [chair.moved(ROTATIONS[THIRD_TURN])], "chair")
    assert np.array_equal(find_pose(taught, chair).rotation, ROTATIONS[THIRD_TURN])
    again = taught_with(taught, [chair.moved(ROTATIONS[5])], "chair")
    assert np.array_equal(find_pose(again, chair).rotation, ROTATIONS[5])


def test_corrections_saved_before_the_orienter_still_teach_and_pose_other_kinds(model, tmp_path):
    with reading_tensors(DEFAULT_MODEL, "model", 1) as (tensors, stored):
        tensors["lessons"] = describe(torch.tensor(np.array(grids("chair", [0], THIRD_TURN))))
    stored = {key: value for key, value in stored.items() if key != "general"}
    write_tensors(tmp_path / "old", "model", 1, tensors, stored | {"lesson_categories": ["chair"]})
    old = open_model(tmp_path / "old", "cpu")
    assert np.array_equal(find_pose(old, shapes("chair", [0])[0]).rotation, ROTATIONS[THIRD_TURN])
    survey = Survey(shapes("bottle", [0])[0], 32)
    assert weigh(old, survey).as_json() == weigh(model, survey).as_json()
