"""The first common frame, which is found with no network."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from qae_studio.geometry.cube import rotate_grid
from qae_studio.geometry.generated import generate
from qae_studio.geometry.planar import turn_depth
from qae_studio.geometry.voxels import voxelise
from qae_studio.learning import consensus
from qae_studio.learning.sketches import grid_sketches, picture_sketches
from qae_studio.transforms.cube import CUBE
from qae_studio.transforms.planar import PLANAR
from tests.depth_images import upright


@cache
def grid(kind, seed):
    return voxelise(generate(kind, 4_000_000 + seed), 32)


def described(grids, turns):
    turned = np.stack([rotate_grid(each, turn) for each, turn in zip(grids, turns, strict=True)])
    return grid_sketches().describe(torch.tensor(turned))


def landings(grids, marked=0):
    turns = np.random.default_rng(0).integers(24, size=len(grids))
    turns[:marked] = 0
    aligned = np.arange(len(grids)) < marked
    scores = consensus.pose_scores(described(grids, turns), aligned, grid_sketches())
    return CUBE.product[scores.argmax(axis=1), turns]


def test_turning_a_grid_only_shuffles_its_sketch():
    sketches = described([grid("chair", 0)] * 24, range(24))
    assert torch.allclose(sketches, sketches[0][grid_sketches().sources], atol=1e-5)
    assert (sketches[1:] @ sketches[0]).max() < 0.99


def test_turning_a_picture_shuffles_its_sketch_by_that_very_turn():
    kind = picture_sketches()
    pictures = np.stack([turn_depth(upright(0), 10 * step) for step in range(36)])
    sketches = kind.describe(torch.tensor(pictures))
    alike = sketches @ sketches[0][kind.sources].T
    assert alike.argmax(dim=1).tolist() == list(range(36)) and alike.diagonal().min() > 0.95


@pytest.mark.parametrize("group", [CUBE, PLANAR], ids=["cube", "planar"])
@settings(max_examples=5)
@given(st.integers(0, 2**31))
def test_the_fourier_blocks_invert_the_whole_kernel(group, seed):
    """But for the ridge, and the constant part, which holds no pose."""
    features = np.random.default_rng(seed).normal(size=(3, 200, group.order))
    turned = features[:, :, group.product[group.inverse]]
    kernel = torch.tensor(np.einsum("ifgk,jfk->igj", turned, features)).float() / 200
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(consensus, "_RIDGE", 0.0)
        inverse = consensus._inverse(kernel, group)
    relative = group.product[group.inverse].T  # <h x, g y> = <g⁻¹ h x, y>
    first, second = (
        table[:, relative].permute(0, 1, 3, 2).reshape(3 * group.order, -1)
        for table in (kernel, inverse)
    )
    centring = torch.eye(3).kron(torch.eye(group.order) - 1 / group.order)
    assert torch.allclose(first @ second, centring, atol=1e-3)


@pytest.mark.parametrize("kind", ["chair", "airplane"])
def test_one_marked_shape_stands_the_others_upright(kind):
    assert (landings([grid(kind, seed) for seed in range(20)], marked=1) == 0).sum() >= 18


def test_shapes_beyond_the_anchors_join_their_frame(monkeypatch):
    monkeypatch.setattr(consensus, "MOST_ANCHORS", 10)
    frames = landings([grid("chair", seed) for seed in range(20)])
    assert (frames[10:] == np.bincount(frames[:10]).argmax()).sum() >= 9


def test_a_library_that_mostly_agrees_keeps_its_own_frame():
    turns = [7] * 9 + [1, 2, 3]
    sketches = described([grid("chair", seed) for seed in range(12)], turns)
    scores = consensus.pose_scores(sketches, np.zeros(12, bool), grid_sketches())
    assert CUBE.product[scores.argmax(axis=1), turns].tolist() == [7] * 12


def test_one_wrong_mark_among_three_is_outvoted():
    sketches = described([grid("chair", seed) for seed in range(6)], [0, 0, 5, 9, 2, 3])
    scores = consensus.pose_scores(sketches, np.arange(6) < 3, grid_sketches())
    assert CUBE.product[scores.argmax(axis=1)[3:], [9, 2, 3]].tolist() == [0, 0, 0]


@pytest.mark.parametrize("count", [1, 2, 5])
def test_copies_of_one_shape_meet(count):
    assert len(set(landings([grid("chair", 0)] * count))) == 1


def test_shapes_with_no_pose_at_all_are_no_trouble():
    cubes = described([np.ones((32, 32, 32), bool)] * 4, range(4))
    assert np.isfinite(consensus.pose_scores(cubes, np.zeros(4, bool), grid_sketches())).all()


def test_marks_in_two_families_stand_both_upright_though_they_fit_best_otherwise():
    def families(marked):
        standing = [grid("chair", seed) for seed in range(12)]
        lying = [rotate_grid(grid("sofa", seed), 5) for seed in range(6)]
        return landings([lying[0], lying[1], standing[0], *lying[2:], *standing[1:]], marked)

    assert len(set(families(marked=0))) > 1
    assert (families(marked=3) == 0).sum() >= 16
