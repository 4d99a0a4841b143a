import struct
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qae_studio.files.meshes import ply_layout, read_shape, text
from tests.files.meshes.helpers import (
    ASKEW,
    QUARTER,
    TRIANGLE,
    assert_holds,
    assert_refused,
    facing,
    meshes,
    png,
    save,
    spaced,
    turned,
    turns,
)

FORMS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
CODES = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "int": "i",
    "uint": "I",
    "float": "f",
    "double": "d",
}
XYZ = ["float x", "float y", "float z"]
FACE = ["list uchar int vertex_indices"]


def ply(form, *elements, end="\n", comment="comment made by hand"):
    """Each element is (name, properties, records); a list is a Python list in its record."""
    lines, body = ["ply", f"format {form} 1.0", comment], b""
    for name, properties, records in elements:
        lines += [f"element {name} {len(records)}", *(f"property {each}" for each in properties)]
        for record in records:
            codes, values = "", []
            for described, value in zip(properties, record, strict=True):
                kinds = described.split()[:-1]
                if kinds[0] == "list":
                    codes += CODES[kinds[1]] + CODES[kinds[2]] * len(value)
                    values += [len(value), *value]
                else:
                    codes += CODES[kinds[0]]
                    values.append(value)
            line = (" ".join(map(str, values)) + end).encode()
            body += line if form == "ascii" else struct.pack(FORMS[form] + codes, *values)
    return end.join([*lines, "end_header", ""]).encode() + body


@given(
    meshes((3, 4)) | meshes(),
    turns,
    st.sampled_from(list(FORMS)),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.booleans(),
)
def test_any_layout_reads_alike_and_turns(scratch, mesh, turn, form, end, with_list, faces_first):
    vertices, faces = mesh
    properties = ["double z", "uchar flag", "double x", "double y"]
    records = [[z, 7, x, y] for x, y, z in vertices.tolist()]
    if with_list:
        properties.insert(1, "list uchar short views")
        for index, record in enumerate(records):
            record.insert(1, [5] * (index % 3))
    elements = [
        ("vertex", properties, records),
        ("face", ["short before", *FACE, "float after"], [[1, face, 0.5] for face in faces]),
    ]
    last = ("edge", ["int a", "int b"], [[123, 456]])
    content = ply(form, *elements[:: -1 if faces_first else 1], last, end=end)
    path = save(scratch / "a.ply", content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ply_layout, "_BATCH", 3 + len(vertices) // 4)
        patch.setattr(text, "BLOCK", 50 + len(vertices))
        assert_holds(read_shape(path), vertices, faces)
        copy = turned(path, turn).read_bytes()
    assert copy.split(b"end_header")[0] == content.split(b"end_header")[0]
    assert copy[-8:] == content[-8:]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("kind", "first", "turn", "stored"),
    [
        ("short", 5, QUARTER, "short"),
        ("short", 5, ASKEW, "float"),
        ("int", 5, ASKEW, "double"),
        ("uchar", 5, QUARTER, "float"),
        ("char", -128, QUARTER, "float"),
    ],
)
def test_integer_coordinates_get_a_type_that_holds_the_turn(
    tmp_path, form, kind, first, turn, stored
):
    properties = [f"{kind} x", f"{kind} y", f"{kind} z", "uchar flag"]
    content = ply(form, ("vertex", properties, [[first, 2, 3, 9], [4, 0, 1, 9]]))
    header = turned(save(tmp_path / "a.ply", content), turn).read_bytes().split(b"end_header")[0]
    assert f"{stored} z\nproperty uchar flag".encode() in header


def test_normals_of_vertices_and_faces_turn(tmp_path):
    normal = ["float nx", "float ny", "float nz"]
    points = ("vertex", XYZ + normal, [[*row, 1, 0, 0] for row in TRIANGLE.tolist()])
    content = ply("ascii", points, ("face", FACE + normal, [[[0, 1, 2], 1, 0, 0]]))
    for line in turned(save(tmp_path / "a.ply", content)).read_text().splitlines()[-4:]:
        np.testing.assert_allclose(np.array(line.split()[-3:], float), ASKEW[:3, 0], atol=1e-8)


