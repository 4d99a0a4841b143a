"""Depth maps, which turn in their plane: a PNG image as it is, or a mesh drawn from one view."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.images import IMAGE_SUFFIXES, encode_png, read_picture
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.meshes import Copy, read_shape
from qae_studio.files.old_axes import read_with_old_axes
from qae_studio.files.turned_image import plan_image_copy
from qae_studio.geometry.depth import FARTHEST, SIZE, as_bytes, depth_map
from qae_studio.geometry.packing import pack
from qae_studio.geometry.planar import STEP_DEGREES, STEPS, turn_depth, turn_matrix, turn_of
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.shape import Shape
from qae_studio.learning.settings import Representation
from qae_studio.modalities.mesh import MeshModality
from qae_studio.modalities.modality import Claim, Modality
from qae_studio.render.depth_picture import depth_picture

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

_EDGE = 0.75 * FARTHEST  # the level at which a blurred outline is cut


@dataclass(frozen=True, eq=False)
class DepthComparison:
    """A depth map as the loss compares it with its reconstruction: turned to lie on it."""

    source: np.ndarray
    decoded: np.ndarray

    @property
    def squared_error(self) -> float:
        return float(np.square(self.source - self.decoded).mean())

    @property
    def overlap(self) -> float:
        """Intersection over union of what the two cover."""
        from qae_studio.geometry.voxels import iou

        return iou(self.source > _EDGE, self.decoded > _EDGE)


@dataclass(frozen=True)
class DepthModality(Modality[np.ndarray]):
    representation: ClassVar[Representation] = "depth"
    noun = "image"
    suffixes = IMAGE_SUFFIXES
    saved_as = ".png"
    side: int = SIZE
    old_axes: bool = False

    def read(self, path: Path) -> np.ndarray:
        read = read_with_old_axes if self.old_axes else read_shape
        return read_picture(path).depth if self.owns(path) else self.of_mesh(read(path))

    def of_mesh(self, shape: Shape) -> np.ndarray:
        return depth_map(shape)

    def reader(self, paths: Sequence[Path]) -> Callable[[Path], np.ndarray]:
        has_meshes = any(map(MeshModality().owns, paths))
        return self._read_among_meshes if has_meshes else self.read

    def _read_among_meshes(self, path: Path) -> np.ndarray:
        if self.owns(path):
            raise FileError(path, "an image among meshes may be a texture, so it is left out")
        return self.read(path)

    def packed(self, sample: np.ndarray) -> bytes:
        return pack(as_bytes(sample))

    def find_pose(
        self,
        model: Model,
        sample: np.ndarray,
        category: str | None = None,
        rule: Rule = "scores",
        trust_file: bool = True,
    ) -> Pose:
        from qae_studio.inference.turning import find_turn

        return find_turn(model, sample, category=category, rule=rule)

    def random_turn(self, random: np.random.Generator, freely: bool) -> np.ndarray:
        degrees = random.uniform(0, 360) if freely else STEP_DEGREES * random.integers(STEPS)
        return turn_matrix(degrees)

    def nearest_member(self, turn: np.ndarray) -> int:
        return round(turn_of(turn) / STEP_DEGREES) % STEPS

    def turned(self, sample: np.ndarray, turn: np.ndarray) -> np.ndarray:
        return turn_depth(sample, turn_of(turn))

    def grid(self, model: Model, sample: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """As it lies: a code holds no turn, and turning would blur it."""
        return sample

    def compare(self, model: Model, grid: np.ndarray) -> DepthComparison:
        decoded = model.decode(model.encode(grid[None]))
        posed = model.lay_on(grid[None], decoded if model.settings.loss == "quotient" else None)[0]
        return DepthComparison(posed[0], decoded[0])

    def fidelity(
        self, model: Model, sample: np.ndarray, rotation: np.ndarray
    ) -> tuple[float, float]:
        found = self.compare(model, sample)
        return found.squared_error, found.overlap

    def striking_pair(
        self, model: Model, codes: np.ndarray, grids: np.ndarray, rotations: Sequence[np.ndarray]
    ) -> tuple[int, int]:
        fidelity = np.array([self.compare(model, grid).overlap for grid in grids])
        angles = np.radians([turn_of(rotation) for rotation in rotations])
        scores = (
            (np.linalg.norm(codes[:, None] - codes, axis=2) + 1e-6)
            * np.minimum.outer(fidelity, fidelity) ** 2
            * (2 - np.cos(angles[:, None] - angles))
        )
        np.fill_diagonal(scores, -1)
        first, second = divmod(int(scores.argmax()), len(codes))
        return first, second

    def draw(self, sample: np.ndarray, size: int) -> np.ndarray:
        return depth_picture(sample, size)

    def save(self, path: Path, sample: np.ndarray) -> None:
        write_atomic(path, encode_png(sample))

    def plan_copy(self, row: ManifestRow, out: Path, claim: Claim) -> Copy:
        if row.scale != 1 or row.convert:
            raise FileError(row.source_path, "an image can only be turned, not scaled or converted")
        target = PurePosixPath(row.output or "")
        return plan_image_copy(row.source_path, np.array(row.matrix), target)
