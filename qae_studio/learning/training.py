"""The one training loop. The paper's variants are the switches in TrainSettings.

`Trainer.train_step` and `Trainer.forward_backward` are the whole of a step.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qae_studio.learning.batches import Batch
from qae_studio.learning.dataset import NEGATIVE, Category, Dataset
from qae_studio.learning.domains import PosedDomain, domain_of
from qae_studio.learning.lessons import Lessons
from qae_studio.learning.model import HistoryRow, Model
from qae_studio.learning.monitor import Monitor, Preview
from qae_studio.learning.network import Scores
from qae_studio.learning.optimiser import Optimiser
from qae_studio.learning.pseudo_labels import PseudoLabels
from qae_studio.learning.replay import Replay
from qae_studio.learning.sampler import BatchSampler
from qae_studio.learning.settings import TrainSettings
from qae_studio.nn import closest_member, quotient_loss
from qae_studio.runtime.device import mixed_precision
from qae_studio.runtime.distributed import ALONE, ProcessGroup
from qae_studio.transforms.checks import require

_REPORTS = 25
_EARLY_STEPS = 16
_GPU_GLANCE = 50  # steps between looks at the error, each of which makes the host wait


@dataclass(frozen=True, eq=False)
class Progress:
    step: int
    steps: int
    seconds: float
    error: float  # squared error on this step's batch or, on a GPU, a recent one
    validation: float | None = None
    preview: Preview | None = None


class StepResult(NamedTuple):
    """One rank's part. Added up over the process group, it is that of the whole batch."""

    error: Tensor  # squared
    members: Tensor  # for each decoded shape, the rotation that it was compared in
    gradients: tuple[Tensor, ...]


