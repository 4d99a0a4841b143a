import numpy as np
from PIL import Image

from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.generated import generate
from tests.cli.batch_runs import run
from tests.depth_images import iou, pixels_of, upright


def write(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_mesh(generate("chair", seed), path.suffix))
    return path


def test_a_mask_is_white_on_black_where_the_depth_map_is(tmp_path):
    mesh = write(tmp_path / "in" / "oak" / "chair.v2.obj", 0)
    for kind in ("depth", "mask"):
        assert run("render", mesh.parents[1], "--out", tmp_path / kind, "--kind", kind).code == 0
    depth, mask = (pixels_of(tmp_path / kind / "chair.v2.png") for kind in ("depth", "mask"))
    assert depth.shape == (64, 64) and np.abs(depth / 255 - upright(0)).mean() < 1e-3
    assert np.array_equal(mask, 255 * (depth > 0))


def test_shared_stems_and_a_broken_file_cost_nothing_else(tmp_path):
    for seed, name in enumerate(("a/chair.obj", "b/Chair.ply", "c/chair-2.glb")):
        write(tmp_path / "in" / name, seed)
    (tmp_path / "in" / "broken.stl").write_bytes(b"")
    result = run("render", tmp_path / "in", "--out", tmp_path / "out", "--kind", "mask")
    assert result.code == 1 and "broken.stl: the file is empty" in result.err
    assert "became Chair-3.png" in result.out and "3 images" in result.out
    for seed, name in enumerate(("chair.png", "Chair-3.png", "chair-2.png")):
        assert iou(pixels_of(tmp_path / "out" / name), upright(seed)) > 0.98


def test_only_our_own_image_is_ever_replaced_and_only_when_asked(tmp_path):
    call = "render", write(tmp_path / "chair.obj", 0), "--out", tmp_path
    assert [run(*call).code, run(*call).code] == [0, 0]
    refused = run(*call, "--kind", "mask")
    assert refused.code == 1 and "--overwrite" in refused.err
    assert run(*call, "--kind", "mask", "--overwrite").code == 0
    assert set(pixels_of(tmp_path / "chair.png").ravel()) == {0, 255}

    Image.new("RGB", (8, 8), "brown").save(tmp_path / "chair.png")
    assert run(*call, "--overwrite").code == 1
    assert pixels_of(tmp_path / "chair.png").shape == (8, 8, 3)
