"""Any shape as a GLB."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from qae_studio.files.meshes import SUFFIXES, plan_conversion, read_shape
from qae_studio.files.meshes.gltf_data import GltfFile
from qae_studio.geometry.frames import AXES, Frame
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    area,
    facing,
    png,
    rigid,
    save,
    turned,
    turns,
    write_copy,
)
from tests.files.meshes.test_baking import LEANING, NORMAL, assert_fit
from tests.files.meshes.test_collada import SHOWN, VERTEX, collada, source
from tests.files.meshes.test_fbx import Fbx
from tests.files.meshes.test_gltf import Gltf, content_of
from tests.files.meshes.test_gltf_wrapper import validated
from tests.files.meshes.test_meshes import samples  # noqa: F401

CHAIR = """mtllib a.mtl
v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nvt 0 0\nvt 1 0\nvt 0 0.25\nvn 0 0 1
o seat\nusemtl oak\nf 1/1/1 2/2/1 3/3/1\nusemtl glass\nf 1 3 4\no leg\nf 1 4 2
"""
LIBRARY = "newmtl oak\nmap_Kd {}\nnewmtl glass\nKd 0.02 0.5 1\nd 0.25\n"


def converted(path, matrix=ASKEW, out=None, **options):
    return write_copy(path, matrix, out, plan_conversion, **({"unit": 1} | options))


def picture(kind):
    Image.new("RGB", (8, 8), "blue").save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def chair(folder, texture="oak.png", more=""):
    save(folder / "a.mtl", LIBRARY.format(texture) + more)
    return save(folder / "a.obj", CHAIR)


@given(turns, st.sampled_from(list(AXES)), st.data())
def test_it_is_upright_and_in_metres(samples, scratch, turn, up, data):  # noqa: F811
    path = data.draw(st.sampled_from(samples))
    shape, frame = read_shape(path), Frame.with_up(up)
    glb, copy = converted(
        path, rigid(frame.matrix) @ turn, scratch, up=up, front=frame.front, unit=None
    )
    wanted, found = shape.moved(turn).moved(np.eye(3) * (shape.unit or 1)), read_shape(glb)
    assert glb.read_bytes().startswith(b"glTF") and copy.files == (copy.model,)
    np.testing.assert_allclose(found.bounds(), wanted.bounds(), atol=1e-5)
    np.testing.assert_allclose(facing(found), facing(wanted), atol=1e-5)
    assert ("declares no unit" in str(copy.notes)) == (shape.unit is None)


def test_a_front_that_was_asked_for_is_kept_whatever_the_source_s_format(tmp_path):
    fbx = Fbx()
    fbx.model()
    for path in (chair(tmp_path), Gltf().save(tmp_path), fbx.save(tmp_path)):
        turn = converted(path, np.eye(4), up="+Z", front="+X")[1].turn
        assert (turn.up, turn.front) == ("+Y", "+X")
        assert turn.matrix[:3, [2, 0]].T.tolist() == [list(AXES["+Y"]), list(AXES["+X"])]


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp"])
def test_objects_materials_and_textures_are_carried(tmp_path, kind):
    save(tmp_path / f"oak.{kind}", picture(kind))
    path, copy = converted(chair(tmp_path, f"oak.{kind}"), np.eye(4))
    document = GltfFile(path)
    assert copy.notes == () and [node["name"] for node in document.json["nodes"]] == ["seat", "leg"]
    oak, glass = document.json["materials"]
    assert (oak["name"], glass["name"], glass["alphaMode"]) == ("oak", "glass", "BLEND")
    assert glass["pbrMetallicRoughness"]["baseColorFactor"][3] == 0.25 and "alphaMode" not in oak
    textured, coloured = read_shape(path, appearance=True).parts
    assert coloured.colour == pytest.approx((0.02, 0.5, 1))
    assert textured.uv.tolist() == [[0, 0], [1, 0], [0, 0.25]]
    assert textured.texture == picture(kind) or kind == "bmp"
    assert Image.open(io.BytesIO(textured.texture)).format == {"bmp": "PNG"}.get(kind, kind.upper())
    with_normals = [
        "NORMAL" in each["attributes"] for each in document.json["meshes"][0]["primitives"]
    ]
    assert with_normals == [True, False]


def test_authored_normals_follow_a_stretch(tmp_path):
    fbx = Fbx()
    layer = [
        ("MappingInformationType", ["ByPolygonVertex"], []),
        fbx.array("Normals", [NORMAL] * 3),
    ]
    fbx.model(
        {"Lcl Scaling": [1.0, 2.0, 3.0]}, None, LEANING, layers=[("LayerElementNormal", [0], layer)]
    )
    inputs = f'{VERTEX}<input semantic="NORMAL" source="#n" offset="1"/>'
    surface = f"{source('n', NORMAL, 3)}<triangles>{inputs}<p>0 0 1 0 2 0</p></triangles>"
    dae = collada(LEANING, surface, f'<node name="n0"><scale>1 2 3</scale>{SHOWN}</node>')
    for path in (fbx.save(tmp_path), save(tmp_path / "a.dae", dae)):
        document = GltfFile(converted(path)[0])
        (attributes,) = (each["attributes"] for each in document.json["meshes"][0]["primitives"])
        assert_fit(*(document.accessor(attributes[name]) for name in ("POSITION", "NORMAL")))
        assert document.json["nodes"] == [{"name": "n0", "mesh": 0}]


def test_the_notes_name_what_stays_behind(tmp_path):
    save(tmp_path / "oak.png", png())
    _, copy = converted(chair(tmp_path, more="bump n.png\nmap_Ks s.png\nKe 0 0 0\n"))
    lost = "normal or bump maps, texture maps other than the colour's"
    assert copy.notes == (f"not carried into the GLB: {lost}",)
    assert converted(chair(tmp_path, "gone.png"))[1].notes == ("gone.png is missing",)
    fbx = Fbx()
    fbx.model()
    assert converted(fbx.save(tmp_path))[1].notes == ()
    fbx.add("Model", "Camera", [], fbx.scene)
    fbx.add("AnimationCurve", "", [])
    assert converted(fbx.save(tmp_path))[1].notes == (
        "not carried into the GLB: animation, cameras",
    )


def test_nothing_is_embedded_from_outside_the_folders(tmp_path):
    secret, gltf = save(tmp_path / "secret.png", png()), Gltf()
    gltf["images"] = [{"uri": "../secret.png"}]
    for path in (chair(tmp_path / "in", "../secret.png"), gltf.save(tmp_path / "in")):
        glb, copy = converted(path)
        assert png() not in glb.read_bytes() and copy.outside == (secret,)
        assert "outside the folders" in copy.notes[0]
        assert png() in converted(path, gather=[tmp_path])[0].read_bytes()
    glb, copy = converted(gltf.save(tmp_path / "in", "../far.bin"))
    assert gltf.data not in glb.read_bytes() and tmp_path / "far.bin" in copy.outside


def test_a_gltf_is_packed_whole(cases, tmp_path):
    for path in sorted((cases / "gltf").glob("*.gl*")):
        glb, copy = converted(path, np.eye(4), tmp_path)
        moved = dict.fromkeys(["buffers", "bufferViews", "images"])
        assert content_of(glb) | moved == content_of(path) | moved
        assert copy.notes == () and copy.companions == () and area(glb) == area(path)


def test_every_shared_case(shared, tmp_path):
    found = sorted((shared / "cases").rglob("*"))
    paths = [
        each for each in found if each.suffix.lower() in SUFFIXES and each.parent.name != "bad"
    ]
    made = []
    for number, path in enumerate(paths):
        shape = read_shape(path, appearance=True)
        glb, copy = converted(path, QUARTER, tmp_path / str(number), unit=None)
        after = read_shape(glb, appearance=True)
        wanted = shape.moved(copy.turn.matrix).bounds() * copy.turn.scale
        np.testing.assert_allclose(
            after.bounds(), wanted, rtol=0, atol=1e-5 * np.ptp(wanted, axis=0).max()
        )
        assert {p.texture for p in after.parts} >= {p.texture for p in shape.parts} - {None}
        assert after.is_mesh == (shape.is_mesh or shape.cell_size > 0)
        made += [glb] if ".gl" not in path.suffix else []
        if shape.unit:
            turned(path, out=tmp_path / f"baked {number}", bake=True, scale=0.5)
    assert {
        path: codes for path, codes in validated(made).items() if codes - {"UNUSED_OBJECT"}
    } == {}
