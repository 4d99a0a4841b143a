"""The systems that the versions in tested-versions.txt have wheels for. Standard library only."""

from __future__ import annotations  # so that an old Python gets as far as the message

import platform
import re
import sys
import sysconfig
from typing import NamedTuple

_NEWEST_PYTHON = (3, 14)
_OLDEST_MACOS = 14
_OLDEST_GLIBC = {
    "x86_64": ((2, 34), "Ubuntu 22.04, Debian 12 or RHEL 9"),
    "aarch64": ((2, 39), "Ubuntu 24.04 or Debian 13"),
}
_OLDER_VERSIONS = (
    "Older versions may install, though they are less tested: "
    "run `pip install .` in an environment of your own."
)


class System(NamedTuple):
    name: str  # as `platform.system` gives it
    machine: str  # that this Python was built for
    version: tuple[int, ...]  # of macOS, or of glibc; empty with none
    python: tuple[int, ...]
    free_threaded: bool = False


def this_system() -> System:
    name, machine, version = platform.system(), platform.machine(), ""
    if name == "Windows":  # where an emulated Python reports the processor, and not its own build
        machine = sysconfig.get_platform().replace("win-", "")
    elif name == "Darwin":
        version = platform.mac_ver()[0]
    elif (libc := platform.libc_ver())[0] == "glibc":
        version = libc[1]
    numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
    free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    return System(name, machine, numbers, sys.version_info[:2], free_threaded)


def why_excluded(system: System) -> str:
    """Empty if it is not. pip would say only that it found no matching distribution."""
    python = f"this is Python {_dotted(system.python)}"
    if system.python < (3, 11):
        return f"It needs Python 3.11 or newer, and {python}."
    if system.python > _NEWEST_PYTHON:
        return f"The tested torch needs Python {_dotted(_NEWEST_PYTHON)} or older, and {python}."
    if system.free_threaded:
        return "PySide6 has no build for free-threaded Python. Use the ordinary one."
    if system.name == "Darwin":
        return _why_not_mac(system)
    if system.name == "Linux" and system.machine in _OLDEST_GLIBC:
        return _why_not_linux(system)
    if (system.name, system.machine) == ("Windows", "amd64"):
        return ""
    remedy = " Use Python for x86-64." if system.name == "Windows" else ""
    return f"The tested torch has no build for {system.name} on {system.machine}.{remedy}"


def _why_not_mac(system: System) -> str:
    if system.machine != "arm64":
        return "torch has no recent build for Intel Macs. On Apple silicon, use Python for arm64."
    if system.version < (_OLDEST_MACOS,):
        return (
            f"The tested torch and PySide6 need macOS {_OLDEST_MACOS}, and this is "
            f"{_dotted(system.version)}. {_OLDER_VERSIONS}"
        )
    return ""


def _why_not_linux(system: System) -> str:
    oldest, examples = _OLDEST_GLIBC[system.machine]
    if not system.version:
        return "torch, VTK and PySide6 need glibc, and this Linux has another C library."
    if system.version < oldest:
        return (
            f"The tested PySide6 needs glibc {_dotted(oldest)} on {system.machine}, as in "
            f"{examples}, and this is {_dotted(system.version)}. {_OLDER_VERSIONS}"
        )
    return ""


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
