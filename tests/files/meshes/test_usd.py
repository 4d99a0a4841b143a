"""USD and USDZ. usd-core measures and validates the copies, with no help from our reader."""

import zipfile
from pathlib import PurePosixPath

import numpy as np
import pytest
from hypothesis import given, settings

pytest.importorskip("pxr", reason="needs the extra `usd`")

from contextlib import closing
from time import sleep

from pxr import Sdf, Usd, UsdGeom, UsdShade, UsdUtils, UsdValidation

from qae_studio.errors import FileError
from qae_studio.files.discover import find_sources
from qae_studio.files.meshes import plan_conversion, read_shape, scene, usd
from qae_studio.files.meshes.buffers import seal_of
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.patching import Turn
from qae_studio.files.shape_cache import ShapeCache, read_entry
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    area,
    assert_refused,
    facing,
    png,
    save,
    seeds,
    turned,
    write_copy,
)

FACE = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 2, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
"""
SHIFTED = """
    double3 xformOp:translate = (5, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
"""
MATERIAL = """
def Material "Oak" {
    token outputs:surface.connect = </Chair/Oak/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </Chair/Oak/Image.outputs:rgb>
        token outputs:surface
    }
    def Shader "Image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @TEXTURE@
        float2 inputs:st.connect = </Chair/Oak/Reader.outputs:result>
        float3 outputs:rgb
    }
    def Shader "Reader" {
        uniform token info:id = "UsdPrimvarReader_float2"
        string inputs:varname = "map1"
        float2 outputs:result
    }
}
"""
ANIMATED = """
    float xformOp:rotateX.timeSamples = {1: 0, 10: 80}
    uniform token[] xformOpOrder = ["xformOp:rotateX"]
