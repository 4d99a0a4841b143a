import threading
from pathlib import Path

import numpy as np
import pytest

from qae_studio.errors import FileError, StudioError
from qae_studio.session.derived import Derived, Latest, in_turn


@pytest.fixture
def calls():
    return []


@pytest.fixture
def summed(session, calls):
    def total(values):
        calls.append(values)
        if not len(values):
            raise FileError("a", "is empty")
        return np.sum(values)

    return lambda **options: Derived(session.jobs, "sums", in_turn(total), **options)


def test_only_what_has_a_new_key_is_computed_and_the_unwanted_is_dropped(session, summed, calls):
    sums = summed()
    sums.want({"a": (np.arange(3),), ("a", "b"): (np.arange(4),), "c": ([1],)})
    session.finish()
    sums.want({"a": (np.arange(3),), ("a", "b"): (np.arange(5),)})
    assert sums.values == {"a": 3}
    session.finish()
    assert sums.values == {"a": 3, ("a", "b"): 10} and len(calls) == 4


@pytest.mark.parametrize(("keep_outdated", "expected"), [(False, [2]), (True, [1, 2])])
def test_a_result_that_comes_late_at_most_stands_in(session, keep_outdated, expected):
    started, go, seen = threading.Event(), threading.Event(), []

    def slow(value):
        started.set()
        return go.wait(30) and value

    latest = Latest(
        session.jobs, "x", slow, lambda: seen.append(latest.value), keep_outdated=keep_outdated
    )
    latest.want(1)
    assert started.wait(30)
    latest.want(2)
    go.set()
    session.finish()
    assert seen == expected


def test_one_that_fails_costs_no_other_and_is_tried_again_only_with_a_new_key(
    session, summed, calls
):
    sums, keys = summed(), {Path("a"): ([],), Path("b"): ([2],)}
    for _ in range(2):
        sums.want(keys)
        session.finish()
    assert (sums.errors, sums.values, len(calls)) == ({Path("a"): "is empty"}, {Path("b"): 2}, 2)
    sums.ask({Path("a"): ([5],)})
    session.finish()
    assert not sums.errors and sums.values[Path("a")] == 5


def test_a_batch_that_breaks_fails_only_what_it_had_left(session):
    def compute(keys):
        yield "a", 1
        raise StudioError("The disk is gone.")

    results = Derived(session.jobs, "x", compute)
    results.want({"a": (), "b": ()})
    session.finish()
    assert (results.values, results.errors) == ({"a": 1}, {"b": "The disk is gone."})


def test_the_urgent_one_goes_first(session, summed, calls):
    summed(at_once=2, urgent=lambda: 4).want({n: ([n],) for n in range(5)})
    session.finish()
    assert calls == [[4], [0], [1], [2], [3]]
