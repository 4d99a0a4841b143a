import xml.etree.ElementTree as ET

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.patching import WRAPPER_NAME
from tests.files.meshes.helpers import (
    ELL,
    QUARTER,
    TRIANGLE,
    area,
    assert_holds,
    assert_refused,
    facing,
    meshes,
    png,
    save,
    spaced,
    turned,
    turns,
    write_copy,
)

VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
SHOWN = '<instance_geometry url="#g"/>'


def source(name, values, stride, kind="float"):
    return (
        f'<source id="{name}"><{kind}_array id="{name}-a">{spaced(values)}</{kind}_array>'
        f'<technique_common><accessor source="#{name}-a" stride="{stride}"/></technique_common>'
        "</source>"
    )


def collada(
    vertices=TRIANGLE,
    surface=f"<triangles>{VERTEX}<p>0 1 2</p></triangles>",
    nodes=f"<node>{SHOWN}</node>",
    libraries="",
    asset="<asset><title>Stühl &amp; co</title></asset>",
):
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">{asset}{libraries}
    <library_geometries><geometry id="g"><mesh>{source("p", vertices, 3)}
    <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{surface}
    </mesh></geometry></library_geometries><!-- <node> in a comment -->
    <library_visual_scenes><visual_scene id="s">{nodes}<extra/></visual_scene>
    </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@given(meshes((3, 4)), turns, turns, st.booleans(), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_turning_twice_adds_one_node_and_nothing_else(scratch, mesh, first, second, listed, codec):
    vertices, faces = mesh
    inputs = '<input semantic="NORMAL" source="#n"/>' + VERTEX.replace('"0"', '"1"')
    lists = [" ".join(f"0 {index}" for index in face) for face in faces]
    surface = f"<polygons>{inputs}<p>{'</p><p>'.join(lists)}</p></polygons>"
    if listed:
        sizes = spaced(list(map(len, faces)))
        surface = f"<polylist>{inputs}<vcount>{sizes}</vcount><p>{' '.join(lists)}</p></polylist>"
    text = f'<?xml version="1.0" encoding="{codec}"?>' + collada(
        vertices, surface, f"<node>{SHOWN}</node><node/>"
    )
    path = save(scratch / "a.dae", text.encode(codec))
    assert_holds(read_shape(path), vertices, faces)
    copy = turned(turned(path, first), second).read_bytes().decode(codec)
    assert copy.count(f'name="{WRAPPER_NAME}"') <= 1
    assert copy.startswith(text[: text.index("<node>" + SHOWN)])
    assert len(ET.fromstring(copy).findall(".//{*}visual_scene/{*}extra")) == 1


@pytest.mark.parametrize(
    ("surface", "wanted"),
    [
        (f"<tristrips>{VERTEX}<p>5 0 2 1</p><p>5 2 4</p></tristrips>", 2.5),
        (f"<trifans>{VERTEX}<p>2 3 4 5 0 1</p></trifans>", 3),
        (f"<polygons>{VERTEX}<p>0 1 2 3 4 5</p></polygons><lines>{VERTEX}<p>0 1</p></lines>", 3),
        (f"<polygons>{VERTEX}<ph><p>0 1 2 3 4 5</p><h>6 7 8</h></ph></polygons>", 3 - 1 / 16),
    ],
)
def test_kinds_of_surface(tmp_path, surface, wanted):
    vertices = np.concatenate([ELL, TRIANGLE / 4 + [0.25, 0.25, 0]])
    shape = read_shape(save(tmp_path / "a.dae", collada(vertices, surface)))
    assert area(shape) == facing(shape)[2] == wanted


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ("<translate>1 0 0</translate><rotate>0 0 2 90</rotate><scale>1 3 1</scale>", [-5, 0, 0]),
        ("<matrix>0 1 0 5 0 0 1 6 1 0 0 7 0 0 0 1</matrix>", [7, 6, 7]),
        ("<lookat>0 0 5  0 -1 5  1 0 0</lookat>", [2, 0, 5]),
        ("<skew>45 0 1 0 1 0 0</skew>", [2, 2, 0]),
    ],
)
def test_transforms_apply_in_order(tmp_path, steps, wanted):
    path = save(tmp_path / "a.dae", collada(nodes=f"<node>{steps}{SHOWN}</node>"))
    np.testing.assert_allclose(read_shape(path).vertices[2], wanted, atol=1e-12)


