"""Sets everything up if need be, then runs pytest with these arguments."""

import subprocess
import sys

from environment import ROOT, TEST_PACKAGES, prepare

# A file's tests stay together, since they share trained models and open windows.
IN_PARALLEL = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]

if __name__ == "__main__":
    python = prepare(TEST_PACKAGES, "dev")
    sys.exit(subprocess.call([python, "-m", "pytest", *IN_PARALLEL, *sys.argv[1:]], cwd=ROOT))
