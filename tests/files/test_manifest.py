import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from qae_studio.errors import FileError
from qae_studio.files.manifest import (
    ManifestRow,
    Receipt,
    decode_manifest,
    encode_manifest,
    read_manifest,
    rigid_matrix,
    write_manifest,
)

IDENTITY = np.eye(4).tolist()
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.just("\udce9"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["source", "\udce9"]), inner),
    max_leaves=4,
)
ROW = {"source": "стул.obj", "status": "aligned", "matrix": IDENTITY}


def rigid(seed):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.random(random_state=seed).as_matrix()
    matrix[:3, 3] = (1, -200, 0.5)
    return matrix


def entry(**fields):
    row = ManifestRow(source="in/a.obj", output="a.obj", status="unsure", **fields)
    row = replace(row, gather=(Path("in").resolve(), Path("maps").resolve()))
    return replace(row, receipt=Receipt("digest", row.decision, companions={"a.mtl": "other"}))


def read(tmp_path, *rows, encoding="utf-8"):
    text = json.dumps({"format": 1, "shapes": rows}, indent=2, ensure_ascii=False)
    (tmp_path / "m.json").write_text(text, encoding, newline="\r\n")
    return read_manifest(tmp_path / "m.json")


@given(st.integers(0, 10_000), st.text(st.characters(min_codepoint=1)))
def test_round_trip(tmp_path_factory, seed, text):
    path = tmp_path_factory.getbasetemp() / "m.json"
    rows = [
        entry(matrix=rigid_matrix(rigid(seed)), up="+Z", message=text, extra={"mine": [text]}),
        entry(
            matrix=rigid_matrix(IDENTITY), scale=0.001, front="-X", origin="floor", corrected=True
        ),
        ManifestRow(source="caf\udce9.stl", status="failed", error="the file is empty"),
    ]
    assert decode_manifest(encode_manifest(rows, path), path) == rows


@given(st.integers(0, 10_000))
def test_a_rounded_matrix_becomes_exactly_rigid_and_stays_so(seed):
    matrix = rigid_matrix(rigid(seed).round(2))
    rotation = np.array(matrix)[:3, :3]
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(matrix, rigid(seed), atol=0.01)
    assert rigid_matrix(matrix) == matrix


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"matrix": np.diag([-1, 1, 1, 1]).tolist()}, "mirror"),
        ({"matrix": np.diag([1.01, 1.01, 1.01, 1]).tolist()}, "scales"),
        ({"matrix": rigid(0).T.tolist()}, "last column"),
        ({"matrix": np.eye(3).tolist()}, "4 rows of 4"),
        ({"matrix": (np.eye(4) * np.nan).tolist()}, "4 rows of 4"),
        ({"matrix": None}, "4 rows of 4"),
        ({"status": "skip"}, 'status is "skip"'),
        ({"status": "failed"}, 'status is "failed"'),
        ({"up": "sky"}, "not an axis"),
        ({"up": "z", "front": "-z"}, "two different axes"),
        ({"source": None}, 'no "source"'),
        ({"output": 7}, '"output" must be text'),
        ({"category": "a\0"}, '"category" must be text'),
        ({"gather": ["maps", 3]}, '"gather" must be a list'),
        *(
            ({"scale": each}, '"scale" must be a number above 0')
            for each in (0, np.nan, np.inf, "mm")
        ),
    ],
)
def test_a_mistake_fails_its_own_row_however_often_it_is_saved(tmp_path, fields, cause):
    rows = read(tmp_path, ROW | fields, ROW)
    write_manifest(tmp_path / "m.json", rows)
    for bad, good in (rows, read_manifest(tmp_path / "m.json")):
        assert (bad.status, good.status) == ("failed", "aligned")
        assert cause in bad.error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_what_editors_save_and_people_type(tmp_path, encoding):
    (row,) = read(tmp_path, ROW | {"status": " Aligned", "up": "z"}, {}, encoding=encoding)
    assert (row.source, row.output, row.status, row.up) == ("стул.obj", "стул.obj", "aligned", "+Z")


def test_a_scale_is_always_written_and_to_change_it_is_a_correction(tmp_path):
    write_manifest(tmp_path / "m.json", [entry(matrix=rigid_matrix(IDENTITY))])
    (shown,) = json.loads((tmp_path / "m.json").read_text())["shapes"]
    assert shown["scale"] == 1
    rows = read(tmp_path, *(shown | {"scale": scale} for scale in (1, None, 25.4)))
    assert [(row.scale, row.corrected) for row in rows] == [(1, False), (1, False), (25.4, True)]


@settings(max_examples=200)
@given(st.data(), JSON_VALUES)
def test_any_value_in_a_row_costs_at_most_that_row(data, value):
    path = Path("m.json")
    stored = json.loads(encode_manifest([entry(matrix=rigid_matrix(IDENTITY))] * 2, path))
    keys = sorted(ManifestRow.__dataclass_fields__)
    stored["shapes"][0][data.draw(st.sampled_from(keys))] = value
    rows = decode_manifest(json.dumps(stored).encode(), path)
    assert [row.status for row in rows] in (
        ["unsure", "unsure"],
        ["failed", "unsure"],
        ["aligned", "unsure"],
    )
    assert decode_manifest(encode_manifest(rows, path), path)[1] == rows[1]


def test_a_confidence_is_a_share_or_nothing(tmp_path):
    rows = read(tmp_path, *(ROW | {"confidence": value} for value in ("0.5", np.nan, "n/a")))
    assert [row.confidence for row in rows] == [0.5, None, None]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"format": 2}', "newer QAE Studio"),
        (b'{"format": 1,\n "shapes": [}', "line 2"),
        (b'{"format": 1, "shapes": ["caf\xe9"]}', "save it as UTF-8"),
        (b"[]", "not a manifest"),
        (b"[" * 100_000, "not valid JSON"),
    ],
    ids=range(5),
)
def test_a_fault_of_the_whole_file_is_named(tmp_path, data, cause):
    with pytest.raises(FileError, match=cause):
        decode_manifest(data, tmp_path / "m.json")


def test_a_row_in_doubt_is_failed_to_scripts_and_whole_to_us(tmp_path):
    row = entry(matrix=rigid_matrix(IDENTITY))
    write_manifest(tmp_path / "m.json", [row], in_doubt={"a.obj"})
    (shown,) = json.loads((tmp_path / "m.json").read_text())["shapes"]
    assert shown["status"] == "failed"
    assert "output" not in shown
    assert read_manifest(tmp_path / "m.json") == [row]
