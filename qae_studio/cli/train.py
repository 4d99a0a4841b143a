"""`qae-studio train`."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from qae_studio.cli.common import Device, Paths, console, progress_bar, warn_of_unread
from qae_studio.cli.output import say
from qae_studio.learning.settings import (
    NOUNS,
    Descent,
    Loss,
    Pooling,
    Representation,
    TrainSettings,
)
from qae_studio.printable import printable
from qae_studio.runtime.importing import import_for_good
from qae_studio.transforms.splines_settings import WARPS, Solver
from qae_studio.workflows.train.options import settings_of

if TYPE_CHECKING:
    from qae_studio.workflows.train.run import Notes, Progress, Reading

_DEFAULT = TrainSettings()


def _method(help_text: str, default: str | bool = True) -> Any:
    return typer.Option(help=help_text, show_default=default, rich_help_panel="The method")


def _usual(name: str) -> str:
    return ", ".join(f"{kind} {getattr(TrainSettings.usual(kind), name)}" for kind in NOUNS)


def train(
    context: typer.Context,
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    aligned: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Shapes already in the wanted pose. May be repeated."),
    ] = None,
    representation: Annotated[
        Representation, typer.Option(help="What it sees. Depth and mask take PNG images too.")
    ] = "voxels",
    category: Annotated[
        str | None, typer.Option(metavar="NAME", help="What to call them.", show_default="shape")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Training steps.", show_default=_usual("steps"))
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same run.")] = _DEFAULT.seed,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an interrupted run, with its options.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the model file or an unfinished run.")
    ] = False,
    from_scratch: Annotated[
        bool,
        typer.Option("--from-scratch", help="Do not start from the shipped model, or its terms."),
    ] = False,
    device: Device = "auto",
    resolution: Annotated[
        int | None, _method("Voxels a side: 16, 32 or 64.", str(_DEFAULT.resolution))
    ] = None,
    latent_size: Annotated[int | None, _method("Numbers in a code.", _usual("latent_size"))] = None,
    batch_size: Annotated[int, _method("Shapes a step.")] = _DEFAULT.batch_size,
    learning_rate: Annotated[float, _method("At its peak.")] = _DEFAULT.learning_rate,
    optimiser: Annotated[
        Descent | None, _method("Muon needs fewer steps; the paper has Adam.", _usual("optimiser"))
    ] = None,
    noise: Annotated[
        float | None, _method("Share of cells that denoising removes.", _usual("noise"))
    ] = None,
    pooling: Annotated[
        Pooling, _method("Pool over all rotations, a third or one.")
    ] = _DEFAULT.pooling,
    loss: Annotated[Loss, _method("Up to a rotation, or as given.")] = _DEFAULT.loss,
    rotate: Annotated[bool, _method("Augment with rotations.")] = _DEFAULT.rotate,
    distort: Annotated[bool, _method("Stretch, bend and tilt the shapes.")] = _DEFAULT.distort,
    warm_start: Annotated[bool, _method("Guess a common frame first.")] = _DEFAULT.warm_start,
    pretrain: Annotated[float, _method("Share of steps on aligned shapes.")] = _DEFAULT.pretrain,
    warps: Annotated[
        Literal["improved", "paper"] | None, _method("The splines, for masks.", "improved")
    ] = None,
    solver: Annotated[Solver | None, _method("Finds a mask's best warp.", "gauss-newton")] = None,
) -> None:
    """Train a model on your own shapes, in any poses. No labels are needed."""
    settings = settings_of(
        representation,
        steps=steps,
        resolution=resolution,
        latent_size=latent_size,
        optimiser=optimiser,
        noise=noise,
        batch_size=batch_size,
        seed=seed,
        learning_rate=learning_rate,
        pooling=pooling,
        loss=loss,
        rotate=rotate,
        distort=distort,
        warm_start=warm_start,
        from_scratch=from_scratch,
        pretrain=pretrain,
        warps=warps,
        solver=solver,
    )
    import_for_good("torch")
    from qae_studio.runtime.distributed import joined
    from qae_studio.workflows.train.run import TrainRequest, run_training

    with joined(device) as (processes, where):
        request = TrainRequest(
            paths, out, aligned or (), settings, category, where.type, resume, overwrite
        )
        if resume and processes.leads:
            _say_what_resumes(context, out)
        with closing(run_training(request, processes)) as events:
            if not processes.leads:
                deque(events, maxlen=0)
                return
            warn_of_unread([*paths, *(aligned or ())])
            status = _follow(events, out)
    raise typer.Exit(status)


def _say_what_resumes(context: typer.Context, out: Path) -> None:
    """A run keeps its settings, and an option that asks for others must not go unanswered."""
    from qae_studio.files.checkpoint import checkpoint_options
    from qae_studio.workflows.train.run import checkpoint_path

    checkpoint = checkpoint_path(out)
    if not checkpoint.exists():
        if not out.exists() or context.params["overwrite"]:
            console.print(printable(f"There is no {checkpoint}, so this is a new run."))
        return
    settings = checkpoint_options(checkpoint).settings
    solver = settings.warps.solver
    warps = (name for name, each in WARPS.items() if replace(each, solver=solver) == settings.warps)
    kept = vars(settings) | {"warps": next(warps, "its own"), "solver": solver}
    for name, value in kept.items():
        source = context.get_parameter_source(name)
        if source and source.name == "COMMANDLINE" and context.params[name] != value:
            console.print(
                f"The run keeps --{name.replace('_', '-')} as it began, {value}. "
                "To change that, start again with --overwrite instead of --resume."
            )


def _follow(events: Iterator["Reading | Notes | Progress"], out: Path) -> int:
    """Shows the run's progress, and gives its exit status."""
    from qae_studio.workflows.train.run import Notes, Reading

    failed, validation, terms = False, None, ""
    with progress_bar() as bars:
        reading, training = bars.add_task("Reading"), bars.add_task("Training", visible=False)
        for event in events:
            if isinstance(event, Reading):
                bars.update(reading, completed=event.done, total=event.total)
                if event.error:
                    failed = True
                    console.print(printable(f"{event.path}: {event.error}"))
            elif isinstance(event, Notes):
                terms = event.terms
                for advice in event.advice:
                    console.print(printable(advice))
            else:
                validation = event.validation or validation
                text = f"Training, squared error {event.error:.4f}"
                bars.update(
                    training,
                    completed=event.step,
                    total=event.steps,
                    description=text,
                    visible=True,
                )
    measured = f"; squared error on held-out shapes {validation:.4f}" if validation else ""
    say(f"Wrote {out}{measured}")
    if terms:
        say(f"It started from the shipped model, whose terms carry over: {terms}")
    return int(failed)
