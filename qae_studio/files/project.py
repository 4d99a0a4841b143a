"""The project file: JSON that names each mesh, and keeps all that was decided about it."""

import json
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from qae_studio.errors import FileError, UsageError
from qae_studio.files import schema
from qae_studio.files.archives import usable_path
from qae_studio.files.atomic import write_atomic
from qae_studio.files.conventions import Program
from qae_studio.files.copy_options import CopyOptions
from qae_studio.files.landmarks_project import (
    Landmarks,
    StoredLandmarks,
    decode_landmarks,
    encode_landmarks,
)
from qae_studio.files.manifest import (
    Axes,
    decode_gather,
    encode_gather,
    rigid_matrix,
)
from qae_studio.files.places import relative_path, stable_path
from qae_studio.files.schema import Share, Text, Texts, checked
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame, Origin, Stated
from qae_studio.geometry.planar import signed
from qae_studio.geometry.pose import Rule

SUFFIX = ".qaeproj"
FORMAT = 1
_KIND = "QAE Studio project"

# Who last settled a pose: nobody, a turn of its group, the user's hand, or the user's approval.
# An outdated one was the user's, for a file that has changed since.
Review = Literal["open", "grouped", "turned", "accepted", "outdated"]
Preset = Literal["format", Program, "custom", "manifest"]
Scope = Literal["all", "selected", "filtered", "reviewed"]
_Metres = Annotated[float, Meta(gt=1e-30, lt=1e30, description="a length in metres, above 0")]


@dataclass(frozen=True, eq=False)
class SavedRow:
    path: Path  # absolute
    relative: Path  # where its copy goes, below the export folder
    rotation: np.ndarray | None = None  # source to studio's frame; None: as its file declares
    category: str | None = None
    category_chosen: bool = False  # by the user
    confidence: float = 0.0
    up_confidence: float | None = None  # None if only `confidence` is known
    front_confidence: float | None = None  # None if it has no front
    sure: bool = False
    moved: bool = False  # the model turned it
    message: str = ""
    pending: bool = True  # waits for the model's pose
    review: Review = "open"
    locked: bool = False
    example: bool = False  # stands as a group correction says that shapes like it should
    frame: Frame | None = None  # of its copy, in the manifest that it came from
    shift: tuple[float, ...] = (0.0, 0.0, 0.0)  # likewise, where no rule for the origin explains it
    seal: Seal | None = None  # of the bytes that the pose is for, once they have been read
    gather: tuple[Path, ...] = ()  # real folders and files: companions are copied only from these
    stated: Stated = field(default_factory=Stated)  # how the user says that the source stands
    alone: bool = False  # the user has refused its folder's convention
    unit: float | None = None  # metres in one of the file's numbers, if the user has said


@dataclass(frozen=True)
class SavedImage:
    path: Path
    relative: Path
    degrees: float | None = None  # the user's own turn; None leaves it to the model


@dataclass(frozen=True)
class ExportChoices:
    preset: Preset = "format"
    frame: Frame | None = None  # of the custom preset
    origin: Origin = "keep"
    folder: Path | None = None
    copies: CopyOptions = field(default_factory=CopyOptions)
    scope: Scope = "all"


@dataclass(frozen=True, eq=False)
class Project:
    rows: tuple[SavedRow, ...]
    model_path: Path | None
    rule: Rule
    export: ExportChoices
    images: tuple[SavedImage, ...] = ()
    depth_model_path: Path | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)


class _StoredSeal(Struct):
    digest: Text
    inputs: Texts


class _StoredRow(Struct, kw_only=True):
    source: Text
    output: Text | None = None
    rotation: Annotated[list[Any], Meta(description="3 rows of 3 numbers")] | None = None
    category: Text | None = None
    confidence: Share = 0.0
    up_confidence: Share | None = None
    front_confidence: Share | None = None
    message: Text = ""
    stands: Axes | UnsetType = UNSET
    review: Review = "open"
    category_chosen: bool = False
    sure: bool = False
    moved: bool = False
    pending: bool | None = None  # None: unless it has a rotation
    locked: bool = False
    example: bool = False
    alone: bool = False
    unit: _Metres | None = None
    frame: Axes | UnsetType = UNSET
    shift: Annotated[tuple[float, ...], Meta(description="3 numbers")] | UnsetType = UNSET
    seal: _StoredSeal | None = None
    gather: Texts | None = None


class _StoredImage(Struct):
    source: Text
    output: Text | None = None
    turn: Annotated[float, Meta(ge=-360, le=360, description="from -360 to 360")] | None = None


class _StoredExport(Struct):
    preset: Preset = "format"
    frame: Axes | None = None
    origin: Origin = "keep"
    folder: Text | None = None
    copies: CopyOptions = msgspec.field(default_factory=CopyOptions)
    scope: Scope = "all"


class _StoredProject(Struct, kw_only=True):
    kind: str = _KIND
    format: int
    saved_in: Text | None = None
    model: Text | None = None
    depth_model: Text | None = None
    images: tuple[_StoredImage, ...] = ()
    match: StoredLandmarks = msgspec.field(default_factory=StoredLandmarks)
    rule: Rule = "scores"
    export: _StoredExport = msgspec.field(default_factory=_StoredExport)
    shapes: list[Any]  # each is checked alone, to name it in an error


