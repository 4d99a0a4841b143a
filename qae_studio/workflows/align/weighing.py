"""The evidence on every file of a batch: from the cache where it has it, and shared among ranks."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.conventions import needs_bounds
from qae_studio.files.meshes import read_shape
from qae_studio.files.meshes.buffers import buffer_uris, seal_of
from qae_studio.files.packed_reading import Results, in_rounds, open_cache
from qae_studio.files.seal import Seal
from qae_studio.files.shape_cache import ShapeCache, sealed_entry
from qae_studio.geometry.frames import Frame, Origin, declared_frame, is_far
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.inference.orient.evidence import Evidence
from qae_studio.runtime.distributed import ProcessGroup
from qae_studio.runtime.workers import run_in_workers


@dataclass(frozen=True, eq=False)
class Weighed:
    evidence: Evidence
    seal: Seal
    outline: Shape | None  # a few points with the shape's bounds in any of its poses, if needed
    unit: float | None = None  # as its file declares

    def packed(self) -> bytes:
        outline = self.outline and [self.outline.vertices.tolist(), self.outline.cell_size]
        return json.dumps([self.evidence.as_json(), self.seal, outline, self.unit]).encode()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Weighed":
        evidence, (digest, inputs), outline, unit = json.loads(packed)
        outline = outline and Shape(np.array(outline[0]), cell_size=outline[1])
        return cls(Evidence.from_json(evidence), Seal(digest, tuple(inputs)), outline, unit)


@dataclass(frozen=True)
class Scales:
    """How each file is weighed. With no `weigh`, no model runs."""

    weigh: Callable[[Survey], Evidence] | None
    resolution: int | None
    origin: Origin
    recipe: str  # names all of the above, in the cache


def weigh_files(
    paths: Sequence[Path], scales: Scales, processes: ProcessGroup
) -> Iterator[tuple[Path, Weighed | FileError]]:
    """Each path, in order and on every rank."""
    with open_cache(scales.recipe) as kept:
        results = in_rounds(paths, partial(_weigh, scales=scales, kept=kept), processes)
        with closing(results):
            for path, packed in results:
                yield path, packed if isinstance(packed, FileError) else Weighed.unpacked(packed)


def _weigh(paths: Sequence[Path], scales: Scales, kept: ShapeCache) -> Results:
    read = partial(_read, surveyed=bool(scales.weigh), side=scales.resolution, origin=scales.origin)
    known = zip(paths, kept.get(paths), strict=True)
    jobs = (((path, old), path, None if old else partial(read, path)) for path, old in known)
    with closing(run_in_workers(jobs)) as results:
        for (path, old), result in results:
            if result is None or isinstance(result, FileError):
                yield path, result or old or b""
                continue
            started, seal, frame, survey, outline, unit, buffers = result
            evidence = scales.weigh(survey) if scales.weigh and survey else Evidence.blank(frame)
            outline = outline and outermost(outline, evidence)
            packed = Weighed(evidence, seal, outline, unit).packed()
            kept.put(path, sealed_entry(path, started, packed, buffers))
            yield path, packed


def _read(
    path: Path, surveyed: bool, side: int | None, origin: Origin
) -> tuple[int, Seal, Frame, Survey | None, Shape | None, float | None, list[str]]:
    started, seal, shape = time.time_ns(), seal_of(path), read_shape(path)
    survey = Survey(shape, side).work_ahead() if surveyed else None
    outline = None
    if needs_bounds(path.suffix, origin, is_far(shape)):
        outline = Shape(shape.used_vertices(), cell_size=shape.cell_size)
    return started, seal, declared_frame(shape), survey, outline, shape.unit, buffer_uris(path)


def outermost(points: Shape, evidence: Evidence) -> Shape:
    along = np.concatenate(evidence.rotations[::24]) @ points.vertices.T
    ends = np.r_[along.argmin(axis=1), along.argmax(axis=1)]
    return Shape(points.vertices[ends], cell_size=points.cell_size)
