from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from qae_studio.geometry.cube import YAWS
from qae_studio.geometry.generated import generate
from qae_studio.learning.orienter.network import Answers
from scripts.objects import DESIGNS, FRONTLESS, generate_object
from scripts.orienter.labels import OTHER, Front, category_of, front_of
from scripts.orienter.objective import Objective
from scripts.orienter.pool import Pool
from scripts.orienter.sources import Source
from scripts.train_orienter import SCOUT, _upright, train


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    chairs = [
        Source(partial(generate, "chair", seed), "kenney", "kit", Front.LATENT, 0)
        for seed in range(4)
    ]
    return Pool(chairs, tmp_path_factory.mktemp("scans"), torch.device("cpu"))


def test_every_design_makes_a_mesh_that_stands_on_the_origin():
    assert DESIGNS.keys() > FRONTLESS
    for kind in DESIGNS:
        shape = generate_object(kind, 0)
        assert shape.face_areas().sum() > 0 and shape.bounds()[0, 1] == 0, kind


def test_names_give_labels():
    assert (front_of("chairModern_2"), category_of("chairModern_2")) == (Front.LATENT, 0)
    assert (front_of("PineTree"), category_of("table_lamp")) == (Front.NONE, OTHER)


def test_a_packs_fronts_come_to_agree_on_the_yaw_that_most_take(pool):
    objective, count = Objective(pool, 1), 20

    def front_loss(yaws):
        poses = torch.full((count, 24), -20.0)
        poses[torch.arange(count), torch.tensor(YAWS)[yaws]] = 0
        ups, zero = torch.zeros(count, 6, 3), torch.zeros(count)
        answers = Answers(poses, ups, zero, zero, zero, torch.zeros(count, 9), zero)
        turns = torch.eye(3).expand(count, 3, 3)
        return float(objective(answers, torch.zeros(count, dtype=torch.long), turns)["front"])

    backward = torch.full((count,), 1)  # a half turn, which a mirror image takes too
    assert front_loss(backward * 0) == pytest.approx(front_loss(backward), abs=0.3)
    for _ in range(20):
        front_loss(backward)
    assert front_loss(backward) + 0.5 < front_loss(backward * 0)


def test_a_short_run_learns_and_its_checkpoint_restores_it(pool, tmp_path):
    course = replace(SCOUT, settings=replace(SCOUT.settings, steps=20, batch_size=6), tilted=0)
    first, again = (
        train(course, pool, pool.chances(None), pool, tmp_path / "run.checkpoint") for _ in range(2)
    )
    assert "all 100.0%" in _upright(first, pool)
    assert np.array_equal(first.head.weight.detach(), again.head.weight.detach())
