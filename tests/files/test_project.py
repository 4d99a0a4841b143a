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
POINT = {"name": "foot", "on": "a.obj", "at": [1, 2], "reference": [0, 0]}
rows = st.builds(
    dict,
    rotation=st.none() | st.integers(0, 99).map(lambda n: Rotation.random(None, n).as_matrix()),
    category=st.none() | text,
    confidence=st.floats(0, 1),
    up_confidence=st.none() | st.floats(0, 1),
    front_confidence=st.none() | st.floats(0, 1),
    stated=st.sampled_from([Stated(), Stated("-X"), Stated(None, "+Y"), Stated("+Z", "+X")]),
    alone=st.booleans(),
    unit=st.sampled_from([None, 0.001, 0.0254]),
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


def test_a_row_needs_only_its_source_and_null_is_the_default(tmp_path):
    path, _ = saved(tmp_path)
    shapes = [
        {"source": "a.obj", "locked": None},
        {"source": "b\udce9", "rotation": np.eye(3).tolist()},
    ]
    path.write_text(json.dumps({"kind": "QAE Studio project", "format": 1, "shapes": shapes}))
    write_project(path, read_project(path))
    rows = [(row.relative.name, row.pending, row.locked) for row in read_project(path).rows]
    assert rows == [("a.obj", True, False), ("b\udce9", False, False)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stored: stored.update(format=2), "newer"),
        (lambda stored: stored.pop("kind"), "not a QAE Studio project"),
        (lambda stored: stored["shapes"][0].pop("source"), 'shape 1, "source"'),
        (lambda stored: stored["shapes"][0].update(rotation=(-np.eye(3)).tolist()), "mirror"),
        (lambda stored: stored["shapes"][0].update(rotation=[1, 2]), "3 rows of 3"),
        (lambda stored: stored["shapes"][0].update(stands={"up": "w"}), "not an axis"),
        (lambda stored: stored["shapes"][0].update(unit=0), '"unit" must be a length'),
        (lambda stored: stored["export"].update(origin="roof"), "keep, centre, floor"),
        (lambda stored: stored["shapes"][0].update(confidence=7), '"confidence" must be a number'),
        (lambda stored: stored["shapes"][0].update(locked=[]), 'shape 1, "locked" holds the wrong'),
        (lambda stored: stored["export"].update(frame={"front": "+X"}), "two different axes"),
        (lambda stored: stored.update(images=[{"source": "a", "turn": 999}]), r"images\[0\].turn"),
        (lambda stored: stored["match"].update(points=[POINT, POINT]), "the same name"),
        (
            lambda stored: stored["match"].update(points=[POINT | {"at": [1, np.nan]}]),
            'at" must be 2 or 3',
        ),
        (
            lambda stored: stored["match"].update(points=[POINT | {"corrections": {"a.b": 1}}]),
            "corrections",
        ),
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
