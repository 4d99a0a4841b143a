"""The shared files that once went wrong: what each must measure, and that its copy turns."""

import json
from pathlib import Path

import numpy as np
import pytest

from qae_studio.files.meshes import SUFFIXES, read_shape
from tests.files.meshes.helpers import area, rigid, write_copy

_ANSWERS = Path(__file__).resolve().parents[4] / "shared/cases/reported/expected.json"
EXPECTED = json.loads(_ANSWERS.read_bytes()) if _ANSWERS.exists() else {}
TURN = rigid([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@pytest.mark.parametrize("name", [name for name in EXPECTED if "extents" in EXPECTED[name]])
def test_measures_and_copy(tmp_path, name):
    wanted = EXPECTED[name]
    paths = [path for path in _ANSWERS.with_name(name).iterdir() if path.suffix in SUFFIXES]
    assert paths
    for path in paths:
        shape = read_shape(path)
        assert len(shape.faces) == wanted["triangles"]
        assert shape.extents_with_strokes() == pytest.approx(wanted["extents"], rel=1e-5)
        assert area(shape) == pytest.approx(wanted.get("area", 0), rel=1e-5)
        copy = read_shape(write_copy(path, TURN, tmp_path)[0])
        np.testing.assert_allclose(copy.bounds(), shape.moved(TURN).bounds(), atol=1e-5)
