"""Lights, materials and colours: what the screen and the renderer without OpenGL both follow."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from qae_studio.geometry.shape import Part
from qae_studio.geometry.viewing import cell_faces
from qae_studio.render.scene import Item, Projection

# Direction in the viewer's axes, colour and strength: a warm key, a cool fill and a rim.
LIGHTS = (
    ((-0.6, 0.65, 0.75), (1.0, 0.98, 0.94), 0.86),
    ((0.9, 0.05, 0.55), (0.86, 0.92, 1.0), 0.28),
    ((0.3, 0.7, -0.8), (0.9, 0.95, 1.0), 0.30),
)
AMBIENT, DIFFUSE, SPECULAR, SHININESS = 0.3, 0.85, 0.16, 28
CREASE_DEGREES = 38  # faces that meet at more than this keep a sharp edge
_BLACK, _WHITE = 0.12, 0.86  # as they are drawn, so that they show their form on any stage


@dataclass(frozen=True)
class Palette:
    """The colours of a stage. By default it is white, for a page."""

    top: str = "#ffffff"
    bottom: str = "#ffffff"
    grid: str = "#1b2030"
    accent: str = "#2563d9"
    clay: str = "#c3cad9"  # shapes that have no colour of their own
    shadow: float = 0.6
    series: tuple[str, ...] = ("#6ea8fe", "#f2a65a")  # the QAE's, then the plain autoencoder's


PAPER = Palette()


def rgb(colour: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(colour)[:3]) / 255


def drawn_parts(item: Item) -> list[Part]:
    """As few parts as will do: their colours are at the vertices, or else `base_colour`."""
    shape = item.shape
    if shape.cell_size:
        sides = [cell_faces(shape, np.full((3, 3), sign)) for sign in (1, -1)]
        return [_joined(sides)] if len(shape.vertices) else []
    if not shape.parts or item.colour is not None or item.colours is not None:
        whole = Part(shape.vertices, shape.faces, vertex_colours=item.colours)
        return [whole] if len(shape.vertices) else []
    alike: dict[tuple, list[Part]] = {}
    for part in map(_coloured, shape.parts):
        if len(part.vertices):
            kind = len(part.faces) > 0, part.vertex_colours is None, part.texture
            alike.setdefault(kind, []).append(part)
    return [_joined(parts) for parts in alike.values()]


def base_colour(item: Item, palette: Palette, textured: bool) -> np.ndarray:
    """For a part that has none at its vertices. A texture is multiplied by it."""
    return _toned(np.ones(3) if textured else rgb(item.colour or palette.clay))


def point_size(item: Item, view: Projection, scale: float) -> float:
    """In pixels, `scale` of which make one of the window's. A cloud nearly closes up."""
    unit = 2 * view.middle[1] / view.distance
    if item.opacity < 1:  # a haze, which is thickest where the points agree
        return max(0.07 * unit, 1.0)
    points = item.shape.vertices
    size = np.ptp(points[:: len(points) // 256 + 1], axis=0).max()
    spacing = np.linalg.norm(item.placement()[:3, 0]) * size / np.sqrt(len(points))
    return float(np.clip(4.5 * spacing * unit, 1.5 * scale, 8 * scale))


def open_texture(image_file: bytes, longest_side: int) -> Image.Image | None:
    """None for an image that cannot be decoded, such as KTX2: its part keeps a plain colour."""
    try:
        with Image.open(io.BytesIO(image_file)) as image:
            image.thumbnail((longest_side, longest_side))
            return image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _toned(colour: np.ndarray) -> np.ndarray:
    return colour + _BLACK * (1 - colour) ** 2 - (1 - _WHITE) * colour**4


def _coloured(part: Part) -> Part:
    if part.uv is None or not part.texture:
        part = replace(part, uv=None, texture=None)
    if part.vertex_colours is not None or part.colour is None:
        return part
    colour = (255 * _toned(np.clip(part.colour, 0, 1))).round().astype(np.uint8)
    return replace(part, vertex_colours=np.tile(colour, (len(part.vertices), 1)))


def _joined(parts: list[Part]) -> Part:
    first = parts[0]
    if len(parts) == 1:
        return first
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("vertices", "vertex_colours", "uv")
        if getattr(first, name) is not None
    }
    faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)])
    return replace(first, faces=faces, **arrays)
