"""Python gives what the command line gives."""

import csv
import io
import json
import logging
import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from PIL import Image

import qae_studio as qae
from qae_studio.files.images import encode_png
from qae_studio.files.manifest import read_manifest
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.depth import depth_map
from qae_studio.geometry.generated import generate
from tests.api.conftest import TILT
from tests.cli.batch_runs import run

EXAMPLES = Path(__file__).parents[2] / "examples"


def arrays(kind, seed, turn=ROTATIONS[0]):
    shape = generate(kind, seed).moved(turn)
    return shape.vertices, shape.faces


def picture(result):
    return np.array(Image.open(io.BytesIO(result._repr_png_())))


@pytest.fixture(scope="module")
def table(library):
    return qae.tabulate(library)


def test_orient_and_align_give_the_commands_rows_and_files(library, tmp_path, monkeypatch):
    run("align", library, "--out", tmp_path / "command", "--origin", "floor")
    expected = read_manifest(tmp_path / "command/alignment.json")
    rows = qae.align(library, out=tmp_path / "python", origin="floor")
    assert [row.decision for row in rows] == [row.decision for row in expected]
    for row in rows:
        copy = (tmp_path / "python" / row.output).read_bytes()
        assert copy == (tmp_path / "command" / row.output).read_bytes()
    assert picture(rows)[..., 3].mean() > 10

    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))
    for shapes in (library, map(qae.load, qae.find(library))):
        poses = pickle.loads(pickle.dumps(qae.orient(shapes, origin="floor")))
        for pose, row in zip(poses, expected, strict=True):
            assert (pose.name, pose.status, pose.up) == (row.output, row.status, row.up)
            assert pose.confidence == pytest.approx(row.confidence, abs=1e-3)
            np.testing.assert_allclose(pose.matrix, row.matrix, atol=1e-5)
    assert not (tmp_path / "cache").exists()
    assert picture(poses).shape[1] == 5 * 112


def test_shapes_in_memory_come_upright_and_are_left_as_they_were(library, tmp_path):
    vertices, faces = arrays("chair", 1, ROTATIONS[9])
    vertices.flags.writeable = faces.flags.writeable = False
    (pose,) = qae.orient((vertices, faces), up="z")
    height = generate("chair", 1).extents()[1]
    assert pose.status == "aligned" and pose.upright().extents()[2] == pytest.approx(height)

    mesh = trimesh.Trimesh(vertices, faces)
    before = hash(mesh)
    shapes = {"seat": mesh, "../up": (vertices, faces), "loaded": qae.load(library / "c.glb")}
    rows = qae.align(shapes, tmp_path, up="+Z", source_units="m", units="cm", thumbnails=True)
    assert [row.output for row in rows] == ["seat.ply", "shape-001.ply", "c.glb"]
    assert qae.load(tmp_path / "seat.ply").extents()[2] == pytest.approx(100 * height, rel=1e-4)
    assert hash(mesh) == before and len(qae.find(tmp_path)) == 3


def test_a_bad_file_costs_no_other_its_result(library, tmp_path):
    (broken := tmp_path / "broken.stl").touch()
    shapes = [broken, library / "a.obj"]
    with pytest.warns(qae.StudioWarning, match="broken.stl: the file is empty") as caught:
        assert [pose.status for pose in qae.orient(shapes)] == ["failed", "aligned"]
    assert caught[0].filename == __file__
    with pytest.warns(qae.StudioWarning, match="left out"):
        assert qae.tabulate(shapes).failed == {str(broken): "the file is empty"}
    for call, given in ((qae.encode, shapes), (qae.orient, broken)):
        with pytest.raises(qae.FileError, match=r"broken\.stl"):
            call(given)


def test_a_code_does_not_hold_the_pose():
    turns = ROTATIONS[0], ROTATIONS[14], TILT
    codes = qae.encode([*(arrays("chair", 1, turn) for turn in turns), arrays("chair", 2)])
    square, tilted, other = np.linalg.norm(codes[1:] - codes[0], axis=1)
    assert square < 0.01 * other and tilted < 0.25 * other
    assert qae.encode([]).shape == (0, qae.load_model().code_size)


