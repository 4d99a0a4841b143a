import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import pyvista
import torch
import trimesh
from PIL import Image

import qae_studio as qae

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3.0)])
FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])


def test_importing_and_loading_need_no_torch_and_every_name_is_there(library):
    program = (
        "import sys, qae_studio as qae; assert 'numpy' not in sys.modules;"
        f"print(qae.__version__, len(qae.load({str(library / 'a.obj')!r}).faces));"
        "assert not {'torch', 'PySide6', 'vtkmodules'} & sys.modules.keys()"
    )
    version, faces = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert version == qae.__version__ and int(faces) > 0
    assert all(getattr(qae, name).__name__ == name for name in qae.__all__)
    assert set(qae.__all__) == {name for names in qae._HOMES.values() for name in names}
    assert qae.nn.OrbitPooling and not hasattr(qae, "encoder")


@pytest.mark.parametrize(
    "make",
    [
        lambda: (CORNERS, FACES),
        lambda: [CORNERS.astype(np.float32), FACES.astype(np.uint8)],
        lambda: (CORNERS.tolist(), FACES.tolist()),
        lambda: (torch.tensor(CORNERS, requires_grad=True), torch.tensor(FACES)),
        lambda: (CORNERS, FACES.astype(float)),
        lambda: trimesh.Trimesh(CORNERS, FACES, process=False),
        lambda: trimesh.Scene(trimesh.Trimesh(CORNERS, FACES, process=False)),
        lambda: pyvista.PolyData.from_regular_faces(CORNERS, FACES),
        lambda: qae.Mesh(CORNERS, FACES),
    ],
)
def test_every_form_of_a_mesh_is_the_same_mesh_and_a_copy(make):
    mesh = qae.load(make())
    np.testing.assert_array_equal(mesh.vertices, CORNERS)
    np.testing.assert_array_equal(mesh.faces, FACES)
    assert not np.shares_memory(mesh.vertices, CORNERS) and not np.shares_memory(mesh.faces, FACES)


def test_polygons_strips_instances_and_clouds():
    for cube in (pyvista.Cube(), pyvista.Cube().triangulate().strip()):
        assert qae.load(cube).face_areas().sum() == pytest.approx(6)
    ell = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0), (0, 0, 1)]
    assert qae.load((ell, [[0, 1, 2, 3, 4, 5], [4, 5, 6]])).face_areas().sum() == 4
    assert qae.load((ell, np.arange(6)[None])).face_areas().sum() == 3

    scene = trimesh.Scene()
    for shift in (0, 5):
        place = trimesh.transformations.translation_matrix([shift, 0, 0])
        scene.add_geometry(trimesh.creation.box(), transform=place)
    assert qae.load(scene).extents().tolist() == [6, 1, 1]

    for cloud in (CORNERS, (CORNERS, None), pyvista.PolyData(CORNERS), trimesh.PointCloud(CORNERS)):
        assert qae.load(cloud).faces.shape == (0, 3) and len(qae.load(cloud).vertices) == 4


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((np.where(CORNERS == 2, np.nan, CORNERS), FACES), r"vertices of shape .* NaN .* \[2, 1\]"),
        ((CORNERS, FACES + 1), "faces of shape .* from 0 to 3.* one is 4"),
        ((CORNERS, FACES - 1), "one is -1"),
        ((CORNERS, FACES / 2), "whole numbers"),
        ((CORNERS, FACES.ravel()), "rows of three or more"),
        ((CORNERS.ravel(), FACES), r"\(V, 3\)"),
        ((CORNERS[:, :2], FACES), r"\(V, 3\), not \(4, 2\)"),
        ((0 * CORNERS, FACES), "one point"),
        (trimesh.Trimesh(), "no faces and no points"),
        (trimesh.Scene(), "no mesh"),
        (pyvista.ImageData(dimensions=(2, 2, 2)), "extract_surface"),
        (np.zeros((8, 8, 8)), r"\(V, 3\), not \(8, 8\)"),
        ([(CORNERS, FACES)] * 2, "one shape, but it holds 2"),
        (None, "must be a path, .* not None"),
        ("", "must be a path"),
    ],
)
def test_what_is_no_shape_is_refused_with_the_cause(shape, words):
    with pytest.raises(ValueError, match=words):
        qae.load(shape)


def test_folders_archives_and_their_members(library, tmp_path):
    assert [path.name for path in qae.find(library)] == [
        "a.obj",
        "b.ply",
        "c.glb",
        "d.stl",
        "e.ply",
    ]
    with zipfile.ZipFile(pack := tmp_path / "pack.zip", "w") as archive:
        archive.write(library / "b.ply", "models/b.ply")
        archive.writestr("broken.stl", "")
    assert qae.find(pack) == [pack / "broken.stl", pack / "models/b.ply"]
    member = qae.load(f"{pack}/models/b.ply")
    assert member.path == pack / "models/b.ply"
    np.testing.assert_array_equal(member.vertices, qae.load(library / "b.ply").vertices)
    with pytest.raises(qae.FileError, match=r"pack\.zip.broken\.stl: the file is empty"):
        qae.load(pack / "broken.stl")
    with pytest.raises(qae.FileError, match="no such file"):
        qae.load(tmp_path / "absent.obj")


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".glb"])
def test_a_mesh_is_saved_as_it_is_and_replaces_nothing(suffix, tmp_path):
    mesh, path = qae.load((CORNERS, FACES)), tmp_path / f"mesh{suffix}"
    mesh.save(path)
    np.testing.assert_allclose(qae.load(path).bounds(), mesh.bounds(), atol=1e-6)
    with pytest.raises(qae.FileError, match="use overwrite=True"):
        mesh.save(path)
    with pytest.raises(ValueError, match="never changed"):
        qae.load(path).save(path, overwrite=True)


def test_a_mesh_shows_itself_in_its_colours():
    box = trimesh.creation.box()
    box.visual.vertex_colors = [220, 20, 20, 255]
    mesh = qae.load(box)
    red, green, _, alpha = np.array(Image.open(io.BytesIO(mesh._repr_png_())))[160, 160]
    assert alpha == 255 and red > 2 * int(green)
    assert mesh.to_trimesh().visual.vertex_colors[0].tolist() == [220, 20, 20, 255]
