"""The shared cases: what each must measure, and what its copy must keep."""

import json
import re
import struct
import xml.etree.ElementTree as ET
from pathlib import Path, PurePosixPath

import numpy as np
import pytest
import trimesh

from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.fbx_document import FbxFile
from qae_studio.files.meshes.patching import WRAPPER_NAME
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    area,
    assert_refused,
    facing,
    turned,
    write_copy,
)
from tests.files.meshes.test_gltf import content_of
from tests.files.meshes.test_threemf import members_of

_ANSWERS = Path(__file__).resolve().parents[4] / "shared/cases/formats/expected.json"
EXPECTED = json.loads(_ANSWERS.read_bytes()) if _ANSWERS.exists() else {}
GOOD = [name for name in EXPECTED if not name.startswith("bad/")]
CAUSES = {
    "empty.stl": "is empty",
    "truncated_binary.stl": "cut short",
    "truncated.glb": "cut short",
    "index_out_of_range.obj": "a face uses a vertex that does not exist",
    "nan_vertex.ply": "a vertex coordinate is not a number",
    "missing_bin.gltf": "missing_bin.bin is missing",
    "lfs_pointer.glb": "Git LFS pointer",
    "html_error_page.obj": "a web page",
    "single_point.obj": "at one point",
}


def each_case(folder):
    return pytest.mark.parametrize("name", [name for name in GOOD if name.startswith(folder)])


@each_case("")
def test_measures(cases, name):
    shape, wanted = read_shape(cases / name), EXPECTED[name]
    tolerance = 1e-3 if re.search("draco|meshopt", name) else 1e-5
    assert shape.extents() == pytest.approx(wanted["extents"], rel=tolerance)
    assert area(shape) == pytest.approx(wanted["area"] or 0, rel=tolerance)
    assert shape.declared_up == ("+Z" if name.endswith(".stl") else wanted["declared_up"])
    assert np.abs(facing(shape)).max() <= 1e-3 * area(shape)


@pytest.mark.parametrize("name", CAUSES)
def test_refusals(cases, name):
    assert_refused(cases / "bad" / name, CAUSES[name])


@each_case("")
def test_a_copy_has_the_same_looks_and_companions_and_is_stable(cases, tmp_path, name):
    def looks(path):
        return [
            (part.colour, part.texture, str(part.uv), str(part.vertex_colours), len(part.faces))
            for part in read_shape(path, appearance=True).parts
        ]

    copy = turned(cases / name, QUARTER, tmp_path / "a")
    assert looks(copy) == looks(cases / name)
    again, plan = write_copy(copy, np.eye(4), tmp_path / "b", up=EXPECTED[name]["declared_up"])
    assert again.read_bytes() == copy.read_bytes()
    assert plan.notes == (("absent.mtl is missing",) if "missing_mtl" in name else ())
    for file in plan.companions:
        assert file.source.read_bytes() == ((cases / name).parent / file.path).read_bytes()


def test_both_chairs_keep_their_own_material_in_one_folder(cases, tmp_path):
    granted, textures = {}, []
    sources = sorted((cases / "obj/same_sidecar_names").glob("*/*.obj"))
    for source in sources:
        write_copy(
            source,
            QUARTER,
            tmp_path,
            target=PurePosixPath(source.name),
            claim=lambda path, digest: granted.setdefault(path, digest) == digest,
        )
    for source in sources:
        parts = read_shape(tmp_path / source.name, appearance=True).parts
        textures += {part.texture for part in parts} - {None}
    assert textures == [source.with_name("texture.png").read_bytes() for source in sources]


def assert_only_vectors_changed(before, after, pattern):
    """`pattern` finds (what leads up to a vector, the vector); normals must have turned."""
    vector = re.compile(pattern + rb"((?:[ \t]*[-+.\de]+){3})", re.MULTILINE)
    assert vector.sub(rb"\1", after) == vector.sub(rb"\1", before)
    for (lead, old), (_, new) in zip(vector.findall(before), vector.findall(after), strict=True):
        if b"n" in lead:
            wanted = ASKEW[:3, :3] @ np.array(old.split(), float)
            np.testing.assert_allclose(np.array(new.split(), float), wanted, atol=1e-7)


@each_case("obj/")
def test_obj_keeps_every_other_byte(cases, tmp_path, name):
    before, after = (cases / name).read_bytes(), turned(cases / name, out=tmp_path).read_bytes()
    assert_only_vectors_changed(before, after, rb"(^(?:\xef\xbb\xbf)?[ \t]*vn?[ \t])")


@each_case("off/")
def test_off_keeps_every_other_byte(cases, tmp_path, name):
    before, after = (cases / name).read_bytes(), turned(cases / name, out=tmp_path).read_bytes()
    changed = [
        (old, new)
        for old, new in zip(before.split(b"\n"), after.split(b"\n"), strict=True)
        if old != new
    ]
    assert len(changed) == 80 and all(old.split()[3:] == new.split()[3:] for old, new in changed)


