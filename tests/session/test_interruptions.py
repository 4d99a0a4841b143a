"""Work in the background that the user overtakes."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from qae_studio.session import hand_posing, review
from tests.session.shapes import write_shape

NUDGE = Rotation.from_euler("xyz", [9, 12, -7], degrees=True).as_matrix()


@pytest.fixture
def askew(session, tmp_path):
    path = write_shape(tmp_path / "chair.obj", rotation=NUDGE)
    review.leave_as_it_was(session.load(path), [path])
    return path


def test_undo_stops_a_square_up_and_keeps_the_step_before(session, askew):
    hand_posing.square_up(session, [askew])
    session.undo()
    assert np.array_equal(session.finish().rotation(askew), np.eye(3))
    assert session.history.undo_label == "Leave as it was"
    session.undo()
    assert session.history.undo_label == "Add shapes"


def test_a_shape_that_is_removed_meanwhile_is_not_called_square(session, askew):
    hand_posing.square_up(session, [askew])
    review.remove(session, [askew])
    assert not [text for _, text in session.finish().messages if "square" in text]
