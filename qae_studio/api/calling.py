"""What every public call shares: checks, errors in Python's words, and torch left as it was."""

import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from inspect import currentframe
from numbers import Integral
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from qae_studio.errors import ArgumentError, FileError, StudioWarning, UsageError
from qae_studio.geometry.frames import parse_axis

P = ParamSpec("P")
T = TypeVar("T")
PathLike = str | os.PathLike[str]

_FLAGS = "overwrite|resume|dry-run|bake|morph|thumbnails"
_OPTIONS = (
    "aligned|convert|front|gather|origin|preset|representation|resolution|solver|units|up|warps"
    "|source-up|source-front|source-units"
)
_WORDS = {
    rf"(?<!\S)--({_FLAGS})\b(?![-./\\]\w)": "{}=True",
    rf"(?<!\S)--({_OPTIONS})\b(?![-./\\]\w)": "{}=",
}


def in_python_words(message: str) -> str:
    """The workflows name the command line's options, which are our keywords."""
    for option, words in _WORDS.items():
        first, *rest = re.split(option, message)
        pairs = zip(rest[::2], rest[1::2], strict=True)
        message = first + "".join(words.format(n.replace("-", "_")) + text for n, text in pairs)
    return re.sub(r"representation= (\w+)", r'representation="\1"', message)


def public(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except FileError as error:
            error.cause = in_python_words(error.cause)
            raise
        except UsageError as error:
            reworded = ArgumentError(in_python_words(str(error)))
            raise reworded.with_traceback(error.__traceback__) from None

    return call


@contextmanager
def own_torch_state() -> Iterator[None]:
    """Torch's defaults within, whatever the caller has set, and the caller's afterwards."""
    import torch

    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    on_cpu = nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")
    torch.set_default_dtype(torch.float32)
    try:
        with (
            torch.random.fork_rng(devices=[]),  # building a network draws its first weights
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False) if torch.cuda.is_available() else nullcontext(),
            on_cpu,
        ):
            yield
    finally:
        torch.set_default_dtype(dtype)
        torch.set_num_threads(threads)


def warn(message: str) -> None:
    """At the caller's own line."""
    frame, level = currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("qae_studio.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(in_python_words(message), StudioWarning, stacklevel=level)


def described(value: object) -> str:
    is_short = value is None or isinstance(value, str | int | float)
    return f"{value!r:.60}" if is_short else f"a {type(value).__name__}"


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise ArgumentError(f"{name} must be a path, not {described(value)}")
    return Path(os.path.expanduser(value))  # noqa: PTH111  (Path's raises for a name like ~old.obj)


def as_paths(name: str, value: object) -> list[Path]:
    is_one = isinstance(value, str | os.PathLike) or not isinstance(value, Iterable)
    return [as_path(name, each) for each in ([value] if is_one else value)]  # type: ignore[attr-defined]


def callback(progress: Callable[[T], object] | None) -> Callable[[T], object]:
    if not (progress is None or callable(progress)):
        raise ArgumentError(f"progress must be a function, not {described(progress)}")
    return progress or (lambda _: None)


def one_of(name: str, value: Any, choices: Collection[str | None]) -> Any:
    if not (isinstance(value, str | None) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ArgumentError(f"{name} must be one of {listed}, not {described(value)}")
    return value


def whole(name: str, value: object, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise ArgumentError(
            f"{name} must be a whole number from {least:,} to {most:,}, not {described(value)}"
        )
    return int(value)


def text(name: str, value: str | None) -> str | None:
    if not isinstance(value, str | None):
        raise ArgumentError(f"{name} must be text, not {described(value)}")
    return value


def flags(**values: object) -> None:
    """The text "no" would otherwise count as true."""
    for name, value in values.items():
        if not isinstance(value, bool | np.bool_):
            raise ArgumentError(f"{name} must be True or False, not {described(value)}")


def axis(name: str, value: str | None) -> str | None:
    given = text(name, value)
    try:
        return None if given is None else parse_axis(given)
    except UsageError as error:
        raise ArgumentError(f"{name}: {error}") from None


def numbers(name: str, value: Any) -> np.ndarray:
    """A finite float64 copy of an array, a tensor or nested lists."""
    try:
        array = np.asarray(value.detach().cpu().double() if hasattr(value, "detach") else value)
    except ValueError:
        raise ArgumentError(f"{name} must be an array, but its rows differ in length") from None
    if array.dtype.kind not in "iuf":
        raise ArgumentError(f"{name} must be an array of numbers, not {described(value)}")
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise ArgumentError(f"{name} must be finite, but NaN or infinity is at {place}")
    return np.array(array, float, order="C")
