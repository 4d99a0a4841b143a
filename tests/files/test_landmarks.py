import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qae_studio.errors import FileError
from qae_studio.files.landmarks import Landmark, encode_csv, encode_slicer, read_csv
from qae_studio.files.landmarks_space import declared_space

CLEAN = "name,x,y\nfoot,12.5,60\nsiège,3,40.25\n"
EXPECTED = [Landmark("foot", (12.5, 60)), Landmark("siège", (3, 40.25))]


def read(tmp_path, content):
    path = tmp_path / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_csv(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("è", "e\u0300"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("y\n", "y\n,px,px\n") + "Total,15.5,100.25",
        "sep=;\n" + CLEAN.replace(",", ";"),
        'name,x,y\nfoot,"12,5",60\nsiège,3,"40,25"',
        "Chairs, May\n,,\n Name , X (px),Y (px),\n\nfoot, 12.5 ,60,\n,,\nsiège,3,40.25\n,,\n",
        ",Y,note,Label,x,z\n,60,low,foot,1.25E+01,\n# checked\n,40.25,,siège,+3,\n",
        f"Here they are:\n```csv\n{CLEAN}```\nTell me, if you need more.\n",
        "~~~\nname,x,y\nfoot,12.5,60\n~~~\nAnd the seat:\n~~~\nname,x,y\nsiège,3,40.25\n~~~",
        "| name | x | y |\n|---|--:|:-:|\n| foot | 12.5 | 60 |\n| siège | 3 | 40.25 |\n",
        CLEAN.replace("12.5", "１２．５").replace("foot", "foot\0\0"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "position"),
    [
        ("name;x;y\na;12,345;6", (12.345, 6)),
        ("name;x;y\na;12.345;6", (12.345, 6)),
        ("name;x;y\na;1.234;6,5", (1234, 6.5)),
        ("name;x;y;z\na;1.234,5;1 234,5;−2", (1234.5, 1234.5, -2)),
        ('name,x,y\na,"1,234",6.5', (1234, 6.5)),
        ('name,x,y\na,"1,234","6,5"', (1.234, 6.5)),
        ('name,x,y\na,"1,234,567.5",0.125', (1234567.5, 0.125)),
        ("name,x,y,z\na,(0.22),0.22-,–3", (-0.22, -0.22, -3)),
        ("name;x;y\na;(1.234);6,5-", (-1234, -6.5)),
        ('name,x,y\na,"−1,234",6.5', (-1234, 6.5)),
        ("shape,name,x,y\nb,a,1,2\nb,c,1,2\nTotal,,2,4", (1, 2)),
    ],
)
def test_the_other_numbers_say_which_mark_is_the_decimal_one(tmp_path, rows, position):
    assert read(tmp_path, rows)[0].position == position


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("foot,1,2", "header row"),
        ("name,x,y\n", "no points"),
        ("name,x,x,y\na,1,2,3", "two columns for x"),
        ("name,x,y\na,1", "y on line 2 is missing"),
        ("name,x,y\n,1,2", "line 2 has no name"),
        ("title\nname,x,y\n\na,left,2", "x on line 4 is 'left'"),
        ("name,x,y\na,nan,2", "not a number"),
        ("name,x,y\na,1e999,2", "not a number"),
        ("name,x,y\na,1,5,2,5", "more cells"),
        ('name,x,y\na,"1,234",2', "two ways"),
        ('name,x,y\na,"(1,234)",2', "two ways"),
        ("name,x,y\na,(-1),2", "not a number"),
        ("name,x,y\na,(1,2)", "not a number"),
        ("name,x,y\na,1-2,2", "not a number"),
        ("```\nname,x,y\n```\nprose\n```\na,1\n```", "y on line 6 is missing"),
        ('{"markups": []}', "is JSON"),
        ("name,x,y\na,1,2\na,3,4", "lines 2 and 3"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, content, cause):
    with pytest.raises(FileError, match=cause) as raised:
        read(tmp_path, content)
    assert raised.value.path.name == "points.csv"


names = st.text("=+-@'\";,\t\n #aé椅1", min_size=1, max_size=8).filter(lambda s: s == s.strip())


@given(name=names, shape=names, place=st.tuples(*[st.floats(-1e7, 1e7)] * 3))
@settings(max_examples=150, deadline=None)
def test_a_name_is_never_a_formula_and_survives_a_round_trip(tmp_path_factory, name, shape, place):
    data = encode_csv([Landmark(name, place, shape)], 3)
    for cell in list(csv.reader(io.StringIO(data.decode(), newline="")))[1][:2]:
        for part in cell.replace("\t", ";").split(";"):
            assert not part.lstrip(' "').startswith(("=", "+", "-", "@"))
    (back,) = read(tmp_path_factory.getbasetemp(), data)
    assert (back.name, back.shape) == (name, shape)
    assert back.position == pytest.approx(place, rel=1e-11)


def test_a_space_that_does_not_break_is_a_space(tmp_path):
    assert read(tmp_path, "name,x,y\nleft\xa0foot,1,2")[0].name == "left foot"


@pytest.mark.parametrize(
    ("name", "content", "space"),
    [
        ("a.stl", b"3D Slicer output. SPACE=RAS".ljust(84, b"\0"), "RAS"),
        ("a.STL", b"solid 3D Slicer output. SPACE=RAS\nendsolid", "RAS"),
        ("a.stl", b"solid 3D Slicer output. SPACE=LPS\nendsolid", "LPS"),
        ("a.stl", bytes(84) + b"SPACE=RAS", "LPS"),
        ("a.ply", b"ply\nformat ascii 1.0\ncomment VTK\ncomment SPACE=RAS\nend_header\n", "RAS"),
        ("a.obj", b"# VTK\r\n# 3D Slicer output. SPACE=RAS\r\nv 0 0 0", "RAS"),
        ("a.obj", b"v 0 0 0\n# SPACE=RAS", "LPS"),
        ("a.off", b"# SPACE=RAS\nOFF", "LPS"),
    ],
)
def test_a_meshs_space_is_read_where_slicer_reads_it(tmp_path, name, content, space):
    (tmp_path / name).write_bytes(content)
    assert declared_space(tmp_path / name) == space


def test_slicer_markups_keep_names_and_coordinates():
    (markup,) = json.loads(encode_slicer([Landmark("=foot", (1.5, -2, 3e5))], "LPS"))["markups"]
    assert (markup["type"], markup["coordinateSystem"]) == ("Fiducial", "LPS")
    (point,) = markup["controlPoints"]
    assert (point["label"], point["position"]) == ("=foot", [1.5, -2, 3e5])
