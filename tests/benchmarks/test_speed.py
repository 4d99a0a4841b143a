from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from benchmarks import speed, unlabelled
from benchmarks.plain_orbit import with_same_weights, with_textbook_network
from qae_studio.workflows.align.batch import AlignOptions, align, find_batch
from tests.benchmarks.pages import tables


@pytest.fixture
def chairs(monkeypatch):
    small = replace(speed._SETTINGS, resolution=16, batch_size=2, warm_start=False)
    monkeypatch.setattr(speed, "_SETTINGS", small)
    return speed._chairs(None, True, torch.device("cpu"))


def test_the_same_weights_through_conv3d_take_the_same_steps(chairs):
    fast, plain = (
        chairs.trainer(contender)
        for contender in (speed.Contender("adam"), speed.Contender("adam", with_same_weights))
    )
    for _ in range(3):
        assert float(plain.train_step()) == pytest.approx(float(fast.train_step()), rel=1e-3)


def test_the_textbook_network_is_trained_in_every_layer_and_is_blind_to_pose(chairs):
    trainer = chairs.trainer(speed.Contender("adam", with_textbook_network))
    network = trainer.model.network
    before = [parameter.clone() for parameter in network.parameters()]
    trainer.train_step()
    assert not any(map(torch.equal, before, network.parameters()))
    codes = trainer.model.encode(
        trainer.model.family.orbit(chairs.train.grids(np.arange(1)))[0].numpy()
    )
    assert np.allclose(codes, codes[0], atol=1e-3)


@pytest.mark.parametrize(("handicap", "shortest"), [(0.5, "50"), (1.9, "200")])
def test_the_race_finds_the_shortest_run_that_is_as_good(handicap, shortest):
    class Runs:
        validation = ()

        def trainer(self, contender, steps):
            error = (1 if contender.rebuild is with_textbook_network else handicap) / steps
            monitor = SimpleNamespace(validation_error=lambda: error)
            return SimpleNamespace(train_step=lambda: 0.0, monitor=monitor)

    rows = [line.split("|") for line in speed._race(Runs(), 100).splitlines() if "shortest" in line]
    assert [row[2].strip() for row in rows] == [shortest] * 2


def test_a_small_folders_frames_are_counted_from_the_manifest(monkeypatch, model):
    """The shipped model stands in for the trained one, so every chair should end upright."""

    def timed(scratch, device, command, library, *options):
        if command == "align":
            out = options[-1]
            list(align(model, find_batch([library], out), out, AlignOptions()))
        return 7.0

    monkeypatch.setattr(unlabelled, "timed_command", timed)
    _, trained, guessed = unlabelled.run(None, True, "cpu")
    assert "| chairs       | 100% | 100%  | 2 of 2" in guessed
    row = trained.splitlines()[-1].strip("|").split("|")
    assert list(map(str.strip, row)) == ["8 chairs, one marked upright", "7", "100%", "100%"]


def test_each_time_is_set_beside_the_plain_orbits(chairs, monkeypatch):
    monkeypatch.setattr(speed, "_pose_seconds", lambda model, batches: len(batches) / 1000)
    times = speed._milliseconds(chairs, rounds=1)
    (table,) = tables(speed._times_table(times | {"quicker": times[speed._PLAIN] / 2}))
    assert all(step > 0 for step, _, _ in times.values())
    assert table[speed._PLAIN]["posing one grid"] == "16.0 (1.0×)"
    assert table["quicker"]["each of 16 grids"] == "0.5 (2.0×)"
