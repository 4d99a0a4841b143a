import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from qae_studio.bundled import SAMPLES
from qae_studio.errors import UsageError
from qae_studio.runtime.device import choose_device, keep_to_one_thread, usable_devices
from tests.machines import NO_KERNELS, machine_with


def test_auto_takes_a_working_card_but_never_mps(caplog):
    with machine_with(mps=True):
        assert (choose_device().type, choose_device("mps").type) == ("cpu", "mps")
        assert usable_devices() == ["cpu", "mps"]
        with pytest.raises(UsageError, match="not available; use cpu or mps"):
            choose_device("cuda")
    with machine_with(cuda="working"):
        assert (choose_device().type, usable_devices()) == ("cuda", ["cuda", "cpu"])
    assert not caplog.text


def test_a_card_with_no_kernels_is_not_offered_and_is_refused_by_name():
    with machine_with(cuda="broken"):
        assert usable_devices() == ["cpu"]
        with pytest.raises(UsageError, match=NO_KERNELS):
            choose_device("cuda")


def test_a_command_falls_back_to_the_cpu_with_one_line(tmp_path):
    program = (
        "from qae_studio.cli.app import main; from tests.machines import machine_with\n"
        "with machine_with(cuda='broken'): main()"
    )
    chairs = SAMPLES / "armchair.glb", SAMPLES / "dining-chair.obj"
    arguments = "interpolate", *chairs, "--out", tmp_path, "--steps", "2"
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=True,
    )
    (line,) = (line for line in result.stderr.splitlines() if "CUDA" in line)
    assert line.startswith("Using the CPU") and line.endswith(NO_KERNELS)
    assert (tmp_path / "001.ply").exists()


def test_a_thread_that_keeps_to_one_core_leaves_later_threads_theirs():
    def threads_after(call):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: call() or torch.get_num_threads()).result()

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert (threads_after(keep_to_one_thread), threads_after(lambda: None)) == (1, 3)
    finally:
        torch.set_num_threads(before)
