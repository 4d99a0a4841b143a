"""Training in the background: one run at a time, and the runs before it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from qae_studio.errors import FileError, StudioError
from qae_studio.runtime.jobs import Job, Jobs
from qae_studio.session import runs
from qae_studio.session.events import Event
from qae_studio.session.runs import Plan, Run, Trace

if TYPE_CHECKING:
    from qae_studio.workflows.train.run import Progress

LANE = "train"
PREVIEWED = 6
_CURVE_POINTS = 160
_FEWEST_AVERAGED = 8  # steps; a single batch is mostly noise
_SAVE_SECONDS = 10
_REPORT_SECONDS = 0.2

Stage = Literal["starting", "reading", "preparing", "training"]


@dataclass(frozen=True, eq=False)
class Report:
    stage: Stage = "starting"
    done: int = 0  # files or steps
    total: int = 0
    seconds_left: float | None = None
    trace: Trace | None = None
    unreadable: dict[Path, str] = field(default_factory=dict)
    advice: tuple[str, ...] = ()
    terms: str = ""


class TrainingRuns:
    """For the UI thread. `changed` fires whenever anything here is different."""

    def __init__(self, jobs: Jobs) -> None:
        self.changed = Event()
        self.ended = Event()  # with the run, however it ended
        self.runs: dict[int, Run] = {}  # by number
        self.traces: dict[int, Trace] = {}
        self.report = Report()
        self._jobs = jobs
        self._job: Job | None = None
        self._number: int | None = None

    @property
    def run(self) -> Run | None:
        """The one in training, or the last that was."""
        return None if self._number is None else self.runs.get(self._number)

    @property
    def active(self) -> bool:
        return self._job is not None

    @property
    def paused(self) -> bool:
        return bool(self._job and self._job.paused)

    @property
    def stopping(self) -> bool:
        return bool(self._job and self._job.cancelled)

    @property
    def step(self) -> int:
        return self.report.done if self.report.stage == "training" else 0

    def is_running(self, run: Run) -> bool:
        return self.active and run.number == self._number

    def load(self) -> Iterator[tuple[Run, Trace] | StudioError]:
        """For a job, whose items go to `add`."""
        found, errors = runs.list_runs()
        yield from errors
        for run in found:
            yield run, runs.load_trace(run)

    def add(self, run: Run, trace: Trace) -> None:
        self.runs.setdefault(run.number, run)
        self.traces.setdefault(run.number, trace)
        self.changed.emit()

    def start(self, plan: Plan) -> Run:
        run = runs.create_run(plan)
        self.traces[run.number] = Trace()
        self.carry_on(run)
        return run

    def carry_on(self, run: Run) -> None:
        """From the run's last checkpoint, or from the start if it has none."""
        if self.active:
            raise StudioError("Another run is training. Wait for it, or cancel it.")
        # A checkpoint fits only the shapes that it began with, even if others were mended since.
        left_out = run.unreadable if self.traces[run.number].step else {}
        run = replace(run, state="unfinished", error="", unreadable=left_out)
        self.runs[run.number] = runs.save_run(run)
        self._number, self.report = run.number, Report()
        self._job = self._jobs.submit(
            LANE,
            partial(_train, run, self.traces[run.number]),
            on_item=self._take,
            on_done=lambda _: self._amend(state="finished"),
            on_error=lambda message: self._amend(error=message),
            on_finished=self._finish,
        )
        self.changed.emit()

    def pause(self) -> None:
        if self._job:
            self._job.pause()
            self.changed.emit()

    def resume(self) -> None:
        if self._job:
            self._job.resume()
            self.changed.emit()

    def cancel(self) -> None:
        """The checkpoint is kept, so even a cancelled run can be carried on."""
        if self._job:
            self._job.cancel()
            self._amend(state="cancelled")
            self.changed.emit()

    def delete(self, run: Run) -> None:
        runs.delete_run(run)
        del self.runs[run.number], self.traces[run.number]
        self.changed.emit()

    def _amend(self, **changes: Any) -> None:
        assert self.run
        self.runs[self.run.number] = replace(self.run, **changes)
        with suppress(FileError):  # a full disk stops the training too, which says so
            runs.save_run(self.run)

    def _take(self, report: Report) -> None:
        assert self.run
        self.report = report
        if report.trace:
            self.traces[self.run.number] = report.trace
        told = {name: getattr(report, name) for name in ("unreadable", "advice", "terms")}
        if any(value != getattr(self.run, name) for name, value in told.items()):
            self._amend(**told)
        self.changed.emit()

    def _finish(self) -> None:
        assert self.run
        self._job = None
        if self.run.state != "finished" and self.run.model_path.exists():  # cancelled too late
            self._amend(state="finished")
        self.changed.emit()
        self.ended.emit(self.run)


