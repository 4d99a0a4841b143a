"""`qae-studio bench`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from qae_studio.cli.common import Device, console
from qae_studio.cli.output import say
from qae_studio.errors import UsageError
from qae_studio.printable import printable

Name = Literal[
    "paper",
    "speed",
    "scale",
    "unlabelled",
    "own",
    "align",
    "interpolate",
    "match",
    "files",
    "window",
]
_PAPER = "Only for paper"


def bench(
    name: Annotated[Name, typer.Argument()],
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="Test shapes: modelnet/ and makers/. For paper, any ShapeNet or ModelNet folders.",
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A smaller, rougher run.")] = False,
    device: Device = "auto",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="For the results and the runs. Default: paper-results, or paper-results-quick.",
            rich_help_panel=_PAPER,
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART",
            help="Train just for these: table1, muon, table2, figure4, figure5, figure9.",
            rich_help_panel=_PAPER,
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Runs at once on a CPU. Default: one a core.",
            rich_help_panel=_PAPER,
        ),
    ] = None,
) -> None:
    """Measure the studio on this machine, and print the figures as Markdown."""
    if name == "paper":
        _paper(data or [], out, quick, device, only or [], jobs)
        return
    for option, value in {"--out": out, "--only": only, "--jobs": jobs}.items():
        if value:
            raise UsageError(f"{option} is for bench paper, not bench {name}")
    if data and len(data) > 1:
        raise UsageError(f"bench {name} takes one --data")
    module = "benchmarks.window" if name == "window" else f"benchmarks.{name}"
    for section in import_module(module).run(data[0] if data else None, quick, device):
        typer.echo(section)


def _paper(
    data: list[Path], out: Path | None, quick: bool, device: str, only: list[str], jobs: int | None
) -> None:
    from qae_studio.workflows.paper.command import run

    def tell(line: str) -> None:
        console.print(printable(line))

    out = out or Path("paper-results-quick" if quick else "paper-results")
    parts = [part for listed in only for part in listed.lower().replace(" ", "").split(",") if part]
    for page in run(data, out, quick, device, parts, jobs, tell):
        for line in page.splitlines():
            say(line)
