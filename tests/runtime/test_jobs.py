import itertools
import queue
import threading

import pytest

from qae_studio.errors import FileError
from qae_studio.runtime.jobs import Jobs, job_cancelled


@pytest.fixture
def jobs():
    posted, reports = queue.SimpleQueue(), []
    jobs = Jobs(posted.put, reports.append)

    def deliver(until=lambda: not jobs.busy()):
        while not until():
            posted.get(timeout=30)()

    jobs.deliver, jobs.reports, jobs.posted = deliver, reports, posted
    yield jobs
    jobs.close()


def test_work_runs_elsewhere_and_its_result_arrives_here(jobs):
    threads = []
    jobs.submit(
        "a",
        threading.get_ident,
        on_done=lambda there: threads.extend([there, threading.get_ident()]),
    )
    jobs.deliver()
    assert threads[0] != threads[1] == threading.get_ident()


def test_a_busy_lane_does_not_hold_up_another(jobs):
    release, results = threading.Event(), []
    jobs.submit("train", lambda: release.wait(30))
    jobs.submit("infer", lambda: 1, on_done=results.append)
    jobs.deliver(until=lambda: results)
    assert jobs.busy("train") and not jobs.busy("infer")
    release.set()


def test_only_the_running_and_the_newest_request_are_computed(jobs):
    started, release, results = threading.Event(), threading.Event(), []
    jobs.submit("a", lambda: (started.set(), release.wait(30), 0)[2], key=1, on_done=results.append)
    started.wait(30)
    for number in (1, 2, 3):
        jobs.submit("a", lambda number=number: number, key=1, on_done=results.append)
    jobs.submit("a", lambda: "other", key=2, on_done=results.append)
    release.set()
    jobs.deliver()
    assert results == [0, 3, "other"]


def test_a_generator_gives_its_items_and_then_its_return_value(jobs):
    def work():
        yield from (1, 2)
        return "end"

    seen = []
    jobs.submit("a", work, on_item=seen.append, on_done=seen.append)
    jobs.deliver()
    assert seen == [1, 2, "end"]


def test_a_paused_job_waits_and_cancelling_closes_it(jobs):
    events, submitted = [], threading.Event()

    def work():
        submitted.wait(30)
        try:
            for number in itertools.count():
                job.pause()
                yield number
        finally:
            events.append(("closed", job_cancelled()))

    job = jobs.submit(
        "a",
        work,
        on_item=events.append,
        on_done=events.append,
        on_finished=lambda: events.append("finished"),
    )
    submitted.set()
    jobs.deliver(until=lambda: events == [0])
    job.resume()
    jobs.deliver(until=lambda: events == [0, 1])
    job.cancel()
    jobs.deliver()
    assert events == [0, 1, ("closed", True), "finished"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (FileError("a.obj", "is empty"), "a.obj: is empty"),
        (MemoryError(), "There is not enough memory."),
        (KeyError("k"), "Unexpected KeyError: 'k'"),
    ],
)
def test_an_error_becomes_a_message_and_the_lane_goes_on(jobs, error, message):
    def fail():
        raise error

    results = []
    jobs.submit("a", fail)
    jobs.submit("a", lambda: 1, on_done=results.append)
    jobs.deliver()
    assert (jobs.reports, results) == ([message], [1])


def test_closing_joins_an_endless_job_and_delivers_nothing_more(jobs):
    before, seen, running = set(threading.enumerate()), [], threading.Event()
    jobs.submit("a", lambda: (running.set() for _ in itertools.count()), on_item=seen.append)
    running.wait(30)
    jobs.close()
    while not jobs.posted.empty():
        jobs.posted.get()()
    assert set(threading.enumerate()) == before
    assert not seen