"""


def prim(head, *body):
    return head + "\n{\n" + "\n".join(body) + "\n}\n"


def mesh(*body, name="Face", meta=""):
    return prim(f'def Mesh "{name}" ({meta})', FACE, *body)


def layer(path, *prims, meta=""):
    return save(path, f"#usda 1.0\n# Licensed to you.\n(\n{meta}\n)\n" + "".join(prims))


def chair(folder, texture="./maps/oak.png"):
    """A root layer, a sublayer that animates it, and a payload with a textured mesh."""
    save(folder / "parts/maps/oak.png", png())
    seat = mesh(
        "rel material:binding = </Chair/Oak>",
        'texCoord2f[] primvars:map1 = [(0, 0), (1, 0), (0, 1)] (interpolation = "faceVarying")',
        meta='prepend apiSchemas = ["MaterialBindingAPI"]',
    )
    material = MATERIAL.replace("TEXTURE", texture)
    layer(folder / "parts/body.usda", prim('def Xform "Chair"', seat, material))
    layer(folder / "parts/motion.usda", prim('over "Chair"', ANIMATED))
    return layer(
        folder / "chair.usda",
        prim('def Xform "Chair" (payload = @./parts/body.usda@</Chair>)'),
        meta='defaultPrim = "Chair"\nupAxis = "Z"\nmetersPerUnit = 1\n'
        "subLayers = [@./parts/motion.usda@]",
    )


def stored_as(source, suffix):
    path = source.with_name(f"stored{suffix}")
    if suffix == ".usdz":
        assert UsdUtils.CreateNewUsdzPackage(str(source), str(path))
    else:
        Sdf.Layer.OpenAsAnonymous(str(source)).Export(str(path))
    return path


def opened(path):
    stage = Usd.Stage.Open(str(path))
    stage.Reload()
    return stage


def world_points(stage, time):
    found = []
    for each in stage.Traverse(Usd.TraverseInstanceProxies()):
        if face := UsdGeom.Mesh(each):
            matrix = np.array(face.ComputeLocalToWorldTransform(time))
            found.append(np.array(face.GetPointsAttr().Get(time)) @ matrix[:3, :3] + matrix[3, :3])
    return np.concatenate(found)


def assert_follows(source, copy, matrix):
    for time in (1, 4.5, 10):
        wanted = world_points(source, time) @ matrix[:3, :3].T + matrix[:3, 3]
        np.testing.assert_allclose(world_points(copy, time), wanted, atol=1e-9)


def complaints(path):
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    return {
        each.GetName()
        for each in UsdValidation.ValidationContext(validators).Validate(opened(path))
    }


@pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usd", ".usdz"])
def test_a_copy_keeps_layers_material_and_animation(tmp_path, suffix, capfd):
    source = stored_as(chair(tmp_path / "in"), suffix)
    shape = read_shape(source, appearance=True)
    assert (shape.declared_up, shape.unit, shape.parts[0].texture) == ("+Z", 1, png())
    assert write_copy(source, np.eye(4), up="+Z")[0].read_bytes() == source.read_bytes()

    once, copy = write_copy(source, ASKEW, tmp_path / "once", up="+Y")
    twice = turned(once, QUARTER, tmp_path / "twice")
    assert not copy.notes and capfd.readouterr() == ("", "")
    assert once.read_bytes() == write_copy(source, ASKEW, up="+Y")[0].read_bytes()
    assert twice.read_bytes()[:4] == source.read_bytes()[:4]
    assert read_shape(twice, appearance=True).parts[0].texture == png()
    for file in copy.companions:
        assert (once.parent / file.path).read_bytes() == file.source.read_bytes()

    before, after = opened(source), opened(twice)
    assert_follows(before, after, QUARTER @ ASKEW)
    assert [p.GetPath() for p in after.Traverse()] == [p.GetPath() for p in before.Traverse()]
    assert len(UsdGeom.Xform(after.GetDefaultPrim()).GetOrderedXformOps()) == 2
    assert UsdGeom.GetStageUpAxis(after) == "Y"
    assert UsdShade.MaterialBindingAPI(after.GetPrimAtPath("/Chair/Face")).ComputeBoundMaterial()[0]
    assert complaints(twice) <= complaints(source)
    if suffix == ".usdz":
        assert zipfile.ZipFile(twice).namelist() == zipfile.ZipFile(source).namelist()
        package = Sdf.ZipFile.Open(str(twice))
        assert all(package.GetFileInfo(n).dataOffset % 64 == 0 for n in package.GetFileNames())


VARIED = prim(
    'def Xform "A" (variants = {string size = "small"}\nprepend variantSets = "size")',
    mesh(),
    prim('variantSet "size" =', prim('"small"'), prim('"far"', SHIFTED)),
)
SCENES = {
    "several roots": mesh(SHIFTED) + mesh(ANIMATED, name="B"),
    "a scope": prim('def Scope "A"', mesh(SHIFTED)) + prim('def Scope "Looks"'),
    "instances": prim('class "Leg"', mesh(SHIFTED))
    + prim('def "A" (instanceable = true\nreferences = </Leg>)')
    + prim('def Xform "B" (instanceable = true\nreferences = </Leg>)', ANIMATED),
    "a root used again": prim('def Xform "A"', mesh())
    + prim('def Xform "B"', SHIFTED, prim('def "C" (references = </A>)')),
    "a reset": prim(
        'def Xform "A"', SHIFTED, mesh('uniform token[] xformOpOrder = ["!resetXformStack!"]')
    ),
    "variants": VARIED,
}


@pytest.mark.parametrize("name", SCENES)
def test_all_that_is_drawn_follows_the_turn(tmp_path, name):
    source = layer(tmp_path / "a.usda", SCENES[name])
    np.testing.assert_allclose(
        np.sort(read_shape(source).vertices, 0), np.sort(world_points(opened(source), 1), 0)
    )
    once = turned(source)
    twice = turned(once, QUARTER)
    assert_follows(opened(source), opened(twice), QUARTER @ ASKEW)
    assert once.read_text().count("\n") == twice.read_text().count("\n")
    assert twice.read_text().count("# Licensed to you.") == 1


def test_a_variant_that_is_not_chosen_follows_too(tmp_path):
    source = layer(tmp_path / "a.usda", VARIED)
    stages = opened(source), opened(turned(turned(source), QUARTER))
    for stage in stages:
        stage.GetPrimAtPath("/A").GetVariantSet("size").SetVariantSelection("far")
    assert world_points(stages[0], 1)[0, 0] == 5
    assert_follows(*stages, QUARTER @ ASKEW)


def test_scale_and_unit(tmp_path):
    source, path = layer(tmp_path / "a.usda", mesh(SHIFTED), "# a remark\n"), tmp_path / "b.usda"
    assert (read_shape(source).unit, read_shape(source).declared_up) == (0.01, "+Y")
    turn = Turn(ASKEW, up="-X", scale=0.01, unit=1.0, bake=True)
    companions = Companions(source, PurePosixPath("a.usda"), None, (), None)
    with path.open("wb") as out:
        usd.plan(source, turn, companions)(out)
    assert_follows(opened(source), opened(path), turn.placement)
    assert read_shape(path).unit == 1
    assert all(word in str(companions.notes) for word in ("declare -X", "not baked", "comments"))


def test_only_what_a_renderer_shows_is_read(tmp_path):
    hidden = [
        prim('def Xform "Off"', 'token visibility = "invisible"', mesh(SHIFTED)),
        prim('def Xform "Guide"', 'uniform token purpose = "guide"', mesh(SHIFTED)),
        mesh(SHIFTED, name="Inactive", meta="active = false"),
        prim('over "Over"', mesh(SHIFTED)),
        mesh(SHIFTED, "int[] holeIndices = [0]", name="Hole"),
    ]
    proxy = mesh(SHIFTED, 'uniform token purpose = "proxy"', name="Proxy")
    assert read_shape(layer(tmp_path / "a.usda", mesh(), proxy, *hidden)).bounds()[1, 0] == 1
    assert read_shape(layer(tmp_path / "a.usda", proxy, *hidden[:4])).bounds()[1, 0] == 6


def test_a_concave_left_handed_polygon_with_colours(tmp_path):
    body = """
        point3f[] points = [(2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0)]
        int[] faceVertexCounts = [6, 3]
        int[] faceVertexIndices = [0, 1, 2, 3, 4, 5, 1, 3, 2]
        uniform token orientation = "leftHanded"
        color3f[] primvars:displayColor = [(1, 0, 0), (0, 0, 1)] (interpolation = "uniform")
    """
    shape = read_shape(layer(tmp_path / "a.usda", prim('def Mesh "A"', body)), appearance=True)
    assert area(shape) == 3.5 and facing(shape).tolist() == [0, 0, -3.5]
    (part,) = shape.parts
    assert part.vertex_colours[part.faces[:, 0]].tolist() == [[255, 0, 0]] * 4 + [[0, 0, 255]]


def test_a_subset_has_its_own_material(tmp_path):
    paint = prim(
        'def Material "Paint"',
        "token outputs:surface.connect = </Paint/S.outputs:surface>",
        prim(
            'def Shader "S"',
            'uniform token info:id = "UsdPreviewSurface"',
            "color3f inputs:diffuseColor = (0, 0.214, 0)\ntoken outputs:surface",
        ),
    )
    subset = prim(
        'def GeomSubset "Back" (prepend apiSchemas = ["MaterialBindingAPI"])',
        'uniform token familyName = "materialBind"\nint[] indices = [1]',
        "rel material:binding = </Paint>",
    )
    both = FACE.replace("[3]", "[3, 3]").replace("[0, 1, 2]", "[0, 1, 2, 2, 1, 0]")
    red = "color3f[] primvars:displayColor = [(1, 0, 0)]"
    path = layer(tmp_path / "a.usda", paint, prim('def Mesh "A"', both, red, subset))
    colours = [part.colour for part in read_shape(path, appearance=True).parts]
    np.testing.assert_allclose(colours, [(1, 0, 0), (0, 0.5, 0)], atol=1e-3)


@pytest.mark.parametrize("axis", "XYZ")
def test_solids_fill_the_bounds_that_usd_gives_them(tmp_path, axis):
    measures = {
        "Cube": "double size = 3",
        "Sphere": "double radius = 1e-9",
        "Plane": "double width = 3\ndouble length = 5",
        **dict.fromkeys(["Cone", "Cylinder", "Capsule", "Cylinder_1"], "double height = 5"),
    }
    for kind, text in measures.items():
        path = layer(
            tmp_path / f"{kind}.usda",
            prim(f'def {kind} "A"', text, f'uniform token axis = "{axis}"'),
        )
        shape, stage = read_shape(path), opened(path)
        solid = UsdGeom.Boundable(stage.GetPrimAtPath("/A"))
        wanted = UsdGeom.Boundable.ComputeExtentFromPlugins(solid, 0)
        np.testing.assert_allclose(shape.bounds(), wanted, rtol=1e-6)
        if kind != "Plane":
            assert np.linalg.det(shape.vertices[shape.faces]).sum() > 0, "it faces outward"


def test_a_point_instancer_and_points(tmp_path):
    instancer = prim(
        'def PointInstancer "Row"',
        "rel prototypes = [</Row/Kinds/Face>]\nint[] protoIndices = [0, 0, 0]",
        "point3f[] positions = [(0, 0, 0), (0, 0, 7), (0, 0, 9)]\nint64[] invisibleIds = [2]",
        prim('over "Kinds"', mesh(SHIFTED)),
    )
    source = layer(tmp_path / "a.usda", instancer)
    assert read_shape(source).bounds().tolist() == [[5, 0, 0], [6, 2, 7]]
    assert area(turned(source)) == pytest.approx(2)
    cloud = layer(tmp_path / "b.usda", prim('def Points "A"', FACE.splitlines()[1]))
    assert not read_shape(turned(cloud)).is_mesh


def test_a_skin_is_read_at_rest(tmp_path):
    def at(z):
        return f"[((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, {z}, 1))]"

    skeleton = prim(
        'def Skeleton "Bones"',
        'uniform token[] joints = ["root"]',
        f"uniform matrix4d[] bindTransforms = {at(1)}\nuniform matrix4d[] restTransforms = {at(4)}",
    )
    skin = mesh(
        SHIFTED,  # a skinned mesh's own transform does not count
        "rel skel:skeleton = </Rig/Bones>",
        'int[] primvars:skel:jointIndices = [0, 0, 0] (interpolation = "vertex")',
        'float[] primvars:skel:jointWeights = [1, 1, 1] (interpolation = "vertex")',
        meta='prepend apiSchemas = ["SkelBindingAPI"]',
    )
    source = layer(tmp_path / "a.usda", prim('def SkelRoot "Rig"', skeleton, skin))
    assert read_shape(source).bounds().tolist() == [[0, 0, 3], [1, 2, 3]]
    turned(source)


def test_what_lies_outside_stays_there(tmp_path):
    private = save(tmp_path / "private/oak.png", png("blue"))
    source = chair(tmp_path / "in", texture="../../private/oak.png")
    path, copy = write_copy(source, ASKEW, tmp_path / "deep/out")
    assert copy.outside == (private,) and not list(path.parent.rglob("*.png"))
    assert read_shape(path, appearance=True).parts[0].texture == png("blue")
    assert sorted(file.name for file in usd.inputs(source)) == ["body.usda", "motion.usda"]


def test_a_glb_takes_in_no_layer_from_outside(tmp_path):
    private = layer(tmp_path / "private.usda", mesh(SHIFTED))
    chair(tmp_path / "in")
    source = layer(tmp_path / "in/a.usda", meta="subLayers = [@chair.usda@, @../private.usda@]")
    copy = plan_conversion(source, np.eye(4))
    with (tmp_path / "a.glb").open("wb") as out:
        copy.model.write(out)
    shape = read_shape(tmp_path / "a.glb", appearance=True)
    assert (len(read_shape(source).faces), len(shape.faces)) == (2, 1)
    assert copy.outside == (private,) and shape.parts[0].texture


def test_references_in_another_case_in_a_circle_and_into_a_package(tmp_path):
    stored_as(chair(tmp_path / "kit"), ".usdz").rename(tmp_path / "kit.usdz")
    layer(tmp_path / "parts/b.usda", mesh(SHIFTED), meta="subLayers = [@../a.usda@]")
    source = layer(
        tmp_path / "a.usda",
        prim('def "Kit" (references = @kit.usdz@)'),
        prim('def "Gone" (references = @gone.usd@)'),
        meta="subLayers = [@PARTS/B.usda@]",
    )
    assert area(source) == 2
    assert area(turned(source)) == pytest.approx(2)
    assert write_copy(source, ASKEW)[1].notes == ("gone.usd is missing",)


def test_a_search_finds_assets_and_not_their_layers(tmp_path):
    chair(tmp_path)
    layer(tmp_path / "room.usda", prim('def "Room"', prim('def "A" (references = @chair.usda@)')))
    save(tmp_path / "bad.usd", "no")
    found = [each.path.name for each in find_sources([tmp_path])]
    assert found == ["bad.usd", "chair.usda", "room.usda"]
    assert len(find_sources([tmp_path, tmp_path / "parts/body.usda"])) == 4


def test_usd_is_handed_no_path_to_follow(tmp_path):
    """We find each file, by the rules of every format, and USD's own resolver sees no name."""
    names = ["elsewhere/a.abc", "/elsewhere/b.usd", "elsewhere/a.png"]
    source = layer(
        tmp_path / "a.usda",
        mesh(f"asset map = @{names[2]}@", meta=f"references = [@{names[0]}@]"),
        meta=f"subLayers = [@{names[1]}@]",
    )
    with usd.composed(source) as composition:
        assert "elsewhere" not in composition.root.ExportToString()
    path, copy = write_copy(source, ASKEW)
    assert len(copy.notes) == 3 and all(name in path.read_text() for name in names)


