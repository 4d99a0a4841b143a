"""Our copies, imported by Blender: there, upright is +Z and a shape faces -Y."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from qae_studio.files.meshes import plan_conversion, read_shape
from qae_studio.geometry.frames import Frame, declared_frame
from tests.files.meshes import gltf_layouts
from tests.files.meshes.helpers import ASKEW, rigid, write_copy

pytestmark = pytest.mark.skipif(not shutil.which("blender"), reason="needs Debian's blender")

BLENDER = Frame("+Z", "-Y").matrix
UPRIGHT = np.array([[0.0, 0, 0], [1, 0, 0], [0, -2, 0], [0.25, -0.5, 3]])  # no turn keeps it
FACES = [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]
LYING = ASKEW[:3, :3]
ASKED = {".fbx": [Frame("+Z", "+X"), Frame("+Y", "-Z")], ".dae": [Frame()]}
LAYOUTS = [name for name in gltf_layouts.LAYOUTS if name.startswith(("godot", "skinned_root"))]


def copies_of(source, folder):
    """Each undoes LYING: one in the file's own frame, and others in frames that it can declare."""
    own = declared_frame(read_shape(source))
    for index, frame in enumerate([own, *ASKED.get(source.suffix, [])]):
        matrix = rigid(frame.matrix @ BLENDER.T @ LYING.T @ BLENDER @ own.matrix.T)
        yield write_copy(source, matrix, folder / str(index), up=frame.up, front=frame.front)[0]


def exports_of(source, folder):
    """Each undoes LYING too. Those in inches keep their true size, if they had one."""
    shape = read_shape(source)
    own, unit = declared_frame(shape), shape.unit or 1
    undo = BLENDER.T @ LYING.T @ BLENDER @ own.matrix.T
    inches = {"scale": shape.unit / 0.0254, "unit": 0.0254} if shape.unit else {}
    asked = {
        "inches": inches,
        "baked": {"bake": True},
        "baked in inches": inches | {"bake": True},
        "converted": {"plan": plan_conversion, "bake": True},
    }
    matrix = rigid(own.matrix @ undo)
    made = {k: write_copy(source, matrix, folder / k, **each) for k, each in asked.items()}
    if not source.parent.name.endswith("its_bone"):  # their first copy splits a node in two
        made["baked later"] = write_copy(made["inches"][0], np.eye(4), folder / "later", bake=True)
    if source.name == "rigid_-Z_Y.fbx":
        frame = {"up": "+Z", "front": "-Y", "scale": unit, "unit": 1}
        made["baked for Blender"] = write_copy(
            source, rigid(BLENDER @ undo), folder / "z", bake=True, **frame
        )
    return made


@pytest.fixture(scope="module")
def imported(in_blender):
    """The copies of each source, and the vertices that Blender shows of every file."""
    copies, _, shown = in_blender
    return copies, {path: np.array(each["vertices"]) for path, each in shown.items()}


@pytest.fixture(scope="module")
def in_blender(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    scene = {"vertices": UPRIGHT.tolist(), "faces": FACES, "lying": LYING.tolist()}
    (folder / "scene.json").write_text(json.dumps(scene))
    script = Path(__file__).with_name("inside_blender.py")
    command = [
        shutil.which("blender"),
        "-b",
        "--factory-startup",
        "--python-exit-code",
        "1",
        "-P",
        script,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # Debian's Blender takes its Python from the PATH, and a pyenv or a venv there has no NumPy.
    environment = os.environ | {"PATH": os.defpath}
    with subprocess.Popen([*command, "--", folder], env=environment, **pipes) as blender:
        assert "exported\n" in blender.stdout
        sources = sorted(folder.glob("rig*"))
        triangles = UPRIGHT[FACES].reshape(-1, 3)
        sources += [gltf_layouts.build(name, triangles).save(folder / name) for name in LAYOUTS]
        copies = {path: list(copies_of(path, path.parent / "out")) for path in sources}
        paths = [str(path) for source in sources for path in (source, *copies[source])]
        few = [
            path
            for path in sources
            if path.suffix != ".fbx" or path.stem.endswith(("-Z_Y", "_Y_Z"))
        ]
        exports = {path: exports_of(path, path.parent / "as" / path.name) for path in few}
        paths += [str(path) for made in exports.values() for path, _ in made.values()]
        blender.communicate(json.dumps(paths))
    assert blender.returncode == 0
    shown = json.loads((folder / "shown.json").read_text())
    return copies, exports, {Path(path): each for path, each in shown.items()}


def differ(first, second):
    """As sets of points, whatever their units."""
    first, second = (each / np.linalg.norm(each, axis=1).max() for each in (first, second))
    return max(KDTree(a).query(b)[0].max() for a, b in ((first, second), (second, first))) > 1e-3


def test_we_read_what_blender_shows(imported):
    copies, shown = imported
    ours = {path: read_shape(path) for path in copies}
    ours = {
        path: s.moved(BLENDER @ declared_frame(s).matrix.T).vertices for path, s in ours.items()
    }
    assert [str(path) for path in copies if differ(ours[path], shown[path])] == []


def test_blender_shows_every_copy_turned(imported):
    copies, shown = imported
    pairs = [(source, copy) for source in copies for copy in copies[source]]
    assert [str(copy) for source, copy in pairs if differ(shown[source] @ LYING, shown[copy])] == []


def test_copies_of_blender_s_own_exports_stand_and_face_right(imported):
    copies, shown = imported
    paths = [copy for source in copies if source.name.startswith("rig") for copy in copies[source]]
    paths = [path for path in paths if path.name != "rigged.dae"]  # exported without its pose
    assert len(paths) >= 42
    assert [str(path) for path in paths if differ(UPRIGHT, shown[path])] == []


def test_exports_are_turned_and_have_their_true_size(in_blender, imported):
    _, shown = imported
    wrong = [
        str(path)
        for source, made in in_blender[1].items()
        for path, _ in made.values()
        if source.name != "rigged.dae" or path.suffix == ".dae"  # exported without its pose
        if differ(shown[source] @ LYING, shown[path])
        or not np.isclose(*(np.linalg.norm(shown[p], axis=1).max() for p in (source, path)), 1e-3)
    ]
    assert wrong == []


def test_a_baked_copy_has_the_objects_of_its_source_as_they_were(in_blender):
    _, exports, shown = in_blender
    kept_a_node = set()
    for source, made in exports.items():
        before = shown[source]["objects"]
        for name, (path, copy) in made.items():
            if any("not baked" in note for note in copy.notes):
                kept_a_node.add(source.name)
            elif name.startswith("baked"):
                after = shown[path]["objects"]
                assert {k: v[0] for k, v in after.items()} == {k: v[0] for k, v in before.items()}
                for key in before if name == "baked" else ():
                    np.testing.assert_allclose(after[key][1], before[key][1], atol=1e-5)
            elif name == "converted":
                assert source.suffix in (".glb", ".gltf") or list(
                    shown[path]["objects"].values()
                ) == [["MESH", pytest.approx(np.eye(3), abs=1e-6)]]
    assert kept_a_node <= {"rigged.dae", "rigged_-Z_Y.fbx", "rigged_Y_Z.fbx"}
