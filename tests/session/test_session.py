import shutil

import numpy as np
from scipy.spatial.transform import Rotation

from qae_studio.bundled import DEFAULT_MODEL
from qae_studio.files.meshes import read_shape
from qae_studio.inference.posing import find_pose
from qae_studio.modalities import MESH
from qae_studio.session import review, surveys
from qae_studio.session.document import Document
from tests.session.shapes import write_chairs, write_shape


def test_poses_are_those_of_the_command_line_even_when_samples_are_read_again(
    session, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(surveys, "_MOST_BYTES", 1)
    chairs = write_chairs(tmp_path)
    session.load(tmp_path)
    for path in chairs:
        pose, row = find_pose(model, read_shape(path)), session.document.rows[path]
        assert np.allclose(session.rotation(path), pose.rotation)
        assert (row.category, len(row.candidates)) == (pose.category, 24)
    assert not session.modified


def test_a_bad_file_fails_alone_and_is_read_again_once_mended(session, tmp_path):
    good, bad = write_shape(tmp_path / "good.stl"), tmp_path / "bad.stl"
    bad.write_text("<html>")
    session.load(tmp_path)
    assert list(session.errors) == [bad] and list(session.encodings) == [good]
    assert not session.messages

    write_shape(bad, seed=1)
    session.load(tmp_path)
    assert not session.errors and set(session.encodings) == {good, bad}
    assert len(session.document.rows) == 2


def test_a_file_that_was_turned_on_disk_is_posed_again_when_added_again(session, tmp_path):
    ((path, turn),) = write_chairs(tmp_path, 1).items()
    upright = session.load(path).rotation(path) @ turn
    write_shape(path, "chair", 0)
    assert np.allclose(session.load(path).rotation(path), upright, atol=0.02)


def test_an_edit_looks_again_only_at_its_own_shapes(session, tmp_path, monkeypatch):
    first, second, _ = write_chairs(tmp_path)
    looked_at, ask = set(), session.load(tmp_path).posing._ask_for_codes

    def noting(model, rows):
        looked_at.update(row.path for row in rows)
        ask(model, rows)

    monkeypatch.setattr(session.posing, "_ask_for_codes", noting)
    review.reset(session, [first])
    review.remove(session.finish(), [second])
    assert looked_at == {first} and second not in session.finish().encodings
    session.undo()
    assert second in session.finish().encodings


def test_a_folder_without_shapes_says_so(session, tmp_path):
    session.load(tmp_path)
    ((level, text),) = session.messages
    assert level == "error" and "no shapes found" in text


def test_too_many_shapes_are_refused_before_any_is_read(session, tmp_path, monkeypatch):
    monkeypatch.setattr("qae_studio.session.session.MOST_SHAPES", 2)
    write_chairs(tmp_path, 3)
    assert not session.load(tmp_path).document.rows
    assert "qae-studio align" in session.messages[-1][1]


def test_the_grid_follows_the_pose_through_edits_and_undo(session, model, tmp_path):
    (path,) = write_chairs(tmp_path, 1)
    first = session.load(path).encodings[path].grid
    tilt = Rotation.from_euler("x", 20, degrees=True).as_matrix()
    for step, is_at_once in ((np.roll(np.eye(3), 1, axis=0), True), (tilt, False)):
        review.take_pose(session, path, step @ session.rotation(path))
        assert (path in session.encodings) == is_at_once
        encoding = session.finish().encodings[path]
        grid = MESH.grid(model, read_shape(path), session.rotation(path))
        assert np.array_equal(encoding.grid, grid)
        assert np.allclose(encoding.code, model.encode(grid[None])[0], atol=1e-3)
    session.undo()
    session.undo()
    assert np.array_equal(session.finish().encodings[path].grid, first)


def test_a_pose_that_arrives_late_does_not_overwrite_an_edit(session, tmp_path):
    (path,) = write_chairs(tmp_path, 1)
    session.add_paths([path])
    while not (session.model and path in session.shapes and session.jobs.busy("pose")):
        session.posted.get(timeout=60)()
    review.turn(session, [path], 1, 1)
    chosen = session.rotation(path)
    assert np.array_equal(session.finish().rotation(path), chosen)
    assert not session.document.rows[path].pending


def test_undoing_an_addition_while_it_loads_and_redoing_it(session, tmp_path):
    chairs = write_chairs(tmp_path)
    session.add_paths([tmp_path])
    while not session.document.rows:
        session.posted.get(timeout=60)()
    session.undo()
    assert not session.finish().document.rows and not session.encodings
    session.redo()
    assert set(session.finish().encodings) == set(chairs)


def test_starting_over_drops_work_in_progress(session, tmp_path):
    write_chairs(tmp_path)
    session.add_paths([tmp_path])
    while not session.document.rows:
        session.posted.get(timeout=60)()
    session.start_over(Document())
    assert not session.finish().shapes and session.model is not None


def test_changing_the_model_is_undone_and_a_bad_file_changes_nothing(session, tmp_path):
    (path,) = write_chairs(tmp_path, 1)
    own = shutil.copy(DEFAULT_MODEL, tmp_path / "own.safetensors")
    session.load(path).use_model(own)
    assert session.finish().document.model_path == own and path in session.encodings

    (tmp_path / "bad.safetensors").write_text("no")
    in_use = session.model
    session.use_model(tmp_path / "bad.safetensors")
    assert session.finish().model is in_use and "bad.safetensors" in session.messages[-1][1]

    session.undo()
    assert session.finish().document.model_path is None
    assert session.model not in (None, in_use) and path in session.encodings
