"""Options and output that the commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from qae_studio.cli.output import counted
from qae_studio.files.places import stable_text
from qae_studio.geometry.pose import Rule
from qae_studio.printable import printable


class _Console(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(stable_text(text), **options)


console = _Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Paths = Annotated[
    list[Path],
    # An unreadable file fails alone, so it is not the call that is wrong.
    typer.Argument(metavar="PATH...", help="Files, or folders to search.", readable=False),
]
Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="Where the network runs.")
]
ModelFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A model of your own, instead of the shipped one."),
]
CategoryName = Annotated[
    str | None, typer.Option(metavar="NAME", help="What all the shapes are, if you know.")
]
PoseRule = Annotated[
    Rule, typer.Option(help="Choose by pose scores, or by the paper's least reconstruction error.")
]


def unread_lines(paths: Sequence[Path]) -> list[str]:
    """A line for each 3D file that a search passes over, and one with their count."""
    from qae_studio.files.discover import unread_files

    lines = [f"skipped {file}: {why}" for file, why in unread_files(paths).items()]
    total = f"Skipped {counted(len(lines), 'file')} in formats that are not read."
    return [*lines, total] if lines else []


def warn_of_unread(paths: Sequence[Path]) -> None:
    for line in unread_lines(paths):
        console.print(printable(line))


class _Progress(Progress):
    """A log shows a bar only once it is full, so there it gets lines, ever less often."""

    def __init__(self, *columns: Any, **options: Any) -> None:
        super().__init__(*columns, **options)
        self._due: dict[TaskID, float] = {}  # in seconds from each task's start

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        self.update(task_id, advance=advance)

    def update(self, task_id: TaskID, **changes: Any) -> None:
        super().update(task_id, **changes)
        task = self._tasks[task_id]
        elapsed = task.elapsed or 0.0
        is_under_way = task.visible and task.completed and not task.finished
        if is_under_way and not console.is_interactive and elapsed >= self._due.get(task_id, 0):
            self._due[task_id] = elapsed + min(max(elapsed / 4, 1), 30)
            total = f"/{task.total:.0f}" if task.total else ""
            console.print(f"{task.description}: {task.completed:.0f}{total}")


def progress_bar() -> Progress:
    return _Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        redirect_stdout=False,
    )
