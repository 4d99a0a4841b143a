import numpy as np
import pytest

from qae_studio.geometry.cube import ROTATIONS, turn_degrees
from qae_studio.gui.align import lineup
from qae_studio.gui.align.motion import between
from qae_studio.render.scene import Projection, Scene


def test_a_turn_takes_the_shortest_way_between_any_two_poses():
    start = ROTATIONS[7]
    for end in ROTATIONS:
        assert np.allclose(between(start, end, 1), end)
        part = between(start, end, 0.25)
        assert np.allclose(part @ part.T, np.eye(3))
        assert np.isclose(turn_degrees(part @ start.T), turn_degrees(end @ start.T) / 4, atol=1e-4)


@pytest.mark.parametrize("size", [(746, 547), (1900, 950), (400, 700)])
def test_every_shape_of_a_line_up_is_in_the_picture(size):
    for count in range(1, 25):
        rows = lineup.line_up(count, 2.7, *size)
        view = Projection(Scene(camera=lineup.CAMERA, **rows.framing), *size)
        pixels = view.pixels(np.vstack([rows.places, rows.places + np.array([0, 1.2, 0])]))
        assert len(rows.places) == count and (pixels > 0).all() and (pixels < size).all()
