"""PLY: meshes, strips and point clouds, as text or binary of either byte order."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from qae_studio.files.meshes import detail, left_out, looks, ply_splats, scene
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import CutShort, Refusal, check_counts, check_indices
from qae_studio.files.meshes.patching import (
    Edit,
    Edits,
    Turn,
    Writer,
    edited,
    is_quarter_turn,
    splice,
    transform,
    writing,
)
from qae_studio.files.meshes.ply_layout import PlyFile, batches
from qae_studio.files.meshes.ply_tables import Table
from qae_studio.files.meshes.polygons import (
    owners,
    strips,
    stroke_points,
    thin_corners,
    triangulate,
)
from qae_studio.files.meshes.references import Textures, file_name, name_bytes
from qae_studio.files.meshes.text import Words
from qae_studio.geometry.shape import Part, Shape

_ALL = slice(None)
_POSITION = ("x", "y", "z")
_EDGE = ("vertex1", "vertex2")
_DIRECTIONS = (("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z"))
_SPLAT_COLOUR = ("f_dc_0", "f_dc_1", "f_dc_2")
_COLOURS = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
_UVS = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))
_TEXTURE = re.compile(rb"(?i)[\r\n][ \t]*comment[ \t]+TextureFile[ \t]+([^\r\n]*[^\s])")


def _index_list(table: Table) -> str:
    lists = [name for name, column in table.columns.items() if column.lengths is not None]
    if not lists:
        raise Refusal("its faces have no list of vertices")
    return next((name for name in lists if name.startswith("vertex_ind")), lists[0])


def read(path: Path, appearance: bool) -> Shape:
    ply = PlyFile(path.read_bytes())
    detail.leave_out(left_out.of_ply(ply))
    if ply_splats.is_compressed(ply):
        return _compressed_shape(ply_splats.Compressed(ply), appearance)
    tables = {table.element.name: table for table in ply.tables() if table.element.count}
    if "vertex" not in tables:
        return Shape(np.empty((0, 3)))
    if not tables["vertex"].has(_POSITION):
        raise Refusal("its vertices have no x, y and z")
    vertices = ply.scalars(tables["vertex"], _POSITION, _ALL)
    faces = np.empty((0, 3), np.int32)
    polygons, stroked = None, []
    if "face" in tables:
        sizes, indices = ply.lists(tables["face"], _index_list(tables["face"]), np.int32)
        polygons = _Polygons(tables["face"], sizes, triangulate(vertices, indices, sizes))
        faces = indices[polygons.corners]
        stroked.append(thin_corners(indices, sizes))
    if "tristrips" in tables:
        faces = np.concatenate([faces, _strip_faces(ply, tables["tristrips"], len(vertices))])
        polygons = None
    if "edge" in tables and tables["edge"].has(_EDGE):
        with suppress(CutShort):  # the faces are whole
            stroked.append(ply.scalars(tables["edge"], _EDGE, _ALL).ravel())
    shape = Shape(vertices, faces, strokes=stroke_points(vertices, *stroked))
    if appearance:
        shape = replace(shape, parts=_parts(path, ply, shape, tables["vertex"], polygons))
    return shape if shape.is_mesh else _without_gaps(shape)


def _compressed_shape(splats: ply_splats.Compressed, appearance: bool) -> Shape:
    centres = splats.positions()
    if not (appearance and len(centres)):
        return Shape(centres)
    colours = looks.colour_bytes(splats.colours(), 1)
    return Shape(centres, parts=(Part(centres, scene.NO_FACES, vertex_colours=colours),))


class _Polygons(NamedTuple):
    table: Table
    sizes: np.ndarray
    corners: np.ndarray


def _strip_faces(ply: PlyFile, table: Table, vertex_count: int) -> np.ndarray:
    lengths, indices = ply.lists(table, _index_list(table), np.int32)
    indices = np.insert(indices, np.cumsum(lengths), -1)  # -1 ends a strip
    sizes = np.diff(np.flatnonzero(indices == -1), prepend=-1) - 1
    check_counts(triangles=int(np.maximum(sizes - 2, 0).sum()))
    faces = indices[indices != -1][strips(sizes)]
    check_indices(faces, vertex_count)
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _without_gaps(cloud: Shape) -> Shape:
    """Depth cameras store a pixel that saw nothing as a point of three NaNs."""
    gaps = np.isnan(cloud.vertices)
    seen = ~gaps.all(axis=1) if gaps.any() else None
    if seen is None or not seen.any():
        return cloud

    def kept(values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else values[seen]

    parts = tuple(
        Part(
            p.vertices[seen],
            p.faces,
            vertex_colours=kept(p.vertex_colours),
            normals=kept(p.normals),
        )
        for p in cloud.parts
    )
    return Shape(cloud.vertices[seen], parts=parts)


def _colours(ply: PlyFile, table: Table) -> np.ndarray | None:
    for names in _COLOURS:
        if table.has(names):
            values = ply.scalars(table, names, _ALL)
            code = table.element.properties[names[0]].code
            if detail.is_wanted() and table.has(("alpha",)):
                alpha = ply.scalars(table, ("alpha",), _ALL)
                if alpha.min() < (1 if table.element.properties["alpha"].code in "efd" else 255):
                    detail.leave_out([left_out.VERTEX_ALPHA])
            deep = code == "H" and values.max() > 255
            return looks.colour_bytes(values, 65535 if deep else None if code in "efd" else 255)
    if table.has(_SPLAT_COLOUR):
        constant_harmonic = 0.5 / np.sqrt(np.pi)
        values = ply.scalars(table, _SPLAT_COLOUR, _ALL)
        return looks.colour_bytes(0.5 + constant_harmonic * values, 1)
    return None


def _parts(
    path: Path, ply: PlyFile, shape: Shape, points: Table, polygons: _Polygons | None
) -> tuple[Part, ...]:
    vertices, faces = shape.vertices, shape.faces
    textures = Textures()
    images = [
        looks.Look(texture=textures.load(file_name(name), path.parent))
        for name in _TEXTURE.findall(ply.data, 0, ply.body_start)
    ]
    normals, is_textured = None, any(look.texture for look in images)
    if detail.is_wanted() and (names := next(filter(points.has, _DIRECTIONS), None)):
        normals = ply.scalars(points, names, _ALL)
    at_corners = None if normals is None else looks.Attribute(normals, faces)
    uv = (
        _uv(ply, points, faces, polygons)
        if shape.is_mesh and (is_textured or detail.is_wanted())
        else None
    )
    by_vertex = _colours(ply, points)
    colours = None if by_vertex is None else looks.Attribute(by_vertex, faces)
    if (
        not colours
        and shape.is_mesh
        and polygons
        and (by_face := _colours(ply, polygons.table)) is not None
    ):
        colours = looks.per_face(by_face, owners(polygons.sizes, polygons.corners))
    if uv or (colours and by_vertex is None):
        materials = np.zeros(len(faces), int)
        if polygons and polygons.table.has(("texnumber",)):
            numbers = ply.scalars(polygons.table, ("texnumber",), _ALL)[:, 0].astype(int)
            materials = numbers[owners(polygons.sizes, polygons.corners)]
        return looks.split_parts(vertices, faces, materials, images, uv, colours, at_corners)
    if by_vertex is None and normals is None:
        return ()
    return (Part(vertices, faces, vertex_colours=by_vertex, normals=normals),)


def _uv(
    ply: PlyFile, points: Table, faces: np.ndarray, polygons: _Polygons | None
) -> looks.Attribute | None:
    if polygons and "texcoord" in polygons.table.columns:
        lengths, values = ply.lists(polygons.table, "texcoord", np.float32)
        if np.array_equal(lengths, 2 * polygons.sizes):
            return looks.Attribute(values.reshape(-1, 2), polygons.corners)
    names = next(filter(points.has, _UVS), None)
    return looks.Attribute(ply.scalars(points, names, _ALL), faces) if names else None


class _Vector(NamedTuple):
    """Properties that turn together, and the type to store them in."""

    names: tuple[str, ...]
    matrix: np.ndarray
    code: str


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    ply = PlyFile(path.read_bytes())
    if turn.moves and ply_splats.is_compressed(ply):
        return writing([memoryview(ply_splats.Compressed(ply).turned(turn))])
    header = ply.data[: ply.body_start]
    header_edits: list[Edit] = [
        (*line.span(1), name_bytes(companions.bring_image(file_name(line[1]))))
        for line in _TEXTURE.finditer(header)
    ]
    turning = _turning(ply, turn) if turn.moves else []
    for table, vectors in turning:
        for vector in vectors:
            for code, _, span in (table.element.properties[name] for name in vector.names):
                if code != vector.code:
                    header_edits.append((*span, b"double" if vector.code == "d" else b"float"))

    def write(out: BinaryIO) -> None:
        out.writelines(edited(header, header_edits))
        out.writelines((_turned_text if ply.is_text else _turned_binary)(ply, turning))

    return write


def _turning(ply: PlyFile, turn: Turn) -> list[tuple[Table, list[_Vector]]]:
    kinds: dict[tuple[str, ...], np.ndarray] = dict.fromkeys(_DIRECTIONS, turn.directions)
    kinds[_POSITION] = turn.placement
    if turn.scale != 1:
        kinds[("radius",)] = np.diag([turn.scale, 1])  # of surfels
    for element in ply.elements:
        kinds |= ply_splats.harmonics(element, turn.matrix)
        if ply_splats.ROTATION[0] in element.properties:
            kinds[ply_splats.ROTATION] = ply_splats.quaternion_product(turn.matrix)
            if turn.scale != 1:
                kinds |= {(name,): ply_splats.growth(turn.scale) for name in ply_splats.SCALES}
    leading = {names[0] for names in kinds}
    last = max(
        (index for index, each in enumerate(ply.elements) if leading & set(each.properties)),
        default=-1,
    )
    turning = []
    for table in islice(ply.tables(), last + 1):
        vectors = [
            _Vector(names, matrix, _storage(ply, table, names, matrix))
            for names, matrix in kinds.items()
            if table.element.count and table.has(names)
        ]
        if vectors:
            turning.append((table, vectors))
    return turning


def _storage(ply: PlyFile, table: Table, names: tuple[str, ...], matrix: np.ndarray) -> str:
    """The vector's own type, unless that cannot hold its turned values."""
    codes = {table.element.properties[name].code for name in names}
    if len(codes) > 1:
        return "d"
    (code,) = codes
    if code == "e" and not np.isclose(abs(np.linalg.det(matrix)), 1):
        return "f"  # half precision has no range to spare for another unit
    if code in "efd":
        return code
    if len(names) == 3 and is_quarter_turn(matrix):
        moved, bounds = transform(ply.scalars(table, names, _ALL), matrix), np.iinfo(code)
        if bounds.min <= moved.min() and moved.max() <= bounds.max:
            return code
    return "f" if code in "bBhH" else "d"


