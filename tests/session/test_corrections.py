import numpy as np
import pytest

from qae_studio.bundled import DEFAULT_MODEL
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.generated import generate
from qae_studio.session import corrections, review
from tests.session.shapes import make_doubtful, write_shape, write_variants


def groups_of(session):
    return corrections.find_frame_groups(corrections.grouping_key(session.finish()))


@pytest.fixture
def split(session, tmp_path):
    """Six like chairs, of which the last two stand in a frame of their own."""
    chairs = write_variants(tmp_path / "in", "chair", 6)
    review.set_category(session.load(*chairs), list(chairs), "chair")
    session.finish()
    for index, (path, turn) in enumerate(chairs.items()):
        # Of order three, so that mistaking a turn for its inverse cannot pass.
        astray = np.roll(np.eye(3), 1, axis=0) if index >= 4 else np.eye(3)
        review.take_pose(session, path, astray @ turn.T)
    return chairs


def test_a_group_is_turned_onto_another_in_one_step(session, split):
    main, stray = groups_of(session)
    assert stray.members == tuple(split)[4:] and stray.mean.is_mesh
    corrections.turn_group(session, stray, main)
    assert all(np.allclose(session.rotation(path), turn.T) for path, turn in split.items())
    assert len(groups_of(session)) == 1
    session.undo()
    assert len(groups_of(session)) == 2


def test_a_group_turn_leaves_its_locked_members(session, split):
    *_, free, locked = split
    review.set_locked(session, [locked], True)
    before = session.rotation(locked)
    main, stray = groups_of(session)
    corrections.turn_group(session, stray, main)
    assert np.array_equal(session.rotation(locked), before)
    assert np.allclose(session.rotation(free), split[free].T)


def test_a_saved_correction_poses_a_new_shape_in_the_corrected_frame(session, split, tmp_path):
    main, stray = groups_of(session)
    corrections.turn_group(session, main, stray)
    shipped, target = DEFAULT_MODEL.read_bytes(), tmp_path / "mine.safetensors"
    corrections.save_in_model(session, target)
    assert session.finish().document.model_path == target
    assert DEFAULT_MODEL.read_bytes() == shipped

    new = tmp_path / "new.stl"
    new.write_bytes(encode_mesh(generate("chair", 0).moved(ROTATIONS[17]), ".stl"))
    corrected_frame = np.roll(np.eye(3), 1, axis=0)
    assert np.allclose(session.load(new).rotation(new) @ ROTATIONS[17], corrected_frame, atol=0.02)


def test_corrections_are_never_saved_among_the_shipped_models(
    session, split, tmp_path, monkeypatch
):
    monkeypatch.setattr(corrections, "TRAINED", tmp_path)
    review.set_locked(session, list(split)[:1], True)
    corrections.save_in_model(session, tmp_path / "shapes.safetensors")
    assert "shipped" in session.finish().messages[-1][1]
    assert not (tmp_path / "shapes.safetensors").exists()


def test_locked_shapes_teach_the_doubtful_rest(session, tmp_path):
    lamps = write_variants(tmp_path, "desk_lamp", 4)
    example, accepted, *rest = lamps
    make_doubtful(session.load(tmp_path), lamps)
    review.set_category(session, [example], "lamp")
    review.take_pose(session, example, lamps[example].T)
    review.set_locked(session, [example], True)
    review.accept(session, [accepted])
    untouched = session.rotation(accepted)

    corrections.teach_the_rest(session)
    session.finish()
    for path in rest:
        assert (session.rotation(path) @ lamps[path])[1, 1] > 0.99
        assert session.document.rows[path].category == "lamp"
    assert np.array_equal(session.rotation(accepted), untouched)
    session.undo()
    assert all(np.array_equal(session.rotation(path), np.eye(3)) for path in rest)


def test_teach_leaves_a_doubtful_shape_that_is_unlike_the_examples(session, tmp_path):
    example, like = lamps = write_variants(tmp_path, "desk_lamp", 2)
    bottle = write_shape(tmp_path / "bottle.ply", "bottle")
    make_doubtful(session.load(tmp_path), [*lamps, bottle])
    review.take_pose(session, example, lamps[example].T)
    review.set_locked(session, [example], True)
    before = session.finish().document.rows

    corrections.teach_the_rest(session)
    after = session.finish().document.rows
    assert after[bottle] is before[bottle] and after[like].confidence > before[like].confidence
