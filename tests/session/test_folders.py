"""A shape's neighbours, and what the user says of its source, bear on its pose."""

import numpy as np
import pytest

from qae_studio.cli.app import main
from qae_studio.files.manifest import read_manifest
from qae_studio.files.project import ExportChoices
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.frames import Frame, Stated
from qae_studio.inference.orient import conventions
from qae_studio.session import opening, review
from tests.session.scripted import Z_UP, Script
from tests.session.shapes import export, write_shape

AS_IT_CAME = np.eye(3)


@pytest.fixture
def script(monkeypatch):
    return Script(monkeypatch)


@pytest.fixture
def folder(script, tmp_path):
    return script.write_z_up(tmp_path / "in")


def stands(session, path, rotation):
    return np.allclose(session.finish().rotation(path), rotation)


@pytest.mark.parametrize(
    ("options", "stated", "preset"),
    [
        ([], Stated(), "format"),
        (["--preset", "blender"], Stated(), "blender"),
        (["--source-up", "z"], Stated("+Z"), "format"),
        (["--source-up", "z", "--source-front", "x"], Stated("+Z", "+X"), "format"),
    ],
)
def test_drops_in_any_order_export_what_the_command_writes(
    session, tmp_path, options, stated, preset
):
    kinds = "chair", "bottle", "house", "rock", "table"
    inside, tilt = tmp_path / "in", np.linalg.qr([[3, 1, 0], [-1, 3, 1], [0, -1, 3]])[0]
    paths = [write_shape(inside / "z" / f"{kind}.obj", kind, 1, Z_UP) for kind in kinds]
    paths += [write_shape(inside / f"{k}.stl", k, 2, ROTATIONS[9]) for k in kinds[:3]]
    paths += [write_shape(inside / "lone" / "a.glb", "sofa", 3, tilt * np.linalg.det(tilt))]
    with pytest.raises(SystemExit):
        main(["align", str(inside), "--out", str(tmp_path / "command"), "--dry-run", *options])
    for batch in (paths[7:], paths[1:2], paths[2:7][::-1], paths[:1]):
        session.load(*batch)
    review.set_source_stands(session, paths, stated)
    export(session, ExportChoices(preset, folder=tmp_path / "window"))

    command, window = (
        {row.source_path: row for row in read_manifest(tmp_path / name / "alignment.json")}
        for name in ("command", "window")
    )
    assert len(command) == len(paths)
    for path, expected in command.items():
        found = window[path]
        assert np.allclose(found.matrix, expected.matrix, atol=1e-5), path
        assert (found.status, found.message) == (expected.status, expected.message)
        for name in ("confidence", "up_confidence", "front_confidence"):
            assert getattr(found, name) == pytest.approx(getattr(expected, name), abs=1e-3)


def test_later_neighbours_stand_a_vague_shape_up_and_nothing_is_weighed_twice(
    session, script, folder
):
    *plain, vague = folder
    assert stands(session.load(vague), vague, AS_IT_CAME)
    assert stands(session.load(*plain), vague, Z_UP.T)
    assert [each.words for each in session.document.conventions] == ["these 8 are Z-up"]
    review.remove(session, plain)
    assert stands(session, vague, AS_IT_CAME)
    session.undo()
    assert stands(session, vague, Z_UP.T) and script.weighed == 8


def test_shapes_turn_during_a_load_and_the_folder_is_inferred_once_at_its_end(
    session, folder, monkeypatch
):
    calls, infer = [], conventions.infer
    monkeypatch.setattr(conventions, "infer", lambda shapes: calls.append(1) or infer(shapes))
    session.add_paths(folder)
    while not (session.holds(folder[0]) and session.document.rows[folder[0]].rotation is not None):
        session.posted.get(timeout=60)()
    assert np.allclose(session.rotation(folder[0]), Z_UP.T) and not session.can_export()
    assert session.finish().can_export()
    review.turn(session, folder[:1], 0, 1)
    assert session.can_export()
    review.reset(session, folder[:1])
    assert stands(session, folder[0], Z_UP.T) and len(calls) == 1


