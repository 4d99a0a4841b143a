"""STEP files, which OpenCASCADE both makes and measures here."""

import io
import re

import numpy as np
import pytest

pytest.importorskip("OCP", reason="needs the extra `step`")

from OCP.BRepGProp import BRepGProp
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder
from OCP.gp import gp_Trsf, gp_Vec
from OCP.GProp import GProp_GProps
from OCP.Interface import Interface_Static
from OCP.Quantity import Quantity_Color, Quantity_TOC_sRGB
from OCP.STEPCAFControl import STEPCAFControl_Writer
from OCP.TCollection import TCollection_ExtendedString
from OCP.TDataStd import TDataStd_Name
from OCP.TDocStd import TDocStd_Document
from OCP.TopAbs import TopAbs_FACE
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.XCAFDoc import XCAFDoc_ColorSurf, XCAFDoc_DocumentTool

from qae_studio.files.meshes import plan_conversion, read_shape, step, step_document
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.patching import Turn
from qae_studio.files.meshes.step_document import StepFile
from qae_studio.geometry.shape import Shape
from tests.files.meshes.helpers import ASKEW, QUARTER, assert_refused, facing, save, write_copy


def make(path, *, assembly=True, unit="MM"):
    """A red top of 40 × 20 × 2 mm with one green face; in the assembly, on two blue legs."""
    document = TDocStd_Document(TCollection_ExtendedString("XCAF"))
    XCAFDoc_DocumentTool.SetLengthUnit_s(document, 0.001)
    shapes = XCAFDoc_DocumentTool.ShapeTool_s(document.Main())
    colours = XCAFDoc_DocumentTool.ColorTool_s(document.Main())

    def dressed(label, name=None, colour=None):
        if name:
            TDataStd_Name.Set_s(label, TCollection_ExtendedString(name, True))
        if colour:
            colours.SetColor(label, Quantity_Color(*colour, Quantity_TOC_sRGB), XCAFDoc_ColorSurf)
        return label

    box = BRepPrimAPI_MakeBox(40, 20, 2).Shape()
    top = dressed(shapes.AddShape(box, False), "Tischplatte ä", (1, 0, 0))
    dressed(shapes.AddSubShape(top, TopExp_Explorer(box, TopAbs_FACE).Current()), None, (0, 1, 0))
    if assembly:
        cylinder = BRepPrimAPI_MakeCylinder(2, 30).Shape()
        leg = dressed(shapes.AddShape(cylinder, False), "Leg", (0.2, 0.4, 1))
        table = dressed(shapes.NewShape(), "Table")
        for name, part, at in [
            ("top", top, (0, 0, 30)),
            ("a", leg, (5, 9, 0)),
            ("b", leg, (35, 9, 0)),
        ]:
            motion = gp_Trsf()
            motion.SetTranslation(gp_Vec(*at))
            dressed(shapes.AddComponent(table, part, TopLoc_Location(motion)), name)
        shapes.UpdateAssemblies()
    writer, stream = STEPCAFControl_Writer(), io.BytesIO()
    Interface_Static.SetCVal_s("write.step.unit", unit)
    writer.Transfer(document)
    writer.WriteStream(stream)
    return save(path, stream.getvalue().replace(b"'Author'", b"'A. Maker; Ltd'"))


def exact(path):
    """The volume and the centre of mass of the surfaces themselves, in millimetres."""
    file, properties = StepFile.open(path), GProp_GProps()
    (root,) = file.roots
    BRepGProp.VolumeProperties_s(file.tool.GetShape_s(root), properties)
    return properties.Mass(), np.array(properties.CentreOfMass().Coord())


def painted(path):
    """The area of each colour."""
    parts = read_shape(path, appearance=True).parts
    return {
        tuple(np.round(part.colour, 2)): pytest.approx(
            Shape(part.vertices, part.faces).face_areas().sum(), rel=0.02
        )
        for part in parts
    }


def names(path):
    found = re.findall(
        rb"(?:PRODUCT\(|USAGE_OCCURRENCE\('\d+',)\s*'([^']*)'",
        path.read_bytes().replace(b"\n", b""),
    )
    return sorted(found)


def copied(source, turn):
    companions = Companions(source, source.relative_to(source.parent), None, (), None)
    path = source.with_name(f"copy-{source.name}")
    with path.open("wb") as out:
        step.plan(source, turn, companions)(out)
    return path, companions.notes


