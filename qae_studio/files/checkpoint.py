"""A training run's state, so that it can go on after a quit or a kill."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from qae_studio.errors import FileError
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.learning.model import HistoryRow
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer

FORMAT = 2


@dataclass(frozen=True)
class Options:
    """What a run was asked for."""

    settings: TrainSettings
    category: str | None
    aligned: Sequence[Path]


def save_checkpoint(trainer: Trainer, path: Path, aligned: Sequence[Path] = ()) -> None:
    description = {
        "settings": asdict(trainer.settings),
        "category": trainer.model.categories[0],
        "aligned": [str(each.absolute()) for each in aligned],
        "data": trainer.data.fingerprint,
        "step": trainer.step,
        "seconds": trainer.seconds,
        "history": trainer.history,
    }
    write_tensors(path, "checkpoint", FORMAT, trainer.state(), description)


def checkpoint_options(path: Path) -> Options:
    """Version 0.1.0 stored only the settings."""
    with reading_tensors(path, "checkpoint", FORMAT) as (_, description):
        return Options(
            TrainSettings.from_dict(description["settings"]),
            description.get("category"),
            [Path(name) for name in description.get("aligned", ())],
        )


def restore_checkpoint(trainer: Trainer, path: Path) -> None:
    with reading_tensors(path, "checkpoint", FORMAT) as (tensors, description):
        if description["data"] != trainer.data.fingerprint:
            raise FileError(path, "belongs to a run on other shapes, or they have changed since")
        for name, live in trainer.state().items():
            live.copy_(tensors[name])
        trainer.step, trainer.seconds = int(description["step"]), float(description["seconds"])
        trainer.history = [HistoryRow(*row) for row in description["history"]]
