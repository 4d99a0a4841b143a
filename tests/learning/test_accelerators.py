"""What a GPU needs of a training step. Most of it can be checked without one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from qae_studio.errors import UsageError
from qae_studio.geometry.generated import generate
from qae_studio.learning import optimiser, training
from qae_studio.learning.dataset import NEGATIVE, Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.modalities import training_modality
from qae_studio.runtime.device import choose_device
from qae_studio.transforms.splines_settings import WarpSettings

CPU, META = torch.device("cpu"), torch.device("meta")
SMALL = {"steps": 10, "batch_size": 8, "warm_start": False}
VOXELS = TrainSettings.usual("voxels", resolution=16, **SMALL)
variants = pytest.mark.parametrize(
    "settings",
    [
        VOXELS,
        replace(VOXELS, pooling="partial", rotate=True),
        replace(VOXELS, pooling="none", loss="plain", rotate=True, distort=False),
        TrainSettings.usual("depth", **SMALL),
        TrainSettings.usual("mask", warps=WarpSettings(iterations=3, conjugate_steps=2), **SMALL),
    ],
    ids=["voxels", "partial pooling", "AE 2", "depth", "mask"],
)


def trainer_on(device, settings):
    intake = training_modality(settings)
    chairs = [Example(intake.packed_mesh(generate("chair", n)), aligned=n < 2) for n in range(4)]
    negative = Example(intake.packed_mesh(generate("assembly", 0)), NEGATIVE)
    data = Dataset([*chairs, negative], intake.side, device)
    return Trainer(data, None, [Category("chair")], settings)


def drawn_for(trainer, seed):
    draw = trainer.sampler.draw(np.random.default_rng(seed), pretraining=False)
    return {name: each.to(trainer.data.device) for name, each in draw.items()}


class Calls(TorchDispatchMode):
    """Every operation, with its numbers, and the device and shape of its tensors."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        given = tree_leaves([args, kwargs])
        self.seen.append(
            [operation, *((a.device, a.shape) if torch.is_tensor(a) else a for a in given)]
        )
        return operation(*args, **kwargs or {})


@variants
@pytest.mark.parametrize("pretraining", [False, True])
def test_every_step_is_the_same_graph_and_asks_nothing_of_the_host(settings, pretraining):
    """The meta device holds no values, so any attempt to read one back fails."""
    trainer = trainer_on(META, settings)
    trainer.forward_backward(drawn_for(trainer, 2), pretraining)  # a rehearsal, as on CUDA
    runs = []
    for drawn in (drawn_for(trainer, 0), drawn_for(trainer, 1)):
        with Calls() as calls:
            trainer.forward_backward(drawn, pretraining)
        runs.append(calls.seen)
    assert len(runs[0]) > 100 and runs[0] == runs[1]
    tensors = [given for call in runs[0] for given in call if isinstance(given, tuple)]
    assert {device for device, _ in tensors} == {META}


def test_a_whole_step_reads_nothing_back():
    trainer = trainer_on(META, replace(VOXELS, steps=2, pretrain=0.5))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimiser, "adamw", lambda *_, **__: None)  # fused, so not for meta
        assert [trainer.train_step().device for _ in range(2)] == [META, META]


def test_only_cuda_is_given_a_copy_that_does_not_block(monkeypatch):
    """MPS may read the source of such a copy after it has been freed."""
    trainer = trainer_on(META, VOXELS)
    monkeypatch.setattr(optimiser, "adamw", lambda *_, **__: None)
    blocking, to = [], torch.Tensor.to

    def watched(tensor, *args, **options):
        blocking.append(not options.get("non_blocking"))
        return to(tensor, *args, **options)

    monkeypatch.setattr(torch.Tensor, "to", watched)
    trainer.train_step()
    assert blocking and all(blocking)


@variants
def test_a_computation_changes_nothing_so_it_may_be_rehearsed(settings):
    trainer = trainer_on(CPU, replace(settings, batch_size=2, optimiser="muon"))
    trainer.train_step()
    drawn = drawn_for(trainer, 0)
    watched = trainer.state() | drawn
    before = {name: each.clone() for name, each in watched.items()}
    outcome = trainer.forward_backward(drawn, pretraining=False)
    names = dict(trainer.model.network.named_parameters())
    gradients = dict(zip(names, outcome.gradients, strict=True))
    trainer.optimiser.directions({"to_code.weight": gradients["to_code.weight"]})
    assert [name for name, each in watched.items() if not each.equal(before[name])] == []


@variants
def test_half_precision_gives_nearly_the_same_gradients(settings, monkeypatch):
    trainer = trainer_on(CPU, replace(settings, batch_size=2))

    def gradients():
        outcome = trainer.forward_backward(drawn_for(trainer, 0), pretraining=True)
        return torch.cat([gradient.flatten() for gradient in outcome.gradients])

    full = gradients()
    monkeypatch.setattr(
        training, "mixed_precision", lambda _: torch.autocast("cpu", torch.bfloat16)
    )
    assert 0 < (gradients() - full).norm() < 0.3 * full.norm()


@variants
@pytest.mark.parametrize("name", [pytest.param("cuda", marks=pytest.mark.cuda), "mps"])
def test_an_accelerator_takes_the_steps_that_the_cpu_takes(name, settings):
    """On CUDA this replays both graphs, that of pre-training and that of the quotient loss."""
    try:
        device = choose_device(name)
    except UsageError as error:
        pytest.skip(str(error))
    trainers = [trainer_on(each, settings) for each in (CPU, device)]
    errors = [[float(each.train_step()) for _ in range(settings.steps)] for each in trainers]
    assert errors[1] == pytest.approx(errors[0], rel=0.05)
