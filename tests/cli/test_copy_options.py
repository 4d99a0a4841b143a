"""Units, baking, GLB and thumbnails, by `align`, `apply` and the window. The poses are stated."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from qae_studio.files.copy_options import CopyOptions
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.files.project import ExportChoices
from qae_studio.geometry.frames import Stated
from qae_studio.session import opening, review, units
from tests.cli.batch_runs import run
from tests.files.meshes.helpers import save
from tests.files.meshes.test_fbx import Fbx
from tests.session.conftest import new_session, session  # noqa: F401
from tests.session.shapes import export
from tests.workflows.batches import (
    HALF,
    assert_manifest_agrees,
    contents,
    edit_manifest,
    manifest_rows,
    png,
    write_obj,
)

OUT = Path("out")
STANDS = ("--source-up", "+X", "--source-front", "+Y", "--device", "cpu")
ASKED = {
    "--source-units mm --units CM --thumbnails": CopyOptions("mm", "cm", thumbnails=True),
    "--bake": CopyOptions(bake=True),
    "--convert glb --source-units inches": CopyOptions("in", convert="glb"),
    "--convert glb --bake --thumbnails": CopyOptions(None, None, True, "glb", True),
}


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    """One name in three formats: in no unit, in centimetres and in metres."""
    monkeypatch.chdir(tmp_path)
    source = write_obj(Path("in/a.obj"), colour="red")
    source.write_text(
        "vt 0 0\n" + re.sub(r"(?m)^f (.) (.) (.)", r"f \1/1 \2/1 \3/1", source.read_text())
    )
    Path("in/a.glb").write_bytes(encode_mesh(shape := read_shape(source), ".glb"))
    fbx = Fbx()
    fbx.model(vertices=shape.vertices, faces=shape.faces.tolist())
    fbx.save(Path("in")).rename("in/a.fbx")


def align(options="", source="in", out=OUT):
    return run("align", source, "--out", out, *STANDS, *options.split())


def copies(folder):
    return {name: data for name, data in contents(Path(folder)).items() if name[-5:] != ".json"}


def by_format(out=OUT):
    return {Path(row["source"]).suffix: row for row in manifest_rows(Path(out))}


@pytest.mark.parametrize(("options", "same"), ASKED.items())
def test_every_way_of_exporting_gives_the_same_files(session, options, same):  # noqa: F811
    assert align(f"{options} --preset unreal").code == 0
    assert len(assert_manifest_agrees(OUT)) == 3
    written = contents(OUT)
    assert align(f"{options} --preset unreal").code == 0 and contents(OUT) == written
    assert run("apply", OUT).code == 0 and contents(OUT) == written
    assert run("apply", OUT, "--out", "applied").code == 0 and contents(Path("applied")) == written
    assert align(f"{options} --preset unreal --dry-run", out="dry").code == 0 and not copies("dry")
    assert run("apply", "dry").code == 0 and contents(Path("dry")) == written

    review.set_source_stands(session.load(Path("in")), list(session.rows), Stated("+X", "+Y"))
    export(session, ExportChoices("unreal", folder=Path("window").absolute(), copies=same))
    assert copies("window") == copies(OUT)
    opening.open_document(session, OUT / "alignment.json")
    stored = session.finish().document.export.copies
    assert not any("of their own" in text for _, text in session.messages)
    export(session, ExportChoices("manifest", folder=Path("opened").absolute(), copies=stored))
    assert copies("opened") == copies(OUT)


def test_a_copy_keeps_its_true_size_in_the_unit_that_its_row_names():
    assert "has to stay m" in align("--source-units mm --units in").out
    found = {suffix: (row["scale"], row["units"]) for suffix, row in by_format().items()}
    assert found == {
        ".obj": (pytest.approx(1 / 25.4), "in"),
        ".fbx": (pytest.approx(1 / 2.54), "in"),
        ".glb": (1, "m"),
    }
    assert read_shape(OUT / "a.fbx").unit == 0.0254


def test_a_unit_is_never_guessed():
    result = align("--units cm")
    assert result.code == 1 and "--source-units" in result.out
    assert [row["status"] == "failed" for row in by_format().values()] == [False, False, True]
    assert not (OUT / "a.obj").exists()
    assert align("--units cm --source-units m").code == 0 and len(manifest_rows(OUT)) == 3
    assert "taken as metres" in align("--convert glb", out="glb").out
    assert "units" not in by_format("glb")[".obj"]


def test_a_corrected_unit_overrules_the_file_and_is_applied_again(session):  # noqa: F811
    session.load(Path("in"))
    units.set_unit(session, list(session.rows), 0.3048)
    asked = ExportChoices(folder=OUT.absolute(), copies=CopyOptions("mm", "m"))
    assert export(session, asked).written == 3
    assert {(row["scale"], row["source_units"]) for row in assert_manifest_agrees(OUT)} == {
        (0.3048, "ft")
    }
    assert run("apply", OUT, "--out", "again").code == 0 and copies("again") == copies(OUT)
    opening.save_project(session, Path("a.qaeproj"))
    for document in (OUT / "alignment.json", Path("a.qaeproj")):
        opening.open_document(session, document)
        assert {row.unit for row in session.rows.values()} == {0.3048}
    assert session.document.export == asked


def test_converted_namesakes_are_told_apart_and_stay_as_they_are_when_aligned_again():
    align("--convert glb --bake --thumbnails")
    names = {suffix: row["output"] for suffix, row in by_format().items()}
    assert names == {".fbx": "a-fbx.glb", ".glb": "a.glb", ".obj": "a-obj.glb"}
    assert b"QAE_Studio_pose" not in (OUT / "a.glb").read_bytes()
    upright = ("--source-up", "y", "--source-front", "z", "--convert", "glb", "--bake")
    assert run("align", OUT, "--out", "again", *upright, "--thumbnails").code == 0
    assert copies("again").keys() == copies(OUT).keys()
    for row in assert_manifest_agrees(Path("again")):
        assert (row["matrix"], row["scale"]) == (np.eye(4).tolist(), 1)


def test_one_batch_s_glb_does_not_replace_that_of_another_format():
    for source in ("in/a.obj", "in/a.fbx", "in/a.obj"):
        assert align("--convert glb --overwrite", source).code == 0
    assert {row["output"] for row in assert_manifest_agrees(OUT)} == {"a.glb", "a-fbx.glb"}


def test_other_options_need_leave_to_replace_and_keep_a_corrected_pose():
    align()
    edit_manifest(OUT, 0, matrix=HALF.tolist())
    assert run("apply", OUT, "--overwrite").code == 0
    before = copies(OUT)
    assert align("--units m --source-units cm").code == 1 and copies(OUT) == before
    for options, scale in (("--units m --source-units cm", 0.01), ("", 1), ("--convert glb", 0.01)):
        assert align(f"{options} --overwrite").code == 0
        assert_manifest_agrees(OUT)
        row = by_format()[".fbx"]
        assert (row["matrix"], row["scale"], row["corrected"]) == (HALF.tolist(), scale, True)


def test_a_glb_follows_the_images_that_it_holds():
    Path("far").mkdir()
    Path("in/texture.png").rename("far/texture.png")
    Path("in/material.mtl").write_text("newmtl wood\nmap_Kd ../far/texture.png\n")
    assert "not in the GLB" in align("--convert glb", "in/a.obj").out
    assert align("--convert glb --gather far --overwrite", "in/a.obj").code == 0
    assert png("red") in (OUT / "a.glb").read_bytes()
    assert run("apply", OUT, "--out", "again").code == 0 and copies("again") == copies(OUT)
    Path("far/texture.png").write_bytes(png("blue"))
    assert align("--convert glb --gather far", "in/a.obj").code == 1
    assert align("--convert glb --gather far --overwrite", "in/a.obj").code == 0
    assert png("blue") in (OUT / "a.glb").read_bytes()


def test_thumbnails_can_be_added_later_and_follow_their_copies():
    align()
    (OUT / "thumbnails").mkdir()
    (OUT / "thumbnails/a.glb.png").write_bytes(png("blue"))
    assert align("--thumbnails").code == 0
    names = [row["thumbnail"] for row in manifest_rows(OUT)]
    assert names == ["thumbnails/a.fbx.png", "thumbnails/a.glb-2.png", "thumbnails/a.obj.png"]
    assert (OUT / "thumbnails/a.glb.png").read_bytes() == png("blue")
    first = np.array(Image.open(OUT / names[2]))
    assert first.shape == (512, 512, 4) and 0.05 < (first[..., 3] > 0).mean() < 0.9

    assert align("--source-up -Z --overwrite").code == 0
    assert [row["thumbnail"] for row in manifest_rows(OUT)] == names
    assert not np.array_equal(first, Image.open(OUT / names[2]))


def test_a_typed_row_may_scale_and_convert(session):  # noqa: F811
    rows = [
        {"source": "in/a.obj", "scale": 2, "units": "Millimetres", "source_units": "0.002"},
        {"source": "in/a.fbx", "convert": "GLB", "up": "z"},
        {"source": "in/a.glb", "output": "b.glb", "units": "cubits"},
    ]
    shapes = [row | {"matrix": HALF.tolist()} for row in rows]
    Path("typed.json").write_text(json.dumps({"format": 1, "shapes": shapes}))
    assert "not a unit" in run("apply", "typed.json", "--out", OUT).out
    written = [(row["output"], row["scale"], row.get("up")) for row in assert_manifest_agrees(OUT)]
    assert written == [("a.obj", 2, None), ("a-fbx.glb", 0.01, "+Y")]
    opening.open_document(session, OUT / "alignment.json")
    assert "of their own: 2" in session.messages[-1][1]


def test_an_archive_s_members_are_named_by_it_and_outlive_the_cache(session, monkeypatch):  # noqa: F811
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(Path("cache").absolute()))
    shutil.make_archive("job/pack", "zip", "in")
    monkeypatch.chdir("job")
    printed = align("--convert glb", "pack.zip").out + run("info", "pack.zip").out
    assert printed.count(" pack.zip/a.obj") == 2
    shutil.make_archive("bad", "zip", save(Path("../bad/empty.obj"), "").parent)
    assert "bad.zip/empty.obj: " in run("render", "bad.zip", "--out", "depth").err
    opening.save_project(session.load(Path("pack.zip")), Path("a.qaeproj"))
    stored = (OUT / "alignment.json").read_text() + Path("a.qaeproj").read_text()
    assert stored.count('"pack.zip/a.obj"') == 2 and "archives-1" not in stored + printed

    monkeypatch.chdir("..")
    Path("job").rename("moved")
    shutil.rmtree("cache")
    assert run("apply", "moved/out", "--out", "again").code == 0
    assert copies("again") == copies("moved/out")
    shutil.rmtree("cache")
    opening.open_document(session, Path("moved/a.qaeproj"))
    assert export(session, ExportChoices(folder=Path("window").absolute())).written == 3
    assert Path("window/pack/texture.png").read_bytes() == png("red")
