"""The surveys that models pose. They are large, so most are read again when needed."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qae_studio.errors import FileError
from qae_studio.geometry.shape import Shape
from qae_studio.runtime.jobs import job_cancelled

if TYPE_CHECKING:
    from qae_studio.geometry.survey import Survey

USUAL_RESOLUTION = 32
_MOST_BYTES = 250 << 20


def survey_of(shape: Shape, resolution: int = USUAL_RESOLUTION) -> Survey:
    """For a reader process."""
    from qae_studio.geometry.survey import Survey

    return Survey(shape, resolution).work_ahead()


class Surveys:
    """All but `offer` may read files, and are for jobs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: OrderedDict[tuple[Path, int], Survey] = OrderedDict()

    def offer(self, path: Path, survey: Survey) -> None:
        """Kept only if there is room: the shapes that were read first are posed first."""
        with self._lock:
            for key in [key for key in self._kept if key[0] == path]:
                del self._kept[key]
            if self._size() < _MOST_BYTES:
                self._kept[path, USUAL_RESOLUTION] = survey

    def each(
        self, paths: Sequence[Path], resolution: int
    ) -> Generator[tuple[Path, Survey | FileError], None, None]:
        from qae_studio.runtime.workers import run_in_workers

        with self._lock:
            kept = {path: self._kept.pop((path, resolution), None) for path in paths}
        jobs = ((p, p, None if kept[p] else partial(_read, p, resolution)) for p in paths)
        with closing(run_in_workers(jobs, job_cancelled)) as results:
            for path, result in results:
                survey = result or kept[path]
                assert survey is not None
                if not isinstance(survey, FileError):
                    self._keep((path, resolution), survey)
                yield path, survey

    def survey(self, path: Path, resolution: int) -> Survey:
        with closing(self.each([path], resolution)) as results:
            _, survey = next(results, (path, FileError(path, "reading was cancelled")))
        if isinstance(survey, FileError):
            raise survey
        return survey

    def _keep(self, key: tuple[Path, int], survey: Survey) -> None:
        with self._lock:
            while self._kept and self._size() > _MOST_BYTES:
                self._kept.popitem(last=False)
            self._kept[key] = survey

    def _size(self) -> int:
        return sum(
            3 * survey.scan.points.nbytes + 36 * len(survey.cloud.vertices)
            for survey in self._kept.values()
        )


def _read(path: Path, resolution: int) -> Survey:
    from qae_studio.files.meshes import read_shape

    return survey_of(read_shape(path), resolution)
