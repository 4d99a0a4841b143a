"""Pictures of scenes as the screen shows them, but for their text, without OpenGL."""

from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from qae_studio.geometry.shape import Shape
from qae_studio.geometry.zbuffer import ZBuffer
from qae_studio.render import floor, look
from qae_studio.render.look import PAPER, Palette
from qae_studio.render.scene import SLOPE, Camera, Item, Projection, Scene
from qae_studio.render.shading import shade_dots, shade_faces

Colour = tuple[float, float, float]  # sRGB in 0..1

CLAY: Colour = (0.76, 0.78, 0.82)
THREE_QUARTER = Camera().rotation

_SAMPLES = 2  # each way in a pixel
_FILL = 0.9  # share of the picture that a fitted shape spans
_TEXTURE_SIDE = 512


def render_scene(
    scene: Scene, width: int, height: int, palette: Palette = PAPER, *, backdrop: bool = True
) -> np.ndarray:
    """uint8 (height, width, 4). Without the backdrop, it is clear but for shapes and shadows."""
    size = width, height
    image = (
        _ground(palette, size, **scene.setting()).copy() if backdrop else Image.new("RGBA", size)
    )
    view = Projection(scene, width, height)
    if scene.floor is not None and view.eye[1] > scene.floor:
        for item in scene.items.values():
            if shadow := floor.shadow(item, scene.floor):
                image.alpha_composite(_shadow_layer(shadow, palette.shadow, view, size))

    fine = Projection(scene, width * _SAMPLES, height * _SAMPLES)
    solid = [item for item in scene.items.values() if item.opacity == 1]
    ghosts = [item for item in scene.items.values() if item.opacity < 1]
    hiding = None
    for items in (solid, *([ghost] for ghost in ghosts)):
        layer, depth = _layer(items, palette, fine)
        if hiding is None:
            hiding = depth
        else:
            layer[..., 3] = layer[..., 3] * (depth < hiding) * items[0].opacity
        box = 0, 0, width * _SAMPLES, height * _SAMPLES
        image.alpha_composite(Image.fromarray(layer).reduce(_SAMPLES, box))
    return np.array(image)


def render_picture(
    shape: Shape, *, size: int = 256, view: np.ndarray = THREE_QUARTER
) -> np.ndarray:
    """One shape, centred and fitted, on a clear square. `view` takes it to the viewer's axes."""
    points = shape.used_vertices()
    if not len(points):
        return np.zeros((size, size, 4), np.uint8)
    seen = view @ points.T
    middle = (seen.min(axis=1) + seen.max(axis=1)) / 2
    margins = shape.cell_size / 2 * np.abs(view).sum(axis=1)
    x, y, z = seen - middle[:, None]
    across = np.maximum(np.abs(x) + margins[0], np.abs(y) + margins[1])
    radius = max((across / _FILL + SLOPE * z).max(), 2 * SLOPE * z.max()) or 1.0
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([view, -middle]) / radius
    scene = Scene({"shape": Item(shape, matrix)}, Camera(0, 0), radius=1, floor=None)
    return render_scene(scene, size, size, backdrop=False)


