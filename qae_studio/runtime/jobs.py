"""Background work in lanes: one thread a lane, so that training never holds up a slider."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from qae_studio.errors import StudioError

Post = Callable[[Callable[[], None]], None]  # from any thread: run this on the UI thread

_log = logging.getLogger(__name__)
_running = threading.local()


def job_cancelled() -> bool:
    """For work that waits a long time between items: whether its own job has been cancelled."""
    return _running.job.cancelled


def describe(error: BaseException) -> str:
    """A line for the user. The traceback of a fault of ours goes to the log."""
    if isinstance(error, StudioError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    _log.error("Unexpected error", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"


def _set_event() -> threading.Event:
    event = threading.Event()
    event.set()
    return event


@dataclass(eq=False)
class Job:
    """`work` returns a value, or a generator, which can be paused or cancelled between items.

    The callbacks run on the UI thread. Once the job is cancelled, only `on_finished` is called.
    """

    work: Callable[[], Any]
    key: Hashable = None
    on_item: Callable[[Any], object] | None = None
    on_done: Callable[[Any], object] | None = None
    on_error: Callable[[str], object] | None = None
    on_finished: Callable[[], object] | None = None
    cancelled: bool = False
    _may_run: threading.Event = field(default_factory=_set_event)

    @property
    def paused(self) -> bool:
        return not self._may_run.is_set()

    def pause(self) -> None:
        if not self.cancelled:
            self._may_run.clear()

    def resume(self) -> None:
        self._may_run.set()

    def cancel(self) -> None:
        self.cancelled = True
        self._may_run.set()

    def run(self, deliver: Callable[[Any], None]) -> Any:
        result = self.work()
        if not isinstance(result, Generator):
            return result
        with closing(result):
            while self._may_run.wait() and not self.cancelled:
                try:
                    deliver(next(result))
                except StopIteration as stop:
                    return stop.value
        return None


class Jobs:
    """A lane is named by its first job. Every method is for the UI thread."""

    def __init__(self, post: Post, report: Callable[[str], object]) -> None:
        self._post = post
        self.report = report
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[Job]] = {}
        self._threads: list[threading.Thread] = []
        self._unfinished: dict[Job, str] = {}
        self._closed = False

    def submit(
        self,
        lane: str,
        work: Callable[[], Any],
        *,
        key: Hashable = None,
        on_item: Callable[[Any], object] | None = None,
        on_done: Callable[[Any], object] | None = None,
        on_error: Callable[[str], object] | None = None,
        on_finished: Callable[[], object] | None = None,
    ) -> Job:
        """A job with a `key` replaces any with that key which is still waiting in the lane."""
        job = Job(work, key, on_item, on_done, on_error or self.report, on_finished)
        if self._closed:
            job.cancel()
            return job
        self._unfinished[job] = lane
        with self._changed:
            if lane not in self._waiting:
                self._waiting[lane] = deque()
                self._threads.append(threading.Thread(target=self._serve, args=(lane,), name=lane))
                self._threads[-1].start()
            for older in self._waiting[lane]:
                if key is not None and older.key == key:
                    older.cancel()
            self._waiting[lane].append(job)
            self._changed.notify_all()
        return job

    def busy(self, *lanes: str) -> bool:
        """Whether results are still to come from these lanes, or from any."""
        return any(not lanes or lane in lanes for lane in self.busy_lanes())

    def busy_lanes(self) -> set[str]:
        return set(self._unfinished.values())

    def cancel(self, lane: str) -> None:
        for job, its_lane in self._unfinished.items():
            if its_lane == lane:
                job.cancel()

    def close(self) -> None:
        """Cancels everything and waits for the threads. No callback runs afterwards."""
        for job in self._unfinished:
            job.cancel()
        self._unfinished.clear()
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self, lane: str) -> None:
        waiting = self._waiting[lane]
        while True:
            with self._changed:
                self._changed.wait_for(lambda: waiting or self._closed)
                if self._closed:
                    return
                _running.job = waiting.popleft()
            self._run(_running.job)
            del _running.job  # an idle lane must not keep a mesh alive

    def _run(self, job: Job) -> None:
        callback, value = job.on_done, None
        try:
            if not job.cancelled:
                value = job.run(lambda item: self._post(partial(self._deliver, job, item)))
        except Exception as error:
            callback, value = job.on_error, describe(error)
        self._post(partial(self._finish, job, callback, value))

    @staticmethod
    def _deliver(job: Job, item: Any) -> None:
        if job.on_item and not job.cancelled:
            job.on_item(item)

    def _finish(self, job: Job, callback: Callable[[Any], object] | None, value: Any) -> None:
        if self._unfinished.pop(job, None) is None:
            return
        try:
            if callback and not job.cancelled:
                callback(value)
        finally:
            if job.on_finished:
                job.on_finished()
