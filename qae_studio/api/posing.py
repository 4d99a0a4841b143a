"""Standing shapes upright: as matrices, or as copies of their files."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from qae_studio.api.calling import (
    PathLike,
    as_path,
    as_paths,
    axis,
    callback,
    flags,
    one_of,
    own_torch_state,
    public,
    text,
    warn,
)
from qae_studio.api.meshes import Mesh
from qae_studio.api.models import Device, ModelLike, model_for
from qae_studio.api.notebook import Gallery, Tile, png
from qae_studio.api.shapes import Shapes, all_inputs, given, mesh_of, one_input
from qae_studio.errors import ArgumentError, FileError
from qae_studio.files.conventions import Program
from qae_studio.files.manifest import ManifestRow
from qae_studio.geometry.frames import Origin, is_far
from qae_studio.geometry.pose import Rule
from qae_studio.modalities import DEPTH, MESH, modality_of
from qae_studio.runtime.device import one_thread
from qae_studio.workflows.align import batch
from qae_studio.workflows.align.contact_sheet import write_contact_sheets
from qae_studio.workflows.align.earlier_copies import name_copies
from qae_studio.workflows.align.options import AlignOptions
from qae_studio.workflows.inputs import Input
from qae_studio.workflows.orient import Posed, pose_all

Unit = Literal["mm", "cm", "m", "in", "ft"]

_SOURCES = ".sources"  # hidden, so that a search of the copies passes it over


@dataclass(frozen=True, eq=False)
class Orientation:
    """What stands one shape upright. The fields are those of its row in a manifest."""

    name: str
    status: Literal["aligned", "unsure", "failed"]
    matrix: np.ndarray = field(repr=False)  # (4, 4) and rigid, for column vectors
    confidence: float
    up_confidence: float | None = field(default=None, repr=False)
    front_confidence: float | None = field(default=None, repr=False)  # None if it has no front
    category: str | None = None
    up: str | None = field(default=None, repr=False)  # the axes that the matrix leads to
    front: str | None = field(default=None, repr=False)
    message: str = ""  # why it is unsure, or failed
    _input: Input | None = field(default=None, repr=False)

    def upright(self) -> Mesh:
        """The shape under the matrix."""
        assert self._input
        moved = mesh_of(self._input).moved(self.matrix)
        return Mesh.of(moved, declared_up=self.up, declared_front=self.front)

    def _repr_png_(self) -> bytes | None:
        picture = _pose_tile(self, 320)[0]
        return None if picture is None else png(picture)


@public
@own_torch_state()
def orient(
    shapes: Shapes,
    *,
    model: ModelLike = None,
    category: str | None = None,
    up: str | None = None,
    front: str | None = None,
    preset: Program | None = None,
    source_up: str | None = None,
    source_front: str | None = None,
    origin: Origin = "keep",
    rule: Rule = "scores",
    device: Device = "auto",
) -> list[Orientation]:
    """The pose that `align` would give each shape, with nothing written.

    By default a matrix leads to the up that the shape's file declares, or else to +Y. A file that
    cannot be read is `failed`, with a warning and the identity, unless none can be read.
    """
    options = _options(category, preset, origin, rule, up, front, source_up, source_front)
    inputs = all_inputs("shapes", shapes, appearance=True)
    with one_thread():
        results = list(pose_all(model_for(model, device, inputs), inputs, options))
    errors = [each for each in results if isinstance(each, FileError)]
    if errors and len(errors) == len(results):
        raise errors[0]
    for error in errors:
        warn(str(error))
    return Gallery(map(_orientation, inputs, results), _pose_tile)


@public
@own_torch_state()
def align(
    shapes: Shapes,
    out: PathLike,
    *,
    model: ModelLike = None,
    category: str | None = None,
    up: str | None = None,
    front: str | None = None,
    preset: Program | None = None,
    source_up: str | None = None,
    source_front: str | None = None,
    origin: Origin = "keep",
    rule: Rule = "scores",
    source_units: Unit | None = None,
    units: Unit | None = None,
    bake: bool = False,
    convert: Literal["glb"] | None = None,
    thumbnails: bool = False,
    gather: PathLike | Iterable[PathLike] = (),
    sheet: bool = False,
    dry_run: bool = False,
    overwrite: bool = False,
    device: Device = "auto",
    progress: Callable[[ManifestRow], object] | None = None,
) -> list[ManifestRow]:
    """Writes upright copies and alignment.json in `out`, and gives the manifest's rows.

    A file that fails has a row that says why. A shape in memory has no file to copy, so it is
    first saved in `out/.sources`.
    """
    flags(bake=bake, thumbnails=thumbnails, sheet=sheet, dry_run=dry_run, overwrite=overwrite)
    options = _options(
        *(category, preset, origin, rule, up, front, source_up, source_front),
        source_units=text("source_units", source_units),
        units=text("units", units),
        convert=text("convert", convert),
        bake=bake,
        thumbnails=thumbnails,
    )
    folder, more, tell = as_path("out", out), as_paths("gather", gather), callback(progress)
    items = list(given("shapes", shapes, appearance=True))
    if not items:
        raise ArgumentError("shapes is empty, so there is nothing to align")
    held = [each for each in items if isinstance(each, Input) and each.shape]
    opened = model_for(model, device, held) if held else None  # refused before any is saved
    sources = batch.find_batch(
        _as_files(items, folder),
        folder,
        dry_run=dry_run,
        gather=more,
        on_copies=lambda place, count: warn(name_copies(place, count)),
    )
    inputs = [Input(source.relative.name, source.path) for source in sources]
    opened = opened or model_for(model, device, inputs)
    if opened.representation != modality_of(source.path for source in sources).representation:
        raise ArgumentError("model is one of depth maps, which aligns only images")
    rows = Gallery[ManifestRow]([], _row_tile)
    made = batch.align(opened, sources, folder, options, overwrite=overwrite, dry_run=dry_run)
    with closing(made):
        for row in made:
            rows.append(row)
            tell(row)
    if sheet:
        list(write_contact_sheets(rows, folder))
    if failed := [row for row in rows if row.status == "failed"]:
        remedy = " To replace what is there, add --overwrite." * any(r.blocked for r in failed)
        warn(f"{len(failed)} failed, such as {failed[0].source}: {failed[0].error}.{remedy}")
    return rows


def _options(
    category: str | None,
    preset: Program | None,
    origin: Origin,
    rule: Rule,
    *axes: str | None,
    **copies: Any,
) -> AlignOptions:
    names = "up", "front", "source_up", "source_front"
    return AlignOptions.parse(
        category=text("category", category),
        preset=one_of("preset", preset, (*get_args(Program), None)),
        origin=one_of("origin", origin, get_args(Origin)),
        rule=one_of("rule", rule, get_args(Rule)),
        **{name: axis(name, value) for name, value in zip(names, axes, strict=True)},
        **copies,
    )


def _orientation(source: Input, result: Posed | FileError) -> Orientation:
    if isinstance(result, FileError):
        return Orientation(
            source.name, "failed", np.eye(4), 0.0, message=result.cause, _input=source
        )
    pose, frame = result.pose, result.frame
    return Orientation(
        *(source.name, pose.status, result.matrix, pose.confidence),
        *(pose.up_confidence, pose.front_confidence, pose.category),
        up=frame.up if frame else None,
        front=frame.front if frame else None,
        message=pose.message,
        _input=source,
    )


def _pose_tile(pose: Orientation, side: int) -> Tile:
    if pose.status == "failed":
        return None, pose.status
    if pose.up:
        return MESH.draw(pose.upright(), side), pose.status
    source = pose._input
    assert source
    sample = DEPTH.of_mesh(source.shape) if source.shape else DEPTH.read(source.file or Path())
    return DEPTH.draw(DEPTH.turned(sample, pose.matrix[:3, :3]), side), pose.status


def _row_tile(row: ManifestRow, side: int) -> Tile:
    pictures = modality_of([row.source_path]).draw_copy(row, side, False) if row.matrix else [None]
    return pictures[-1], row.status


def _as_files(items: Sequence[Path | Input], out: Path) -> list[Path]:
    """Other shapes get another folder, so that no source of an earlier run is ever replaced."""
    files = [each if isinstance(each, Path) else _own_file(each) for each in items]
    held = {n: e for n, e in enumerate(items) if isinstance(e, Input) and not files[n]}
    digest = hashlib.sha256()
    for each in held.values():
        assert each.shape
        for part in (each.shape, *each.shape.parts):
            digest.update(b"".join(map(_bytes_of, vars(part).values())))
    taken: set[str] = set()
    for number, each in held.items():
        assert each.shape
        stem = Path(each.name).stem if each.file else each.name
        if not stem.replace("-", "").replace("_", "").isalnum() or stem.casefold() in taken:
            stem = f"shape-{number:03}"
        taken.add(stem.casefold())
        # A PLY has no textures, and its single precision would blur a shape far from the origin.
        needs_glb = is_far(each.shape) or any(part.texture for part in each.shape.parts)
        path = out / _SOURCES / digest.hexdigest()[:12] / f"{stem}.{'glb' if needs_glb else 'ply'}"
        if not path.exists():
            Mesh.of(each.shape, declared_up=None, declared_front=None).save(path)
        files[number] = path
    return [file for file in files if file]


def _own_file(source: Input) -> Path | None:
    """A shape that is still as it was loaded is copied from its file, with nothing lost."""
    if source.shape is None or source.file is None:
        return source.file
    try:
        stored = mesh_of(one_input("shapes", source.file), appearance=False)
    except FileError:
        return None
    pairs = (stored.vertices, source.shape.vertices), (stored.faces, source.shape.faces)
    return source.file if all(np.array_equal(*pair) for pair in pairs) else None


def _bytes_of(value: object) -> bytes:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return value if isinstance(value, bytes) else b""
