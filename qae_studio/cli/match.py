"""`qae-studio match`."""

from pathlib import Path
from typing import Annotated

import typer

from qae_studio.cli.common import Device, ModelFile, console, progress_bar, warn_of_unread
from qae_studio.cli.output import counted, say
from qae_studio.printable import printable


def match(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="The image or mesh that has the points.")
    ],
    targets: Annotated[
        list[Path],
        typer.Argument(metavar="TARGET...", help="Images, meshes or folders.", readable=False),
    ],
    points: Annotated[
        Path,
        typer.Option(metavar="CSV", help="name,x,y in pixels of SOURCE, or name,x,y,z on a mesh."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Gets shape,name,x,y, in pixels.")
    ] = None,
    out_3d: Annotated[
        Path | None,
        typer.Option(
            "--out-3d",
            metavar="CSV",
            help="Gets shape,name,x,y,z in each mesh's coordinates, with quality and flag.",
        ),
    ] = None,
    slicer: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets 3D Slicer markups, one a mesh.")
    ] = None,
    model: ModelFile = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Match outlines, in the paper's setting.")
    ] = False,
    upright: Annotated[
        bool, typer.Option("--upright", help="The meshes stand upright already, as for render.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    device: Device = "auto",
) -> None:
    """Find the points of one shape on others: in 3D, or on their outlines."""
    from qae_studio.workflows.match.batch import MatchRequest, run_match

    request = MatchRequest(
        source, targets, points, out, out_3d, slicer, model, paper, upright, overwrite, device
    )
    warn_of_unread(targets)
    done = failed = turned = 0
    with progress_bar() as progress:
        bar = progress.add_task("Matching", total=None)
        for result in run_match(request):
            for line in (result.error.cause,) if result.error else result.notes:
                console.print(printable(f"{result.path}: {line}"))
            if result.total:
                progress.update(bar, total=result.total, advance=1)
                done, failed = done + (not result.error), failed + bool(result.error)
                turned += result.is_turned
    if turned:
        console.print(
            f"{counted(turned, 'target')} had to be turned upright. The pixels are of the "
            "upright picture, not of the one that `render` draws of the file."
        )
    say(
        f"Matched {counted(done, 'shape')}"
        + f", {failed} failed" * bool(failed)
        + f": {out_3d or out or slicer}" * bool(done)
    )
    if failed:
        raise typer.Exit(1)
