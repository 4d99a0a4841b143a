"""STEP, through OpenCASCADE: tessellated to look at, and written back as exact geometry.

A turn is made in the file's own text. For a change of size or unit, and where that text cannot be
turned, OpenCASCADE writes the file anew.
"""

import tempfile
from dataclasses import replace
from math import isclose
from pathlib import Path

import numpy as np
from OCP.Bnd import Bnd_Box
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepBuilderAPI import BRepBuilderAPI_Transform
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.collections import IndexedDataMap_TCollection_AsciiString_TCollection_AsciiString
from OCP.gp import gp_Trsf
from OCP.Message import Message_ProgressRange
from OCP.RWGltf import RWGltf_CafWriter
from OCP.TCollection import TCollection_AsciiString
from OCP.TDF import TDF_Label
from OCP.TopLoc import TopLoc_Location
from OCP.XCAFDoc import XCAFDoc_Editor, XCAFDoc_ShapeTool

from qae_studio.files.meshes import gltf, step_text
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.patching import Turn, Writer, not_baked, verbatim, writing
from qae_studio.files.meshes.step_document import MILLIMETRE, UNITS, StepFile, labels
from qae_studio.files.meshes.step_patching import patched
from qae_studio.geometry.shape import Shape

_DEFLECTION = 1e-3  # of a part's diagonal: how far a triangle may lie from the surface
_ANGLE = np.radians(20)
_AGREEMENT = 1e-3  # of its size; OpenCASCADE mends small gaps a little differently in each pose


def read(path: Path, appearance: bool) -> Shape:
    """By way of glTF, which OpenCASCADE writes far faster than Python could walk the faces."""
    file = StepFile.open(path)
    if not sum(map(_tessellate, file.parts)):
        raise Refusal("it holds no geometry that OpenCASCADE can build")
    with tempfile.TemporaryDirectory() as folder:
        meshes = Path(folder, "meshes.glb")
        writer = RWGltf_CafWriter(TCollection_AsciiString(str(meshes)), True)
        writer.SetMergeFaces(True)
        about = IndexedDataMap_TCollection_AsciiString_TCollection_AsciiString()
        if not writer.Perform(file.document, about, Message_ProgressRange()):
            raise Refusal("OpenCASCADE could not tessellate it")
        in_metres = gltf.read(meshes, appearance)
    return replace(in_metres.moved(np.eye(3) / file.unit), declared_up=None, unit=file.unit)


def _tessellate(part: TDF_Label) -> bool:
    shape, box = XCAFDoc_ShapeTool.GetShape_s(part), Bnd_Box()
    BRepBndLib.Add_s(shape, box)
    if box.IsVoid():
        return False
    if not box.IsOpen():
        BRepMesh_IncrementalMesh(shape, _DEFLECTION * box.SquareExtent() ** 0.5, False, _ANGLE)
    return True


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    if not turn.moves and turn.unit is None:
        return verbatim(path)
    file = StepFile.open(path)
    wanted = turn.unit or file.unit
    if turn.scale == 1 and isclose(wanted, file.unit, rel_tol=1e-6):
        if not turn.moves:
            return verbatim(path)
        if copy := _patched(file, turn.matrix):
            return writing([copy])
    return writing([_rewritten(file, turn, wanted, companions)])


def _in_millimetres(matrix: np.ndarray, file: StepFile) -> np.ndarray:
    return matrix[:3] * [1, 1, 1, file.unit / MILLIMETRE]


def _patched(file: StepFile, matrix: np.ndarray) -> bytes | None:
    """Only if OpenCASCADE finds the result where it should be."""
    if file.mixes_units and matrix[:3, 3].any():
        return None
    if not (data := patched(file.data, matrix)):
        return None
    try:
        copy, motion = StepFile(data), _in_millimetres(matrix, file)
    except Refusal:
        return None
    (centre, spread), (new_centre, new_spread) = file.moments(), copy.moments()
    rotation, size = motion[:, :3], np.trace(spread)
    is_placed = np.abs(new_centre - motion @ [*centre, 1]).max() <= _AGREEMENT * size**0.5
    is_turned = np.abs(new_spread - rotation @ spread @ rotation.T).max() <= _AGREEMENT * size
    return data if is_placed and is_turned and copy.lost_faces <= file.lost_faces else None


def _rewritten(file: StepFile, turn: Turn, wanted: float, companions: Companions) -> bytes:
    unit = next((each for each in UNITS if isclose(each, wanted, rel_tol=1e-6)), None)
    if unit is None:
        raise Refusal(f"STEP cannot be written in a unit of {wanted:g} m")

    motion = gp_Trsf()
    motion.SetValues(*_in_millimetres(turn.matrix, file).ravel())
    for root in file.roots:
        _move(file, root, motion)
    growth = turn.scale * unit / file.unit  # of its true size
    if not (isclose(growth, 1) or XCAFDoc_Editor.RescaleGeometry_s(file.tool.Label(), growth)):
        raise Refusal("OpenCASCADE could not scale it")
    if turn.bake and any(map(XCAFDoc_ShapeTool.IsAssembly_s, file.roots)):
        companions.note(not_baked("an assembly holds it in the placements of its parts"))

    copy = step_text.with_header_of(file.data, step_text.repeatable(file.written(unit)))
    lost = step_text.left_out(file.data, copy)
    if file.lost_faces:
        lost.append(f"{file.lost_faces:,} of its faces")
    if lost:
        companions.note(f"could not be carried into the copy: {', '.join(lost)}")
    return copy


def _move(file: StepFile, root: TDF_Label, motion: gp_Trsf) -> None:
    """An assembly's placements or a lone part's surfaces, so that the tree gains no level."""
    tool = file.tool
    if tool.IsAssembly_s(root):
        for component in labels(tool.GetComponents_s, root):
            tool.SetLocation(component, TopLoc_Location(motion), TDF_Label())  # after its own
        tool.UpdateAssemblies()
        return
    moved = BRepBuilderAPI_Transform(tool.GetShape_s(root), motion, True, True)
    pieces = [(each, tool.GetShape_s(each)) for each in labels(tool.GetSubShapes_s, root)]
    tool.SetShape(root, moved.Shape())
    for label, piece in pieces:  # the faces that have a colour or a name
        tool.SetShape(label, moved.ModifiedShape(piece))
