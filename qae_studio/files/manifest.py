"""alignment.json: one row a shape, made to be read by scripts and corrected by hand."""

import json
import os
import sys
from collections.abc import Container, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, structs

from qae_studio.errors import FileError, UsageError
from qae_studio.files import schema
from qae_studio.files.archives import usable_folder, usable_path
from qae_studio.files.atomic import write_atomic
from qae_studio.files.copy_options import parse_format
from qae_studio.files.places import relative_path, stable_path
from qae_studio.files.schema import Share, Text, Texts, checked, or_default
from qae_studio.files.seal import Seal, short_digest
from qae_studio.geometry.frames import Frame, Origin, Stated, parse_axis
from qae_studio.geometry.units import UNITS, parse_unit

MANIFEST_NAME = "alignment.json"
FORMAT = 1

Matrix = tuple[tuple[float, ...], ...]

_ROUNDING = 0.009  # how far a rotation typed with two decimals can be from a true one
_INTERRUPTED = "the run was interrupted while copies were being replaced; run it again"
_WITH_COPY = ("aligned", "unsure")
_UNIT_KEYS = {"unit": "units", "source_unit": "source_units"}  # as the options are called
_UNIT_NAMES = {unit: name for name, unit in UNITS.items()}
_CONFIDENCES = ("up_confidence", "front_confidence")


@dataclass(frozen=True)
class Receipt:
    """Digests by which a later run knows what is done, and what has changed since."""

    source: str  # of the source and its `inputs`
    decision: str  # of the row as it was written, to notice a correction
    settings: str = ""  # of the model and options
    copy: str = ""
    companions: dict[Text, Text] = field(default_factory=dict)  # by output path
    inputs: list[Text] = field(default_factory=list)  # companions' sources, from its folder
    wanted: Text = ""  # the output path that was asked for, if it was taken
    asked: tuple[float, float | None] | None = None  # the scale and unit, if the copy has others

    @property
    def seal(self) -> Seal:
        return Seal(self.source, tuple(self.inputs))


@dataclass(frozen=True, kw_only=True)
class ManifestRow:
    source: str
    status: Literal["aligned", "unsure", "failed"]
    output: str | None = None
    category: str | None = None
    confidence: float | None = None
    up_confidence: float | None = None
    front_confidence: float | None = None  # None if it has no front
    matrix: Matrix | None = None
    scale: float = 1.0  # a change of units, applied after `matrix`
    unit: float | None = None  # metres in one of the copy's numbers; None: as in the source
    source_unit: float | None = None  # as the user stated it; only recorded, since `scale` has it
    bake: bool = False
    convert: str | None = None  # the copy's format, if it is written anew
    thumbnail: str | None = None  # below the output folder
    up: str | None = None  # the copy's frame, and where its origin was put
    front: str | None = None
    origin: Origin | None = None
    message: str = ""  # why it is unsure
    notes: tuple[str, ...] = ()  # about the copy, such as a missing texture
    error: str | None = None
    blocked: bool = False  # failed only because overwriting was not allowed; not stored
    planned: bool = False  # by a dry run: there is no copy
    corrected: bool = False  # by hand
    gather: tuple[Path, ...] = ()  # real folders and files: companions are copied only from these
    outside: tuple[Path, ...] = field(default=(), compare=False)  # the others; not stored
    base: Path = field(default_factory=Path.cwd)  # the folder that `source` starts from
    receipt: Receipt | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # fields that someone else added
    unreadable: Any = None  # a row with a mistake in it, kept to be put right

    @property
    def source_path(self) -> Path:
        return usable_path(self.base / self.source)

    def for_worker(self) -> "ManifestRow":
        """Naming the file itself, so that no worker has to read a whole archive to find it."""
        return replace(self, source=str(self.source_path))

    @property
    def frame(self) -> Frame:
        """The copy's. What a typed row does not say is the usual."""
        return Frame.with_up(self.up, self.front)

    @property
    def decision(self) -> str:
        scale = [] if self.scale == 1 else [float(self.scale)]  # so that older receipts hold
        form = [self.unit, self.bake, self.convert]
        more = scale + form * any(form)
        return short_digest([self.matrix, self.up, self.status, self.category, *more])

    @property
    def as_asked(self) -> "ManifestRow":
        """The row that led to this one, where a format kept a unit of its own."""
        if self.receipt and self.receipt.asked and self.receipt.decision == self.decision:
            return replace(self, scale=self.receipt.asked[0], unit=self.receipt.asked[1])
        return self


class Axes(Struct, kw_only=True):
    up: Text | None = None
    front: Text | None = None

    def parsed(self) -> Stated:
        """UsageError unless they are axes, as people type them, and different ones."""
        return Stated(*(parse_axis(axis) if axis else None for axis in (self.up, self.front)))


class _Manifest(Struct):
    format: Annotated[int, Meta(ge=1)]
    shapes: list[Any]  # each is checked alone


