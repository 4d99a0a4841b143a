"""alignment.json: one row a shape, made to be read by scripts and corrected by hand."""

import json
import os
from collections.abc import Container, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal, get_args

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.seal import Seal, short_digest
from qae_studio.geometry.frames import Frame, Origin, parse_axis

MANIFEST_NAME = "alignment.json"
FORMAT = 1

Matrix = tuple[tuple[float, ...], ...]

_ROUNDING = 0.009  # how far a rotation typed with two decimals can be from a true one
_INTERRUPTED = "the run was interrupted while copies were being replaced; run it again"
_WITH_COPY = ("aligned", "unsure")
_CONFIDENCES = ("up_confidence", "front_confidence")
_KNOWN_FIELDS = {
    *_CONFIDENCES,
    *("source", "output", "status", "category", "confidence", "matrix", "up", "message"),
    *("front", "origin", "notes", "error", "planned", "corrected", "gather", "base", "receipt"),
}


@dataclass(frozen=True)
class Receipt:
    """Digests by which a later run knows what is done, and what has changed since."""

    source: str  # of the source and its `inputs`
    decision: str  # of the row as it was written, to notice a correction
    settings: str = ""  # of the model and options
    copy: str = ""
    companions: dict[str, str] = field(default_factory=dict)  # by output path
    inputs: list[str] = field(default_factory=list)  # companions' sources, from the source's folder
    wanted: str = ""  # the output path that was asked for, if it was taken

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
        return self.base / self.source

    @property
    def decision(self) -> str:
        return short_digest([self.matrix, self.up, self.status, self.category])


def relative_path(path: Path, start: Path) -> str:
    """The way from `start` to `path`; on Windows there is none between two drives."""
    same_drive = path.absolute().anchor == start.absolute().anchor
    return Path(os.path.relpath(path, start) if same_drive else path.absolute()).as_posix()


def encode_gather(gather: Iterable[Path], source: Path) -> list[str]:
    """From the source's folder, so that they move with it."""
    folder = Path(os.path.realpath(source.parent))
    return [relative_path(place, folder) for place in gather]


def decode_gather(stored: Any, source: Path, output: str) -> tuple[Path, ...]:
    """Where none are stored: the folder below which the source has its copy's name, or its own."""
    if stored is None:
        parts = PurePosixPath(output).parts
        depth = len(parts) if source.parts[1:][-len(parts) :] == parts else 1
        return (Path(os.path.realpath(Path(*source.parts[:-depth]))),)
    if not (isinstance(stored, list) and all(isinstance(p, str) and "\0" not in p for p in stored)):
        raise ValueError('"gather" must be a list of folders, each in quotes')
    return tuple(Path(os.path.realpath(source.parent / place)) for place in stored)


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
    """A row with a mistake becomes a failed Entry; only a fault of the whole file is raised."""
    try:
        return decode_manifest(path.read_bytes(), path)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error


def write_manifest(
    path: Path, entries: Iterable[ManifestRow], in_doubt: Container[str] = ()
) -> None:
    """Rows whose output is `in_doubt` are shown as failed, and read back as they were."""
    write_atomic(path, encode_manifest(entries, path, in_doubt))


def decode_manifest(data: bytes, path: Path) -> list[ManifestRow]:
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise FileError(path, f"is not valid JSON at {place}: {error.msg}") from error
    except UnicodeDecodeError as error:
        raise FileError(path, "is not Unicode text; save it as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise FileError(path, f"is not valid JSON: {error}") from error
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int | float) and version > FORMAT:
        raise FileError(path, f"has format {version}, which needs a newer QAE Studio")
    if version not in (FORMAT, str(FORMAT)) or not isinstance(document.get("shapes"), list):
        raise FileError(
            path, f'is not a manifest, which has "format": {FORMAT} and "shapes": [...]'
        )
    folder = Path(os.path.realpath(path.parent))
    return [_decode_row(row, n, folder) for n, row in enumerate(document["shapes"], 1) if row]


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


