import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks.landmarks import chair_landmarks
from qae_studio.bundled import MATCH_MODEL
from qae_studio.cli.app import main
from qae_studio.files.images import encode_png
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.depth import mask_of, render_depth
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from tests.inference.correspond.test_correspond import chair

SEEDS = {"tall": 900_001, "low": 900_014, "plain": 900_012}
NAMES = ["top of the back, right", "seat, front right", "foot, front left", "foot, rear left"]


def known(stem):
    marks = chair_landmarks(SEEDS[stem])
    return np.array([marks[name] for name in NAMES])


def pixels(stem):
    return render_depth(generate("chair", SEEDS[stem])).camera.project(known(stem))[:, :2]


def write_points(places, names=NAMES):
    with Path("points.csv").open("w", newline="", encoding="utf-8") as stream:
        rows = ([name, *place] for name, place in zip(names, places, strict=True))
        csv.writer(stream).writerows([["name", *"xyz"[: len(places[0])]], *rows])


def places(file, shape):
    with Path(file).open(newline="", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["shape"] == shape]
    assert [row["name"] for row in rows] == NAMES
    return np.array([[float(row[axis]) for axis in "xyz" if axis in row] for row in rows])


@pytest.fixture
def match(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder of depth maps; gives its status and its standard error."""
    monkeypatch.chdir(tmp_path)
    for stem, seed in SEEDS.items():
        Path(f"{stem}.png").write_bytes(encode_png(render_depth(generate("chair", seed)).depth))
    write_points(pixels("tall"))

    def run(*arguments, out=("--out", "out.csv")):
        with pytest.raises(SystemExit) as stopped:
            main(["match", "--points", "points.csv", *out, *arguments])
        return stopped.value.code, capsys.readouterr().err

    return run


def test_points_land_near_the_same_landmarks_and_return_to_their_own_chair(match):
    assert match("tall.png", "low.png", "plain.png", "tall.png")[0] == 0
    assert Path("out.csv").read_text().splitlines()[0] == "shape,name,x,y"
    for stem in ("low", "plain"):
        missed = np.hypot(*(places("out.csv", stem) - pixels(stem)).T)
        assert missed.mean() < min(2.5, 0.6 * np.hypot(*(pixels("tall") - pixels(stem)).T).mean())
    np.testing.assert_allclose(places("out.csv", "tall"), pixels("tall"), atol=0.01)


def test_a_mask_and_an_enlarged_image_match_as_the_depth_map_does(match):
    depth = render_depth(generate("chair", SEEDS["low"])).depth
    Path("mask.png").write_bytes(encode_png(mask_of(depth)))
    sheet = Image.new("L", (500, 400), 255)
    sheet.paste(Image.fromarray(np.uint8(255 * (depth == 0))).resize((320, 320), 0), (100, 30))
    sheet.save("large.png")
    assert match("tall.png", "low.png", "mask.png", "large.png")[0] == 0
    np.testing.assert_array_equal(places("out.csv", "mask"), places("out.csv", "low"))
    large = (places("out.csv", "large") - (100, 30) + 0.5) / 5 - 0.5
    np.testing.assert_allclose(large, places("out.csv", "low"), atol=1)


@pytest.mark.parametrize(("options", "within"), [((), 45), (("--model", str(MATCH_MODEL)), 80)])
def test_meshes_in_any_pose_get_landmarks_in_their_own_coordinates(match, options, within):
    tilt = Rotation.from_euler("xyz", [20, 50, -70], degrees=True).as_matrix()
    moves = {"tall": np.eye(4), "low": np.eye(4)}
    moves["tall"][:3, :3] = ROTATIONS[7]
    moves["low"][:3] = np.column_stack([1000 * tilt, [5000, -200, 30]])
    moved = {}
    for stem, matrix in moves.items():
        shape = generate("chair", SEEDS[stem]).moved(matrix)
        Path(f"{stem}.ply").write_bytes(encode_mesh(shape, ".ply"))
        moved[stem] = known(stem) @ matrix[:3, :3].T + matrix[:3, 3]
    write_points(moved["tall"])
    assert match("tall.ply", "low.ply", "--out-3d", "3d.csv", "--slicer", "marks", *options)[0] == 0
    assert ("quality" in Path("3d.csv").read_text()) == (not options)
    assert np.hypot(*(places("out.csv", "low") - pixels("low")).T).mean() < 2.5
    lifted = places("3d.csv", "low")
    assert np.median(np.linalg.norm(lifted - moved["low"], axis=1)) < within  # of about 900 mm
    markups = json.loads(Path("marks/low.mrk.json").read_text())["markups"]
    np.testing.assert_allclose([p["position"] for p in markups[0]["controlPoints"]], lifted)


def write_mesh(name, stem, rotation):
    shape = generate("chair", SEEDS[stem]).moved(rotation)
    Path(name).write_bytes(encode_mesh(shape, Path(name).suffix))
    return shape


def test_in_3d_each_match_has_a_quality_and_a_bad_target_fails_alone(match):
    for stem, arms in (("armchair", True), ("plain", False)):
        Path(f"{stem}.ply").write_bytes(encode_mesh(chair(0.4, arms), ".ply"))
    Path("copy.stl").write_bytes(encode_mesh(chair(0.4, True).moved(25.4 * ROTATIONS[7]), ".stl"))
    Path("broken.obj").write_text("<html>")
    points = np.array([(0.23, 0.76, 0.24), (0.23, 0, -0.23)])
    write_points(points, ["arm", "foot"])
    targets = "broken.obj", "plain.ply", "copy.stl", "low.png"
    status, errors = match("armchair.ply", *targets, out=("--out-3d", "3d.csv"))
    assert status == 1 and "broken.obj: " in errors and "low.png: an image's" in errors
    assert "plain.ply: it has no part for arm" in errors
    header, *rows = csv.reader(Path("3d.csv").read_text().splitlines())
    assert header == ["shape", "name", "x", "y", "z", "quality", "flag"]
    assert [row[6] for row in rows] == ["missing", "", "", ""]
    numbers = np.array([row[2:6] for row in rows], float)
    np.testing.assert_allclose(numbers[2:, :3], 25.4 * points @ ROTATIONS[7].T, atol=0.01)
    assert numbers[0, 3] < 0.5 < numbers[1, 3] and (numbers[2:, 3] == 1).all()


def test_a_point_far_from_the_surface_stops_the_command(match):
    write_mesh("tall.ply", "tall", np.eye(3))
    write_points(1000 * known("tall"))
    status, errors = match("tall.ply", "tall.ply", "--upright")
    assert status == 1 and repr(NAMES[0]) in errors and "from the surface" in errors
    assert not Path("out.csv").exists()
    status, errors = match("tall.ply", "tall.ply", out=())
    assert status == 2 and "--out-3d" in errors


def seen_both_ways(stem, rotation):
    """Places on the upright chair that are in view whether or not it is turned so."""
    chair = generate("chair", SEEDS[stem])
    turned, upright = render_depth(chair, rotation), render_depth(chair)
    marks = turned.lift(np.argwhere(turned.mask)[:, ::-1].astype(float))
    gaps = np.linalg.norm(upright.lift(upright.camera.project(marks)[:, :2]) - marks, axis=1)
    marks = marks[gaps < 0.01]
    marks = marks[np.linspace(0, len(marks) - 1, len(NAMES)).astype(int)]
    return turned.camera.project(marks)[:, :2], upright.camera.project(marks)[:, :2]


def test_pixels_of_a_source_that_is_turned_are_read_in_the_picture_they_came_from(match):
    write_mesh("tall.ply", "tall", ROTATIONS[7])
    rendered, upright = seen_both_ways("tall", ROTATIONS[7])
    assert np.abs(rendered - upright).max() > 10
    for given, said in ((rendered, "as `render` draws it"), (upright, "read in that picture")):
        write_points(given)
        status, errors = match("tall.ply", "tall.ply", "--overwrite")
        assert status == 0 and said in errors and "1 target had to be turned" in errors
        np.testing.assert_allclose(places("out.csv", "tall"), upright, atol=0.5)

    Path("out.csv").replace("points.csv")
    assert match("tall.ply", "tall.ply")[0] == 0
    assert Path("out.csv").read_bytes() == Path("points.csv").read_bytes()


@pytest.mark.parametrize("options", [(), ("--upright",)])
def test_a_mesh_that_stands_as_its_format_declares_is_seen_as_render_draws_it(match, options):
    write_mesh("low.stl", "low", Frame.with_up("+Z").matrix)
    status, errors = match("tall.png", "low.stl", *options)
    assert status == 0 and "turned" not in errors
    assert np.hypot(*(places("out.csv", "low") - pixels("low")).T).mean() < 2.5


def test_each_slicer_file_declares_the_space_of_its_own_mesh(match):
    write_mesh("new.obj", "low", np.eye(3))
    Path("old.obj").write_text("# 3D Slicer output. SPACE=RAS\n" + Path("new.obj").read_text())
    assert match("tall.png", "old.obj", "new.obj", "--slicer", ".", "--upright")[0] == 0
    old, new = (json.loads(Path(f"{s}.mrk.json").read_text())["markups"][0] for s in ("old", "new"))
    assert (old["coordinateSystem"], new["coordinateSystem"]) == ("RAS", "LPS")
    assert old["controlPoints"] == new["controlPoints"]


def test_an_empty_and_an_unreadable_image_fail_alone(match):
    Image.new("L", (64, 64)).save("empty.png")
    Path("broken.png").write_text("<html>")
    status, errors = match("tall.png", "empty.png", "broken.png", "low.png")
    assert status == 1
    assert "empty.png: the image is empty" in errors
    assert "broken.png: is not a PNG" in errors
    assert len(places("out.csv", "low")) == len(NAMES)
    status, errors = match("empty.png", "low.png")
    assert status == 1 and "empty.png: the image is empty" in errors


@pytest.mark.parametrize(
    ("place", "message"), [((70, 3), "at (70, 3) is outside the picture"), ((1, 2, 3), "has a z")]
)
def test_a_point_that_is_not_on_the_picture_is_named(match, place, message):
    write_points([place], ["stray"])
    status, errors = match("tall.png", "low.png")
    assert status == 1 and "'stray'" in errors and message in errors
    assert not Path("out.csv").exists()


def test_a_shape_that_is_no_chair_is_flagged(match):
    Path("plane.png").write_bytes(encode_png(render_depth(generate("airplane", 1)).depth))
    status, errors = match("tall.png", "plane.png")
    assert status == 0 and "plane.png: poor fit at every point" in errors


def test_targets_with_one_stem_are_told_apart(match):
    for folder, stem in (("oak", "low"), ("pine", "plain")):
        Path("in", folder).mkdir(parents=True)
        Path(f"{stem}.png").rename(f"in/{folder}/chair.png")
    assert match("tall.png", "in")[0] == 0
    assert (places("out.csv", "oak/chair.png") != places("out.csv", "pine/chair.png")).any()


def test_nothing_is_replaced_unasked(match):
    assert match("tall.png", "low.png")[0] == match("tall.png", "low.png")[0] == 0
    first, points = Path("out.csv").read_bytes(), Path("points.csv").read_bytes()
    status, errors = match("tall.png", "low.png", "--paper")
    assert status == 2 and "--overwrite" in errors and Path("out.csv").read_bytes() == first
    assert match("tall.png", "low.png", "--paper", "--overwrite")[0] == 0
    assert Path("out.csv").read_bytes() != first
    assert match("tall.png", "low.png", "--out", "points.csv", "--overwrite")[0] == 2
    assert Path("points.csv").read_bytes() == points


def test_a_model_trained_on_the_users_masks_is_used(match):
    assert match("tall.png", "low.png")[0] == 0
    shipped = places("out.csv", "low")
    with pytest.raises(SystemExit, match="0"):
        main(["train", ".", "--representation", "mask", "--steps", "3", "--out", "own.safetensors"])
    assert match("tall.png", "low.png", "--model", "own.safetensors", "--overwrite")[0] == 0
    assert 0 < np.abs(places("out.csv", "low") - shipped).max() < 20
