import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from qae_studio.files.meshes import read_shape
from qae_studio.files.project import ExportChoices
from qae_studio.geometry.cube import ROTATIONS, turn_degrees
from qae_studio.session import exporting, hand_posing, opening, review
from tests.files.meshes.test_binvox import binvox
from tests.session.scripted import Z_UP, Script
from tests.session.shapes import assert_same_geometry, export, write_shape

ASKEW = Rotation.from_euler("xyz", [31, -48, 112], degrees=True).as_matrix()
NUDGE = Rotation.from_euler("xyz", [9, 12, -7], degrees=True).as_matrix()


@pytest.fixture
def chairs(session, tmp_path):
    """One design, askew and upright, each left as it came."""
    paths = [
        write_shape(tmp_path / "in" / f"{n}.obj", rotation=r) for n, r in enumerate([ASKEW, None])
    ]
    review.leave_as_it_was(session.load(*paths), paths)
    return paths


def test_a_free_pose_survives_settling_a_project_and_export(session, new_session, chairs, tmp_path):
    askew = chairs[0]
    hand_posing.turn_by(session, [askew], NUDGE, "Turn")
    session.load(write_shape(tmp_path / "in" / "late.obj", "table"))
    opening.save_project(session, tmp_path / "a.qaeproj")
    session.finish()
    again = new_session()
    opening.open_document(again, tmp_path / "a.qaeproj")
    export(again.finish(), ExportChoices(folder=tmp_path / "out"))
    assert_same_geometry(tmp_path / "out" / askew.name, read_shape(askew).moved(NUDGE))


def test_aligning_and_squaring_are_one_step_each_and_respect_locks(session, chairs):
    askew, upright = chairs
    hand_posing.align_onto(session, chairs, upright)
    assert turn_degrees(session.finish().rotation(askew) @ ASKEW) < 0.5
    session.undo()
    assert session.history.undo_label == "Leave as it was"

    hand_posing.turn_by(session, chairs, NUDGE, "Turn")
    review.set_locked(session, [askew], True)
    hand_posing.square_up(session, chairs)
    hand_posing.align_onto(session, [askew], upright)
    assert np.array_equal(session.finish().rotation(upright), np.eye(3))
    assert np.allclose(session.rotation(askew), NUDGE)
    hand_posing.square_up(session, [upright])
    assert session.finish().messages[-1] == ("info", "Already square.")
    session.undo()
    assert session.history.undo_label == "Lock"


def test_a_turn_made_while_a_pose_is_worked_out_stands(session, chairs):
    hand_posing.square_up(session, chairs[:1])
    review.turn(session, chairs[:1], 0, 1)
    assert np.array_equal(session.finish().rotation(chairs[0]), review.quarter_turn(0, 1))


def test_angles_are_about_the_copys_axes_and_come_back_as_a_pose(session, chairs):
    path = chairs[1]
    exporting.choose(session, ExportChoices("blender"))
    hand_posing.set_angles(session, [path], np.array([0, 0, 90]))  # Blender's Z is the studio's Y
    assert np.array_equal(session.rotation(path), review.quarter_turn(1, 1))
    for pose in (ASKEW, NUDGE, *ROTATIONS):
        review.take_pose(session, path, pose)
        angles = hand_posing.angles_of(session, path)
        assert np.allclose(hand_posing.pose_at(session, path, angles), pose)


def test_a_voxel_grid_takes_only_quarter_turns(session, chairs, tmp_path):
    cells = np.zeros((8, 8, 8), int)
    cells[:, :2], cells[:2] = 1, 1
    (grid := tmp_path / "grid.binvox").write_bytes(binvox(cells))
    review.leave_as_it_was(session.load(grid), [grid])
    hand_posing.turn_by(session, [grid], NUDGE @ ROTATIONS[5], "Turn")
    assert np.array_equal(session.rotation(grid), ROTATIONS[5])
    assert session.messages[-1] == ("info", hand_posing.GRIDS)
    hand_posing.align_onto(session, [grid], chairs[0])
    assert np.isin(session.finish().rotation(grid), (-1, 0, 1)).all()


def test_a_folder_takes_one_shapes_turn_but_for_those_checked(session, tmp_path, monkeypatch):
    script = Script(monkeypatch)
    first, checked, *rest = script.write_z_up(tmp_path / "theirs")
    elsewhere = script.write(tmp_path / "ours" / "a.obj", np.eye(3))
    session.load(tmp_path)
    review.accept(session, [checked])
    before = {path: session.rotation(path) for path in session.rows}
    for turn in (ROTATIONS[9], Z_UP):  # a second thought reaches the same shapes
        review.take_pose(session, first, turn)
        hand_posing.turn_alike(session, first)
        assert all(np.array_equal(session.finish().rotation(path), turn) for path in rest)
    assert all(np.array_equal(session.rotation(p), before[p]) for p in (checked, elsewhere))
    assert not review.doubtful_rows(session)
    session.undo()
    assert all(np.array_equal(session.rotation(path), ROTATIONS[9]) for path in rest)
