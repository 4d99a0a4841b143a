"""Work for the tests of worker processes, which import this module."""

import os
import sys
import time


def misbehave(shape):
    """What it does depends on the shape's width."""
    width = int(shape.extents()[0])
    print("noise on standard output")
    if width == 2:
        os._exit(3)
    if width == 3:
        raise MemoryError
    if width == 4:
        raise KeyError("surprise")
    return width


def loaded_modules(shape):
    import qae_studio.workflows.align.batch
    import qae_studio.workflows.align.contact_sheet  # noqa: F401

    return os.getpid(), set(sys.modules)


def hold(lock_path, shape):
    """Holds a lock for as long as the worker lives."""
    from filelock import FileLock

    with FileLock(lock_path):
        lock_path.with_suffix(".held").touch()
        time.sleep(60)
