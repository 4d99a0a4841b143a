"""`qae-studio render`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from qae_studio.cli.common import Device, Paths, console, progress_bar, warn_of_unread
from qae_studio.cli.output import counted, say
from qae_studio.errors import FileError
from qae_studio.printable import printable


def render(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the images.")],
    kind: Annotated[
        Literal["depth", "mask"], typer.Option(help="Nearer is brighter, or plain white on black.")
    ] = "depth",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace images from an earlier run.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Write a 64×64 PNG of each upright mesh, from the view that the 2D models use."""
    from qae_studio.files.discover import require_sources
    from qae_studio.workflows import render as task

    sources = require_sources(paths)
    warn_of_unread(paths)
    written = 0
    results = task.render(sources, out, kind, overwrite=overwrite)
    with closing(results), progress_bar() as progress:
        for result in progress.track(results, len(sources), description="Rendering"):
            if isinstance(result, FileError):
                console.print(printable(str(result)))
                continue
            written += 1
            if result.output.stem != result.source.stem:
                say(f"{result.source} shares its name, and became {result.output.name}")
    failed = len(sources) - written
    say(f"{counted(written, 'image')} in {out}" + (f"; {failed} failed" if failed else ""))
    raise typer.Exit(int(failed > 0))
