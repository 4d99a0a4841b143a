"""Mesh files, and steps that many tests of the session take."""

import json

import numpy as np
from scipy.spatial import KDTree

from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.pose import Pose
from qae_studio.session import exporting
from scripts.objects.others import generate_any


def write_shape(path, kind="chair", seed=0, rotation=None):
    """A generated shape, upright unless turned by `rotation`. Returns the path."""
    shape = generate_any(kind, seed).moved(np.eye(3) if rotation is None else rotation)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_mesh(shape, path.suffix))
    return path


def write_gltf(path, rotation=ROTATIONS[0], buffer_only=False):
    """The first chair, with its geometry in a file beside it."""
    packed = encode_mesh(generate("chair", 0).moved(rotation), ".glb")
    end = 20 + int.from_bytes(packed[12:16], "little")
    content = json.loads(packed[20:end])
    content["buffers"][0]["uri"] = path.with_suffix(".bin").name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".bin").write_bytes(packed[end + 8 :])
    if not buffer_only:
        path.write_text(json.dumps(content))
    return path


def write_chairs(folder, count=3, suffix=".obj"):
    """{path: the cube rotation that it was given}. Chair `n` is generate("chair", n)."""
    turns = {folder / f"{n}{suffix}": ROTATIONS[(5 + 7 * n) % 24] for n in range(count)}
    for seed, (path, rotation) in enumerate(turns.items()):
        write_shape(path, "chair", seed, rotation)
    return turns


def assert_same_geometry(path, shape):
    """The file holds this shape's surface, however its vertices are ordered."""
    written = read_shape(path)
    size = shape.extents().max()
    assert np.isclose(written.face_areas().sum(), shape.face_areas().sum(), rtol=1e-3)
    assert KDTree(shape.vertices).query(written.used_vertices())[0].max() < 1e-4 * size


def write_variants(folder, kind, count):
    """As write_chairs, for one design in slightly different widths."""
    turns = {folder / f"{n}.ply": ROTATIONS[(5 + 7 * n) % 24] for n in range(count)}
    for n, (path, rotation) in enumerate(turns.items()):
        write_shape(path, kind, 0, rotation @ np.diag([1 + 0.015 * n, 1, 1]))
    return turns


def make_doubtful(session, paths):
    """Leaves these rows as they came and in doubt, whatever the shipped model thinks."""
    rows = []
    for row in map(session.document.rows.get, paths):
        rotation, declared = session.as_it_was(row.path), session.shapes[row.path].declared
        doubt = Pose(rotation, None, 0.3, "unsure", "In doubt.", row.candidates, 0.3, 0.5)
        rows.append(row.taught(doubt, declared))
    session.commit("Doubt", session.document.with_rows(rows), is_work=False)


def export(session, choices, overwrite=False):
    outcomes = []
    exporting.choose(session, choices)
    exporting.start_export(
        session.finish(), overwrite=overwrite, on_progress=lambda _: None, on_done=outcomes.append
    )
    session.finish()
    return outcomes[0]
