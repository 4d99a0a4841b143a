"""Sets everything up if need be, then runs pytest with these arguments."""

import subprocess
import sys

from environment import ROOT, TEST_PACKAGES, prepare

# A file's tests stay together, since they share trained models and open windows.
IN_PARALLEL = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]
IN_OUR_ORDER = "--no-loadscope-reorder"  # tests/conftest.py starts with the longest files

if __name__ == "__main__":
    python = prepare(TEST_PACKAGES, "dev")
    # Tests start many processes, and under PYTHONDONTWRITEBYTECODE each would compile afresh.
    subprocess.call([python, "-m", "compileall", "-q", "qae_studio", "benchmarks"], cwd=ROOT)
    command = [python, "-m", "pytest", *IN_PARALLEL, IN_OUR_ORDER, *sys.argv[1:]]
    sys.exit(subprocess.call(command, cwd=ROOT))
