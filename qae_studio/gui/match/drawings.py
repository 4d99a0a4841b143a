"""What the views draw of a shape: its picture, marks and grid, any way along to its reference."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
from PIL import Image
from PySide6.QtGui import QColor, QImage, QPixmap
from scipy import ndimage

from qae_studio.geometry.depth import SIZE, SUBPIXELS, stretched
from qae_studio.gui.match.marks import Kind, kinds_of
from qae_studio.gui.theme import theme
from qae_studio.inference.match_fits import Warp
from qae_studio.render.depth_picture import depth_picture
from qae_studio.session.matching import Matching
from qae_studio.workflows.match.points import Subject
from qae_studio.workflows.match.views import MeshView, View

_LARGEST = 640  # pixels; past this, the painter enlarges
_FLOW_STEPS = np.linspace(-0.5, SIZE - 0.5, 17)
_FLOW_POINTS = np.dstack(np.meshgrid(_FLOW_STEPS, _FLOW_STEPS))
_ALONG, _ACROSS = np.meshgrid(np.linspace(3.5, 59.5, 15), np.linspace(3.5, 59.5, 15))
_GRID = np.concatenate([np.dstack([_ALONG, _ACROSS]), np.dstack([_ACROSS, _ALONG])])


@dataclass(frozen=True, eq=False)
class Drawing:
    """Places are in the 64 pixels of a depth map."""

    picture: Callable[[int], QPixmap]  # of about this many pixels a side
    places: np.ndarray  # (P, 2)
    kinds: list[Kind]
    grid: np.ndarray | None = None  # (lines, points, 2)
    to_shape: Callable[[np.ndarray], np.ndarray] = np.asarray  # from places (N, 2) as drawn


def shape_drawing(
    matching: Matching, subject: Subject, share: float = 0.0, *, grid: bool = False
) -> Drawing:
    """At a `share` of one, the shape lies on its reconstruction."""
    matches, warp = matching.matches(subject), subject.fit.warp
    partway = warp.partway(share) if share else None
    as_drawn = partway.to_reference if partway else np.asarray
    lines = as_drawn(warp.from_reference(_GRID.reshape(-1, 2))) if grid else None
    return Drawing(
        partial(_shape_picture, subject, share, theme.colours.clay),
        as_drawn(matches.pixels),
        kinds_of(matches, subject is matching.source),
        None if lines is None else lines.reshape(_GRID.shape),
        partway.from_reference if partway else np.asarray,
    )


def reference_drawing(matching: Matching, subject: Subject, *, grid: bool = False) -> Drawing:
    places = matching.reference.pixels
    picture = partial(_reconstruction_picture, subject, theme.colours.clay)
    return Drawing(picture, places, ["reference"] * len(places), _GRID if grid else None)


@lru_cache(maxsize=160)
def _shape_picture(subject: Subject, share: float, colour: str, side: int) -> QPixmap:
    side = min(side, _LARGEST)
    layers = _depth_layers(subject.view, min(side, SIZE * SUBPIXELS))
    if share:
        where = _flow(subject.fit.warp.partway(share), len(layers[0]))
        layers = [ndimage.map_coordinates(layer, where, order=1) for layer in layers]
    # Apart, so that the outline is not shaded as if it were far away.
    depth, cover = (_resized(layer, side) for layer in layers)
    sharpness = max(1.0, 1.2 * side / len(layers[0]))
    return _pixmap(depth / cover.clip(1e-3), 0.5 + sharpness * (cover - 0.5), colour)


@lru_cache(maxsize=160)
def _reconstruction_picture(subject: Subject, colour: str, side: int) -> QPixmap:
    """Without the faint halo of a distance map, which would make every leg look fat."""
    side = min(side, _LARGEST)
    levels = _resized(ndimage.gaussian_filter(subject.fit.reconstruction, 0.5), side)
    opacity = np.interp(levels, [0.42, 0.58, 0.95], [0, 0.55, 1])
    return _pixmap(np.full_like(levels, 0.75), opacity, colour)


@lru_cache(maxsize=160)
def _depth_layers(view: View, most: int) -> list[np.ndarray]:
    """The finest depth that there is, up to this side, and how much of each pixel is covered."""
    depth = view.depth
    if isinstance(view, MeshView):
        depth = stretched(-view.rendering.distances, np.isfinite(view.rendering.distances))
    layers = (ndimage.gaussian_filter(each.astype(np.float32), 0.6) for each in (depth, depth > 0))
    return [_resized(layer, min(most, len(depth))) for layer in layers]


def _flow(warp: Warp, side: int) -> np.ndarray:
    """The row and the column that each pixel shows. The warp is smooth, so few points will do."""
    flow = (warp.from_reference(_FLOW_POINTS).T[::-1] + 0.5) * side / SIZE - 0.5
    spread = _spreading(side)
    return spread @ flow.swapaxes(1, 2) @ spread.T


@lru_cache(maxsize=8)
def _spreading(side: int) -> np.ndarray:
    """Interpolates from the flow's few points to the pixels along one side."""
    centres = (np.arange(side) + 0.5) * SIZE / side - 0.5
    return np.array([np.interp(centres, _FLOW_STEPS, one) for one in np.eye(len(_FLOW_STEPS))]).T


@cache
def _shades(colour: str) -> np.ndarray:
    """(256, 4): the colour of each depth, as in the other workspaces."""
    tint = QColor(colour)
    ramp = np.tile(np.linspace(0, 1, 256), (256, 1))
    return depth_picture(ramp, 256, (tint.redF(), tint.greenF(), tint.blueF()))[0]


def _resized(layer: np.ndarray, side: int) -> np.ndarray:
    if len(layer) == side:
        return layer
    return np.asarray(Image.fromarray(layer).resize((side, side), Image.Resampling.BICUBIC))


def _pixmap(depth: np.ndarray, opacity: np.ndarray, colour: str) -> QPixmap:
    pixels = _shades(colour).take((255 * depth.clip(0, 1)).astype(np.uint8), axis=0)
    pixels[..., 3] = 255 * opacity.clip(0, 1)
    side = len(pixels)
    return QPixmap.fromImage(QImage(pixels.data, side, side, QImage.Format.Format_RGBA8888))
