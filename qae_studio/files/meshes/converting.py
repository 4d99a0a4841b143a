"""Any shape as a GLB, and the notes that say what stayed behind."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from qae_studio.errors import FileError
from qae_studio.files.meshes import detail, glb_writing, gltf
from qae_studio.files.meshes.baking import affine
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.file_sets import numbered_files, split_name
from qae_studio.files.meshes.formats import format_for
from qae_studio.files.meshes.patching import Turn, Writer, writing
from qae_studio.files.meshes.references import drawing_only_from, locate
from qae_studio.geometry.cubes import skin
from qae_studio.geometry.frames import AXES, Frame, axis_name
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.units import UNITS, conversion

# For the formats whose readers do not say what they leave out.
_LEFT_OUT = {
    "STEP": "its exact surfaces, which become triangles",
    "USD": "whatever it has beside geometry, colours and colour textures",
}


def _for_gltf(turn: Turn, up: str | None, front: str | None, unit: float | None) -> Turn:
    """The turn that goes on to glTF's axes and unit, as an importer of the plain copy would.

    The others are what the source declares. A front that was asked for is kept, in any format.
    """
    frame = Frame.with_up(turn.up or up)
    if front and frame.up == up and not turn.front:
        frame = Frame(frame.up, front)
    onward = affine(frame.matrix.T)
    facing = axis_name(frame.matrix.T @ AXES[turn.front or frame.front])
    scale = conversion(turn.scale * (turn.unit or unit or 1), UNITS["m"])
    return Turn(onward @ turn.matrix + 0.0, "+Y", facing, scale, UNITS["m"], turn.bake)


def plan(
    path: Path,
    module: ModuleType,
    read: Callable[[Path, bool], Shape],
    turn: Turn,
    companions: Companions,
) -> tuple[Writer, Turn]:
    if module is gltf:  # patched and packed, it loses nothing
        turn = _for_gltf(turn, "+Y", None, UNITS["m"])
        return gltf.plan_glb(path, turn, companions), turn
    with detail.in_full() as report, drawing_only_from(companions.gather):
        try:
            shape = read(path, True)
        except FileError:
            shape = read(path, False)
            detail.leave_out(["its materials, which are damaged"])
        if not (turn.unit or shape.unit):
            companions.note("it declares no unit, so its numbers were taken as metres")
        turn = _for_gltf(turn, shape.declared_up, shape.declared_front, shape.unit)
        if shape.strokes is not None and shape.is_mesh:
            detail.leave_out(["lines and points beside its faces"])
        if always := _LEFT_OUT.get(format_for(path.suffix).name):
            detail.leave_out([always])
        name = path.stem.encode(errors="replace").decode()
        data = glb_writing.encode(skin(shape).moved(turn.placement), name)
    _note_files(report, companions)
    if report.left_out:
        companions.note(f"not carried into the GLB: {', '.join(sorted(report.left_out))}")
    return writing([data]), turn


def _note_files(report: detail.Report, companions: Companions) -> None:
    """A model may spell one file in several ways; one that was found is enough."""
    seen = {split_name(each.reference)[1] for each in report.searches if each.found}
    for reference, folders, found in report.searches:
        name = split_name(reference)[1]
        companions.embedded += [found] if found else []
        tiles = numbered_files(reference, *folders)
        if tiles and len(tiles.members) > bool(found):
            report.left_out["textures in several tiles"] = None
        elif name not in seen and (outside := locate(reference, *folders)):
            companions.outside.append(outside.resolve())
            companions.note(
                f"{reference} lies outside the folders that were named, so it is not in the GLB"
            )
        elif name not in seen:
            companions.note(f"{reference} is missing")
        seen.add(name)
