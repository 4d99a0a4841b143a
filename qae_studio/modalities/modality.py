"""What the workflows and the window ask of a kind of input.

A modality is sent to reader processes and is known before the window opens, so its module imports
torch and scipy only inside the methods that need them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from qae_studio.files.manifest import ManifestRow
from qae_studio.files.meshes import Copy
from qae_studio.files.meshes.buffers import seal_of
from qae_studio.files.seal import Seal
from qae_studio.geometry.pose import Pose, Rule
from qae_studio.geometry.shape import Shape
from qae_studio.inference.decoding import GridDecoder, Interpolation
from qae_studio.runtime.distributed import ALONE, ProcessGroup
from qae_studio.runtime.workers import run_in_workers

if TYPE_CHECKING:
    from qae_studio.files.packed_reading import Results
    from qae_studio.learning.model import Model
    from qae_studio.learning.settings import Representation

Sample = TypeVar("Sample")  # what one file is read as, and what a code is decoded to
Claim = Callable[[PurePosixPath, str], bool]  # may a companion with this digest have this path?


class Modality(ABC, Generic[Sample]):
    """A pose is a (3, 3) rotation throughout, and a grid is what the network takes."""

    representation: ClassVar[Representation]  # of its models
    also_read_as: ClassVar[tuple[Representation, ...]] = ()  # other models that pose its files
    noun: ClassVar[str]  # for one of its files
    suffixes: ClassVar[frozenset[str]]  # of its own files
    saved_as: ClassVar[str]  # the suffix of new ones
    # It stands in space, with an up, a front and other sides; and a folder's shapes have a say.
    is_solid: ClassVar[bool] = False
    side: int  # of the grids that it is trained on

    # Reading

    @abstractmethod
    def read(self, path: Path) -> Sample:
        """Raises FileError."""

    @abstractmethod
    def of_mesh(self, shape: Shape) -> Sample: ...

    def owns(self, path: Path) -> bool:
        return path.suffix.lower() in self.suffixes

    def reader(self, paths: Sequence[Path]) -> Callable[[Path], Sample]:
        """For a worker: reads one of these files, which may depend on what the others are."""
        return self.read

    def read_sealed(self, path: Path) -> tuple[Seal, Sample]:
        return seal_of(path), self.read(path)

    def read_all(
        self,
        paths: Iterable[Path],
        cancelled: Callable[[], bool] | None = None,
        then: Callable[[Sample], Any] | None = None,
    ) -> Generator[tuple[Path, Any], None, None]:
        """Each path, in order, with its sample or a FileError. `then` runs in the worker too."""
        paths = list(paths)
        read = partial(_chained, self.reader(paths), then)
        return run_in_workers(((path, path, partial(read, path)) for path in paths), cancelled)

    # Training

    def at_resolution(self, resolution: int) -> Modality[Sample]:
        return self

    @abstractmethod
    def packed(self, sample: Sample) -> bytes:
        """As a training set keeps it."""

    def packed_mesh(self, shape: Shape) -> bytes:
        return self.packed(self.of_mesh(shape))

    def packed_as_read(self, shape: Shape, square_up: bool) -> bytes:
        """What `packer` makes of a file that holds this mesh."""
        return self.packed_mesh(shape)

    def read_packed(
        self, paths: Sequence[Path], square_up: bool, processes: ProcessGroup = ALONE
    ) -> Results:
        """Through the cache. `square_up` also undoes a tilt that no member of the family can."""
        from qae_studio.files.packed_reading import read_packed

        read, recipe = self.packer(paths, square_up)
        return read_packed(paths, read, recipe, processes)

    def packer(self, paths: Sequence[Path], square_up: bool) -> tuple[Callable[[Path], bytes], str]:
        """What a worker runs on each of these files, and its name in the cache."""
        read = self.reader(paths)
        return partial(_chained, read, self.packed), f"{self}, {read.__name__}"

    # Posing

    @abstractmethod
    def find_pose(
        self,
        model: Model,
        sample: Sample,
        category: str | None = None,
        rule: Rule = "scores",
        trust_file: bool = True,
    ) -> Pose:
        """By itself. Without `trust_file`, the way that it lies counts for nothing."""

    @abstractmethod
    def random_turn(self, random: np.random.Generator, freely: bool) -> np.ndarray:
        """A member of the family or, `freely`, any turn."""

    @abstractmethod
    def nearest_member(self, turn: np.ndarray) -> int: ...

    @abstractmethod
    def turned(self, sample: Sample, turn: np.ndarray) -> Sample:
        """From the way that its file says it stands."""

    def turns_freely(self, sample: Sample) -> bool:
        return True

    # Decoding

    @abstractmethod
    def grid(self, model: Model, sample: Sample, rotation: np.ndarray) -> np.ndarray:
        """What the model encodes of a sample whose pose is `rotation`."""

    def as_it_lay(self, grid: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """The grid without the pose that `grid()` gave it."""
        return grid

    def decoder(self, model: Model, codes: np.ndarray, grids: np.ndarray) -> GridDecoder:
        """One whose results stand as these grids, which have these codes."""
        return GridDecoder(model)

    @abstractmethod
    def compare(self, model: Model, grid: np.ndarray) -> Any:
        """A grid and its reconstruction, with where they differ and their `overlap`."""

    @abstractmethod
    def fidelity(self, model: Model, sample: Sample, rotation: np.ndarray) -> tuple[float, float]:
        """The squared error of its reconstruction, and their intersection over union."""

    @abstractmethod
    def striking_pair(
        self, model: Model, codes: np.ndarray, grids: np.ndarray, rotations: Sequence[np.ndarray]
    ) -> tuple[int, int]:
        """Two to show first: unlike each other, both well decoded, and lying differently."""

    def between(self, model: Model, grids: Sequence[np.ndarray]) -> Interpolation[Sample]:
        stacked = np.stack(grids)
        codes = model.encode(stacked)
        return Interpolation(self.decoder(model, codes, stacked), codes)

    def plain_between(
        self, baseline: Model, grids: Sequence[np.ndarray], rotations: Sequence[np.ndarray]
    ) -> Interpolation[Sample]:
        """The paper's figure 8: a plain autoencoder, given each shape as it lay in its file."""
        lying = [self.as_it_lay(*pair) for pair in zip(grids, rotations, strict=True)]
        return self.between(baseline, lying)

    # Drawing: uint8 (size, size, 4), without OpenGL

    @abstractmethod
    def draw(self, sample: Sample, size: int) -> np.ndarray:
        """As it stands in its file."""

    def draw_copy(self, row: ManifestRow, size: int, with_source: bool = True) -> list[np.ndarray]:
        """A source, and its copy."""
        sample = self.read(row.source_path)
        turned = self.turned(sample, np.array(row.matrix)[:3, :3])
        return [self.draw(each, size) for each in [sample] * with_source + [turned]]

    # Writing

    @abstractmethod
    def save(self, path: Path, sample: Sample) -> None:
        """As a new file."""

    @abstractmethod
    def plan_copy(self, row: ManifestRow, out: Path, claim: Claim) -> Copy:
        """The row's source, changed in nothing but its pose and what else the row asks for."""


def _chained(read: Callable[[Path], Any], then: Callable[[Any], Any] | None, path: Path) -> Any:
    return then(read(path)) if then else read(path)
