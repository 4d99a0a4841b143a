"""How files and shapes become what a training set keeps: shells of voxels, or pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qae_studio.errors import UsageError
from qae_studio.files.discover import Source, are_images, require_meshes_or_images
from qae_studio.files.packed_reading import Results, read_packed
from qae_studio.geometry.depth import SIZE, as_bytes, depth_map
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import shell_cells
from qae_studio.learning.settings import TrainSettings
from qae_studio.modalities.depth_maps import has_meshes, read_packed_depth_map
from qae_studio.runtime.distributed import ALONE, ProcessGroup
from qae_studio.workflows.train.shells import read_shell


@dataclass(frozen=True)
class Shells:
    side: int

    def find(self, paths: Sequence[Path]) -> list[Source]:
        sources = require_meshes_or_images(paths)
        if are_images(source.path for source in sources):
            raise UsageError("these are images, not meshes; add --representation depth, or mask")
        return sources

    def read(
        self, paths: Sequence[Path], square_up: bool, processes: ProcessGroup = ALONE
    ) -> Results:
        read = partial(read_shell, resolution=self.side, square_up=square_up)
        return read_packed(paths, read, self.recipe(square_up), processes)

    def recipe(self, square_up: bool) -> str:
        return f"{self}, {square_up=}"

    def stored(self, shape: Shape) -> bytes:
        return pack(shell_cells(shape, self.side))


@dataclass(frozen=True)
class Pictures:
    """Depth maps. A mask is what one covers."""

    side: int = SIZE

    def find(self, paths: Sequence[Path]) -> list[Source]:
        return require_meshes_or_images(paths)

    def read(
        self, paths: Sequence[Path], square_up: bool, processes: ProcessGroup = ALONE
    ) -> Results:
        among_meshes = has_meshes(paths)
        read = partial(read_packed_depth_map, among_meshes=among_meshes)
        return read_packed(paths, read, f"{self}, {among_meshes=}", processes)

    def stored(self, shape: Shape) -> bytes:
        return pack(as_bytes(depth_map(shape)))


def intake_for(settings: TrainSettings) -> Shells | Pictures:
    return Shells(settings.resolution) if settings.representation == "voxels" else Pictures()
