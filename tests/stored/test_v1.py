"""What version 0.1.0 stored opens whole. Never write the files in `v1` again with later code."""

import json
import shutil
from contextlib import closing
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

from qae_studio.files.checkpoint import restore_checkpoint
from qae_studio.files.landmarks import Landmark, encode_csv, encode_slicer, read_csv
from qae_studio.files.manifest import encode_manifest, read_manifest
from qae_studio.files.model_file import load_model
from qae_studio.files.project import read_project, write_project
from qae_studio.geometry.generated import generate
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.domains.voxels import Voxels
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.modalities import training_modality
from qae_studio.session import runs
from qae_studio.workflows.paper.records import load_record
from qae_studio.workflows.train import run as training

V1, CPU = Path(__file__).with_name("v1"), torch.device("cpu")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy, in the place that its runs name."""
    folder = shutil.copytree(V1, tmp_path.resolve() / "v1")
    for record in folder.glob("runs/*/run.json"):
        record.write_text(record.read_text().replace("/projects/released", folder.as_posix()))
    monkeypatch.setenv(runs.FOLDER_VARIABLE, str(folder / "runs"))
    return folder


def stored(path):
    return json.loads(path.read_bytes())


def description(path, kind):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()[f"qae_studio_{kind}"])


def assert_holds(new, old):
    """Every value that was stored. Later versions may add fields."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert (new.as_posix() if isinstance(new, Path) else new) == old


@pytest.mark.parametrize("name", ["voxels", "depth", "mask"])
def test_a_model_has_all_it_had_and_gives_the_same_answers(name):
    path = V1 / f"{name}.safetensors"
    model, tensors, old = load_model(path, CPU), load_file(path), description(path, "model")
    now = vars(model) | {
        "format": 1,
        "representation": model.representation,
        "architecture": asdict(model.network.architecture),
        "categories": [asdict(kind) for kind in model.kinds],
        "settings": asdict(model.settings),
        "lesson_categories": model.lessons.categories if model.lessons else [],
    }
    assert_holds(now, old)
    assert not (model.is_general or model.settings.is_guided)
    if name == "voxels":
        lessons = tensors.pop("lessons")
        assert model.categories == ("chair", "taught")
        assert torch.equal(model.lessons.portraits[:, : lessons.shape[1]].half(), lessons)
    torch.testing.assert_close(model.network.state_dict(), tensors, check_dtype=False)

    answers = stored(V1 / "answers.json")[name]
    cells = np.indices((model.resolution,) * old["architecture"]["dimensions"])
    wedge = (cells.sum(axis=0) < model.resolution) & (cells[0] < model.resolution / 2)
    code = model.encode(wedge[None])
    np.testing.assert_allclose(code, answers["code"], atol=1e-3)
    np.testing.assert_allclose(model.decode(code).flat[::97], answers["decoded"], atol=1e-5)


def test_a_run_has_its_plan_and_its_curves(folder):
    (_, run), errors = runs.list_runs()
    old = stored(run.folder / "run.json")
    unreadable = {path.as_posix(): cause for path, cause in run.unreadable.items()}
    now = vars(run) | {"format": 1, "plan": asdict(run.plan), "unreadable": unreadable}
    assert run.started == datetime.fromisoformat(old.pop("started")) and not errors
    assert_holds(now, old)
    with np.load(run.folder / "trace.npz") as arrays:
        assert len(arrays) == 6
        np.testing.assert_equal({k: getattr(runs.load_trace(run), k) for k in arrays}, dict(arrays))


