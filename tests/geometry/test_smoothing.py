import numpy as np
import pytest
import trimesh

from qae_studio.geometry.smoothing import FINE_LEVEL, blended, smooth_surface
from qae_studio.geometry.surface import grid_surface


def as_trimesh(shape):
    return trimesh.Trimesh(shape.vertices, shape.faces, process=False)


def test_a_ball_loses_its_staircase_and_keeps_its_volume():
    ball = (np.linalg.norm(np.indices((32,) * 3).T - 15.5, axis=-1) < 12).astype(float)
    stepped, smooth = as_trimesh(grid_surface(ball)), as_trimesh(smooth_surface(ball, 0.5))
    assert smooth.face_adjacency_angles.std() < stepped.face_adjacency_angles.std() / 2
    assert smooth.volume == pytest.approx(stepped.volume, rel=0.02)


@pytest.mark.parametrize("cells", [1, 2])
def test_a_thin_leg_keeps_its_girth(cells):
    leg = np.zeros((32,) * 3)
    leg[8 : 8 + cells, 2:30, 8 : 8 + cells] = 1
    before, after = as_trimesh(grid_surface(leg, 0.35)), as_trimesh(smooth_surface(leg, 0.35))
    assert after.volume > 0.75 * before.volume


def test_a_faint_leg_is_kept_without_a_haze_as_faint_and_a_crumb_is_dropped():
    fine = np.zeros((64,) * 3, np.float32)
    fine[8:12, 4:60, 8:12] = fine[30:50, 30:50, 30:50] = 0.4
    fine[56:58, 8:10, 56:60] = 1
    solid = blended(fine[::2, ::2, ::2], fine) > FINE_LEVEL
    assert solid[9, 8:56, 9].all() and not solid[16:].any()


def test_a_faint_grid_has_a_surface_and_an_empty_one_has_none():
    grid = np.zeros((16,) * 3)
    assert not smooth_surface(grid, 0.4).is_mesh
    grid[4:12, 4:12, 4:12] = 0.1
    assert smooth_surface(grid, 0.4).extents() == pytest.approx([0.5] * 3, abs=0.06)


def test_an_even_haze_round_a_faint_shape_is_not_drawn_as_a_cube():
    grid = np.full((16,) * 3, 0.12)
    grid[4:12, 4:12, 4:12] = 0.13
    assert smooth_surface(grid, 0.2).extents() == pytest.approx([0.5] * 3, abs=0.06)
