import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qae_studio.errors import FileError
from qae_studio.workflows.export import ExportItem, export
from tests.workflows.batches import (
    HALF,
    QUARTER,
    assert_manifest_agrees,
    contents,
    edit_manifest,
    exported,
    items,
    manifest_rows,
    png,
    texture_of,
    write_obj,
)

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs links and case-sensitive names")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def chair(tmp_path):
    return write_obj(tmp_path / "in/chair.obj", colour="red")


def test_writes_copies_companions_and_the_manifest_and_nothing_else(chair, out):
    broken = ExportItem(chair.with_name("broken.stl"), Path("broken.stl"), error="cut short")
    mirrored = items(write_obj(chair.with_name("b.obj")), matrix=np.diag([-1.0, 1, 1, 1]))
    rows = list(export([broken, *mirrored, *items(chair)], out))
    assert [row.status for row in rows] == ["failed", "failed", "aligned"]
    assert contents(out).keys() == {"alignment.json", "chair.obj", "material.mtl", "texture.png"}
    assert not list(out.glob(".*"))
    assert manifest_rows(out)[0]["error"] == "cut short"
    assert assert_manifest_agrees(out)[0]["matrix"] == QUARTER.tolist()


def test_a_second_run_touches_no_copy_but_restores_what_is_missing(chair, out):
    first = exported([chair], out)
    before, written = contents(out), (out / "chair.obj").stat()
    (out / "texture.png").unlink()
    assert exported([chair], out) == first
    assert exported([chair], out, overwrite=True) == first
    assert contents(out) == before
    assert (out / "chair.obj").stat().st_ino == written.st_ino


@pytest.mark.parametrize("change", ["pose", "source", "texture", "copy"])
def test_a_change_is_written_only_with_overwrite(chair, out, change):
    exported([chair], out)
    matrix = HALF if change == "pose" else QUARTER
    colour = "blue" if change == "texture" else "red"
    write_obj(chair, 5 if change == "source" else 1, colour)
    if change == "copy":
        (out / "chair.obj").write_text("retouched")
    before = contents(out)

    (row,) = exported([chair], out, matrix)
    assert row.blocked
    assert contents(out) == before

    exported([chair], out, matrix, overwrite=True)
    assert len(assert_manifest_agrees(out)) == len(manifest_rows(out)) == 1
    assert texture_of(out / "chair.obj") == png(colour)
    assert contents(out).keys() == before.keys()


@posix
def test_equal_names_never_meet_and_each_keeps_its_own(tmp_path, out):
    names = ["a/chair.obj", "a/Chair.obj", "b/chair.obj", "c/b/chair.obj", "d/stool.obj"]
    colours = ["red", "red", "blue", "green", "white"]
    sources = [write_obj(tmp_path / n, i + 1, colours[i]) for i, n in enumerate(names)]
    outputs = [row.output for row in exported(sources, out)]
    assert outputs == ["chair.obj", "Chair-2.obj", "b/chair.obj", "c/b/chair.obj", "stool.obj"]

    for subset in (sources[::-1], sources[2:3]):
        rows = exported(subset, out, HALF, overwrite=True)
        assert [row.output for row in rows] == [outputs[sources.index(s)] for s in subset]
    assert len(assert_manifest_agrees(out)) == 5
    assert [texture_of(out / name) for name in outputs] == list(map(png, colours))


def test_a_second_batch_keeps_the_first_ones_rows_corrections_and_textures(tmp_path, chair, out):
    exported([chair], out)
    edit_manifest(out, 0, category="throne", checked_by="me")
    exported([write_obj(tmp_path / "more/stool.obj", colour="blue")], out, overwrite=True)
    exported([write_obj(tmp_path / "more/bed.obj")], out, dry_run=True)
    first, *others = manifest_rows(out)
    assert (first["category"], first["checked_by"], first["corrected"]) == ("throne", "me", True)
    assert [row["output"] for row in others] == ["stool.obj", "bed.obj"]
    assert texture_of(out / "chair.obj") == png("red")
    assert texture_of(out / "stool.obj") == png("blue")


