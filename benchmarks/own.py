"""Whether `aligned` means right with a model of a user's own few shapes, one of them marked."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.unlabelled import timed_command
from qae_studio.files.discover import require_sources
from qae_studio.files.manifest import MANIFEST_NAME, read_manifest
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.workflows.evaluate import degrees_wrong
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.shapes import UNSEEN_SEEDS

_KINDS = {"cabinets": ("dresser", "night_stand"), "desks": ("desk",)}
_STARTS = {"default": [], "from scratch": ["--from-scratch"]}
_COUNT = 26
_RIGHT_DEGREES = 10
_HEADER = ("", "model", "shapes", "upright", "right", "aligned", "wrong and aligned")


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    count, steps = (4, ["--steps", "10"]) if quick else (_COUNT, [])
    rows = []
    for name, shapes in _sets(data, 2 * count):
        with tempfile.TemporaryDirectory() as scratch:
            folders = {"trained on": Path(scratch, "own"), "new": Path(scratch, "new")}
            turns = {
                which: write_turned(folder, shapes[start : start + count])
                for start, (which, folder) in zip((0, count), folders.items(), strict=True)
            }
            models: dict[str, list[object]] = {"shipped": []}
            for start, options in _STARTS.items():
                own, model = folders["trained on"], Path(scratch, start)
                marked = "--aligned", own / "00.ply"
                timed_command(
                    scratch, device, "train", own, *marked, "--out", model, *options, *steps
                )
                models[start] = ["--model", model]
            for which, folder in folders.items():
                for start, chosen in models.items():
                    out = Path(tempfile.mkdtemp(dir=scratch))
                    timed_command(
                        scratch, device, "align", folder, "--out", out, "--dry-run", *chosen
                    )
                    rows.append([f"{name}, {which}", start, *counts(out, turns[which])])
    yield (
        "`qae-studio train` on a folder under quarter turns, with one shape marked, and then "
        f"`align` on it and on new shapes of the kind. Right is within {_RIGHT_DEGREES}° of the "
        "set's own pose, front and all, even where the geometry cannot tell.\n\n"
        + table(_HEADER, rows)
    )


def write_turned(folder: Path, shapes: Sequence[Shape]) -> np.ndarray:
    """Gives each one's turn. The first has none."""
    turns = ROTATIONS[[0, *np.random.default_rng(0).integers(24, size=len(shapes) - 1)]]
    folder.mkdir()
    for number, (shape, turn) in enumerate(zip(shapes, turns, strict=True)):
        (folder / f"{number:02}.ply").write_bytes(encode_mesh(shape.moved(turn), ".ply"))
    return turns


def counts(out: Path, turns: np.ndarray) -> list[str]:
    rows = read_manifest(out / MANIFEST_NAME)
    landings = [np.array(row.matrix)[:3, :3] @ turn for row, turn in zip(rows, turns, strict=True)]
    upright, right = (
        np.array([degrees_wrong(landing, front) <= _RIGHT_DEGREES for landing in landings])
        for front in (False, True)
    )
    aligned = np.array([row.status == "aligned" for row in rows])
    return [
        str(len(rows)),
        *(str(each.sum()) for each in (upright, right, aligned, aligned & ~right)),
    ]


def _sets(data: Path | None, count: int) -> Iterator[tuple[str, list[Shape]]]:
    if data is None:
        yield "generated beds", [generate("bed", UNSEEN_SEEDS + seed) for seed in range(count)]
        return
    for name, kinds in _KINDS.items():
        sources = require_sources([data / "modelnet" / kind / "val" for kind in kinds])
        chosen = np.random.default_rng(0).permutation(len(sources))[:count]
        yield name, [read_shape(sources[index].path) for index in chosen]
