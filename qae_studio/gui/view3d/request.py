"""A still picture to be drawn."""

from dataclasses import dataclass

from PySide6.QtGui import QImage

from qae_studio.gui.theme import Colours
from qae_studio.render.look import Palette
from qae_studio.render.raster import render_scene
from qae_studio.render.scene import Scene


def palette_of(colours: Colours) -> Palette:
    return Palette(
        top=colours.stage_top,
        bottom=colours.stage_bottom,
        grid=colours.text,
        accent=colours.accent,
        clay=colours.clay,
        shadow=colours.shadow,
        series=colours.series,
    )


@dataclass(frozen=True, eq=False)
class Request:
    scene: Scene
    width: int  # in the window's units; the picture has `scale` times as many pixels
    height: int
    colours: Colours
    scale: float = 1.0
    backdrop: bool = True  # without it, the shapes and their shadows on a clear background

    def draw(self) -> QImage:
        """In any thread."""
        width, height = (max(1, round(side * self.scale)) for side in (self.width, self.height))
        palette = palette_of(self.colours)
        pixels = render_scene(self.scene, width, height, palette, backdrop=self.backdrop)
        image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
        image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(self.scale)
        return image
