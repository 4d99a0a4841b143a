"""Errors whose message is written for the user, and is shown without a traceback."""

from pathlib import Path


class StudioError(Exception):
    """The job cannot be done, for a reason that the user can act on."""


class UsageError(StudioError):
    """The call itself is wrong: an unknown category, a device that is not there."""


class ArgumentError(UsageError, ValueError):
    """An argument of the wrong type, shape or value."""


class StudioWarning(UserWarning):
    """A Python caller should know of this, though the job goes on."""


class FileError(StudioError):
    """One file cannot be read or written."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = Path(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
