"""The category is given throughout: these tests are about files, not the model's accuracy."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.inference import posing
from scripts.objects.others import generate_any
from tests.cli.batch_runs import run
from tests.workflows.batches import (
    HALF,
    assert_manifest_agrees,
    contents,
    edit_manifest,
    manifest_rows,
)

OUT = Path("out")


def align(*arguments, out=OUT):
    return run("align", *arguments, "--out", out, "--category", "chair", "--device", "cpu")


def write_chair(name, seed):
    chair = generate("chair", seed).moved(ROTATIONS[(seed + 5) % 24])
    path = Path("in", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_mesh(Shape(chair.vertices + 3, chair.faces), path.suffix))


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_chair("a.stl", 0)
    write_chair("oak/b.OBJ", 1)


@pytest.fixture
def posed(monkeypatch):
    """Lists the shapes that reach the model."""
    shapes, weigh = [], posing.weigh

    def watched(model, shape, **options):
        shapes.append(shape)
        return weigh(model, shape, **options)

    monkeypatch.setattr(posing, "weigh", watched)
    return shapes


def test_keeps_the_contract_and_a_bad_file_fails_alone():
    Path("in/[bold]broken.stl").touch()
    before = contents(Path("in"))
    result = align("in")
    assert result.code == 1
    assert "failed  in/[bold]broken.stl: the file is empty" in result.out
    assert contents(Path("in")) == before
    assert sorted(contents(OUT)) == ["a.stl", "alignment.json", "oak/b.OBJ"]
    row = assert_manifest_agrees(OUT)[1]
    assert (row["source"], row["output"], row["category"]) == ("in/oak/b.OBJ", "oak/b.OBJ", "chair")
    assert 0 <= row["confidence"] <= 1


def test_every_format_case_is_aligned_or_refused_and_aligning_again_changes_nothing(shared):
    cases = shared / "cases/formats"
    expected = json.loads((cases / "expected.json").read_bytes())
    assert align(cases, "--up", "z").code == 1
    written = {row["output"] for row in assert_manifest_agrees(OUT)}
    assert written == {name for name, answer in expected.items() if "refuse" not in answer}
    assert len(manifest_rows(OUT)) == len(expected)

    assert align(OUT, "--up", "z", out="again").code == 0
    first, second = contents(OUT), contents(Path("again"))
    assert {name for name in first if first[name] != second[name]} == {"alignment.json"}


def test_up_front_and_origin_place_the_copy():
    align("in")
    align("in", "--up", "z", "--origin", "floor", out="floor")
    align("in", "--front", "-x", "--origin", "centre", out="centre")
    plain, floor, centre = (
        np.array(assert_manifest_agrees(Path(out))[0]["matrix"]) for out in (OUT, "floor", "centre")
    )
    assert not plain[:3, 3].any()
    upright = Frame.with_up("+Z").matrix.T @ plain[:3, :3]  # the first row is an STL
    for matrix, frame in ((floor, Frame("+Z", "-Y")), (centre, Frame("+Z", "-X"))):
        np.testing.assert_allclose(matrix[:3, :3], frame.matrix @ upright, atol=1e-9)
    low, high = read_shape(Path("floor/a.stl")).bounds()
    assert [*(low + high)[:2], low[2]] == pytest.approx([0, 0, 0], abs=1e-5)
    assert read_shape(Path("centre/a.stl")).bounds().sum(0) == pytest.approx([0, 0, 0], abs=1e-5)


@pytest.mark.parametrize("name", ["a.stl", "oak/b.OBJ"])
def test_a_source_that_is_saved_again_while_it_is_posed_gets_no_copy(monkeypatch, name):
    path, weigh = Path("in", name), posing.weigh
    before = path.stat()

    def posed_then_saved(*arguments, **options):
        monkeypatch.setattr(posing, "weigh", weigh)
        write_chair(name, 7)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return weigh(*arguments, **options)

    monkeypatch.setattr(posing, "weigh", posed_then_saved)
    result = align(path)
    assert result.code == 1 and "has changed since its pose was found" in result.out
    assert list(contents(OUT)) == ["alignment.json"]
    assert align(path).code == align(path, out="fresh").code == 0
    assert contents(OUT)[path.name] == contents(Path("fresh"))[path.name]


def test_an_old_pose_that_was_applied_to_a_changed_source_is_not_kept_as_done(posed):
    align("in/a.stl", "--dry-run")
    write_chair("a.stl", 7)
    assert "has changed" in run("apply", OUT).out
    assert align("in/a.stl", "--overwrite").code == 0
    assert len(posed) == 2


def test_files_that_cannot_be_read_are_counted_and_named():
    names = ["scene.blend", "oak/old.3DS", "oak/c.obj.gz"]
    for name in [*names, "notes.txt", "log.txt.gz"]:
        Path("in", name).write_bytes(b"x")
    result = align("in")
    assert result.code == 0
    for text in (result.out, run("info", "in", "--json").err):
        assert "Skipped 3 files" in text and all(name in text for name in names)
    Path("in/oak/b.OBJ").unlink()
    assert "c.obj.gz, old.3DS" in align("in/oak").err


def test_a_second_output_inside_the_input_leaves_out_the_first():
    align("in", out="in/up")
    result = align("in", out="in/up2")
    assert "Left out 2 copies" in result.out
    assert contents(Path("in/up2")).keys() == {"a.stl", "oak/b.OBJ", "alignment.json"}
    assert len(manifest_rows(Path("in/up2"))) == 2
    assert "2 shapes" in align("in/up").out


def test_a_log_gets_progress_before_the_end():
    assert "Aligning: 1/2\n" in align("in").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent --out out", "no such file"),
        ("empty --out out", "no shapes found"),
        ("in --out in --overwrite", "replace their sources"),
        ("in --out out --up y --front -y", "two different axes"),
        ("in --out out --preset cad --up y", "give one or the other"),
        ("in --out out --units furlongs", "not a unit"),
        ("in --out out --convert fbx", "only to glb"),
        ("in --out out --gather absent", "no such folder"),
        ("in --out out --up sky", "not an axis"),
        ("in --out out --category unicorn", "no category"),
    ],
)
def test_a_wrong_call_writes_nothing(arguments, cause):
    Path("empty").mkdir()
    before = contents(Path())
    result = run("align", *arguments.split())
    assert result.code == 2
    assert cause in result.err
    assert contents(Path()) == before
    assert not OUT.exists()


def test_a_rerun_inside_the_input_poses_only_what_is_new_or_changed(posed):
    out = Path("in/out")
    assert align("in", out=out).code == align("in", "--sheet", out=out).code == 0
    assert len(posed) == 2
    write_chair("a.stl", 2)
    write_chair("c.ply", 3)
    assert align("in", out=out).code == 1
    assert len(posed) == 4
    assert align("in", "--overwrite", out=out).code == 0
    assert len(posed) == 4  # what was found for the copy that was refused is in the cache
    assert len(assert_manifest_agrees(out)) == 3
    assert len(contents(out)) == 5


def test_a_correction_outlives_every_rerun_with_the_same_options():
    assert align("in", "--dry-run").code == 0
    assert list(contents(OUT)) == ["alignment.json"]
    correction = HALF + np.eye(4, k=3)
    edit_manifest(OUT, 0, matrix=correction.tolist())
    runs = [["--dry-run"], ["--dry-run", "--up", "x", "--overwrite"], [], ["--overwrite"]]
    for options in [*runs, ["--up", "x"]]:
        align("in", *options)
        (row,) = (row for row in manifest_rows(OUT) if row["source"] == "in/a.stl")
        assert row["matrix"] == correction.tolist()
    assert len(assert_manifest_agrees(OUT)) == 2


def test_a_killed_run_goes_on_where_it_stopped(posed):
    for number in range(14):
        write_chair(f"more/{number:02}.ply", number)
    command = [sys.executable, "-m", "qae_studio", "align", "in", "--out", "out"]
    with subprocess.Popen([*command, "--category", "chair", "--device", "cpu"]) as process:
        while not (OUT / "more/01.ply").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    finished = [name for name in contents(OUT) if not name.startswith(".")]
    assert 3 <= len(finished) < 16

    assert align("in").code == 0
    assert not posed  # all were weighed before the first copy was written
    assert len(assert_manifest_agrees(OUT)) == 16
    assert contents(OUT).keys() == {*contents(Path("in")), "alignment.json"}
    assert align("in", out="whole").code == 0
    assert contents(OUT) == contents(Path("whole"))


def test_a_folders_convention_is_said_and_a_stated_one_overrules_it():
    for seed, kind in enumerate(["chair", "table", "car", "house", "tree", "bottle"]):
        shape = generate_any(kind, seed).moved(Frame("+Z", "-Y").matrix)
        Path("kit").mkdir(exist_ok=True)
        Path("kit", f"{seed}.obj").write_bytes(encode_mesh(shape, ".obj"))
    assert "these 6 are Z-up" in run("align", "kit", "--out", "found").out
    assert all(row["matrix"][1][:3] == [0, 0, 1] for row in manifest_rows(Path("found")))
    assert run("align", "found", "--out", "again").code == 0
    assert all(row["matrix"] == np.eye(4).tolist() for row in manifest_rows(Path("again")))
    run("align", "kit", "--out", "up", "--source-up", "-x")
    assert all(row["matrix"][1][:3] == [-1, 0, 0] for row in manifest_rows(Path("up")))


def test_with_both_axes_stated_no_model_runs(posed):
    assert run("align", "in/oak", "--out", OUT, "--source-up", "z", "--source-front", "x").code == 0
    (row,) = manifest_rows(OUT)
    assert np.array_equal(np.array(row["matrix"])[:3, :3], Frame("+Z", "+X").matrix.T)
    assert row["status"] == "aligned" and not posed
    assert run("align", "in", "--out", OUT, "--source-up", "z", "--source-front", "-z").code == 2


def test_each_kind_of_doubt_is_printed_once():
    Path("flat").mkdir()
    for name in "ab":
        Path("flat", f"{name}.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    printed = run("align", "flat", "--out", OUT).out
    assert (printed.count("in doubt"), printed.count("unsure  flat/")) == (1, 2)


def test_a_correction_made_with_an_earlier_release_is_kept():
    align("in/a.stl")
    (row,) = manifest_rows(OUT)
    edit_manifest(OUT, 0, matrix=HALF.tolist(), receipt=row["receipt"] | {"settings": "0123"})
    assert align("in/a.stl", "--overwrite").code == 0
    assert manifest_rows(OUT)[0]["matrix"] == HALF.tolist()
