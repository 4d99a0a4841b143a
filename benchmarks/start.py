"""How soon `align` and the window are of use, each from a new process with an empty cache."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from qae_studio.bundled import SAMPLES
from qae_studio.errors import StudioError
from qae_studio.runtime.cores import usable_cores
from qae_studio.workflows.paper.report import table

_CLICKS = {"clicked at once": 0.0, "clicked after 2 s": 2.0}
_FIGURES = {
    "visible": "Window visible, from the launch",
    "seen": "Samples on the stage, from the click",
    "posed": "Every pose decided",
    "upright": "The last one has turned upright",
    "gap": "Longest gap between events meanwhile",
}


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    rounds = 1 if quick else 5
    yield f"## Start-up\n\nOn {usable_cores()} cores; medians of {rounds}, in seconds.\n"
    yield _align(rounds, device)
    yield _window(rounds, device)


def _align(rounds: int, device: str) -> str:
    """In turns, so that both meet the same load."""
    sample = str(SAMPLES / "armchair.glb")
    align = ["-m", "qae_studio", "align", sample, "--out", "out", "--device", device]
    times = [(_timed("-c", "import torch"), _timed(*align)) for _ in range(rounds)]
    torch, ours = (
        [median(column) for column in zip(*each, strict=True)] for each in zip(*times, strict=True)
    )
    ratios = [a / b if b else float("nan") for a, b in zip(ours, torch, strict=True)]
    rows = {'`python -c "import torch"`': torch, "`align` on one file": ours, "Ratio": ratios}
    cells = ((name, *(f"{each:.2f}" for each in row)) for name, row in rows.items())
    return table(("", "wall", "CPU of all its processes"), cells)


def _window(rounds: int, device: str) -> str:
    def launch(delay: float) -> dict[str, float]:
        started = time.time()
        figures = json.loads(_python("-m", "benchmarks.start_window", str(delay), device))
        return figures | {"visible": figures["visible"] - started}

    columns = [[launch(delay) for _ in range(rounds)] for delay in _CLICKS.values()]
    rows = (
        (title, *(f"{median(each[name] for each in column):.2f}" for column in columns))
        for name, title in _FIGURES.items()
    )
    return table(("Straighten the samples", *_CLICKS), rows)


def _timed(*arguments: str) -> tuple[float, float]:
    """Windows does not tell a child's CPU time."""
    cpu, started = sum(os.times()[2:4]), time.perf_counter()
    _python(*arguments)
    return time.perf_counter() - started, sum(os.times()[2:4]) - cpu


def _python(*arguments: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        places = {name: f"{folder}/{name}" for name in ("QAE_STUDIO_CACHE", "QAE_STUDIO_RUNS")}
        environment = os.environ | places | {"PYTHONPATH": str(Path(__file__).parents[1])}
        command = [sys.executable, *arguments]
        ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode:
        raise StudioError(f"python {' '.join(arguments)} failed: {ended.stderr.strip()}")
    return ended.stdout
