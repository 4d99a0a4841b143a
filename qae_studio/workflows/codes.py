"""Each shape's code, its place on the latent map, and how well the model rebuilds it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.columns import Columns
from qae_studio.inference.latent_map import build_map
from qae_studio.modalities import Modality, modality_for
from qae_studio.workflows.align.options import AlignOptions
from qae_studio.workflows.inputs import Input, files_of, name_columns, read_inputs
from qae_studio.workflows.orient import pose_all

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


class Coded(NamedTuple):
    input: Input
    category: str | None
    grid: np.ndarray
    code: np.ndarray


class Measured(NamedTuple):
    input: Input
    category: str | None
    code: np.ndarray
    squared_error: float
    iou: float


def encode_all(
    model: Model,
    inputs: Sequence[Input],
    category: str | None = None,
    on_look: Callable[[], object] = lambda: None,
) -> Iterator[Coded | FileError]:
    """Posed first, as in the window: pooling hides the cube's rotations, but not a tilt."""
    from qae_studio.runtime.device import one_thread

    with one_thread():
        if not model.settings.has_poses:
            yield from _as_they_lie(model, inputs)
            return
        options = AlignOptions(category)
        for each in pose_all(model, inputs, options, with_grids=True, on_look=on_look):
            if isinstance(each, FileError):
                yield each
            else:
                assert each.grid is not None
                yield Coded(
                    each.input, each.pose.category, each.grid, *model.encode(each.grid[None])
                )


def _as_they_lie(model: Model, inputs: Sequence[Input]) -> Iterator[Coded | FileError]:
    """For a user's own group, whose codes ignore that group and nothing else."""
    modality = modality_for(model.representation, files_of(inputs))
    with closing(read_inputs(modality, inputs)) as samples:
        for given, sample in samples:
            if isinstance(sample, FileError):
                yield sample
            else:
                grid = modality.grid(model, modality.turned(sample, np.eye(3)), np.eye(3))
                yield Coded(given, None, grid, *model.encode(grid[None]))


def measured(modality: Modality, model: Model, shape: Coded) -> Measured:
    """The error is that of the loss, and the IoU that of Explore's Reconstruction."""
    decoded = model.decode(shape.code[None])
    targets = decoded if model.settings.loss == "quotient" else None
    error = float(np.square(model.lay_on(shape.grid[None], targets)[0] - decoded).mean())
    overlap = modality.compare(model, shape.grid).overlap
    return Measured(shape.input, shape.category, shape.code, error, overlap)


def columns_of(rows: Sequence[Measured]) -> Columns:
    codes = np.stack([row.code for row in rows])
    across, down = build_map(codes).points.T
    return {
        **name_columns([row.input for row in rows]),
        "category": np.array([row.category or "" for row in rows]),
        "map_x": across,
        "map_y": down,
        "squared_error": np.array([row.squared_error for row in rows]),
        "iou": np.array([row.iou for row in rows]),
        "code": codes,
    }
