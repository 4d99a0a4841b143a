"""Pictures by which results show themselves in a notebook. They need no OpenGL."""

from collections.abc import Callable, Iterable
from io import BytesIO
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from qae_studio.errors import FileError

T = TypeVar("T")
Tile = tuple[np.ndarray | None, str]  # a picture, and a few words for below it

_SIDE, _CAPTION = 112, 18
_ACROSS, _MOST = 9, 27
_GREY = "#808694"  # reads on a light page and on a dark one


def png(picture: np.ndarray | Image.Image) -> bytes:
    stream = BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(stream, "PNG", compress_level=1)  # it may be a large texture
    return stream.getvalue()


class Gallery(list[T]):
    """A list whose first items a notebook draws."""

    def __init__(self, items: Iterable[T], tile: Callable[[T, int], Tile]) -> None:
        super().__init__(items)
        self._tile = tile

    def _repr_png_(self) -> bytes | None:
        if not self:
            return None
        shown, down = self[:_MOST], _SIDE + _CAPTION
        height = -(-len(shown) // _ACROSS) * down + _CAPTION * (len(self) > _MOST)
        page = Image.new("RGBA", (min(len(shown), _ACROSS) * _SIDE, height))
        draw, font = ImageDraw.Draw(page), ImageFont.load_default(12)
        for index, item in enumerate(shown):
            top, left = index // _ACROSS * down, index % _ACROSS * _SIDE
            try:
                picture, words = self._tile(item, _SIDE)
            except FileError:
                picture, words = None, "unreadable"
            if picture is not None:
                page.paste(Image.fromarray(picture), (left, top))
            draw.text(
                (left + _SIDE / 2, top + _SIDE), f"{index}  {words}".strip(), _GREY, font, "ma"
            )
        if len(self) > _MOST:
            more = f"and {len(self) - _MOST:,} more"
            draw.text((page.width / 2, height - _CAPTION), more, _GREY, font, "ma")
        return png(page)
