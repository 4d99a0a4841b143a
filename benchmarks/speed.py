"""The fast orbit beside a plain Conv3d one: a step, posing, and the time to a validation error."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks import folder
from benchmarks.extra import require_bench_extra
from benchmarks.plain_orbit import with_same_weights, with_textbook_network
from qae_studio.errors import UsageError
from qae_studio.files.discover import require_sources
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.model import Model
from qae_studio.learning.settings import Descent, TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.modalities import MeshModality
from qae_studio.runtime.device import choose_device, one_thread
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.shapes import UNSEEN_SEEDS, generated_samples
from qae_studio.workflows.paper.turns import misalignment, turned_shell

# With no distortion, all the orbits of a step are decoded too.
_SETTINGS = TrainSettings(distort=False, from_scratch=True)
_PLAIN = "plain Conv3d orbit, Adam"
_BURST = 25  # steps between waits for a GPU


class Contender(NamedTuple):
    optimiser: Descent
    rebuild: Callable[[Trainer], Trainer] = lambda trainer: trainer


_CONTENDERS = {
    "QAE Studio, Muon (the default)": Contender("muon"),
    "QAE Studio, Adam": Contender("adam"),
    "the same weights through Conv3d, Adam": Contender("adam", with_same_weights),
    _PLAIN: Contender("adam", with_textbook_network),
}


@dataclass(frozen=True)
class Chairs:
    name: str
    train: Dataset
    validation: Dataset

    def trainer(self, contender: Contender, **changes: Any) -> Trainer:
        settings = replace(_SETTINGS, optimiser=contender.optimiser, **changes)
        return contender.rebuild(
            Trainer(self.train, self.validation, [Category("chair")], settings)
        )


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    require_bench_extra()
    where = choose_device(device)
    chairs = _chairs(data, quick, where)
    with one_thread():
        times = _milliseconds(chairs, rounds=1 if quick else 5)
        yield f"Median milliseconds on {where.type}, one thread, {chairs.name} at 32³.\n"
        yield _times_table(times)
        yield _throughput(chairs, quick)
    yield folder.measure(data, quick, device)
    with one_thread():
        yield _race(chairs, 4 if quick else 200)


def _chairs(data: Path | None, quick: bool, device: torch.device) -> Chairs:
    intake, splits = MeshModality(_SETTINGS.resolution), []
    counts = {"train": 24, "val": 16} if quick else {"train": 640, "val": 80}
    for number, (split, count) in enumerate(counts.items()):
        if data is None:
            first = UNSEEN_SEEDS + 1000 * number
            shells = [
                s.packed for s in generated_samples("chair", range(first, first + count), intake)
            ]
        else:
            place = data / "modelnet/chair" / split
            paths = [source.path for source in require_sources([place])][:count]
            with closing(intake.read_packed(paths, square_up=False)) as results:
                shells = [
                    turned_shell(shell, misalignment(path.stem, True), intake.side)
                    for path, shell in results
                    if isinstance(shell, bytes)
                ]
            if not shells:
                raise UsageError(f"none of the shapes in {place} could be read")
        splits.append(Dataset(list(map(Example, shells)), intake.side, device))
    return Chairs(f"{len(splits[0])} {'ModelNet' if data else 'generated'} chairs", *splits)


def _milliseconds(chairs: Chairs, rounds: int) -> dict[str, np.ndarray]:
    """A step, one grid alone, and one grid of 16. They take turns, so all meet the same noise."""
    grids = chairs.train.grids(np.arange(16) % len(chairs.train)).cpu().numpy()
    jobs = {}
    for name, contender in _CONTENDERS.items():
        trainer = chairs.trainer(contender, warm_start=False)
        model = trainer.model
        jobs[name] = [
            partial(_step_seconds, trainer),
            partial(_pose_seconds, model, np.split(grids, len(grids))),
            partial(_pose_seconds, model, [grids]),
        ]
    times = [[[job() for job in own] for own in jobs.values()] for _ in range(rounds + 1)]
    return dict(zip(jobs, 1000 * np.median(times[1:], axis=0), strict=True))


def _step_seconds(trainer: Trainer) -> float:
    count = 2 if trainer.data.device.type == "cpu" else _BURST
    started = time.perf_counter()
    float([trainer.train_step() for _ in range(count)][-1])  # reading it waits for the device
    return (time.perf_counter() - started) / count


def _pose_seconds(model: Model, batches: list[np.ndarray]) -> float:
    started = time.perf_counter()
    for grids in batches:
        model.errors(grids, model.decode(model.encode(grids))).argmin(axis=1)
    return (time.perf_counter() - started) / sum(map(len, batches))


def _times_table(times: dict[str, np.ndarray]) -> str:
    rows = [
        [
            name,
            *(
                f"{own:.1f} ({plain / own:.1f}×)"
                for own, plain in zip(row, times[_PLAIN], strict=True)
            ),
        ]
        for name, row in times.items()
    ]
    return table(("", "training step, 16 orbits", "posing one grid", "each of 16 grids"), rows)


def _throughput(chairs: Chairs, quick: bool) -> str:
    """A GPU is only kept busy by larger batches."""
    sizes = (16, 64) if quick or chairs.train.device.type == "cpu" else (16, 64, 256, 1024)
    rates = []
    for size in sizes:
        trainer = chairs.trainer(Contender("muon"), warm_start=False, batch_size=size)
        rates.append(f"{size / min(_step_seconds(trainer) for _ in range(3)):,.0f}")
    return table(("batch size", *sizes), [("orbits a second in training", *rates)])


class Result(NamedTuple):
    steps: int
    seconds: float
    error: float


def _race(chairs: Chairs, steps: int) -> str:
    """Each run has a learning-rate schedule of its own length."""

    def finish(contender: Contender, length: int) -> Result:
        started = time.perf_counter()
        trainer = chairs.trainer(contender, steps=length)
        for _ in range(length):
            error = trainer.train_step()
        float(error)
        seconds = time.perf_counter() - started
        return Result(length, seconds, trainer.monitor.validation_error() or 0.0)

    def row(name: str, result: Result) -> list[object]:
        gain = f"{plain.seconds / result.seconds:.1f}×"
        return [name, result.steps, f"{result.seconds:.0f}", gain, f"{100 * result.error:.2f}"]

    plain = finish(_CONTENDERS[_PLAIN], steps)
    rows = [row(_PLAIN, plain)]
    for name, contender in list(_CONTENDERS.items())[:2]:
        results = [finish(contender, steps)]
        lengths = [round(steps * 2 ** (power / 2)) for power in range(1, 7)]
        if results[0].error <= plain.error:
            lengths = [max(1, round(steps**2 / length)) for length in lengths]
        for length in lengths:  # until the plain orbit's error lies between two runs
            results.append(finish(contender, length))
            if (results[-1].error <= plain.error) != (results[0].error <= plain.error):
                break
        rows.append(row(f"{name}: the same steps", results[0]))
        if as_good := [result for result in results if result.error <= plain.error]:
            rows.append(row(f"{name}: the shortest run as good", min(as_good)))
        else:
            rows.append(row(f"{name}: no run as good; the longest", results[-1]))
    return (
        f"Training on misaligned chairs, with the warm start. The error is on "
        f"{len(chairs.validation)} validation chairs. Runs differ in length by √2.\n\n"
        + table(("", "steps", "seconds", "faster by", "squared error × 100"), rows)
    )
