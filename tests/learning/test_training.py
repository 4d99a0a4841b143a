from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from qae_studio.errors import UsageError
from qae_studio.files.checkpoint import restore_checkpoint, save_checkpoint
from qae_studio.geometry.cube import INVERSE, PRODUCT
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.geometry.voxels import shell_cells
from qae_studio.learning import pseudo_labels
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.monitor import Monitor
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer

TINY = TrainSettings(steps=100, resolution=16, latent_size=32, batch_size=12)
CHAIR = [Category("chair")]


def trained(data, validation, settings):
    trainer = Trainer(data, validation, CHAIR, settings)
    for _ in trainer.run():
        pass
    return trainer.finish()


def landings(model, data, turns):
    verdicts = model.judge(data.grids(np.arange(len(data))).numpy())
    return PRODUCT[[verdict.poses[0].argmax() for verdict in verdicts], turns]


def test_a_tiny_run_learns_to_rebuild_and_to_align_new_chairs_with_no_labels(chairs):
    held_out, turns = chairs(range(100, 120))
    model = trained(chairs(range(40))[0], held_out, TINY)
    assert model.history[-1].validation < 0.7 * model.history[0].validation
    assert np.bincount(landings(model, held_out, turns)).max() >= 17


def test_one_aligned_chair_sets_the_frame(chairs):
    data, turns = chairs(range(30), aligned=1)
    assert (Trainer(data, None, CHAIR, TINY).poses.frames.numpy() == INVERSE[turns]).mean() >= 0.8


@pytest.mark.parametrize(
    "switches",
    [
        {"pooling": "none", "loss": "plain"},
        {"pooling": "none", "loss": "plain", "rotate": True},
        {"pooling": "none", "rotate": True},
        {"pooling": "partial"},
        {"warm_start": False, "distort": False, "noise": 0.0},
    ],
    ids=["AE 1", "AE 2", "no pooling", "partial pooling", "the paper's QAE"],
)
def test_every_variant_learns(chairs, switches):
    data, _ = chairs(range(8))
    settings = replace(TINY, steps=30, batch_size=8, optimiser="adam", **switches)
    history = trained(data, data, settings).history
    assert history[-1].validation < 0.9 * history[0].validation


def test_a_resumed_run_is_the_same_run(chairs, tmp_path):
    data, settings = chairs(range(8))[0], replace(TINY, steps=8)
    first, second = (Trainer(data, None, CHAIR, settings) for _ in range(2))
    list(islice(first.run(), 5))
    save_checkpoint(first, tmp_path / "run")
    restore_checkpoint(second, tmp_path / "run")
    assert [progress.step for progress in second.run()] == [6, 7, 8]
    assert second.finish().fingerprint == trained(data, None, settings).fingerprint
    assert second.finish().fingerprint != trained(data, None, replace(settings, seed=1)).fingerprint


@pytest.mark.parametrize("change", [{"steps": 0}, {"resolution": 33}, {"pooling": "some"}])
def test_wrong_settings_are_refused(change):
    with pytest.raises(UsageError, match=next(iter(change))):
        TrainSettings(**change)


def test_only_a_sample_of_a_large_set_is_guessed_and_training_poses_the_rest(chairs, monkeypatch):
    monkeypatch.setattr(pseudo_labels, "_MOST_GUESSED", 10)
    trainer = Trainer(chairs(range(16))[0], None, CHAIR, replace(TINY, steps=20))
    labels, first = trainer.poses, trainer.poses.frames.clone()
    assert labels.state()["has_frame"].sum() == 10 and labels.trusted.sum() == 9
    list(trainer.run())
    assert labels.state()["has_frame"].all()
    assert labels.frames[labels.trusted].equal(first[labels.trusted])
    assert not labels.frames.equal(first)


@pytest.mark.parametrize(("marked", "proven"), [(40, True), (10, False), (0, False)])
def test_only_enough_held_out_marks_prove_a_models_confidence(model, marked, proven):
    shells = (pack(shell_cells(generate("chair", 4_000_000 + seed), 32)) for seed in range(40))
    chair = model.categories.index("chair")
    examples = [Example(shell, chair, index < marked) for index, shell in enumerate(shells)]
    held_out = Dataset(examples, 32, model.device)
    assert (Monitor(model, held_out, held_out).calibrated(()).proven > 0.9) == proven
