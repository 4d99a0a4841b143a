import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

from filelock import FileLock

from qae_studio.errors import FileError
from qae_studio.files.reading import read_shapes
from qae_studio.runtime import workers
from tests.runtime.worker_jobs import hold, loaded_modules, misbehave
from tests.workflows.batches import write_obj


def test_results_keep_their_order_and_a_failure_costs_one_file(tmp_path):
    paths = [write_obj(tmp_path / f"{width}.obj", width) for width in range(1, 8)]
    paths[5].write_text("")
    results = list(read_shapes(paths, then=misbehave))
    assert [path for path, _ in results] == paths
    outcomes = [r.cause if isinstance(r, FileError) else r for _, r in results]
    assert outcomes == [
        1,
        "the reader crashed or ran out of memory",
        "there is not enough memory for it",
        "could not be processed (KeyError: 'surprise')",
        5,
        "the file is empty",
        7,
    ]


def test_workers_are_reused_follow_the_working_directory_and_stay_light(tmp_path, monkeypatch):
    ((_, (first, _)),) = read_shapes([write_obj(tmp_path / "a.obj")], then=loaded_modules)
    monkeypatch.chdir(tmp_path)
    ((_, (second, modules)),) = read_shapes([Path("a.obj")], then=loaded_modules)
    assert first == second
    assert not modules & {"torch", "PySide6"}


def test_look_ahead_is_bounded_and_closing_leaves_no_thread(tmp_path):
    threads = threading.active_count()
    paths = iter([write_obj(tmp_path / "a.obj")] * 100)
    results = read_shapes(paths)
    assert len(next(results)[1].faces) == 4
    results.close()
    assert len(list(paths)) >= 100 - workers.LOOK_AHEAD - 1
    assert threading.active_count() == threads


def test_cancelling_ends_a_busy_worker(tmp_path):
    lock = tmp_path / "lock"
    results = read_shapes(
        [write_obj(tmp_path / "a.obj")],
        then=partial(hold, lock),
        cancelled=lock.with_suffix(".held").exists,
    )
    assert list(results) == []
    with FileLock(lock, timeout=20) as free:
        assert free.is_locked


def test_a_busy_worker_dies_with_a_killed_parent(tmp_path):
    lock = tmp_path / "lock"
    program = (
        "import sys; from functools import partial; from pathlib import Path;"
        "from qae_studio.files.reading import read_shapes;"
        "from tests.runtime.worker_jobs import hold;"
        "list(read_shapes([Path(sys.argv[1])], then=partial(hold, Path(sys.argv[2]))))"
    )
    command = [sys.executable, "-c", program, write_obj(tmp_path / "a.obj"), lock]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as parent:
        while not lock.with_suffix(".held").exists():
            assert parent.poll() is None
            time.sleep(0.02)
        parent.kill()
    with FileLock(lock, timeout=20) as free:
        assert free.is_locked


def test_no_more_workers_start_than_there_are_files(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "WORKERS", 64)
    monkeypatch.setattr(workers, "LOOK_AHEAD", 128)
    workers.end_idle_workers()
    assert len(list(read_shapes([write_obj(tmp_path / "a.obj")] * 2))) == 2
    assert 1 <= len(workers._idle) <= 2


def test_a_worker_that_was_started_ahead_gets_the_work_with_its_modules_loaded(tmp_path):
    workers.end_idle_workers()
    for _ in range(2):
        workers.start_workers(1, "wave")
    (started,) = workers._idle
    ((_, (pid, modules)),) = read_shapes([write_obj(tmp_path / "a.obj")], then=loaded_modules)
    assert pid == started.process.pid and "wave" in modules
