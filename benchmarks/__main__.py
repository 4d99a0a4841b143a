"""`python -m benchmarks NAME`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import BENCHMARKS
from qae_studio.cli.common import Device, console
from qae_studio.errors import StudioError, UsageError
from qae_studio.printable import printable

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command(epilog="\n\n".join(f"{name}: {about}." for name, about in BENCHMARKS.items()))
def measure(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of those below.")],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Test shapes: modelnet/, objects/ and makers/.",
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A smaller, rougher run.")] = False,
    device: Device = "auto",
) -> None:
    """Measure the studio on this machine, and print the figures as Markdown."""
    if name == "paper":
        raise UsageError("that one is in the package: qae-studio bench paper")
    if name not in BENCHMARKS:
        raise UsageError(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    for section in import_module(f"benchmarks.{name}").run(data, quick, device):
        typer.echo(section)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="python -m benchmarks")
    except StudioError as error:
        console.print(f"Error: {printable(str(error))}")
        sys.exit(2 if isinstance(error, UsageError) else 1)


if __name__ == "__main__":
    main()
