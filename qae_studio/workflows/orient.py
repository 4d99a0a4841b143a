"""The poses that `align` finds, of files or of shapes in memory, with nothing written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.conventions import copy_frame, copy_matrix
from qae_studio.geometry.cube import nearest_rotation, rotate_grid
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.pose import Pose
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.inference.orient.conventions import infer
from qae_studio.inference.orient.deciding import decide
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.modalities import MESH, Modality, modality_for
from qae_studio.workflows.align.options import AlignOptions
from qae_studio.workflows.align.weighing import outermost
from qae_studio.workflows.inputs import Input, files_of, read_inputs

if TYPE_CHECKING:
    from qae_studio.learning.model import Model


@dataclass(frozen=True, eq=False)
class Posed:
    input: Input
    pose: Pose
    matrix: np.ndarray  # (4, 4), as in the manifest
    frame: Frame | None  # that the matrix leads to, for a shape in space
    grid: np.ndarray | None  # what the model encodes of it, if that was asked for


class _Seen(NamedTuple):
    evidence: Evidence
    outline: Shape
    grids: list[np.ndarray]  # as bits, on each of the evidence's sets of axes


def pose_all(
    model: Model,
    inputs: Sequence[Input],
    options: AlignOptions,
    *,
    with_grids: bool = False,
    on_look: Callable[[], object] = lambda: None,
) -> Iterator[Posed | FileError]:
    """A result for each, in order. The shapes in memory are heard together, as a folder's are."""
    from qae_studio.inference.posing import known_category

    if options.category is not None:
        known_category(model, options.category)  # refuses an unknown one before any is read
    modality = modality_for(model.representation, files_of(inputs))
    if modality.is_solid:
        return _together(model, inputs, options, with_grids, on_look)
    if options != AlignOptions(options.category, rule=options.rule):
        raise UsageError("axes and origins are for meshes; an image only turns in place")
    return _each_alone(modality, model, inputs, options, on_look)


def _together(
    model: Model,
    inputs: Sequence[Input],
    options: AlignOptions,
    with_grids: bool,
    on_look: Callable[[], object],
) -> Iterator[Posed | FileError]:
    from qae_studio.inference.posing import grid_resolution

    needed = grid_resolution(model, options.category, options.rule)
    survey = partial(_survey, resolution=model.resolution if with_grids else needed)
    seen: list[_Seen | FileError] = []
    with closing(read_inputs(MESH, inputs, survey)) as results:
        for _, result in results:
            failed = isinstance(result, FileError)
            seen.append(result if failed else _look(model, options, with_grids, *result))
            on_look()
    places = [given.place(index) for index, given in enumerate(inputs)]
    heard = zip(places, seen, strict=True)
    priors, _ = infer({place: each.evidence for place, each in heard if isinstance(each, _Seen)})
    for given, place, each in zip(inputs, places, seen, strict=True):
        if isinstance(each, FileError):
            yield each
            continue
        suffix = (given.file or Path()).suffix
        try:  # no file is written, so no format's fixed up overrules the one that is asked for
            frame = copy_frame("", each.evidence.frame, options.up, options.front)
        except UsageError as error:
            yield FileError(given.label, f"{error}; give an up as well")
            continue
        pose = decide(each.evidence, priors[place], frame)
        matrix = copy_matrix(suffix, each.outline, pose.rotation, frame, options.origin)
        grid = _grid(each, pose.rotation, model.resolution) if with_grids else None
        yield Posed(given, pose, matrix, frame, grid)


def _survey(shape: Shape, resolution: int | None) -> tuple[Survey, Shape]:
    points = Shape(shape.used_vertices(), cell_size=shape.cell_size)
    return Survey(shape, resolution).work_ahead(), points


def _look(
    model: Model, options: AlignOptions, with_grids: bool, survey: Survey, points: Shape
) -> _Seen:
    """Keeps only what is small, since every shape waits for the last."""
    from qae_studio.inference.posing import weigh

    evidence = Evidence.blank(survey.frame)
    if not options.stated.is_whole:
        evidence = weigh(model, survey, options.category, options.rule)
    sets = evidence.rotations[::24] if with_grids else ()
    grids = [np.packbits(MESH.grid(model, survey.cloud, axes)) for axes in sets]
    return _Seen(evidence.given(options.stated), outermost(points, evidence), grids)


def _grid(seen: _Seen, rotation: np.ndarray, side: int) -> np.ndarray:
    rotations = seen.evidence.rotations
    axes = int(np.abs(rotations - rotation).max(axis=(1, 2)).argmin()) // 24
    grid = np.unpackbits(seen.grids[axes]).view(bool).reshape(side, side, side)
    return rotate_grid(grid, nearest_rotation(rotation @ rotations[24 * axes].T)).copy()


def _each_alone(
    modality: Modality,
    model: Model,
    inputs: Sequence[Input],
    options: AlignOptions,
    on_look: Callable[[], object],
) -> Iterator[Posed | FileError]:
    with closing(read_inputs(modality, inputs)) as samples:
        for given, sample in samples:
            on_look()
            if isinstance(sample, FileError):
                yield sample
                continue
            pose, matrix = (
                modality.find_pose(model, sample, options.category, options.rule),
                np.eye(4),
            )
            matrix[:3, :3] = pose.rotation
            yield Posed(given, pose, matrix, None, modality.grid(model, sample, pose.rotation))
