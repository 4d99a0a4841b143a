"""What a workflow is given to look at: files, or shapes that a Python caller holds."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.columns import Columns
from qae_studio.files.discover import file_place
from qae_studio.files.places import stable_path
from qae_studio.geometry.shape import Shape
from qae_studio.modalities import Modality, find_inputs
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.align.earlier_copies import without_copies

_NO_FOLDER = Path("<memory>", "-", "-")  # deep, since a small folder is heard with its parents


@dataclass(frozen=True, eq=False)
class Input:
    name: str  # a file's path below the folder that was named
    file: Path | None
    shape: Shape | None = None  # stands for the file, if there is one

    @property
    def label(self) -> str:
        return str(stable_path(self.file)) if self.file else self.name

    def place(self, index: int) -> Path:
        """Its own among a batch's, in the folder whose other shapes have a say in its pose."""
        place = file_place(self.file) if self.file else _NO_FOLDER / "shape"
        return place if self.shape is None else place.with_name(f"{place.name} [{index}]")


def inputs_under(paths: Sequence[Path], with_copies: bool = False) -> list[Input]:
    """As in `align`, the copies that an earlier run left among their sources are passed over."""
    sources = find_inputs(paths)
    if not with_copies:
        sources = without_copies(sources, paths)[0] or sources
    return [Input(source.relative.as_posix(), source.path) for source in sources]


def files_of(inputs: Sequence[Input]) -> list[Path]:
    """For choosing a modality, so a shape in memory counts as a mesh file."""
    return [each.file or Path("shape.ply") for each in inputs]


def read_inputs(
    modality: Modality, inputs: Sequence[Input], then: Callable[[Any], Any] | None = None
) -> Generator[tuple[Input, Any], None, None]:
    """As `Modality.read_all`: each, in order, with its sample, `then(sample)` or a FileError."""
    read = modality.reader(files_of(inputs))

    def job(given: Input) -> tuple[Input, Path, partial]:
        path = given.file or Path(given.name)
        if given.shape is None:
            return given, path, partial(_sample, read, path, then)
        return given, path, partial(_sample, modality.of_mesh, replace(given.shape, parts=()), then)

    with closing(run_in_workers(map(job, inputs))) as results:
        for given, result in results:
            if isinstance(result, FileError):
                result = FileError(given.label, result.cause)
            yield given, result


def name_columns(inputs: Sequence[Input]) -> Columns:
    files = [str(stable_path(each.file).absolute()) if each.file else "" for each in inputs]
    return {"name": np.array([each.name for each in inputs]), "file": np.array(files)}


def _sample(make: Callable[[Any], Any], source: Any, then: Callable[[Any], Any] | None) -> Any:
    return then(make(source)) if then else make(source)