class _Source(Struct):
    source: Text = ""
    base: Text | None = None


class _Outcome(Struct):
    output: Text = ""
    status: Text = ""


_Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max, description="a number above 0")]
_Unit = Annotated[_Positive | str, Meta(description=f"one of {', '.join(UNITS)}, or in metres")]


class _Pose(Axes):
    """A mistake in any of these fails the row."""

    matrix: Any = None
    scale: _Positive = 1.0
    units: _Unit | None = None
    source_units: _Unit | None = None
    bake: Annotated[bool, Meta(description="true or false")] = False
    convert: Text | None = None
    category: Text | None = None
    message: Text = ""
    gather: Texts | None = None


# These are for show, or only save work, so a value that makes no sense counts as none.
_REMARKS = {
    **dict.fromkeys(("confidence", *_CONFIDENCES), Share),
    **{"origin": Origin, "notes": tuple[str, ...], "planned": bool, "corrected": bool},
    **{"receipt": Receipt, "thumbnail": Text},
}
_KNOWN_FIELDS = {"error", *_REMARKS}.union(
    *(each.__struct_fields__ for each in (_Source, _Outcome, _Pose))
)


def encode_gather(gather: Iterable[Path], source: Path) -> list[str]:
    """From the source's folder, so that they move with it."""
    folder = _home(source)
    return [relative_path(stable_path(place), folder) for place in gather]


def decode_gather(stored: Iterable[str] | None, source: Path, output: str) -> tuple[Path, ...]:
    """Where none are stored: the folder below which the source has its copy's name, or its own."""
    if stored is None:
        parts = PurePosixPath(output).parts
        depth = len(parts) if source.parts[1:][-len(parts) :] == parts else 1
        return (Path(os.path.realpath(Path(*source.parts[:-depth]))),)
    folder = _home(source)
    places = (usable_folder(Path(os.path.normpath(folder / place))) for place in stored)
    return tuple(Path(os.path.realpath(place)) for place in places)


def _home(source: Path) -> Path:
    return stable_path(Path(os.path.realpath(source.parent)))


def rigid_matrix(values: Any) -> Matrix:
    """The nearest rigid matrix to a rounded one. ValueError, with the cause, for anything else."""
    try:
        matrix = np.array(values, float)
    except (TypeError, ValueError, OverflowError):
        matrix = np.empty(0)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise ValueError("the matrix must be 4 rows of 4 numbers")
    if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise ValueError("the matrix must end with the row 0 0 0 1; a shift is its last column")
    left, _, right = np.linalg.svd(matrix[:3, :3])
    rotation = left @ right
    distance = np.abs(rotation - matrix[:3, :3]).max()
    if distance > _ROUNDING:
        raise ValueError("the matrix is not rigid: it scales or shears the shape")
    if np.linalg.det(rotation) < 0:
        raise ValueError("the matrix is a mirror, not a rotation")
    if distance > 1e-9:
        matrix[:3, :3] = rotation.round(15)
    matrix[3] = (0, 0, 0, 1)
    return tuple(map(tuple, (matrix + 0.0).tolist()))


def read_manifest(path: Path) -> list[ManifestRow]:
    """A row with a mistake becomes a failed row; only a fault of the whole file is raised."""
    return _decode(schema.read_json(path), path)


def write_manifest(
    path: Path, entries: Iterable[ManifestRow], in_doubt: Container[str] = ()
) -> None:
    """Rows whose output is `in_doubt` are shown as failed, and read back as they were."""
    write_atomic(path, encode_manifest(entries, path, in_doubt))


def decode_manifest(data: bytes, path: Path) -> list[ManifestRow]:
    return _decode(schema.parse_json(data, path), path)


def encode_manifest(
    entries: Iterable[ManifestRow], path: Path, in_doubt: Container[str] = ()
) -> bytes:
    folder = Path(os.path.realpath(path.parent))
    rows = []
    for entry in entries:
        row = _encode_row(entry, folder)
        if entry.output in in_doubt:
            row = {
                "source": entry.source,
                "status": "failed",
                "error": _INTERRUPTED,
                "previous": row,
            }
        rows.append(_lay_out(row))
    text = f'{{"format": {FORMAT},\n "shapes": [\n' + ",\n".join(rows) + "\n]}\n"
    # The bytes of a file name that is not UTF-8 come out as JSON escapes, and go back in as such.
    return text.encode("utf-8", "backslashreplace")


def _decode(stored: Any, path: Path) -> list[ManifestRow]:
    schema.refuse_newer(stored, FORMAT, path)
    if (manifest := or_default(stored, _Manifest)) is None:
        raise FileError(
            path, f'is not a manifest, which has "format": {FORMAT} and "shapes": [...]'
        )
    folder = Path(os.path.realpath(path.parent))
    return [_decode_row(row, n, folder) for n, row in enumerate(manifest.shapes, 1) if row]


