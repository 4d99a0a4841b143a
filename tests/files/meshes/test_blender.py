"""Our copies, imported by Blender: there, upright is +Z and a shape faces -Y."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from qae_studio.files.meshes import read_shape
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


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """The copies of each source, and the vertices that Blender shows of every file."""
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
        blender.communicate(json.dumps(paths))
    assert blender.returncode == 0
    shown = json.loads((folder / "shown.json").read_text())
    return copies, {Path(path): np.array(points) for path, points in shown.items()}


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
