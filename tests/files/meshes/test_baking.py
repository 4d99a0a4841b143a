"""A baked copy shows the same as one with a node, and has no node of ours."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.files.meshes.collada_scene import local_matrix as collada_matrix
from qae_studio.files.meshes.fbx_document import FbxFile
from qae_studio.files.meshes.gltf_data import GltfFile
from qae_studio.files.meshes.gltf_scene import SceneReader
from qae_studio.files.meshes.markup import parse
from qae_studio.files.meshes.patching import WRAPPER_NAME, Turn
from tests.files.meshes import test_threemf
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    QUARTER_TURNS,
    TRIANGLE,
    rigid,
    save,
    seeds,
    spaced,
    turned,
    turns,
    write_copy,
)
from tests.files.meshes.test_collada import SHOWN, VERTEX, collada, source
from tests.files.meshes.test_fbx import FORMS, Fbx, models_of
from tests.files.meshes.test_gltf import Gltf, content_of

LEANING = TRIANGLE @ ASKEW[:3, :3].T + 1
NORMAL, TANGENT = ASKEW[:3, 2], ASKEW[:3, 0]
scales = st.sampled_from([1, 0.0254, 100])


def baked(path, matrix=ASKEW, **options):
    assert "not baked" not in str(write_copy(path, matrix, bake=True, **options)[1].notes)
    copy = turned(path, matrix, bake=True, **options)
    assert WRAPPER_NAME.encode() not in copy.read_bytes()
    return copy


def assert_keeps_its_node(path, why, matrix=ASKEW, **options):
    plain, _ = write_copy(path, matrix, path.parent / "plain", **options)
    copy, plan = write_copy(path, matrix, path.parent / "baked", bake=True, **options)
    assert copy.read_bytes() == plain.read_bytes()
    assert [note for note in plan.notes if "not baked" in note and why in note]


def assert_fit(triangle, normals, tangents=()):
    """They are still square to the triangle, and along its first edge."""
    a, b, c = np.reshape(triangle, (3, 3)).astype(float)
    for found, wanted in ((normals, np.cross(b - a, c - a)), (tangents, b - a)):
        for vector in found:
            np.testing.assert_allclose(vector[:3], wanted / np.linalg.norm(wanted), atol=2e-4)


def pose(random, is_even=False):
    """Each part is left out now and then."""
    stretch = [random.uniform(0.5, 2)] * 3 if is_even else random.uniform(0.5, 2, 3)
    parts = {
        "translation": random.normal(size=3).tolist(),
        "rotation": Rotation.from_quat(random.normal(size=4)).as_quat().tolist(),
        "scale": (np.array(stretch) * [1, 1 if is_even else random.choice([1, -1]), 1]).tolist(),
    }
    return {name: value for name, value in parts.items() if random.random() < 0.7}


def lit():
    gltf = Gltf(LEANING)
    gltf["accessors"][0] |= {"min": LEANING.astype("f4").min(axis=0).tolist()}
    gltf.primitive["attributes"] |= {
        "NORMAL": gltf.accessor([NORMAL] * 3),
        "TANGENT": gltf.accessor([[*TANGENT, -1]] * 3),
    }
    return gltf


@given(seeds, turns, turns, scales, st.sampled_from(["glb", "embedded", "my data.bin"]))
def test_gltf_nodes_keep_their_rotations(scratch, seed, earlier, turn, scale, form):
    random, gltf = np.random.default_rng(seed), lit()
    gltf["nodes"] = [pose(random) | {"children": [1]}, pose(random) | {"mesh": 0}]
    path = gltf.save(scratch, form)
    copy = baked(turned(path, earlier), turn, scale=scale)
    after = GltfFile(copy)
    for old, new in zip(gltf["nodes"], after.json["nodes"], strict=True):
        assert "matrix" not in new and new.get("rotation") == old.get("rotation")
    points, normals, tangents = map(after.accessor, range(3))
    assert_fit(points, normals, tangents)
    assert after.json["accessors"][0]["min"] == points.min(axis=0).tolist()
    assert after.json["bufferViews"] == gltf["bufferViews"] and (tangents[:, 3] == -1).all()
    assert form != "glb" or copy.read_bytes().endswith(b"MINEkept")


def test_a_plain_gltf_changes_only_in_its_numbers(tmp_path):
    path = Gltf().save(tmp_path, "glb")
    assert content_of(baked(path)) == content_of(path)
    assert baked(path, np.eye(4)).read_bytes() == path.read_bytes()


def at_key(path, key):
    """The vertices, with each animated property at its value of that key."""
    document = GltfFile(path)
    (animation,) = document.json["animations"]
    for channel in animation["channels"]:
        values = document.accessor(animation["samplers"][channel["sampler"]]["output"])
        document.json["nodes"][channel["target"]["node"]][channel["target"]["path"]] = values[
            key
        ].tolist()
    return SceneReader(document, False).shape().vertices


@given(seeds, turns, turns, scales, st.booleans(), st.booleans())
def test_gltf_animations_skins_morphs_and_instances(
    scratch, seed, earlier, turn, scale, has_binds, is_spline
):
    random, gltf = np.random.default_rng(seed), lit()
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(random.normal(size=(3, 3)))}]
    skinned = {"POSITION": 0, "JOINTS_0": gltf.accessor([[0, 1, 0, 0]] * 3, "u1")}
    skinned["WEIGHTS_0"] = gltf.accessor([[0.25, 0.75, 0, 0]] * 3)
    gltf["meshes"] = [
        gltf["meshes"][0] | {"weights": [0.5]},
        {"primitives": [{"attributes": skinned}]},
    ]
    quaternions = gltf.accessor(Rotation.from_quat(random.normal(size=(3, 4))).as_quat())
    offsets = gltf.accessor(random.normal(size=(3, 3)))
    instances = {"attributes": {"TRANSLATION": offsets, "ROTATION": quaternions}}
    gltf["nodes"] = [pose(random, is_even=True) for _ in range(5)] + [{"mesh": 1, "skin": 0}]
    gltf["nodes"][0] |= {"children": [1, 2], "mesh": 0}
    gltf["nodes"][1] |= {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": instances}}
    gltf["nodes"][2] |= {"children": [3, 5]}
    gltf["nodes"][3] |= {"children": [4]}
    gltf["scenes"], gltf["skins"] = [{"nodes": [0]}], [{"joints": [3, 4]}]
    if has_binds:
        gltf["skins"][0]["inverseBindMatrices"] = gltf.accessor([ASKEW.T, QUARTER.T])
    kind = {"input": 0, "interpolation": "CUBICSPLINE" if is_spline else "LINEAR"}
    channels = [
        {"sampler": sampler, "target": {"node": node, "path": path}}
        for sampler, path in enumerate(["translation", "rotation"])
        for node in (0, 1, 3, 4)
    ]
    samplers = [kind | {"output": each} for each in (offsets, quaternions)]
    gltf["animations"] = [{"samplers": samplers, "channels": channels}]
    path = gltf.save(scratch, "glb")
    copy = baked(turned(path, earlier), turn, scale=scale)
    placement = Turn(turn @ earlier, scale=scale).placement
    wanted = at_key(path, 1) @ placement[:3, :3].T + placement[:3, 3]
    np.testing.assert_allclose(at_key(copy, 1), wanted, atol=1e-4 * scale)
    after = GltfFile(copy)
    assert after.json["nodes"][4].get("rotation") == gltf["nodes"][4].get("rotation")
    if is_spline:  # a tangent is a speed, which no shift changes
        speed = after.accessor(after.json["animations"][0]["samplers"][0]["output"])[0]
        old = GltfFile(path).accessor(offsets)[0]
        np.testing.assert_allclose(speed, placement[:3, :3] @ old, atol=1e-5 * scale)


def test_interleaved_overlapping_and_sparse_accessors(tmp_path):
    gltf = Gltf()
    view = gltf.view(np.hstack([LEANING, [NORMAL] * 3]).astype("f4").tobytes())
    gltf["bufferViews"][view]["byteStride"] = 24
    described = gltf["accessors"][0] | {"bufferView": view}
    sparse = {"count": 1, "values": {"bufferView": gltf.view(np.float32([4, 5, 6]).tobytes())}}
    sparse["indices"] = {"bufferView": gltf.view(b"\1"), "componentType": 5121}
    empty = {key: value for key, value in described.items() if key != "bufferView"}
    normal = described | {"byteOffset": 12}
    gltf["accessors"] = [described, normal, dict(normal), described | {"sparse": sparse}]
    gltf["accessors"].append(empty | {"sparse": sparse})
    gltf.primitive["attributes"] |= {"NORMAL": 1, "COLOR_0": 2}
    gltf["meshes"][0]["primitives"] += [{"attributes": {"POSITION": each}} for each in (3, 4)]
    after = GltfFile(baked(gltf.save(tmp_path)))
    assert_fit(after.accessor(0), after.accessor(1))
    np.testing.assert_array_equal(after.accessor(2), np.float32([NORMAL] * 3))


def test_a_camera_looks_where_it_did(tmp_path):
    gltf = Gltf()
    gltf["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 10}}]
    gltf["nodes"] = [{"children": [1], "mesh": 0}, {"camera": 0, "translation": [0, 0, 50]}]
    after = content_of(baked(gltf.save(tmp_path), unit=0.01))
    np.testing.assert_allclose(
        Rotation.from_quat(after["nodes"][1]["rotation"]).as_matrix(), ASKEW[:3, :3]
    )
    assert after["cameras"][0]["perspective"] == pytest.approx({"yfov": 1, "znear": 0.1})


def test_gltf_that_cannot_be_baked(tmp_path):
    quantised = Gltf()
    quantised.primitive["attributes"]["POSITION"] = quantised.accessor(TRIANGLE * 100, "i2")
    baked(quantised.save(tmp_path), QUARTER)
    assert_keeps_its_node(quantised.save(tmp_path), "quantised")
    unknown = Gltf()
    unknown["extensionsUsed"] = ["ACME_hinges"]
    assert_keeps_its_node(unknown.save(tmp_path), "ACME_hinges")
    stretched = Gltf()
    stretched["nodes"] = [{"mesh": 0, "children": [1]}, {"mesh": 0, "scale": [1, 2, 3]}]
    baked(stretched.save(tmp_path), QUARTER)
    assert_keeps_its_node(stretched.save(tmp_path), "shear")
    damaged = lit()
    damaged["accessors"][1]["count"] = 99
    assert_keeps_its_node(damaged.save(tmp_path), "damaged")
    assert_keeps_its_node(Gltf().save(tmp_path / "in", "../far.bin"), "outside the folders")


@given(seeds, turns, turns, scales)
def test_collada(scratch, seed, earlier, turn, scale):
    random = np.random.default_rng(seed)
    steps = [
        f"<translate>{spaced(random.normal(size=3))}</translate>"
        f"<rotate>{spaced(random.normal(size=4) * 50)}</rotate>"
        for _ in range(3)
    ]
    surface = (
        source("n", NORMAL, 3)
        + f'<triangles>{VERTEX}<input semantic="NORMAL" source="#n" offset="1"/>'
    )
    instance = '<instance_node url="#part"/>'
    text = collada(
        LEANING,
        surface + "<p>0 0 1 0 2 0</p></triangles>",
        f'<node id="first">{steps[0]}{instance}<node>{steps[1]}{instance}</node></node>',
        f'<library_nodes><node id="part">{steps[2]}{SHOWN}</node></library_nodes>',
    )
    path = save(scratch / "a.dae", text)
    before, after = (
        parse(each.read_bytes()) for each in (path, baked(turned(path, earlier), turn, scale=scale))
    )
    points, normal = (each.numbers() for each in after.walk() if each.tag == "float_array")
    assert_fit(points, [normal])
    old, new = (collada_matrix(root.first("*", "visual_scene", "node")) for root in (before, after))
    np.testing.assert_allclose(new[:3, :3], old[:3, :3], atol=1e-12)


def test_an_animated_collada_keeps_its_node(tmp_path):
    animation = (
        '<library_animations><animation><channel target="a/t"/></animation></library_animations>'
    )
    assert_keeps_its_node(save(tmp_path / "a.dae", collada(libraries=animation)), "animated")


@given(seeds, turns, turns, scales, st.sampled_from(FORMS))
def test_fbx(scratch, seed, earlier, turn, scale, form):
    random, fbx = np.random.default_rng(seed), Fbx(*form)

    def properties(*more):
        names = ["Lcl Translation", "Lcl Rotation", "PreRotation", "PostRotation", *more]
        names += ["RotationPivot", "ScalingPivot", "RotationOffset", "ScalingOffset"]
        chosen = {name: random.normal(size=3) * 30 for name in names if random.random() < 0.6}
        return chosen | {"RotationActive": 1, "RotationOrder": random.integers(6), "InheritType": 1}

    lists = [("Normal", NORMAL), ("Tangent", TANGENT)]
    layers = [(f"LayerElement{k}", [0], [fbx.array(f"{k}s", [each] * 3)]) for k, each in lists]
    first = properties("GeometricTranslation") | {"Lcl Scaling": [2.0, 2.0, -2.0]}
    parent = fbx.model(first, None, LEANING, layers=layers)
    if not fbx.legacy:
        twin = fbx.add("Model", "Mesh", [fbx.properties(properties())], parent)
        fbx.link(fbx.geometry, twin)
    fbx.model(properties("GeometricRotation") | {"Lcl Scaling": random.uniform(0.5, 2, 3)}, parent)
    path = fbx.save(scratch)
    copy = baked(turned(path, earlier), turn, scale=scale)
    after = FbxFile(copy)
    mesh = after.objects_record.all(b"Model" if fbx.legacy else b"Geometry")[0]
    vectors = (mesh.first(b"LayerElement" + k).array_of(k + b"s") for k in (b"Normal", b"Tangent"))
    assert_fit(mesh.array_of(b"Vertices"), *(each.reshape(3, 3) for each in vectors))
    rotation = after.properties(models_of(copy)[0]).vector(b"Lcl Rotation")
    assert rotation.tolist() == list(first.get("Lcl Rotation", [0, 0, 0]))
    assert len(after.connections_record.children) == len(fbx.links)


def test_fbx_that_cannot_be_baked(tmp_path):
    skinned, animated = Fbx(), Fbx()
    skinned.model()
    skinned.bone(skinned.add("Deformer", "Skin", [], skinned.geometry), {}, {0: 1})
    assert_keeps_its_node(skinned.save(tmp_path), "skin")
    node = animated.add("AnimationCurveNode", "", [], animated.model(), "Lcl Rotation")
    baked(animated.save(tmp_path))
    animated.add("AnimationCurve", "", [], node, "d|X")
    assert_keeps_its_node(animated.save(tmp_path), "animated")


def test_blender_s_fbx_root_loses_what_only_suited_the_old_axes_and_unit(tmp_path):
    fbx = Fbx()
    fbx.model({"Lcl Rotation": [-90.0, 0.0, 0.0], "Lcl Scaling": [100.0] * 3})
    to_z_up = rigid([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    copy = baked(fbx.save(tmp_path), to_z_up @ QUARTER_TURNS[5], up="+Z", scale=0.01, unit=1)
    properties = FbxFile(copy).properties(models_of(copy)[0])
    assert not properties.vector(b"Lcl Rotation").any()
    assert properties.vector(b"Lcl Scaling") == pytest.approx([1] * 3)


@given(turns, turns, scales, st.sampled_from(test_threemf.VERTEX_STYLES))
def test_3mf_items_are_left_without_a_rotation(scratch, earlier, turn, scale, style):
    parts = f'<component objectid="1"/><component objectid="1" transform="{spaced(ASKEW[:3].T)}"/>'
    resources = test_threemf.mesh_object(style=style)
    resources += f'<object id="2"><components>{parts}</components></object>'
    build = '<item objectid="2" transform="1 0 0 0 1 0 0 0 1 90 90 0"/>'
    path = test_threemf.package(scratch, test_threemf.model(resources, build))
    copy = baked(turned(path, earlier), turn, scale=scale)
    item = parse(test_threemf.members_of(copy)["3D/my model.model"]).first("build", "item")
    assert item.get("transform").startswith("1 0 0 0 1 0 0 0 1 ")


def test_a_slicer_s_project_keeps_its_vertices(tmp_path):
    main = test_threemf.model(test_threemf.mesh_object())
    path = test_threemf.package(
        tmp_path, main, {"Metadata/Slic3r_PE_layer_heights_profile.txt": ""}
    )
    assert_keeps_its_node(path, "slicer")
