"""The shapes that Explore can work with at one moment: those that the model has encoded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.modalities import Modality

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

SHOWCASE = "chair"  # the category that the plain autoencoder can be compared on


@dataclass(frozen=True, eq=False)
class Encoded:
    path: Path
    category: str | None
    rotation: np.ndarray
    grid: np.ndarray  # in that pose; but a depth map is as it lies
    code: np.ndarray
    doubtful: bool

    def __eq__(self, other: object) -> bool:
        """Whether Explore would show the same of both."""
        if not isinstance(other, Encoded):
            return NotImplemented
        return self.grid is other.grid and self.category == other.category


@dataclass(frozen=True, eq=False)
class Library:
    """Immutable, so that background jobs may read it."""

    modality: Modality
    model: Model
    entries: dict[Path, Encoded]

    @cached_property
    def codes(self) -> np.ndarray:
        return codes_of(list(self.entries.values()))

    @cached_property
    def counts(self) -> Counter[str | None]:
        return Counter(entry.category for entry in self.entries.values())

    def knows(self, category: str | None) -> bool:
        """Whether the autoencoder was trained on this kind. Any shape may have a pose."""
        return any(kind.name == category for kind in self.model.kinds)

    def of_category(self, category: str | None) -> list[Encoded]:
        return [entry for entry in self.entries.values() if entry.category == category]

    def showcase(self) -> list[Encoded]:
        """The shapes to open on: chairs, or else the commonest kind that the model knows."""
        known = [name for name, n in self.counts.most_common() if self.knows(name) and n > 1]
        if not known:
            familiar = [entry for entry in self.entries.values() if self.knows(entry.category)]
            return familiar if len(familiar) > 1 else list(self.entries.values())
        kin = self.of_category(SHOWCASE if SHOWCASE in known else known[0])
        sure = [entry for entry in kin if not entry.doubtful]
        return sure if len(sure) > 1 else kin


def codes_of(entries: Sequence[Encoded]) -> np.ndarray:
    return np.stack([entry.code for entry in entries])


def grids_of(entries: Sequence[Encoded]) -> np.ndarray:
    return np.stack([entry.grid for entry in entries])
