"""What must hold over all 24 rotations, whatever the weights."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.plain_orbit import PlainOrbitEncoder
from qae_studio.geometry import voxels
from qae_studio.geometry.cube import PRODUCT, ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.learning import dataset
from qae_studio.learning.domains import domain_of
from qae_studio.learning.grids import fill
from qae_studio.learning.optimiser import orthogonalised
from qae_studio.learning.settings import TrainSettings
from qae_studio.nn import closest_member, quotient_loss
from qae_studio.transforms.cube import CubeRotations

seeds = st.integers(0, 2**31)
few = settings(max_examples=5)
ALL = torch.arange(24)


def network_and_grid(seed, resolution=16):
    torch.manual_seed(seed)
    grid = (torch.rand(1, *[resolution] * 3) < 0.3).float()
    grid[:, : resolution // 2, : resolution // 2] = 0  # empty blocks take another path
    domain = domain_of(TrainSettings(resolution=resolution, latent_size=32))
    return domain.network(domain.architecture(2)), grid


@few
@given(seeds)
def test_the_code_is_invariant_and_the_scores_are_equivariant(seed):
    network, grid = network_and_grid(seed)
    with torch.no_grad():
        codes, scores = network(CubeRotations(16).orbit(grid)[0], ALL)
    assert scores.poses[0].std() > 1e-2
    for turn in range(24):
        assert torch.allclose(codes[turn], codes[0], atol=1e-4)
        assert torch.allclose(scores.poses[turn], scores.poses[0][:, PRODUCT[:, turn]], atol=1e-4)
        assert np.allclose(scores.tilt[turn], ROTATIONS[turn] @ scores.tilt[0].numpy(), atol=1e-6)


@few
@given(seeds)
def test_the_quotient_loss_is_invariant_and_its_rotation_is_equivariant(seed):
    _, grid = network_and_grid(seed)
    family, logits = CubeRotations(16), torch.randn(1, 16, 16, 16)
    views = family.orbit(grid)[0][:, None]
    losses = [float(quotient_loss(logits, view, family, "cross-entropy")) for view in views]
    members = [int(closest_member(logits, view, family, "cross-entropy")) for view in views]
    assert losses == pytest.approx(losses[:1] * 24)
    assert set(PRODUCT[members, range(24)]) == {members[0]}
    plain = [quotient_loss(logits, grid, family, "cross-entropy", members=m[None]) for m in ALL]
    assert losses[0] == pytest.approx(float(min(plain)))


@pytest.mark.parametrize("resolution", [16, 32, 64])
def test_the_fast_orbit_equals_the_plain_one_in_values_and_gradients(resolution):
    network, grid = network_and_grid(0, resolution)
    grids = torch.cat([grid, grid.flip(1)])
    weights = torch.randn(24, 2, network.architecture.view_size)
    results = []
    for encoder in (network.encoder, PlainOrbitEncoder(network.encoder, resolution)):
        views = encoder(grids, ALL)
        gradients = torch.autograd.grad((views * weights).sum(), list(network.encoder.parameters()))
        results.append([views, *gradients])
    for fast, plain in zip(*results, strict=True):
        assert (fast - plain).norm() < 1e-3 * plain.norm()


def test_partial_pooling_sees_the_same_views():
    network, grid = network_and_grid(1)
    some = torch.tensor([17, 3, 8])
    assert torch.allclose(network.encoder(grid, some), network.encoder(grid, ALL)[some], atol=1e-5)


@given(seeds)
def test_training_fills_a_surface_as_reading_does(seed):
    surface = np.random.default_rng(seed).random((8, 8, 8)) < 0.3
    filled = fill(torch.tensor(surface[None]).float())[0]
    assert np.array_equal(filled, voxels.fill(surface))


def test_training_sees_the_grid_that_posing_sees():
    chair = generate("chair", 0)
    data = dataset.Dataset(
        [dataset.Example(pack(voxels.shell_cells(chair, 32)))], 32, torch.device("cpu")
    )
    grid = voxels.voxelise(chair, 32)
    assert (data.grids(np.array([0]))[0].numpy() != grid).sum() < 0.04 * grid.sum()


@given(seeds, st.sampled_from([(8, 40), (40, 8), (16, 16)]), st.floats(1e-6, 1e3))
def test_muon_evens_out_a_steps_singular_values_and_keeps_their_directions(seed, shape, scale):
    torch.manual_seed(seed)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    step = orthogonalised(left * torch.logspace(0, -2, min(shape)) * scale @ right)
    values = left.T @ step @ right.T
    assert torch.allclose(values, values.diagonal().diag(), atol=0.02)
    assert values.diagonal().min() > 0.6 and values.diagonal().max() < 1.3
