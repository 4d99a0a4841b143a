"""The paper's parts, as a user's own script calls them."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from qae_studio.geometry.cube import rotate_grid
from qae_studio.nn import (
    FiniteGroup,
    OrbitPooling,
    closest_member,
    cube_rotations,
    mirror,
    planar_rotations,
    quotient_loss,
)
from qae_studio.transforms.cube import CubeRotations
from qae_studio.transforms.planar import PlanarRotations
from qae_studio.transforms.splines import SplineWarps
from qae_studio.transforms.splines_settings import WarpSettings

FLIPS = [lambda x: x, lambda x: x.flip(-1)]
GROUPS = {
    "functions": (FiniteGroup(FLIPS[::-1]), (7,)),
    "mirror": (mirror(-2), (3, 4, 5)),
    "points": (FiniteGroup([torch.eye(3), np.diag([-1, 1, 1])]), (10, 3)),
    "transpose": (FiniteGroup.on_grids([np.eye(2), [[0, 1], [1, 0]]]), (2, 5, 5)),
    "quarter turns": (planar_rotations(4), (3, 5, 5)),
    "cube": (cube_rotations(), (2, 3, 3, 3)),
    "fast cube": (CubeRotations(4), (4, 4, 4)),
}
X = torch.rand(4, 6, generator=torch.Generator().manual_seed(0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GROUPS)
@settings(max_examples=3)
@given(st.integers(0, 2**31))
def test_code_and_loss_are_invariant_and_the_loss_is_the_least_plain_one(name, seed):
    torch.manual_seed(seed)
    group, shape = GROUPS[name]
    x, output = torch.rand(3, *shape), torch.rand(3, *shape, requires_grad=True)
    pooling = OrbitPooling(nn.Sequential(nn.Flatten(), nn.Linear(x[0].numel(), 4)), group)
    views = group.orbit(x).unbind(dim=1)
    least = torch.stack([(output - view).square().flatten(1).mean(dim=1) for view in views]).amin(0)
    for view in views:
        torch.testing.assert_close(pooling(view), pooling(x))
        torch.testing.assert_close(quotient_loss(output, view, group, reduction="none"), least)
    torch.testing.assert_close(
        torch.autograd.grad(quotient_loss(output, x, group), output),
        torch.autograd.grad(least.mean(), output),
    )
    assert group.transform(x, group.identity(3)).equal(x)


@pytest.mark.parametrize(
    ("distance", "plain"),
    [
        ("mse", functional.mse_loss),
        ("l1", functional.l1_loss),
        ("cross-entropy", functional.binary_cross_entropy_with_logits),
        (nn.HuberLoss(reduction="none"), functional.huber_loss),
    ],
)
def test_each_distance_is_the_one_that_it_names(distance, plain):
    output = X.roll(1, 0) - 0.5
    least = [min(plain(o, x), plain(o, x.flip(-1))) for o, x in zip(output, X, strict=True)]
    torch.testing.assert_close(quotient_loss(output, X, FLIPS, distance, "sum"), sum(least))
    torch.testing.assert_close(quotient_loss(output, X, FLIPS, distance), sum(least) / 4)


def test_the_shipped_groups_are_the_studios_own():
    grids, pictures = torch.rand(1, 4, 4, 4), torch.rand(2, 8, 8)
    for turn, view in enumerate(cube_rotations().orbit(grids)[0]):
        assert np.array_equal(view, rotate_grid(grids[0].numpy(), turn))
    turned = planar_rotations().orbit(pictures[:, None])[:, :, 0]
    torch.testing.assert_close(turned, PlanarRotations(8).orbit(pictures))
    assert closest_member(pictures.rot90(1, (1, 2)), pictures, planar_rotations()).tolist() == [
        9,
        9,
    ]
    assert closest_member(pictures.rot90(1, (1, 2)), pictures, planar_rotations(4))[0] == 1


def test_partial_pooling_samples_in_training_only():
    seen = []
    pooling = OrbitPooling(lambda x: seen.append(len(x)) or x, cube_rotations(), samples=8)
    pooling(torch.rand(1, 2, 2, 2))
    pooling.eval()(torch.rand(1, 2, 2, 2))
    assert seen == [8, 24]


def test_a_continuous_family_is_pooled_over_fixed_samples_in_use():
    warps, pictures = SplineWarps(16, WarpSettings()), torch.rand(2, 16, 16)
    pooling = OrbitPooling(nn.Flatten(), warps, samples=3)
    assert not pooling(pictures).equal(pooling(pictures))
    assert pooling.eval()(pictures).equal(pooling(pictures))
    with pytest.raises(ValueError, match="samples"):
        OrbitPooling(nn.Flatten(), warps)
    with pytest.raises(ValueError, match="cannot minimise"):
        quotient_loss(pictures, pictures, warps, "l1")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: quotient_loss(X, X, FLIPS, "msee"), "'msee'"),
        (lambda: quotient_loss(X, X, FLIPS, nn.MSELoss()), "batch axis"),
        (lambda: quotient_loss(X, X, FLIPS, reduction="max"), "reduction"),
        (lambda: quotient_loss(X, X[:, None], FLIPS), "(4, 1, 6)"),
        (lambda: quotient_loss(X.numpy(), X, FLIPS), "tensor"),
        (lambda: quotient_loss(FLIPS, X, X), "tensor"),
        (lambda: quotient_loss(X, X, FLIPS[1:]), "identity"),
        (lambda: quotient_loss(X, X, FLIPS[1]), "list of functions"),
        (lambda: quotient_loss(X, X, []), "list of functions"),
        (lambda: quotient_loss(X, X, "cube"), "list of functions"),
        (lambda: quotient_loss(X, X, mirror(0)), "first axis"),
        (lambda: quotient_loss(X, X, [FLIPS[0], lambda x: x[:, 1:]]), "keep the shape"),
        (lambda: quotient_loss(X, X, [np.eye(3)]), "last axis of 3"),
        (lambda: quotient_loss(X, X, cube_rotations()), "3 axes"),
        (lambda: quotient_loss(X, X, CubeRotations(4)), "(4, 4, 4)"),
        (lambda: quotient_loss(*torch.rand(2, 1, 8, 8, 8), CubeRotations(4)), "(4, 4, 4)"),
        (lambda: OrbitPooling(mirror(), nn.Identity()), "encoder first"),
        (lambda: OrbitPooling(nn.Identity(), FLIPS, samples=3), "from 1 to 2"),
        (lambda: OrbitPooling(lambda x: (x, x), FLIPS)(X), "one tensor"),
        (lambda: FiniteGroup.on_grids([np.eye(2), np.full((2, 2), 0.7)]), "swap and flip"),
        (lambda: planar_rotations(7), "divide"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        call()


def test_transformations_that_are_no_group_work_with_a_warning():
    with pytest.warns(UserWarning, match="do not form a group"):
        assert quotient_loss(X.roll(1, 1), X, [FLIPS[0], lambda x: x.roll(1, 1)]) == 0


def test_the_example_shows_a_gain_and_an_invariant_code(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples/own_autoencoder.py"), None, "__main__")
    plain, moved, quotient, unmoved = map(float, re.findall(r"\d\.\d+", capsys.readouterr().out))
    assert quotient < 0.7 * plain and unmoved < 1e-4 < moved
