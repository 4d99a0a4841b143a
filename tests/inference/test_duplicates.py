from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.duplicates import flipped, mirrored, stretched, subdivided, with_knob
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.congruence import Form, are_congruent
from qae_studio.geometry.generated import generate
from qae_studio.geometry.moments import moments_of
from qae_studio.geometry.shape import Part, Shape
from qae_studio.inference import duplicates

TURN = 7 * Rotation.random(None, 1).as_matrix()


def plain(mesh):
    return Shape(np.array(mesh.vertices), np.array(mesh.faces))


CUBE = plain(trimesh.creation.box())
SHAPES = {
    "chair": generate("chair", 0),
    "cube": CUBE,
    "cylinder": plain(trimesh.creation.cylinder(1, 3)),
    "pencil": plain(trimesh.creation.cylinder(1, 60, sections=6)),
    "ball": plain(trimesh.creation.icosphere(2)),
    "cube with a knob": with_knob(CUBE),
}


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 999), st.floats(1e-3, 1e3))
def test_the_key_ignores_pose_scale_triangles_and_back_faces(seed, scale):
    shape = SHAPES["chair"]
    copy = subdivided(shape).moved(scale * Rotation.random(None, seed).as_matrix())
    copy = Shape(copy.vertices + scale, np.vstack([copy.faces, copy.faces[:99, ::-1]]))
    assert moments_of(copy).key == pytest.approx(moments_of(shape).key, abs=1e-3)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_copy_is_congruent_and_a_variant_is_not(shape):
    copy = subdivided(flipped(shape)).moved(TURN)
    assert are_congruent(Form(shape), Form(copy))
    for variant in (stretched, with_knob):
        assert not are_congruent(Form(shape), Form(variant(shape).moved(TURN)))


@pytest.mark.parametrize("faces", [CUBE.faces, CUBE.faces[:0]], ids=["mesh", "cloud"])
def test_a_mirror_image_is_no_copy(faces):
    hand = Shape(CUBE.vertices + np.random.default_rng(0).random((8, 3)) / 2, faces)
    assert are_congruent(Form(hand), Form(hand.moved(TURN)))
    assert not are_congruent(Form(hand), Form(mirrored(hand)))


def test_another_colour_is_a_variant_and_the_richest_file_is_kept(tmp_path):
    def write(name, colour):
        parts = (Part(CUBE.vertices, CUBE.faces, colour),) if colour else ()
        path = tmp_path / name
        path.write_bytes(encode_mesh(replace(CUBE, parts=parts), path.suffix))
        return path

    red, blue = (0.8, 0.1, 0.1), (0.1, 0.1, 0.8)
    colours = {"a.stl": None, "b.ply": blue, "r.ply": red, "r.glb": red, "b.glb": blue}
    keys = {path: duplicates.key_of(path) for path in map(write, colours, colours.values())}
    keys[tmp_path / "gone.obj"] = keys[tmp_path / "a.stl"]
    (bucket,) = duplicates.buckets(dict(reversed(keys.items())))
    sets = duplicates.sets_of_copies([*bucket], [*bucket.values()])
    names = sorted([path.name for path in each] for each in sets)
    assert [each[:2] for each in names] == [["b.glb", "b.ply"], ["r.glb", "r.ply"]]
    assert sum(each.count("a.stl") for each in names) == 1


def test_only_shapes_with_near_keys_share_a_bucket():
    keys = np.random.default_rng(0).random((10_000, 5)) * 100
    keys[1], keys[5000:] = keys[0] + 0.9, keys[5000]
    found = duplicates.buckets({Path(str(n)): key for n, key in enumerate(keys)})
    assert [len(bucket) for bucket in found] == [2, 5000]
