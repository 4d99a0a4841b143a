from dataclasses import replace

import pytest
from PIL import Image

from qae_studio.geometry.frames import Frame
from qae_studio.geometry.generated import generate
from qae_studio.workflows.paper import plan
from tests.cli.batch_runs import run

STEPS = {"steps": 2, "batch_size": 2, "resolution": 16}
SMALL = dict.fromkeys(("voxels", "depth", "mask"), STEPS)
TOY = plan.Plan(SMALL, SMALL, {"voxels": 2}, {}, validated=2, wide_chairs=3)


def write_modelnet(root):
    for seed in range(12):
        chair = generate("chair", seed).moved(Frame.with_up("+Z").matrix)
        lines = [f"OFF\n{len(chair.vertices)} {len(chair.faces)} 0"]
        lines += [f"{x} {y} {z}" for x, y, z in chair.vertices]
        lines += [f"3 {a} {b} {c}" for a, b, c in chair.faces]
        path = root / "chair" / ("train" if seed < 10 else "test") / f"chair_{seed}.off"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines))
    (root / "chair" / "train" / "broken.off").write_text("OFF\n")


def test_the_paper_from_a_users_folder_and_again_without_training(tmp_path, monkeypatch):
    data, out = tmp_path / "ModelNet10", tmp_path / "out"
    write_modelnet(data)
    monkeypatch.setattr(plan, "QUICK", TOY)
    command = "bench", "paper", "--data", data, "--out", out, "--quick", "--jobs", 1

    first = run(*command)
    assert first.code == 0, first.err
    assert "broken.off" in first.err and "`broken.off`" in first.out
    assert "Skipped cars 3D" in first.out and "| control " in first.out
    assert not {"target", "met", "missed"} & set(first.out.split())
    assert (out / "results.md").read_text("utf-8").endswith(first.out)
    assert str(tmp_path) not in first.out and "finished" not in first.out
    for part in ("figure4", "figure5", "figure9"):
        assert f"({part}.png)" in first.out
        with Image.open(out / f"{part}.png") as picture:
            assert picture.convert("L").getextrema()[0] < 128

    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "new cache"))
    again = run(*command)
    assert "Training" not in again.err
    assert again.out == first.out

    next(out.glob("runs/voxels-chair-aligned-1-*.safetensors")).write_bytes(b"damaged")
    longer = SMALL | {"mask": STEPS | {"steps": 3}}
    monkeypatch.setattr(plan, "QUICK", replace(TOY, compared=longer))
    changed = run(*command, "--only", "table1,table2")
    trained = [line for line in changed.err.splitlines() if line.startswith("Training")]
    assert trained == ["Training chairs 3D, QAE, 5% aligned, seed 1: 2 steps"]
    assert "Only 24 of the 28 runs are finished" in changed.out


@pytest.mark.parametrize("name", ["results.md", "figure5.png"])
def test_a_file_of_the_users_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = run("bench", "paper", "--quick", "--out", tmp_path)
    assert result.code == 2 and name in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["paper"], "--data"),
        (["paper", "--quick", "--only", "table3"], "table3"),
        (["speed", "--quick", "--data", "a"], "python -m benchmarks speed"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, cause):
    result = run("bench", *arguments)
    assert result.code == 2 and cause in result.err
