"""Things of any kind by makers that were never trained on, in folders as people have them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import cases, scenes
from benchmarks.cases import UP_DEGREES, Case, Outcome, Trial, as_a_folder, each_alone
from benchmarks.rivals import Rival, Rivals, largest_stable_face
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.voxels import simplify
from qae_studio.learning.model import Model
from qae_studio.modalities import MESH
from qae_studio.workflows.evaluate import degrees_wrong
from qae_studio.workflows.paper.report import share, table

_FOLDER, _STRAYS = 30, 3
_BOXY = ("dresser", "desk", "night_stand")
_HEADER = ("", "right", "`aligned`", "wrong among those", "ms a shape")


def run(model: Model, data: Path, split: str, quick: bool) -> Iterator[str]:
    shapes = cases.objects(data, split, _FOLDER if quick else None)
    training = cases.objects(data, "train", 20 if quick else None)
    nearest = Rivals(simplify(case.upright) for case in training)
    random = np.random.default_rng(0)

    def tried(turns: Callable[[], np.ndarray], some: Sequence[Case] = shapes) -> list[Trial]:
        return [Trial.of(model, case, turns()) for case in some]

    upright = tried(lambda: np.eye(3))
    quarters = tried(lambda: MESH.random_turn(random, False))
    askew = tried(lambda: MESH.random_turn(random, True))
    folders = [_one_convention(model, shapes, random) for _ in range(1 if quick else 20)]
    runs = {
        "upright already, in one folder": (upright, as_a_folder(upright)),
        "upright already, each alone": (upright, each_alone(upright)),
        f"folders of {_FOLDER} in one convention, with {_STRAYS} strays": (
            [trial for folder in folders for trial in folder],
            [outcome for folder in folders for outcome in as_a_folder(folder)],
        ),
        "a quarter turn each, in one folder": (quarters, as_a_folder(quarters)),
        "a quarter turn each, each alone": (quarters, each_alone(quarters)),
        "any rotation, in one folder": (askew, as_a_folder(askew)),
        "any rotation, each alone": (askew, each_alone(askew)),
    }
    yield f"## objects/{split} ({len(shapes)})\n"
    rows = []
    for name, (trials, outcomes) in runs.items():
        rivals: list[Rival] = [
            lambda _: np.eye(3),
            largest_stable_face,
            nearest.all(trials is askew)["nearest training shape"],
        ]
        scores = [_rival_score(rival, trials) if "alone" not in name else "" for rival in rivals]
        rows.append((*_row(name, outcomes, lambda o: o.case.stands(o.landing)), *scores))
    yield table((*_HEADER, "left alone", "largest stable face", "nearest training shape"), rows)

    jumble = as_a_folder(quarters)
    exact = sum(degrees_wrong(outcome.landing, False) <= UP_DEGREES for outcome in jumble)
    by_maker = (
        f"{maker} {share(sum(o.case.stands(o.landing) for o in own), len(own))}"
        for maker in sorted({case.category for case in shapes})
        if (own := [outcome for outcome in jumble if outcome.case.category == maker])
    )
    yield (
        f"Under quarter turns, by maker: {', '.join(by_maker)}. "
        f"With no allowance for symmetry: {share(exact, len(jumble))}.\n"
    )
    again = {
        name: _turned_again(model, as_a_folder(trials))
        for name, trials in (("quarter turns", quarters), ("any rotation", askew))
    }
    yield f"Turned again by a second run: {', '.join(f'{k} {v}' for k, v in again.items())}.\n"

    yield f"## ModelNet {split}, quarter turns: upright and facing front\n"
    most = 4 if quick else None
    chairs = cases.modelnet(data, ["chair"], split, most)
    sets = {"dressers, desks and night stands": cases.modelnet(data, _BOXY, split, most)}
    for name, staged in scenes.SCENES.items():
        sets[f"chairs {name}"] = [
            Case(chair.name, "chair", staged(chair.upright, random)) for chair in chairs
        ]
    results = {
        k: as_a_folder(tried(lambda: MESH.random_turn(random, False), v)) for k, v in sets.items()
    }
    yield table(
        _HEADER, [_row(k, v, lambda o: o.faces_front(UP_DEGREES)) for k, v in results.items()]
    )


def _one_convention(model: Model, shapes: list[Case], random: np.random.Generator) -> list[Trial]:
    usual = int(random.integers(24))
    strays = [other for other in ROTATIONS if other[:, 1] @ ROTATIONS[usual, :, 1] < 0.5]
    turns = [*random.permutation(strays)[:_STRAYS], *[ROTATIONS[usual]] * (_FOLDER - _STRAYS)]
    chosen = random.permutation(len(shapes))[:_FOLDER]
    return [Trial.of(model, shapes[i], turn) for i, turn in zip(chosen, turns, strict=False)]


def _turned_again(model: Model, first: list[Outcome]) -> str:
    second = as_a_folder([Trial.of(model, outcome.case, outcome.landing) for outcome in first])
    moved = [not np.allclose(a.landing, b.landing) for a, b in zip(first, second, strict=True)]
    return share(sum(moved), len(moved))


def _rival_score(rival: Rival, trials: list[Trial]) -> str:
    landings = (rival(simplify(t.case.upright.moved(t.turn))) @ t.turn for t in trials)
    right = [trial.case.stands(landing) for trial, landing in zip(trials, landings, strict=True)]
    return f"{np.mean(right):.1%}"


def _row(name: str, outcomes: list[Outcome], is_right: Callable[[Outcome], bool]) -> list[str]:
    sure = [outcome for outcome in outcomes if outcome.is_sure]
    return [
        name,
        share(sum(map(is_right, outcomes)), len(outcomes)),
        share(len(sure), len(outcomes)),
        share(sum(not is_right(outcome) for outcome in sure), len(sure)),
        f"{1000 * np.mean([outcome.seconds for outcome in outcomes]):.0f}",
    ]
