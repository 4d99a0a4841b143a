"""What a shape costs in a folder through `align`, beside a trimesh load and export of it."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.files import split_faces
from qae_studio.errors import StudioError
from qae_studio.files.discover import require_sources
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.files.places import FOLDER_VARIABLE
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.inference.models import open_model
from qae_studio.learning.model import Model
from qae_studio.runtime.cores import usable_cores
from qae_studio.workflows.align.batch import AlignOptions, align, find_batch
from qae_studio.workflows.paper.report import table

_TRIANGLES = 20_000
_GENERATED = [("square", suffix) for suffix in (".obj", ".stl", ".ply", ".glb")]
_GENERATED += [("askew", ".obj"), ("askew", ".glb")]  # the slowest for trimesh, and the quickest
_HEADER = ("chairs", "triangles", "trimesh", "align, wall", "align, CPU", "CPU / trimesh")


def measure(data: Path | None, quick: bool, device: str) -> str:
    model, rows = open_model(device=device), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, files in _libraries(data, quick, Path(scratch)):
            triangles = np.mean([len(read_shape(file).faces) for file in files])
            wall, cpu = _milliseconds_each(lambda some: _align(model, some, Path(scratch)), files)
            rival = min(_milliseconds_each(lambda some: _by_trimesh(some, Path(scratch)), files))
            times = (f"{each:.0f}" for each in (rival, wall, cpu))
            rows.append((f"{len(files)} {name}", f"{triangles:,.0f}", *times, f"{cpu / rival:.1f}"))
    return (
        f"A folder through `align` on {model.device.type} with {usable_cores()} cores, once the "
        "model is loaded, in milliseconds a shape. CPU time is that of all its processes. "
        f"trimesh only loads and exports each file, and does not pose it.\n\n{table(_HEADER, rows)}"
    )


def _libraries(data: Path | None, quick: bool, scratch: Path) -> Iterator[tuple[str, list[Path]]]:
    """Chairs lie in any of the 24 poses, or askew, which adds the search for their axes."""
    real = require_sources([data / "modelnet/chair/val"]) if data else []
    real_paths = [source.path for source in real[: 4 if quick else None]]
    chairs = [split_faces(generate("chair", i), _TRIANGLES) for i in range(3 if quick else 24)]
    turns = {"square": ROTATIONS, "askew": Rotation.random(24, 0).as_matrix()}
    for lie, suffix in _GENERATED:
        files = [scratch / f"{number}{suffix}" for number in range(len(chairs))]
        for file, chair, turn in zip(files, chairs, turns[lie], strict=False):
            file.write_bytes(encode_mesh(chair.moved(turn), suffix))
        yield f"generated, {lie}, {suffix[1:].upper()}", files
    if real:
        import trimesh

        for number, path in enumerate(real_paths):
            chair = read_shape(path).moved(ROTATIONS[number % 24])
            trimesh.Trimesh(chair.vertices, chair.faces, process=False).export(scratch / path.name)
        yield "from ModelNet, square, OFF", [scratch / path.name for path in real_paths]


@contextmanager
def empty_cache() -> Iterator[None]:
    """So that a file which an earlier run has seen is weighed again."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, {FOLDER_VARIABLE: folder}):
        yield


def _align(model: Model, files: Sequence[Path], scratch: Path) -> None:
    out = Path(tempfile.mkdtemp(dir=scratch))
    with empty_cache():
        rows = list(align(model, find_batch(files, out), out, AlignOptions()))
    for row in rows:
        if row.error:
            raise StudioError(f"a file of the benchmark failed: {row.source}: {row.error}")


def _by_trimesh(files: Sequence[Path], scratch: Path) -> None:
    import trimesh

    out = Path(tempfile.mkdtemp(dir=scratch))
    for file in files:
        trimesh.load(file).export(out / file.name)


def _milliseconds_each(
    job: Callable[[Sequence[Path]], None], files: Sequence[Path]
) -> tuple[float, float]:
    """Wall and CPU time, after a start on a few files that imports code and starts workers."""
    job(files[: 2 * usable_cores()])
    cpu, started = _cpu_seconds(), time.perf_counter()
    job(files)
    wall = time.perf_counter() - started
    return 1000 * wall / len(files), 1000 * (_cpu_seconds() - cpu) / len(files)


def _cpu_seconds() -> float:
    """Of this process, its workers, and those that have ended."""
    import psutil

    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))
