"""The commands that take depth maps, with the shipped depth model."""

import json

import numpy as np
import pytest
from PIL import Image

from qae_studio.bundled import DEFAULT_MODEL, DEPTH_MODEL
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.generated import generate
from qae_studio.geometry.planar import signed, turn_depth, turn_matrix, turn_of
from qae_studio.inference.models import open_model
from qae_studio.inference.turning import find_turn
from tests.cli.batch_runs import run
from tests.depth_images import iou, pixels_of, upright, write_depth

NEW = 5000  # seeds from here on were not trained on
TURNS = (0, 90, 130, -47)


@pytest.fixture
def pictures(tmp_path):
    for number, degrees in enumerate(TURNS):
        write_depth(tmp_path / "in" / "sub" / f"{number}.PNG", NEW + number, degrees)
    return tmp_path / "in"


@pytest.fixture
def meshes(tmp_path):
    """With an image that would pass for a depth map, in a folder of its own."""
    write_depth(tmp_path / "meshes" / "textures" / "wood.png", 0)
    for seed in (NEW, NEW + 1):
        (tmp_path / "meshes" / f"{seed}.ply").write_bytes(
            encode_mesh(generate("chair", seed), ".ply")
        )
    return tmp_path / "meshes"


def rows_of(out):
    return json.loads((out / "alignment.json").read_text())["shapes"]


def test_the_model_finds_any_angle_of_ordinary_and_of_wide_chairs():
    model = open_model(None, "cpu", "depth")
    for kind in ("chair", "wide_chair"):
        for step in range(0, 36, 3):
            degrees = 10.7 * step
            pose = find_turn(model, turn_depth(upright(NEW + step, kind), degrees))
            assert abs(signed(turn_of(pose.rotation) + degrees)) < 5


def test_images_come_back_upright_with_rows_that_say_how(pictures, tmp_path):
    write_depth(pictures / "plane.png", NEW, 30, "airplane")
    Image.new("L", (64, 64)).save(pictures / "empty.png")
    out = pictures / "aligned"
    result = run("align", pictures, "--out", out, "--sheet")
    assert result.code == 1 and "empty.png: the image is empty" in result.out
    empty, plane, *rows = rows_of(out)
    assert (empty["status"], plane["status"], plane["category"]) == ("failed", "unsure", None)
    assert (out / "plane.png").read_bytes() == (pictures / "plane.png").read_bytes()
    for number, (row, degrees) in enumerate(zip(rows, TURNS, strict=True)):
        assert (row["status"], row["output"]) == ("aligned", f"sub/{number}.PNG")
        assert np.allclose(np.array(row["matrix"])[:3, :3], turn_matrix(-degrees), atol=0.06)
        least = 0.7 if degrees % 90 else 0.999
        assert iou(pixels_of(out / row["output"]), upright(NEW + number)) > least
    assert "6 shapes" in run("align", pictures, "--out", out).out  # not its copies or its sheet


def test_a_turn_corrected_in_the_manifest_is_applied(pictures, tmp_path):
    out = tmp_path / "out"
    assert run("align", pictures, "--out", out, "--dry-run").code == 0
    rows = rows_of(out)
    rows[0]["matrix"] = np.diag([-1, -1, 1, 1]).tolist()
    (out / "alignment.json").write_text(json.dumps({"format": 1, "shapes": rows}))
    assert run("apply", out).code == 0
    assert np.array_equal(
        pixels_of(out / "sub/0.PNG"), pixels_of(pictures / "sub/0.PNG")[::-1, ::-1]
    )


def test_evaluate_takes_meshes_or_images_and_never_a_texture(meshes, pictures):
    of_meshes = json.loads(run("evaluate", meshes, "--model", DEPTH_MODEL, "--json").out)
    assert (of_meshes["shapes"], of_meshes["alignment_error"]) == (2, 0) and of_meshes["iou"] > 0.6
    named = run("evaluate", *meshes.rglob("*.p*"), "--model", DEPTH_MODEL, "--json")
    assert json.loads(named.out)["shapes"] == 2 and "may be a texture" in named.err
    # Only the first of these stands upright in its file.
    assert json.loads(run("evaluate", pictures, "--json").out)["alignment_error"] == 0.75


def test_interpolate_writes_upright_depth_maps_and_figure_8(pictures, tmp_path):
    ends, out, strip = sorted(pictures.rglob("*.PNG"))[2:], tmp_path / "out", tmp_path / "f.png"
    options = "--steps", 3, "--plain", "--filmstrip", strip, "--size", 64
    assert run("interpolate", *ends, "--out", out, *options).code == 0
    assert sorted(path.name for path in out.iterdir()) == ["000.png", "001.png", "002.png"]
    for name, seed in (("000.png", NEW + 2), ("002.png", NEW + 3)):
        assert iou(pixels_of(out / name) > 80, upright(seed)) > 0.6
    plain_first = pixels_of(strip)[64:, :64, 2] < 200
    assert iou(plain_first, pixels_of(ends[0])) > iou(plain_first, upright(NEW + 2))


@pytest.mark.parametrize("representation", ["depth", "mask"])
def test_train_takes_meshes_or_images(representation, meshes, pictures, tmp_path):
    for folder in (meshes, pictures):
        out = tmp_path / f"{folder.name}.safetensors"
        options = "--representation", representation, "--steps", 2, "--batch-size", 2
        assert run("train", folder, "--out", out, *options).code == 0
        assert open_model(out, "cpu", representation).resolution == 64
    result = run("align", pictures, "--out", tmp_path / "out", "--model", out)
    assert result.code == 0 if representation == "depth" else "is a model of masks" in result.err


def test_a_wrong_pairing_of_files_model_and_options_is_explained(meshes, pictures, tmp_path):
    a, b = sorted(pictures.rglob("*.PNG"))[:2]
    for words, call in {
        "model of depth maps, which aligns PNG": ("align", meshes, "--model", DEPTH_MODEL),
        "this needs one of depth maps": ("align", pictures, "--model", DEFAULT_MODEL),
        "are for meshes": ("align", pictures, "--up", "+Z"),
        "--representation depth": ("train", pictures),
        "always 64×64": ("train", pictures, "--representation", "depth", "--resolution", 16),
        "no aligned examples": ("train", pictures, "--representation", "mask", "--aligned", a),
        "no other side": ("interpolate", a, b, "--turntable", tmp_path / "t.gif"),
    }.items():
        result = run(*call, "--out", tmp_path / "out")
        assert result.code == 2 and words in result.err
        assert not (tmp_path / "out").exists()
