"""Runs a module under the real torchrun, with every process on this machine's loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

_LOOPBACK = {"linux": {"GLOO_SOCKET_IFNAME": "lo"}, "darwin": {"GLOO_SOCKET_IFNAME": "lo0"}}
# As the `torchrun` script, less the second that the garbage collector spends on torch.
_LAUNCHER = """
from qae_studio.runtime.importing import import_for_good
import_for_good("torch.distributed.run")
from torch.distributed.run import main
main()
"""


def torchrun(*arguments, ranks=2, module="qae_studio"):
    """`code` is torchrun's own: 0, or 1 if any rank exits with another."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", _LAUNCHER, "--nproc-per-node", ranks]
    command += ["--master-addr", "127.0.0.1", "--master-port", port, "-m", module, *arguments]
    path = os.pathsep.join(folder for folder in sys.path if Path(folder).is_absolute())
    environment = {"OMP_NUM_THREADS": "1", "PYTHONPATH": path, **_LOOPBACK.get(sys.platform, {})}
    with subprocess.Popen(
        list(map(str, command)),
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as launcher:
        try:
            out, err = launcher.communicate(timeout=240)
        finally:
            launcher.terminate()  # it passes this on to the ranks, as it could not a kill
    return SimpleNamespace(code=launcher.returncode, out=out, err=err)
