"""Shapes drawn on top of each other, where one that is out of line shows at once."""

from pathlib import Path

import numpy as np

from qae_studio.geometry.shape import Shape
from qae_studio.gui.theme import theme
from qae_studio.render.scene import Item
from qae_studio.session.session import Session

_MOST_GHOSTS, _MOST_GHOST_FACES = 20, 80_000  # in one stack
_HAZE_POINTS = 40_000
_SIZE = 0.95
_OTHERS = "no category"


def stacks(session: Session, listed: list[Path]) -> dict[str, list[Path]]:
    """The posed shapes, by category. Those with none come last."""
    wanted, found = set(listed), dict[str, list[Path]]()
    for row in session.ready_rows():
        if row.path in wanted and not (row.pending and row.rotation is None):
            found.setdefault(row.category or _OTHERS, []).append(row.path)
    return dict(sorted(found.items(), key=lambda stack: stack[0] == _OTHERS))


def is_few(session: Session, stack: list[Path]) -> bool:
    """Whether a stack can be drawn as ghosts; otherwise it is a haze."""
    faces = (len(session.shapes[path].preview.faces) for path in stack)
    return len(stack) <= _MOST_GHOSTS and sum(faces) <= _MOST_GHOST_FACES


def ghosts(session: Session, poses: dict[Path, np.ndarray], place: np.ndarray) -> dict[str, Item]:
    """Each shape translucent, in a colour of its own."""
    series, items = theme.colours.series, {}
    for index, (path, pose) in enumerate(poses.items()):
        loaded = session.shapes[path]
        matrix = loaded.fitted(pose)
        matrix[:3] *= _SIZE
        matrix[:3, 3] += place - (0, loaded.placed(matrix)[:, 1].min(), 0)
        colour, opacity = series[index % len(series)], 0.7 / len(poses) ** 0.6
        items[str(path)] = Item(
            loaded.preview, matrix, colour=colour, opacity=opacity, shadow=index == 0
        )
    return items


def haze(session: Session, poses: dict[Path, np.ndarray], place: np.ndarray) -> Item:
    """Faint points from every shape, thickest where the shapes agree."""
    each = max(_HAZE_POINTS // len(poses), 20)
    points = np.array([session.shapes[path].scatter[:each] for path in poses])
    points = points @ np.array(list(poses.values()), np.float32).transpose(0, 2, 1)
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    anchor = (low + high) / 2
    anchor[..., 1] = low[..., 1]
    points = (points - anchor) / (high - low).max(axis=2, keepdims=True).clip(1e-6)
    cloud = Shape(_SIZE * points.reshape(-1, 3) + place)
    opacity = min(2000 / len(cloud.vertices), 0.5)
    return Item(cloud, colour=theme.colours.series[0], opacity=opacity)
