"""The one immutable document that the views draw and that export reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from qae_studio.files.landmarks_project import Landmarks
from qae_studio.files.project import ExportChoices, SavedRow
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import SURE, Candidate, Pose, Rule

if TYPE_CHECKING:
    from qae_studio.inference.orient.conventions import Convention

OUTDATED = "The file has changed since this pose was chosen; check that it still fits."


def same_rotation(a: np.ndarray | None, b: np.ndarray | None) -> bool:
    if a is None or b is None or a is b:
        return a is b
    return bool(np.abs(a - b).max() < 1e-6)


@dataclass(frozen=True, eq=False)
class Row(SavedRow):
    """One shape: what the model says of it, and what the user has decided. Its path names it."""

    candidates: tuple[Candidate, ...] | None = None  # None until the model has ranked them
    basis: int | None = None  # a hash of what they were decided from; None for a first pose
    held: bool = False  # saved, taught or once locked: the pose stands until another is asked for

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def decided(self) -> bool:
        """The user has settled the pose, so no model may change it."""
        return self.locked or self.review != "open"

    @property
    def checked(self) -> bool:
        """The user has looked at this very shape."""
        return self.locked or self.review in ("turned", "accepted")

    @property
    def doubtful(self) -> bool:
        return not (self.pending or self.sure or self.checked)

    @property
    def is_frontless(self) -> bool:
        return self.up_confidence is not None and self.front_confidence is None

    @property
    def doubt(self) -> Literal["up", "front", "pose"]:
        """What to check in a doubtful row. An outdated or typed-in one does not say."""
        if self.up_confidence is None or self.review == "outdated":
            return "pose"
        if self.up_confidence < SURE:
            return "up"
        return "pose" if self.front_confidence is None or self.front_confidence >= SURE else "front"

    @property
    def follows(self) -> bool:
        """Its pose is the model's, and changes with what its neighbours say."""
        return not (self.held or self.example or self.decided)

    def posed(self, pose: Pose, declared: Frame, basis: int | None = None) -> Row:
        """With the model's verdict. A row whose pose must stay only gains the candidates."""
        if not (self.pending or self.follows):
            is_ranked = self.held and self.basis is not None
            candidates = self.candidates if is_ranked else pose.candidates
            return replace(self, candidates=candidates, basis=basis)
        category = self.category if self.category_chosen else pose.category
        row = replace(self, candidates=pose.candidates, basis=basis, pending=False)
        if self.decided:
            return replace(row, category=category or self.category)
        stays = same_rotation(pose.rotation, self.rotation)
        return replace(
            row,
            rotation=self.rotation if stays else pose.rotation,
            category=category,
            confidence=pose.confidence,
            up_confidence=pose.up_confidence,
            front_confidence=pose.front_confidence,
            sure=pose.status == "aligned",
            moved=not same_rotation(pose.rotation, declared.matrix.T),
            message=pose.message,
            held=False,
        )

    def taught(self, pose: Pose, declared: Frame) -> Row:
        """With another model's verdict, which the document's own must not undo."""
        return replace(replace(self, pending=True).posed(pose, declared, 0), held=True)

    def bound_to(self, seal: Seal | None) -> Row:
        """For a file with these bytes. The user's pose for others is kept, but is in doubt."""
        if self.seal is None:
            return replace(self, seal=seal)
        row = replace(self, seal=seal, pending=True, candidates=None, example=False)
        if not self.decided:
            return replace(row, sure=False)
        return replace(row, review="outdated", locked=False, sure=False, message=OUTDATED)

    def turned_to(self, rotation: np.ndarray) -> Row:
        return self if self.locked else replace(self, rotation=rotation + 0.0, review="turned")


@dataclass(frozen=True, eq=False)
class Document:
    rows: Mapping[Path, Row] = field(default_factory=dict)
    model_path: Path | None = None  # None: the shipped model
    rule: Rule = "scores"
    export: ExportChoices = field(default_factory=ExportChoices)
    revision: int = 0  # changes with each of the user's edits, and not with the model's answers
    images: Mapping[Path, Row] = field(default_factory=dict)  # any rotation is the user's own
    depth_model_path: Path | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)
    # A new object with each change that can bear on a pose, and None once all are decided again.
    unsettled: object | None = None
    conventions: tuple[Convention, ...] = ()  # as they were when it was last settled

    @property
    def model_paths(self) -> tuple[Path | None, ...]:
        return self.model_path, self.depth_model_path, self.landmarks.model_path

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.images)

    def with_images(self, images: Iterable[Row]) -> Document:
        return replace(self, images={**self.images, **{image.path: image for image in images}})

    def with_rows(self, rows: Iterable[Row]) -> Document:
        """Adds these rows, or replaces the ones with the same paths."""
        merged, unsettled = dict(self.rows), self.unsettled
        for row in rows:
            old = merged.get(row.path)
            if old and any(row.shift) and not same_rotation(old.rotation, row.rotation):
                row = replace(row, shift=(0.0, 0.0, 0.0))  # it was made for the other pose
            if old is None or row.pending:
                unsettled = object()
            merged[row.path] = row
        return replace(self, rows=merged, unsettled=unsettled)

    def without(self, paths: Iterable[Path]) -> Document:
        gone = set(paths)
        rows = {path: row for path, row in self.rows.items() if path not in gone}
        images = {path: image for path, image in self.images.items() if path not in gone}
        return replace(self, rows=rows, images=images).to_settle()

    def to_settle(self) -> Document:
        return replace(self, unsettled=object())

    def to_pose_again(self) -> Document:
        return self.with_rows(
            replace(row, pending=True, candidates=None) for row in self.rows.values()
        )
