"""Stand-ins for accelerators that the tests' machine may lack."""

from contextlib import contextmanager

import pytest
import torch

from qae_studio.runtime import device

NO_KERNELS = "CUDA error: no kernel image is available for execution on the device"


@contextmanager
def machine_with(cuda=None, mps=False):
    """`cuda` is None, "working" or "broken"."""
    ones = torch.ones

    def on_the_card(*size, device=None, **options):
        if not str(device).startswith("cuda"):
            return ones(*size, device=device, **options)
        if cuda == "broken":
            raise RuntimeError(f"{NO_KERNELS}\nFor debugging consider CUDA_LAUNCH_BLOCKING=1")
        return ones(*size, **options)

    def forget():
        device.cuda_fault.cache_clear()
        device._automatic.cache_clear()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: cuda is not None)
        patch.setattr(torch.cuda, "device_count", lambda: int(cuda is not None))
        patch.setattr(torch.backends.mps, "is_available", lambda: mps)
        patch.setattr(torch, "ones", on_the_card)
        forget()
        try:
            yield
        finally:
            forget()