@pytest.mark.parametrize(
    "decide",
    [review.accept, lambda session, paths: review.set_locked(session, paths, True)],
    ids=["accepted", "locked"],
)
def test_neither_neighbours_nor_a_statement_move_the_users_pose(session, folder, decide):
    *plain, vague = folder
    decide(session.load(vague), [vague])
    assert stands(session.load(*plain), vague, AS_IT_CAME)
    review.set_source_stands(session, folder, Stated("-X"))
    assert stands(session, vague, AS_IT_CAME)
    assert np.allclose(session.rotation(plain[0])[1], [-1, 0, 0])


def test_a_pose_accepted_while_the_folder_is_being_settled_stays(session, folder):
    vague = folder[-1]
    session.add_paths(folder)
    while not (session.posing.is_settling and len(session.shapes) == len(folder)):
        session.posted.get(timeout=60)()
    assert session.document.unsettled and session.jobs.busy("pose")
    review.accept(session, [vague])
    assert stands(session, vague, AS_IT_CAME)


def test_a_statement_and_a_refusal_are_one_step_each_and_are_saved(
    session, new_session, folder, tmp_path
):
    first, *_, vague = folder
    review.refuse_convention(session.load(*folder), folder)
    assert stands(session, vague, AS_IT_CAME) and stands(session, first, Z_UP.T)
    session.undo()
    assert stands(session, vague, Z_UP.T)
    session.redo()
    review.set_source_stands(session, [first], Stated("-Y", "+X"))
    opening.save_project(session.finish(), tmp_path / "p.qaeproj")

    other = new_session()
    opening.open_document(other, tmp_path / "p.qaeproj")
    review.reset(other.finish(), folder)
    assert stands(other, first, Frame("-Y", "+X").matrix.T) and stands(other, vague, AS_IT_CAME)
    review.set_source_stands(other, folder, Stated())
    assert stands(other, first, Z_UP.T) and stands(other, vague, Z_UP.T)


def test_a_project_saved_in_mid_load_ends_as_the_load_would(session, new_session, folder, tmp_path):
    session.add_paths(folder)
    while len(session.encodings) < len(folder):
        session.posted.get(timeout=60)()
    opening.save_project(session, tmp_path / "p.qaeproj")
    other = new_session()
    opening.open_document(other, tmp_path / "p.qaeproj")
    assert stands(other, folder[-1], Z_UP.T)


def test_doubtful_turns_are_reviewed_first_and_no_front_is_no_doubt(session, script, tmp_path):
    lying, yaw = Z_UP, review.quarter_turn(1, 1)
    plans = {
        "sure": (AS_IT_CAME, 0.999),
        "frontless": (AS_IT_CAME, [(np.linalg.matrix_power(yaw, n), 0.249) for n in range(4)]),
        "kept, up in doubt": (AS_IT_CAME, [(AS_IT_CAME, 0.1), (lying.T, 0.7)]),
        "turned, front in doubt": (lying, [(lying.T, 0.499), (yaw @ lying.T, 0.499)]),
        "turned, up in doubt": (lying, [(lying.T, 0.97), (AS_IT_CAME, 0.025)]),
    }
    for name, (turn, odds) in plans.items():
        script.write(tmp_path / name / "a" / "b" / f"{name}.obj", turn, odds, name != "frontless")
    rows = session.load(tmp_path).document.rows
    order = [rows[path] for path in review.doubt_order(session)]
    assert [row.path.stem for row in order if row.doubtful] == list(plans)[:1:-1]
    assert [row.doubt for row in order[:3]] == ["up", "front", "up"]
    (frontless,) = (row for row in order if row.is_frontless)
    assert frontless.sure and len(review.choices(session, frontless.path)) == 6
