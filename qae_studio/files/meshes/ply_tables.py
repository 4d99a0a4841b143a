"""A PLY file's elements as tables of positions, and those of a text with a record on each line."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qae_studio.files.meshes.limits import CutShort, Refusal
from qae_studio.files.meshes.text import Words


class Property(NamedTuple):
    code: str  # as in the struct module
    length_code: str | None  # set for a list
    type_span: tuple[int, int]  # where the header names its type


@dataclass
class Element:
    name: str
    count: int
    properties: dict[str, Property] = field(default_factory=dict)


class Column(NamedTuple):
    """Where one property's values begin in each record, and how many there are if it is a list."""

    positions: range | np.ndarray
    lengths: np.ndarray | None = None

    def at(self, rows: slice) -> np.ndarray:
        some = self.positions[rows]
        return np.arange(some.start, some.stop, some.step) if isinstance(some, range) else some


class Table(NamedTuple):
    element: Element
    columns: dict[str, Column]
    end: int

    def has(self, names: tuple[str, ...]) -> bool:
        return all(name in self.columns and self.columns[name].lengths is None for name in names)


def _lines(blocks: Iterable[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """The position at which each line starts, and that at which it ends. Not comments."""
    spans, passed = [np.empty((2, 0), np.int64)], 0
    for words in map(Words, blocks):
        is_data = words.bytes[words.starts[words.heads]] != ord("#")
        is_data[words.find(b"comment", words.heads)] = False
        spans.append(passed + np.stack([words.heads, words.heads + words.widths])[:, is_data])
        passed += len(words)
    starts, ends = np.hstack(spans)
    return starts, ends


def tables_by_line(
    elements: list[Element], blocks: Iterable[bytes], numbers: np.ndarray
) -> list[Table] | None:
    """None unless there is a line for each record, and no more."""
    starts, ends = _lines(blocks)
    counts = [each.count if each.properties else 0 for each in elements]
    total = sum(counts)
    if len(starts) < total or not np.isnan(numbers.take(starts[total:], mode="clip")).all():
        return None
    tables = []
    for element, count, last in zip(elements, counts, np.cumsum(counts), strict=True):
        lines = slice(last - count, last)
        positions, columns = starts[lines], {}
        for name, described in element.properties.items():
            if count and (positions == ends[lines]).all():
                break  # no line has this property, or any after it
            lengths = None
            if described.length_code:
                stated = numbers.take(positions, mode="clip")
                if not ((stated >= 0) & (stated < 1 << 31) & (stated % 1 == 0)).all():
                    return None
                lengths, positions = stated.astype(np.int64), positions + 1
            columns[name] = Column(positions, lengths)
            positions = positions + (1 if lengths is None else lengths)
            if (short := np.flatnonzero(positions > ends[lines])).size:
                if (record := last - count + short[0]) == total - 1:
                    raise CutShort
                raise Refusal(f"line {record + 1} of its data has fewer values than declared")
        tables.append(Table(element, columns, int(positions.max(initial=0))))
    return tables
