import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from qae_studio.cli.app import main
from qae_studio.files.meshes import encode_mesh
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.inference.models import open_model
from qae_studio.learning.settings import TrainSettings
from qae_studio.workflows.train.run import TrainRequest, checkpoint_path, run_training

QUICK = ("--resolution", 16, "--latent-size", 32, "--batch-size", 12)


def status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def write_chairs(folder, seeds, turned):
    folder.mkdir()
    for seed in seeds:
        turn = ROTATIONS[np.random.default_rng(seed).integers(24) if turned else 0]
        (folder / f"{seed}.ply").write_bytes(
            encode_mesh(generate("chair", seed).moved(turn), ".ply")
        )
    return folder


def test_a_model_trained_from_scratch_with_one_aligned_chair_sets_new_chairs_upright(
    tmp_path, capsys
):
    messy = write_chairs(tmp_path / "messy", range(1, 36), turned=True)
    (messy / "broken.stl").touch()
    upright, out = write_chairs(tmp_path / "upright", [0], turned=False), tmp_path / "m.safetensors"
    options = "--aligned", upright, "--steps", 120, "--from-scratch", *QUICK
    assert status("train", messy, "--out", out, *options) == 1
    assert "broken.stl" in capsys.readouterr().err
    assert not checkpoint_path(out).exists()

    new = write_chairs(tmp_path / "new", range(100, 112), turned=False)
    assert status("evaluate", new, "--model", out, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert result["shapes"] == 12
    assert len(result["wrong"]) == round(12 * result["alignment_error"]) <= 2


def test_an_interrupted_run_is_kept_and_resumed_with_its_own_settings(tmp_path, capsys):
    chairs, out = write_chairs(tmp_path / "in", range(3), turned=True), tmp_path / "m.safetensors"
    settings = TrainSettings(steps=6, resolution=16, latent_size=8, batch_size=4)
    run = run_training(TrainRequest([chairs], out, settings=settings, device="cpu"))
    assert list(islice(run, 3 + 1 + 4))[-1].step == 4
    run.close()
    assert not out.exists()

    assert status("train", chairs, "--out", out) == 2
    assert "--resume" in capsys.readouterr().err
    assert status("train", chairs / "0.ply", "--out", out, "--resume") == 1
    assert "other shapes" in capsys.readouterr().err
    assert status("train", chairs, "--out", out, "--resume") == 0
    assert open_model(out).settings == settings

    earlier = out.read_bytes()
    assert status("train", chairs, "--out", out, "--steps", 1) == 2
    assert status("train", chairs, "--out", chairs / "0.ply", "--overwrite") == 2
    assert out.read_bytes() == earlier


@pytest.fixture
def interrupted(tmp_path, monkeypatch, request):
    """A run on lamps, with an aligned one outside their folder, named by a relative path."""
    chairs, out = write_chairs(tmp_path / "in", range(3), turned=True), tmp_path / "m.safetensors"
    write_chairs(tmp_path / "upright", [3], turned=False)
    monkeypatch.chdir(tmp_path)
    settings = TrainSettings(steps=3, resolution=16, latent_size=8, batch_size=4)
    settings = replace(settings, from_scratch=getattr(request, "param", False))
    run = run_training(TrainRequest([chairs], out, [Path("upright")], settings, "lamp", "cpu"))
    assert list(islice(run, 4 + 1 + 1))[-1].step == 1
    run.close()
    monkeypatch.chdir(chairs)
    return chairs, out


def test_a_resumed_run_keeps_its_category_and_aligned_shapes(interrupted, capsys):
    chairs, out = interrupted
    again = "--steps", 9, "--batch-size", 4, "--no-distort"
    assert status("train", chairs, "--out", out, "--resume", *again) == 0
    model, said = open_model(out), capsys.readouterr().err
    assert (list(model.categories), model.settings.steps) == (["lamp"], 3)
    assert "keeps --steps as it began, 3" in said and "--distort" in said
    assert "--batch-size" not in said and "--latent-size" not in said


def test_a_resumed_run_can_be_renamed_and_shown_its_moved_shapes(interrupted, tmp_path, capsys):
    chairs, out = interrupted
    moved = shutil.move(tmp_path / "upright", tmp_path / "moved")
    resume = "train", chairs, "--out", out, "--resume"
    assert status(*resume) == 2
    assert "name them with --aligned" in capsys.readouterr().err
    assert status(*resume, "--aligned", moved, "--category", "shape") == 0
    assert list(open_model(out).categories) == ["shape"]


@pytest.mark.parametrize("interrupted", [True], indirect=True)
def test_a_checkpoint_of_the_first_release_is_resumed_from_scratch(interrupted, tmp_path):
    chairs, out = interrupted
    with reading_tensors(checkpoint_path(out), "checkpoint", 2) as (tensors, stored):
        old = {key: stored[key] for key in ("settings", "data", "step", "seconds", "history")}
    del old["settings"]["from_scratch"]
    write_tensors(checkpoint_path(out), "checkpoint", 1, tensors, old)
    named = "--aligned", tmp_path / "upright", "--category", "stool"
    assert status("train", chairs, "--out", out, "--resume", *named) == 0
    model = open_model(out)
    assert (model.categories, model.settings.from_scratch, model.terms) == (("stool",), True, "")


def test_with_nothing_to_resume_it_says_so_and_takes_the_usual_settings(tmp_path, capsys):
    chairs, out = write_chairs(tmp_path / "in", range(2), turned=False), tmp_path / "m.safetensors"
    masks = "--representation", "mask", "--steps", 1
    assert status("train", chairs, "--out", out, "--resume", *masks) == 0
    assert "this is a new run" in capsys.readouterr().err
    assert open_model(out, "cpu", "mask").settings == TrainSettings.usual("mask", steps=1)


def test_evaluate_tells_a_common_frame_from_the_right_one(tmp_path, capsys):
    for seed in range(4):
        lying = generate("chair", seed).moved(ROTATIONS[9])
        (tmp_path / f"{seed}.obj").write_bytes(encode_mesh(lying, ".obj"))
    assert status("evaluate", tmp_path, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["alignment_error"], result["coalignment_error"]) == (1, 0)
    assert 0 < result["squared_error"] < 0.1 < result["iou"]


def test_a_mistyped_command_is_a_wrong_call(capsys):
    assert status("allign", ".") == 2
    assert "allign" in capsys.readouterr().err


def test_help_loads_neither_torch_nor_qt():
    command = [sys.executable, "-X", "importtime", "-m", "qae_studio", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "align" in result.stdout and "typer" in loaded
    assert not loaded & {"torch", "PySide6", "vtkmodules"}
