from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from qae_studio.errors import UsageError
from qae_studio.geometry.depth import depth_map
from qae_studio.geometry.generated import generate
from qae_studio.nn import quotient_loss
from qae_studio.transforms import splines_fit
from qae_studio.transforms.splines import SplineWarps
from qae_studio.transforms.splines_basis import ThinPlateBasis, pixel_centres, to_pixels, to_unit
from qae_studio.transforms.splines_fit import conjugate_gradients
from qae_studio.transforms.splines_masks import COMMON_BOX, Stretch, bounding_box, prepare_mask
from qae_studio.transforms.splines_settings import WARPS, WarpSettings

both_settings = pytest.mark.parametrize("name", list(WARPS))
FREE = {"bending": 0.0, "anchoring": 0.0, "pinning": 0.0}
POINTS = pixel_centres(64)


def prepared(warps, masks):
    return torch.tensor(np.stack([prepare_mask(m, warps.settings) for m in (masks > 0.5).numpy()]))


@cache
def family(name, **changes):
    return SplineWarps(64, replace(WARPS[name], **changes))


@cache
def chairs():
    return torch.tensor(np.stack([depth_map(generate("chair", s)) > 0 for s in (1, 3, 7, 15)]))


def blobs(seed):
    """Smooth, and zero at the frame's edges."""
    centres = np.random.default_rng(seed).uniform(-0.3, 0.3, (5, 2))
    bumps = np.exp(-np.square(POINTS[:, None] - centres).sum(axis=2) / 0.07)
    return torch.tensor(np.tanh(bumps.sum(axis=1))).view(1, 64, 64)


def areas(warps, members):
    slopes = warps.basis.slopes(POINTS)
    return np.linalg.det(np.eye(2) + np.einsum("bik,njk->bnij", members.numpy(), slopes))


def test_the_papers_family_has_five_kernels_and_ten_coefficients():
    warps = family("paper")
    assert warps.identity(1).shape == (1, 2, 5)
    point = np.array([[0.3, -0.1]])
    radii = np.linalg.norm(point - warps.basis.controls, axis=1)
    coefficients = np.arange(10.0).reshape(2, 5)
    expected = point + coefficients @ (radii**2 * np.log(radii))
    np.testing.assert_allclose(warps.basis.warp(coefficients, point), expected)


def test_a_lattice_holds_every_affine_map_and_does_not_call_it_bent():
    basis, matrix = ThinPlateBasis(4), np.array([[0.1, 0.2], [-0.3, 0.05]])
    coefficients = (basis.controls @ matrix.T + (0.1, -0.2)).T
    expected = POINTS + POINTS @ matrix.T + (0.1, -0.2)
    np.testing.assert_allclose(basis.warp(coefficients, POINTS), expected, atol=1e-9)
    assert np.abs(coefficients @ basis.bending).max() < 1e-9


@both_settings
def test_pictures_and_points_are_warped_alike(name):
    warps = family(name)
    member = warps.sample(1, np.random.default_rng(0))
    ramps = torch.tensor(POINTS.T.reshape(2, 64, 64)).float()
    shown = warps.transform(ramps, member.expand(2, -1, -1)).flatten(1).T.numpy()
    expected = warps.basis.warp(member[0].numpy(), POINTS)
    inside = (np.abs(expected) < 0.98).all(axis=1)
    np.testing.assert_allclose(shown[inside], expected[inside], atol=1e-5)
    torch.testing.assert_close(warps.transform(ramps, warps.identity(2)), ramps)


@both_settings
def test_a_known_warp_is_recovered(name):
    warps = family(name, **FREE, iterations=24)
    pictures = prepared(warps, chairs().float())
    known = family(name).sample(4, np.random.default_rng(1))
    targets = warps.transform(pictures, known)
    found = warps.closest(pictures, targets)
    for truth, guess, target in zip(known.numpy(), found.numpy(), targets.numpy(), strict=True):
        on_chair = POINTS[target.ravel() > 0.5]
        wanted = warps.basis.warp(truth, on_chair)
        moved, missed = (
            32 * np.linalg.norm(other - wanted, axis=1).mean()
            for other in (on_chair, warps.basis.warp(guess, on_chair))
        )
        assert missed < min(0.1, moved / 5)


