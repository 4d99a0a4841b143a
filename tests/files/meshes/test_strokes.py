"""Lines and points beside faces are measured, but neither pose a shape nor place it."""

import numpy as np
import pytest

from qae_studio.files.discover import find_sources
from qae_studio.files.meshes import read_shape
from qae_studio.workflows.info import describe
from tests.files.meshes import test_collada, test_fbx, test_gltf, test_ply, test_threemf
from tests.files.meshes.helpers import QUARTER, TRIANGLE, save, spaced, turned

POINTS = np.vstack([TRIANGLE, [0, 0, 7], [99, 99, 99]])  # nothing uses the last
LINES = "".join(f"{spaced(row)}\n" for row in POINTS)


def obj(stroke):
    vertices = "".join(f"v {line}\n" for line in LINES.splitlines())
    return lambda folder: save(folder / "a.obj", f"{vertices}f 1 2 3\n{stroke}\n")


def off(folder):
    return save(folder / "a.off", f"OFF\n5 2 0\n{LINES}3 0 1 2\n2 0 3\n")


def ply(folder):
    elements = [("vertex", test_ply.XYZ, POINTS.tolist()), ("face", test_ply.FACE, [[[0, 1, 2]]])]
    edges = ("edge", ["int vertex1", "int vertex2"], [[0, 3]])
    return save(folder / "a.ply", test_ply.ply("binary_big_endian", *elements, edges))


def gltf(folder):
    content = test_gltf.Gltf(POINTS)
    line = content.primitive | {"mode": 1, "indices": content.accessor([0, 3], "u2")}
    content.primitive["indices"] = content.accessor([0, 1, 2], "u2")
    content["meshes"][0]["primitives"].append(line)
    return content.save(folder)


def collada(folder):
    kinds = {"triangles": "0 1 2", "lines": "0 3"}
    drawn = "".join(f"<{k}>{test_collada.VERTEX}<p>{p}</p></{k}>" for k, p in kinds.items())
    return save(folder / "a.dae", test_collada.collada(POINTS, drawn))


def fbx(folder):
    content = test_fbx.Fbx()
    content.model(vertices=POINTS, faces=[[0, 3], [0, 1, 2]])
    return content.save(folder)


def threemf(folder):
    lattice = '<b:beamlattice><b:beams><b:beam v1="0" v2="3"/></b:beams></b:beamlattice></mesh>'
    mesh = test_threemf.mesh_object(POINTS).replace("</mesh>", lattice)
    return test_threemf.package(folder, test_threemf.model(mesh))


@pytest.mark.parametrize(
    "make",
    [*map(obj, ["l 1/1 4/2", "p -2", "f 1 4\nl 1 77"]), off, ply, gltf, collada, fbx, threemf],
)
def test_a_line_that_sticks_out(tmp_path, make):
    path = make(tmp_path)
    shape = read_shape(path)
    assert shape.extents().tolist() == [1, 2, 0]
    assert shape.extents_with_strokes().tolist() == [1, 2, 7]
    for copy in (shape.moved(QUARTER), read_shape(turned(path, QUARTER))):
        assert copy.extents_with_strokes().tolist() == [7, 1, 2]


def test_info_measures_it(tmp_path):
    (entry,) = describe(find_sources([off(tmp_path)]))
    assert entry["extents"] == [1, 2, 7]
