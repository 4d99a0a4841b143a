"""Sets up .venv with the tested versions, and on Linux the libraries that Qt and OpenGL need.

Standard library only: it runs before anything is installed.
"""

from __future__ import annotations

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from systems import this_system, why_excluded

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSIONS = ROOT / "scripts" / "tested-versions.txt"

WINDOW_PACKAGES = (
    "libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)
TEST_PACKAGES = f"{WINDOW_PACKAGES} xvfb xauth"


def prepare(system_packages: str, extra: str = "") -> Path:
    """The environment's Python. Does nothing, and needs no network, once all is in place."""
    if cause := why_excluded(this_system()):
        sys.exit(f"QAE Studio cannot be set up here. {cause}")
    _install_system_packages(system_packages.split())
    wanted = hashlib.sha256(VERSIONS.read_bytes() + (ROOT / "pyproject.toml").read_bytes())
    wanted.update(os.fsencode(ROOT))
    stamp = VENV / f"installed-{extra or 'studio'}"
    if stamp.exists() and stamp.read_text() == wanted.hexdigest():
        return PYTHON
    if not (VENV / "pyvenv.cfg").exists():
        try:
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        except (subprocess.CalledProcessError, SystemExit):
            shutil.rmtree(VENV, ignore_errors=True)
            sys.exit(
                "Python's venv is missing. On Debian or Ubuntu: sudo apt-get install python3-venv"
            )
    print(announcement(), file=sys.stderr)
    project = f".[{extra}]" if extra else "."
    install = (PYTHON, "-m", "pip", "install", "--constraint", VERSIONS)
    _run(*install, "--editable", project)
    if not extra:  # on its own, so that a system without its wheel gets all the rest
        usd = ("--only-binary", ":all:", "usd-core")
        _run(*install, *usd, if_it_fails="USD files cannot be read here; all else is set up.")
    stamp.write_text(wanted.hexdigest())
    return PYTHON


def announcement() -> str:
    """Sizes are those of the wheels for Linux on x86-64."""
    text = "Installing QAE Studio into .venv, once."
    if any(
        VENV.glob("Lib/site-packages/torch" if os.name == "nt" else "lib/*/site-packages/torch")
    ):
        return f"{text} Torch is there already; the rest is a download of up to 0.4 GB."
    if sys.platform != "linux":
        return f"{text} This downloads several hundred megabytes."
    return (
        f"{text} This downloads 3.1 GB, of which 2.7 GB is torch with CUDA.\n"
        "With no NVIDIA GPU, 0.2 GB of torch will do. Press Ctrl+C, run this, and start again:\n\n"
        f"    {shlex.quote(str(PYTHON))} -m pip install {cpu_torch()}\n"
    )


def cpu_torch() -> str:
    (pin,) = (line for line in VERSIONS.read_text().splitlines() if line.startswith("torch=="))
    return f"{pin} --index-url https://download.pytorch.org/whl/cpu"


def _install_system_packages(names: list[str]) -> None:
    if not shutil.which("dpkg-query"):
        return  # macOS and Windows need none; elsewhere the window names what it lacks
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {
        w.rstrip(",") for line in lines if line.startswith("installed") for w in line.split()
    }
    missing = [name for name in names if name not in present]
    if not missing:
        return
    if os.geteuid() != 0:
        sys.exit(
            "Some system libraries are missing. Install them, then run this again:\n\n"
            f"    sudo apt-get update && sudo apt-get install {' '.join(missing)}\n"
        )
    _run("apt-get", "update", "-qq")
    _run("apt-get", "install", "--yes", *missing)


def _run(*command: str | Path, if_it_fails: str = "") -> None:
    """With `if_it_fails`, that is said and the set-up goes on."""
    try:
        status = subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode
    except KeyboardInterrupt:
        sys.exit("Set-up stopped. Run this again to go on.")
    if status and if_it_fails:
        print(if_it_fails, file=sys.stderr)
    elif status:
        sys.exit(f"Set-up stopped, because this failed: {' '.join(map(str, command))}")