@pytest.mark.parametrize(("name", "unit"), [("MM", 0.001), ("INCH", 0.0254), ("M", 1)])
def test_it_is_read_in_its_own_unit(tmp_path, name, unit):
    shape = read_shape(make(tmp_path / "ä.STP", unit=name))
    assert (shape.unit, shape.declared_up) == (unit, None)
    np.testing.assert_allclose(shape.bounds() * unit * 1000, [[0, 0, 0], [40, 20, 32]], atol=1e-4)
    np.testing.assert_allclose(facing(shape) * (unit * 1000) ** 2, 0, atol=1e-3)


def test_parts_and_faces_have_their_colours(tmp_path):
    wanted = {(1, 0, 0): 1800, (0, 1, 0): 40, (0.2, 0.4, 1): 2 * np.pi * (120 + 8)}
    assert painted(make(tmp_path / "a.step")) == wanted


@pytest.fixture(params=["in its own text", "written anew"])
def either_way(request, monkeypatch):
    if request.param == "written anew":
        monkeypatch.setattr(step, "patched", lambda data, matrix: None)
    else:
        monkeypatch.delattr(step, "_rewritten")


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("assembly", [True, False])
@pytest.mark.parametrize(("name", "millimetres"), [("MM", 1), ("INCH", 25.4)])
def test_a_copy_is_exact_and_keeps_tree_names_and_colours(
    tmp_path, capfd, assembly, name, millimetres
):
    source = make(tmp_path / "a.step", assembly=assembly, unit=name)
    once, copy = write_copy(source, ASKEW)
    twice, _ = write_copy(once, QUARTER)
    volume, centre = exact(source)
    for path, matrix in ((once, ASKEW), (twice, QUARTER @ ASKEW)):
        moved = matrix[:3, :3] @ centre + matrix[:3, 3] * millimetres
        assert exact(path) == (pytest.approx(volume, rel=1e-9), pytest.approx(moved, abs=1e-7))
        assert read_shape(path).unit == read_shape(source).unit
        assert names(path) == names(source) and len(names(path)) == (6 if assembly else 1)
        assert painted(path).keys() == painted(source).keys()
        assert (b"CYLINDRICAL_SURFACE" in path.read_bytes()) == assembly
        assert b"A. Maker; Ltd" in path.read_bytes()
    assert not copy.notes and capfd.readouterr() == ("", "")


@pytest.mark.usefixtures("either_way")
def test_the_same_turn_gives_the_same_bytes_and_none_gives_the_source(tmp_path):
    source = make(tmp_path / "a.step")
    assert len({write_copy(source, ASKEW)[0].read_bytes() for _ in range(12)}) == 1
    assert write_copy(source, np.eye(4), up="+Y")[0].read_bytes() == source.read_bytes()
    assert copied(source, Turn(np.eye(4), unit=0.001))[0].read_bytes() == source.read_bytes()


@pytest.mark.parametrize("assembly", [True, False])
@pytest.mark.parametrize(("scale", "unit"), [(0.001, 1.0), (1, 0.0254), (2, None)])
def test_scale_and_unit(tmp_path, assembly, scale, unit):
    source = make(tmp_path / "a.step", assembly=assembly)
    turn = Turn(ASKEW, scale=scale, unit=unit, bake=True)
    path, notes = copied(source, turn)
    found, wanted = read_shape(path), read_shape(source).moved(turn.placement)
    np.testing.assert_allclose(found.bounds(), wanted.bounds(), atol=0.05 * scale)
    assert found.unit == (unit or 0.001)
    assert painted(path).keys() == painted(source).keys()
    assert ["not baked" in note for note in notes] == [True] * assembly


def test_a_glb_has_its_true_size_and_colours(tmp_path):
    source = make(tmp_path / "a.step", unit="INCH")
    with (tmp_path / "a.glb").open("wb") as out:
        plan_conversion(source, np.eye(4)).model.write(out)
    np.testing.assert_allclose(read_shape(tmp_path / "a.glb").extents(), [0.04, 0.02, 0.032], 1e-5)
    assert painted(tmp_path / "a.glb").keys() == painted(source).keys()


def with_entities(path, text):
    head, end, tail = path.read_bytes().rpartition(b"ENDSEC;")
    return save(path, head + text.encode() + end + tail)


