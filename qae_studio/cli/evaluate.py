"""`qae-studio evaluate`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from qae_studio.cli.common import (
    CategoryName,
    Device,
    ModelFile,
    Paths,
    PoseRule,
    console,
    progress_bar,
    warn_of_unread,
)
from qae_studio.cli.output import say
from qae_studio.errors import FileError, StudioError
from qae_studio.printable import printable


def evaluate(
    paths: Paths,
    model: ModelFile = None,
    category: CategoryName = None,
    rule: PoseRule = "scores",
    any_rotation: Annotated[
        bool, typer.Option("--any-rotation", help="Turn them freely, not by 90° or 10° steps.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the random turns.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    device: Device = "auto",
) -> None:
    """Turn upright shapes at random, and measure how well a model restores and rebuilds them."""
    from qae_studio.modalities import find_inputs, open_model_for
    from qae_studio.workflows import evaluate as task

    files = [source.path for source in find_inputs(paths)]
    warn_of_unread(paths)
    results = task.evaluate(
        *open_model_for(files, model, device),
        files,
        category=category,
        rule=rule,
        any_rotation=any_rotation,
        seed=seed,
    )
    trials = []
    with progress_bar() as bars:
        for result in bars.track(results, len(files), description="Evaluating"):
            if isinstance(result, FileError):
                console.print(printable(str(result)))
            else:
                trials.append(result)
    if not trials:
        raise StudioError("none of the shapes could be read")

    summary = task.summarise(trials)
    wrong = [str(trial.path) for trial in trials if not trial.is_right]
    if as_json:
        typer.echo(json.dumps({"format": 1, **asdict(summary), "wrong": wrong}, indent=2))
    else:
        typer.echo(
            f"Shapes              {summary.shapes}\n"
            f"Alignment error     {summary.alignment_error:.1%}  (not back in the file's pose)\n"
            f"Co-alignment error  {summary.coalignment_error:.1%}  (not in the commonest frame)\n"
            f"Unsure              {summary.unsure}\n"
            f"Squared error       {summary.squared_error:.4f}\n"
            f"IoU                 {summary.iou:.3f}"
        )
        for name in wrong:
            say(f"wrong: {name}")
    raise typer.Exit(int(len(trials) < len(files)))
