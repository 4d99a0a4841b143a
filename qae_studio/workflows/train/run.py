"""Training on a user's files, with checkpoints."""

import os
import time
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from qae_studio.errors import FileError, StudioError, UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.checkpoint import (
    Options,
    checkpoint_options,
    restore_checkpoint,
    save_checkpoint,
)
from qae_studio.files.discover import path_order, real_files
from qae_studio.files.model_file import save_model
from qae_studio.files.packed_reading import open_cache
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.inference.models import shipped_orienter
from qae_studio.learning.dataset import NEGATIVE, Category, Dataset, Example
from qae_studio.learning.monitor import Preview
from qae_studio.learning.settings import NOUNS, TrainSettings
from qae_studio.learning.training import Progress, Trainer
from qae_studio.modalities import Modality, find_inputs, modality_of, training_modality
from qae_studio.runtime.device import choose_device
from qae_studio.runtime.distributed import ALONE, ProcessGroup
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.train.advice import FEWEST, advise
from qae_studio.workflows.train.hints import Seen, hinted_examples, look_at_some

__all__ = ["Notes", "Preview", "Progress", "Reading", "TrainRequest", "run_training"]

_CHECKPOINT_SECONDS = 30
_MOST_HINTED, _MOST_MARKS = 800, 64  # that the orienter is shown, so that a large set starts soon
_MANY_MARKS = 100
_CPU = torch.device("cpu")  # for the orienter: a run must find the same axes when it is resumed


@dataclass(frozen=True)
class TrainRequest:
    paths: Sequence[Path]
    out: Path
    aligned: Sequence[Path] = ()
    settings: TrainSettings = field(default_factory=TrainSettings)
    category: str | None = None
    device: str = "auto"
    resume: bool = False  # goes on from the checkpoint, with its options, if there is one
    overwrite: bool = False
    previews: bool = False  # of some shapes, with each validation
    # Shapes in memory, which follow the files, under paths that stand in for them.
    held: Mapping[Path, Shape] = field(default_factory=dict)
    held_aligned: Collection[Path] = ()


@dataclass(frozen=True)
class Reading:
    done: int
    total: int
    path: Path
    error: str | None = None


@dataclass(frozen=True)
class Notes:
    """Given once, before the first step."""

    advice: tuple[str, ...]
    terms: str  # that the model inherits


@dataclass(frozen=True)
class _Plan:
    options: Options
    resuming: bool
    aligned: list[Path]
    unaligned: list[Path]

    @property
    def settings(self) -> TrainSettings:
        return self.options.settings


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def run_training(
    request: TrainRequest, processes: ProcessGroup = ALONE
) -> Generator[Reading | Notes | Progress, None, None]:
    """Ends by writing the model. Closed before that, it leaves a checkpoint.

    Every rank gets the same events, but for the notes. The leader alone searches, checks
    and writes, so a mistake is reported once, and the machines need share only the shapes.
    """
    device = choose_device(request.device)
    plan = _agreed_plan(request, processes)
    by_path = yield from _read(plan, request.held, processes)
    examples = list(by_path.values())
    if processes.leads:
        _check_examples(examples, plan)
    made = processes.exchange(
        [e.packed.hex() for e in negatives(plan.settings)] if processes.leads else None
    )

    side = training_modality(plan.settings).side
    training, held_out = _split(examples, plan.settings)
    data = Dataset(training + [Example(bytes.fromhex(s), NEGATIVE) for s in made[0]], side, device)
    validation = Dataset(held_out, side, device) if held_out else None
    kinds = [Category((plan.options.category or "").strip() or "shape")]
    trainer = Trainer(data, validation, kinds, plan.settings, processes)
    if plan.resuming:
        _restore(trainer, checkpoint_path(request.out))
    terms = shipped_orienter(_CPU).terms if plan.settings.is_guided else ""
    if processes.leads:
        marks = {path: each.hint for path, each in by_path.items() if each.aligned and each.hint}
        yield Notes(tuple(advise(trainer, len(examples), marks)), terms)
    yield from train_to_file(
        trainer, request.out, terms, request.previews, plan.options.aligned, plan.options.old_axes
    )


