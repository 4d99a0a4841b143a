"""The same autoencoder, loss and loop, on depth maps and on masks."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from qae_studio.files.checkpoint import checkpoint_options, restore_checkpoint, save_checkpoint
from qae_studio.files.model_file import load_model, save_model
from qae_studio.geometry.depth import as_bytes
from qae_studio.geometry.packing import pack
from qae_studio.geometry.planar import signed, turn_depth, turn_of
from qae_studio.inference.turning import find_turn
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.domains import domain_of
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.transforms.planar import PLANAR
from tests.depth_images import upright

CPU = torch.device("cpu")
DEPTH = TrainSettings.usual("depth", steps=60, batch_size=8)


def scrambled(seeds, aligned=0):
    steps = np.random.default_rng(0).integers(36, size=len(seeds))
    steps[:aligned] = 0
    pictures = [turn_depth(upright(s), 10 * step) for s, step in zip(seeds, steps, strict=True)]
    examples = [Example(pack(as_bytes(p)), aligned=n < aligned) for n, p in enumerate(pictures)]
    return Dataset(examples, 64, CPU), steps


def trainer_of(data, settings):
    return Trainer(data, data, [Category("chair")], settings)


def finished(trainer):
    list(trainer.run())
    return trainer.finish()


def test_the_code_ignores_a_turn_and_the_scores_follow_it():
    model = trainer_of(scrambled(range(2))[0], DEPTH).model
    picture = torch.tensor(upright(0))[None]
    orbit = model.family.orbit(picture, torch.arange(36))[0].numpy()
    verdicts = model.judge(orbit)
    (other,) = model.encode(upright(2)[None])
    first = verdicts[0]
    for step, verdict in enumerate(verdicts):
        assert np.linalg.norm(verdict.code - first.code) < 0.1 * np.linalg.norm(other - first.code)
        expected = first.poses[:, PLANAR.product[:, step]]
        assert np.abs(verdict.poses - expected).max() < 0.1 * np.ptp(expected)


@pytest.mark.parametrize(("pooling", "views"), [("full", 36), ("partial", 12), ("none", 1)])
def test_training_pools_over_as_many_turns_as_the_paper(pooling, views):
    members = domain_of(replace(DEPTH, pooling=pooling)).members(np.random.default_rng(0))
    assert len(set(members.tolist())) == views


def test_a_short_run_learns_to_stand_new_chairs_as_its_few_examples_stand():
    model = finished(trainer_of(scrambled(range(30), aligned=3)[0], replace(DEPTH, steps=90)))
    assert model.history[-1].validation < 0.5 * model.history[0].validation
    misses = [
        signed(turn_of(find_turn(model, turn_depth(upright(seed), 37 * seed)).rotation) + 37 * seed)
        for seed in range(30, 40)
    ]
    assert (np.abs(misses) < 10).sum() >= 8


@pytest.mark.parametrize(
    "settings",
    [
        replace(DEPTH, pooling="partial"),
        replace(DEPTH, pooling="none", loss="plain", rotate=True),
        TrainSettings.usual("mask"),
    ],
    ids=["partial pooling", "AE 2", "masks"],
)
def test_a_run_learns_resumes_as_the_same_run_and_is_saved(settings, tmp_path):
    data, settings = scrambled(range(4))[0], replace(settings, steps=16, batch_size=3)
    first, second = trainer_of(data, settings), trainer_of(data, settings)
    list(islice(first.run(), 13))
    save_checkpoint(first, tmp_path / "run")
    assert checkpoint_options(tmp_path / "run").settings == settings
    restore_checkpoint(second, tmp_path / "run")
    model = finished(first)
    assert model.history[-1].validation < model.history[0].validation
    assert finished(second).fingerprint == model.fingerprint

    save_model(model, tmp_path / "model")
    loaded, inputs = load_model(tmp_path / "model", CPU), model.domain.inputs(data, np.arange(2))
    assert (loaded.settings, loaded.edges) == (settings, model.edges)
    assert np.allclose(loaded.encode(inputs.numpy()), model.encode(inputs.numpy()), atol=0.02)
