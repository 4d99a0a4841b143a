"""What a picture shows, and from where: the same immutable values on screen and in a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qae_studio.geometry.shape import Shape
from qae_studio.geometry.viewing import view_from

FIELD_OF_VIEW = 12.0  # degrees, from the top of the view to the bottom
SLOPE = float(np.tan(np.radians(FIELD_OF_VIEW / 2)))


@dataclass(frozen=True, eq=False)
class Item:
    """A shape in a scene. Give a new `shape` or `colours` to change it, and never edit the arrays.

    A new shape that has the old one's very `faces` array is updated in place, which is fast.
    """

    shape: Shape
    matrix: np.ndarray | None = None  # 3×3 or 4×4, into the scene
    colour: str | None = None  # None: the shape's own colours, or else the theme's
    colours: np.ndarray | None = None  # (V, 3) uint8, one for each of shape.vertices
    smooth: bool = False  # for closed surfaces that face outward; otherwise edges stay sharp
    opacity: float = 1.0
    shadow: bool = True
    is_open: bool = False  # though `smooth`, it shows both sides of its faces

    def same_as(self, other: "Item") -> bool:
        same_data = self.shape is other.shape and self.colours is other.colours
        looks = [
            (each.colour, each.smooth, each.opacity, each.shadow, each.is_open)
            for each in (self, other)
        ]
        return (
            same_data
            and looks[0] == looks[1]
            and np.array_equal(self.placement(), other.placement())
        )

    def placement(self) -> np.ndarray:
        placement = np.eye(4)
        if self.matrix is not None:
            placement[: len(self.matrix), : len(self.matrix)] = self.matrix
        return placement

    def lowest(self) -> float:
        """The height of a floor that it would stand on."""
        up = self.placement()[1]
        heights = self.shape.vertices @ up[:3] - self.shape.cell_size / 2 * np.abs(up[:3]).sum()
        return float(heights.min() + up[3]) if len(heights) else Scene.floor or 0.0


@dataclass(frozen=True)
class Camera:
    """A turntable about +Y. At no azimuth and no elevation it looks at the front, from +Z."""

    azimuth: float = 35.0
    elevation: float = 20.0
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)  # in heights of the view

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3): from the scene to the viewer's axes, which are right, up and towards them."""
        return view_from(self.azimuth, self.elevation)

    def orbited(self, azimuth: float, elevation: float) -> "Camera":
        elevation = min(max(self.elevation + elevation, -89.0), 89.0)
        return replace(self, azimuth=self.azimuth + azimuth, elevation=elevation)


@dataclass(frozen=True)
class Label:
    position: tuple[float, float, float]
    text: str


@dataclass(frozen=True, eq=False)
class Scene:
    """The camera frames a ball, which by default holds a shape that fills the unit cube."""

    items: Mapping[str, Item] = field(default_factory=dict)
    camera: Camera = Camera()
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    radius: float = 0.78
    flatness: float = 1.0  # below 1, the ball is only this much as tall on screen as it is wide
    floor: float | None = -0.5  # its height
    floor_reach: float | None = None  # where its grid has faded; by default, just past the ball
    front_arrow: tuple[float, float] | None = None  # (x, z) of its tail
    ring: tuple[float, float] | None = None  # (x, z) of a mark on the floor
    labels: tuple[Label, ...] = ()

    def setting(self) -> dict[str, Any]:
        """Every field but the items."""
        setting = {name: value for name, value in vars(self).items() if name != "items"}
        return setting | {"centre": tuple(self.centre)}

    def same_as(self, other: "Scene") -> bool:
        if self.items.keys() != other.items.keys() or self.setting() != other.setting():
            return False
        return all(item.same_as(other.items[name]) for name, item in self.items.items())


class Projection:
    """Where a scene's points fall in a picture. Both renderers and the mouse follow it."""

    def __init__(self, scene: Scene, width: float, height: float) -> None:
        camera = scene.camera
        self.rotation = camera.rotation
        self.middle = np.array([width, height]) / 2
        self.focal = height / 2 / SLOPE  # in pixels
        half_height = scene.radius * max(scene.flatness, height / width) / camera.zoom
        self.distance = half_height / SLOPE
        self.near = 0.05 * self.distance  # nothing is drawn at a smaller depth
        self.target = scene.centre - 2 * half_height * np.array([*camera.pan, 0]) @ self.rotation
        self.eye = self.target + self.distance * self.rotation[2]

    def depths(self, points: np.ndarray) -> np.ndarray:
        return (self.eye - points) @ self.rotation[2]

    def seen(self, points: np.ndarray, placement: np.ndarray | None = None) -> np.ndarray:
        """In the viewer's axes, from the eye. `placement` takes the points into the scene first."""
        if placement is None:
            return (points - self.eye) @ self.rotation.T
        return points @ (self.rotation @ placement[:3, :3]).T + self.seen(placement[:3, 3])

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) to (..., 2), x to the right and y down."""
        return self.pixels_of_seen(self.seen(points))

    def pixels_of_seen(self, seen: np.ndarray) -> np.ndarray:
        depths = np.maximum(-seen[..., 2:], self.near)
        return self.middle + seen[..., :2] * (self.focal, -self.focal) / depths

    def ray(self, x: float, y: float) -> np.ndarray:
        """The direction from the eye through a pixel. One step of it is one unit of depth."""
        right, down = ((x, y) - self.middle) / self.focal
        return np.array([right, -down, -1.0]) @ self.rotation
