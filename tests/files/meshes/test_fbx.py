import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.fbx_document import FbxFile
from qae_studio.geometry.frames import AXES
from qae_studio.geometry.voxels import simplify
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    QUARTER_TURNS,
    TRIANGLE,
    assert_holds,
    assert_refused,
    meshes,
    png,
    rigid,
    save,
    seeds,
    spaced,
    turned,
    turns,
    write_copy,
)

FORMS = [(version, binary) for version in (6100, 7400, 7500) for binary in (False, True)]
FORMS += [(7400, True, ">"), (6100, True, ">")]


class Fbx:
    """A record is (name, values, children)."""

    def __init__(self, version=7400, binary=False, order="<"):
        self.order = order
        self.version, self.binary, self.legacy = version, binary, version < 7000
        self.objects, self.links = [], []
        self.scene = "Model::Scene" if self.legacy else 0

    def properties(self, values):
        name, kinds = ("Property", ["", ""]) if self.legacy else ("P", ["", "", ""])
        rows = [
            (name, [key, *kinds, *np.ravel(value).tolist()], []) for key, value in values.items()
        ]
        return "Properties60" if self.legacy else "Properties70", [], rows

    def array(self, name, values):
        return name, np.ravel(values).tolist() if self.legacy else [np.ravel(values)], []

    def add(self, kind, subtype, children, parent=None, slot=None):
        name = f"{kind}::n{len(self.objects)}"
        key = name if self.legacy else 100 + len(self.objects)
        self.objects.append((kind, [*([] if self.legacy else [key]), name, subtype], children))
        if parent is not None:
            values = ["OP", key, parent, slot] if slot else ["OO", key, parent]
            self.links.append(("Connect" if self.legacy else "C", values, []))
        return key

    def model(self, properties=None, parent=None, vertices=TRIANGLE, faces=([0, 1, 2],), layers=()):
        indices = [index for *most, last in faces for index in (*most, ~last)]
        mesh = [
            self.array("Vertices", vertices),
            self.array("PolygonVertexIndex", indices),
            *layers,
        ]
        body = [self.properties(properties or {}), *(mesh if self.legacy else [])]
        key = self.add("Model", "Mesh", body, parent or self.scene)
        self.geometry = key if self.legacy else self.add("Geometry", "Mesh", mesh, key)
        return key

    def link(self, child, parent):
        self.links.append(("Connect" if self.legacy else "C", ["OO", child, parent], []))

    def bone(self, skin, properties, weights, bound=None, mesh=None):
        """`weights` are by vertex. `bound` and `mesh` are the matrices at binding."""
        bound, mesh = (np.eye(4) if each is None else each for each in (bound, mesh))
        bone = self.add("Model", "LimbNode", [self.properties(properties)], self.scene)
        arrays = {
            "Indexes": list(weights),
            "Weights": np.array(list(weights.values()), float),
            "Transform": (np.linalg.inv(bound) @ mesh).T,
            "TransformLink": bound.T,
        }
        body = [self.array(*each) for each in arrays.items()]
        self.link(bone, self.add("Deformer", "Cluster", body, skin))

    def save(self, folder, settings=None):
        top = [("Objects", [], list(self.objects)), ("Connections", [], self.links)]
        if settings is not None:
            (top[0][2] if self.legacy else top).insert(
                0, ("GlobalSettings", [], [self.properties(settings)])
            )
        if not self.binary:
            return save(folder / "a.fbx", "; FBX: {\r\n" + "".join(map(self._text, top)))
        head = b"Kaydara FBX Binary  \0\x1a" + struct.pack(
            f"{self.order}?I", self.order == ">", self.version
        )
        data = head + self._binary(top, len(head)) + b"F" * 16 + bytes(4)
        data += bytes(-len(data) % 16 or 16) + head[-4:] + bytes(120) + b"M" * 16
        return save(folder / "a.fbx", data)

    def _text(self, record):
        name, values, children = record
        if values and isinstance(values[0], np.ndarray):
            return (
                f"{name}: *{values[0].size} {{\r\na: {spaced(values[0], ',' + chr(10))}\r\n}}\r\n"
            )
        line = ", ".join(f'"{each}"' if isinstance(each, str) else str(each) for each in values)
        body = f" {{\r\n{''.join(map(self._text, children))}}}" if children or not values else ""
        return f"{name}: {line}{body}\r\n"

    def _binary(self, records, start):
        header, data = struct.Struct(self.order + ("QQQB" if self.version >= 7500 else "IIIB")), b""
        for name, values, children in records:
            stored = b"".join(map(self._value, values))
            inner = start + len(data) + header.size + len(name) + len(stored)
            body = self._binary(children, inner) if children or not values else b""
            data += header.pack(inner + len(body), len(values), len(stored), len(name))
            data += name.encode() + stored + body
        return data + bytes(header.size)

    def _value(self, value):
        if isinstance(value, np.ndarray):
            code = "d" if value.dtype.kind == "f" else "i"
            packed = zlib.compress(value.astype(self.order + code).tobytes())
            return (
                code.encode() + struct.pack(f"{self.order}III", value.size, 1, len(packed)) + packed
            )
        if isinstance(value, str):
            value = "\0\1".join(value.split("::")[::-1]).encode()
        if isinstance(value, bytes):
            return b"S" + struct.pack(f"{self.order}I", len(value)) + value
        return (
            struct.pack(f"{self.order}cq", b"L", value)
            if isinstance(value, int)
            else struct.pack(f"{self.order}cd", b"D", value)
        )


