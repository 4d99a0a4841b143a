"""`qae-studio evaluate` and `qae-studio encode`."""

import json
from dataclasses import asdict
from pathlib import Path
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
from qae_studio.cli.output import counted, say
from qae_studio.errors import FileError, StudioError
from qae_studio.printable import printable

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the table if it exists.")]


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
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv or .npz of each shape's errors.")
    ] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Turn upright shapes at random, and measure how well a model restores and rebuilds them."""
    from qae_studio.files.columns import check_target, write_columns
    from qae_studio.modalities import open_model_for
    from qae_studio.workflows.inputs import files_of, inputs_under

    if out:
        check_target(out, overwrite)
    inputs = inputs_under(paths, with_copies=True)

    from qae_studio.workflows import evaluate as task  # slow, so a wrong call is refused first

    warn_of_unread(paths)
    results = task.evaluate(
        *open_model_for(files_of(inputs), model, device),
        inputs,
        category=category,
        rule=rule,
        any_rotation=any_rotation,
        seed=seed,
    )
    trials = []
    with progress_bar() as bars:
        for result in bars.track(results, len(inputs), description="Evaluating"):
            if isinstance(result, FileError):
                console.print(printable(str(result)))
            else:
                trials.append(result)
    if not trials:
        raise StudioError("none of the shapes could be read")

    if out:
        write_columns(out, task.columns_of(trials))
    summary = task.summarise(trials)
    wrong = [trial.input.label for trial in trials if not trial.is_right]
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
    raise typer.Exit(int(len(trials) < len(inputs)))


def encode(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The table to write: .csv or .npz.")],
    model: ModelFile = None,
    category: CategoryName = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Write a table of each shape's code, its place on the latent map, and its errors."""
    from qae_studio.files.columns import check_target, write_columns
    from qae_studio.modalities import open_model_for
    from qae_studio.workflows import codes as task
    from qae_studio.workflows.inputs import files_of, inputs_under

    check_target(out, overwrite)
    inputs = inputs_under(paths)
    warn_of_unread(paths)
    modality, opened = open_model_for(files_of(inputs), model, device)
    rows = []
    with progress_bar() as bars:
        looking = bars.add_task("Looking", total=len(inputs))
        encoding = bars.add_task("Encoding", total=len(inputs))
        for result in task.encode_all(opened, inputs, category, lambda: bars.advance(looking)):
            if isinstance(result, FileError):
                console.print(printable(str(result)))
            else:
                rows.append(task.measured(modality, opened, result))
            bars.advance(encoding)
    if not rows:
        raise StudioError("none of the shapes could be read")
    write_columns(out, task.columns_of(rows))
    say(f"Wrote {counted(len(rows), 'shape')} to {out}")
    raise typer.Exit(int(len(rows) < len(inputs)))
