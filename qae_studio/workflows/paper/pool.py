"""Processes that carry out one job each at a time, on one thread, and end with their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.synchronize import Event
from typing import TYPE_CHECKING
from unittest.mock import patch

from qae_studio.runtime.cores import ONE_THREAD
from qae_studio.runtime.importing import import_for_good

if TYPE_CHECKING:
    from qae_studio.workflows.paper.job import Job

_stop: Event  # in a child


@contextmanager
def job_pool(size: int) -> Iterator[Callable[["Job"], Future[None]]]:
    """However the block ends, the jobs in hand save their checkpoints first."""
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    with (
        patch.dict(os.environ, ONE_THREAD),
        ProcessPoolExecutor(size, context, _start, (stop,)) as pool,
    ):
        try:
            yield lambda job: pool.submit(_work, job)
        finally:
            stop.set()


def _start(stop: Event) -> None:
    global _stop
    _stop = stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    import_for_good("qae_studio.workflows.paper.job")


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _work(job: "Job") -> None:
    from qae_studio.workflows.paper.job import carry_out

    carry_out(job, _stop.is_set)
