from pathlib import Path

import numpy as np
import pytest

from benchmarks.match import errors, generated_chairs
from qae_studio.files.landmarks_project import Point
from qae_studio.inference.match_fits import fit_masks, match_on
from qae_studio.workflows.match.batch import open_matching_model
from qae_studio.workflows.match.points import Reference, Subject, shape_labels


@pytest.fixture(scope="module")
def chairs():
    return generated_chairs(range(900_000, 900_040))


@pytest.fixture(scope="module")
def models():
    return [open_matching_model(None, paper, "cpu") for paper in (False, True)]


@pytest.fixture(scope="module")
def fits(chairs, models):
    return fit_masks(models[0], chairs.masks[:8])


def test_the_shipped_model_beats_the_boxes_and_the_papers_setting(chairs, models):
    copied, boxes, _, _, paper, unmoved, shipped, flagged = map(
        np.median, errors(chairs, *models).values()
    )
    assert shipped <= unmoved < boxes < copied
    assert shipped < min(0.75 * boxes, paper, flagged)


def test_the_benchmark_scores_what_the_product_gives(chairs, models, fits):
    two = type(chairs)(chairs.views[1:4:2], chairs.places[1:4:2])
    subjects = [Subject(Path(str(i)), chairs.views[i], fits[i]) for i in (1, 3)]
    points = [Point(str(n), subjects[1].path, tuple(p)) for n, p in enumerate(two.places[1])]
    found = Reference(points, {s.path: s for s in subjects}).matches(subjects[0]).pixels
    scored = list(errors(two, *models).values())[-2][: len(points)]
    np.testing.assert_allclose(np.hypot(*(found - two.places[0]).T), scored, atol=0.02)


def test_any_pixel_returns_from_the_reference_space(fits):
    pixels = np.random.default_rng(0).uniform(-0.5, 63.5, (200, 2))
    for fit in fits:
        back = fit.warp.from_reference(fit.warp.to_reference(pixels))
        assert np.abs(back - pixels).max() < 0.1


def test_a_partial_warp_moves_each_point_by_its_share(fits):
    warp, pixels = fits[0].warp, np.random.default_rng(1).uniform(0, 63, (20, 2))
    expected = pixels + 0.3 * (warp.from_reference(pixels) - pixels)
    np.testing.assert_allclose(warp.partway(0.3).from_reference(pixels), expected, atol=1e-4)


def test_only_points_that_were_on_the_shape_are_moved_onto_it(fits):
    fit, reference = fits[1], np.random.default_rng(2).uniform(10, 54, (200, 2))
    for on_shape in (True, False):
        found = match_on([fit], reference, np.full(200, on_shape), fit.look(reference))[0]
        columns, rows = np.rint(found[0]).astype(int).T
        assert fit.mask[rows, columns].all() == on_shape


def test_labels_grow_only_until_they_differ():
    paths = [Path(p) for p in ("a/x/chair.obj", "b/x/chair.obj", "a/Chair.stl", "a/stool.obj")]
    labels = ["a/x/chair.obj", "b/x/chair.obj", "Chair.stl", "stool"]
    assert list(shape_labels(paths).values()) == labels
