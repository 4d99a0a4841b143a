"""The shapes that Explore can work with at one moment: those that the model has encoded."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.geometry.pose import Pose, Status
from qae_studio.modalities import Modality
from qae_studio.session.document import Row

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
    row: Row | None = None  # of a mesh

    @property
    def pose(self) -> Pose:
        """With the other ways that it may stand. One that the user has checked has none."""
        row = self.row
        if row is None or row.checked:
            return Pose(self.rotation, self.category, 1.0, "aligned")
        status: Status = "unsure" if self.doubtful else "aligned"
        return Pose(self.rotation, self.category, row.confidence, status, "", row.candidates or ())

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

    def groups(self, selection: Collection[Path]) -> dict[str, tuple[str, list[Encoded]]]:
        """By a lasting key, the title and the shapes of the selection, kinds, folders and all.

        Those of one shape are left out. A selection or the commonest kind comes first.
        """
        entries, folders = list(self.entries.values()), defaultdict(list)
        for entry in entries:
            below = entry.row.relative.parents if entry.row else [Path()]
            for folder, name in zip(entry.path.parents, below, strict=False):
                folders[folder, name.as_posix() if name.name else folder.name].append(entry)
        selected = [self.entries[path] for path in selection if path in self.entries]
        found = {"selection": ("Selected in Align", selected)}
        for kind, _ in self.counts.most_common():
            if kind:
                found[f"kind {kind}"] = f"Kind: {kind}", self.of_category(kind)
        for (folder, title), held in sorted(folders.items()):
            if len(held) < len(entries):
                found[f"folder {folder}"] = f"Folder: {title}", held
        found["all"] = "All shapes", entries
        return {
            key: (f"{title} ({len(held):,})", held)
            for key, (title, held) in found.items()
            if len(held) > 1 or key == "all"
        }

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
