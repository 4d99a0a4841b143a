"""Guesses at a shape's own axes, each of which leaves only a choice among the 24 cube rotations.

No one cue suits every shape: flat faces do for furniture, the mirror plane with the line of the
body for airplanes, and the side that it can stand on for curved chairs and cars.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy

from qae_studio.geometry.cube import ROTATIONS, nearest_rotation, turn_degrees
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.shape import Shape

_SAME_DEGREES = 1.5
_FLAT_DEGREES = 1.5
_FAR_FLATTER = 10
_MOST_FLATNESS = 2 / 3
_QUARTER_TURN = np.radians(np.arange(90.0))


@dataclass(frozen=True, eq=False)
class Axes:
    rotation: np.ndarray  # (3, 3): from the shape's coordinates to these axes
    flatness: float  # share of the surface that faces along them, the most-faced axis aside
    cue: str


class AxisFinder:
    def __init__(self, cloud: Shape) -> None:
        """`cloud` comes from `voxels.simplify`."""
        low, high = cloud.bounds()
        self.points = (cloud.vertices - (low + high) / 2) / (high - low).max()
        self._some = self.points[spread_indices(len(self.points), 3000)]
        self._normals = self._surface_normals(cloud)

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return scipy.spatial.KDTree(self._some, balanced_tree=False)

    def axes(self, rotation: np.ndarray, cue: str) -> Axes:
        along = np.abs(self._normals @ rotation.T) > np.cos(np.radians(_FLAT_DEGREES))
        shares = along.mean(axis=0)
        return Axes(rotation, float(shares.sum() - shares.max()), cue)

    @cached_property
    def faced(self) -> list[Axes]:
        """The guesses that come from flat faces alone, which are the quickest to make."""
        return [self.axes(frame, "faces") for frame in self._face_frames()]

    def about(self, up: np.ndarray, cue: str) -> Axes:
        """With this up, and the other two along the faces that stand round it."""
        plane = _plane(up)
        return self.axes(_frame(plane, self._faced_angle(plane)), cue)

    def guesses(self) -> list[Axes]:
        """All different. The first is the file's own axes."""
        faces = [axes.rotation for axes in self.faced]
        mirror = self._mirror_normal(faces)
        proposals = [(np.eye(3), "file"), *((frame, "faces") for frame in faces)]
        proposals += self._frames_about(mirror)
        proposals.append((self._principal_axes, "spread"))
        kept: list[Axes] = []
        for rotation, cue in proposals:
            if all(degrees_off(rotation @ other.rotation.T) > _SAME_DEGREES for other in kept):
                kept.append(self.axes(rotation, cue))
        return kept

    def _surface_normals(self, cloud: Shape) -> np.ndarray:
        if cloud.normals is not None and cloud.normals.any():
            return cloud.normals[spread_indices(len(cloud.normals), 1500)].astype(float)
        probes = self._some[spread_indices(len(self._some), 500)]
        around = self._some[self._tree.query(probes, min(14, len(self._some)))[1]]
        around = around - around.mean(axis=1, keepdims=True)
        return np.linalg.eigh(around.mT @ around)[1][:, :, 0]

    @cached_property
    def _principal_axes(self) -> np.ndarray:
        return _proper(np.linalg.eigh(np.cov(self.points.T))[1].T)

    def _face_frames(self) -> list[np.ndarray]:
        """Frames on the directions that most of the surface faces."""
        normals = self._normals
        seeds = normals[spread_indices(len(normals), 120)]
        support = _kernel(np.abs(seeds @ normals.T), 4).sum(axis=1)
        frames = []
        for _ in range(3):
            axis = seeds[support.argmax()]
            support[np.abs(seeds @ axis) > np.cos(np.radians(6))] = -1
            if axis.any():
                plane = _plane(axis)
                frames.append(self._settled(_frame(plane, self._faced_angle(plane))))
        return frames

    def _faced_angle(self, plane: np.ndarray) -> float:
        flat = self._normals @ plane[1:].T
        weights = _kernel(np.linalg.norm(flat, axis=1), 15)
        angles = np.arctan2(flat[:, 1], flat[:, 0])
        counts = np.bincount(np.degrees(angles).round().astype(int) % 90, weights, 90)
        peak = _QUARTER_TURN[(_near_angles() @ counts).argmax()]
        offsets = (angles - peak + np.pi / 4) % (np.pi / 2) - np.pi / 4
        weights = weights * _kernel(np.cos(offsets), 1.5)
        return float(peak + weights @ offsets / max(weights.sum(), 1e-9))

    def _settled(self, frame: np.ndarray) -> np.ndarray:
        """Turned a little, to lie exactly on the faces that are nearly along it."""
        for degrees in (3, 1, 0.3):
            along = self._normals @ frame.T
            pull = (_kernel(np.abs(along), degrees) * np.sign(along)).T @ self._normals
            left, _, right = np.linalg.svd(pull + 1e-3 * frame)
            frame = left @ right
        return _proper(frame)

    def _mirror_normal(self, faces: list[np.ndarray]) -> np.ndarray:
        probes = self._some[spread_indices(len(self._some), 120)]
        centre = self.points.mean(axis=0)
        principal = self._principal_axes
        # Where two spreads are equal, the principal axes lie anywhere in their plane.
        diagonals = [principal[i] + s * principal[i + 1] for i in (0, 1) for s in (1, -1)]
        starts = np.vstack([principal, *faces[:2], np.array(diagonals) / 2**0.5])

        def reflect(normal: np.ndarray, offset: float) -> tuple[np.ndarray, np.ndarray]:
            mirrored = probes - 2 * (probes @ normal - offset)[:, None] * normal
            gaps, partners = self._tree.query(mirrored, distance_upper_bound=0.12)
            return np.minimum(gaps, 0.12), partners

        def refined(normal: np.ndarray) -> tuple[float, np.ndarray]:
            offset = float(centre @ normal)
            gaps, partners = reflect(normal, offset)
            for _ in range(4):
                paired = gaps <= min(np.quantile(gaps, 0.9), 0.119)
                if paired.sum() < 10:
                    break
                ours, theirs = probes[paired], self._some[partners[paired]]
                middle = (ours + theirs).mean(axis=0) / 2
                moments = (ours - middle).T @ (theirs - middle)
                normal = np.linalg.eigh(moments + moments.T)[1][:, 0]
                offset = float(middle @ normal)
                gaps, partners = reflect(normal, offset)
            return float(gaps.mean()), normal

        misfits = [reflect(normal, centre @ normal)[0].mean() for normal in starts]
        best = np.argsort(misfits)[:3]
        # The best start stands unrefined too: on a truly symmetric shape it is already exact.
        fits = [(0.95 * misfits[best[0]], starts[best[0]]), *(refined(starts[i]) for i in best)]
        return min(fits, key=lambda fit: fit[0])[1]

    def _frames_about(self, mirror: np.ndarray) -> list[tuple[np.ndarray, str]]:
        plane = _plane(mirror)
        side_view = self._some @ plane[1:].T
        angles = {"mirror faces": self._faced_angle(plane), "mirror line": _line_angle(side_view)}
        outline = self.points[spread_indices(len(self.points), 12000)] @ plane[1:].T
        angles |= _outline_angles(outline)
        return [(_frame(plane, angle), cue) for cue, angle in angles.items()]


