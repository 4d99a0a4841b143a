"""Alignment on shapes that were never trained on, beside what people would use instead.

`data` holds modelnet/<category>/{train,test} and objects/{train,test}, upright, and makers/, with
its poses in makers/poses.csv.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks import objects, without_modelnet
from benchmarks.cases import Case, Outcome, Trial, as_a_folder, makers, modelnet
from benchmarks.misses import save_misses
from benchmarks.rivals import Rivals
from qae_studio.errors import UsageError
from qae_studio.geometry.pose import Rule
from qae_studio.geometry.voxels import simplify
from qae_studio.inference.models import open_model
from qae_studio.learning.model import Model
from qae_studio.modalities import MESH
from qae_studio.workflows.evaluate import RIGHT_DEGREES
from qae_studio.workflows.paper.report import share, table

OURS = "QAE Studio"
_TURNS = {False: "the 24 rotations", True: "any rotation"}
_GIVEN: dict[str, Rule] = {
    f"{OURS}, category given": "scores",
    "the paper's rule, category given": "reconstruction",
}


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    if data is None or not (data / "modelnet").is_dir():
        raise UsageError(
            "this benchmark needs --data DIR, with DIR/modelnet/<category>/{train,test}"
        )
    torch.set_num_threads(1)
    model = open_model(device=device)
    if (data / "objects").is_dir():
        yield from objects.run(model, data, "test", quick)
    libraries = {"ModelNet test": modelnet(data, model.categories, "test", 4 if quick else None)}
    if (data / "makers").is_dir():
        libraries["makers"] = makers(data / "makers")[:: 5 if quick else 1]
    rivals = {
        name: Rivals(
            simplify(c.upright) for c in modelnet(data, [name], "train", 10 if quick else None)
        )
        for name in model.categories
    }

    if (data / "objects").is_dir():
        yield from without_modelnet.run(model, data, libraries.get("makers", []), quick)

    misses = []
    for library, cases in libraries.items():
        for any_rotation, turns in _TURNS.items():
            outcomes = _compare(model, cases, rivals, any_rotation)
            yield f"## {library}, {turns}\n\nShapes more than {RIGHT_DEGREES:g}° from upright:\n"
            yield _by_category(outcomes, model.categories)
            yield _trust(outcomes[OURS])
            wrong = [] if any_rotation else [o for o in outcomes[OURS] if _is_wrong(o)]
            misses += [(o.case.name, o.case.upright.moved(o.landing), o.pose) for o in wrong]
    if misses:
        yield f"Those wrong under the 24 rotations are drawn in {save_misses(misses)}"


def _is_wrong(outcome: Outcome) -> bool:
    return not outcome.faces_front(RIGHT_DEGREES)


def _compare(
    model: Model, cases: list[Case], rivals: dict[str, Rivals], any_rotation: bool
) -> dict[str, list[Outcome]]:
    random = np.random.default_rng(0)
    turned = [(case, MESH.random_turn(random, any_rotation)) for case in cases]
    outcomes = {OURS: as_a_folder([Trial.of(model, case, turn) for case, turn in turned])}
    for name, rule in _GIVEN.items():
        trials = [Trial.of(model, case, turn, case.category, rule) for case, turn in turned]
        outcomes[name] = as_a_folder(trials)
    for case, turn in turned:
        cloud = simplify(case.upright.moved(turn))
        for name, rival in rivals[case.category].all(any_rotation).items():
            outcomes.setdefault(name, []).append(Outcome(case, rival(cloud) @ turn))
    return outcomes


def _by_category(outcomes: dict[str, list[Outcome]], categories: Sequence[str]) -> str:
    counts = {name: sum(o.case.category == name for o in outcomes[OURS]) for name in categories}
    present = [name for name in categories if counts[name]]
    rows = []
    for method, results in outcomes.items():
        wrong = [outcome.case.category for outcome in results if _is_wrong(outcome)]
        rows.append((method, *map(wrong.count, present), share(len(wrong), len(results))))
    header = (
        "",
        *(f"{name} ({counts[name]})" for name in present),
        f"all ({sum(counts.values())})",
    )
    return table(header, rows)


def _trust(outcomes: list[Outcome]) -> str:
    sure = [outcome for outcome in outcomes if outcome.is_sure]
    named = sum(o.pose is not None and o.pose.category == o.case.category for o in outcomes)
    milliseconds = [1000 * outcome.seconds for outcome in outcomes]
    return (
        f"Marked `aligned`: {share(len(sure), len(outcomes))}; "
        f"wrong among those: {share(sum(map(_is_wrong, sure)), len(sure))}. "
        f"Category right: {share(named, len(outcomes))}. "
        f"Milliseconds a shape: mean {np.mean(milliseconds):.0f}, "
        f"95th percentile {np.percentile(milliseconds, 95):.0f}.\n"
    )