# The fields that are stored just as a row holds them.
_AS_THEY_ARE = {each.name for each in fields(SavedRow)}.intersection(
    _StoredRow.__struct_fields__
) - {"rotation", "frame", "shift", "seal", "gather"}


def write_project(path: Path, project: Project) -> None:
    folder, export = Path(os.path.realpath(path.parent)), project.export

    def place(target: Path | None) -> Any:
        return None if target is None else relative_path(stable_path(target), folder)

    head = _StoredProject(
        format=FORMAT,
        saved_in=folder.as_posix(),
        model=place(project.model_path),
        depth_model=place(project.depth_model_path),
        images=tuple(
            _StoredImage(place(each.path), each.relative.as_posix(), each.degrees)
            for each in project.images
        ),
        match=encode_landmarks(project.landmarks, place),
        rule=project.rule,
        export=_StoredExport(
            export.preset,
            Axes(**vars(export.frame)) if export.frame else None,
            export.origin,
            place(export.folder),
            export.copies,
            export.scope,
        ),
        shapes=[],
    )
    rows = (schema.plain(_encode_row(row, place(row.path))) for row in project.rows)
    lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)  # a line a shape, for diffs
    opening = json.dumps(schema.plain(head), indent=1).removesuffix("]\n}")
    write_atomic(path, f"{opening}\n{lines}\n ]\n}}\n".encode())


def read_project(path: Path) -> Project:
    stored = schema.read_json(path, object_hook=schema.without_nulls)
    if not isinstance(stored, dict) or stored.get("kind") != _KIND:
        raise FileError(path, "is not a QAE Studio project")
    schema.refuse_newer(stored, FORMAT, path)
    try:
        return _decode(checked(stored, _StoredProject), Path(os.path.realpath(path.parent)))
    except (ValueError, UsageError) as error:
        raise FileError(path, f"is damaged: {error}") from error


def _decode(stored: _StoredProject, folder: Path) -> Project:
    bases = folder, Path(stored.saved_in or folder)

    def place(text: str | None) -> Any:
        """Beside the project if the two were moved together, else where it was."""
        if text is None:
            return None
        here, before = (usable_path(Path(os.path.normpath(base / text))) for base in bases)
        return before if os.path.lexists(before) and not os.path.lexists(here) else here

    rows, export = [], stored.export
    for number, shape in enumerate(stored.shapes, 1):
        try:
            row = checked(shape, _StoredRow)
            rows.append(_decode_row(row, place(row.source)))
        except (ValueError, UsageError) as error:
            raise ValueError(f"in shape {number}, {error}") from error
    return Project(
        tuple(rows),
        place(stored.model),
        stored.rule,
        ExportChoices(
            export.preset,
            _frame(export.frame),
            export.origin,
            place(export.folder),
            export.copies,
            export.scope,
        ),
        tuple(_decode_image(image, place(image.source)) for image in stored.images),
        place(stored.depth_model),
        decode_landmarks(stored.match, place),
    )


def _decode_image(image: _StoredImage, source: Path) -> SavedImage:
    degrees = None if image.turn is None else signed(image.turn)
    return SavedImage(source, Path(image.output or source.name), degrees)


def _encode_row(row: SavedRow, source: str) -> _StoredRow:
    return _StoredRow(
        source=source,
        output=row.relative.as_posix(),
        rotation=None if row.rotation is None else (row.rotation + 0.0).tolist(),
        stands=Axes(**vars(row.stated)) if row.stated != Stated() else UNSET,
        frame=Axes(**vars(row.frame)) if row.frame else UNSET,
        shift=row.shift if row.frame else UNSET,
        seal=_StoredSeal(*row.seal) if row.seal else None,
        gather=tuple(encode_gather(row.gather, row.path)),
        **{name: getattr(row, name) for name in _AS_THEY_ARE},
    )


def _decode_row(row: _StoredRow, source: Path) -> SavedRow:
    matrix = np.eye(4)
    try:
        matrix[:3, :3] = np.eye(3) if row.rotation is None else np.reshape(row.rotation, (3, 3))
        matrix[:3, 3] = np.reshape(row.shift or (0, 0, 0), 3)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError('"rotation" must be 3 rows of 3 numbers, and "shift" 3 numbers') from error
    matrix, output = np.array(rigid_matrix(matrix)), row.output or source.name
    if row.pending is None:
        row.pending = row.rotation is None
    return SavedRow(
        source,
        Path(output),
        rotation=None if row.rotation is None else matrix[:3, :3],
        stated=row.stands.parsed() if row.stands else Stated(),
        frame=_frame(row.frame or None),
        shift=tuple(matrix[:3, 3].tolist()),
        seal=Seal(row.seal.digest, row.seal.inputs) if row.seal else None,
        gather=decode_gather(row.gather, source, output),
        **{name: getattr(row, name) for name in _AS_THEY_ARE},
    )


def _frame(axes: Axes | None) -> Frame | None:
    return None if axes is None else Frame(**vars(axes.parsed()))