def test_the_row_says_what_was_not_carried(tmp_path):
    more = "#9001=APPROVAL_STATUS('approved');#9002=APPROVAL(#9001,'');\n"
    source = with_entities(make(tmp_path / "a.step"), more)
    save(source, source.read_bytes().replace(b"PRODUCT('Leg'", b"PRODUCT('L-100'"))
    _, notes = copied(source, Turn(ASKEW, scale=2))
    assert notes == ["could not be carried into the copy: approvals, part numbers"]


def test_an_assembly_of_other_files_is_refused(tmp_path):
    source = make(tmp_path / "a.step")
    part = re.findall(rb"(#\d+) = PRODUCT_DEFINITION\(", source.read_bytes())[-1].decode()
    more = (
        "#9001=DOCUMENT_TYPE('');#9002=DOCUMENT_FILE('../leg.stp','','',#9001,'','');"
        f"#9003=APPLIED_DOCUMENT_REFERENCE(#9002,'',({part}));"
        "#9004=DOCUMENT_REPRESENTATION_TYPE('digital',#9002);"
    )
    assert_refused(with_entities(source, more), r"other files, such as \.\./leg\.stp")


def test_damage_is_refused_with_its_cause(tmp_path, monkeypatch, capfd):
    path = make(tmp_path / "a.step")
    data = path.read_bytes()
    assert_refused(save(path, "solid nothing"), "not a STEP file")
    assert_refused(save(path, data[: len(data) // 2]), "cut short")
    assert_refused(save(path, re.sub(rb"#\d+ = PLANE\(.*\n", b"", data, count=1)), "1 of its faces")
    empty = data[: data.index(b"#1 =")] + b"ENDSEC;\nEND-ISO-10303-21;\n"
    assert_refused(save(path, empty), "no geometry|damaged")
    monkeypatch.setattr(step_document, "MAX_STEP_BYTES", 100)
    assert_refused(save(path, data), "limit of 100 bytes")
    assert capfd.readouterr().out == ""


def test_a_turn_changes_only_points_directions_and_axes(tmp_path):
    more = """#9001=APPROVAL_STATUS('it''s; #7=DIRECTION('''',(1.,2.,3.))');
        /* it's #8=DIRECTION('',(1.,2.,3.)); */ #9002 = CARTESIAN_POINT ( 'x' ,
        ( 1.E-7, +2., -3.0E0 ) ) ;#9003=COORDINATES_LIST('',2,((1.,0.,0.),(0.,2.,0.)));"""
    source = with_entities(make(tmp_path / "a.step"), more)
    path, copy = write_copy(source, QUARTER)
    spatial = (b"CARTESIAN_POINT", b"DIRECTION", b"AXIS2_PLACEMENT_3D", b"COORDINATES_LIST")
    before, after = (
        [each for each in file.read_bytes().split(b";") if not any(k in each for k in spatial)]
        for file in (source, path)
    )
    assert before == after and not copy.notes
    assert write_copy(path, ASKEW)[0].read_bytes().count(b";") == source.read_bytes().count(b";")
    assert path.read_bytes().count(b"(1.,2.,3.)") == 2
    assert b"(-3.0,-1.E-07,-2.0)" in path.read_bytes()
    assert b"((0.0,-1.0,0.0),(0.0,0.0,-2.0))" in path.read_bytes()


def test_axes_that_go_unsaid_turn_too(tmp_path):
    source = make(tmp_path / "a.step")
    data = source.read_bytes()
    for placement in re.findall(rb"CYLINDRICAL_SURFACE\('',(#\d+)", data):
        data = re.sub(rb"(%s = AXIS2_PLACEMENT_3D\('',#\d+),[^)]*" % placement, rb"\1,$,$", data)
    assert b"$,$)" in data
    path = save(tmp_path / "b.step", step.patched(save(source, data).read_bytes(), ASKEW))
    volume, centre = exact(source)
    assert exact(path) == (pytest.approx(volume), pytest.approx((ASKEW @ [*centre, 1])[:3]))


def test_text_that_turned_out_wrong_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(step, "patched", lambda data, matrix: data)
    source = make(tmp_path / "a.step")
    path, _ = write_copy(source, QUARTER)
    assert exact(path)[1] == pytest.approx(QUARTER[:3, :3] @ exact(source)[1])