def _layer(items: list[Item], palette: Palette, view: Projection) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the depth of these items, on a square that holds the picture."""
    side = round(2 * view.middle.max())
    # The reciprocal of the depth is what changes evenly across the picture.
    reciprocal = view.focal * view.distance
    buffer = ZBuffer(side, -reciprocal / view.near, 0)
    drawn, firsts = [], [0]
    for item in items:
        for part in look.drawn_parts(item):
            seen = view.seen(part.vertices, item.placement())
            places = view.pixels_of_seen(seen)
            points = np.column_stack([places, reciprocal / np.minimum(seen[:, 2], -view.near)])
            radius = 0 if len(part.faces) else max(look.point_size(item, view, _SAMPLES) / 2, 1)
            if radius:
                buffer.draw_points(points, radius, firsts[-1])
            else:
                buffer.draw_triangles(points, part.faces, firsts[-1])
            drawn.append((item, part, seen, places, radius))
            firsts.append(firsts[-1] + (len(part.faces) or len(part.vertices)))

    index, depth = buffer.index.ravel(), buffer.depth
    covered = np.flatnonzero(index >= 0)
    owners = np.searchsorted(firsts, index[covered], side="right") - 1
    layer = np.zeros((side * side, 4), np.uint8)
    for number in np.flatnonzero(np.bincount(owners)):
        item, part, seen, places, radius = drawn[number]
        pixels = covered[owners == number]
        shown = index[pixels] - firsts[number]
        centres = np.column_stack(np.divmod(pixels, side)[::-1]).astype(np.float32) + 0.5
        texture = look.open_texture(part.texture, _TEXTURE_SIDE) if part.texture else None
        colour = look.base_colour(item, palette, texture is not None)
        if radius:
            colours = shade_dots(part, (centres - places[shown]) / radius, shown, colour)
            colours *= _occlusion(depth).ravel()[pixels, None]
        else:
            texels = None if texture is None else np.asarray(texture)
            colours = shade_faces(part, seen, places, shown, centres, colour, texels, item.smooth)
        layer[pixels, :3] = (255 * colours + 0.5).clip(0, 255)
    layer[covered, 3] = 255
    return layer.reshape(side, side, 4), depth


@lru_cache(maxsize=2)
def _ground(palette: Palette, size: tuple[int, int], **setting: Any) -> Image.Image:
    """All that lies behind the shadows, which stays the same while a shape morphs."""
    scene = Scene(**setting)
    width, height = (side * _SAMPLES for side in size)
    ramp = np.linspace(look.rgb(palette.top), look.rgb(palette.bottom), height)[:, None]
    image = Image.fromarray((255 * ramp).round().astype(np.uint8))
    image = image.resize((width, height), Image.Resampling.NEAREST)
    view, draw = Projection(scene, width, height), ImageDraw.Draw(image, "RGBA")
    lines = [] if scene.floor is None else [floor.grid(scene, palette)]
    for figures in (*lines, floor.marks(scene, palette)):
        ahead = view.depths(figures.corners).min(axis=1) > view.near
        outlines, colours = view.pixels(figures.corners[ahead]), figures.colours[ahead]
        for outline, colour in zip(outlines, colours.tolist(), strict=True):
            if len(outline) == 2:
                draw.line(outline.ravel().tolist(), tuple(colour), _SAMPLES)
            else:
                draw.polygon(outline.ravel().tolist(), tuple(colour))
    return image.reduce(_SAMPLES).convert("RGBA")


def _shadow_layer(
    shadow: floor.Shadow, strength: float, view: Projection, size: tuple[int, int]
) -> Image.Image:
    layer = Image.new("RGBA", size)
    corners = shadow.corners[[1, 3, 0]]
    if view.depths(shadow.corners).min() > view.near:
        # The homography from the shadow's cells to the picture, by where three corners fall.
        ends = np.column_stack([view.pixels(corners), np.ones(3)]).T * view.depths(corners)
        ends[:, :2] = (ends[:, :2] - ends[:, 2:]) / floor.SHADOW_CELLS
        back = np.linalg.pinv(ends).ravel()
        cells = Image.fromarray((255 * strength * shadow.opacity).astype(np.uint8))
        how = Image.Transform.PERSPECTIVE, (back[:8] / (back[8] or 1e-12)).tolist()
        layer.putalpha(cells.transform(size, *how, Image.Resampling.BILINEAR))
    return layer


def _occlusion(depth: np.ndarray) -> np.ndarray:
    """Darkens what lies behind its surroundings, without which a small cloud has no form."""
    side = len(depth)
    drawn = np.isfinite(depth)
    distance = np.where(drawn, depth - depth[drawn].min(), 0) / side
    levels = (distance * 200).clip(0, 255).astype(np.uint8)
    blur = ImageFilter.BoxBlur(side / 40)
    around, cover = (
        np.asarray(Image.fromarray(image).filter(blur), np.float32)
        for image in (levels, drawn * np.uint8(255))
    )
    behind = levels - around * 255 / cover.clip(1) - 2
    return 1.04 - (behind / 70).clip(0, 0.25) - levels / np.float32(1500)
