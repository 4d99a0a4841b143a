"""What is trained: the methods, their budgets, and which table or figure needs which run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from qae_studio.learning.settings import Representation, TrainSettings
from qae_studio.transforms.splines_settings import PAPER_WARPS

# Changes to the usual settings, for "voxels" or just for "voxels car". The narrower one wins.
Changes = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Plan:
    compared: Changes  # shared by all the methods but the default
    default: Changes  # with none, that method is what `train --from-scratch` trains
    seeds: Mapping[str, int]  # of Table 2's methods; one where none is given
    most_shapes: Mapping[str, int]  # of each split; all where none is given
    validated: int  # shapes behind the validation curve
    wide_chairs: int = 100


FULL = Plan(
    compared={
        "voxels": {"steps": 800},
        "depth": {"steps": 1000},
        "mask": {"steps": 600},
    },
    default={},
    seeds={"voxels": 3},
    most_shapes={},
    validated=48,
)
QUICK = Plan(
    compared={"voxels": {"steps": 40}, "depth": {"steps": 60}, "mask": {"steps": 20}},
    default={"voxels": {"steps": 40}, "depth": {"steps": 60}},
    seeds={},
    most_shapes={"train": 100, "val": 12, "test": 24},
    validated=12,
)


@dataclass(frozen=True)
class Method:
    label: str
    switches: Mapping[str, Any] = field(default_factory=dict)
    aligned_share: float = 0.0  # of the training shapes, left aligned and marked so
    paced_by: str | None = None  # at equal time: the method that tells what a step costs


_QAE = {"distort": False, "warm_start": False, "optimiser": "adam"}
_AE = _QAE | {"pooling": "none", "loss": "plain"}


def _warped(label: str, **solver: Any) -> Method:
    return Method(label, _QAE | {"warps": replace(PAPER_WARPS, **solver)})


METHODS = {
    "qae": Method("QAE", _QAE),
    "warm": Method("QAE, warm start", _QAE | {"warm_start": True}),
    "ae1": Method("AE 1", _AE),
    "ae2": Method("AE 2", _AE | {"rotate": True}),
    "ae2-muon": Method("AE 2, Muon", _AE | {"rotate": True, "optimiser": "muon"}),
    "warm-muon": Method("QAE, warm start, Muon", _QAE | {"warm_start": True, "optimiser": "muon"}),
    "aligned": Method("QAE, 5% aligned", _QAE, aligned_share=0.05),
    "third": Method("QAE, a third aligned", _QAE, aligned_share=1 / 3),
    "default": Method("Default of train"),
    "partial": Method("QAE, partial pooling", _QAE | {"pooling": "partial"}),
    "unpooled": Method("QAE, no pooling", _QAE | {"pooling": "none"}),
    "ae1-timed": Method("AE 1, equal time", _AE, paced_by="ae1"),
    "ae2-timed": Method("AE 2, equal time", _AE | {"rotate": True}, paced_by="ae2"),
    "fixed": _warped("Gradient descent, 25", solver="fixed-descent", iterations=25),
    "descent": _warped("Adaptive descent, 25", solver="gradient-descent", iterations=25),
    "newton-10": _warped("Gauss-Newton, 10 × 5", iterations=10, conjugate_steps=5),
    "newton-15": _warped("Gauss-Newton, 15 × 10", iterations=15, conjugate_steps=10),
}
PACE_SETTERS = ("qae", "warm")  # a run at equal time gets as long as the slower of these took

CATEGORIES = ("airplane", "chair", "car")
COLUMNS: list[tuple[Representation, str]] = [
    (representation, category) for category in CATEGORIES for representation in ("depth", "voxels")
]
PARTS: dict[str, tuple[list[tuple[Representation, str]], tuple[str, ...]]] = {
    "table1": (COLUMNS, ("ae1", "ae2", "ae1-timed", "ae2-timed", "qae", "warm")),
    "muon": ([c for c in COLUMNS if c[0] == "voxels"], ("ae2-muon", "warm-muon")),
    "table2": (COLUMNS, ("qae", "aligned", "default")),
    "figure4": ([("depth", "chair")], ("ae2", "qae", "partial", "unpooled")),
    "figure5": ([("depth", "chair")], ("qae", "third", "default")),
    "figure9": ([("mask", "chair")], ("fixed", "newton-10", "newton-15", "descent")),
}
DIMENSIONS: dict[Representation, str] = {"voxels": "3D", "depth": "2D", "mask": "masks"}


@dataclass(frozen=True)
class Run:
    representation: Representation
    category: str
    method: str
    seed: int = 0

    def __str__(self) -> str:
        column = column_name(self.representation, self.category)
        return f"{column}, {METHODS[self.method].label}, seed {self.seed}"

    @property
    def needs(self) -> list["Run"]:
        """The runs whose times decide its steps: its pacer, and then the pace setters."""
        pacer = METHODS[self.method].paced_by
        return [replace(self, method=method) for method in (pacer, *PACE_SETTERS)] if pacer else []

    def settings(self, plan: Plan) -> TrainSettings:
        table = plan.default if self.method == "default" else plan.compared
        changes = {
            **table.get(self.representation, {}),
            **table.get(f"{self.representation} {self.category}", {}),
            **METHODS[self.method].switches,
            "from_scratch": self.representation == "voxels",
        }
        return TrainSettings.usual(self.representation, **changes, seed=self.seed)


def column_name(representation: Representation, category: str) -> str:
    return f"{category}s {DIMENSIONS[representation]}"


def runs_for(plan: Plan, parts: Collection[str] = PARTS) -> list[Run]:
    """Each once, with every first seed before any second one, and each after those it needs."""
    runs = {
        Run(representation, category, method, seed)
        for part in parts
        for representation, category in PARTS[part][0]
        for method in PARTS[part][1]
        for seed in range(plan.seeds.get(representation, 1) if part == "table2" else 1)
    }
    order = list(METHODS)
    return sorted(runs, key=lambda r: (r.seed, order.index(r.method), r.representation, r.category))
