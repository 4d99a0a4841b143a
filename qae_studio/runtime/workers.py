"""Runs work on files in other processes, so that a crash costs one file and nothing holds the GIL.

These are plain subprocesses: `multiprocessing` would import the parent's main module in each one,
and its pools neither survive a crash nor end with a parent that is killed.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from qae_studio.errors import FileError
from qae_studio.runtime.cores import ONE_THREAD, usable_cores

Key = TypeVar("Key")
Result = TypeVar("Result")

WORKERS = usable_cores()
LOOK_AHEAD = 2 * WORKERS
# Of files in hand, past which no more are started: memory adds up.
_BYTES_AHEAD = max(64, 8 * WORKERS) << 20
_KEPT_IDLE = 8  # once no batch is running


class _Worker:
    def __init__(self, *modules: str) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "qae_studio.runtime.worker_main", *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl+C is the parent's to handle
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def call(self, request: bytes, answer: Callable[..., Any] | None) -> Any:
        assert self.process.stdin and self.process.stdout
        while True:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            finished, reply = pickle.load(self.process.stdout)
            if finished or answer is None:
                return reply
            request = pickle.dumps(answer(*reply))

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


_idle: deque[_Worker] = deque()  # kept between batches, since starting one costs more than a file
_crews: set["_Crew"] = set()


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.end()
        return worker
    return _Worker()


def start_workers(count: int, *modules: str) -> None:
    """Ahead of their work, so that they import these modules while this process imports its own."""
    for _ in range(min(count, WORKERS, _KEPT_IDLE) - len(_idle)):
        _idle.append(_Worker(*modules))


@atexit.register
def end_idle_workers(keep: int = 0) -> None:
    with suppress(IndexError):
        while len(_idle) > keep:
            _idle.popleft().end()


class _Crew:
    """The workers that one batch is using."""

    def __init__(self, answer: Callable[..., Any] | None) -> None:
        self._answer = answer
        self._threads = ThreadPoolExecutor(WORKERS, thread_name_prefix="file worker")
        self._lock = threading.Lock()
        self._busy: set[_Worker] = set()
        self._closed = False
        _crews.add(self)

    def submit(self, path: Path, work: Callable[..., Any]) -> Future:
        request = pickle.dumps((Path.cwd(), path, work, self._answer is not None))
        return self._threads.submit(self._run, path, request)

    def _run(self, path: Path, request: bytes) -> Any:
        with self._lock:
            if self._closed:
                return None
            worker = _take_worker()
            self._busy.add(worker)
        try:
            result, healthy = worker.call(request, self._answer), True
        except (EOFError, OSError, pickle.UnpicklingError):
            result, healthy = FileError(path, "the reader crashed or ran out of memory"), False
        with self._lock:
            self._busy.remove(worker)
            healthy = healthy and not self._closed
        if healthy and len(_idle) < LOOK_AHEAD:
            _idle.append(worker)
        else:
            worker.end()
        return result

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        _crews.discard(self)
        if not _crews:
            end_idle_workers(_KEPT_IDLE)


def run_in_workers(
    jobs: Iterable[tuple[Key, Path, Callable[..., Result] | None]],
    cancelled: Callable[[], bool] | None = None,
    answer: Callable[..., Any] | None = None,
) -> Generator[tuple[Key, Result | FileError | None], None, None]:
    """Takes (key, the file, picklable work or None) and yields (key, result), in order.

    Whatever goes wrong in the work becomes a FileError for that file. `cancelled` is polled while
    waiting, and ends the batch. With `answer`, the work is given a function that calls it here.
    """
    crew = _Crew(answer)
    ahead: deque[tuple[Key, int, Future | None]] = deque()
    remaining = iter(jobs)
    try:
        job = next(remaining, None)
        while job or ahead:
            while job and len(ahead) < LOOK_AHEAD:
                key, path, work = job
                size = _size(path) if work else 0
                if ahead and size + sum(held for _, held, _ in ahead) > _BYTES_AHEAD:
                    break
                ahead.append((key, size, crew.submit(path, work) if work else None))
                job = next(remaining, None)
                if (first := ahead[0][2]) is None or first.done():
                    break  # where jobs are slow to come, a result does not wait for more of them
            key, _, future = ahead.popleft()
            while not (cancelled and cancelled()):
                if future is None or wait([future], timeout=0.05).done:
                    break
            else:
                return
            yield key, future.result() if future else None
    finally:
        crew.close()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0  # the reader says what is wrong