@both_settings
def test_gauss_newton_gets_nearer_than_gradient_descent_which_gets_nearer_than_nothing(name):
    warps = family(name, **FREE)
    pictures = prepared(warps, chairs().float())
    targets = warps.transform(pictures, family(name).sample(4, np.random.default_rng(2)))
    descent = family(name, **FREE, solver="gradient-descent")
    tried = warps.closest(pictures, targets), descent.closest(pictures, targets), warps.identity(4)
    errors = [(warps.transform(pictures, each) - targets).square().mean() for each in tried]
    assert errors[0] < 0.5 * errors[1] < 0.25 * errors[2]


@both_settings
def test_the_jacobian_agrees_with_finite_differences(name):
    warps = SplineWarps(64, WARPS[name]).double()
    picture, member = blobs(0), warps.sample(1, np.random.default_rng(3))
    problem = warps.problem(picture, blobs(1))
    at = problem.standing(member)
    jacobian = problem.jacobian(at)[0].flatten(1)
    steps = 0.02 * torch.eye(member.numel()).double().view(-1, *member.shape[1:])
    many = picture.expand(len(steps), -1, -1)
    ahead, behind = (warps.transform(many, member + sign * steps) for sign in (1, -1))
    differences = (ahead - behind).flatten(1).T / 0.04
    assert (jacobian - differences).norm() < 0.05 * differences.norm()

    # The solver's own products never build the Jacobian, and must equal those that do.
    price = torch.block_diag(*warps.price)
    normal = jacobian.T @ jacobian / len(jacobian) + price
    gradient = at.residuals.flatten() @ jacobian / len(jacobian) + price @ member.flatten()
    torch.testing.assert_close(problem.normal_matrix(at)[0], normal, atol=1e-6, rtol=1e-4)
    torch.testing.assert_close(problem.gradient(at).flatten(), gradient)


@both_settings
def test_the_envelope_gradient_agrees_with_finite_differences(name):
    """Holding the best warp constant gives the derivative of the minimum, which moves it."""
    warps = SplineWarps(64, replace(WARPS[name], iterations=36, conjugate_steps=16)).double()
    picture = blobs(0)
    near = warps.transform(picture, warps.sample(1, np.random.default_rng(4)) / 2)
    logits = (0.8 * near + 0.02).logit().requires_grad_()
    direction = blobs(2)

    def minimum(changed):
        member = warps.closest(picture, changed.sigmoid())
        return warps.problem(picture, changed.sigmoid()).standing(member).cost.item(), member

    quotient_loss(logits.sigmoid(), picture, warps).backward()
    (ahead, first), (behind, second) = (minimum(logits + s * direction) for s in (0.1, -0.1))
    assert (first - second).abs().max() > 1e-3
    slope = (logits.grad * direction).sum().item()
    assert slope == pytest.approx((ahead - behind) / 0.2, rel=0.03)


@both_settings
@given(seed=st.integers(0, 2**32 - 1))
@settings(max_examples=20, deadline=None)
def test_a_point_warped_and_inverted_returns(name, seed):
    warps, random = family(name, spread=6.0), np.random.default_rng(seed)
    member, pixels = warps.sample(1, random)[0].numpy(), random.uniform(0, 63, (30, 2))
    there = warps.basis.warp(member, to_unit(pixels, 64))
    back = to_pixels(warps.basis.unwarp(member, there), 64)
    assert np.abs(back - pixels).max() < 0.01


@both_settings
def test_random_warps_do_not_fold(name):
    warps = family(name, spread=8.0)
    assert areas(warps, warps.sample(100, np.random.default_rng(5))).min() > 0


