"""A step is hundreds of tiny kernels, which a GPU runs faster than Python can launch them."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import Tensor

Inputs = dict[str, Tensor]
Result = TypeVar("Result")

_REHEARSALS = 3  # libraries choose their kernels and workspaces in the first few calls


class Replay(Generic[Result]):
    """Calls a function on the device. On CUDA, it is recorded once as a graph, and replayed.

    The function must change nothing, and its inputs must keep their shapes. A replay overwrites
    the last result.
    """

    def __init__(self, function: Callable[[Inputs], Result], device: torch.device) -> None:
        self._function, self._device = function, device
        self._recording: tuple[Inputs, torch.cuda.CUDAGraph, Result] | None = None

    def __call__(self, given: Inputs) -> Result:
        if self._device.type != "cuda":
            return self._function({name: each.to(self._device) for name, each in given.items()})
        self._recording = self._recording or self._record(given)
        inputs, graph, result = self._recording
        for name, each in given.items():
            inputs[name].copy_(each.pin_memory() if each.is_cpu else each, non_blocking=True)
        graph.replay()
        return result

    def _record(self, given: Inputs) -> tuple[Inputs, torch.cuda.CUDAGraph, Result]:
        inputs = {name: each.to(self._device, copy=True) for name, each in given.items()}
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_REHEARSALS):
                self._function(inputs)
        torch.cuda.current_stream().wait_stream(stream)
        # The window's other threads go on using the GPU meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = self._function(inputs)
        return inputs, graph, result
