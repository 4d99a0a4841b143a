import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.errors import FileError
from qae_studio.files.project import ExportChoices, Project, SavedRow, read_project, write_project
from qae_studio.geometry.frames import Frame, Stated

with_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
text = st.text(st.characters(exclude_characters="\0"), min_size=1)
rows = st.builds(
    dict,
    rotation=st.none() | st.integers(0, 99).map(lambda n: Rotation.random(None, n).as_matrix()),
    category=st.none() | text,
    confidence=st.floats(0, 1),
    up_confidence=st.none() | st.floats(0, 1),
    front_confidence=st.none() | st.floats(0, 1),
    stated=st.sampled_from([Stated(), Stated("-X"), Stated(None, "+Y"), Stated("+Z", "+X")]),
    alone=st.booleans(),
    message=text,
    review=st.sampled_from(["open", "grouped", "turned", "accepted"]),
    frame=st.just(Frame("+Z", "+X")),
    shift=st.tuples(*[st.floats(-1e9, 1e9)] * 3),
    **dict.fromkeys(("category_chosen", "sure", "pending", "locked", "example"), st.booleans()),
)


def saved(folder, **row):
    path = folder / "p.qaeproj"
    choices = ExportChoices("custom", Frame("-X", "+Z"), "floor", folder / "out")
    row = SavedRow(folder / "é 椅" / "a.obj", Path("é 椅/a.obj"), **row)
    project = Project((row,), folder / "m.safetensors", "reconstruction", choices)
    write_project(path, project)
    return path, project


@with_folder
@given(rows)
def test_a_project_is_read_as_it_was_written(tmp_path, row):
    path, project = saved(tmp_path, **row)
    read = read_project(path)
    assert vars(read) | {"rows": ()} == vars(project) | {"rows": ()}
    np.testing.assert_equal(vars(read.rows[0]), vars(project.rows[0]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_project_saved_again_by_an_editor_still_opens(tmp_path, encoding):
    path, project = saved(tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()), ensure_ascii=False), encoding)
    assert read_project(path).rows[0].path == project.rows[0].path


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stored: stored.update(format=2), "newer"),
        (lambda stored: stored.pop("kind"), "not a QAE Studio project"),
        (lambda stored: stored["shapes"][0].pop("source"), 'shape 1, "source"'),
        (lambda stored: stored["shapes"][0].update(rotation=(-np.eye(3)).tolist()), "mirror"),
        (lambda stored: stored["shapes"][0].update(rotation=[1, 2]), "3 rows of 3"),
        (lambda stored: stored["shapes"][0].update(stands={"up": "w"}), "not an axis"),
        (lambda stored: stored["export"].update(origin="roof"), "keep, centre, floor"),
    ],
)
def test_a_fault_is_named(tmp_path, change, cause):
    path, _ = saved(tmp_path)
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored))
    with pytest.raises(FileError, match=cause):
        read_project(path)


@settings(with_folder, max_examples=200)
@given(st.data(), st.recursive(st.none() | st.booleans() | st.floats() | st.text(), st.lists))
def test_any_value_anywhere_is_read_or_refused_with_a_message(tmp_path, data, value):
    path, _ = saved(tmp_path, rotation=np.eye(3), frame=Frame(), stated=Stated("+Z"))
    stored = json.loads(path.read_text())
    place = data.draw(st.sampled_from([stored, stored["export"], stored["shapes"][0]]))
    place[data.draw(st.sampled_from(sorted(place)))] = value
    path.write_text(json.dumps(stored))
    with contextlib.suppress(FileError):
        for row in read_project(path).rows:
            assert row.rotation is None or np.isclose(np.linalg.det(row.rotation), 1)
