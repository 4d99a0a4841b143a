"""FBX's tree of records, whichever form it is stored in, and the changes asked of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

MAX_NESTING = 64


class Id(int):
    """An integer that is stored in 64 bits."""


class Name(NamedTuple):
    """An object's name, which the two forms spell differently."""

    kind: bytes
    name: bytes


class New(NamedTuple):
    """A record to be added."""

    name: bytes
    values: Sequence[Any] = ()
    children: Sequence["New"] = ()


class Record(ABC):
    def __init__(self, name: bytes, data: bytes) -> None:
        self.name, self.data = name, data
        self.children: list[Record] = []
        self.has_body = False
        self.changed: dict[int, Any] = {}  # new values, by position
        self.added: list[New] = []  # new children, to follow the others
        self.is_removed = False

    def all(self, name: bytes) -> list["Record"]:
        return [child for child in self.children if child.name == name]

    def first(self, *path: bytes) -> "Record | None":
        found = next((child for child in self.children if child.name == path[0]), None)
        return found.first(*path[1:]) if found and path[1:] else found

    def value_of(self, name: bytes, default: Any = None) -> Any:
        child = self.first(name)
        return child.values[0] if child and child.values else default

    def array_of(self, name: bytes) -> np.ndarray:
        child = self.first(name)
        return child.array() if child else np.empty(0)

    @cached_property
    def values(self) -> list[Any]:
        """Numbers and strings (as bytes)."""
        return self._values()

    @abstractmethod
    def _values(self) -> list[Any]: ...

    @abstractmethod
    def array(self) -> np.ndarray:
        """Its numbers, whether stored as an array (version 7) or one by one (version 6)."""

    def set_array(self, values: np.ndarray) -> None:
        """Replaces the numbers with as many others."""
        self.changed.update(enumerate(values.tolist()))
