"""Shapes to train on: some for a user who has none yet, and pictures of a user's own."""

from collections.abc import Generator
from pathlib import Path

import numpy as np

from qae_studio.files.atomic import write_atomic
from qae_studio.files.images import encode_png
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.depth import depth_map
from qae_studio.geometry.frames import declared_frame
from qae_studio.geometry.generated import generate
from qae_studio.geometry.planar import STEP_DEGREES, STEPS, turn_depth
from qae_studio.geometry.shape import Shape
from qae_studio.render.raster import THREE_QUARTER, render_picture

COUNT = 120
UPRIGHT = 3  # the first few, to mark as aligned


def write_practice_set(folder: Path, flat: bool = False) -> Generator[Path, None, list[Path]]:
    """Generated chairs in random poses, as meshes or, if `flat`, as depth maps.

    Yields each file, and returns the upright ones.
    """
    turns = np.random.default_rng(0).integers(STEPS if flat else len(ROTATIONS), size=COUNT)
    turns[:UPRIGHT] = 0
    paths = [
        folder / f"chair-{number + 1:03}.{'png' if flat else 'ply'}" for number in range(COUNT)
    ]
    for seed, (path, turn) in enumerate(zip(paths, turns, strict=True)):
        if not path.exists():
            chair = generate("chair", seed)
            if flat:
                write_atomic(path, encode_png(turn_depth(depth_map(chair), turn * STEP_DEGREES)))
            else:
                write_atomic(path, encode_mesh(chair.moved(ROTATIONS[turn]), ".ply"))
        yield path
    return paths[:UPRIGHT]


def picture_as_it_stands(shape: Shape, size: int) -> np.ndarray:
    """With the file's own up axis upward. Made in a reader process."""
    to_studio = declared_frame(shape).matrix.T
    return render_picture(shape, size=size, view=THREE_QUARTER @ to_studio)