def test_library_nodes_count_at_every_instance(tmp_path):
    library = f'<library_nodes><node id="leg"><scale>2 2 2</scale>{SHOWN}</node></library_nodes>'
    nodes = '<node><instance_node url="#leg"/></node>' * 3
    assert area(
        turned(save(tmp_path / "a.dae", collada(nodes=nodes, libraries=library)))
    ) == pytest.approx(12)


def test_a_skin_follows_its_joint(tmp_path):
    library = f"""<library_controllers><controller id="c"><skin source="#g">
    <bind_shape_matrix>{spaced(np.diag([2, 2, 2, 1]))}</bind_shape_matrix>
    {source("j", ["bone"], 1, "Name")}{source("i", np.eye(4), 16)}{source("w", [1], 1)}
    <joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#i"/>
    </joints><vertex_weights><input semantic="JOINT" source="#j" offset="0"/>
    <input semantic="WEIGHT" source="#w" offset="1"/><vcount>1 1 1</vcount><v>0 0 0 0 0 0</v>
    </vertex_weights></skin></controller></library_controllers>"""
    nodes = """<node id="root" sid="bone" type="JOINT"><translate>0 0 5</translate></node>
    <node><instance_controller url="#c"><skeleton>#root</skeleton></instance_controller></node>"""
    path = save(tmp_path / "a.dae", collada(nodes=nodes, libraries=library))
    np.testing.assert_array_equal(read_shape(path).vertices, 2 * TRIANGLE + [0, 0, 5])
    turned(path)
    rig = f'<node id="rig"><asset/><scale>1 2 3</scale>{nodes}</node><node/>'
    copy = turned(turned(save(path, collada(nodes=rig, libraries=library))), QUARTER).read_text()
    assert copy.count("<matrix") == 2 and WRAPPER_NAME not in copy
    animated = library + '<channel target="rig/scale"/>'
    assert "<scale>" in turned(save(path, collada(nodes=rig, libraries=animated))).read_text()


@pytest.mark.parametrize(
    "asset", ["", "<asset/>", "<asset><unit/></asset>", "<asset><up_axis> X_UP </up_axis></asset>"]
)
def test_the_declared_up_follows(tmp_path, asset):
    path = save(tmp_path / "a.dae", collada(asset=asset))
    assert read_shape(path).declared_up == ("+X" if "X_UP" in asset else "+Y")
    assert read_shape(turned(path, QUARTER, up="+Z")).declared_up == "+Z"
    assert "cannot declare -Z" in write_copy(path, QUARTER, up="-Z")[1].notes[0]


def test_a_texture_is_drawn_and_comes_along(tmp_path):
    image = save(tmp_path / "far away" / "oak & ash.png", png())
    libraries = f"""<library_images><image id="i"><init_from>{image.as_uri()}</init_from></image>
    </library_images><library_effects><effect id="e"><profile_COMMON>
    <newparam sid="a"><surface><init_from>i</init_from></surface></newparam>
    <newparam sid="b"><sampler2D><source>a</source></sampler2D></newparam>
    <technique><phong><diffuse><texture texture="b"/></diffuse></phong></technique>
    </profile_COMMON></effect></library_effects>
    <library_materials><material id="m"><instance_effect url="#e"/></material>
    </library_materials>"""
    surface = f"""{source("t", [0, 0, 1, 1], 2)}<triangles material="wood">{VERTEX}
    <input semantic="TEXCOORD" source="#t" offset="1"/><p>0 1 1 0 2 1</p></triangles>"""
    nodes = """<node><instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="wood" target="#m"/></technique_common></bind_material>
    </instance_geometry></node>"""
    path = save(tmp_path / "in" / "a.dae", collada(TRIANGLE, surface, nodes, libraries))
    copy = turned(path, gather=[tmp_path])
    image.unlink()
    (part,) = read_shape(copy, appearance=True).parts
    assert part.texture == png() and part.uv.tolist() == [[1, 1], [0, 0], [1, 1]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY a "aaaa">]>' + collada(), "XML entities"),
        (collada()[:-20], "cut short"),
        (collada().replace("</mesh>", ""), "XML is damaged"),
        (collada(nodes='<node id="n"><instance_node url="#n"/></node>'), "contains itself"),
        (collada(nodes="<node>" * 5000 + "</node>" * 5000), "levels of nodes"),
        (collada(nodes='<node><instance_node url="leg.dae#n"/></node>'), "another file, leg.dae"),
        (collada(TRIANGLE[:2]), "vertex that does not exist"),
        ("<svg/>", "not a COLLADA file"),
    ],
    ids=range(8),
)
def test_refusals(tmp_path, content, cause):
    assert_refused(save(tmp_path / "a.dae", content), cause)
