"""The part of posing a shape that needs no model, so that a reader process can do it."""

from functools import cached_property

import numpy as np

from qae_studio.geometry.axes import Axes, AxisFinder
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import simplify, voxelise, voxelise_turned

_ASKEW_FLATNESS = 0.02  # with less along the file's axes, the others will nearly always be tried


class Survey:
    """Whatever was not worked out ahead is worked out when it is asked for."""

    def __init__(self, shape: Shape, resolution: int) -> None:
        self.cloud, self._resolution = simplify(shape, resolution), resolution
        self.grid = voxelise(self.cloud, resolution)

    def work_ahead(self) -> None:
        if not self.cloud.cell_size and self.own_axes.flatness < _ASKEW_FLATNESS:
            _ = self.other_guesses

    @cached_property
    def finder(self) -> AxisFinder:
        return AxisFinder(self.cloud)

    @cached_property
    def points(self) -> np.ndarray:
        return np.ascontiguousarray(self.finder.points.T, np.float32)

    @cached_property
    def own_axes(self) -> Axes:
        return self.finder.axes(np.eye(3), "file")

    @cached_property
    def other_guesses(self) -> dict[Axes, np.ndarray]:
        """Each with the grid of the shape on those axes."""
        return {axes: self.grid_on(axes) for axes in self.finder.guesses()[1:]}

    def grid_on(self, axes: Axes) -> np.ndarray:
        return voxelise_turned(self.points, axes.rotation, self._resolution)
