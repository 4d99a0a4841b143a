"""What a finished run leaves: its model, and a JSON file from which the tables can be redrawn."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from qae_studio.errors import FileError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.schema import checked, refuse_newer
from qae_studio.workflows.paper.plan import Run

FORMAT = 1


@dataclass(frozen=True)
class Scores:
    """An entry for each shape of a split. Errors are mean squared errors."""

    names: list[str]
    turns: list[int]  # its misalignment
    given: list[float]  # the error in the pose in which it was given
    quotient: list[float]  # the least error over the family
    frames: list[int]  # where it lands by least error; none for masks
    scored_frames: list[int]  # where it lands by the pose scores; none without them


@dataclass(frozen=True)
class Point:
    step: int
    seconds: float
    training: float
    validation: float | None


@dataclass(frozen=True)
class Record:
    settings: dict[str, Any]
    device: str
    parameters: int
    shapes: int  # trained on
    aligned: int  # of those
    setup_seconds: float  # before the first step: the warm start
    seconds: float  # training alone, with the set-up
    history: list[Point]
    val: Scores
    test: Scores
    model_digest: str

    @property
    def steps(self) -> int:
        return self.settings["steps"]

    def own_error(self, scores: Scores) -> float:
        """The mean × 100, under the loss that it was trained with."""
        return 100 * fmean(scores.given if self.settings["loss"] == "plain" else scores.quotient)

    def epochs(self, step: int) -> float:
        return step * self.settings["batch_size"] / self.shapes


Records = Mapping[Run, Record]


def digest_of(description: object) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def model_beside(record: Path) -> Path:
    return record.with_suffix(".safetensors")


def save_record(record: Record, path: Path) -> None:
    body = asdict(record)
    stored = {"format": FORMAT, "digest": digest_of(body), **body}
    write_atomic(path, json.dumps(stored).encode())


def load_record(path: Path) -> Record | None:
    """None if it or its model is missing or damaged: the run is then still to do."""
    try:
        body = json.loads(path.read_bytes())
        refuse_newer(body, FORMAT, path)
        del body["format"]
        digests = body.pop("digest"), body["model_digest"]
        if digests != (digest_of(body), file_digest(model_beside(path))):
            return None
        return checked(body, Record)
    except (FileNotFoundError, AttributeError, LookupError, TypeError, ValueError):
        return None
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}") from error
