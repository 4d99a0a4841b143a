from dataclasses import replace

import imageio.v3 as imageio
import numpy as np
import pytest
from scipy.spatial import KDTree

from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Part
from qae_studio.geometry.voxels import voxelise
from qae_studio.workflows import movie
from tests.cli.batch_runs import run


def write(path, kind, seed, turn=0):
    path.write_bytes(encode_mesh(generate(kind, seed).moved(ROTATIONS[turn]), path.suffix))
    return path


@pytest.fixture
def chairs(tmp_path):
    return write(tmp_path / "a.obj", "chair", 1, 9), write(tmp_path / "b.stl", "chair", 2, 16)


def is_blue(picture):
    return picture[..., 2].astype(int) - picture[..., 0] > 40


def is_orange(picture):
    return picture[..., 0].astype(int) - picture[..., 2] > 40


def test_misaligned_chairs_give_upright_meshes_from_one_to_the_other(chairs, tmp_path):
    out = tmp_path / "new" / "steps"
    result = run("interpolate", *chairs, "--out", out, "--steps", 4)
    assert result.code == 0
    files = sorted(out.iterdir())
    assert [file.name for file in files] == ["000.ply", "001.ply", "002.ply", "003.ply"]
    assert result.out.split() == [str(file) for file in files]
    grids = [voxelise(read_shape(file), 32) for file in files]
    ends = [generate("chair", seed) for seed in (1, 2)]

    def likeness(grid, shape):
        other = voxelise(shape, 32)
        return (grid & other).sum() / (grid | other).sum()

    assert likeness(grids[0], ends[0]) > likeness(grids[-1], ends[0])
    assert likeness(grids[-1], ends[1]) > likeness(grids[0], ends[1])
    for grid, end in zip((grids[0], grids[-1]), ends, strict=True):
        assert np.argmax([likeness(grid, end.moved(turn)) for turn in ROTATIONS]) == 0


def test_the_poses_of_the_two_shapes_make_no_difference(chairs, tmp_path):
    upright = write(tmp_path / "c.obj", "chair", 1), write(tmp_path / "d.stl", "chair", 2)
    for name, pair in (("lying", chairs), ("upright", upright)):
        assert run("interpolate", *pair, "--out", tmp_path / name, "--steps", 3).code == 0
    first, second = (read_shape(tmp_path / name / "001.ply") for name in ("lying", "upright"))
    assert KDTree(first.vertices).query(second.vertices)[0].mean() < 0.01


def test_pictures_and_movies(chairs, tmp_path, monkeypatch):
    monkeypatch.setattr(movie, "SWEEP_FRAMES", 5)
    monkeypatch.setattr(movie, "TURNTABLE_FRAMES", 4)
    names = {"movie": "m.GIF", "turntable": "t.mp4", "still": "s.jpg", "filmstrip": "f.png"}
    options = [part for key, name in names.items() for part in (f"--{key}", tmp_path / name)]
    options += ["--steps", 3, "--size", 64, "--plain"]
    assert run("interpolate", *chairs, "--out", tmp_path / "out", *options).code == 0

    strip = imageio.imread(tmp_path / "f.png")
    assert strip.shape == (128, 192, 3)
    assert is_blue(strip[:64]).mean() > 0.05 and not is_blue(strip[64:]).any()
    assert is_orange(strip[64:]).mean() > 0.02
    assert is_blue(imageio.imread(tmp_path / "s.jpg")[:, :64]).mean() > 0.05
    loop = imageio.imread(tmp_path / "m.GIF", index=None)
    assert loop.shape[:3] == (8, 64, 128)
    assert (is_blue(loop[0]) != is_blue(loop[4])).any()
    np.testing.assert_array_equal(is_blue(loop[1]), is_blue(loop[7]))
    turning = list(imageio.imiter(tmp_path / "t.mp4", plugin="FFMPEG"))
    assert len(turning) == 4
    assert (is_blue(turning[0]) != is_blue(turning[1])).mean() > 0.01