def models_of(path):
    return FbxFile(path).objects_record.all(b"Model")


@given(meshes((3, 4)), turns, turns, st.sampled_from(FORMS))
def test_turning_twice_adds_one_null(scratch, mesh, first, second, form):
    fbx = Fbx(*form)
    fbx.model(vertices=mesh[0], faces=mesh[1])
    path = fbx.save(scratch)
    assert_holds(read_shape(path), *mesh)
    copy = turned(turned(path, first), second)
    assert len(models_of(copy)) <= 2
    data = copy.read_bytes()
    if fbx.binary:
        assert len(data) % 16 == 12 and data[-140:] == path.read_bytes()[-140:]


@pytest.mark.parametrize("form", FORMS)
def test_an_unchanged_tree_is_written_back_byte_for_byte(tmp_path, form):
    fbx = Fbx(*form)
    fbx.model()
    path = fbx.save(tmp_path, {})
    assert b"".join(FbxFile(path).file.pieces()) == path.read_bytes()


def test_all_quarter_turns_including_gimbal_lock(tmp_path):
    fbx = Fbx()
    fbx.model()
    nearly = rigid(Rotation.from_euler("xyz", [10, 90 - 1e-9, 70], degrees=True).as_matrix())
    for turn in [*QUARTER_TURNS, nearly]:
        turned(fbx.save(tmp_path), turn)


@given(seeds, st.integers(0, 5))
def test_pivots_offsets_and_geometric_transforms(scratch, seed, order):
    names = "Lcl Translation,RotationOffset,RotationPivot,PreRotation,Lcl Rotation,PostRotation"
    names += ",ScalingOffset,ScalingPivot,Lcl Scaling"
    names += ",GeometricTranslation,GeometricRotation,GeometricScaling"
    values = dict(
        zip(names.split(","), np.random.default_rng(seed).uniform(-90, 90, (12, 3)), strict=True)
    )

    def shift(name, sign=1):
        return rigid(np.eye(3), sign * values[name])

    def spin(name, axes="xyz"):
        angles = [values[name]["xyz".index(axis)] for axis in axes]
        return rigid(Rotation.from_euler(axes, angles, degrees=True).as_matrix())

    axes = ["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"][order]
    steps = [shift("Lcl Translation"), shift("RotationOffset"), shift("RotationPivot")]
    steps += [spin("PreRotation"), spin("Lcl Rotation", axes), spin("PostRotation").T]
    steps += [shift("RotationPivot", -1), shift("ScalingOffset"), shift("ScalingPivot")]
    steps += [np.diag([*values["Lcl Scaling"], 1]), shift("ScalingPivot", -1)]
    steps += [shift("GeometricTranslation"), spin("GeometricRotation")]
    matrix = np.linalg.multi_dot([*steps, np.diag([*values["GeometricScaling"], 1])])
    fbx = Fbx()
    fbx.model(values | {"RotationActive": 1, "RotationOrder": order})
    wanted = TRIANGLE @ matrix[:3, :3].T + matrix[:3, 3]
    np.testing.assert_allclose(read_shape(fbx.save(scratch)).vertices, wanted, atol=1e-6)
    turned(fbx.save(scratch))


@pytest.mark.parametrize(
    ("inheritance", "corner"), [(0, [3, 3, 0]), (1, [3, 1, 0]), (2, [3, 1, 0])]
)
def test_ways_to_inherit_scale(tmp_path, inheritance, corner):
    fbx = Fbx()
    parent = fbx.model({"Lcl Scaling": [3, 1, 1], "GeometricScaling": [5, 5, 5]})
    fbx.model(
        {"Lcl Translation": [1, 0, 0], "Lcl Rotation": [0, 0, 90], "InheritType": inheritance},
        parent,
    )
    vertices = read_shape(fbx.save(tmp_path)).vertices
    assert vertices[4].tolist() == corner and vertices[5, 0] == (-3 if inheritance == 1 else 1)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("settings", [None, {}, {"UpAxis": 1, "CoordAxisSign": -1}])
