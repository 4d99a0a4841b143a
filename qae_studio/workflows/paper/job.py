"""One run, from its first step or its checkpoint to its record."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qae_studio.errors import FileError
from qae_studio.files.checkpoint import checkpoint_options, restore_checkpoint, save_checkpoint
from qae_studio.files.model_file import load_model
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.modalities import training_modality
from qae_studio.workflows.paper.records import (
    Point,
    Record,
    file_digest,
    model_beside,
    save_record,
)
from qae_studio.workflows.paper.scoring import score
from qae_studio.workflows.paper.shapes import Shapes
from qae_studio.workflows.train.run import checkpoint_path, negatives, train_to_file


@dataclass(frozen=True)
class Job:
    shapes: Shapes
    settings: TrainSettings
    aligned_share: float
    validated: int
    device: str
    record: Path


class TimedTrainer(Trainer):
    """Counts the warm start and the steps, but not validation or saving.

    On a CPU the clock is the process's own, which other programs do not move.
    """

    def __init__(
        self, data: Dataset, validation: Dataset, kinds: list[Category], settings: TrainSettings
    ) -> None:
        self._timed_device = data.device
        # The set-up, and then each step. It is part of the state, so a checkpoint keeps it.
        self.durations = torch.zeros(settings.steps + 1, dtype=torch.float64)
        started = self._now()
        super().__init__(data, validation, kinds, settings)
        self.durations[0] = self._now() - started

    def train_step(self) -> Any:
        started = self._now()
        error = super().train_step()
        self.durations[self.step] = self._now() - started
        return error

    def state(self) -> dict[str, Tensor]:
        return super().state() | {"durations": self.durations}

    def _now(self) -> float:
        if self._timed_device.type == "cpu":
            return time.process_time()
        getattr(torch, self._timed_device.type).synchronize()
        return time.perf_counter()


def carry_out(job: Job, stopped: Callable[[], bool]) -> None:
    """Once `stopped` is true, it leaves a checkpoint instead of a record."""
    model_file = model_beside(job.record)
    checkpoint = checkpoint_path(model_file)
    trainer = _resumed(job, checkpoint) or _new_trainer(job)
    interrupted = any(stopped() for _ in train_to_file(trainer, model_file))
    save_checkpoint(trainer, checkpoint)  # a finished one too: it is not safe before its record
    if interrupted:
        return

    model = load_model(model_file, trainer.data.device)
    seconds = trainer.durations.cumsum(dim=0).tolist()
    record = Record(
        settings=asdict(job.settings),
        device=job.device,
        parameters=sum(parameter.numel() for parameter in model.network.parameters()),
        shapes=len(job.shapes.train),
        aligned=int(trainer.data.aligned.sum()),
        setup_seconds=seconds[0],
        seconds=seconds[-1],
        history=[Point(r.step, seconds[r.step], r.training, r.validation) for r in model.history],
        val=score(model, job.shapes.val),
        test=score(model, job.shapes.test),
        model_digest=file_digest(model_file),
    )
    save_record(record, job.record)
    checkpoint.unlink()


def training_examples(job: Job) -> list[Example]:
    """The seed decides which shapes are left aligned, so that the spread includes that luck."""
    samples = job.shapes.train
    count = max(1, round(job.aligned_share * len(samples))) if job.aligned_share else 0
    aligned = set(np.random.default_rng(job.settings.seed).permutation(len(samples))[:count])
    examples = [
        Example(sample.upright, aligned=True) if index in aligned else Example(sample.packed)
        for index, sample in enumerate(samples)
    ]
    return examples + negatives(job.settings)


def _new_trainer(job: Job) -> TimedTrainer:
    side, device = training_modality(job.settings).side, torch.device(job.device)
    data = Dataset(training_examples(job), side, device)
    held_out = [Example(sample.packed) for sample in job.shapes.val[: job.validated]]
    kinds = [Category(job.shapes.category)]
    return TimedTrainer(data, Dataset(held_out, side, device), kinds, job.settings)


def _resumed(job: Job, checkpoint: Path) -> TimedTrainer | None:
    try:
        if checkpoint_options(checkpoint).settings != job.settings:
            return None
        trainer = _new_trainer(job)
        restore_checkpoint(trainer, checkpoint)
    except FileError:  # there is none, or it is damaged
        return None
    return trainer
