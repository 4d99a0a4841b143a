import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from qae_studio.inference.latent_map import build_map, main_directions


def clustered(count, kinds=8, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % kinds
    centres = random.normal(size=(kinds, 32))
    return (
        (centres[labels] + 0.3 * random.normal(size=(count, 32))).astype(np.float32),
        labels,
        centres,
    )


@given(st.integers(1, 40), st.integers(0, 100))
def test_a_shapes_own_point_gives_its_own_code(count, seed):
    codes = clustered(count, seed=seed)[0]
    chart = build_map(codes)
    assert np.abs(chart.points - 0.5).max() <= 0.5 + 1e-9
    for point, code in zip(chart.points, codes, strict=True):
        np.testing.assert_allclose(chart.code_at(point), code, atol=1e-4)


@pytest.mark.parametrize("count", [24, 1000])
def test_a_point_near_a_shape_decodes_to_its_kind(count):
    codes, labels, centres = clustered(count)
    chart = build_map(codes)
    nudges = np.random.default_rng(1).normal(0, 0.08 / np.sqrt(count), (count, 2))
    blends = np.array([chart.code_at(point) for point in chart.points + nudges])
    kinds = np.linalg.norm(blends[:, None] - centres, axis=2).argmin(axis=1)
    assert (kinds == labels).mean() > 0.98


def test_dragging_across_the_map_never_jumps():
    codes = clustered(24)[0]
    chart = build_map(codes)
    path = [chart.code_at(point) for point in np.linspace((0, 0.1), (1, 0.9), 4000)]
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.03 * pdist(codes).max()


@pytest.mark.parametrize("count", [2, 3, 12])
def test_copies_of_one_shape_can_each_be_clicked(count):
    assert pdist(build_map(np.ones((count, 8), np.float32)).points).min() > 0.05


def test_the_same_codes_give_the_same_map():
    codes = clustered(30)[0]
    np.testing.assert_array_equal(build_map(codes).points, build_map(codes).points)


def test_directions_are_as_long_as_the_spread_and_no_more_than_there_are():
    codes = np.zeros((4, 5))
    codes[:, 3], codes[:, 1] = (3, 3, -3, -3), (1, -1, 1, -1)
    directions = main_directions(codes + 7, 5)
    np.testing.assert_allclose(directions.axes, [[0, 0, 0, 3, 0], [0, 1, 0, 0, 0]], atol=1e-9)
    np.testing.assert_allclose(directions.shares, [0.9, 0.1])
