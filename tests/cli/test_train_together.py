"""`train` under the real torchrun, with two processes on this machine."""

import shutil
from itertools import islice

import pytest
import torch

from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.inference.models import open_model
from qae_studio.learning.settings import TrainSettings
from qae_studio.workflows.train.run import TrainRequest, checkpoint_path, run_training
from tests.torchrun import torchrun

SETTINGS = TrainSettings(steps=10, resolution=16, latent_size=8, batch_size=8)
OPTIONS = ("--steps", 10, "--resolution", 16, "--latent-size", 8, "--batch-size", 8)
FILES = 12


def weights(path):
    return torch.cat([each.flatten() for each in open_model(path, "cpu").network.parameters()])


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """Holds the chairs, one process's model, and its checkpoint of step 4."""
    folder = tmp_path_factory.mktemp("alone")
    chairs, out = folder / "chairs", folder / "model"
    chairs.mkdir()
    for seed in range(FILES - 1):
        chair = generate("chair", seed).moved(ROTATIONS[seed])
        (chairs / f"{seed}.ply").write_bytes(encode_mesh(chair, ".ply"))
    (chairs / "1a-broken.stl").touch()  # in rank 1's share
    request = TrainRequest([chairs], out, [chairs / "5.ply"], SETTINGS, device="cpu", resume=True)
    run = run_training(request)
    assert list(islice(run, FILES + 1 + 4))[-1].step == 4
    run.close()
    shutil.copy(checkpoint_path(out), folder / "step-4")
    list(run_training(request))
    return folder


def train_together(alone, out, *options):
    chairs = alone / "chairs"
    common = ("--aligned", chairs / "5.ply", "--out", out, "--device", "cpu")
    return torchrun("train", chairs, *common, *options)


@pytest.mark.parametrize("resumed", [False, True])
def test_two_processes_train_the_model_of_one(alone, tmp_path, monkeypatch, resumed):
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))
    out = tmp_path / "out" / "model"
    out.parent.mkdir()
    if resumed:
        shutil.copy(alone / "step-4", checkpoint_path(out))
    run = train_together(alone, out, *(["--resume"] if resumed else OPTIONS))

    assert (run.out.count("Wrote"), run.err.count("broken.stl: "), run.code) == (1, 1, 1), run.err
    assert list(out.parent.iterdir()) == [out]
    assert (weights(out) - weights(alone / "model")).abs().mean() < 1e-5


def test_a_refusal_is_given_once_and_ends_both(alone):
    before = (alone / "model").read_bytes()
    run = train_together(alone, alone / "model", *OPTIONS)
    assert (run.code, run.err.count("--overwrite")) == (1, 1), run.err
    assert (alone / "model").read_bytes() == before