def _decode_row(row: Any, number: int, folder: Path) -> ManifestRow:
    """In stages, so that a row with a mistake still claims its source and its output."""
    if isinstance(row, dict) and row.get("error") == _INTERRUPTED:
        row = row.get("previous", row)
    place: dict[str, Any] = {"source": f"row {number}"}
    given, status = schema.without_nulls(row) if isinstance(row, dict) else {}, ""
    try:
        named = checked(given, _Source)
        if not named.source:
            raise ValueError('the row has no "source"')
        place = {"source": named.source, "base": _base(named.source, named.base, folder)}
        outcome = checked(given, _Outcome)
        status = (outcome.status or "aligned").strip().lower()
        extra = {key: value for key, value in row.items() if key not in _KNOWN_FIELDS}
        if status == "failed" and "matrix" not in given:
            error = or_default(given.get("error"), Text) or "marked as failed"
            return ManifestRow(**place, status="failed", error=error, extra=extra)
        place["output"] = PurePosixPath(outcome.output or Path(named.source).name).as_posix()
        if status == "failed" and "error" in row:
            status = "aligned"  # we refused this row, and its matrix may have been put right
        if status not in _WITH_COPY:
            raise ValueError(f'the status is "{status}"; only "aligned" and "unsure" are applied')
        return _decode_pose(given, **place, status=status, extra=extra)
    except (ValueError, UsageError) as error:
        if status in _WITH_COPY:
            row = row | {"status": "failed", "error": str(error)}
        return ManifestRow(
            **place, status="failed", error=str(error), corrected=True, unreadable=row
        )


def _decode_pose(given: dict[str, Any], **fields: Any) -> ManifestRow:
    pose = checked(given, _Pose)
    remarks = {key: or_default(given[key], kind) for key, kind in _REMARKS.items() if key in given}
    fields |= structs.asdict(pose) | vars(pose.parsed()) | schema.without_nulls(remarks)
    receipt = fields.get("receipt")
    wanted = (receipt.wanted or fields["output"]) if receipt else ""
    gather = decode_gather(pose.gather, usable_path(fields["base"] / fields["source"]), wanted)
    fields |= {"matrix": rigid_matrix(pose.matrix), "gather": gather}
    fields["convert"] = parse_format(pose.convert) if pose.convert else None
    for name, key in _UNIT_KEYS.items():
        unit = fields.pop(key)
        fields[name] = (or_default(unit, _Positive) or UNITS[parse_unit(unit)]) if unit else None
    if pose.convert and not given.get("output"):
        fields["output"] = PurePosixPath(fields["output"]).with_suffix(".glb").name
    row = ManifestRow(**fields)
    return row if receipt and receipt.decision == row.decision else replace(row, corrected=True)


def _base(source: str, stored: str | None, folder: Path) -> Path:
    """A manifest that was moved, or typed, still finds sources from the working directory."""
    if stored is None:
        places = [Path.cwd(), folder]
    else:
        places = [Path(os.path.normpath(folder / stored)), Path.cwd()]
    return next((p for p in places if os.path.lexists(usable_path(p / source))), places[0])


def _encode_row(entry: ManifestRow, folder: Path) -> Any:
    if entry.unreadable is not None:
        return entry.unreadable
    row: dict[str, Any] = {"source": entry.source}
    optional: dict[str, Any] = {"error": entry.error}
    if entry.status != "failed":
        row["output"] = entry.output
        row |= {key: getattr(entry, key) for key in ("status", "category", "confidence", "matrix")}
        row["scale"] = float(entry.scale)
        if entry.up_confidence is not None:
            row |= {key: getattr(entry, key) for key in _CONFIDENCES}
        units = {key: getattr(entry, name) for name, key in _UNIT_KEYS.items()}
        optional = {key: _UNIT_NAMES.get(unit, unit) for key, unit in units.items()}
        keys = ("up", "front", "origin", "bake", "convert", "thumbnail", "message", "notes")
        optional |= {key: getattr(entry, key) for key in (*keys, "planned", "corrected")}
        optional["gather"] = encode_gather(entry.gather, entry.source_path)
    row["status"] = entry.status
    optional["base"] = not Path(entry.source).is_absolute() and relative_path(entry.base, folder)
    if entry.receipt:
        optional["receipt"] = {key: value for key, value in asdict(entry.receipt).items() if value}
    return row | {key: value for key, value in optional.items() if value} | entry.extra


def _lay_out(row: Any) -> str:
    """A line for each field, and for each row of the matrix."""
    if not isinstance(row, dict):
        return f"  {json.dumps(row)}"
    lines = []
    for key, value in row.items():
        text = json.dumps(value, ensure_ascii=False)
        if key == "matrix" and isinstance(value, tuple | list):
            text = text.replace("], [", "],\n" + " " * 14 + "[")
        lines.append(f"{json.dumps(key, ensure_ascii=False)}: {text}")
    return "  {" + ",\n   ".join(lines) + "}"
