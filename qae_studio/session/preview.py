"""Light stand-ins for shapes, so that a thousand fit in memory and draw quickly."""

import io
from dataclasses import replace

import numpy as np

from qae_studio.geometry.cubes import skin
from qae_studio.geometry.shape import Part, Shape
from qae_studio.render.look import open_texture

MOST_FACES = 16_000
MOST_POINTS = 12_000
_TEXTURE_SIDE = 192
_LATTICES = (8192, 160, 112, 80, 56, 36)  # the first only welds


def drawable(shape: Shape) -> Shape:
    """The whole shape, centred on its box with a longest side of 1, in single precision."""
    shape = skin(shape)
    low, high = shape.bounds()

    def fitted(points: np.ndarray) -> np.ndarray:
        return ((points - (low + high) / 2) / (high - low).max()).astype(np.float32)

    parts = tuple(replace(part, vertices=fitted(part.vertices)) for part in shape.parts)
    unit = shape.unit and shape.unit * float((high - low).max())  # its true size stays
    return Shape(fitted(shape.vertices), shape.faces, parts=parts, unit=unit)


def surface_points(shape: Shape, count: int) -> np.ndarray:
    """Random points, spread by area: a table top has vertices at its corners only."""
    random = np.random.default_rng(0)
    if not shape.is_mesh:
        return shape.vertices[random.integers(len(shape.vertices), size=count)]
    areas = shape.face_areas().cumsum()
    faces = shape.faces[np.searchsorted(areas, random.random(count) * areas[-1])]
    weights = random.dirichlet((1, 1, 1), count)
    return np.einsum("nk,nkd->nd", weights, shape.vertices[faces]).astype(np.float32)


def lighten(shape: Shape, most_faces: int = MOST_FACES) -> Shape:
    """A drawable shape with fewer triangles and points, and small textures."""
    parts = shape.parts or (Part(shape.vertices, shape.faces),)
    stride = -(-sum(len(part.vertices) for part in parts if not len(part.faces)) // MOST_POINTS)
    too_many = len(shape.faces) > most_faces
    for cells in _LATTICES[too_many:]:
        lighter = [_merged(p, cells) if len(p.faces) else _thinned(p, stride) for p in parts]
        if sum(len(part.faces) for part in lighter) <= most_faces:
            break
    lighter = [part for part in lighter if len(part.vertices)] or list(parts)
    starts = np.cumsum([0] + [len(part.vertices) for part in lighter], dtype=np.int32)
    textures = {image: _small_texture(image) for image in {p.texture for p in parts} if image}
    return Shape(
        np.concatenate([part.vertices for part in lighter]),
        np.concatenate([part.faces + starts[index] for index, part in enumerate(lighter)]),
        parts=tuple(
            replace(part, texture=textures.get(part.texture or b""))
            for part in (lighter if shape.parts else ())
        ),
        unit=shape.unit,
    )


def _merged(part: Part, cells: int) -> Part:
    """Vertices in one cell of a lattice become one, unless a texture's seam lies between them."""
    x, y, z = np.round((part.vertices.T.clip(-0.5, 0.5) + 0.5) * cells).astype(np.int64)
    keys = (x * (cells + 1) + y) * (cells + 1) + z
    if part.uv is not None and part.texture:
        u, v = np.round(np.nan_to_num(part.uv.T) * min(cells / 4, 1024)).astype(np.int64) % 2048
        keys = (keys * 2048 + u) * 2048 + v
    _, firsts, clusters = np.unique(keys, return_index=True, return_inverse=True)
    faces = clusters[part.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    used, corners = np.unique(faces, return_inverse=True)
    return picked(part, firsts[used], corners.reshape(-1, 3).astype(np.int32))


def _thinned(part: Part, stride: int) -> Part:
    # A plain stride can fall in step with a scanner's rows.
    order = np.random.default_rng(0).permutation(len(part.vertices))
    return picked(part, order[:: max(stride, 1)], part.faces)


def picked(part: Part, kept: np.ndarray, faces: np.ndarray) -> Part:
    return replace(
        part,
        vertices=part.vertices[kept],
        faces=faces,
        vertex_colours=None if part.vertex_colours is None else part.vertex_colours[kept],
        uv=None if part.uv is None else part.uv[kept].astype(np.float32),
    )


def _small_texture(image_file: bytes) -> bytes | None:
    if (image := open_texture(image_file, _TEXTURE_SIDE)) is None:
        return None
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=92, subsampling=0)
    return stream.getvalue()
