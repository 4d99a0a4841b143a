"""Training runs on disk. Each has a folder of its own, so that no run can harm another's model."""

import io
import json
import os
import shutil
import zipfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np
import platformdirs
from msgspec import Struct

from qae_studio.errors import FileError, UsageError
from qae_studio.files import schema
from qae_studio.files.archives import usable_path
from qae_studio.files.atomic import write_atomic
from qae_studio.files.places import stable_path
from qae_studio.learning.settings import TrainSettings

FORMAT = 1
FOLDER_VARIABLE = "QAE_STUDIO_RUNS"
MODEL_SUFFIX = ".safetensors"
_RECORD = "run.json"
_TRACE = "trace.npz"

State = Literal["unfinished", "cancelled", "finished"]


def _no_points() -> np.ndarray:
    return np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Trace:
    """What a run has shown so far: its curves, as rows of step and error, and its last preview."""

    training: np.ndarray = field(default_factory=_no_points)
    validation: np.ndarray = field(default_factory=_no_points)
    inputs: np.ndarray | None = None  # N grids or pictures
    reconstructions: np.ndarray | None = None
    mean: np.ndarray | None = None
    agreement: float | None = None
    shapes: np.ndarray | None = None  # M grids as they lie, if they have poses
    poses: np.ndarray = field(default_factory=_no_points)  # at each preview: its step, and M poses
    agreeing: np.ndarray = field(default_factory=_no_points)  # and which of the M share a frame

    @property
    def step(self) -> int:
        return int(self.training[-1, 0]) if len(self.training) else 0


@dataclass(frozen=True, eq=False)
class Plan:
    """What to train. The files are listed, so that a resumed run is not upset by new ones."""

    title: str
    paths: tuple[Path, ...]
    aligned: tuple[Path, ...] = ()
    settings: TrainSettings = field(default_factory=TrainSettings)
    category: str = "shape"
    device: str = "auto"


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    plan: Plan
    started: datetime
    state: State = "unfinished"
    unreadable: dict[Path, str] = field(default_factory=dict)
    error: str = ""  # why it stopped, if it could say
    advice: tuple[str, ...] = ()  # on its shapes
    terms: str = ""  # that its model inherits

    @property
    def number(self) -> int:
        return _number(self.folder)

    @property
    def name(self) -> str:
        return f"Run {self.number} · {self.plan.title}"

    @property
    def model_path(self) -> Path:
        return self.folder / f"run-{self.number}{MODEL_SUFFIX}"


class _StoredPlan(Struct):
    title: str
    paths: schema.Texts
    aligned: schema.Texts
    settings: dict[str, Any]
    category: str
    device: str

    def opened(self) -> Plan:
        paths, aligned = (
            tuple(map(usable_path, map(Path, names))) for names in (self.paths, self.aligned)
        )
        settings = TrainSettings.from_dict(self.settings)
        return Plan(self.title, paths, aligned, settings, self.category, self.device)


class _Record(Struct, kw_only=True):
    format: int
    started: datetime
    state: State
    error: str
    advice: tuple[str, ...] = ()
    terms: str = ""
    unreadable: dict[str, str]
    plan: _StoredPlan


def runs_folder() -> Path:
    chosen = os.environ.get(FOLDER_VARIABLE)
    return Path(chosen or platformdirs.user_data_path("QAE Studio", False) / "runs").absolute()


def create_run(plan: Plan) -> Run:
    number, started = max(map(_number, _run_folders()), default=0) + 1, datetime.now()
    # With the time, since a deleted run's number is used again, and projects keep a model's path.
    folder = runs_folder() / f"{number:04}_{started:%Y-%m-%d_%H%M%S}"
    try:
        folder.mkdir(parents=True)  # fails rather than share a folder with another window
    except OSError as error:
        raise FileError(folder, f"cannot be made: {error.strerror or error}") from error
    return save_run(Run(folder, plan, started))


def save_run(run: Run) -> Run:
    paths, aligned = (tuple(map(stable_path, each)) for each in (run.plan.paths, run.plan.aligned))
    record = _Record(
        format=FORMAT,
        started=run.started.replace(microsecond=0),
        state=run.state,
        error=run.error,
        advice=run.advice,
        terms=run.terms,
        unreadable={str(stable_path(path)): cause for path, cause in run.unreadable.items()},
        plan=_StoredPlan(**asdict(replace(run.plan, paths=paths, aligned=aligned))),
    )
    write_atomic(run.folder / _RECORD, json.dumps(schema.plain(record), indent=1).encode())
    return run


def load_run(folder: Path) -> Run:
    path = folder / _RECORD
    stored = schema.read_json(path)
    schema.refuse_newer(stored, FORMAT, path)
    try:
        record = schema.checked(stored, _Record)
        plan = record.plan.opened()
    except (ValueError, TypeError, UsageError) as error:
        raise FileError(path, f"is not a readable record of a run ({error})") from error
    unreadable = {usable_path(Path(name)): cause for name, cause in record.unreadable.items()}
    told = record.error, record.advice, record.terms
    run = Run(folder, plan, record.started, record.state, unreadable, *told)
    # The model is written last and whole, so it is the proof, even after a kill.
    if run.model_path.exists():
        return replace(run, state="finished")
    return replace(run, state="cancelled") if run.state == "finished" else run


def list_runs() -> tuple[list[Run], list[FileError]]:
    """The runs, newest first, and the folders that could not be read."""
    runs, errors = [], []
    for folder in sorted(_run_folders(), key=_number, reverse=True):
        try:
            runs.append(load_run(folder))
        except FileError as error:
            errors.append(error)
    return runs, errors


def interrupted_run() -> Run | None:
    """The newest run, if a quit, a kill or an error stopped it."""
    runs = list_runs()[0]
    return runs[0] if runs and runs[0].state == "unfinished" else None


def save_trace(run: Run, trace: Trace) -> None:
    arrays = {name: value for name, value in vars(trace).items() if value is not None}
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    write_atomic(run.folder / _TRACE, stream.getvalue())


def load_trace(run: Run) -> Trace:
    """Empty if there is none to read: it is only for show, and training does not need it."""
    unreadable = OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile
    with suppress(*unreadable), np.load(run.folder / _TRACE, allow_pickle=False) as arrays:
        return Trace(**{name: arrays[name][()] for name in arrays})
    return Trace()


def copy_model(run: Run, target: Path) -> None:
    try:
        write_atomic(target, run.model_path.read_bytes())
    except OSError as error:
        raise FileError(run.model_path, f"cannot be read: {error.strerror or error}") from error


def delete_run(run: Run) -> None:
    try:
        shutil.rmtree(run.folder)
    except OSError as error:
        raise FileError(run.folder, f"cannot be deleted: {error.strerror or error}") from error


def _run_folders() -> list[Path]:
    folders = (record.parent for record in runs_folder().glob(f"*/{_RECORD}"))
    return [folder for folder in folders if folder.name.partition("_")[0].isdecimal()]


def _number(folder: Path) -> int:
    return int(folder.name.partition("_")[0])
