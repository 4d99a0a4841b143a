"""Reading and copying mesh files: beside trimesh, as they grow, and at five million triangles."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.extra import require_bench_extra
from qae_studio.errors import StudioError
from qae_studio.files.manifest import MANIFEST_NAME, read_manifest
from qae_studio.files.meshes import NEW_MESH_SUFFIXES, encode_mesh, plan_copy, read_shape
from qae_studio.files.meshes.decimals import print_rows
from qae_studio.files.meshes.scene import rotation
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.inference.models import open_model
from qae_studio.workflows.align.batch import AlignOptions, align, find_batch
from qae_studio.workflows.paper.report import table

_TURN = rotation(np.array([1.0, 2.0, 3.0]), 50)  # not a quarter turn, so every number is printed
_FORMATS = {  # the suffix, and how trimesh is asked for that form
    "OBJ": (".obj", {"file_type": "obj"}),
    "STL, binary": (".stl", {"file_type": "stl"}),
    "STL, text": (".stl", {"file_type": "stl_ascii"}),
    "PLY, binary": (".ply", {"file_type": "ply"}),
    "PLY, text": (".ply", {"file_type": "ply", "encoding": "ascii"}),
    "OFF": (".off", {"file_type": "off"}),
    "GLB": (".glb", {"file_type": "glb"}),
    "COLLADA": (".dae", {"file_type": "dae"}),
    "3MF": (".3mf", {"file_type": "3mf"}),
    "FBX, text": (".fbx", None),
}
_QUICK_FORMATS = ("STL, binary", "PLY, binary", "GLB")


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    require_bench_extra()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _formats(folder, 10_000 if quick else 100_000)
        yield from _batches(folder, 3 if quick else 20, device)
        yield from _memory(folder, 100_000 if quick else 5_000_000, device)


def dense_chair(triangles: int) -> Shape:
    """A chair that lies askew."""
    return split_faces(generate("chair", 0).moved(_TURN.T), triangles)


def split_faces(shape: Shape, triangles: int) -> Shape:
    """The shape with its faces split, and then thinned until there are exactly this many."""
    corners = shape.vertices[shape.faces]
    side = int(np.ceil(np.sqrt(triangles / len(corners))))
    across, along = np.triu_indices(side + 1)
    weights = np.column_stack([across, along - across, side - along]) / side
    index = np.full((side + 1, side + 1), -1)
    index[across, along] = np.arange(len(across))
    upper = np.stack([index[:-1, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
    lower = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:]], axis=-1)
    pattern = np.concatenate([upper, lower]).reshape(-1, 3)
    pattern = pattern[(pattern >= 0).all(axis=1)]
    faces = (pattern + len(weights) * np.arange(len(corners))[:, None, None]).reshape(-1, 3)
    faces = faces[np.linspace(0, len(faces) - 1, triangles).astype(int)]
    used = np.bincount(faces.ravel(), minlength=len(weights) * len(corners)) > 0
    vertices = (weights @ corners).reshape(-1, 3)[used]
    return Shape(vertices, (np.cumsum(used, dtype=np.int32) - 1)[faces])


def _repeated(shape: Shape, times: int) -> Shape:
    steps = np.arange(times)[:, None, None]
    vertices, faces = shape.vertices + steps, shape.faces + steps * len(shape.vertices)
    return Shape(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def _formats(folder: Path, triangles: int) -> Iterator[str]:
    chair, rows = dense_chair(triangles // 10), []
    for name, (suffix, form) in _FORMATS.items():
        # The quick formats are grown from a size that no longer fits the processor's cache.
        sizes = (10, 100) if name in _QUICK_FORMATS else (1, 10)
        ours = []
        for size in sizes:
            path, shape = folder / f"{size}{suffix}", _repeated(chair, size)
            path.write_bytes(_by_trimesh(shape, form) if form else _as_fbx(shape))
            ours.append(_seconds(partial(_read_and_copy, path)))
        compared, rival = ours[sizes.index(10)], ("cannot read it", "")
        if form:
            theirs = _seconds(partial(_load_and_export, folder / f"10{suffix}", form))
            rival = (f"{1000 * theirs:.0f}", f"{compared / theirs:.2f}")
        growth = f"{ours[1] / ours[0]:.1f}, from {len(chair.faces) * sizes[0]:,}"
        rows.append((name, f"{1000 * compared:.0f}", *rival, growth))
    yield f"Reading a file of {triangles:,} triangles and writing its copy, in milliseconds.\n"
    header = ("format", "QAE Studio", "trimesh", "ours / trimesh", "ten times the triangles costs")
    yield table(header, rows)


def _read_and_copy(path: Path) -> None:
    read_shape(path)
    with path.with_name("copy").open("wb") as out:
        plan_copy(path, _TURN).model.write(out)


def _load_and_export(path: Path, form: dict[str, str]) -> None:
    import trimesh

    loaded = trimesh.load(path)
    if path.suffix == ".dae":  # it writes COLLADA only from a single mesh
        loaded = next(iter(loaded.geometry.values()))
    content = loaded.export(**form)
    path.with_name("copy").write_bytes(content.encode() if isinstance(content, str) else content)


def _by_trimesh(shape: Shape, form: dict[str, str]) -> bytes:
    import trimesh

    content = trimesh.Trimesh(shape.vertices, shape.faces, process=False).export(**form)
    return content.encode() if isinstance(content, str) else content


def _as_fbx(shape: Shape) -> bytes:
    arrays = (
        print_rows(b"%.6f,%.6f,%.6f,", shape.vertices)[:-1],
        print_rows(b"%d,%d,%d,", shape.faces ^ np.array([0, 0, -1]))[:-1],
    )
    return b"""Objects: {
    Geometry: 1, "Geometry::", "Mesh" {
        Vertices: *%d { a: %s }
        PolygonVertexIndex: *%d { a: %s }
    }
    Model: 2, "Model::chair", "Mesh" { }
}
Connections: {
    C: "OO", 1, 2
    C: "OO", 2, 0
}
""" % (shape.vertices.size, arrays[0], shape.faces.size, arrays[1])


def _seconds(job: Callable[[], object]) -> float:
    """The best of at least two runs, and of as many as fit in half a second."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.5:
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def _batches(folder: Path, files: int, device: str) -> Iterator[str]:
    model, chair = open_model(device=device), dense_chair(2_000)
    contents = [(suffix, encode_mesh(chair, suffix)) for suffix in NEW_MESH_SUFFIXES]

    def seconds_for(count: int) -> float:
        library = Path(tempfile.mkdtemp(dir=folder))
        for number in range(count):
            suffix, content = contents[number % len(contents)]
            (library / f"{number}{suffix}").write_bytes(content)
        out = library.with_suffix(".out")
        started = time.perf_counter()
        rows = list(align(model, find_batch([library], out), out, AlignOptions()))
        if failed := [row.error for row in rows if row.error]:
            raise StudioError(f"a file of the benchmark failed: {failed[0]}")
        return time.perf_counter() - started

    seconds_for(len(contents))  # starts the workers, whose cost would flatter the ratio
    few, many = seconds_for(files), seconds_for(10 * files)
    yield "Aligning a folder of chairs, with the model loaded.\n"
    rows = [(files, f"{few:.2f}", ""), (10 * files, f"{many:.2f}", f"{many / few:.1f}")]
    yield table(("files", "seconds", "ten times the files costs"), rows)


