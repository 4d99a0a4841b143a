"""The processes that `torchrun` started for one job. Importing this loads no torch."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from qae_studio.errors import StudioError, UsageError

if TYPE_CHECKING:
    import torch

# Gloo notices at once that a process has ended, so its limit is only for a machine that vanishes,
# and can outlast the slowest reading. Joining and NCCL have no such notice.
_PATIENCE = timedelta(hours=6)
_PROMPT = timedelta(minutes=15)


class PeerError(StudioError):
    """Another process of the process group has stopped, and has said why itself."""


@dataclass(frozen=True)
class ProcessGroup:
    """Every rank must make the same calls, in the same order."""

    rank: int
    size: int
    _gloo: "torch.distributed.ProcessGroup | None" = field(default=None, compare=False, repr=False)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def sum_(self, tensor: "torch.Tensor") -> None:
        """Replaces `tensor` with its sum over the ranks. On a GPU, the wait must be short."""
        if self.size > 1:
            from torch import distributed

            with _in_touch():
                distributed.all_reduce(tensor, group=None if tensor.is_cuda else self._gloo)

    def exchange(self, value: Any = None) -> list[Any]:
        """Every rank's value, by rank: bytes, or what JSON makes of it. It waits for hours."""
        data = b"b" + value if isinstance(value, bytes) else b"j" + json.dumps(value).encode()
        parts = self._gather(data) if self.size > 1 else [data]
        return [part[1:] if part[:1] == b"b" else json.loads(part[1:]) for part in parts]

    def _gather(self, data: bytes) -> list[bytes]:
        """Torch's own collectives for objects would unpickle what another machine sends."""
        import torch
        from torch import distributed

        lengths = torch.zeros(self.size, dtype=torch.int64)
        lengths[self.rank] = len(data)
        self.sum_(lengths)
        buffers = [bytearray(length) for length in lengths.tolist()]
        buffers[self.rank][:] = data
        with _in_touch():
            for rank, buffer in enumerate(buffers):
                distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), rank, self._gloo)
        return list(map(bytes, buffers))


ALONE = ProcessGroup(0, 1)


def rank_and_size() -> tuple[int, int]:
    """This process's rank and the process group's size, before joining."""
    return _from_torchrun("RANK", 0), _from_torchrun("WORLD_SIZE", 1)


def ranks_on_this_machine() -> int:
    return _from_torchrun("LOCAL_WORLD_SIZE", 1)


def _from_torchrun(name: str, otherwise: int) -> int:
    """Schedulers set these names too, for programs that were not asked to work together."""
    return int(os.environ[name]) if "TORCHELASTIC_RUN_ID" in os.environ else otherwise


@contextmanager
def joined(device_name: str = "auto") -> Iterator[tuple[ProcessGroup, "torch.device"]]:
    """The process group and this rank's device. Leaving the block early ends the others' waits."""
    from torch import distributed

    from qae_studio.runtime.device import choose_device

    rank, size = rank_and_size()
    device = choose_device(device_name, _from_torchrun("LOCAL_RANK", 0))
    if size == 1:
        yield ALONE, device
        return
    device = _own_device(device, device_name)
    with _in_touch():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PROMPT)
    try:
        with _in_touch():
            processes = ProcessGroup(
                rank, size, distributed.new_group(backend="gloo", timeout=_PATIENCE)
            )
        yield processes, device
        processes.exchange()  # torchrun kills every rank as soon as one exits with a status
    finally:
        distributed.destroy_process_group()


def _own_device(device: "torch.device", name: str) -> "torch.device":
    import torch

    if device.type == "cuda":
        ranks, gpus = ranks_on_this_machine(), torch.cuda.device_count()
        if ranks > gpus:
            raise UsageError(
                f"this machine has more processes ({ranks}) than GPUs ({gpus}); "
                "lower --nproc-per-node, or add --device cpu"
            )
        device = torch.device("cuda", _from_torchrun("LOCAL_RANK", 0))
        torch.cuda.set_device(device)
        return device
    if name == "mps":
        raise UsageError("device mps cannot be shared under torchrun; use cpu")
    return torch.device("cpu")


@contextmanager
def _in_touch() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = re.sub(r"(?s)^\[.*?\] |(\. |\n).*", "", str(error))  # its first sentence
        raise PeerError(f"another process of this run has stopped or is silent: {cause}") from error