def test_declared_axes_follow_and_keep_their_hand(tmp_path, form, settings):
    fbx = Fbx(*form)
    fbx.model()
    for up, front in ((up, front) for up in AXES for front in AXES if up[1] != front[1]):
        copy = FbxFile(turned(fbx.save(tmp_path, settings), QUARTER, up=up, front=front))
        names = (b"CoordAxis", b"UpAxis", b"FrontAxis")
        axes = [copy.declared_axis(name, index) for index, name in enumerate(names)]
        np.testing.assert_array_equal(axes[1:], [AXES[up], AXES[front]])
        assert np.linalg.det(axes) == (-1 if settings else 1)


@pytest.mark.parametrize(
    ("settings", "up", "front"),
    [
        (None, "+Y", "+Z"),
        ({"FrontAxisSign": -1, "CoordAxisSign": -1}, "+Y", "-Z"),
        ({"UpAxis": 2, "FrontAxis": 1, "CoordAxisSign": -1}, "+Z", "+Y"),
        ({"UpAxis": 2}, "+Z", "-Y"),
    ],
)
def test_the_declared_front_is_read_and_stays_unless_asked(tmp_path, settings, up, front):
    fbx = Fbx()
    fbx.model()
    path = fbx.save(tmp_path, settings)
    for shape in (simplify(read_shape(path)), read_shape(turned(path, QUARTER, up=up))):
        assert (shape.declared_up, shape.declared_front) == (up, front)
    assert turned(path, np.eye(4), up=up, front=front).read_bytes() == path.read_bytes()
    assert read_shape(turned(path, QUARTER, up="-Z")).declared_front == "+Y"


@pytest.mark.parametrize("form", FORMS)
def test_bind_poses_turn_with_the_bones(tmp_path, form):
    fbx = Fbx(*form)
    bone, bound = fbx.model(), rigid(np.eye(3), (1, 2, 3))
    entry = ("PoseNode", [], [("Node", [bone], []), fbx.array("Matrix", bound.T)])
    fbx.add("Pose", "BindPose", [("NbPoseNodes", [1], []), entry])
    fbx.add(
        "Deformer", "Cluster", [fbx.array(name, bound.T) for name in ("Transform", "TransformLink")]
    )
    objects = FbxFile(turned(turned(fbx.save(tmp_path), QUARTER), ASKEW)).objects_record
    old, added = (each.first(b"Matrix") for each in objects.first(b"Pose").all(b"PoseNode"))
    in_bone, in_world = objects.first(b"Deformer").children
    whole = ASKEW @ QUARTER
    for record, wanted in (
        (old, whole @ bound),
        (added, whole),
        (in_world, whole @ bound),
        (in_bone, bound),
    ):
        np.testing.assert_allclose(record.array().reshape(4, 4).T, wanted, atol=1e-12)
    assert objects.first(b"Pose").value_of(b"NbPoseNodes") == 2


@pytest.mark.parametrize("binary", [False, True])
def test_materials_and_a_texture_from_another_machine(tmp_path, binary):
    fbx = Fbx(binary=binary)

    def layer(name, mapping, *arrays):
        kinds = [
            ("MappingInformationType", [mapping], []),
            ("ReferenceInformationType", ["IndexToDirect"], []),
        ]
        return f"LayerElement{name}", [0], [*kinds, *(fbx.array(*each) for each in arrays)]

    layers = [
        layer("Material", "ByPolygon", ("Materials", [1, 0])),
        layer("UV", "ByPolygonVertex", ("UV", [0, 0, 0.5, 1]), ("UVIndex", [0, 1, 0, 0, 0, 0])),
    ]
    model = fbx.model(faces=[[0, 1, 2], [2, 1, 0]], layers=layers)
    fbx.add("Material", "", [fbx.properties({"DiffuseColor": [1.0, 0, 0]})], model)
    wood = fbx.add("Material", "", [], model)
    fbx.add("Texture", "", [("RelativeFilename", ["C:\\art\\oak.png"], [])], wood, "DiffuseColor")
    save(tmp_path / "textures" / "OAK.png", png())
    copy = turned(fbx.save(tmp_path), out=tmp_path / "far" / "out")
    red, oak = read_shape(copy, appearance=True).parts
    assert red.colour == (1, 0, 0) and oak.texture == png() and oak.uv[1].tolist() == [0.5, 1]
    assert b"C:\\art" not in copy.read_bytes()