def _memory(folder: Path, triangles: int, device: str) -> Iterator[str]:
    chair, rows = dense_chair(triangles), []
    for suffix in NEW_MESH_SUFFIXES:
        with tempfile.TemporaryDirectory(dir=folder) as name:
            source, out = Path(name, f"chair{suffix}"), Path(name, "out")
            size = source.write_bytes(encode_mesh(chair, suffix))
            started = time.perf_counter()
            peak = _peak_bytes(["align", str(source), "--out", str(out), "--device", device])
            seconds = time.perf_counter() - started
            (row,) = read_manifest(out / MANIFEST_NAME)
        outcome = "left as it was" if np.array_equal(row.matrix or 0, np.eye(4)) else "turned"
        cells = (f"{size / 1e6:.0f}", f"{seconds:.1f}", f"{peak / 1e9:.2f}")
        rows.append((suffix[1:].upper(), *cells, outcome))
    yield f"`qae-studio align` on {triangles:,} triangles. Memory is that of all its processes.\n"
    yield table(("format", "file, MB", "seconds", "peak memory, GB", "the copy is"), rows)


def _peak_bytes(arguments: list[str]) -> int:
    import psutil

    command = [sys.executable, "-m", "qae_studio", *arguments]
    with tempfile.TemporaryFile() as log:
        process, peak = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT), 0
        while process.poll() is None:
            with suppress(psutil.Error):  # a worker may end while it is being measured
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            raise StudioError(f"align failed: {log.read().decode(errors='replace')}")
    return peak
