"""How well a model aligns and reconstructs shapes, each given a random turn first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from qae_studio.errors import FileError
from qae_studio.files.reading import read_shapes
from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, turn_degrees
from qae_studio.geometry.frames import Frame, declared_frame
from qae_studio.geometry.planar import STEP_DEGREES, STEPS, turn_depth, turn_matrix, turn_of
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.voxels import iou
from qae_studio.inference.depth_decoding import DepthComparison
from qae_studio.inference.posing import find_pose, posed_grid
from qae_studio.inference.turning import find_turn
from qae_studio.learning.model import Model
from qae_studio.modalities.depth_maps import read_depth_maps

RIGHT_DEGREES = 5.0


@dataclass(frozen=True, eq=False)
class Trial:
    path: Path
    pose: Pose
    landing: np.ndarray  # (3, 3): the identity if the shape came back as its file has it
    has_front: bool
    squared_error: float
    iou: float
    is_posed: bool  # not left as it was, for being unknown

    @property
    def frame(self) -> int:
        return nearest_rotation(self.landing)

    @property
    def is_right(self) -> bool:
        return self.is_posed and degrees_wrong(self.landing, self.has_front) <= RIGHT_DEGREES


class DepthTrial(Trial):
    @property
    def frame(self) -> int:
        return round(turn_of(self.landing) / STEP_DEGREES) % STEPS


@dataclass(frozen=True)
class Summary:
    shapes: int
    alignment_error: float  # share that did not come back as its file has it
    coalignment_error: float  # the paper's measure: share outside the commonest frame
    unsure: int
    squared_error: float
    iou: float


def degrees_wrong(landing: np.ndarray, has_front: bool = True) -> float:
    if has_front:
        return float(turn_degrees(landing))
    return float(np.degrees(np.arccos(np.clip(landing[1, 1], -1, 1))))


def random_turn(random: np.random.Generator, any_rotation: bool) -> np.ndarray:
    if any_rotation:
        return Rotation.from_quat(random.normal(size=4)).as_matrix()
    return ROTATIONS[random.integers(24)]


def evaluate(
    model: Model,
    paths: Sequence[Path],
    *,
    category: str | None = None,
    rule: Rule = "scores",
    any_rotation: bool = False,
    seed: int = 0,
) -> Iterator[Trial | FileError]:
    random = np.random.default_rng(seed)
    if model.representation == "depth":
        yield from _evaluate_depth(model, paths, category, rule, any_rotation, random)
        return
    for path, shape in read_shapes(paths):
        turn = random_turn(random, any_rotation and not getattr(shape, "cell_size", 0))
        if isinstance(shape, FileError):
            yield shape
            continue
        turned = shape.moved(turn @ declared_frame(shape).matrix.T)
        # The turn is ours, so the way that the shape now lies must not count.
        pose = find_pose(
            model, turned, category=category, rule=rule, frame=Frame(), trust_file=False
        )
        plain = model.settings.loss == "plain"  # scored on what it was given, as in the paper
        grid = posed_grid(model, turned, np.eye(3) if plain else pose.rotation)
        (decoded,) = model.reconstruct(grid[None])
        yield Trial(
            path,
            pose,
            pose.rotation @ turn,
            pose.front_confidence is not None or not model.is_general,
            float(np.square(decoded - grid).mean()),
            iou(grid, decoded > 0.5),
            model.is_general or model.is_guided or pose.category is not None,
        )


def _evaluate_depth(
    model: Model,
    paths: Sequence[Path],
    category: str | None,
    rule: Rule,
    any_angle: bool,
    random: np.random.Generator,
) -> Iterator[Trial | FileError]:
    for path, upright in read_depth_maps(paths):
        degrees = random.uniform(0, 360) if any_angle else STEP_DEGREES * random.integers(STEPS)
        if isinstance(upright, FileError):
            yield upright
            continue
        depth = turn_depth(upright, degrees)
        pose = find_turn(model, depth, category=category, rule=rule)
        landing, found = pose.rotation @ turn_matrix(degrees), DepthComparison.of(model, depth)
        scores = found.squared_error, found.overlap
        yield DepthTrial(path, pose, landing, True, *scores, pose.confidence > 0)


def summarise(trials: Sequence[Trial]) -> Summary:
    frames = Counter(0 if trial.is_right else trial.frame for trial in trials if trial.is_posed)
    return Summary(
        shapes=len(trials),
        alignment_error=1 - float(np.mean([trial.is_right for trial in trials])),
        coalignment_error=1 - max(frames.values(), default=0) / len(trials),
        unsure=sum(trial.pose.status == "unsure" for trial in trials),
        squared_error=float(np.mean([trial.squared_error for trial in trials])),
        iou=float(np.mean([trial.iou for trial in trials])),
    )