@both_settings
@pytest.mark.parametrize("solver", ["gauss-newton", "gradient-descent", "fixed-descent"])
@pytest.mark.parametrize("target", ["empty", "mirrored", "noise"])
def test_fitted_warps_neither_fold_nor_push_the_shape_out(name, solver, target):
    warps = family(name, **FREE, solver=solver, iterations=30)
    pictures = prepared(warps, chairs().float())
    noise = torch.rand(pictures.shape, generator=torch.Generator().manual_seed(0))
    targets = {"empty": 0 * pictures, "mirrored": pictures.flip(1), "noise": noise}[target]
    members = warps.closest(pictures, targets)
    assert members.abs().max() > 0.01
    assert areas(warps, members).min() > 0
    for member, picture in zip(members.numpy(), pictures.numpy(), strict=True):
        shape = POINTS[picture.ravel() > 0.6]
        shown_at = warps.basis.unwarp(member, shape)
        reached = np.abs(warps.basis.warp(member, shown_at) - shape) < 0.1 / 32
        assert (reached & (np.abs(shown_at) <= 1)).all(axis=1).mean() > 0.93


def test_gauss_newton_slides_along_a_limit_where_refusals_alone_would_stall(monkeypatch):
    warps = family("paper", iterations=60)
    pictures = prepared(warps, chairs().float())
    too_large = functional.interpolate(pictures[:, None], size=96)[:, 0, 16:80, 16:80]

    def error():
        laid = warps.transform(pictures, warps.closest(pictures, too_large))
        return (laid - too_large).square().mean()

    sliding = error()
    monkeypatch.setattr(splines_fit, "_PENALTY", 0.0)
    assert sliding < 0.95 * error()


def test_the_penalties_slopes_agree_with_finite_differences():
    warps = SplineWarps(64, WARPS["improved"]).double()
    problem = warps.problem(0.6 + 0.4 * blobs(0), blobs(1))
    random = torch.Generator().manual_seed(0)
    member, way = torch.randn(2, 1, 2, 16, generator=random).double()
    at, ahead, behind = (problem.standing(0.4 * member + step * way) for step in (0, 1e-6, -1e-6))
    assert (at.risks[0, :2] > 0).all()
    expected = (ahead.risks - behind.risks)[0, :2] / 2e-6
    torch.testing.assert_close(at.risk_slopes[0, :2] @ way.flatten(), expected, rtol=1e-3, atol=0)


@both_settings
def test_an_empty_picture_is_left_alone(name):
    warps = family(name)
    empty = prepared(warps, torch.zeros(1, 64, 64))
    assert not empty.any()
    assert not warps.closest(empty, blobs(0).float()).any()


def test_conjugate_gradients_solve_each_system():
    random = np.random.default_rng(6)
    roots, right = random.normal(size=(3, 6, 12)), random.normal(size=(3, 6))
    matrices = roots @ roots.swapaxes(1, 2)
    found = conjugate_gradients(torch.tensor(matrices), torch.tensor(right), 6)
    np.testing.assert_allclose(found, np.linalg.solve(matrices, right[..., None])[..., 0])


def test_any_box_is_stretched_onto_the_common_one():
    mask = np.zeros((64, 64), bool)
    mask[5:25, 40:50] = True
    corners = Stretch.of(mask, WarpSettings()).from_mask(to_unit(bounding_box(mask), 64))
    np.testing.assert_allclose(corners, [-COMMON_BOX, COMMON_BOX])
    prepared = bounding_box(prepare_mask(mask, WarpSettings()) > 0.7)
    np.testing.assert_allclose(prepared, to_pixels(corners, 64), atol=1.5)


@pytest.mark.parametrize("wrong", [{"lattice": 1}, {"iterations": 0}, {"solver": "guess"}])
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(UsageError):
        WarpSettings(**wrong)