def _decode_row(row: Any, number: int, folder: Path) -> ManifestRow:
    if isinstance(row, dict) and row.get("error") == _INTERRUPTED:
        row = row.get("previous", row)
    place: dict[str, Any] = {"source": f"row {number}"}
    status = ""
    try:
        if not isinstance(row, dict) or not (source := _text(row, "source")):
            raise ValueError('the row has no "source"')
        place = {"source": source, "base": _base(source, _text(row, "base"), folder)}
        status = (_text(row, "status") or "aligned").strip().lower()
        extra = {key: value for key, value in row.items() if key not in _KNOWN_FIELDS}
        if status == "failed" and row.get("matrix") is None:
            error = _text(row, "error") or "marked as failed"
            return ManifestRow(**place, status="failed", error=error, extra=extra)
        place["output"] = PurePosixPath(_text(row, "output") or Path(source).name).as_posix()
        if status == "failed" and "error" in row:
            status = "aligned"  # we refused this row, and its matrix may have been put right
        if status not in _WITH_COPY:
            raise ValueError(f'the status is "{status}"; only "aligned" and "unsure" are applied')
        return _decode_pose(row, **place, status=status, extra=extra)
    except (ValueError, UsageError) as error:
        if status in _WITH_COPY:
            row = row | {"status": "failed", "error": str(error)}
        return ManifestRow(
            **place, status="failed", error=str(error), corrected=True, unreadable=row
        )


def _decode_pose(row: dict[str, Any], **fields: Any) -> ManifestRow:
    notes, origin = row.get("notes"), row.get("origin")
    up, front = (text and parse_axis(text) for text in (_text(row, "up"), _text(row, "front")))
    if up and front:
        Frame(up, front)  # refuses two axes that are the same
    fields |= {
        "category": _text(row, "category"),
        **{key: _share(row.get(key)) for key in ("confidence", *_CONFIDENCES)},
        "matrix": rigid_matrix(row.get("matrix")),
        "up": up or None,
        "front": front or None,
        "origin": origin if origin in get_args(Origin) else None,
        "message": _text(row, "message") or "",
        "notes": tuple(map(str, notes)) if isinstance(notes, list) else (),
        "planned": row.get("planned") is True,
    }
    receipt = _decode_receipt(row.get("receipt"))
    wanted = (receipt.wanted or fields["output"]) if receipt else ""
    fields["gather"] = decode_gather(row.get("gather"), fields["base"] / fields["source"], wanted)
    edited = receipt is None or receipt.decision != ManifestRow(**fields).decision
    return ManifestRow(**fields, receipt=receipt, corrected=edited or row.get("corrected") is True)


def _decode_receipt(stored: Any) -> Receipt | None:
    """A receipt only saves work, so a damaged one counts as none."""
    try:
        receipt = Receipt(**stored)
        texts = [receipt.wanted, *receipt.companions.values(), *receipt.inputs]
        return None if "\0" in "".join(texts) else receipt
    except (TypeError, AttributeError):
        return None


def _share(value: Any) -> float | None:
    """The confidence is only for show, so one that makes no sense counts as none."""
    try:
        return float(value) if 0 <= float(value) <= 1 else None
    except (TypeError, ValueError, OverflowError):
        return None


def _text(row: dict[str, Any], key: str) -> str | None:
    value = row.get(key)
    if value is not None and (not isinstance(value, str) or "\0" in value):
        raise ValueError(f'"{key}" must be text in quotes')
    return value


def _base(source: str, stored: str | None, folder: Path) -> Path:
    """A manifest that was moved, or typed, still finds sources from the working directory."""
    if stored is None:
        places = [Path.cwd(), folder]
    else:
        places = [Path(os.path.normpath(folder / stored)), Path.cwd()]
    return next((place for place in places if os.path.lexists(place / source)), places[0])


def _encode_row(entry: ManifestRow, folder: Path) -> Any:
    if entry.unreadable is not None:
        return entry.unreadable
    row: dict[str, Any] = {"source": entry.source}
    optional: dict[str, Any] = {"error": entry.error}
    if entry.status != "failed":
        row["output"] = entry.output
        row |= {key: getattr(entry, key) for key in ("status", "category", "confidence", "matrix")}
        if entry.up_confidence is not None:
            row |= {key: getattr(entry, key) for key in _CONFIDENCES}
        keys = ("up", "front", "origin", "message", "notes", "planned", "corrected")
        optional = {key: getattr(entry, key) for key in keys}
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
