"""Whatever a caller gives for a shape, or for several."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from qae_studio.api.calling import PathLike, as_path, as_paths, public
from qae_studio.api.converting import as_shape, is_one_shape
from qae_studio.api.meshes import Mesh, bare
from qae_studio.errors import ArgumentError, FileError
from qae_studio.files.archives import is_archive, usable_path
from qae_studio.files.meshes import read_shape
from qae_studio.files.places import stable_path
from qae_studio.geometry.shape import Shape
from qae_studio.workflows.inputs import Input, inputs_under

if TYPE_CHECKING:
    import numpy as np

# Any stands for trimesh's and pyvista's objects, which are not imported for their names.
ShapeLike: TypeAlias = "PathLike | Shape | tuple[np.ndarray, np.ndarray] | Any"
Shapes: TypeAlias = "ShapeLike | Iterable[ShapeLike] | Mapping[str, ShapeLike]"


@public
def load(shape: ShapeLike) -> Mesh:
    """A shape in its own axes and units, with its colours. It may be a member of a zip archive."""
    return mesh_of(one_input("shape", shape, appearance=True))


@public
def find(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """The files in folders and zip archives, in the order of every call's results for them."""
    return [Path(each.label) for each in all_inputs("paths", as_paths("paths", paths))]


def given(name: str, shapes: Shapes, appearance: bool = False) -> Iterator[Path | Input]:
    """The paths as they were named, and the shapes in memory. One shape is a list of one."""
    items: Iterable[tuple[str | None, str, Any]]
    if isinstance(shapes, Mapping):
        items = ((str(key), f"{name}[{key!r}]", each) for key, each in shapes.items())
    elif (
        isinstance(shapes, str | bytes | os.PathLike)
        or is_one_shape(shapes)
        or not isinstance(shapes, Iterable)
    ):
        items = [(None, name, shapes)]
    else:
        items = ((None, f"{name}[{index}]", each) for index, each in enumerate(shapes))
    for key, place, each in items:
        if isinstance(each, str | os.PathLike):
            path = as_path(place, each)
            yield Input(key, one_input(place, path).file) if key else path
        else:
            file = each.path if isinstance(each, Mesh) else None
            shape = bare(as_shape(place, each, appearance), appearance)
            yield Input(key or (file.name if file else place), file, shape)


def all_inputs(
    name: str, shapes: Shapes, *, appearance: bool = False, with_copies: bool = False
) -> list[Input]:
    """A folder or an archive gives all its shapes. Nothing is dropped for being given twice."""
    inputs = []
    for each in given(name, shapes, appearance):
        inputs += _under(each, with_copies) if isinstance(each, Path) else [each]
    return inputs


def one_input(name: str, shape: ShapeLike, appearance: bool = False) -> Input:
    inputs = all_inputs(name, shape, appearance=appearance)
    if len(inputs) != 1:
        raise ArgumentError(f"{name} must be one shape, but it holds {len(inputs)}")
    return inputs[0]


def mesh_of(given: Input, appearance: bool = True) -> Mesh:
    path = given.file and stable_path(given.file).absolute()
    if given.shape is not None:
        return Mesh.of(given.shape, path=path)
    assert given.file
    try:
        return Mesh.of(read_shape(given.file, appearance=appearance), path=path)
    except FileError as error:
        raise FileError(given.label, error.cause) from None


def _under(path: Path, with_copies: bool) -> list[Input]:
    usable = usable_path(path)
    if not os.path.lexists(usable):
        raise FileError(path, "there is no such file or folder")
    if usable.is_dir() or is_archive(usable):
        return inputs_under([usable], with_copies)
    return [Input(path.name, usable)]
