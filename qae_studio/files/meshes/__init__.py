"""Mesh files: reading one as a Shape, and copying one with only its pose changed.

`formats.py` says which module does that for each format.
"""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import BinaryIO

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.meshes.companions import Claim, Companions, OutputFile
from qae_studio.files.meshes.formats import SUFFIXES, format_for
from qae_studio.files.meshes.limits import MAX_FILE_BYTES, Refusal, check_limit
from qae_studio.files.meshes.patching import Turn, Writer, open_source
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.units import UNITS, conversion, unit_name

__all__ = [
    "NEW_MESH_SUFFIXES",
    "SUFFIXES",
    "Claim",
    "Copy",
    "OutputFile",
    "check_geometry",
    "encode_mesh",
    "plan_conversion",
    "plan_copy",
    "read_shape",
]

NEW_MESH_SUFFIXES = (".ply", ".obj", ".stl", ".glb")

_IMPOSTORS = {
    rb"version https://git-lfs": "a Git LFS pointer, not the model; fetch it with `git lfs pull`",
    rb"(?is)(\xef\xbb\xbf)?\s*(<[!?].*)?<(!doctype html|html|head|body)\b": (
        "a web page, not a model; download it again"
    ),
    rb"\x00\x05\x16\x07": "the macOS metadata of a file, not the model",
    rb"\x1f\x8b\x08": "a gzip archive, not a model; unpack it first",
}
_LARGEST_COORDINATE = 1e100  # its square must still be a number


@dataclass(frozen=True)
class Copy:
    """A turned copy that is ready to be written."""

    model: OutputFile
    companions: tuple[OutputFile, ...]
    notes: tuple[str, ...]  # what the user should know, such as a missing texture
    outside: tuple[Path, ...] = ()  # real paths of the companions that stay where they are
    turn: Turn | None = None  # as it is carried out, where a format has its own axes or unit
    embedded: tuple[Path, ...] = ()  # other files whose content is in the model

    @property
    def files(self) -> tuple[OutputFile, ...]:
        """In the order to write them, so that a model on disk never lacks a companion."""
        return (*self.companions, self.model)


def read_shape(path: Path, *, appearance: bool = False) -> Shape:
    """The file's geometry; with `appearance`, its colours and textures too."""
    if appearance:
        with suppress(FileError):  # a damaged material must not cost the shape
            return _read(path, appearance=True)
    return _read(path, appearance=False)


def _read(path: Path, appearance: bool) -> Shape:
    with _reading(path):
        shape: Shape = _format_of(path).read(path, appearance)
        check_geometry(shape)
    return shape


def plan_copy(
    source: Path,
    matrix: np.ndarray,
    *,
    up: str | None = None,
    front: str | None = None,
    scale: float = 1.0,
    unit: float | None = None,
    bake: bool = False,
    target: PurePosixPath | None = None,
    claim: Claim = lambda path, digest: True,
    gather: Sequence[Path] = (),
    out: Path | None = None,
) -> Copy:
    """Plans the copy of a readable file under a rigid 4×4 matrix. Nothing is written yet.

    `Turn` says what the options from `up` to `bake` ask for. `target` is the model's place below
    the output folder. `claim(place, digest)` says whether a companion with that SHA-256 may go to
    that place; if not, it gets another name, and the references to it follow.

    Companions are copied only from the real folders and files in `gather`, by default the source's
    folder. The copy points at any other: from the output folder `out`, else by an absolute path.
    """
    target = target or PurePosixPath(source.name)
    companions = Companions(source, target, claim, gather, out)
    turn = _checked(Turn(_snapped(matrix), up, front, scale, unit, bake))
    with _reading(source):
        module = _format_of(source)
        if (
            unit
            and hasattr(module, "unit_of_copy")
            and (own := module.unit_of_copy(source, unit)) != unit
        ):
            turn = replace(turn, scale=conversion(scale * unit, own), unit=own)
            companions.note(_unit_kept(own))
        write = module.plan(source, turn, companions)
    return _copy(source, target, write, companions, turn)