@pytest.mark.parametrize("number", [1, 2], ids=["obj", "stl"])
def test_a_checkpoint_goes_on_from_where_it_stopped(folder, monkeypatch, number):
    def narrow(self, categories, usual=Voxels.architecture):
        sizes = {"encoder_widths": (4, 4), "view_size": 8, "decoder_widths": (1,)}
        return replace(usual(self, categories), **sizes)

    def restore(trainer, path):
        restore_checkpoint(trainer, path)
        torch.testing.assert_close(trainer.state(), load_file(path), rtol=0, atol=0)
        now = {"format": 1, "settings": asdict(trainer.settings), "data": trainer.data.fingerprint}
        assert_holds(vars(trainer) | now, description(path, "checkpoint"))

    monkeypatch.setattr(Voxels, "architecture", narrow)
    monkeypatch.setattr(training, "restore_checkpoint", restore)
    run = runs.list_runs()[0][-number]
    request = training.TrainRequest(
        run.plan.paths, run.model_path, run.plan.aligned, device="cpu", resume=True
    )
    with closing(training.run_training(request)) as begun:
        events = [next(event for event in begun if isinstance(event, training.Progress))]
    monkeypatch.setattr(training, "restore_checkpoint", restore_checkpoint)
    events += training.run_training(request)  # from a checkpoint that this version wrote
    assert [event.step for event in events if isinstance(event, training.Progress)] == [4, 5, 6]
    model = load_model(run.model_path, CPU)
    assert model.settings == run.plan.settings and [row.step for row in model.history] == [1, 6]


@pytest.mark.parametrize("name", ["voxels 16", "voxels 32", "voxels 64", "depth", "mask"])
def test_a_checkpoint_of_full_size_would_fit(name):
    representation, _, side = name.partition(" ")
    settings = TrainSettings.usual(representation, resolution=int(side or 32), warm_start=False)
    modality = training_modality(settings)
    chair = Example(modality.packed(modality.of_mesh(generate("chair", 0))))
    data = Dataset([chair] * 2, modality.side, CPU)
    state = Trainer(data, None, [Category("chair")], settings).state()
    shapes = {key: list(tensor.shape) for key, tensor in state.items()}
    assert shapes == stored(V1 / "checkpoint-shapes.json")[name]


@pytest.mark.parametrize("name", ["library.qaeproj", "full.qaeproj"])
def test_a_project_saved_again_has_all_it_had(folder, name):
    write_project(folder / "again.qaeproj", read_project(folder / name))
    old = stored(folder / name) | {"saved_in": folder.as_posix()}
    assert_holds(stored(folder / "again.qaeproj"), old)


def test_a_projects_files_are_found_beside_it(folder):
    project = read_project(folder / "full.qaeproj")
    (point,) = project.landmarks.points
    named = project.model_path, project.depth_model_path, project.landmarks.model_path
    meshes = point.anchor, *point.corrections, *(row.path for row in project.rows)
    assert all(path.is_file() and path.is_relative_to(folder) for path in (*named, *meshes))


@pytest.mark.parametrize("name", ["alignment.json", "aligned/alignment.json"])
def test_a_manifest_saved_again_has_all_it_had_and_its_receipts_hold(folder, name):
    rows = read_manifest(folder / name)
    assert_holds(json.loads(encode_manifest(rows, folder / name)), stored(folder / name))
    for row in rows:
        assert row.source_path.is_file() and not (row.corrected or row.extra or row.unreadable)
        assert row.status == "failed" or row.receipt.seal.holds(row.source_path)


def test_landmarks_are_read_and_written_as_they_were():
    assert read_csv(V1 / "points.csv") == [
        Landmark("siège", (32, 36)),
        Landmark("=top", (36.5, 10)),
    ]
    for name, dimensions in (("matches.csv", 2), ("matches-3d.csv", 3)):
        matches = read_csv(V1 / name)
        assert [(each.shape, each.name) for each in matches] == [
            ("seat", "siège"),
            ("seat", "=top"),
        ]
        assert encode_csv(matches, dimensions) == (V1 / name).read_bytes()
    markups = stored(V1 / "slicer/seat.mrk.json")
    points = [Landmark(p["label"], p["position"]) for p in markups["markups"][0]["controlPoints"]]
    assert json.loads(encode_slicer(points, "LPS")) == markups


def test_a_record_of_bench_paper_counts_as_finished():
    old = stored(V1 / "mask.json")
    del old["format"], old["digest"]
    assert asdict(load_record(V1 / "mask.json")) == old
