"""Checks on what a caller hands to a group, a model or its settings."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from qae_studio.errors import ArgumentError

_TYPES: dict[type, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def require(rules: Mapping[str, object]) -> None:
    for rule, holds in rules.items():
        if not holds:
            raise ArgumentError(rule)


def check_types(settings: Any) -> None:
    """Each field of a dataclass must be of its default's kind. Numpy's scalars become Python's."""
    for field in fields(settings):
        if (kind := type(field.default)) in _TYPES:
            value, (allowed, wording) = getattr(settings, field.name), _TYPES[kind]
            if not isinstance(value, allowed) or (isinstance(value, bool) and kind is not bool):
                raise ArgumentError(f"{field.name} must be {wording}, not {value!r}")
            if isinstance(value, np.generic):
                object.__setattr__(settings, field.name, value.item())
