import numpy as np
import pytest

from qae_studio.geometry.cubes import voxel_cubes


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_the_faces_look_outward_and_hold_the_cells_volume(share):
    grid = np.random.default_rng(0).random((5, 7, 6)) < share
    cubes = voxel_cubes(grid)
    assert np.linalg.det(cubes.vertices[cubes.faces]).sum() / 6 == pytest.approx(grid.sum() / 7**3)
