"""A wrong argument raises, and names its cause."""

import json
import re
from dataclasses import asdict

import numpy as np
import pytest
import torch

from qae_studio.errors import StudioError, UsageError
from qae_studio.learning.dataset import Category, Dataset
from qae_studio.learning.domains import domain_of
from qae_studio.learning.model import Model
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer

GRIDS = np.zeros((2, 16, 16, 16))
SMALL = TrainSettings(steps=1, resolution=16, latent_size=8, batch_size=2, warm_start=False)
CHAIR = [Category("chair")]


def untrained(settings):
    domain = domain_of(settings)
    return Model(domain.network(domain.architecture(1)), tuple(CHAIR), settings)


@pytest.mark.parametrize("method", ["judge", "encode", "reconstruct", "lay_on", "errors"])
@pytest.mark.parametrize(
    ("grids", "cause"),
    [
        (np.zeros((2, 32, 32, 32)), "(N, 16, 16, 16), not (2, 32, 32, 32)"),
        (GRIDS[0], "[None]"),
        (GRIDS + np.nan, "NaN"),
        (GRIDS + 255, "from 0 to 1"),
        ([GRIDS[0], GRIDS[0, 1:]], "one size"),
        (["a.obj", "b.obj"], "numbers"),
    ],
)
def test_a_model_refuses_what_is_not_its_kind_of_grid(method, grids, cause):
    others = [GRIDS[:1].repeat(len(grids), axis=0)] if method in ("lay_on", "errors") else []
    with pytest.raises(UsageError, match=re.escape(cause)):
        getattr(untrained(SMALL), method)(grids, *others)


def test_codes_pairs_and_poses_are_checked_too():
    model, masks = untrained(SMALL), untrained(TrainSettings.usual("mask"))
    picture = np.zeros((1, 64, 64))
    calls = {
        "(N, 8)": lambda: model.decode(np.zeros((1, 9))),
        "infinity": lambda: model.decode(np.full((1, 8), np.inf)),
        "2 grids cannot be compared with 1": lambda: model.errors(GRIDS, GRIDS[:1]),
        "no poses": lambda: masks.judge(picture),
        "continuous": lambda: masks.errors(picture, picture),
    }
    for cause, call in calls.items():
        with pytest.raises(ValueError, match=re.escape(cause)):
            call()


def test_no_grids_give_no_results():
    model = untrained(SMALL)
    assert model.encode([]).shape == (0, 8) and model.reconstruct([]).shape == (0, 16, 16, 16)


@pytest.mark.parametrize(
    "change",
    [
        {"steps": 1.5},
        {"steps": "10"},
        {"seed": True},
        {"resolution": 32.0},
        {"noise": np.nan},
        {"distort": "no"},
        {"loss": "mse"},
        {"warps": "paper"},
    ],
)
def test_a_setting_of_the_wrong_kind_is_refused(change):
    with pytest.raises(UsageError, match=next(iter(change))):
        TrainSettings(**change)


def test_an_unknown_representation_is_refused_and_numpys_numbers_can_be_stored():
    with pytest.raises(UsageError, match="voxels, depth, mask"):
        TrainSettings.usual("points")
    assert json.loads(json.dumps(asdict(TrainSettings(steps=np.int64(7)))))["steps"] == 7


def test_a_trainer_refuses_data_that_does_not_fit(chairs):
    data = chairs(range(2))[0]
    with pytest.raises(UsageError, match="resolution of 16, and the model of 32"):
        Trainer(data, None, CHAIR, TrainSettings())
    with pytest.raises(UsageError, match="category"):
        Trainer(data, None, [], SMALL)
    with pytest.raises(UsageError, match="at least one shape"):
        Dataset([], 16, torch.device("cpu"))


def test_a_run_that_diverges_says_so_and_does_not_blame_its_input(chairs):
    data = chairs(range(2))[0]
    trainer = Trainer(data, data, CHAIR, SMALL)
    trainer.state()["network.to_code.weight"].fill_(np.nan)
    with pytest.raises(StudioError, match="diverged"):
        list(trainer.run())
