import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from qae_studio.bundled import DEFAULT_MODEL
from qae_studio.cli.app import main
from qae_studio.errors import FileError
from qae_studio.files.manifest import read_manifest
from qae_studio.files.meshes import read_shape
from qae_studio.files.project import ExportChoices
from qae_studio.session import exporting, opening, review
from qae_studio.session.state import MISSING
from tests.session.shapes import assert_same_geometry, export, write_chairs, write_shape


def decisions(session):
    return {
        row.name: (row.rotation.tolist(), row.locked, row.review, row.category, row.confidence)
        for row in session.document.rows.values()
    }


@pytest.fixture
def project(session, tmp_path):
    first, second, third = write_chairs(tmp_path / "job" / "meshes")
    session.load(tmp_path / "job" / "meshes")
    session.use_model(shutil.copy(DEFAULT_MODEL, tmp_path / "job" / "own.safetensors"))
    review.set_category(session.finish(), [third], "sofa")
    review.turn(session.finish(), [first, second], 0, 1)
    review.set_locked(session, [second], True)
    exporting.choose(session, ExportChoices("unreal", None, "floor", tmp_path / "job" / "out"))
    opening.save_project(session, tmp_path / "job" / "chairs.qaeproj")
    return session.project_path


def test_a_project_survives_being_moved_with_its_meshes(session, new_session, project, tmp_path):
    moved = project.parent.rename(tmp_path / "moved")
    other = new_session()
    opening.open_document(other, moved / project.name)
    assert decisions(other.finish()) == decisions(session)
    assert not (other.errors or other.modified or other.messages)
    assert other.document.model_path == moved / "own.safetensors"
    assert other.document.export == replace(session.document.export, folder=moved / "out")


def test_a_project_moved_alone_finds_its_meshes_where_they_were(new_session, project, tmp_path):
    other = new_session()
    opening.open_document(other, project.rename(tmp_path / project.name))
    assert len(other.finish().shapes) == 3


def test_a_missing_mesh_is_named_kept_and_found_again(session, new_session, project, tmp_path):
    lost = project.parent / "meshes" / "1.obj"
    (tmp_path / "elsewhere" / "meshes").mkdir(parents=True)
    found = lost.rename(tmp_path / "elsewhere" / "meshes" / "1.obj")
    write_shape(tmp_path / "elsewhere" / "cars" / "1.obj", "car")
    other = new_session()
    opening.open_document(other, project)
    assert other.finish().errors == {lost: MISSING} and "1.obj" in other.messages[0][1]

    opening.save_project(other, project)
    opening.open_document(other, project)
    opening.locate_missing(other.finish(), tmp_path / "elsewhere")
    assert found in other.finish().shapes and decisions(other) == decisions(session)


def test_without_its_model_a_project_keeps_its_poses_and_exports(session, new_session, project):
    session.document.model_path.unlink()
    other = new_session()
    opening.open_document(other, project)
    assert "own.safetensors" in other.finish().model_error
    assert decisions(other) == decisions(session)
    assert export(other, other.document.export).written == 3


def test_a_damaged_project_leaves_the_document_alone(session, project):
    project.write_text("{")
    with pytest.raises(FileError, match=r"chairs\.qaeproj"):
        opening.open_document(session, project)
    assert len(session.document.rows) == 3


@pytest.mark.parametrize("options", [[], ["--up", "+Z", "--front", "+X", "--origin", "floor"]])
def test_a_dry_run_is_opened_corrected_and_exported(session, tmp_path, options):
    kept, corrected = write_chairs(tmp_path / "in", 2)
    out = tmp_path / "out"
    with pytest.raises(SystemExit) as stop:
        main(["align", str(tmp_path / "in"), "--out", str(out), "--dry-run", *options])
    assert not stop.value.code
    planned = read_manifest(out / "alignment.json")

    opening.open_document(session, out / "alignment.json")
    rotation = session.finish().rotation(corrected)
    assert np.allclose(session.document.rows[kept].rotation, session.encodings[kept].rotation)
    review.take_pose(session, corrected, review.quarter_turn(0, 1) @ rotation)
    assert export(session, session.document.export).written == 2

    written = read_manifest(out / "alignment.json")
    assert np.allclose(written[0].matrix, planned[0].matrix)
    turn = np.array(written[1].matrix)[:3, :3]
    assert np.allclose(turn, session.frame(corrected).matrix @ review.quarter_turn(0, 1) @ rotation)
    for entry in written:
        expected = read_shape(entry.source_path).moved(np.array(entry.matrix))
        assert_same_geometry(out / entry.output, expected)


def test_a_shift_typed_into_a_manifest_is_kept(session, tmp_path):
    path = write_shape(tmp_path / "a.obj")
    matrix = [[0, 0, 1, 5], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]
    row = {"source": "a.obj", "output": "a.obj", "status": "aligned", "matrix": matrix}
    (tmp_path / "alignment.json").write_text(json.dumps({"format": 1, "shapes": [row]}))
    opening.open_document(session, tmp_path / "alignment.json")
    export(session.finish(), replace(session.document.export, folder=tmp_path / "out"))
    assert_same_geometry(tmp_path / "out" / "a.obj", read_shape(path).moved(np.array(matrix)))