def _train(run: Run, trace: Trace) -> Iterator[Report]:
    from qae_studio.workflows.train.run import Notes, Reading, TrainRequest, run_training

    plan = run.plan
    unreadable, notes = run.unreadable, Notes(run.advice, run.terms)
    paths, aligned = ([p for p in ps if p not in unreadable] for ps in (plan.paths, plan.aligned))
    request = TrainRequest(
        paths,
        run.model_path,
        aligned,
        plan.settings,
        plan.category,
        plan.device,
        resume=True,
        previews=True,
    )
    recorder = _Recorder(trace)
    saved = reported = time.monotonic()
    try:
        with closing(run_training(request)) as events:
            for event in events:
                if isinstance(event, Notes):
                    notes = event
                    continue
                if isinstance(event, Reading):
                    if event.error:
                        unreadable = {**unreadable, event.path: event.error}
                    stage: Stage = "reading" if event.done < event.total else "preparing"
                    report = Report(stage, event.done, event.total, unreadable=unreadable)
                else:
                    recorder.add(event)
                    left = event.seconds / event.step * (event.steps - event.step)
                    report = Report(
                        "training", event.step, event.steps, left, recorder.trace, unreadable
                    )
                now = time.monotonic()
                if now - saved > _SAVE_SECONDS or (report.stage, report.done) == ("training", 1):
                    runs.save_trace(run, recorder.trace)
                    saved = now
                if now - reported > _REPORT_SECONDS or report.done == report.total:
                    reported = now
                    yield replace(report, advice=notes.advice, terms=notes.terms)
    finally:
        runs.save_trace(run, recorder.trace)


class _Recorder:
    """Keeps a curve to a fixed number of points, each the mean of the latest steps."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._errors: list[float] = []

    def add(self, progress: Progress) -> None:
        step, trace = progress.step, self.trace
        if step <= trace.step:  # resumed from a checkpoint that is older than the curves
            training, validation = (c[c[:, 0] < step] for c in (trace.training, trace.validation))
            trace = replace(trace, training=training, validation=validation)
        if not (earlier := trace.poses[:, 0] < step).all():
            trace = replace(trace, poses=trace.poses[earlier], agreeing=trace.agreeing[earlier])
        self._errors.append(progress.error)
        stride = progress.steps // _CURVE_POINTS + 1
        del self._errors[: -max(stride, _FEWEST_AVERAGED)]
        if step % stride == 0 or step in (1, progress.steps):
            point = np.array([step, np.mean(self._errors)])
            trace = replace(trace, training=np.vstack([trace.training, point]))
        if progress.validation is not None:
            point = np.array([step, progress.validation])
            trace = replace(trace, validation=np.vstack([trace.validation, point]))
        if preview := progress.preview:
            shown = np.unique(np.linspace(0, len(preview.inputs) - 1, PREVIEWED).astype(int))
            trace = replace(
                trace,
                inputs=preview.inputs[shown],
                reconstructions=preview.reconstructions[shown].astype(np.float16),
                mean=preview.mean.astype(np.float16),
                agreement=preview.agreement or 0.0,
            )
        if preview and preview.agreeing is not None and preview.shapes.ndim == 4:
            trace = replace(
                trace,
                shapes=preview.shapes,
                poses=np.array([*trace.poses, [step, *preview.poses]]),
                agreeing=np.array([*trace.agreeing, preview.agreeing]),
            )
        self.trace = trace
