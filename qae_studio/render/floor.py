"""What lies on the floor, as geometry for either renderer: the grid, marks and shadows."""

import weakref
from dataclasses import dataclass

import numpy as np

from qae_studio.render.look import Palette, rgb
from qae_studio.render.scene import Item, Scene

SHADOW_CELLS = 32
_SHADOW_POINTS = 1200
_SQUARE = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
_BLUR = np.exp(-((np.arange(SHADOW_CELLS)[:, None] - np.arange(SHADOW_CELLS)) ** 2) / 6) / 4.34
_ARROW = np.array(
    [[(-1, 0), (1, 0), (1, 5)], [(-1, 0), (1, 5), (-1, 5)], [(3, 5), (0, 9), (-3, 5)]]
)
_ARROW_CAPTION = np.array([0, 12.5])
_WEIGHTS = np.random.default_rng(0).dirichlet((1, 1, 1), _SHADOW_POINTS)
_sampled_corners: dict[int, np.ndarray] = {}


@dataclass(frozen=True, eq=False)
class Figures:
    """Line segments or triangles, each in one colour."""

    corners: np.ndarray  # (N, 2 or 3, 3)
    colours: np.ndarray  # (N, 4) uint8


@dataclass(frozen=True, eq=False)
class Shadow:
    corners: np.ndarray  # (4, 3): of the picture's top left, top right, bottom right, bottom left
    opacity: np.ndarray  # (SHADOW_CELLS, SHADOW_CELLS) in 0..1


def grid(scene: Scene, palette: Palette) -> Figures:
    """Segments that fade with the distance from the middle."""
    reach = scene.floor_reach or 1.3 * scene.radius
    step = 0.25 * 2.0 ** np.floor(np.log2(reach) - 0.3)
    count = int(reach / step)
    across, along = np.meshgrid(
        np.arange(-count, count + 1) * step, np.linspace(-reach, reach, 25), indexing="ij"
    )
    lines = np.concatenate([np.dstack([across, along]), np.dstack([along, across])])
    segments = np.stack([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 2, 2)
    strength = 1 - np.linalg.norm(segments.mean(axis=1), axis=1) / reach
    shown = strength > 0
    return _figures(
        scene, segments[shown] + scene.centre[::2], palette.grid, 0.17 * strength[shown]
    )


def marks(scene: Scene, palette: Palette) -> Figures:
    """The triangles of the ring and of the front arrow."""
    pieces: list[tuple[np.ndarray, float]] = [(np.empty((0, 3, 2)), 1)]
    if scene.ring:
        angles = np.linspace(0, 2 * np.pi, 65)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        outer, inner = 0.7 * circle, (0.7 - 0.006 * max(scene.radius, 2)) * circle
        for corners, opacity in (
            ((0 * inner[1:], inner[:-1], inner[1:]), 0.15),
            ((inner[:-1], outer[:-1], outer[1:]), 1),
            ((inner[:-1], outer[1:], inner[1:]), 1),
        ):
            pieces.append((np.stack(corners, axis=1) + scene.ring, opacity))
    if scene.front_arrow:
        pieces.append((_by_arrow(scene, _ARROW), 1))
    opacities = np.concatenate([np.full(len(flat), opacity) for flat, opacity in pieces])
    return _figures(scene, np.concatenate([flat for flat, _ in pieces]), palette.accent, opacities)


def arrow_caption(scene: Scene) -> np.ndarray:
    """Where the front arrow's name goes."""
    return _on_floor(scene, _by_arrow(scene, _ARROW_CAPTION))


def shadow(item: Item, floor: float) -> Shadow | None:
    """Soft and straight below the shape, darkest where the shape is nearest to the floor."""
    if not (item.shadow and len(item.shape.vertices)):
        return None
    placement = item.placement()
    points = placement[:3, :3] @ shadow_points(item) + placement[:3, 3:]
    low, high = points.min(axis=1), points.max(axis=1)
    size = max((high - low).max(), 1e-9)
    corners = (low + high) / 2 + 0.72 * size * _SQUARE
    corners[:, 1] = floor
    x, z = ((points[::2] - corners[0, ::2, None]) * (SHADOW_CELLS / 1.44 / size)).astype(int)
    darkness = np.zeros(SHADOW_CELLS**2)
    nearness = np.exp(np.minimum(floor - points[1], 0) * (1.6 / size))
    np.maximum.at(darkness, z * SHADOW_CELLS + x, nearness)
    soft = _BLUR @ darkness.reshape(SHADOW_CELLS, -1) @ _BLUR
    return Shadow(corners, 0.55 * np.tanh(1.6 * soft))


def shadow_points(item: Item) -> np.ndarray:
    """(3, N), spread by area: a table top has vertices at its corners only."""
    shape = item.shape
    if item.smooth or not shape.is_mesh:
        return shape.vertices[:: len(shape.vertices) // _SHADOW_POINTS + 1].T
    # Kept for as long as the faces are, so that the frames of a morph share them.
    if (key := id(shape.faces)) not in _sampled_corners:
        areas = shape.face_areas().cumsum()
        evenly = np.linspace(0, areas[-1], _SHADOW_POINTS)
        _sampled_corners[key] = shape.faces[np.searchsorted(areas, evenly)]
        weakref.finalize(shape.faces, _sampled_corners.pop, key, None)
    return np.einsum("nc,ncx->xn", _WEIGHTS, shape.vertices[_sampled_corners[key]])


def _by_arrow(scene: Scene, flat: np.ndarray) -> np.ndarray:
    return flat * 0.02 * scene.radius**0.55 + scene.front_arrow


def _on_floor(scene: Scene, flat: np.ndarray) -> np.ndarray:
    return np.insert(flat, 1, scene.floor or 0.0, axis=-1)


def _figures(scene: Scene, flat: np.ndarray, colour: str, opacities: np.ndarray) -> Figures:
    colours = np.column_stack([np.tile(rgb(colour), (len(flat), 1)), opacities])
    return Figures(_on_floor(scene, flat), (255 * colours).round().astype(np.uint8))