def _turned_binary(
    ply: PlyFile, turning: list[tuple[Table, list[_Vector]]]
) -> Iterator[bytes | memoryview]:
    view, done = memoryview(ply.data), ply.body_start
    for table, vectors in turning:
        for rows in batches(table.element.count):
            columns: dict[str, np.ndarray] = {}
            for names, matrix, code in vectors:
                values = ply.scalars(table, names, rows)
                moved = transform(values, matrix)
                moved = np.where(np.isfinite(moved), moved, values).astype(ply.byte_order + code)
                columns.update(zip(names, np.ascontiguousarray(moved.T), strict=True))
            start, end, new = _with_columns(ply, table, rows, columns)
            yield view[done:start]
            yield new
            done = end
    yield view[done:]


def _with_columns(
    ply: PlyFile, table: Table, rows: slice, columns: dict[str, np.ndarray]
) -> tuple[int, int, bytes | memoryview]:
    """The span of the file that holds these values, and its new bytes."""
    codes = {name: table.element.properties[name].code for name in columns}
    places = {name: table.columns[name].at(rows) for name in columns}
    start = min(each[0] for each in places.values())
    end = max(each[-1] + ply.width(codes[name]) for name, each in places.items())
    if all(values.dtype == ply.byte_order + codes[name] for name, values in columns.items()):
        data = bytearray(ply.data[start:end])
        ply.store(data, start, table, rows, columns)
        return start, end, memoryview(data)
    edits = []
    for name, values in columns.items():
        starts, lengths = places[name] - start, np.full(len(values), values.itemsize)
        edits.append(Edits(starts, starts + ply.width(codes[name]), values.view(np.uint8), lengths))
    return start, end, splice(ply.data[start:end], edits)


