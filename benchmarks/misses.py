"""A picture of the shapes that the benchmark got wrong, each as the studio left it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from qae_studio.geometry.pose import Pose
from qae_studio.geometry.shape import Shape
from qae_studio.render.raster import render_picture

_COLUMNS, _SIDE, _CAPTION = 7, 150, 34


def save_misses(misses: Sequence[tuple[str, Shape, Pose | None]]) -> Path:
    rows = -(-len(misses) // _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * _SIDE, rows * (_SIDE + _CAPTION)), "white")
    pen = ImageDraw.Draw(sheet)
    for index, (name, shape, pose) in enumerate(misses):
        left, top = index % _COLUMNS * _SIDE, index // _COLUMNS * (_SIDE + _CAPTION)
        picture = Image.fromarray(render_picture(shape, size=_SIDE))
        sheet.paste(picture, (left, top), picture)
        verdict = f"{pose.category or 'unknown'}, {pose.status}" if pose else ""
        caption = f"{name}\n{verdict}"
        pen.text((left + _SIDE / 2, top + _SIDE), caption, "black", anchor="ma", align="center")
    path = Path(tempfile.mkdtemp(prefix="qae-studio-")) / "misses.png"
    sheet.save(path, optimize=True)
    return path
