"""What `train --from-scratch` makes of a small folder in random poses, and how long it takes."""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from qae_studio.errors import StudioError
from qae_studio.files.discover import require_sources
from qae_studio.files.manifest import MANIFEST_NAME, read_manifest
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.files.places import FOLDER_VARIABLE
from qae_studio.geometry.cube import PRODUCT, ROTATIONS, nearest_rotation
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.modalities import training_modality
from qae_studio.runtime.cores import usable_cores
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.shapes import UNSEEN_SEEDS
from qae_studio.workflows.paper.turns import turned_shell

_CASES = [("chair", False), ("car", False), ("airplane", False), ("chair", True)]
_ENOUGH = 0.9
_SETTINGS = TrainSettings(from_scratch=True)


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    count, options = (8, ["--steps", "10"]) if quick else (50, [])
    options.append("--from-scratch")
    rows = []
    for category, marked in _CASES[-1:] if quick else _CASES:
        random = np.random.default_rng(0)
        shapes, turns = _shapes(data, category, count, random), random.integers(24, size=count)
        turns[0] *= not marked
        with tempfile.TemporaryDirectory() as scratch:
            library, model, out = (Path(scratch, name) for name in ("in", "model", "out"))
            library.mkdir()
            files = [library / f"{number:02}.ply" for number in range(len(shapes))]
            for file, shape, turn in zip(files, shapes, turns, strict=False):
                file.write_bytes(encode_mesh(shape.moved(ROTATIONS[turn]), ".ply"))
            marks = ["--aligned", files[0]] if marked else []
            seconds = timed_command(
                scratch, device, "train", library, "--out", model, *marks, *options
            )
            timed_command(scratch, device, "align", library, "--model", model, "--out", out)
            frames = Counter(
                nearest_rotation(np.array(row.matrix)[:3, :3] @ ROTATIONS[turn])
                for row, turn in zip(read_manifest(out / MANIFEST_NAME), turns, strict=False)
            )
        name = f"{len(shapes)} {category}s" + (", one marked upright" if marked else "")
        upright = f"{frames[0] / len(shapes):.0%}" if marked else ""
        rows.append([name, f"{seconds:.0f}", f"{max(frames.values()) / len(shapes):.0%}", upright])
    yield (
        f"`qae-studio train --from-scratch` on {usable_cores()} cores with an empty cache, "
        f"from launch to exit, and then `align` on the same "
        f"{'ModelNet' if data else 'generated'} shapes, each under one of the 24 rotations.\n"
    )
    yield table(("", "seconds", "in one frame", "upright"), rows)
    yield _other_draws(data, count, 2 if quick else 20)


def _other_draws(data: Path | None, count: int, draws: int) -> str:
    """Much depends on which shapes a folder holds, and the warm start decides nearly all."""
    intake, rows = training_modality(_SETTINGS), []
    for category in dict(_CASES):
        random = np.random.default_rng(1)
        shells = list(map(intake.packed_mesh, _shapes(data, category, 4 * count, random)))
        shares = []
        for _ in range(draws):
            chosen = random.permutation(len(shells))[: count - count // 10]
            turns = random.integers(24, size=len(chosen))
            turned = map(
                partial(turned_shell, resolution=intake.side), [shells[i] for i in chosen], turns
            )
            folder = Dataset(list(map(Example, turned)), intake.side, torch.device("cpu"))
            book = Trainer(folder, None, [Category(category)], _SETTINGS).poses
            assert book is not None
            shares.append(np.bincount(PRODUCT[book.frames.numpy(), turns]).max() / len(chosen))
        enough = f"{sum(share >= _ENOUGH for share in shares)} of {draws}"
        rows.append([f"{category}s", f"{np.mean(shares):.0%}", f"{min(shares):.0%}", enough])
    return (
        f"The warm start alone, on the shapes that would be trained on in {draws} such folders.\n\n"
        + table(("in one frame", "mean", "least", f"folders with {_ENOUGH:.0%} or more"), rows)
    )


def _shapes(
    data: Path | None, category: str, count: int, random: np.random.Generator
) -> list[Shape]:
    if data is None:
        return [generate(category, UNSEEN_SEEDS + number) for number in range(count)]
    sources = require_sources([data / "modelnet" / category / "train"])
    return [read_shape(sources[index].path) for index in random.permutation(len(sources))[:count]]


def timed_command(scratch: str, device: str, *arguments: object) -> float:
    command = [sys.executable, "-m", "qae_studio", *map(str, arguments), "--device", device]
    environment = os.environ | {FOLDER_VARIABLE: str(Path(scratch, "cache"))}
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise StudioError(f"qae-studio {arguments[0]} failed: {done.stderr.strip()}")
    return time.perf_counter() - started
