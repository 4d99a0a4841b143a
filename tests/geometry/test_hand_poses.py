"""Posing by hand: resting sides, squaring up, and laying one shape on another."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trimesh.creation import icosphere

from qae_studio.geometry import resting
from qae_studio.geometry.axes import degrees_off
from qae_studio.geometry.cube import ROTATIONS, UPS, turn_degrees
from qae_studio.geometry.generated import generate
from qae_studio.geometry.laying import Outline, laid_on
from qae_studio.geometry.pose import Candidate
from qae_studio.geometry.resting import Faces
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.square import faced_front, squared, stood_on
from qae_studio.geometry.survey import Survey
from qae_studio.session.preview import drawable, surface_points

ASKEW = Rotation.from_euler("xyz", [31, -48, 112], degrees=True).as_matrix()
NUDGE = Rotation.from_euler("xyz", [9, 12, -7], degrees=True).as_matrix()
X, UP, FRONT = np.eye(3)


def cloud_of(shape, count=9000):
    return Shape(surface_points(shape, count).astype(float))


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(a @ b, -1, 1)))


def block(*sizes):
    cells = np.argwhere(np.ones(sizes)).astype(float)
    return Shape(cells, cell_size=1.0)


@pytest.mark.parametrize("form", [lambda shape: shape, cloud_of])
def test_the_feet_of_an_askew_table_make_one_side_that_stands_it_up(form):
    table = generate("table", 0)
    faces = Faces(drawable(form(table.moved(ASKEW))))
    (feet,) = [side for side in faces.sides if degrees_between(side.normal, -ASKEW @ UP) < 10]
    landing = stood_on(faces.finder, np.eye(3), feet.normal) @ ASKEW
    assert degrees_between(landing[1], UP) < 0.5 and degrees_off(landing) < 2


def test_a_grid_rests_on_its_six_sides_a_ball_on_none_and_a_sheet_on_both():
    sides = Faces(drawable(block(4, 5, 6))).sides
    assert sorted((UPS @ side.normal).argmax() for side in sides) == list(range(6))
    assert all(np.allclose(np.cross(side.middle, side.normal), 0, atol=1e-6) for side in sides)
    globe = icosphere(4)
    assert not Faces(drawable(Shape(globe.vertices, globe.faces))).sides
    sheet = Shape(np.array([0 * X, X, X + UP, UP]), np.array([[0, 1, 2], [0, 2, 3]]))
    assert sorted(side.normal[2].round() for side in Faces(drawable(sheet)).sides) == [-1, 1]
    assert not Faces(drawable(Shape(np.array([X, UP])))).sides


def test_a_side_that_would_tip_over_is_not_offered():
    leaning = drawable(drawable(block(2, 6, 2)).moved(np.eye(3) + np.outer(X, UP)))
    normals = np.array([side.normal for side in Faces(leaning).sides])
    assert len(normals) == 4 and np.abs(normals @ UP).max() < 0.9


def test_a_dense_shape_has_the_sides_of_its_outermost_points(monkeypatch):
    monkeypatch.setattr(resting, "_MOST_CORNERS", 100)
    points = np.random.default_rng(0).uniform(-0.6, 0.6, (200_000, 3)).clip(-0.5, 0.5) @ ASKEW.T
    assert len(resting._outermost(points)) < 20_000
    sides = resting.resting_sides(points / 2, np.zeros(3))
    assert len(sides) == 6 and all(np.abs(side.normal @ ASKEW).max() > 1 - 1e-5 for side in sides)


@pytest.mark.parametrize("form", [lambda shape: shape, cloud_of])
def test_the_normal_of_a_flat_is_found_from_a_rough_one(form):
    box = drawable(block(6, 4, 5))
    faces = Faces(form(box).moved(ASKEW))
    found = faces.normal_at(ASKEW @ [0.3, 1 / 3, 0.1], ASKEW @ NUDGE @ UP)
    assert degrees_between(found, ASKEW @ UP) < 0.5


def test_a_leaning_front_keeps_the_up_and_a_top_is_tipped_forward():
    finder = Faces(drawable(block(4, 5, 6))).finder
    leaning, tapered = (v / np.linalg.norm(v) for v in np.array([[0.9, 0.3, 0.6], [0.2, 0.2, -1]]))
    pose = faced_front(finder, np.eye(3), leaning)
    assert np.allclose(pose[1], UP) and np.isclose(pose[0] @ leaning, 0) and pose[2] @ leaning > 0
    assert np.array_equal(faced_front(finder, np.eye(3), UP) @ UP, FRONT)
    assert np.array_equal(faced_front(finder, np.eye(3), tapered), np.diag([-1, 1, -1]))


@pytest.mark.parametrize("kind", ["chair", "sofa", "car"])
def test_squaring_up_finds_the_nearest_own_axes_and_leaves_a_square_shape(kind):
    shape = generate(kind, 1)
    upright, askew = Survey(shape), Survey(shape.moved(ASKEW))
    assert np.array_equal(squared(upright, NUDGE @ ROTATIONS[7]), ROTATIONS[7])
    pose = squared(askew, NUDGE @ ASKEW.T)
    assert turn_degrees(pose @ ASKEW) < 1 and squared(askew, pose) is pose
    assert degrees_off(squared(askew, np.eye(3)) @ ASKEW) < 1


def test_a_copy_with_no_axes_is_laid_on_its_original_and_a_mirror_image_is_not_mirrored():
    steps = np.random.default_rng(3).normal(size=(40, 3)).cumsum(axis=0)
    blob = Shape(
        (steps[:, None] + np.random.default_rng(0).normal(0, 0.4, (40, 80, 3))).reshape(-1, 3)
    )
    other = Outline(Survey(blob))
    copy = replace(blob, vertices=7 * blob.vertices[::-2] + 3).moved(ASKEW)
    assert (
        turn_degrees(laid_on(Outline(Survey(copy)), np.eye(3), other, NUDGE) @ ASKEW @ NUDGE.T) < 2
    )
    mirrored = Outline(Survey(blob.moved(np.diag([-1, 1, 1]))))
    assert np.isclose(np.linalg.det(laid_on(mirrored, np.eye(3), other, NUDGE)), 1)


@pytest.mark.parametrize("pose", [np.eye(3), NUDGE])
def test_an_askew_chair_is_laid_square_on_a_taller_one_as_that_stands(pose):
    chair = generate("chair", 0)
    askew, taller = (Outline(Survey(chair.moved(m))) for m in (ASKEW, np.diag([0.9, 1.4, 1])))
    assert turn_degrees(laid_on(askew, np.eye(3), taller, pose) @ ASKEW @ pose.T) < 1


def test_a_hint_decides_between_unlike_chairs_and_not_between_copies():
    askew = Outline(Survey(generate("chair", 0).moved(ASKEW)))
    for seed, hint in ((2, ASKEW.T), (0, ROTATIONS[3] @ ASKEW.T)):
        other = Outline(Survey(generate("chair", seed)))
        pose = laid_on(askew, np.eye(3), other, np.eye(3), [Candidate(hint, 1.0)])
        assert turn_degrees(pose @ ASKEW) < 1
