"""Loading large libraries, for a process that is ours from start to end."""

import gc
import sys
from importlib import import_module


def import_for_good(*modules: str) -> None:
    """Keeps the garbage collector off what they make, which lives as long as the process.

    Its walks through torch's objects take a fifth of that import, and free nothing.
    """
    if missing := [name for name in modules if name not in sys.modules]:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            for name in missing:
                import_module(name)
            gc.freeze()
        finally:
            if was_collecting:
                gc.enable()
