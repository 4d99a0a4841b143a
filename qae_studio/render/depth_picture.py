"""A depth map, drawn large and in colour."""

import numpy as np
from PIL import Image

from qae_studio.geometry.depth import FARTHEST
from qae_studio.render.raster import CLAY, Colour

_CLEAR, _SOLID = 0.3 * FARTHEST, 0.8 * FARTHEST  # levels between which it fades in


def depth_picture(depth: np.ndarray, size: int, colour: Colour = CLAY) -> np.ndarray:
    """uint8 (size, size, 4), clear where there is nothing. What a decoder doubts looks faint."""
    image = Image.fromarray(np.asarray(depth, np.float32))
    levels = np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))
    tint = np.array(colour)
    ramp = [0.42 * tint, 0.85 * tint, 0.6 * tint + 0.4]
    steps = np.linspace(0, 1, 256)
    channels = [np.interp(steps, [FARTHEST, 0.72, 1], values) for values in np.transpose(ramp)]
    table = 255 * np.column_stack([*channels, np.interp(steps, [_CLEAR, _SOLID], [0, 1])])
    return table.round().astype(np.uint8)[(255 * levels.clip(0, 1)).astype(np.uint8)]
