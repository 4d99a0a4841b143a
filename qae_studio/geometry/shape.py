"""What reading a file gives: geometry to measure, and optionally colours to draw."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np


def _no_faces() -> np.ndarray:
    return np.empty((0, 3), np.int32)


class Finish(NamedTuple):
    """A material, other than its colour."""

    name: str = ""
    opacity: float = 1.0
    uses_alpha: bool = False  # whether the texture's alpha is its opacity


@dataclass(frozen=True, eq=False)
class Part:
    """A piece of a shape with one material, in the shape's coordinates. Never measured."""

    vertices: np.ndarray  # (V, 3)
    faces: np.ndarray  # (F, 3), empty for points
    colour: tuple[float, float, float] | None = None  # sRGB in 0..1
    vertex_colours: np.ndarray | None = None  # (V, 3) uint8
    uv: np.ndarray | None = None  # (V, 2), v = 0 at the bottom of the image
    texture: bytes | None = None  # an image file's bytes
    # These are read only for a conversion.
    normals: np.ndarray | None = None  # (V, 3), as authored, of any length
    name: str = ""  # of the object that it belongs to
    finish: Finish = field(default_factory=Finish)


@dataclass(frozen=True, eq=False)
class Shape:
    """Triangles or points, after node transforms, in the file's own axes and units."""

    vertices: np.ndarray  # (V, 3) float64
    faces: np.ndarray = field(default_factory=_no_faces)  # (F, 3), empty for points
    declared_up: str | None = None  # "+Y", "+Z", ... where the file or its format states one
    cell_size: float = 0.0  # above zero, the points are centres of solid cubes this wide
    parts: tuple[Part, ...] = ()  # empty unless appearance was asked for and the file has one
    normals: np.ndarray | None = None  # (V, 3), of points that were sampled from a surface
    declared_front: str | None = None  # the way the file says that its shapes face, as FBX does
    # (S, 3): corners of the lines and points beside the faces. They are guides more often than
    # parts, so they neither pose the shape nor hold it off the floor.
    strokes: np.ndarray | None = None
    unit: float | None = None  # metres in one unit of `vertices`, if the file or its format says

    @property
    def is_mesh(self) -> bool:
        return len(self.faces) > 0

    def used_vertices(self) -> np.ndarray:
        """The vertices that are drawn: a stray one that no face uses must not move the bounds."""
        if not self.is_mesh:
            return self.vertices
        used = np.zeros(len(self.vertices), bool)
        used[self.faces] = True
        return self.vertices if used.all() else self.vertices[used]

    def bounds(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner."""
        axes = self.used_vertices().T
        margin = self.cell_size / 2
        return np.array([[a.min() - margin for a in axes], [a.max() + margin for a in axes]])

    def extents(self) -> np.ndarray:
        low, high = self.bounds()
        return high - low

    def extents_with_strokes(self) -> np.ndarray:
        if self.strokes is None:
            return self.extents()
        return np.ptp(np.vstack([self.bounds(), self.strokes]), axis=0)

    def face_areas(self) -> np.ndarray:
        areas = np.empty(len(self.faces))
        chunk = 1 << 17  # bounds the temporaries on meshes of millions of triangles
        for start in range(0, len(areas), chunk):
            a, b, c = (self.vertices[index] for index in self.faces[start : start + chunk].T)
            areas[start : start + chunk] = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        return areas

    def moved(self, matrix: np.ndarray) -> "Shape":
        """A copy under a 3×3 or 4×4 matrix that acts on column vectors."""
        shift = matrix[:3, 3] if len(matrix) == 4 else 0.0

        def move(points: np.ndarray) -> np.ndarray:
            return points @ matrix[:3, :3].T + shift

        def turn(normals: np.ndarray | None) -> np.ndarray | None:
            return None if normals is None else normals @ matrix[:3, :3].T

        parts = tuple(
            replace(part, vertices=move(part.vertices), normals=turn(part.normals))
            for part in self.parts
        )
        normals = turn(self.normals)
        strokes = None if self.strokes is None else move(self.strokes)
        return replace(
            self, vertices=move(self.vertices), parts=parts, normals=normals, strokes=strokes
        )
