"""What is to be exported."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qae_studio.files.copy_options import CopyOptions
from qae_studio.files.discover import Source, real_path
from qae_studio.files.manifest import ManifestRow, rigid_matrix
from qae_studio.files.places import stable_path
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame, Origin
from qae_studio.geometry.pose import Pose, Status
from qae_studio.workflows.export.staging import Staged
from qae_studio.workflows.export.thumbnails import thumbnail_names

OUTDATED = "The source has changed since this pose was chosen; check that it still fits."


@dataclass(frozen=True, eq=False)
class ExportItem:
    """A source with its pose, or with the `error` that kept it from having one."""

    source: Path
    relative: Path  # where the copy should go, below the output folder
    matrix: np.ndarray | None = None  # (4, 4), from the source to the copy
    up: str | None = None  # the copy's up axis, for formats that declare one
    status: Status = "aligned"
    category: str | None = None
    confidence: float | None = None
    up_confidence: float | None = None
    front_confidence: float | None = None
    message: str = ""
    error: str | None = None
    front: str | None = None  # likewise
    origin: Origin | None = None  # only recorded: the matrix has it in it
    seal: Seal | None = None  # of the bytes that the pose was found from; no others are copied
    gather: tuple[Path, ...] = ()  # where companions may come from; by default the source's folder
    corrected: bool = False  # the user chose this pose
    settings: str = ""  # a digest of whatever chose the pose, for a later run to compare
    row: ManifestRow | None = None  # the manifest row that this repeats
    draft: Staged | None = None  # its copy, if that was staged ahead of its turn
    name: str = ""  # the source, as the user named it; by default its path
    # These are as in a manifest's row.
    scale: float = 1.0
    unit: float | None = None
    source_unit: float | None = None
    bake: bool = False
    convert: str | None = None
    has_thumbnail: bool = False

    @classmethod
    def of_pose(cls, source: Source, pose: Pose, seal: Seal) -> "ExportItem":
        matrix = np.eye(4)
        matrix[:3, :3] = pose.rotation
        return cls(
            source.path,
            source.relative,
            matrix=matrix,
            status=pose.status,
            category=pose.category,
            confidence=pose.confidence,
            up_confidence=pose.up_confidence,
            front_confidence=pose.front_confidence,
            message=pose.message,
            seal=seal,
        )

    @classmethod
    def repeating(cls, row: ManifestRow, relative: Path, source_changed: bool) -> "ExportItem":
        if row.status == "failed":
            return cls(row.source_path, relative, error=row.error, row=row)
        asked = row.as_asked
        item = cls(
            row.source_path,
            relative,
            matrix=np.array(row.matrix),
            up=row.up,
            status=row.status,
            category=row.category,
            confidence=row.confidence,
            up_confidence=row.up_confidence,
            front_confidence=row.front_confidence,
            message=row.message if row.status == "unsure" else "",
            front=row.front,
            origin=row.origin,
            corrected=row.corrected,
            settings=row.receipt.settings if row.receipt else "",
            seal=row.receipt.seal if row.receipt else None,
            gather=row.gather,
            row=row,
            scale=asked.scale,
            unit=asked.unit,
            source_unit=row.source_unit,
            bake=row.bake,
            convert=row.convert,
            has_thumbnail=bool(row.thumbnail),
        )
        if source_changed:
            # Without its settings, the next `align` does not take the model's old pose for done.
            settings = item.settings if row.corrected else ""
            return replace(item, status="unsure", message=OUTDATED, seal=None, settings=settings)
        return item

    def in_frame(self, old: Frame, new: Frame) -> "ExportItem":
        """The same pose and place, in other axes."""
        onward = np.eye(4)
        onward[:3, :3] = new.matrix @ old.matrix.T
        return replace(self, matrix=onward @ np.array(self.matrix), up=new.up, front=new.front)

    def with_options(
        self,
        options: CopyOptions,
        *,
        is_frame_asked: bool,
        declared_unit: float | None,
        corrected_unit: float | None = None,
    ) -> "ExportItem":
        """From the item of a plain copy. A GLB stands as a glTF source's copy would."""
        item = replace(self, relative=options.output(self.relative))
        try:
            scale, unit, source_unit = options.rescaling(declared_unit, corrected_unit)
        except ValueError as error:
            return replace(item, error=str(error))
        if options.convert:
            plain = Frame.with_up(self.up, self.front)
            item = item.in_frame(plain, plain.as_stored_with("+Y") if is_frame_asked else Frame())
        item = replace(item, scale=self.scale * scale, unit=unit, source_unit=source_unit)
        return replace(
            item, bake=options.bake, convert=options.convert, has_thumbnail=options.thumbnails
        )

    def failure(self, cause: str, *, blocked: bool = False) -> ManifestRow:
        entry = ManifestRow(source=self._name, status="failed", error=cause, blocked=blocked)
        return replace(entry, source=self.row.source, base=self.row.base) if self.row else entry

    def entry(self) -> ManifestRow:
        """The row, as far as it is known before writing. ValueError unless the matrix is rigid."""
        usual = str(next(thumbnail_names(self.relative.as_posix())))
        thumbnail = (self.row and self.row.thumbnail) or usual
        return replace(
            self.row or ManifestRow(source=self._name, status=self.status),
            status=self.status,
            category=self.category,
            confidence=_rounded(self.confidence),
            up_confidence=_rounded(self.up_confidence),
            front_confidence=_rounded(self.front_confidence),
            matrix=rigid_matrix(self.matrix),
            up=self.up,
            front=self.front,
            origin=self.origin,
            corrected=self.corrected,
            message=self.message,
            gather=self.gather or (real_path(self.source.parent),),
            scale=self.scale,
            unit=self.unit,
            source_unit=self.source_unit,
            bake=self.bake,
            convert=self.convert,
            thumbnail=thumbnail if self.has_thumbnail else None,
        )

    @property
    def _name(self) -> str:
        return self.name or stable_path(self.source).as_posix()


def _rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(float(confidence), 4)