@each_case("stl/")
def test_stl_keeps_every_other_byte(cases, tmp_path, name):
    before, after = (cases / name).read_bytes(), turned(cases / name, out=tmp_path).read_bytes()
    if "ascii" in name:
        assert_only_vectors_changed(before, after, rb"(vertex |normal )")
        return
    assert (after[:84], after[84 + 50 * 120 :]) == (before[:84], before[84 + 50 * 120 :])
    old, new = (np.frombuffer(data, "<3f4, V38", 120, 84)["f0"] for data in (before, after))
    np.testing.assert_allclose(new, old @ ASKEW[:3, :3].T, atol=1e-6)


@each_case("ply/")
def test_ply_keeps_every_other_byte(cases, tmp_path, name):
    copy = turned(cases / name, out=tmp_path)
    header, before = (cases / name).read_bytes().split(b"end_header\n")
    new_header, after = copy.read_bytes().split(b"end_header\n")
    assert new_header == header
    count = int(re.search(rb"element vertex (\d+)", header)[1])
    if b"format ascii" in header:
        old, new = ([line.split() for line in body.splitlines()] for body in (before, after))
        assert [row[3:] for row in new] == [row[3:] for row in old] and new[count:] == old[count:]
        return
    widths = [
        {b"uchar": 1, b"float": 4, b"double": 8}[kind]
        for kind in re.findall(rb"property (\w+) \w+\n", header)
    ]
    layout = struct.Struct(f"{sum(widths[:3])}x{sum(widths[3:])}s")
    end = count * layout.size
    assert list(layout.iter_unpack(after[:end])) == list(layout.iter_unpack(before[:end]))
    assert after[end:] == before[end:]


@each_case("gltf/")
def test_gltf_gains_one_node_that_nothing_animates(cases, tmp_path, name):
    copy = turned(turned(cases / name, QUARTER, tmp_path / "a"), out=tmp_path / "b")
    before, after = content_of(cases / name), content_of(copy)
    wrapper = after["nodes"].pop()
    assert wrapper["children"] == before["scenes"][0]["nodes"]
    assert after["scenes"][0]["nodes"] == [len(after["nodes"])]
    after["scenes"][0]["nodes"] = wrapper["children"]
    assert after == before
    if name.endswith(".glb"):
        assert (
            copy.read_bytes().split(b"BIN\0")[1] == (cases / name).read_bytes().split(b"BIN\0")[1]
        )


@each_case("collada/")
def test_collada_gains_one_node(cases, tmp_path, name):
    copy = turned(turned(cases / name, QUARTER, tmp_path / "a"), out=tmp_path / "b", up="+Y")
    before, after = ET.parse(cases / name).getroot(), ET.parse(copy).getroot()
    scene = after.find(".//{*}visual_scene")
    (wrapper,) = scene
    scene[:] = wrapper.findall("{*}node")
    before.find("{*}asset/{*}up_axis").text = "Y_UP"
    old, new = (ET.canonicalize(ET.tostring(root), strip_text=True) for root in (before, after))
    assert new == old


@each_case("3mf/")
def test_3mf_changes_only_its_build(cases, tmp_path, name):
    def without_placement(path):
        placement = re.compile(rb'(<item [^>]*transform=")[^"]*')
        return {key: placement.sub(rb"\1", data) for key, data in members_of(path).items()}

    assert without_placement(turned(cases / name, out=tmp_path)) == without_placement(cases / name)


@each_case("fbx/")
def test_fbx_gains_one_null(cases, tmp_path, name):
    def flattened(record):
        return [record.name, str(record.values), *map(flattened, record.children)]

    copy = turned(turned(cases / name, QUARTER, tmp_path / "a"), out=tmp_path / "b")
    before, after = FbxFile(cases / name), FbxFile(copy)
    assert after.is_binary == before.is_binary
    assert WRAPPER_NAME.encode() in after.objects_record.children.pop().values[1]
    assert flattened(after.objects_record) == flattened(before.objects_record)
    assert flattened(after.settings) == flattened(before.settings)
    old, new = (
        [link.values[1] for link in each.connections_record.children] for each in (before, after)
    )
    assert new[:-1] == old


@pytest.mark.parametrize(
    "name",
    [
        "obj/quads_textured.obj",
        "stl/ascii.stl",
        "stl/binary.stl",
        "ply/ascii.ply",
        "ply/binary_big_endian.ply",
        "off/plain.off",
        "gltf/external.gltf",
        "gltf/instanced_legs.glb",
        "collada/polylist_instanced.dae",
        "3mf/components_millimetres.3mf",
    ],
)
def test_another_reader_sees_the_turn(cases, tmp_path, name):
    wanted = read_shape(cases / name).moved(ASKEW)
    found = trimesh.load(turned(cases / name, out=tmp_path), force="mesh")
    np.testing.assert_allclose(found.bounds, wanted.bounds(), atol=1e-5 * wanted.extents().max())
