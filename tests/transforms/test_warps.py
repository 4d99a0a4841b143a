import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from qae_studio.geometry.generated import generate
from qae_studio.inference.correspond import prepare
from qae_studio.nn import quotient_loss
from qae_studio.transforms.warps import Warp
from qae_studio.transforms.warps_family import VolumeWarps
from qae_studio.transforms.warps_fit import fit_warp

SEEDS = st.integers(0, 10_000)
MIRROR = np.array([-1, 1, 1])
CELLS = (np.indices((24,) * 3).reshape(3, -1).T + 0.5) / 24 - 0.5


def rough_warp(seed, size):
    random = np.random.default_rng(seed)
    velocities = size * random.normal(size=(7, 7, 7, 3)).astype(np.float32)
    return Warp(velocities), random.uniform(-0.7, 0.7, (100, 3))


def smooth_warp(seed, spread):
    return Warp(VolumeWarps(spread=spread).sample(1, np.random.default_rng(seed))[0].numpy())


def blobs(points):
    return torch.tensor(np.sin(9 * points + [0, 1, 2]).prod(axis=1) / 2 + 0.5).view(1, 24, 24, 24)


@pytest.fixture(scope="module")
def chairs():
    return [prepare(generate("chair", seed)).samples for seed in (1, 2)]


@given(SEEDS, st.floats(0, 0.15))
def test_a_point_returns(seed, size):
    warp, points = rough_warp(seed, size)
    assert np.abs(warp(warp(points), -1) - points).max() < 1e-3


@given(SEEDS, st.floats(0, 0.4))
def test_nothing_folds_even_where_the_same_displacements_would(seed, size):
    warp, points = rough_warp(seed, size)
    nudged = warp((points[:, None] + 1e-4 * np.vstack([np.eye(3), -np.eye(3)])).reshape(-1, 3))
    ahead, behind = nudged.reshape(-1, 2, 3, 3).swapaxes(0, 1)
    assert (np.linalg.det(ahead - behind) > 0).all()


@settings(max_examples=4)
@given(SEEDS)
def test_a_known_warp_is_recovered(chairs, seed):
    ours = chairs[0]._replace(symmetric=False)
    moved = smooth_warp(seed, 0.08)(ours.points)
    # Other samples of the same surface, so that no point has its twin.
    found = fit_warp(ours, type(ours)(moved[::-1], ours.traits[::-1]))
    before, after = (np.linalg.norm(p - moved, axis=1) for p in (ours.points, found(ours.points)))
    assert after.mean() < before.mean() / 5


def test_a_surface_does_not_move_off_its_own_copy(chairs):
    assert not fit_warp(chairs[0], chairs[0]).velocities.any()


def test_swapping_gives_the_inverse_and_symmetric_shapes_a_symmetric_warp(chairs):
    there, back, points = fit_warp(*chairs), fit_warp(*chairs[::-1]), chairs[0].points
    assert np.abs(there(points) - points).max() > 0.03
    assert np.abs(back(there(points)) - points).max() < 2e-3
    assert np.allclose(there(points * MIRROR), there(points) * MIRROR, atol=1e-4)


@settings(max_examples=5)
@given(SEEDS)
def test_a_warped_grid_shows_what_was_where_the_warp_leads(seed):
    warp, grid = smooth_warp(seed, 0.05), blobs(CELLS).float()
    warped = VolumeWarps().transform(grid, torch.tensor(warp.velocities)[None])
    cells = (warp(CELLS).T + 0.5) * 24 - 0.5
    expected = ndimage.map_coordinates(grid[0].numpy(), cells, order=1, mode="nearest")
    assert np.abs(warped.numpy().ravel() - expected).max() < 0.02


@settings(max_examples=5)
@given(SEEDS, st.booleans())
def test_the_quotient_loss_is_blind_to_the_familys_warps(seed, mirrored):
    family, grid = VolumeWarps(mirrored=mirrored), blobs(CELLS).float()
    assert torch.allclose(family.transform(grid, family.identity(1)), grid, atol=1e-5)
    assert family.closest(grid, grid).abs().max() < 1e-5
    output = family.transform(grid, family.sample(1, np.random.default_rng(seed)))
    plain, quotient = (
        quotient_loss(output, grid, family, members=members)
        for members in (family.identity(1), None)
    )
    assert quotient < plain / 20
