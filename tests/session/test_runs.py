import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files.discover import find_sources
from qae_studio.learning.settings import TrainSettings
from qae_studio.session import runs
from tests.workflows.batches import write_obj

PLAN = runs.Plan("Stühle", (Path("a b.obj"),), (Path("a b.obj"),), TrainSettings(pooling="none"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv(runs.FOLDER_VARIABLE, str(tmp_path / "runs"))


def test_runs_come_back_newest_first_with_their_plans():
    assert runs.list_runs() == ([], [])
    made = [runs.create_run(PLAN) for _ in range(2)]
    found, errors = runs.list_runs()
    assert [run.folder for run in found] == [made[1].folder, made[0].folder] and not errors
    assert vars(found[0].plan) == vars(PLAN)


def test_only_a_run_that_did_not_end_is_offered_for_resuming():
    run = runs.create_run(PLAN)
    assert runs.interrupted_run().folder == run.folder
    runs.save_run(replace(run, state="cancelled"))
    assert runs.interrupted_run() is None
    runs.save_run(run)
    run.model_path.write_bytes(b"killed just after the model was written")
    assert runs.interrupted_run() is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer"),
        ({"plan": None}, "not a readable"),
        ({"state": 3}, "not a readable"),
    ],
)
def test_one_bad_record_hides_no_other_run(change, cause):
    good, bad = runs.create_run(PLAN), runs.create_run(PLAN)
    record = bad.folder / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    found, (error,) = runs.list_runs()
    assert [run.folder for run in found] == [good.folder]
    assert error.path == record and cause in error.cause
    assert runs.create_run(PLAN).number == 3


def test_a_trace_comes_back_and_a_cut_one_is_empty():
    run = runs.create_run(PLAN)
    runs.save_trace(run, runs.Trace(np.array([[1, 0.5], [7, 0.2]]), agreement=0.75))
    trace = runs.load_trace(run)
    assert (trace.step, trace.agreement, trace.mean) == (7, 0.75, None)
    stored = run.folder / "trace.npz"
    stored.write_bytes(stored.read_bytes()[:100])
    assert runs.load_trace(run).step == 0


def test_a_run_on_an_archive_finds_its_files_after_the_cache_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("QAE_STUDIO_CACHE", str(tmp_path / "cache"))
    folder = write_obj(tmp_path / "in/a.obj").parent
    (source,) = find_sources([shutil.make_archive(tmp_path / "pack", "zip", folder)])
    run = runs.create_run(replace(PLAN, paths=(source.path,)))
    shutil.rmtree(tmp_path / "cache")
    assert runs.load_run(run.folder).plan.paths == (source.path,) and source.path.is_file()
