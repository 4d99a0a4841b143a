"""The real `train` command on ever more files: its memory, and how soon it takes a step."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.extra import require_bench_extra
from qae_studio.errors import FileError, StudioError
from qae_studio.files.meshes import binvox
from qae_studio.files.packed_reading import open_cache
from qae_studio.files.places import FOLDER_VARIABLE
from qae_studio.files.shape_cache import cache_file, read_entry
from qae_studio.geometry.generated import generate
from qae_studio.geometry.voxels import voxelise
from qae_studio.learning.settings import TrainSettings
from qae_studio.modalities import MeshModality
from qae_studio.runtime.workers import end_idle_workers
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.train.run import checkpoint_path

_SIDE = TrainSettings().resolution
_IN_A_FOLDER = 1000
_FEW_STEPS = 20


class _Sizes(NamedTuple):
    chairs: int  # that differ
    read: tuple[int, ...]  # files that are timed cold too
    most: int
    steps: int  # on the most files: a whole run, since memory grows until enough are unpacked


_FULL = _Sizes(300, (300, 3000), 100_000, TrainSettings().steps)
_QUICK = _Sizes(10, (10, 100), 1000, _FEW_STEPS)


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    require_bench_extra()
    sizes = _QUICK if quick else _FULL
    chairs = [_as_binvox(voxelise(generate("chair", s), _SIDE)) for s in range(sizes.chairs)]
    rows = []
    for count in (*sizes.read, sizes.most):
        with (
            TemporaryDirectory() as temporary,
            patch.dict(os.environ, {FOLDER_VARIABLE: temporary}),
        ):
            folder = Path(temporary, "shapes")
            paths = _write_copies(folder, chairs, count)
            steps = _FEW_STEPS if count in sizes.read else sizes.steps
            if count in sizes.read:
                rows.append((f"{count:,}", "empty", *_measure(folder, steps, device)))
            else:
                _fill_cache(paths, len(chairs))
            rows.append((f"{count:,}", "full", *_measure(folder, steps, device)))
    yield (
        f"`qae-studio train --from-scratch` on {_SIDE}³ binvox files, which are copies of "
        f"{len(chairs)} generated chairs. "
        "Each file has its own cache entry, and its own bytes in memory. "
        f"For {sizes.most:,} files, each chair was voxelised once and its copies' entries were "
        "written directly, so there is no run from an empty cache. Seconds count from the "
        "command's start. Memory is the resident size of all its processes, added up.\n"
    )
    yield table(("files", "cache", "steps", "first step, s", "peak memory, GB", "cache, MB"), rows)


def _as_binvox(grid: np.ndarray) -> bytes:
    header = b"#binvox 1\ndim %d %d %d\ndata\n" % grid.shape
    return header + binvox.run_lengths(grid.swapaxes(1, 2).ravel())


def _write_copies(folder: Path, originals: Sequence[bytes], count: int) -> list[Path]:
    paths = [folder / f"{n // _IN_A_FOLDER}" / f"{n}.binvox" for n in range(count)]
    for path in paths[::_IN_A_FOLDER]:
        path.parent.mkdir(parents=True)
    for path, original in zip(paths, cycle(originals)):
        path.write_bytes(original)
    return paths


def _fill_cache(paths: list[Path], originals: int) -> None:
    """With what reading every file would leave in it."""
    intake = MeshModality(_SIDE)
    shells = [shell for _, shell in intake.read_packed(paths[:originals], square_up=True)]
    end_idle_workers()
    with open_cache(intake.packer(paths, square_up=True)[1]) as cache:
        for path, shell in zip(paths, cycle(shells)):
            if isinstance(shell, FileError):
                raise shell
            cache.put(path, read_entry(path, {path: shell}.__getitem__))


def _measure(folder: Path, steps: int, device: str) -> tuple[int, str, str, str]:
    """The first step shows from outside, by the checkpoint that follows it."""
    import psutil

    out = folder.with_name("model.safetensors")
    out.unlink(missing_ok=True)
    command = [sys.executable, "-m", "qae_studio", "train", str(folder), "--out", str(out)]
    command += ["--steps", str(steps), "--device", device, "--from-scratch"]
    started, first_step, peak = time.perf_counter(), None, 0
    with TemporaryFile() as log, psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT) as run:
        while run.poll() is None:
            with suppress(psutil.Error):  # a worker may end while it is being measured
                family = [run, *run.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            if first_step is None and (checkpoint_path(out).exists() or out.exists()):
                first_step = time.perf_counter() - started
            time.sleep(0.05)
        if run.returncode or first_step is None:
            log.seek(0)
            raise StudioError(f"train failed: {log.read().decode(errors='replace')}")
    return (
        steps,
        f"{first_step:.1f}",
        f"{peak / 1e9:.2f}",
        f"{cache_file().stat().st_size / 1e6:.1f}",
    )
