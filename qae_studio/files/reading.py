"""Reads many files at once, each in a worker process."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.shape import Shape
from qae_studio.runtime.workers import run_in_workers


def read_shapes(
    paths: Iterable[Path],
    *,
    appearance: bool = False,
    then: Callable[[Shape], Any] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Generator[tuple[Path, Any], None, None]:
    """Yields each path, in order, with its Shape, or `then(shape)`, or a FileError.

    `then` runs in the worker, so it is a module-level function or a partial of one. Close the
    generator to stop early; from another thread, make `cancelled` return true.
    """
    jobs = ((path, path, partial(_read, path, appearance, then)) for path in paths)
    return run_in_workers(jobs, cancelled)


def _read(path: Path, appearance: bool, then: Callable[[Shape], Any] | None) -> Any:
    shape = read_shape(path, appearance=appearance)
    return then(shape) if then else shape
