from pathlib import PurePath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.errors import FileError
from qae_studio.files.columns import write_columns
from qae_studio.files.shape_names import Named, ShapeNames
from qae_studio.files.shape_table import read_shape_table

NAMES = [
    *("chairs/Café.obj", "chairs/a.obj", "cars/a.obj", "cars/007.ply"),
    *("1f2e/models/model.obj", "9c8d/models/model.obj", "b.glb", "b.stl"),
]
SHAPES = [Named(PurePath("/data/set", name), PurePath(name)) for name in NAMES]


@pytest.fixture
def read(tmp_path):
    def reader(text):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return read_shape_table(tmp_path / "table.csv", SHAPES)

    return reader


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Café.obj", [0]),
        ("CAFE\u0301.OBJ", [0]),
        ("café\xa0", [0]),
        ("Café.off", [0]),
        (".\\chairs\\a.obj", [1]),
        ('"C:\\Users\\me\\copy\\Cars\\a.obj"', [2]),
        ("/data/set/cars/a", [2]),
        ("7", [3]),
        ("1F2E", [4]),
        ("9c8d/models", [5]),
        ("b.stl", [7]),
        ("a.obj", [1, 2]),
        ("b", [6, 7]),
        ("tables/a.obj", []),
        ("set", []),
        ("", []),
    ],
)
def test_a_shape_is_found_however_its_name_is_typed(typed, meant):
    assert ShapeNames(SHAPES).meant_by(typed).shapes == meant


@pytest.mark.parametrize(
    "text",
    [
        "file,mass,wood\ncafé,1.5,Oak\nb.glb,1200,oak\n",
        "Stock, 2026\n\nID;Mass (kg);Mesh name;Wood\n7;1,5;Café.obj;Oak\n;;;\n8;1 200;b.glb;OAK\n",
        ',mass,wood\nchairs/Café.obj,$1.50,Oak\nb.glb,"$1,200",Oak\n',
        "Datei\tMass\tWood\ncafé\t1.5\tOak\ncafé.obj\t1.5\tOak\nb.glb\t1.2e3\tOak\nb.stl\tn/a\t\n",
    ],
)
def test_a_table_as_people_save_it(text, read):
    columns = {name[:4].lower(): values for name, values in read(text).columns.items()}
    np.testing.assert_array_equal(columns["mass"], [1.5, *[np.nan] * 5, 1200, np.nan])
    assert columns["wood"].tolist() == ["Oak", *[""] * 5, "Oak", ""]


def test_dates_are_text_and_a_formulas_error_is_a_blank(read):
    columns = read("file;made;mass\ncafé;14.03.2024;1,500\nb.glb;2.11.2023;#DIV/0!\n").columns
    assert columns["made"][0] == "14.03.2024" and columns["mass"][0] == 1.5


def test_rows_that_cannot_be_used_are_named(read):
    lines = ["a.obj,1", "gone.obj,2", "b.glb,3", "b.glb,4", "café,5", '007,"1,234"']
    table = read("\n".join(["name,size", *lines]))
    assert table.matched == 2 and np.flatnonzero(table.columns["size"] > 0).tolist() == [0]
    unmatched, ambiguous, clashing, lacking, slips = table.remarks
    assert "gone.obj (line 3)" in unmatched and "a.obj (line 2)" in ambiguous
    assert "b.glb (line 4); b.glb (line 5)" in clashing and "and 1 more" in lacking
    assert "line 7 is 1,234, which can be read in two ways" in slips


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,size\nother.obj,1\n", "no column holds the names .* chairs/Café.obj"),
        ("b.glb,1\nb.stl,2\n", "add a header row"),
        ("file,size\n", "no rows"),
        ("b.glb\nb.stl\n", "needs a header row with the column file"),
    ],
)
def test_a_table_of_no_use_is_refused_with_the_cause(text, cause, read):
    with pytest.raises(FileError, match=cause):
        read(text)


@given(st.text("=+-@'\",;é 1", max_size=6), st.floats(allow_nan=False, allow_infinity=False))
def test_our_own_table_reads_back(tmp_path_factory, start, number):
    path, name = tmp_path_factory.getbasetemp() / "own.csv", f"{start}x.obj"
    write_columns(path, {"name": np.array([name]), "size": np.array([number])})
    assert path.read_text("utf-8").splitlines()[1].lstrip('" ')[0] not in "=+-@"
    table = read_shape_table(path, [Named(PurePath(name), PurePath(name))])
    assert table.columns["size"].tolist() == [number]
