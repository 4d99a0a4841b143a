"""Groups, beyond the two frames of test_teaching.py."""

from functools import cache

import numpy as np
import pytest

from qae_studio.geometry.cube import nearest_rotation, rotate_grid
from qae_studio.geometry.generated import generate
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference import groups

REVERSAL = np.diag([-1.0, 1, -1])


@cache
def grid(kind, seed):
    return voxelise(generate(kind, 4_000_000 + seed), 32)


def members(grids):
    return [group.members for group in groups.find_groups(grids, ["thing"] * len(grids))]


@pytest.mark.parametrize("anchors", [128, 8])
def test_a_reversed_car_is_a_group_of_its_own(anchors, monkeypatch):
    monkeypatch.setattr(groups, "_MOST_ANCHORS", anchors)
    cars = [grid("car", seed) for seed in range(12)]
    cars[0] = rotate_grid(cars[0], nearest_rotation(REVERSAL))
    _, stray = groups.find_groups(cars, ["car"] * 12)
    assert stray.members == (0,) and np.array_equal(stray.onto_main, REVERSAL)


@pytest.mark.parametrize("kind", ["car", "chair", "table"])
@pytest.mark.parametrize("count", [2, 3, 4, 6, 12])
def test_upright_shapes_stay_one_group(kind, count):
    assert len(members([grid(kind, seed) for seed in range(count)])) == 1


def test_of_two_shapes_one_that_lies_is_set_apart():
    assert len(members([grid("chair", 0), rotate_grid(grid("chair", 1), 12)])) == 2


def test_copies_of_a_shape_with_no_pose_are_one_group():
    assert members([np.ones((32, 32, 32), bool)] * 3) == [(0, 1, 2)]
