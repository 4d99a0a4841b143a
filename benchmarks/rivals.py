"""What people would use instead of a learned model. Each is told the category.

A rival takes a cloud from `voxels.simplify` and gives the rotation that it thinks sets it upright.
"""

from collections.abc import Callable, Iterable
from importlib.util import find_spec

import numpy as np
import torch
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import voxelise
from qae_studio.learning.coalign import DESCRIPTOR_SIZE, describe, likeness

Rival = Callable[[Shape], np.ndarray]


class Rivals:
    """For one category. The reference is its most typical training shape."""

    def __init__(self, training: Iterable[Shape]) -> None:
        described = [(_describe(cloud), _points(cloud, 1000)) for cloud in training]
        self._descriptors = torch.cat([descriptor for descriptor, _ in described])
        typical = int((self._descriptors @ self._descriptors.mean(dim=0)).argmax())
        self._reference = described[typical][1]
        self._tree = KDTree(self._reference)
        self._signature = _signature(self._reference)

    def all(self, any_rotation: bool) -> dict[str, Rival]:
        """The methods that only choose among 24 get the smallest box's axes for a free turn."""

        def on_box(choose: Rival) -> Rival:
            def rival(cloud: Shape) -> np.ndarray:
                axes = smallest_box(_points(cloud, 4000))
                return choose(cloud.moved(axes)) @ axes

            return rival if any_rotation else choose

        rivals = {
            "PCA": lambda cloud: self._by_moments(cloud, principal_axes),
            "smallest box": lambda cloud: self._by_moments(cloud, smallest_box),
            "Chamfer, best of 24": on_box(self._chamfer),
            "nearest training shape": on_box(self._nearest),
        }
        return rivals | ({"Open3D features and ICP": self._open3d} if find_spec("open3d") else {})

    def _by_moments(self, cloud: Shape, axes_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Axes have no order or sign: take those whose spread and skew match the reference."""
        points = _points(cloud, 4000)
        options = ROTATIONS @ axes_of(points)
        misfits = [np.abs(_signature(points @ turn.T) - self._signature).sum() for turn in options]
        return options[np.argmin(misfits)]

    def _chamfer(self, cloud: Shape) -> np.ndarray:
        points = _points(cloud, 1000)
        tree = KDTree(points)
        distances = [
            self._tree.query(points[::4] @ turn.T)[0].mean()
            + tree.query(self._reference[::4] @ turn)[0].mean()
            for turn in ROTATIONS
        ]
        return ROTATIONS[np.argmin(distances)]

    def _nearest(self, cloud: Shape) -> np.ndarray:
        return ROTATIONS[int(likeness(_describe(cloud), self._descriptors)[0].amax(dim=1).argmax())]

    def _open3d(self, cloud: Shape) -> np.ndarray:
        import open3d

        registration, near = open3d.pipelines.registration, open3d.geometry.KDTreeSearchParamHybrid
        open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
        open3d.utility.random.seed(0)
        clouds, features = [], []
        for points in (_points(cloud, 1000), self._reference):
            sampled = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
            sampled.estimate_normals(near(0.2, 30))
            clouds.append(sampled)
            features.append(registration.compute_fpfh_feature(sampled, near(0.5, 100)))
        rough = registration.registration_ransac_based_on_feature_matching(
            *clouds,
            *features,
            mutual_filter=True,
            max_correspondence_distance=0.15,
            checkers=[
                registration.CorrespondenceCheckerBasedOnEdgeLength(0.9),
                registration.CorrespondenceCheckerBasedOnDistance(0.15),
            ],
            criteria=registration.RANSACConvergenceCriteria(20000, 0.999),
        )
        fine = registration.registration_icp(*clouds, 0.15, rough.transformation)
        return np.array(fine.transformation)[:3, :3]


def largest_stable_face(cloud: Shape) -> np.ndarray:
    """Stands it on the largest flat side of its hull that has its centre of mass above it."""
    points = cloud.vertices[spread_indices(len(cloud.vertices), 6000)]
    hull = ConvexHull(points, qhull_options="QJ")
    normals, offsets = hull.equations[:, :3], hull.equations[:, 3]
    a, b, c = points[hull.simplices.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    sides = normals[np.argsort(-areas)[:60]]
    flush = sides @ normals.T > np.cos(np.radians(2))
    # A side is stable if a line from the centre, straight down, leaves the hull through it.
    gaps, closing = -(normals @ points.mean(axis=0) + offsets), sides @ normals.T
    exits = np.where(closing > 1e-6, gaps / closing.clip(min=1e-6), np.inf).argmin(axis=1)
    stable = flush[np.arange(len(sides)), exits]
    base = sides[(flush @ areas * (stable + 1e-3)).argmax()]
    return Rotation.align_vectors([0, -1, 0], base)[0].as_matrix()


def principal_axes(points: np.ndarray) -> np.ndarray:
    axes = np.linalg.eigh(np.cov(points.T))[1].T
    return axes * np.sign(np.linalg.det(axes))


def smallest_box(points: np.ndarray) -> np.ndarray:
    """The axes of the smallest box that has a side on one of the hull's largest faces."""
    hull = ConvexHull(points, qhull_options="QJ")
    corners = points[hull.vertices]
    a, b, c = points[hull.simplices.T]
    largest = np.argsort(-np.linalg.norm(np.cross(b - a, c - a), axis=1))[:24]
    spins = Rotation.from_rotvec(np.radians(np.arange(90))[:, None] * [0, 0, 1]).as_matrix()
    bases = [Rotation.align_vectors([0, 0, 1], hull.equations[i, :3])[0] for i in largest]
    frames = np.concatenate([spins @ base.as_matrix() for base in bases])
    sides = np.ptp(frames.reshape(-1, 3) @ corners.T, axis=1).reshape(-1, 3)
    return frames[sides.prod(axis=1).argmin()]


def _points(cloud: Shape, count: int) -> np.ndarray:
    """Centred, and as large as any other, whatever the pose."""
    points = cloud.vertices[spread_indices(len(cloud.vertices), count)]
    points = points - points.mean(axis=0)
    return points / (2 * np.sqrt(np.square(points).sum(axis=1).mean()))


def _signature(points: np.ndarray) -> np.ndarray:
    spread = points.std(axis=0)
    scaled = points / (spread + 1e-9)
    return np.concatenate([10 * spread, (scaled * scaled * scaled).mean(axis=0)])


def _describe(cloud: Shape) -> torch.Tensor:
    """A blurred 16³ grid: the studio's own descriptor, less its stretched half."""
    descriptor = describe(torch.from_numpy(voxelise(cloud, 32).copy())[None])
    descriptor[:, DESCRIPTOR_SIZE // 2 :] = 0
    return descriptor
