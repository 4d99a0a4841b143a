"""The program of a worker process: pickled work from its parent in, pickled results out."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, BinaryIO

from qae_studio.errors import FileError, StudioError
from qae_studio.runtime.importing import import_for_good


def main() -> None:
    # The pipes move off the standard streams, where any library might print or read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    waiting: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    import_for_good(*sys.argv[1:])

    def send(finished: bool, reply: Any) -> None:
        pickle.dump((finished, reply), replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    def ask(*question: Any) -> Any:
        send(False, question)
        return pickle.loads(waiting.get())

    while True:
        send(True, _work(waiting.get(), ask))


def _listen(requests: BinaryIO, waiting: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then so do we, even in the middle of a file."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)


def _work(request: bytes, ask: Callable[..., Any]) -> Any:
    folder, path, work, asks = pickle.loads(request)
    try:
        os.chdir(folder)
        return work(ask) if asks else work()
    except FileError as error:
        return error
    except StudioError as error:
        return FileError(path, str(error))
    except MemoryError:
        return FileError(path, "there is not enough memory for it")
    except Exception as error:
        return FileError(path, f"could not be processed ({type(error).__name__}: {error})")


if __name__ == "__main__":
    main()
