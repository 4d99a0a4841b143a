"""How copies stand, by the command and by the window's session alike. The poses are given."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.files.project import ExportChoices
from qae_studio.geometry.frames import Frame, declared_frame
from qae_studio.geometry.generated import generate
from qae_studio.inference import posing
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.session import opening, review
from tests.cli.batch_runs import run
from tests.session.conftest import PumpedSession
from tests.session.shapes import assert_same_geometry, export
from tests.workflows.batches import assert_manifest_agrees, contents

CHAIR = generate("chair", 0)
TILT = Rotation.from_rotvec([0.5, 0.2, 0.1]).as_matrix()
Y_UP, Z_UP = Frame(), Frame("+Z", "-Y")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture
def session():
    session = PumpedSession()
    yield session
    session.close()


@pytest.fixture
def pose(monkeypatch):
    """Sets the model's answer: a rotation, or None for a shape that it does not know."""

    def answer(rotation):
        def weigh(model, survey, *arguments, **options):
            if rotation is None:
                return Evidence.blank(survey.frame)
            return Evidence(survey.frame, np.eye(48)[24], rotation, category="chair")

        monkeypatch.setattr(posing, "weigh", weigh)

    monkeypatch.setenv("QAE_STUDIO_CACHE", os.devnull)  # it would keep the last answer
    return answer


@pytest.fixture(params=["command", "window"])
def align(request):
    def command(source, out, preset=None, origin="keep"):
        options = ["--origin", origin, "--device", "cpu", *["--preset", preset] * bool(preset)]
        assert run("align", source, "--out", out, *options).code == 0
        return Path(out)

    def window(source, out, preset="format", origin="keep"):
        session = request.getfixturevalue("session")
        review.remove(session, list(session.document.rows))
        choices = ExportChoices(preset, None, origin, Path(out).absolute())
        assert not export(session.load(Path(source)), choices).failed
        return Path(out)

    return command if request.param == "command" else window


def write(name, rotation, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([rotation, shift])
    path, shape = Path("in", name), CHAIR.moved(matrix)
    rows = [" ".join(f"{x:.6f}" for x in row) for row in shape.vertices]
    if path.suffix == ".obj":  # with the digits that a map needs
        faces = (f"f {a} {b} {c}" for a, b, c in shape.faces + 1)
        path.write_text("\n".join([*(f"v {row}" for row in rows), *faces, ""]))
    elif path.suffix == ".3mf":
        points = "".join('<vertex x="{}" y="{}" z="{}"/>'.format(*row.split()) for row in rows)
        faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in shape.faces)
        mesh = f"<mesh><vertices>{points}</vertices><triangles>{faces}</triangles></mesh>"
        body = f'<resources><object id="1">{mesh}</object></resources>'
        link = '<Relationship Type="a/3dmodel" Target="/a.model"/>'
        with zipfile.ZipFile(path, "w") as package:
            package.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
            package.writestr("a.model", f'<model>{body}<build><item objectid="1"/></build></model>')
    else:
        path.write_bytes(encode_mesh(shape, path.suffix))
    return path


def assert_stands(path, frame):
    """The chair, in this frame, wherever it is."""
    matrix = np.eye(4)
    matrix[:3, :3] = frame.matrix
    matrix[:3, 3] = read_shape(path).bounds()[0] - CHAIR.moved(frame.matrix).bounds()[0]
    assert_same_geometry(path, CHAIR.moved(matrix))


@pytest.mark.parametrize(
    ("preset", "obj", "glb", "threemf"),
    [
        ("gltf", Y_UP, Y_UP, Z_UP),
        ("unity", Y_UP, Y_UP, Z_UP),
        ("blender", Z_UP, Y_UP, Z_UP),
        ("cad", Z_UP, Y_UP, Z_UP),
        ("unreal", Frame("+Z", "+X"), Frame("+Y", "+X"), Frame("+Z", "+X")),
    ],
)
def test_a_preset_gives_its_frame_but_a_fixed_up_stays(align, pose, preset, obj, glb, threemf):
    wanted = {"a.obj": obj, "a.glb": glb, "a.3mf": threemf}
    for name in wanted:
        write(name, TILT)
    pose(TILT.T)
    out = align("in", "out", preset)
    for name, frame in wanted.items():
        assert_stands(out / name, frame)
    assert not any("notes" in row for row in assert_manifest_agrees(out))


def test_up_z_does_not_lay_a_gltf_file_down(pose):
    pose(TILT.T)
    run("align", write("a.glb", TILT), "--out", "out", "--up", "z", "--device", "cpu")
    assert_stands(Path("out/a.glb"), Y_UP)


def test_a_copy_keeps_the_front_that_its_file_declares(align, pose, shared):
    source = shared / "cases/reported/fbx_declared_front/forward_minus_y_up_z.fbx"
    frame = declared_frame(read_shape(source))
    assert frame != Frame.with_up(frame.up)
    pose(frame.matrix.T)
    assert (align(source, "out") / source.name).read_bytes() == source.read_bytes()
    turned = read_shape(align(source, "unreal", "unreal") / source.name)
    assert declared_frame(turned) == Frame("+Z", "+X")


def test_an_unknown_shape_follows_the_frame_and_the_origin_and_nothing_else(align, pose):
    write("a.obj", Y_UP.matrix, (1, 2, 3))
    write("a.3mf", Z_UP.matrix, (1, 2, 3))
    pose(None)
    assert contents(align("in", "plain")).items() > contents(Path("in")).items()
    out = align("in", "out", "blender", "floor")
    for row in assert_manifest_agrees(out):
        assert (row["status"], row["category"], row["up"]) == ("unsure", None, "+Z")
        assert_stands(out / row["output"], Z_UP)
        low, high = read_shape(out / row["output"]).bounds()
        assert [*(low + high)[:2], low[2]] == pytest.approx([0, 0, 0], abs=1e-5)


def test_a_far_shape_turns_about_itself_and_then_stays(align, pose):
    source = write("a.obj", TILT, (512_345, 231, 5_123_456))
    pose(TILT.T)
    copy = align(source, "out") / "a.obj"
    assert_stands(copy, Y_UP)
    centres = [read_shape(path).bounds().mean(axis=0) for path in (source, copy)]
    np.testing.assert_allclose(*centres, rtol=0, atol=1e-4)
    pose(np.eye(3))
    assert (align(copy, "again") / "a.obj").read_bytes() == copy.read_bytes()


def test_a_far_shape_of_a_manifest_turns_about_itself_when_it_is_corrected(session, pose):
    source = write("a.obj", TILT, (512_345, 231, 5_123_456))
    pose(TILT.T)
    run("align", source, "--out", "out", "--dry-run", "--device", "cpu")
    opening.open_document(session, Path("out/alignment.json"))
    review.turn(session.finish(), list(session.shapes), 1, 1)
    assert export(session, session.document.export).written == 1
    centres = [read_shape(path).bounds().mean(axis=0) for path in (source, Path("out/a.obj"))]
    np.testing.assert_allclose(*centres, rtol=0, atol=1e-4)


def test_a_turned_3mf_part_rests_where_it_was_on_its_plate(align, pose):
    source = write("a.3mf", TILT, (2, 2, 0.7))
    pose(TILT.T)
    copy = align(source, "out") / "a.3mf"
    assert_stands(copy, Z_UP)
    before, after = read_shape(source).bounds(), read_shape(copy).bounds()
    assert [*after.mean(0)[:2], after[0, 2]] == pytest.approx([*before.mean(0)[:2], 0], abs=1e-5)
