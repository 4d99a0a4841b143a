"""The one training loop. The paper's variants are the switches in TrainSettings."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from qae_studio.learning.dataset import Category, Dataset
from qae_studio.learning.domains import PosedDomain, domain_of
from qae_studio.learning.lessons import Lessons
from qae_studio.learning.model import HistoryRow, Model
from qae_studio.learning.monitor import Monitor, Preview
from qae_studio.learning.optimiser import Optimiser
from qae_studio.learning.poses import PseudoLabels
from qae_studio.learning.replay import Replay
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.step import Step, summed
from qae_studio.runtime.distributed import ALONE, ProcessGroup

_REPORTS = 25
_GPU_GLANCE = 50  # steps between looks at the error, each of which makes the host wait


@dataclass(frozen=True, eq=False)
class Progress:
    step: int
    steps: int
    seconds: float
    error: float  # squared error on this step's batch or, on a GPU, a recent one
    validation: float | None = None
    preview: Preview | None = None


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
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            network = domain.network(domain.architecture(len(kinds))).to(data.device)
        self.model = Model(network, tuple(kinds), settings)
        self.optimiser = Optimiser(network, settings)
        self.monitor = Monitor(self.model, data, validation)
        self.poses = (
            PseudoLabels(domain, data, kinds, processes)
            if isinstance(domain, PosedDomain)
            else None
        )
        self._pretrained = settings.pretrain if self.poses and self.poses.trusted.any() else 0
        self.one_step = Step(self.model, domain, data, self.poses, processes)
        self._computations = {
            taught: Replay(partial(self.one_step.compute, taught=taught), data.device)
            for taught in (False, True)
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
                preview = self.monitor.preview() if previews else None
                mean = float(torch.stack(errors).mean())
                self.history.append(HistoryRow(self.step, mean, validation))
                errors.clear()
            self.seconds += time.perf_counter() - started
            yield Progress(self.step, steps, self.seconds, error, validation, preview)

    def train_step(self) -> Tensor:
        """The batch's squared error, left on the device: reading it would make the host wait."""
        # Seeded by the step, so that a resumed run is the same run.
        random = np.random.default_rng([self.settings.seed, self.step])
        taught = self.step < self._pretrained * self.settings.steps
        draw = self.one_step.draw(random, taught)
        outcome = summed(self._computations[taught](draw), self.processes)
        if self.poses and self.settings.scores_poses:
            # MPS would not keep the source alive until it has copied it.
            device = self.data.device
            decoded = draw["decoded"].to(device, non_blocking=device.type == "cuda")
            self.poses.record(decoded, outcome.closest)
        self.optimiser.step(outcome.gradients, self.step)
        self.step += 1
        return outcome.error.clone()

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
