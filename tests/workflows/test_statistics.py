import csv

import numpy as np
import pytest

from qae_studio.geometry.cube import ROTATIONS, YAWS
from qae_studio.geometry.distance import Nearest
from qae_studio.geometry.generated import generate
from qae_studio.inference.correspond import stand
from qae_studio.inference.correspond.facing import FRONTLESS
from qae_studio.workflows.statistics import finished, study_in_steps
from tests.workflows.test_morph import SURE, front_in_doubt

NAMES = ["=1+1.obj", "007", "b, c.ply"]


@pytest.fixture(scope="module")
def shapes():
    turns = np.eye(3), 40 * ROTATIONS[YAWS[1]], ROTATIONS[YAWS[2]]
    return [
        generate("chair", seed).moved(turn) for seed, turn in zip((1, 2, 5), turns, strict=True)
    ]


@pytest.fixture(scope="module")
def study(shapes):
    poses = SURE, *[front_in_doubt(np.eye(3))] * 2
    stood = [stand(shape, np.eye(3), FRONTLESS) for shape in shapes]
    return finished(study_in_steps(NAMES, stood, poses, points=40))


def test_shapes_with_fronts_in_doubt_are_made_to_face_alike(study, shapes):
    for standing, yaw in zip(study.stood, YAWS, strict=False):
        assert np.allclose(standing.rotation @ ROTATIONS[yaw], np.eye(3))
    for shape, points in zip(shapes, study.points, strict=True):
        assert np.allclose(Nearest(shape)(points).points, points, atol=1e-3 * shape.extents().max())
    mean = study.mean_shape()
    assert np.isclose(mean.extents().max(), 1) and np.allclose(mean.bounds().sum(axis=0), 0)


def test_the_points_are_saved_with_names_that_stay_text(study, tmp_path):
    study.save_points(tmp_path / "points.csv")
    study.save_points(tmp_path / "points.NPZ")
    with (tmp_path / "points.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["name"] for row in rows[::40]] == ["'=1+1.obj", "007", "b, c.ply"]
    assert [int(row["point"]) for row in rows] == 3 * list(range(40))
    places = [[float(row[axis]) for axis in "xyz"] for row in rows]
    arrays = np.load(tmp_path / "points.NPZ")
    assert arrays["name"].tolist() == NAMES
    assert np.array_equal(arrays["points"].reshape(-1, 3), places)
    assert np.abs(arrays["aligned"]).max() <= 0.5
