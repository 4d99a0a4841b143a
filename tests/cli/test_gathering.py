"""Which files may follow a model into the output."""

import json
import shutil
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.references import locate
from tests.cli.batch_runs import run
from tests.files.meshes.helpers import save
from tests.files.meshes.test_collada import collada
from tests.files.meshes.test_fbx import Fbx
from tests.files.meshes.test_gltf import Gltf
from tests.workflows.batches import assert_manifest_agrees, contents, manifest_rows, png, texture_of

OUT = Path("deep/out")
SECRET = png("magenta")
MESH = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nvt 0 0\nusemtl wood\nf 1/1 2/1 3/1\nf 1/1 3/1 4/1\n"
links = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")


@pytest.fixture(autouse=True)
def private(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    return save(tmp_path / "private" / "passport.png", SECRET)


def align(*arguments, out=OUT):
    return run("align", *arguments, "--out", out, "--device", "cpu")


def write_obj(image, folder="in"):
    save(Path(folder, "a.mtl"), f"newmtl wood\nmap_Kd {image}\n")
    return save(Path(folder, "a.obj"), f"mtllib a.mtl\n{MESH}")


def has_leaked(out=OUT):
    return any(SECRET in data for data in contents(Path(out)).values())


@pytest.mark.parametrize(
    "reference",
    [
        "../private/passport.png",
        "{absolute}",
        pytest.param("link.png", marks=links),
        pytest.param("maps/passport.png", marks=links),
    ],
)
def test_an_outside_image_stays_and_is_pointed_at_until_it_is_gathered(private, reference):
    write_obj(reference.format(absolute=private))
    if reference.startswith(("link", "maps")):
        Path("in/link.png").symlink_to(private)
        Path("in/maps").symlink_to(private.parent)
    result = align("in")
    assert result.code == 0 and f"--gather DIR for:\n  {private.parent}\n" in result.out
    assert not has_leaked() and texture_of(OUT / "a.obj") == SECRET
    assert "outside the folders" in manifest_rows(OUT)[0]["notes"][0]
    assert align("in").code == 0

    assert align("in", "--gather", "private", "--overwrite").code == 0
    shutil.rmtree("private")
    assert texture_of(OUT / "a.obj") == SECRET and "notes" not in manifest_rows(OUT)[0]


def test_every_format_leaves_outside_files_and_still_finds_them():
    way = "../private/passport.png"
    gltf = Gltf()
    gltf["images"] = [{"uri": way}]
    save(Path("private/unused.bin"), SECRET)
    gltf["buffers"] = [{"uri": "../private/unused.bin", "byteLength": len(SECRET)}]
    gltf.save(Path("in"), "../private/geometry.bin")
    image = f"<library_images><image><init_from>{way}</init_from></image></library_images>"
    save(Path("in/a.dae"), collada(libraries=image))
    fbx = Fbx()
    fbx.model()
    fbx.add("Texture", "", [("RelativeFilename", [way], [])])
    fbx.save(Path("in"))
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat ascii 1.0\ncomment TextureFile {way}\nelement vertex 3\n{axes}"
    save(Path("in/a.ply"), f"{header}end_header\n0 0 0\n1 0 0\n0 2 0\n")
    save(Path("private/a.mtl"), "newmtl wood\nmap_Kd passport.png\n")
    save(Path("in/a.obj"), f"mtllib ../private/a.mtl\n{MESH}")

    assert align("in").code == 0
    assert contents(OUT).keys() == {*contents(Path("in")), "alignment.json"}
    assert all(row["notes"] for row in assert_manifest_agrees(OUT))
    assert all(f"../{way}".encode() in contents(OUT)[f"a.{kind}"] for kind in ("dae", "fbx", "ply"))
    content = json.loads(contents(OUT)["a.gltf"])
    assert all(locate(unquote(each["uri"]), OUT) for each in content["buffers"] + content["images"])
    assert read_shape(OUT / "a.obj", appearance=True).parts[0].texture == SECRET


def test_the_named_folders_decide_and_apply_remembers_them():
    source = write_obj("../maps/wood.png", "in/oak")
    save(Path("in/maps/wood.png"), SECRET)
    write_obj("../private/passport.png", "other")
    for number, (arguments, comes) in enumerate(
        [([source], False), (["in"], True), (["other"], False), (["other", "private"], True)]
    ):
        align(*arguments, "--dry-run", out=f"out{number}")
        assert run("apply", f"out{number}").code == 0
        assert has_leaked(f"out{number}") == comes, arguments
    assert run("apply", "out2", "--out", "more", "--gather", "private").code == 0
    assert has_leaked("more")


def test_a_manifest_that_names_no_folders_keeps_to_the_one_that_was_searched():
    write_obj("../wood.png", "in/oak")
    save(Path("in/wood.png"), png("red"))
    write_obj("../private/passport.png")
    align("in", "--dry-run")
    rows = [{k: v for k, v in row.items() if k != "gather"} for row in manifest_rows(OUT)]
    save(OUT / "alignment.json", json.dumps({"format": 1, "shapes": rows}))
    assert run("apply", OUT).code == 0
    assert contents(OUT)["wood.png"] == png("red") and not has_leaked()


def test_the_same_image_inside_stands_in_for_one_outside(private):
    write_obj(private)
    save(Path("in/passport.png"), SECRET)
    align("in")
    assert "passport.png" in contents(OUT) and "notes" not in manifest_rows(OUT)[0]


def test_the_contact_sheet_shows_no_outside_image():
    def shows_it(out):
        red, green, blue = np.array(Image.open(f"{out}/contact-sheet.png"), int).T
        return ((red > green + 60) & (blue > green + 60)).any()

    write_obj("../private/passport.png")
    align("in", "--sheet", out="left")
    align("in", "--sheet", "--gather", "private", out="gathered")
    assert (shows_it("left"), shows_it("gathered")) == (False, True)
