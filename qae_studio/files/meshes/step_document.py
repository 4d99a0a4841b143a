"""A STEP file as OpenCASCADE's document: exact shapes in millimetres, with names and colours."""

import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from OCP.BRepGProp import BRepGProp
from OCP.collections import (
    IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher,
    Sequence_TCollection_AsciiString,
    Sequence_TDF_Label,
)
from OCP.GProp import GProp_GProps
from OCP.IFSelect import IFSelect_RetDone
from OCP.Interface import Interface_Static
from OCP.Message import Message
from OCP.STEPCAFControl import STEPCAFControl_Reader, STEPCAFControl_Writer
from OCP.STEPConstruct import STEPConstruct_ExternRefs
from OCP.TCollection import TCollection_ExtendedString
from OCP.TDF import TDF_Label
from OCP.TDocStd import TDocStd_Document
from OCP.TopAbs import TopAbs_FACE
from OCP.TopExp import TopExp
from OCP.XCAFDoc import XCAFDoc_DocumentTool, XCAFDoc_ShapeTool

from qae_studio.files.meshes.limits import CutShort, Refusal, check_limit
from qae_studio.files.meshes.references import ROOTED
from qae_studio.files.meshes.scene import world_matrices

MAX_STEP_BYTES = 1 << 30  # OpenCASCADE holds many times a file's size in memory
MILLIMETRE = 0.001
# In metres, with the name that OpenCASCADE's writer takes, and those that files use.
UNITS = {
    1e-6: ("UM", "micrometre|micron"),
    2.54e-5: ("MIL", "mil"),
    MILLIMETRE: ("MM", "millimet(re|er)|mm"),
    0.01: ("CM", "centimet(re|er)|cm"),
    0.0254: ("INCH", "inch(es)?|in"),
    0.3048: ("FT", "foot|feet|ft"),
    1.0: ("M", "met(re|er)|m"),
    1000.0: ("KM", "kilomet(re|er)|km"),
}
_FACE = re.compile(rb"=\s*(?:ADVANCED_FACE|FACE_SURFACE)\s*\(")

Message.DefaultMessenger_s().ChangePrinters().Clear()  # or it reports on stdout


def labels(getter: Callable[..., Any], *arguments: Any) -> list[TDF_Label]:
    found = Sequence_TDF_Label()
    getter(*arguments, found)
    return [found.Value(index + 1) for index in range(found.Length())]


class StepFile:
    @classmethod
    def open(cls, path: Path) -> "StepFile":
        check_limit(path.stat().st_size, MAX_STEP_BYTES, "bytes of STEP")
        return cls(path.read_bytes())

    def __init__(self, data: bytes) -> None:
        self.data = data
        if (start := self.data.find(b"ISO-10303-21", 0, 4096)) < 0:
            raise Refusal("not a STEP file: it does not start with ISO-10303-21")
        if self.data.rfind(b"END-ISO-10303-21") < 0:
            raise CutShort
        reader = STEPCAFControl_Reader()
        reader.SetGDTMode(False)  # their drawn parts could not follow a turn
        reader.SetViewMode(False)
        if reader.ReadStream("model", io.BytesIO(self.data[start:])) != IFSelect_RetDone:
            raise Refusal("the file is damaged: its text does not follow the rules of STEP")
        _refuse_outside_parts(reader)
        self.unit, *others = _units(reader)
        self.mixes_units = bool(others)
        self.document = TDocStd_Document(TCollection_ExtendedString("XCAF"))
        XCAFDoc_DocumentTool.SetLengthUnit_s(self.document, MILLIMETRE)
        reader.Transfer(self.document)
        self.tool = XCAFDoc_DocumentTool.ShapeTool_s(self.document.Main())
        self.roots = labels(self.tool.GetFreeShapes)
        self.parts = self._parts()

        faces = IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher()
        for part in self.parts:
            TopExp.MapShapes_s(XCAFDoc_ShapeTool.GetShape_s(part), TopAbs_FACE, faces)
        self.lost_faces = max(len(_FACE.findall(self.data)) - faces.Extent(), 0)
        if self.lost_faces and reader.Reader().StepModel().GlobalCheck(True).HasFailed():
            raise Refusal(f"the file is damaged: {self.lost_faces:,} of its faces cannot be built")

    def _parts(self) -> list[TDF_Label]:
        """Each once. On the way, the assembly is held to the limits on depth and instances."""
        by_tag: dict[int, TDF_Label] = {}

        def links(tag: int) -> Iterator[tuple[int, np.ndarray]]:
            below = labels(XCAFDoc_ShapeTool.GetComponents_s, by_tag[tag]) if tag else self.roots
            for label in below:
                target = TDF_Label()
                if not XCAFDoc_ShapeTool.GetReferredShape_s(label, target):
                    target = label
                by_tag[target.Tag()] = target
                yield target.Tag(), np.eye(4)

        world_matrices(0, links)
        return [label for label in by_tag.values() if not XCAFDoc_ShapeTool.IsAssembly_s(label)]

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the covariance of its edges, which move as the shape does."""
        total = GProp_GProps()
        for root in self.roots:
            edges = GProp_GProps()
            BRepGProp.LinearProperties_s(XCAFDoc_ShapeTool.GetShape_s(root), edges)
            total.Add(edges)
        tensor = total.MatrixOfInertia()
        inertia = np.array([[tensor.Value(i, j) for j in (1, 2, 3)] for i in (1, 2, 3)])
        spread = (np.trace(inertia) / 2 * np.eye(3) - inertia) / (total.Mass() or 1)
        return np.array(total.CentreOfMass().Coord()), spread

    def written(self, unit: float) -> bytes:
        """In one of UNITS, and in the source's protocol where OpenCASCADE writes that."""
        schema = self.data.partition(b"FILE_SCHEMA")[2][:200].upper()
        protocol = "AP242DIS" if b"AP242" in schema else "AP214IS"
        Interface_Static.SetCVal_s("write.step.schema", protocol)
        Interface_Static.SetCVal_s("write.step.unit", UNITS[unit][0])
        writer, stream = STEPCAFControl_Writer(), io.BytesIO()
        if not writer.Transfer(self.document) or writer.WriteStream(stream) != IFSelect_RetDone:
            raise Refusal("OpenCASCADE could not write it back")
        return stream.getvalue()


def _refuse_outside_parts(reader: STEPCAFControl_Reader) -> None:
    """Before OpenCASCADE opens them, wherever they lie, and the copy takes them in."""
    references = STEPConstruct_ExternRefs(reader.Reader().WS())
    references.LoadExternRefs()
    for index in range(references.NbExternRefs()):
        name = (references.FileName(index + 1) or "").replace("\\", "/")
        if name.lower().endswith((".step", ".stp")) or ROOTED.match(name):
            raise Refusal(f"its parts lie in other files, such as {name}; export it as one file")


def _units(reader: STEPCAFControl_Reader) -> list[float]:
    """Those that it names. For an unknown one, true sizes are given in millimetres."""
    lengths, *others = (Sequence_TCollection_AsciiString() for _ in range(3))
    reader.ChangeReader().FileUnits(lengths, *others)
    found = (
        unit
        for index in range(lengths.Length())
        for unit, (_, names) in UNITS.items()
        if re.fullmatch(names, lengths.Value(index + 1).ToCString(), re.I)
    )
    return list(dict.fromkeys(found)) or [MILLIMETRE]
