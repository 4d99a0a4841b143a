"""Depth maps and masks of shapes, from the one view that the 2D models use.

A depth map is float32 (SIZE, SIZE): 0 where there is nothing, and from FARTHEST to 1 for the
nearest surface. Pixels are (x right, y down), with (0, 0) the centre of the top left one.
The window imports this before its first paint, so SciPy is imported only where it is used.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qae_studio.geometry.frames import declared_frame
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.viewing import cell_faces, view_from
from qae_studio.geometry.zbuffer import ZBuffer

SIZE = 64
CENTRE = (SIZE - 1) / 2
RADIUS = 30.0  # of the circle that a shape fills; the rest is room for resampling to spread into
FARTHEST = 0.4
SUBPIXELS = 4  # along each side of a pixel
VIEW = view_from(35, 22)

_CHUNK = 1 << 17
_MOST_DOTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Camera:
    """An orthographic view of a shape, in that shape's own coordinates."""

    axes: np.ndarray  # (3, 3), rows right, down and away
    centre: np.ndarray  # (3,), seen at the middle of the picture
    scale: float  # pixels in one of the shape's units

    def project(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) points to (N, 3): x, y and the distance behind `centre`, all in pixels."""
        return (points - self.centre) @ self.axes.T * self.scale + [CENTRE, CENTRE, 0]

    def unproject(self, projected: np.ndarray) -> np.ndarray:
        return (projected - [CENTRE, CENTRE, 0]) / self.scale @ self.axes + self.centre


@dataclass(frozen=True, eq=False)
class Rendering:
    depth: np.ndarray
    camera: Camera
    distances: np.ndarray  # at each subpixel, as Camera.project gives them; infinite for none

    @property
    def mask(self) -> np.ndarray:
        return self.depth > 0

    def lift(self, pixels: np.ndarray) -> np.ndarray:
        """(N, 2) pixels to (N, 3) points on the surface. One that misses it goes to the outline."""
        from scipy.spatial import KDTree

        rows, columns = np.nonzero(np.isfinite(self.distances))
        drawn = (np.column_stack([columns, rows]) + 0.5) / SUBPIXELS - 0.5
        gaps, nearest = KDTree(drawn, balanced_tree=False).query(pixels)
        places = np.where(gaps[:, None] < 1 / SUBPIXELS, pixels, drawn[nearest])
        behind = self.distances[rows[nearest], columns[nearest]]
        return self.camera.unproject(np.column_stack([places, behind]))


def render_depth(shape: Shape, rotation: np.ndarray | None = None) -> Rendering:
    """`rotation` stands the shape up first, +Y up and front +Z; the camera keeps its own axes."""
    view = VIEW if rotation is None else VIEW @ rotation
    if shape.cell_size > 0:
        cells = cell_faces(shape, view)
        shape = Shape(cells.vertices, cells.faces)
    axes = view * [[1], [-1], [-1]]
    origin = shape.bounds().mean(axis=0)
    seen = (shape.used_vertices() - origin) @ axes.T
    middle, radius = enclosing_circle(seen[:, :2])
    # A cloud's points are drawn as discs, which have to fit as well.
    dot = 0.0 if shape.is_mesh else min(_spacing(seen), radius / 16)
    camera = Camera(axes, origin + middle @ axes[:2], RADIUS / (radius + dot or 1.0))

    points = (camera.project(shape.vertices) + np.array([0.5, 0.5, 0])) * SUBPIXELS
    reach = np.abs(seen[:, 2]).max() * camera.scale * SUBPIXELS
    buffer = ZBuffer(SIZE * SUBPIXELS, -reach, reach)
    if shape.is_mesh:
        buffer.draw_triangles(points, shape.faces)
        for start in range(0, len(shape.faces), _CHUNK):
            corners = points[shape.faces[start : start + _CHUNK]]
            most = _MOST_DOTS * len(corners) // len(shape.faces)
            buffer.draw_points(_along_slivers(corners, most), 0)
    else:
        buffer.draw_points(points, dot * camera.scale * SUBPIXELS)
    distances = (buffer.depth / SUBPIXELS).astype(np.float32)
    return Rendering(from_subpixels(-distances, np.isfinite(distances)), camera, distances)


def depth_map(shape: Shape) -> np.ndarray:
    """Of a shape that stands upright as its own format sees it."""
    return render_depth(shape, declared_frame(shape).matrix.T).depth


def mask_of(depth: np.ndarray) -> np.ndarray:
    """A mask in the form of a depth map: 1 on the shape and 0 elsewhere."""
    return (depth > 0).astype(np.float32)


def as_bytes(depth: np.ndarray) -> np.ndarray:
    """uint8, as files and training sets keep it."""
    return np.rint(255.0 * depth.clip(0, 1)).astype(np.uint8)


def from_subpixels(nearness: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """The depth map of an image SUBPIXELS times as fine, whose `nearness` is in any unit."""
    from skimage.morphology import skeletonize

    def sums(image: np.ndarray) -> np.ndarray:
        return image.reshape(SIZE, SUBPIXELS, SIZE, SUBPIXELS).sum(axis=(1, 3))

    counts = sums(drawn)
    # The skeleton keeps a leg that is too thin to cover half of any pixel.
    mask = (2 * counts >= SUBPIXELS**2) | (sums(skeletonize(drawn) & drawn) > 0)
    return stretched(sums(np.where(drawn, nearness, 0)) / counts.clip(1), mask)


def stretched(nearness: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The values under `mask` spread from FARTHEST to 1, in the 255 steps that a file keeps."""
    depth = np.zeros(mask.shape, np.float32)
    if mask.any():
        values = nearness[mask]
        flat = np.ptp(values) <= 1e-5 * np.abs(values).max()
        behind = 0 if flat else (values.max() - values) / np.ptp(values)
        depth[mask] = np.rint(255 * (1 - behind * (1 - FARTHEST))) / 255
    return depth


