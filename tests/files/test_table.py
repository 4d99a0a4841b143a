import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qae_studio.errors import FileError
from qae_studio.files.table import read_table

WESTERN = "aZ1 éÈßñøÿœ€°µ½²«»’–"


def read(folder, data, needed=("shape",)):
    (folder / "table.csv").write_bytes(data)
    return read_table(folder / "table.csv", needed, {"file": "shape"})


def test_any_columns_come_with_their_headings_and_lines(tmp_path):
    text = "Shape\nMy library;\n\nFILE;Mass (kg);Maker;\na.obj;1,5;Thonet;\n;;;\nb.obj;2\n"
    table = read(tmp_path, text.encode())
    assert table.headings == {"shape": "FILE", "mass": "Mass (kg)", "maker": "Maker"}
    found = [(number, *(cells[title] for title in table.headings)) for number, cells in table.lines]
    assert found == [(5, "a.obj", "1,5", "Thonet"), (7, "b.obj", "2", "")]
    assert (table.delimiter, table.repeated) == (";", set())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@settings(max_examples=40)
@given(st.text(WESTERN + "椅ж😀", min_size=1, max_size=6))
@example("È;È")
@example("€")
def test_a_short_table_is_read_in_each_encoding_that_excel_saves(tmp_path_factory, encoding, name):
    # Without the é, some names in Windows-1252 are the very bytes of others in UTF-8.
    data = f"{name}\r\nshape,n\r\n{name} é,1\r\n".encode(encoding, "replace")
    cell = read(tmp_path_factory.getbasetemp(), data).lines[0].cells["shape"]
    assert cell == f"{name} é".encode(encoding, "replace").decode(encoding).strip()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"a,b\n1,2", "the column shape"), ("shape,n\nsiège,1".encode("mac-roman"), "CSV UTF-8")],
)
def test_what_is_wrong_is_named(tmp_path, data, cause):
    with pytest.raises(FileError, match=rf"table\.csv.*{cause}"):
        read(tmp_path, data)
