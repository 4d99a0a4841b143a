"""What it costs to pose with no weights that were trained on ModelNet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Outcome, Trial, as_a_folder, modelnet, objects
from qae_studio.bundled import OPEN_ORIENTER
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.inference.models import open_model
from qae_studio.learning.model import Model
from qae_studio.workflows.paper.report import table

_FRONT_DEGREES = 5.0
_DRAWS = 4  # a front in doubt stays the file's, so one draw of the turns has luck in it


def run(default: Model, data: Path, makers: list[Case], quick: bool) -> Iterator[str]:
    models = [default, open_model(OPEN_ORIENTER, default.device.type)]
    known = modelnet(data, default.categories, "val", 1 if quick else 15)
    libraries = {
        "objects/val": (objects(data, "val", 6 if quick else None), [_stands]),
        "makers": (makers, [_stands, _faces_front]),
        "ModelNet val": (known, [_faces_front]),
    }
    rows = []
    for name, (cases, checks) in libraries.items():
        posed = [_posed(model, cases, 1 if quick else _DRAWS) for model in models if cases]
        for check in checks if cases else []:
            shares = [f"{np.mean([check(outcome) for outcome in each]):.1%}" for each in posed]
            right = "upright" if check is _stands else "facing front too"
            rows.append([f"{name} ({len(cases)}), {right}", *shares])
    yield f"## Without ModelNet\n\nA quarter turn each, in one folder; up to {_DRAWS} draws.\n"
    yield table(["", "default", OPEN_ORIENTER.stem], rows)


def _posed(model: Model, cases: list[Case], draws: int) -> list[Outcome]:
    random = np.random.default_rng(0)
    folders = ([Trial.of(model, c, random.choice(ROTATIONS)) for c in cases] for _ in range(draws))
    return [outcome for folder in folders for outcome in as_a_folder(folder)]


def _stands(outcome: Outcome) -> bool:
    return outcome.case.stands(outcome.landing)


def _faces_front(outcome: Outcome) -> bool:
    return outcome.faces_front(_FRONT_DEGREES)
