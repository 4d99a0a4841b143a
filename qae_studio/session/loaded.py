"""What the session keeps of each file that it has read."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.buffers import seal_of
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame, declared_frame, is_far
from qae_studio.geometry.shape import Shape
from qae_studio.session.preview import drawable, lighten, surface_points
from qae_studio.session.surveys import survey_of

if TYPE_CHECKING:
    from qae_studio.geometry.survey import Survey


_DIRECTIONS = np.array(list(product((-2, -1, 0, 1, 2), repeat=3)), np.float32)
_SCATTER = 1500


@dataclass(frozen=True, eq=False)
class Loaded:
    preview: Shape  # centred, with a longest side of 1, in the file's own axes
    outline: np.ndarray  # (N, 3): the preview's outermost points, which bound it in any pose
    scatter: np.ndarray  # (_SCATTER, 3): points all over it, in no order
    is_lightened: bool  # the file has more to show than the preview
    declared: Frame
    is_far: bool  # from its origin
    triangles: int
    points: int
    extents: np.ndarray  # of its box, in the file's own axes and numbers
    unit: float | None = None  # metres in one of those, if the file says
    is_grid: bool = False  # of voxels, which can be given only quarter turns
    stamp: Seal | None = None
    earlier: Seal | None = None  # the seal that its row came with, if that is of the same bytes

    @cached_property
    def stage_scale(self) -> float:
        """Makes shapes look about equally large, whatever their poses."""
        return 0.68 / float(np.linalg.norm(self.outline, axis=1).max())

    @cached_property
    def side(self) -> float:
        return float(self.extents.max())

    def size(self, rotation: np.ndarray) -> np.ndarray:
        """The sides of its box in this pose, in the file's numbers."""
        if np.abs(rotation).max(axis=1).min() > 1 - 1e-9:
            return np.abs(rotation) @ self.extents
        return np.ptp(self.preview.vertices @ rotation.T, axis=0) * self.side

    def fitted(self, rotation: np.ndarray) -> np.ndarray:
        """The 4×4 matrix that poses the preview in the unit cube, as its grid is."""
        turned = self.outline @ rotation.T
        low, high = turned.min(axis=0), turned.max(axis=0)
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([rotation, -(low + high) / 2]) / (high - low).max()
        return matrix

    def placed(self, matrix: np.ndarray) -> np.ndarray:
        """The outline under a 4×4 matrix."""
        return self.outline @ matrix[:3, :3].T + matrix[:3, 3]


def load(path: Path, earlier: Seal | None) -> tuple[Loaded, Survey]:
    """Runs in a reader process. Gives what is kept, and what a model poses."""
    seal = seal_of(path)
    if earlier and earlier != seal and not earlier.holds(path):
        earlier = None
    shape = read_shape(path, appearance=True)
    return replace(prepare(shape), stamp=seal, earlier=earlier), survey_of(shape)


def prepare(shape: Shape) -> Loaded:
    whole = drawable(shape)
    preview = lighten(whole)
    outermost = np.unique((_DIRECTIONS @ preview.vertices.T).argmax(axis=1))
    return Loaded(
        preview,
        preview.vertices[outermost].astype(float),
        surface_points(preview, _SCATTER),
        is_lightened=_detail(preview) < 0.9 * _detail(whole) or any(p.texture for p in whole.parts),
        declared=declared_frame(shape),
        is_far=is_far(shape),
        triangles=len(shape.faces),
        points=len(shape.vertices),
        is_grid=bool(shape.cell_size),
        extents=shape.extents(),
        unit=shape.unit,
    )


def _detail(shape: Shape) -> int:
    return len(shape.faces) or len(shape.vertices)


def read_whole(path: Path, _version: Seal | None) -> Shape:
    """Runs in a reader process. With all its triangles and textures."""
    return drawable(read_shape(path, appearance=True))