def test_nothing_is_written_if_one_file_is_in_the_way(chairs, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    for name in ("001.ply", "002.ply"):
        (out / name).write_text("mine")
    refused = run("interpolate", *chairs, "--out", out, "--steps", 2)
    assert refused.code == 1 and "001.ply" in refused.err and "--overwrite" in refused.err
    assert [file.read_text() for file in out.iterdir()] == ["mine", "mine"]

    allowed = run("interpolate", *chairs, "--out", out, "--steps", 2, "--overwrite")
    assert allowed.code == 0 and read_shape(out / "001.ply").is_mesh
    assert (out / "002.ply").read_text() == "mine" and "002.ply" in allowed.err


def test_a_source_is_never_replaced(chairs, tmp_path):
    source = write(tmp_path / "000.ply", "chair", 3)
    before = source.read_bytes()
    result = run("interpolate", source, chairs[1], "--out", tmp_path, "--overwrite")
    assert result.code == 1 and "never changed" in result.err
    assert source.read_bytes() == before


def test_a_broken_shape_is_named(chairs, tmp_path):
    (tmp_path / "[red]cut.ply").write_text("ply\nformat")
    result = run("interpolate", chairs[0], tmp_path / "[red]cut.ply", "--out", tmp_path / "out")
    assert result.code == 1 and "[red]cut.ply" in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--steps", "1"], "--steps"),
        (["--movie", "m.avi"], ".gif or .mp4"),
        (["--still", "p.png", "--filmstrip", "p.png"], "of its own"),
        (["--plain"], "for pictures"),
        (["--category", "car", "--plain", "--still", "p.png"], "chairs only"),
        (["--model", "none.safetensors"], "no such file"),
    ],
)
def test_a_wrong_call_writes_nothing(chairs, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    result = run("interpolate", *chairs, "--out", "out", *options)
    assert result.code == 2 and cause in result.err
    assert set(tmp_path.iterdir()) == set(chairs)


def write_painted(path, seed, colour, turn):
    chair = generate("chair", seed).moved(ROTATIONS[turn])
    part = Part(chair.vertices, chair.faces, colour=colour)
    path.write_bytes(encode_mesh(replace(chair, parts=(part,)), path.suffix))
    return path


def test_a_morph_runs_between_the_real_meshes_in_their_colours(tmp_path):
    red = write_painted(tmp_path / "red.glb", 1, (1, 0, 0), 9)
    green = write_painted(tmp_path / "green.ply", 2, (0, 1, 0), 16)
    out, strip = tmp_path / "out", tmp_path / "f.png"
    options = "--steps", 5, "--morph", "--plain", "--filmstrip", strip, "--size", 64
    assert run("interpolate", red, green, "--out", out, *options).code == 0

    steps = [read_shape(out / f"00{step}.ply", appearance=True) for step in range(5)]
    for step, seed in ((steps[0], 1), (steps[-1], 2)):
        real = generate("chair", seed)
        unit = (real.vertices - real.bounds().mean(axis=0)) / real.extents().max()
        assert len(step.faces) == len(real.faces)
        assert KDTree(unit).query(step.vertices)[0].max() < 1e-5
    assert all(np.abs(step.bounds()).max() < 0.50001 for step in steps)
    colours = np.array([step.parts[0].vertex_colours.mean(axis=0) for step in steps])
    assert np.allclose(colours[:, 0], [255, 255, 128, 0, 0], atol=1)
    assert np.allclose(colours[:, 1], [0, 0, 128, 255, 255], atol=1)

    morphed, decoded, plain = np.split(imageio.imread(strip), 3)
    assert is_orange(morphed[:, :64]).any() and not is_blue(morphed).any()
    assert is_blue(decoded).mean() > 0.05 and is_orange(plain).mean() > 0.02


def test_depth_maps_are_not_morphed(chairs, tmp_path):
    imageio.imwrite(tmp_path / "a.png", np.zeros((64, 64), np.uint8))
    result = run("interpolate", tmp_path / "a.png", chairs[0], "--out", tmp_path / "out", "--morph")
    assert result.code == 2 and "--morph is for meshes" in result.err
