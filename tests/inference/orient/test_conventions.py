"""Folders of made-up evidence, so that no network's figures matter."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.geometry.cube import PRODUCT, ROTATIONS, UP_OF, YAWS, nearest_rotation
from qae_studio.geometry.frames import AXES, Frame, Stated
from qae_studio.inference.orient.conventions import folders, infer, prior_alone
from qae_studio.inference.orient.deciding import decide
from qae_studio.inference.orient.evidence import Evidence

Z_UP = nearest_rotation(Frame.with_up("+Z").matrix.T)
UPSIDE_DOWN = nearest_rotation(np.diag([-1, -1, 1]))


def seen(chances, **fields):
    odds = np.full(24, (1 - sum(chances.values())) / 24)
    odds[list(chances)] += list(chances.values())
    return Evidence(fields.pop("frame", Frame()), odds, **fields)


def posed(shapes):
    named = {Path(f"lib/{number:03}"): shape for number, shape in enumerate(shapes)}
    priors, conventions = infer(named)
    return [decide(shape, priors[path], shape.frame) for path, shape in named.items()], conventions


def alone(shape):
    return decide(shape, prior_alone(shape), shape.frame)


def taken(pose):
    return nearest_rotation(pose.rotation)


def test_a_weak_guess_leaves_a_file_as_it_stands_and_a_strong_one_turns_it():
    assert taken(alone(seen({UPSIDE_DOWN: 0.6, 0: 0.3}))) == 0
    strong = alone(seen({UPSIDE_DOWN: 0.9999}))
    assert (taken(strong), strong.status) == (UPSIDE_DOWN, "aligned")


def test_a_file_is_heard_in_the_frame_that_it_declares():
    frame = Frame("+Z", "+X")
    assert np.array_equal(alone(seen({}, frame=frame)).rotation, frame.matrix.T)


def test_a_folders_convention_carries_its_doubtful_shapes_but_not_a_sure_stray():
    shapes = [seen({Z_UP: 0.95})] * 14 + [seen({0: 0.5, Z_UP: 0.2}), seen({UPSIDE_DOWN: 0.9999})]
    poses, (convention,) = posed(shapes)
    assert list(map(taken, poses)) == [Z_UP] * 15 + [UPSIDE_DOWN]
    assert convention.words == "15 of these 16 are Z-up"
    assert posed(shapes[:15])[1][0].words == "these 15 are Z-up"


def test_in_a_jumble_the_files_pose_counts_for_nothing():
    shapes = [seen({pose % 24: 0.95}) for pose in range(96)] + [seen({UPSIDE_DOWN: 0.5, 0: 0.35})]
    poses, (convention,) = posed(shapes)
    assert taken(poses[-1]) == UPSIDE_DOWN and convention.up is None


def test_one_mistake_on_many_near_copies_does_not_tip_their_folder():
    doubtful = seen({UPSIDE_DOWN: 0.7, 0: 0.25})
    assert set(map(taken, posed([replace(doubtful, features=np.eye(30)[0])] * 30)[0])) == {0}
    unlike = [replace(doubtful, features=features) for features in np.eye(30)]
    assert set(map(taken, posed(unlike)[0])) == {UPSIDE_DOWN}


def test_a_front_in_doubt_stays_and_a_shape_with_none_is_sure():
    doubtful = alone(seen({YAWS[1]: 0.75, YAWS[2]: 0.2, 0: 0.049}))
    assert (taken(doubtful), doubtful.status) == (0, "unsure")
    assert doubtful.up_confidence > 0.99 > 0.5 > doubtful.front_confidence
    vase = alone(seen(dict.fromkeys(YAWS.tolist(), 0.249), has_front=False))
    assert (taken(vase), vase.status, vase.front_confidence) == (0, "aligned", None)


def test_poses_that_a_symmetry_exchanges_count_as_one():
    twins = {5: 0.499, PRODUCT[5, UPSIDE_DOWN]: 0.499}
    plain, symmetric = seen(twins), seen(twins, symmetries=((0, UPSIDE_DOWN),))
    assert decide(plain, np.ones(24), Frame()).status == "unsure"
    assert decide(symmetric, np.ones(24), Frame()).status == "aligned"


@given(st.integers(0, 23), st.sampled_from(list(AXES)), st.booleans())
def test_no_guess_overrules_what_the_user_states(guess, up, askew):
    shape = seen({guess: 1.0}, has_front=bool(guess % 2))
    if askew:
        axes = Rotation.random(random_state=guess).as_matrix()
        shape = replace(shape, odds=np.r_[np.zeros(24), shape.odds], other_axes=axes)
    front = Frame.with_up(up).front
    assert tuple(alone(shape.given(Stated(up))).rotation[1]) == AXES[up]
    assert tuple(alone(shape.given(Stated(front=front))).rotation[2]) == AXES[front]
    whole = alone(shape.given(Stated(up, front)))
    assert np.array_equal(whole.rotation, Frame(up, front).matrix.T) and whole.status == "aligned"


@given(st.integers(0, 1000), st.integers(1, 12))
def test_the_order_of_the_files_and_a_trip_through_json_change_nothing(seed, count):
    random = np.random.default_rng(seed)
    shapes = {
        Path(f"lib/{number}"): Evidence(Frame(), random.dirichlet(np.full(24, 0.1)) + 1e-6)
        for number in range(count)
    }
    sent = {p: Evidence.from_json(json.loads(json.dumps(shapes[p].as_json()))) for p in shapes}
    first, second = infer(shapes)[0], infer(dict(reversed(sent.items())))[0]
    assert all(np.array_equal(first[path], second[path]) for path in shapes)


@pytest.mark.parametrize("usual", range(0, 24, 5))
def test_a_second_run_on_the_output_turns_nothing(usual):
    random = np.random.default_rng(usual)
    truths = [*[usual] * 27, *random.integers(24, size=3)]
    shapes = [seen({truth: random.uniform(0.3, 0.99)}) for truth in truths]
    first = list(map(taken, posed(shapes)[0]))
    assert (UP_OF[first[:27]] == UP_OF[usual]).all()
    again = [
        replace(s, odds=s.odds[PRODUCT[:, turn]]) for s, turn in zip(shapes, first, strict=True)
    ]
    assert all(np.array_equal(pose.rotation, ROTATIONS[0]) for pose in posed(again)[0])


def test_small_folders_are_heard_with_their_parent_and_formats_apart():
    ups = {Path(f"lib/{name}/model.obj"): "+Y" for name in "abc"}
    ups |= {Path(f"lib/kit/{name}.obj"): "+Y" for name in "abc"}
    ups |= {Path(f"lib/kit/{name}.stl"): "+Z" for name in "abcd"}
    found = [(str(folder), len(members)) for folder, members in folders(ups)]
    assert found == [("lib", 3), ("lib/kit", 3), ("lib/kit", 4)]
