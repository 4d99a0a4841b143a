import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.files.meshes import limits, read_shape, threemf_package, threemf_scene
from tests.files.meshes.helpers import (
    QUARTER,
    TRIANGLE,
    area,
    assert_holds,
    assert_refused,
    meshes,
    png,
    rigid,
    save,
    turned,
    turns,
    write_copy,
)

RELATIONSHIPS = """<Relationships><Relationship Target="/3D/My%20Model.model"
Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"""
VERTEX_STYLES = [
    '<vertex x="{}" y="{}" z="{}"/>',
    "\n\t<vertex z = '{2}' x='{0}'\ny='{1}' ></vertex>",
    '<!-- <vertex x="9" y="9" z="9"/> --><vertex x="{}" y="{}" z="{}" />',
]


def mesh_object(vertices=TRIANGLE, faces=([0, 1, 2],), style=VERTEX_STYLES[0], own="", each=""):
    points = "".join(style.format(*row) for row in vertices.tolist())
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}" {each}/>' for a, b, c in faces)
    lists = f"<vertices>{points}</vertices><triangles>{triangles}</triangles>"
    return f'<object id="1" {own}><mesh>{lists}</mesh></object>'


def model(resources, build='<item objectid="1"/>'):
    return f'<model unit="inch"><resources>{resources}</resources><build>{build}</build></model>'


