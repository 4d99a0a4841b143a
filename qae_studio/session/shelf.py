"""What Align, Explore and the export ask of the document's files of one modality."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame
from qae_studio.modalities import Modality
from qae_studio.session.document import Row
from qae_studio.session.library import Library

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


@dataclass(frozen=True, eq=False)
class ShownPose:
    """A file as it stands on screen."""

    row: Row
    rotation: np.ndarray
    seal: Seal | None
    frame: Frame | None = None  # of its copy, if it stands in space
    is_far: bool = False  # from its origin
    declared_unit: float | None = None


class Shelf(Protocol):
    """The session itself is the shelf of meshes."""

    selected: Path | None
    export_notes: dict[Path, str]  # what went wrong with a file's last copy

    @property
    def modality(self) -> Modality: ...

    @property
    def rows(self) -> Mapping[Path, Row]: ...

    @property
    def errors(self) -> Mapping[Path, str]: ...

    @property
    def busy(self) -> bool: ...

    @property
    def model(self) -> Model | None: ...

    @property
    def model_error(self) -> str | None: ...

    @property
    def model_path(self) -> Path | None:
        """None is the shipped one."""

    def holds(self, path: Path) -> bool: ...

    def select(self, path: Path | None) -> None: ...

    def add(self, rows: list[Row], changed: set[Path]) -> None:
        """A file that is added again is read again, if it had failed or has `changed`."""

    def adopt(self, path: Path | None, model: Model) -> None:
        """Goes on with a model that was just read from that path."""

    def library(self) -> Library | None:
        """None until the model has encoded a file."""

    def can_export(self) -> bool: ...

    def shown_pose(self, path: Path) -> ShownPose:
        """Of a file that has no error, once the shelf `can_export`."""
