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


def run(default: Model, data: Path, makers: list[Case], quick: bool) -> Iterator[str]:
    models = [default, open_model(OPEN_ORIENTER, default.device.type)]
    libraries = {
        "objects/val, upright": (objects(data, "val", 6 if quick else None), _stands),
        "makers, upright": (makers, _stands),
        "makers, facing front too": (makers, _faces_front),
        "ModelNet val, facing front too": (
            modelnet(data, default.categories, "val", 1 if quick else 30),
            _faces_front,
        ),
    }
    rows = [
        [f"{name} ({len(cases)})"]
        + [f"{np.mean([is_right(o) for o in _posed(model, cases)]):.1%}" for model in models]
        for name, (cases, is_right) in libraries.items()
        if cases
    ]
    yield "## Without ModelNet\n\nA quarter turn each, in one folder:\n"
    yield table(["", "default", OPEN_ORIENTER.stem], rows)


def _posed(model: Model, cases: list[Case]) -> list[Outcome]:
    random = np.random.default_rng(0)
    return as_a_folder([Trial.of(model, case, random.choice(ROTATIONS)) for case in cases])


def _stands(outcome: Outcome) -> bool:
    return outcome.case.stands(outcome.landing)


def _faces_front(outcome: Outcome) -> bool:
    return outcome.faces_front(_FRONT_DEGREES)