def degrees_off(rotation: np.ndarray) -> float:
    """How far a rotation is from the nearest cube rotation."""
    return float(turn_degrees(rotation @ ROTATIONS[nearest_rotation(rotation)].T))


def untilted(rotation: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    return scipy.spatial.transform.Rotation.from_rotvec(-tilt).as_matrix() @ rotation


def flattest(guesses: list[Axes]) -> Axes:
    """The file's axes, unless the flat faces leave no doubt that the shape is off them."""
    best = max(guesses, key=lambda axes: axes.flatness)
    return best if best.flatness > max(0.05, _FAR_FLATTER * guesses[0].flatness) else guesses[0]


def squared_up(cloud: Shape) -> Shape:
    finder = AxisFinder(cloud)
    if _FAR_FLATTER * finder.axes(np.eye(3), "file").flatness >= _MOST_FLATNESS:
        return cloud  # no guess could win, and guessing takes longer than all the rest of reading
    axes = flattest(finder.guesses())
    return cloud if axes.cue == "file" else cloud.moved(axes.rotation)


def footing(points: np.ndarray, upright: np.ndarray) -> float:
    """How broadly `AxisFinder.points` (3, N) rest on the floor: 0 on an edge, 1 on a base."""
    upright = upright.astype(points.dtype)
    heights = upright[1] @ points
    feet = upright[::2] @ points[:, heights < heights.min() + 0.006]
    if feet.shape[1] < 3:
        return 0.0
    return float(np.sqrt(np.clip(np.linalg.eigvalsh(np.cov(feet))[0] / 0.05**2, 0, 1)))


def _kernel(cosines: np.ndarray, degrees: float) -> np.ndarray:
    return np.exp(np.maximum((cosines - 1) / np.radians(degrees) ** 2, -30))


@cache
def _near_angles() -> np.ndarray:
    return _kernel(np.cos(4 * (_QUARTER_TURN[:, None] - _QUARTER_TURN)), 8)


def _proper(frame: np.ndarray) -> np.ndarray:
    return frame if np.linalg.det(frame) > 0 else -frame


def _plane(axis: np.ndarray) -> np.ndarray:
    """A right-handed frame whose first row is the axis."""
    axis = axis / np.linalg.norm(axis)
    across = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    across /= np.linalg.norm(across)
    return np.array([axis, across, np.cross(axis, across)])


def _frame(plane: np.ndarray, angle: float) -> np.ndarray:
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[1, 0, 0], [0, cosine, sine], [0, -sine, cosine]]) @ plane


def _line_angle(flat: np.ndarray) -> float:
    """The direction along which points (N, 2) line up most sharply."""
    angles = np.radians(np.arange(180.0))
    across = np.column_stack([-np.sin(angles), np.cos(angles)]) @ flat[::2].T
    bins = ((across + 1) * 50).astype(int) + 100 * np.arange(180)[:, None]
    counts = np.bincount(bins.ravel(), minlength=18000).reshape(180, 100)
    sharpness = np.square(counts[:, 1:] + counts[:, :-1]).sum(axis=1)
    return float(angles[(sharpness + np.roll(sharpness, 1) + np.roll(sharpness, -1)).argmax()])


def _outline_angles(flat: np.ndarray) -> dict[str, float]:
    """The edges of the hull of points (N, 2) that make the smallest box, and the longest ones."""
    if len(flat) < 4:
        return {}
    corners = flat[scipy.spatial.ConvexHull(flat, qhull_options="QJ").vertices]
    edges = np.roll(corners, -1, axis=0) - corners
    angles = np.arctan2(edges[:, 1], edges[:, 0])
    along = corners @ np.array([np.cos(angles), np.sin(angles)])
    across = corners @ np.array([-np.sin(angles), np.cos(angles)])
    smallest = (np.ptp(along, axis=0) * np.ptp(across, axis=0)).argmin()
    longest = np.argsort(-np.linalg.norm(edges, axis=1))[:3]
    return {"mirror box": angles[smallest]} | {
        f"mirror edge {rank + 1}": angles[edge] for rank, edge in enumerate(longest)
    }
