import subprocess
import sys

from qae_studio.bundled import SAMPLES

HEAVY = {
    *("torch", "torch._dynamo", "sympy", "skimage", "matplotlib", "trimesh", "imageio"),
    *("scipy.special", "scipy.spatial", "scipy.sparse", "scipy.ndimage", "scipy.linalg"),
    *("PySide6", "vtkmodules", "pxr", "OCP"),
}
WATCHED = """
import atexit, sys
from qae_studio.cli.app import main
atexit.register(lambda: print(*sys.modules))
main()
"""


def test_align_on_a_file_loads_torch_and_little_else(tmp_path):
    command = [sys.executable, "-c", WATCHED, "align", SAMPLES / "armchair.glb", "--out", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "1 aligned" in printed
    assert HEAVY.intersection(printed.split()) == {"torch", "scipy.special"}
