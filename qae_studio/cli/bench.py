"""`qae-studio bench`."""

from pathlib import Path
from typing import Annotated

import typer

from qae_studio.cli.common import Device, console
from qae_studio.cli.output import say
from qae_studio.errors import UsageError
from qae_studio.printable import printable


def bench(
    name: Annotated[str, typer.Argument(metavar="paper", help="The benchmark.")],
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="A ShapeNet or ModelNet folder. May be repeated.",
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A smaller, rougher run.")] = False,
    device: Device = "auto",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="For the results and the runs. Default: paper-results, or paper-results-quick.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART",
            help="Train just for these: table1, muon, table2, figure4, figure5, figure9.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Runs at once on a CPU. Default: one a core.",
        ),
    ] = None,
) -> None:
    """Reproduce the paper's tables and figures, and print them as Markdown."""
    if name != "paper":
        raise UsageError(
            "only `bench paper` is installed. The other benchmarks run from a checkout: "
            f"python -m benchmarks {name}"
        )

    from qae_studio.workflows.paper.command import run

    def tell(line: str) -> None:
        console.print(printable(line))

    out = out or Path("paper-results-quick" if quick else "paper-results")
    parts = ",".join(only or []).lower().replace(",", " ").split()
    for page in run(data or [], out, quick, device, parts, jobs, tell):
        for line in page.splitlines():
            say(line)
