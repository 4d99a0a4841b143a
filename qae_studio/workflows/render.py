"""Writes the depth map or the mask of each mesh."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Literal

import numpy as np

from qae_studio.errors import FileError, UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.discover import Source
from qae_studio.files.images import encode_png, is_ours
from qae_studio.files.reading import read_shapes
from qae_studio.geometry.depth import depth_map, mask_of
from qae_studio.workflows.export.ledger import fold

Kind = Literal["depth", "mask"]


@dataclass(frozen=True)
class Rendered:
    source: Path
    output: Path


def render(
    sources: Sequence[Source], out: Path, kind: Kind, *, overwrite: bool = False
) -> Generator[Rendered | FileError, None, None]:
    """A result for each source, in order. A file that fails costs no other."""
    if os.path.isfile(out):  # noqa: PTH113  (Path.is_file raises where access is denied)
        raise UsageError(f"{out} is a file, and the output needs a folder")
    with closing(read_shapes([source.path for source in sources], then=depth_map)) as results:
        for name, (path, depth) in zip(image_names(sources), results, strict=True):
            try:
                if isinstance(depth, FileError):
                    raise depth
                _write(out / name, mask_of(depth) if kind == "mask" else depth, overwrite)
            except FileError as error:
                yield error
            else:
                yield Rendered(path, out / name)


def image_names(sources: Sequence[Source]) -> list[str]:
    """`<stem>.png`. Where stems clash, the later ones get a number that no other stem has."""
    own = {fold(source.path.stem) for source in sources}
    taken: set[str] = set()
    names = []
    for source in sources:
        stem = source.path.stem
        numbered = (f"{stem}-{n}" for n in count(2) if fold(f"{stem}-{n}") not in own)
        name = next(name for name in chain([stem], numbered) if fold(name) not in taken)
        taken.add(fold(name))
        names.append(f"{name}.png")
    return names


def _write(target: Path, picture: np.ndarray, overwrite: bool) -> None:
    data = encode_png(picture)
    if os.path.lexists(target):
        # chair.png beside chair.obj is likely its texture, which is a source.
        if not is_ours(target):
            raise FileError(target, "is not an image that QAE Studio made, so it is kept")
        if target.read_bytes() == data:
            return
        if not overwrite:
            raise FileError(target, "is already there, and differs; use --overwrite to replace it")
    write_atomic(target, data)
