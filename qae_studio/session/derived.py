"""Derived results: values that are computed in the background from a key, and dropped with it.

A key is a tuple of all that its value depends on, and the computation is given nothing else. So a
result can never be that of an earlier pose, model or file.
"""

from collections.abc import Callable, Generator, Hashable, Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from qae_studio.errors import FileError
from qae_studio.runtime.jobs import Job, Jobs, describe, job_cancelled
from qae_studio.runtime.workers import run_in_workers
from qae_studio.session.events import Event

Name = TypeVar("Name", bound=Hashable)
Value = TypeVar("Value")
Key = tuple[Any, ...]
# For a job: yields each name of a batch with its value, or with the exception that it raised.
Compute = Callable[[dict[Any, Key]], Generator[tuple[Any, Any], None, None]]


def same(a: object, b: object) -> bool:
    """As ==, but arrays are compared by value too, at any depth of tuples and lists."""
    if a is b:
        return True
    if isinstance(a, (tuple, list)) and isinstance(b, (tuple, list)):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b)
    return type(a) is type(b) and a == b


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """One odd shape must not cost the others of its batch their results."""
    try:
        return function(*arguments)
    except Exception as error:
        return error


def in_turn(function: Callable[..., Any]) -> Compute:
    """Computes `function(*key)` for one name after the other, in the lane's thread."""
    return lambda keys: ((name, attempt(function, *key)) for name, key in keys.items())


def in_workers(function: Callable[..., Any]) -> Compute:
    """Computes `function(path, *key)` in reader processes, for names that are paths."""

    def compute(keys: dict[Path, Key]) -> Generator[tuple[Path, Any], None, None]:
        jobs = ((path, path, partial(function, path, *key)) for path, key in keys.items())
        return run_in_workers(jobs, job_cancelled)

    return compute


class Derived(Generic[Name, Value]):
    """A value for each name, such as a shape's path or a pair of them. For the UI thread.

    A job takes `at_once` names, with `urgent()` first. With `keep_outdated`, a value stands in
    until that of its new key has come.
    """

    def __init__(
        self,
        jobs: Jobs,
        lane: str,
        compute: Compute,
        *,
        at_once: int | None = None,
        urgent: Callable[[], Name | None] = lambda: None,
        keep_outdated: bool = False,
    ) -> None:
        self.keys: dict[Name, Key] = {}
        self.values: dict[Name, Value] = {}
        self.errors: dict[Name, str] = {}
        self.lacking: dict[Name, None] = {}  # in the order in which they were asked for
        self.stored = Event()  # with the name that has a value or an error now
        self.finished = Event()  # a job has ended
        self._jobs, self._lane, self._compute = jobs, lane, compute
        self._at_once, self._urgent, self._keep_outdated = at_once, urgent, keep_outdated
        self._job: Job | None = None
        self._batch: dict[Name, Key] = {}  # what that job has yet to deliver

    @property
    def busy(self) -> bool:
        return self._job is not None

    def want(self, keys: Mapping[Name, Key]) -> None:
        """These, and no others."""
        self.forget(self.keys.keys() - keys.keys())
        self.ask(keys)

    def ask(self, keys: Mapping[Name, Key]) -> None:
        """These too. Only those whose key is new are computed."""
        for name, key in keys.items():
            if not same(key, self.keys.get(name)):
                self.lacking[name] = None
                self.errors.pop(name, None)
                if not self._keep_outdated:
                    self.values.pop(name, None)
            self.keys[name] = key
        self._go_on()

    def put(self, name: Name, key: Key, value: Value) -> None:
        """One that is known without a job."""
        self.keys[name], self.values[name] = key, value
        self.errors.pop(name, None)
        self.lacking.pop(name, None)

    def fail(self, name: Name, cause: str) -> None:
        self.errors[name] = cause
        self.values.pop(name, None)
        self.lacking.pop(name, None)
        self.stored.emit(name)

    def forget(self, names: Iterable[Name]) -> None:
        for name in self.keys.keys() & names:
            for kept in (self.keys, self.values, self.errors, self.lacking):
                kept.pop(name, None)
        self._stop_if_in_vain()

    def clear(self) -> None:
        self.forget(self.keys)

    def _is_current(self, name: Name, key: Key) -> bool:
        return name in self.lacking and same(key, self.keys[name])

    def _is_of_use(self, name: Name, key: Key) -> bool:
        return name in self.lacking if self._keep_outdated else self._is_current(name, key)

    def _stop_if_in_vain(self) -> None:
        if self._job and not any(self._is_of_use(*item) for item in self._batch.items()):
            self._job.cancel()

    def _go_on(self) -> None:
        if self._job or not self.lacking:
            self._stop_if_in_vain()
            return
        urgent = self._urgent()
        names = [urgent] if urgent is not None and urgent in self.lacking else []
        self._batch = {n: self.keys[n] for n in (*names, *islice(self.lacking, self._at_once))}
        self._job = self._jobs.submit(
            self._lane,
            partial(_explained, self._compute, dict(self._batch)),
            on_item=lambda item: self._store(*item),
            on_done=lambda _: self._fail_batch("No result came."),
            on_error=self._fail_batch,
            on_finished=self._finish,
        )

    def _store(self, name: Name, value: Any, error: str | None) -> None:
        key = self._batch.pop(name)
        if error is None and self._is_of_use(name, key):
            self.values[name] = value
            if self._is_current(name, key):
                del self.lacking[name]
            self.stored.emit(name)
        elif error is not None and self._is_current(name, key):
            self.fail(name, error)

    def _fail_batch(self, message: str) -> None:
        for name in list(self._batch):
            self._store(name, None, message)

    def _finish(self) -> None:
        self._job, self._batch = None, {}
        self._go_on()
        self.finished.emit()


def _explained(compute: Compute, keys: dict[Any, Key]) -> Generator[tuple, None, None]:
    """A file's own error needs no name in it."""
    with closing(compute(keys)) as results:
        for name, result in results:
            if isinstance(result, FileError) and result.path == name:
                yield name, None, result.cause
            else:
                yield name, result, describe(result) if isinstance(result, Exception) else None


class Latest(Generic[Value]):
    """One value: `function(*key)`, for the key that was last wanted.

    `on_change` is called when it comes or goes, and `on_error` is told why it cannot come.
    """

    def __init__(
        self,
        jobs: Jobs,
        lane: str,
        function: Callable[..., Value],
        on_change: Callable[[], object],
        *,
        on_error: Callable[[str], object] | None = None,
        keep_outdated: bool = False,
    ) -> None:
        self._one = Derived[int, Value](jobs, lane, in_turn(function), keep_outdated=keep_outdated)
        self._on_change, self._on_error = on_change, on_error or jobs.report
        self._one.stored.connect(self._stored)

    @property
    def value(self) -> Value | None:
        return self._one.values.get(0)

    @property
    def error(self) -> str | None:
        return self._one.errors.get(0)

    @property
    def lacking(self) -> bool:
        return bool(self._one.lacking)

    def want(self, *key: Any) -> None:
        self._change(lambda: self._one.ask({0: key}))

    def put(self, value: Value, *key: Any) -> None:
        self._change(lambda: self._one.put(0, key, value))

    def clear(self) -> None:
        self._change(self._one.clear)

    def _change(self, edit: Callable[[], None]) -> None:
        value, error = self.value, self.error
        edit()
        if self.value is not value or self.error != error:
            self._on_change()

    def _stored(self, _: int) -> None:
        self._on_change()
        if self.error:
            self._on_error(self.error)
