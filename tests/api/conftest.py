import pytest
from scipy.spatial.transform import Rotation

from qae_studio.geometry.cube import ROTATIONS
from tests.session.shapes import write_shape

TILT = Rotation.from_euler("xyz", [25, 40, -15], degrees=True).as_matrix()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Three chairs, one of them askew, and two cars. No test may change it."""
    folder = tmp_path_factory.mktemp("library")
    write_shape(folder / "a.obj", "chair", 1, ROTATIONS[9])
    write_shape(folder / "b.ply", "chair", 2, TILT)
    write_shape(folder / "c.glb", "chair", 5, ROTATIONS[3])
    write_shape(folder / "d.stl", "car", 1, ROTATIONS[5])
    write_shape(folder / "e.ply", "car", 2, ROTATIONS[20])
    return folder
