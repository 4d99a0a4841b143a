"""Threads stand in for torchrun's processes, each of which would load torch anew."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from qae_studio.errors import UsageError
from qae_studio.files.copy_options import CopyOptions
from qae_studio.inference import posing
from qae_studio.inference.models import open_model
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.runtime.distributed import ProcessGroup
from qae_studio.workflows.align.batch import AlignOptions, align, find_batch
from qae_studio.workflows.export import ExportItem, export, exporter
from qae_studio.workflows.export.drafts import drafted
from tests.depth_images import write_depth
from tests.workflows.batches import (
    HALF,
    QUARTER,
    assert_manifest_agrees,
    contents,
    edit_manifest,
    write_library,
    write_obj,
)


def on_ranks(size, work):
    """Each rank's finished future. One that raises ends the others' waits, as a process does."""
    barrier, posted = threading.Barrier(size, timeout=60), [b""] * size

    class Threads(ProcessGroup):
        def _gather(self, data):
            posted[self.rank] = data
            barrier.wait()
            parts = list(posted)
            barrier.wait()
            return parts

    def member(rank):
        try:
            return work(Threads(rank, size))
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(size) as pool:
        return [pool.submit(member, rank) for rank in range(size)]


def aligned(size, model, folders, out, copies=None, **options):
    sources, asked = find_batch(folders, out), AlignOptions(copies=copies or CopyOptions())
    ranks = on_ranks(
        size,
        lambda processes: list(align(model, sources, out, asked, processes=processes, **options)),
    )
    rows, *others = (rank.result() for rank in ranks)
    assert not any(others)
    return rows


@pytest.fixture
def library(tmp_path):
    return write_library(tmp_path / "in")


@pytest.fixture
def posed(monkeypatch):
    """Lists the thread that posed each shape."""
    threads = []

    def weigh(model, survey, **options):
        threads.append(threading.get_ident())
        odds = np.random.default_rng(survey.scan.points.view(np.uint32)[0, :9]).dirichlet(
            [0.3] * 24
        )
        return Evidence(survey.frame, odds + 1e-6)

    monkeypatch.setenv("QAE_STUDIO_CACHE", os.devnull)  # so that every run weighs its share
    monkeypatch.setattr(posing, "weigh", weigh)
    return threads


@pytest.fixture
def staged_in_turn(monkeypatch):
    """Lists the sources whose copies the leader had to stage itself."""
    paths, run_in_workers = [], exporter.run_in_workers

    def watched(jobs, *arguments):
        paths.extend(path for _, path, _ in jobs)
        return run_in_workers(jobs, *arguments)

    monkeypatch.setattr(exporter, "run_in_workers", watched)
    return paths


def test_ranks_convert_and_draw_what_one_process_does(model, library, tmp_path, posed):
    copies = CopyOptions("mm", "cm", convert="glb", thumbnails=True)
    for size in (1, 2, 2):
        rows = aligned(size, model, library[1:], tmp_path / str(size), copies)
        assert {(row.scale, row.unit) for row in rows} == {(0.001, 1)}
    assert len(contents(tmp_path / "1")) == 9
    assert contents(tmp_path / "2") == contents(tmp_path / "1")


def test_ranks_share_the_posing_and_the_writing(model, library, tmp_path, posed, staged_in_turn):
    aligned(3, model, library, tmp_path / "out")
    assert sorted(map(posed.count, set(posed))) == [5, 6, 7]  # and the bad file
    clashing = [path.relative_to(tmp_path / "in").as_posix() for path in staged_in_turn]
    assert clashing == ["blue/00.obj", "blue/stool.obj", "plain/01.obj"]


def test_a_draft_never_changes_what_is_written(library, tmp_path):
    sources = [s for s in find_batch(library, tmp_path / "out") if s.path.suffix == ".obj"]
    paths, plain, ahead = [s.path for s in sources], tmp_path / "plain", tmp_path / "ahead"
    for colour, matrix, overwrite in (("red", QUARTER, False), ("white", HALF, True)):
        write_obj(paths[0], 1, colour)
        items = [ExportItem(source.path, source.relative, matrix) for source in sources]
        rows = list(export(items, plain, overwrite=overwrite))
        drafts = drafted(items, ahead, overwrite)
        assert list(export(drafts, ahead, overwrite=overwrite, sources=paths)) == rows
        assert contents(ahead) == contents(plain)


def test_dry_runs_corrections_and_reruns_go_as_in_one_process(model, library, tmp_path, posed):
    outs = {1: tmp_path / "alone", 2: tmp_path / "process group"}

    def both(**options):
        alone, shared = (
            aligned(size, model, library, out, **options) for size, out in outs.items()
        )
        assert [(row.output, row.blocked) for row in shared] == [
            (r.output, r.blocked) for r in alone
        ]
        assert contents(outs[2]) == contents(outs[1])
        return shared

    both(dry_run=True)
    assert list(contents(outs[2])) == ["alignment.json"]
    for out in outs.values():
        edit_manifest(out, 3, matrix=HALF.tolist(), checked_by="me")
    posed.clear()
    corrected = both()[3]
    assert np.array_equal(corrected.matrix, HALF) and corrected.extra == {"checked_by": "me"}
    assert not posed

    write_obj(library[0] / "04.obj", 40, "red")
    assert [row.source_path.name for row in both() if row.blocked] == ["04.obj"]
    assert not any(row.blocked for row in both(overwrite=True))
    assert len(assert_manifest_agrees(outs[2])) == 18


def test_stopped_ranks_keep_what_they_had_done(model, library, tmp_path, posed):
    out = tmp_path / "out"
    sources = find_batch(library, out)

    def stopping(processes):
        rows = align(model, sources, out, AlignOptions(), processes=processes)
        list(islice(rows, 6))
        rows.close()
        raise KeyboardInterrupt

    assert all(rank.exception() for rank in on_ranks(2, stopping))
    assert len(assert_manifest_agrees(out)) == 5
    posed.clear()
    aligned(2, model, library, out)
    assert len(posed) == 18  # the five that are done still have a say in their folders
    aligned(1, model, library, tmp_path / "alone")
    assert contents(out) == contents(tmp_path / "alone")


def test_ranks_that_see_different_files_write_nothing(model, library, tmp_path):
    out = tmp_path / "out"
    sources = find_batch(library, out)

    def work(processes):
        with pytest.raises(UsageError, match="do not see the same"):
            list(align(model, sources[processes.rank :], out, AlignOptions(), processes=processes))

    assert [rank.exception() for rank in on_ranks(2, work)] == [None, None]
    assert not out.exists()


def test_images_are_shared_too(tmp_path):
    model = open_model(None, "cpu", "depth")
    for number in range(3):
        write_depth(tmp_path / f"in/{number}.png", number, 40 * number)
    for size in (1, 2):
        aligned(size, model, [tmp_path / "in"], Path(tmp_path, str(size)))
    assert len(contents(tmp_path / "2")) == 4
    assert contents(tmp_path / "2") == contents(tmp_path / "1")