def test_another_batchs_copy_of_that_name_needs_overwrite(tmp_path, chair, out):
    other = write_obj(tmp_path / "more/chair.obj", 7)
    exported([chair], out)
    assert exported([other], out)[0].blocked
    assert [row["source"] for row in assert_manifest_agrees(out)] == [chair.as_posix()]
    exported([other], out, overwrite=True)
    assert [row["source"] for row in manifest_rows(out)] == [other.as_posix()]
    assert_manifest_agrees(out)


def test_a_dry_run_writes_only_the_manifest_and_never_over_a_copys_row(chair, out):
    (row,) = exported([chair], out, dry_run=True)
    assert row.planned
    assert list(contents(out)) == ["alignment.json"]
    assert not exported([chair], out)[0].planned
    before = contents(out)
    assert not exported([chair], out, dry_run=True)[0].planned
    assert exported([chair], out, HALF, dry_run=True, overwrite=True)[0].blocked
    assert contents(out) == before


@posix
@pytest.mark.parametrize("way", ["same folder", "linked folder", "linked file", "linked source"])
def test_a_source_is_never_replaced(tmp_path, chair, out, way):
    source, before = chair, contents(chair.parent)
    if way == "linked folder":
        out.symlink_to(chair.parent)
    elif way == "linked file":
        out.mkdir()
        (out / "chair.obj").symlink_to(chair)
    else:
        out = chair.parent
    if way == "linked source":
        source = tmp_path / "chair.obj"
        source.symlink_to(chair)
    (row,) = exported([source], out, overwrite=True)
    assert "is a source" in row.error
    assert contents(chair.parent).items() >= before.items()


def test_a_texture_that_is_not_ours_survives_overwrite(tmp_path, chair):
    stool = write_obj(tmp_path / "more/stool.obj", colour="blue")
    exported([stool], chair.parent, overwrite=True)
    assert texture_of(chair) == png("red")
    assert texture_of(chair.with_name("stool.obj")) == png("blue")


@posix
def test_nothing_lands_outside_the_folder(tmp_path, chair, out):
    (outside := tmp_path / "outside").mkdir()
    out.mkdir()
    (out / "link").symlink_to(outside)
    (out / "loop").symlink_to("loop")
    places = ["../outside/a.obj", outside / "a.obj", "link/a.obj", "loop/a.obj", "alignment.json"]
    batch = [replace(items(chair)[0], relative=Path(place)) for place in places]
    assert {row.status for row in export(batch, out, overwrite=True)} == {"failed"}
    assert not contents(outside)


def test_a_folder_that_cannot_be_used_is_refused_untouched(chair, out):
    with pytest.raises(FileError, match="needs a folder"):
        exported([chair], chair)
    with pytest.raises(FileError, match="cannot be written"):
        exported([chair], chair / "below")
    out.mkdir()
    (out / "alignment.json").write_text('{"format": 1, "shapes": [oops')
    with pytest.raises(FileError, match="not valid JSON"):
        exported([chair], out, overwrite=True)
    assert contents(out) == {"alignment.json": b'{"format": 1, "shapes": [oops'}


def test_a_read_only_folder_is_refused_and_a_read_only_subfolder_fails_alone(chair, out):
    (out / "oak").mkdir(mode=0o500, parents=True)
    if os.access(out / "oak", os.W_OK):
        pytest.skip("this user may write anywhere")
    with pytest.raises(FileError, match="cannot be written: Permission denied"):
        exported([chair], out / "oak")
    (item,) = items(chair)
    rows = export([replace(item, relative=Path("oak/chair.obj")), item], out)
    assert [row.status for row in rows] == ["failed", "aligned"]


def test_one_export_at_a_time_and_closing_saves_what_is_done(chair, out):
    first = export(items(chair, write_obj(chair.with_name("b.obj"))), out)
    next(first)
    with pytest.raises(FileError, match="in use"):
        exported([chair], out)
    first.close()
    assert len(assert_manifest_agrees(out)) == 1
    assert not list(out.glob(".*"))
