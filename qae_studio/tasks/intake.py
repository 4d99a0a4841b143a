"""How files and shapes become what a training set keeps: shells of voxels, or pictures."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qae_studio.errors import FileError, UsageError
from qae_studio.geometry.depth import SIZE, as_bytes, depth_map
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import shell_cells
from qae_studio.learning.settings import TrainSettings
from qae_studio.tasks.depth_maps import read_depth_maps
from qae_studio.tasks.discover import Source, are_images, require_meshes_or_images
from qae_studio.tasks.reading import read_shapes
from qae_studio.tasks.shells import training_shell

Results = Iterator[tuple[Path, bytes | FileError]]


@dataclass(frozen=True)
class Shells:
    side: int

    def find(self, paths: Sequence[Path]) -> list[Source]:
        sources = require_meshes_or_images(paths)
        if are_images(source.path for source in sources):
            raise UsageError("these are images, not meshes; add --representation depth, or mask")
        return sources

    def read(self, paths: Sequence[Path], square_up: bool) -> Results:
        prepare = partial(training_shell, resolution=self.side, square_up=square_up)
        return read_shapes(paths, then=prepare)

    def stored(self, shape: Shape) -> bytes:
        return pack(shell_cells(shape, self.side))


class Pictures:
    """Depth maps. A mask is what one covers."""

    side = SIZE

    def find(self, paths: Sequence[Path]) -> list[Source]:
        return require_meshes_or_images(paths)

    def read(self, paths: Sequence[Path], square_up: bool) -> Results:
        with closing(read_depth_maps(paths)) as results:
            for path, depth in results:
                yield path, depth if isinstance(depth, FileError) else pack(as_bytes(depth))

    def stored(self, shape: Shape) -> bytes:
        return pack(as_bytes(depth_map(shape)))


def intake_for(settings: TrainSettings) -> Shells | Pictures:
    return Shells(settings.resolution) if settings.representation == "voxels" else Pictures()
