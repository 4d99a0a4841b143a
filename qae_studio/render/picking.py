"""What lies under a pixel. It is worked out from the scene, so it needs no frame to be drawn."""

from dataclasses import dataclass

import numpy as np

from qae_studio.render.look import point_size
from qae_studio.render.scene import Item, Projection, Scene

_REACH = 4.0  # pixels, within which even the smallest point of a cloud is found


@dataclass(frozen=True, eq=False)
class Hit:
    name: str  # the item's
    point: np.ndarray  # in the scene
    local: np.ndarray  # the same point, in the coordinates of the item's shape
    normal: np.ndarray  # in the scene, of length 1, on the viewer's side
    vertex: int  # the face's nearest corner, a cloud's point or a grid's cell
    face: int | None = None  # into shape.faces; None for a cloud or a grid
    weights: np.ndarray | None = None  # (3,), of that face's corners


def pick(scene: Scene, view: Projection, x: float, y: float) -> Hit | None:
    """The nearest item at a pixel, translucent or not, from either side of a face."""
    hits = []
    for name, item in scene.items.items():
        if len(item.shape.vertices):
            find = _on_mesh if item.shape.is_mesh else _on_cell if item.shape.cell_size else _on_dot
            hits.append(find(name, item, view, np.array([x, y])))
    return min(filter(None, hits), key=lambda hit: float(view.depths(hit.point)), default=None)


def _on_mesh(name: str, item: Item, view: Projection, pixel: np.ndarray) -> Hit | None:
    shape, placement, ray = item.shape, item.placement(), view.ray(*pixel)
    # Sheared so that the ray is the z axis, a face is hit if its outline holds the origin.
    shear = view.rotation.copy()
    shear[:2] += np.outer(view.rotation[:2] @ ray, view.rotation[2])
    x, y, z = shear @ placement[:3, :3] @ shape.vertices.T
    dx, dy, dz = shear @ (placement[:3, 3] - view.eye)
    x, y, z = x + dx, y + dy, z + dz
    sides = (x >= 0) | (x <= 0) << np.uint8(1) | (y >= 0) << np.uint8(2) | (y <= 0) << np.uint8(3)
    if np.bitwise_or.reduce(sides) != 15:
        return None
    a, b, c = shape.faces.T
    around = np.flatnonzero(sides[a] | sides[b] | sides[c] == 15)
    corners = shape.faces[around]
    after, before = corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]
    areas = x[after] * y[before] - x[before] * y[after]
    with np.errstate(divide="ignore", invalid="ignore"):  # a face seen edge on is not hit
        weights = areas / areas.sum(axis=1, keepdims=True)
        depths = -(weights * z[corners]).sum(axis=1)
    inside = np.flatnonzero((weights >= -1e-9).all(axis=1) & (depths > view.near))
    if not len(inside):
        return None
    best = inside[depths[inside].argmin()]
    triangle = shape.vertices[corners[best]].astype(float)
    normal = np.cross(*(triangle[1:] - triangle[0]) @ placement[:3, :3].T)
    vertex = int(corners[best, weights[best].argmax()])
    local = weights[best] @ triangle
    point = _placed(local, placement)
    return Hit(name, point, local, _facing(normal, ray), vertex, int(around[best]), weights[best])


def _on_cell(name: str, item: Item, view: Projection, pixel: np.ndarray) -> Hit | None:
    shape, placement, ray = item.shape, item.placement(), view.ray(*pixel)
    inverse = np.linalg.inv(placement)
    origin, direction = _placed(view.eye, inverse), inverse[:3, :3] @ ray
    direction[direction == 0] = 1e-30
    middles, reach = (shape.vertices - origin) / direction, shape.cell_size / 2 / np.abs(direction)
    enters = (middles - reach).max(axis=1)
    crossed = np.flatnonzero((enters <= (middles + reach).min(axis=1)) & (enters > view.near))
    if not len(crossed):
        return None
    cell = int(crossed[enters[crossed].argmin()])
    local = origin + enters[cell] * direction
    normal = inverse[(middles[cell] - reach).argmax(), :3]
    return Hit(name, _placed(local, placement), local, _facing(normal, ray), cell)


def _on_dot(name: str, item: Item, view: Projection, pixel: np.ndarray) -> Hit | None:
    """The nearest dot that covers the pixel, or else the one that comes closest to it."""
    placement, ray = item.placement(), view.ray(*pixel)
    seen = view.seen(item.shape.vertices, placement)
    misses = np.linalg.norm(view.pixels_of_seen(seen) - pixel, axis=1)
    misses[-seen[:, 2] <= view.near] = np.inf
    covering = np.flatnonzero(misses <= point_size(item, view, 1) / 2)
    if not len(covering) and misses.min() > _REACH:
        return None
    dot = int(covering[seen[covering, 2].argmax()] if len(covering) else misses.argmin())
    local = item.shape.vertices[dot].astype(float)
    return Hit(name, _placed(local, placement), local, _facing(ray, ray), dot)


def _placed(point: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return matrix[:3, :3] @ point + matrix[:3, 3]


def _facing(normal: np.ndarray, ray: np.ndarray) -> np.ndarray:
    return normal / np.linalg.norm(normal) * (-1 if normal @ ray > 0 else 1)
