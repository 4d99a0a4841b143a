from itertools import groupby

import numpy as np
import pytest

from qae_studio.errors import FileError
from qae_studio.files.meshes import plan_copy, read_shape
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    QUARTER_TURNS,
    assert_refused,
    save,
    write_copy,
)


def binvox(cells):
    stored = cells.transpose(0, 2, 1)
    runs = [(value, len(list(run))) for value, run in groupby(stored.ravel().tolist())]
    pairs = [(value, min(255, left)) for value, length in runs for left in range(length, 0, -255)]
    header = b"#binvox 1\ndim %d %d %d\ntranslate 1 2 3\nscale 4\ndata\n" % stored.shape
    return header + np.array(pairs, np.uint8).tobytes()


def test_a_cell_lies_where_translate_and_scale_put_it(tmp_path):
    cells = np.zeros((8, 8, 8), int)
    cells[1, 2, 7] = 1
    shape = read_shape(save(tmp_path / "a.binvox", binvox(cells)))
    assert shape.bounds().tolist() == [[1.5, 3, 6.5], [2, 3.5, 7]]


@pytest.mark.parametrize("turn", QUARTER_TURNS)
def test_the_copy_is_the_grid_turned(tmp_path, turn):
    cells = np.zeros((16, 9, 12), int)
    cells[:3, :4, :5] = np.random.default_rng(0).integers(0, 2, (3, 4, 5))
    source, matrix = save(tmp_path / "a.binvox", binvox(cells)), turn.copy()
    matrix[:3, 3] = 0.5, 0, -7
    found, wanted = read_shape(write_copy(source, matrix)[0]), read_shape(source).moved(matrix)
    assert sorted(found.vertices.tolist()) == sorted(wanted.vertices.tolist())


def test_refusals(tmp_path):
    content = binvox(np.ones((8, 8, 8), int))
    with pytest.raises(FileError, match="quarter turns"):
        plan_copy(save(tmp_path / "a.binvox", content), ASKEW)
    assert_refused(save(tmp_path / "a.binvox", content[:-2]), "cut short")
    assert_refused(save(tmp_path / "a.binvox", content.replace(b"8 8 8", b"8 8 9999")), "limit")


@pytest.mark.parametrize("gap", [b"\n  ", b"\r\n\t", b"\n# scale 9\n", b" "])
def test_a_header_in_any_layout(tmp_path, gap):
    content = binvox(np.ones((2, 4, 3), int))
    wanted = read_shape(save(tmp_path / "plain.binvox", content)).moved(QUARTER).bounds()
    header, cells = content.split(b"\ndata")
    source = save(tmp_path / "a.binvox", b" " + header.replace(b"\n", gap) + b"\n data" + cells)
    copy, _ = write_copy(source, QUARTER)
    assert read_shape(copy).bounds().tolist() == wanted.tolist()
    assert copy.read_bytes().count(b"translate") == 1
