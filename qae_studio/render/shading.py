"""The colour of each pixel that a shape covers, lit as OpenGL lights it on screen."""

import numpy as np

from qae_studio.geometry.shape import Part
from qae_studio.render import look

_DIRECTIONS = np.array(
    [np.divide(way, np.linalg.norm(way)) for way, _, _ in look.LIGHTS], np.float32
)
_STRENGTHS = np.array([np.multiply(tint, power) for _, tint, power in look.LIGHTS], np.float32)
_SHEETS = 4  # smooth patches that are looked for around a vertex; the other faces stay flat


def shade_faces(
    part: Part,
    seen: np.ndarray,
    pixels: np.ndarray,
    shown: np.ndarray,
    centres: np.ndarray,
    colour: np.ndarray,
    texels: np.ndarray | None,
    smooth: bool,
) -> np.ndarray:
    """(N, 3) in 0..1, for the pixels at `centres` that show the faces `shown`.

    `seen` has the vertices in the viewer's axes, and `pixels` has them in the picture.
    """
    is_visible = np.zeros(len(part.faces), bool)
    is_visible[shown] = True
    faces, face = part.faces[is_visible], (is_visible.cumsum() - 1)[shown]
    weights = _barycentric(pixels[faces], seen[faces, 2], face, centres)

    def blend(by_corner: np.ndarray) -> np.ndarray:
        return np.einsum("nc,ncx->nx", weights, by_corner.astype(np.float32).take(face, axis=0))

    if smooth:
        normals = _unit(_sum_at(part.faces, _normals(seen[part.faces]), len(seen)))[faces]
        normals *= _toward_eye(seen[faces])[:, None, None]
    else:
        normals = _creased_normals(seen, faces)
    if part.vertex_colours is not None:
        colour = blend(part.vertex_colours[faces]) / 255
    lit = _lit(colour, _unit(blend(normals)), look.SPECULAR)
    if texels is None or part.uv is None:
        return lit
    u, v = (np.nan_to_num(blend(part.uv[faces]), posinf=0, neginf=0) % 1).T
    height, width, _ = texels.shape
    rows, columns = ((1 - v) * height).astype(int), (u * width).astype(int)
    return lit * texels[rows.clip(0, height - 1), columns % width] / 255


def shade_dots(
    part: Part, offsets: np.ndarray, shown: np.ndarray, colour: np.ndarray
) -> np.ndarray:
    """Each as a ball. `offsets` are from its middle in the picture, in radii."""
    if part.vertex_colours is not None:
        colour = part.vertex_colours[shown] / 255
    bulge = np.sqrt((1 - (offsets**2).sum(axis=1)).clip(0.3))
    return _lit(colour, _unit(np.column_stack([offsets * (1, -1), bulge])), 0)


def _lit(colour: np.ndarray, normals: np.ndarray, specular: float) -> np.ndarray:
    """Phong's model. The field of view is narrow, so the eye is taken to be straight ahead."""
    facing = normals @ _DIRECTIONS.T
    mirrored = (2 * facing * normals[:, 2:] - _DIRECTIONS[:, 2]).clip(0.5) * (facing > 0)
    light = look.AMBIENT + look.DIFFUSE * facing.clip(0) @ _STRENGTHS
    return colour.astype(np.float32) * light + specular * mirrored**look.SHININESS @ _STRENGTHS


def _creased_normals(seen: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F, 3, 3): at each corner, the mean normal of the faces there that no crease cuts off."""
    flat = _unit(_normals(seen[faces])) * _toward_eye(seen[faces])[:, None]
    normals = flat.repeat(3, axis=0)
    used, vertices = np.unique(faces.ravel(), return_inverse=True)
    left, leader = np.arange(len(normals)), np.empty(len(used), int)
    for _ in range(_SHEETS):
        leader[vertices[left]] = left
        agreement = np.einsum("nx,nx->n", normals[left], normals[leader[vertices[left]]])
        joins = agreement > np.cos(np.radians(look.CREASE_DEGREES))
        sheet, left = left[joins], left[~joins]
        sums = _sum_at(vertices[sheet, None], normals[sheet], len(used))
        normals[sheet] = _unit(sums[vertices[sheet]])
    return normals.reshape(-1, 3, 3)


def _normals(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _toward_eye(corners: np.ndarray) -> np.ndarray:
    """1 or -1, so that either side of a face is lit as if it were the outside."""
    return np.where(np.einsum("nx,nx->n", _normals(corners), corners[:, 0]) > 0, -1, 1)


def _sum_at(places: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    """(count, 3). Each vector is added at every place in its row."""
    columns = (axis.repeat(places.shape[1]) for axis in vectors.T)
    return np.column_stack([np.bincount(places.ravel(), column, count) for column in columns])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("nx,nx->n", vectors, vectors)).clip(1e-30)[:, None]


def _barycentric(
    corners: np.ndarray, depths: np.ndarray, face: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """(N, 3). Dividing by the depths undoes the perspective."""
    x, y, z = (
        values.astype(np.float32).take(face, axis=0)
        for values in (corners[..., 0], corners[..., 1], np.abs(depths).clip(1e-9))
    )
    x, y = x - centres[:, :1], y - centres[:, 1:]
    after, before = [1, 2, 0], [2, 0, 1]
    areas = (np.abs(x[:, after] * y[:, before] - x[:, before] * y[:, after]) + 1e-12) / z
    return areas / (areas @ np.ones(3, np.float32))[:, None]
