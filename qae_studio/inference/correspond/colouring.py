"""A shape's colours at its vertices, where they can be blended, or saved without a texture."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.shape import Part, Shape
from qae_studio.inference.correspond.subdividing import subdivided
from qae_studio.render.look import PAPER, base_colour, open_texture
from qae_studio.render.raster import CLAY
from qae_studio.render.scene import Item

_BAKED_SIDE = 256


def vertex_colours(part: Part) -> np.ndarray:
    """(V, 3) in 0..255, as one of `drawn_parts` is drawn, with any texture baked in."""
    colours = part.vertex_colours
    image = open_texture(part.texture, _BAKED_SIDE) if part.texture else None
    if image is not None and part.uv is not None:
        u, v = (np.nan_to_num(part.uv, posinf=0, neginf=0) % 1 * np.subtract(image.size, 1e-6)).T
        texels = np.asarray(image)[::-1][v.astype(int), u.astype(int)]
        bare = base_colour(Item(Shape(part.vertices)), PAPER, textured=True)
        return texels * (bare if colours is None else colours / 255)
    return np.tile(255 * np.array(CLAY), (len(part.vertices), 1)) if colours is None else colours


def colour_at_vertices(part: Part) -> Part:
    """Its material's own, which the stage then leaves as it is."""
    if part.vertex_colours is not None or (part.colour is None and not part.texture):
        return replace(part, colour=None)
    colour = np.rint(255 * np.clip(part.colour or (1, 1, 1), 0, 1)).astype(np.uint8)
    return replace(part, colour=None, vertex_colours=np.tile(colour, (len(part.vertices), 1)))


def baked(shape: Shape) -> Shape:
    """For a format with no textures. A textured surface is subdivided, to hold more of them."""
    if any(part.texture for part in shape.parts):
        shape = subdivided(shape)
    parts = (
        Part(part.vertices, part.faces, vertex_colours=np.rint(vertex_colours(part)).astype("u1"))
        for part in map(colour_at_vertices, shape.parts)
    )
    return replace(shape, parts=tuple(parts))
