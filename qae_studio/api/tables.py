"""Results with a row for each shape: codes, places on the map, and errors."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from io import BytesIO
from pathlib import PurePath
from typing import TypeVar, get_args

import numpy as np

from qae_studio.api.calling import (
    PathLike,
    as_path,
    flags,
    one_of,
    own_torch_state,
    public,
    text,
    warn,
    whole,
)
from qae_studio.api.models import Device, ModelLike, model_for
from qae_studio.api.shapes import Shapes, all_inputs
from qae_studio.errors import ArgumentError, FileError
from qae_studio.files.columns import Columns, check_target, flattened, write_columns
from qae_studio.files.shape_names import Named
from qae_studio.files.shape_table import read_shape_table
from qae_studio.geometry.pose import Rule
from qae_studio.modalities import modality_for
from qae_studio.workflows import codes
from qae_studio.workflows import evaluate as evaluation
from qae_studio.workflows.inputs import files_of

T = TypeVar("T")


class Table(dict[str, np.ndarray]):
    """A dict of columns, each an array with a row for each shape. Add your own before saving."""

    def __init__(self, columns: Columns, failed: dict[str, str]) -> None:
        super().__init__(columns)
        self.failed = failed  # the files that have no row, each with the cause
        self.summary: dict[str, float] = {}  # from `evaluate`

    def flat(self) -> Columns:
        """With `code` as `code_0` onward, as `pandas.DataFrame` takes it."""
        columns = {str(name): np.asarray(values) for name, values in self.items()}
        return flattened(self._checked(columns))

    @public
    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """As CSV or NPZ, by the suffix."""
        flags(overwrite=overwrite)
        check_target(target := as_path("path", path), overwrite)
        write_columns(target, self._checked({str(k): np.asarray(v) for k, v in self.items()}))

    @public
    def lookup(self, path: PathLike) -> Columns:
        """The columns of your own CSV file, in this table's order. It warns of rows left out."""
        pairs = zip(self["name"], self["file"], strict=True)
        shapes = [Named(PurePath(file or name), PurePath(name)) for name, file in pairs]
        found = read_shape_table(as_path("path", path), shapes)
        for remark in found.remarks:
            warn(f"{path}: {remark}")
        return found.columns

    def _checked(self, columns: Columns) -> Columns:
        count = len(next(iter(columns.values()), ()))
        for name, values in columns.items():
            if values.ndim not in (1, 2) or len(values) != count:
                raise ArgumentError(f"the column {name!r} needs {count} rows, not {values.shape}")
        return {k: v if v.dtype.kind in "biuf" else v.astype(str) for k, v in columns.items()}

    def __repr__(self) -> str:
        return f"<Table of {len(self.get('name', ())):,} shapes: {', '.join(map(str, self))}>"

    def _repr_png_(self) -> bytes | None:
        from matplotlib.figure import Figure  # not pyplot, which would choose a backend

        if not {"map_x", "map_y", "category"} <= self.keys():
            return None
        figure, stream = Figure((7.2, 4), layout="constrained"), BytesIO()
        axes = figure.add_subplot(xticks=[], yticks=[], xlim=(-0.05, 1.05), ylim=(1.05, -0.05))
        kinds = sorted(set(self["category"]))
        members = (self["category"] == kind for kind in kinds)
        dots = [axes.scatter(self["map_x"][each], self["map_y"][each], s=18) for each in members]
        names = [kind.replace("$", r"\$") or "no category" for kind in kinds]
        figure.legend(dots, names, loc="outside right upper", frameon=False)
        figure.savefig(stream, format="png")
        return stream.getvalue()


@public
@own_torch_state()
def tabulate(
    shapes: Shapes, *, model: ModelLike = None, category: str | None = None, device: Device = "auto"
) -> Table:
    """Each shape's name, code, place on the latent map and errors, as `qae-studio encode` has."""
    inputs = all_inputs("shapes", shapes)
    opened = model_for(model, device, inputs, to_pose=False)
    modality = modality_for(opened.representation, files_of(inputs))
    rows, failed = _sorted_out(
        each if isinstance(each, FileError) else codes.measured(modality, opened, each)
        for each in codes.encode_all(opened, inputs, text("category", category))
    )
    return Table(codes.columns_of(rows), failed)


@public
@own_torch_state()
def evaluate(
    shapes: Shapes,
    *,
    model: ModelLike = None,
    category: str | None = None,
    rule: Rule = "scores",
    any_rotation: bool = False,
    seed: int = 0,
    device: Device = "auto",
) -> Table:
    """Turns upright shapes at random, and measures how the model restores and rebuilds each."""
    flags(any_rotation=any_rotation)
    inputs = all_inputs("shapes", shapes, with_copies=True)
    opened = model_for(model, device, inputs)
    trials, failed = _sorted_out(
        evaluation.evaluate(
            modality_for(opened.representation, files_of(inputs)),
            opened,
            inputs,
            category=text("category", category),
            rule=one_of("rule", rule, get_args(Rule)),
            any_rotation=any_rotation,
            seed=whole("seed", seed, 0, 2**32 - 1),
        )
    )
    table = Table(evaluation.columns_of(trials), failed)
    table.summary = asdict(evaluation.summarise(trials))
    return table


def _sorted_out(results: Iterable[T | FileError]) -> tuple[list[T], dict[str, str]]:
    rows: list[T] = []
    errors: list[FileError] = []
    for each in results:
        errors.append(each) if isinstance(each, FileError) else rows.append(each)
    if not rows:
        raise errors[0] if errors else ArgumentError("shapes is empty")
    for error in errors:
        warn(f"{error.path} is left out: {error.cause}")
    return rows, {str(error.path): error.cause for error in errors}
