"""The `qae-studio` program. A first argument that is no command is something to open."""

import atexit
import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from qae_studio.cli.align import align, apply
from qae_studio.cli.bench import bench
from qae_studio.cli.common import console
from qae_studio.cli.evaluate import encode, evaluate
from qae_studio.cli.info import info
from qae_studio.cli.interpolate import interpolate
from qae_studio.cli.match import match
from qae_studio.cli.render import render
from qae_studio.cli.train import train
from qae_studio.errors import StudioError, UsageError
from qae_studio.printable import printable


def window(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Meshes, folders, a manifest or a project."),
    ] = None,
) -> None:
    """Open the window. This is also what happens when no command is named."""
    for path in paths or []:
        if not path.exists():
            raise UsageError(f"{path} is neither a command nor a file or folder; see --help")

    from qae_studio.gui.app import run

    raise typer.Exit(run(paths or []))


COMMANDS = (window, align, apply, info, train, evaluate, encode, interpolate, render, match, bench)

app = typer.Typer(
    help="Turn a library of meshes upright, and explore it, with a quotient autoencoder.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        atexit.register(gc.freeze)  # or the interpreter ends by sorting through all of torch
    first_words = {"-h", "--help", *(command.__name__ for command in COMMANDS)}
    if not arguments or arguments[0] not in first_words:
        arguments = ["window", *arguments]
    try:
        app(arguments, prog_name="qae-studio")
    except StudioError as error:
        console.print(f"Error: {printable(str(error))}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
