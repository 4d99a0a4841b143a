"""How many cores this process should keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

from qae_studio.runtime.distributed import ranks_on_this_machine

# For a child's environment: libraries read these as they load, before any code of ours runs.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """Those that it may run on, divided among the ranks that torchrun has started here."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    with suppress(OSError, ValueError):  # there is no such file, or it says "max"
        quota, period = map(int, _CONTAINER_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return math.ceil(cores / ranks_on_this_machine())
