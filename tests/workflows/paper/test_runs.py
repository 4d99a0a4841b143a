import json
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from qae_studio.errors import FileError
from qae_studio.geometry.packing import unpack
from qae_studio.geometry.planar import turn_depth
from qae_studio.learning.settings import TrainSettings
from qae_studio.modalities import DepthModality, MeshModality
from qae_studio.workflows.paper import plan
from qae_studio.workflows.paper.job import Job, carry_out, training_examples
from qae_studio.workflows.paper.plan import Run
from qae_studio.workflows.paper.records import Record, Scores, load_record
from qae_studio.workflows.paper.shapes import Shapes, generated_samples
from qae_studio.workflows.paper.study import steps_in_equal_time
from qae_studio.workflows.paper.tables import table_1, table_2
from qae_studio.workflows.paper.turns import turned_shell
from qae_studio.workflows.paper.warm_start import landings
from qae_studio.workflows.paper.wide_chairs import narrowed


@pytest.fixture
def job(tmp_path):
    samples = generated_samples("chair", range(8), MeshModality(16))
    shapes = Shapes("chair", "generated", "meshes", samples[:4], samples[4:6], samples[6:])
    settings = TrainSettings(steps=4, batch_size=2, resolution=16, distort=False, warm_start=False)
    return Job(shapes, settings, 0.5, 2, "cpu", tmp_path / "run.json")


def record(error=1.0, wrong=0, seconds=1.0, setup=0.0):
    frames = [3] * (100 - wrong) + [4] * wrong
    scores = Scores([], [], [error], [error], frames, frames)
    return Record({"steps": 100}, "cpu", 1, 1, 0, setup, seconds, [], scores, scores, "")


def test_only_the_marked_shapes_are_left_aligned(job):
    pairs = list(zip(training_examples(job), job.shapes.train, strict=True))
    assert sum(example.aligned for example, _ in pairs) == 2
    assert all(e.packed == (s.upright if e.aligned else s.packed) for e, s in pairs)


def test_a_stopped_run_goes_on_to_the_same_scores_and_keeps_its_clock(job, tmp_path):
    calls = count(1)
    carry_out(job, lambda: next(calls) == 3)
    assert load_record(job.record) is None
    carry_out(job, lambda: next(calls) < 0)
    assert next(calls) == 5  # only the last step was left

    unbroken = replace(job, record=tmp_path / "unbroken.json")
    carry_out(unbroken, lambda: False)
    resumed = load_record(job.record)
    assert resumed.test == load_record(unbroken.record).test
    assert resumed.setup_seconds <= resumed.history[0].seconds <= resumed.seconds
    assert not list(tmp_path.glob("*.checkpoint"))


def test_a_damaged_run_is_not_finished_and_a_newer_one_is_refused(job, tmp_path):
    (tmp_path / "run.safetensors.checkpoint").write_bytes(b"damaged")
    carry_out(job, lambda: False)
    stored = json.loads(job.record.read_text())
    assert load_record(job.record)
    for text in ("", "[]", json.dumps(stored | {"seconds": 0})):
        job.record.write_text(text)
        assert load_record(job.record) is None
    job.record.write_text(json.dumps(stored | {"format": 2}))
    with pytest.raises(FileError, match="update"):
        load_record(job.record)


def test_the_warm_start_alone_takes_its_frame_from_the_training_shapes():
    """More test shapes lie in another pose, and would outvote them if they had a say."""
    samples = generated_samples("chair", range(24), MeshModality(16))
    train = [sample._replace(turn=0, packed=sample.upright) for sample in samples[:10]]
    test = [s._replace(turn=9, packed=turned_shell(s.upright, 9, 16)) for s in samples[10:]]
    shapes = Shapes("chair", "generated", "meshes", train, [], test)
    assert landings(shapes, TrainSettings(resolution=16)).count(0) >= 13


def test_equal_time_is_that_of_the_slower_rival():
    pacer = record(seconds=11, setup=1)
    assert steps_in_equal_time(pacer, record(seconds=21), record(seconds=31)) == 300


def test_the_full_plan_trains_the_default_as_it_is_and_first_seeds_first():
    runs = plan.runs_for(plan.FULL)
    assert [run.seed for run in runs] == sorted(run.seed for run in runs)
    assert all(runs.index(other) < runs.index(run) for run in runs for other in run.needs)
    for run in runs:
        if run.method == "default":
            changes = {"seed": run.seed, "from_scratch": run.representation == "voxels"}
            assert run.settings(plan.FULL) == TrainSettings.usual(run.representation, **changes)


def test_the_tables_give_each_figure_beside_its_rival():
    errors = {"ae2": 1.0, "qae": 0.81, "warm": 0.8}
    records = {Run(*c, method): record(e) for c in plan.COLUMNS for method, e in errors.items()}
    text = table_1(records)
    assert text.count("19.0%") == 12 and text.count("20.0%") == 13  # one is the paper's

    wrongs = {("chair", 0): 2, ("chair", 1): 4, ("car", 0): 8}
    text = table_2(
        {Run("voxels", c, "default", s): record(wrong=n) for (c, s), n in wrongs.items()},
        {Run("voxels", "chair", "default", s): record(wrong=5 + s).test.frames for s in (0, 1)},
    )
    header = next(line for line in text.splitlines() if "|" in line)
    rows = {line.split("|")[1].strip(): line for line in text.splitlines() if "|" in line}
    titles, cells = (
        [cell.strip() for cell in line.split("|")] for line in (header, rows["chairs 3D"])
    )
    assert cells[titles.index("Warm start alone")] == "5.5% (5.0–6.0)"
    assert cells[titles.index("Default of train")] == "3.0% (2.0–4.0)"
    assert " 8.0% " in rows["cars 3D"]


def test_the_control_is_the_wide_chair_in_the_same_turn_but_narrower():
    (wide,) = generated_samples("wide_chair", [4], DepthModality())
    control = narrowed(4, wide.turn)
    wide_box, box = (np.ptp(np.argwhere(unpack(s.upright)), axis=0) for s in (wide, control))
    assert box[1] / box[0] < 0.85 * wide_box[1] / wide_box[0]
    turned = turn_depth(unpack(control.upright) / 255, 10 * wide.turn) > 0
    assert (turned != (unpack(control.packed) > 0)).mean() < 0.05