class Trainer:
    def __init__(
        self,
        data: Dataset,
        validation: Dataset | None,
        kinds: Sequence[Category],
        settings: TrainSettings,
        processes: ProcessGroup = ALONE,
    ) -> None:
        """Every rank is given the same data, and computes its share of each batch."""
        # Once glibc has freed a block this large, it keeps a step's memory for the next step
        # instead of giving it back to the system and faulting it in again.
        torch.empty(31 << 20, dtype=torch.uint8)
        self.data, self.settings, self.processes = data, settings, processes
        domain = domain_of(settings)
        architecture = domain.architecture(len(kinds))
        for each in filter(None, (data, validation)):
            _check_data(each, architecture.resolution, len(kinds))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)  # a GPU's is left as it was
            network = domain.network(architecture).to(data.device)
        self.model = Model(network, tuple(kinds), settings)
        self.optimiser = Optimiser(network, settings)
        self.monitor = Monitor(self.model, data, validation)
        self.poses = (
            PseudoLabels(domain, data, kinds, processes)
            if isinstance(domain, PosedDomain)
            else None
        )
        self._pretrained = settings.pretrain if self.poses and self.poses.trusted.any() else 0
        trusted = self.poses.trusted if self.poses else None
        self.sampler = BatchSampler(domain, data, trusted, processes)
        self._on_device = {
            each: Replay(partial(self.forward_backward, pretraining=each), data.device)
            for each in (False, True)
        }
        self.step = 0
        self.seconds = 0.0
        self.history: list[HistoryRow] = []

    def run(self, previews: bool = False) -> Iterator[Progress]:
        steps, on_cpu = self.settings.steps, self.data.device.type == "cpu"
        errors: list[Tensor] = []
        error = None
        while self.step < steps:
            started = time.perf_counter()
            errors.append(self.train_step())
            if on_cpu or error is None or self.step % _GPU_GLANCE == 0 or self.step == steps:
                error = float(errors[-1])
            validation, preview = None, None
            if self.step % max(10, steps // _REPORTS) == 0 or self.step in (1, steps):
                validation = self.monitor.validation_error()
                mean = float(torch.stack(errors).mean())
                self.history.append(HistoryRow(self.step, mean, validation))
                errors.clear()
            if previews and (not errors or self._is_gathering()):
                preview = self.monitor.preview()
            self.seconds += time.perf_counter() - started
            yield Progress(self.step, steps, self.seconds, error, validation, preview)

    def _is_gathering(self) -> bool:
        """A common frame forms in the first steps, so those are looked at often."""
        is_due = self.step < 4 * _EARLY_STEPS and self.step % (1 + self.step // _EARLY_STEPS) == 0
        return is_due and self.settings.scores_poses and not self.settings.warm_start

    def train_step(self) -> Tensor:
        """The batch's squared error, left on the device: reading it would make the host wait."""
        # Seeded by the step, so that a resumed run is the same run.
        random = np.random.default_rng([self.settings.seed, self.step])
        pretraining = self.step < self._pretrained * self.settings.steps
        batch = self.sampler.draw(random, pretraining)
        result = _all_reduce(self._on_device[pretraining](batch), self.processes)
        if self.poses and self.settings.scores_poses:
            # MPS would not keep the source alive until it has copied it.
            device = self.data.device
            decoded = batch["decoded"].to(device, non_blocking=device.type == "cuda")
            self.poses.record(decoded, result.members)
        self.optimiser.step(result.gradients, self.step)
        self.step += 1
        return result.error.clone()

    def forward_backward(self, batch: Batch, pretraining: bool) -> StepResult:
        """It changes nothing and reads no value, so a GPU can replay it as one graph."""
        settings, network, domain = self.settings, self.model.network, self.model.domain
        family, distance, layout = domain.family, domain.distance, self.sampler.layout
        labels = self.poses if settings.scores_poses else None
        count = self.sampler.targets  # the other rows only teach the pose head

        inputs, targets = domain.augment(batch)
        targets, indices = targets[:count], batch["indices"][:count]
        if settings.noise:  # a denoising autoencoder
            inputs = inputs * self.sampler.kept(batch)
        if settings.rotate:
            inputs = family.transform(inputs, batch["turns"])

        with mixed_precision(inputs.device):
            codes, scores = network(inputs, batch["members"])  # pooled over the orbit
            logits = network.decoder(codes[:count])
        logits = logits.float()
        outputs = logits if distance == "cross-entropy" else logits.sigmoid()

        # The transformation of each target that its reconstruction is compared with.
        if settings.loss == "plain":
            members = batch["turns"][:count] if settings.rotate else family.identity(count)
        elif labels and pretraining:  # section 3.6
            members = labels.frames[indices]
        else:
            members = closest_member(outputs, targets, family, distance)
            members = labels.members_for(indices, members) if labels else members

        share = count / layout.targets
        loss = quotient_loss(outputs, targets, family, distance, members=members)
        loss = loss * (domain.reconstruction_weight * share)
        error = quotient_loss(logits.detach().sigmoid(), targets, family, members=members)
        chosen = error.new_zeros(layout.targets)
        if labels:
            chosen[self.sampler.rows] = members
            losses = labels.losses(Scores(*(part.float() for part in scores)), batch, members)
            loss = loss + losses.sum() / layout.size

        gradients = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
        return StepResult(error * share, chosen, gradients)

    def state(self) -> dict[str, Tensor]:
        """Every tensor that a resumed run needs. They are the live ones: copy into them to load."""
        return {
            **{f"network.{k}": v for k, v in self.model.network.state_dict().items()},
            **{f"optimiser.{k}": v for k, v in self.optimiser.state.items()},
            **(self.poses.state() if self.poses else {}),
        }

    def finish(self) -> Model:
        model, data = self.monitor.calibrated(tuple(self.history)), self.data
        marked = [index for index in data.hints if data.aligned[index]]
        if marked:
            portraits = torch.stack([data.hints[index].portrait for index in marked]).float()
            names = tuple(model.kinds[category].name for category in data.categories[marked])
            model = replace(model, marks=Lessons(portraits, names))
        return replace(model, frames=self.poses.frame_odds if self.poses else ())


def _all_reduce(result: StepResult, processes: ProcessGroup) -> StepResult:
    if processes.size == 1:
        return result
    parts = (result.error, result.members, *result.gradients)
    flat = torch.cat([part.flatten() for part in parts])
    processes.sum_(flat)
    pieces = flat.split([part.numel() for part in parts])
    error, members, *gradients = map(Tensor.view_as, pieces, parts)
    return StepResult(error, members, tuple(gradients))


def _check_data(data: Dataset, resolution: int, categories: int) -> None:
    known = data.categories[data.categories != NEGATIVE]
    rules = {
        f"the shapes have a resolution of {data.resolution}, and the model of {resolution}": (
            data.resolution == resolution
        ),
        "a data set needs a shape that is not a negative": len(known),
        f"a shape's category must be one of the {categories} that are named": (
            np.isin(known, range(categories)).all()
        ),
    }
    require(rules)
