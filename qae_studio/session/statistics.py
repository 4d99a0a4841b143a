"""The statistics of some of the document's shapes, kept in step with their poses."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from qae_studio.geometry.sampling import spread_indices
from qae_studio.runtime.jobs import Job
from qae_studio.session.events import Event
from qae_studio.session.library import Encoded
from qae_studio.session.session import Session
from qae_studio.workflows.statistics import Study, study_in_steps

MOST_SHAPES = 300  # each is kept with its mesh; of more, an even sample is taken
LANE = "statistics"

_READING = 0.2  # of the whole work


class Studying:
    def __init__(self, session: Session) -> None:
        self.changed = Event()
        self.study: Study | None = None
        self.paths: list[Path] = []  # of its shapes
        self.error: str | None = None
        self.progress = 0.0
        self._learnt = False
        self._session = session
        self._wanted: dict[Path, Encoded] = {}
        self._basis: list = []
        self._job: Job | None = None
        session.surfaces.stored.connect(
            lambda path: self._go_on() if path in self._wanted else None
        )

    def want(self, shapes: Sequence[Encoded], learnt: bool = False) -> None:
        """Call it again after any change of the document."""
        some = (shapes[index] for index in spread_indices(len(shapes), MOST_SHAPES))
        self._wanted, self._learnt = {shape.path: shape for shape in some}, learnt
        self._session.surfaces.want(self, self._wanted)
        self._go_on()

    def _go_on(self) -> None:
        known, rows = self._session.surfaces, self._session.document.rows
        paths = [path for path in self._wanted if path in known.values and path in rows]
        waiting = self._wanted.keys() - known.values.keys() - known.errors.keys()
        stood = [known.values[path] for path in paths]
        basis = [*stood, self._learnt]
        if not waiting and self._basis == basis and self._job:
            return
        if self._job:
            self._job.cancel()
        self.study, self.error, self._job, self.paths, self._basis = None, None, None, paths, basis
        if not waiting:
            shapes = [self._wanted[path] for path in paths]
            kinds = {shape.category for shape in shapes}
            given = [rows[path].relative.as_posix() for path in paths], stood
            poses = [shape.pose for shape in shapes]
            kind = kinds.pop() if len(kinds) == 1 else None
            self._job = self._session.jobs.submit(
                LANE,
                partial(study_in_steps, *given, poses, kind, learnt=self._learnt),
                on_item=lambda share: self._reach(_READING + (1 - _READING) * share),
                on_done=self._take,
                on_error=self._fail,
            )
        self._reach(_READING * len(paths) / max(len(self._wanted), 1))

    def _reach(self, progress: float) -> None:
        self.progress = progress
        self.changed.emit()

    def _take(self, study: Study) -> None:
        self.study = study
        self._reach(1)

    def _fail(self, cause: str) -> None:
        self.error = cause
        self._reach(1)
