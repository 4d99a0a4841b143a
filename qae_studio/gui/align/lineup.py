"""Places on the floor for many shapes, in rows that face the camera."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from qae_studio.render.scene import Camera, Projection, Scene
from qae_studio.session.loaded import Loaded

CAMERA = Camera(elevation=27)
RIGHT = CAMERA.rotation[0]
TOWARDS = np.cross(RIGHT, (0, 1, 0))

ACROSS = 1.42
_FILLED = np.array([0.95, 0.9])  # of the view's width and height
# The room that one shape needs about its place: beside, above, and in front for a label.
_ROOM = np.array(
    [
        side * RIGHT + end
        for side, end in product((-0.7, 0.7), (0.85 * TOWARDS, np.array([0, 1.2, 0])))
    ]
)


@dataclass(frozen=True, eq=False)
class Lineup:
    places: np.ndarray  # (N, 3), on the floor
    framing: dict[str, Any]  # fields of the Scene


@lru_cache(maxsize=8)
def line_up(count: int, depth: float, width: int, height: int) -> Lineup:
    """The rows, `depth` apart, that show `count` shapes largest in a view of this size."""
    likely = np.sqrt(count * height / width)
    choices = {min(max(round(likely) + extra, 1), count) for extra in (-1, 0, 1)}
    lineups = (_in_rows(count, rows, depth, width, height) for rows in sorted(choices))
    return min(lineups, key=lambda lineup: lineup.framing["radius"])


def _in_rows(count: int, rows: int, depth: float, width: int, height: int) -> Lineup:
    """The longer rows go to the back, where perspective leaves more room."""
    lengths = [len(row) for row in np.array_split(range(count), rows)]
    places = np.array(
        [
            (column - (length - 1) / 2) * ACROSS * RIGHT + (row - (rows - 1) / 2) * depth * TOWARDS
            for row, length in enumerate(lengths)
            for column in range(length)
        ]
    )
    arrow = places[-1] + 1.05 * RIGHT + 0.75 * TOWARDS
    below = arrow + (1.7 if rows > 2 else 0.5) * TOWARDS  # or the axes lie on a long row's name
    needed = np.vstack([(places[:, None] + _ROOM).reshape(-1, 3), below])
    size = np.array([width, height])
    centre, radius = np.zeros(3), float(count + 1)
    for _ in range(8):  # each change of distance changes the perspective a little
        scene = Scene(camera=CAMERA, centre=tuple(centre), radius=radius, flatness=0)
        view = Projection(scene, width, height)
        pixels = view.pixels(needed)
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        centre -= ((low + high)[1] - height) / width * radius * view.rotation[1]
        radius *= ((high - low) / size / _FILLED).max() ** 0.75
    framing = {
        "centre": tuple(centre),
        "radius": radius,
        "flatness": 0.0,
        "floor": 0.0,
        "floor_reach": np.linalg.norm(places, axis=1).max() + 1.6,
        "front_arrow": (arrow[0], arrow[2]),
    }
    return Lineup(places, framing)


def standing(loaded: Loaded, rotation: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The 4×4 matrix that stands a shape on a place. Its size does not change as it turns."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation * loaded.stage_scale
    outline = loaded.placed(matrix)
    low, high = outline.min(axis=0), outline.max(axis=0)
    matrix[:3, 3] = place - ((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2)
    return matrix