def _turned_text(
    ply: PlyFile, turning: list[tuple[Table, list[_Vector]]]
) -> Iterator[bytes | memoryview]:
    """Cuts the text between records, which need not be between lines."""
    source = ply.text_blocks()
    text, first_word, done = b"", 0, ply.body_start
    for table, vectors in turning:
        for rows in batches(table.element.count):
            wanted = [
                np.column_stack([table.columns[name].at(rows) for name in vector.names])
                for vector in vectors
            ]
            needed = max(int(some.max()) for some in wanted) + 1 - first_word
            pieces, held = [text], len(Words(text))
            while held < needed:
                pieces.append(next(source))
                held += len(Words(pieces[-1]))
            text = b"".join(pieces)
            words = Words(text)
            edits = [
                words.turned(some - first_word, vector.matrix)
                for some, vector in zip(wanted, vectors, strict=True)
            ]
            end = int(words.ends[needed - 1])
            yield splice(text[:end], edits)
            text, first_word, done = text[end:], first_word + needed, done + end
    yield memoryview(ply.data)[done:]


def encode(shape: Shape) -> bytes:
    vertices, faces, colours = looks.coloured_mesh(shape)
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {name}" for name in _POSITION]
    records = np.ascontiguousarray(vertices, "<f4").view(np.uint8)
    if colours is not None:
        header += [f"property uchar {name}" for name in _COLOURS[0]]
        records = np.hstack([records, colours])
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    lists = np.insert(np.ascontiguousarray(faces, "<i4").view(np.uint8), 0, 3, axis=1)
    return "\n".join([*header, "end_header\n"]).encode() + records.tobytes() + lists.tobytes()