def test_an_embedded_texture_is_not_missing(tmp_path):
    fbx = Fbx(binary=True)
    fbx.model()
    name = ("RelativeFilename", ["oak.png"], [])
    fbx.add("Video", "Clip", [name, ("Content", [png()], [])], fbx.add("Texture", "", [name]))
    path, copy = write_copy(fbx.save(tmp_path), QUARTER)
    assert copy.notes == () and png() in path.read_bytes()


@pytest.mark.parametrize("binary", [False, True])
def test_refusals(tmp_path, binary):
    fbx = Fbx(binary=binary)
    child = fbx.model(parent=(top := fbx.model()))
    whole = fbx.save(tmp_path).read_bytes()
    assert_refused(save(tmp_path / "a.fbx", whole[: len(whole) // 2]), "cut short")
    fbx.links.append(("C", ["OO", top, child], []))
    assert_refused(fbx.save(tmp_path), "contains itself")
    assert_refused(save(tmp_path / "a.fbx", "some notes"), "not an FBX file")


@pytest.mark.parametrize("form", FORMS)
def test_bones_place_the_vertices_that_they_hold(tmp_path, form):
    fbx = Fbx(*form)
    fbx.model({"Lcl Translation": [0, 0, 50], "GeometricScaling": [2, 2, 2]})
    skin = fbx.add("Deformer", "Skin", [], fbx.geometry)
    bound, mesh = rigid(np.eye(3), (1, 0, 0)), rigid(np.eye(3), (0, 1, 0))
    fbx.bone(skin, {"Lcl Rotation": [0, 0, 90]}, {0: 0.5, 1: 0.25, 99: 1}, bound, mesh)
    fbx.bone(skin, {"Lcl Translation": [0, 0, 4]}, {1: 0.75})
    wanted = [[-1, -1, 0], [1.25, 0.25, 3], [0, 4, 50]]
    np.testing.assert_allclose(read_shape(fbx.save(tmp_path)).vertices, wanted, atol=1e-12)
    turned(turned(fbx.save(tmp_path)), QUARTER)


def lift(fbx, height):
    return [fbx.array("Indexes", [1, 2]), fbx.array("Vertices", [0.0, 0, height] * 2)]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("field", "stated", "full", "lifts", "heights"),
    [
        (0, None, [100.0], [8], [0, 0]),
        (25, None, [100.0], [8], [2, 2]),
        (0, -50, [100.0], [8], [-4, -4]),
        (50, None, [100.0, 50], [8], [4, 2]),  # Blender's weight for each vertex
        (10, None, [20.0, 100], [8, 4], [4, 4]),
        (60, None, [20.0, 100], [8, 4], [6, 6]),
    ],
)
def test_blend_shapes_at_their_default_weights(
    tmp_path, binary, field, stated, full, lifts, heights
):
    fbx = Fbx(binary=binary)
    fbx.model()
    body = [("DeformPercent", [float(field)], []), fbx.array("FullWeights", full)]
    body += [fbx.properties({"DeformPercent": stated})] if stated else []
    deformer = fbx.add("Deformer", "BlendShape", [], fbx.geometry)
    channel = fbx.add("Deformer", "BlendShapeChannel", body, deformer)
    for height in lifts:
        fbx.add("Geometry", "Shape", lift(fbx, height), channel)
    assert read_shape(fbx.save(tmp_path)).vertices[:, 2].tolist() == [0, *heights]
    turned(fbx.save(tmp_path))


def test_version_6_blend_shapes_apply_before_the_skin(tmp_path):
    fbx = Fbx(6100)
    fbx.model({"Smile": 50}, layers=[("Shape", [name], lift(fbx, 8)) for name in ("Smile", "Idle")])
    skin = fbx.add("Deformer", "Skin", [], fbx.geometry)
    fbx.bone(skin, {"Lcl Scaling": [1, 1, 3]}, dict.fromkeys(range(3), 1))
    assert read_shape(fbx.save(tmp_path)).vertices[:, 2].tolist() == [0, 12, 12]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3]])
def test_version_6_models_of_one_name_all_count(tmp_path, binary, order):
    fbx = Fbx(6100, binary)
    for x in (10, 20):
        fbx.model({"Lcl Translation": [0, x, 0]}, fbx.model({"Lcl Translation": [x, 0, 0]}))
    names = {"Model::n2": "Model::n0", "Model::n3": "Model::n1"}
    for _, values, _ in fbx.objects + fbx.links:
        values[:] = [names.get(each, each) for each in values]
    fbx.links = [fbx.links[index] for index in order]
    corners = read_shape(fbx.save(tmp_path)).vertices[::3, :2]
    assert sorted(corners.tolist()) == [[10, 0], [10, 10], [20, 0], [20, 20]]
    turned(turned(fbx.save(tmp_path)))
    fbx.links = fbx.links[:1]
    assert len(read_shape(turned(fbx.save(tmp_path))).faces) == 2
