import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli.batch_runs import run
from tests.workflows.batches import (
    HALF,
    assert_manifest_agrees,
    contents,
    edit_manifest,
    exported,
    manifest_rows,
    png,
    texture_of,
    write_obj,
)

ROUNDED = [[0.71, 0, 0.71, 5], [0, 1, 0, 0], [-0.71, 0, 0.71, 0], [0, 0, 0, 1]]


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """A dry run of two shapes, named from a working directory that has since been left."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    sources = [write_obj(Path("in/a.obj"), colour="red"), write_obj(Path("in/b.obj"), 4)]
    exported(sources, Path("plan"), dry_run=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "project/plan"


def test_a_plan_applies_from_anywhere_even_after_the_project_moves(tmp_path, plan):
    plan = shutil.move(plan.parent, tmp_path / "moved") / "plan"
    before = contents(plan)
    assert run("apply", plan / "alignment.json", "--out", "copies").code == 0
    assert contents(plan) == before
    assert run("apply", plan).code == 0
    for out in (plan, tmp_path / "copies"):
        assert [row["source"] for row in assert_manifest_agrees(out)] == ["in/a.obj", "in/b.obj"]
        assert texture_of(out / "a.obj") == png("red")
        assert not any("planned" in row for row in manifest_rows(out))


def test_a_correction_replaces_a_copy_only_with_overwrite(plan):
    run("apply", plan)
    edit_manifest(plan, 1, matrix=ROUNDED)
    before = contents(plan)
    result = run("apply", plan)
    assert (result.code, "--overwrite" in result.out) == (1, True)
    assert (plan / "b.obj").read_bytes() == before["b.obj"]
    assert run("apply", plan, "--overwrite").code == 0
    matrix = np.array(assert_manifest_agrees(plan)[1]["matrix"])
    assert matrix[0] == pytest.approx([0.5**0.5, 0, 0.5**0.5, 5])


def test_a_mirror_fails_alone_and_can_be_put_right(plan):
    mirror = np.diag([-1, 1, 1, 1]).tolist()
    edit_manifest(plan, 0, matrix=mirror)
    result = run("apply", plan)
    assert result.code == 1
    assert "in/a.obj: the matrix is a mirror" in result.out
    assert sorted(contents(plan)) == ["alignment.json", "b.obj"]
    refused = manifest_rows(plan)[0]
    assert (refused["status"], refused["matrix"]) == ("failed", mirror)

    edit_manifest(plan, 0, matrix=HALF.tolist())
    assert run("apply", plan).code == 0
    assert len(assert_manifest_agrees(plan)) == len(manifest_rows(plan)) == 2


def test_a_source_that_changed_is_unsure_and_one_that_broke_fails(plan):
    write_obj(plan.parent / "in/a.obj", 9)
    (plan.parent / "in/b.obj").write_text("v 0 0 0\nf 1 2 3\n")
    result = run("apply", plan, "--out", "copies")
    assert result.code == 1
    assert [row["status"] for row in manifest_rows(Path("copies"))] == ["unsure", "failed"]


def test_a_manifest_typed_from_nothing_applies(tmp_path, monkeypatch):
    write_obj(tmp_path / "in/a.obj")
    rows = [{"source": "in/a.obj", "matrix": HALF.tolist()}]
    (tmp_path / "mine.json").write_text(json.dumps({"format": 1, "shapes": rows}))
    result = run("apply", tmp_path / "mine.json", "--out", tmp_path / "out", "--sheet")
    assert result.code == 0
    assert len(assert_manifest_agrees(tmp_path / "out")) == 1
    assert (tmp_path / "out/contact-sheet.png").exists()
    assert run("apply", tmp_path / "absent.json").code == 2
