"""The part of posing a shape that needs no model, so that a reader process can do it."""

from functools import cached_property

import numpy as np

from qae_studio.geometry.axes import Axes, AxisFinder
from qae_studio.geometry.frames import declared_frame
from qae_studio.geometry.sampling import spread_indices
from qae_studio.geometry.scan import Scan
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.subject import subject_of
from qae_studio.geometry.voxels import simplify

_ASKEW_FLATNESS = 0.01  # with less along the file's axes, the others will nearly always be tried
_AXIS_POINTS = 6000
_FEWEST_CORNERS = 5


class Survey:
    """Of a file's subject. Whatever was not worked out ahead is worked out when it is asked for."""

    def __init__(self, shape: Shape, resolution: int | None = None) -> None:
        """With a resolution, it also keeps the `cloud` that grids of that size are made from."""
        subject, topology = subject_of(shape)
        self.frame = declared_frame(shape)
        self.is_voxels = bool(shape.cell_size)
        self.has_form = _has_form(subject)
        self.scan = Scan.of(subject, topology)
        if resolution:
            self.cloud = simplify(subject, resolution)

    def work_ahead(self) -> "Survey":
        if not self.is_voxels and self.own_axes.flatness < _ASKEW_FLATNESS:
            _ = self.other_guesses
        return self

    @cached_property
    def finder(self) -> AxisFinder:
        some = spread_indices(self.scan.points.shape[1], _AXIS_POINTS)
        points, normals = (
            part.T[some].astype(float) for part in (self.scan.points, self.scan.normals)
        )
        return AxisFinder(Shape(points, normals=normals))

    @cached_property
    def own_axes(self) -> Axes:
        return self.finder.axes(np.eye(3), "file")

    @cached_property
    def other_guesses(self) -> list[Axes]:
        return self.finder.guesses()[1:]


def _has_form(shape: Shape) -> bool:
    """Not if it is a line, or no more than a quad: nothing in those tells which way is up."""
    points = shape.used_vertices()
    points = points[spread_indices(len(points), 200)]
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return (
        len(np.unique(points @ (1, np.pi, np.e))) >= _FEWEST_CORNERS
        and spreads[1] > 1e-6 * spreads[0]
    )
