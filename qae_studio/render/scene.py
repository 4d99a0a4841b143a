"""What a 3D view shows, as immutable values that are safe to hand to the drawing thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qae_studio.geometry.shape import Shape

FIELD_OF_VIEW = 12.0  # degrees, from the top of the view to the bottom


@dataclass(frozen=True, eq=False)
class Item:
    """A shape in a scene. It is uploaded again only when `shape` or `colours` is a new object."""

    shape: Shape
    matrix: np.ndarray | None = None  # 3×3 or 4×4, into the scene
    colour: str | None = None  # None: the shape's own colours, or else the theme's
    colours: np.ndarray | None = None  # (V, 3) uint8, one for each of shape.vertices
    smooth: bool = False  # for closed surfaces that face outward; otherwise edges stay sharp
    opacity: float = 1.0
    shadow: bool = True

    def same_as(self, other: "Item") -> bool:
        same_data = self.shape is other.shape and self.colours is other.colours
        looks = [(each.colour, each.smooth, each.opacity, each.shadow) for each in (self, other)]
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
        azimuth, elevation = np.radians([self.azimuth, self.elevation])
        right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
        level = np.array([np.sin(azimuth), 0, np.cos(azimuth)])
        towards = level * np.cos(elevation) + np.array([0, np.sin(elevation), 0])
        return np.array([right, np.cross(towards, right), towards])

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
    """Where a scene's points fall in a picture. VTK and the painter both follow it."""

    def __init__(self, scene: Scene, width: float, height: float) -> None:
        camera = scene.camera
        self.rotation = camera.rotation
        self._middle = np.array([width, height]) / 2
        slope = np.tan(np.radians(FIELD_OF_VIEW / 2))
        self._focal = height / 2 / slope
        half_height = scene.radius * max(scene.flatness, height / width) / camera.zoom
        self.distance = half_height / slope
        self.target = scene.centre - 2 * half_height * np.array([*camera.pan, 0]) @ self.rotation
        self.eye = self.target + self.distance * self.rotation[2]

    def depths(self, points: np.ndarray) -> np.ndarray:
        return (self.eye - points) @ self.rotation[2]

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) to (..., 2), x to the right and y down."""
        seen = (points - self.eye) @ self.rotation.T
        return self._middle + seen[..., :2] * (self._focal, -self._focal) / -seen[..., 2:]
