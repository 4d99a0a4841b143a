"""A training run's state, so that it can go on after a quit or a kill."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from qae_studio.errors import FileError
from qae_studio.files.archives import usable_path
from qae_studio.files.places import stable_path
from qae_studio.files.schema import Texts, checked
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
    old_axes: bool = False  # it was begun by 0.1.0, which saw some files in another pose


class _Description(Struct, kw_only=True):
    settings: dict[str, Any]
    category: str | None = None  # format 1 has neither this nor `aligned`
    aligned: Texts = ()
    old_axes: bool = True  # format 1 does not say so
    data: str  # the fingerprint of the shapes
    step: Annotated[int, Meta(ge=0)]
    seconds: float
    history: list[HistoryRow]


def save_checkpoint(
    trainer: Trainer, path: Path, aligned: Sequence[Path] = (), old_axes: bool = False
) -> None:
    description = _Description(
        settings=asdict(trainer.settings),
        category=trainer.model.categories[0],
        aligned=tuple(str(stable_path(each).absolute()) for each in aligned),
        old_axes=old_axes,
        data=trainer.data.fingerprint,
        step=trainer.step,
        seconds=trainer.seconds,
        history=trainer.history,
    )
    write_tensors(path, "checkpoint", FORMAT, trainer.state(), description)


def checkpoint_options(path: Path) -> Options:
    with reading_tensors(path, "checkpoint", FORMAT) as (_, description):
        stored = checked(description, _Description)
        settings = TrainSettings.from_dict(stored.settings)
        aligned = [usable_path(Path(name)) for name in stored.aligned]
        return Options(settings, stored.category, aligned, stored.old_axes)


def restore_checkpoint(trainer: Trainer, path: Path) -> None:
    with reading_tensors(path, "checkpoint", FORMAT) as (tensors, description):
        stored = checked(description, _Description)
        if stored.data != trainer.data.fingerprint:
            raise FileError(path, "belongs to a run on other shapes, or they have changed since")
        for name, live in trainer.state().items():
            live.copy_(tensors[name])
        trainer.step, trainer.seconds, trainer.history = stored.step, stored.seconds, stored.history
