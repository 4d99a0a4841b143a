"""The project file: JSON that names each mesh, and keeps all that was decided about it."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.conventions import Program
from qae_studio.files.landmarks_project import Landmarks, decode_landmarks, encode_landmarks
from qae_studio.files.manifest import decode_gather, encode_gather, relative_path, rigid_matrix
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame, Origin, Stated, parse_axis
from qae_studio.geometry.planar import signed
from qae_studio.geometry.pose import Rule

SUFFIX = ".qaeproj"
FORMAT = 1
_KIND = "QAE Studio project"

# Who last settled a pose: nobody, a turn of its group, the user's hand, or the user's approval.
# An outdated one was the user's, for a file that has changed since.
Review = Literal["open", "grouped", "turned", "accepted", "outdated"]
Preset = Literal["format", Program, "custom", "manifest"]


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


@dataclass(frozen=True, eq=False)
class Project:
    rows: tuple[SavedRow, ...]
    model_path: Path | None
    rule: Rule
    export: ExportChoices
    images: tuple[SavedImage, ...] = ()
    depth_model_path: Path | None = None
    landmarks: Landmarks = field(default_factory=Landmarks)


_FLAGS = [each.name for each in fields(SavedRow) if each.type is bool]
_CONFIDENCES = ("up_confidence", "front_confidence")


def write_project(path: Path, project: Project) -> None:
    folder = Path(os.path.realpath(path.parent))

    def place(target: Path | None) -> str | None:
        return None if target is None else relative_path(target, folder)

    export = project.export
    head = {
        "kind": _KIND,
        "format": FORMAT,
        "saved_in": folder.as_posix(),
        "model": place(project.model_path),
        "depth_model": place(project.depth_model_path),
        "images": [
            {"source": place(each.path), "output": each.relative.as_posix(), "turn": each.degrees}
            for each in project.images
        ],
        "match": encode_landmarks(project.landmarks, place),
        "rule": project.rule,
        "export": {
            "preset": export.preset,
            "frame": export.frame and vars(export.frame),
            "origin": export.origin,
            "folder": place(export.folder),
        },
    }
    rows = (
        {
            "source": place(row.path),
            "output": row.relative.as_posix(),
            "rotation": None if row.rotation is None else (row.rotation + 0.0).tolist(),
            "category": row.category,
            "confidence": float(row.confidence),
            **{key: getattr(row, key) for key in _CONFIDENCES},
            "message": row.message,
            **({"stands": vars(row.stated)} if row.stated != Stated() else {}),
            "review": row.review,
            **{flag: bool(getattr(row, flag)) for flag in _FLAGS},
            **({"frame": vars(row.frame), "shift": row.shift} if row.frame else {}),
            "seal": row.seal and row.seal._asdict(),
            "gather": encode_gather(row.gather, row.path),
        }
        for row in project.rows
    )
    lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)  # a line a shape, for diffs
    opening = json.dumps(head, indent=1).removesuffix("\n}")
    write_atomic(path, f'{opening},\n "shapes": [\n{lines}\n ]\n}}\n'.encode())


def read_project(path: Path) -> Project:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is damaged, or is not a project: {error}") from error
    if not isinstance(stored, dict) or stored.get("kind") != _KIND:
        raise FileError(path, "is not a QAE Studio project")
    try:
        if (version := _field(stored, "format", int)) > FORMAT:
            raise FileError(path, f"has format {version}, which needs a newer QAE Studio")
        return _decode(stored, Path(os.path.realpath(path.parent)))
    except (ValueError, OverflowError, UsageError) as error:
        raise FileError(path, f"is damaged: {error}") from error


def _decode(stored: dict[str, Any], folder: Path) -> Project:
    saved_in = Path(_field(stored, "saved_in", str, str(folder)))

    def place(text: str | None) -> Path | None:
        """Beside the project if the two were moved together, else where it was."""
        if text is None:
            return None
        here, before = (Path(os.path.normpath(base / text)) for base in (folder, saved_in))
        return before if os.path.lexists(before) and not os.path.lexists(here) else here

    rows = []
    for number, row in enumerate(_field(stored, "shapes", list), 1):
        try:
            source = place(_field(row, "source", str))
            assert source is not None
            rows.append(_decode_row(row, source))
        except (ValueError, UsageError) as error:
            raise ValueError(f"in shape {number}, {error}") from error
    export = _field(stored, "export", dict, {})
    choices = ExportChoices(
        _choice(export, "preset", Preset),
        _frame(export),
        _choice(export, "origin", Origin),
        place(_field(export, "folder", str, None)),
    )
    model = place(_field(stored, "model", str, None))
    images = tuple(_decode_image(image, place) for image in _field(stored, "images", list, []))
    depth_model = place(_field(stored, "depth_model", str, None))
    landmarks = decode_landmarks(_field(stored, "match", dict, {}), place)
    rule = _choice(stored, "rule", Rule)
    return Project(tuple(rows), model, rule, choices, images, depth_model, landmarks)


def _decode_image(image: Any, place: Callable[[str], Path | None]) -> SavedImage:
    source, degrees = place(_field(image, "source", str)), _field(image, "turn", int | float, None)
    assert source is not None
    if degrees is not None and not -360 <= degrees <= 360:
        raise ValueError('an image\'s "turn" must lie between -360 and 360 degrees')
    output = Path(_field(image, "output", str, source.name))
    return SavedImage(source, output, None if degrees is None else signed(degrees))


def _decode_row(row: dict[str, Any], source: Path) -> SavedRow:
    rotation, shift = _field(row, "rotation", list, None), _field(row, "shift", list, [0, 0, 0])
    matrix = np.eye(4)
    try:
        matrix[:3, :3] = np.eye(3) if rotation is None else np.reshape(rotation, (3, 3))
        matrix[:3, 3] = np.reshape(shift, 3)
    except (TypeError, ValueError) as error:
        raise ValueError('"rotation" must be 3 rows of 3 numbers, and "shift" 3 numbers') from error
    matrix = np.array(rigid_matrix(matrix))
    output = _field(row, "output", str, source.name)
    return SavedRow(
        source,
        Path(output),
        seal=_seal(row),
        gather=decode_gather(row.get("gather"), source, output),
        rotation=None if rotation is None else matrix[:3, :3],
        category=_field(row, "category", str, None),
        confidence=_share(row, "confidence") or 0.0,
        up_confidence=_share(row, "up_confidence"),
        front_confidence=_share(row, "front_confidence"),
        stated=_stated(_field(row, "stands", dict, {})),
        message=_field(row, "message", str, ""),
        review=_choice(row, "review", Review),
        frame=_frame(row),
        shift=tuple(matrix[:3, 3].tolist()),
        **{flag: _field(row, flag, bool, flag == "pending" and not rotation) for flag in _FLAGS},
    )


def _share(row: dict[str, Any], key: str) -> float | None:
    share = _field(row, key, int | float, None)
    if share is not None and not 0 <= share <= 1:
        raise ValueError(f'"{key}" must lie between 0 and 1')
    return share


def _stated(stands: dict[str, Any]) -> Stated:
    axes = (_field(stands, key, str, None) for key in ("up", "front"))
    return Stated(*(parse_axis(axis) if axis else None for axis in axes))


def _field(stored: Any, key: str, kind: Any, default: Any = ...) -> Any:
    value = stored.get(key) if isinstance(stored, dict) else None
    if value is None and default is not ...:
        return default
    if not isinstance(value, kind) or (isinstance(value, str) and "\0" in value):
        raise ValueError(f'"{key}" is missing, or holds the wrong kind of value')
    return value


def _choice(stored: dict[str, Any], key: str, literal: Any) -> Any:
    allowed = get_args(literal)
    if (value := _field(stored, key, str, allowed[0])) not in allowed:
        raise ValueError(f'"{key}" must be one of {", ".join(allowed)}')
    return value


def _seal(row: dict[str, Any]) -> Seal | None:
    if (seal := _field(row, "seal", dict, None)) is None:
        return None
    inputs = (_field({"inputs": name}, "inputs", str) for name in _field(seal, "inputs", list))
    return Seal(_field(seal, "digest", str), tuple(inputs))


def _frame(stored: dict[str, Any]) -> Frame | None:
    frame = _field(stored, "frame", dict, None)
    return None if frame is None else Frame(_field(frame, "up", str), _field(frame, "front", str))
