import errno
import os
import shutil
from pathlib import Path

import pytest

from qae_studio.errors import FileError
from qae_studio.workflows.export import ledger
from tests.workflows.batches import (
    HALF,
    assert_manifest_agrees,
    contents,
    exported,
    png,
    texture_of,
    write_obj,
)


@pytest.fixture
def sources(tmp_path):
    colours = ("red", "blue", "green")
    return [write_obj(tmp_path / c / f"{c}.obj", n + 1, c) for n, c in enumerate(colours)]


def before_each_move(monkeypatch, action):
    move = Path.replace

    def watched(path, target):
        action(target)
        return move(path, target)

    monkeypatch.setattr(Path, "replace", watched)


@pytest.mark.parametrize("replacing", [False, True])
def test_every_state_that_a_kill_can_leave_is_true_and_resumes(
    tmp_path, monkeypatch, sources, replacing
):
    out, states = tmp_path / "out", []
    if replacing:
        exported(sources, out)
        write_obj(sources[0], 1, "white")

    def snapshot(_):
        state = tmp_path / f"state-{len(states)}"
        states.append(shutil.copytree(out, state, ignore=shutil.ignore_patterns("lock")))

    with monkeypatch.context() as patch:
        before_each_move(patch, snapshot)
        exported(sources, out, HALF, overwrite=replacing)

    assert len(states) > len(sources)
    for state in states:
        if replacing:
            assert_manifest_agrees(state)
        rows = exported(sources, state, HALF, overwrite=replacing)
        assert [row.status for row in rows] == ["aligned"] * 3
        assert contents(state) == contents(out)


def test_ctrl_c_at_any_move_leaves_a_true_manifest(tmp_path, monkeypatch, sources):
    for stop_at in range(4):
        out, moves = tmp_path / f"out-{stop_at}", iter(range(99))
        exported(sources, out)

        def interrupt(_, moves=moves, stop_at=stop_at):
            if next(moves) == stop_at:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            before_each_move(patch, interrupt)
            exported(sources, out, HALF, overwrite=True)
        assert len(assert_manifest_agrees(out)) == 3
        assert not list(out.glob(".*"))


def test_a_full_disk_stops_the_batch_and_it_goes_on_later(tmp_path, monkeypatch, sources):
    out, full = tmp_path / "out", []

    def fill(target):
        if full or target.name == "blue.obj":
            full.append(target)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(FileError, match=r"space|full"):
        before_each_move(patch, fill)
        exported(sources, out)
    assert [path.name for path in full] == ["blue.obj", "alignment.json"]
    assert [row.output for row in ledger.Ledger(out).rows] == ["red.obj"]

    exported(sources, out)
    assert len(assert_manifest_agrees(out)) == 3
    assert texture_of(out / "blue.obj") == png("blue")
    assert not list(out.glob(".*"))


def test_the_manifest_is_written_twice_at_most_however_many_files(tmp_path, monkeypatch):
    sources = [write_obj(tmp_path / f"in/{number}.obj") for number in range(12)]
    exported(sources, tmp_path / "out")
    moved = []
    before_each_move(monkeypatch, lambda target: moved.append(target.name))
    exported(sources, tmp_path / "out", HALF, overwrite=True)
    assert moved.count("alignment.json") == 2
