"""Meshes, point clouds and voxel files: posed in space, and encoded as shells of voxels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import StudioError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.manifest import ManifestRow
from qae_studio.files.meshes import (
    SUFFIXES,
    Copy,
    encode_mesh,
    plan_conversion,
    plan_copy,
    read_shape,
)
from qae_studio.files.old_axes import read_with_old_axes
from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, rotate_grid
from qae_studio.geometry.frames import Frame, declared_frame
from qae_studio.geometry.packing import pack
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.shape import Shape
from qae_studio.inference.decoding import GridDecoder
from qae_studio.modalities.modality import Claim, Modality
from qae_studio.render.raster import THREE_QUARTER, render_picture

if TYPE_CHECKING:
    from qae_studio.geometry.survey import Survey
    from qae_studio.inference.surfaces import SurfaceComparison
    from qae_studio.learning.model import Model


@dataclass(frozen=True)
class MeshModality(Modality[Shape]):
    representation = "voxels"
    also_read_as = ("depth",)
    noun = "shape"
    suffixes = SUFFIXES - {".zip"}  # an archive may hold any kind
    saved_as = ".ply"
    is_solid = True
    side: int = 32
    old_axes: bool = False

    def read(self, path: Path) -> Shape:
        return read_with_old_axes(path) if self.old_axes else read_shape(path)

    def of_mesh(self, shape: Shape) -> Shape:
        return shape

    def at_resolution(self, resolution: int) -> MeshModality:
        return replace(self, side=resolution)

    def packed(self, sample: Shape) -> bytes:
        from qae_studio.geometry.voxels import shell_cells

        return pack(shell_cells(sample, self.side))

    def packer(self, paths: Sequence[Path], square_up: bool) -> tuple[Callable[[Path], bytes], str]:
        return partial(self._read_shell, square_up=square_up), f"{self}, {square_up=}"

    def _read_shell(self, path: Path, square_up: bool) -> bytes:
        return self.packed_as_read(self.read(path), square_up)

    def packed_as_read(self, shape: Shape, square_up: bool) -> bytes:
        from qae_studio.geometry.axes import squared_up
        from qae_studio.geometry.voxels import simplify

        # As its own format sees it, which is how an aligned example is known to stand.
        cloud = simplify(shape, 2 * self.side).moved(declared_frame(shape).matrix.T)
        return self.packed(squared_up(cloud) if square_up and not shape.cell_size else cloud)

    def read_survey(self, path: Path) -> Survey:
        return self.survey(self.read(path))

    def survey(self, shape: Shape) -> Survey:
        """With a cloud that is fine enough for a shell."""
        from qae_studio.geometry.survey import Survey

        return Survey(shape, 2 * self.side).work_ahead()

    def find_pose(
        self,
        model: Model,
        sample: Shape,
        category: str | None = None,
        rule: Rule = "scores",
        trust_file: bool = True,
    ) -> Pose:
        from qae_studio.inference.posing import find_pose

        frame = None if trust_file else Frame()
        return find_pose(
            model, sample, category=category, rule=rule, frame=frame, trust_file=trust_file
        )

    def random_turn(self, random: np.random.Generator, freely: bool) -> np.ndarray:
        from scipy.spatial.transform import Rotation

        if freely:
            return Rotation.from_quat(random.normal(size=4)).as_matrix()
        return ROTATIONS[random.integers(len(ROTATIONS))]

    def nearest_member(self, turn: np.ndarray) -> int:
        return nearest_rotation(turn)

    def turned(self, sample: Shape, turn: np.ndarray) -> Shape:
        return sample.moved(turn @ declared_frame(sample).matrix.T)

    def turns_freely(self, sample: Shape) -> bool:
        return not sample.cell_size

    def grid(self, model: Model, sample: Shape, rotation: np.ndarray) -> np.ndarray:
        from qae_studio.geometry.voxels import simplify, voxelise

        return voxelise(simplify(sample, model.resolution).moved(rotation), model.resolution)

    def as_it_lay(self, grid: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """A tilted shape is squared up to the nearest of the 24 poses."""
        return rotate_grid(grid, nearest_rotation(rotation.T))

    def decoder(self, model: Model, codes: np.ndarray, grids: np.ndarray) -> GridDecoder:
        from qae_studio.inference.surfaces import SurfaceDecoder

        return SurfaceDecoder.facing(model, codes, grids)

    def compare(self, model: Model, grid: np.ndarray) -> SurfaceComparison:
        from qae_studio.inference.surfaces import compare

        return compare(model, grid)

    def fidelity(self, model: Model, sample: Shape, rotation: np.ndarray) -> tuple[float, float]:
        from qae_studio.geometry.voxels import iou

        plain = model.settings.loss == "plain"  # scored on what it was given, as in the paper
        grid = self.grid(model, sample, np.eye(3) if plain else rotation)
        (decoded,) = model.reconstruct(grid[None])
        return float(np.square(decoded - grid).mean()), iou(grid, decoded > 0.5)

    def striking_pair(
        self, model: Model, codes: np.ndarray, grids: np.ndarray, rotations: Sequence[np.ndarray]
    ) -> tuple[int, int]:
        from qae_studio.inference.surfaces import striking_pair

        return striking_pair(model, codes, grids, rotations)

    def draw(self, sample: Shape, size: int) -> np.ndarray:
        return _draw(sample, size, declared_frame(sample).matrix.T)

    def draw_copy(self, row: ManifestRow, size: int, with_source: bool = True) -> list[np.ndarray]:
        from qae_studio.files.meshes.references import drawing_only_from

        with drawing_only_from(row.gather):  # the picture goes wherever the copies go
            shape = read_shape(row.source_path, appearance=True)
        frame = row.frame if row.up else declared_frame(shape)
        rotation = frame.matrix.T @ np.array(row.matrix)[:3, :3]
        return ([self.draw(shape, size)] if with_source else []) + [_draw(shape, size, rotation)]

    def save(self, path: Path, sample: Shape) -> None:
        from qae_studio.files.meshes import stl

        if not sample.is_mesh:
            raise StudioError("The model decodes nothing here, so there is no mesh to save.")
        if path.suffix.lower() == ".stl":
            sample = sample.moved(Frame.with_up(stl.UP).matrix)
        write_atomic(path, encode_mesh(sample, path.suffix.lower()))

    def plan_copy(self, row: ManifestRow, out: Path, claim: Claim) -> Copy:
        return (plan_conversion if row.convert else plan_copy)(
            row.source_path,
            np.array(row.matrix),
            up=row.up,
            front=row.front,
            scale=row.scale,
            unit=row.unit,
            bake=row.bake,
            target=PurePosixPath(row.output or ""),
            claim=claim,
            gather=row.gather,
            out=out,
        )


def _draw(shape: Shape, size: int, rotation: np.ndarray) -> np.ndarray:
    return render_picture(shape, size=size, view=THREE_QUARTER @ rotation)