def test_the_table_is_the_commands_in_either_format(library, table, tmp_path):
    np.testing.assert_array_equal(qae.encode(library), table["code"])
    assert run("encode", library, "--out", tmp_path / "codes.npz").code == 0
    with np.load(tmp_path / "codes.npz", allow_pickle=False) as stored:
        assert set(stored) == {*table, "format_version"}
        assert all(np.array_equal(stored[name], column) for name, column in table.items())
    assert "--overwrite" in run("encode", library, "--out", tmp_path / "codes.npz").err

    own = qae.Table({**table, "=note": ["=1+1", "a,b", 'say "hi"', None, "é"]}, {})
    own.save(tmp_path / "codes.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "codes.csv").read_text("utf-8"))))
    assert [row["'=note"] for row in rows[:3]] == ["'=1+1", "a,b", 'say "hi"']
    assert [np.float32(row["code_7"]) for row in rows] == table["code"][:, 7].tolist()
    back = table.lookup(tmp_path / "codes.csv")
    assert back["=note"][0] == "=1+1" and back["iou"].tolist() == table["iou"].tolist()
    assert table["iou"].min() > 0.1 and 0 < table["squared_error"].max() < 0.2
    assert picture(table).std() > 0


def test_evaluate_is_the_commands(library, tmp_path):
    files = qae.find(library)[:2]
    out = run("evaluate", *files, "--seed", 3, "--json", "--out", tmp_path / "errors.csv").out
    result = qae.evaluate(map(qae.load, files), seed=3)
    assert result.summary == {name: json.loads(out)[name] for name in result.summary}
    result.save(tmp_path / "python.csv")
    assert (tmp_path / "python.csv").read_bytes() == (tmp_path / "errors.csv").read_bytes()


@pytest.mark.parametrize("morph", [False, True])
def test_interpolate_is_the_commands(morph, library, table, tmp_path):
    a, b = library / "a.obj", library / "c.glb"
    run("interpolate", a, b, "--out", tmp_path, "--steps", 3, *["--morph"] * morph)
    steps = qae.interpolate(a, qae.load(b), steps=3, morph=morph)
    for step, path in zip(steps, qae.find(tmp_path), strict=True):
        written = qae.load(path)
        np.testing.assert_allclose(step.bounds(), written.bounds(), atol=1e-5)
        assert step.face_areas().sum() == pytest.approx(written.face_areas().sum(), rel=1e-4)
    if not morph:
        decoded = qae.decode(table["code"][0])
        np.testing.assert_allclose(decoded.bounds(), steps[0].bounds(), atol=1e-3)
        assert len(decoded.faces) == pytest.approx(len(steps[0].faces), rel=0.01)
        assert len(qae.decode(table["code"][:2])) == 2


def test_match_and_statistics_answer_in_each_shapes_own_coordinates():
    vertices, faces = arrays("chair", 1)
    copy = 40 * vertices @ ROTATIONS[9].T + 7
    points = vertices[vertices.argmax(axis=0)]
    found = qae.match((vertices, faces), [(copy, faces), arrays("chair", 2)], points)
    assert found.points.shape == (2, 3, 3) and found.quality[0].min() > 0.9
    np.testing.assert_allclose(found.points[0], 40 * points @ ROTATIONS[9].T + 7, atol=0.1)

    varied = qae.statistics([(vertices, faces), (copy, faces), arrays("chair", 2)], points=64)
    moved = 40 * varied.points[0] @ ROTATIONS[9].T + 7
    assert np.median(np.linalg.norm(moved - varied.points[1], axis=1)) < 0.5
    assert varied.distances.argmax() == 2 and varied.shares[0] > 0.9
    assert np.abs(varied.shape([2]).vertices - varied.shape().vertices).max() > 0


def test_depth_maps_take_the_depth_model(tmp_path):
    for seed in range(2):
        (tmp_path / f"{seed}.png").write_bytes(encode_png(depth_map(generate("chair", seed))))
    poses = qae.orient(tmp_path)
    np.testing.assert_allclose(poses[0].matrix, np.eye(4), atol=0.1)
    assert picture(poses)[..., 3].any() and len(qae.encode(tmp_path)) == 2
    assert qae.interpolate(*qae.find(tmp_path), steps=2)[0].shape == (64, 64)
    with pytest.raises(ValueError, match="model is one of voxels"):
        qae.encode(tmp_path, model=qae.load_model())


CHAIR = arrays("chair", 1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: qae.decode(np.zeros(5)), r"code must have the shape \(\d+,\) .* not \(5,\)"),
        (lambda: qae.decode([np.nan]), "code must be finite"),
        (lambda: qae.interpolate(CHAIR, CHAIR, steps=0), "steps must be .* from 2"),
        (lambda: qae.interpolate(CHAIR, CHAIR, morph="no"), "morph must be True or False"),
        (lambda: qae.encode([CHAIR, (CHAIR[0], -CHAIR[1])]), r"faces of shapes\[1\]"),
        (lambda: qae.encode(CHAIR, device="tpu"), "device must be one of 'auto', .* not 'tpu'"),
        (lambda: qae.encode(CHAIR, model=3), "model must be a Model"),
        (lambda: qae.orient(CHAIR, category="dragon"), "no category 'dragon'"),
        (lambda: qae.orient(CHAIR, source_up="north"), "source_up: 'north' is not an axis"),
        (lambda: qae.orient(CHAIR, origin="middle"), "origin must be one of"),
        (lambda: qae.align(CHAIR, out=None), "out must be a path"),
        (lambda: qae.match(CHAIR, CHAIR, [[0, 0]]), r"points must have the shape \(P, 3\)"),
        (lambda: qae.statistics(CHAIR), "two or more"),
        (lambda: qae.statistics([CHAIR] * 2, upright=True, learnt="lamp"), "kinds: chair, sofa"),
        (lambda: qae.evaluate([]), "shapes is empty"),
        (lambda: qae.train([]), "shapes is empty"),
        (lambda: qae.train(CHAIR, steps=0), "steps must be at least 1"),
        (lambda: qae.train(CHAIR, epochs=3), "not 'epochs'"),
        (lambda: qae.train(CHAIR, warps="paper"), 'warps= and .* representation="mask"'),
        (lambda: qae.train(CHAIR, out=__file__), "replace it with overwrite=True"),
    ],
)
def test_a_wrong_argument_is_named_as_python_has_it(call, words):
    with pytest.raises(qae.ArgumentError, match=words) as error:
        call()
    assert "--" not in str(error.value).replace(__file__, "")