@pytest.mark.parametrize("form", FORMS)
def test_strips(tmp_path, form):
    points = ("vertex", XYZ, [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    strips = ("tristrips", ["list int int vertex_indices"], [[[0, 1, 2, 3, 3, -1, 0, 1, 2]]])
    shape = read_shape(turned(save(tmp_path / "a.ply", ply(form, points, strips)), np.eye(4)))
    assert len(shape.faces) == 3 and facing(shape).tolist() == [0, 0, 1.5]


def test_records_need_not_keep_to_lines(tmp_path):
    content = ply("ascii", ("vertex", XYZ, TRIANGLE.tolist()), ("face", FACE, [[[0, 1, 2]]]))
    header = content.split(b"end_header\n")[0].decode()
    path = save(tmp_path / "a.ply", f"{header}end_header\n{spaced(TRIANGLE)} 3\n\n0 1\n2")
    assert_holds(read_shape(path), TRIANGLE, [[0, 1, 2]])
    turned(path)


@pytest.mark.parametrize("form", FORMS)
def test_a_depth_camera_s_empty_pixels_are_not_points(tmp_path, form):
    colour = ["uchar red", "uchar green", "uchar blue"]
    records = [[1, 2, 3, 1, 1, 1], [np.nan] * 3 + [0, 0, 0], [4, 5, 6, 0, 0, 1]]
    copy = turned(save(tmp_path / "a.ply", ply(form, ("vertex", XYZ + colour, records))))
    (part,) = read_shape(copy, appearance=True).parts
    assert part.vertex_colours.tolist() == [[1, 1, 1], [0, 0, 1]]


def test_a_scan_s_texture_is_drawn_and_comes_along(tmp_path):
    save(tmp_path / "my scan.png", png())
    face = ("face", [*FACE, "list uchar float texcoord"], [[[0, 1, 2], [0, 0, 1, 0, 0, 0.5]]])
    comment = "comment TextureFile D:\\scans\\my scan.png"
    content = ply("binary_little_endian", ("vertex", XYZ, TRIANGLE), face, comment=comment)
    copy = turned(save(tmp_path / "a.ply", content))
    assert b"TextureFile my scan.png\n" in copy.read_bytes()
    (part,) = read_shape(copy, appearance=True).parts
    assert part.texture == png() and part.uv.tolist() == [[0, 0], [1, 0], [0, 0.5]]


@pytest.mark.parametrize("form", FORMS)
def test_refusals(tmp_path, form):
    points, path = ("vertex", XYZ, TRIANGLE.tolist()), tmp_path / "a.ply"
    content = ply(form, points, ("face", FACE, [[[0, 1, 2]], [[0, 1, 3]]]))
    assert_refused(save(path, content), "does not exist")
    assert_refused(save(path, content[:-3]), "cut short")
    assert_refused(save(path, content[:40]), "cut short")
    assert_refused(save(path, content.replace(b"vertex 3", b"vertex 99999999")), "cut short")
    assert_refused(save(path, content.replace(b"face 2", b"face 99999999")), "limit")
    assert_refused(save(path, content.replace(b"float z", b"float w")), "no x, y and z")


@given(
    meshes((3, 4)) | meshes(),
    turns,
    st.lists(st.sampled_from(["", " 1", " 3 0 1 2", " # note", "\ncomment 1", "\n\n"]), min_size=1),
    st.sampled_from(["", "made by me\n", "\x1a"]),
    st.sampled_from(["", "property uchar red\nproperty list uchar int more\n"]),
)
def test_loose_lines_read_as_their_declared_values(scratch, mesh, turn, tails, last, absent):
    vertices, faces = mesh
    content = ply("ascii", ("vertex", XYZ, vertices.tolist()), ("face", FACE, [[f] for f in faces]))
    header, body = content.decode().split("end_header\n")
    tails = [""] if absent else tails
    lines = [f"{line}{tail}\n" for line, tail in zip(body.splitlines(), cycle(tails))]
    path = save(scratch / "a.ply", f"{header}{absent}end_header\n{''.join(lines)}{last}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK", 50 + len(vertices))
        assert_holds(read_shape(path), vertices, faces)
        copy = turned(path, turn).read_text()
    assert copy.endswith("".join(lines[len(vertices) :]) + last)


def test_lines_that_cannot_be_matched_to_the_header_are_refused(tmp_path):
    content = ply("ascii", ("vertex", XYZ, TRIANGLE.tolist()))
    path = tmp_path / "a.ply"
    assert_refused(save(path, content + b"1 2 3\n"), "more values than its header declares")
    assert_refused(save(path, content.replace(b"1.0 0.0 0.0", b"1 0")), "line 2 .* fewer values")
