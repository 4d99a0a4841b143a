"""Shaded pictures of shapes, without OpenGL."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter

from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.viewing import cell_faces, view_from
from qae_studio.geometry.zbuffer import ZBuffer

Colour = tuple[float, float, float]  # sRGB in 0..1

CLAY: Colour = (0.76, 0.78, 0.82)
_SUPERSAMPLING = 2
_FILL = 0.9  # share of the picture that a fitted shape spans
_TEXTURE_SIDE = 512
_AMBIENT = 0.36
# Key, fill and head lights in view coordinates; each one's length is its strength.
_LIGHTS = np.array([[-0.28, 0.38, 0.28], [0.07, 0.0, 0.03], [0.0, 0.0, 0.2]])


THREE_QUARTER = view_from(35, 22)


def render_picture(
    shape: Shape,
    *,
    size: int = 256,
    view: np.ndarray = THREE_QUARTER,
    colour: Colour = CLAY,
    radius: float | None = None,
    smooth: bool = False,
) -> np.ndarray:
    """An orthographic picture, uint8 (size, size, 4), on a transparent background.

    The shape is centred and fitted; or, with `radius`, the picture spans that far each way from
    the origin. `colour` is for what has none. `smooth` hides the facets of a rounded surface.
    """
    side = size * _SUPERSAMPLING
    parts = (cell_faces(shape, view),) if shape.cell_size > 0 else shape.parts
    parts = tuple(p for p in parts or (Part(shape.vertices, shape.faces),) if len(p.vertices))
    if not parts:
        return np.zeros((size, size, 4), np.uint8)
    projected = _project(parts, view, side, radius)
    depths = [points[:, 2] for points in projected]
    buffer = ZBuffer(side, min(d.min() for d in depths), max(d.max() for d in depths))
    firsts = np.cumsum([0, *(len(part.faces) or len(part.vertices) for part in parts)])
    for part, points, first in zip(parts, projected, firsts, strict=False):
        if len(part.faces):
            buffer.draw_triangles(points, part.faces, first)
        else:
            buffer.draw_points(points, max(side * 0.8 / np.sqrt(firsts[-1] + 2000), 1), first)

    index = buffer.index.ravel()
    pixels = np.flatnonzero(index >= 0)
    if len(parts) > 1:
        pixels = pixels[index[pixels].argsort()]
    shown = index[pixels]
    cuts = np.searchsorted(shown, firsts) if len(parts) > 1 else np.array([0, len(pixels)])
    colours = np.empty((len(pixels), 3), np.float32)
    for number in np.flatnonzero(np.diff(cuts)):
        run = slice(cuts[number], cuts[number + 1])
        part, items = parts[number], shown[run] - firsts[number]
        if len(part.faces):
            centres = np.column_stack(np.divmod(pixels[run], side)[::-1]) + 0.5
            colours[run] = _shade_faces(part, projected[number], items, centres, colour, smooth)
        elif part.vertex_colours is not None:
            colours[run] = part.vertex_colours[items] / 255
        else:
            colours[run] = part.colour or colour
    colours *= 255 * _occlusion(buffer.depth).ravel()[pixels, None]
    image = np.zeros((side * side, 4), np.uint8)
    image[pixels, :3] = colours.clip(0, 255)
    image[pixels, 3] = 255
    return np.array(Image.fromarray(image.reshape(side, side, 4)).reduce(_SUPERSAMPLING))


def _project(
    parts: tuple[Part, ...], view: np.ndarray, side: int, radius: float | None
) -> list[np.ndarray]:
    """Each part's vertices as the z-buffer takes them."""
    projected = [part.vertices @ (view.T * [1.0, -1.0, -1.0]) for part in parts]
    boxes = np.array([Shape(p, q.faces).bounds() for p, q in zip(projected, parts, strict=True)])
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    centre = (low + high) / 2
    if radius is None:
        radius = (high - low)[:2].max() / 2 / _FILL or 1.0
    else:
        centre[:2] = 0
    for points in projected:
        points.clip(low, high, out=points)  # unused vertices must not stretch the depth range
        points -= centre
        points *= side / 2 / radius
        points += side / 2
    return projected


def _shade_faces(
    part: Part,
    points: np.ndarray,
    shown: np.ndarray,
    centres: np.ndarray,
    colour: Colour,
    smooth: bool,
) -> np.ndarray:
    """(N, 3) in 0..1, for the pixels at `centres` that show the faces `shown`."""
    visible, face_of_pixel = np.unique(shown, return_inverse=True)
    light = _light(_normals(points[part.faces[visible]]))[face_of_pixel]
    texels = _texels(part.texture) if part.texture and part.uv is not None else None
    surface = np.array(part.colour or colour)
    if smooth or texels is not None or part.vertex_colours is not None:
        corners = part.faces[shown]
        weights = _barycentric(points[corners], centres)

        def blend(values: np.ndarray) -> np.ndarray:
            return np.einsum("nc,ncx->nx", weights, values[corners])

        if smooth:
            light = _light(blend(_vertex_normals(points, part.faces)))
        if texels is not None and part.uv is not None:
            u, v = (np.nan_to_num(blend(part.uv), posinf=0, neginf=0) % 1).T
            height, width, _ = texels.shape
            surface = texels[
                ((1 - v) * (height - 1e-6)).astype(int), (u * width).astype(int) % width
            ]
            surface = surface / 255
        elif part.vertex_colours is not None:
            surface = blend(part.vertex_colours) / 255
    # The small sheen keeps the form of a black shape readable.
    return (0.93 * surface + 0.07) * light[:, None]


def _normals(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _vertex_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    normals = _normals(points[faces])
    sums = [np.bincount(faces.ravel(), axis.repeat(3), len(points)) for axis in normals.T]
    return _unit(np.column_stack(sums))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("nx,nx->n", vectors, vectors)).clip(1e-30)[:, None]


def _light(normals: np.ndarray) -> np.ndarray:
    """Either side of a face is lit as if it were the outside."""
    facing = _unit(normals) * [1, -1, -1] * np.where(normals[:, 2:] > 0, -1, 1)
    return _AMBIENT + (facing @ _LIGHTS.T).clip(0).sum(axis=1)


def _barycentric(corners: np.ndarray, centres: np.ndarray) -> np.ndarray:
    x, y = corners[:, :, 0] - centres[:, :1], corners[:, :, 1] - centres[:, 1:]
    after, before = [1, 2, 0], [2, 0, 1]
    areas = np.abs(x[:, after] * y[:, before] - x[:, before] * y[:, after]) + 1e-12
    return areas / areas.sum(axis=1, keepdims=True)


def _texels(data: bytes) -> np.ndarray | None:
    """None for an image that Pillow cannot decode, such as KTX2: the part keeps its colour."""
    try:
        with Image.open(BytesIO(data)) as image:
            image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE), Image.Resampling.BOX)
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _occlusion(depth: np.ndarray) -> np.ndarray:
    """Darkens what lies behind its surroundings, which parts parallel faces and shapes a cloud."""
    side = len(depth)
    drawn = np.isfinite(depth)
    distance = np.where(drawn, depth - depth[drawn].min(initial=side), 0) / side
    levels = (distance * 200).clip(0, 255).astype(np.uint8)
    blur = ImageFilter.BoxBlur(side / 40)
    around, cover = (
        np.asarray(Image.fromarray(image).filter(blur), np.float32)
        for image in (levels, drawn * np.uint8(255))
    )
    behind = levels - around * 255 / cover.clip(1) - 2
    return 1.04 - (behind / 70).clip(0, 0.25) - levels / np.float32(1500)