def train_to_file(
    trainer: Trainer,
    out: Path,
    terms: str = "",
    previews: bool = False,
    aligned: Sequence[Path] = (),
    old_axes: bool = False,
) -> Iterator[Progress]:
    if not trainer.processes.leads:
        yield from trainer.run()
        return
    checkpoint = checkpoint_path(out)
    saved = time.monotonic()
    for progress in trainer.run(previews):
        if not np.isfinite(progress.error):
            raise StudioError("training diverged; try a lower learning rate")
        if progress.step in (1, progress.steps) or time.monotonic() - saved > _CHECKPOINT_SECONDS:
            save_checkpoint(trainer, checkpoint, aligned, old_axes)
            saved = time.monotonic()
        try:
            yield progress
        except GeneratorExit:  # between steps, so the state is whole; inside one it may not be
            save_checkpoint(trainer, checkpoint, aligned, old_axes)
            raise
    save_model(replace(trainer.finish(), terms=terms), out)
    checkpoint.unlink(missing_ok=True)


def negatives(settings: TrainSettings) -> list[Example]:
    """Heaps of primitives: any real kind of thing might be the very one that the user trains on."""
    if not (settings.distort and settings.scores_poses):
        return []
    modality = training_modality(settings)

    def heap(seed: int) -> bytes:
        return modality.packed_mesh(generate("assembly", seed))

    with open_cache(str(modality)) as cache:
        return [
            Example(cache.made(f"assembly {seed}", partial(heap, seed)), NEGATIVE)
            for seed in range(min(60, settings.steps // 10))
        ]


def estimate_seconds(settings: TrainSettings, device: str = "auto") -> float:
    """Times a few real steps on generated chairs. Reading the files is not counted."""
    modality = training_modality(settings)
    chairs = [Example(modality.packed_mesh(generate("chair", seed))) for seed in range(2)]
    data = Dataset(chairs, modality.side, choose_device(device))
    trainer = Trainer(data, None, [Category("chair")], replace(settings, warm_start=False))
    times = []
    for _ in range(6):  # the first few are slow, while memory is mapped
        started = time.perf_counter()
        float(trainer.train_step())  # waits for the device
        times.append(time.perf_counter() - started)
    return min(times) * (1.1 * settings.steps + 40)  # the extra is validation and previews


def _agreed_plan(request: TrainRequest, processes: ProcessGroup) -> _Plan:
    if processes.size == 1:
        return _plan(request)
    told = None
    if processes.leads:
        plan = _plan(request)
        lists = plan.options.aligned, plan.aligned, plan.unaligned
        names = ([str(path) for path in paths] for paths in lists)
        told = [
            asdict(plan.settings),
            plan.options.category,
            plan.options.old_axes,
            plan.resuming,
            *names,
        ]
    settings, category, old_axes, resuming, *listed = processes.exchange(told)[0]
    named, aligned, unaligned = ([Path(name) for name in each] for each in listed)
    for path in (*request.paths, *named):
        if not os.path.lexists(path):
            raise UsageError(f"{path} is not on every machine; they must all see the same shapes")
    options = Options(TrainSettings.from_dict(settings), category, named, old_axes)
    return _Plan(options, resuming, aligned, unaligned)


def _resumed_options(request: TrainRequest, checkpoint: Path) -> Options:
    """The name can still be changed, and the aligned shapes may have been moved."""
    stored = checkpoint_options(checkpoint)
    gone = [path for path in stored.aligned if not os.path.lexists(path)]
    if gone and not request.aligned:
        raise UsageError(
            f"the run's aligned shapes are no longer at {gone[0]}; name them with --aligned"
        )
    category, aligned = request.category or stored.category, request.aligned or stored.aligned
    return replace(stored, category=category, aligned=aligned)


def _plan(request: TrainRequest) -> _Plan:
    checkpoint = checkpoint_path(request.out)
    resuming = request.resume and checkpoint.exists()
    asked = Options(request.settings, request.category, request.aligned)
    options = _resumed_options(request, checkpoint) if resuming else asked
    marked = _find(options.aligned, options.settings) if options.aligned else {}
    files = marked | (_find(request.paths, options.settings) if request.paths else {})
    _check_output(request, resuming, files)
    if (marked or request.held_aligned) and not options.settings.has_poses:
        kind = NOUNS.get(options.settings.representation, "models of your own group")
        raise UsageError(f"{kind} have no poses to follow, so they take no aligned examples")
    order = sorted(files, key=path_order)
    aligned = [files[real] for real in order if real in marked]
    unaligned = [files[real] for real in order if real not in marked]
    for path in request.held:
        (aligned if path in request.held_aligned else unaligned).append(path)
    return _Plan(options, resuming, aligned, unaligned)


def _find(paths: Sequence[Path], settings: TrainSettings) -> dict[str, Path]:
    files = [source.path for source in find_inputs(paths)]
    if training_modality(settings).is_solid and not modality_of(files).is_solid:
        raise UsageError("these are images, not meshes; add --representation depth, or mask")
    return real_files(files)


def _read(
    plan: _Plan, held: Mapping[Path, Shape], processes: ProcessGroup
) -> Generator[Reading, None, dict[Path, Example]]:
    """In the plan's order. From scratch the orienter sees only marks, to tell the model's frame."""
    settings, every = plan.settings, [*plan.aligned, *plan.unaligned]
    modality = training_modality(settings, every, plan.options.old_axes)
    examples: dict[Path, Example] = {}
    done: set[Path] = set()

    def told(path: Path, result: object) -> Reading:
        done.add(path)
        cause = result.cause if isinstance(result, FileError) else None
        return Reading(len(done), len(every), path, cause)

    for paths, aligned in ((plan.aligned, True), (plan.unaligned, False)):
        seen: dict[Path, Seen] = {}
        has_frame = modality.is_solid and settings.scores_poses and not plan.options.old_axes
        if paths and (has_frame if aligned else settings.is_guided):
            most, orienter = _MOST_MARKS if aligned else _MOST_HINTED, shipped_orienter(_CPU)
            with closing(
                look_at_some(paths, held, most, orienter, modality.side, processes)
            ) as looks:
                for path, look in looks:
                    if isinstance(look, Seen):
                        seen[path] = look
                    if settings.is_guided:
                        yield told(path, look)
            examples |= hinted_examples(seen, aligned)
        rest = [path for path in paths if path not in done]
        # A shape that is said to be aligned is taken at its word, tilt and all.
        square_up = settings.has_poses and not aligned
        with closing(_packed(modality, rest, held, square_up, processes)) as results:
            for path, packed in results:
                hinted = examples.pop(path, None)
                if not isinstance(packed, FileError):
                    hint = hinted.hint if hinted else None
                    examples[path] = Example(packed, aligned=aligned, hint=hint)
                yield told(path, packed)
    return {path: examples[path] for path in every if path in examples}


def _packed(
    modality: Modality,
    paths: Sequence[Path],
    held: Mapping[Path, Shape],
    square_up: bool,
    processes: ProcessGroup,
) -> Generator[tuple[Path, Any], None, None]:
    yield from modality.read_packed([p for p in paths if p not in held], square_up, processes)
    pack = partial(modality.packed_as_read, square_up=square_up)
    yield from run_in_workers((p, p, partial(pack, held[p])) for p in paths if p in held)


def _restore(trainer: Trainer, checkpoint: Path) -> None:
    processes = trainer.processes
    if processes.leads:
        restore_checkpoint(trainer, checkpoint)
    if processes.size > 1:
        stored = processes.exchange(checkpoint.read_bytes() if processes.leads else None)[0]
        if not processes.leads:
            with TemporaryDirectory() as folder:
                copy = Path(folder, checkpoint.name)
                write_atomic(copy, stored)
                restore_checkpoint(trainer, copy)


def _check_examples(examples: list[Example], plan: _Plan) -> None:
    if not examples:
        raise StudioError("none of the shapes could be read, so there is nothing to train on")
    if plan.aligned and not any(example.aligned for example in examples):
        raise StudioError("none of the aligned shapes could be read, so there is no frame to learn")


def _check_output(request: TrainRequest, resuming: bool, sources: dict[str, Path]) -> None:
    """Before any work, so that an hour's training cannot end in a refusal."""
    out, checkpoint = request.out, checkpoint_path(request.out)
    if out.is_dir():
        raise UsageError(f"{out} is a folder; name the model file to write")
    if real_files([out]).keys() & sources.keys():
        raise UsageError(f"{out} is one of the shapes; name the model file to write")
    if out.exists() and not (request.overwrite or resuming):
        raise UsageError(f"{out} exists; choose another name, or replace it with --overwrite")
    if checkpoint.exists() and not (request.overwrite or resuming):
        raise UsageError(
            f"{checkpoint} is an unfinished run; go on with --resume, or drop it with --overwrite"
        )


def _split(examples: list[Example], settings: TrainSettings) -> tuple[list[Example], list[Example]]:
    """A tenth is held out, but never one of a few aligned shapes."""
    if len(examples) < FEWEST:
        return examples, []
    count = min(len(examples) // 10, 256)
    spare = [example for example in examples if not example.aligned]
    # Only held-out marks can show that the model's own confidence is earned.
    if len(spare) < count or (settings.is_guided and len(examples) - len(spare) >= _MANY_MARKS):
        spare = examples
    order = np.random.default_rng(settings.seed).permutation(len(spare))
    held_out = [spare[i] for i in order[:count]]
    taken = set(held_out)
    return [example for example in examples if example not in taken], held_out