def enclosing_circle(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Centre and radius of the smallest circle around (N, 2) points: it turns as they do."""
    plane = points[:, 0] + 1j * points[:, 1]
    support, centre, radius = (plane[0],), plane[0], 0.0
    for _ in range(100):  # a handful of rounds settle it
        gaps = np.abs(plane - centre)
        if gaps.max() <= radius * (1 + 1e-9):
            break
        newest = plane[gaps.argmax()]
        held = np.array([newest, *support])
        options = [(newest, *rest) for size in (1, 2) for rest in combinations(support, size)]
        centres = np.array([_circumcentre(*option) for option in options])
        radii = np.abs(held - centres[:, None]).max(axis=1)
        support, centre, radius = options[radii.argmin()], centres[radii.argmin()], radii.min()
    return np.array([centre.real, centre.imag]), float(np.abs(plane - centre).max())


def _circumcentre(a: complex, b: complex, c: complex | None = None) -> complex:
    if c is None or (ratio := (c - a) / (b - a)).imag == 0:
        return (a + b) / 2
    return a + (b - a) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)


def _spacing(points: np.ndarray) -> float:
    """The radius of discs that close the gaps between a cloud's points."""
    from scipy.spatial import KDTree

    from qae_studio.geometry.sampling import spread_indices

    probes = points[spread_indices(len(points), 200)]
    gaps = KDTree(points, balanced_tree=False).query(probes, [min(5, len(points))])[0]
    return 0.8 * float(np.median(gaps))


def _along_slivers(corners: np.ndarray, most: int) -> np.ndarray:
    """Dots along the faces so narrow that they may pass between the subpixels' centres."""
    edges = np.diff(corners, axis=1)
    lengths = np.hypot(edges[..., 0], edges[..., 1])
    twice_area = np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])
    narrow = twice_area <= lengths.max(axis=1)
    starts, edges = corners[narrow, :2].reshape(-1, 3), edges[narrow].reshape(-1, 3)
    lengths = lengths[narrow].ravel() + 1e-9
    ends, total = lengths.cumsum(), lengths.sum()
    count = min(int(np.ceil(total)), most)
    along = (np.arange(count) + 0.5) * total / max(count, 1)
    edge = np.searchsorted(ends, along)
    return starts[edge] + edges[edge] * (1 - (ends[edge] - along) / lengths[edge])[:, None]
