"""`qae-studio interpolate`."""

from pathlib import Path
from typing import Annotated

import typer

from qae_studio.cli.common import CategoryName, Device, ModelFile, console, progress_bar
from qae_studio.cli.output import say
from qae_studio.printable import printable

_PICTURES = "Pictures and movies"


def _picture_option(help_text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="FILE", help=help_text, rich_help_panel=_PICTURES)


def interpolate(
    first: Annotated[Path, typer.Argument(metavar="A", help="The shape to start from.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="The shape to end at.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for 000.ply (or .png) onward.")
    ],
    steps: Annotated[int, typer.Option(min=2, max=1000, help="Shapes, both ends included.")] = 9,
    morph: Annotated[
        bool,
        typer.Option("--morph", help="Morph the real shapes, in place of the decoder's."),
    ] = False,
    model: ModelFile = None,
    category: CategoryName = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    device: Device = "auto",
    movie: Annotated[Path | None, _picture_option("A GIF or MP4 from A to B and back.")] = None,
    filmstrip: Annotated[Path | None, _picture_option("A PNG or JPEG of every step.")] = None,
    still: Annotated[Path | None, _picture_option("A PNG or JPEG of the shape at --at.")] = None,
    turntable: Annotated[
        Path | None, _picture_option("A GIF or MP4 of the shape at --at, turning.")
    ] = None,
    at: Annotated[
        float, typer.Option(min=0, max=1, help="0 is A, 1 is B.", rich_help_panel=_PICTURES)
    ] = 0.5,
    size: Annotated[
        int, typer.Option(min=32, max=2048, help="Pixels a shape.", rich_help_panel=_PICTURES)
    ] = 512,
    plain: Annotated[
        bool,
        typer.Option(
            "--plain", help="Draw a plain autoencoder too (chairs).", rich_help_panel=_PICTURES
        ),
    ] = False,
) -> None:
    """Write the shapes between A and B, upright and in one frame, whatever their poses."""
    from qae_studio.workflows.interpolate import InterpolateRequest, Note, run_interpolate

    request = InterpolateRequest(
        first=first,
        second=second,
        out=out,
        steps=steps,
        model=model,
        category=category,
        overwrite=overwrite,
        device=device,
        movie=movie,
        filmstrip=filmstrip,
        still=still,
        turntable=turntable,
        at=at,
        size=size,
        plain=plain,
        morph=morph,
    )
    written = []
    with progress_bar() as progress:
        bar = progress.add_task("Interpolating", total=steps + len(request.pictures()))
        for event in run_interpolate(request):
            if isinstance(event, Note):
                console.print(printable(event.text))
            else:
                written.append(event)
                progress.advance(bar)
    for path in written:
        say(str(path))
