"""What the session keeps of each file that it has read."""

import threading
from collections import OrderedDict
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.seal import Seal
from qae_studio.geometry.frames import Frame, declared_frame, is_far
from qae_studio.geometry.shape import Shape
from qae_studio.session.jobs import job_cancelled
from qae_studio.session.preview import drawable, lighten, surface_points

Stamp = tuple[int, int] | Seal | None  # which version of a file

_DIRECTIONS = np.array(list(product((-2, -1, 0, 1, 2), repeat=3)), np.float32)
_SCATTER = 1500
_SAMPLE_BYTES = 200 << 20
USUAL_RESOLUTION = 32


def file_stamp(path: Path) -> Stamp:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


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
    stamp: Seal | None = None
    earlier: Seal | None = None  # the seal that its row came with, if that is of the same bytes

    @cached_property
    def stage_scale(self) -> float:
        """Makes shapes look about equally large, whatever their poses."""
        return 0.68 / float(np.linalg.norm(self.outline, axis=1).max())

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


def load(path: Path, earlier: Seal | None) -> tuple[Loaded, Shape]:
    """Runs in a reader process: `prepare`, with the seals."""
    from qae_studio.files.meshes import read_shape
    from qae_studio.files.meshes.buffers import seal_of

    seal = seal_of(path)
    if earlier and earlier != seal and not earlier.holds(path):
        earlier = None
    loaded, sample = prepare(read_shape(path, appearance=True))
    return replace(loaded, stamp=seal, earlier=earlier), sample


def prepare(shape: Shape) -> tuple[Loaded, Shape]:
    """Gives what is kept, and the points that a model poses."""
    from qae_studio.geometry.voxels import simplify

    whole = drawable(shape)
    preview = lighten(whole)
    outermost = np.unique((_DIRECTIONS @ preview.vertices.T).argmax(axis=1))
    loaded = Loaded(
        preview,
        preview.vertices[outermost].astype(float),
        surface_points(preview, _SCATTER),
        is_lightened=_detail(preview) < 0.9 * _detail(whole) or any(p.texture for p in whole.parts),
        declared=declared_frame(shape),
        is_far=is_far(shape),
        triangles=len(shape.faces),
        points=len(shape.vertices),
    )
    return loaded, simplify(shape, USUAL_RESOLUTION)


def _detail(shape: Shape) -> int:
    return len(shape.faces) or len(shape.vertices)


def read_one(path: Path, **options: Any) -> Any:
    """From a job: as tasks.reading.read_shapes, for one file, raising its error."""
    from qae_studio.tasks.reading import read_shapes

    with closing(read_shapes([path], cancelled=job_cancelled, **options)) as results:
        _, result = next(results, (path, FileError(path, "reading was cancelled")))
    if isinstance(result, FileError):
        raise result
    return result


class Samples:
    """The points that models pose. They are large, so most are read again when needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: OrderedDict[tuple[Path, int], Shape] = OrderedDict()

    def offer(self, path: Path, sample: Shape) -> None:
        """Kept only if there is room: the shapes that were read first are posed first."""
        with self._lock:
            for key in [key for key in self._kept if key[0] == path]:
                del self._kept[key]
            if self._size() < _SAMPLE_BYTES:
                self._kept[path, USUAL_RESOLUTION] = sample

    def get(self, path: Path, resolution: int) -> Shape:
        from qae_studio.geometry.voxels import simplify

        key = path, resolution
        with self._lock:
            sample = self._kept.pop(key, None)
        if sample is None:
            sample = read_one(path, then=partial(simplify, resolution=resolution))
        with self._lock:
            while self._kept and self._size() > _SAMPLE_BYTES:
                self._kept.popitem(last=False)
            self._kept[key] = sample
        return sample

    def _size(self) -> int:
        return sum(36 * len(sample.vertices) for sample in self._kept.values())
