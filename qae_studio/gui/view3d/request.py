"""A picture to be drawn."""

from dataclasses import dataclass

from qae_studio.gui.theme import Colours
from qae_studio.render.scene import Scene


@dataclass(frozen=True, eq=False)
class Request:
    scene: Scene
    width: int  # in the window's units; the picture has `scale` times as many pixels
    height: int
    colours: Colours
    scale: float = 1.0
    backdrop: bool = True  # without it, the shapes and their shadows on a clear background
    draft: bool = False  # may skip anti-aliasing where that is slow