@pytest.mark.filterwarnings("ignore::qae_studio.errors.StudioWarning")
def test_the_callers_state_is_neither_obeyed_nor_changed(tmp_path, monkeypatch):
    def state():
        random = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()
        modes = torch.is_grad_enabled(), torch.get_default_dtype(), torch.get_num_threads()
        return random, modes, list(logging.root.handlers), logging.root.level

    def work():
        options = {"steps": 2, "resolution": 16, "batch_size": 2, "from_scratch": True}
        return qae.encode(CHAIR, model=qae.train([CHAIR, arrays("chair", 2)], **options))

    monkeypatch.chdir(tmp_path)
    expected = work()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode(), torch.autocast("cpu"):
            before = state()
            np.testing.assert_array_equal(work(), expected)
            assert state() == before
    finally:
        torch.set_default_dtype(torch.float32)
    assert not list(tmp_path.iterdir())


def test_the_examples_run(library, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", str(library)])
    runpy.run_path(str(EXAMPLES / "align_data_set.py"))
    assert len(qae.find("upright")) == 5
    monkeypatch.setattr(sys, "argv", ["example", str(library), "2"])
    runpy.run_path(str(EXAMPLES / "cluster_library.py"))
    assert ": d.stl, e.ply\n" in capsys.readouterr().out
    assert len(Path("clusters.csv").read_text().splitlines()) == 6
