import base64
import json
import struct

import DracoPy
import meshopt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.patching import WRAPPER_NAME
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    TRIANGLE,
    area,
    assert_holds,
    assert_refused,
    facing,
    meshes,
    png,
    save,
    seeds,
    turned,
    turns,
    write_copy,
)

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf(dict):
    """One node that shows one primitive, to be added to."""

    def __init__(self, vertices=TRIANGLE):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[])
        self.data = b""
        self.primitive = {"attributes": {"POSITION": self.accessor(vertices)}}
        self.update(meshes=[{"primitives": [self.primitive]}], nodes=[{"mesh": 0}])
        self["scenes"] = [{"nodes": [0]}]

    def view(self, data):
        self["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        )
        self.data += data + bytes(-len(data) % 4)
        return len(self["bufferViews"]) - 1

    def accessor(self, values, kind="f4", **more):
        values = np.array(values, kind).reshape(len(values), -1)
        described = {"componentType": COMPONENTS[kind], "type": TYPES[values.shape[1]]}
        described |= {"bufferView": self.view(values.tobytes()), "count": len(values)}
        self["accessors"].append(described | more)
        return len(self["accessors"]) - 1

    def save(self, folder, form="embedded"):
        buffer = {"byteLength": len(self.data)}
        if form == "embedded":
            buffer["uri"] = (
                "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
            )
        elif form != "glb":
            buffer["uri"] = form.replace(" ", "%20")
            save(folder / form, self.data)
        text = json.dumps(self | {"buffers": [buffer, *self.get("buffers", [])]}).encode()
        if form != "glb":
            return save(folder / "a.gltf", text)
        text += b" " * (-len(text) % 4)
        chunks = b"".join(
            struct.pack("<I", len(data)) + kind + data
            for kind, data in ((b"JSON", text), (b"BIN\0", self.data), (b"MINE", b"kept"))
        )
        return save(folder / "a.glb", b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks)


def content_of(path):
    data = path.read_bytes()
    if data.startswith(b"glTF"):
        assert struct.unpack_from("<I", data, 8)[0] == len(data)
        data = data[20 : 20 + struct.unpack_from("<I", data, 12)[0]]
    return json.loads(data)


@given(meshes(), turns, turns, st.sampled_from(["glb", "embedded", "my data.bin"]))
def test_turning_twice_adds_one_node_and_nothing_else(scratch, mesh, first, second, form):
    vertices, faces = mesh
    gltf = Gltf(vertices)
    gltf.primitive["indices"] = gltf.accessor(np.ravel(faces), "u2")
    source = gltf.save(scratch, form)
    shape = read_shape(source)
    np.testing.assert_array_equal(shape.vertices[shape.faces], vertices[faces])
    copy = turned(turned(source, first), second)
    before, after = content_of(source), content_of(copy)
    assert len(after["nodes"]) <= 2 and after["nodes"][0] == before["nodes"][0]
    assert after | {"nodes": 0, "scenes": 0} == before | {"nodes": 0, "scenes": 0}
    assert form != "glb" or copy.read_bytes().endswith(gltf.data + b"\4\0\0\0MINEkept")


@given(seeds)
def test_nested_transforms_compose_and_a_mirror_keeps_faces_outward(scratch, seed):
    quaternion = np.random.default_rng(seed).normal(size=4)
    rotation, gltf = Rotation.from_quat(quaternion), Gltf()
    gltf["nodes"] = [
        {"matrix": ASKEW.T.ravel().tolist(), "children": [1]},
        {
            "mesh": 0,
            "rotation": list(rotation.as_quat()),
            "scale": [-2, 1, 1],
            "translation": [1, 2, 3],
        },
    ]
    shape = read_shape(gltf.save(scratch))
    wanted = (rotation.apply(TRIANGLE * [-2, 1, 1]) + np.array([1, 2, 3])) @ ASKEW[:3, :3].T
    np.testing.assert_allclose(shape.vertices, wanted + ASKEW[:3, 3], atol=1e-12)
    np.testing.assert_allclose(facing(shape), ASKEW[:3, :3] @ rotation.apply([0, 0, 2]), atol=1e-12)


def test_every_scene_turns_and_no_node_gets_two_parents(tmp_path):
    gltf = Gltf()
    gltf["nodes"] = [{"mesh": 0, "translation": [index, 0, 0]} for index in range(3)]
    gltf["scenes"] = [{"nodes": [0, 1]}, {"nodes": [1, 2]}, {}]
    for gltf["scene"] in (0, 1):
        assert area(gltf.save(tmp_path)) == 2
        nodes = content_of(turned(turned(gltf.save(tmp_path))))["nodes"]
        assert sorted(child for node in nodes for child in node.get("children", [])) == [0, 1, 2]


@pytest.mark.parametrize("missing", [["scenes"], ["scenes", "nodes"]])
def test_a_library_without_a_scene(tmp_path, missing):
    gltf = Gltf()
    for key in missing:
        del gltf[key]
    assert area(turned(gltf.save(tmp_path))) == pytest.approx(1)


def test_a_wrapper_that_someone_has_animated_is_wrapped_again(tmp_path):
    gltf = Gltf()
    gltf["nodes"][0]["name"] = WRAPPER_NAME
    gltf["animations"] = [{"channels": [{"target": {"node": 0, "path": "rotation"}}]}]
    assert content_of(turned(gltf.save(tmp_path)))["nodes"][0] == gltf["nodes"][0]


def test_a_skinned_mesh_follows_its_joints_and_not_its_node(tmp_path):
    gltf = Gltf()
    gltf.primitive["attributes"] |= {
        "JOINTS_0": gltf.accessor([[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": gltf.accessor(
            [[255, 0, 0, 0], [51, 204, 0, 0], [0, 255, 0, 0]], "u1", normalized=True
        ),
    }
    unbind = np.eye(4)
    unbind[3, 2] = -1  # stored column by column
    gltf["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.accessor([np.eye(4), unbind])}]
    gltf["nodes"] = [
        {"mesh": 0, "skin": 0, "scale": [9, 9, 9]},
        {"children": [2]},
        {"translation": [0, 0, 6]},
    ]
    gltf["scenes"] = [{"nodes": [0, 1]}]
    source = gltf.save(tmp_path)
    np.testing.assert_allclose(read_shape(source).vertices, [[0, 0, 0], [1, 0, 4], [0, 2, 5]])
    turned(source)


def test_morph_targets_at_their_default_weights_and_sparse_accessors(tmp_path):
    gltf = Gltf()
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": gltf.view(struct.pack("<3f", 0, 4, 0))},
    }
    gltf["accessors"].append({"componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse})
    gltf.primitive["targets"], gltf["meshes"][0]["weights"] = [{"POSITION": 1}], [0.5]
    assert area(gltf.save(tmp_path)) == 2
    gltf["nodes"][0]["weights"] = [1]
    assert area(gltf.save(tmp_path)) == 3


def test_gpu_instances(tmp_path):
    gltf = Gltf()
    attributes = {
        "TRANSLATION": gltf.accessor([[0, 0, 0], [0, 0, 5]]),
        "SCALE": gltf.accessor([[1] * 3, [2] * 3]),
    }
    gltf["nodes"][0] |= {
        "scale": [1, 1, 2],
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}},
    }
    shape = read_shape(gltf.save(tmp_path))
    assert area(shape) == 5 and shape.extents().tolist() == [2, 4, 10]


def test_quantised_interleaved_positions(tmp_path):
    gltf = Gltf()
    padded = [[0, 0, 0, 9], [-128, 0, 0, 9], [0, 127, 0, 9]]
    index = gltf.accessor(padded, "i1", type="VEC3", normalized=True)
    gltf["bufferViews"][-1]["byteStride"], gltf.primitive["attributes"]["POSITION"] = 4, index
    assert read_shape(gltf.save(tmp_path)).vertices.tolist() == [[0, 0, 0], [-1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("mode", "order", "faces"), [(5, [0, 1, 3, 2], 2), (6, [0, 1, 2, 3], 2), (0, [0, 1, 2, 3], 0)]
)
def test_strips_fans_and_points(tmp_path, mode, order, faces):
    gltf = Gltf(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])[order])
    gltf.primitive["mode"] = mode
    shape = read_shape(gltf.save(tmp_path))
    assert len(shape.faces) == faces and facing(shape).tolist() == [0, 0, faces / 2]


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt(tmp_path, name):
    gltf = Gltf()
    packed = gltf.view(meshopt.encode_gltf_buffer(TRIANGLE.astype("f4"), "ATTRIBUTES"))
    described = gltf["bufferViews"][packed] | {"byteStride": 12, "count": 3, "mode": "ATTRIBUTES"}
    gltf["bufferViews"][0] = {"buffer": 1, "byteLength": 36, "extensions": {name: described}}
    gltf["buffers"] = [{"byteLength": 36}]
    assert_holds(read_shape(gltf.save(tmp_path, "glb")), TRIANGLE, [[0, 1, 2]])
    described["count"] = 10**10
    assert_refused(gltf.save(tmp_path, "glb"), "limit of .* bytes when unpacked")


def test_draco(tmp_path):
    gltf = Gltf()
    del gltf["accessors"][0]["bufferView"]
    packed = {
        "bufferView": gltf.view(DracoPy.encode(TRIANGLE, [[0, 1, 2]])),
        "attributes": {"POSITION": 0},
    }
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": packed}
    assert area(turned(gltf.save(tmp_path))) == pytest.approx(1, rel=1e-3)
    packed["bufferView"] = 0
    assert_refused(gltf.save(tmp_path), "Draco.* is damaged")


def test_colours_are_srgb_and_uv_counts_from_the_bottom(tmp_path):
    gltf = Gltf()
    gltf.primitive["attributes"]["TEXCOORD_0"] = gltf.accessor([[0, 0], [1, 0], [0, 0.25]])
    gltf["meshes"][0]["primitives"] = [gltf.primitive | {"material": index} for index in (0, 1)]
    surfaces = [{"baseColorFactor": [1, 0.2159, 0, 1]}, {"baseColorTexture": {"index": 0}}]
    gltf["materials"] = [{"pbrMetallicRoughness": surface} for surface in surfaces]
    gltf.update(textures=[{"source": 0}], images=[{"bufferView": gltf.view(png())}])
    painted, textured = read_shape(gltf.save(tmp_path, "glb"), appearance=True).parts
    assert painted.colour == pytest.approx((1, 0.502, 0), abs=1e-3)
    assert textured.texture == png() and textured.uv.tolist() == [[0, 1], [1, 1], [0, 0.75]]
    gltf["textures"] = []
    assert area(read_shape(gltf.save(tmp_path), appearance=True)) == 2


def test_companions_that_are_gathered_land_beside_the_copy(tmp_path):
    gltf = Gltf()
    save(tmp_path / "oak 1.png", png())
    gltf["images"] = [{"uri": "../oak%201.png"}, {"uri": "https://example.com/far.png"}]
    source = gltf.save(tmp_path / "in", "../data.bin")
    path, copy = write_copy(source, np.eye(4), tmp_path / "out", gather=[tmp_path])
    content = content_of(path)
    assert (content["images"][0]["uri"], content["buffers"][0]["uri"]) == (
        "oak%201.png",
        "data.bin",
    )
    assert area(path) == 1 and copy.notes == ("https://example.com/far.png is missing",)


@pytest.mark.parametrize("name", ["../diary.txt", "diary.txt", ".keys/key", "../other.bin"])
def test_only_a_buffer_is_copied_as_one(tmp_path, name):
    gltf = Gltf()
    secret = b"private" + (b"\0" if "key" in name else b".")
    save(tmp_path / "in" / name, secret * (100 if name.endswith(".bin") else 1))
    gltf["buffers"] = [{"uri": name, "byteLength": len(secret)}]
    _, copy = write_copy(gltf.save(tmp_path / "in"), QUARTER)
    assert copy.companions == () and "is not a buffer" in copy.notes[0]


def test_another_up_gets_a_note(tmp_path):
    assert "always +Y up" in write_copy(Gltf().save(tmp_path), QUARTER, up="+Z")[1].notes[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"nodes": [{"children": [1]}, {"mesh": 0, "children": [0]}]}, "contains itself"),
        ({"nodes": [{"children": [i + 1]} for i in range(2000)] + [{"mesh": 0}]}, "levels"),
        (
            {"nodes": [{"children": [i + 1, i + 2]} for i in range(80)] + [{"mesh": 0}] * 2},
            "every instance",
        ),
        ({"nodes": [{"mesh": -1}]}, "does not exist"),
        ({"accessors": [{"componentType": 5126, "type": "VEC3", "count": 10**12}]}, "limit"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 12}]}, "past the end"),
        ({"asset": {"version": "1.0"}}, "version 1"),
        ({"asset": {"version": "3.0"}}, "version 3"),
    ],
)
def test_refusals(tmp_path, change, cause):
    gltf = Gltf()
    gltf.update(change)
    assert_refused(gltf.save(tmp_path), cause)


@pytest.mark.parametrize("form", ["glb", "embedded"])
def test_a_file_that_is_cut_short(tmp_path, form):
    path = Gltf().save(tmp_path, form)
    assert_refused(save(path, path.read_bytes()[:-9]), "cut short")
