"""Shapes in known poses, posed as a folder would be, and whether each came out right."""

import csv
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import POSES_OF_UP, ROTATIONS, UPS
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.sampling import sample_points, spread_indices
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.inference.orient.conventions import infer
from qae_studio.inference.orient.deciding import decide
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.inference.posing import grid_resolution, weigh
from qae_studio.learning.model import Model
from qae_studio.workflows.evaluate import degrees_wrong

UP_DEGREES = 10.0
UNSEEN_SEEDS = 3_000_000
_FRONTLESS = ("table", "bathtub")
_SAME_WITHIN, _SAME_SHARE = 0.01, 0.998  # of the longest side; of the surface


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    category: str
    upright: Shape

    @property
    def has_front(self) -> bool:
        return self.category not in _FRONTLESS

    def stands(self, landing: np.ndarray) -> bool:
        """Its up is right, or it looks the same as if it were."""
        if degrees_wrong(landing, has_front=False) <= UP_DEGREES:
            return True
        cosines = UPS @ landing[1]
        on_an_axis = cosines.max() >= np.cos(np.radians(UP_DEGREES))
        return bool(on_an_axis and self._symmetric_ups[cosines.argmax()])

    @cached_property
    def _symmetric_ups(self) -> list[bool]:
        points = sample_points(self.upright, 80)[0] - self.upright.bounds().mean(axis=0)
        tree, probes = (
            KDTree(points, balanced_tree=False),
            points[spread_indices(len(points), 3000)],
        )
        within = _SAME_WITHIN * self.upright.extents().max()

        def is_same(turn: np.ndarray) -> bool:
            gaps = tree.query(probes @ turn.T, distance_upper_bound=within)[0]
            return bool(np.isfinite(gaps).mean() >= _SAME_SHARE)

        return [any(map(is_same, ROTATIONS[poses])) for poses in POSES_OF_UP]


@dataclass(frozen=True, eq=False)
class Trial:
    case: Case
    turn: np.ndarray
    evidence: Evidence
    seconds: float

    @classmethod
    def of(
        cls,
        model: Model,
        case: Case,
        turn: np.ndarray,
        category: str | None = None,
        rule: Rule = "scores",
    ) -> "Trial":
        upright = case.upright  # as a file that declares no axes
        turned = Shape(upright.vertices, upright.faces, cell_size=upright.cell_size).moved(turn)
        started = time.perf_counter()
        survey = Survey(turned, grid_resolution(model, category, rule))
        evidence = weigh(model, survey, category, rule)
        return cls(case, turn, evidence, time.perf_counter() - started)


@dataclass(frozen=True, eq=False)
class Outcome:
    case: Case
    landing: np.ndarray  # the identity if it came back as it should stand
    pose: Pose | None = None
    seconds: float = 0.0

    @property
    def is_sure(self) -> bool:
        return self.pose is not None and self.pose.status == "aligned"

    def faces_front(self, degrees: float) -> bool:
        return degrees_wrong(self.landing, self.case.has_front) <= degrees


def as_a_folder(trials: Sequence[Trial]) -> list[Outcome]:
    started = time.perf_counter()
    paths = [Path("folder", f"{number:06}") for number in range(len(trials))]
    priors, _ = infer({path: trial.evidence for path, trial in zip(paths, trials, strict=True)})
    poses = [decide(t.evidence, priors[p], Frame()) for p, t in zip(paths, trials, strict=True)]
    share = (time.perf_counter() - started) / len(trials)
    return [
        Outcome(trial.case, pose.rotation @ trial.turn, pose, trial.seconds + share)
        for trial, pose in zip(trials, poses, strict=True)
    ]


def each_alone(trials: Sequence[Trial]) -> list[Outcome]:
    return [outcome for trial in trials for outcome in as_a_folder([trial])]


def modelnet(data: Path, categories: Sequence[str], split: str, most: int | None) -> list[Case]:
    cases = []
    for category in categories:
        files = _some(sorted((data / "modelnet" / category / split).iterdir()), most)
        cases += [Case(file.stem, category, read_shape(file)) for file in files]
    return cases


def objects(data: Path, split: str, most: int | None) -> list[Case]:
    """Their fronts are not known. The category is the maker."""
    root = data / "objects" / split
    files = _some(sorted(root.rglob("*.off")), most)
    return [Case(file.stem, file.relative_to(root).parts[0], read_shape(file)) for file in files]


def makers(folder: Path) -> list[Case]:
    cases = []
    with (folder / "poses.csv").open(newline="", encoding="utf-8-sig") as stream:
        for row in csv.DictReader(stream):
            frame = Frame(row["up"], row["front"] or Frame.with_up(row["up"]).front)
            shape = read_shape(folder / row["file"]).moved(frame.matrix.T)
            cases.append(Case(Path(row["file"]).stem, row["category"], shape))
    return cases


def _some(files: list[Path], most: int | None) -> list[Path]:
    return [files[index] for index in spread_indices(len(files), most or len(files))]