def package(folder, main, others=None):
    members = {"_rels/.rels": RELATIONSHIPS, "3D/my model.model": main} | (others or {})
    with zipfile.ZipFile(folder / "a.3mf", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "a.3mf"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@given(meshes(), turns, turns, st.sampled_from(VERTEX_STYLES))
def test_only_the_build_changes(scratch, mesh, first, second, style):
    path = package(scratch, model(mesh_object(*mesh, style)), {"Metadata/picture.png": png()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threemf_scene, "BLOCK", 500)
        assert_holds(read_shape(path), *mesh)
    before, after = members_of(path), members_of(turned(turned(path, first), second))
    assert list(after) == list(before)
    for name, content in before.items():
        assert after[name].split(b"<build>")[0] == content.split(b"<build>")[0]


def test_components_in_other_parts_and_several_items(tmp_path):
    assembly = """<object id="1"><components>
    <component p:path="/3D/Objects/leg.model" objectid="1" transform="0 2 0 -2 0 0 0 0 2 0 0 7"/>
    </components></object>"""
    build = """<item objectid="1" partnumber='transform="a>b"'/><!-- <item objectid="1"/> -->
    <item transform='1 0 0 0 1 0 0 0 1 10 0 0' objectid="1"></item>"""
    path = package(
        tmp_path, model(assembly, build), {"3D/Objects/leg.model": model(mesh_object(), "")}
    )
    shape = read_shape(path)
    assert area(shape) == 8 and shape.declared_up == "+Z"
    assert shape.bounds().tolist() == [[-4, 0, 7], [10, 2, 7]]
    turned(path)


def test_base_materials_colours_and_textures(tmp_path):
    groups = """<basematerials id="2"><base displaycolor="#000000"/><base displaycolor="#FF0000FF"/>
    </basematerials><m:colorgroup id="3"><m:color color="#010203"/><m:color color="#040506"/>
    </m:colorgroup><m:texture2d id="9" path="/3D/oak.png"/><m:texture2dgroup id="4" texid="9">
    <m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0.5"/></m:texture2dgroup>"""

    def part(each):
        main = model(groups + mesh_object(own='pid="2" pindex="1"', each=each))
        return read_shape(package(tmp_path, main, {"3D/oak.png": png()}), appearance=True).parts[0]

    assert part("").colour == (1, 0, 0)
    assert part('p1="0"').colour == (0, 0, 0)
    np.testing.assert_array_equal(part('pid="3" p1="1" p2="0"').vertex_colours[:, 0], [4, 1, 4])
    textured = part('pid="4" p1="0" p2="1" p3="0"')
    assert textured.texture == png() and textured.uv[1].tolist() == [1, 0.5]


@pytest.mark.parametrize(
    ("main", "cause"),
    [
        (model(mesh_object(faces=[[0, 1, 3]])), "vertex that does not exist"),
        (model(mesh_object().replace(' v3="2"', "")), "vertex that does not exist"),
        (model(mesh_object().replace(' z="0.0"', "")), "not a number"),
        (model(mesh_object(), '<item objectid="2"/>'), "object 2, which does not exist"),
        (
            model('<object id="1"><components><component objectid="1"/></components></object>'),
            "itself",
        ),
        ('<!DOCTYPE a [<!ENTITY a "aaaa">]>' + model(mesh_object()), "XML entities"),
    ],
    ids=range(6),
)
def test_refusals(tmp_path, main, cause):
    assert_refused(package(tmp_path, main), cause)


def test_a_package_that_is_cut_short_or_unpacks_to_too_much(tmp_path, monkeypatch):
    path = package(tmp_path, model(mesh_object()), {"padding": bytes(200_000)})
    monkeypatch.setattr(threemf_package, "_LARGE_MEMBER", 100_000)
    assert_refused(path, "200 times its packed size")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    assert_refused(path, "100,000 bytes when unpacked")
    assert_refused(save(path, path.read_bytes()[:-30]), "cut short")


BIG = mesh_object(9 * TRIANGLE).replace('id="1"', 'id="2"')


@pytest.mark.parametrize(
    ("key", "value", "wanted"),
    [
        ("volume_type", "ModelPart", 82),
        ("volume_type", "NegativeVolume", 1),
        ("volume_type", "SupportBlocker", 1),
        ("modifier", "1", 1),
        ("name", "R&D", 82),  # not XML
    ],
)
def test_prusa_volumes_that_are_not_printed_do_not_count(tmp_path, key, value, wanted):
    both = mesh_object(np.concatenate([TRIANGLE, 9 * TRIANGLE]), [[0, 1, 2], [3, 4, 5]])
    settings = f"""<config><object id="1"><volume firstid="0" lastid="0"/>
    <volume firstid="1" lastid="1"><metadata key="{key}" value="{value}"/></volume>
    </object></config>"""
    path = package(tmp_path, model(both), {"Metadata/Slic3r_PE_model.config": settings})
    shape = read_shape(turned(path, QUARTER), appearance=True)
    assert area(shape) == wanted and shape.extents().max() == (2 if wanted == 1 else 18)


@pytest.mark.parametrize(
    ("used", "parts"),
    [
        ([1, 2], [(1, "normal_part"), (2, "negative_part")]),
        ([1, 2], [(2, "modifier_part")]),
        ([1, 1], [(1, "support_enforcer"), (1, "normal_part")]),
    ],
)
def test_nor_do_bambu_parts(tmp_path, used, parts):
    uses = "".join(f'<component p:path="/3D/o.model" objectid="{each}"/>' for each in used)
    listed = "".join(f'<part id="{each}" subtype="{kind}"/>' for each, kind in parts)
    others = {
        "3D/o.model": model(mesh_object() + BIG, ""),
        "Metadata/model_settings.config": f'<config><object id="1">{listed}</object></config>',
    }
    main = model(f'<object id="1"><components>{uses}</components></object>')
    assert area(package(tmp_path, main, others)) == 1


def test_nor_do_cura_s_helpers_or_what_a_boolean_cuts_away(tmp_path):
    marked = '<metadatagroup><metadata name="cura:anti_overhang_mesh">True</metadata>'
    blocker = BIG.replace("<mesh>", marked + "</metadatagroup><mesh>")
    main = model(mesh_object() + blocker, '<item objectid="1"/><item objectid="2"/>')
    assert area(package(tmp_path, main)) == 1
    for operation, wanted in (("difference", 1), ("union", 82)):
        boolean = f"""<object id="3"><b:booleanshape objectid="1" operation="{operation}">
        <b:boolean objectid="2"/></b:booleanshape></object>"""
        main = model(mesh_object() + BIG + boolean, '<item objectid="3"/>')
        assert area(package(tmp_path, main)) == wanted


@pytest.mark.parametrize("part", ["3D/my model.model", "3D/o.model"])
def test_slices_stay_linked_only_under_a_turn_about_z(tmp_path, part):
    stack = '<s:slicestack id="9"><s:slice ztop="1"/></s:slicestack>'
    sliced = model(stack + mesh_object(own='s:slicestackid="9" s:meshresolution="lowres"'))
    sliced = sliced.replace("unit", 'xmlns:s="http://x/3dmanufacturing/slice/2015/07" unit')
    path = package(tmp_path, model("", '<item objectid="1" p:path="/3D/o.model"/>'), {part: sliced})
    yaw = rigid([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]], (1, 2, 3))
    copy, plan = write_copy(path, yaw)
    assert not plan.notes and b"slicestackid" in members_of(copy)[part]
    assert b'"0.6 0.8 0 -0.8 0.6 0 0 0 1 1 2 3"' in members_of(copy)["3D/my model.model"]
    assert "slices no longer fit" in write_copy(path, QUARTER)[1].notes[0]
    content = members_of(turned(path, QUARTER))[part].decode()
    assert stack in content and "slicestackid" not in content and "lowres" not in content


def test_stale_g_code_gets_a_note(tmp_path):
    path = package(tmp_path, model(mesh_object()), {"Metadata/plate_1.gcode": "G28"})
    assert "G-code" in write_copy(path, QUARTER)[1].notes[0]