def test_bad_files_name_their_cause(tmp_path, monkeypatch):
    path = tmp_path / "a.usd"
    assert_refused(save(path, "v 0 0 0"), "not a USD file")
    assert_refused(layer(path, mesh()[:-20]), "a.usd is damaged")
    assert_refused(layer(path, mesh().replace("[3]", "[4]")), "faces of /Face")
    assert_refused(layer(path, mesh().replace("1, 2]", "1, 7]")), "does not exist")
    assert_refused(layer(path, prim('def "A" (references = @b.usd@)')), "layer b.usd is missing")
    assert_refused(layer(path, prim('def Material "A"')), "no faces")
    with zipfile.ZipFile(tmp_path / "a.usdz", "w") as package:
        package.writestr("a.png", png())
    assert_refused(tmp_path / "a.usdz", "first file is not a USD layer")

    def doubling(n):
        twins = (prim(f'def "{x}" (instanceable = true\nreferences = </L{n + 1}>)') for x in "AB")
        return prim(f'{"class" if n else "def"} "L{n}"', *twins)

    layer(path, *map(doubling, range(40)), prim('class "L40"', mesh()))
    assert_refused(path, f"limit of {scene.MAX_PLACEMENTS:,} nodes")


@settings(max_examples=40, deadline=None)
@given(seeds)
def test_damaged_text_gives_a_sound_shape_or_a_file_error(scratch, seed):
    random = np.random.default_rng(seed)
    data = bytearray(layer(scratch / "a.usda", VARIED).read_bytes())
    data[random.integers(len(data))] = random.choice(list(b'0-[]"{ x\xff'))
    try:
        shape = read_shape(save(scratch / "a.usda", data), appearance=True)
    except FileError as error:
        assert error.cause
    else:
        assert np.isfinite(shape.vertices).all()


def test_a_changed_layer_breaks_the_seal_and_the_cache_s_entry(tmp_path):
    source = chair(tmp_path)
    sleep(0.025)  # the cache keeps nothing of a file that has only just changed
    seal = seal_of(source)
    with closing(ShapeCache("recipe")) as cache:
        cache.put(source, read_entry(source, lambda path: b"packed"))
    assert seal.holds(source) and cache.get([source]) == [b"packed"]
    layer(tmp_path / "parts/motion.usda", prim('over "Chair"'))
    assert not seal.holds(source) and cache.get([source]) == [None]