def plan_conversion(
    source: Path,
    matrix: np.ndarray,
    *,
    up: str | None = None,
    front: str | None = None,
    scale: float = 1.0,
    unit: float | None = None,
    bake: bool = False,
    target: PurePosixPath | None = None,
    claim: Claim = lambda path, digest: True,
    gather: Sequence[Path] = (),
    out: Path | None = None,
) -> Copy:
    """Plans a GLB that shows what `plan_copy` would write. Its notes name what it lacks.

    The axes and the unit are those that `matrix` and `scale` lead to, by default the source's. From
    there the GLB goes on to +Y up and metres, as an importer would. `Copy.turn` is the whole way.
    Only a glTF source needs `bake`: any other is baked by being converted.
    """
    from qae_studio.files.meshes import converting

    target = target or PurePosixPath(source.name).with_suffix(".glb")
    companions = Companions(source, target, claim, gather, out)
    turn = _checked(Turn(_snapped(matrix), up, front, scale, unit, bake))
    with _reading(source):
        write, turn = converting.plan(source, _format_of(source), _read, turn, companions)
    if unit and unit != UNITS["m"]:
        companions.note(_unit_kept(UNITS["m"]))
    return _copy(source, target, write, companions, turn)


def _unit_kept(unit: float) -> str:
    return f"its unit has to stay {unit_name(unit)}; it has the true size asked for"


def _checked(turn: Turn) -> Turn:
    if not all(0 < each < np.inf for each in (turn.scale, 1 if turn.unit is None else turn.unit)):
        raise UsageError("a scale and a unit must be numbers above zero")
    return turn


def _copy(
    source: Path, target: PurePosixPath, write: Writer, companions: Companions, turn: Turn
) -> Copy:
    files = [*companions.files.values(), OutputFile(target, source, write)]
    *others, model = (replace(file, write=_blaming(file.source, file.write)) for file in files)
    notes, outside = tuple(companions.notes), tuple(companions.outside)
    return Copy(model, tuple(others), notes, outside, turn, tuple(companions.embedded))


def encode_mesh(shape: Shape, suffix: str) -> bytes:
    """A new file that holds the shape, with its parts' colours where the format has them."""
    if suffix.lower() not in NEW_MESH_SUFFIXES:
        choices = ", ".join(NEW_MESH_SUFFIXES)
        raise UsageError(f"a new mesh cannot be saved as {suffix!r}; use one of {choices}")
    return format_for(suffix).load().encode(shape)


def _snapped(matrix: np.ndarray) -> np.ndarray:
    """Without the rounding noise that would hide a quarter turn, or no turn at all."""
    matrix = np.asarray(matrix, float)
    whole = np.round(matrix)
    snapped = np.where(np.abs(matrix - whole) < 1e-12, whole, matrix)
    snapped[:3, 3] = matrix[:3, 3]
    return snapped + 0.0


def _format_of(path: Path) -> ModuleType:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        try:
            os.scandir(path).close()
        except OSError as error:
            raise Refusal(f"the folder cannot be searched: {error.strerror}") from error
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("not a regular file")
    found = format_for(path.suffix)
    check_limit(status.st_size, MAX_FILE_BYTES, "bytes")
    with open_source(path) as stream:
        head = stream.read(1024)
    if len(head) == status.st_size and not head.strip():
        raise Refusal("the file is empty")
    for signature, cause in _IMPOSTORS.items():
        if re.match(signature, head):
            raise Refusal(cause)
    return found.load()


def check_geometry(shape: Shape) -> None:
    if not len(shape.vertices):
        raise Refusal("it holds no faces and no points")
    low, high = shape.vertices.min(), shape.vertices.max()
    if not np.isfinite([low, high]).all():
        raise Refusal("a vertex coordinate is not a number")
    if max(-low, high) > _LARGEST_COORDINATE:
        raise Refusal("a vertex coordinate is absurdly large")
    sample = shape.vertices[shape.faces[0]] if shape.is_mesh else shape.vertices[:3]
    if (sample == sample[0]).all() and not shape.extents().any():
        raise Refusal("all vertices are at one point")


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    """Whatever a damaged file makes a parser raise is that file's error, and nobody else's."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Refusal as refusal:
        raise FileError(path, str(refusal)) from refusal
    except MemoryError as error:
        raise FileError(path, "there is not enough memory for it") from error
    except (OSError, FileError):
        raise
    except Exception as error:
        cause = f"the file is damaged: it does not follow the rules of {path.suffix.lower()} files"
        if isinstance(error, KeyError):
            cause += f" ({error} is missing or unknown)"
        raise FileError(path, cause) from error


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with _parsing(path):
            yield
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}") from error


def _blaming(source: Path, write: Writer) -> Writer:
    def guarded(out: BinaryIO) -> None:
        with _parsing(source):  # an OSError here is the output's
            write(out)

    return guarded
