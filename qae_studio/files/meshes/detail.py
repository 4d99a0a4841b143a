"""Reading a shape for a conversion, which needs more of its appearance than drawing does.

Inside `in_full`, readers give parts their names, finishes, normals and texture coordinates, and say
what the file has that a Shape cannot hold.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Search(NamedTuple):
    """For an image or a material library."""

    reference: str
    folders: tuple[Path, ...]
    found: Path | None


@dataclass
class Report:
    left_out: dict[str, None] = field(default_factory=dict)  # as a set that keeps its order
    searches: dict[Search, None] = field(default_factory=dict)


_REPORT = ContextVar[Report | None]("report", default=None)


@contextmanager
def in_full() -> Iterator[Report]:
    token = _REPORT.set(report := Report())
    try:
        yield report
    finally:
        _REPORT.reset(token)


def is_wanted() -> bool:
    return _REPORT.get() is not None


def leave_out(things: Iterable[str]) -> None:
    """Each is a noun, such as "cameras". A generator is run only when the detail is wanted."""
    if report := _REPORT.get():
        report.left_out |= dict.fromkeys(things)


def searched(search: Search) -> None:
    if report := _REPORT.get():
        report.searches[search] = None
