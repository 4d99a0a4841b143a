"""Our JSON formats are msgspec schemas. This holds what they share, and words their errors.

The standard library parses and prints them: msgspec's own JSON is strict UTF-8, with no room for
an editor's UTF-16, or for the escapes of a file name that is not Unicode.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

from qae_studio.errors import FileError

T = TypeVar("T")

Text = Annotated[str, Meta(pattern=r"\A[^\0]*\Z", description="text in quotes")]
Texts = Annotated[tuple[Text, ...], Meta(description="a list of texts, each in quotes")]
Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]


def read_json(path: Path, **options: Any) -> Any:
    try:
        return parse_json(path.read_bytes(), path, **options)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}") from error


def parse_json(data: bytes, path: Path, **options: Any) -> Any:
    try:
        return json.loads(data, **options)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise FileError(path, f"is not valid JSON at {place}: {error.msg}") from error
    except UnicodeDecodeError as error:
        raise FileError(path, "is not Unicode text; save it as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise FileError(path, f"is not valid JSON: {error}") from error


def without_nulls(stored: dict[str, Any]) -> dict[str, Any]:
    """In a file that people edit, null means the default."""
    return {key: value for key, value in stored.items() if value is not None}


def refuse_newer(stored: Any, newest: int, path: Path) -> None:
    """Before the schema, which a later format need not fit."""
    version = or_default(stored.get("format"), float, 0) if isinstance(stored, dict) else 0
    if version > newest:
        raise FileError(
            path, f"has format {version:g}, which needs a newer QAE Studio; update to open it"
        )


def checked(stored: Any, schema: type[T]) -> T:
    """ValueError, with the place and the cause, if it does not fit. A number may be in quotes."""
    try:
        return msgspec.convert(stored, schema, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(_worded(str(error), schema)) from error


def or_default(stored: Any, schema: Any, default: Any = None) -> Any:
    """For a value that is not worth a refusal."""
    try:
        return checked(stored, schema)
    except ValueError:
        return default


def plain(value: Any) -> Any:
    """What `json.dumps` can print."""
    return msgspec.to_builtins(value, enc_hook=_plain_leaf)


def _plain_leaf(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value)


def _worded(message: str, schema: Any) -> str:
    cause, _, at = message.partition(" - at `")
    place = at.rpartition("$")[2].strip("`")
    if missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        place += f".{missing[1]}"
        return f'"{place.lstrip(".")}" is missing'
    for key in re.findall(r"\.(\w+)", place):
        owner = next(hint for hint in _within(schema) if key in _fields(hint))
        schema = _fields(owner)[key]
    name = f'"{place.lstrip(".")}"' if place else "it"
    for hint in _within(schema):
        if isinstance(hint, Meta) and hint.description:
            whole = re.sub(r'(\[\d+\])+"$', '"', name)  # what is described, not an item of it
            return f"{whole} must be {hint.description}"
        if get_origin(hint) is Literal:
            return f"{name} must be one of {', '.join(get_args(hint))}"
    return f"{name} holds the wrong kind of value ({cause})"


def _within(hint: Any) -> Iterator[Any]:
    """A type and its arguments, with a description before the type that it describes."""
    yield hint
    for argument in reversed(get_args(hint)):
        yield from _within(argument)


def _fields(hint: Any) -> dict[str, Any]:
    return get_type_hints(hint, include_extras=True) if isinstance(hint, type) else {}
