"""How well a model aligns and reconstructs shapes, each given a random turn first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.columns import Columns
from qae_studio.geometry.cube import turn_degrees
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.learning.model import Model
from qae_studio.modalities import Modality
from qae_studio.workflows.inputs import Input, name_columns, read_inputs

RIGHT_DEGREES = 5.0


@dataclass(frozen=True, eq=False)
class Evaluation:
    input: Input
    pose: Pose
    landing: np.ndarray  # (3, 3): the identity if the shape came back as its file has it
    frame: int  # the member of the family that is nearest to that
    has_front: bool
    squared_error: float
    iou: float
    is_posed: bool  # not left as it was, for being unknown

    @property
    def is_right(self) -> bool:
        return self.is_posed and degrees_wrong(self.landing, self.has_front) <= RIGHT_DEGREES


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


def evaluate(
    modality: Modality,
    model: Model,
    inputs: Sequence[Input],
    *,
    category: str | None = None,
    rule: Rule = "scores",
    any_rotation: bool = False,
    seed: int = 0,
) -> Iterator[Evaluation | FileError]:
    random = np.random.default_rng(seed)
    for given, upright in read_inputs(modality, inputs):
        is_read = not isinstance(upright, FileError)
        freely = any_rotation and (not is_read or modality.turns_freely(upright))
        turn = modality.random_turn(random, freely)  # for a bad file too, so no other's changes
        if not is_read:
            yield upright
            continue
        turned = modality.turned(upright, turn)
        pose = modality.find_pose(model, turned, category, rule, trust_file=False)
        landing = pose.rotation @ turn
        yield Evaluation(
            given,
            pose,
            landing,
            modality.nearest_member(landing),
            pose.front_confidence is not None or not model.is_general,
            *modality.fidelity(model, turned, pose.rotation),
            model.is_general or model.is_guided or pose.category is not None,
        )


def columns_of(trials: Sequence[Evaluation]) -> Columns:
    return {
        **name_columns([trial.input for trial in trials]),
        "category": np.array([trial.pose.category or "" for trial in trials]),
        "status": np.array([trial.pose.status for trial in trials]),
        "confidence": np.array([trial.pose.confidence for trial in trials]),
        "degrees_wrong": np.array([degrees_wrong(t.landing, t.has_front) for t in trials]),
        "right": np.array([trial.is_right for trial in trials]),
        "squared_error": np.array([trial.squared_error for trial in trials]),
        "iou": np.array([trial.iou for trial in trials]),
    }


def summarise(trials: Sequence[Evaluation]) -> Summary:
    frames = Counter(0 if trial.is_right else trial.frame for trial in trials if trial.is_posed)
    return Summary(
        shapes=len(trials),
        alignment_error=1 - float(np.mean([trial.is_right for trial in trials])),
        coalignment_error=1 - max(frames.values(), default=0) / len(trials),
        unsure=sum(trial.pose.status == "unsure" for trial in trials),
        squared_error=float(np.mean([trial.squared_error for trial in trials])),
        iou=float(np.mean([trial.iou for trial in trials])),
    )
