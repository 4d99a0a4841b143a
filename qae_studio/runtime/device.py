"""Which device to compute on."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch

from qae_studio.errors import UsageError

_log = logging.getLogger(__name__)


def choose_device(name: str = "auto", gpu: int | None = None) -> torch.device:
    """`auto` never takes MPS, which crashes when two threads use it.

    `gpu` is the card to try, if not the current one.
    """
    if name == "auto":
        return torch.device(_automatic(gpu))
    if name == "cuda" and (fault := cuda_fault(gpu)):
        raise UsageError(f"device cuda does not work ({fault}); use cpu")
    if not _is_present(name):
        raise UsageError(f"device {name} is not available; use {' or '.join(usable_devices())}")
    return torch.device(name)


def usable_devices() -> list[str]:
    """The one that `auto` takes comes first."""
    present = [name for name in ("cuda", "cpu", "mps") if _is_present(name)]
    return [name for name in present if name != "cuda" or not cuda_fault(None)]


@cache
def cuda_fault(gpu: int | None) -> str | None:
    """Why a card that torch calls available cannot compute: often, no kernels were built for it."""
    if not torch.cuda.is_available():
        return None
    try:
        card = "cuda" if gpu is None else f"cuda:{gpu % torch.cuda.device_count()}"
        torch.ones(1, device=card).add(1).item()  # errors come late, so the result is read back
    except Exception as error:  # torch's lazy start raises several unrelated kinds
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def fallback_note(gpu: int | None = None) -> str | None:
    fault = cuda_fault(gpu)
    return fault and f"Using the CPU, because the GPU does not work with this torch: {fault}"


@cache
def _automatic(gpu: int | None) -> str:
    """Cached, so that the reason is given once."""
    if note := fallback_note(gpu):
        _log.warning(note)
    return "cuda" if _is_present("cuda") and not note else "cpu"


def _is_present(name: str) -> bool:
    if name == "cuda":
        return torch.cuda.is_available()
    return torch.backends.mps.is_available() if name == "mps" else name == "cpu"


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 has the range of float32, so the loss needs no scaling, and no check of it."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16, cache_enabled=False)
    return nullcontext()


@contextmanager
def one_thread() -> Iterator[None]:
    """For work on one shape at a time, where more threads only spin on the readers' cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def keep_to_one_thread() -> None:
    """As `one_thread`, for the calling thread alone and for good."""
    if (threads := torch.get_num_threads()) > 1:
        torch.set_num_threads(1)
        # That also set the number that new threads start with, such as one that trains.
        restoring = threading.Thread(target=torch.set_num_threads, args=(threads,))
        restoring.start()
        restoring.join()
