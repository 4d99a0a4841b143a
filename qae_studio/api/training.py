"""Training a model on a caller's shapes."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypedDict, Unpack, get_args

from qae_studio.api.calling import (
    PathLike,
    as_path,
    callback,
    flags,
    one_of,
    own_torch_state,
    public,
    text,
    warn,
)
from qae_studio.api.models import Device, Model, device_name, load_model
from qae_studio.api.shapes import Shapes, given
from qae_studio.errors import ArgumentError
from qae_studio.geometry.shape import Shape
from qae_studio.learning.settings import DOMAINS, Descent, Loss, Pooling
from qae_studio.modalities import MODALITIES
from qae_studio.transforms.splines_settings import WARPS, Solver
from qae_studio.workflows.inputs import Input
from qae_studio.workflows.train.options import settings_of
from qae_studio.workflows.train.run import Notes, Progress, Reading, TrainRequest, run_training


class Method(TypedDict, total=False):
    """The options of `qae-studio train` that choose the method."""

    resolution: int
    latent_size: int
    batch_size: int
    learning_rate: float
    optimiser: Descent
    noise: float
    pooling: Pooling
    loss: Loss
    rotate: bool
    distort: bool
    warm_start: bool
    pretrain: float
    warps: Literal["improved", "paper"]
    solver: Solver


@public
@own_torch_state()
def train(
    shapes: Shapes,
    *,
    aligned: Shapes = (),
    category: str | None = None,
    representation: str = "voxels",
    steps: int | None = None,
    seed: int = 0,
    from_scratch: bool = False,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: Device = "auto",
    progress: Callable[[Progress], object] | None = None,
    **method: Unpack[Method],
) -> Model:
    """A model of shapes of one kind, in any poses. `aligned` ones stand as all are wanted to.

    With `out`, the model is also written there, and a run that is interrupted can `resume`.
    `progress` is given each step's `.step`, `.steps`, `.error` and `.validation`.
    """
    flags(resume=resume, overwrite=overwrite)
    for keyword in method:
        one_of("a keyword for the method", keyword, Method.__annotations__)
    one_of("warps", method.get("warps"), (*WARPS, None))
    one_of("solver", method.get("solver"), (*get_args(Solver), None))
    read = {modality.representation for modality in MODALITIES}
    one_of("representation", representation, [k for k, v in DOMAINS.items() if (v.on or k) in read])
    settings = settings_of(
        representation, steps=steps, seed=seed, from_scratch=from_scratch, **method
    )
    tell = callback(progress)
    if resume and out is None:
        raise ArgumentError("resume=True needs the out= of the run that was interrupted")
    marks, marked = _split(list(given("aligned", aligned)))
    paths, others = _split(list(given("shapes", shapes)))
    if not (paths or others or marks or marked):
        raise ArgumentError("shapes is empty, so there is nothing to train on")
    known = {_digest(each.shape) for each in marked}
    others = [each for each in others if not known or _digest(each.shape) not in known]
    held = {e.place(i): e.shape for i, e in enumerate([*marked, *others]) if e.shape is not None}
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "model.safetensors") if out is None else as_path("out", out)
        request = TrainRequest(
            *(paths, file, marks, settings, text("category", category)),
            *(device_name(device), resume, overwrite),
            held=held,
            held_aligned=set(list(held)[: len(marked)]),
        )
        with closing(run_training(request)) as events:
            for event in events:
                _tell(event, tell)
        return load_model(file, device=device)  # at the file's precision, as the commands have it


def _split(items: Sequence[Path | Input]) -> tuple[list[Path], list[Input]]:
    """The paths, and the shapes in memory."""
    held = [each for each in items if isinstance(each, Input) and each.shape is not None]
    paths = [each if isinstance(each, Path) else not each.shape and each.file for each in items]
    return [path for path in paths if path], held


def _digest(shape: Shape | None) -> bytes:
    assert shape is not None
    return hashlib.sha256(shape.vertices.tobytes() + shape.faces.tobytes()).digest()


def _tell(event: Reading | Notes | Progress, progress: Callable[[Progress], object]) -> None:
    if isinstance(event, Reading):
        if event.error:
            warn(f"{event.path} is left out: {event.error}")
    elif isinstance(event, Notes):
        for advice in event.advice:
            warn(advice)
    else:
        progress(event)
